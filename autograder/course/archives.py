"""The submission archives in originals/: every submission that the course has imported."""

import zipfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import msgspec
from msgspec.structs import replace

from autograder.common.storage import build_zip, compute_hash, write_atomically
from autograder.course.directory import Course, DamagedFileError
from autograder.lms.adapters import get_adapter
from autograder.lms.metadata import SubmissionMetadata
from autograder.submission.archives import ARCHIVE_ERRORS
from autograder.submission.files import (
    MAX_LISTED_FILES,
    NOT_CODE_REASON,
    SkippedFile,
    SubmissionFiles,
)

METADATA_MEMBER = "receipt.json"
FILES_PREFIX = "files/"
# Relative to an assignment's directory in originals/.
ARCHIVE_PATTERN = "*/[!.]*.zip"


@dataclass(frozen=True)
class SubmissionArchive:
    path: Path
    metadata: SubmissionMetadata

    @property
    def id(self) -> str:
        """Equal files have equal ids, in any clone of the course."""
        return self.metadata.content_hash[:8]

    @property
    def import_time(self) -> float:
        return self.metadata.import_time_ns / 1e9

    def read_files(self) -> SubmissionFiles:
        with zipfile.ZipFile(self.path) as archive:
            names = [name for name in archive.namelist() if name != METADATA_MEMBER]
            contents = {name.removeprefix(FILES_PREFIX): archive.read(name) for name in names}
        return SubmissionFiles(contents, list(self.metadata.skipped_files))


def open_archive(path: Path, verify: bool = True) -> SubmissionArchive:
    """Read an archive's metadata. With `verify`, also test the checksum of every member."""
    try:
        with zipfile.ZipFile(path) as archive:
            if verify and archive.testzip():
                raise DamagedFileError(path)
            metadata = msgspec.json.decode(archive.read(METADATA_MEMBER), type=SubmissionMetadata)
    except (*ARCHIVE_ERRORS, KeyError, msgspec.DecodeError):
        raise DamagedFileError(path) from None
    return SubmissionArchive(path, metadata)


def list_archives(course: Course, assignment_name: str, verify: bool) -> list[SubmissionArchive]:
    archive_paths = (course.originals_directory / assignment_name).glob(ARCHIVE_PATTERN)
    return [open_archive(path, verify) for path in sorted(archive_paths) if not path.is_dir()]


def hash_contents(files: SubmissionFiles) -> str:
    skipped_paths = [file.path for file in files.skipped if file.serious or not files.contents]
    return compute_hash(sorted(files.contents.items()), sorted(skipped_paths))


def store_submission(
    directory: Path,
    metadata: SubmissionMetadata,
    files: SubmissionFiles,
    existing: Sequence[SubmissionArchive],
) -> SubmissionArchive:
    """Archive a submission in `directory`, unless it is among its author's `existing` archives."""
    metadata = replace(metadata, skipped_files=files.skipped, content_hash=hash_contents(files))
    path = _find_archive_path(directory, metadata, existing)
    if not path.exists():
        path = _find_archive_without_data(directory, metadata, files, existing) or path
    if path.exists():
        return open_archive(path, verify=False)
    # Import times give the import order even if the clock has been set back.
    later_times = [each.metadata.import_time_ns + 1000 for each in existing]
    metadata.import_time_ns = max([metadata.import_time_ns, *later_times])
    members = {FILES_PREFIX + name: data for name, data in files.contents.items()}
    members[METADATA_MEMBER] = msgspec.json.encode(metadata)
    write_atomically(path, build_zip(members, zipfile.ZIP_STORED), durable=True)
    return SubmissionArchive(path, metadata)


def _find_archive_path(
    directory: Path, metadata: SubmissionMetadata, existing: Sequence[SubmissionArchive]
) -> Path:
    """Return the path at which the submission with this `metadata` is, or would be, stored."""
    facts: tuple[object, ...] = (
        metadata.person,
        metadata.is_marked_late,
        metadata.timestamp,
        metadata.attachments,
    )
    copies = [
        archive
        for archive in existing
        if archive.metadata.content_hash == metadata.content_hash
        and archive.metadata.person.lms == metadata.person.lms
    ]
    if copies and _is_reordered(metadata, existing):
        facts += (metadata.file_time,)
    elif copies and not (metadata.attachments or metadata.is_marked_late or metadata.timestamp):
        return copies[0].path
    return directory / metadata.person.id / f"{compute_hash(metadata.content_hash, facts)[:12]}.zip"


def _find_archive_without_data(
    directory: Path,
    metadata: SubmissionMetadata,
    files: SubmissionFiles,
    existing: Sequence[SubmissionArchive],
) -> Path | None:
    """Return the path of this submission's archive from a release that stored no data files.

    That archive has another id, and only lists the data files. A second archive of the same
    submission would count as a later one.
    """
    code_files = files.select_code_files()
    data_entries = {
        SkippedFile(path, NOT_CODE_REASON, serious=False)
        for path in files.contents.keys() - code_files.keys()
    }
    if not data_entries:
        return None
    code_hash = hash_contents(SubmissionFiles(code_files, files.skipped))
    path = _find_archive_path(directory, replace(metadata, content_hash=code_hash), existing)
    if not path.exists():
        return None
    skipped_files = open_archive(path, verify=False).metadata.skipped_files
    is_list_truncated = len(skipped_files) >= MAX_LISTED_FILES
    return path if is_list_truncated or data_entries.issubset(skipped_files) else None


def _is_reordered(metadata: SubmissionMetadata, existing: Sequence[SubmissionArchive]) -> bool:
    """Return whether the server's time shows that known files are the latest submission again."""
    if not (metadata.file_time and get_adapter(metadata.person.lms).has_server_file_times):
        return False
    copy_times, other_times = [], []
    for archive in existing:
        if archive.metadata.content_hash != metadata.content_hash:
            other_times.append(archive.metadata.file_time or metadata.file_time.min)
        elif archive.metadata.file_time:
            copy_times.append(archive.metadata.file_time)
    if not other_times:
        return False
    return not copy_times or max(copy_times) < max(other_times) < metadata.file_time

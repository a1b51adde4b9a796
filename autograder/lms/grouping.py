"""Grouping the entries of a download by submission."""

import zipfile
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime

from autograder.lms.adapters import list_adapters
from autograder.lms.entries import DiskEntry, DownloadEntry, may_contain_code
from autograder.lms.persons import Submitter
from autograder.lms.protocol import FileLabel
from autograder.submission.archives import ARCHIVE_ERRORS, get_member_path
from autograder.submission.files import (
    ARCHIVE,
    EXERCISES,
    TIMESTAMP_FILE,
    SkippedFile,
    SubmissionFiles,
    is_ignored_path,
)

NBGRADER_DIRECTORY = "submitted"
MAX_TIMESTAMP_BYTES = 1024


@dataclass
class FileGroup:
    """The entries of one submission."""

    # Each entry, with its path in the submission.
    entries: list[tuple[str, DownloadEntry]] = field(default_factory=list)
    skipped_files: list[SkippedFile] = field(default_factory=list)
    labels: list[FileLabel] = field(default_factory=list)

    def read_files(self) -> SubmissionFiles:
        files = SubmissionFiles(skipped=list(self.skipped_files))
        for path, entry in self.entries:
            entry.add_to(files, path)
        return files

    def get_file_time(self) -> datetime | None:
        times = (time for _, entry in self.entries for time in entry.walk_file_times())
        return max(times, default=None)


@dataclass
class Grouping:
    """The groups by submitter and timestamp, and the entries that belong to none."""

    groups: dict[tuple[Submitter, str | None], FileGroup] = field(
        default_factory=lambda: defaultdict(FileGroup)
    )
    unassigned_files: list[SkippedFile] = field(default_factory=list)
    # The wrapper directories above the entries.
    path_prefix: str = ""

    def skip_entry(self, entry: DownloadEntry, reason: str, serious: bool = True) -> None:
        self.unassigned_files.append(SkippedFile(self.path_prefix + entry.name, reason, serious))


def detect_labels(entries: Sequence[DownloadEntry]) -> dict[str, FileLabel]:
    """Return the labels by entry name if the entries are a bulk download, and otherwise none."""
    labels: dict[str, FileLabel] = {}
    best_rank = (0, False)
    for adapter in list_adapters():
        candidates = adapter.parse_file_names([entry.name for entry in entries])
        # Without a marker, a directory such as doe_2026_1_a is no evidence of a download.
        match_count = sum(
            entry.name in candidates and (adapter.has_name_marker or not entry.is_directory)
            for entry in entries
        )
        if (match_count, adapter.has_name_marker) > best_rank:
            labels, best_rank = candidates, (match_count, adapter.has_name_marker)
    unlabelled = [entry for entry in entries if entry.name not in labels]
    # One stray file must not turn a class of directories into a download.
    if best_rank[0] <= sum(entry.is_directory or entry.is_archive for entry in unlabelled):
        return {}
    # Nor must a name such as model_10_200_best.pt among one student's modules.
    labelled_code_count = sum(entry.contains_code for entry in entries if entry.name in labels)
    if labelled_code_count < sum(entry.is_code for entry in unlabelled):
        return {}
    return labels


def group_by_label(
    entries: Sequence[DownloadEntry], labels: Mapping[str, FileLabel], grouping: Grouping
) -> None:
    """Add the entries of a bulk download to `grouping`."""
    for entry in entries:
        if entry.name not in labels:
            reason = "not named like the rest of the download, so its student is unknown"
            grouping.skip_entry(entry, reason, entry.contains_code)
    labelled = [entry for entry in entries if entry.name in labels]
    for entry in sorted(labelled, key=lambda entry: labels[entry.name].is_receipt):
        label = labels[entry.name]
        group = grouping.groups[label.submitter, label.timestamp]
        if label.skip_reason:
            group.skipped_files.append(SkippedFile(label.path, label.skip_reason))
        elif not (label.is_receipt and group.labels):
            # A receipt is kept only if it is all that there is, since it may hold typed text.
            default_path = "" if entry.is_directory else entry.name
            group.entries.append((label.path or default_path, entry))
        group.labels.append(label)


def is_workspace(directory: DownloadEntry) -> bool:
    """Return whether the directory has the kit's layout, which makes it one student's."""
    return directory.find_child(EXERCISES) is not None


def has_top_level_code(directory: DownloadEntry) -> bool:
    return any(entry.is_code for entry in directory.visible_children)


def group_by_directory(
    root: DownloadEntry,
    entries: Sequence[DownloadEntry],
    assignment: str,
    all_assignments: Collection[str],
    grouping: Grouping,
) -> None:
    """Add one directory or archive for each student to `grouping`."""
    students = [entry for entry in entries if entry.is_directory or entry.is_archive]
    has_student_code = any(student.contains_code for student in students)
    if is_workspace(root) or (has_top_level_code(root) and not has_student_code):
        return  # These are one student's own files.
    # Listing a zip inside a zip means unpacking it, which is too slow for a whole class.
    inspects_zips = isinstance(root, DiskEntry) or len(students) <= 2

    def is_other_assignment(entry: DownloadEntry) -> bool:
        if not entry.is_directory or entry.name == assignment:
            return False
        if root.name == NBGRADER_DIRECTORY and entry.name != EXERCISES:
            return True
        return entry.name in all_assignments or entry.find_child(TIMESTAMP_FILE) is not None

    for entry in entries:
        if not (entry.is_directory or entry.is_archive):
            grouping.skip_entry(entry, "not in any student's directory", entry.contains_code)
        elif (entry.is_directory or inspects_zips) and _is_bulk_download(entry):
            grouping.skip_entry(entry, "a whole LMS download, which must be graded by itself")
        elif entry.is_archive:
            submitter = Submitter(ARCHIVE.sub("", entry.name))
            grouping.groups[submitter, None].entries.append((entry.name, entry))
        else:
            excluded = list(filter(is_other_assignment, entry.visible_children))
            _add_student_directory(entry, assignment, excluded, grouping)


def _add_student_directory(
    student: DownloadEntry, assignment: str, excluded: list[DownloadEntry], grouping: Grouping
) -> None:
    included = [entry for entry in student.children if entry not in excluded]
    subdirectory = student.find_child(assignment)
    has_other_code = any(entry.contains_code for entry in included if entry is not subdirectory)
    if excluded and not (subdirectory or has_other_code):
        grouping.skip_entry(student, f"has no directory for the assignment {assignment!r}")
        return
    timestamp = _read_timestamp(subdirectory) or _read_timestamp(student)
    group = grouping.groups[Submitter(student.name), timestamp]
    for entry in excluded:
        group.skipped_files.append(SkippedFile(entry.name, "another assignment's directory", False))
    for entry in included:
        # The assignment's directory is the root of the submission, unless code lies beside it.
        is_root = entry is subdirectory and entry.is_directory and not has_other_code
        group.entries.append(("" if is_root else entry.name, entry))
    if not included:
        # Reading a directory that cannot be listed reports the reason.
        group.entries.append(("", student))


def _read_timestamp(directory: DownloadEntry | None) -> str | None:
    entry = directory.find_child(TIMESTAMP_FILE) if directory else None
    if entry is None or entry.is_directory or entry.is_link:
        return None
    try:
        with entry.open() as stream:
            data = stream.read(MAX_TIMESTAMP_BYTES + 1)
    except ARCHIVE_ERRORS:
        return None
    if len(data) > MAX_TIMESTAMP_BYTES:
        return None
    return data.decode("utf-8-sig", errors="replace").strip() or None


def _is_bulk_download(entry: DownloadEntry) -> bool:
    """Return whether a directory or zip contains the submissions of several students."""
    names = [name for name in _list_inner_names(entry) if not is_ignored_path(name)]
    code_names = list(filter(may_contain_code, names))
    for adapter in list_adapters():
        labels = adapter.parse_file_names(names if adapter.has_name_marker else code_names)
        submitters = {label.submitter for label in labels.values()}
        if adapter.has_name_marker:
            if len(submitters) > 1:
                return True
            continue
        # One student's run_2026_01_a.py and run_2026_02_b.py can match a pattern with no marker.
        name_count = len({submitter.name for submitter in submitters})
        id_count = len({submitter.lms_id or submitter.name for submitter in submitters})
        if min(name_count, id_count) > 1 and 2 * len(labels) > len(code_names):
            return True
    return False


def _list_inner_names(entry: DownloadEntry) -> set[str]:
    if entry.is_directory:
        return {child.name for child in entry.children}
    try:
        with entry.open() as stream, zipfile.ZipFile(stream) as archive:
            paths = map(get_member_path, archive.infolist())
            return {name for path in paths for name in path.split("/")[:2]}
    except ARCHIVE_ERRORS:
        return set()  # Reading the submission reports the damage.

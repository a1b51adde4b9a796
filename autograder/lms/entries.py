"""One interface to the files and directories of a download, in a zip or on disk."""

import os
import stat
import zipfile
from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import datetime
from functools import cached_property
from pathlib import Path, PurePosixPath
from typing import IO

from autograder.common.errors import KitError
from autograder.common.limits import MB
from autograder.submission.archives import (
    ARCHIVE_ERRORS,
    build_zip_member,
    get_member_path,
    is_path_traversal,
)
from autograder.submission.files import SubmissionFiles, is_archive, is_code_file, is_ignored_path

GB = 1024 * MB
MAX_UNPACKED_BYTES = 30 * GB
MAX_MEMBERS = 100_000
ENCRYPTED_FLAG = 0x1
UTF8_FLAG = 0x800
# zipfile puts no bound on what a block of bzip2 or LZMA expands to.
BOUNDED_COMPRESSION_METHODS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
# Archivers that record no time write the first year of the zip format.
ZIP_EPOCH_YEAR = 1980
# A file whose modification time is this close to its inode's change time got it by being copied.
COPY_TIME_TOLERANCE_SECONDS = 2

# A zip member, with the parts of its path that lie below an entry.
type RelativeMember = tuple[tuple[str, ...], zipfile.ZipInfo]


def may_contain_code(file_name: str) -> bool:
    """Return whether the name is that of a module, a notebook or an archive."""
    return is_code_file(file_name) or is_archive(file_name)


class DownloadEntry(ABC):
    """A file, a directory or a link. A link is never a directory, so none is followed."""

    name: str
    is_directory: bool
    is_link: bool

    @property
    def is_code(self) -> bool:
        return not self.is_directory and is_code_file(self.name)

    @property
    def is_archive(self) -> bool:
        return not self.is_directory and is_archive(self.name)

    @property
    def contains_code(self) -> bool:
        """Whether this is a module, a notebook or an archive, or has one at any depth."""
        return any(map(may_contain_code, self.walk_file_names()))

    @cached_property
    def children(self) -> list["DownloadEntry"]:
        if not self.is_directory:
            return []
        return sorted(self._list_children(), key=lambda child: child.name)

    @property
    def visible_children(self) -> list["DownloadEntry"]:
        """The children that no editor or tool generated."""
        return [child for child in self.children if not is_ignored_path(child.name)]

    def find_child(self, name: str) -> "DownloadEntry | None":
        return next((child for child in self.children if child.name == name), None)

    @abstractmethod
    def walk_file_names(self) -> Iterator[str]:
        """Yield the name of this file, or of each visible file at any depth in this directory."""

    @abstractmethod
    def walk_file_times(self) -> Iterator[datetime]:
        """Yield the local modification times of the files, where they predate any unpacking."""

    @abstractmethod
    def open(self) -> IO[bytes]: ...

    @abstractmethod
    def add_to(self, files: SubmissionFiles, path: str) -> None:
        """Read this file, or all of this directory, into `files` under `path`."""

    @abstractmethod
    def _list_children(self) -> Iterator["DownloadEntry"]: ...


class DiskEntry(DownloadEntry):
    def __init__(self, path: Path) -> None:
        self.path = path
        self.name = os.fsencode(path.name).decode(errors="backslashreplace")
        self._mode = path.lstat().st_mode
        self.is_directory = stat.S_ISDIR(self._mode)
        self.is_link = stat.S_ISLNK(self._mode)

    def walk_file_names(self) -> Iterator[str]:
        return (path.name for path in self._walk_files())

    def walk_file_times(self) -> Iterator[datetime]:
        for path in self._walk_files():
            with suppress(OSError, OverflowError, ValueError):
                status = path.lstat()
                modified = datetime.fromtimestamp(status.st_mtime)
                is_preserved = abs(status.st_ctime - status.st_mtime) > COPY_TIME_TOLERANCE_SECONDS
                if is_preserved and modified.year > ZIP_EPOCH_YEAR:
                    yield modified

    def open(self) -> IO[bytes]:
        # Opening a named pipe would block.
        if not stat.S_ISREG(self._mode):
            raise OSError("not a regular file")
        return self.path.open("rb")

    def add_to(self, files: SubmissionFiles, path: str) -> None:
        files.add_path(path, self.path)

    def _walk_files(self) -> Iterator[Path]:
        if not self.is_directory:
            yield self.path
            return
        for parent, directory_names, file_names in self.path.walk():
            directory_names[:] = [name for name in directory_names if not is_ignored_path(name)]
            yield from (parent / name for name in file_names if not is_ignored_path(name))

    def _list_children(self) -> Iterator[DownloadEntry]:
        # An unreadable directory must not stop the class. `add_to` reports it for its student.
        if os.access(self.path, os.R_OK | os.X_OK):
            yield from map(DiskEntry, self.path.iterdir())


class ZipEntry(DownloadEntry):
    def __init__(self, name: str, archive: zipfile.ZipFile, members: list[RelativeMember]) -> None:
        self.name = name
        self._archive = archive
        self._members = members
        self.is_directory = not members or any(
            parts or _is_directory(member) for parts, member in members
        )
        self.is_link = not self.is_directory and stat.S_ISLNK(members[0][1].external_attr >> 16)

    def walk_file_names(self) -> Iterator[str]:
        for parts, _ in self._walk_files():
            yield parts[-1] if parts else self.name

    def walk_file_times(self) -> Iterator[datetime]:
        for _, member in self._walk_files():
            if member.date_time[0] > ZIP_EPOCH_YEAR:
                with suppress(ValueError):
                    yield datetime(*member.date_time)

    def open(self) -> IO[bytes]:
        return self._archive.open(self._members[0][1])

    def add_to(self, files: SubmissionFiles, path: str) -> None:
        for parts, member in self._members:
            if not _is_directory(member):
                files.add(build_zip_member(str(PurePosixPath(path, *parts)), self._archive, member))

    def _walk_files(self) -> Iterator[RelativeMember]:
        for parts, member in self._members:
            if not _is_directory(member) and not is_ignored_path("/".join(parts)):
                yield parts, member

    def _list_children(self) -> Iterator[DownloadEntry]:
        directories: dict[str, list[RelativeMember]] = defaultdict(list)
        for parts, member in self._members:
            if len(parts) > 1 or (parts and _is_directory(member)):
                directories[parts[0]].append((parts[1:], member))
            elif parts:
                yield ZipEntry(parts[0], self._archive, [((), member)])
        for name, members in directories.items():
            yield ZipEntry(name, self._archive, members)


@contextmanager
def open_root_entry(path: Path) -> Iterator[DownloadEntry]:
    """Open a directory or a zip as a directory entry. Nothing is unpacked to disk."""
    try:
        is_zip = path.is_file()
        if not is_zip:
            next(path.iterdir(), None)
    except FileNotFoundError as error:
        raise KitError(f"{path} does not exist.") from error
    except OSError as error:
        raise KitError(f"{path} cannot be read ({error.strerror}).") from error
    if not is_zip:
        yield DiskEntry(path.resolve())
        return
    with _open_zip(path) as archive:
        if reason := _find_refusal_reason(archive.infolist()):
            raise KitError(f"{path} was refused: {reason}.")
        members = [(PurePosixPath(_decode_path(each)).parts, each) for each in archive.infolist()]
        yield ZipEntry(path.stem, archive, [(parts, member) for parts, member in members if parts])


def _open_zip(path: Path) -> zipfile.ZipFile:
    try:
        return zipfile.ZipFile(path)
    except ARCHIVE_ERRORS as error:
        raise KitError(
            f"{path} is not a zip, or is damaged ({error}). "
            "Give the class's directory, or download the zip again."
        ) from error


def _is_directory(member: zipfile.ZipInfo) -> bool:
    return member.filename.endswith(("/", "\\"))


def _find_refusal_reason(members: list[zipfile.ZipInfo]) -> str | None:
    if len(members) > MAX_MEMBERS:
        return f"it has {len(members):,} members, past the limit of {MAX_MEMBERS:,}"
    if sum(member.file_size for member in members) > MAX_UNPACKED_BYTES:
        return f"it unpacks past the limit of {MAX_UNPACKED_BYTES // GB} GB"
    for member in members:
        path = _decode_path(member)
        # Some archivers record the root directory itself as "/".
        if is_path_traversal(path) and path != "/":
            return f"its member {path!r} leads outside the archive's directory"
        if member.flag_bits & ENCRYPTED_FLAG:
            return "it is password-protected. Unpack it and give the directory"
        if member.compress_type not in BOUNDED_COMPRESSION_METHODS:
            return "its compression is not the usual deflate. Unpack it and give the directory"
    return None


def _decode_path(member: zipfile.ZipInfo) -> str:
    if member.flag_bits & UTF8_FLAG:
        return get_member_path(member)
    # macOS writes UTF-8 without setting the flag, and zipfile then decodes code page 437.
    raw_path = member.orig_filename.partition("\0")[0].replace("\\", "/").encode("cp437")
    return raw_path.decode(errors="backslashreplace")

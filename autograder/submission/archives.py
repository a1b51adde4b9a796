"""Reading the members of a zip or tar archive. No member is ever written to disk by its name."""

import io
import lzma
import shutil
import stat
import tarfile
import tempfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import IO, Any, NamedTuple

# zipfile and tarfile read a directory or a header in one call, whatever size it declares.
MAX_HEADER_BYTES = 64 * 1024 * 1024
ARCHIVE_ERRORS = (
    *(OSError, EOFError, RuntimeError, ValueError),
    *(zipfile.BadZipFile, tarfile.TarError, zlib.error, lzma.LZMAError),
)


class UnsupportedArchiveError(ValueError):
    """The archive's format or size is not supported. The message is shown to the user."""


class ArchiveMember(NamedTuple):
    path: str
    size: int
    open: Callable[[], IO[bytes]]
    is_link: bool = False


class ReadLimitedFile(io.BufferedRandom):
    """A file that rejects any single read of more than `MAX_HEADER_BYTES`."""

    def read(self, size: int | None = -1, /) -> bytes:
        if size and size > MAX_HEADER_BYTES:
            raise UnsupportedArchiveError("its list of files is too long")
        return super().read(size)


class SizeLimitedTarInfo(tarfile.TarInfo):
    """A tar header that rejects an extension of more than `MAX_HEADER_BYTES`."""

    def _proc_member(self, archive: tarfile.TarFile) -> Any:
        if not self.isreg() and self.size > MAX_HEADER_BYTES:
            raise UnsupportedArchiveError("one of its headers is too long")
        return super()._proc_member(archive)  # type: ignore[misc]


def get_member_path(info: zipfile.ZipInfo) -> str:
    """Return the member's path with forward slashes, which some Windows archivers do not write."""
    return info.filename.replace("\\", "/")


def is_path_traversal(path: str) -> bool:
    """Return whether a member's `path` leads outside the directory that it is extracted to."""
    return path.startswith("/") or path[1:3] == ":/" or ".." in path.split("/")


def build_zip_member(path: str, archive: zipfile.ZipFile, info: zipfile.ZipInfo) -> ArchiveMember:
    def open_member() -> IO[bytes]:
        # zipfile puts no bound on what a block of bzip2 or LZMA expands to.
        if info.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise UnsupportedArchiveError("packed with an unusual method, such as deflate64")
        return archive.open(info)

    return ArchiveMember(path, info.file_size, open_member, stat.S_ISLNK(info.external_attr >> 16))


@contextmanager
def open_archive_members(
    stream: IO[bytes], count_unpacked_bytes: Callable[[int], None]
) -> Iterator[Iterator[ArchiveMember]]:
    """Open a zip or a tar, detected by content, and yield an iterator over its members.

    `count_unpacked_bytes` is called with the number of bytes decompressed to pass each tar member.
    """
    # Use a copy, because seeking in a member of another archive restarts its decompression.
    with tempfile.TemporaryFile(buffering=0) as raw_file, ReadLimitedFile(raw_file) as file:
        shutil.copyfileobj(stream, file)
        file.seek(0)
        if file.peek(2).startswith(b"PK"):
            with zipfile.ZipFile(file) as zip_archive:
                yield _iterate_zip_members(zip_archive)
        else:
            with _open_tar(file) as tar_archive:
                yield _iterate_tar_members(tar_archive, count_unpacked_bytes)


def _iterate_zip_members(archive: zipfile.ZipFile) -> Iterator[ArchiveMember]:
    for info in archive.infolist():
        path = get_member_path(info)
        if not path.endswith("/"):
            yield build_zip_member(path, archive, info)


def _open_tar(file: IO[bytes]) -> tarfile.TarFile:
    # Without this private method, SizeLimitedTarInfo would limit nothing.
    if not hasattr(tarfile.TarInfo, "_proc_member"):
        raise UnsupportedArchiveError("on this Python, only zip archives can be opened safely")
    try:
        return tarfile.open(fileobj=file, tarinfo=SizeLimitedTarInfo)
    except tarfile.ReadError:
        raise UnsupportedArchiveError("only zip and tar archives can be opened") from None


def _iterate_tar_members(
    archive: tarfile.TarFile, count_unpacked_bytes: Callable[[int], None]
) -> Iterator[ArchiveMember]:
    for info in archive:
        header_size = info.offset_data - info.offset
        count_unpacked_bytes(max(info.size, 0) + header_size + tarfile.RECORDSIZE)
        if info.isreg() or info.issym() or info.islnk():
            open_member = partial(_open_tar_member, archive, info)
            yield ArchiveMember(info.name, info.size, open_member, not info.isreg())


def _open_tar_member(archive: tarfile.TarFile, info: tarfile.TarInfo) -> IO[bytes]:
    stream = archive.extractfile(info)
    assert stream
    return stream

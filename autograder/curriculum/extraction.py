"""Extraction of the text that a file contains, whatever its suffix, for the leak scan."""

import bz2
import codecs
import gzip
import html
import io
import json
import lzma
import re
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import IO

MAX_MEMBER_BYTES = 256 * 1024 * 1024
MAX_ARCHIVE_DEPTH = 8
DECOMPRESSORS: dict[bytes, Callable[[IO[bytes]], io.BufferedIOBase]] = {
    b"\x1f\x8b\x08": gzip.open,
    b"BZh": bz2.open,
    b"\xfd7zXZ\x00": lzma.open,
}
ARCHIVE_ERRORS = (
    OSError,
    EOFError,
    RuntimeError,
    zipfile.BadZipFile,
    tarfile.TarError,
    zlib.error,
    lzma.LZMAError,
)
# The 16-byte header of PEP 552, followed by marshal's type code for a code object.
BYTECODE_HEADER = re.compile(rb"..\r\n[\x00-\x03]\x00\x00\x00.{8}[\xe3c]", re.DOTALL)
MARKUP_TAG = re.compile(r"<[^<>]*>")


class UnscannableFileError(Exception):
    """The file may contain source code that cannot be extracted. The message is the cause."""


def extract_texts(data: bytes, depth: int = 0) -> Iterator[str]:
    """Yield the text in `data`, or in each of its members if it is an archive at `depth`."""
    if BYTECODE_HEADER.match(data):
        raise UnscannableFileError("it is or contains compiled Python")
    if depth > MAX_ARCHIVE_DEPTH:
        raise UnscannableFileError(f"its archives are nested more than {MAX_ARCHIVE_DEPTH} deep")
    is_archive = False
    try:
        for member in read_archive_members(data):
            is_archive = True
            if len(member) > MAX_MEMBER_BYTES:
                raise UnscannableFileError(f"it expands to more than {MAX_MEMBER_BYTES >> 20} MB")
            yield from extract_texts(member, depth + 1)
    except ARCHIVE_ERRORS:
        raise UnscannableFileError("it is an encrypted or corrupt archive") from None
    if not is_archive:
        yield from decode_document(data)


def read_archive_members(data: bytes) -> Iterator[bytes]:
    """Yield each member of the archive `data`, up to one byte past the size limit."""
    stream = io.BytesIO(data)
    read_size = MAX_MEMBER_BYTES + 1
    if data.startswith(b"PK\x03\x04"):
        with zipfile.ZipFile(stream) as zip_archive:
            for zip_info in zip_archive.infolist():
                yield zip_archive.open(zip_info).read(read_size)
    elif data.startswith(b"ustar", 257):
        with tarfile.open(fileobj=stream) as tar_archive:
            for tar_info in tar_archive:
                if tar_info.isfile() and (file := tar_archive.extractfile(tar_info)):
                    yield file.read(read_size)
    for signature, open_stream in DECOMPRESSORS.items():
        if data.startswith(signature):
            yield open_stream(stream).read(read_size)


def decode_document(data: bytes) -> list[str]:
    """Return the text of `data`, and also its cells if a notebook, or its content if markup."""
    is_utf16 = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    text = data.decode("utf-16" if is_utf16 else "utf-8-sig", "replace")
    if text.lstrip().startswith("<"):
        return [text, html.unescape(MARKUP_TAG.sub("", text))]
    if '"cells"' in text:
        with suppress(ValueError, LookupError, TypeError):
            sources = ["".join(cell["source"]) for cell in json.loads(text)["cells"]]
            # Joined for a file that spans cells; separately because a magic stops the parser.
            return ["\n".join(sources), *sources]
    return [text]

"""Hashing, and writing files so that a crash or a full disk never leaves half of one."""

import hashlib
import io
import os
import tempfile
import zipfile
from collections.abc import Mapping
from pathlib import Path

import msgspec


def write_atomically(
    path: Path, content: str | bytes, mode: int = 0o666, durable: bool = False
) -> None:
    """Replace `path` in one step. `durable` also protects against a power cut."""
    data = content.encode() if isinstance(content, str) else content
    if path.is_file() and path.stat().st_size == len(data) and path.read_bytes() == data:
        return
    path.parent.mkdir(parents=True, exist_ok=True)
    partial_path = path.with_name(f".{path.name}.partial")
    try:
        with open(
            partial_path, "wb", opener=lambda name, flags: os.open(name, flags, mode)
        ) as stream:
            stream.write(data)
            if durable:
                stream.flush()
                os.fsync(stream.fileno())
        partial_path.replace(path)
    except OSError as error:
        # A failed write, as on a full disk, names no file.
        raise OSError(error.errno, error.strerror, str(path)) from error
    finally:
        partial_path.unlink(missing_ok=True)


def move_to_backup(path: Path) -> Path:
    """Rename `path` to an unused name that nothing reads as work, and return the new path."""
    number = 1
    while (backup_path := path.with_name(f"{path.name}.{number}.bak")).exists():
        number += 1
    return path.rename(backup_path)


def compute_hash(*parts: object) -> str:
    return hashlib.sha256(msgspec.msgpack.encode(parts)).hexdigest()


def build_zip(files: Mapping[str, str | bytes], method: int = zipfile.ZIP_DEFLATED) -> bytes:
    """Return a zip that depends only on `files`. A file that starts with `#!` is executable."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, content in files.items():
            data = content.encode() if isinstance(content, str) else content
            member = zipfile.ZipInfo(name)
            member.external_attr = (0o100755 if data.startswith(b"#!") else 0o100644) << 16
            archive.writestr(member, data, method)
    return buffer.getvalue()


def create_temporary_directory(
    files: Mapping[str, str | bytes],
) -> tempfile.TemporaryDirectory[str]:
    """Return a temporary directory that holds `files`."""
    directory = tempfile.TemporaryDirectory()
    for name, content in files.items():
        write_atomically(Path(directory.name, name), content)
    return directory

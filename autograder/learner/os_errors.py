"""Messages for operating system errors, with the path and the cause."""

import errno
import shutil
import tempfile
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from autograder.common.limits import MB

DISK_FULL_ERRNOS = (errno.ENOSPC, errno.EDQUOT)


def format_os_error(error: OSError, output_paths: Iterable[Path] = ()) -> str:
    """Return the path and the cause of `error`.

    A failed write to an open file carries no path. For a full disk, the message then names the
    location with the least free space among `output_paths` and the default locations.
    """
    if error.filename:
        return f"{error.filename}: {error.strerror}."
    if error.errno not in DISK_FULL_ERRNOS:
        return str(error)
    if is_stdout_full():
        return f"Standard output: {error.strerror}."
    free_bytes = measure_free_bytes(output_paths)
    if not free_bytes:
        return f"{error.strerror}."
    path = min(free_bytes, key=free_bytes.__getitem__)
    return f"{error.strerror}. The disk of {path} has {free_bytes[path] / MB:,.1f} MB free."


def is_stdout_full() -> bool:
    """Write a newline to stdout, and return whether that failed."""
    try:
        print(flush=True)
    except OSError:
        return True
    return False


def measure_free_bytes(output_paths: Iterable[Path]) -> dict[Path, int]:
    """Return the free space at `output_paths`, the working and the temporary directory.

    A path that does not exist is represented by its nearest existing parent.
    """
    free_bytes = {}
    for path in [*output_paths, Path(), Path(tempfile.tempdir or ".")]:
        with suppress(OSError):
            existing_path = path.absolute()
            while not existing_path.exists() and existing_path.parent != existing_path:
                existing_path = existing_path.parent
            free_bytes[existing_path] = shutil.disk_usage(existing_path).free
    return free_bytes

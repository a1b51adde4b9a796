"""A worker's scratch directory, the only one that it can write to."""

import os
import subprocess
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

from autograder.common.limits import MB, Limits


def set_temporary_directory(directory: Path) -> None:
    tempfile.tempdir = str(directory)


def enter_scratch_directory(directory: Path) -> None:
    """Make `directory` this process's working, home and temporary directory."""
    os.chdir(directory)
    os.environ.update(dict.fromkeys(["HOME", "USERPROFILE", "TMPDIR"], str(directory)))
    set_temporary_directory(directory)
    sys.dont_write_bytecode = True


def clear_directory(directory: Path) -> None:
    if any(directory.iterdir()):
        # Unlike shutil.rmtree, find copes with any depth of nesting.
        subprocess.run(["/usr/bin/find", directory, "-mindepth", "1", "-delete"], check=True)


def exceeds_disk_limits(directory: Path, limits: Limits) -> bool:
    pending_directories = [str(directory)]
    file_count = 0
    byte_count = 0
    while pending_directories:
        try:
            with os.scandir(pending_directories.pop()) as entries:
                for entry in entries:
                    file_count += 1
                    byte_count += entry.stat(follow_symlinks=False).st_size
                    if file_count > limits.files or byte_count > limits.disk_mb * MB:
                        return True
                    if entry.is_dir(follow_symlinks=False):
                        pending_directories.append(entry.path)
        except FileNotFoundError:
            continue
        except OSError:
            # A directory that cannot be measured could hide any amount.
            return True
    return False


def count_deleted_open_bytes(pid: int) -> int:
    """Return the size of the deleted files that a process has open. Only Linux reports them."""
    with suppress(OSError), os.scandir(f"/proc/{pid}/fd") as entries:
        statuses = [entry.stat() for entry in entries]
        return sum(status.st_size for status in statuses if not status.st_nlink)
    return 0

"""Backups of what cannot be regenerated, detection of damage, and restoring."""

import shutil
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import partial
from pathlib import Path

from autograder.common.errors import KitError
from autograder.common.storage import move_to_backup, write_atomically
from autograder.course import override_versions, secret
from autograder.course.archives import ARCHIVE_PATTERN, open_archive
from autograder.course.directory import Course, DamagedFileError
from autograder.course.exports import EXPORTS_FILE, ExportLog
from autograder.course.history import HISTORY_FILE, ScoreHistory
from autograder.course.records import read_record
from autograder.course.rosters import ROSTER_FILE, SheetRoster

GRADEBOOK_BACKUP_COUNT = 5
RECORD_TYPES: dict[str, type] = {
    ROSTER_FILE: SheetRoster,
    EXPORTS_FILE: ExportLog,
    HISTORY_FILE: ScoreHistory,
}


def is_valid_gradebook(path: Path) -> bool:
    try:
        with closing(sqlite3.connect(f"{path.as_uri()}?mode=rw", uri=True)) as database:
            database.execute("select count(*) from grade")
            return bool(database.execute("pragma quick_check").fetchone() == ("ok",))
    except sqlite3.OperationalError as error:
        # A database that is busy, or on a full disk, is not damaged.
        if path.exists() and "no such table" not in str(error):
            raise KitError(f"{path} could not be read ({error}). Run this again.") from error
        return False
    except sqlite3.DatabaseError:
        return False


def is_valid_original(path: Path) -> bool:
    """Return whether a file of originals/, or its backup, can be read in full."""
    try:
        if path.suffix == ".zip":
            open_archive(path)
        else:
            read_record(path, RECORD_TYPES[path.name])
    except DamagedFileError:
        return False
    return path.exists()


def list_gradebook_backups(course: Course) -> list[Path]:
    """List the backups, newest first."""
    return sorted(course.backup_directory.glob("gradebook-*.db"), reverse=True)


def is_gradebook_expected(course: Course) -> bool:
    return any(course.state_directory.glob("generated/*")) or course.has_results


def require_valid_gradebook(course: Course, path: Path) -> None:
    if path.exists() and not is_valid_gradebook(path):
        raise DamagedFileError(path)
    if not path.exists() and is_gradebook_expected(course):
        raise DamagedFileError(path, "is missing")


def back_up_gradebook(course: Course, path: Path) -> None:
    """Store a consistent copy, unless the newest backup is equal to it."""
    with closing(sqlite3.connect(path)) as database, closing(sqlite3.connect(":memory:")) as copy:
        database.backup(copy)
        data = copy.serialize()
    earlier = list_gradebook_backups(course)
    if earlier and earlier[0].read_bytes() == data:
        return
    name = f"gradebook-{datetime.now(UTC):%Y%m%d-%H%M%S-%f}.db"
    write_atomically(course.backup_directory / name, data, durable=True)
    for old_path in earlier[GRADEBOOK_BACKUP_COUNT - 1 :]:
        old_path.unlink()


def list_originals(root: Path) -> Iterator[Path]:
    """Yield the archives and records under `root`/originals, relative to `root`."""
    for pattern in (ARCHIVE_PATTERN, *RECORD_TYPES):
        for path in root.glob(f"originals/*/{pattern}"):
            if path.is_file():
                yield path.relative_to(root)


def back_up_files(course: Course) -> None:
    """Copy the originals and the secret. Raise if a file that has a backup is missing."""
    backup_root = course.backup_directory
    present, copied = set(list_originals(course.root)), set(list_originals(backup_root))
    for name in sorted(copied - present):
        problem = f"is missing (if you meant to delete it, delete {backup_root / name} too)"
        raise DamagedFileError(course.root / name, problem)
    for name in present:
        # An archive never changes.
        if (name not in copied or name.suffix != ".zip") and is_valid_original(course.root / name):
            write_atomically(backup_root / name, (course.root / name).read_bytes())
    write_atomically(backup_root / secret.SECRET_FILE, secret.read_secret(course), mode=0o600)


@dataclass(frozen=True)
class RestorableFile:
    path: Path
    # The best first.
    backups: list[Path]
    is_valid: Callable[[Path], bool]
    # Called to continue without the file.
    abandon: Callable[[], object]


def restore_files(course: Course, gradebook_path: Path | None, allow_loss: bool) -> list[str]:
    """Restore all that is damaged or missing, and return a sentence for each file."""
    messages, losses = [], []
    for file in _list_restorable_files(course, gradebook_path):
        if file.is_valid(file.path):
            continue
        backup = next(filter(file.is_valid, file.backups), None)
        if backup is None and not allow_loss:
            losses.append(f"{file.path} has no valid backup.")
            continue
        remark = (
            f" The damaged one is {move_to_backup(file.path).name}." if file.path.exists() else ""
        )
        if backup:
            write_atomically(file.path, backup.read_bytes(), backup.stat().st_mode, durable=True)
            shutil.copymode(backup, file.path)
            messages.append(f"{file.path} is back, from {backup}.{remark}")
        else:
            file.abandon()
            messages.append(f"{file.path} is given up.{remark}")
    if losses:
        advice = (
            "`makemore restore --anew` goes on without: a gradebook is built again from the "
            "submissions and exceptions.txt, a new secret draws other hidden inputs, and a "
            "submission has to be imported again. For a new term, use "
            "`makemore course NEW --like OLD`."
        )
        raise KitError("\n".join([*messages, *losses, advice]))
    return messages


def _list_restorable_files(course: Course, gradebook_path: Path | None) -> Iterator[RestorableFile]:
    backup_root = course.backup_directory
    for name in sorted({*list_originals(backup_root), *list_originals(course.root)}):
        delete_backup = partial((backup_root / name).unlink, missing_ok=True)
        yield RestorableFile(
            course.root / name, [backup_root / name], is_valid_original, delete_backup
        )
    if override_versions.find_damage(course):
        newest = override_versions.list_versions(course)[-1].path
        yield RestorableFile(course.overrides_path, [newest], newest.__eq__, lambda: None)
    if secret.is_secret_expected(course):
        yield RestorableFile(
            secret.get_secret_path(course),
            [backup_root / secret.SECRET_FILE],
            partial(secret.is_course_secret, course),
            partial(secret.create_secret, course),
        )
    if gradebook_path:
        gradebook_backups = list_gradebook_backups(course)
        yield RestorableFile(gradebook_path, gradebook_backups, is_valid_gradebook, lambda: None)

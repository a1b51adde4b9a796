"""Reading and writing exceptions.txt, and keeping every version of it."""

from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from autograder.common.errors import KitError
from autograder.common.storage import write_atomically
from autograder.course.directory import Course, DamagedFileError
from autograder.scoring.overrides import OverrideFile

VERSION_TIME_FORMAT = "%Y%m%d-%H%M%S"


@dataclass(frozen=True)
class OverrideVersion:
    path: Path

    @property
    def number(self) -> int:
        return int(self.path.stem.partition("_")[0])

    @property
    def time(self) -> datetime:
        text = self.path.stem.partition("_")[2]
        return datetime.strptime(text, VERSION_TIME_FORMAT).replace(tzinfo=UTC)

    def read_text(self) -> str:
        return self.path.read_text("utf-8")


def list_versions(course: Course) -> list[OverrideVersion]:
    """List the stored versions, oldest first."""
    version_paths = (course.backup_directory / "exceptions").glob("[0-9]*_*.txt")
    return list(map(OverrideVersion, sorted(version_paths)))


def store_version(course: Course, text: str) -> None:
    """Store `text` as the newest version, unless it already is."""
    versions = list_versions(course)
    if versions and versions[-1].read_text() == text:
        return
    number = versions[-1].number + 1 if versions else 1
    name = f"{number:06}_{datetime.now(UTC):{VERSION_TIME_FORMAT}}.txt"
    write_atomically(course.backup_directory / "exceptions" / name, text, durable=True)


def find_damage(course: Course) -> str:
    """Describe how the file differs from its last version as a failed save would leave it."""
    versions = list_versions(course)
    if not versions:
        return ""
    last_text = versions[-1].read_text()
    if not course.overrides_path.exists():
        return "is missing"
    text = course.overrides_path.read_text("utf-8-sig", "replace")
    if not text.strip() and _list_override_lines(last_text):
        return "is empty (to delete every line on purpose, leave a # in it)"
    ends_inside_line = (
        last_text.startswith(text) and "\n" not in text[-1:] + last_text[len(text) :][:1]
    )
    is_cut_short = text.strip() and text != last_text and ends_inside_line
    return "is cut off in the middle of a line" if is_cut_short or "\0" in text else ""


def read_override_file(course: Course) -> OverrideFile:
    """Read exceptions.txt and keep a copy. Raise if it is damaged."""
    path = course.overrides_path
    try:
        text = path.read_text(encoding="utf-8-sig") if path.exists() else None
    except UnicodeDecodeError:
        raise KitError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None
    if damage := find_damage(course):
        raise DamagedFileError(path, damage)
    if text is None:
        return OverrideFile()
    store_version(course, text)
    return OverrideFile.from_text(text)


def save_override_file(course: Course, file: OverrideFile, original: OverrideFile) -> None:
    """Write `file`, which is an edit of `original`, unless someone has saved another version."""
    if file == original and course.overrides_path.exists():
        return
    if read_override_file(course) != original:
        raise KitError(
            f"{course.overrides_path} was edited during this run. Run the command again."
        )
    write_atomically(course.overrides_path, file.to_text(), durable=True)
    store_version(course, file.to_text())


def list_missing_lines(course: Course, version: OverrideVersion) -> list[str]:
    """List the overrides of `version` on whose subject the present file has no line."""
    path = course.overrides_path
    present_text = path.read_text("utf-8-sig", "replace") if path.exists() else ""
    present, _ = OverrideFile.from_text(present_text).parse_lines()
    subjects = {override.subject[:4] for override in present}
    earlier, _ = OverrideFile.from_text(version.read_text()).parse_lines()
    return [override.format_line() for override in earlier if override.subject[:4] not in subjects]


def restore_version(course: Course, number: int) -> None:
    """Make a stored version the present one. The present one is stored first."""
    matches = [version for version in list_versions(course) if version.number == number]
    if not matches:
        raise KitError(f"There is no version {number}. `makemore restore` lists them.")
    if course.overrides_path.exists():
        store_version(course, course.overrides_path.read_text("utf-8-sig", "replace"))
    write_atomically(course.overrides_path, matches[0].read_text(), durable=True)
    store_version(course, matches[0].read_text())


def _list_override_lines(text: str) -> list[str]:
    return [line for line in text.splitlines() if line.strip() and line.strip()[0] != "#"]

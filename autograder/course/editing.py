"""Editing course.toml for the instructor, and copying a course for a new term."""

import re
import shutil
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import tomlkit

from autograder.common.errors import KitError
from autograder.common.storage import write_atomically
from autograder.common.text import format_list
from autograder.course.directory import Course
from autograder.course.opening import derive_course_id
from autograder.course.settings import (
    ASSIGNMENT_NAME,
    DEFAULT_ASSIGNMENT,
    SETTINGS_FILE,
    LatePenaltyOwner,
)
from autograder.course.summaries import read_summary
from autograder.curriculum.selection import select_units

COPIED_DIRECTORIES = ("solutions", "checks", "hidden", "answers")
COURSE_ID_SETTING = re.compile(rb"(c\.CourseDirectory\.course_id\s*=\s*).*")


def parse_unit_names(options: Sequence[str]) -> list[str]:
    """Expand values of --units such as "1,2", "4-6" and "mlp"."""
    names: list[str] = []
    for word in re.findall(r"[^\s,]+", " ".join(options)):
        if bounds := re.fullmatch(r"([0-9]{1,3})-([0-9]{1,3})", word):
            names += map(str, range(int(bounds[1]), int(bounds[2]) + 1))
        else:
            names.append(word)
    if not names:
        raise KitError("Name the units, such as --units 1,2 or --units 4-6.")
    return names


def set_units(course: Course, name: str | None, options: Sequence[str]) -> Course:
    """Write an assignment's units to course.toml, and return the course as it then is."""
    name = name or course.get_assignment(None).name
    if not ASSIGNMENT_NAME.fullmatch(name):
        raise KitError(f"Name the assignment {name!r} with letters, digits, - and _ only.")
    units = select_units(course.units, parse_unit_names(options))
    summary = read_summary(course, name)
    if summary and name in course.assignments and course.assignments[name].lists_units:
        removed_names = set(summary.started_units).difference(unit.name for unit in units)
        if removed_names:
            raise KitError(
                f"{name} has graded work on {format_list(sorted(removed_names))}, which would "
                "no longer count. For a new assignment add --assignment NAME; to change this one, "
                f"edit {SETTINGS_FILE}."
            )
    original = course.settings_path.read_bytes()
    document = _read_document(course)
    short_names = [course.get_short_unit_name(unit) for unit in units]
    _set_units_in_document(document, name, short_names, _is_default_assignment_unused(course))
    write_atomically(course.settings_path, tomlkit.dumps(document))
    try:
        updated = Course(course.root)
        updated.get_assignment(name)
    except KitError:
        write_atomically(course.settings_path, original)
        raise
    return updated


def set_late_penalty_owner(course: Course, owner: LatePenaltyOwner) -> Course:
    """Write `late_penalty_by` to course.toml, and return the course as it then is."""
    document = _read_document(course)
    if "late_penalty_by" in document:
        document["late_penalty_by"] = owner
        text = tomlkit.dumps(document)
    else:
        text = f'late_penalty_by = "{owner}"\n\n{tomlkit.dumps(document)}'
    write_atomically(course.settings_path, text)
    return Course(course.root)


def copy_course_settings(course: Course, new_root: Path) -> None:
    """Copy the settings, units and checks, but no students, overrides, due dates or secret."""
    if new_root.exists() and any(new_root.iterdir()):
        raise KitError(f"{new_root} is not empty. Name a new directory for the new term.")
    for name in COPIED_DIRECTORIES:
        if (course.root / name).is_dir():
            ignore = shutil.ignore_patterns("__pycache__")
            shutil.copytree(course.root / name, new_root / name, ignore=ignore)
    course_id = derive_course_id(new_root).encode()
    for path in course.root.glob("*.py"):
        source = path.read_bytes().replace(bytes(course.root), bytes(new_root.resolve()))
        write_atomically(
            new_root / path.name, COURSE_ID_SETTING.sub(b'\\1"%s"' % course_id, source)
        )
    document = _read_document(course)
    for table in document.get("assignments", {}).values():
        table.pop("due", None)
    write_atomically(new_root / SETTINGS_FILE, tomlkit.dumps(document))


def _read_document(course: Course) -> Any:
    return tomlkit.parse(course.settings_path.read_bytes().decode("utf-8-sig"))


def _is_default_assignment_unused(course: Course) -> bool:
    default = course.assignments.get(DEFAULT_ASSIGNMENT)
    is_generated = any(course.state_directory.glob("generated/*"))
    return bool(default and not default.lists_units and not is_generated)


def _set_units_in_document(
    document: Any, name: str, unit_names: list[str], replaces_default: bool
) -> None:
    tables = document.setdefault("assignments", tomlkit.table(is_super_table=True))
    values = [int(unit_name) if unit_name.isdigit() else unit_name for unit_name in unit_names]
    old_table = tables.get(name)
    if old_table is None and replaces_default:
        old_table = tables.pop(DEFAULT_ASSIGNMENT, None)
    elif old_table is not None and (
        "units" in old_table or not isinstance(old_table, tomlkit.items.Table)
    ):
        old_table["units"] = values
        return
    # The key goes first. At the end it could land below a table that is only commented out.
    table = tomlkit.table().add("units", values)
    for key, item in old_table.value.body if old_table is not None else []:
        if key != "units" and not item.as_string().startswith("# units ="):
            table.raw_append(key, item)
    tables[name] = table

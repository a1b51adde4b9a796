"""The available units: the built-in ones, merged with those of a course."""

from collections.abc import Iterable
from dataclasses import replace
from functools import cache
from pathlib import Path

from autograder.common import paths
from autograder.curriculum.lessons import read_units
from autograder.curriculum.percent import OPTIONAL_TRACK
from autograder.curriculum.units import Unit

# The directory beside released notebooks that contains a course's units, without their answers.
EXTRA_UNITS = "extra_units"


@cache
def load_builtin_units() -> tuple[Unit, ...]:
    return tuple(read_units(paths.UNITS, paths.CHECKS, has_answers=paths.SOLUTIONS.is_dir()))


@cache
def list_optional_units() -> set[str]:
    """Return the names of the built-in units that are tagged as no other unit's prerequisite."""
    return {unit.name for unit in load_builtin_units() if unit.cells[0].has_tag(OPTIONAL_TRACK)}


def load_learner_units(work_directory: Path) -> list[Unit]:
    """Return the valid built-in units, and those released with `work_directory`'s notebooks."""
    directory = work_directory.resolve() / EXTRA_UNITS
    course_units = read_units(directory / "units", directory / "checks", has_answers=False)
    return exclude_drafts(merge_with_builtin_units(course_units))


def exclude_drafts(units: Iterable[Unit]) -> list[Unit]:
    return [unit for unit in units if not unit.problem]


def merge_with_builtin_units(course_units: Iterable[Unit]) -> list[Unit]:
    """Return the built-in units, then `course_units`. Each replaces a built-in unit of its name.

    Submissions are matched by task name, so those must be unique. If two units share one, the
    built-in unit becomes a draft, or the later of two course units.
    """
    units_by_name = {unit.name: unit for unit in load_builtin_units()}
    for unit in course_units:
        task_names = {task.name for task in unit.graded_tasks}
        for other_unit in list(units_by_name.values()):
            duplicate_names = task_names.intersection(task.name for task in other_unit.graded_tasks)
            if other_unit.name == unit.name or not duplicate_names:
                continue
            duplicate_name = min(duplicate_names)
            if other_unit.is_builtin:
                units_by_name[other_unit.name] = mark_as_duplicate(other_unit, unit, duplicate_name)
            else:
                unit = mark_as_duplicate(unit, other_unit, duplicate_name)
        units_by_name[unit.name] = unit
    return list(units_by_name.values())


def mark_as_duplicate(unit: Unit, owner: Unit, task_name: str) -> Unit:
    """Return `unit` as a draft, because the unit `owner` also defines `task_name`."""
    problem = f"{owner.name} has a task called {task_name}, so {unit.name} cannot."
    return replace(unit, tasks=(), questions=(), problem=problem)

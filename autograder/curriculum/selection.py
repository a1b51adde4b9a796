"""Selection of units and tasks by the names that a user types."""

import difflib
from collections.abc import Collection, Sequence
from pathlib import Path

from autograder.common.errors import KitError
from autograder.curriculum.catalog import exclude_drafts
from autograder.curriculum.units import Task, Unit


def list_unit_aliases(unit: Unit) -> list[str]:
    """Return the names that select `unit`, such as 2, 02, ex02, ex2 and broadcasting."""
    prefix, _, topic = unit.name.partition("_")
    aliases = [unit.name, unit.number, prefix, prefix.removeprefix("ex"), f"ex{unit.number}", topic]
    return list(filter(None, aliases))


def index_units_by_alias(
    units: Sequence[Unit], preferred_names: Sequence[str] = ()
) -> dict[str, Unit]:
    """Map aliases to `units`. Units in `preferred_names` take precedence, then a course's units."""
    units_by_alias: dict[str, Unit] = {}
    for unit in sorted(units, key=lambda unit: (unit.name not in preferred_names, unit.is_builtin)):
        for alias in list_unit_aliases(unit):
            units_by_alias.setdefault(alias, unit)
    return units_by_alias


def resolve_name(name: str, valid_names: Collection[str], noun: str) -> str:
    """Return the one of `valid_names` that equals `name`, or else its lower-case file stem.

    Raises KitError if there is none. The message has `noun` and the closest match.
    """
    if name in valid_names:
        return name
    stem = Path(name).stem.lower()
    if stem in valid_names:
        return stem
    message = f"There is no {noun} called {name!r}."
    close_matches = difflib.get_close_matches(stem, valid_names, n=1, cutoff=0.5)
    if close_matches:
        message += f" Did you mean {close_matches[0]}?"
    raise KitError(message)


def select_tasks(units: Sequence[Unit], names: Sequence[str]) -> list[Task]:
    """Return the tasks selected by the unit or task `names` in course order, or all if empty."""
    all_tasks: list[Task] = []
    for unit in units:
        all_tasks += unit.tasks
    if not names:
        return all_tasks
    tasks_by_name = {alias: unit.tasks for alias, unit in index_units_by_alias(units).items()}
    for task in all_tasks:
        tasks_by_name[task.name] = (task,)
    selected_tasks: set[Task] = set()
    for name in names:
        selected_tasks.update(tasks_by_name[resolve_name(name, tasks_by_name, "unit or task")])
    return [task for task in all_tasks if task in selected_tasks]


def select_units_with_drafts(
    units: Sequence[Unit], names: Sequence[str], preferred_names: Sequence[str] = ()
) -> list[Unit]:
    """Return the units selected by `names`, even drafts, or all valid units if it is empty."""
    if not names:
        return exclude_drafts(units)
    units_by_alias = index_units_by_alias(units, preferred_names)
    selected_names = set()
    for name in names:
        selected_names.add(units_by_alias[resolve_name(name, units_by_alias, "unit")].name)
    return [unit for unit in units if unit.name in selected_names]


def select_units(units: Sequence[Unit], names: Sequence[str]) -> list[Unit]:
    """Return the units selected by `names`, or all valid units. Raises KitError for a draft."""
    selected_units = select_units_with_drafts(units, names)
    for unit in selected_units:
        if unit.problem:
            raise KitError(unit.problem)
    return selected_units

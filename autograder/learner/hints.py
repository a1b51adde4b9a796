"""Choosing the task for a hint, counting requests, and formatting hints and references."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Annotated

import msgspec

from autograder.common.errors import KitError
from autograder.common.storage import write_atomically
from autograder.curriculum.selection import select_tasks
from autograder.curriculum.stubs import has_reference_solution, render_solution
from autograder.curriculum.units import Task, Unit
from autograder.results import ResultRecord
from autograder.results.text import wrap_text

ALL_PASS_MESSAGE = "Those tasks all pass. Name one to see its hints."
HintCounts = dict[str, Annotated[int, msgspec.Meta(ge=0)]]


def select_hint_tasks(units: Sequence[Unit], name: str | None) -> list[Task]:
    """Return the task or challenge called `name`, or else the tasks of the unit, or all for None.

    Case and underscores are ignored, so "batchnorm" is the task BatchNorm and not its unit.
    """
    if not name:
        return select_tasks(units, [])
    similar_tasks = []
    for unit in units:
        for task in [*unit.ungraded_exercises, *unit.tasks]:
            if task.name == name:
                return [task]
            if normalize_task_name(task.name) == normalize_task_name(name):
                similar_tasks.append(task)
    return similar_tasks[:1] or select_tasks(units, [name])


def normalize_task_name(name: str) -> str:
    return name.lower().replace("_", "")


def choose_task(tasks: Sequence[Task], evaluate_tasks: Callable[[], ResultRecord]) -> Task | None:
    """Return the only task, or the next one to fix, or None if several are given and all pass."""
    if len(tasks) == 1:
        return tasks[0]
    next_result = evaluate_tasks().find_next_task()
    for task in tasks:
        if next_result and task.name == next_result.task:
            return task
    return None


def increment_hint_count(task: Task, work_directory: Path) -> int:
    """Record a request for a hint, and return the number of requests for `task` so far.

    An invalid file is replaced. In a read-only workspace nothing is recorded, so use `--step`.
    """
    path = work_directory / ".makemore" / "hints.json"
    counts: HintCounts = {}
    with suppress(OSError, ValueError, msgspec.DecodeError):
        counts = msgspec.json.decode(path.read_bytes(), type=HintCounts)
    counts[task.name] = counts.get(task.name, 0) + 1
    with suppress(OSError):
        write_atomically(path, msgspec.json.encode(counts))
    return counts[task.name]


def format_hints(task: Task, step: int, next_hint_action: str) -> str:
    """Return the first `step` hints. `next_hint_action` says how to get one more."""
    if not task.hints:
        return f"{task.name} has no hints. Its docstring says all that the checks ask for."
    visible_hints = task.hints[:step]
    paragraphs = [f"{task.name}: hint {len(visible_hints)} of {len(task.hints)}"]
    for number, hint in enumerate(visible_hints, 1):
        paragraphs.append(wrap_text(f"{number}. {hint}", indent="   "))
    if step < len(task.hints):
        paragraphs.append(f"{next_hint_action} for the next hint.")
    return "\n\n".join(paragraphs)


def format_task_selection_note(task: Task, unit_tasks: Sequence[Task]) -> str:
    """Return a note for a learner who named a unit, and may have meant another of its tasks."""
    other_names = ", ".join(other.name for other in unit_tasks if other != task)
    return wrap_text(
        f"That is the next task to fix in {task.unit}. For another, name it: {other_names}."
    )


def format_reference_solution(task: Task) -> str:
    """Return the reference answer and its explanation. Raise KitError if there is none."""
    if not task.source:
        raise KitError(f"{task.name} has many answers, and no reference.")
    if not has_reference_solution(task):
        raise KitError("This copy of the kit comes without the solutions.")
    paragraphs = [render_solution(task.source)]
    for paragraph in task.reasoning.split("\n\n"):
        if paragraph:
            paragraphs.append(wrap_text(" ".join(paragraph.split())))
    return "\n\n".join(paragraphs)

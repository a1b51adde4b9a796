"""Parsing and validation of a lesson file, which produces a `Unit`."""

import ast
import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from autograder.common.errors import KitError
from autograder.common.text import format_single_line
from autograder.curriculum.headers import normalize_cell_header
from autograder.curriculum.percent import REASONING, Cell, parse_numbered_list, split_cells
from autograder.curriculum.regions import SOLUTION, find_marker_line, normalize_region_markers
from autograder.curriculum.signatures import parse_statements
from autograder.curriculum.unit_files import list_files_recursively
from autograder.curriculum.units import CHECK_PREFIX, Task, Unit

MAX_DIRECTORY_BYTES = 8 * 1024 * 1024
TITLE_HEADING = re.compile(r"^# # (?:Unit \d+: )?(.+)$", re.MULTILINE)


def read_units(
    lessons_directory: Path, checks_directory: Path, has_answers: bool = True
) -> list[Unit]:
    lesson_paths = sorted(lessons_directory.glob("[!_.]*.py"))
    return [read_unit(path, checks_directory, has_answers) for path in lesson_paths]


def read_unit(path: Path, checks_directory: Path, has_answers: bool = True) -> Unit:
    """Read the lesson at `path`. If `has_answers`, each task must have a solution region.

    An invalid lesson is returned as a draft, so that the other units remain usable.
    """
    raw_cells = split_cells(path.read_text(encoding="utf-8-sig", errors="replace"))
    unit = Unit(path.stem, path.stem, path, checks_directory, tuple(raw_cells))
    try:
        cells = tuple(cell for cell in map(normalize_cell, raw_cells) if cell.body)
        unit = replace(unit, title=find_title(cells, default=path.stem), cells=cells)
        graded_tasks = parse_graded_cells(unit.name, cells)
        validate_tasks(graded_tasks)
        tasks = tuple(task for task in graded_tasks if not task.is_question)
        questions = tuple(task for task in graded_tasks if task.is_question)
        if not unit.is_builtin:
            validate_unit_directory(unit, graded_tasks[0].name)
        if has_answers:
            require_solution_regions(tasks)
    except KitError as error:
        return replace(unit, problem=f"{path}: {error}")
    return replace(unit, tasks=tasks, questions=questions)


def normalize_cell(cell: Cell) -> Cell:
    """Return `cell` with a canonical header and markers. Raises KitError if either is invalid."""
    try:
        header = normalize_cell_header(cell.header, find_marker_line(cell.body) is not None)
        return Cell(header, normalize_region_markers(cell.body, Cell(header, "").is_markdown))
    except KitError as error:
        header_line = f"# %% {cell.header}".strip()
        first_line = format_single_line(cell.body.strip().partition("\n")[0], 60)
        raise KitError(f"in the cell `{header_line}` that starts `{first_line}`, {error}") from None


def find_title(cells: Sequence[Cell], default: str) -> str:
    """Return the top-level heading in the first of `cells`, or `default` if there is none."""
    if cells and (match := TITLE_HEADING.search(cells[0].redact().body)):
        return match[1].strip()
    return default


def parse_graded_cells(unit_name: str, cells: Sequence[Cell]) -> list[Task]:
    """Return a task or a question for each of `cells` that has points."""
    tasks = []
    for index, cell in enumerate(cells):
        if cell.points is None:
            continue
        if cell.is_markdown:
            tasks.append(parse_written_question_cell(unit_name, cell))
        else:
            tasks.append(parse_task_cell(unit_name, cell, cells[index + 1 :]))
    return tasks


def parse_written_question_cell(unit_name: str, cell: Cell) -> Task:
    if not cell.name.isidentifier() or cell.name.startswith(CHECK_PREFIX):
        raise KitError('a question needs a name: `# %% [markdown] points=1 name="why_mean"`.')
    return Task(cell.name, unit_name, cell.points or 0, (), cell.markdown, is_question=True)


def parse_task_cell(unit_name: str, cell: Cell, following_cells: Sequence[Cell]) -> Task:
    """Return the task in `cell`, with the hints and reasoning that start `following_cells`."""
    try:
        statements = parse_statements(cell.body)
    except SyntaxError as error:
        raise KitError(f"{error.msg}, at `{(error.text or '').strip()}`") from None
    if len(statements) != 1 or not isinstance(statements[0], ast.FunctionDef | ast.ClassDef):
        raise KitError("a cell with points must hold one function or class, and nothing else.")
    hints: tuple[str, ...] = ()
    reasoning = ""
    for next_cell in following_cells:
        if not next_cell.is_hint_or_reasoning:
            break
        # A named cell belongs to a challenge.
        if next_cell.name:
            continue
        if next_cell.has_tag(REASONING):
            reasoning = next_cell.markdown
        else:
            hints = parse_numbered_list(next_cell.redact().markdown)
    name = statements[0].name
    return Task(name, unit_name, cell.points or 0, hints, cell.body, reasoning=reasoning)


def validate_tasks(graded_tasks: Sequence[Task]) -> None:
    """Raise KitError if `graded_tasks` has only questions, or has a duplicate name."""
    if all(task.is_question for task in graded_tasks):
        raise KitError("it has no task. A task is a cell that starts with `# %% points=1`.")
    names = [task.name for task in graded_tasks]
    for name in names:
        if names.count(name) > 1:
            raise KitError(f"two of its tasks are called {name}.")


def validate_unit_directory(unit: Unit, first_task_name: str) -> None:
    """Raise KitError if `unit` has no checks, or its directory exceeds MAX_DIRECTORY_BYTES."""
    if not unit.check_paths:
        suggested_path = unit.directory / f"test_{first_task_name}.py"
        raise KitError(f"it has no checks. Put them in {suggested_path}.")
    total_bytes = 0
    for name in list_files_recursively(unit.directory):
        total_bytes += (unit.directory / name).stat().st_size
    if total_bytes > MAX_DIRECTORY_BYTES:
        raise KitError(
            f"{unit.directory} holds more than the limit of {MAX_DIRECTORY_BYTES >> 20} MB."
        )


def require_solution_regions(tasks: Sequence[Task]) -> None:
    """Raise KitError for a task without a solution region, whose answer students would get."""
    for task in tasks:
        if not SOLUTION.search(task.source):
            raise KitError(
                f"put the answer to {task.name} between the lines `### BEGIN SOLUTION` and "
                "`### END SOLUTION`."
            )

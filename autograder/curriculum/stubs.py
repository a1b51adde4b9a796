"""Rendering of a unit without its answers.

`python -m autograder.curriculum.stubs DIR` writes the stubs of the built-in units to DIR.
"""

import sys
from collections.abc import Iterator
from pathlib import Path

from autograder.common.storage import write_atomically
from autograder.common.text import plural
from autograder.curriculum.catalog import load_builtin_units
from autograder.curriculum.percent import Cell, join_cells
from autograder.curriculum.regions import SOLUTION, STUB_LINE
from autograder.curriculum.units import Task, Unit

ANSWER_PLACEHOLDER = "YOUR ANSWER HERE"


def has_reference_solution(task: Task) -> bool:
    """Return whether `task` has its reference solution. In a handout, no task does."""
    return SOLUTION.search(task.source) is not None


def render_solution(source: str) -> str:
    """Return `source` without its solution markers and stub lines."""
    return SOLUTION.sub(lambda region: STUB_LINE.sub("", region[2]).rstrip("\n"), source)


def render_answer_heading(question: Task) -> str:
    """Return the line that identifies the answer to `question` in a submission."""
    return f"**Your answer to `{question.name}`:**"


def render_question(question: Task) -> str:
    """Return the Markdown of `question` with its points, and without its reference answer."""
    points_text = plural(question.points, "point") if question.points else "optional"
    prompt = SOLUTION.sub("", question.source).strip()
    return f"**Question** ({points_text}, marked by your instructor)\n\n{prompt}"


def build_markdown_cell(markdown: str) -> Cell:
    body = "\n".join(f"# {line}".rstrip() for line in markdown.split("\n"))
    return Cell("[markdown]", body)


def iterate_public_cells(unit: Unit) -> Iterator[tuple[Cell, Task | None]]:
    """Yield each redacted cell with the task or question that it defines, if any."""
    tasks = iter(unit.tasks)
    questions = iter(unit.questions)
    for cell in unit.public_cells:
        if cell.points is None:
            yield cell, None
        elif cell.is_markdown:
            yield cell, next(questions)
        else:
            yield cell, next(tasks)


def iterate_lesson_cells(unit: Unit) -> Iterator[tuple[Cell, Task | None]]:
    """Yield each cell that a student sees, with the task or question to answer in it, if any."""
    for cell, task in iterate_public_cells(unit):
        if cell.is_hint_or_reasoning:
            continue
        if task and task.is_question:
            yield build_markdown_cell(render_question(task)), None
            cell = build_markdown_cell(f"{render_answer_heading(task)}\n\n{ANSWER_PLACEHOLDER}")
        elif task and not task.points:
            yield build_markdown_cell(f"**Optional:** `{task.name}` carries no points."), None
        yield cell, task


def render_stub_module(unit: Unit) -> str:
    """Return the module that a student fills in. Its code cells have no header options."""
    cells = []
    for cell, _ in iterate_lesson_cells(unit):
        cells.append(cell if cell.is_markdown else Cell("", cell.body))
    return join_cells(cells)


def render_public_source(unit: Unit) -> str:
    """Return the lesson with hints and points but no answers, for a package that students get."""
    cells = []
    for cell, task in iterate_public_cells(unit):
        if task is None:
            header = cell.header
        elif task.is_question:
            header = f'[markdown] points={task.points:g} name="{task.name}"'
        else:
            header = f"points={task.points:g}"
        cells.append(Cell(header, cell.body))
    return join_cells(cells)


def write_builtin_stubs(output_directory: Path) -> None:
    for unit in load_builtin_units():
        write_atomically(output_directory / unit.path.name, render_stub_module(unit))


if __name__ == "__main__":
    write_builtin_stubs(Path(sys.argv[1]))

"""Rendering of a unit as a notebook: with answers for nbgrader, or with stubs for a learner."""

import json
import re
from collections.abc import Callable
from typing import Any

from autograder import __version__
from autograder.curriculum.percent import TRY_IT
from autograder.curriculum.regions import SOLUTION, render_stub
from autograder.curriculum.stubs import (
    ANSWER_PLACEHOLDER,
    iterate_lesson_cells,
    render_answer_heading,
)
from autograder.curriculum.units import CHECK_PREFIX, Task, Unit

NotebookCell = dict[str, Any]

FIRST_CELL = f'''\
# Run this cell first (Shift+Enter). It gives you hint("task") and progress().
try:
    from autograder.notebook import check, hint, made_with, play, progress, quiz, submit

    made_with("{__version__}")
except ImportError as error:
    print(f"makemore-kit is not installed in this kernel ({{error}}).")
    print("Run `%pip install KIT` in a new cell, and then this cell again. KIT is")
    print("the path or address of your course's .whl file, or of a clone of the kit.")
    print("On Colab or Kaggle, run `%pip install --no-deps KIT msgspec` instead.")'''
# The prefix of the line in which a hosted notebook embeds the kit.
PACKED_KIT = "_packed_kit = "
LAST_CELL = """\
# Take the # off a line to run it.
# progress()
# hint("{task}")"""
# `written_answers` recognizes this cell and LAST_CELL by their first six words. If those change, a
# written answer in a notebook that was saved earlier can include the text of these cells.
SUBMISSION_INSTRUCTIONS = """\
## Handing in

Restart the kernel, run all cells, and save. What passes then passes in grading. Submit this
notebook's file (on a hosted notebook, download it as `.ipynb`). Or run `submit()` in a new cell: it
packs the notebooks in this directory into one zip file, and shows the expected score."""
TERMINAL_COMMAND = re.compile(r"makemore (check|hint|play|quiz) (\w+)")
NBGRADER_DEFAULTS = {
    "schema_version": 3,
    "grade": False,
    "solution": False,
    "locked": False,
    "task": False,
}


def rewrite_commands_for_notebook(text: str) -> str:
    """Replace each terminal command in `text` by a call, as commands cannot see a kernel's code."""

    def format_call(command: re.Match[str]) -> str:
        function, argument = command.groups()
        if not argument.isdigit():
            argument = json.dumps(argument)
        return f"{function}({argument})"

    return TERMINAL_COMMAND.sub(format_call, text)


def get_grade_id(task: Task) -> str:
    """Return the id of the cell with the points: a task's check, or a question's answer."""
    return task.name if task.is_question else CHECK_PREFIX + task.name


def build_nbgrader_metadata(**fields: object) -> dict[str, object]:
    return {"nbgrader": NBGRADER_DEFAULTS | fields}


def build_text_cell(source: str, cell_type: str = "markdown") -> NotebookCell:
    return {"cell_type": cell_type, "metadata": {}, "source": source}


def build_code_cell(source: str, metadata: dict[str, object] | None = None) -> NotebookCell:
    return {
        "cell_type": "code",
        "metadata": metadata or {},
        "source": source,
        "execution_count": None,
        "outputs": [],
    }


def build_answer_cell(task: Task, source: str) -> NotebookCell:
    return build_code_cell(source, build_nbgrader_metadata(solution=True, grade_id=task.name))


def build_check_cell(task: Task) -> NotebookCell:
    source = f'from autograder.notebook import check\n\ncheck("{task.name}")'
    metadata = build_nbgrader_metadata(
        grade=True, locked=True, grade_id=get_grade_id(task), points=task.points
    )
    return build_code_cell(source, metadata)


def build_written_answer_cell(question: Task, answer: str) -> NotebookCell:
    cell = build_text_cell(f"{render_answer_heading(question)}\n\n{answer}")
    cell["metadata"] = build_nbgrader_metadata(
        grade=True, solution=True, grade_id=question.name, points=question.points
    )
    return cell


def serialize_notebook(cells: list[NotebookCell]) -> str:
    notebook = {
        "cells": [{"id": f"cell-{index}", **cell} for index, cell in enumerate(cells)],
        "metadata": {
            "kernelspec": {"display_name": "Python 3", "language": "python", "name": "python3"},
            "language_info": {"name": "python"},
        },
        "nbformat": 4,
        "nbformat_minor": 5,
    }
    return json.dumps(notebook, indent=1) + "\n"


def render_lesson_notebook(unit: Unit, render_answer: Callable[[Task], str]) -> str:
    """Return the notebook of `unit`, with `render_answer(task)` in each answer cell."""
    cells = [build_code_cell(FIRST_CELL)]
    for cell, task in iterate_lesson_cells(unit):
        if task and task.is_question:
            cells.append(build_written_answer_cell(task, render_answer(task)))
        elif task:
            cells += [build_answer_cell(task, render_answer(task)), build_check_cell(task)]
        elif cell.has_tag(TRY_IT):
            # nbgrader's executor skips a cell with this tag, while Jupyter's editors run it.
            cells.append(build_code_cell(cell.body, {"tags": ["skip-execution"]}))
        elif cell.is_markdown:
            cells.append(build_text_cell(rewrite_commands_for_notebook(cell.markdown)))
        else:
            # Not locked, because nbgrader would discard the imports that a student adds to it.
            cells.append(build_code_cell(cell.body))
    last_cell_source = LAST_CELL.format(task=unit.tasks[0].name)
    if unit.play.is_file():
        last_cell_source += f"\n# play({unit.number})"
    cells += [build_code_cell(last_cell_source), build_text_cell(SUBMISSION_INSTRUCTIONS)]
    return serialize_notebook(cells)


def render_source_notebook(unit: Unit) -> str:
    """Return the notebook for nbgrader's source directory, with each answer between markers."""

    def render_marked_answer(task: Task) -> str:
        if not task.is_question:
            return task.source
        region = SOLUTION.search(task.source)
        return region[0] if region else "### BEGIN SOLUTION\n### END SOLUTION"

    return render_lesson_notebook(unit, render_marked_answer)


def render_stub_notebook(unit: Unit) -> str:
    """Return the notebook that a student fills in."""

    def render_placeholder(task: Task) -> str:
        return ANSWER_PLACEHOLDER if task.is_question else render_stub(task.source)

    return render_lesson_notebook(unit, render_placeholder)

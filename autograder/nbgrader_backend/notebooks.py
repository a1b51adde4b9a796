"""Notebooks of the code that was graded, which nbgrader's formgrader displays."""

import secrets
import shutil
import textwrap
from datetime import datetime
from pathlib import Path

from autograder.common.storage import write_atomically
from autograder.course.collected import (
    PLACEHOLDER_MARKER,
    PLACEHOLDER_TEXT,
    get_trusted_marker_path,
    is_placeholder,
    read_collected_timestamp,
    read_small_file,
)
from autograder.course.directory import Course
from autograder.course.settings import Assignment
from autograder.curriculum import notebooks
from autograder.curriculum.stubs import render_question
from autograder.curriculum.units import Unit
from autograder.grading.jobs import StudentGrade, UnitGrade
from autograder.results import TaskResult
from autograder.results.text import format_result
from autograder.submission.files import SUBMISSION_SECRET_FILE, TIMESTAMP_FILE


def write_notebooks(
    course: Course,
    assignment: Assignment,
    student_id: str,
    grade: StudentGrade,
    headline: str,
    timestamp: datetime | None,
) -> None:
    """Write to autograded/. Imported work also gets placeholders in submitted/.

    `headline` goes at the top of each notebook. `timestamp` is in UTC.
    """
    submitted = course.get_nbgrader_directory("submitted", student_id, assignment.name)
    autograded = course.get_nbgrader_directory("autograded", student_id, assignment.name)
    secret = read_small_file(submitted / SUBMISSION_SECRET_FILE)
    secret = secret or read_small_file(autograded / SUBMISSION_SECRET_FILE) or secrets.token_hex(32)
    # The formgrader shows work as ungraded unless its timestamp equals that in submitted/.
    collected_timestamp = read_collected_timestamp(course, assignment.name, student_id)
    timestamp_text = collected_timestamp or ""
    if timestamp and not timestamp_text:
        timestamp_text = f"{timestamp:%Y-%m-%d %H:%M:%S.%f} UTC"
    directories = [autograded]
    if collected_timestamp is None:
        write_atomically(
            get_trusted_marker_path(course, assignment.name, student_id), PLACEHOLDER_TEXT
        )
        _create_placeholder_directory(submitted)
        directories.append(submitted)
    unit_names = {unit.name for unit in assignment.units}
    for directory in directories:
        is_graded_copy = directory is autograded
        write_atomically(directory / SUBMISSION_SECRET_FILE, secret)
        # Releasing feedback needs the file, but an empty one in submitted/ breaks the formgrader.
        if timestamp_text or is_graded_copy:
            write_atomically(directory / TIMESTAMP_FILE, timestamp_text)
        else:
            (directory / TIMESTAMP_FILE).unlink(missing_ok=True)
        for unit in assignment.units:
            text = _build_notebook(unit, grade.units[unit.name], headline, is_graded_copy)
            write_atomically(directory / f"{unit.name}.ipynb", text)
        for path in directory.glob("*.ipynb"):
            if path.stem not in unit_names:
                path.unlink()


def delete_notebooks(course: Course, assignment_name: str, student_id: str) -> None:
    """Delete what the kit wrote for a student who no longer has a submission under this id."""
    steps = ["autograded", "feedback"]
    if is_placeholder(course, assignment_name, student_id):
        steps.append("submitted")
    for step in steps:
        directory = course.get_nbgrader_directory(step, student_id, assignment_name)
        if directory.is_dir():
            shutil.rmtree(directory)
            if not any(directory.parent.iterdir()):
                directory.parent.rmdir()


def write_feedback_files(
    course: Course, assignment: Assignment, student_id: str, page: bytes
) -> None:
    """Fill nbgrader's feedback directory. It returns one page for each notebook."""
    autograded = course.get_nbgrader_directory("autograded", student_id, assignment.name)
    directory = course.get_nbgrader_directory("feedback", student_id, assignment.name)
    for name in (TIMESTAMP_FILE, SUBMISSION_SECRET_FILE):
        write_atomically(directory / name, (autograded / name).read_bytes())
    page_paths = {directory / f"{unit.name}.html" for unit in assignment.units}
    for path in page_paths.union(directory.glob("*.html")):
        write_atomically(path, page)


def _create_placeholder_directory(directory: Path) -> None:
    """Create it with its marker already inside. Without one it would pass for collected work."""
    if not directory.exists():
        partial_directory = directory.with_name(f".{directory.name}.partial")
        write_atomically(partial_directory / PLACEHOLDER_MARKER, PLACEHOLDER_TEXT)
        partial_directory.rename(directory)


def _build_notebook(unit: Unit, grade: UnitGrade, headline: str, has_outputs: bool) -> str:
    title = f"# {unit.title}\n\n**{headline}**" if headline else f"# {unit.title}"
    cells = [notebooks.build_text_cell(title), notebooks.build_code_cell(unit.setup)]
    for name, source in grade.helpers.items():
        cells.append(notebooks.build_code_cell(f"%%writefile {name}.py\n{source}"))
    for task, result in zip(unit.graded_tasks, grade.tasks, strict=True):
        if task.is_question:
            # Indented text is displayed as it was typed, whatever markup it contains.
            answer = textwrap.indent(grade.code.get(task.name) or result.diagnosis, "    ")
            cells += [
                notebooks.build_text_cell(render_question(task)),
                notebooks.build_written_answer_cell(task, answer),
            ]
        else:
            check_cell = notebooks.build_check_cell(task)
            check_cell["outputs"] = [_build_output(result)] if has_outputs else []
            cells += [
                notebooks.build_answer_cell(task, grade.code.get(task.name, "# No answer.")),
                check_cell,
            ]
    return notebooks.serialize_notebook(cells)


def _build_output(result: TaskResult) -> dict[str, object]:
    if result.passed:
        return {"output_type": "stream", "name": "stdout", "text": f"{result.task} passes\n"}
    lines = format_result(result).split("\n")
    return {"output_type": "error", "ename": "NotPassed", "evalue": result.task, "traceback": lines}

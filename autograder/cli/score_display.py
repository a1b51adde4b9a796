"""Scores on the terminal: the progress of grading, and the result of each command."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from rich.console import Console

from autograder.common.text import format_list, format_single_line, plural
from autograder.course.directory import Course
from autograder.course.settings import Assignment
from autograder.course.summaries import AssignmentSummary, SummaryRow
from autograder.lms.adapters import get_adapter
from autograder.pipeline.changes import ScoreChange, format_change
from autograder.pipeline.publishing import build_command_context
from autograder.pipeline.update import UpdateResult
from autograder.reports.holds import format_score_range, group_holds
from autograder.results.terminal import create_progress_bar
from autograder.results.text import wrap_text

if TYPE_CHECKING:
    from autograder.pipeline.exporting import ExportResult

MAX_TABLE_ROWS = 40
# More students than this with the same reason share one line.
MAX_SEPARATE_LINES = 6
LIST_WIDTH = 76


@contextmanager
def lock_course_with_progress(
    console: Console, course: Course
) -> Iterator[Callable[[int, int], None]]:
    """Hold the course's lock, and yield a callback that shows the progress of grading."""
    waiting_message = "Another run is using this course. Waiting for it to finish..."
    with course.lock(lambda: console.print(waiting_message)), create_progress_bar(console) as bar:
        task = bar.add_task("Grading", total=None, visible=False)
        yield lambda done, total: bar.update(task, completed=done, total=total, visible=total > 0)


def print_indented_lines(console: Console, lines: Iterable[str]) -> None:
    for line in lines:
        console.print("  " + wrap_text(format_single_line(line, 600), LIST_WIDTH, indent="      "))


def print_headed_list(
    console: Console, heading: str, lines: Iterable[str], style: str = "bold"
) -> None:
    """Print `heading` and `lines`, or nothing if there are no lines."""
    items = list(lines)
    if items:
        console.print(f"\n{heading}", style=style)
        print_indented_lines(console, items)


def print_holds(
    console: Console,
    course: Course,
    assignment: Assignment,
    summary: AssignmentSummary,
    rows: Sequence[SummaryRow] | None = None,
) -> None:
    """Print the holds of `rows`, by default all, with the commands that settle them."""
    course_path = Path(min(str(course.root), os.path.relpath(course.root), key=len))
    context = build_command_context(course, assignment, summary, course_path)
    groups = group_holds(summary.rows if rows is None else rows, context)
    if groups:
        console.print(
            f"\nHeld in {assignment.name}, with no score until you act:", style="bold red"
        )
    for group in groups:
        console.print()
        for reason, held_rows in group.rows_by_reason.items():
            if len(held_rows) > MAX_SEPARATE_LINES:
                names = format_list([row.student_id for row in held_rows], MAX_SEPARATE_LINES)
                print_indented_lines(console, [f"{names}: {reason}"])
            else:
                print_indented_lines(
                    console, (f"{_format_held_student(row)}: {reason}" for row in held_rows)
                )
        for remedy in group.remedies:
            console.print("  " + wrap_text(remedy.text, LIST_WIDTH, indent="  "), style="dim")
            if remedy.command:
                console.print(f"    {remedy.command}")


def _format_held_student(row: SummaryRow) -> str:
    score_range = format_score_range(row)
    return f"{row.student_id} ({score_range})" if score_range else row.student_id


def format_score(row: SummaryRow, max_points: float) -> str:
    score = row.state if row.score is None else f"{row.score:g} / {max_points:g}"
    return f"{score:>11}   {row.timing}".rstrip()


def print_changes(console: Console, changes: Sequence[ScoreChange]) -> None:
    print_headed_list(console, "Changed:", map(format_change, changes))


def print_grading_result(console: Console, result: UpdateResult) -> None:
    course = result.roster.inputs.course
    assignment = result.roster.inputs.assignment
    summary = result.summary
    student_count = plural(len(summary.rows), "student")
    console.print(
        f"\n{assignment.name}: {student_count}, {result.evaluated_count} graded in this run."
    )
    print_holds(console, course, assignment, summary)
    if 0 < len(summary.rows) <= MAX_TABLE_ROWS:
        labels = [format_single_line(row.student_id, 50) for row in summary.rows]
        width = max(map(len, labels))
        console.print()
        for label, row in zip(labels, summary.rows, strict=True):
            console.print(f"  {label:<{width}}  {format_score(row, summary.max_points)}")
    print_changes(console, result.changes)
    for notice in result.notices:
        console.print(f"\n{wrap_text(notice)}")
    notices = [*summary.notices, *_group_student_notices(summary.rows)]
    for file in summary.unassigned_files:
        if file.serious:
            notices.append(f"{file.path}: {file.reason}")
    print_headed_list(console, "Needs a look:", notices, "bold yellow")
    directory = course.get_results_directory(assignment.name)
    console.print(f"\nIn {directory}: grades.csv, report.html, feedback/")


def _group_student_notices(rows: Sequence[SummaryRow]) -> Iterator[str]:
    ids_by_notice: dict[str, list[str]] = {}
    for row in rows:
        for notice in row.notices:
            ids_by_notice.setdefault(notice, []).append(row.student_id)
    for notice, student_ids in ids_by_notice.items():
        if len(student_ids) > MAX_SEPARATE_LINES:
            yield f"{format_list(student_ids, MAX_SEPARATE_LINES)}: {notice}"
        else:
            for student_id in student_ids:
                yield f"{student_id}: {notice}"


def print_adjustment_results(console: Console, results: Sequence[UpdateResult]) -> None:
    """Print what `adjust` did to exceptions.txt and to the scores."""
    course = results[0].roster.inputs.course
    added_overrides = []
    changes = []
    for result in results:
        added_overrides += result.added_overrides
        changes += result.changes
    lines = [
        f"line {override.line_number}: {override.format_line()}" for override in added_overrides
    ]
    print_headed_list(console, f"In {course.overrides_path.name}:", lines[-MAX_TABLE_ROWS:])
    if not added_overrides:
        line_count = plural(len(results[-1].roster.overrides), "line")
        console.print(f"{course.overrides_path.name}: {line_count}, all valid.")
    print_changes(console, changes)
    if not changes:
        console.print("\nNo score changed.")
    notices = []
    for result in results:
        print_holds(console, course, result.roster.inputs.assignment, result.summary)
        notices += [*result.summary.notices, *result.notices]
    print_headed_list(console, "Needs a look:", dict.fromkeys(notices), "bold yellow")


def print_export_result(console: Console, result: "ExportResult") -> None:
    update = result.update
    upload = result.upload
    course = update.roster.inputs.course
    assignment = update.roster.inputs.assignment
    if upload and result.sheet:
        grade_count = plural(len(upload.cells), "grade")
        console.print(
            f"Filled in {grade_count} under {format_single_line(result.sheet.column_title)}."
        )
    print_holds(console, course, assignment, update.summary)
    print_changes(console, update.changes)
    if upload:
        heading = "Not entered by the kit, so left as they are (--overwrite replaces them):"
        print_headed_list(console, heading, upload.changed_in_lms, "bold yellow")
        print_headed_list(console, "In the sheet, with no graded work:", upload.only_in_sheet)
        print_headed_list(console, "Graded, but not in the sheet:", upload.only_in_course)
        print_headed_list(console, "Notes:", upload.notes)
    notices = [*update.summary.notices, *update.notices]
    for student in update.roster.students.values():
        if student.submissions and student.submissions[-1].evidence.notice:
            notices.append(f"{student.id}: {student.submissions[-1].evidence.notice}")
    print_headed_list(console, "Needs a look:", notices, "bold yellow")
    heading = "The LMS cannot take their feedback, so send the page yourself:"
    print_headed_list(console, heading, result.undeliverable_ids)
    console.print(f"\nGrades to upload: {result.upload_path}" if upload else "")
    for path in result.feedback_paths.values():
        console.print(f"Feedback: {path}")
    instructions = [get_adapter(lms).feedback_upload_instructions for lms in result.feedback_paths]
    if result.sheet:
        instructions.insert(0, get_adapter(result.sheet.lms).grade_upload_instructions)
    for text in filter(None, instructions):
        console.print(wrap_text(text))

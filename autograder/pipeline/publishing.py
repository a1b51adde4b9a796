"""Writing an assignment's reports to results/."""

from collections.abc import Sequence
from pathlib import Path

from autograder.common.storage import write_atomically
from autograder.course.directory import Course
from autograder.course.settings import Assignment
from autograder.course.summaries import AssignmentSummary
from autograder.pipeline.times_csv import TIMES_FILE
from autograder.reports.holds import CommandContext
from autograder.reports.student_report import StudentReport

REPORT_FILE = "report.html"
UPLOAD_PATTERN, FEEDBACK_ZIP_PATTERN = "upload*.csv", "feedback*.zip"


def build_command_context(
    course: Course, assignment: Assignment, summary: AssignmentSummary, course_path: Path
) -> CommandContext:
    """`course_path` is how printed commands name the course."""
    times_path = course.get_results_directory(assignment.name) / TIMES_FILE
    return CommandContext(
        assignment.name,
        assignment.points,
        str(course_path),
        str(course_path / times_path.relative_to(course.root)),
        is_unconfined=summary.confinement == "none",
    )


def get_feedback_path(course: Course, assignment_name: str, student_id: str) -> Path:
    return course.get_results_directory(assignment_name) / "feedback" / f"{student_id}.html"


def write_reports(
    course: Course,
    assignment: Assignment,
    reports: Sequence[StudentReport],
    summary: AssignmentSummary,
) -> None:
    """Write the files that have changed, and delete the exports if they are stale."""
    # These import jinja2 and numpy, which a run with nothing to do does not need.
    from autograder.reports import pages
    from autograder.reports.spreadsheet import render_grades_csv

    directory = course.get_results_directory(assignment.name)
    files = {directory / "grades.csv": render_grades_csv(assignment.points, reports)}
    bodies = {}
    for report in reports:
        if report.record:
            bodies[report.id] = pages.render_feedback_body(report)
            page = pages.render_feedback_page(assignment.name, report, bodies[report.id])
            files[get_feedback_path(course, assignment.name, report.id)] = page.encode()
            files[directory / f"{report.id}.json"] = report.record.to_json()
    obsolete = {*directory.glob("*.json"), *directory.glob("feedback/*.html")} - files.keys()
    changed = [
        path for path, data in files.items() if not path.exists() or path.read_bytes() != data
    ]
    if obsolete or any(path.suffix != ".csv" for path in changed):
        delete_exports(course, assignment.name)
    for path in obsolete:
        path.unlink()
    for path in changed:
        write_atomically(path, files[path])
    context = build_command_context(course, assignment, summary, course.root)
    tasks = [task for unit in assignment.units for task in unit.tasks]
    html = pages.render_class_report(context, reports, summary.unassigned_files, tasks, bodies)
    write_atomically(directory / REPORT_FILE, html)


def delete_exports(course: Course, assignment_name: str) -> None:
    directory = course.get_results_directory(assignment_name)
    for path in (*directory.glob(UPLOAD_PATTERN), *directory.glob(FEEDBACK_ZIP_PATTERN)):
        path.unlink()

"""The instructor's weekly commands: grade, adjust, show, export and restore.

Each imports what it needs when it runs, so that the learner's commands start quickly.
"""

import sys
from dataclasses import replace
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from autograder.cli.options import (
    AssignmentName,
    CourseDirectory,
    Unconfined,
    find_course_directory,
    is_course_directory,
)
from autograder.common.errors import KitError
from autograder.common.text import format_list, plural
from autograder.results.terminal import create_console
from autograder.results.text import wrap_text
from autograder.scoring.holds import HoldKind

if TYPE_CHECKING:
    from autograder.course.directory import Course
    from autograder.course.settings import LatePenaltyOwner
    from autograder.pipeline.update import UpdateRequest

ADJUST_HELP = """Add a line to exceptions.txt and apply it. With no words, check and apply the file.

\b
extension STUDENT 2 days          or a time, such as 2030-02-03 12:00 -05:00
handed-in STUDENT TIME            when the work really came in
times FILE.csv                    the same for a class, from the columns student and time
score STUDENT TASK POINTS         TASK may be total; POINTS may be auto
extra STUDENT TASK POINTS         extra credit; POINTS may be auto
comment STUDENT TASK TEXT         shown in the feedback
accept STUDENT                    or all: take a held score as it stands
counts STUDENT NUMBER             which submission is the last; `makemore show` lists them
excused STUDENT
dropped STUDENT
same-as STUDENT OTHER             one person, who keeps OTHER's id
"""
MAX_LISTED_VERSIONS = 10


class LatePenaltyOwnerChoice(StrEnum):
    KIT = "kit"
    LMS = "lms"


def grade_submissions(
    submissions: Annotated[
        Path | None,
        typer.Argument(
            help="A directory of students or an LMS download; by default, what is collected."
        ),
    ] = None,
    directory: CourseDirectory = None,
    assignment: AssignmentName = None,
    units: Annotated[
        list[str] | None,
        typer.Option(help="The assignment's units, such as 1,2 or 4-6. Kept in course.toml."),
    ] = None,
    student: Annotated[
        str | None, typer.Option(help="The file or directory is this one student's.")
    ] = None,
    time: Annotated[
        str | None,
        typer.Option(help='When work that has no time came in, as in "2030-01-31 20:00 -05:00".'),
    ] = None,
    jobs: Annotated[int | None, typer.Option(min=1, help="By default, one a core.")] = None,
    unconfined: Unconfined = False,
) -> None:
    """Grade a class into the gradebook, grades.csv, feedback pages and a report."""
    from autograder.cli.score_display import lock_course_with_progress, print_grading_result
    from autograder.course.opening import create_course, open_course
    from autograder.pipeline.grading import ImportRequest, grade_assignment
    from autograder.pipeline.update import UpdateOptions

    if submissions:
        submissions.stat()
    elif student:
        raise KitError("Name the student's file too: makemore grade FILE --student STUDENT")
    elif time:
        raise KitError("--time describes the files that are imported. Name those too.")
    directory = find_course_directory(directory)
    console = create_console()
    if submissions and not is_course_directory(directory):
        console.print(f"Making a new course in {directory}.")
    course = create_course(directory) if submissions else open_course(directory)
    with lock_course_with_progress(console, course) as on_progress:
        if units:
            from autograder.course.editing import set_units

            course = set_units(course, assignment, units)
        options = UpdateOptions(jobs, "none" if unconfined else "sandbox", on_progress=on_progress)
        source = ImportRequest(submissions, student, time) if submissions else None
        result = grade_assignment(course, course.get_assignment(assignment), options, source)
    print_grading_result(console, result)
    if result.summary.has_grader_faults:
        raise typer.Exit(1)


def adjust_scores(
    words: Annotated[list[str] | None, typer.Argument(metavar="[KIND STUDENT ...]")] = None,
    reason: Annotated[str, typer.Option(help="Why. Students never see it.")] = "",
    submission_number: Annotated[
        int | None,
        typer.Option(
            "--hand-in", help="For handed-in: which submission, as `makemore show` numbers them."
        ),
    ] = None,
    hold: Annotated[HoldKind | None, typer.Option(help="For accept: only this kind.")] = None,
    directory: CourseDirectory = None,
    assignment: AssignmentName = None,
) -> None:
    from autograder.cli.score_display import lock_course_with_progress, print_adjustment_results
    from autograder.course.opening import open_course
    from autograder.pipeline.update import get_refresh_options, refresh_assignment

    course = open_course(find_course_directory(directory))
    console = create_console()
    names = _list_assignments_to_refresh(course)
    request = None
    if words:
        name, request = _parse_adjustment(
            course, words, reason, assignment, submission_number, hold
        )
        names = [name or names[0]]
    results = []
    try:
        with lock_course_with_progress(console, course) as on_progress:
            for name in names:
                options = get_refresh_options(course, name, on_progress=on_progress)
                results.append(
                    refresh_assignment(course, course.get_assignment(name), options, request)
                )
    finally:
        if results:
            print_adjustment_results(console, results)


adjust_scores.__doc__ = ADJUST_HELP


def _list_assignments_to_refresh(course: "Course") -> list[str]:
    """Return the names of the graded assignments, or else of the first usable one, or else all."""
    from autograder.course.summaries import read_summary

    names = [name for name in course.assignments if read_summary(course, name)]
    if not names and course.usable_assignments:
        names = [course.usable_assignments[0].name]
    # An assignment that cannot be used stops the command, so it comes last.
    return sorted(
        names or course.assignments, key=lambda name: bool(course.assignments[name].problem)
    )


def _parse_adjustment(
    course: "Course",
    words: list[str],
    reason: str,
    assignment: str | None,
    submission_number: int | None,
    hold_kind: HoldKind | None,
) -> "tuple[str, UpdateRequest]":
    """Return the name of the assignment in `words`, which can be empty, and the update."""
    from autograder.pipeline.override_edits import Acceptance
    from autograder.pipeline.times_csv import read_times
    from autograder.pipeline.update import UpdateRequest
    from autograder.scoring.overrides import SYNTAX, OverrideKind, build_override

    for word in words:
        if word.startswith("--"):
            raise KitError(f"There is no option {word}.")
    if not reason.strip():
        raise KitError('Every override needs its reason. Add --reason "...".')
    kind = words[0].lower()
    if kind == "times":
        if len(words) != 2:
            raise KitError("Write it as: makemore adjust times FILE.csv")
        name = course.get_assignment(assignment).name
        overrides = read_times(Path(words[1]), name, reason)
        return name, UpdateRequest(lambda roster: overrides)
    # `words` may already name the assignment, at its position in a line of exceptions.txt.
    has_assignment = kind in OverrideKind and "ASSIGNMENT" in SYNTAX[OverrideKind(kind)]
    if has_assignment and course.assignments.keys().isdisjoint(words[2:3]):
        words = [*words[:2], course.get_assignment(assignment).name, *words[2:]]
    override = build_override(words, reason)
    if override.kind is OverrideKind.ACCEPT:
        return override.assignment, UpdateRequest(acceptance=Acceptance(override, hold_kind))
    if override.kind is OverrideKind.HANDED_IN and submission_number is not None:
        override = replace(override, stamp=str(submission_number))
    return override.assignment, UpdateRequest(lambda roster: [override])


def show_student(
    student: str, directory: CourseDirectory = None, assignment: AssignmentName = None
) -> None:
    """List a student's scores, submissions, overrides and history."""
    from autograder.cli.student_display import print_student
    from autograder.course.opening import open_course

    course = open_course(find_course_directory(directory))
    assignments = [course.get_assignment(assignment)] if assignment else course.usable_assignments
    print_student(create_console(), course, assignments or [course.get_assignment(None)], student)


def export_grades(
    sheet: Annotated[Path | None, typer.Argument(help="Your LMS's grade sheet, as CSV.")] = None,
    directory: CourseDirectory = None,
    assignment: AssignmentName = None,
    column: Annotated[str | None, typer.Option(help="The column to fill in.")] = None,
    out_of: Annotated[
        float | None, typer.Option(min=0.01, help="The maximum, if the sheet has none.")
    ] = None,
    overwrite: Annotated[
        bool, typer.Option("--overwrite", help="Also replace grades that were entered in the LMS.")
    ] = False,
    late_penalty_by: Annotated[
        LatePenaltyOwnerChoice | None,
        typer.Option(help="Who takes late penalties. Kept in course.toml."),
    ] = None,
) -> None:
    """Fill in your LMS's grade sheet, and zip the feedback."""
    from autograder.cli.score_display import print_export_result
    from autograder.course.editing import set_late_penalty_owner
    from autograder.course.opening import open_course
    from autograder.pipeline.exporting import ExportRequest, export_assignment
    from autograder.pipeline.update import get_refresh_options

    course = open_course(find_course_directory(directory))
    console = create_console()
    selected_assignment = course.get_assignment(assignment)
    request = ExportRequest(sheet, column, out_of, overwrite, _ask_penalty_owner)
    with course.lock(lambda: console.print("Another run is using this course. Waiting...")):
        if late_penalty_by:
            course = set_late_penalty_owner(course, late_penalty_by.value)
        result = export_assignment(
            course,
            selected_assignment,
            get_refresh_options(course, selected_assignment.name),
            request,
        )
    print_export_result(console, result)


def _ask_penalty_owner(lms_title: str) -> "LatePenaltyOwner":
    question = (
        f"Some scores have a late penalty. If {lms_title} has a late policy too, it would take the "
        "penalty a second time."
    )
    if not sys.stdin.isatty():
        raise KitError(
            f"{question} Nothing was exported. Add `--late-penalty-by kit` if {lms_title} has no "
            "late policy, or `--late-penalty-by lms` to leave all penalties to it."
        )
    print(wrap_text(question))
    has_policy = typer.confirm(
        f"Does {lms_title} take late penalties in this course?", default=None
    )
    return "lms" if has_policy else "kit"


def restore_files(
    directory: CourseDirectory = None,
    allows_data_loss: Annotated[
        bool, typer.Option("--anew", help="Go on without whatever has no backup.")
    ] = False,
    overrides_version: Annotated[
        int | None,
        typer.Option("--overrides", metavar="N", help="Go back to this version of exceptions.txt."),
    ] = None,
) -> None:
    """Put back a damaged or missing file, or an earlier version of exceptions.txt."""
    from autograder.course import override_versions
    from autograder.course.directory import Course
    from autograder.course.opening import open_course
    from autograder.nbgrader_backend.connection import restore_course

    course = Course(find_course_directory(directory))
    with course.lock():
        messages = restore_course(course, allows_data_loss)
    # A migration may need the files that were just restored.
    course = open_course(course.root)
    if overrides_version is not None:
        with course.lock():
            override_versions.restore_version(course, overrides_version)
        messages.append(f"{course.overrides_path} is back at version {overrides_version}.")
    print(*messages or ["Nothing is damaged or missing."], sep="\n")
    if messages:
        print(
            "\nRun `makemore grade` for each assignment to bring it up to date. Only what was "
            "entered in the formgrader since the kit last ran can have been lost."
        )
    _print_override_file_versions(course)


def _print_override_file_versions(course: "Course") -> None:
    """Print the newest version with each set of overrides that exceptions.txt no longer has."""
    from autograder.course import override_versions

    descriptions: dict[tuple[str, ...], str] = {}
    for version in reversed(override_versions.list_versions(course)):
        lines = tuple(
            line.partition("  #")[0]
            for line in override_versions.list_missing_lines(course, version)
        )
        if lines and not any(set(lines) <= set(listed_lines) for listed_lines in descriptions):
            heading = f"{version.number}, of {version.time:%Y-%m-%d %H:%M} UTC"
            descriptions[lines] = (
                f"{heading}, has {plural(len(lines), 'more line')}: {format_list(lines, 3)}"
            )
    if descriptions:
        print("\nEarlier versions of exceptions.txt, for `makemore restore --overrides N`:")
    for text in list(descriptions.values())[:MAX_LISTED_VERSIONS]:
        print("  " + wrap_text(text, 76, indent="      "))

"""The instructor's commands for setting a course up and handing it out."""

import shutil
import tempfile
import textwrap
from collections.abc import Callable
from pathlib import Path
from typing import Annotated

import typer

from autograder.cli import gradebook
from autograder.cli.options import (
    AssignmentName,
    CourseDirectory,
    Unconfined,
    UnitNames,
    UseNotebooks,
    find_course_directory,
    is_course_directory,
)
from autograder.common.limits import Limits
from autograder.common.text import plural
from autograder.curriculum.catalog import exclude_drafts, load_builtin_units
from autograder.curriculum.selection import select_units
from autograder.results.terminal import create_console
from autograder.results.text import wrap_text


def set_up_course(
    directory: Annotated[Path, typer.Argument(metavar="DIR")],
    template_directory: Annotated[
        Path | None, typer.Option("--like", help="Start from this course's settings and units.")
    ] = None,
    without_plugin: Annotated[
        bool, typer.Option("--stock", help="Leave `nbgrader autograde` to its unconfined kernels.")
    ] = False,
) -> None:
    """Make an nbgrader course, or bring one up to date with its course.toml."""
    from autograder.cli.score_display import print_changes
    from autograder.course.directory import Course
    from autograder.course.editing import copy_course_settings
    from autograder.course.opening import create_course
    from autograder.course.summaries import read_summary
    from autograder.nbgrader_backend.connection import connect_gradebook
    from autograder.nbgrader_backend.sources import synchronize_sources
    from autograder.pipeline.update import get_refresh_options, refresh_assignment

    if template_directory:
        copy_course_settings(Course(template_directory), directory)
    course = create_course(directory, has_plug_in=not without_plugin)
    changes = []
    with course.lock():
        for assignment in course.usable_assignments:
            if read_summary(course, assignment.name):
                options = get_refresh_options(course, assignment.name)
                changes += refresh_assignment(course, assignment, options).changes
            else:
                with connect_gradebook(course) as connection:
                    connection.back_up_gradebook()
                    synchronize_sources(connection, assignment)
            unit_count = plural(len(assignment.units), "unit")
            print(f"{assignment.name}: {unit_count}, {assignment.max_points:g} points")
    print_changes(create_console(), changes)
    problems = [
        assignment.problem for assignment in course.assignments.values() if assignment.problem
    ]
    for notice in [*problems, *course.list_unassigned_unit_notices()]:
        print(f"\n{wrap_text(notice)}")
    if problems:
        raise typer.Exit(1)
    print(f"\nThe course is ready. Its settings are in {directory / 'course.toml'}.")
    if template_directory:
        print("It has no students, and no due dates until you set them there.")


def create_handout(
    names: UnitNames = None,
    output_path: Annotated[Path, typer.Option("--out", help="A new directory, or a .zip.")] = Path(
        "handout"
    ),
    notebooks: UseNotebooks = False,
    hosted: Annotated[
        bool, typer.Option("--hosted", help="For Colab and Kaggle: notebooks that carry the kit.")
    ] = False,
    directory: CourseDirectory = None,
    assignment: AssignmentName = None,
) -> None:
    """Make the bundle for students: stubs and checks, with no solutions."""
    from autograder.bundles.handout import build_handout_files, build_hosted_files, write_handout
    from autograder.course.opening import open_course

    course = None
    course_directory = find_course_directory(directory)
    if directory or assignment or is_course_directory(course_directory):
        course = open_course(course_directory)
        units = course.select_handout_units(assignment, names or [])
        limits = course.limits
    else:
        units = select_units(load_builtin_units(), names or [])
        limits = Limits()
    if hosted:
        files = build_hosted_files(units, limits)
    else:
        files = build_handout_files(units, notebooks, limits)
    write_handout(output_path, files)
    if course:
        course.pin_assignments_with(units, assignment)
    print(f"Wrote {output_path}: {', '.join(unit.name for unit in units)}.")


def create_gradescope_zip(
    output_path: Annotated[Path, typer.Option("--out", help="The zip to write.")] = Path(
        "autograder.zip"
    ),
    directory: CourseDirectory = None,
    assignment: AssignmentName = None,
) -> None:
    """Make the autograder zip for Gradescope."""
    from autograder.bundles.gradescope import write_gradescope_zip
    from autograder.course.opening import create_course

    course = create_course(find_course_directory(directory))
    selected_assignment = course.get_assignment(assignment)
    with course.lock():
        write_gradescope_zip(output_path, course, selected_assignment)
        course.pins.write_pin(selected_assignment.name, selected_assignment.units)
    total_points = 0.0
    question_names = []
    for unit in selected_assignment.units:
        total_points += sum(task.points for task in unit.tasks)
        question_names += [question.name for question in unit.questions]
    print(
        f"Wrote {output_path}. Upload it to Gradescope, and set the autograder's points to "
        f"{total_points:g}."
    )
    print("It holds the solutions, your hidden checks and secret seed, so keep it from students.")
    if question_names:
        print(f"Add the written questions as manual ones there: {', '.join(question_names)}.")


def create_custom_unit(
    name: Annotated[str | None, typer.Argument(help="Such as ex20_dropout.")] = None,
    template_name: Annotated[
        str | None, typer.Option("--like", help="Copy this unit, to adapt it.")
    ] = None,
    directory: CourseDirectory = None,
) -> None:
    """Start a unit of your own, from a template or as a copy."""
    from autograder.course.new_units import create_unit
    from autograder.course.opening import open_course

    course = open_course(find_course_directory(directory))
    written_paths = create_unit(course, name, template_name)
    print(f"Wrote, in {course.root}:", *written_paths, sep="\n  ")
    print(f"\nEdit them, and then run: makemore verify {written_paths[0].stem}")


def verify_course(
    names: UnitNames = None, directory: CourseDirectory = None, unconfined: Unconfined = False
) -> None:
    """Test your own units and hidden checks before students meet them."""
    from autograder.course import verifying
    from autograder.course.opening import open_course

    course = open_course(find_course_directory(directory))
    custom_units = []
    if not names:
        custom_units = [unit for unit in course.units if not unit.is_builtin]
    if custom_units and not course.list_hidden_checks():
        units = exclude_drafts(custom_units)
    else:
        units = select_units(course.units, names or [])
    is_valid = True
    for unit in custom_units:
        if unit.problem:
            print(f"{'FAILED':<8}{unit.problem}")
            is_valid = False
    with course.lock():
        if units:
            for claim in verifying.verify_units(course, units, "none" if unconfined else "sandbox"):
                print(f"{'FAILED' if claim.problems else 'ok':<8}{claim.text}")
                for text in [*claim.problems, *map(wrap_text, claim.notes)]:
                    print(f"\n{textwrap.indent(text, '  ')}\n")
                if claim.problems:
                    is_valid = False
    if not is_valid:
        raise typer.Exit(1)


def start_demo(
    directory: Annotated[
        Path | None, typer.Argument(metavar="[DIR]", help="By default, a temporary directory.")
    ] = None,
) -> None:
    """Grade a small generated class, then train the reference models."""
    from autograder.cli.demo import run_demo

    if directory:
        run_demo(create_console(), directory)
        return
    # The directory holds the demo's reports, so it is removed only if the demo does not finish.
    temporary_directory = Path(tempfile.mkdtemp(prefix="makemore-demo-"))
    try:
        run_demo(create_console(), temporary_directory)
    except BaseException:
        shutil.rmtree(temporary_directory, ignore_errors=True)
        raise


INSTRUCTOR_COMMANDS: dict[str, Callable[..., None]] = {
    "course": set_up_course,
    "grade": gradebook.grade_submissions,
    "adjust": gradebook.adjust_scores,
    "show": gradebook.show_student,
    "export": gradebook.export_grades,
    "restore": gradebook.restore_files,
    "handout": create_handout,
    "gradescope": create_gradescope_zip,
    "unit": create_custom_unit,
    "verify": verify_course,
    "demo": start_demo,
}

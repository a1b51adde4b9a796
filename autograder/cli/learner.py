"""The learner's commands."""

import sys
from contextlib import suppress
from pathlib import Path
from typing import Annotated

import msgspec
import typer

from autograder.cli.options import UnitNames, UseNotebooks, WorkDirectory
from autograder.common.errors import KitError
from autograder.common.text import escape_unprintable, plural
from autograder.curriculum.catalog import load_builtin_units, load_learner_units
from autograder.curriculum.selection import select_tasks, select_units
from autograder.curriculum.stubs import has_reference_solution
from autograder.curriculum.units import Task
from autograder.execution.local import open_local_worker_environment
from autograder.learner import hints, submitting, workspace
from autograder.learner.trust import select_trusted_units
from autograder.results import ResultRecord
from autograder.results.terminal import create_console, print_progress_report
from autograder.submission.files import EXERCISES
from autograder.submission.parsing import ParsedSubmission
from autograder.submission.workspaces import read_workspace


def start_workspace(
    directory: Annotated[Path, typer.Argument(metavar="DIR")], notebooks: UseNotebooks = False
) -> None:
    """Make a workspace. Run again, it restores only missing files."""
    if directory.resolve().name == EXERCISES and (directory / ".." / "pytest.ini").exists():
        directory = directory.resolve().parent
    file_count = plural(
        len(workspace.create_workspace(directory, load_builtin_units(), notebooks)), "file"
    )
    print(f"Wrote {file_count} in {directory}; nothing was overwritten. Next:\n")
    print(f'  cd "{directory}"' if " " in str(directory) else f"  cd {directory}")
    print("  jupyter lab exercises" if notebooks else "  makemore watch")


def run_checks(
    names: list[str], work_directory: Path, seed: int = 0, trace: bool = False
) -> ResultRecord:
    """Evaluate the units and tasks in `names`, or all of them if it is empty."""
    with open_local_worker_environment() as workers:
        units = load_learner_units(work_directory)
        trusted_units = select_trusted_units(units, work_directory, workers.is_sandboxed)
        tasks = select_tasks(trusted_units, names)
        from autograder.learner.checking import create_subprocess_executor, evaluate_learner_tasks

        executor = create_subprocess_executor(workers)
        submission = ParsedSubmission(read_workspace(work_directory), trusted_units)
        record = evaluate_learner_tasks(executor, submission, tasks, seed, trace)
    if all(result.status == "not_started" for result in record.tasks):
        suggestion = workspace.suggest_other_workspace(work_directory)
        if suggestion:
            record.notes.append(suggestion)
    return record


def check_tasks(
    names: Annotated[
        list[str] | None,
        typer.Argument(metavar="[UNIT or TASK]...", help="Such as 2 or softmax; by default all."),
    ] = None,
    directory: WorkDirectory = None,
    seed: Annotated[int, typer.Option(help="The seed for random inputs.")] = 0,
    as_json: Annotated[bool, typer.Option("--json", help="Print the result record.")] = False,
    all_failures: Annotated[bool, typer.Option("--all", help="Explain every failure.")] = False,
    trace: Annotated[
        bool, typer.Option("--trace", help="Show your lines and their shapes on the failing case.")
    ] = False,
    solutions: Annotated[bool, typer.Option("--solutions", help="Check the reference.")] = False,
) -> None:
    """Show your progress and the next thing to fix."""
    work_directory = workspace.find_work_directory(directory, solutions)
    record = run_checks(names or [], work_directory, seed, trace)
    if as_json:
        sys.stdout.buffer.write(record.to_json())
    else:
        print_progress_report(create_console(), record, all_failures=all_failures)
    if not record.is_complete:
        raise typer.Exit(1)


def watch_units(
    names: UnitNames = None,
    directory: WorkDirectory = None,
    poll: Annotated[bool, typer.Option("--poll", help="For WSL and network directories.")] = False,
) -> None:
    """Check again each time you save."""
    work_directory = workspace.find_work_directory(directory)
    console = create_console()
    console.print("Warming up torch...")

    def redraw_board(record: ResultRecord, saved_unit: str | None) -> None:
        with console:
            console.clear()
            print_progress_report(console, record, focused_unit=saved_unit)
            console.print("\nWatching for saves. Ctrl-C stops.\n", style="dim")

    with suppress(KeyboardInterrupt), open_local_worker_environment(keep_spare=True) as workers:
        units = load_learner_units(work_directory)
        trusted_units = select_trusted_units(units, work_directory, workers.is_sandboxed)
        selected_units = select_units(trusted_units, names or [])
        from autograder.learner import checking, watching

        executor = checking.create_subprocess_executor(workers)
        watching.watch_workspace(
            executor, work_directory, trusted_units, selected_units, poll, redraw_board
        )


def show_hint(
    name: Annotated[
        str | None, typer.Argument(metavar="[TASK]", help="By default, the next task to fix.")
    ] = None,
    directory: WorkDirectory = None,
    step: Annotated[int | None, typer.Option(min=1, help="Show the hints up to this one.")] = None,
    solution: Annotated[bool, typer.Option("--solution", help="Show the reference.")] = False,
) -> None:
    """Get a hint. Ask again for the next."""
    # A named task needs no workspace.
    work_directory = None
    with suppress(KitError):
        work_directory = workspace.find_work_directory(directory)
    tasks = hints.select_hint_tasks(load_learner_units(work_directory or Path()), name)
    names = [name] if name else []
    task = hints.choose_task(
        tasks, lambda: run_checks(names, workspace.find_work_directory(directory))
    )
    if task is None:
        print(hints.ALL_PASS_MESSAGE)
        return
    if solution:
        print(hints.format_reference_solution(task))
        return
    if work_directory and step is None:
        print_hints(task, hints.increment_hint_count(task, work_directory), "Ask again")
    else:
        step = step or 1
        print_hints(task, step, f"Add --step {step + 1}")
    if name and len(tasks) > 1:
        print(f"\n{hints.format_task_selection_note(task, tasks)}")


def print_hints(task: Task, step: int, next_hint_action: str) -> None:
    """Print the first `step` hints, and the commands that give more help at that step."""
    print(hints.format_hints(task, step, next_hint_action))
    if task.source and step > 1:
        print(f"\nTo see your own lines with their shapes: makemore check {task.name} --trace")
    if step >= len(task.hints) and has_reference_solution(task):
        print(f"Still stuck? makemore hint {task.name} --solution")


def reset_unit(
    name: Annotated[str, typer.Argument(metavar="UNIT")], directory: WorkDirectory = None
) -> None:
    """Put a unit back to its stub, keeping your old file."""
    work_directory = workspace.find_work_directory(directory)
    units = load_learner_units(work_directory)
    unit = select_units(units, [name])[0]
    for path, backup_path in workspace.reset_unit(work_directory, unit, units).items():
        if backup_path:
            print(f"{path} is a stub again. Your old file is {backup_path}.")
        else:
            print(f"{path} is a stub again.")
    attempts = ParsedSubmission(read_workspace(work_directory), units).find_attempts(unit)
    other_files = []
    for attempt in attempts.values():
        for candidate in attempt.candidates:
            if candidate.is_intended:
                other_files.append(escape_unprintable(candidate.files[0]))
    for file_name in dict.fromkeys(other_files):
        print(f"{file_name} also holds this unit, and counts until you move it away.")


def submit_work(
    names: UnitNames = None,
    directory: WorkDirectory = None,
    output_path: Annotated[
        Path | None,
        typer.Option("--out", help="The file to write; by default the workspace's submission.zip."),
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print the report as JSON.")] = False,
) -> None:
    """Pack your work to hand in, and show the score to expect."""
    work_directory = workspace.find_work_directory(directory)
    if output_path:
        archive_path = output_path.absolute()
        stale_paths: list[Path] = []
    else:
        archive_path, *stale_paths = submitting.list_archive_locations(work_directory)
    with open_local_worker_environment(always_scratch=True) as workers:
        units = load_learner_units(work_directory)
        trusted_units = select_trusted_units(units, work_directory, workers.is_sandboxed)
        selected_units = select_units(trusted_units, names or [])
        from autograder.learner.checking import package_submission

        package = package_submission(
            workers, work_directory, trusted_units, selected_units, archive_path
        )
    written_points = 0.0
    for unit in selected_units:
        written_points += sum(question.points for question in unit.questions)
    report = submitting.SubmissionReport(
        archive_path=escape_unprintable(str(archive_path)),
        work_directory=escape_unprintable(str(work_directory.resolve())),
        files=package.files,
        record=package.record,
        warnings=[*package.warnings, *submitting.back_up_stale_archives(stale_paths)],
        written_points=written_points,
    )
    if as_json:
        sys.stdout.buffer.write(msgspec.json.encode(report) + b"\n")
    else:
        submitting.print_submission_report(create_console(), report)

"""Where `submit` writes its archive, and the report that it shows in a terminal or a notebook."""

from pathlib import Path

import msgspec
from rich.console import Console

from autograder.common.storage import move_to_backup
from autograder.common.text import escape_unprintable
from autograder.results import ResultRecord
from autograder.results.terminal import CommandSyntax, print_progress_report
from autograder.results.text import wrap_text
from autograder.submission.files import EXERCISES

ARCHIVE_NAME = "submission.zip"


class SubmissionReport(msgspec.Struct, kw_only=True):
    """The output of `makemore submit --json`. Its paths are absolute."""

    archive_path: str
    work_directory: str
    files: list[str]
    record: ResultRecord
    warnings: list[str]
    # The points of the written questions, which only an instructor can give.
    written_points: float


def list_archive_locations(work_directory: Path) -> list[Path]:
    """Return the default path of the archive, and then any other where an old one may be.

    A workspace has one archive, wherever in it the command runs. It goes beside the notebooks if
    there are any, because `jupyter lab exercises` shows only that directory.
    """
    work_directory = work_directory.resolve()
    parent = work_directory.parent
    directories = [work_directory]
    is_parent_root = parent == Path.cwd() or (parent / "pytest.ini").exists()
    if work_directory.name == EXERCISES and is_parent_root:
        directories.insert(0, parent)
    if not Path.cwd().is_relative_to(directories[0]):
        # The work may be read-only, or someone else's.
        return [Path.cwd() / ARCHIVE_NAME]
    if any(work_directory.glob("*.ipynb")):
        directories.reverse()
    return [directory / ARCHIVE_NAME for directory in directories]


def back_up_stale_archives(stale_paths: list[Path]) -> list[str]:
    """Rename each archive in `stale_paths` so that it is not handed in, and return the warnings."""
    warnings = []
    for path in stale_paths:
        if path.is_file():
            warnings.append(f"The older {path} was renamed to {move_to_backup(path).name}.")
    return warnings


def print_submission_report(
    console: Console, report: SubmissionReport, syntax: CommandSyntax = CommandSyntax.SHELL
) -> None:
    record = report.record
    print_progress_report(console, record, syntax=syntax)
    console.print(f"\nPacked from {report.work_directory}:")
    for name in report.files:
        console.print(f"  {escape_unprintable(name)}")
    for warning in report.warnings:
        console.print(f"\n{wrap_text(warning)}", style="yellow")
    estimate = f"Expect {record.points:g} of {record.max_points:g} points"
    held_points = sum(task.max_points for task in record.tasks if task.held)
    if held_points:
        estimate += f", with {held_points:g} more in doubt"
    if report.written_points:
        estimate += f", and {report.written_points:g} more are for your instructor to give"
    console.print(f"\n{estimate}.\nHand in {report.archive_path}")

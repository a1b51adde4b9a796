"""Checking again on every save, from a process that stays warm."""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path

import watchfiles

from autograder.curriculum.units import Task, Unit
from autograder.execution.executors import Executor
from autograder.judge.evaluator import Evaluator, run_with_evaluator
from autograder.judge.model import StudentWork
from autograder.results import ResultRecord, TaskResult
from autograder.submission.attempts import hash_attempts
from autograder.submission.files import is_code_file, is_ignored_path
from autograder.submission.parsing import ParsedSubmission
from autograder.submission.workspaces import list_sibling_files, read_workspace

POLL_SECONDS = 0.05
# Events can be lost on WSL and network drives, so the files are also compared this often.
FALLBACK_POLL_MS = 1000
DEBOUNCE_MS = 10


def stat_code_files(directory: Path) -> dict[Path, tuple[int, int, int]]:
    """Return the modification time, size and inode of each code file of a workspace."""
    paths = list_sibling_files(directory)
    for parent, directory_names, file_names in directory.walk():
        relative_parent = parent.relative_to(directory)
        for name in list(directory_names):
            if is_ignored_path((relative_parent / name).as_posix()):
                directory_names.remove(name)
        paths += [parent / name for name in file_names if is_code_file(name)]
    signatures = {}
    for path in paths:
        with suppress(OSError):
            status = path.stat()
            signatures[path] = status.st_mtime_ns, status.st_size, status.st_ino
    return signatures


def watch_directory_changes(directory: Path, poll: bool) -> Iterator[object]:
    """Yield at once, and then whenever `directory` may have changed."""
    yield None
    while poll:
        time.sleep(POLL_SECONDS)
        yield None
    yield from watchfiles.watch(
        directory, step=DEBOUNCE_MS, rust_timeout=FALLBACK_POLL_MS, yield_on_timeout=True
    )


def wait_for_saves(directory: Path, poll: bool) -> Iterator[set[str]]:
    """Yield an empty set at once, and then the names of the changed files after each save."""
    previous = None
    for _ in watch_directory_changes(directory, poll):
        current = stat_code_files(directory)
        if previous is None:
            yield set()
        elif current != previous:
            yield {path.name for path in current if current[path] != previous.get(path)}
        previous = current


def watch_workspace(
    executor: Executor,
    directory: Path,
    units: Sequence[Unit],
    selected_units: Sequence[Unit],
    poll: bool,
    show_record: Callable[[ResultRecord, str | None], None],
) -> None:
    """Run until interrupted. `show_record` gets all results, and the unit that was just saved."""
    attempt_hashes: dict[str, str] = {}
    results: dict[str, TaskResult] = {}

    def check_saves(evaluator: Evaluator) -> None:
        for saved_names in wait_for_saves(directory, poll):
            submission = ParsedSubmission(read_workspace(directory), units)
            work = StudentWork(units, cache(submission.find_attempts))
            changed_tasks: list[Task] = []
            saved_unit = None
            for unit in selected_units:
                previous_hash = attempt_hashes.get(unit.name)
                attempt_hashes[unit.name] = hash_attempts(work.find_attempts(unit))
                has_changed = attempt_hashes[unit.name] != previous_hash
                if has_changed:
                    changed_tasks += unit.tasks
                file_names = {Path(path).name for path in submission.list_unit_files(unit)}
                if (has_changed and previous_hash) or (not saved_unit and file_names & saved_names):
                    saved_unit = unit.name
            for evaluation in evaluator.evaluate(work, changed_tasks, executor):
                results[evaluation.result.task] = evaluation.result
            record = ResultRecord(tasks=list(results.values()), notes=submission.notes)
            show_record(record, saved_unit)

    run_with_evaluator(selected_units, check_saves)

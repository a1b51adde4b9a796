"""Grading one submission in Gradescope's container. The argument is its /autograder directory.

Gradescope shows nothing of a run that exceeds its time, and infinite loops can use all of that. So
every task first gets a short timeout, and the remaining time goes to the units that failed.
"""

import signal
import stat
import sys
import sysconfig
import time
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import NoReturn

import msgspec
from msgspec.structs import replace

from autograder.assertions.mistakes import TIME_LIMIT
from autograder.common import paths
from autograder.common.errors import KitError
from autograder.common.limits import Limits
from autograder.common.storage import write_atomically
from autograder.curriculum.catalog import load_builtin_units, merge_with_builtin_units
from autograder.curriculum.lessons import read_units
from autograder.curriculum.selection import select_units
from autograder.curriculum.units import Unit
from autograder.execution.sandbox import SandboxPolicy
from autograder.grading.cache_keys import build_grader_setup
from autograder.grading.gradescope_results import format_results_json
from autograder.grading.jobs import GraderSetup, GradingJob, UnitGrade
from autograder.grading.pool import GraderCrashError, GraderPool
from autograder.results import CreditPolicy, ResultRecord, build_result
from autograder.results.text import format_result
from autograder.submission.files import SubmissionFiles, read_directory

SETTINGS_FILE = "settings.json"
SHORT_TIMEOUT_SECONDS = 1.0
# The first pass may go this far past the deadline, since without it there is no result at all.
OVERTIME_SECONDS = 40


class GradescopeSettings(msgspec.Struct, forbid_unknown_fields=True):
    units: list[str]
    limits: Limits
    deadline_seconds: float
    hidden_seed: str
    credit: CreditPolicy = msgspec.field(default_factory=CreditPolicy)
    # The tasks of drafts, which hidden checks may name.
    other_tasks: list[str] = []


class DeadlineExceededError(Exception):
    pass


@contextmanager
def abandon_at_deadline(deadline: float) -> Iterator[None]:
    """Leave the block, wherever it is, when the monotonic clock reaches `deadline`."""

    def handle_alarm(*_: object) -> NoReturn:
        raise DeadlineExceededError

    signal.signal(signal.SIGALRM, handle_alarm)
    with suppress(DeadlineExceededError):
        try:
            signal.setitimer(signal.ITIMER_REAL, max(deadline - time.monotonic(), 0.001))
            yield
        finally:
            signal.setitimer(signal.ITIMER_REAL, 0)


def count_failures(grade: UnitGrade) -> int:
    return sum(result.status == "failed" for result in grade.tasks)


def grade_before_deadline(
    files: SubmissionFiles, policy: SandboxPolicy, setup: GraderSetup, deadline: float
) -> ResultRecord | None:
    """Return the results, or None if even the first pass did not finish."""
    short_seconds = min(policy.limits.cpu_seconds, SHORT_TIMEOUT_SECONDS)
    short_policy = replace(policy, limits=replace(policy.limits, cpu_seconds=short_seconds))
    first_pass = None
    with (
        closing(GraderPool(1, short_policy, setup)) as pool,
        abandon_at_deadline(deadline + OVERTIME_SECONDS),
    ):
        first_pass = pool.grade(GradingJob([files], "", {}))
    if first_pass is None:
        return None
    grades = first_pass.units
    # Any failure may be a disguised timeout. Slow but right work is likeliest in the units with
    # the fewest failures, and those are also the quickest to grade again.
    failure_counts = {name: count_failures(grade) for name, grade in grades.items()}
    pending_units = []
    if short_policy != policy:
        pending_units = [name for name, count in failure_counts.items() if count]
        pending_units.sort(key=failure_counts.__getitem__)
    if pending_units:
        with closing(GraderPool(1, policy, setup)) as pool, abandon_at_deadline(deadline):
            while pending_units:
                reusable_grades = dict(grades)
                del reusable_grades[pending_units[0]]
                grades = pool.grade(GradingJob([files], "", reusable_grades)).units
                pending_units.pop(0)
    record = ResultRecord(tasks=[], notes=first_pass.notes)
    for grade in grades.values():
        record.tasks += grade.tasks
    for result in record.tasks:
        if result.unit in pending_units and result.mistake == TIME_LIMIT.id:
            result.held = "It ran out of time, and had less than the course allows."
    if pending_units:
        record.notes.insert(
            0,
            f"Grading ran out of time, so the tasks of {', '.join(sorted(pending_units))} had "
            f"{short_seconds:g} s for each call instead of {policy.limits.cpu_seconds:g} s. Fix "
            "the endless loops and submit again.",
        )
    return record


def build_timed_out_record(units: Sequence[Unit]) -> ResultRecord:
    note = "Grading ran out of time before any verdict. Fix the endless loops and submit again."
    results = [build_result(task, "failed", held=note) for unit in units for task in unit.tasks]
    return ResultRecord(tasks=results, notes=[note])


def require_world_readable_python() -> None:
    """Raise KitError if the user nobody could not import a module that is not yet loaded."""
    for path_name in ("stdlib", "purelib"):
        library = Path(sysconfig.get_path(path_name)).resolve()
        if private_directory := find_private_ancestor(library):
            raise KitError(
                f"Student code could not import from {library}, since {private_directory} is "
                "closed to other users. Have setup.sh use a Python that every user can read."
            )


def find_private_ancestor(directory: Path) -> Path | None:
    """Return the outermost of `directory` and its parents that other users cannot enter."""
    for ancestor in [*reversed(directory.parents), directory]:
        if not ancestor.stat().st_mode & stat.S_IXOTH:
            return ancestor
    return None


def grade_submission(root: Path) -> None:
    """Write results.json. After an internal error there is none, so Gradescope shows no score."""
    start_time = time.monotonic()
    require_world_readable_python()
    source_directory = root / "source"
    results_directory = root / "results"
    results_directory.mkdir(exist_ok=True)
    private_paths = [source_directory, results_directory, *root.glob("submission_metadata.json")]
    for path in [*private_paths, paths.PACKAGE]:
        path.chmod(0o700)
    settings_json = (source_directory / SETTINGS_FILE).read_bytes()
    settings = msgspec.json.decode(settings_json, type=GradescopeSettings)
    policy = SandboxPolicy("container", settings.limits, list(map(str, private_paths)))
    units = merge_with_builtin_units(read_units(source_directory / "solutions", paths.CHECKS))
    hidden_files = sorted(source_directory.glob("hidden/[!_.]*.py"))
    graded_units = select_units(units, settings.units)
    setup = build_grader_setup(units, graded_units, hidden_files, settings.hidden_seed, policy)
    setup.task_names += settings.other_tasks

    files = read_directory(root / "submission")
    record = grade_before_deadline(files, policy, setup, start_time + settings.deadline_seconds)
    record = record or build_timed_out_record(graded_units)

    # The installed units have the assignment's points. Gradescope's rubric covers the questions.
    results_by_task = {result.task: result for result in record.tasks}
    record.tasks = []
    for unit in select_units(load_builtin_units(), settings.units):
        for task in unit.tasks:
            result = settings.credit.apply_to(results_by_task[task.name], task.points)
            if result.is_internal_error and result.held:
                raise KitError(format_result(result))
            record.tasks.append(result)
    results_json = format_results_json(record, time.monotonic() - start_time)
    write_atomically(results_directory / "results.json", results_json)


if __name__ == "__main__":
    try:
        grade_submission(Path(sys.argv[1]))
    except (KitError, GraderCrashError, msgspec.DecodeError) as error:
        sys.exit(f"Nothing was graded. {error}")

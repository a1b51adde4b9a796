"""Checking a learner's files in a worker process, and packaging them for submission."""

import secrets
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from autograder.common.errors import KitError
from autograder.common.storage import build_zip, write_atomically
from autograder.common.text import format_list
from autograder.curriculum.units import Task, Unit
from autograder.execution.executors import Executor, SubprocessExecutor
from autograder.execution.local import LocalWorkerEnvironment
from autograder.judge.evaluator import evaluate_tasks
from autograder.judge.model import (
    PUBLIC_SEED,
    EvaluationOptions,
    StudentWork,
    TaskEvaluation,
    TraceMode,
)
from autograder.learner.workspace import suggest_other_workspace
from autograder.results import ResultRecord
from autograder.submission.files import SubmissionFiles
from autograder.submission.parsing import ParsedSubmission
from autograder.submission.workspaces import read_workspace
from autograder.worker.messages import AuditLevel


@dataclass
class PackagingResult:
    files: list[str]
    record: ResultRecord
    # Why the grade may differ from `record`.
    warnings: list[str]


def create_subprocess_executor(
    workers: LocalWorkerEnvironment, audit_level: AuditLevel = AuditLevel.PROCESSES
) -> Executor:
    # Clearing a scratch directory needs POSIX tools.
    scratch_directory = None if sys.platform == "win32" else workers.scratch_directory
    return SubprocessExecutor(workers.launcher, None, scratch_directory, audit_level)


def evaluate_learner_tasks(
    executor: Executor,
    submission: ParsedSubmission,
    tasks: Sequence[Task],
    seed: int = PUBLIC_SEED,
    trace: bool = False,
) -> ResultRecord:
    work = StudentWork(submission.units, submission.find_attempts)
    trace_mode = TraceMode.ALWAYS if trace else TraceMode.IF_UNDIAGNOSED
    options = EvaluationOptions(seed, trace_mode=trace_mode)
    evaluations = evaluate_tasks(work, tasks, executor, options)
    return ResultRecord(tasks=[item.result for item in evaluations], notes=submission.notes)


def package_submission(
    workers: LocalWorkerEnvironment,
    directory: Path,
    units: Sequence[Unit],
    selected_units: Sequence[Unit],
    archive_path: Path,
) -> PackagingResult:
    """Write the files that `selected_units` use to `archive_path`, and check that archive."""
    files = read_workspace(directory, typed_paths=False)
    submission = ParsedSubmission(files, units)
    attempts_by_unit = {unit: submission.find_attempts(unit) for unit in selected_units}
    is_started = False
    unanswered_questions = []
    for unit, attempts in attempts_by_unit.items():
        is_started |= any(attempt.is_started for attempt in attempts.values())
        for question in unit.questions:
            if not attempts[question.name].written_answer:
                unanswered_questions.append(question.name)
    if not is_started:
        lines = [f"Nothing was packed: no task is started in {directory.resolve()}."]
        lines += [*submission.notes, suggest_other_workspace(directory)]
        raise KitError("\n".join(filter(None, lines)))
    file_names = submission.list_used_files(attempts_by_unit)
    write_atomically(archive_path, build_zip({name: files.contents[name] for name in file_names}))

    evaluations = evaluate_archive(workers, archive_path, units, selected_units)
    warnings = list_package_warnings(evaluations)
    if unanswered_questions:
        warnings.append(f"No written answer was found to {format_list(unanswered_questions)}.")
    record = ResultRecord(tasks=[item.result for item in evaluations], notes=submission.notes)
    return PackagingResult(file_names, record, warnings)


def evaluate_archive(
    workers: LocalWorkerEnvironment,
    archive_path: Path,
    units: Sequence[Unit],
    selected_units: Sequence[Unit],
) -> list[TaskEvaluation]:
    """Evaluate as grading does: on new inputs too, and without the learner's other files."""
    files = SubmissionFiles()
    files.add_path("submission.zip", archive_path)
    work = StudentWork(units, ParsedSubmission(files, units).find_attempts)
    tasks = [task for unit in selected_units for task in unit.tasks]
    options = EvaluationOptions(hidden_seed=secrets.randbits(64))
    return evaluate_tasks(
        work, tasks, create_subprocess_executor(workers, AuditLevel.FILES), options
    )


def list_package_warnings(evaluations: Sequence[TaskEvaluation]) -> list[str]:
    """Return a warning for each package that a task imports, and that a grader may lack."""
    tasks_by_package: dict[str, list[str]] = {}
    for evaluation in evaluations:
        if evaluation.candidate:
            for package in evaluation.candidate.packages:
                tasks_by_package.setdefault(package, []).append(evaluation.result.task)
    return [
        f"{format_list(task_names)} cannot run without `{package}`. Grading promises only the "
        "standard library, torch and NumPy: if the grader lacks it, your score is held for your "
        "instructor to decide. Do without it, or ask them."
        for package, task_names in tasks_by_package.items()
    ]

"""Evaluating generated files in the test's own process."""

import io

from autograder.common.limits import Limits
from autograder.curriculum.catalog import load_builtin_units
from autograder.execution.executors import InProcessExecutor
from autograder.judge.evaluator import evaluate_tasks
from autograder.judge.model import EvaluationOptions, StudentWork
from autograder.submission.archives import ArchiveMember
from autograder.submission.files import SubmissionFiles
from autograder.submission.parsing import ParsedSubmission
from tests.support import encode_content, get_unit

BROADCASTING = get_unit(2)


def build_files(contents):
    files = SubmissionFiles()
    for name, content in contents.items():
        data = encode_content(content)
        files.add(ArchiveMember(name, len(data), lambda data=data: io.BytesIO(data)))
    return files


def parse_files(contents):
    return ParsedSubmission(build_files(contents), load_builtin_units())


def build_work(contents):
    return StudentWork(load_builtin_units(), parse_files(contents).find_attempts)


def get_evaluations(contents, unit=BROADCASTING, hidden_seed=None, cpu_seconds=0.5, **options):
    """Return the TaskEvaluation of each task of `unit`. `options` are EvaluationOptions."""
    executor = InProcessExecutor(limits=Limits(cpu_seconds=cpu_seconds))
    options = EvaluationOptions(hidden_seed=hidden_seed, **options)
    evaluations = evaluate_tasks(build_work(contents), unit.tasks, executor, options)
    return {evaluation.result.task: evaluation for evaluation in evaluations}


def evaluate_files(contents, unit=BROADCASTING, hidden_seed=None, **options):
    """Return the TaskResult of each task of `unit`."""
    evaluations = get_evaluations(contents, unit, hidden_seed, **options)
    return {name: evaluation.result for name, evaluation in evaluations.items()}


def get_task_states(contents, unit=BROADCASTING):
    results = evaluate_files(contents, unit)
    return {name: result.state.replace(" ", "_") for name, result in results.items()}

"""Retrying a failed task with references for its failed dependencies, so that one bug costs once.

Student code can read those references. So retries have a worker of their own, and all that is taken
from one is whether it passed, which of the checks' mistakes it showed, and what the grader lacked.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from autograder.assertions import mistakes
from autograder.assertions.mistakes import Mistake
from autograder.common.text import format_list, format_single_line
from autograder.curriculum.stubs import has_reference_solution
from autograder.curriculum.units import Task
from autograder.judge.holds import add_hold_reasons, find_missing_package, list_missing_resources
from autograder.judge.model import CandidateFailure, StudentWork
from autograder.judge.references import build_retry_candidates, parse_reference
from autograder.judge.search import CandidateSearch
from autograder.judge.syntax_errors import SYNTAX_ERROR
from autograder.judge.task_results import build_task_result
from autograder.judge.unit_evaluation import UnitEvaluation
from autograder.results import (
    GRADER_FAULT,
    NOT_RUN,
    TaskResult,
    build_internal_error_result,
    build_result,
    join_paragraphs,
)
from autograder.submission.attempts import TaskAttempt
from autograder.submission.candidates import CandidateProgram

# A task that fails only in these ways still returns the right values to its callers.
HARMLESS_TO_CALLERS = {"banned-builtin", GRADER_FAULT}


@dataclass(frozen=True)
class TaskDependency:
    """A task that another one uses, with its own result and the tasks that it uses."""

    task: Task
    result: TaskResult
    dependency_names: Sequence[str]

    def describe_failure(self) -> str:
        subject = self.task.name
        if self.result.location:
            subject += f" ({format_single_line(self.result.location)})"
        if self.result.status == "not_started":
            return f"{subject}, which is not written yet"
        return f"{subject}, which fails its own checks"


def list_dependency_names(attempt: TaskAttempt) -> list[str]:
    """List the tasks that the intended candidates of `attempt` use."""
    names: list[str] = []
    for candidate in attempt.candidates:
        if candidate.is_intended:
            names += candidate.dependency_modules
    return list(dict.fromkeys(names))


def precedes_task(dependency: TaskDependency, task: Task, work: StudentWork) -> bool:
    """Return whether `dependency` and all that its reference uses come before `task`.

    In a cycle neither task precedes the other, or each would pass with the other's reference.
    """
    if task.name in dependency.dependency_names:
        return False
    names = [dependency.task.name]
    if has_reference_solution(dependency.task):
        reference = parse_reference(work.get_unit(dependency.task), dependency.task.name)
        names += reference.dependency_modules
    return max(map(work.get_lesson_position, names)) < work.get_lesson_position(task.name)


def resolve_failed_task(
    unit_evaluation: UnitEvaluation,
    task: Task,
    failed_dependencies: Sequence[TaskDependency],
    work: StudentWork,
    allow_references: bool,
) -> TaskResult:
    """Return the result of a failed `task` that uses `failed_dependencies`."""
    search = unit_evaluation.searches[task.name]
    earlier = [item for item in failed_dependencies if precedes_task(item, task, work)]
    replaced = []
    references = {}
    for dependency in earlier:
        # A cell that has not run yet is not a bug, so the learner is told to run it.
        is_replaceable = (
            has_reference_solution(dependency.task) and dependency.result.mistake != NOT_RUN
        )
        if allow_references and is_replaceable:
            name = dependency.task.name
            program = parse_reference(work.get_unit(dependency.task), name).program
            assert program
            references[name] = program
            replaced.append(dependency)
    if not replaced:
        return build_dependency_failure_result(task, search, failed_dependencies, earlier)

    candidates = build_retry_candidates(search.attempt.candidates, references)
    retry = unit_evaluation.evaluate_candidates(task, candidates)
    if retry.current:
        return build_passed_result(task, retry.current, replaced)
    if any(failure.is_internal_error for failure in retry.failures):
        reason = "A check broke down when the task was checked a second time."
        return build_internal_error_result(task, reason)
    unreplaced = [item for item in failed_dependencies if item not in replaced]
    if unreplaced:
        result = build_dependency_failure_result(task, search, unreplaced, earlier)
    elif retry.failures:
        result = build_task_failure_result(task, search, retry.select_reported_failure(), replaced)
    else:
        result = build_task_result(task, search)
    if result.held:
        return result
    return add_hold_reasons(result, list_missing_resources(retry.failures, trust_worker=False))


def describe_substitution(replaced: Sequence[TaskDependency]) -> str:
    failures = format_list([dependency.describe_failure() for dependency in replaced])
    names = format_list([dependency.task.name for dependency in replaced])
    return f"This task calls {failures}. With a correct {names}"


def build_passed_result(
    task: Task, candidate: CandidateProgram, replaced: Sequence[TaskDependency]
) -> TaskResult:
    explanation = (
        f"{describe_substitution(replaced)} in that place it passes, so it has its points."
    )
    diagnosis = join_paragraphs(explanation, candidate.remark)
    result = build_result(task, "passed", location=candidate.location, diagnosis=diagnosis)
    result.replaced = [dependency.task.name for dependency in replaced]
    return result


def build_task_failure_result(
    task: Task,
    search: CandidateSearch,
    retry_failure: CandidateFailure,
    replaced: Sequence[TaskDependency],
) -> TaskResult:
    """Return the result of a task that still fails with references for all its dependencies."""
    first_result = build_task_result(task, search)
    first_failure = search.select_reported_failure()
    replaced_names = [dependency.task.name for dependency in replaced]
    region = first_failure.candidate.syntax_error
    if region and first_result.mistake == SYNTAX_ERROR.id:
        is_in_dependency = not set(region.binds).isdisjoint(replaced_names)
        if task.name in region.binds or not is_in_dependency:
            return first_result

    mistake = retry_failure.details.mistake
    if package := find_missing_package(retry_failure, trust_worker=False):
        mistake = mistakes.build_missing_package_mistake(package)
    mistake_id = mistake.id if mistake else None
    explanation = (
        f"{describe_substitution(replaced)} it still fails, so it has a mistake of its own."
    )
    # The first run's evidence is valid only if it shows the same mistake, in this task's own code.
    is_same_mistake = first_result.mistake == mistake_id and bool(
        mistake or first_failure.details.raised
    )
    if is_same_mistake and first_failure.details.raised_in not in replaced_names:
        return first_result.add_paragraphs(explanation)
    if len(replaced_names) == 1:
        explanation += f" Its values are shown once {replaced_names[0]} passes."
    return build_result(
        task,
        "failed",
        mistake=mistake_id,
        location=first_failure.candidate.location,
        diagnosis=join_paragraphs(mistake.text if mistake else "", explanation),
        held=first_result.held,
    )


def build_dependency_failure_result(
    task: Task,
    search: CandidateSearch,
    dependencies: Sequence[TaskDependency],
    earlier_dependencies: Sequence[TaskDependency],
) -> TaskResult:
    """Return a result that points at one of `dependencies`, if one may have caused the failure."""
    result = build_task_result(task, search)
    failure = search.select_reported_failure()
    suspects = {}
    for dependency in dependencies:
        is_used = dependency.task.name in failure.candidate.dependency_modules
        if is_used and dependency.result.mistake not in HARMLESS_TO_CALLERS:
            suspects[dependency.task.name] = dependency
    if not suspects or result.mistake in (SYNTAX_ERROR.id, mistakes.RETURNED_NONE.id):
        return result
    suspect = suspects.get(failure.details.raised_in) or next(iter(suspects.values()))
    name = suspect.task.name
    if suspect.result.mistake == NOT_RUN:
        cause = (
            f"This task calls {name}, which has not run in this kernel yet. Run the cell of "
            f"{name}, even if it is further down, and then this check again."
        )
    else:
        cause = (
            f"This task calls {suspect.describe_failure()}. Get that one to pass first: there may "
            "be nothing wrong here."
        )
        if suspect in earlier_dependencies:
            cause += (
                " If nothing is, this task may still earn its points: where grading has the "
                f"reference answers, it checks this task again with a correct {name}."
            )
    return build_task_result(task, search, Mistake("earlier-task", cause))

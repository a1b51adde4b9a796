"""The one entry point for evaluating a student's work, behind every interface."""

from collections.abc import Callable, Sequence
from pathlib import Path

import pytest

from autograder.curriculum.importing import CourseModuleImporter
from autograder.curriculum.units import Task, Unit
from autograder.execution.executors import Executor
from autograder.judge.candidate_runner import CandidateRunner
from autograder.judge.checks import CheckCatalog
from autograder.judge.model import EvaluationOptions, StudentWork, TaskEvaluation
from autograder.judge.pass_cache import PassCache
from autograder.judge.retry import TaskDependency, list_dependency_names, resolve_failed_task
from autograder.judge.search import CandidateSearch
from autograder.judge.session import run_in_pytest_session
from autograder.judge.task_results import build_task_result
from autograder.judge.unit_evaluation import UnitEvaluation

DEFAULT_OPTIONS = EvaluationOptions()


class Evaluator:
    """Evaluates any number of submissions, with checks that are collected once."""

    def __init__(self, catalog: CheckCatalog) -> None:
        self.catalog = catalog
        self._pass_cache = PassCache()

    def evaluate(
        self,
        work: StudentWork,
        tasks: Sequence[Task],
        executor: Executor,
        options: EvaluationOptions = DEFAULT_OPTIONS,
    ) -> list[TaskEvaluation]:
        """Return an evaluation of each of `tasks`, with units in the order of the lessons."""
        runner = CandidateRunner(work, executor, self._pass_cache)
        try:
            return EvaluationPhaseRunner(runner, self.catalog, options, tasks).run()
        finally:
            executor.unload_all()


class EvaluationPhaseRunner:
    """One call of `Evaluator.evaluate`.

    Its order keeps secrets from reaching a message: every public phase precedes every hidden one,
    and those precede the retries, which expose references.
    """

    def __init__(
        self,
        runner: CandidateRunner,
        catalog: CheckCatalog,
        options: EvaluationOptions,
        tasks: Sequence[Task],
    ) -> None:
        self._runner = runner
        self._catalog = catalog
        self._options = options
        self._tasks = tasks
        self._unit_evaluations: dict[str, UnitEvaluation] = {}

    def run(self) -> list[TaskEvaluation]:
        executor = self._runner.executor
        tasks_by_unit = self._group_tasks()
        for run_phase in (UnitEvaluation.run_public_phase, UnitEvaluation.run_hidden_phase):
            for unit_evaluation, tasks in tasks_by_unit.items():
                for task in tasks:
                    run_phase(unit_evaluation, task)
                executor.reset_between_units()

        failed_dependencies = {}
        for tasks in tasks_by_unit.values():
            for task in tasks:
                failed_dependencies[task.name] = self._list_failed_dependencies(task)
        executor.unload_all()

        evaluations = []
        for unit_evaluation, tasks in tasks_by_unit.items():
            for task in tasks:
                dependencies = failed_dependencies[task.name]
                evaluations.append(self._finish_task(unit_evaluation, task, dependencies))
            executor.reset_between_units()
        return evaluations

    def _group_tasks(self) -> dict[UnitEvaluation, list[Task]]:
        work = self._runner.work
        tasks_by_unit: dict[UnitEvaluation, list[Task]] = {}
        for task in sorted(self._tasks, key=lambda task: work.get_unit(task).sort_key):
            tasks_by_unit.setdefault(self._get_unit_evaluation(task), []).append(task)
        return tasks_by_unit

    def _get_unit_evaluation(self, task: Task) -> UnitEvaluation:
        if task.unit not in self._unit_evaluations:
            self._unit_evaluations[task.unit] = UnitEvaluation(
                self._runner.work.get_unit(task),
                self._runner,
                self._catalog,
                self._options,
                traced_tasks=self._tasks,
            )
        return self._unit_evaluations[task.unit]

    def _list_failed_dependencies(self, task: Task) -> list[TaskDependency]:
        """If `task` has failed, list the tasks that it uses and that do not pass."""
        search = self._get_unit_evaluation(task).searches[task.name]
        has_failed = search.current is None and search.attempt.is_started
        if not has_failed or any(failure.is_internal_error for failure in search.failures):
            return []
        dependencies = []
        for name in list_dependency_names(search.attempt):
            dependency_task = self._runner.work.find_task(name)
            if dependency_task is None:
                continue
            dependency_search = self._evaluate_dependency(dependency_task)
            if dependency_search.current is None:
                result = build_task_result(dependency_task, dependency_search)
                used_names = list_dependency_names(dependency_search.attempt)
                dependencies.append(TaskDependency(dependency_task, result, used_names))
        return dependencies

    def _evaluate_dependency(self, task: Task) -> CandidateSearch:
        unit_evaluation = self._get_unit_evaluation(task)
        if task.name not in unit_evaluation.searches:
            # The current worker may have seen hidden inputs.
            self._runner.executor.unload_all()
            unit_evaluation.run_public_phase(task)
            unit_evaluation.run_hidden_phase(task)
        return unit_evaluation.searches[task.name]

    def _finish_task(
        self, unit_evaluation: UnitEvaluation, task: Task, dependencies: Sequence[TaskDependency]
    ) -> TaskEvaluation:
        search = unit_evaluation.searches[task.name]
        if dependencies:
            result = resolve_failed_task(
                unit_evaluation,
                task,
                dependencies,
                self._runner.work,
                self._options.allow_references,
            )
        else:
            result = build_task_result(task, search)
        failure = None
        if search.current is None and search.failures:
            failure = search.select_reported_failure()
        return TaskEvaluation(result, search.select_reported_candidate(), search.failures, failure)


def run_with_evaluator[T](
    units: Sequence[Unit], callback: Callable[[Evaluator], T], hidden_files: Sequence[Path] = ()
) -> T:
    """Collect the checks of `units`, and return `callback(evaluator)`."""

    def collect_and_call(session: pytest.Session) -> T:
        catalog = CheckCatalog(session, CourseModuleImporter(), hidden_files)
        for unit in units:
            catalog.collect_unit(unit)
        return callback(Evaluator(catalog))

    return run_in_pytest_session(collect_and_call)


def evaluate_tasks(
    work: StudentWork,
    tasks: Sequence[Task],
    executor: Executor,
    options: EvaluationOptions = DEFAULT_OPTIONS,
) -> list[TaskEvaluation]:
    """Call `Evaluator.evaluate` once, in a session of its own."""
    units = [work.get_unit(task) for task in tasks]
    return run_with_evaluator(
        units, lambda evaluator: evaluator.evaluate(work, tasks, executor, options)
    )

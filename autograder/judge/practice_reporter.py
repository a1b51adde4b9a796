"""Presenting the evaluator's results as the reports of a learner's own pytest session."""

import bdb
from collections.abc import Generator, Sequence
from functools import cache, partial
from pathlib import Path
from typing import Any, Literal, NoReturn

import pytest

from autograder.assertions.task_rules import get_task_rules
from autograder.common.text import format_list
from autograder.curriculum.importing import CourseModuleImporter
from autograder.curriculum.units import Task
from autograder.execution.executors import InProcessExecutor
from autograder.judge.checks import Check, CheckCatalog, CheckModule, get_check_id
from autograder.judge.evaluator import Evaluator
from autograder.judge.model import EvaluationOptions, StudentWork, TaskEvaluation
from autograder.judge.session import use_single_threaded_torch
from autograder.results import ResultRecord, join_paragraphs
from autograder.results.text import format_result
from autograder.submission.parsing import ParsedSubmission

type ReportOutcome = Literal["passed", "failed", "skipped"]

EVALUATOR_KEY = pytest.StashKey[Evaluator]()


def is_same_check(item: pytest.Item, check: Check) -> bool:
    return item.path == check.item.path and get_check_id(item) == get_check_id(check.item)


def build_report(item: pytest.Item, outcome: ReportOutcome, details: Any) -> pytest.TestReport:
    return pytest.TestReport(item.nodeid, item.location, {}, outcome, details, "call")


class PracticeReporter:
    """When pytest reaches a task's first check, this evaluates the task with all of its checks."""

    def __init__(self, submission: ParsedSubmission, seed: int) -> None:
        self._submission = submission
        self._work = StudentWork(submission.units, cache(submission.find_attempts))
        self._options = EvaluationOptions(seed)
        self._units_by_check_file = {
            path: unit for unit in submission.units for path in unit.check_paths
        }
        self._importer = CourseModuleImporter()
        self._executor = InProcessExecutor()
        self._evaluations: dict[str, TaskEvaluation] = {}
        self._tasks_with_reported_failure: set[str] = set()
        # The task that is being evaluated, until `--pdb` has opened on one of its failures.
        self._task_to_debug: Task | None = None

    def pytest_pycollect_makemodule(self, module_path: Path, parent: Any) -> CheckModule | None:
        unit = self._units_by_check_file.get(module_path)
        if unit is None:
            return None
        module: CheckModule = CheckModule.from_parent(parent, path=module_path)
        module.import_module = partial(self._importer.import_unit_file, unit, module_path)
        return module

    @pytest.hookimpl(wrapper=True)
    def pytest_collection_modifyitems(
        self, config: pytest.Config, items: list[pytest.Item]
    ) -> Generator[None]:
        for item in items:
            if task := self._find_task(item):
                item.extra_keyword_matches.update([task.name, task.unit])
        # `-k softmax` means that task, and not every check with the word in its name.
        if named_task := self._work.find_task(config.getoption("keyword").strip()):
            deselected_items = [item for item in items if self._find_task(item) != named_task]
            config.hook.pytest_deselected(items=deselected_items)
            items[:] = [item for item in items if self._find_task(item) == named_task]
        return (yield)

    @pytest.hookimpl(wrapper=True)
    def pytest_runtestloop(self, session: pytest.Session) -> Generator[None, object, object]:
        session.stash[EVALUATOR_KEY] = Evaluator(CheckCatalog(session, self._importer))
        with use_single_threaded_torch():
            return (yield)

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_protocol(self, item: pytest.Item) -> bool | None:
        task = self._find_task(item)
        if task is None:
            return None
        item.ihook.pytest_runtest_logstart(nodeid=item.nodeid, location=item.location)
        evaluator = item.session.stash[EVALUATOR_KEY]
        if task.name not in self._evaluations:
            self._task_to_debug = task if item.config.getoption("usepdb", False) else None
            self._evaluations[task.name] = self._evaluate_task(evaluator, task)
        checks = evaluator.catalog.list_public_checks(self._work.get_unit(task), task.name)
        item.ihook.pytest_runtest_logreport(report=self._report_check(item, task, checks))
        item.ihook.pytest_runtest_logfinish(nodeid=item.nodeid, location=item.location)
        return True

    @pytest.hookimpl(wrapper=True, trylast=True)
    def pytest_runtest_call(self, item: pytest.Item) -> Generator[None]:
        try:
            return (yield)
        except AssertionError as failure:
            if self._task_to_debug and self._task_to_debug == self._find_task(item):
                self._task_to_debug = None
                self._open_post_mortem(item, failure)
            raise

    def pytest_terminal_summary(self, terminalreporter: Any) -> None:
        record = ResultRecord(tasks=[item.result for item in self._evaluations.values()])
        for note in self._submission.notes:
            terminalreporter.write_line(note)
        for result in record.tasks:
            if result.replaced:
                terminalreporter.write_line(format_result(result))
        if record.tasks:
            not_started_count = sum(result.status == "not_started" for result in record.tasks)
            terminalreporter.write_sep(
                "-", f"{record.progress_summary}, {not_started_count} not started"
            )

    def _find_task(self, item: pytest.Item) -> Task | None:
        rules = get_task_rules(item)
        return self._work.find_task(rules.name) if rules else None

    def _evaluate_task(self, evaluator: Evaluator, task: Task) -> TaskEvaluation:
        try:
            return evaluator.evaluate(self._work, [task], self._executor, self._options)[0]
        except bdb.BdbQuit:
            pytest.exit("Quitting debugger")

    def _report_check(
        self, item: pytest.Item, task: Task, checks: Sequence[Check]
    ) -> pytest.TestReport:
        """Report a failure once: on its own check or, if that is deselected, on a later one."""
        evaluation = self._evaluations[task.name]
        result = evaluation.result
        failure = evaluation.reported_failure
        passed_checks = checks
        if failure:
            passed_checks = checks[: checks.index(failure.check)] if failure.check else []
        elif not result.passed:
            passed_checks = []
        if result.status == "not_started":
            reason = "not started"
        elif any(is_same_check(item, check) for check in passed_checks):
            return build_report(item, "passed", None)
        elif result.passed:
            reason = (
                f"has its points, since it passes with a correct {format_list(result.replaced)}"
            )
        elif task.name not in self._tasks_with_reported_failure:
            self._tasks_with_reported_failure.add(task.name)
            return build_report(item, "failed", format_result(result))
        else:
            reason = "an earlier check of this task failed"
        return build_report(item, "skipped", (f"{task.unit}::{task.name}", 1, reason))

    def _open_post_mortem(self, item: pytest.Item, failure: AssertionError) -> None:
        """Open pytest's debugger, at the student's own line if their code raised."""
        error = self._executor.last_exception or failure

        def raise_error() -> NoReturn:
            raise error

        call = pytest.CallInfo.from_call(raise_error, "call")
        description = join_paragraphs(getattr(failure, "evidence", ""), str(failure))
        report = build_report(item, "failed", description)
        item.ihook.pytest_exception_interact(node=item, call=call, report=report)

"""The public and hidden phases of one unit of one student's work."""

from collections.abc import Collection, Sequence
from dataclasses import replace

from autograder.curriculum.units import Task, Unit
from autograder.judge.candidate_runner import CandidateRunner
from autograder.judge.checks import Check, CheckCatalog
from autograder.judge.model import CandidateFailure, EvaluationOptions
from autograder.judge.search import CandidateSearch, list_statement_ids
from autograder.judge.traces import should_trace
from autograder.submission.attempts import TaskAttempt
from autograder.submission.candidates import CandidateProgram


class UnitEvaluation:
    """Evaluates tasks on demand. Failures of `traced_tasks` are traced as `options` ask."""

    def __init__(
        self,
        unit: Unit,
        runner: CandidateRunner,
        catalog: CheckCatalog,
        options: EvaluationOptions,
        traced_tasks: Collection[Task],
    ) -> None:
        self.unit = unit
        self.attempts = runner.work.find_attempts(unit)
        # By name, the search of each task that has had its public phase.
        self.searches: dict[str, CandidateSearch] = {}
        self._runner = runner
        self._catalog = catalog
        self._options = options
        self._traced_tasks = traced_tasks
        self._has_seen_hidden_inputs = False
        # The ids of statements that have timed out, which are not waited for again.
        self._slow_statements: set[str] = set()

    def run_public_phase(self, task: Task) -> CandidateSearch:
        """Return the search of `task`, advanced to the first candidate that passes in public."""
        if task.name not in self.searches:
            search = CandidateSearch(self.attempts[task.name], self._resolve_dependencies)
            self.searches[task.name] = search
            self._find_passing_candidate(task, search)
            if task in self._traced_tasks:
                self._attach_execution_trace(task, search)
        return self.searches[task.name]

    def run_hidden_phase(self, task: Task) -> None:
        self._confirm_on_hidden_inputs(task, self.searches[task.name])

    def evaluate_candidates(
        self, task: Task, candidates: Sequence[CandidateProgram]
    ) -> CandidateSearch:
        """Run both phases on other `candidates` for `task`, with no effect on any other search."""
        slow_statements = set(self._slow_statements)
        search = CandidateSearch(TaskAttempt(list(candidates)), self._resolve_dependencies)
        self._find_passing_candidate(task, search)
        self._confirm_on_hidden_inputs(task, search)
        self._slow_statements = slow_statements
        return search

    def _find_passing_candidate(self, task: Task, search: CandidateSearch) -> None:
        while candidate := search.advance():
            checks = self._list_public_checks(task)
            if not checks:
                error = LookupError(f"no check is marked as belonging to {task.name}")
                search.failures.append(CandidateFailure(candidate, error))
            elif self._run_checks(task, search, checks, self._options.seed):
                return

    def _confirm_on_hidden_inputs(self, task: Task, search: CandidateSearch) -> None:
        hidden_seed = self._options.hidden_seed
        if hidden_seed is None:
            return
        self._has_seen_hidden_inputs = True
        checks = [check for check in self._list_public_checks(task) if check.uses_seed]
        checks += self._catalog.list_hidden_checks(task.name)
        while search.current and not self._run_checks(task, search, checks, hidden_seed):
            self._find_passing_candidate(task, search)

    def _list_public_checks(self, task: Task) -> list[Check]:
        return self._catalog.list_public_checks(self.unit, task.name)

    def _run_checks(
        self, task: Task, search: CandidateSearch, checks: Sequence[Check], seed: int
    ) -> bool:
        """Return whether the current candidate of `search` passes, and record the outcome."""
        candidate = search.current
        assert candidate
        outcome = self._runner.run_checks(task, candidate, checks, seed, self._slow_statements)
        search.notes += outcome.notes
        if outcome.timed_out_statements:
            # The worker's reply is not trusted.
            statement_ids = outcome.timed_out_statements & list_statement_ids(candidate)
            self._slow_statements |= statement_ids
            if candidate.is_intended:
                search.timed_out_statements |= statement_ids
        check = outcome.failed_check
        if outcome.error is None or check is None:
            return True
        is_replayable = check.uses_seed and not self._has_seen_hidden_inputs
        failure = CandidateFailure(
            candidate,
            outcome.error,
            check=None if check in self._catalog.list_hidden_checks(task.name) else check,
            seed=seed if is_replayable else None,
            is_hidden=self._has_seen_hidden_inputs,
            call_number=getattr(outcome.error, "call", 0) or outcome.call_count,
        )
        search.failures.append(failure)
        return False

    def _attach_execution_trace(self, task: Task, search: CandidateSearch) -> None:
        """Add a trace to the reported failure. The result is settled, and cannot change by this."""
        if search.current or not search.select_reported_candidate():
            return
        failure = search.select_reported_failure()
        if failure.check and should_trace(failure, self._options.trace_mode):
            trace = self._runner.trace_call(
                task,
                failure.candidate,
                failure.check,
                self._options.seed,
                failure.call_number,
                self._slow_statements,
            )
            search.failures[search.failures.index(failure)] = replace(failure, trace=trace)

    def _resolve_dependencies(self, candidate: CandidateProgram) -> dict[str, CandidateProgram]:
        if candidate.program is None:
            return {}
        statements = candidate.program.statements
        bound_names = set[str]().union(*(statement.binds for statement in statements))
        dependencies = {}
        for name in candidate.calls:
            # A name that the file never binds stays an error, as it is in Python.
            if bound_names.isdisjoint([name, "*"]) or self.attempts[name].is_defined_within(
                statements
            ):
                continue
            if dependency := self.run_public_phase(self.unit.get_task(name)).current:
                dependencies[name] = dependency
        return dependencies

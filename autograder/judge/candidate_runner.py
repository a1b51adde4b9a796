"""Loading one candidate program, and running checks on it."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from functools import partial

from autograder.assertions.dispatch import STOP_MISTAKES, CallDispatcher
from autograder.assertions.mistakes import CheckFailure
from autograder.assertions.student import Student
from autograder.assertions.symptoms import SYMPTOM_AUDIT
from autograder.curriculum.units import Task
from autograder.execution.errors import WorkerStoppedError, WorkerUnavailableError
from autograder.execution.executors import Executor, InvokeFunction
from autograder.judge.checks import INTERRUPTIONS, Check, run_check
from autograder.judge.model import StudentWork
from autograder.judge.pass_cache import CheckOutcome, NondeterministicCheckError, PassCache
from autograder.judge.syntax_errors import build_syntax_failure
from autograder.judge.traces import TraceRecorder, format_trace
from autograder.submission.candidates import CandidateProgram
from autograder.worker.messages import LoadRequest


@dataclass
class CheckPhaseOutcome:
    """The outcome of running checks in order, up to the first one that fails."""

    failed_check: Check | None = None
    error: BaseException | None = None
    call_count: int = 0
    notes: list[str] = field(default_factory=list)
    # The ids of the required statements that timed out while the candidate was loaded.
    timed_out_statements: set[str] = field(default_factory=set)


@dataclass(frozen=True)
class CandidateRunner:
    work: StudentWork
    executor: Executor
    pass_cache: PassCache

    def run_checks(
        self,
        task: Task,
        candidate: CandidateProgram,
        checks: Sequence[Check],
        seed: int,
        slow_statements: Collection[str],
    ) -> CheckPhaseOutcome:
        """Load `candidate` and run `checks`. `slow_statements` get only the minimum timeout."""
        outcome = CheckPhaseOutcome()
        if not checks:
            return outcome
        check = checks[0]
        try:
            outcome.timed_out_statements = self._load_candidate(task, candidate, slow_statements)
            for check in checks:
                check_outcome = self._run_cached_check(task, check, seed)
                if isinstance(check_outcome.error, NondeterministicCheckError):
                    self._load_candidate(task, candidate, slow_statements)
                    check_outcome = self._run_check(task, check, seed, self.executor.invoke)
                outcome.notes += check_outcome.notes
                outcome.error = check_outcome.error
                outcome.call_count = check_outcome.call_count
                if outcome.error:
                    break
        except INTERRUPTIONS:
            raise
        except Exception as load_error:
            outcome.error = load_error
        if outcome.error:
            outcome.failed_check = check
        # Code that only returned a wrong value has done no more to its process than right code may.
        if isinstance(outcome.error, CheckFailure) and outcome.error.raised:
            self.executor.reset_after_exception()
        return outcome

    def trace_call(
        self,
        task: Task,
        candidate: CandidateProgram,
        check: Check,
        seed: int,
        call_number: int,
        slow_statements: Collection[str],
    ) -> str:
        """Run `check` again as far as its call `call_number`, and return the trace of that call."""
        recorder = TraceRecorder(self.executor.invoke, call_number)
        try:
            self._load_candidate(task, candidate, slow_statements)
        except (CheckFailure, WorkerUnavailableError, OSError):
            return ""
        self._run_check(task, check, seed, recorder.invoke)
        if recorder.has_raised:
            self.executor.reset_after_exception()
        return format_trace(recorder.steps)

    def _load_candidate(
        self, task: Task, candidate: CandidateProgram, slow_statements: Collection[str]
    ) -> set[str]:
        """Return the ids of the required statements that timed out."""
        if candidate.syntax_error and not candidate.program:
            raise build_syntax_failure(candidate.syntax_error)
        unit_data: dict[str, bytes] = {}
        for used_task in [*map(self.work.find_task, candidate.imports), task]:
            if used_task:
                unit_data |= self.work.get_unit(used_task).data
        request = LoadRequest(
            task.name,
            candidate.program,
            self.executor.limits.cpu_seconds,
            self.executor.audit_level,
            [*slow_statements, *candidate.optional_statements],
            unit_data,
        )
        try:
            reply = self.executor.load(request)
        except WorkerStoppedError as error:
            evidence = "While loading the lines outside the function that it needs."
            raise CheckFailure(STOP_MISTAKES[error.reason], evidence) from None
        return set(reply.timed_out_statements).difference(candidate.optional_statements)

    def _run_cached_check(self, task: Task, check: Check, seed: int) -> CheckOutcome:
        run = partial(self._run_check, task, check, seed)
        # A course's own check may depend on more than its seed, such as the clock.
        if not check.is_builtin:
            return run(self.executor.invoke)
        key = check, seed if check.uses_seed else None, SYMPTOM_AUDIT.get() is not None
        return self.pass_cache.run_check(key, self.executor.invoke, run)

    def _run_check(
        self, task: Task, check: Check, seed: int, invoke: InvokeFunction
    ) -> CheckOutcome:
        dispatcher = CallDispatcher(task, check.rules, invoke, self.work.find_task)
        student = Student(dispatcher)
        error = run_check(check, student, seed)
        return CheckOutcome(error, student.notes, dispatcher.call_count)

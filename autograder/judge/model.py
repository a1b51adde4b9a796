"""The inputs and outputs of an evaluation."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import Enum, auto

from autograder.assertions.mistakes import CheckFailure
from autograder.common.text import truncate_text
from autograder.curriculum.units import Task, Unit
from autograder.judge.checks import Check
from autograder.results import TaskResult
from autograder.submission.attempts import UnitAttempts
from autograder.submission.candidates import CandidateProgram

PUBLIC_SEED = 0


class TraceMode(Enum):
    """When a failure on public inputs is shown with a trace of the student's lines."""

    NEVER = auto()
    IF_UNDIAGNOSED = auto()
    ALWAYS = auto()


@dataclass(frozen=True)
class EvaluationOptions:
    seed: int = PUBLIC_SEED
    # If set, a hidden phase with this seed follows the public one.
    hidden_seed: int | None = None
    trace_mode: TraceMode = TraceMode.IF_UNDIAGNOSED
    # Whether a failed task is retried with reference dependencies, which its code can then read.
    allow_references: bool = True


@dataclass(frozen=True)
class StudentWork:
    """One student's attempts at all `units`, since a task may use the tasks of another unit."""

    units: Sequence[Unit]
    find_attempts: Callable[[Unit], UnitAttempts]

    def find_task(self, name: str) -> Task | None:
        for unit in self.units:
            for task in unit.tasks:
                if task.name == name:
                    return task
        return None

    def get_unit(self, task: Task) -> Unit:
        return next(unit for unit in self.units if unit.name == task.unit)

    def get_lesson_position(self, task_name: str) -> tuple[tuple[float, str], int]:
        """Return a key that sorts tasks in the order of the lessons."""
        unit = next(unit for unit in self.units if task_name in unit.task_names)
        return unit.sort_key, unit.task_names.index(task_name)


@dataclass(frozen=True)
class CandidateFailure:
    """The exception with which a check rejected a candidate program."""

    candidate: CandidateProgram
    error: BaseException
    # None for a hidden check, whose name is secret.
    check: Check | None = None
    # The seed that reproduces the failure, if it was on random public inputs.
    seed: int | None = None
    # Whether the code may have seen hidden inputs, so that nothing of its output may be shown.
    is_hidden: bool = False
    # The number of the call that failed, among those of the check, or 0 if it made none.
    call_number: int = 0
    trace: str = ""

    @property
    def is_internal_error(self) -> bool:
        return not isinstance(self.error, AssertionError)

    @property
    def details(self) -> CheckFailure:
        """The error as a CheckFailure. A plain `assert` in a course's check is one too."""
        if isinstance(self.error, CheckFailure):
            return self.error
        return CheckFailure(evidence=truncate_text(str(self.error), 1000))

    @property
    def mistake_id(self) -> str | None:
        mistake = self.details.mistake
        return mistake.id if mistake else None


@dataclass(frozen=True)
class TaskEvaluation:
    result: TaskResult
    # The candidate that `result` is about, or None if the task is not started.
    candidate: CandidateProgram | None
    # Of the candidates that were rejected, in the order in which they were tried.
    failures: Sequence[CandidateFailure]
    # The one of `failures` that decided the result, or None if a candidate passed or none exists.
    reported_failure: CandidateFailure | None

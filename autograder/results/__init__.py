"""The result record. Every report, on a terminal, in a notebook or on a page, renders it."""

from typing import Annotated, Any, Literal

import msgspec

from autograder.common.text import escape_unprintable, format_list
from autograder.curriculum.catalog import list_optional_units
from autograder.curriculum.units import Task

RECORD_VERSION = 1
GRADER_FAULT = "grader-fault"
NOT_RUN = "not-run"
TaskStatus = Literal["passed", "failed", "not_started", "written"]
Proportion = Annotated[float, msgspec.Meta(ge=0, le=1)]


def join_paragraphs(*paragraphs: str) -> str:
    """Join `paragraphs` with blank lines, leaving out empty and repeated ones."""
    return "\n\n".join(dict.fromkeys(filter(None, paragraphs)))


class TaskResult(msgspec.Struct, kw_only=True):
    """One task's result. The names of its fields are a stored format."""

    unit: str
    task: str
    status: TaskStatus
    points: float
    max_points: float
    mistake: str | None = None
    # All that the student is told. It is derived from `evidence`, `diagnosis` and `replay_seed`.
    message: str = ""
    location: str = ""
    # Preformatted text.
    evidence: str = ""
    # Paragraphs of prose.
    diagnosis: str = ""
    # For the instructor, why the score is held. The student's reason is in `diagnosis`.
    held: str = ""
    # The dependencies that had to be replaced by their references for the task to pass.
    replaced: list[str] = []
    # A hash of a wrong result on public inputs, by which equal results are grouped.
    output: str = ""
    # Why a task that did not pass has points.
    credit: str = ""
    # The seed that reproduces a failure on random public inputs.
    replay_seed: int | None = None
    # Whether `evidence` ends with a trace of the student's lines.
    has_trace: bool = False

    def __post_init__(self) -> None:
        self.message = join_paragraphs(self.evidence, self.diagnosis, self.replay_note)

    @property
    def replay_note(self) -> str:
        if self.replay_seed is None:
            return ""
        return f"Random inputs. Replay: makemore check {self.task} --seed {self.replay_seed}"

    @property
    def passed(self) -> bool:
        return self.status == "passed"

    @property
    def is_internal_error(self) -> bool:
        return self.mistake == GRADER_FAULT

    @property
    def state(self) -> str:
        """The result in a few words, for a list of tasks."""
        if self.mistake == NOT_RUN:
            return "not run in this kernel yet"
        if self.replaced:
            return f"passed, with a correct {format_list(self.replaced)}"
        state = self.mistake or self.status.replace("_", " ")
        return state if self.max_points else f"{state} (optional)"

    def add_paragraphs(self, *paragraphs: str) -> "TaskResult":
        """Return a copy whose diagnosis ends with those of `paragraphs` that it lacks."""
        new_paragraphs = map(escape_unprintable, paragraphs)
        diagnosis = join_paragraphs(*self.diagnosis.split("\n\n"), *new_paragraphs)
        result = msgspec.structs.replace(self, diagnosis=diagnosis)
        result.__post_init__()
        return result


class ResultRecord(msgspec.Struct, kw_only=True):
    version: int = RECORD_VERSION
    tasks: list[TaskResult]
    notes: list[str] = []

    @property
    def points(self) -> float:
        return sum(task.points for task in self.tasks)

    @property
    def max_points(self) -> float:
        return sum(task.max_points for task in self.tasks)

    @property
    def passed_count(self) -> int:
        return sum(task.passed for task in self.tasks)

    @property
    def progress_summary(self) -> str:
        return (
            f"{self.passed_count} of {len(self.tasks)} tasks done, "
            f"{self.points:g} of {self.max_points:g} points"
        )

    @property
    def is_complete(self) -> bool:
        """Whether every task passes, except optional ones that are not started."""
        for task in self.tasks:
            if not task.passed and (task.max_points or task.status != "not_started"):
                return False
        return True

    def find_next_task(self) -> TaskResult | None:
        """Return the task to work on: the first failure, or else the next on the core track."""
        started_units = {task.unit for task in self.tasks if task.passed}
        skipped_units = list_optional_units() - started_units

        def rank_task(task: TaskResult) -> tuple[bool, ...]:
            return not task.max_points, task.status != "failed", task.unit in skipped_units

        return min((task for task in self.tasks if not task.passed), key=rank_task, default=None)

    def group_by_unit(self) -> dict[str, "ResultRecord"]:
        records: dict[str, ResultRecord] = {}
        for task in self.tasks:
            records.setdefault(task.unit, ResultRecord(tasks=[])).tasks.append(task)
        return records

    @classmethod
    def from_json(cls, data: bytes) -> "ResultRecord":
        return msgspec.json.decode(data, type=cls)

    def to_json(self) -> bytes:
        return msgspec.json.format(msgspec.json.encode(self)) + b"\n"


class CreditPolicy(msgspec.Struct, frozen=True):
    """An instructor's grants of points to the whole class. Applying them runs no code."""

    # The proportion of a task's points, by mistake, or by task and then mistake.
    partial: dict[str, Proportion | dict[str, Proportion]] = {}
    # The tasks whose points every student gets.
    everyone: list[str] = []

    def apply_to(self, result: TaskResult, max_points: float) -> TaskResult:
        """Return a copy of `result` that is worth `max_points`, with its credit."""
        points = max_points if result.passed else 0.0
        result = msgspec.structs.replace(result, points=points, max_points=max_points)
        if result.task in self.everyone:
            result.held = ""
            if not result.passed:
                result.points = max_points
                result.credit = "Everyone gets this task's points."
        elif result.status == "failed" and (proportion := self._find_proportion(result)):
            result.points = round(proportion * max_points, 6)
            result.credit = (
                f"Your instructor gives {proportion * 100:g}% of the points for this mistake."
            )
        return result

    def _find_proportion(self, result: TaskResult) -> float:
        for proportions in (self.partial.get(result.task), self.partial):
            if isinstance(proportions, dict):
                proportion = proportions.get(result.mistake or "")
                if isinstance(proportion, int | float):
                    return proportion
        return 0


def build_result(task: Task, status: TaskStatus, **fields: Any) -> TaskResult:
    """Return a result with the points of `status`. Unprintable text in `fields` is escaped."""
    for name, value in fields.items():
        if isinstance(value, str):
            fields[name] = escape_unprintable(value)
    points = task.points if status == "passed" else 0.0
    return TaskResult(
        unit=task.unit,
        task=task.name,
        status=status,
        points=points,
        max_points=task.points,
        **fields,
    )


def build_internal_error_result(task: Task, reason: str) -> TaskResult:
    diagnosis = (
        "The checks themselves could not run, so this task has no verdict. That is the kit's "
        "fault or the machine's, and says nothing about the answer."
    )
    held = "Grader fault, so the next run tries again."
    return build_result(
        task, "failed", mistake=GRADER_FAULT, evidence=reason, diagnosis=diagnosis, held=held
    )

"""The inputs of the calculation."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime, tzinfo
from functools import cached_property

from autograder.scoring.holds import HoldKind
from autograder.scoring.lateness import LatePolicy
from autograder.scoring.overrides import NO_CODE, Override, OverrideKind
from autograder.scoring.submissions import Submission

# From a student's id, a unit's points and the seconds late, to the points deducted.
type PenaltyFunction = Callable[[str, float, float], float]
# The ids of some of a student's submissions, oldest first. They are evaluated together.
type SubmissionIds = tuple[str, ...]


@dataclass(frozen=True)
class TaskOutcome:
    """The result of the checks on one task."""

    points: float = 0
    is_started: bool = False
    # A hash of all the code that it runs.
    stamp: str = NO_CODE
    # A hash of each definition that it needs, except those of other tasks.
    definitions: frozenset[str] = frozenset()
    # Set if the checks could not establish the points.
    hold_kind: HoldKind | None = None
    hold_reason: str = ""
    has_unread_files: bool = False


type Evaluations = Mapping[SubmissionIds, Mapping[str, TaskOutcome]]


@dataclass(frozen=True)
class AssignmentRules:
    # By unit and then by task.
    points_by_unit: Mapping[str, Mapping[str, float]]
    due: datetime | None = None
    # The `timezone` setting.
    zone: tzinfo | None = None
    late_policy: LatePolicy | None = None
    # Applies if there is no `late_policy`.
    penalty_function: PenaltyFunction | None = None

    @cached_property
    def task_points(self) -> dict[str, float]:
        units = self.points_by_unit.values()
        return {task: points for tasks in units for task, points in tasks.items()}

    @cached_property
    def max_points(self) -> float:
        return sum(self.task_points.values())

    def calculate_penalty(self, student_id: str, points: float, seconds_late: float) -> float:
        """Return the points deducted from `points`, which are all equally late."""
        penalty = 0.0
        if seconds_late and self.late_policy:
            penalty = points * self.late_policy.get_penalty_fraction(seconds_late)
        elif seconds_late and self.penalty_function:
            penalty = self.penalty_function(student_id, points, seconds_late)
        return max(min(penalty, points), 0)


@dataclass(frozen=True)
class StudentFacts:
    """One student's submissions and overrides for one assignment."""

    id: str
    # Sorted by import time.
    submissions: Sequence[Submission] = ()
    overrides: Sequence[Override] = ()

    @property
    def needs_evaluation(self) -> bool:
        """Points can also be given to a student who submitted nothing."""
        kinds = {override.kind for override in self.overrides}
        return bool(self.submissions or kinds & {OverrideKind.SCORE, OverrideKind.EXTRA})

    def get_overrides(self, kind: OverrideKind, task: str = "") -> list[Override]:
        return self._overrides_by_kind_and_task.get((kind, task), [])

    @cached_property
    def _overrides_by_kind_and_task(self) -> dict[tuple[OverrideKind, str], list[Override]]:
        groups: dict[tuple[OverrideKind, str], list[Override]] = {}
        for override in self.overrides:
            groups.setdefault((override.kind, override.task), []).append(override)
        return groups

"""A student's score: final if it is the same in every scenario, and otherwise held."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from enum import StrEnum

from autograder.lms.metadata import Interval
from autograder.scoring.facts import AssignmentRules, Evaluations, StudentFacts
from autograder.scoring.holds import Hold, HoldKind
from autograder.scoring.overrides import TOTAL, Override, OverrideKind
from autograder.scoring.scenarios import (
    Scenario,
    Timeline,
    Unknowns,
    build_all_unknowns,
    get_default_timeline,
    list_required_evaluations,
    list_scenarios,
)
from autograder.scoring.tasks import (
    TaskSource,
    drop_restated,
    find_task_sources,
    is_for_other_code,
    is_for_other_points,
)
from autograder.scoring.unknowns import (
    get_submissions_stamp,
    list_blocking_holds,
    list_possible_holds,
)

DECIMAL_PLACES = 6
TASK_HOLD_KINDS = (HoldKind.GRADER_FAULT, HoldKind.UNEVALUATED, HoldKind.UNMARKED)
NOT_GRADED = Hold(HoldKind.NOT_GRADED, "New work is not graded yet.")


class ScoreState(StrEnum):
    """The values are those of the `state` column of grades.csv."""

    GRADED = "graded"
    HELD = "held"
    EXCUSED = "excused"
    NO_SUBMISSION = "no submission"


@dataclass(frozen=True)
class TaskScore:
    source: TaskSource
    # None while the checks' result is held.
    automatic_points: float | None
    manual_points: float | None
    extra_points: float | None
    comment: str | None
    # Whether the manual points, or the comment, were written for an earlier version of the code.
    has_outdated_points: bool
    has_outdated_comment: bool
    needs_review: bool

    @property
    def points(self) -> float | None:
        base = self.automatic_points if self.manual_points is None else self.manual_points
        return None if base is None else base + (self.extra_points or 0)


@dataclass(frozen=True)
class StudentScore:
    """The result of the calculation. Its details are those of the default scenario."""

    state: ScoreState
    timeline: Timeline
    holds: list[Hold] = field(default_factory=list)
    # The score if all holds were accepted, and the least and the most that it can be.
    default_score: float | None = None
    score_range: Interval | None = None
    # Empty if nothing has been evaluated.
    tasks: dict[str, TaskScore] = field(default_factory=dict)
    # The late penalty by unit.
    penalties: dict[str, float] = field(default_factory=dict)
    # A score for the whole assignment, which replaces all else.
    manual_total: float | None = None

    @property
    def score(self) -> float | None:
        return self.default_score if self.state is ScoreState.GRADED else None

    def get_latest_used_index(self) -> int | None:
        """Return the index in `timeline.submissions` of the latest one that a task comes from."""
        sources = [task.source for task in self.tasks.values()]
        started = [source for source in sources if source.outcome.is_started]
        if not sources or not self.timeline.submissions:
            return None
        return max(source.submission_index for source in started or sources)


def calculate_score(
    student: StudentFacts, rules: AssignmentRules, evaluations: Evaluations
) -> StudentScore:
    """Calculate a score. `evaluations` must have all that `list_required_evaluations` lists."""
    timeline = get_default_timeline(student, rules)
    accepted_stamps = {each.stamp for each in student.get_overrides(OverrideKind.ACCEPT)}
    is_excused = bool(student.get_overrides(OverrideKind.EXCUSED))
    required = list_required_evaluations(student, rules)
    holds = [h for h in list_blocking_holds(student, timeline) if h.stamp not in accepted_stamps]
    if not required or any(ids not in evaluations for ids in required):
        if is_excused:
            return StudentScore(ScoreState.EXCUSED, timeline)
        holds = [NOT_GRADED] if required else holds
        return StudentScore(ScoreState.HELD if holds else ScoreState.NO_SUBMISSION, timeline, holds)

    calculator = RangeCalculator(student, rules, evaluations, timeline)
    scenarios = list_scenarios(student, rules, build_all_unknowns(student))
    sources = [calculator.get_sources(scenario) for scenario in scenarios]
    possible_holds = list_possible_holds(student, rules, timeline, sources)
    open_holds = [hold for hold in possible_holds if hold.stamp not in accepted_stamps]
    score_range = calculator.calculate_range(open_holds)
    if holds:
        score_range = Interval(0, max(rules.max_points, score_range.high))
    holds += calculator.select_relevant_holds(open_holds)
    if is_excused:
        state, holds = ScoreState.EXCUSED, []
    else:
        state = ScoreState.HELD if holds else ScoreState.GRADED

    default_sources = calculator.get_sources(list_scenarios(student, rules, Unknowns())[0])
    tasks = {
        task: _build_task_score(student, task, rules.task_points[task], source, holds)
        for task, source in default_sources.items()
    }
    totals = student.get_overrides(OverrideKind.SCORE, TOTAL)
    penalties = {}
    if not totals:
        points = {
            task: (score.points or 0, score.source.seconds_late) for task, score in tasks.items()
        }
        penalties = calculator.calculate_penalties(points)
    default_score = calculator.calculate_range([]).low
    manual_total = totals[-1].points if totals else None
    return StudentScore(
        state, timeline, holds, default_score, score_range, tasks, penalties, manual_total
    )


def _build_task_score(
    student: StudentFacts, task: str, max_points: float, source: TaskSource, holds: Sequence[Hold]
) -> TaskScore:
    stamp = source.outcome.stamp
    scores = drop_restated(student.get_overrides(OverrideKind.SCORE, task), stamp, max_points)
    extras = student.get_overrides(OverrideKind.EXTRA, task)
    comments = student.get_overrides(OverrideKind.COMMENT, task)
    hold_kinds = {hold.kind for hold in holds if task in hold.tasks}
    is_held = source.outcome.hold_kind in hold_kinds
    return TaskScore(
        source,
        automatic_points=None if is_held else source.outcome.points,
        manual_points=min(scores[-1].points, max_points) if scores else None,
        extra_points=extras[-1].points if extras else None,
        # Two assistants can each have written a comment.
        comment="\n\n".join(dict.fromkeys(each.value for each in comments)) or None,
        has_outdated_points=bool(scores) and is_for_other_code(scores[-1], stamp),
        has_outdated_comment=bool(comments) and all(is_for_other_code(c, stamp) for c in comments),
        needs_review=bool(hold_kinds),
    )


@dataclass(frozen=True)
class OpenFacts:
    """The facts about tasks and overrides that vary, as some holds imply."""

    has_conflicts: bool
    unevaluated_tasks: Collection[str]
    tasks_with_outdated_overrides: Collection[str]


class RangeCalculator:
    """Calculates the range of one student's score while any chosen holds are open."""

    def __init__(
        self,
        student: StudentFacts,
        rules: AssignmentRules,
        evaluations: Evaluations,
        timeline: Timeline,
    ) -> None:
        self._student = student
        self._rules = rules
        self._evaluations = evaluations
        self._submissions_stamp = get_submissions_stamp(timeline)
        self._sources: dict[Scenario, dict[str, TaskSource]] = {}
        self._ranges: dict[tuple[Scenario, OpenFacts], Interval] = {}

    def get_sources(self, scenario: Scenario) -> dict[str, TaskSource]:
        if scenario not in self._sources:
            tasks = list(self._rules.task_points)
            self._sources[scenario] = find_task_sources(tasks, scenario, self._evaluations)
        return self._sources[scenario]

    def calculate_range(self, open_holds: Sequence[Hold]) -> Interval:
        """Return the least and the most score. The fact behind any other hold takes its default."""
        kinds = {hold.kind for hold in open_holds}
        times = {hold.submission_id for hold in open_holds if hold.kind is HoldKind.TIME}
        if HoldKind.CONFLICT in kinds:
            stamps = {each.stamp for each in self._student.get_overrides(OverrideKind.HANDED_IN)}
            times |= {s.id for s in self._student.submissions if stamps & {s.id, s.copy_id}}
        unknowns = Unknowns(
            HoldKind.CONFLICT in kinds, HoldKind.TIMEZONE in kinds, HoldKind.ORDER in kinds, times
        )
        open_facts = OpenFacts(
            HoldKind.CONFLICT in kinds,
            _collect_tasks(open_holds, TASK_HOLD_KINDS),
            _collect_tasks(open_holds, [HoldKind.OUTDATED_OVERRIDE]),
        )
        bounds: list[float] = []
        for scenario in list_scenarios(self._student, self._rules, unknowns):
            if (scenario, open_facts) not in self._ranges:
                self._ranges[scenario, open_facts] = self._calculate_scenario(scenario, open_facts)
            bounds += self._ranges[scenario, open_facts]
        return _span(round(bound, DECIMAL_PLACES) for bound in bounds)

    def select_relevant_holds(self, open_holds: Sequence[Hold]) -> list[Hold]:
        """Return the holds on which the score depends."""
        full_range = self.calculate_range(open_holds)
        if full_range.low == full_range.high:
            return []
        relevant = []
        for hold in open_holds:
            alone = self.calculate_range([hold])
            others = [each for each in open_holds if each is not hold]
            if alone.low != alone.high or self.calculate_range(others) != full_range:
                relevant.append(hold)
        # Some holds may matter only together.
        return relevant or list(open_holds)

    def calculate_penalties(self, tasks: dict[str, tuple[float, float]]) -> dict[str, float]:
        """Return the penalty by unit, from each task's points and seconds late."""
        penalties = {}
        for unit, unit_tasks in self._rules.points_by_unit.items():
            points_by_lateness: dict[float, float] = defaultdict(float)
            for task in unit_tasks:
                points, seconds_late = tasks[task]
                points_by_lateness[seconds_late] += points
            penalty = sum(
                self._rules.calculate_penalty(self._student.id, points, seconds_late)
                for seconds_late, points in points_by_lateness.items()
            )
            if penalty:
                penalties[unit] = round(penalty, DECIMAL_PLACES)
        return penalties

    def _calculate_scenario(self, scenario: Scenario, open_facts: OpenFacts) -> Interval:
        worst, best = {}, {}
        for task, source in self.get_sources(scenario).items():
            low, high = self._calculate_task_range(task, source, open_facts)
            least_lateness = source.seconds_late
            if source.unresolved_outcome and task in open_facts.unevaluated_tasks:
                least_lateness = source.unresolved_seconds_late
            worst[task], best[task] = (low, source.seconds_late), (high, least_lateness)
        calculated = _span([self._sum_tasks(worst), self._sum_tasks(best)])
        totals = self._student.get_overrides(OverrideKind.SCORE, TOTAL)
        if not totals:
            return calculated
        max_points = self._rules.max_points
        candidates = []
        for override in self._select_overrides(
            totals, self._submissions_stamp, max_points, open_facts
        ):
            candidates.append(max(override.points, 0))
            if TOTAL in open_facts.tasks_with_outdated_overrides:
                candidates.append(min(_rescale_points(override, max_points), max_points))
                if is_for_other_code(override, self._submissions_stamp):
                    candidates += calculated
        return _span(candidates)

    def _sum_tasks(self, tasks: dict[str, tuple[float, float]]) -> float:
        points = sum(points for points, _ in tasks.values())
        return max(points - sum(self.calculate_penalties(tasks).values()), 0)

    def _calculate_task_range(
        self, task: str, source: TaskSource, open_facts: OpenFacts
    ) -> Interval:
        outcome, max_points = source.outcome, self._rules.task_points[task]
        automatic = Interval(outcome.points, outcome.points)
        if outcome.hold_kind and task in open_facts.unevaluated_tasks:
            automatic = Interval(outcome.points if outcome.points < max_points else 0, max_points)
        scores = self._student.get_overrides(OverrideKind.SCORE, task)
        extras = self._student.get_overrides(OverrideKind.EXTRA, task)
        if not (scores or extras):
            return automatic
        may_be_outdated = task in open_facts.tasks_with_outdated_overrides
        base_points: list[float] = []
        for override in self._select_overrides(scores, outcome.stamp, max_points, open_facts):
            base_points.append(min(override.points, max_points))
            if may_be_outdated:
                base_points.append(min(_rescale_points(override, max_points), max_points))
            if may_be_outdated and is_for_other_code(override, outcome.stamp):
                base_points += automatic
        extra_points: list[float] = []
        for override in self._select_overrides(extras, outcome.stamp, max_points, open_facts):
            extra_points.append(override.points)
            if may_be_outdated and is_for_other_code(override, outcome.stamp):
                extra_points.append(0)
        base, extra = _span(base_points or automatic), _span(extra_points or [0])
        return Interval(base.low + extra.low, base.high + extra.high)

    @staticmethod
    def _select_overrides(
        overrides: Sequence[Override], stamp: str, max_points: float, open_facts: OpenFacts
    ) -> list[Override]:
        remaining = drop_restated(overrides, stamp, max_points)
        return remaining if open_facts.has_conflicts else remaining[-1:]


def _rescale_points(override: Override, max_points: float) -> float:
    """Return the override's points as the same fraction of `max_points`."""
    if not is_for_other_points(override, max_points):
        return override.points
    # Points for a task that was worth none say nothing about the answer.
    return override.points * max_points / override.max_points if override.max_points else max_points


def _collect_tasks(holds: Sequence[Hold], kinds: Collection[HoldKind]) -> frozenset[str]:
    return frozenset(task for hold in holds if hold.kind in kinds for task in hold.tasks)


def _span(values: Iterable[float]) -> Interval:
    numbers = list(values)
    return Interval(min(numbers), max(numbers))

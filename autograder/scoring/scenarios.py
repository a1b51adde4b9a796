"""Enumerating the histories that agree with what is known about a student's submissions."""

import math
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, timedelta, timezone, tzinfo
from itertools import product

from autograder.lms.metadata import Interval
from autograder.scoring.facts import AssignmentRules, StudentFacts, SubmissionIds
from autograder.scoring.lateness import (
    StudentDeadline,
    estimate_lateness,
    extend_due_time,
    tighten_by_order,
)
from autograder.scoring.overrides import OverrideKind
from autograder.scoring.submissions import (
    MAX_ORDERS,
    Order,
    Submission,
    apply_given_times,
    keep_last_occurrences,
    list_distinct_ids,
    list_possible_orders,
    select_counted,
)
from autograder.scoring.times import Duration, list_possible_zones, parse_duration
from autograder.scoring.validation import parse_override_time


@dataclass(frozen=True)
class Unknowns:
    """The facts that vary between scenarios. Each other fact takes its default value."""

    # The default is the last of the overrides that disagree.
    overrides: bool = False
    # The default is the due date's fixed offset.
    zone: bool = False
    # The default is the possible order that is closest to import order.
    order: bool = False
    # The ids of submissions. The default is the earliest possible time.
    times: Collection[str] = ()


@dataclass(frozen=True)
class Scenario:
    """One possible history, in which every fact has a value."""

    # Oldest first. Unlike in `SubmissionIds`, an id can repeat.
    submission_ids: tuple[str, ...]
    seconds_late: tuple[float, ...]
    # How many of the submissions precede the cut-off.
    counted_length: int

    def get_prefix(self, length: int) -> SubmissionIds:
        """Return the ids of the first `length` submissions, each at its last occurrence."""
        return keep_last_occurrences(self.submission_ids[:length])


@dataclass(frozen=True)
class Timeline:
    """A student's submissions in one order, with the bounds on each one's lateness."""

    # With those that do not count.
    all_submissions: Order
    submissions: Order
    lateness: list[Interval]
    deadline: StudentDeadline | None
    # False if the possible orders are too many to enumerate, or if there is none.
    is_enumerated: bool

    def get_number(self, submission_id: str) -> int:
        """Return the number under which commands show a submission."""
        return list_distinct_ids(self.all_submissions).index(submission_id) + 1


def list_timelines(
    student: StudentFacts, rules: AssignmentRules, unknowns: Unknowns
) -> Iterator[Timeline]:
    """Yield a timeline for each combination of the discrete unknowns, the default one first."""
    submissions = apply_given_times(student.submissions, _get_given_times(student, rules, unknowns))
    deadlines = _list_deadlines(student, submissions, rules, unknowns)
    orders = list_possible_orders({each: _bound_lateness(each, deadlines) for each in submissions})
    is_enumerated = 0 < len(orders) <= MAX_ORDERS
    if not (unknowns.order and is_enumerated):
        orders = orders[:1] or [tuple(submissions)]
    last_ids = _list_values(student, OverrideKind.COUNTS, unknowns) or [""]
    for order, last_id, deadline in product(orders, last_ids, deadlines):
        counted = select_counted(order, last_id)
        lateness = tighten_by_order([estimate_lateness(each, deadline) for each in counted])
        yield Timeline(order, counted, lateness, deadline, is_enumerated)


def _bound_lateness(
    submission: Submission, deadlines: Sequence[StudentDeadline | None]
) -> Interval:
    lows, highs = zip(*(estimate_lateness(submission, each) for each in deadlines), strict=True)
    return Interval(min(lows), max(highs))


def get_default_timeline(student: StudentFacts, rules: AssignmentRules) -> Timeline:
    return next(list_timelines(student, rules, Unknowns()))


def list_scenarios(
    student: StudentFacts, rules: AssignmentRules, unknowns: Unknowns
) -> list[Scenario]:
    """List scenarios that include the best and the worst for the student, the default one first.

    A penalty never falls as lateness grows, so the ends of each interval suffice.
    """
    cut_off = rules.late_policy.cut_off_seconds if rules.late_policy else math.inf
    scenarios = []
    for timeline in list_timelines(student, rules, unknowns):
        ids = tuple(submission.id for submission in timeline.submissions)
        bounds = []
        for submission_id, (low, high) in zip(ids, timeline.lateness, strict=True):
            bounds.append(Interval(low, high if submission_id in unknowns.times else low))
        for length in range(len(ids), -1, -1):
            counted, excluded = bounds[:length], bounds[length:]
            if (counted and counted[-1].low > cut_off) or any(b.high <= cut_off for b in excluded):
                continue
            excluded_lateness = [max(each.low, min(cut_off + 1, each.high)) for each in excluded]
            earliest = [each.low for each in counted]
            latest = [max(each.low, min(each.high, cut_off)) for each in counted]
            for lateness in (earliest, latest):
                scenarios.append(Scenario(ids, (*lateness, *excluded_lateness), length))
    return list(dict.fromkeys(scenarios))


def build_all_unknowns(student: StudentFacts) -> Unknowns:
    return Unknowns(True, True, True, {submission.id for submission in student.submissions})


def list_required_evaluations(student: StudentFacts, rules: AssignmentRules) -> list[SubmissionIds]:
    """List the sets of submissions that must be evaluated to score the student, shortest first."""
    if not student.needs_evaluation:
        return []
    if len(student.submissions) <= 1:
        return [tuple(submission.id for submission in student.submissions)]
    required: set[SubmissionIds] = set()
    for scenario in list_scenarios(student, rules, build_all_unknowns(student)):
        length = len(scenario.submission_ids)
        # Shorter prefixes show from when each task has had its result.
        shortest = 1 if any(scenario.seconds_late) else length
        required.update(map(scenario.get_prefix, range(shortest, length + 1)))
    return sorted(required, key=lambda ids: (len(ids), ids))


def _list_values(student: StudentFacts, kind: OverrideKind, unknowns: Unknowns) -> list[str]:
    values = [override.value for override in reversed(student.get_overrides(kind))]
    return list(dict.fromkeys(values)) if unknowns.overrides else values[:1]


def _get_given_times(
    student: StudentFacts, rules: AssignmentRules, unknowns: Unknowns
) -> dict[str, Interval]:
    times: dict[str, Interval] = {}
    for override in student.get_overrides(OverrideKind.HANDED_IN):
        if time := parse_override_time(override.value, rules.zone):
            other = times.get(override.stamp, time) if unknowns.overrides else time
            times[override.stamp] = Interval(min(time.low, other.low), max(time.high, other.high))
    return times


def _list_deadlines(
    student: StudentFacts,
    submissions: Sequence[Submission],
    rules: AssignmentRules,
    unknowns: Unknowns,
) -> Sequence[StudentDeadline | None]:
    due = rules.due
    if due is None:
        return [None]
    extensions: list[Duration | float] = []
    for value in _list_values(student, OverrideKind.EXTENSION, unknowns):
        if duration := parse_duration(value):
            extensions.append(duration)
        elif time := parse_override_time(value, rules.zone):
            extensions += [time.high, time.low] if unknowns.zone else [time.high]
    offset = due.utcoffset() or timedelta()
    zones: list[tzinfo] = [rules.zone or (timezone(offset) if offset else UTC)]
    original = StudentDeadline(due.timestamp(), due.timestamp(), zones[0], rules.zone is not None)
    # Listing the zones takes time, and they cannot matter for a student who is on time.
    may_be_late = any(estimate_lateness(each, original).high for each in submissions)
    if unknowns.zone and may_be_late and rules.zone is None:
        zones += list_possible_zones(due.timestamp(), offset)
    return [
        StudentDeadline(
            original.due_time, extend_due_time(due, extension, zone), zone, original.is_zone_known
        )
        for extension in extensions or [Duration()]
        for zone in zones
    ]

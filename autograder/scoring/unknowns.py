"""Listing the facts about a student that are not established, each as a hold."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace

from autograder.common.storage import compute_hash
from autograder.common.text import format_list
from autograder.scoring.facts import AssignmentRules, StudentFacts
from autograder.scoring.holds import Hold, HoldKind
from autograder.scoring.overrides import TOTAL, Override, OverrideKind
from autograder.scoring.scenarios import Timeline, Unknowns, list_timelines
from autograder.scoring.submissions import list_distinct_ids
from autograder.scoring.tasks import (
    TaskSource,
    drop_restated,
    is_for_other_code,
    is_for_other_points,
)

STAMP_LENGTH = 8
UNKNOWN_ORDER = "It is not known which of their submissions is the latest."
UNKNOWN_ZONE = "The late penalty depends on daylight saving time, and the course has no timezone."


def get_submissions_stamp(timeline: Timeline) -> str:
    """Hash the submissions that count. A `score` override for the total has this stamp."""
    return compute_hash(sorted({submission.id for submission in timeline.submissions}))[
        :STAMP_LENGTH
    ]


def _build_stamp(timeline: Timeline, kind: HoldKind, *details: object) -> str:
    """Hash what a hold is about, so that accepting it covers no other work and no other hold."""
    return compute_hash(get_submissions_stamp(timeline), kind, details)[:STAMP_LENGTH]


def list_blocking_holds(student: StudentFacts, timeline: Timeline) -> list[Hold]:
    """List the unknown facts under which the score could be anything."""
    problems: list[tuple[HoldKind, str, str]] = []
    for submission in timeline.submissions:
        if submission.identity_problem:
            problems.append((HoldKind.IDENTITY, submission.identity_problem, ""))
    if any(submission.has_missing_successor for submission in timeline.all_submissions[-1:]):
        reason = "The LMS lists a later submission, which has not been imported."
        if not student.get_overrides(OverrideKind.COUNTS):
            problems.append((HoldKind.MISSING_SUBMISSION, reason, ""))
    known_stamps = {stamp for each in student.submissions for stamp in (each.id, each.copy_id)}
    for override in student.overrides:
        targets = {OverrideKind.COUNTS: override.value, OverrideKind.HANDED_IN: override.stamp}
        target = targets.get(override.kind)
        if target and target not in known_stamps:
            reason = (
                f"Line {override.line_number} of exceptions.txt is about a submission that this "
                "copy of the course has not imported."
            )
            problems.append((HoldKind.MISSING_SUBMISSION, reason, target))
    if not timeline.is_enumerated:
        problems.append((HoldKind.ORDER, UNKNOWN_ORDER, ""))
    return [
        Hold(kind, reason, _build_stamp(timeline, kind, target))
        for kind, reason, target in dict.fromkeys(problems)
    ]


def list_possible_holds(
    student: StudentFacts,
    rules: AssignmentRules,
    timeline: Timeline,
    scenario_sources: Sequence[Mapping[str, TaskSource]],
) -> list[Hold]:
    """List the unknown facts that bound the score. It may not depend on all of them."""
    holds = [
        *_list_conflict_holds(student, timeline),
        *_list_task_holds(rules, timeline, scenario_sources),
        *_list_outdated_override_holds(student, rules, timeline, scenario_sources),
    ]
    # A fact is tested with all others open, since it may matter only in some of their cases.
    unknowns = Unknowns(overrides=True, zone=True, order=True)
    timelines = list(list_timelines(student, rules, unknowns))
    histories = _collect_histories(timelines)

    def is_narrowed_by(fewer_unknowns: Unknowns) -> bool:
        others = list_timelines(student, rules, fewer_unknowns)
        return len(histories) > 1 and _collect_histories(others) != histories

    if is_narrowed_by(replace(unknowns, order=False)):
        holds.append(Hold(HoldKind.ORDER, UNKNOWN_ORDER, _build_stamp(timeline, HoldKind.ORDER)))
    holds += _list_time_holds(timelines)
    if is_narrowed_by(replace(unknowns, zone=False)):
        stamp = _build_stamp(timeline, HoldKind.TIMEZONE)
        holds.append(Hold(HoldKind.TIMEZONE, UNKNOWN_ZONE, stamp))
    return holds


def _collect_histories(timelines: Iterable[Timeline]) -> set[object]:
    return {(tuple(s.id for s in each.submissions), *each.lateness) for each in timelines}


def _list_conflict_holds(student: StudentFacts, timeline: Timeline) -> Iterator[Hold]:
    """Two assistants can each have decided the same thing."""
    groups: dict[tuple[str, ...], list[Override]] = {}
    for override in student.overrides:
        if override.kind is not OverrideKind.COMMENT:
            groups.setdefault(override.subject, []).append(override)
    conflicts = [group for group in groups.values() if len({each.value for each in group}) > 1]
    if conflicts:
        overrides = [override for group in conflicts for override in group]
        line_numbers = format_list(
            [str(override.line_number) for override in overrides], max_count=8
        )
        values = [(override.kind, override.task, override.value) for override in overrides]
        stamp = _build_stamp(timeline, HoldKind.CONFLICT, values)
        yield Hold(HoldKind.CONFLICT, f"Lines {line_numbers} of exceptions.txt disagree.", stamp)


def _list_task_holds(
    rules: AssignmentRules, timeline: Timeline, scenario_sources: Sequence[Mapping[str, TaskSource]]
) -> Iterator[Hold]:
    groups: dict[tuple[HoldKind, str], dict[str, None]] = {}
    for sources in scenario_sources:
        for task, source in sources.items():
            outcome = source.outcome
            if not outcome.hold_kind and source.unresolved_outcome:
                outcome = source.unresolved_outcome
            if outcome.hold_kind and rules.task_points[task]:
                groups.setdefault((outcome.hold_kind, outcome.hold_reason), {})[task] = None
    for (kind, reason), tasks in groups.items():
        stamp = _build_stamp(timeline, kind, [(task, rules.task_points[task]) for task in tasks])
        yield Hold(kind, reason, stamp, tuple(tasks))


def _list_outdated_override_holds(
    student: StudentFacts,
    rules: AssignmentRules,
    timeline: Timeline,
    scenario_sources: Sequence[Mapping[str, TaskSource]],
) -> Iterator[Hold]:
    points_by_task = rules.task_points | {TOTAL: rules.max_points}
    for task in dict.fromkeys(override.task for override in student.overrides if override.task):
        max_points = points_by_task[task]
        stamps = {get_submissions_stamp(timeline)}
        if task != TOTAL:
            stamps = {sources[task].outcome.stamp for sources in scenario_sources}
        reasons, values = set(), []
        for kind in (OverrideKind.SCORE, OverrideKind.EXTRA):
            overrides = student.get_overrides(kind, task)
            values += [(kind, override.value) for override in overrides]
            for stamp in stamps:
                for override in drop_restated(overrides, stamp, max_points):
                    if is_for_other_code(override, stamp):
                        reasons.add("Marked by hand, and the code has changed since.")
                    elif is_for_other_points(override, max_points):
                        reasons.add("Marked by hand, and its points have changed since.")
                    elif task == TOTAL and override.points > max_points:
                        reasons.add("The total that was set by hand exceeds the maximum.")
        if reasons:
            kind_of_hold = HoldKind.OUTDATED_OVERRIDE
            stamp = _build_stamp(timeline, kind_of_hold, task, max_points, values)
            yield Hold(kind_of_hold, " ".join(sorted(reasons)), stamp, (task,))


def _list_time_holds(timelines: Sequence[Timeline]) -> list[Hold]:
    default = timelines[0]
    holds = {}
    for timeline in timelines:
        for submission, (low, high) in zip(timeline.submissions, timeline.lateness, strict=True):
            if low == high:
                continue
            reason = f"{submission.evidence.explanation} The late penalty depends on the time."
            if len(list_distinct_ids(default.all_submissions)) > 1:
                reason = f"Submission {default.get_number(submission.id)}: {reason}"
            stamp = compute_hash(HoldKind.TIME, submission.id)[:STAMP_LENGTH]
            holds[submission.id] = Hold(HoldKind.TIME, reason, stamp, submission_id=submission.id)
    return list(holds.values())

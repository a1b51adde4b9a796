"""Each task's result, lateness and possible points in one scenario."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from autograder.scoring.facts import Evaluations, SubmissionIds, TaskOutcome
from autograder.scoring.holds import HoldKind
from autograder.scoring.overrides import Override
from autograder.scoring.scenarios import Scenario


@dataclass(frozen=True)
class TaskSource:
    """Where a task's result comes from in one scenario."""

    outcome: TaskOutcome
    evaluated_ids: SubmissionIds
    # The index of the submission with which the task first had this code and this result.
    submission_index: int
    seconds_late: float
    # An earlier outcome that was not established and may have been as good, with its lateness.
    unresolved_outcome: TaskOutcome | None
    unresolved_seconds_late: float


def find_task_sources(
    tasks: Sequence[str], scenario: Scenario, evaluations: Evaluations
) -> dict[str, TaskSource]:
    """Find the source of each task. A task is as late as the latest file that it needs."""
    length = len(scenario.submission_ids)
    if not any(scenario.seconds_late):
        ids = scenario.get_prefix(length)
        outcomes = evaluations[ids]
        return {task: TaskSource(outcomes[task], ids, length - 1, 0, None, 0) for task in tasks}
    prefixes = [scenario.get_prefix(index + 1) for index in range(length)]
    history = [evaluations[ids] for ids in prefixes]
    return {task: _find_task_source(task, scenario, prefixes, history) for task in tasks}


def _find_task_source(
    task: str,
    scenario: Scenario,
    prefixes: Sequence[SubmissionIds],
    history: Sequence[Mapping[str, TaskOutcome]],
) -> TaskSource:
    outcomes = [evaluation[task] for evaluation in history]
    last_index = len(outcomes) - 1
    # Work past the cut-off replaces no answer. It only shows what a gap was missing.
    counted_index = scenario.counted_length - 1
    if counted_index >= 0 and not _fills_gap(outcomes[counted_index], outcomes[-1]):
        last_index = counted_index
    outcome = outcomes[last_index]
    lateness = scenario.seconds_late
    indices = range(last_index + 1)
    matching = [index for index in indices if _is_equivalent(outcomes[index], outcome)]
    first_index = min(matching, key=lateness.__getitem__)
    for index in sorted(indices, key=lateness.__getitem__):
        earlier = outcomes[index]
        may_be_same_code = earlier.has_unread_files or earlier.definitions == outcome.definitions
        if lateness[index] < lateness[first_index] and earlier.hold_kind and may_be_same_code:
            return TaskSource(
                outcome,
                prefixes[last_index],
                first_index,
                lateness[first_index],
                earlier,
                lateness[index],
            )
    return TaskSource(outcome, prefixes[last_index], first_index, lateness[first_index], None, 0)


def _fills_gap(earlier: TaskOutcome, later: TaskOutcome) -> bool:
    """Return whether `later` only adds what `earlier` lacks: the answer, or a module it imports."""
    if not earlier.is_started:
        return earlier.definitions != later.definitions
    return earlier.hold_kind is HoldKind.UNEVALUATED and earlier.definitions < later.definitions


def _is_equivalent(earlier: TaskOutcome, final: TaskOutcome) -> bool:
    if not final.is_started and final.has_unread_files != earlier.has_unread_files:
        return False
    return earlier.definitions == final.definitions and earlier.points >= final.points


def is_for_other_code(override: Override, stamp: str) -> bool:
    return override.stamp not in ("", stamp)


def is_for_other_points(override: Override, max_points: float) -> bool:
    return override.max_points is not None and abs(override.max_points - max_points) > 1e-6


def drop_restated(overrides: Sequence[Override], stamp: str, max_points: float) -> list[Override]:
    """Drop each outdated override whose value a current one repeats."""
    current = [
        override
        for override in overrides
        if not is_for_other_code(override, stamp) and not is_for_other_points(override, max_points)
    ]
    current_points = {override.points for override in current}
    return [each for each in overrides if each in current or each.points not in current_points]

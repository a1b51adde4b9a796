"""Recording each change of a score, with its cause."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime

from autograder.common.text import format_list
from autograder.course.directory import Course
from autograder.course.history import HistoryEntry, ScoreHistory, get_history_path
from autograder.course.records import read_record, write_record
from autograder.course.summaries import AssignmentSummary, SummaryRow
from autograder.reports.holds import format_hold_reason
from autograder.scoring.calculation import ScoreState
from autograder.scoring.holds import HoldKind

# The state of a student who was dropped, or merged into another.
REMOVED_STATE = "not in the class"


@dataclass(frozen=True)
class ScoreChange:
    assignment_name: str
    student_id: str
    old: HistoryEntry
    new: HistoryEntry


def record_changes(
    course: Course,
    assignment_name: str,
    summary: AssignmentSummary,
    old_rows: Mapping[str, SummaryRow],
    aliases: Mapping[str, str],
) -> list[ScoreChange]:
    """Add each new score to the history. Return the changes, which excludes first scores."""
    path = get_history_path(course, assignment_name)
    history, now = read_record(path, ScoreHistory), datetime.now(UTC)
    rows = summary.get_rows_by_student()
    changes, is_modified = [], False
    for student_id in sorted(rows.keys() | history.entries.keys()):
        row, entries = rows.get(student_id), history.entries.get(student_id, [])
        if row is None:
            cause = f"merged into {aliases[student_id]}" if student_id in aliases else "dropped"
            entry = HistoryEntry(now, REMOVED_STATE, None, summary.max_points, cause)
        elif row.has_hold(HoldKind.NOT_GRADED) or (
            row.state is ScoreState.NO_SUBMISSION and not entries
        ):
            continue
        else:
            cause = describe_cause(old_rows.get(student_id), row) if entries else "first result"
            entry = HistoryEntry(now, row.state, row.score, summary.max_points, cause)
        if entries and _is_same_result(entries[-1], entry):
            continue
        if entries:
            changes.append(ScoreChange(assignment_name, student_id, entries[-1], entry))
        history.entries[student_id] = [*entries, entry]
        is_modified = True
    if is_modified:
        write_record(path, history)
    return changes


def _is_same_result(old: HistoryEntry, new: HistoryEntry) -> bool:
    is_same_scale = old.max_points == new.max_points or new.score is None
    return (old.state, old.score) == (new.state, new.score) and is_same_scale


def describe_cause(old: SummaryRow | None, new: SummaryRow) -> str:
    """Name the inputs that differ between two rows, and then their effect."""
    if old is None:
        return "back in the class"
    causes = _list_changed_inputs(old, new)
    if new.holds:
        effects = [format_hold_reason(hold).removesuffix(".") for hold in new.holds]
    else:
        effects = _list_effects(old, new)
    return "; ".join([*causes, *effects])


def _list_changed_inputs(old: SummaryRow, new: SummaryRow) -> list[str]:
    before, after = old.inputs, new.inputs
    if before is None or after is None:
        return ["upgrade of the kit"]
    causes = []
    if before.submission_ids != after.submission_ids:
        causes.append("new submission")
    elif before.times_hash != after.times_hash:
        causes.append("new information on submission times")
    causes += [f"added {text}" for text in _subtract(after.overrides, before.overrides)]
    causes += [f"removed {text}" for text in _subtract(before.overrides, after.overrides)]
    if before.settings_hash != after.settings_hash:
        causes.append("changed points, due date or late policy")
    if before.checks_hash != after.checks_hash:
        causes.append("changed checks, limits, kit or packages")
    return causes or ["recalculated"]


def _subtract(texts: Sequence[str], others: Sequence[str]) -> list[str]:
    return list(Counter(texts) - Counter(others))


def _list_effects(old: SummaryRow, new: SummaryRow) -> list[str]:
    if old.score is None or new.score is None:
        return []
    task_changes = []
    for task, points in new.task_points.items():
        old_points = old.task_points.get(task)
        if None not in (points, old_points) and round(points or 0, 6) != round(old_points or 0, 6):
            task_changes.append(f"{task} {old_points:g} to {points:g}")
    effects = [format_list(task_changes)] if task_changes else []
    if old.penalty != new.penalty:
        effects.append(f"late penalty {old.penalty:g} to {new.penalty:g}")
    return effects


def format_result(entry: HistoryEntry) -> str:
    return entry.state if entry.score is None else f"{entry.score:g} / {entry.max_points:g}"


def format_change(change: ScoreChange) -> str:
    results = f"{format_result(change.new)} (was {format_result(change.old)})"
    return f"{change.student_id}, {change.assignment_name}: {results}: {change.new.cause}"

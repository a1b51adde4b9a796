"""Converting the edits that people make in nbgrader to overrides.

As a line of exceptions.txt, an edit outlives the database, follows a student whose ids are merged,
and reaches the other assistants through git.
"""

from collections.abc import Iterator
from dataclasses import replace

import msgspec

from autograder.nbgrader_backend.rows import SubmissionGrades, TaskGrade
from autograder.scoring.overrides import Override, OverrideKind, format_points
from autograder.scoring.times import format_duration

EDIT_REASON = "entered in nbgrader"
REMOVAL_REASON = "removed in nbgrader"


def list_edits(written: SubmissionGrades, current: SubmissionGrades) -> Iterator[Override]:
    """Yield an override with no student for each edit. One with no value means a deletion."""
    if current.extension_seconds != written.extension_seconds:
        value = format_duration(current.extension_seconds) if current.extension_seconds > 0 else ""
        yield _build_edit(OverrideKind.EXTENSION, value)
    if current.timestamp != written.timestamp:
        value = f"{current.timestamp} UTC" if current.timestamp else ""
        yield replace(_build_edit(OverrideKind.HANDED_IN, value), stamp=written.submission_id)
    for task, grade in current.tasks.items():
        yield from _list_task_edits(task, written.tasks.get(task, TaskGrade()), grade)


def _list_task_edits(task: str, written: TaskGrade, current: TaskGrade) -> Iterator[Override]:
    # The Resolve button clears this flag, and so confirms the points for the code on the screen.
    is_resolved = written.needs_review and not current.needs_review
    changes = [
        (OverrideKind.SCORE, written.manual_points, current.manual_points, written.max_points),
        (OverrideKind.EXTRA, written.extra_points, current.extra_points, None),
    ]
    for kind, old_points, new_points, max_points in changes:
        if new_points != old_points or (is_resolved and new_points is not None):
            edit = _build_edit(kind, "" if new_points is None else format_points(new_points))
            yield replace(edit, task=task, stamp=written.code_stamp, max_points=max_points)
    if current.comment != written.comment:
        edit = _build_edit(OverrideKind.COMMENT, current.comment or "")
        yield replace(edit, task=task, stamp=written.code_stamp)


def _build_edit(kind: OverrideKind, value: str) -> Override:
    return Override(kind, student="", value=value, reason=EDIT_REASON)


def merge_edits(written: SubmissionGrades, current: SubmissionGrades) -> SubmissionGrades:
    """Return the snapshot that shows the edits in `current` as seen."""
    tasks = {}
    for task, grade in current.tasks.items():
        old = written.tasks.get(task, grade)
        tasks[task] = msgspec.structs.replace(
            grade, code_stamp=old.code_stamp, max_points=old.max_points
        )
    return msgspec.structs.replace(
        current, tasks=tasks, submission_id=written.submission_id, overrides=written.overrides
    )

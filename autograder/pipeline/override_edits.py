"""Edits of exceptions.txt: those that commands ask for, and the stamps that the kit adds."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

from autograder.common.errors import KitError
from autograder.course.summaries import SummaryRow
from autograder.pipeline.roster import AssignmentRoster, build_roster, select_applicable
from autograder.scoring.calculation import StudentScore
from autograder.scoring.holds import HoldKind
from autograder.scoring.overrides import (
    ALL_STUDENTS,
    NO_CODE,
    TASK_KINDS,
    TOTAL,
    Override,
    OverrideKind,
)
from autograder.scoring.scenarios import get_default_timeline
from autograder.scoring.submissions import build_copy_id, list_distinct_ids
from autograder.scoring.times import parse_duration
from autograder.scoring.unknowns import get_submissions_stamp
from autograder.scoring.validation import validate_new_override

# As the points of a `score` or `extra` command, it removes the override.
AUTOMATIC = "auto"
MAX_LISTED_ERRORS = 10


@dataclass(frozen=True)
class Acceptance:
    """A request to accept the holds that the instructor has been shown."""

    override: Override
    # None means every kind.
    hold_kind: HoldKind | None = None


def require_valid_overrides(roster: AssignmentRoster) -> None:
    name = roster.inputs.course.overrides_path.name
    errors = [
        f"{name}, line {number}: {text}" for number, text in sorted(roster.override_errors.items())
    ]
    if errors:
        raise KitError("\n".join(errors[:MAX_LISTED_ERRORS]))


def replace_overrides(
    roster: AssignmentRoster, removed: Sequence[Override], added: Sequence[Override]
) -> AssignmentRoster:
    """Return the roster for an edited file. Nothing is saved."""
    if not removed and not added:
        return roster
    portable = []
    for override in added:
        if override.kind is not OverrideKind.SAME_AS:
            name = roster.identities.get_portable_name(override.student, override.assignment)
            override = replace(override, student=name)
        portable.append(override)
    file = roster.inputs.override_file.replace_lines(removed, portable)
    return build_roster(replace(roster.inputs, override_file=file))


def add_overrides(roster: AssignmentRoster, overrides: Iterable[Override]) -> AssignmentRoster:
    """Validate each override, and put it in place of those with the same subject.

    The stamp of a `handed-in` override, and the value of a `counts` one, can be a submission's
    number or id.
    """
    added, subjects = [], set()
    for override in overrides:
        is_removal = override.value == AUTOMATIC and override.kind in TASK_KINDS[:2]
        override = replace(override, value="0") if is_removal else override
        override = validate_new_override(override, roster.identities, roster.schema)
        if override.kind is OverrideKind.COUNTS:
            override = replace(
                override, value=find_submission_id(roster, override.student, override.value)
            )
        elif override.kind is OverrideKind.HANDED_IN:
            override = replace(
                override, stamp=find_copy_id(roster, override.student, override.stamp)
            )
        elif override.kind is OverrideKind.EXTENSION:
            _reject_repeated_extension(roster, override)
        subjects.add(override.subject)
        if not is_removal:
            added.append(override)
    removed = [each for each in roster.overrides if each.subject in subjects]
    return replace_overrides(roster, removed, added)


def find_submission_id(roster: AssignmentRoster, student_id: str, choice: str) -> str:
    """Resolve a submission's number or id. An empty `choice` means the last that counts."""
    student = roster.students.get(student_id)
    if student is None or not student.submissions:
        raise KitError(f"{student_id} has submitted nothing for {roster.inputs.assignment.name}.")
    timeline = get_default_timeline(student, roster.rules)
    if not choice:
        return (timeline.submissions or timeline.all_submissions)[-1].id
    for number, submission_id in enumerate(list_distinct_ids(timeline.all_submissions), 1):
        if choice in (str(number), submission_id):
            return submission_id
    raise KitError(
        f"{student_id} has no submission {choice}. `makemore show {student_id}` lists them."
    )


def find_copy_id(roster: AssignmentRoster, student_id: str, choice: str) -> str:
    """Like `find_submission_id`. Of several copies, it selects the LMS's."""
    archives = roster.archives_by_student.get(student_id, [])
    stamps = [build_copy_id(each.id, bool(each.metadata.person.lms)) for each in archives]
    if choice in stamps:
        return choice
    submission_id = find_submission_id(roster, student_id, choice)
    return build_copy_id(submission_id, is_from_lms=submission_id in stamps)


def _reject_repeated_extension(roster: AssignmentRoster, override: Override) -> None:
    duration = parse_duration(override.value)
    for other in roster.overrides:
        if (
            duration
            and other.subject == override.subject
            and parse_duration(other.value) == duration
        ):
            raise KitError(
                f"{override.student} already has an extension of {other.value} (exceptions.txt, "
                f"line {other.line_number}). An extension counts from the due date and replaces "
                "the earlier one, so give the new total."
            )


def stamp_submission_overrides(roster: AssignmentRoster) -> AssignmentRoster:
    """Refer to each submission by its id, which unlike its number no later import changes."""
    changes = {}
    for student in roster.students.values():
        numbers = [str(index + 1) for index in range(len(list_distinct_ids(student.submissions)))]
        for override in student.overrides if student.submissions else []:
            if override.kind is OverrideKind.HANDED_IN and not override.stamp:
                changes[override] = replace(override, stamp=find_copy_id(roster, student.id, ""))
            elif override.kind is OverrideKind.COUNTS and override.value in numbers:
                submission_id = find_submission_id(roster, student.id, override.value)
                changes[override] = replace(override, value=submission_id)
    return replace_overrides(roster, list(changes), list(changes.values()))


def get_code_stamps(score: StudentScore) -> dict[str, str]:
    """Return the stamp for an override of each task, and of the total."""
    stamps = {task: each.source.outcome.stamp for task, each in score.tasks.items()}
    return stamps | {TOTAL: get_submissions_stamp(score.timeline)} if stamps else {}


def stamp_task_overrides(
    roster: AssignmentRoster,
    scores: Mapping[str, StudentScore],
    shown_rows: Mapping[str, SummaryRow],
) -> AssignmentRoster:
    """Tie each new override of a task to the code that the instructor was last shown."""
    points_by_task = roster.rules.task_points | {TOTAL: roster.rules.max_points}
    changes = {}
    for student in roster.students.values():
        overrides = [override for override in student.overrides if override.kind in TASK_KINDS]
        stamps = get_code_stamps(scores[student.id]) if overrides else {}
        if student.id in shown_rows:
            stamps |= shown_rows[student.id].stamps
        for override in overrides:
            stamped = replace(override, stamp=override.stamp or stamps.get(override.task, ""))
            if (
                stamped.stamp
                and override.kind is OverrideKind.SCORE
                and override.max_points is None
            ):
                stamped = replace(stamped, max_points=points_by_task[override.task])
            if stamped != override:
                changes[override] = stamped
    return replace_overrides(roster, list(changes), list(changes.values()))


def apply_acceptances(
    roster: AssignmentRoster,
    scores: Mapping[str, StudentScore],
    shown_rows: Mapping[str, SummaryRow],
    requested: Acceptance | None,
) -> AssignmentRoster:
    """Write one `accept` line for each shown hold that `requested`, or a typed line, covers."""
    typed = [
        override
        for override in select_applicable(roster.overrides, roster.inputs.assignment)
        if override.kind is OverrideKind.ACCEPT and not override.stamp
        if override.student == ALL_STUDENTS or override.student in scores
    ]
    acceptances = list(map(Acceptance, typed))
    if requested:
        override = validate_new_override(requested.override, roster.identities, roster.schema)
        if override.student not in (ALL_STUDENTS, *scores):
            raise KitError(f"{override.student} has no score in {override.assignment} to accept.")
        acceptances.append(replace(requested, override=override))
    added = []
    for acceptance in acceptances:
        override = acceptance.override
        lines = []
        for student_id in scores if override.student == ALL_STUDENTS else [override.student]:
            shown_holds = shown_rows[student_id].holds if student_id in shown_rows else []
            shown_stamps = {hold.stamp for hold in shown_holds}
            for hold in scores[student_id].holds:
                is_selected = hold.kind.is_acceptable and acceptance.hold_kind in (None, hold.kind)
                if is_selected and hold.stamp in shown_stamps:
                    lines.append(replace(override, student=student_id, stamp=hold.stamp))
        if not lines and override.line_number and override.student != ALL_STUDENTS:
            lines = [replace(override, stamp=NO_CODE)]
        added += lines
    return replace_overrides(roster, typed, added)


def list_carried_acceptances(
    roster: AssignmentRoster,
    scores: Mapping[str, StudentScore],
    shown_rows: Mapping[str, SummaryRow],
) -> tuple[list[Override], list[Override]]:
    """Return the `accept` lines of an earlier release, and their replacements with new stamps.

    An acceptance carries over if accepting the present holds gives the score that it gave.
    """
    removed, added = [], []
    for student_id, score in scores.items():
        row = shown_rows.get(student_id)
        overrides = roster.students[student_id].get_overrides(OverrideKind.ACCEPT)
        is_upgraded = row is not None and row.inputs is None and row.score is not None
        if row and is_upgraded and overrides and score.holds and score.default_score == row.score:
            removed += overrides
            holds = [hold for hold in score.holds if hold.kind.is_acceptable]
            added += [replace(overrides[-1], stamp=hold.stamp) for hold in holds]
    return removed, added

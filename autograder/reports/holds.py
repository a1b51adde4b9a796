"""Describing holds to the instructor, with the commands that settle them."""

import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from autograder.common.text import format_list
from autograder.course.summaries import SummaryRow
from autograder.scoring.holds import Hold, HoldKind
from autograder.scoring.overrides import ALL_STUDENTS

# For each kind: any other way to settle it, and what accepting it means.
ADVICE = {
    HoldKind.IDENTITY: (
        "If the work is another student's, join the two with `makemore adjust same-as`.",
        "To give the score to the student shown",
    ),
    HoldKind.MISSING_SUBMISSION: (
        "Download the submissions again, and grade them.",
        "To count only what is here, which is right if the same files were sent again",
    ),
    HoldKind.CONFLICT: ("Delete the lines that are wrong.", "To use the last of them"),
    HoldKind.ORDER: (
        "`makemore show` lists the submissions, and `makemore adjust counts` picks the last.",
        "To count them in the order of their import",
    ),
    HoldKind.TIME: ("", "To assume the earliest possible time"),
    HoldKind.TIMEZONE: (
        'Put a line such as timezone = "America/New_York" at the top of course.toml.',
        "To count every day as 24 hours",
    ),
    HoldKind.GRADER_FAULT: ("Remove the cause, and grade again.", "To give those tasks no points"),
    HoldKind.UNEVALUATED: (
        "Remove the cause and grade again, or score those tasks by hand.",
        "To take the checks' result as it stands",
    ),
    HoldKind.OUTDATED_OVERRIDE: (
        "Mark it again in the formgrader, or with `makemore adjust`.",
        "To keep the points that were given by hand",
    ),
}


@dataclass(frozen=True)
class CommandContext:
    """What a printed command needs in order to run as it is."""

    assignment_name: str
    task_points: Mapping[str, float]
    course_path: str
    times_path: str
    is_unconfined: bool = False

    def format_command(self, *words: str) -> str:
        options = "--assignment", self.assignment_name, "--course", self.course_path
        return shlex.join(["makemore", *words, *options])


@dataclass(frozen=True)
class Remedy:
    text: str
    # Empty if `text` describes something other than a command.
    command: str = ""


@dataclass(frozen=True)
class HoldGroup:
    """The holds of one kind."""

    # By reason, the students who are held for it.
    rows_by_reason: dict[str, list[SummaryRow]]
    remedies: list[Remedy]


def format_hold_reason(hold: Hold) -> str:
    return f"{hold.reason} ({format_list(hold.tasks)})" if hold.tasks else hold.reason


def format_score_range(row: SummaryRow) -> str:
    """Describe what a held score can be."""
    if row.score_range is None or row.default_score is None:
        return ""
    return f"{row.score_range[0]:g} to {row.score_range[1]:g}, {row.default_score:g} as it stands"


def group_holds(rows: Sequence[SummaryRow], context: CommandContext) -> list[HoldGroup]:
    groups = []
    for kind in HoldKind:
        holds = [(row, hold) for row in rows for hold in row.holds if hold.kind is kind]
        rows_by_reason: dict[str, list[SummaryRow]] = {}
        for row, hold in holds:
            rows_by_reason.setdefault(format_hold_reason(hold), []).append(row)
        if holds:
            groups.append(HoldGroup(rows_by_reason, _list_remedies(holds, context)))
    return groups


def _list_remedies(
    holds: Sequence[tuple[SummaryRow, Hold]], context: CommandContext
) -> list[Remedy]:
    first_row, first_hold = holds[0]
    kind = first_hold.kind
    if kind is HoldKind.NOT_GRADED:
        options = ["--unconfined"] if context.is_unconfined else []
        return [Remedy("To grade it:", context.format_command("grade", *options))]
    if kind is HoldKind.UNMARKED:
        task = first_hold.tasks[0]
        points = f"{context.task_points[task]:g}"
        words = "adjust", "score", first_row.student_id, task, points, "--reason", "Marked"
        text = "Mark the answers in the formgrader, or one at a time. To give this one full points:"
        return [Remedy(text, context.format_command(*words))]
    alternative, meaning = ADVICE[kind]
    remedy = Remedy(alternative)
    if kind is HoldKind.TIME:
        command = context.format_command(
            "adjust", "times", context.times_path, "--reason", "Looked up"
        )
        text = f"Enter the true times in {context.times_path}, and then run:"
        remedy = Remedy(text, command)
    is_one_student = all(row is first_row for row, _ in holds)
    student = first_row.student_id if is_one_student else ALL_STUDENTS
    command = context.format_command(
        "adjust", "accept", student, "--hold", kind, "--reason", "Reviewed"
    )
    return [remedy, Remedy(f"{meaning}:", command)]

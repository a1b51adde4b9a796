"""grades.csv: one row for each student, and one column for each task."""

from collections.abc import Collection, Sequence

from autograder.common.text import escape_formula
from autograder.lms.table import encode_csv
from autograder.reports.holds import format_hold_reason
from autograder.reports.student_report import StudentReport

LEADING_COLUMNS = ("student", "name", "score", "max_score", "late_penalty", "attention")
TRAILING_COLUMNS = ("state", "handed_in", "late")


def render_grades_csv(tasks: Collection[str], reports: Sequence[StudentReport]) -> bytes:
    """A score is empty, not zero, for a student who is held, is excused or submitted nothing."""
    rows: list[Sequence[str]] = [[*LEADING_COLUMNS, *tasks, *TRAILING_COLUMNS]]
    for report in reports:
        summary = report.summary
        hold_reasons = [f"Held: {format_hold_reason(hold)}" for hold in summary.holds]
        rows.append(
            [
                escape_formula(report.id),
                escape_formula(report.name),
                *map(_format_number, [report.score, report.max_points, summary.penalty]),
                escape_formula(" ".join([*hold_reasons, *summary.notices])),
                *(_format_number(summary.task_points.get(task)) for task in tasks),
                summary.state,
                report.submission_time,
                report.lateness,
            ]
        )
    return encode_csv(rows)


def _format_number(value: float | None) -> str:
    return "" if value is None else f"{value:.10g}"

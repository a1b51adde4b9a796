"""Submission times for a whole class in one CSV, and the template that lists the unknown ones."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from autograder.common.errors import KitError
from autograder.common.storage import write_atomically
from autograder.common.text import escape_formula
from autograder.lms.persons import normalize_text
from autograder.lms.table import Rows, encode_csv, read_table
from autograder.scoring.calculation import StudentScore
from autograder.scoring.holds import HoldKind
from autograder.scoring.overrides import Override, OverrideKind

TIMES_FILE = "times.csv"
# The first of these titles that the file has is used.
STUDENT_TITLES = (
    "student",
    "student id",
    "id",
    "login",
    "username",
    "email",
    "email address",
    "name",
)
TIME_TITLES = ("time", "handed in", "timestamp", "submitted", "submitted at", "submission time")
SUBMISSION_TITLE = "submission"


def read_times(path: Path, assignment_name: str, reason: str) -> list[Override]:
    """Return a `handed-in` override for each row that has a time."""
    table = read_table(path.read_bytes(), _find_header)
    if table is None:
        raise KitError(f"{path} needs a header with the columns student and time.")
    titles = _normalize_titles(table.header)
    student_column, time_column = (
        titles.index(next(title for title in choices if title in titles))
        for choices in (STUDENT_TITLES, TIME_TITLES)
    )
    overrides = []
    for cells in table.rows:
        time = " ".join(cells[time_column].split())
        number = cells[titles.index(SUBMISSION_TITLE)] if SUBMISSION_TITLE in titles else ""
        number = number.strip().removesuffix(".0")
        student = cells[student_column].strip().removeprefix("'")
        if time:
            kind = OverrideKind.HANDED_IN
            overrides.append(Override(kind, student, assignment_name, "", time, reason, number))
    return overrides


def write_times_template(
    path: Path, scores: Mapping[str, StudentScore], names: Mapping[str, str]
) -> None:
    """List each submission that is held for its time. Times already entered in `path` are kept."""
    entered_times = {}
    try:
        with suppress(FileNotFoundError):
            entered_times = {
                (each.student, each.stamp): each.value for each in read_times(path, "", "")
            }
    except KitError:
        return  # `adjust times` reports what is wrong with the instructor's edit.
    rows = []
    for student_id, score in scores.items():
        for hold in score.holds:
            if hold.kind is HoldKind.TIME:
                number = str(score.timeline.get_number(hold.submission_id))
                time = entered_times.get((student_id, number), "")
                rows.append(
                    [escape_formula(student_id), escape_formula(names[student_id]), number, time]
                )
    if rows:
        write_atomically(path, encode_csv([["student", "name", SUBMISSION_TITLE, "time"], *rows]))
    elif not entered_times:
        path.unlink(missing_ok=True)


def _normalize_titles(header: Sequence[str]) -> list[str]:
    return [normalize_text(title.replace("_", " ").replace("-", " ")) for title in header]


def _find_header(rows: Rows) -> int | None:
    for index, row in enumerate(rows):
        titles = set(_normalize_titles(row))
        if not titles.isdisjoint(STUDENT_TITLES) and not titles.isdisjoint(TIME_TITLES):
            return index
    return None

"""Moodle: its bulk download, its offline grading worksheet, and its feedback zip."""

import html
import math
import re
import unicodedata
from collections.abc import Mapping, Sequence
from datetime import UTC
from functools import cache

from autograder.common.errors import KitError
from autograder.lms.metadata import (
    ArrivalEvidence,
    Interval,
    SubmissionMetadata,
    SubmissionStatus,
)
from autograder.lms.persons import Person, Submitter, normalize_text
from autograder.lms.protocol import FEEDBACK_PAGE_NAME, Feedback, FileLabel, LmsAdapter
from autograder.lms.sheets import (
    GradeSheet,
    RowMatch,
    SheetRequest,
    SheetRow,
    format_column_choices,
)
from autograder.lms.table import NUMBER, Rows, Table, read_table

NAME = "moodle"

FILE_NAME = re.compile(
    r"(?P<name>.*?)(?:_(?P<number>[0-9]{1,20})?)?_assignsubmission_[a-z0-9]+(?:_(?P<file>.*))?",
    re.DOTALL,
)
# Moodle removes these characters from the names in a download.
FORBIDDEN_IN_FILE_NAME = re.compile(r"""[&<>"`|':\\/]""")

# The word for "Participant", and a number.
IDENTIFIER = re.compile(r"([^\d,;\t]+)([0-9]+)")
EMAIL_ADDRESS = re.compile(r"[^@\s]+@[^@\s]+")
LOGIN_COLUMNS = ("Email address", "Username", "ID number")
ENGLISH_TITLES = {"identifier", "full name", "grade", "maximum grade"}
REQUIRED_COLUMNS = ("Identifier", "Grade", "Last modified (grade)")
UNIT_SECONDS = {"year": 365 * 86_400, "day": 86_400, "hour": 3600, "min": 60, "sec": 1}
KIT_COMMENT = re.compile(r"\[Autograder: [^\]]*\]")


class MoodleAdapter(LmsAdapter):
    name = NAME
    title = "Moodle"
    has_name_marker = True
    has_assignment_scoped_ids = True
    has_server_file_times = True
    sheet_description = "a Moodle grading worksheet (columns Identifier, ..., Grade)"
    grade_upload_instructions = (
        "In Moodle, upload the grades first and the feedback zip second. On the form for the "
        "grades, tick the box that allows updating records that were modified more recently in "
        "Moodle. Without it Moodle can skip regraded rows, and does not say so."
    )

    def parse_file_names(self, names: Sequence[str]) -> dict[str, FileLabel]:
        labels = {}
        for match in filter(None, map(FILE_NAME.fullmatch, names)):
            # macOS stores accents decomposed.
            name = unicodedata.normalize("NFC", match["name"])
            submitter = Submitter(name, NAME, match["number"] or "")
            labels[match.string] = FileLabel(submitter, match["file"] or "")
        return labels

    def get_identity_problem(self, metadata: SubmissionMetadata) -> str:
        if metadata.person.lms_id:
            return ""
        return "Everyone who is in no team shares this one submission of Moodle's default team."

    def get_arrival_evidence(
        self, metadata: SubmissionMetadata, status: SubmissionStatus | None
    ) -> ArrivalEvidence:
        sequence = None
        if metadata.file_time:
            sequence = NAME, metadata.file_time.replace(tzinfo=UTC).timestamp()
        lateness = self.parse_lateness(status)
        if status and lateness:
            return ArrivalEvidence(
                "Moodle's worksheet does not settle how late it is by the course's due date.",
                reported_lateness=lateness,
                reported_time=status.modified,
                has_lms_extension="extension granted" in status.text,
                sequence=sequence,
            )
        notice = ""
        explanation = (
            "Moodle's download has no times. `makemore export` reads that of the last submission "
            "from a current grading worksheet in English."
        )
        if status and status.text.startswith("draft"):
            notice = explanation = "Moodle lists this as a draft, which was never submitted."
        return ArrivalEvidence(
            explanation, reported_lateness=Interval(0, math.inf), sequence=sequence, notice=notice
        )

    def parse_lateness(self, status: SubmissionStatus | None) -> Interval | None:
        if status is None or not status.text.startswith("submitted"):
            return None
        parts = [part for part in status.text.split(" - ") if part.rstrip(" -").endswith(" late")]
        if not parts:
            return Interval(0, 0)
        amounts = re.findall(rf"([0-9]{{1,6}}) ({'|'.join(UNIT_SECONDS)})", parts[0])
        if not amounts:
            return Interval(1, math.inf)
        # Moodle rounds down to its largest unit and the next.
        seconds = sum(int(count) * UNIT_SECONDS[unit] for count, unit in amounts)
        units = list(UNIT_SECONDS)
        smallest_unit = units[min(units.index(amounts[0][1]) + 1, len(units) - 1)]
        return Interval(seconds + 1, seconds + UNIT_SECONDS[smallest_unit])

    def read_sheet(self, data: bytes, request: SheetRequest) -> GradeSheet | None:
        table = read_table(data, _find_header)
        if table is None:
            return None
        if _is_english(table.header):
            return _build_english_sheet(table, request.column)
        return _build_translated_sheet(table, request.column)

    def match_rows(self, sheet: GradeSheet, person: Person) -> RowMatch:
        # A team's directory has the group's id, which can equal some participant's number.
        name_key = _build_name_key(person.name)
        id_rows = sheet.find_rows("id", person.lms_id)
        for row in id_rows:
            anonymous_name = row.cells[0].strip().removesuffix(row.lms_id)
            if name_key in (_build_name_key(row.name), _build_name_key(anonymous_name)):
                return RowMatch(id_rows)
        team_rows = [row for row in sheet.rows if name_key in map(_build_team_key, row.team_names)]
        if team_rows:
            return RowMatch(team_rows, team_name=person.name)
        if sheet.has_team_column or not _is_english(sheet.table.header):
            return RowMatch()
        # The student has been renamed since the download.
        return RowMatch(id_rows)

    def get_rejection_reason(self, row: SheetRow, cell: str, grade: float | None) -> str:
        if row.is_locked:
            return "the grade is locked in Moodle"
        if grade is not None and not 0 <= grade <= (row.maximum or math.inf):
            return f"Moodle takes no grade outside 0 to {row.maximum:g}, and theirs is {grade:g}"
        return ""

    def get_grade_warning(self, grade: float) -> str:
        if grade == 0:
            return (
                "Moodle 5.3 ignores a grade of 0 in a worksheet, so check it, or enter it by hand"
            )
        return ""

    def merge_comment(self, cell: str, comment: str) -> str:
        return f"{KIT_COMMENT.sub('', cell).strip()} [Autograder: {html.escape(comment)}]".strip()

    def package_feedback(
        self, person: Person, attachments: Mapping[int, str], feedback: Feedback
    ) -> tuple[str, bytes] | None:
        if not person.lms_id:
            return None
        name = " ".join(re.findall(r"[^\W_]+", person.name))
        return f"{name}_{person.lms_id}_assignsubmission_file/{FEEDBACK_PAGE_NAME}", feedback.html


def _build_name_key(name: str) -> str:
    """Return a key that is equal for a name in a worksheet and its form in a download."""
    return normalize_text(FORBIDDEN_IN_FILE_NAME.sub("", name).replace("_", " "))


@cache
def _build_team_key(name: str) -> str:
    """Like `_build_name_key`. Moodle also escapes a team's name for HTML in a download."""
    return _build_name_key(html.escape(name, quote=False))


def _is_english(header: list[str]) -> bool:
    # One title is not enough, since other languages share some words.
    return len(ENGLISH_TITLES.intersection(map(normalize_text, header))) > 1


def _find_header(rows: Rows) -> int | None:
    for index, row in enumerate(rows):
        if _is_english(row):
            return index
    # In any language, each row below the header starts with an identifier of its own.
    index = len(rows) - 1
    while index >= 0 and IDENTIFIER.fullmatch(rows[index][0].strip()):
        index -= 1
    identifiers = [row[0] for row in rows[index + 1 :]]
    if index < 0 or not identifiers or len(set(identifiers)) < len(identifiers):
        return None
    header = rows[index]
    # Titles such as max_score come from a program's export, never from a translation.
    has_field_names = any("_" in title for title in header)
    if len(header) < 4 or not all(map(str.strip, header[:4])) or has_field_names:
        return None
    return index


def _build_english_sheet(table: Table, requested_column: str | None) -> GradeSheet:
    for title in REQUIRED_COLUMNS:
        if table.find_column(title) is None:
            raise KitError(
                f"Moodle cannot import a worksheet without the column {title!r}. "
                "Download the grading worksheet again."
            )
    if table.find_column("Scale") is not None:
        raise KitError("This Moodle assignment is graded on a scale. Set its grade type to Point.")
    if requested_column is not None and normalize_text(requested_column) != "grade":
        raise KitError(
            f"Moodle reads grades from 'Grade', not {requested_column!r}. Leave out --column."
        )
    find_column = cache(table.find_column)

    def get_cell(cells: list[str], title: str) -> str:
        column = find_column(title)
        return "" if column is None else cells[column].strip()

    rows = []
    for cells in table.rows:
        identifier = get_cell(cells, "Identifier")
        status_text = normalize_text(get_cell(cells, "Status"))
        status = None
        # A reopened attempt's row describes the new attempt, which no download contains.
        if status_text.startswith(("submitted", "draft")):
            status = SubmissionStatus(status_text, get_cell(cells, "Last modified (submission)"))
        rows.append(
            SheetRow(
                cells,
                _parse_participant_id(identifier),
                get_cell(cells, "Full name") or identifier,
                [get_cell(cells, title) for title in LOGIN_COLUMNS],
                table.parse_maximum(get_cell(cells, "Maximum grade")),
                team_names=[get_cell(cells, "Group")],
                is_locked=normalize_text(get_cell(cells, "Grade can be changed")) == "no",
                has_submitted=status_text.startswith("submitted"),
                status=status,
            )
        )
    if len({row.maximum for row in rows}) > 1:
        raise KitError("Maximum grade differs from row to row. Download the worksheet again.")
    grade_columns = table.find_columns(("Grade", "Maximum grade"))
    table.restore_decimal_points(grade_columns)
    return GradeSheet(
        NAME,
        table,
        grade_columns[0],
        rows,
        upload_columns=list(range(len(table.header))),
        comment_column=find_column("Feedback comments"),
        has_team_column=find_column("Group") is not None,
    )


def _build_translated_sheet(table: Table, requested_column: str | None) -> GradeSheet:
    grade_column = _select_translated_column(table, requested_column)
    detail_columns = range(2, grade_column)
    email_columns = [
        index
        for index in detail_columns
        if all(EMAIL_ADDRESS.fullmatch(cells[index].strip()) for cells in table.rows)
    ]
    rows = [
        SheetRow(
            cells,
            _parse_participant_id(cells[0]),
            cells[1].strip(),
            [cells[index] for index in email_columns],
            table.parse_maximum(cells[grade_column + 1]),
            team_names=[cells[index] for index in detail_columns],
        )
        for cells in table.rows
    ]
    table.restore_decimal_points((grade_column, grade_column + 1))
    table.notes.append(
        f"The headers are not in English, so {table.header[grade_column + 1]!r} was taken as the "
        "maximum grade, and locked grades could not be detected."
    )
    return GradeSheet(NAME, table, grade_column, rows, list(range(len(table.header))))


def _select_translated_column(table: Table, requested_column: str | None) -> int:
    """Find the grade column. The next column is the maximum, which is the same in every row."""
    candidates = []
    for index in range(1, len(table.header) - 1):
        next_values = {cells[index + 1].strip() for cells in table.rows}
        if len(next_values) == 1 and NUMBER.fullmatch(next_values.pop()):
            candidates.append(index)
    if not candidates:
        raise KitError(
            "This looks like a Moodle worksheet with translated headers, but no column holds "
            "the maximum grade. Switch Moodle to English and download the worksheet again."
        )
    matches = []
    for index in candidates:
        if requested_column is None:
            is_match = all(NUMBER.fullmatch(cells[index].strip() or "0") for cells in table.rows)
        else:
            is_match = normalize_text(table.header[index]) == normalize_text(requested_column)
        if is_match:
            matches.append(index)
    if len(matches) != 1:
        raise KitError(
            "This looks like a Moodle worksheet with translated headers, and its grade column "
            f"is not clear. {format_column_choices(table, candidates)}"
        )
    return matches[0]


def _parse_participant_id(identifier: str) -> str:
    match = IDENTIFIER.fullmatch(identifier.strip())
    if not match:
        raise KitError(
            f"The worksheet has a row whose identifier is {identifier!r}, not like "
            "'Participant 123'. Remove the row, or download the worksheet again."
        )
    return match[2]


ADAPTER = MoodleAdapter()

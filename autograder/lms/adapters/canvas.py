"""Canvas: its bulk download, its gradebook CSV, and Re-Upload Submissions."""

import io
import math
import re
import statistics
import tarfile
import unicodedata
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

from autograder.common.errors import KitError
from autograder.common.storage import build_zip
from autograder.curriculum.notebooks import build_text_cell, serialize_notebook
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
from autograder.lms.table import Rows, Table, read_table

NAME = "canvas"

ATTACHMENT_AND_FILE = r"(?:_(?P<attachment>[0-9]{1,20})|(?=_(?:text|link)\.html\Z))_(?P<file>.+)"
# What follows the student's name. It is a lookahead, so that matches can overlap.
NAME_SUFFIX = re.compile(
    rf"(?=(?P<late>_LATE|_late)?_(?P<user>[0-9]{{1,20}}){ATTACHMENT_AND_FILE})", re.DOTALL
)
ANONYMOUS_FILE_NAME = re.compile(
    rf"(?P<late>LATE_|late_)?(?P<name>anon_[A-Za-z0-9]+){ATTACHMENT_AND_FILE}", re.DOTALL
)
INVALID_NAME_CHARACTER = re.compile(r"[\sA-Z.]")
MAX_NAME_LENGTH = 300
MIN_TYPICAL_ID_LENGTH = 3
TEXT_ENTRY_NAMES = ("text.html", "link.html")

LOGIN_COLUMNS = ("SIS User ID", "SIS Login ID")
NAME_COLUMNS = ("Student", "LastName", "FirstName")
IDENTITY_COLUMNS = (
    *NAME_COLUMNS,
    "ID",
    *LOGIN_COLUMNS,
    "Integration ID",
    "Root Account",
    "Section",
)
ASSIGNMENT_ID_SUFFIX = re.compile(r"\s*\([0-9]+\)$")
TOTAL_TITLE = re.compile(r"(current|final) (score|points|grade)$")
PASS_FAIL_VALUES = ("complete", "incomplete")
# The account behind Canvas's Student View.
TEST_STUDENT_NAME = "student, test"


class CanvasAdapter(LmsAdapter):
    name = NAME
    title = "Canvas"
    sheet_description = "a Canvas gradebook export (columns Student, ID, ...)"
    excused_value = "EX"
    feedback_upload_instructions = (
        "In Canvas, give the feedback zip to the assignment's Re-Upload Submissions, once: each "
        "upload adds comments."
    )

    def parse_file_names(self, names: Sequence[str]) -> dict[str, FileLabel]:
        # An anonymous id is no user id, even if it is all digits, so it is not an `lms_id`.
        anonymous_labels = {}
        candidates = {}
        for name in names:
            if match := ANONYMOUS_FILE_NAME.fullmatch(name):
                anonymous_labels[name] = _build_label(Submitter(match["name"], NAME), match)
            if labels := _list_possible_labels(name):
                candidates[name] = labels
        # Grading is anonymous for all students or for none, so a single "anon" is a name.
        if len(anonymous_labels) > len(candidates.keys() - anonymous_labels.keys()):
            return anonymous_labels
        return _select_labels(candidates)

    def may_be_team(self, person: Person, sheet_name: str) -> bool:
        # A group's files have the group's name and the id of one member, chosen anew each time.
        # Letters are sorted, since the sheet can have the first name first or last.
        return sorted(_build_file_name_part(sheet_name)) != sorted(person.name)

    def get_arrival_evidence(
        self, metadata: SubmissionMetadata, status: SubmissionStatus | None
    ) -> ArrivalEvidence:
        lateness = Interval(1, math.inf) if metadata.is_marked_late else Interval(0, 0)
        # Attachment ids increase with time.
        sequence = (NAME, max(metadata.attachments)) if metadata.attachments else None
        return ArrivalEvidence(
            "Canvas marks it late, with no time.", reported_lateness=lateness, sequence=sequence
        )

    def read_sheet(self, data: bytes, request: SheetRequest) -> GradeSheet | None:
        table = read_table(data, _find_header)
        return _build_sheet(table, request) if table else None

    def get_submitter(self, row: SheetRow) -> Submitter:
        return Submitter(_build_file_name_part(row.name), NAME, row.lms_id)

    def match_rows(self, sheet: GradeSheet, person: Person) -> RowMatch:
        if not person.lms_id:
            return RowMatch(failure_reason="an anonymous download does not say who they are")
        rows = sheet.find_rows("id", person.lms_id)
        is_group = rows and all(self.may_be_team(person, row.name) for row in rows)
        return RowMatch(rows, team_name=person.name if is_group else "")

    def get_rejection_reason(self, row: SheetRow, cell: str, grade: float | None) -> str:
        if normalize_text(cell) == "n/a":
            return "the assignment is not assigned to them, and Canvas would discard a grade (N/A)"
        return ""

    def package_feedback(
        self, person: Person, attachments: Mapping[int, str], feedback: Feedback
    ) -> tuple[str, bytes] | None:
        # Canvas matches by the numbers, so the name before them must contain none.
        letters = "".join(filter(str.isalpha, person.name.lower())) or "student"
        prefix = f"{letters}_{person.lms_id}" if person.lms_id else person.name
        for suffix, encode_feedback in FEEDBACK_ENCODERS.items():
            for attachment_id, file_name in attachments.items():
                if file_name.lower().endswith(suffix):
                    return f"{prefix}_{attachment_id}_feedback{suffix}", encode_feedback(feedback)
        return None


def _build_file_name_part(student_name: str) -> str:
    return re.sub(r"\W", "", student_name.lower())


def _build_label(submitter: Submitter, match: re.Match[str]) -> FileLabel:
    is_text_entry = match["file"] in TEXT_ENTRY_NAMES
    return FileLabel(
        submitter,
        match["file"],
        is_marked_late=bool(match["late"]),
        attachment_id=int(match["attachment"]) if match["attachment"] else None,
        skip_reason="a text or link entry, which is not graded" if is_text_entry else "",
    )


# A label, with the digits of its user id and attachment id as they were written.
type Candidate = tuple[FileLabel, list[str]]


def _list_possible_labels(file_name: str) -> list[Candidate]:
    """Parse a name in every way, since the student's name and the file's can contain numbers."""
    candidates = []
    for match in NAME_SUFFIX.finditer(file_name):
        name = file_name[: match.start()]
        if len(name) > MAX_NAME_LENGTH or INVALID_NAME_CHARACTER.search(name):
            break
        if not name.endswith("_late"):
            # macOS stores accents decomposed.
            submitter = Submitter(unicodedata.normalize("NFC", name), NAME, match["user"])
            numbers = [number for number in (match["user"], match["attachment"]) if number]
            candidates.append((_build_label(submitter, match), numbers))
    return candidates


def _select_labels(candidates: Mapping[str, list[Candidate]]) -> dict[str, FileLabel]:
    """Choose each name's most plausible label, using the other names of the download."""
    certain_ids = [each[0][0].attachment_id for each in candidates.values() if len(each) == 1]
    median_id = statistics.median_low(list(filter(None, certain_ids)) or [0])
    pair_counts = Counter(tuple(numbers) for each in candidates.values() for _, numbers in each)
    criteria: list[Callable[[FileLabel, list[str]], object]] = [
        # The attachment ids of one assignment lie close together.
        lambda label, _: median_id / 2 <= (label.attachment_id or -1) < median_id * 2,
        # No two files have the same ids, as lab_1_2_red and lab_1_2_blue would.
        lambda _, numbers: pair_counts[tuple(numbers)] == 1,
        lambda _, numbers: not any(number.startswith("0") for number in numbers),
        lambda _, numbers: min(map(len, numbers)) >= MIN_TYPICAL_ID_LENGTH,
        lambda label, _: label.is_marked_late,
        lambda label, _: label.attachment_id is not None,
    ]
    labels = {}
    for name, remaining in candidates.items():
        for criterion in criteria:
            remaining = [each for each in remaining if criterion(*each)] or remaining
        labels[name] = replace(remaining[0][0], is_ambiguous=len(remaining) > 1)
    return labels


def _find_header(rows: Rows) -> int | None:
    for index, row in enumerate(rows):
        titles = set(map(normalize_text, row))
        if "id" in titles and not titles.isdisjoint(["student", "lastname"]):
            return index
    return None


def _build_sheet(table: Table, request: SheetRequest) -> GradeSheet:
    identity_columns = table.find_columns(IDENTITY_COLUMNS)
    is_ordered = identity_columns == list(range(len(identity_columns)))
    if not is_ordered or table.find_column("Section") is None:
        raise KitError(
            "Canvas imports a sheet only if it starts with the columns Student, ID, any SIS "
            "columns and Section, in that order. Export the gradebook again."
        )
    id_column = len(table.find_columns(NAME_COLUMNS))
    login_columns = table.find_columns(LOGIN_COLUMNS)
    points_row = [""] * len(table.header)
    preamble_rows, rows = [], []
    for cells in table.rows:
        name = ", ".join(filter(None, map(str.strip, cells[:id_column])))
        user_id = cells[id_column].strip()
        if not user_id and "points possible" in normalize_text(name):
            points_row = cells
        if cells is points_row or not (name or user_id):
            preamble_rows.append(cells)
        elif not re.fullmatch("[0-9]*", user_id):
            raise KitError(
                f"The ID of {cells[0]!r} is {user_id!r}, not a whole number; a spreadsheet may "
                "have reformatted it. Export the gradebook again."
            )
        elif normalize_text(name) != TEST_STUDENT_NAME:
            logins = [cells[index] for index in login_columns]
            rows.append(SheetRow(cells, user_id, name, logins, maximum=None))

    grade_columns = range(len(identity_columns), len(table.header))
    editable_columns = [
        index
        for index in grade_columns
        if not TOTAL_TITLE.search(normalize_text(table.header[index]))
        and "read only" not in normalize_text(points_row[index])
    ]
    column = _select_column(table, rows, editable_columns, request)
    if any(normalize_text(row.cells[column]) in PASS_FAIL_VALUES for row in rows):
        raise KitError(
            f"The column {table.header[column]!r} is graded complete/incomplete, and Canvas would "
            "turn any score above 0 into complete. In Canvas, set the assignment to display its "
            "grade as points, and export the gradebook again."
        )
    maximum = table.parse_maximum(points_row[column])
    for row in rows:
        row.maximum = maximum
    table.restore_decimal_points(grade_columns)
    # Canvas treats every cell of an upload as a change, so an upload has only one assignment.
    return GradeSheet(NAME, table, column, rows, [*identity_columns, column], preamble_rows)


def _select_column(
    table: Table, rows: list[SheetRow], editable_columns: list[int], request: SheetRequest
) -> int:
    if not editable_columns:
        raise KitError(
            "The sheet has no assignment column. Publish the assignment in Canvas and export "
            "the gradebook again."
        )
    titles = {index: table.header[index] for index in editable_columns}
    # A column with no id, such as Notes, is not an assignment.
    assignment_columns = [index for index in titles if ASSIGNMENT_ID_SUFFIX.search(titles[index])]
    assignment_columns = assignment_columns or editable_columns
    requested = request.assignment if request.column is None else request.column
    matches = _find_columns_by_title(titles, requested)
    if request.column is None:
        previous = [index for index in titles if titles[index] in request.previous_columns]
        matches = previous if len(previous) == 1 else matches
        if not matches and request.accepts_any_title and len(assignment_columns) == 1:
            return _select_only_column(table, rows, assignment_columns[0], requested)
    if len(matches) != 1:
        quantity = "More than one" if matches else "No"
        choices = format_column_choices(table, matches or assignment_columns)
        raise KitError(f"{quantity} assignment column is named {requested!r}. {choices}")
    return matches[0]


def _select_only_column(table: Table, rows: list[SheetRow], column: int, assignment: str) -> int:
    if any(normalize_text(row.cells[column]) not in ("", "n/a") for row in rows):
        raise KitError(
            f"No column is named {assignment!r}, and the sheet's only assignment already holds "
            f"grades. {format_column_choices(table, [column])}"
        )
    table.notes.append(
        f"No column is named {assignment!r}, so the sheet's only assignment, "
        f"{table.header[column]!r}, was filled."
    )
    return column


def _find_columns_by_title(titles: Mapping[int, str], requested: str) -> list[int]:
    """Return the columns that match under the strictest comparison that matches any."""
    short_titles = {index: ASSIGNMENT_ID_SUFFIX.sub("", title) for index, title in titles.items()}
    comparisons: list[tuple[Mapping[int, str], Callable[[str], object]]] = [
        (titles, normalize_text),
        (short_titles, normalize_text),
        (short_titles, _split_title),
    ]
    for texts, build_key in comparisons:
        if matches := [index for index in texts if build_key(texts[index]) == build_key(requested)]:
            return matches
    return []


def _split_title(title: str) -> list[str]:
    """Split into letters and numbers, so that hw1 equals "HW 1" but hw11 is not "HW 1.1"."""
    return re.findall(r"[^\W\d_]|\d+", normalize_text(title))


def _encode_as_tar(feedback: Feedback) -> bytes:
    buffer, member = io.BytesIO(), tarfile.TarInfo(FEEDBACK_PAGE_NAME)
    member.size = len(feedback.html)
    with tarfile.open(fileobj=buffer, mode="w:gz") as archive:
        archive.addfile(member, io.BytesIO(feedback.html))
    return buffer.getvalue()


def _encode_as_comments(feedback: Feedback) -> bytes:
    return "".join(f"# {line}".rstrip() + "\n" for line in feedback.text.splitlines()).encode()


# Canvas returns a file under the name of the student's own, so it must have that file's type.
# The best types come first. A notebook's raw cell is neither run nor rendered.
FEEDBACK_ENCODERS: dict[str, Callable[[Feedback], bytes]] = {
    ".zip": lambda feedback: build_zip({FEEDBACK_PAGE_NAME: feedback.html}),
    ".html": lambda feedback: feedback.html,
    ".ipynb": lambda feedback: serialize_notebook([build_text_cell(feedback.text, "raw")]).encode(),
    ".py": _encode_as_comments,
    ".txt": lambda feedback: feedback.text.encode(),
    ".gz": _encode_as_tar,
    ".tgz": _encode_as_tar,
}

ADAPTER = CanvasAdapter()

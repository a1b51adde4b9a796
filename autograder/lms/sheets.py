"""The parts that the grade sheets of all LMSs have in common."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from autograder.lms.metadata import SubmissionStatus
from autograder.lms.persons import Person, list_name_variants, normalize_text
from autograder.lms.table import Rows, Table


@dataclass(frozen=True)
class SheetRequest:
    """What the instructor and the course say about the column to fill."""

    assignment: str
    # The value of --column.
    column: str | None = None
    # The titles that earlier exports of this assignment filled.
    previous_columns: Sequence[str] = ()
    # Whether the assignment has no name of the instructor's choosing that a title could contradict.
    accepts_any_title: bool = False


@dataclass(eq=False)
class SheetRow:
    """One student's row."""

    cells: list[str]
    lms_id: str
    name: str
    logins: list[str]
    maximum: float | None
    # The cells that may be the name of the student's team.
    team_names: list[str] = field(default_factory=list)
    is_locked: bool = False
    has_submitted: bool = False
    # None if the sheet says nothing about a submission that a download contains.
    status: SubmissionStatus | None = None


@dataclass(frozen=True)
class RowMatch:
    """The rows that receive one person's grade."""

    rows: list[SheetRow] = field(default_factory=list)
    # Why there are no rows, if that is known.
    failure_reason: str = ""
    # Set if the person stands for a team.
    team_name: str = ""


@dataclass(frozen=True)
class GradeSheet:
    lms: str
    table: Table
    grade_column: int
    rows: list[SheetRow]
    # The columns of an upload, and the rows that it needs between its header and its students.
    upload_columns: list[int]
    preamble_rows: Rows = field(default_factory=list)
    comment_column: int | None = None
    has_team_column: bool = False

    @property
    def column_title(self) -> str:
        return self.table.header[self.grade_column]

    def find_rows(self, index_name: str, key: str) -> list[SheetRow]:
        """Return the rows whose `id`, `login` or `name` is `key`."""
        return self._indexes.get((index_name, _build_key(key)), [])

    def match_by_login_or_name(self, person: Person) -> RowMatch:
        """Match a person who has no id in this LMS."""
        rows = {
            *self.find_rows("login", person.id),
            *self.find_rows("login", person.name),
            *self.find_rows("name", person.name),
        }
        if len({row.lms_id or row for row in rows}) > 1:
            return RowMatch(failure_reason="more than one row fits")
        return RowMatch(list(rows))

    @cached_property
    def _indexes(self) -> dict[tuple[str, str], list[SheetRow]]:
        indexes: dict[tuple[str, str], list[SheetRow]] = defaultdict(list)
        for row in self.rows:
            values = {"id": [row.lms_id], "login": row.logins, "name": list_name_variants(row.name)}
            for index_name, texts in values.items():
                for key in set(map(_build_key, texts)) - {""}:
                    indexes[index_name, key].append(row)
        return indexes


def _build_key(text: str) -> str:
    # Directory names often have underscores for spaces.
    return normalize_text(text.replace("_", " "))


def format_column_choices(table: Table, columns: Iterable[int]) -> str:
    titles = ", ".join(repr(table.header[index]) for index in columns)
    return f"Choose one with --column: {titles}."

"""CSV tables: read as a spreadsheet may have saved them, and written as an LMS imports them."""

import csv
import io
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass

from autograder.common.errors import KitError
from autograder.lms.persons import normalize_text

DELIMITERS = ",;\t"
DECIMAL_COMMA = re.compile(r"\s*-?[0-9]+,[0-9]+\s*")
NUMBER = re.compile(r"[0-9]{1,9}([.,][0-9]+)?|[0-9]{1,3}(,[0-9]{3}\.|\.[0-9]{3},)[0-9]+")
# A cell can hold a whole text submission, which exceeds the csv module's default limit.
MAX_CELL_CHARACTERS = 2**30

type Rows = list[list[str]]


@dataclass
class Table:
    header: list[str]
    rows: Rows
    delimiter: str
    notes: list[str]

    def find_column(self, title: str) -> int | None:
        """Return the index of the column with this title, and restore the title's spelling."""
        key = normalize_text(title)
        indices = [index for index, cell in enumerate(self.header) if normalize_text(cell) == key]
        if len(indices) > 1:
            raise KitError(f"The sheet has more than one column {title!r}. Download it again.")
        if not indices:
            return None
        self.header[indices[0]] = title
        return indices[0]

    def find_columns(self, titles: Iterable[str]) -> list[int]:
        """Return the indices of those of `titles` that the table has."""
        return [index for index in map(self.find_column, titles) if index is not None]

    def parse_maximum(self, cell: str) -> float | None:
        """Return the maximum grade that a cell states, or None if the cell is empty."""
        text = cell.strip()
        if not text:
            return None
        thousands_separator = r"\." if self.delimiter == ";" else ","
        is_ambiguous = re.fullmatch(rf"[0-9]{{1,3}}{thousands_separator}[0-9]{{3}}", text)
        if is_ambiguous or not NUMBER.fullmatch(text):
            raise KitError(
                f"The sheet's maximum grade {text!r} is not a clear number. "
                "Write it like 1000 or 12.5."
            )
        return parse_number(text)

    def restore_decimal_points(self, columns: Iterable[int]) -> None:
        """Undo a spreadsheet's decimal commas, since the output is delimited by commas."""
        if self.delimiter != ";":
            return
        for column in columns:
            for row in self.rows:
                if DECIMAL_COMMA.fullmatch(row[column]):
                    row[column] = row[column].replace(",", ".")


def parse_number(text: str) -> float | None:
    """Parse a non-negative number whose last comma or point is its decimal separator."""
    if not NUMBER.fullmatch(text.strip()):
        return None
    *integer_groups, last_group = re.split("[.,]", text.strip())
    if not integer_groups:
        return float(last_group)
    return float(f"{''.join(integer_groups)}.{last_group}")


def encode_csv(rows: Iterable[Iterable[object]]) -> bytes:
    output = io.StringIO()
    csv.writer(output).writerows(rows)
    return output.getvalue().encode()


def read_table(data: bytes, find_header: Callable[[Rows], int | None]) -> Table | None:
    """Parse `data` with the first delimiter for which `find_header` returns a row index."""
    try:
        text = data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise KitError(
            "The sheet is not UTF-8 text. Give the CSV as it was downloaded, "
            "or save it as 'CSV UTF-8'."
        ) from error
    csv.field_size_limit(MAX_CELL_CHARACTERS)
    for delimiter in DELIMITERS:
        try:
            rows = _split_rows(text, delimiter, strict=False)
            header_index = find_header(rows)
            if header_index is None:
                continue
            # An unclosed quote would otherwise absorb the rows after it.
            _split_rows(text, delimiter, strict=True)
        except csv.Error as error:
            raise KitError(f"The sheet is damaged CSV ({error}). Download it again.") from error
        notes = [f"Left out {header_index} row(s) above the header."] if header_index else []
        header, *body = _align_rows(rows[header_index:])
        return Table([title.strip() for title in header], body, delimiter, notes)
    return None


def _split_rows(text: str, delimiter: str, strict: bool) -> Rows:
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, strict=strict)
    return [row for row in reader if any(cell.strip() for cell in row)]


def _align_rows(rows: Rows) -> Rows:
    """Pad the rows to equal length, and drop the empty columns that spreadsheets add."""
    titled_columns = [index for index, title in enumerate(rows[0]) if title.strip()]
    titled_column_set = set(titled_columns)
    for row in rows:
        for index, cell in enumerate(row):
            if cell.strip() and index not in titled_column_set:
                raise KitError(
                    f"The row that starts {row[0]!r} has {cell!r} in a column with no header. "
                    "Remove it, or download the sheet again."
                )
    return [[row[index] if index < len(row) else "" for index in titled_columns] for row in rows]

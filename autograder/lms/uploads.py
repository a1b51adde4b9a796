"""Filling an LMS's grade sheet, in only those cells that are the kit's to write."""

import math
import re
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field

from msgspec import Struct

from autograder.common.errors import KitError
from autograder.lms.adapters import get_adapter, list_adapters
from autograder.lms.persons import Person, normalize_text
from autograder.lms.sheets import GradeSheet, RowMatch, SheetRequest, SheetRow
from autograder.lms.table import encode_csv, parse_number

SPREADSHEET_FORMULA = re.compile(r"\s*([=@]|[+-].*[(|!])")


@dataclass(frozen=True)
class UploadGrade:
    """One student's or team's result. A `score` of None leaves the cell as it is."""

    person: Person
    score: float | None
    is_excused: bool = False
    comment: str = ""


class ExportedCell(Struct, frozen=True):
    """One cell at its last export. The LMS has either value, depending on whether it was sent."""

    old_value: str
    new_value: str


@dataclass(frozen=True)
class UploadOptions:
    max_points: float
    # By row id, the cells that earlier exports wrote.
    exported_cells: Mapping[str, ExportedCell] = field(default_factory=dict)
    # Whether to replace grades that were entered in the LMS.
    overwrite: bool = False
    # Names or logins that have an override of their own, and so cannot take a team's grade.
    names_with_overrides: Collection[str] = ()


@dataclass
class Upload:
    """The file to upload. The lists are for display, and contain untrusted names."""

    data: bytes = b""
    # By row id, the cells that this upload writes.
    cells: dict[str, ExportedCell] = field(default_factory=dict)
    only_in_sheet: list[str] = field(default_factory=list)
    only_in_course: list[str] = field(default_factory=list)
    changed_in_lms: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def read_grade_sheet(data: bytes, request: SheetRequest, out_of: float | None = None) -> GradeSheet:
    """Parse the grade sheet of any LMS. `out_of` is the maximum, for a sheet that has none."""
    for adapter in list_adapters():
        if sheet := adapter.read_sheet(data, request):
            break
    else:
        descriptions = filter(None, (adapter.sheet_description for adapter in list_adapters()))
        raise KitError(
            f"The sheet is neither {' nor '.join(descriptions)}. Give the CSV as it was downloaded."
        )
    for row in sheet.rows:
        if out_of and row.maximum and row.maximum != out_of:
            raise KitError(f"The sheet's maximum is {row.maximum:g}. Leave out --out-of.")
        row.maximum = row.maximum or out_of
    return sheet


def match_person(sheet: GradeSheet, person: Person) -> RowMatch:
    """Find the rows of `sheet` that receive the grade of `person`."""
    if not person.lms:
        return sheet.match_by_login_or_name(person)
    adapter = get_adapter(person.lms)
    if person.lms == sheet.lms:
        return adapter.match_rows(sheet, person)
    return RowMatch(failure_reason=f"their work came from {adapter.title}")


def get_row_id(row: SheetRow) -> str:
    return row.lms_id or row.name


def build_upload(
    sheet: GradeSheet, grades: Sequence[UploadGrade], options: UploadOptions
) -> Upload:
    """Return the rows of `sheet` that take a grade, and the reason for each that does not."""
    _validate_maximums(sheet, options.max_points)
    upload = Upload(notes=_list_sheet_notes(sheet, options.max_points))
    matches = [(grade, match_person(sheet, grade.person)) for grade in grades]
    grades_by_row: dict[SheetRow, list[UploadGrade]] = defaultdict(list)
    for grade, match in matches:
        for row in match.rows:
            grades_by_row[row].append(grade)
        if not match.rows:
            upload.only_in_course.append(_describe_person(grade.person))
        if match.failure_reason:
            description = _describe_person(grade.person)
            upload.notes.append(f"{description} was not matched: {match.failure_reason}.")
    team_problems = _find_team_problems(
        sheet, [match for _, match in matches], options.names_with_overrides
    )

    output_rows = [sheet.table.header, *sheet.preamble_rows]
    for row in sheet.rows:
        if row not in grades_by_row:
            upload.only_in_sheet.append(row.name or row.lms_id)
        elif reason := team_problems.get(row) or _find_grade_problem(sheet, grades_by_row[row]):
            upload.notes.append(f"{row.name}: left as it was, because {reason}.")
        elif cells := _fill_row(sheet, row, grades_by_row[row][0], options, upload):
            output_rows.append(cells)
    projected_rows = ([cells[index] for index in sheet.upload_columns] for cells in output_rows)
    upload.data = encode_csv(filter(any, projected_rows))
    return upload


def _validate_maximums(sheet: GradeSheet, max_points: float) -> None:
    if not 0 < max_points < math.inf:
        raise KitError(f"The assignment is worth {max_points:g} points, so it has no grades.")
    if not all(row.maximum for row in sheet.rows):
        raise KitError(
            "The sheet does not say what the assignment is out of. Give the sheet as it was "
            f"downloaded, or say so with --out-of, such as --out-of {max_points:g}."
        )


def _list_sheet_notes(sheet: GradeSheet, max_points: float) -> list[str]:
    notes = list(sheet.table.notes)
    for maximum in sorted({row.maximum or 0 for row in sheet.rows}):
        if not math.isclose(maximum, max_points):
            notes.append(
                f"Scores were scaled from {max_points:g} points to the sheet's maximum of "
                f"{maximum:g}."
            )
    # Quoting such a cell would change what the LMS imports, so it is only reported.
    for row in sheet.rows:
        if any(map(SPREADSHEET_FORMULA.match, row.cells)):
            notes.append(
                f"{row.name}: a spreadsheet would run a cell of this row as a formula. "
                "Upload the file without opening it in one."
            )
    return notes


def _find_team_problems(
    sheet: GradeSheet,
    matches: Sequence[RowMatch],
    names_with_overrides: Collection[str],
) -> dict[SheetRow, str]:
    """Return why each team member cannot take the team's grade, for those who cannot."""
    adapter = get_adapter(sheet.lms)
    overridden = set(map(normalize_text, names_with_overrides))
    problems = {}
    for match in matches:
        lateness = {row: adapter.parse_lateness(row.status) or () for row in match.rows}
        for row in match.rows if match.team_name else []:
            has_override = not overridden.isdisjoint(map(normalize_text, [row.name, *row.logins]))
            if has_override or lateness[row] != max(lateness.values()):
                problems[row] = (
                    "an override or an extension sets them apart from their team. Enter their "
                    f"grade in {adapter.title}"
                )
    return problems


def _find_grade_problem(sheet: GradeSheet, grades: list[UploadGrade]) -> str:
    """Return why a row that matches `grades` has no value to write, or an empty string."""
    if len(grades) > 1:
        persons = " and ".join(_describe_person(grade.person) for grade in grades)
        return f"more than one submission fits this row ({persons})"
    grade = grades[0]
    if grade.is_excused:
        if not get_adapter(sheet.lms).excused_value:
            return "they are excused, which this sheet cannot say"
    elif grade.score is None or not math.isfinite(grade.score):
        return "they have no grade yet"
    return ""


def _fill_row(
    sheet: GradeSheet, row: SheetRow, grade: UploadGrade, options: UploadOptions, upload: Upload
) -> list[str] | None:
    """Return the row's new cells, or None if it must stay as it is. Record either in `upload`."""
    adapter = get_adapter(sheet.lms)
    old_value = row.cells[sheet.grade_column].strip()
    number, new_value = None, adapter.excused_value
    if not grade.is_excused:
        number, new_value = _scale_score(grade.score or 0, options.max_points, row)
    if reason := adapter.get_rejection_reason(row, old_value, number):
        upload.notes.append(f"{row.name}: left as it was, because {reason}.")
        return None

    exported = options.exported_cells.get(get_row_id(row), ExportedCell("", ""))
    known_values = ("", new_value, exported.old_value, exported.new_value)
    is_kit_value = any(_are_equal_values(old_value, value) for value in known_values)
    if not is_kit_value and _are_equal_values(old_value, adapter.excused_value):
        upload.notes.append(f"{row.name}: left as it was, because they are excused ({old_value}).")
        return None
    if not is_kit_value and not options.overwrite:
        upload.changed_in_lms.append(f"{row.name}: {old_value} there, {new_value} here")
        return None

    if old_value and not _are_equal_values(old_value, new_value):
        upload.notes.append(f"{row.name}: {new_value} replaces the grade {old_value}.")
    if number is not None and (warning := adapter.get_grade_warning(number)):
        upload.notes.append(f"{row.name}: {warning}.")
    upload.cells[get_row_id(row)] = ExportedCell(old_value, new_value)
    cells = list(row.cells)
    cells[sheet.grade_column] = new_value
    if sheet.comment_column is not None and grade.comment:
        column = sheet.comment_column
        cells[column] = adapter.merge_comment(cells[column], grade.comment)
    return cells


def _scale_score(score: float, max_points: float, row: SheetRow) -> tuple[float, str]:
    """Return the score on the row's scale, as a number and as text."""
    maximum = row.maximum or max_points
    number = round(score * maximum / max_points, 2)
    if score <= max_points and number > maximum:
        # Rounding must not raise full marks above a maximum such as 6.666.
        return maximum, str(maximum)
    return number, f"{number:.2f}"


def _are_equal_values(first: str, second: str) -> bool:
    first_number, second_number = parse_number(first), parse_number(second)
    if first_number is None or second_number is None:
        return normalize_text(first) == normalize_text(second)
    return round(first_number, 2) == round(second_number, 2)


def _describe_person(person: Person) -> str:
    if person.name in ("", person.id):
        return person.id
    return f"{person.name} ({person.id})"

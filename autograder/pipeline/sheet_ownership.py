"""Establishing that a grade sheet belongs to an assignment, before anything is read from it."""

import re
from collections.abc import Sequence

from autograder.common.errors import KitError
from autograder.course.directory import Course
from autograder.course.exports import ExportLog, get_export_log_path
from autograder.course.records import read_record
from autograder.course.rosters import build_member_key, list_logins
from autograder.course.settings import DEFAULT_ASSIGNMENT, Assignment
from autograder.lms.adapters import get_adapter
from autograder.lms.persons import normalize_text
from autograder.lms.sheets import GradeSheet, SheetRequest
from autograder.pipeline.roster import StoredWork


def build_sheet_request(course: Course, assignment: Assignment, column: str | None) -> SheetRequest:
    log = read_record(get_export_log_path(course, assignment.name), ExportLog)
    is_unnamed = list(course.assignments) == [DEFAULT_ASSIGNMENT]
    previous_columns = [target.column for target in log.targets]
    return SheetRequest(
        assignment.name, column, previous_columns, is_unnamed and not previous_columns
    )


def require_matching_sheet(
    sheet: GradeSheet, file_name: str, assignment_name: str, stored_work: StoredWork
) -> None:
    """Raise if a sheet whose ids are valid for one assignment is another assignment's."""
    adapter = get_adapter(sheet.lms)
    if not adapter.has_assignment_scoped_ids:
        return
    row_keys = {build_member_key(sheet.lms, row.lms_id) for row in sheet.rows}
    if not row_keys.isdisjoint(_list_known_keys(sheet, assignment_name, stored_work)):
        return
    other_names = [name for name in stored_work.archives if name != assignment_name]
    owners = [name for name in other_names if row_keys & _list_known_keys(sheet, name, stored_work)]
    named = _find_names_in(file_name, list(stored_work.archives))
    if assignment_name not in named:
        owners = owners or named
    if owners:
        raise KitError(
            f"This is the worksheet of {owners[0]}, not of {assignment_name}. Download the "
            f"worksheet of {assignment_name}, or change --assignment."
        )
    persons = {each.metadata.person for each in stored_work.archives[assignment_name]}
    matches = [adapter.match_rows(sheet, person) for person in persons if person.lms == sheet.lms]
    members = stored_work.sheet_rosters[assignment_name].members.values()
    known_logins = {
        login for each in members if each.person.lms == sheet.lms for login in each.logins
    }
    has_renumbered_student = any(known_logins & list_logins(row) for row in sheet.rows)
    if has_renumbered_student or (matches and not any(match.rows for match in matches)):
        raise KitError(
            f"None of this worksheet's participants is in {assignment_name}, and {adapter.title} "
            f"numbers them anew for each assignment. Download the worksheet of {assignment_name}."
        )


def _list_known_keys(sheet: GradeSheet, assignment_name: str, stored_work: StoredWork) -> set[str]:
    """List the participants that an assignment's sheets and individual submissions have shown."""
    roster, adapter = stored_work.sheet_rosters[assignment_name], get_adapter(sheet.lms)
    keys = {*roster.members, *roster.team_member_keys}
    for person in {archive.metadata.person for archive in stored_work.archives[assignment_name]}:
        if person.lms == sheet.lms:
            match = adapter.match_rows(sheet, person)
            if match.rows and not match.team_name:
                keys.add(build_member_key(person.lms, person.lms_id))
    return keys


def _find_names_in(file_name: str, assignment_names: Sequence[str]) -> list[str]:
    """Find the assignments that a name such as "Grades-CS1-HW 2--57.csv" mentions."""
    names = []
    for name in assignment_names:
        pattern = r"[\W_]*".join(re.findall(r"[a-z]+|\d+", name.lower()))
        if re.search(rf"(?<![a-z\d]){pattern}(?![a-z\d])", normalize_text(file_name)):
            names.append(name)
    return names

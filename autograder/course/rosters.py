"""roster.json: what an LMS's grade sheets have said about an assignment's students."""

import copy
import time
from collections import Counter
from collections.abc import Sequence
from datetime import UTC, tzinfo
from pathlib import Path

from msgspec import Struct

from autograder.common.text import format_single_line
from autograder.course.archives import SubmissionArchive
from autograder.course.directory import Course
from autograder.lms.adapters import get_adapter
from autograder.lms.metadata import SubmissionStatus
from autograder.lms.persons import Person, assign_student_ids, normalize_text
from autograder.lms.sheets import GradeSheet, SheetRow
from autograder.scoring.times import parse_time

ROSTER_FILE = "roster.json"


class RosterMember(Struct):
    person: Person
    # Whatever else names this person alone: an e-mail address, a username, an id.
    logins: list[str]
    first_seen: int
    has_submitted: bool = False


class SheetRoster(Struct):
    # By the LMS's name and its id for the person.
    members: dict[str, RosterMember] = {}
    # By the student's id in the download, and then by the submission's id.
    statuses: dict[str, dict[str, SubmissionStatus]] = {}
    # The same keys as in `members`, for students who are graded only as part of a team.
    team_member_keys: list[str] = []
    version: int = 1

    def get_status(self, archive: SubmissionArchive) -> SubmissionStatus | None:
        return self.statuses.get(archive.metadata.person.id, {}).get(archive.id)


def get_roster_path(course: Course, assignment_name: str) -> Path:
    return course.originals_directory / assignment_name / ROSTER_FILE


def build_member_key(lms: str, lms_id: str) -> str:
    return f"{lms} {lms_id}"


def merge_sheet(
    roster: SheetRoster,
    sheet: GradeSheet,
    archives: Sequence[SubmissionArchive],
    zone: tzinfo | None,
) -> SheetRoster:
    """Return `roster` with the sheet's facts added. A sheet may list only part of the class."""
    roster = copy.deepcopy(roster)
    adapter = get_adapter(sheet.lms)
    archives_by_person: dict[Person, list[SubmissionArchive]] = {}
    for archive in archives:
        if archive.metadata.person.lms == sheet.lms:
            archives_by_person.setdefault(archive.metadata.person, []).append(archive)
    has_teams = False
    for person, own_archives in archives_by_person.items():
        match = adapter.match_rows(sheet, person)
        has_teams = has_teams or bool(match.team_name)
        statuses = [row.status for row in match.rows if row.status]
        if statuses:
            # A team is as late as its latest member.
            status = max(statuses, key=lambda each: adapter.parse_lateness(each) or ())
            _record_status(roster.statuses.setdefault(person.id, {}), status, own_archives, zone)
    if adapter.has_assignment_scoped_ids and (has_teams or sheet.has_team_column):
        keys = (build_member_key(sheet.lms, row.lms_id) for row in sheet.rows)
        roster.team_member_keys = sorted({*roster.team_member_keys, *keys})
    else:
        _record_members(roster, sheet)
    return roster


def list_logins(row: SheetRow) -> set[str]:
    return {normalize_text(login) for login in row.logins if any(map(str.isalnum, login))}


def _record_members(roster: SheetRoster, sheet: GradeSheet) -> None:
    # A student who has not submitted yet gets the id that their submission will have.
    adapter = get_adapter(sheet.lms)
    rows = {adapter.get_submitter(row): row for row in sheet.rows if row.lms_id}
    login_counts = Counter(login for row in rows.values() for login in list_logins(row))
    for submitter, person in assign_student_ids(rows).items():
        row = rows[submitter]
        key = build_member_key(sheet.lms, row.lms_id)
        member = roster.members.setdefault(key, RosterMember(person, [], time.time_ns()))
        member.person = Person(
            member.person.id, format_single_line(row.name), person.lms, person.lms_id
        )
        unique_logins = [login for login in list_logins(row) if login_counts[login] == 1]
        member.logins = sorted({*member.logins, *unique_logins})
        member.has_submitted = row.has_submitted


def _record_status(
    statuses: dict[str, SubmissionStatus],
    status: SubmissionStatus,
    archives: Sequence[SubmissionArchive],
    zone: tzinfo | None,
) -> None:
    """Record a row, which describes the student's last submission as of the sheet's download."""
    *earlier, latest = sorted(archives, key=_get_download_order)
    adapter = get_adapter(latest.metadata.person.lms)
    for submission_id, other in statuses.items():
        if submission_id != latest.id and (other.text, other.modified) == (
            status.text,
            status.modified,
        ):
            return
    known = statuses.get(latest.id)
    if known and known.modified == status.modified:
        # An extension makes the same submission less late, and an older sheet lacks it.
        candidates = [each for each in (status, known) if adapter.parse_lateness(each)] or [status]
        known.text = min(candidates, key=lambda each: adapter.parse_lateness(each) or ()).text
        return
    if _describes_earlier_submission(status, known, earlier):
        return
    if known and known.text:
        known.newer_text = status.text
    elif _describes_later_submission(status, latest, zone):
        statuses[latest.id] = SubmissionStatus("", "", status.text)
    else:
        statuses[latest.id] = SubmissionStatus(status.text, status.modified)


def _get_download_order(archive: SubmissionArchive) -> tuple[float, float]:
    file_time = archive.metadata.file_time
    return file_time.replace(tzinfo=UTC).timestamp() if file_time else 0, archive.import_time


def _describes_earlier_submission(
    status: SubmissionStatus, known: SubmissionStatus | None, earlier: Sequence[SubmissionArchive]
) -> bool:
    """Return whether the sheet predates the latest submission, judging by local times."""
    modified = parse_time(status.modified)
    if modified is None:
        return False
    later_times = [archive.metadata.file_time for archive in earlier]
    if known and (known_modified := parse_time(known.modified)):
        later_times.append(min(known_modified.local_times))
    return any(each and max(modified.local_times) < each for each in later_times)


def _describes_later_submission(
    status: SubmissionStatus, latest: SubmissionArchive, zone: tzinfo | None
) -> bool:
    """Return whether the student submitted again after `latest` was imported."""
    modified = parse_time(status.modified)
    return bool(modified and latest.import_time < modified.to_interval(zone).low <= time.time())

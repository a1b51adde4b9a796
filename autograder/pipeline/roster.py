"""Joining the stored submissions, the sheets and the overrides into facts for the calculation."""

import math
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime

from autograder.common.storage import compute_hash
from autograder.common.text import format_list
from autograder.course.archives import SubmissionArchive, list_archives
from autograder.course.directory import Course
from autograder.course.records import read_record
from autograder.course.rosters import SheetRoster, build_member_key, get_roster_path
from autograder.course.settings import Assignment
from autograder.lms.adapters import get_adapter
from autograder.scoring.facts import AssignmentRules, StudentFacts
from autograder.scoring.identities import IdentityRecord, IdentityResolver
from autograder.scoring.overrides import TOTAL, Override, OverrideFile, OverrideKind
from autograder.scoring.submissions import Submission, merge_duplicates, parse_evidence
from autograder.scoring.validation import CourseSchema, resolve_overrides


@dataclass(frozen=True)
class StoredWork:
    """The contents of originals/, by assignment name. It includes assignments that were removed."""

    archives: Mapping[str, Sequence[SubmissionArchive]]
    sheet_rosters: Mapping[str, SheetRoster]

    def add_archives(
        self, assignment_name: str, archives: Sequence[SubmissionArchive]
    ) -> "StoredWork":
        by_path = {each.path: each for each in (*self.archives[assignment_name], *archives)}
        return replace(self, archives={**self.archives, assignment_name: list(by_path.values())})


@dataclass(frozen=True)
class RosterInputs:
    course: Course
    assignment: Assignment
    stored_work: StoredWork
    override_file: OverrideFile
    # These two come from the gradebook.
    enrolled_ids: Sequence[str]
    due: datetime | None


@dataclass(frozen=True)
class AssignmentRoster:
    """The class as one assignment sees it."""

    inputs: RosterInputs
    rules: AssignmentRules
    schema: CourseSchema
    identities: IdentityResolver
    # Of all assignments.
    overrides: list[Override]
    override_errors: dict[int, str]
    # Everyone with a submission or an override in this assignment, by id.
    students: dict[str, StudentFacts]
    archives_by_student: dict[str, list[SubmissionArchive]]
    dropped_ids: set[str]
    # Those whom a sheet lists for this assignment alone, and whether it says that they submitted.
    participants: dict[str, bool]

    def get_archive(self, student_id: str, submission_id: str) -> SubmissionArchive:
        return next(
            each for each in self.archives_by_student[student_id] if each.id == submission_id
        )

    def is_expected(self, student_id: str) -> bool:
        """Return whether a missing submission is worth listing.

        Until a sheet links them, a student with assignment-scoped ids may be here under another.
        """
        if student_id in self.students or student_id in self.participants:
            return True
        return not any(record.is_id_scoped for record in self.identities.get_records(student_id))

    def hash_identities(self) -> str:
        """Return a hash that changes when students are merged or dropped."""
        submitter_ids = {
            each.person.id for each in self.identities.records if not each.is_from_sheet
        }
        aliases = [
            pair for pair in self.identities.get_aliases().items() if pair[0] in submitter_ids
        ]
        return compute_hash(aliases, sorted(self.dropped_ids))


def load_stored_work(course: Course, verified_assignment: str | None = None) -> StoredWork:
    """Read all archives' metadata, and verify the checksums of one assignment's."""
    stored_names = sorted(path.name for path in course.originals_directory.glob("*/"))
    names = list(dict.fromkeys([*course.assignments, *stored_names]))
    return StoredWork(
        {name: list_archives(course, name, verify=name == verified_assignment) for name in names},
        {name: read_record(get_roster_path(course, name), SheetRoster) for name in names},
    )


def build_roster(inputs: RosterInputs) -> AssignmentRoster:
    assignment, stored_work = inputs.assignment, inputs.stored_work
    identities = IdentityResolver(_list_identity_records(stored_work), inputs.enrolled_ids)
    schema = _build_schema(inputs.course, stored_work.archives)
    overrides, errors = resolve_overrides(inputs.override_file, identities, schema)
    dropped_ids = {each.student for each in overrides if each.kind is OverrideKind.DROPPED}

    archives_by_student: dict[str, list[SubmissionArchive]] = {}
    for archive in stored_work.archives[assignment.name]:
        student_id = identities.get_student_id(archive.metadata.person.id)
        archives_by_student.setdefault(student_id, []).append(archive)
    overrides_by_student: dict[str, list[Override]] = {}
    for override in select_applicable(overrides, assignment):
        if identities.get_records(override.student):
            overrides_by_student.setdefault(override.student, []).append(override)

    sheet_roster = stored_work.sheet_rosters[assignment.name]
    team_problems = _find_split_teams(archives_by_student, sheet_roster)
    students = {}
    for student_id in sorted({*archives_by_student, *overrides_by_student} - dropped_ids):
        submissions = [
            _build_submission(archive, sheet_roster, inputs.course)
            for archive in archives_by_student.get(student_id, [])
        ]
        if student_id in team_problems:
            submissions = [
                replace(s, identity_problem=team_problems[student_id]) for s in submissions
            ]
        own_overrides = overrides_by_student.get(student_id, [])
        stamps = {each.stamp for each in own_overrides if each.kind is OverrideKind.HANDED_IN}
        students[student_id] = StudentFacts(
            student_id, merge_duplicates(submissions, stamps), own_overrides
        )
    participants = {
        identities.get_student_id(member.person.id): member.has_submitted
        for member in sheet_roster.members.values()
        if get_adapter(member.person.lms).has_assignment_scoped_ids
    }
    return AssignmentRoster(
        inputs,
        _build_rules(inputs),
        schema,
        identities,
        overrides,
        errors,
        students,
        archives_by_student,
        dropped_ids,
        participants,
    )


def select_applicable(overrides: Sequence[Override], assignment: Assignment) -> list[Override]:
    """Select the overrides about `assignment` and the tasks that it has at present."""
    tasks = {"", TOTAL, *assignment.points}
    return [each for each in overrides if each.assignment == assignment.name and each.task in tasks]


def _build_rules(inputs: RosterInputs) -> AssignmentRules:
    assignment, settings = inputs.assignment, inputs.course.settings
    points_by_unit = {
        unit.name: {task.name: task.points for task in unit.graded_tasks}
        for unit in assignment.units
    }
    due = inputs.due.astimezone(settings.get_display_zone(assignment)) if inputs.due else None
    policy = None if settings.late_penalty_by == "lms" else assignment.late_policy
    return AssignmentRules(points_by_unit, due, settings.zone, policy)


def _build_schema(course: Course, stored_names: Collection[str]) -> CourseSchema:
    task_points: dict[str, Mapping[str, float] | None] = dict.fromkeys(stored_names)
    task_points |= {each.name: each.points for each in course.usable_assignments}
    task_names = {task.name for unit in course.units for task in unit.graded_tasks}
    return CourseSchema(task_points, task_names, course.settings.zone)


def _list_identity_records(stored_work: StoredWork) -> Iterator[IdentityRecord]:
    for index, (name, archives) in enumerate(stored_work.archives.items()):
        for metadata in (archive.metadata for archive in archives):
            is_scoped = get_adapter(metadata.person.lms).has_assignment_scoped_ids
            yield IdentityRecord(metadata.person, (metadata.import_time_ns, index), name, is_scoped)
        for member in stored_work.sheet_rosters[name].members.values():
            is_scoped = get_adapter(member.person.lms).has_assignment_scoped_ids
            # A sheet for the whole course enrolls nobody, so none of its ids has to last.
            first_seen = member.first_seen if is_scoped else math.inf
            yield IdentityRecord(
                member.person, (first_seen, index), name, is_scoped, member.logins, True
            )


def _find_split_teams(
    archives_by_student: Mapping[str, Sequence[SubmissionArchive]], sheet_roster: SheetRoster
) -> dict[str, str]:
    """Return a hold reason for each student id that may be one of several for a single team."""
    first_import_times: dict[tuple[str, str], dict[str, float]] = {}
    for student_id, archives in archives_by_student.items():
        for archive in sorted(archives, key=lambda each: each.import_time):
            person = archive.metadata.person
            member = sheet_roster.members.get(build_member_key(person.lms, person.lms_id))
            if get_adapter(person.lms).may_be_team(person, member.person.name if member else ""):
                times = first_import_times.setdefault((person.lms, person.name), {})
                times.setdefault(student_id, archive.import_time)
    # A team has one id in each download, so ids that arrived together are those of namesakes.
    return {
        student_id: f"{format_list(sorted(times))} may be one team, under the ids of several "
        "members."
        for times in first_import_times.values()
        if len(set(times.values())) == len(times) > 1
        for student_id in times
    }


def _build_submission(
    archive: SubmissionArchive, sheet_roster: SheetRoster, course: Course
) -> Submission:
    metadata, status = archive.metadata, sheet_roster.get_status(archive)
    adapter = get_adapter(metadata.person.lms)
    file_time = metadata.file_time.replace(tzinfo=UTC).timestamp() if metadata.file_time else None
    submission = Submission(
        archive.id,
        archive.import_time,
        adapter.get_arrival_evidence(metadata, status),
        file_time=file_time,
        has_server_file_time=adapter.has_server_file_times,
        identity_problem=adapter.get_identity_problem(metadata),
        is_superseded=metadata.is_superseded,
        has_missing_successor=bool(status and status.newer_text),
        is_from_lms=bool(metadata.person.lms),
    )
    # nbgrader's own timestamps are in UTC if they name no zone.
    return parse_evidence(submission, UTC if metadata.is_collected else course.settings.zone)

"""`makemore grade`: importing a class or one student's files, and then updating the assignment."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from autograder.common.errors import KitError
from autograder.course import backups, importing
from autograder.course.archives import SubmissionArchive
from autograder.course.directory import Course
from autograder.course.settings import Assignment
from autograder.pipeline.notices import list_import_notices
from autograder.pipeline.roster import AssignmentRoster
from autograder.pipeline.update import (
    UpdateOptions,
    UpdateRequest,
    UpdateResult,
    load_roster,
    load_work,
    update_assignment,
)
from autograder.scoring.lateness import ON_TIME
from autograder.scoring.overrides import Override, OverrideKind
from autograder.scoring.submissions import build_copy_id
from autograder.scoring.validation import TIME_DESCRIPTION, parse_override_time

IMPORT_TIME_REASON = "given with the import"


@dataclass(frozen=True)
class ImportRequest:
    path: Path
    # Set if `path` is this one student's submission.
    student: str | None = None
    # When the imported submissions were made, for those that have no time of their own.
    time: str | None = None


def grade_assignment(
    course: Course,
    assignment: Assignment,
    options: UpdateOptions,
    source: ImportRequest | None = None,
) -> UpdateResult:
    """Import `source`, if there is one, and evaluate whatever is new."""
    if source and source.time and not parse_override_time(source.time, course.settings.zone, 0):
        raise KitError(f"--time {source.time!r} is not {TIME_DESCRIPTION}.")
    stored_work = load_work(course, assignment)
    existing = stored_work.archives[assignment.name]
    imported: list[SubmissionArchive] = []
    request = UpdateRequest()
    if source and source.student:
        identities = load_roster(course, assignment, stored_work).identities
        person = identities.find_or_create_person(source.student)
        imported = importing.import_student_files(course, assignment, source.path, person, existing)
    elif source:
        imported, unassigned_files = importing.import_download(
            course, assignment, source.path, existing
        )
        request = UpdateRequest(unassigned_files=unassigned_files)
    if not existing and not imported:
        backups.back_up_files(course)
        raise KitError(
            f"There is no work for {assignment.name} yet. Give `makemore grade` a directory "
            "or an LMS download, or run `nbgrader collect` first."
        )
    existing_paths = {archive.path for archive in existing}
    new_archives = [archive for archive in imported if archive.path not in existing_paths]
    if source:
        options = replace(options, private_paths=[source.path.resolve()])
    if source and source.time:
        list_overrides = partial(_list_time_overrides, imported, new_archives, source.time)
        request = replace(request, list_new_overrides=list_overrides)
    stored_work = stored_work.add_archives(assignment.name, imported)
    result = update_assignment(course, assignment, stored_work, options, request)
    return replace(
        result, notices=list_import_notices(result.roster, imported, new_archives) + result.notices
    )


def _list_time_overrides(
    imported: Sequence[SubmissionArchive],
    new_archives: Sequence[SubmissionArchive],
    time: str,
    roster: AssignmentRoster,
) -> list[Override]:
    """Give `time` to each imported submission whose time is not known from anything else."""
    interval = parse_override_time(time, roster.rules.zone)
    assert interval
    new_paths = {archive.path for archive in new_archives}
    overrides = []
    for archive in imported:
        student = roster.students.get(roster.identities.get_student_id(archive.metadata.person.id))
        if student is None:
            continue
        stamp = build_copy_id(archive.id, bool(archive.metadata.person.lms))
        given_stamps = {each.stamp for each in student.get_overrides(OverrideKind.HANDED_IN)}
        copies = [each for each in student.submissions if each.copy_id == stamp]
        is_known = stamp in given_stamps or any(
            copy.time or copy.evidence.reported_lateness == ON_TIME for copy in copies
        )
        # Files that the course already had before `time` cannot have been submitted at it.
        is_possible = archive.path in new_paths or interval.low <= archive.import_time
        if is_possible and not is_known:
            name = roster.inputs.assignment.name
            value = " ".join(time.split())
            overrides.append(
                Override(
                    OverrideKind.HANDED_IN,
                    student.id,
                    name,
                    "",
                    value,
                    IMPORT_TIME_REASON,
                    stamp,
                )
            )
    return overrides

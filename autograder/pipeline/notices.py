"""Notices for the instructor about an assignment as a whole."""

from collections.abc import Sequence

from autograder.common.text import format_list, format_single_line
from autograder.course.archives import SubmissionArchive
from autograder.course.directory import OVERRIDES_FILE, Course
from autograder.course.settings import Assignment
from autograder.pipeline.roster import AssignmentRoster, select_applicable
from autograder.scoring.identities import NEW_STUDENT_PREFIX
from autograder.scoring.scenarios import get_default_timeline


def list_assignment_notices(roster: AssignmentRoster, started_units: Sequence[str]) -> list[str]:
    course, assignment = roster.inputs.course, roster.inputs.assignment
    notices = [describe_unlisted_units(course, assignment, started_units)]
    notices += _list_override_notices(roster)
    if not assignment.lists_units:
        notices += course.list_unassigned_unit_notices()
    if assignment.due and roster.rules.due != assignment.due:
        notices.append(
            f"The due date in use, {roster.rules.due or 'none'}, was set through nbgrader. "
            "Put it in course.toml too, so that it is kept and shared."
        )
    scoped_names = {
        record.assignment for record in roster.identities.records if record.is_id_scoped
    }
    sheet_rosters = roster.inputs.stored_work.sheet_rosters
    unlinked_names = sorted(
        name
        for name in scoped_names
        if not (sheet_rosters[name].members or sheet_rosters[name].team_member_keys)
    )
    if unlinked_names and len(scoped_names) > 1:
        notices.append(
            "The LMS numbers students anew for each assignment. Their ids are linked once "
            f"`makemore export` has had the worksheet of {', '.join(unlinked_names)}."
        )
    return list(filter(None, notices))


def describe_unlisted_units(
    course: Course, assignment: Assignment, started_units: Sequence[str]
) -> str:
    """Warn if the maximum includes units that nobody started and that nobody asked for."""
    if assignment.lists_units or not 0 < len(started_units) < len(assignment.units):
        return ""
    units = [unit for unit in assignment.units if unit.name in started_units]
    return (
        f"{assignment.name} counts all {len(assignment.units)} units, but the class worked only on "
        f"{format_list(started_units)}. Say which it has: makemore grade --units "
        + ",".join(map(course.get_short_unit_name, units))
    )


def _list_override_notices(roster: AssignmentRoster) -> list[str]:
    assignment = roster.inputs.assignment
    applicable = set(select_applicable(roster.overrides, assignment))
    notices = []
    for override in roster.overrides:
        prefix = f"{OVERRIDES_FILE}, line {override.line_number}:"
        if override.student.startswith(NEW_STUDENT_PREFIX) and override.assignment in (
            "",
            assignment.name,
        ):
            name = override.student.removeprefix(NEW_STUDENT_PREFIX)
            similar_id = roster.identities.find_similar_student(name)
            suggestion = f" The nearest is {similar_id}." if similar_id else ""
            notices.append(
                f"{prefix} waits for {name}, whom the course has not seen yet.{suggestion}"
            )
        elif override.assignment == assignment.name and override not in applicable:
            notices.append(
                f"{prefix} {override.task} is not part of {assignment.name}, so it does nothing."
            )
    return notices


def list_import_notices(
    roster: AssignmentRoster,
    imported: Sequence[SubmissionArchive],
    new: Sequence[SubmissionArchive],
) -> list[str]:
    """Say whose imported work follows earlier work, and whose is older than what the course has."""
    newer_ids, older_ids = {}, {}
    new_paths = {archive.path for archive in new}
    imported_ids: dict[str, set[str]] = {}
    for archive in imported:
        student_id = roster.identities.get_student_id(archive.metadata.person.id)
        imported_ids.setdefault(student_id, set()).add(archive.id)
        student = roster.students.get(student_id)
        if student is None or len({each.id for each in student.submissions}) < 2:
            continue
        latest_id = get_default_timeline(student, roster.rules).all_submissions[-1].id
        older_ids[student_id] = latest_id not in imported_ids[student_id]
        if archive.id == latest_id and archive.path in new_paths:
            newer_ids[student_id] = True
    headings = {
        "New work replaced the tasks that it holds, and the earlier work is kept, of": newer_ids,
        "Older than work that the course has, so it replaced nothing, of": older_ids,
    }
    notices = []
    for heading, flags in headings.items():
        if student_ids := [student_id for student_id, flag in flags.items() if flag]:
            notices.append(f"{heading}: {format_single_line(', '.join(student_ids), 300)}")
    return notices

"""Exchanging data with nbgrader's gradebook: reading people's edits, and writing scores."""

import re
from collections.abc import Mapping
from dataclasses import replace
from datetime import UTC, datetime

from autograder.course.migrations import read_format
from autograder.course.override_versions import save_override_file
from autograder.lms.adapters import get_adapter
from autograder.nbgrader_backend import edits
from autograder.nbgrader_backend.repository import GradebookRepository
from autograder.nbgrader_backend.rows import StudentNames, SubmissionGrades, TaskGrade
from autograder.pipeline.override_edits import replace_overrides
from autograder.pipeline.roster import AssignmentRoster
from autograder.scoring.calculation import StudentScore
from autograder.scoring.overrides import EARLIER_CODE, Override, OverrideKind

# A course without the plug-in has nbgrader's own export, which quotes nothing.
UNSAFE_NAME_CHARACTERS = re.compile(r"[^\w .'\u0300-\u036f-]|^[\W_]+")
MAX_NAME_LENGTH = 100


def import_edits(repository: GradebookRepository, roster: AssignmentRoster) -> AssignmentRoster:
    """Save the gradebook's edits to exceptions.txt, and then commit that they have been seen."""
    identities, inputs = roster.identities, roster.inputs
    removed_ids = sorted(repository.written_names.values.keys() - repository.students.keys())
    added = [
        Override(OverrideKind.DROPPED, student_id, reason=edits.REMOVAL_REASON)
        for student_id in removed_ids
        if identities.get_records(student_id)
    ]
    replaced: list[Override] = []
    snapshots = {}
    for gradebook_id, rows in repository.submissions.items():
        student_id = identities.get_student_id(gradebook_id)
        written = repository.written_grades.values.get(gradebook_id)
        written = written or _assume_snapshot(roster, student_id, rows.grades)
        for edit in edits.list_edits(written, rows.grades):
            edit = replace(edit, student=student_id, assignment=inputs.assignment.name)
            # A line that the editor had not seen, from another assistant, stays as a conflict.
            replaced += [
                override
                for override in roster.overrides
                if override.subject == edit.subject
                and _describe_override(override) in written.overrides
            ]
            if edit.value:
                added.append(edit)
            snapshots[gradebook_id] = edits.merge_edits(written, rows.grades)
    updated = replace_overrides(roster, replaced, added)
    save_override_file(inputs.course, updated.inputs.override_file, inputs.override_file)
    repository.written_grades.save_values(snapshots)
    repository.written_names.delete_values(removed_ids)
    repository.commit()
    return updated


def _assume_snapshot(
    roster: AssignmentRoster, student_id: str, current: SubmissionGrades
) -> SubmissionGrades:
    """Return the snapshot for rows that the kit has none of. All their manual points are edits."""
    student = roster.students.get(student_id)
    is_resubmitted = False
    if student and student.submissions:
        latest = student.submissions[-1]
        is_collected = roster.get_archive(student_id, latest.id).metadata.is_collected
        if is_collected and latest.time:
            is_resubmitted = _to_naive_utc(latest.time.low) != current.timestamp
        elif not is_collected and len(student.submissions) > 1:
            is_resubmitted = latest.import_time > read_format(roster.inputs.course).migration_time
    grade = TaskGrade(code_stamp=EARLIER_CODE if is_resubmitted else "")
    return SubmissionGrades(current.timestamp, tasks=dict.fromkeys(current.tasks, grade))


def list_deleted_overrides(repository: GradebookRepository, roster: AssignmentRoster) -> list[str]:
    """List the overrides of the last run that are gone, perhaps through `git checkout`."""
    name = roster.inputs.assignment.name
    present = {
        (each.student, each.kind, each.task) for each in roster.overrides if each.assignment == name
    }
    deleted = []
    for student_id, written in repository.written_grades.values.items():
        for kind, task, value in written.overrides:
            if (roster.identities.get_student_id(student_id), kind, task) not in present:
                deleted.append(" ".join(filter(None, [kind, student_id, task, value])))
    return list(dict.fromkeys(deleted))


def write_scores(
    repository: GradebookRepository, roster: AssignmentRoster, scores: Mapping[str, StudentScore]
) -> tuple[dict[str, SubmissionGrades], set[str]]:
    """Write all scores in one transaction. Return them, and the ids left with no submission."""
    retired_ids = roster.dropped_ids | roster.identities.get_aliases().keys()
    emptied_ids = {
        student_id
        for student_id in repository.written_grades.values
        if student_id not in roster.students or not roster.students[student_id].needs_evaluation
    }
    grades = {
        student_id: _build_grades(roster, student_id, score)
        for student_id, score in scores.items()
        if score.tasks
    }
    repository.delete_submissions(retired_ids | emptied_ids)
    enrolled_ids = {*roster.students, *roster.participants} - retired_ids
    repository.enroll_students({each: _build_names(roster, each) for each in enrolled_ids})
    repository.write_grades(grades)
    repository.delete_students_without_submissions(retired_ids)
    repository.commit()
    return grades, retired_ids | emptied_ids


def _build_grades(
    roster: AssignmentRoster, student_id: str, score: StudentScore
) -> SubmissionGrades:
    tasks = {}
    for task, each in score.tasks.items():
        max_points = roster.rules.task_points[task]
        manual_points, extra_points = each.manual_points, each.extra_points or None
        if score.manual_total is not None:
            # nbgrader has no total of its own, so each task gets its share.
            manual_points = score.manual_total * max_points / (roster.rules.max_points or 1)
            extra_points = None
        tasks[task] = TaskGrade(
            each.automatic_points,
            manual_points,
            extra_points,
            each.comment,
            each.needs_review,
            each.source.outcome.stamp,
            max_points,
        )
    grades = SubmissionGrades(tasks=tasks, penalties=score.penalties)
    grades.overrides = list(map(_describe_override, roster.students[student_id].overrides))
    deadline, index = score.timeline.deadline, score.get_latest_used_index()
    if deadline:
        grades.extension_seconds = deadline.extension_seconds
    if index is not None:
        submission, seconds_late = (
            score.timeline.submissions[index],
            score.timeline.lateness[index].low,
        )
        grades.submission_id = submission.copy_id
        if submission.time and submission.time.low == submission.time.high:
            grades.timestamp = _to_naive_utc(submission.time.low)
        elif deadline and seconds_late:
            grades.timestamp = _to_naive_utc(deadline.time + seconds_late)
    return grades


def _build_names(roster: AssignmentRoster, student_id: str) -> StudentNames:
    name = roster.identities.get_name(student_id)
    last_name, comma, first_name = name.partition(",")
    if not comma:
        first_name, _, last_name = name.rpartition(" ")
    first_name, last_name = (
        UNSAFE_NAME_CHARACTERS.sub("", part.strip())[:MAX_NAME_LENGTH]
        for part in (first_name, last_name)
    )
    person = roster.identities.get_lms_person(student_id, roster.inputs.assignment.name)
    is_user_id = person.lms_id and not get_adapter(person.lms).has_assignment_scoped_ids
    return StudentNames(first_name, last_name, person.lms_id if is_user_id else None)


def _describe_override(override: Override) -> tuple[str, str, str]:
    return override.kind, override.task, override.value


def _to_naive_utc(timestamp: float) -> datetime:
    return datetime.fromtimestamp(timestamp, UTC).replace(tzinfo=None)

"""Bringing an assignment up to date, from its stored submissions to its reports.

Every command that can change a score calls `update_assignment`, and holds the course's lock.
"""

import os
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, ExitStack
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from autograder.common.errors import KitError
from autograder.course import backups
from autograder.course.directory import Course
from autograder.course.importing import import_collected
from autograder.course.override_versions import read_override_file
from autograder.course.secret import read_secret
from autograder.course.settings import Assignment
from autograder.course.summaries import AssignmentSummary, read_summary, write_summary
from autograder.execution.sandbox import SandboxMode, SandboxPolicy
from autograder.pipeline.changes import ScoreChange
from autograder.pipeline.evaluation import EvaluationCache, PendingEvaluations
from autograder.pipeline.override_edits import Acceptance
from autograder.pipeline.roster import (
    AssignmentRoster,
    RosterInputs,
    StoredWork,
    build_roster,
    load_stored_work,
)
from autograder.pipeline.shortcut import hash_update_inputs
from autograder.reports.student_report import StudentReport
from autograder.scoring.overrides import Override
from autograder.scoring.scenarios import list_required_evaluations
from autograder.submission.files import SkippedFile


@dataclass(frozen=True)
class UpdateOptions:
    # By default, one for each core.
    process_count: int | None = None
    confinement: SandboxMode = "sandbox"
    # nbgrader's configuration, if the caller has loaded it.
    config: Any = None
    # Student code runs only for the students whom this selects.
    is_selected: Callable[[str], bool] = lambda student_id: True
    # Whether to evaluate again after a grader fault, or a change of checks, limits or packages.
    reevaluates: bool = True
    # Called with the number of students evaluated so far, and the total.
    on_progress: Callable[[int, int], None] = lambda done_count, total_count: None
    # Paths outside the course that student code must not read.
    private_paths: Sequence[Path] = ()


@dataclass(frozen=True)
class UpdateRequest:
    """What a command changes, besides the stored submissions."""

    # Called once the gradebook's edits are known.
    list_new_overrides: Callable[[AssignmentRoster], Sequence[Override]] | None = None
    acceptance: Acceptance | None = None
    # None keeps the list of the last import.
    unassigned_files: list[SkippedFile] | None = None
    needs_reports: bool = False


@dataclass(frozen=True)
class UpdateResult:
    summary: AssignmentSummary
    roster: AssignmentRoster
    # Empty if there was nothing to do and the request did not need them.
    reports: list[StudentReport] = field(default_factory=list)
    # These include the other assignments that the update affected.
    changes: list[ScoreChange] = field(default_factory=list)
    added_overrides: list[Override] = field(default_factory=list)
    # Notices that apply to this run only.
    notices: list[str] = field(default_factory=list)
    evaluated_count: int = 0


def get_refresh_options(course: Course, assignment_name: str, **options: Any) -> UpdateOptions:
    """Return options for a command other than `grade`. It never runs student code unconfined."""
    summary = read_summary(course, assignment_name)
    if summary and summary.confinement == "none":
        options |= {"confinement": "none", "is_selected": lambda student_id: False}
    return UpdateOptions(reevaluates=False, **options)


def load_work(course: Course, assignment: Assignment) -> StoredWork:
    """Read the stored submissions, after archiving what nbgrader has collected."""
    read_secret(course)
    stored_work = load_stored_work(course, assignment.name)
    reject_renamed_assignment(course, assignment, stored_work)
    collected = import_collected(course, assignment.name, stored_work.archives[assignment.name])
    return stored_work.add_archives(assignment.name, collected)


def reject_renamed_assignment(
    course: Course, assignment: Assignment, stored_work: StoredWork
) -> None:
    """Under a new name, an assignment would lose its submissions and overrides unnoticed."""
    if stored_work.archives[assignment.name]:
        return
    unit_names = [unit.name for unit in assignment.units]
    for name, archives in stored_work.archives.items():
        is_removed = archives and name not in course.assignments
        if is_removed and list(course.pins.read_pin(name).unit_names) == unit_names:
            raise KitError(
                f"The work on these units is stored under the assignment {name}, which is no "
                f"longer in course.toml. If you renamed it to {assignment.name}, change the name "
                f"back: `makemore export --column` fills a column with any title. If "
                f"{assignment.name} is a new assignment, list {name} too."
            )


def load_roster(
    course: Course, assignment: Assignment, stored_work: StoredWork
) -> AssignmentRoster:
    """Build the roster without nbgrader, from what the last update read in the gradebook."""
    summary = read_summary(course, assignment.name)
    due = assignment.due
    if summary and summary.settings_due == assignment.due:
        due = summary.gradebook_due
    enrolled_ids = summary.enrolled_ids if summary else []
    file = read_override_file(course)
    return build_roster(RosterInputs(course, assignment, stored_work, file, enrolled_ids, due))


def open_cache(course: Course, assignment: Assignment, options: UpdateOptions) -> EvaluationCache:
    private_paths = [str(path) for path in (course.root, *options.private_paths)]
    return EvaluationCache(
        course, assignment, SandboxPolicy(options.confinement, course.limits, private_paths)
    )


def refresh_assignment(
    course: Course,
    assignment: Assignment,
    options: UpdateOptions,
    request: UpdateRequest | None = None,
) -> UpdateResult:
    """Update an assignment without importing a download."""
    stored_work = load_work(course, assignment)
    return update_assignment(course, assignment, stored_work, options, request or UpdateRequest())


def update_assignment(
    course: Course,
    assignment: Assignment,
    stored_work: StoredWork,
    options: UpdateOptions,
    request: UpdateRequest,
) -> UpdateResult:
    backups.back_up_files(course)
    if stored_work.archives[assignment.name]:
        course.pins.write_pin(assignment.name, assignment.units)
    roster = load_roster(course, assignment, stored_work)
    cache = open_cache(course, assignment, options)
    pending = _list_pending(roster, cache, options)
    last_summary = read_summary(course, assignment.name)
    if last_summary and not pending and _is_up_to_date(roster, last_summary, cache, request):
        result = UpdateResult(last_summary, roster)
    else:
        result = _run_update(roster, cache, pending, last_summary, options, request)
    other_changes = _update_other_assignments(course, result.summary, options)
    return replace(result, changes=result.changes + other_changes)


def _is_up_to_date(
    roster: AssignmentRoster,
    summary: AssignmentSummary,
    cache: EvaluationCache,
    request: UpdateRequest,
) -> bool:
    if request.list_new_overrides or request.acceptance or request.needs_reports:
        return False
    if request.unassigned_files not in (None, summary.unassigned_files):
        return False
    course, assignment = roster.inputs.course, roster.inputs.assignment
    return summary.inputs_hash == hash_update_inputs(course, assignment, summary, cache.checks_hash)


def _list_pending(
    roster: AssignmentRoster, cache: EvaluationCache, options: UpdateOptions
) -> PendingEvaluations:
    pending = {}
    for student in roster.students.values():
        # Without a submission there is no student code to run.
        if student.submissions and not options.is_selected(student.id):
            continue
        required = list_required_evaluations(student, roster.rules)
        if options.reevaluates:
            missing = [
                ids for ids in required if not cache.is_current(roster, student.id, ids, False)
            ]
        else:
            grades = cache.get_grades(roster, student.id)
            missing = [ids for ids in required if ids not in grades]
        if missing:
            pending[student.id] = missing
    return pending


def _evaluate_in_background(
    roster: AssignmentRoster,
    cache: EvaluationCache,
    pending: PendingEvaluations,
    options: UpdateOptions,
) -> AbstractContextManager[None]:
    total_count = len(cache.evaluated_student_ids.union(pending))

    def report_progress() -> None:
        options.on_progress(len(cache.evaluated_student_ids), total_count)

    report_progress()
    process_count = options.process_count or os.process_cpu_count() or 1
    return cache.evaluate_in_background(roster, pending, process_count, report_progress)


def _run_update(
    roster: AssignmentRoster,
    cache: EvaluationCache,
    pending: PendingEvaluations,
    last_summary: AssignmentSummary | None,
    options: UpdateOptions,
    request: UpdateRequest,
) -> UpdateResult:
    course, assignment = roster.inputs.course, roster.inputs.assignment
    with ExitStack() as stack:
        with _evaluate_in_background(roster, cache, pending, options):
            # nbgrader takes seconds to import, so that happens while the graders work.
            from autograder.nbgrader_backend.connection import connect_gradebook
            from autograder.pipeline import stages

            connection = stack.enter_context(connect_gradebook(course, options.config))
            prepared = stages.prepare_gradebook(connection, roster, request.list_new_overrides)
        # An edit or a new override can have changed which submissions count.
        pending = _list_pending(prepared.roster, cache, options)
        with _evaluate_in_background(prepared.roster, cache, pending, options):
            pass
        publication = stages.publish_scores(
            connection, prepared, cache, last_summary, request.acceptance
        )
    summary = publication.summary
    summary.confinement = options.confinement
    if request.unassigned_files is not None:
        summary.unassigned_files = request.unassigned_files
    changes = stages.write_results(publication, last_summary)
    summary.inputs_hash = hash_update_inputs(course, assignment, summary, cache.checks_hash)
    write_summary(course, assignment.name, summary)
    backups.back_up_files(course)
    return UpdateResult(
        summary,
        publication.roster,
        publication.reports,
        changes,
        publication.added_overrides,
        prepared.notices,
        len(cache.evaluated_student_ids),
    )


def _update_other_assignments(
    course: Course, summary: AssignmentSummary, options: UpdateOptions
) -> list[ScoreChange]:
    """Apply merged and dropped students to each other assignment that has been graded."""
    outdated = []
    for other in course.usable_assignments:
        other_summary = read_summary(course, other.name)
        # A summary with no hash is from an earlier release, and waits for its own upgrade.
        if other_summary and other_summary.identities_hash not in ("", summary.identities_hash):
            # The hash is stored first, so that the assignments do not update each other.
            other_summary.identities_hash, other_summary.inputs_hash = summary.identities_hash, ""
            write_summary(course, other.name, other_summary)
            outdated.append(other)
    changes = []
    for other in outdated:
        other_options = get_refresh_options(
            course, other.name, process_count=options.process_count, config=options.config
        )
        changes += refresh_assignment(course, other, other_options).changes
    return changes

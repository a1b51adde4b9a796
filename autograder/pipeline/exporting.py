"""`makemore export`: grades and feedback in the forms that an LMS takes."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path

from autograder.common.errors import KitError
from autograder.common.storage import build_zip, write_atomically
from autograder.course import backups
from autograder.course.directory import Course
from autograder.course.editing import set_late_penalty_owner
from autograder.course.exports import ExportLog, ExportTarget, get_export_log_path
from autograder.course.records import read_record, write_record
from autograder.course.rosters import get_roster_path, merge_sheet
from autograder.course.settings import Assignment, LatePenaltyOwner
from autograder.lms.adapters import get_adapter
from autograder.lms.protocol import Feedback
from autograder.lms.sheets import GradeSheet
from autograder.lms.uploads import (
    Upload,
    UploadGrade,
    UploadOptions,
    build_upload,
    get_row_id,
    read_grade_sheet,
)
from autograder.pipeline.notices import describe_unlisted_units
from autograder.pipeline.publishing import FEEDBACK_ZIP_PATTERN, get_feedback_path
from autograder.pipeline.roster import AssignmentRoster, StoredWork
from autograder.pipeline.sheet_ownership import build_sheet_request, require_matching_sheet
from autograder.pipeline.update import (
    UpdateOptions,
    UpdateRequest,
    UpdateResult,
    load_roster,
    load_work,
    open_cache,
    update_assignment,
)
from autograder.scoring.calculation import ScoreState
from autograder.scoring.identities import NEW_STUDENT_PREFIX
from autograder.scoring.overrides import OverrideKind
from autograder.scoring.scenarios import list_required_evaluations


@dataclass(frozen=True)
class ExportRequest:
    sheet_path: Path | None = None
    column: str | None = None
    out_of: float | None = None
    overwrite: bool = False
    # Called at the first export of a late penalty, with the LMS's title.
    ask_penalty_owner: Callable[[str], LatePenaltyOwner] = lambda lms_title: "kit"


@dataclass
class ExportResult:
    update: UpdateResult
    sheet: GradeSheet | None = None
    upload: Upload | None = None
    upload_path: Path | None = None
    # By the name of the LMS that takes each zip.
    feedback_paths: dict[str, Path] = field(default_factory=dict)
    # The students of an LMS that cannot take their feedback.
    undeliverable_ids: list[str] = field(default_factory=list)


def export_assignment(
    course: Course, assignment: Assignment, options: UpdateOptions, request: ExportRequest
) -> ExportResult:
    sheet = None
    if request.sheet_path:
        sheet_request = build_sheet_request(course, assignment, request.column)
        sheet = read_grade_sheet(request.sheet_path.read_bytes(), sheet_request, request.out_of)
    stored_work = load_work(course, assignment)
    _require_current_results(course, assignment, stored_work, options)
    if sheet and request.sheet_path:
        require_matching_sheet(sheet, request.sheet_path.name, assignment.name, stored_work)
        stored_work = _record_sheet(course, assignment, stored_work, sheet)
    update_request = UpdateRequest(needs_reports=True)
    update = update_assignment(course, assignment, stored_work, options, update_request)
    has_penalty = any(row.penalty for row in update.summary.rows)
    if sheet and has_penalty and course.settings.late_penalty_by is None:
        course = set_late_penalty_owner(
            course, request.ask_penalty_owner(get_adapter(sheet.lms).title)
        )
        earlier_changes = update.changes
        update = update_assignment(course, assignment, stored_work, options, update_request)
        update = replace(update, changes=earlier_changes + update.changes)
    result = ExportResult(update, sheet)
    if sheet:
        result.upload, result.upload_path = _write_upload(update, sheet, request.overwrite)
    result.feedback_paths, result.undeliverable_ids = _write_feedback_zips(update)
    backups.back_up_files(course)
    return result


def _require_current_results(
    course: Course, assignment: Assignment, stored_work: StoredWork, options: UpdateOptions
) -> None:
    """Nothing is exported that the instructor has not seen graded."""
    roster, cache = (
        load_roster(course, assignment, stored_work),
        open_cache(course, assignment, options),
    )
    is_current = bool(stored_work.archives[assignment.name])
    for student in roster.students.values():
        for ids in list_required_evaluations(student, roster.rules)[-1:]:
            is_current = is_current and (not ids or cache.is_current(roster, student.id, ids, True))
    if not is_current:
        raise KitError(
            "Some work is new, or the checks or packages have changed. Run `makemore grade` first."
        )


def _record_sheet(
    course: Course, assignment: Assignment, stored_work: StoredWork, sheet: GradeSheet
) -> StoredWork:
    name, zone = assignment.name, course.settings.zone
    roster = merge_sheet(stored_work.sheet_rosters[name], sheet, stored_work.archives[name], zone)
    write_record(get_roster_path(course, name), roster)
    return replace(stored_work, sheet_rosters={**stored_work.sheet_rosters, name: roster})


def _write_upload(update: UpdateResult, sheet: GradeSheet, overwrite: bool) -> tuple[Upload, Path]:
    roster = update.roster
    course, assignment = roster.inputs.course, roster.inputs.assignment
    max_points = assignment.max_points
    is_scaled = any(not math.isclose(row.maximum or max_points, max_points) for row in sheet.rows)
    warning = describe_unlisted_units(course, assignment, update.summary.started_units)
    if is_scaled and warning:
        raise KitError(f"No grade was scaled to the sheet's maximum. {warning}")
    log_path = get_export_log_path(course, assignment.name)
    log = read_record(log_path, ExportLog)
    target = _find_target(log, sheet)
    names = _list_overridden_nonsubmitters(roster)
    options = UploadOptions(max_points, target.cells, overwrite, names)
    upload = build_upload(sheet, _list_upload_grades(update, sheet.lms), options)
    target.cells |= upload.cells
    write_record(log_path, log)
    path = course.get_results_directory(assignment.name) / _get_upload_name(log, target)
    write_atomically(path, upload.data)
    return upload, path


def _list_overridden_nonsubmitters(roster: AssignmentRoster) -> list[str]:
    """List the names and logins of those with an override and no submission, like team members."""
    names = []
    for override in roster.overrides:
        is_relevant = override.assignment in ("", roster.inputs.assignment.name)
        is_relevant = is_relevant and override.kind is not OverrideKind.SAME_AS
        if is_relevant and override.student not in roster.archives_by_student:
            names.append(override.student.removeprefix(NEW_STUDENT_PREFIX))
            for record in roster.identities.get_records(override.student):
                names += [record.person.name, *record.logins]
    return names


def _find_target(log: ExportLog, sheet: GradeSheet) -> ExportTarget:
    """Return the target that `sheet` is a download of, adding it to `log` if it is new."""
    row_ids = set(map(get_row_id, sheet.rows))
    for target in log.targets:
        if (target.lms, target.column) == (
            sheet.lms,
            sheet.column_title,
        ) and target.row_ids & row_ids:
            target.row_ids |= row_ids
            return target
    log.targets.append(ExportTarget(sheet.lms, sheet.column_title, row_ids))
    return log.targets[-1]


def _get_upload_name(log: ExportLog, target: ExportTarget) -> str:
    """Give each section its own file. A column for the same students replaces the earlier file."""
    first = log.targets[0]
    if (first.lms == target.lms and first.row_ids & target.row_ids) or first is target:
        return "upload.csv"
    number = [each for each in log.targets if each.lms == target.lms].index(target) + 1
    return f"upload-{target.lms}.csv" if number == 1 else f"upload-{target.lms}-{number}.csv"


def _list_upload_grades(update: UpdateResult, lms: str) -> list[UploadGrade]:
    roster, grades = update.roster, []
    for report in update.reports:
        if report.summary.state is ScoreState.NO_SUBMISSION:
            continue
        grades.append(
            UploadGrade(
                roster.identities.get_lms_person(report.id, roster.inputs.assignment.name, lms),
                report.score,
                report.summary.state is ScoreState.EXCUSED,
                report.format_short_comment(),
            )
        )
    return grades


def _write_feedback_zips(update: UpdateResult) -> tuple[dict[str, Path], list[str]]:
    """Write one zip for each LMS. Return their paths, and the students whom no LMS can reach."""
    roster = update.roster
    course, name = roster.inputs.course, roster.inputs.assignment.name
    files_by_lms: dict[str, dict[str, bytes]] = {}
    loose_pages, undeliverable_ids = {}, []
    for report in update.reports:
        if report.record is None:
            continue
        metadata = [archive.metadata for archive in roster.archives_by_student.get(report.id, [])]
        attachments = max(
            (each.attachments for each in metadata),
            key=lambda each: max(each, default=0),
            default={},
        )
        source_lms = next((each.person.lms for each in metadata if each.person.lms), None)
        person = roster.identities.get_lms_person(report.id, name, source_lms)
        page = get_feedback_path(course, name, report.id).read_bytes()
        feedback = Feedback(page, report.format_feedback_text(name))
        if packaged := get_adapter(person.lms).package_feedback(person, attachments, feedback):
            files_by_lms.setdefault(person.lms, {})[packaged[0]] = packaged[1]
        else:
            loose_pages[f"{report.id}.html"] = page
            if person.lms:
                undeliverable_ids.append(report.id)
    if len(files_by_lms) == 1:
        next(iter(files_by_lms.values())).update(loose_pages)
    elif loose_pages or not files_by_lms:
        files_by_lms[""] = loose_pages
    directory, paths = course.get_results_directory(name), {}
    for path in directory.glob(FEEDBACK_ZIP_PATTERN):
        path.unlink()
    for lms, files in files_by_lms.items():
        paths[lms] = directory / (
            f"feedback-{lms}.zip" if lms and len(files_by_lms) > 1 else "feedback.zip"
        )
        write_atomically(paths[lms], build_zip(files))
    return paths, undeliverable_ids

"""Building the report on one student from their score and the results of the checks."""

from collections.abc import Mapping
from datetime import datetime

from msgspec.structs import replace

from autograder.common.storage import compute_hash
from autograder.common.text import format_single_line, truncate_text
from autograder.course.settings import Assignment
from autograder.course.summaries import ScoreInputs, SummaryRow
from autograder.curriculum.regions import SOLUTION
from autograder.grading.jobs import StudentGrade, UnitGrade
from autograder.pipeline.override_edits import get_code_stamps
from autograder.pipeline.roster import AssignmentRoster
from autograder.reports.student_report import StudentReport, strip_docstrings
from autograder.results import ResultRecord
from autograder.scoring.calculation import ScoreState, StudentScore
from autograder.scoring.facts import StudentFacts, SubmissionIds
from autograder.scoring.overrides import TOTAL, OverrideKind
from autograder.scoring.times import DAY, HOUR, MINUTE, format_duration

MAX_CODE_LENGTH = 20_000
LIMIT_LABELS = {
    "time-limit": "Timed out",
    "memory-limit": "Ran out of memory",
    "disk-limit": "Wrote too much to disk",
    "process-ended": "Crashed or exited",
    "outside-access": "Reached for a file, a process or the network",
    "bad-reply": "Tampered with its reply",
}


def assemble_grade(
    score: StudentScore, assignment: Assignment, grades: Mapping[SubmissionIds, StudentGrade]
) -> StudentGrade:
    """Collect each task's result from the evaluation that its score comes from."""
    sources = {task: grades[each.source.evaluated_ids] for task, each in score.tasks.items()}
    evaluated_ids = {each.source.evaluated_ids for each in score.tasks.values()}
    longest = grades[max(evaluated_ids, key=len)]
    if len(evaluated_ids) == 1:
        return longest
    units = {}
    for unit in assignment.units:
        merged = units[unit.name] = UnitGrade("", [])
        for index, task in enumerate(each.name for each in unit.graded_tasks):
            source = sources[task].units[unit.name]
            merged.tasks.append(source.tasks[index])
            merged.helpers |= source.helpers
            if task in source.code:
                merged.code[task] = source.code[task]
            if task in source.suspect_code:
                merged.suspect_code[task] = source.suspect_code[task]
            if task in source.fingerprints:
                merged.fingerprints[task] = source.fingerprints[task]
    return replace(longest, units=units)


def build_ungraded_report(
    roster: AssignmentRoster, student_id: str, name: str, score: StudentScore | None
) -> StudentReport:
    """Report on a student who has no evaluated work."""
    row = SummaryRow(
        student_id=student_id, state=score.state if score else ScoreState.NO_SUBMISSION
    )
    row.holds = score.holds if score else []
    if row.state is ScoreState.NO_SUBMISSION and roster.participants.get(student_id):
        row.notices = ["The LMS lists a submission that has not been imported."]
    elif row.state is ScoreState.NO_SUBMISSION:
        row.notices = ["No submission."]
    return StudentReport(summary=row, name=name, max_points=roster.rules.max_points)


def build_report(
    roster: AssignmentRoster, student_id: str, name: str, score: StudentScore, grade: StudentGrade
) -> StudentReport:
    assignment = roster.inputs.assignment
    units = {unit.name: grade.units[unit.name] for unit in assignment.units}
    results = [
        assignment.credit.apply_to(result, roster.rules.task_points[result.task])
        for unit in units.values()
        for result in unit.tasks
        if result.task in score.tasks
    ]
    record = ResultRecord(tasks=results, notes=grade.notes)
    row = SummaryRow(
        student_id=student_id,
        state=score.state,
        score=score.score,
        score_range=score.score_range if score.holds else None,
        default_score=score.default_score,
        holds=score.holds,
        notices=_list_notices(roster, roster.students[student_id], score, record),
        penalty=0 if score.score is None else round(sum(score.penalties.values()), 6),
        task_points={task: each.points for task, each in score.tasks.items()},
        unit_points=_split_points(score, assignment),
        stamps=get_code_stamps(score),
    )
    report = StudentReport(
        summary=row,
        name=name,
        max_points=roster.rules.max_points,
        record=record,
        manual_total=score.manual_total,
        submission_time=_format_submission_time(roster, score),
        lateness=_format_lateness(score),
        unused_files=_list_unused_files(roster, student_id, score, grade),
    )
    if score.timeline.submissions:
        report.submission_id = score.timeline.submissions[-1].id
    _add_overrides(report, score)
    _add_code(report, assignment, units)
    timing_parts = [
        f"handed in {report.submission_time}" if report.submission_time else "",
        report.lateness,
        f"{row.penalty:g} taken off" if row.penalty else "",
    ]
    row.timing = ", ".join(filter(None, timing_parts))
    return report


def describe_inputs(roster: AssignmentRoster, student_id: str, checks_hash: str) -> ScoreInputs:
    """Summarize what a student's score is calculated from."""
    student = roster.students.get(student_id, StudentFacts(student_id))
    rules, settings = roster.rules, roster.inputs.course.settings
    overrides = [
        " ".join(filter(None, [override.kind, override.task, override.value]))
        for override in student.overrides
        if override.kind is not OverrideKind.COMMENT
    ]
    evidence = [(each.evidence, each.has_missing_successor) for each in student.submissions]
    credit = roster.inputs.assignment.credit
    return ScoreInputs(
        sorted({submission.id for submission in student.submissions}),
        overrides,
        compute_hash(evidence),
        compute_hash(
            rules.task_points,
            rules.due,
            str(rules.zone),
            rules.late_policy,
            credit,
            settings.late_penalty_by,
        ),
        checks_hash,
    )


def _add_overrides(report: StudentReport, score: StudentScore) -> None:
    for task, each in score.tasks.items():
        if each.comment:
            report.comments[task] = each.comment
        if each.extra_points:
            report.extra_points[task] = each.extra_points
        if each.has_outdated_points and each.manual_points != each.automatic_points:
            report.tasks_with_outdated_points.append(task)
        if each.has_outdated_comment:
            report.tasks_with_outdated_comments.append(task)


def _add_code(
    report: StudentReport, assignment: Assignment, units: Mapping[str, UnitGrade]
) -> None:
    for name, unit in units.items():
        report.code |= {task: _shorten_code(code) for task, code in unit.code.items() if code}
        report.fingerprints |= unit.fingerprints
        report.helper_modules[name] = {
            key: _shorten_code(code) for key, code in unit.helpers.items()
        }
        for task, statements in unit.suspect_code.items():
            report.suspect_code[task] = [
                (location, _shorten_code(code)) for location, code in statements
            ]
    for question in (question for unit in assignment.units for question in unit.questions):
        report.questions[question.name] = SOLUTION.sub("", question.source).strip()


def _shorten_code(code: str) -> str:
    return truncate_text(strip_docstrings(code), MAX_CODE_LENGTH)


def _split_points(score: StudentScore, assignment: Assignment) -> dict[str, tuple[float, float]]:
    """Divide a final score among the units, and within each between code and written answers."""
    if score.score is None:
        return {}
    max_points, unit_points = assignment.max_points, {}
    for unit in assignment.units:
        groups = unit.tasks, unit.questions
        if score.manual_total is None:
            code, written = (
                sum(score.tasks[t.name].points or 0 for t in group) for group in groups
            )
            penalty = score.penalties.get(unit.name, 0)
            factor = 1 - penalty / (code + written) if code + written else 1
        else:
            code, written = (sum(task.points for task in group) for group in groups)
            factor = score.manual_total / (max_points or 1)
        unit_points[unit.name] = code * factor, written * factor
    return unit_points


def _format_submission_time(roster: AssignmentRoster, score: StudentScore) -> str:
    index = score.get_latest_used_index()
    time = None if index is None else score.timeline.submissions[index].time
    if time is None or time.low != time.high:
        return ""
    zone = roster.inputs.course.settings.get_display_zone(roster.inputs.assignment)
    return datetime.fromtimestamp(time.low, zone).isoformat(" ", "seconds")


def _format_lateness(score: StudentScore) -> str:
    index = score.get_latest_used_index()
    if index is None:
        return ""
    low, high = score.timeline.lateness[index]
    if not low:
        return ""
    if low <= 1 < high:
        return "late"
    if low == high:
        # Rounding up keeps the text on the same side of a day's boundary as the penalty.
        return f"{format_duration(low, MINUTE if low > MINUTE else 1)} late"
    prefix = "" if high - low < HOUR and low // DAY == high // DAY else "at least "
    return f"{prefix}{format_duration(low // MINUTE * MINUTE or low)} late"


def _list_notices(
    roster: AssignmentRoster, student: StudentFacts, score: StudentScore, record: ResultRecord
) -> list[str]:
    notices = []
    automatic = [
        result for result in record.tasks if score.tasks[result.task].manual_points is None
    ]
    for mistake, label in LIMIT_LABELS.items():
        if tasks := [result.task for result in automatic if result.mistake == mistake]:
            notices.append(f"{label}: {truncate_text(', '.join(tasks), 120)}.")
    capped_tasks = [
        override.task
        for override in student.overrides
        if override.kind is OverrideKind.SCORE and override.task != TOTAL
        if override.points > roster.rules.task_points[override.task]
    ]
    if capped_tasks:
        notices.append(
            f"A manual score counts only up to the task's points: {', '.join(capped_tasks)}."
        )
    has_task_points = any(
        t.manual_points is not None or t.extra_points for t in score.tasks.values()
    )
    if score.manual_total is not None and has_task_points:
        notices.append("The total was set by hand, so points for single tasks do not count.")
    if student.submissions and all(r.status == "not_started" and not r.held for r in record.tasks):
        notices.append("No task was started.")
    notices += _list_submission_notices(roster, score)
    hold_reasons = " ".join(hold.reason for hold in score.holds)
    return [notice for notice in notices + record.notes if notice not in hold_reasons]


def _list_submission_notices(roster: AssignmentRoster, score: StudentScore) -> list[str]:
    timeline, policy = score.timeline, roster.rules.late_policy
    if not timeline.submissions:
        return []
    latest, lateness = timeline.submissions[-1], timeline.lateness[-1]
    notices = [latest.evidence.notice]
    has_exact_time = latest.time and latest.time.low == latest.time.high
    if not has_exact_time and (latest.evidence.timestamp or lateness.low == 1 < lateness.high):
        notices.append(latest.evidence.explanation if timeline.deadline or not latest.time else "")
    if latest is not timeline.all_submissions[-1]:
        notices.append("A later submission does not count, by a line of exceptions.txt.")
    if policy and lateness.low > policy.cut_off_seconds:
        notices.append("The last submission came after the cut-off, and earns nothing.")
    return list(dict.fromkeys(filter(None, notices)))


def _list_unused_files(
    roster: AssignmentRoster, student_id: str, score: StudentScore, grade: StudentGrade
) -> list[str]:
    """List files that had no part in the grade. Those that may hold work are in the notes."""
    reasons = {}
    for submission in score.timeline.submissions[-1:]:
        skipped_files = roster.get_archive(student_id, submission.id).metadata.skipped_files
        reasons = {file.path: file.reason for file in skipped_files if not file.serious}
    reasons |= dict.fromkeys(grade.unused_files, "holds no task, and none imports it")
    return [f"{format_single_line(path)}: {reason}" for path, reason in reasons.items()]

"""`makemore show`: one student's score, submissions, overrides and history."""

from collections.abc import Iterator, Sequence
from datetime import datetime

from rich.console import Console

from autograder.cli.score_display import format_score, print_headed_list, print_holds
from autograder.common.text import format_list, format_single_line
from autograder.course.directory import Course
from autograder.course.history import ScoreHistory, get_history_path
from autograder.course.records import read_record
from autograder.course.settings import Assignment
from autograder.course.summaries import read_summary
from autograder.lms.adapters import get_adapter
from autograder.pipeline.changes import format_result
from autograder.pipeline.roster import AssignmentRoster, load_stored_work
from autograder.pipeline.update import load_roster, reject_renamed_assignment
from autograder.scoring.scenarios import get_default_timeline
from autograder.scoring.submissions import list_distinct_ids
from autograder.scoring.times import MINUTE, format_duration

TIME_FORMAT = "%Y-%m-%d %H:%M %Z"


def print_student(
    console: Console, course: Course, assignments: Sequence[Assignment], name: str
) -> None:
    stored_work = load_stored_work(course)
    for assignment in assignments:
        reject_renamed_assignment(course, assignment, stored_work)
        roster = load_roster(course, assignment, stored_work)
        student_id = roster.identities.find_student(name)
        if student_id is None:
            raise roster.identities.build_unknown_student_error(name)
        summary = read_summary(course, assignment.name)
        row = summary.get_rows_by_student().get(student_id) if summary else None
        lines = []
        if summary and row:
            lines.append(format_score(row, summary.max_points).strip())
        lines += _format_submission_lines(roster, student_id)
        for override in roster.overrides:
            is_for_student = roster.identities.get_student_id(override.student) == student_id
            if is_for_student and override.assignment in ("", assignment.name):
                lines.append(f"line {override.line_number}: {override.format_line()}")
        student_name = format_single_line(roster.identities.get_name(student_id))
        heading = f"{assignment.name}: {student_id} ({student_name})"
        print_headed_list(console, heading, lines or ["Nothing yet."])
        print_headed_list(console, "History:", _format_history_lines(roster, student_id), style="")
        if summary and row:
            print_holds(console, course, assignment, summary, [row])


def _format_submission_lines(roster: AssignmentRoster, student_id: str) -> Iterator[str]:
    if student_id not in roster.students:
        return
    timeline = get_default_timeline(roster.students[student_id], roster.rules)
    zone = roster.inputs.course.settings.get_display_zone(roster.inputs.assignment)
    # Of several copies, the earliest is shown.
    submissions = {submission.id: submission for submission in reversed(timeline.all_submissions)}
    ids = [submission.id for submission in timeline.submissions]
    lateness = dict(zip(ids[::-1], timeline.lateness[::-1], strict=True))
    for number, submission_id in enumerate(list_distinct_ids(timeline.all_submissions), 1):
        archive = roster.get_archive(student_id, submission_id)
        time = submissions[submission_id].time
        metadata = archive.metadata
        details = ["collected" if metadata.is_collected else get_adapter(metadata.person.lms).title]
        if time and time.low == time.high:
            details.append(datetime.fromtimestamp(time.low, zone).strftime(TIME_FORMAT))
        else:
            details.append("no exact time")
        if submission_id not in lateness:
            details.append("does not count")
        elif lateness[submission_id].low > 1:
            details.append(f"{format_duration(lateness[submission_id].low, MINUTE)} late")
        elif lateness[submission_id].low:
            details.append("late")
        file_names = format_list(sorted(archive.read_files().contents)) or "no code"
        yield f"submission {number} ({', '.join(details)}): {file_names}"


def _format_history_lines(roster: AssignmentRoster, student_id: str) -> Iterator[str]:
    course = roster.inputs.course
    assignment = roster.inputs.assignment
    history = read_record(get_history_path(course, assignment.name), ScoreHistory)
    zone = course.settings.get_display_zone(assignment)
    for entry in history.entries.get(student_id, []):
        yield f"{entry.time.astimezone(zone):{TIME_FORMAT}}, {format_result(entry)}: {entry.cause}"

"""Generated terms in which every fact is known, and the score that the manual prescribes for them.

This module imports nothing from the kit.
"""

import math
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

POINTS_BY_UNIT = {"first": {"a": 1.0, "b": 2.0}, "second": {"c": 3.0, "d": 4.0}}
POINTS = POINTS_BY_UNIT["first"] | POINTS_BY_UNIT["second"]
ZONES = ["America/New_York", "Europe/Berlin", "Australia/Sydney", "Asia/Kolkata", "UTC"]
# Most are days before the clocks change in one of the zones.
DUE_DATES = [(3, 6), (3, 27), (4, 3), (6, 15), (10, 2), (10, 23), (10, 30)]


@dataclass(frozen=True)
class Code:
    """One version of a task's answer, or of the helper module."""

    version: int
    is_right: bool
    calls_helper: bool = False


@dataclass
class Submission:
    id: str
    time: datetime
    # By task, and under "helper". A submission can omit any of them.
    code: dict[str, Code]


@dataclass
class Student:
    number: int
    lms: str
    member_count: int
    submissions: list[Submission]
    extension: timedelta = timedelta()
    is_excused: bool = False
    # How many of the submissions count, if the instructor has chosen.
    counted_length: int | None = None
    manual_points: dict[str, float] = field(default_factory=dict)
    extra_points: dict[str, float] = field(default_factory=dict)
    manual_total: float | None = None

    @property
    def counted(self):
        return self.submissions[: self.counted_length]


@dataclass
class Term:
    due: datetime
    per_day: float
    grace_minutes: int
    cut_off_days: int | None
    students: list[Student] = field(default_factory=list)


def generate_term(generator):
    zone = ZoneInfo(generator.choice(ZONES))
    term = Term(
        due=datetime(2026, *generator.choice(DUE_DATES), 23, 59, tzinfo=zone),
        per_day=generator.choice([0, 0.1, 0.1, 0.25]),
        grace_minutes=generator.choice([0, 30]),
        cut_off_days=generator.choice([None, 2, 5]),
    )
    term.students = [generate_student(generator, term, number) for number in range(1, 6)]
    return term


def generate_student(generator, term, number):
    lms = generator.choice(["", "canvas", "moodle"])
    member_count = generator.choice([1, 1, 3]) if lms == "moodle" else 1
    student = Student(number, lms, member_count, generate_submissions(generator, term, number))
    if generator.random() < 0.3:
        student.extension = generator.choice([timedelta(days=1), timedelta(3), timedelta(hours=5)])
    student.is_excused = generator.random() < 0.05
    if generator.random() < 0.1:
        student.counted_length = generator.randint(1, len(student.submissions))
    for task, points in POINTS.items():
        if generator.random() < 0.08:
            student.manual_points[task] = generator.choice([0, points / 2, points])
        if generator.random() < 0.04:
            student.extra_points[task] = 0.5
    if generator.random() < 0.05:
        student.manual_total = generator.randrange(11)
    return student


def generate_submissions(generator, term, number):
    # Moodle shows whole minutes, so the minute in which a grace period ends is avoided.
    offsets = {
        timedelta(
            days=generator.choice([-3, -1, -1, -1, 0, 0, 1, 2, 3, 6]),
            hours=generator.choice([0, 0, 1, 5, 12, 23]),
            minutes=generator.choice([0, 29, 31, 59]),
            seconds=20,
        )
        for _ in range(generator.choice([1, 1, 2, 2, 3]))
    }
    submissions = []
    for index, offset in enumerate(sorted(offsets)):
        code = {}
        for name in [*POINTS, "helper"]:
            earlier = [each.code[name] for each in submissions if name in each.code]
            new = Code(index, generator.random() < 0.7, generator.random() < 0.2)
            if choice := generator.choice([new, new, None, *earlier]):
                code[name] = choice
        time = term.due.astimezone(UTC) + offset
        submissions.append(Submission(f"{number:04x}{index:04x}", time, code))
    return submissions


def get_task_code(task, submissions):
    """Return the latest answer to `task`, and the latest helper if the answer calls it."""
    code = {name: each for submission in submissions for name, each in submission.code.items()}
    answer = code.get(task)
    return answer, code.get("helper") if answer and answer.calls_helper else None


def lacks_helper(answer, helper):
    return bool(answer and answer.calls_helper and not helper)


def get_task_points(task, answer, helper):
    if not answer or lacks_helper(answer, helper):
        return 0
    return POINTS[task] if answer.is_right and (not helper or helper.is_right) else 0


def get_deadline(term, student):
    """Days are added on the calendar, and hours as elapsed time."""
    days = timedelta(student.extension.days)
    return (term.due + days).astimezone(UTC) + (student.extension - days)


def count_days_late(term, student, time):
    """Count the local times of the deadline that have passed, or 0 within the grace period."""
    deadline = get_deadline(term, student)
    if time <= deadline + timedelta(minutes=term.grace_minutes):
        return 0
    local_deadline, local_time = (
        each.astimezone(term.due.tzinfo).replace(tzinfo=None) for each in (deadline, time)
    )
    return max(math.ceil((local_time - local_deadline) / timedelta(days=1)), 1)


def get_counted_code(term, student, task):
    """Work past the cut-off counts only as far as it supplies a missing answer or helper."""
    cut_off = term.cut_off_days or math.inf
    submissions = [s for s in student.counted if count_days_late(term, student, s.time) <= cut_off]
    code, last_code = get_task_code(task, submissions), get_task_code(task, student.counted)
    is_completed = lacks_helper(*code) and code[0] == last_code[0]
    return last_code if not code[0] or is_completed else code


def calculate_true_score(term, student):
    if student.manual_total is not None:
        return student.manual_total
    submissions = student.counted
    days_late = [count_days_late(term, student, each.time) for each in submissions]
    cut_off = term.cut_off_days or math.inf
    score = 0
    for task in POINTS:
        code = get_counted_code(term, student, task)
        points = student.manual_points.get(task, get_task_points(task, *code))
        points += student.extra_points.get(task, 0)
        days = next(
            days
            for length, days in enumerate(days_late, 1)
            if get_task_code(task, submissions[:length]) == code
        )
        score += points * (0 if days > cut_off else max(1 - term.per_day * days, 0))
    return score

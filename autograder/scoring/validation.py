"""Checking overrides against the course, and resolving the students that they name."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from datetime import tzinfo

from autograder.common.errors import KitError
from autograder.common.text import format_single_line, suggest_choice
from autograder.lms.metadata import Interval
from autograder.scoring.identities import NEW_STUDENT_PREFIX, IdentityResolver
from autograder.scoring.overrides import (
    ALL_STUDENTS,
    TOTAL,
    Override,
    OverrideFile,
    OverrideKind,
)
from autograder.scoring.times import HOUR, parse_duration, parse_time

POINTS = re.compile(r"-?[0-9]{1,5}([.,][0-9]{1,2}|\.[0-9]+)?|[.][0-9]+")
TIME_DESCRIPTION = (
    "one clear time with its zone, such as 2030-01-31 23:59 -05:00 or 2030-01-31 23:59 Europe/Paris"
)
# These kinds can be added before the course has seen the student.
ADVANCE_KINDS = (OverrideKind.EXTENSION, OverrideKind.EXCUSED, OverrideKind.DROPPED)
# An unknown name that is this similar to a student's is taken for a typing error.
TYPO_SIMILARITY = 0.8


@dataclass(frozen=True)
class CourseSchema:
    """The names that an override can refer to."""

    # By assignment, each task's points. None if the assignment cannot be used at present.
    task_points: Mapping[str, Mapping[str, float] | None]
    # Of all units, since an override outlives its task's membership in an assignment.
    task_names: Collection[str]
    zone: tzinfo | None


def parse_override_time(text: str, zone: tzinfo | None, tolerance: float = HOUR) -> Interval | None:
    """Parse a time. Return None if it is invalid, or uncertain by more than `tolerance` seconds."""
    parsed = parse_time(text)
    if parsed is None:
        return None
    interval = parsed.to_interval(zone)
    return interval if interval.high - interval.low <= tolerance else None


def resolve_overrides(
    file: OverrideFile, identities: IdentityResolver, schema: CourseSchema
) -> tuple[list[Override], dict[int, str]]:
    """Return the valid overrides under the students' ids, and the errors by line number.

    The `same-as` lines are applied to `identities`. An unknown student gets the new-student prefix.
    """
    parsed, errors = file.parse_lines()
    overrides = []
    for override in sorted(parsed, key=lambda each: each.kind is not OverrideKind.SAME_AS):
        try:
            _validate_names(override, schema, is_new=False)
            _validate_value(override, schema, tolerance=HOUR)
            resolved = _resolve_student(override, identities)
            if override.kind is OverrideKind.SAME_AS:
                other_id = _resolve_name(override.value, identities, may_be_typo=True)
                if identities.get_records(resolved.student) and identities.get_records(other_id):
                    identities.merge_students(resolved.student, other_id)
            overrides.append(resolved)
        except KitError as error:
            errors[override.line_number] = str(error)
    return sorted(overrides, key=lambda each: each.line_number), errors


def validate_new_override(
    override: Override, identities: IdentityResolver, schema: CourseSchema
) -> Override:
    """Resolve an override from a command. This is stricter than for a line of the file."""
    _validate_names(override, schema, is_new=True)
    _validate_value(override, schema, tolerance=0)
    if override.kind is OverrideKind.SCORE:
        _validate_score_range(override, schema)
    resolved = _resolve_student(override, identities)
    if resolved.student == ALL_STUDENTS and override.kind is OverrideKind.ACCEPT:
        return resolved
    names = [override.student]
    if override.kind is OverrideKind.SAME_AS:
        names.append(override.value)
    for name in names:
        is_unknown = _resolve_name(name, identities, True).startswith(NEW_STUDENT_PREFIX)
        is_intended = name.startswith(NEW_STUDENT_PREFIX) or override.kind in ADVANCE_KINDS
        if is_unknown and not is_intended:
            raise identities.build_unknown_student_error(name)
    return resolved


def _validate_names(override: Override, schema: CourseSchema, is_new: bool) -> None:
    if override.assignment and override.assignment not in schema.task_points:
        name = format_single_line(override.assignment)
        raise KitError(f"There is no assignment {name}. {suggest_choice(name, schema.task_points)}")
    task_points = schema.task_points.get(override.assignment)
    if not override.task or task_points is None:
        return
    choices = [*task_points, TOTAL] if override.kind is OverrideKind.SCORE else [*task_points]
    if override.task not in choices and (is_new or override.task not in schema.task_names):
        name = format_single_line(override.task)
        raise KitError(f"{override.assignment} has no task {name}. {suggest_choice(name, choices)}")


def _validate_value(override: Override, schema: CourseSchema, tolerance: float) -> None:
    value, expected = override.value, ""
    match override.kind:
        case OverrideKind.HANDED_IN if not parse_override_time(value, schema.zone, tolerance):
            expected = TIME_DESCRIPTION
        case OverrideKind.EXTENSION if not (
            parse_duration(value) or parse_override_time(value, schema.zone, tolerance)
        ):
            expected = f"a duration, such as 2 days or 36 hours, or {TIME_DESCRIPTION}"
        case OverrideKind.SCORE | OverrideKind.EXTRA if not POINTS.fullmatch(value):
            expected = "a number of points"
    if expected:
        raise KitError(f"{format_single_line(value)!r} is not {expected}.")


def _validate_score_range(override: Override, schema: CourseSchema) -> None:
    task_points = schema.task_points[override.assignment] or {}
    max_points = task_points.get(override.task, sum(task_points.values()))
    if not 0 <= override.points <= max_points:
        subject = override.assignment if override.task == TOTAL else override.task
        raise KitError(
            f"{override.value} is outside 0 to {max_points:g}, which is what {subject} is worth. "
            "For points beyond that, use `makemore adjust extra`."
        )


def _resolve_student(override: Override, identities: IdentityResolver) -> Override:
    if override.student == ALL_STUDENTS and not identities.get_records(ALL_STUDENTS):
        if override.kind is OverrideKind.ACCEPT:
            return override
        advice = "To move everyone's deadline, change `due` in course.toml."
        raise KitError(
            f"Only `accept` takes {ALL_STUDENTS}; `{override.kind}` needs one student. "
            + (advice if override.kind is OverrideKind.EXTENSION else "")
        )
    # Another assistant may have imported downloads that this clone has not.
    may_be_typo = not override.assignment or identities.has_records_in(override.assignment)
    return replace(override, student=_resolve_name(override.student, identities, may_be_typo))


def _resolve_name(name: str, identities: IdentityResolver, may_be_typo: bool) -> str:
    bare_name = name.removeprefix(NEW_STUDENT_PREFIX)
    if student_id := identities.find_student(bare_name):
        return student_id
    if name == bare_name and may_be_typo and identities.find_similar_student(name, TYPO_SIMILARITY):
        raise identities.build_unknown_student_error(name)
    return NEW_STUDENT_PREFIX + bare_name

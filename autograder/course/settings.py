"""course.toml: the units of each assignment, their points, and when they are due."""

import difflib
import re
import tomllib
from dataclasses import dataclass, field
from datetime import UTC, datetime, tzinfo
from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta, Struct

from autograder.common import paths
from autograder.common.errors import KitError
from autograder.common.limits import Limits
from autograder.common.text import suggest_choice
from autograder.course.pins import PinFile
from autograder.curriculum.unit_files import decode_python_files
from autograder.curriculum.units import Unit
from autograder.results import CreditPolicy, Proportion
from autograder.scoring.lateness import LatePolicy
from autograder.scoring.times import find_zone

SETTINGS_FILE = "course.toml"
DEFAULT_ASSIGNMENT = "makemore"
ASSIGNMENT_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9_-]{0,63}")
MISTAKE_PACKAGES = ("assertions", "judge", "authoring")
MISTAKE_ID = re.compile(r"""Mistake\(\s*(?:id=)?["']([^"']+)|@(?:\w+\.)?mistake\s+def (\w+)""")
TEMPLATE = """\
# After a change, run `makemore course` or `makemore grade` again.

# The zone of times that name none, and of the calendar days in extensions and late penalties.
# timezone = "America/New_York"

# What student code may use for each task.
[limits]
cpu_seconds = {0.cpu_seconds:g}
memory_mb = {0.memory_mb}
disk_mb = {0.disk_mb}
files = {0.files}

# For every assignment. One may have its own, as late = {{ per_day = 0.2 }}.
# [late]
# per_day = 0.1        # the fraction of the score that each day, or part of one, costs
# grace_minutes = 15
# cut_off_days = 5     # work that is later than this earns nothing

# One table for each assignment.
[assignments.makemore]
# units = [1, 2, 3]                   # by default all there are when it is first used
# due = 2030-01-31T23:59:00-05:00     # with its offset from UTC, unless there is a timezone
# points = {{ train = 5, evaluate = 4 }}  # by default as in the unit
# partial = {{ keepdim-missing = 0.5 }}  # the fraction of a task's points that this mistake earns
# everyone = ["smooth"]                # an unfair task, whose points all get
""".format(Limits())

type LatePenaltyOwner = Literal["kit", "lms"]


class AssignmentTable(Struct, forbid_unknown_fields=True):
    units: Annotated[list[int | str], Meta(min_length=1)] | None = None
    due: datetime | None = None
    points: dict[str, Annotated[float, Meta(ge=0, le=10_000)]] = {}
    late: LatePolicy | None = None
    partial: dict[str, Proportion | dict[str, Proportion]] = {}
    everyone: list[str] = []


class SettingsTable(Struct, forbid_unknown_fields=True):
    timezone: str | None = None
    late_penalty_by: LatePenaltyOwner | None = None
    assignments: Annotated[dict[str, Any], Meta(min_length=1)] = msgspec.field(
        default_factory=lambda: {DEFAULT_ASSIGNMENT: {}}
    )
    limits: Limits = Limits()
    late: LatePolicy | None = None


@dataclass(frozen=True)
class Assignment:
    name: str
    # These carry the assignment's points.
    units: list[Unit] = field(default_factory=list)
    due: datetime | None = None
    late_policy: LatePolicy | None = None
    # False if course.toml has no `units` for it.
    lists_units: bool = True
    credit: CreditPolicy = field(default_factory=CreditPolicy)
    # Why it cannot be used at present. This does not affect the other assignments.
    problem: str = ""

    @property
    def points(self) -> dict[str, float]:
        return {task.name: task.points for unit in self.units for task in unit.graded_tasks}

    @property
    def max_points(self) -> float:
        return sum(self.points.values())


@dataclass(frozen=True)
class CourseSettings:
    assignments: dict[str, Assignment]
    limits: Limits
    zone: tzinfo | None
    # None until the instructor has said whether the LMS takes late penalties itself.
    late_penalty_by: LatePenaltyOwner | None

    def get_display_zone(self, assignment: Assignment) -> tzinfo:
        """Return the zone in which the assignment's times are shown."""
        return self.zone or (assignment.due and assignment.due.tzinfo) or UTC


def read_settings(path: Path, units: list[Unit], pins: PinFile) -> CourseSettings:
    """Parse and validate course.toml. `units` are all that the course can assign."""
    try:
        document = tomllib.loads(path.read_text(encoding="utf-8-sig"))
        settings = _convert_table(document, SettingsTable, "")
        zone = _parse_timezone(settings.timezone)
        tables = {}
        for name, value in settings.assignments.items():
            if not ASSIGNMENT_NAME.fullmatch(name):
                raise KitError(f"name the assignment {name!r} with letters, digits, - and _ only.")
            tables[name] = _convert_table(value, AssignmentTable, f"assignments.{name}.")
    except UnicodeDecodeError:
        raise KitError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None
    except (tomllib.TOMLDecodeError, KitError) as error:
        raise KitError(f"{path}: {error}") from None

    assignments = {}
    for name, table in tables.items():
        pin = pins.read_pin(name)
        try:
            selected = pin.select_units(units, [str(unit) for unit in table.units or []])
            assignments[name] = _build_assignment(name, table, selected, settings.late, zone)
            if not assignments[name].problem:
                _validate_credit(name, table, selected, path.with_name("hidden"))
        except KitError as error:
            assignments[name] = Assignment(name, problem=f"{name} cannot be used. {path}: {error}")
    return CourseSettings(assignments, settings.limits, zone, settings.late_penalty_by)


def _parse_timezone(name: str | None) -> tzinfo | None:
    if name is None:
        return None
    zone = find_zone(name.strip())
    # Abbreviations such as EST are valid zones, but ignore daylight saving time.
    if zone is None or ("/" not in name and name.strip().upper() not in ("UTC", "GMT")):
        raise KitError(f'timezone {name!r} is not a zone name such as "America/New_York" or "UTC".')
    return zone


def _convert_table[T: Struct](table: object, struct_type: type[T], prefix: str) -> T:
    try:
        return msgspec.convert(table, struct_type)
    except msgspec.ValidationError as error:
        problem, _, key_path = str(error).partition(" - at `$.")
        key_path = (prefix + key_path.rstrip("`")).rstrip(".")
    unknown = re.search(r"unknown field `(.*)`", problem)
    if not unknown:
        example = ", such as 2030-01-31T23:59:00-05:00" if key_path.endswith("due") else ""
        raise KitError(f"{key_path}: {problem}{example}.")
    nested_types: dict[str, type[Struct]] = {"limits": Limits, "late": LatePolicy}
    known_keys = nested_types.get(key_path.rpartition(".")[2], struct_type).__struct_fields__
    advice = suggest_choice(unknown[1], known_keys)
    if unknown[1] in ("timezone", "late_penalty_by"):
        advice = f"Put {unknown[1]} at the top of the file, above every [table]."
    raise KitError(f"there is no key {f'{key_path}.{unknown[1]}'.lstrip('.')}. {advice}")


def _build_assignment(
    name: str,
    table: AssignmentTable,
    units: list[Unit],
    default_policy: LatePolicy | None,
    zone: tzinfo | None,
) -> Assignment:
    due = table.due
    if due and due.tzinfo is None:
        if zone is None:
            raise KitError(
                f"the due date of {name} needs its offset from UTC, such as "
                f"{due.isoformat()}-05:00, or a timezone at the top of the file."
            )
        due = due.replace(tzinfo=zone)
    problems = [f"{name} cannot be used. {unit.problem}" for unit in units if unit.problem]
    return Assignment(
        name,
        [unit.with_points(table.points) for unit in units],
        due,
        table.late or default_policy,
        lists_units=table.units is not None,
        credit=CreditPolicy(table.partial, table.everyone),
        problem=problems[0] if problems else "",
    )


def _validate_credit(
    name: str, table: AssignmentTable, units: list[Unit], hidden_directory: Path
) -> None:
    """Reject a misspelt task or mistake, which would silently give nobody the points."""
    tasks = [task.name for unit in units for task in unit.graded_tasks]
    by_task = {task: value for task, value in table.partial.items() if isinstance(value, dict)}
    for task in sorted({*table.points, *table.everyone, *by_task}.difference(tasks)):
        advice = suggest_choice(task, tasks)
        raise KitError(f"{name} has points for {task}, not a task of it. {advice}")
    mistakes = (table.partial.keys() - by_task.keys()).union(*by_task.values())
    if not mistakes:
        return
    known_mistakes = _list_mistake_ids(units, hidden_directory)
    for mistake in sorted(mistakes - known_mistakes):
        advice = "The class report has their ids."
        if mistake in tasks:
            advice = "For a whole task, use `everyone`."
        elif matches := difflib.get_close_matches(mistake, sorted(known_mistakes), n=1):
            advice = f"Did you mean {matches[0]}?"
        raise KitError(f"{name} has partial credit for {mistake}, which is no mistake. {advice}")


def _list_mistake_ids(units: list[Unit], hidden_directory: Path) -> set[str]:
    """Search the source of the checks, since importing them would import torch."""
    sources = [source for unit in units for source in decode_python_files(unit.read_files())]
    for directory in (*(paths.PACKAGE / name for name in MISTAKE_PACKAGES), hidden_directory):
        sources += [path.read_text("utf-8", "replace") for path in directory.glob("*.py")]
    matches = MISTAKE_ID.findall("\n".join(sources))
    return {literal or function_name.replace("_", "-") for literal, function_name in matches}

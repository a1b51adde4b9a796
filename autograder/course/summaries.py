"""The summary of an assignment's last update. Commands show it, and the next one compares to it."""

from datetime import datetime
from pathlib import Path

import msgspec
from msgspec import Struct

from autograder.common.storage import write_atomically
from autograder.course.directory import Course
from autograder.execution.sandbox import SandboxMode
from autograder.scoring.calculation import ScoreState
from autograder.scoring.holds import Hold, HoldKind
from autograder.submission.files import SkippedFile


class ScoreInputs(Struct):
    """What a score was calculated from, in enough detail to name the cause of a change."""

    submission_ids: list[str]
    overrides: list[str]
    # Hashes of the evidence of submission times, of the settings, and of the checks and the kit.
    times_hash: str
    settings_hash: str
    checks_hash: str


class SummaryRow(Struct, kw_only=True):
    student_id: str
    state: ScoreState
    score: float | None = None
    # For a held score: its range, and its value if every hold were accepted.
    score_range: tuple[float, float] | None = None
    default_score: float | None = None
    holds: list[Hold] = []
    timing: str = ""
    notices: list[str] = []
    penalty: float = 0
    task_points: dict[str, float | None] = {}
    # By unit, the points for code and for written answers, after the late penalty.
    unit_points: dict[str, tuple[float, float]] = {}
    # By task, the stamp of the code that the instructor was last shown.
    stamps: dict[str, str] = {}
    # None for a score that an earlier release calculated.
    inputs: ScoreInputs | None = None

    def has_hold(self, kind: HoldKind) -> bool:
        return any(hold.kind is kind for hold in self.holds)


class AssignmentSummary(Struct, kw_only=True, forbid_unknown_fields=True):
    rows: list[SummaryRow]
    max_points: float
    unassigned_files: list[SkippedFile] = []
    notices: list[str] = []
    # The units that some student has started.
    started_units: list[str] = []
    confinement: SandboxMode = "sandbox"
    # The due date in the gradebook, which the formgrader can change, and that in course.toml.
    gradebook_due: datetime | None = None
    settings_due: datetime | None = None
    enrolled_ids: list[str] = []
    # None for a gradebook on a database server.
    gradebook_path: str | None = None
    # Changes when students are merged or dropped, which affects every assignment.
    identities_hash: str = ""
    # Changes whenever an update could change anything.
    inputs_hash: str = ""

    @property
    def has_grader_faults(self) -> bool:
        return any(row.has_hold(HoldKind.GRADER_FAULT) for row in self.rows)

    def get_rows_by_student(self) -> dict[str, SummaryRow]:
        return {row.student_id: row for row in self.rows}


def get_summary_path(course: Course, assignment_name: str) -> Path:
    return course.state_directory / "summaries" / f"{assignment_name}.json"


def read_summary(course: Course, assignment_name: str) -> AssignmentSummary | None:
    """Return None if the assignment has never been updated, or if the file is damaged."""
    try:
        data = get_summary_path(course, assignment_name).read_bytes()
        return msgspec.json.decode(data, type=AssignmentSummary)
    except (FileNotFoundError, msgspec.DecodeError, UnicodeDecodeError):
        return None


def write_summary(course: Course, assignment_name: str, summary: AssignmentSummary) -> None:
    write_atomically(get_summary_path(course, assignment_name), msgspec.json.encode(summary))

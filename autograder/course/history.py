"""history.json: every change of a score in an assignment, with its cause."""

from datetime import datetime
from pathlib import Path

from msgspec import Struct

from autograder.course.directory import Course

HISTORY_FILE = "history.json"


class HistoryEntry(Struct, frozen=True):
    time: datetime
    state: str
    score: float | None
    max_points: float
    cause: str


class ScoreHistory(Struct):
    # By student id, oldest first.
    entries: dict[str, list[HistoryEntry]] = {}
    version: int = 1


def get_history_path(course: Course, assignment_name: str) -> Path:
    return course.originals_directory / assignment_name / HISTORY_FILE

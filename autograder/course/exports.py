"""exports.json: the cells that each export of an assignment has written."""

from pathlib import Path

from msgspec import Struct

from autograder.course.directory import Course
from autograder.lms.uploads import ExportedCell

EXPORTS_FILE = "exports.json"


class ExportTarget(Struct):
    """One column of one LMS course. An assignment has one for each separately graded section."""

    lms: str
    column: str
    row_ids: set[str] = set()
    cells: dict[str, ExportedCell] = {}


class ExportLog(Struct):
    targets: list[ExportTarget] = []
    version: int = 1


def get_export_log_path(course: Course, assignment_name: str) -> Path:
    return course.originals_directory / assignment_name / EXPORTS_FILE

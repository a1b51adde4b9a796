"""nbgrader's submitted/ directory, which has collected work and the kit's own placeholders."""

from pathlib import Path

from autograder.course.directory import Course
from autograder.submission.files import TIMESTAMP_FILE

# In submitted/, this file marks notebooks that the kit wrote in place of imported work.
PLACEHOLDER_MARKER = "imported-by-makemore.txt"
PLACEHOLDER_TEXT = (
    "These notebooks stand for imported work. The student's files are in originals/.\n"
)
MAX_SMALL_FILE_BYTES = 1000


def read_small_file(path: Path) -> str | None:
    """Return the text of a short regular file, or None for anything else."""
    if path.is_symlink() or not path.is_file() or path.stat().st_size > MAX_SMALL_FILE_BYTES:
        return None
    return path.read_text(encoding="utf-8-sig", errors="replace")


def get_trusted_marker_path(course: Course, assignment_name: str, student_id: str) -> Path:
    """A student can submit a file with the marker's name, but cannot create this copy of it."""
    return course.originals_directory / assignment_name / student_id / PLACEHOLDER_MARKER


def is_placeholder(course: Course, assignment_name: str, student_id: str) -> bool:
    directory = course.get_nbgrader_directory("submitted", student_id, assignment_name)
    trusted_marker = get_trusted_marker_path(course, assignment_name, student_id)
    return trusted_marker.exists() and (directory / PLACEHOLDER_MARKER).exists()


def read_collected_timestamp(course: Course, assignment_name: str, student_id: str) -> str | None:
    """Return None if nbgrader has collected nothing, and an empty string if it has no time."""
    directory = course.get_nbgrader_directory("submitted", student_id, assignment_name)
    if not directory.is_dir() or directory.is_symlink() or directory.parent.is_symlink():
        return None
    if is_placeholder(course, assignment_name, student_id):
        return None
    return read_small_file(directory / TIMESTAMP_FILE) or ""

"""Detecting that an update would change nothing, which spares the seconds of importing nbgrader."""

import secrets
from pathlib import Path

from jupyter_core.paths import jupyter_config_path

from autograder.common.storage import compute_hash
from autograder.course.archives import ARCHIVE_PATTERN
from autograder.course.directory import Course
from autograder.course.opening import NBGRADER_CONFIG_FILE
from autograder.course.rosters import ROSTER_FILE
from autograder.course.settings import Assignment
from autograder.course.summaries import AssignmentSummary


def hash_update_inputs(
    course: Course, assignment: Assignment, summary: AssignmentSummary, checks_hash: str
) -> str:
    """Hash the inputs of an update, and the modification times of its outputs."""
    if summary.gradebook_path is None:
        # A gradebook on a server can have changed at any time.
        return secrets.token_hex()
    gradebook_path = Path(summary.gradebook_path)
    input_paths = [
        *(course.settings_path, course.overrides_path),
        *(gradebook_path, gradebook_path.with_name(f"{gradebook_path.name}-wal")),
        *sorted(course.root.glob("*.py")),
        *(Path(directory, NBGRADER_CONFIG_FILE) for directory in jupyter_config_path()),
    ]
    results_directory = course.get_results_directory(assignment.name)
    timed_paths = [
        *(unit.path for unit in course.units),
        *(results_directory / "grades.csv", results_directory / "report.html"),
        *results_directory.glob("*.json"),
        *results_directory.glob("feedback/*"),
        *course.root.glob(f"*/{assignment.name}/*.ipynb"),
        *course.root.glob(f"autograded/*/{assignment.name}"),
        # Other assignments matter only through the students' identities.
        *course.originals_directory.glob(f"*/{ARCHIVE_PATTERN}"),
        *course.originals_directory.glob(f"*/{ROSTER_FILE}"),
    ]
    return compute_hash(
        [(str(path), path.exists() and path.read_bytes()) for path in input_paths],
        [(str(path), path.exists() and path.stat().st_mtime_ns) for path in sorted(timed_paths)],
        checks_hash,
    )

"""What nbgrader's patched commands need from the kit."""

from collections.abc import Callable, Collection
from pathlib import Path
from typing import Any, Protocol

from autograder.course.summaries import AssignmentSummary

type StudentFilter = Callable[[str], bool]


class CourseService(Protocol):
    """Each method raises KitError if it cannot do its job."""

    def __init__(self, root: Path, config: Any, log: Any) -> None: ...

    def list_assignment_names(self) -> Collection[str]:
        """List the assignments in course.toml."""

    def grade_students(self, assignment_name: str, is_selected: StudentFilter) -> None:
        """Evaluate new work in the sandbox, and log the scores."""

    def write_feedback(self, assignment_name: str, is_selected: StudentFilter) -> list[str]:
        """Write current feedback for nbgrader to release. Return the students' ids."""

    def refresh_summary(self, assignment_name: str, wait: bool) -> AssignmentSummary | None:
        """Apply edits and overrides. Return None if the assignment has never been graded.

        Unless `wait` is set, run no student code, and do not wait for another run to finish.
        """

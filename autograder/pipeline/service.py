"""The pipeline as nbgrader's patched commands and the formgrader call it."""

import sys
from collections.abc import Collection
from dataclasses import replace
from pathlib import Path
from typing import Any, NoReturn

from autograder.common.errors import KitError
from autograder.course.opening import open_course
from autograder.course.summaries import AssignmentSummary, read_summary
from autograder.nbgrader_backend.notebooks import write_feedback_files
from autograder.nbgrader_backend.service import StudentFilter
from autograder.pipeline.changes import format_change
from autograder.pipeline.grading import grade_assignment
from autograder.pipeline.publishing import get_feedback_path
from autograder.pipeline.update import (
    UpdateOptions,
    UpdateResult,
    get_refresh_options,
    refresh_assignment,
)
from autograder.reports.holds import format_hold_reason


class CourseBusyError(Exception):
    """Another run holds the course's lock."""


class PipelineService:
    """Implements `nbgrader_backend.service.CourseService`."""

    def __init__(self, root: Path, config: Any, log: Any) -> None:
        if sys.getfilesystemencoding() != "utf-8":
            raise KitError("Students' names need UTF-8. Set PYTHONUTF8=1, and start this again.")
        self._course = open_course(root)
        self._config = config
        self._log = log

    def list_assignment_names(self) -> Collection[str]:
        return self._course.assignments.keys()

    def grade_students(self, assignment_name: str, is_selected: StudentFilter) -> None:
        assignment = self._course.get_assignment(assignment_name)
        options = UpdateOptions(config=self._config, is_selected=is_selected)
        with self._course.lock(self._log_waiting):
            result = grade_assignment(self._course, assignment, options)
        rows = [row for row in result.summary.rows if is_selected(row.student_id)]
        if not rows:
            raise KitError(f"No student of {assignment_name} matches.")
        for row in rows:
            if row.score is not None:
                timing = f" ({row.timing})" if row.timing else ""
                self._log.info(
                    "%s: %g of %g%s", row.student_id, row.score, assignment.max_points, timing
                )
            for hold in row.holds:
                self._log.warning("%s is held: %s", row.student_id, format_hold_reason(hold))
            for notice in row.notices:
                self._log.warning("%s: %s", row.student_id, notice)
        self._log_changes(result)
        if result.summary.has_grader_faults:
            raise KitError(
                "The grader was at fault for some work, whose scores are not yet complete."
            )

    def write_feedback(self, assignment_name: str, is_selected: StudentFilter) -> list[str]:
        assignment = self._course.get_assignment(assignment_name)
        student_ids = []
        with self._course.lock(self._log_waiting):
            for row in self._refresh(assignment_name).rows:
                path = get_feedback_path(self._course, assignment_name, row.student_id)
                if is_selected(row.student_id) and path.exists():
                    write_feedback_files(
                        self._course, assignment, row.student_id, path.read_bytes()
                    )
                    student_ids.append(row.student_id)
        return student_ids

    def refresh_summary(self, assignment_name: str, wait: bool) -> AssignmentSummary | None:
        summary = read_summary(self._course, assignment_name)
        if summary is None:
            return None
        try:
            with self._course.lock(self._log_waiting if wait else _raise_busy):
                # An export waits for new work to be graded. A list in the formgrader does not.
                return self._refresh(assignment_name, evaluates=wait)
        except CourseBusyError:
            return summary

    def _refresh(self, assignment_name: str, evaluates: bool = True) -> AssignmentSummary:
        options = get_refresh_options(self._course, assignment_name, config=self._config)
        if not evaluates:
            options = replace(options, is_selected=lambda student_id: False)
        result = refresh_assignment(
            self._course, self._course.get_assignment(assignment_name), options
        )
        self._log_changes(result)
        return result.summary

    def _log_changes(self, result: UpdateResult) -> None:
        for change in result.changes:
            self._log.info("Changed: %s", format_change(change))

    def _log_waiting(self) -> None:
        self._log.info("Waiting for another run")


def _raise_busy() -> NoReturn:
    raise CourseBusyError

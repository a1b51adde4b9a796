"""`nbgrader export`, with the kit's scores."""

import csv
from pathlib import Path
from typing import Any

from nbgrader.api import MissingEntry, SubmittedAssignment
from nbgrader.plugins import CsvExportPlugin

from autograder.common.errors import KitError
from autograder.common.text import escape_formula
from autograder.course.summaries import AssignmentSummary, SummaryRow

COLUMNS = (
    *("assignment", "duedate", "timestamp", "student_id", "last_name", "first_name", "email"),
    *("raw_score", "late_submission_penalty", "score", "max_score"),
)
NO_SCORE = ("", "", "")


class ScoreExporter(CsvExportPlugin):  # type: ignore[misc]
    """Writes nbgrader's columns as valid CSV. Only a final score is a number."""

    def export(self, gradebook: Any) -> None:
        try:
            summaries = self._refresh_summaries()
        except KitError as error:
            self.parent.fail("%s", error)
        student_ids = set(map(str, self.student))
        students = [
            each for each in gradebook.students if each.id in student_ids or not student_ids
        ]
        path = Path(self.to or "grades.csv")
        self.log.info("Exporting grades to %s", path)
        with path.open("w", newline="", encoding="utf-8") as stream:
            writer = csv.writer(stream, lineterminator="\n")
            writer.writerow(COLUMNS)
            for assignment in gradebook.assignments:
                if self._is_selected(assignment.name):
                    summary = summaries.get(assignment.name)
                    writer.writerows(_build_rows(gradebook, assignment, students, summary))

    def _is_selected(self, assignment_name: str) -> bool:
        return not self.assignment or assignment_name in map(str, self.assignment)

    def _refresh_summaries(self) -> dict[str, AssignmentSummary | None]:
        root = Path(self.parent.coursedir.root)
        service = self.config.Makemore.service_class(root, self.config, self.log)
        names = filter(self._is_selected, service.list_assignment_names())
        return {name: service.refresh_summary(name, wait=True) for name in names}


def _build_rows(
    gradebook: Any, assignment: Any, students: list[Any], summary: AssignmentSummary | None
) -> list[list[object]]:
    query = gradebook.db.query(SubmittedAssignment.student_id, SubmittedAssignment.timestamp)
    timestamps = dict(query.filter_by(assignment_id=assignment.id).all())
    summary_rows = summary.get_rows_by_student() if summary else {}
    rows = []
    for student in students:
        if summary:
            scores = _get_kit_scores(summary_rows.get(student.id))
        else:
            scores = _read_nbgrader_scores(gradebook, assignment.name, student.id)
        texts = student.id, student.last_name, student.first_name, student.email
        identity = [escape_formula(text or "") for text in texts]
        times = assignment.duedate, timestamps.get(student.id)
        rows.append([assignment.name, *times, *identity, *scores, assignment.max_score])
    return rows


def _get_kit_scores(row: SummaryRow | None) -> tuple[object, ...]:
    if row is None or row.score is None:
        return NO_SCORE
    return float(round(row.score + row.penalty, 6)), float(row.penalty), float(row.score)


def _read_nbgrader_scores(
    gradebook: Any, assignment_name: str, student_id: str
) -> tuple[object, ...]:
    try:
        submission = gradebook.find_submission(assignment_name, student_id)
    except MissingEntry:
        return NO_SCORE
    penalty = submission.late_submission_penalty
    return submission.score, penalty, max(0.0, submission.score - penalty)

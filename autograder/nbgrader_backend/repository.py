"""Reading and writing one assignment's rows in nbgrader's database.

Rows are accessed in bulk and by column. Loading nbgrader's objects runs subqueries that scan every
grade, so the time for each student would grow with the class.

The table `makemore_written` stores what the kit last wrote, in the same transactions. Any
difference from it is an edit that a person made.
"""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from typing import Any

import msgspec
from nbgrader import api
from sqlalchemy import Column, MetaData, String, Table, Text, delete, insert, select, update

from autograder.curriculum.units import CHECK_PREFIX
from autograder.nbgrader_backend.rows import StudentNames, SubmissionGrades, TaskGrade

SNAPSHOT_TABLE = Table(
    "makemore_written",
    MetaData(),
    Column("assignment", String(128), primary_key=True),
    Column("student", String(128), primary_key=True),
    Column("content", Text),
)
# Values of the `assignment` column for the names of present students, and of deleted ones.
ENROLLED_SCOPE, DELETED_SCOPE = "", "(former)"


@dataclass
class SubmissionRows:
    """One submission's values, with the primary keys of its rows by unit or by task."""

    id: str
    grades: SubmissionGrades
    notebook_ids: dict[str, str] = field(default_factory=dict)
    grade_ids: dict[str, str] = field(default_factory=dict)
    comment_ids: dict[str, str] = field(default_factory=dict)


class SnapshotStore[T]:
    """The rows of `makemore_written` in one scope, by student id."""

    def __init__(self, session: Any, scope: str, value_type: type[T]) -> None:
        self._session = session
        self._scope = scope
        query = select(SNAPSHOT_TABLE.c.student, SNAPSHOT_TABLE.c.content).filter_by(
            assignment=scope
        )
        self.values: dict[str, T] = {
            student_id: msgspec.json.decode(content, type=value_type)
            for student_id, content in session.execute(query)
        }

    def save_values(self, values: Mapping[str, T]) -> None:
        changed = {key: value for key, value in values.items() if self.values.get(key) != value}
        self.delete_values(changed)
        rows = [
            {
                "assignment": self._scope,
                "student": key,
                "content": msgspec.json.encode(value).decode(),
            }
            for key, value in changed.items()
        ]
        _execute_batch(self._session, insert(SNAPSHOT_TABLE), rows)
        self.values |= changed

    def delete_values(self, student_ids: Collection[str]) -> None:
        for student_id in self.values.keys() & set(student_ids):
            statement = delete(SNAPSHOT_TABLE).filter_by(assignment=self._scope, student=student_id)
            self._session.execute(statement)
            del self.values[student_id]


class GradebookRepository:
    """Nothing is committed until `commit` is called."""

    def __init__(self, gradebook: api.Gradebook, assignment_name: str) -> None:
        self._session = gradebook.db
        self._assignment_name = assignment_name
        SNAPSHOT_TABLE.create(self._session.connection(), checkfirst=True)
        self._assignment_id_query = select(api.Assignment.id).filter_by(name=assignment_name)
        self._assignment_filter = (
            api.SubmittedAssignment.assignment_id == self._assignment_id_query.scalar_subquery()
        )
        self.submissions = self._read_submissions()
        self.written_grades = SnapshotStore(self._session, assignment_name, SubmissionGrades)
        self.written_names = SnapshotStore(self._session, ENROLLED_SCOPE, StudentNames)
        # Overrides can still name these students.
        self.deleted_students = SnapshotStore(self._session, DELETED_SCOPE, StudentNames)
        student = api.Student
        query = select(student.id, student.first_name, student.last_name, student.lms_user_id)
        self.students = {key: StudentNames(*names) for key, *names in self._session.execute(query)}

    def commit(self) -> None:
        self._session.commit()

    def read_due_date(self) -> datetime | None:
        query = select(api.Assignment.duedate).filter_by(name=self._assignment_name)
        due: datetime | None = self._session.scalar(query)
        return due.replace(tzinfo=UTC) if due else None

    def get_edited_name(self, student_id: str) -> str:
        """Return the name that a person entered in the gradebook, or an empty string."""
        names = self.students.get(student_id, StudentNames())
        written = self.written_names.values.get(student_id, StudentNames())
        if (names.first_name, names.last_name) == (written.first_name, written.last_name):
            return ""
        return " ".join(filter(None, [names.first_name, names.last_name]))

    def enroll_students(self, students: Mapping[str, StudentNames]) -> None:
        """Add or rename students. A name that a person entered is kept."""
        inserted: list[dict[str, Any]] = []
        updated: list[dict[str, Any]] = []
        snapshots = {}
        for student_id, names in students.items():
            if self.get_edited_name(student_id):
                snapshots[student_id] = self.written_names.values.get(student_id, StudentNames())
                continue
            existing = self.students.get(student_id)
            if existing and existing.lms_user_id:
                names = msgspec.structs.replace(names, lms_user_id=existing.lms_user_id)
            if names != existing:
                batch = updated if existing else inserted
                batch.append({"id": student_id, **msgspec.structs.asdict(names)})
            self.students[student_id] = snapshots[student_id] = names
        _execute_batch(self._session, insert(api.Student), inserted)
        _execute_batch(self._session, update(api.Student), updated)
        self.written_names.save_values(snapshots)

    def delete_submissions(self, student_ids: Collection[str]) -> None:
        for student_id in self.submissions.keys() & set(student_ids):
            rows = self.submissions.pop(student_id)
            notebook_ids = list(rows.notebook_ids.values())
            for model in (api.Grade, api.Comment):
                self._delete_rows(model, model.notebook_id.in_(notebook_ids))
            self._delete_rows(api.SubmittedNotebook, api.SubmittedNotebook.id.in_(notebook_ids))
            self._delete_rows(api.SubmittedAssignment, api.SubmittedAssignment.id == rows.id)
        self.written_grades.delete_values(student_ids)

    def delete_students_without_submissions(self, student_ids: Collection[str]) -> None:
        """Delete each student in `student_ids` who has no submission in any assignment."""
        submitter_ids = set(self._session.scalars(select(api.SubmittedAssignment.student_id)))
        deletable_ids = (self.students.keys() & set(student_ids)) - submitter_ids
        for student_id in deletable_ids:
            self._delete_rows(api.Student, api.Student.id == student_id)
            del self.students[student_id]
        self.written_names.delete_values(deletable_ids)
        self.deleted_students.save_values(dict.fromkeys(deletable_ids, StudentNames()))

    def write_grades(self, grades_by_student: Mapping[str, SubmissionGrades]) -> None:
        """Write only the values that differ, so that a concurrent edit survives."""
        if new_ids := [key for key in grades_by_student if key not in self.submissions]:
            self._insert_submissions(new_ids)
            self.submissions = self._read_submissions() | self.submissions
        batches: dict[tuple[Any, ...], list[dict[str, Any]]] = {}
        for student_id, grades in grades_by_student.items():
            rows = self.submissions[student_id]
            pairs = zip(
                _list_row_values(rows, rows.grades), _list_row_values(rows, grades), strict=True
            )
            for (model, row_id, old_values), (_, _, new_values) in pairs:
                changed = {
                    key: value for key, value in new_values.items() if value != old_values[key]
                }
                if changed:
                    batches.setdefault((model, *changed), []).append({"id": row_id, **changed})
        for (model, *_), batch in batches.items():
            _execute_batch(self._session, update(model), batch)
        self.written_grades.save_values(grades_by_student)

    def _read_submissions(self) -> dict[str, SubmissionRows]:
        submitted, notebook = api.SubmittedAssignment, api.SubmittedNotebook
        submissions = {}
        query = select(submitted.student_id, submitted.id, submitted.timestamp, submitted.extension)
        for student_id, row_id, timestamp, extension in self._select_for_assignment(query):
            extension_seconds = extension.total_seconds() if extension else 0
            submissions[student_id] = SubmissionRows(
                row_id, SubmissionGrades(timestamp, extension_seconds)
            )

        rows_by_notebook = {}
        query = select(
            submitted.student_id, notebook.id, api.Notebook.name, notebook.late_submission_penalty
        )
        query = query.select_from(notebook).join(notebook.assignment).join(notebook.notebook)
        for student_id, notebook_id, unit, penalty in self._select_for_assignment(query):
            rows = rows_by_notebook[notebook_id] = submissions[student_id]
            rows.notebook_ids[unit] = notebook_id
            if penalty:
                rows.grades.penalties[unit] = penalty

        grade = api.Grade
        columns = grade.auto_score, grade.manual_score, grade.extra_credit, grade.needs_manual_grade
        for notebook_id, row_id, cell, *values in self._select_cell_rows(grade, *columns):
            automatic, manual, extra, needs_review = values
            rows, task = rows_by_notebook[notebook_id], cell.removeprefix(CHECK_PREFIX)
            rows.grade_ids[task] = row_id
            rows.grades.tasks[task] = TaskGrade(
                automatic, manual, extra or None, None, needs_review
            )
        for notebook_id, row_id, task, text in self._select_cell_rows(
            api.Comment, api.Comment.manual_comment
        ):
            rows = rows_by_notebook[notebook_id]
            if task in rows.grade_ids:
                rows.comment_ids[task] = row_id
                rows.grades.tasks[task].comment = text or None
        return submissions

    def _select_for_assignment(self, query: Any) -> Any:
        return self._session.execute(query.where(self._assignment_filter))

    def _select_cell_rows(self, model: Any, *columns: Any) -> Any:
        query = select(model.notebook_id, model.id, api.BaseCell.name, *columns).join(model.cell)
        return self._select_for_assignment(
            query.join(model.notebook).join(api.SubmittedNotebook.assignment)
        )

    def _insert_submissions(self, student_ids: list[str]) -> None:
        """Insert what `Gradebook.add_submission` does. That would commit rows with no score."""
        assignment_id = self._session.scalar(self._assignment_id_query)
        query = select(api.BaseCell.id, api.BaseCell.type, api.BaseCell.notebook_id).join(
            api.Notebook
        )
        cells_by_notebook: dict[str, list[Any]] = {}
        for cell in self._session.execute(query.where(api.Notebook.assignment_id == assignment_id)):
            cells_by_notebook.setdefault(cell.notebook_id, []).append(cell)
        models = api.SubmittedAssignment, api.SubmittedNotebook, api.Grade, api.Comment
        batches: dict[Any, list[dict[str, Any]]] = {model: [] for model in models}

        def add_row(model: Any, **values: Any) -> str:
            row_id: str = api.new_uuid()
            batches[model].append({"id": row_id, **values})
            return row_id

        for student_id in student_ids:
            submission_id = add_row(
                api.SubmittedAssignment, assignment_id=assignment_id, student_id=student_id
            )
            for source_id, cells in cells_by_notebook.items():
                notebook_id = add_row(
                    api.SubmittedNotebook, assignment_id=submission_id, notebook_id=source_id
                )
                for cell in cells:
                    model = api.Grade if cell.type == "GradeCell" else api.Comment
                    add_row(model, notebook_id=notebook_id, cell_id=cell.id)
        for model, batch in batches.items():
            _execute_batch(self._session, insert(model), batch)

    def _delete_rows(self, model: Any, condition: Any) -> None:
        statement = delete(model).where(condition).execution_options(synchronize_session=False)
        self._session.execute(statement)


def _execute_batch(session: Any, statement: Any, rows: list[dict[str, Any]]) -> None:
    if rows:
        session.execute(statement, rows)


def _list_row_values(
    rows: SubmissionRows, grades: SubmissionGrades
) -> Iterator[tuple[Any, str, dict[str, Any]]]:
    """Yield the model and key of each row, with the column values that `grades` gives it."""
    extension = timedelta(seconds=grades.extension_seconds) if grades.extension_seconds else None
    yield api.SubmittedAssignment, rows.id, {"timestamp": grades.timestamp, "extension": extension}
    for unit, row_id in rows.notebook_ids.items():
        yield api.SubmittedNotebook, row_id, {"late_submission_penalty": grades.penalties.get(unit)}
    for task, row_id in rows.grade_ids.items():
        grade = grades.tasks[task]
        values = {
            "auto_score": grade.automatic_points,
            "manual_score": grade.manual_points,
            "extra_credit": grade.extra_points,
            "needs_manual_grade": grade.needs_review,
        }
        yield api.Grade, row_id, values
    for task, row_id in rows.comment_ids.items():
        yield api.Comment, row_id, {"manual_comment": grades.tasks[task].comment}

"""All that the reports show about one student."""

import re

from msgspec import Struct

from autograder.common.text import escape_unprintable, format_list
from autograder.course.summaries import SummaryRow
from autograder.results import ResultRecord, TaskResult
from autograder.results.text import format_result, wrap_text
from autograder.scoring.calculation import ScoreState
from autograder.scoring.holds import HoldKind

DOCSTRING = re.compile(r'(?<=:\n) *""".*?"""\n+', re.DOTALL)
DEFAULT_HOLD_MESSAGE = "Your instructor has something to decide about this submission."
UNKNOWN_TIME_MESSAGE = "The late penalty depends on a submission time that is not known yet."
HOLD_MESSAGES = {
    HoldKind.GRADER_FAULT: "Some checks could not run. That is not your fault.",
    HoldKind.UNEVALUATED: "Some of your work could not be checked.",
    HoldKind.UNMARKED: "Your written answers are not marked yet.",
    HoldKind.OUTDATED_OVERRIDE: "Your work was marked by hand, and will be looked at again.",
    HoldKind.TIME: UNKNOWN_TIME_MESSAGE,
    HoldKind.TIMEZONE: UNKNOWN_TIME_MESSAGE,
}


class StudentReport(Struct, kw_only=True):
    summary: SummaryRow
    name: str
    max_points: float
    # None if the student submitted nothing, or if the work is not graded yet.
    record: ResultRecord | None = None
    # A score for the whole assignment that replaces all else.
    manual_total: float | None = None
    # These are by task.
    comments: dict[str, str] = {}
    extra_points: dict[str, float] = {}
    code: dict[str, str] = {}
    fingerprints: dict[str, list[int]] = {}
    # For a task that failed: the location and source of each statement that may be at fault.
    suspect_code: dict[str, list[tuple[str, str]]] = {}
    questions: dict[str, str] = {}
    # The tasks whose manual points, or whose comment, were written for earlier code.
    tasks_with_outdated_points: list[str] = []
    tasks_with_outdated_comments: list[str] = []
    # The source of each helper module, by unit and by name.
    helper_modules: dict[str, dict[str, str]] = {}
    # Equal for equal files.
    submission_id: str = ""
    # Such as "2030-01-31 23:59:00-05:00" and "2 days 3 hours late". Either can be empty.
    submission_time: str = ""
    lateness: str = ""
    unused_files: list[str] = []

    @property
    def id(self) -> str:
        return self.summary.student_id

    @property
    def score(self) -> float | None:
        return self.summary.score

    @property
    def task_results(self) -> list[TaskResult]:
        return self.record.tasks if self.record else []

    def list_hold_messages(self) -> list[str]:
        """List what the student is told about their holds."""
        kinds = (hold.kind for hold in self.summary.holds)
        return list(dict.fromkeys(HOLD_MESSAGES.get(kind, DEFAULT_HOLD_MESSAGE) for kind in kinds))

    def get_base_points(self, task: TaskResult) -> float | None:
        """Return the task's points without extra credit, or None if they are held."""
        points = self.summary.task_points[task.task]
        return None if points is None else round(points - self.extra_points.get(task.task, 0), 6)

    def has_lost_points(self, task: TaskResult) -> bool:
        points = self.get_base_points(task)
        if points is None:
            return task.status in ("failed", "not_started")
        return points < task.max_points

    def format_task_points(self, task: TaskResult) -> str:
        points = self.get_base_points(task)
        if points is None:
            return "no score"
        text = f"{points:g} of {task.max_points:g}"
        if task.task in self.tasks_with_outdated_points:
            text += ", set by hand for earlier code"
        elif points != task.points and task.status != "written":
            text += ", set by hand"
        if extra := self.extra_points.get(task.task):
            text += f", {'plus' if extra > 0 else 'minus'} {abs(extra):g} extra"
        return text

    def format_task_state(self, task: TaskResult) -> str:
        has_points = self.get_base_points(task) is not None
        if task.is_internal_error and not has_points:
            return "not checked"
        if task.status == "written":
            return "marked" if has_points else "not marked yet"
        if not task.passed and task.max_points and not self.has_lost_points(task):
            return "accepted"
        return task.status.replace("_", " ")

    def format_headline(self) -> str:
        if self.score is not None:
            text = f"{self.score:g} of {self.max_points:g} points"
        elif self.summary.state is ScoreState.EXCUSED:
            text = "Excused"
        else:
            text = "No score yet"
        return f"{text} ({self.summary.timing})." if self.summary.timing else f"{text}."

    def format_short_comment(self) -> str:
        """Return a comment for a grade sheet. It contains none of the student's own text."""
        tasks = [task.task for task in self.task_results if self.has_lost_points(task)]
        advice = f" To work on: {format_list(tasks, 6)}. See the feedback file." if tasks else ""
        return self.format_headline() + advice

    def format_feedback_text(self, assignment_name: str) -> str:
        """Return the whole feedback as plain text."""
        paragraphs = [f"Feedback on {assignment_name} for {self.name}", self.format_headline()]
        paragraphs += map(wrap_text, self.list_hold_messages())
        paragraphs += map(wrap_text, self.record.notes if self.record else [])
        for task in self.task_results:
            text = format_result(task) if task.message else task.task
            paragraphs.append(f"[{self.format_task_points(task)}] {text}")
            if task.credit:
                paragraphs.append(f"  {task.credit}")
            if task.task in self.tasks_with_outdated_comments:
                paragraphs.append(
                    f"  From your instructor, about earlier code: {self.comments[task.task]}"
                )
            elif task.task in self.comments:
                paragraphs.append(f"  From your instructor: {self.comments[task.task]}")
        return escape_unprintable("\n\n".join(paragraphs)) + "\n"


def strip_docstrings(code: str) -> str:
    """Remove the docstrings, which are the kit's text and not the student's."""
    return DOCSTRING.sub("", code)

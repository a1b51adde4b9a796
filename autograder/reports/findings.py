"""Aggregating a class's results: who needs attention, and which mistakes are common."""

import statistics
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from autograder.reports.student_report import StudentReport
from autograder.results import TaskResult

HISTOGRAM_BIN_COUNT = 10
# These say nothing about what to teach again.
UNINFORMATIVE_MISTAKES = {"earlier-task", "grader-fault", "missing-package", "unreadable-file"}

# Students, each with a detail to show beside their name.
type StudentList = list[tuple[StudentReport, str]]
type StudentResult = tuple[StudentReport, TaskResult]


def list_results(reports: Sequence[StudentReport]) -> list[StudentResult]:
    return [(report, result) for report in reports for result in report.task_results]


def find_low_scores(reports: Sequence[StudentReport]) -> Iterator[tuple[StudentReport, str, str]]:
    """Yield a reason and a detail for each score that is low for the class or for the units."""
    scores = [report.score for report in reports if report.score is not None]
    if not scores:
        return
    results = [result for _, result in list_results(reports)]
    started_units = {result.unit for result in results if result.status != "not_started"}
    points = {result.task: result.max_points for result in results if result.unit in started_units}
    threshold = max(statistics.median(scores) / 2, sum(points.values()) / 4)
    for report in sorted(reports, key=lambda report: report.score or 0):
        if report.score is None:
            continue
        penalty = report.summary.penalty
        has_started = any(result.status != "not_started" for result in report.task_results)
        if penalty and penalty >= report.score:
            yield report, "Lost half or more to lateness", f"{penalty:g} points"
        elif report.score < threshold and has_started:
            yield report, "Low score", f"{report.score:g}"


def group_notices(reports: Sequence[StudentReport]) -> list[tuple[str, StudentList]]:
    """Group students by the part of a notice before its colon, to keep a large class short."""
    groups: dict[str, StudentList] = {}
    for report, reason, detail in find_low_scores(reports):
        groups.setdefault(reason, []).append((report, detail))
    score_reasons = set(groups)
    for report in reports:
        for notice in report.summary.notices:
            reason, _, detail = notice.removesuffix(".").partition(": ")
            groups.setdefault(reason, []).append((report, detail))
    return sorted(groups.items(), key=lambda item: (item[0] not in score_reasons, -len(item[1])))


@dataclass
class FailureGroup:
    """The failures with one mistake in any task, or one task's failures with no known mistake."""

    mistake: str | None
    failures: list[StudentResult] = field(default_factory=list)

    def list_students(self) -> StudentList:
        reports = {report.id: report for report, _ in self.failures}
        return [(report, "") for report in reports.values()]

    def count_tasks(self) -> list[tuple[str, int]]:
        return Counter(result.task for _, result in self.failures).most_common()

    def select_example(self) -> StudentResult:
        """Prefer the task with the most failures, and a failure that shows its values."""
        commonest_task = self.count_tasks()[0][0]
        return min(
            self.failures, key=lambda each: (each[1].task != commonest_task, not each[1].output)
        )

    def split_by_output(self) -> list["FailureGroup"]:
        """Group the failures that have the same wrong result, the largest group first."""
        groups: dict[str, FailureGroup] = {}
        for report, result in self.failures:
            group = groups.setdefault(result.output or report.id, FailureGroup(None))
            group.failures.append((report, result))
        return sorted(groups.values(), key=lambda group: -len(group.failures))

    def list_students_with_unique_output(self) -> StudentList:
        groups = [group for group in self.split_by_output() if len(group.failures) == 1]
        return [student for group in groups for student in group.list_students()]


def group_failures(reports: Sequence[StudentReport]) -> list[FailureGroup]:
    """Sort the groups by the number of students, and then by the points lost."""
    groups: dict[tuple[str, str], FailureGroup] = {}
    for report, result in list_results(reports):
        if result.status == "failed" and result.mistake not in UNINFORMATIVE_MISTAKES:
            key = (result.mistake, "") if result.mistake else ("", result.task)
            groups.setdefault(key, FailureGroup(result.mistake)).failures.append((report, result))

    def rank_group(group: FailureGroup) -> tuple[int, float]:
        return len(group.list_students()), sum(result.max_points for _, result in group.failures)

    return sorted(groups.values(), key=rank_group, reverse=True)


def count_statuses(reports: Sequence[StudentReport]) -> dict[str, dict[str, Counter[str]]]:
    """Count the students with each status, by unit and by task."""
    counts: dict[str, dict[str, Counter[str]]] = {}
    for _, result in list_results(reports):
        counts.setdefault(result.unit, {}).setdefault(result.task, Counter())[result.status] += 1
    return counts


def build_histogram(scores: Sequence[float], max_points: float) -> list[int]:
    counts = [0] * HISTOGRAM_BIN_COUNT
    for score in scores:
        index = int(HISTOGRAM_BIN_COUNT * score / (max_points or 1))
        counts[min(max(index, 0), HISTOGRAM_BIN_COUNT - 1)] += 1
    return counts

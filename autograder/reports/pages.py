"""The feedback page and the class report. Each is one file with no scripts; all text is escaped.

They have no links either, which JupyterLab's viewer would send to its server.
"""

import re
import statistics
from collections.abc import Mapping, Sequence
from functools import cache, lru_cache

from jinja2 import Environment, PackageLoader, StrictUndefined
from markdown_it import MarkdownIt
from markupsafe import Markup, escape

from autograder.curriculum.stubs import render_solution
from autograder.curriculum.units import Task
from autograder.reports import findings
from autograder.reports.holds import CommandContext, format_score_range, group_holds
from autograder.reports.similarity import analyze_similarity
from autograder.reports.student_report import StudentReport, strip_docstrings
from autograder.results import TaskResult
from autograder.submission.files import SkippedFile

EXPECTED_AND_ACTUAL = re.compile(r"^(expected  .*?    +)got  .*(?:\n {10}.*)*", re.MULTILINE)


@lru_cache(maxsize=4096)
def render_prose(text: str) -> Markup:
    """Render paragraphs, with `code` in backticks."""
    html = re.sub(r"`([^`\n]+)`", r"<code>\1</code>", str(escape(text)))
    return Markup("".join(f"<p>{paragraph}</p>" for paragraph in html.split("\n\n")))


def render_evidence(text: str) -> Markup:
    """Put the expected and the actual value in two columns, which wrap on a narrow screen."""
    match = EXPECTED_AND_ACTUAL.search(text)
    if not match:
        return Markup("<pre>{}</pre>").format(text)
    width, lines = len(match[1]), match[0].split("\n")
    expected = "\n".join(line[:width].rstrip() for line in lines).rstrip()
    actual = "\n".join(line[width:] for line in lines).rstrip()
    template = Markup('<pre>{}<span class="sides"><span>{}</span><span>{}</span></span>{}</pre>')
    return template.format(text[: match.start()], expected, actual, text[match.end() + 1 :])


@cache
def get_template_environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("autograder.reports"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    markdown = MarkdownIt("commonmark", {"html": False, "breaks": True}).disable("image")
    environment.filters |= {
        "prose": render_prose,
        "evidence": render_evidence,
        "markdown": lambda text: Markup(markdown.render(text)),
        "points": lambda value: "none yet" if value is None else f"{value:.6g}",
        "score_range": format_score_range,
    }
    return environment


def group_by_cause(results: Sequence[TaskResult]) -> list[list[TaskResult]]:
    """Group the tasks that one missing file or one syntax error has stopped."""
    groups: dict[tuple[str, str], list[TaskResult]] = {}
    for result in results:
        if result.status == "not_started":
            key = "shared", result.diagnosis
        elif result.mistake == "syntax-error":
            key = "shared", result.location or result.diagnosis
        else:
            key = "task", result.task
        groups.setdefault(key, []).append(result)
    return list(groups.values())


def render_feedback_body(student: StudentReport) -> Markup:
    results = student.task_results
    failures = [
        result for result in results if result.status == "failed" and not result.is_internal_error
    ]
    failures.sort(key=lambda result: result.mistake == "earlier-task")
    losses = [result for result in results if student.has_lost_points(result)]
    html = (
        get_template_environment()
        .get_template("feedback.html")
        .render(
            student=student,
            summary=student.summary,
            record=student.record,
            failure_groups=group_by_cause(failures),
            deductions=[result for result in losses if result.status in ("passed", "written")],
            unstarted_groups=group_by_cause(
                [each for each in losses if each.status == "not_started"]
            ),
            remarks=[result for result in results if result.passed and result.diagnosis],
        )
    )
    return Markup(html)


def render_feedback_page(assignment_name: str, student: StudentReport, body: Markup) -> str:
    template = get_template_environment().get_template("page.html")
    return template.render(title=student.name, about=assignment_name, body=body)


def render_class_report(
    context: CommandContext,
    reports: Sequence[StudentReport],
    unassigned_files: Sequence[SkippedFile],
    tasks: Sequence[Task],
    feedback_bodies: Mapping[str, Markup],
) -> str:
    """`feedback_bodies` are by student id."""
    scores = [report.score for report in reports if report.score is not None]
    max_points = sum(context.task_points.values())
    return (
        get_template_environment()
        .get_template("report.html")
        .render(
            title=context.assignment_name,
            about="class report",
            students=reports,
            students_by_id={report.id: report for report in reports},
            numbers={report.id: number for number, report in enumerate(reports)},
            feedback_bodies=feedback_bodies,
            submitted_count=sum(report.record is not None for report in reports),
            held_count=sum(bool(report.summary.holds) for report in reports),
            max_points=max_points,
            median=statistics.median(scores) if scores else None,
            mean=round(statistics.fmean(scores), 2) if scores else None,
            bins=findings.build_histogram(scores, max_points),
            status_counts=findings.count_statuses(reports),
            failure_groups=findings.group_failures(reports),
            notice_groups=findings.group_notices(reports),
            hold_groups=group_holds([report.summary for report in reports], context),
            similarity=analyze_similarity(reports, tasks),
            reference={task.name: strip_docstrings(render_solution(task.source)) for task in tasks},
            unassigned_files=unassigned_files,
        )
    )

"""The class report and the feedback pages, as a browser shows them."""

import shutil

import pytest
from msgspec.structs import replace
from playwright.sync_api import expect

from autograder.course.summaries import SummaryRow
from autograder.reports.holds import CommandContext
from autograder.reports.pages import render_class_report, render_feedback_body, render_feedback_page
from autograder.reports.student_report import StudentReport
from autograder.results import ResultRecord, build_internal_error_result
from autograder.scoring.calculation import ScoreState
from autograder.scoring.holds import Hold, HoldKind
from autograder.submission.files import SkippedFile
from tests.browser.submissions import KEEPDIM_MISSING, MARKUP, MARKUP_NAME, UNIT
from tests.support import write_files

SCREEN_HEIGHT = 900


@pytest.fixture
def results(course):
    return course.parent / "first-results"


def build_report(results, student, notices=(), **changes):
    record = ResultRecord.from_json((results / f"{student}.json").read_bytes())
    summary = SummaryRow(
        student_id=student,
        state=ScoreState.GRADED,
        score=record.points,
        task_points={task.task: task.points for task in record.tasks},
        notices=list(notices),
    )
    return StudentReport(summary=summary, name=student, max_points=7, record=record, **changes)


def add_internal_error(report):
    first, *others = report.record.tasks
    summary = replace(
        report.summary,
        state=ScoreState.HELD,
        score=None,
        task_points=report.summary.task_points | {first.task: None},
        holds=[Hold(HoldKind.GRADER_FAULT, "Grader fault.", tasks=(first.task,))],
    )
    record = ResultRecord(
        tasks=[build_internal_error_result(UNIT.get_task(first.task), "RuntimeError"), *others]
    )
    return replace(report, summary=summary, record=record)


def build_class_of_300(results):
    """Return copies of graded records, under names that are markup and too long for any column."""
    suspect_code = {"normalize_rows": [(MARKUP, KEEPDIM_MISSING)]}
    absent = SummaryRow(student_id="", state=ScoreState.NO_SUBMISSION, notices=["No submission."])
    templates = [
        *[build_report(results, "ada")] * 150,
        *[build_report(results, "ben", suspect_code=suspect_code, code={"smooth": MARKUP})] * 100,
        *[build_report(results, "dev", ["Timed out: smooth."], unused_files=[MARKUP])] * 29,
        *[StudentReport(summary=absent, name="", max_points=7)] * 20,
        add_internal_error(build_report(results, "ada")),
    ]
    return [
        replace(
            report,
            summary=replace(report.summary, student_id=f"{number}?#{MARKUP_NAME}"),
            name=f"{MARKUP_NAME}{'n' * 150}{number}",
        )
        for number, report in enumerate(templates)
    ]


def open_html(tab, directory, html):
    tab.open_file(write_files(directory, {"page.html": html}) / "page.html")


def list_texts(tab, selector):
    return [" ".join(text.split()) for text in tab.page.locator(selector).all_text_contents()]


def get_text_top(tab, text):
    return tab.page.get_by_text(text).first.bounding_box()["y"]


def assert_inert_and_fits(tab):
    assert not tab.list_injection_traces()
    assert all(url.startswith("file:") and url.endswith(".html") for url in tab.requests)
    assert tab.page.locator("script, img, link, iframe").count() == 0
    tab.page.evaluate(
        "document.querySelectorAll('details').forEach(element => element.open = true)"
    )
    for width in (1280, 390):
        tab.page.set_viewport_size({"width": width, "height": SCREEN_HEIGHT})
        assert tab.page.evaluate("document.documentElement.scrollWidth") <= width


def test_report_summarizes_five_students(tab, results):
    tab.open_file(results / "report.html")
    assert list_texts(tab, ".figures div") == ["5 of 5 handed in", "5 median, of 7", "4.2 mean"]
    assert list_texts(tab, "tr:has(th[scope=row]) > *")[:2] == ["No task was started 1", "dev"]
    assert f"{MARKUP_NAME} (broadcast_shape)" in list_texts(tab, "td")
    top_mistake = list_texts(tab, ".mistake")[0]
    for part in ["keepdim-missing in normalize_rows", "2 of 5", "ben, cleo", repr(MARKUP)]:
        assert part in top_mistake
    assert "normalize_rows 40%" in list_texts(tab, "#rates tr")
    assert_inert_and_fits(tab)


def test_markup_name_opens_feedback(tab, results):
    tab.open_file(results / "report.html")
    tab.page.locator("#students").get_by_role("button", name=MARKUP_NAME).click()
    assert tab.page.locator(".score:visible").inner_text() == "5 of 7 points"
    assert list_texts(tab, ":popover-open h1") == [f"Close{MARKUP_NAME}"]
    tab.page.get_by_role("button", name="Close").click()
    assert tab.page.locator(".score:visible").count() == 0
    assert_inert_and_fits(tab)


def test_large_report_shows_summary_first(tab, results, tmp_path):
    skipped_files = [SkippedFile(MARKUP, MARKUP, serious) for serious in (True, False)]
    students = build_class_of_300(results)
    bodies = {report.id: render_feedback_body(report) for report in students if report.record}
    context = CommandContext("makemore", {"all": 7}, "course", "times.csv")
    open_html(
        tab, tmp_path, render_class_report(context, students, skipped_files, UNIT.tasks, bodies)
    )
    assert list_texts(tab, ".figures div")[0] == "280 of 300 handed in"
    assert [count for count in list_texts(tab, ".chart > div") if count] == ["29", "100", "150"]
    assert list_texts(tab, "#held td") == ["Grader fault. (broadcast_shape)"]
    assert list_texts(tab, "th[scope=row]")[1:] == ["Timed out 29", "No submission 20"]
    assert get_text_top(tab, "keepdim-missing") < SCREEN_HEIGHT
    assert tab.page.evaluate("document.body.scrollHeight") < 2 * SCREEN_HEIGHT
    assert tab.page.locator(".mistake").first.locator("button").count() == 100
    assert tab.page.locator("#students tr:has(td)").count() == 300
    assert_inert_and_fits(tab)


def test_feedback_starts_with_score_and_fixes(tab, results):
    tab.open_file(results / "feedback/ben.html")
    order = ["4 of 7 points", "What to fix", "a sum drops the dimension", "This task calls"]
    y_positions = [get_text_top(tab, text) for text in [*order, "All tasks"]]
    assert y_positions == sorted(y_positions)
    assert y_positions[2] < SCREEN_HEIGHT / 2
    assert f"printed {MARKUP}" in tab.get_text()
    assert f"print({MARKUP!r})" in tab.get_text()
    assert_inert_and_fits(tab)


@pytest.mark.parametrize(
    ("student", "summary"),
    [
        ("ada", "7 of 7 points 5 of 5 tasks pass. There is nothing to fix. All tasks"),
        ("dev", "What to fix Not started. broadcast_shape, row_totals, normalize_rows"),
    ],
)
def test_feedback_for_complete_and_blank_submissions(tab, results, student, summary):
    tab.open_file(results / f"feedback/{student}.html")
    assert summary in tab.get_text()


def test_comparison_stacks_on_narrow_screen(tab, results):
    tab.open_file(results / "feedback/ben.html")
    sides = tab.page.locator(".sides").first.locator("span")
    assert len({side.bounding_box()["y"] for side in sides.all()}) == 1
    tab.page.set_viewport_size({"width": 340, "height": 700})
    expected, actual = (side.bounding_box() for side in sides.all())
    assert actual["y"] > expected["y"] and actual["x"] + actual["width"] < 340


def test_feedback_opens_inside_jupyterlab(tab, server, course, results):
    # The formgrader tests change the scores in the course's results directory.
    shutil.copytree(results, course / "first-results")
    tab.page.goto(server.build_url("lab/tree/first-results/report.html") + "&reset")
    report = tab.page.frame_locator(".jp-HTMLViewer iframe")
    report.locator("#students").get_by_role("button", name="ada").click()
    expect(report.locator(".score:visible")).to_have_text("7 of 7 points")


def test_internal_error_is_not_listed_as_fix(tab, results, tmp_path):
    report = add_internal_error(build_report(results, "ada"))
    open_html(tab, tmp_path, render_feedback_page("makemore", report, render_feedback_body(report)))
    assert list_texts(tab, ".score") == ["No score yet"]
    assert list_texts(tab, "td")[:3] == ["broadcast_shape", "not checked", "no score"]
    assert "What to fix" not in tab.get_text()

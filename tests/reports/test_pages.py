"""Marking by mistake, what the feedback says of marks, and what the report makes of a class."""

import html
import re

import pytest

from autograder.course.directory import Course
from autograder.curriculum.stubs import ANSWER_PLACEHOLDER, render_solution, render_stub_module
from tests.copying import ORIGINAL_WORK, UNIT, find_similar_pairs, generate_class_with_copies
from tests.course.test_own_units import CHECKS, DOUBLE, QUESTIONS
from tests.custom_units import build_unit_files
from tests.instructor import Instructor
from tests.support import (
    collapse_whitespace,
    get_unit,
    render_module,
    render_task_stub,
    write_files,
)

SETTINGS = "[assignments.makemore]\nunits = [2]\ndue = 2030-01-01T00:00:00Z\n"
ROWS = "def normalize_rows(counts):\n    return counts / counts.sum(1)"
ALONG = "def normalize_along(table, dim):\n    return table / table.sum(dim)"
ODD = "def broadcast_shape(a, b):\n    {}\n    return (7, {})".format
WITH_HELPER = (
    "from tools import divided\ndef normalize_along(table, dim):\n    return divided(table, dim)"
)
HELPER = "def divided(t, d):\n" + "    t = t + 0\n" * 100 + "    return t / t.sum()"
CLASS = {
    "ada/a.py": render_module(get_unit(2)),
    "ben/a.py": render_module(get_unit(2), normalize_rows=ROWS, broadcast_shape=ODD("print(1)", 7)),
    "cy/a.py": render_module(get_unit(2), normalize_along=ALONG, broadcast_shape=ODD("x = 1", 7)),
    "dee/a.py": render_module(get_unit(2), normalize_along=WITH_HELPER, broadcast_shape=ODD("", 8)),
    "dee/tools.py": HELPER,
    "eve/a.py": render_module(
        get_unit(2), render_task_stub, row_totals="def row_totals(t): return t.sum(1)[:, None]"
    ),
    "eve/timestamp.txt": "2030-01-02 00:00:00 UTC",
}


@pytest.fixture(scope="module")
def graded(tmp_path_factory):
    instructor = Instructor.with_settings(tmp_path_factory.mktemp("marking"), SETTINGS)
    instructor.grade(CLASS)
    return instructor


def read_page_text(instructor, page):
    markup = (instructor.root / "results/makemore" / page).read_text().partition("<body>")[2]
    return collapse_whitespace(html.unescape(re.sub("<[^>]*>", " ", markup)))


def test_report_groups_failures(graded):
    report = read_page_text(graded, "report.html")
    order = [
        "Low score 1 eve (1)",
        "3 of 5 Failures with no name in broadcast_shape 2 have the same wrong result: ben , cy",
        "1 with a result of their own: dee",
        "2 of 5 keepdim-missing in normalize_rows (1), normalize_along (1)",
    ]
    indices = [report.index(text) for text in order]
    assert indices == sorted(indices)
    assert "def row_totals(t): return t.sum(1)[:, None]" in report


def test_feedback_shows_helper_and_lateness(graded):
    assert "tools.py:1 def divided" in (page := read_page_text(graded, "feedback/dee.html"))
    assert "return t / t.sum()" in page.partition("All tasks")[0]
    assert "1 day late, with nothing taken off" in read_page_text(graded, "feedback/eve.html")


def test_partial_credit_runs_no_code(graded):
    before = graded.get_scores()
    assert before == {"ada": 7, "ben": 3, "cy": 4, "dee": 4, "eve": 1}
    credit = (
        'everyone = ["broadcast_shape"]\n[assignments.makemore.partial]\nkeepdim-missing = 0.5\n'
    )
    path = graded.root / "course.toml"
    path.write_text(SETTINGS + credit + "normalize_along.keepdim-missing = 0.25\n")
    assert "0 graded in this run" in graded.run("grade")
    assert graded.get_scores() == {"ada": 7, "ben": 6, "cy": 6.25, "dee": 6, "eve": 3}
    with graded.open_gradebook() as book:
        assert book.find_submission("makemore", "ben").score == 6
    page = read_page_text(graded, "feedback/ben.html")
    assert "gives 50% of the points for this mistake" in page and "broadcast_shape accepted" in page
    assert "set by hand" not in page
    for line, advice in [
        ("partial = { keepdim-mising = 0.5 }", "Did you mean keepdim-missing?"),
        ("partial = { smooth = 0.5 }", "use `everyone`"),
        ("partial = { keepdim-missing = 50 }", "<= 1"),
        ('everyone = ["smoth"]', "Did you mean smooth?"),
    ]:
        path.write_text(SETTINGS + line)
        assert advice in graded.run("grade", refused=True)
    path.write_text(SETTINGS)
    graded.run("grade")
    assert graded.get_scores() == before


def test_feedback_shows_overrides(graded):
    graded.adjust("score ada smooth 0.5")
    graded.adjust("comment ada smooth **Too** `long` <b>here</b> ![x](http://x/y.png)")
    graded.adjust("extra ada row_totals 0.5")
    graded.adjust("score ben normalize_rows 2")
    ada, ben = (read_page_text(graded, f"feedback/{name}.html") for name in ("ada", "ben"))
    assert "nothing to fix" not in ada and "your instructor took points off" in ada
    assert "1 of 1, plus 0.5 extra" in ada and "Too long <b>here</b>" in ada
    assert "<img" not in (graded.root / "results/makemore/feedback/ada.html").read_text()
    assert "normalize_rows accepted 2 of 2, set by hand" in ben
    graded.overrides_path.write_text("#")


def test_syntax_error_is_shown_once(tmp_path):
    instructor = Instructor.with_settings(tmp_path, SETTINGS + "late = { per_day = 0.6 }")
    broken = "def total(t, d:\n    return t.sum(d, keepdim=True)\n" + render_module(
        get_unit(2),
        row_totals="def row_totals(table): return total(table, 1)",
        normalize_along="def normalize_along(table, dim): return table / total(table, dim)",
    )
    instructor.grade(
        {
            "ada/a.py": broken,
            "ada/timestamp.txt": "2029-12-31 00:00:00 UTC",
            "ben/a.py": CLASS["ada/a.py"],
            "ben/timestamp.txt": CLASS["eve/timestamp.txt"],
        }
    )
    page = read_page_text(instructor, "feedback/ada.html").partition("All tasks")[0]
    assert page.count("Python cannot parse") == 1 and "row_totals , normalize_along" in page
    assert "def total(t, d:" in page and "return table / total" not in page
    assert "Lost half or more to lateness 1 ben" in read_page_text(instructor, "report.html")


def test_planted_copies_rank_first():
    work, planted = generate_class_with_copies(seed=1)
    pairs, found = find_similar_pairs(work)
    assert set(pairs[:5]) == planted and len(pairs) <= 6
    assert not found.reference_copies and not found.identical_groups


def test_equal_code_with_different_written_answers(tmp_path):
    instructor = Instructor.with_settings(tmp_path, "[assignments.makemore]\nunits = [7, 30]")
    write_files(instructor.root, build_unit_files(DOUBLE + QUESTIONS, CHECKS))
    blank = render_stub_module(Course(instructor.root).get_assignment(None).units[1])
    files = {}
    for name, answer in [("ada", "It adds."), ("ben", "It multiplies.")]:
        files[f"{name}/ex07.py"] = ORIGINAL_WORK["s02"]
        files[f"{name}/ex30.py"] = blank.replace(ANSWER_PLACEHOLDER, answer, 1)
    instructor.grade(files)
    assert "ada and ben in 7 tasks" in read_page_text(instructor, "report.html")
    feedback = read_page_text(instructor, "feedback/ada.html")
    assert re.search("Why does .*doubling.* work, do you think\\? It adds", feedback)


def test_reference_and_identical_copies(tmp_path):
    instructor = Instructor.with_settings(tmp_path, "[assignments.makemore]\nunits = [7]")
    answers = "\n\n".join(render_solution(task.source) for task in UNIT.tasks)
    work = {"marked": UNIT.path.read_text(), "stripped": answers, "own": ORIGINAL_WORK["s07"]}
    work |= {"twin": ORIGINAL_WORK["s02"], "other_twin": ORIGINAL_WORK["s02"]}
    instructor.grade({f"{name}/ex07.py": text for name, text in work.items()})
    section = (
        read_page_text(instructor, "report.html")
        .partition("Similarity")[2]
        .partition("Pass rate")[0]
    )
    assert "Holds the reference's code: 2" in section and " own " not in section.replace(
        "own work", ""
    )
    assert "character for character other_twin , twin" in section
    assert "other_twin and twin in 7 tasks" in section
    scores = instructor.get_scores()
    assert (scores["marked"], scores["stripped"]) == (
        "held",
        sum(task.points for task in UNIT.tasks),
    )
    assert "reference" not in read_page_text(instructor, "feedback/stripped.html")

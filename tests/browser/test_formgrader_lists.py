"""With a late, a held, an excused and a resubmitting student, every screen shows the same score."""

import pytest
from playwright.sync_api import expect

from tests.browser.server import build_jupyter_environment, run_jupyter_lab
from tests.browser.test_formgrader import Formgrader
from tests.instructor import Instructor, build_module
from tests.support import get_unit, makemore, render_module, write_files

UNIT = get_unit(2)
SETTINGS = "late.per_day = 0.1\n[assignments.makemore]\nunits = [2]\ndue = 2026-03-01T20:00:00Z\n"
CORRECT_MODULE = build_module(2)
EXPECTED = {"late": 4.9, "pdf": "held", "ill": "excused", "again": 7}


def build_wrong_module(expression):
    return render_module(UNIT, smooth=f"def smooth(counts, k):\n    return {expression}")


def collect_submission(instructor, student, day, text, file_name="a.py"):
    files = {file_name: text, "timestamp.txt": f"2026-{day} 12:00:00.000000 UTC"}
    files["submission_secret.txt"] = f"{student}-secret"
    write_files(instructor.root / "submitted" / student / "makemore", files)


@pytest.fixture(scope="module")
def term(tmp_path_factory):
    directory = tmp_path_factory.mktemp("term")
    instructor = Instructor.with_settings(directory, SETTINGS)
    home = directory / "jupyter"
    collect_submission(instructor, "late", "03-04", CORRECT_MODULE)
    collect_submission(instructor, "pdf", "03-01", "%PDF-1.7", "work.pdf")
    collect_submission(instructor, "ill", "03-01", CORRECT_MODULE)
    collect_submission(instructor, "again", "02-20", build_wrong_module("counts"))
    makemore("grade", cwd=instructor.root, env=build_jupyter_environment(home))
    instructor.adjust("excused ill")
    collect_submission(instructor, "again", "02-21", CORRECT_MODULE)
    instructor.run("grade")
    with run_jupyter_lab(instructor.root, home) as server:
        yield instructor, server


@pytest.fixture
def formgrader(tab, term):
    return Formgrader(tab.page, term[1])


def open_list(formgrader, path):
    formgrader.page.goto(f"{formgrader.address}formgrader/{path}")
    formgrader.page.locator("#main-table tr:has(a)").first.wait_for()
    return formgrader.page.locator("#main-table")


def test_all_pages_show_same_score(tab, formgrader, term):
    instructor, _ = term
    assert instructor.get_scores() == EXPECTED
    labels = {"late": "4.9 / 7", "pdf": "held", "ill": "excused", "again": "7 / 7"}
    for path in ("manage_submissions/makemore", "manage_students"):
        rows = open_list(formgrader, path).locator("tr")
        for student, label in labels.items():
            row = rows.filter(has=tab.page.get_by_text(student, exact=True))
            expect(row.locator(".score")).to_have_text(label)
    for student, label in labels.items():
        for path in (f"manage_students/{student}", f"manage_students/{student}/makemore"):
            expect(open_list(formgrader, path).locator(".score")).to_have_text(label)
    # This list is anonymous.
    cells = open_list(formgrader, f"gradebook/makemore/{UNIT.name}").locator(".score")
    assert sorted(cells.all_inner_texts()) == sorted(labels.values())
    expect(open_list(formgrader, "gradebook").locator(".score")).to_have_text("5.95 / 7")
    expect(open_list(formgrader, "gradebook/makemore").locator(".avg-score")).to_have_text(
        "5.95 / 7"
    )

    tab.open_file(instructor.root / "results/makemore/report.html")
    assert "5.95 mean" in tab.get_text()
    for student, value in EXPECTED.items():
        row = tab.page.locator("#students tr").filter(
            has=tab.page.get_by_role("button", name=student, exact=True)
        )
        expect(row.locator("td").last).to_have_text(str(value))
    headlines = {"late": "4.9 of 7", "pdf": "No score yet", "ill": "Excused", "again": "7 of 7"}
    for student, headline in headlines.items():
        tab.open_file(instructor.root / f"results/makemore/feedback/{student}.html")
        expect(tab.page.locator(".score")).to_contain_text(headline)


def test_manual_grade_with_late_penalty_is_released(tab, formgrader, term):
    instructor, _ = term
    formgrader.click_action("late", "generate-feedback")
    formgrader.open_submission("late")
    formgrader.fill_and_save("#check_smooth", "0")
    expect(formgrader.find_row("late").locator(".score")).to_have_text("4.2 / 7")
    formgrader.click_action("late", "release-feedback")
    (page,) = instructor.root.glob("exchange/course/feedback/*.html")
    assert "4.2 of 7 points" in page.read_text()


def test_resolve_keeps_points_for_changed_code(tab, formgrader, term):
    instructor, _ = term
    collect_submission(instructor, "again", "02-22", build_wrong_module("counts + k"))
    formgrader.click_action("again", "autograde")
    formgrader.open_submission("again")
    formgrader.fill_and_save("#check_smooth", "0.5")
    formgrader.fill_and_save("#smooth-comment", "This is wrong.")
    expect(formgrader.find_row("again").locator(".score")).to_have_text("6.5 / 7")

    collect_submission(instructor, "again", "02-23", CORRECT_MODULE)
    formgrader.click_action("again", "autograde")
    expect(formgrader.find_row("again").locator(".score")).to_have_text("held")
    formgrader.open_submission("again")
    with tab.page.expect_response(lambda reply: reply.request.method == "PUT"):
        tab.page.locator(".mark-graded:visible").click()
    expect(formgrader.find_row("again").locator(".score")).to_have_text("6.5 / 7")
    instructor.run("grade")
    assert instructor.get_scores()["again"] == 6.5
    assert "earlier version" in instructor.read_feedback("again")

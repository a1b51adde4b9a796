"""nbgrader's formgrader on a course that `makemore grade` graded."""

import re
import zipfile

import pytest
from playwright.sync_api import expect

from tests.browser.server import build_jupyter_environment
from tests.browser.submissions import MARKUP, UNIT, collect_from_cleo
from tests.support import makemore, read_grades

COMMENT = "Nearly. Keep <b>the</b> dimension.\nSee me on Tuesday."
# In the sandbox, this cannot create the file, but is still a correct answer.
WRITES_FILE = """
def row_totals(table):
    try:
        open({path!r}, "w").close()
    except OSError:
        pass
    return table.sum(1, keepdim=True)
"""


class Formgrader:
    def __init__(self, page, server):
        self.page = page
        self.address = server.address
        # A token that is given to the formgrader itself logs in to that one page only.
        assert page.request.get(server.build_url("api/me")).ok

    def find_row(self, student):
        """Return the student's row in the list of submissions."""
        self.page.goto(f"{self.address}formgrader/manage_submissions/makemore")
        id_cell = self.page.locator(".student-id").get_by_text(student, exact=True)
        return self.page.get_by_role("row").filter(has=id_cell)

    def open_submission(self, student):
        self.find_row(student).locator(".student-name a").click()
        self.page.get_by_role("link", name=UNIT.name).click()
        # The fields accept input once the grades and comments have loaded.
        expect(self.page.locator("#check_row_totals")).to_have_attribute("placeholder", "1")
        expect(self.page.locator("#normalize_rows-comment")).to_have_attribute(
            "placeholder", re.compile("comments")
        )

    def fill_and_save(self, selector, text):
        with self.page.expect_response(
            lambda reply: reply.request.method == "PUT"
        ) as response_info:
            self.page.locator(selector).fill(text)
            self.page.locator(selector).blur()
        assert response_info.value.ok

    def click_action(self, student, button):
        """Click `button`, and return the resulting log, which must report success."""
        self.find_row(student).locator(f".{button} a").click()
        log = self.page.locator("#success-modal, #error-modal").text_content()
        assert "Successfully" in log
        return log


@pytest.fixture
def formgrader(tab, server):
    return Formgrader(tab.page, server)


def test_imported_code_and_output_are_escaped(tab, formgrader):
    formgrader.open_submission("ben")
    assert "return counts / counts.sum(1)" in tab.get_text()
    assert f"print({MARKUP!r})" in tab.get_text()
    assert f"ValueError: {MARKUP}" in tab.get_text()
    assert "Without `keepdim` a sum drops" in tab.get_text()
    assert not tab.list_injection_traces()


def test_manual_grades_survive_autograding(tab, formgrader, course, jupyter_home, tmp_path):
    totals = {"ben": "5.5", "cleo": "6.5"}
    for student in totals:
        formgrader.open_submission(student)
        formgrader.fill_and_save("#check_normalize_rows", "1.5")
        formgrader.fill_and_save("#normalize_rows-comment", COMMENT)

    # A new submission, so that the button has code to run.
    marker_path = tmp_path / "ran-unconfined"
    answer = WRITES_FILE.format(path=str(marker_path))
    collect_from_cleo(course, "2026-01-02 10:00:00.000000", row_totals=answer)
    for student, total in totals.items():
        assert f"{student}: {total} of 7" in formgrader.click_action(student, "autograde")
        expect(formgrader.find_row(student).locator(".score")).to_have_text(f"{total} / 7")
        formgrader.click_action(student, "generate-feedback")
        formgrader.click_action(student, "release-feedback")
    assert marker_path.name in (course / f"autograded/cleo/makemore/{UNIT.name}.ipynb").read_text()
    assert not marker_path.exists()

    released = list(course.glob("exchange/course/feedback/*.html"))
    assert len(released) == len(totals)
    for page in released:
        tab.open_file(page)
        assert "Without keepdim a sum drops" in tab.get_text()
        assert " of 7 points" in tab.get_text()
        assert "Nearly. Keep" in tab.get_text()
        assert not tab.list_injection_traces()

    makemore("export", cwd=course, env=build_jupyter_environment(jupyter_home))
    with zipfile.ZipFile(course / "results/makemore/feedback.zip") as archive:
        archive.extractall(tmp_path)
    for student, total in totals.items():
        assert read_grades(course)[student]["score"] == total
        tab.open_file(tmp_path / f"{student}.html")
        assert tab.page.locator(".score").inner_text() == f"{total} of 7 points"
        assert " ".join(COMMENT.split()) in tab.get_text()
        assert "1.5 of 2, set by hand" in tab.get_text()
    assert not tab.list_injection_traces()


def test_name_late_penalty_and_corrected_time_are_shown(tab, formgrader, course, jupyter_home):
    settings_path = course / "course.toml"
    settings_path.write_text(
        f"{settings_path.read_text()}due = 2026-01-01T00:00:00Z\nlate.per_day = 0.25"
    )
    for student, time in [("ada", "2026-01-02 10:00 UTC"), ("cleo", "2025-12-31 10:00 UTC")]:
        arguments = "adjust", "handed-in", student, time, "--reason", "by e-mail"
        makemore(*arguments, cwd=course, env=build_jupyter_environment(jupyter_home))
    row = formgrader.find_row("ada")
    expect(row.locator(".score")).to_have_text("3.5 / 7")
    expect(row.locator(".timestamp")).to_contain_text("3.5 taken off")
    assert "None" not in row.locator(".student-name").inner_text()
    formgrader.open_submission("ada")
    assert "1 day 10 hours late, 3.5 taken off" in tab.get_text()
    formgrader.open_submission("cleo")

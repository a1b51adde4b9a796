"""The learner's workflow in JupyterLab."""

import re

from playwright.sync_api import expect

from tests.browser.submissions import UNIT
from tests.support import makemore

WRONG_ROWS = "def normalize_rows(counts):\n    return counts / counts.sum(1)"


class LabNotebook:
    def __init__(self, page, url):
        self.page = page
        # Without `reset`, JupyterLab restores the tabs of the previous visit.
        page.goto(f"{url}&reset")
        expect(page.locator(".jp-StatusBar-Widget")).to_contain_text("(ipykernel) | Idle")
        expect(page.locator("#jupyterlab-splash")).to_have_count(0)

    def select_cell(self, text, replacement=None):
        """Click into the last cell that contains `text`, and type any replacement over it."""
        self.page.locator(".jp-CodeCell .cm-content", has_text=text).last.click()
        cell = self.page.locator(".jp-CodeCell.jp-mod-active")
        expect(cell.locator(".cm-content")).to_contain_text(text)
        if replacement:
            self.page.keyboard.press("ControlOrMeta+a")
            self.page.keyboard.insert_text(replacement.strip())
        return cell

    def run_cell(self, text, replacement=None):
        """Run a cell, wait for its new execution count, and return its output area."""
        cell = self.select_cell(text, replacement)
        prompt = cell.locator(".jp-InputPrompt")
        previous_prompt = prompt.inner_text()
        self.page.keyboard.press("Control+Enter")
        expect(prompt).to_have_text(re.compile(rf"^(?!{re.escape(previous_prompt)})\[\d+\]"))
        return cell.locator(".jp-OutputArea")

    def run_check(self, task):
        return self.run_cell(f'check("{task}")')

    def validate_notebook(self):
        self.page.get_by_text("Validate", exact=True).click()
        message = self.page.locator("#validation-message").inner_text()
        self.page.get_by_role("button", name="Ok", exact=True).click()
        expect(self.page.locator(".jp-Dialog")).to_have_count(0)
        return message


def test_task_goes_from_not_started_to_passed(tab, server, course):
    makemore("start", course / "learner", "--notebooks")
    lab = LabNotebook(tab.page, server.build_url(f"lab/tree/learner/exercises/{UNIT.name}.ipynb"))
    expect(tab.page.get_by_role("heading", name="Unit 2: Broadcasting")).to_be_visible()
    expect(lab.run_cell("Run this cell first")).to_have_text("")
    lab.run_cell("import torch")
    lab.run_cell("def normalize_rows(")
    expect(lab.run_check("normalize_rows")).to_contain_text("Not started.")

    lab.run_cell("def normalize_rows(", WRONG_ROWS)
    diagnosis = lab.run_check("normalize_rows")
    expect(diagnosis).to_contain_text("Without `keepdim` a sum drops")
    text = diagnosis.inner_text()
    assert re.search(r"^  expected  tensor\(.* got  tensor\(", text, re.MULTILINE)
    assert not re.search("Traceback|NotPassed|autograder", text)

    help_output = lab.run_cell("# progress()", 'progress()\nhint("normalize_rows")')
    expect(help_output).to_contain_text("✗ normalize_rows keepdim-missing")
    expect(help_output).to_contain_text("normalize_rows: hint 1 of 3")

    lab.run_cell("def normalize_rows(", WRONG_ROWS.replace("(1)", "(1, keepdim=True)"))
    expect(lab.run_check("normalize_rows")).to_have_text("✓ normalize_rows passes")


def test_validate_fails_then_passes(tab, server, course):
    name = f"{UNIT.name}.ipynb"
    (course / name).write_bytes((course / "release/makemore" / name).read_bytes())
    lab = LabNotebook(tab.page, server.build_url(f"lab/tree/{name}"))
    for task in UNIT.tasks:
        lab.select_cell(
            f"def {task.name}(", WRONG_ROWS if task.name == "normalize_rows" else task.source
        )
    message = lab.validate_notebook()
    assert re.findall(r"✗ (\w+)", message) == ["normalize_rows", "smooth"]
    assert "keepdim" in message

    lab.select_cell("def normalize_rows(", UNIT.get_task("normalize_rows").source)
    assert "Your notebook passes all the tests" in lab.validate_notebook()

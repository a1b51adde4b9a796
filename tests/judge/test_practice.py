"""The learner's own pytest, with options that select checks."""

import pytest

from tests.support import get_unit, render_module, run_command, run_in_process, write_files

UNIT = get_unit(2)
WRONG_TOTALS = "def row_totals(table):\n    return table.sum(1)"


@pytest.fixture
def run_pytest(tmp_path):
    """A function that saves unit 2 with the given answers, and returns pytest's output."""
    run_in_process("start", tmp_path)

    def save_and_run(*arguments, expect, **answers):
        write_files(tmp_path / "exercises", {UNIT.path.name: render_module(UNIT, **answers)})
        return run_command("pytest", "-rs", *arguments, cwd=tmp_path, expect=expect).stdout

    return save_and_run


def test_last_failed_does_not_accept_another_wrong_definition(run_pytest):
    both = f"def row_totals(table):\n    return table.sum(1, keepdim=True).round()\n{WRONG_TOTALS}"
    run_pytest("-k", "row_totals", expect=1, row_totals=both)
    assert "1 failed" in run_pytest("-k", "row_totals", "--lf", expect=1, row_totals=both)


def test_selected_check_does_not_earn_the_task(run_pytest):
    caller = "def normalize_rows(counts):\n    return counts / (row_totals(counts) + 1e-8)"
    answers = {"row_totals": WRONG_TOTALS, "normalize_rows": caller}
    output = run_pytest("-k", "each_row_is_divided", expect=1, **answers)
    assert "0 of 1 tasks done" in output and "has its points" not in output


def test_exit_first_runs_no_later_task(run_pytest, tmp_path):
    marker = tmp_path / "called"
    later = f"def smooth(counts, k):\n    open({str(marker)!r}, 'w').close()"
    run_pytest("ex02_broadcasting.py", "-x", expect=1, row_totals=WRONG_TOTALS, smooth=later)
    assert not marker.exists()
    run_pytest("ex02_broadcasting.py", expect=1, row_totals=WRONG_TOTALS, smooth=later)
    assert marker.exists()

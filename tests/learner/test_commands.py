"""The learner's commands, run as a learner runs them."""

import json
import subprocess
import sys
import zipfile

import pytest

from autograder.curriculum.catalog import load_builtin_units
from autograder.curriculum.selection import select_tasks
from autograder.curriculum.stubs import render_stub_module
from autograder.learner.submitting import list_archive_locations
from autograder.results import ResultRecord, build_result
from autograder.results.terminal import create_console, print_progress_report
from tests.support import (
    ENVIRONMENT,
    TASK_COUNT,
    collapse_whitespace,
    create_course,
    get_unit,
    makemore,
    read_record,
    render_module,
    render_task_stub,
    run_command,
    run_watch,
    write_files,
)

UNIT = get_unit(2)
FILE = "exercises/ex02_broadcasting.py"
KEEPDIM = "def normalize_along(table, dim):\n    return table / table.sum(dim)"


@pytest.fixture
def workspace(tmp_path):
    makemore("start", tmp_path / "home")
    return tmp_path / "home"


def test_start_restores_only_missing_files(workspace):
    write_files(workspace, {FILE: "# mine"})
    (workspace / "exercises/ex07_mlp.py").unlink()
    assert "Wrote 1 file " in makemore("start", workspace).stdout
    assert (workspace / FILE).read_text() == "# mine"
    assert (workspace / "exercises/ex07_mlp.py").read_text() == render_stub_module(get_unit(7))


def test_start_keeps_notebook_format(tmp_path):
    makemore("start", tmp_path, "--notebooks")
    (tmp_path / "exercises/ex07_mlp.ipynb").unlink()
    makemore("start", tmp_path)
    assert sorted(path.name for path in (tmp_path / "exercises").glob("ex*")) == [
        f"{unit.name}.ipynb" for unit in load_builtin_units()
    ]


def test_reset_backs_up_every_version(workspace):
    for text in ("# first", "# second"):
        write_files(workspace, {FILE: text})
        makemore("reset", "2", cwd=workspace)
    assert (workspace / FILE).read_text() == render_stub_module(UNIT)
    assert sorted(path.read_text() for path in workspace.glob("exercises/*.bak")) == [
        "# first",
        "# second",
    ]


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_check_shows_board_and_next_task(workspace, encoding):
    broken = render_module(get_unit(5), embed="def embed(C, X):\n    print('\u2603')")
    write_files(
        workspace,
        {FILE: render_module(UNIT, normalize_along=KEEPDIM), "exercises/ex05_embedding.py": broken},
    )
    output = makemore("check", cwd=workspace, expect=1, env={"PYTHONIOENCODING": encoding}).stdout
    assert all(unit.name in output for unit in load_builtin_units())
    assert f"normalize_along   {FILE}:" in output and "keepdim" in output
    assert "returned None" not in output
    assert collapse_whitespace(output).endswith(
        f"Next: makemore hint normalize_along 8 of {TASK_COUNT} done"
    )
    assert max(map(len, output.splitlines())) <= 80 and "\x1b" not in output
    assert output.isascii() == (encoding == "cp1252")


def test_check_exit_code_reflects_selection(workspace):
    write_files(workspace, {FILE: render_module(UNIT, normalize_along=KEEPDIM)})
    listed = json.loads(makemore("check", "smooth", "row_totals", "--json", cwd=workspace).stdout)
    assert [task["task"] for task in listed["tasks"]] == ["row_totals", "smooth"]
    assert listed["version"] == 1
    assert {"unit", "status", "points", "max_points", "mistake", "message"} <= listed["tasks"][
        0
    ].keys()
    assert "Did you mean smooth?" in makemore("check", "smoth", cwd=workspace, expect=2).stderr
    assert "no directory" in makemore("check", "--dir", "nowhere", cwd=workspace, expect=2).stderr


def test_pytest_selects_by_unit_or_exact_task(workspace):
    write_files(workspace, {"exercises/ex04_one_hot.py": render_module(get_unit(4))})
    for arguments, summary in [
        (["-k", "softmax"], "1 of 1 tasks done"),
        (["-k", "ex04"], "7 of 7 tasks done"),
        ([FILE], "0 of 5 tasks done"),
    ]:
        assert summary in run_command("pytest", *arguments, cwd=workspace).stdout


def test_pytest_names_unselected_dependency(workspace):
    write_files(
        workspace,
        {FILE: render_module(UNIT, row_totals=render_task_stub(UNIT.get_task("row_totals")))},
    )
    assert "calls row_totals" in collapse_whitespace(
        run_command("pytest", "-k", "normalize_rows", cwd=workspace).stdout
    )


@pytest.mark.parametrize(
    ("line", "flags"),
    [("breakpoint()", []), ("import pdb; pdb.set_trace()", []), ("1 / 0", ["--pdb"])],
)
def test_debugger_opens_in_student_function(workspace, line, flags):
    source = f"def row_totals(table):\n    mine = 6 * 7\n    {line}\n    return table"
    write_files(workspace, {FILE: render_module(UNIT, row_totals=source)})
    command = ["pytest", FILE, "-k", "row_totals", *flags]
    result = subprocess.run(
        command,
        cwd=workspace,
        env=ENVIRONMENT,
        input="p mine + 1000\nq\n",
        text=True,
        capture_output=True,
    )
    assert "1042" in result.stdout


def test_hints_advance_one_step(workspace):
    hints = UNIT.get_task("smooth").hints
    for count in (1, 2, 3, 3):
        output = collapse_whitespace(makemore("hint", "smooth", cwd=workspace).stdout)
        assert [hint in output for hint in hints] == [step < count for step in range(3)]
    assert "return normalize_rows(" not in output
    assert (
        "return normalize_rows(" in makemore("hint", "smooth", "--solution", cwd=workspace).stdout
    )
    assert makemore("hint", cwd=workspace).stdout.startswith("build_vocab: hint 1 of 3")


@pytest.mark.parametrize("arguments", [["--help"], ["hint", "smooth"]])
def test_help_and_hint_skip_heavy_imports(workspace, arguments):
    imports = run_command(
        sys.executable, "-X", "importtime", "-m", "autograder", *arguments, cwd=workspace
    ).stderr
    modules = {line.rpartition("|")[2].strip() for line in imports.splitlines()}
    assert "typer" in modules and modules.isdisjoint({"torch", "nbgrader", "numpy"})


def test_submit_predicts_grade(workspace, tmp_path):
    smooth = (
        "from helpers import add\ndef smooth(counts, k):\n    return normalize_rows(add(counts, k))"
    )
    # The name is computed, so this file of the workspace is not packed.
    reads_a_file = "def broadcast_shape(a, b):\n    return open('.'.join(['pytest', 'ini']))"
    files = {
        FILE: render_module(
            UNIT, smooth=smooth, normalize_along=KEEPDIM, broadcast_shape=reads_a_file
        ),
        "exercises/helpers.py": "def add(a, b):\n    return a + b",
        "exercises/diary.py": "print('unrelated')",
    }
    output = makemore("submit", "2", cwd=write_files(workspace, files)).stdout
    assert zipfile.ZipFile(workspace / "submission.zip").namelist() == [
        "ex02_broadcasting.py",
        "helpers.py",
    ]
    write_files(tmp_path, {"class/ada/submission.zip": (workspace / "submission.zip").read_bytes()})
    makemore("grade", "class", "--course", create_course(tmp_path / "course", [2]), cwd=tmp_path)
    graded = read_record(tmp_path / "course", "ada")
    assert graded.passed_count == 3
    assert f"Expect {graded.points:g} of {graded.max_points:g} points" in output
    assert "FileNotFoundError" in output


@pytest.mark.quick
@pytest.mark.parametrize(
    ("unit_file", "working_directory", "expected"),
    [
        ("a.py", "work", "work"),
        ("a.py", "work/exercises", "work"),
        ("a.ipynb", "work", "work/exercises"),
        ("a.ipynb", "work/exercises", "work/exercises"),
        ("a.ipynb", ".", "."),
    ],
)
def test_default_archive_path(tmp_path, monkeypatch, unit_file, working_directory, expected):
    write_files(tmp_path, {"work/pytest.ini": "", f"work/exercises/{unit_file}": ""})
    monkeypatch.chdir(tmp_path / working_directory)
    archive_paths = list_archive_locations(tmp_path / "work/exercises")
    assert archive_paths[0] == tmp_path / expected / "submission.zip"


def test_submit_backs_up_stale_archive(workspace):
    write_files(workspace, {FILE: render_module(UNIT), "exercises/submission.zip": "old"})
    report = json.loads(makemore("submit", "2", "--json", cwd=workspace).stdout)
    assert list(workspace.rglob("*.zip")) == [workspace / "submission.zip"]
    assert report["archive_path"] == str(workspace / "submission.zip")
    assert (workspace / "exercises/submission.zip.1.bak").read_text() == "old"
    assert "submission.zip.1.bak" in report["warnings"][0]


def test_submit_packs_sibling_helper_module(workspace):
    smooth = "from one import N\ndef smooth(counts, k):\n    return normalize_rows(counts + k * N)"
    files = {FILE: render_module(UNIT, smooth=smooth), "one.py": "N = 1", "diary.py": "smooth = 1"}
    assert "Expect 7 of 7" in makemore("submit", "2", cwd=write_files(workspace, files)).stdout
    assert zipfile.ZipFile(workspace / "submission.zip").namelist() == [
        "ex02_broadcasting.py",
        "one.py",
    ]


def test_submit_refuses_stubs_and_suggests_workspace(workspace):
    clone = write_files(workspace.parent, {FILE: render_stub_module(UNIT)})
    refusal = collapse_whitespace(makemore("submit", cwd=clone, expect=2).stderr)
    assert f"no task is started in {clone / 'exercises'}" in refusal and 'cd "home"' in refusal
    assert not (clone / "submission.zip").exists()


def test_watch_recovers_from_broken_saves(workspace):
    with run_watch(workspace) as read_board:
        assert "read the lesson down to build_vocab" in read_board()
        for body, expected in [
            ("return (", "SyntaxError"),
            ("while True: pass", "reached the time limit"),
            ("torch.Tensor.sum = None; import os; os._exit(1)", "ended or crashed"),
        ]:
            write_files(
                workspace, {FILE: render_module(UNIT, smooth=f"def smooth(counts, k):\n    {body}")}
            )
            assert expected in read_board()
        write_files(workspace, {FILE: render_module(UNIT)})
        board = read_board()
        assert "ex02_broadcasting is done. See it run: makemore play 2" in board
        assert f"down to build_vocab, and try it 5 of {TASK_COUNT}" in board


def test_watch_polls_helper_modules(workspace):
    smooth = "from one import N\ndef smooth(counts, k):\n    return normalize_rows(counts + k * N)"
    write_files(workspace, {FILE: render_module(UNIT, smooth=smooth), "exercises/one.py": "N = 2"})
    with run_watch(workspace, "2", "--poll") as read_board:
        assert "4 of 5 done" in read_board()
        with (workspace / "exercises/one.py").open("r+") as stream:
            stream.write("N = 1")
        assert "5 of 5 done" in read_board()


@pytest.mark.quick
def test_next_task_skips_unstarted_optional_track():
    def build_record(*passed_names):
        tasks = select_tasks(load_builtin_units(), [])
        passed = select_tasks(load_builtin_units(), [*map(str, range(1, 9)), *passed_names])
        return ResultRecord(
            tasks=[build_result(t, "passed" if t in passed else "not_started") for t in tasks]
        )

    assert build_record().find_next_task().unit == "ex11_ngrams"
    assert build_record("lstm_cell").find_next_task().task == "projected_cell"
    with (console := create_console()).capture() as shown:
        print_progress_report(console, build_record())
    marked = [
        line.split()[0] for line in shown.get().splitlines() if line.endswith("optional track")
    ]
    assert marked == ["ex09_lstm", "ex10_sequences"]

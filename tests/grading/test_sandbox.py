"""The sandbox self-test, and what stays secret."""

import os
import shutil
import sys
import tempfile
from pathlib import Path

import pytest

from autograder.execution.executors import SubprocessExecutor
from autograder.execution.launchers import SpawnLauncher
from autograder.execution.readable_paths import iterate_public_subpaths
from autograder.execution.sandbox import DECOY_VARIABLE
from autograder.execution.self_test import list_sandbox_escapes
from tests.support import (
    ALL_POINTS,
    collapse_whitespace,
    create_course,
    get_unit,
    makemore,
    read_grades,
    read_record,
    render_module,
    run_command,
    write_files,
)

UNIT = get_unit(2)
TOTAL = sum(task.points for task in UNIT.tasks)
linux_only = pytest.mark.skipif(sys.platform != "linux", reason="uses Linux's own features")
WITHOUT_LANDLOCK = """
import errno, os, sys, pyseccomp
rules = pyseccomp.SyscallFilter(pyseccomp.ALLOW)
rules.add_rule(pyseccomp.ERRNO(errno.ENOSYS), "landlock_create_ruleset")
rules.load()
os.execvp(sys.argv[1], sys.argv[1:])
"""
# With its timeout, the demo's final loss depends on the speed of the machine.
WITHOUT_TRAINING_TIMEOUT = """
from autograder.cli.main import main
from autograder.play.stage import Stage
Stage.allowed = lambda stage, seconds: float("inf")
main()
"""
HIDDEN_CHECK = """
import torch
from autograder.authoring import task

@task("row_totals")
def test_marker_name_of_a_hidden_check(student):
    table = torch.full((1, 31), 4321.0)  # marker_comment
    student(table).expect(torch.tensor([[133951.0]]))

@task("smooth")
def test_a_plain_assert(student):
    assert student(torch.ones(1, 37), 1).value.shape == (1, 37), "marker_message"
"""
# Right on whatever it has been shown in public. On anything else it tries to tell what it saw.
LEAKING = """
seen = []
def row_totals(table):
    if table.shape[1] == 31:
        print("saw", table)
        name = f"Saw{int(table[0, 0])}"
        scope = {}
        exec(compile(f"def {name}(e): raise e", name + ".py", "exec"), globals(), scope)
        scope[name](type(name, (Exception,), {})(table.tolist()))
    return table.sum(1)[:, None]
"""
SPY = "def smooth(counts, k):\n    open({!r})\n    return normalize_rows(k + counts)"
LOGGER = """
def row_totals(table):
    print(table.tolist(), file=open({!r}, "a"))
    return table.sum(1)[:, None]
"""
MEMORIZING = """
def row_totals(table):
    return table.sum(1)[:, None] + (str(table.tolist()) not in {})
"""
TRUNCATED = "def smooth(counts, k):\n    return normalize_rows(k + counts)[:, :36]"


def test_self_test_detects_every_escape(tmp_path, monkeypatch):
    monkeypatch.setenv(DECOY_VARIABLE, "1")
    monkeypatch.chdir(tmp_path)
    escapes = list_sandbox_escapes(SubprocessExecutor(SpawnLauncher()), [str(tmp_path)], tmp_path)
    verbs = ["read", "write", "empty", "change", "signal", "start", "use"]
    assert list(dict.fromkeys(name.split()[0] for name in escapes)) == verbs
    assert "read the environment" in escapes and f"read {tmp_path}" in escapes


@linux_only
def test_grading_refuses_without_sandbox(tmp_path):
    directory = write_files(tmp_path / "class", {"ada/a.py": render_module(UNIT)})
    course = create_course(tmp_path / "course", [2])
    command = (
        sys.executable,
        "-c",
        WITHOUT_LANDLOCK,
        "makemore",
        "grade",
        directory,
        "--course",
        course,
    )
    refusal = collapse_whitespace(run_command(*command, expect=2).stderr)
    assert "cannot be confined" in refusal and "--unconfined" in refusal
    assert not (course / "results").exists()
    run_command(*command, "--unconfined")
    assert float(read_grades(course)["ada"]["score"]) == TOTAL
    assert "1 graded in this run" in makemore("grade", "--course", course).stdout


@linux_only
@pytest.mark.skipif(os.name != "posix" or os.geteuid() != 0, reason="other tests run as this user")
def test_ordinary_user_is_sandboxed():
    """The user may read any file, since Python may be in root's home. That is the harder case."""
    root = Path(tempfile.mkdtemp())
    try:
        spy = SPY.format(str(UNIT.path))
        write_files(
            root / "class",
            {"ada/a.py": render_module(UNIT), "spy/a.py": render_module(UNIT, smooth=spy)},
        )
        create_course(root / "course", [2])
        run_command("chown", "-R", "4321:4321", root)
        user = "setpriv", "--reuid=4321", "--regid=4321", "--clear-groups"
        rights = "--inh-caps=+dac_read_search", "--ambient-caps=+dac_read_search"
        run_command(*user, *rights, "makemore", "grade", "class", cwd=root, env={"HOME": str(root)})
        assert read_record(root / "course", "ada").points == TOTAL
        assert read_record(root / "course", "spy").find_next_task().mistake == "outside-access"
    finally:
        shutil.rmtree(root)


def test_hidden_checks_count_and_do_not_leak(tmp_path):
    course = create_course(tmp_path / "course", [2])
    write_files(course, {"hidden/test_more.py": HIDDEN_CHECK})
    students = {
        "ada/a.py": render_module(UNIT),
        "leaking/a.py": render_module(UNIT, row_totals=LEAKING, smooth=TRUNCATED),
    }
    makemore("grade", write_files(tmp_path / "class", students), "--course", course)
    assert read_record(course, "ada").points == TOTAL
    failed = [task for task in read_record(course, "leaking").tasks if not task.passed]
    assert [task.task for task in failed] == ["row_totals", "smooth"]
    assert "shape (1, 31)" in failed[0].message
    secrets = ["4321", "133951", "marker", (course / ".makemore/secret").read_text()]
    shown = [
        *course.glob("results/**/*.*"),
        *course.glob("autograded/*/*/*.ipynb"),
        *course.glob("release/**/*.*"),
    ]
    assert [
        (path.name, word) for path in shown for word in secrets if word in path.read_text()
    ] == []


@linux_only
def test_memorized_public_inputs_fail_in_grading(tmp_path):
    """The answer memorizes every public input, and is right on those alone."""
    log = tmp_path / "inputs.txt"
    logger = LOGGER.format(str(log))
    write_files(tmp_path, {"logger/a.py": render_module(UNIT, row_totals=logger)})
    # Without the sandbox, so that the answer can write its log.
    check_arguments = ["check", "row_totals", "--dir", tmp_path / "logger"]
    run_command(sys.executable, "-c", WITHOUT_LANDLOCK, "makemore", *check_arguments)
    known = log.read_text().splitlines()
    memorizing = MEMORIZING.format(known)
    directory = write_files(
        tmp_path / "class", {"rote/a.py": render_module(UNIT, row_totals=memorizing)}
    )
    makemore("check", "row_totals", "--dir", directory / "rote")
    makemore("grade", directory, "--course", create_course(tmp_path / "course", [2]))
    result = read_record(tmp_path / "course", "rote").find_next_task()
    assert result.task == "row_totals"
    assert "hidden inputs" in result.message and "seed" not in result.message
    assert "tensor([" not in result.message


def test_private_path_is_excluded(tmp_path):
    write_files(tmp_path, {"lib/a.py": "", "lib/kit/answers.py": "", "lib/other/b.py": ""})
    (tmp_path / "lib/alias").symlink_to(tmp_path / "lib/kit")
    granted = iterate_public_subpaths(tmp_path, [tmp_path / "lib/kit"])
    assert sorted(path.name for path in granted) == ["a.py", "other"]


@linux_only
def test_demo_runs_without_sandbox(tmp_path):
    command = sys.executable, "-c", WITHOUT_TRAINING_TIMEOUT, "demo", tmp_path
    output = collapse_whitespace(
        run_command(sys.executable, "-c", WITHOUT_LANDLOCK, *command).stdout
    )
    assert "no sandbox" in output
    assert f"blank 0 / {ALL_POINTS} finished {ALL_POINTS} / {ALL_POINTS}" in output
    assert "normalize_along" in output and "MLP 2.1" in output

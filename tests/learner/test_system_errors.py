"""Termination signals, a full disk, and damaged files in a learner's `.makemore/`."""

import json
import signal
import subprocess
import sys
import time

import psutil
import pytest

from autograder.learner.hints import increment_hint_count
from tests.support import (
    ENVIRONMENT,
    collapse_whitespace,
    create_course,
    get_unit,
    makemore,
    render_module,
    run_command,
    write_files,
)

FILE = "exercises/ex02_broadcasting.py"
SLOW_SMOOTH = "def smooth(counts, k):\n    open('started', 'w').close()\n    while True: pass"
COMMANDS = {
    "check": ["check", "smooth"],
    "watch": ["watch", "2"],
    "submit": ["submit", "2"],
    "grade": ["grade", "exercises", "--student", "ada", "--course", "course"],
}
INVALID_JSON = [
    "[1]",
    "null",
    "3",
    '"text"',
    '{"smooth": "2"}',
    '{"smooth": [1]}',
    "{",
    "[" * 10_000,
]
linux_only = pytest.mark.skipif(sys.platform != "linux", reason="uses Linux's signals and mounts")


@pytest.fixture
def workspace(tmp_path):
    return write_files(tmp_path, {FILE: render_module(get_unit(2))})


def start_command(workspace, *command):
    (workspace / "tmp").mkdir()
    environment = ENVIRONMENT | {"TMPDIR": str(workspace / "tmp")}
    return subprocess.Popen(
        command,
        cwd=workspace,
        env=environment,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    )


def wait_for_path(process, directory, pattern):
    deadline = time.monotonic() + 120
    while not any(directory.rglob(pattern)):
        assert process.poll() is None and time.monotonic() < deadline
        time.sleep(0.01)


@linux_only
@pytest.mark.parametrize("command", COMMANDS)
@pytest.mark.parametrize(
    ("signal_name", "pattern"),
    [("SIGTERM", "started"), ("SIGHUP", "makemore-*")],
    ids=["SIGTERM in student code", "SIGHUP at startup"],
)
def test_signal_leaves_no_temporary_directory(workspace, command, signal_name, pattern):
    write_files(workspace, {FILE: render_module(get_unit(2), smooth=SLOW_SMOOTH)})
    create_course(workspace / "course", [2])
    signal_number = signal.Signals[signal_name]
    restore_default = ["env", f"--default-signal={signal_name}"]
    with start_command(workspace, *restore_default, "makemore", *COMMANDS[command]) as process:
        wait_for_path(process, workspace / "tmp", pattern)
        # Let the command register the new directory for removal.
        time.sleep(0.1)
        descendants = psutil.Process(process.pid).children(recursive=True)
        process.send_signal(signal_number)
        stderr = process.communicate(timeout=120)[1]
    assert (process.returncode, stderr) == (128 + signal_number, "")
    assert list((workspace / "tmp").iterdir()) == []
    survivors = psutil.wait_procs(descendants, timeout=2)[1]
    assert all(survivor.status() == psutil.STATUS_ZOMBIE for survivor in survivors)


@linux_only
def test_nohup_keeps_sighup_ignored(workspace):
    with start_command(workspace, "nohup", "makemore", "check", "2") as process:
        wait_for_path(process, workspace / "tmp", "makemore-*")
        process.send_signal(signal.SIGHUP)
        assert "5 of 5 done" in process.communicate(timeout=120)[0]


@linux_only
def test_forked_worker_has_default_signal_actions(workspace):
    smooth = (
        "def smooth(counts, k):\n    import signal\n"
        "    assert not callable(signal.getsignal(signal.SIGTERM))\n"
        "    assert not callable(signal.getsignal(signal.SIGHUP))\n"
        "    return normalize_rows(counts + k)"
    )
    write_files(workspace, {FILE: render_module(get_unit(2), smooth=smooth)})
    assert "1 of 1 done" in makemore("check", "smooth", cwd=workspace).stdout


@linux_only
@pytest.mark.parametrize("arguments", ["hint smooth", "check 2", "check 2 --json"])
def test_full_standard_output_is_named(workspace, arguments):
    result = run_command("sh", "-c", f"makemore {arguments} >/dev/full", cwd=workspace, expect=2)
    assert result.stderr == "Standard output: No space left on device.\n"


@linux_only
@pytest.mark.parametrize(
    "command",
    [
        "makemore start small/work",
        "makemore submit 2 --out small/work.zip",
        "makemore handout 2 --out small/handout",
        "makemore course small/course",
    ],
)
def test_full_disk_names_path_and_cause(workspace, command):
    if run_command("unshare", "-rm", "true", expect=None).returncode:
        pytest.skip("user namespaces are turned off here")
    script = f"""
        mkdir small; mount -t tmpfs -o size=64k none small
        cat /dev/zero >small/filler 2>/dev/null
        {command}
    """
    result = run_command("unshare", "-rm", "sh", "-c", script, cwd=workspace, expect=2)
    message = collapse_whitespace(result.stderr)
    assert "small" in message and "No space left on device" in message
    assert "Errno" not in message and "Traceback" not in message


@pytest.mark.quick
@pytest.mark.parametrize("content", [*INVALID_JSON, '{"smooth": -5}'], ids=lambda text: text[:20])
def test_invalid_hint_counts_are_reset(tmp_path, content):
    write_files(tmp_path, {".makemore/hints.json": content})
    assert increment_hint_count(get_unit(2).get_task("smooth"), tmp_path) == 1
    assert json.loads((tmp_path / ".makemore/hints.json").read_text()) == {"smooth": 1}


def test_hint_command_survives_invalid_hint_counts(workspace):
    write_files(workspace, {"exercises/.makemore/hints.json": "[1]"})
    assert makemore("hint", "smooth", cwd=workspace).stdout.startswith("smooth: hint 1 of 3")

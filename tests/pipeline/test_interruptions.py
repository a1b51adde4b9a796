"""A run that is killed, out of disk space or started twice has the result of a normal run."""

import signal
import sqlite3
import subprocess
import sys
import time
from contextlib import closing

import pytest

from tests.support import (
    ENVIRONMENT,
    GRADEBOOK_SCORES,
    create_course,
    get_unit,
    makemore,
    render_module,
    run_command,
    write_files,
)

UNIT = get_unit(2)
SMOOTH_TEMPLATE = "def smooth(counts, k):\n    return normalize_rows(counts + {})"


@pytest.fixture(scope="module")
def submissions(tmp_path_factory):
    files = {
        f"s{number:02}/a.py": render_module(
            UNIT, smooth=SMOOTH_TEMPLATE.format("k" if number % 2 else number)
        )
        for number in range(12)
    }
    return write_files(tmp_path_factory.mktemp("class"), files)


def read_gradebook_rows(course):
    if not (course / "gradebook.db").exists():
        return set()
    with closing(sqlite3.connect(course / "gradebook.db")) as database:
        return set(database.execute(GRADEBOOK_SCORES))


def snapshot_course(course):
    files = sorted(path.relative_to(course) for path in course.glob("[!.]*/**/*"))
    return read_gradebook_rows(course), (course / "results/makemore/grades.csv").read_text(), files


@pytest.fixture(scope="module")
def expected_snapshot(submissions, tmp_path_factory):
    course = create_course(tmp_path_factory.mktemp("course"), [2])
    makemore("grade", submissions, "--course", course)
    assert len(read_gradebook_rows(course)) == 12 * len(UNIT.tasks)
    return snapshot_course(course)


def start_grading(submissions, course):
    command = ["makemore", "grade", submissions, "--course", course]
    environment = ENVIRONMENT | {"TMPDIR": str(course.parent)}
    return subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, text=True)


def test_run_resumes_after_repeated_kills(submissions, expected_snapshot, tmp_path):
    course = create_course(tmp_path / "course", [2])
    kill_points = [
        ("originals/*/*/*.zip", signal.SIGKILL),
        (".gradebook.db.partial", signal.SIGKILL),
        (".makemore/store/*/*.json", signal.SIGINT),
        (".makemore/store/*/s06.json", signal.SIGKILL),
        ("autograded/s03", signal.SIGKILL),
        ("results/*/s03.json", signal.SIGKILL),
    ]
    for trigger_pattern, signal_number in kill_points:
        with start_grading(submissions, course) as process:
            while process.poll() is None and not any(course.glob(trigger_pattern)):
                time.sleep(0.001)
            process.send_signal(signal_number)
        assert read_gradebook_rows(course) in (set(), expected_snapshot[0])
    makemore("grade", submissions, "--course", course)
    assert snapshot_course(course) == expected_snapshot


def test_concurrent_runs_grade_once(submissions, expected_snapshot, tmp_path):
    course = create_course(tmp_path / "course", [2])
    with start_grading(submissions, course) as first, start_grading(submissions, course) as second:
        outputs = sorted(
            process.communicate()[0].split("students, ")[1][:2] for process in (first, second)
        )
    assert (first.returncode, second.returncode, outputs) == (0, 0, ["0 ", "12"])
    assert snapshot_course(course) == expected_snapshot


@pytest.mark.skipif(sys.platform != "linux", reason="mounts a small file system")
def test_run_resumes_after_full_disk(submissions, expected_snapshot, tmp_path):
    if run_command("unshare", "-rm", "true", expect=None).returncode:
        pytest.skip("user namespaces are turned off here")
    create_course(tmp_path / "start", [2])
    script = f"""
        mkdir small; mount -t tmpfs -o size=200k none small; cp start/course.toml small
        for size in 480k 800k 50m; do
            makemore grade {submissions} --course small >/dev/null; echo $?
            mount -o remount,size=$size small
        done
        makemore grade {submissions} --course small >/dev/null; echo $?
        cp -r small course
    """
    result = run_command("unshare", "-rm", "sh", "-c", script, cwd=tmp_path)
    assert result.stdout.split() == ["2", "2", "2", "0"]
    assert "Traceback" not in result.stderr
    assert snapshot_course(tmp_path / "course") == expected_snapshot

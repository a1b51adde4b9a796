"""Graders come from one warm process, which outlives a run but not its caller."""

import subprocess
import sys
from contextlib import closing

import psutil
import pytest

from autograder.common.limits import Limits
from autograder.curriculum.catalog import load_builtin_units
from autograder.execution.sandbox import SandboxPolicy
from autograder.grading.cache_keys import build_grader_setup
from autograder.grading.jobs import GradingJob
from autograder.grading.pool import GraderPool
from tests.judging import build_files
from tests.support import REPO, get_unit, render_module

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="grades in the sandbox")


def create_used_pool():
    policy = SandboxPolicy("sandbox", Limits(), [])
    pool = GraderPool(
        2, policy, build_grader_setup(load_builtin_units(), [get_unit(2)], [], "1", policy)
    )
    for _ in range(2):
        [grade] = pool.grade(
            GradingJob([build_files({"a.py": render_module(get_unit(2))})], "", {})
        ).units.values()
        assert all(task.passed for task in grade.tasks)
    return pool


def list_fork_servers():
    return [
        process
        for process in psutil.Process().children()
        if "serve_fork_requests" in str(process.cmdline())
    ]


def test_server_is_reused_and_replaced():
    create_used_pool().close()
    servers = list_fork_servers()
    with closing(create_used_pool()):
        assert (
            list_fork_servers() == servers
            and sum(len(process.children()) for process in servers) == 2
        )
    assert [grader for process in servers for grader in process.children()] == []
    for process in servers:
        process.kill()
    psutil.wait_procs(servers)
    create_used_pool().close()
    assert len(list_fork_servers()) == 1


def test_no_process_outlives_killed_caller(tmp_path, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    script = f"from {__name__} import *; pool = create_used_pool(); print(flush=True); input()"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", script], cwd=REPO, **pipes) as caller:
        caller.stdout.readline()
        descendants = psutil.Process(caller.pid).children(recursive=True)
        caller.kill()
    survivors = psutil.wait_procs(descendants, timeout=30)[1]
    assert (
        len(descendants) == 5
        and [process for process in survivors if process.status() != psutil.STATUS_ZOMBIE] == []
    )

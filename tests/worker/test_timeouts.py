"""The timeout within a worker."""

import os
import sys
import time

import pytest

from autograder.worker.timeouts import CpuDeadline, TimeLimit, poll_with_thread
from tests.custom_units import create_unit, get_answer_states, render_function_cell
from tests.support import run_command


@pytest.mark.quick
def test_thread_timer_stops_loop():
    for _ in range(2):
        with poll_with_thread(CpuDeadline(0.01)):
            pass
        # A deadline that was met must not fire later.
        time.sleep(0.2)
        with pytest.raises(TimeLimit), poll_with_thread(CpuDeadline(0.1)):
            while True:
                os.getpid()


def test_lazy_torch_import_is_excluded_from_timeout():
    script = (
        "import sys, torch\nfrom autograder.worker.timeouts import enforce_timeout\n"
        "assert 'torch._dynamo' not in sys.modules\n"
        "with enforce_timeout(0.2): torch.func.grad(torch.sin)(torch.tensor(1.0))\n"
        "assert 'torch._dynamo' in sys.modules"
    )
    run_command(sys.executable, "-c", script)


@pytest.mark.quick
def test_timeout_after_task_returned_none_is_a_timeout(tmp_path):
    checks = """
    def call_and_loop(task):
        task(1)
        while True:
            pass

    @task("update")
    def test_update(student):
        student.probe(call_and_loop)
    """
    unit = create_unit(tmp_path, render_function_cell("update(x)", "x + 1"), checks)
    assert get_answer_states(unit, "") == ["time-limit"]

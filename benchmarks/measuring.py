"""Measuring the wall time and peak memory of a command, including its child processes."""

import statistics
import subprocess
import time
from contextlib import suppress

import psutil

from tests.support import ENVIRONMENT


def start_command(*command, cwd=None):
    return subprocess.Popen(
        list(map(str, command)),
        cwd=cwd,
        env=ENVIRONMENT,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
    )


def time_command(*command, cwd=None, expect=(0,)):
    start_time = time.perf_counter()
    exit_code = start_command(*command, cwd=cwd).wait()
    assert exit_code in expect, f"{command} exited with {exit_code}"
    return time.perf_counter() - start_time


def measure_median_time(*command, runs=5, **options):
    return statistics.median(time_command(*command, **options) for _ in range(runs))


def measure_time_and_memory(*command):
    """Return the seconds and the peak MB of `command`. Linux only.

    Memory is the summed proportional set size, so that a shared page counts once.
    """
    start_time = time.perf_counter()
    process = start_command(*command)
    peak = 0
    while True:
        with suppress(subprocess.TimeoutExpired):
            assert process.wait(0.5) == 0, f"{command} failed"
            return time.perf_counter() - start_time, peak / 2**20
        total = 0
        for member in list_process_tree(process.pid):
            with suppress(psutil.Error):
                total += member.memory_full_info().pss
        peak = max(peak, total)


def list_process_tree(pid):
    with suppress(psutil.Error):
        return [psutil.Process(pid), *psutil.Process(pid).children(recursive=True)]
    return []

"""Memory and time on all units, against Gradescope's default 768 MB, half a CPU and 10 minutes.

    sudo .venv/bin/python -m benchmarks.gradescope [--cgroup DIR] [SUBMISSION ...]

It runs the real setup.sh, which installs torch from pip's configured index. Only a CPU build
fits, so name its index in PIP_EXTRA_INDEX_URL. Grading joins the cgroup, if one is named: give
that half a CPU. Otherwise the wall time is that of a whole CPU.
"""

import argparse
import ctypes
import os
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path

import psutil

from autograder.curriculum.catalog import load_builtin_units
from autograder.curriculum.units import Task
from tests.bundles.container import Container, create_container, find_world_readable_python
from tests.bundles.sample_course import INFINITE_LOOP, UNBOUNDED_ALLOCATION
from tests.support import prepend_to_reference, render_module, render_reference, run_command

LIMIT_MB, LIMIT_SECONDS = 768, 600
POLL_SECONDS = 0.05
PR_SET_CHILD_SUBREAPER = 36
SUBMISSIONS: dict[str, Callable[[Task], str]] = {
    "good": render_reference,
    "memory-hog": partial(prepend_to_reference, UNBOUNDED_ALLOCATION),
    "endless": partial(prepend_to_reference, INFINITE_LOOP),
    # No timer can interrupt this from inside, so each task lasts until its process is killed.
    "endless-in-c": partial(prepend_to_reference, "sum(__import__('itertools').repeat(0))"),
}


def measure_descendant_pss_mb() -> float:
    total = 0
    for process in psutil.Process().children(recursive=True):
        with suppress(psutil.Error):
            total += process.memory_full_info().pss
    return total / 2**20


def collect_child_cpu_seconds() -> float:
    with suppress(ChildProcessError):
        while True:
            os.wait()
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])


def measure_grading(container: Container, cgroup: Path | None) -> tuple[float, float, float]:
    """Return the peak MB, the CPU seconds and the wall seconds of `run_autograder`."""

    def join_cgroup() -> None:
        if cgroup:
            (cgroup / "cgroup.procs").write_text(str(os.getpid()))

    peak = 0.0
    cpu_before = collect_child_cpu_seconds()
    start_time = time.monotonic()
    process = subprocess.Popen([container.root / "run_autograder"], preexec_fn=join_cgroup)
    while process.poll() is None:
        peak = max(peak, measure_descendant_pss_mb())
        time.sleep(POLL_SECONDS)
    return peak, collect_child_cpu_seconds() - cpu_before, time.monotonic() - start_time


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("submissions", nargs="*", help=", ".join(SUBMISSIONS))
    parser.add_argument("--cgroup", type=Path)
    arguments = parser.parse_args()
    submissions = {name: SUBMISSIONS[name] for name in arguments.submissions or SUBMISSIONS}
    python = find_world_readable_python() or sys.exit(
        "This needs a Python with venv that every user can read."
    )
    # This process then adopts the descendants of a killed grader, so their CPU time is counted.
    ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1)
    is_within_limits = True
    with tempfile.TemporaryDirectory() as directory:
        run_command("makemore", "gradescope", cwd=directory)
        with create_container(
            Path(directory, "autograder.zip"), python, link_dependencies=False
        ) as container:
            print(f"{'submission':<14}{'peak MB':>8}{'CPU s':>8}{'wall s':>9}  result")
            for name, answer in submissions.items():
                container.receive(
                    {unit.path.name: render_module(unit, answer) for unit in load_builtin_units()}
                )
                peak, cpu, wall_seconds = measure_grading(container, arguments.cgroup)
                result = " ".join(container.results["output"].splitlines())
                print(f"{name:<14}{peak:8.0f}{cpu:8.1f}{wall_seconds:9.1f}  {result}", flush=True)
                is_within_limits = (
                    is_within_limits and peak < LIMIT_MB and wall_seconds < LIMIT_SECONDS
                )
    return int(not is_within_limits)


if __name__ == "__main__":
    sys.exit(main())

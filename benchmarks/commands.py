"""The latency of each command for a learner or an instructor: `python -m benchmarks.commands`."""

import argparse
import statistics
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from jupyter_client.manager import run_kernel

from autograder.curriculum.catalog import load_builtin_units
from benchmarks.measuring import measure_median_time, time_command
from tests.support import ENVIRONMENT, makemore, render_module, write_files

SAVE_COUNT = 5
RUN_WITHOUT_FORK = (
    "from autograder.execution import launchers; launchers.CAN_FORK = False;"
    "from autograder.cli.main import main; main()"
)


def measure_save_latency(workspace, unit, watch_prompts):
    """Return the median time from a save to its result.

    Each save shifts every line, so that no cached result can be reused.
    """
    latencies = []
    for number in range(1, SAVE_COUNT + 1):
        time.sleep(0.2)
        start_time = time.perf_counter()
        (workspace / "exercises" / unit.path.name).write_text("\n" * number + render_module(unit))
        next(watch_prompts)
        latencies.append(time.perf_counter() - start_time)
    return statistics.median(latencies)


def measure_watch(workspace, kit_command=("makemore",)):
    """Return the time to the first output of `watch`, and the save latency of each unit."""
    popen_options = {
        "cwd": workspace,
        "env": ENVIRONMENT,
        "stdout": subprocess.PIPE,
        "encoding": "utf-8",
    }
    start_time = time.perf_counter()
    with subprocess.Popen([*kit_command, "watch"], **popen_options) as process:
        try:
            watch_prompts = (line for line in process.stdout if line.startswith("Watching"))
            next(watch_prompts)
            startup_seconds = time.perf_counter() - start_time
            latencies = []
            for unit in load_builtin_units():
                latencies.append(measure_save_latency(workspace, unit, watch_prompts))
            return startup_seconds, latencies
        finally:
            process.terminate()


def measure_check_cells(workspace, unit):
    """Return the time of a kernel's first check cell, and the median time of the others."""
    with run_kernel(cwd=workspace, stderr=subprocess.DEVNULL) as kernel:
        kernel.execute_interactive(render_module(unit).partition("def try_it")[0])
        latencies = []
        for task in unit.tasks:
            start_time = time.perf_counter()
            code = f"from autograder.notebook import check\ncheck({task.name!r})"
            reply = kernel.execute_interactive(code, output_hook=lambda _: None)
            assert reply["content"]["status"] == "ok"
            latencies.append(time.perf_counter() - start_time)
    return latencies[0], statistics.median(latencies[1:])


def print_unit_table(workspace, import_seconds):
    print(
        "unit                 check  x import   pytest   watch  x faster   test cell: first, later"
    )
    watch_latencies = measure_watch(workspace)[1]
    for unit, watch in zip(load_builtin_units(), watch_latencies, strict=True):
        check = measure_median_time("makemore", "check", unit.name, cwd=workspace)
        pytest_seconds = measure_median_time(
            "pytest", f"exercises/{unit.path.name}", cwd=workspace, runs=3
        )
        first, later = measure_check_cells(workspace, unit)
        print(
            f"{unit.name:<20}{check:6.2f}{check / import_seconds:10.2f}{pytest_seconds:9.2f}"
            f"{watch:8.3f}{pytest_seconds / watch:10.1f}{first:14.2f}{later:8.3f}",
            flush=True,
        )
    print(f"median save to result: {statistics.median(watch_latencies):.3f} s")


def print_watch_table(workspace, import_seconds):
    for name, kit_command in [
        ("forked", ["makemore"]),
        ("spawned", [sys.executable, "-c", RUN_WITHOUT_FORK]),
    ]:
        startup_seconds, latencies = measure_watch(workspace, kit_command)
        ratio = startup_seconds / import_seconds
        print(f"{name}: first output after {startup_seconds:.1f} s, {ratio:.1f}x import")
        for unit, latency in zip(load_builtin_units(), latencies, strict=True):
            print(f"{unit.number}: {latency:.2f}", end=" ")
        print()
        print(f"median save to result: {statistics.median(latencies):.3f} s")


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("--watch", action="store_true", help="only the time from save to result")
    only_watch = parser.parse_args().watch
    with TemporaryDirectory() as name:
        workspace = Path(name)
        makemore("start", workspace)
        write_files(
            workspace / "exercises",
            {unit.path.name: render_module(unit) for unit in load_builtin_units()},
        )
        import_seconds = measure_median_time(sys.executable, "-c", "import torch", runs=9)
        print(f"python -c 'import torch': {import_seconds:.2f} s")
        if only_watch:
            return print_watch_table(workspace, import_seconds)
        print_unit_table(workspace, import_seconds)
        for command in ("check", "submit", "--help", "hint smooth", "start .", "reset 1"):
            elapsed = measure_median_time("makemore", *command.split(), cwd=workspace, runs=3)
            print(f"makemore {command:<14}{elapsed:6.2f} s {elapsed / import_seconds:6.2f}x import")
        for command in ("course course", "handout", "gradescope", "verify", "demo demo"):
            elapsed = time_command("makemore", *command.split(), cwd=workspace)
            print(f"makemore {command:<14}{elapsed:6.2f} s")


if __name__ == "__main__":
    main()

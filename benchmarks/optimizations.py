"""What each optimization of the engine is worth: the time without it, against the time with it.

python -m benchmarks.optimizations [--runs N] [NAME ...]

An optimization is disabled by appending code to one module of a copy of the kit.
"""

import argparse
import shutil
import statistics
import sys
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from autograder.common import paths
from autograder.curriculum.catalog import load_builtin_units
from benchmarks.measuring import time_command
from benchmarks.students import write_class
from tests.support import create_course, run_command

STUDENT_COUNT = 16
UNIT_COUNT = 10
ONE_WORKER_PER_UNIT = """
evaluate_together = Evaluator.evaluate
def evaluate_separately(self, work, tasks, *arguments):
    evaluations = []
    for unit in work.units:
        unit_tasks = [task for task in tasks if task.unit == unit.name]
        evaluations += evaluate_together(self, work, unit_tasks, *arguments)
    return evaluations
Evaluator.evaluate = evaluate_separately
"""


@dataclass(frozen=True)
class Optimization:
    scenario: str
    module: str
    disabling_code: str


OPTIMIZATIONS = {
    "pass-cache": Optimization(
        "grade", "judge/pass_cache.py", "PassCache.run_check = lambda _, key, f, run: run(f)"
    ),
    "worker-reuse": Optimization("grade", "judge/evaluator.py", ONE_WORKER_PER_UNIT),
    # The warm-up then imports the compiler once, before any fork.
    "compiler-bypass": Optimization(
        "check", "worker/compiler_bypass.py", "build_compiler_bypass_patches = list"
    ),
    "unchanged-shortcut": Optimization(
        "regrade", "pipeline/update.py", "def _is_up_to_date(*_): return False"
    ),
    "alembic-lookup": Optimization(
        "course",
        "nbgrader_backend/patches.py",
        "from contextlib import nullcontext as patch_alembic_lookup",
    ),
    "single-commit": Optimization(
        "course",
        "nbgrader_backend/patches.py",
        "del SaveCellsInOneCommit._create_notebook",
    ),
}


def copy_kit(directory, optimization=None):
    """Return the command that runs a copy of the kit, which is without `optimization`."""
    for source in (paths.PACKAGE, paths.SOLUTIONS, paths.NAMES.parent):
        shutil.copytree(source, directory / source.name)
    if optimization:
        with (directory / paths.PACKAGE.name / optimization.module).open("a") as module:
            module.write(f"\n{optimization.disabling_code}\n")
    run_command(sys.executable, "-m", "compileall", "-q", directory)
    script = f"import sys; sys.path.insert(0, {str(directory)!r})\n"
    return sys.executable, "-c", script + "from autograder.cli.main import main; main()"


def time_scenario(scenario, makemore, root):
    """Return the seconds of one run. `root` holds the class."""
    if scenario == "check":
        return time_command(*makemore, "check", "7", "--solutions", cwd=root)
    with TemporaryDirectory(dir=root) as course:
        create_course(Path(course), list(range(1, UNIT_COUNT + 1)))
        if scenario == "course":
            return time_command(*makemore, "course", course, cwd=root)
        command = *makemore, "grade", root / "class", "--course", course
        seconds = time_command(*command, cwd=root)
        return time_command(*command, cwd=root) if scenario == "regrade" else seconds


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("names", nargs="*", choices=OPTIMIZATIONS)
    parser.add_argument("--runs", type=int, default=3)
    options = parser.parse_args()
    with TemporaryDirectory() as directory:
        root = Path(directory)
        write_class(root / "class", STUDENT_COUNT, seed=4, units=load_builtin_units()[:UNIT_COUNT])
        unchanged_kit = copy_kit(root / "unchanged")
        for name in options.names or OPTIMIZATIONS:
            scenario = OPTIMIZATIONS[name].scenario
            changed_kit = copy_kit(root / name, OPTIMIZATIONS[name])
            times_with = []
            times_without = []
            for _ in range(options.runs):
                times_with.append(time_scenario(scenario, unchanged_kit, root))
                times_without.append(time_scenario(scenario, changed_kit, root))
            seconds_with = statistics.median(times_with)
            seconds_without = statistics.median(times_without)
            print(
                f"{name}: {scenario} takes {seconds_with:.2f} s with it and "
                f"{seconds_without:.2f} s without, {seconds_without / seconds_with:.2f}x",
                flush=True,
            )


if __name__ == "__main__":
    main()

"""`makemore grade` against stock `nbgrader autograde`, on the same notebooks and checks.

    python -m benchmarks.against_stock [--students N] [--units N] [--seed N]

Each command starts from an existing course. Stock nbgrader generates no feedback; the time of
`makemore grade` includes its feedback pages and its phase with hidden inputs. Stock nbgrader uses
one core, and the kit uses all of them.
"""

import argparse
import sqlite3
from contextlib import closing
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

from autograder.curriculum.catalog import load_builtin_units
from benchmarks.measuring import time_command
from benchmarks.students import write_class
from tests.support import GRADEBOOK_SCORES, create_course, makemore, read_record


def prepare_course(directory, arguments, *flags):
    units = load_builtin_units()[: arguments.units]
    makemore("course", create_course(directory, [int(unit.number) for unit in units]), *flags)
    write_class(directory / "submitted", arguments.students, arguments.seed, "makemore", units)
    return directory


def read_scores(course):
    with closing(sqlite3.connect(course / "gradebook.db")) as database:
        return set(database.execute(GRADEBOOK_SCORES))


@cache
def list_retried_cells(course, student):
    """Return the cells of the tasks that passed on a retry with reference dependencies."""
    return {f"check_{task.task}" for task in read_record(course, student).tasks if task.replaced}


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("--students", type=int, default=20)
    parser.add_argument("--units", type=int, default=10, help="how many, from the first")
    parser.add_argument("--seed", type=int, default=1)
    arguments = parser.parse_args()
    with TemporaryDirectory() as name:
        kit_course = prepare_course(Path(name, "kit"), arguments)
        plugin_course = prepare_course(Path(name, "plugin"), arguments)
        stock_course = prepare_course(Path(name, "stock"), arguments, "--stock")
        times = {
            "makemore grade": time_command("makemore", "grade", cwd=kit_course),
            "nbgrader autograde, plugged in": time_command(
                "nbgrader", "autograde", "makemore", cwd=plugin_course
            ),
            "stock nbgrader autograde": time_command(
                "nbgrader", "autograde", "makemore", cwd=stock_course
            ),
        }
        print(f"{arguments.students} students, a notebook for each unit")
        for label, elapsed in times.items():
            print(f"{label:<32}{elapsed:8.1f} s  {elapsed / times['makemore grade']:5.1f}x")
        expected = read_scores(kit_course)
        # Stock kernels have no sandbox, so no task is retried with reference dependencies there.
        expected_stock = set()
        for student, cell, score in expected:
            is_retried = cell in list_retried_cells(kit_course, student)
            expected_stock.add((student, cell, 0 if is_retried else score))
        differing = read_scores(plugin_course) ^ expected
        differing |= read_scores(stock_course) ^ expected_stock
        passed_count = sum(score > 0 for _, _, score in expected)
        print(f"{len(expected)} task scores, {passed_count} above zero")
        print(f"differing: {sorted(differing)}")
        raise SystemExit(bool(differing))


if __name__ == "__main__":
    main()

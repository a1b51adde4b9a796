"""How grading time scales with class size, and whether CPU load or large files affect it.

python -m benchmarks.class_sizes [--sizes N ...] [--seed N]
"""

import argparse
import base64
import json
import os
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.measuring import measure_time_and_memory, start_command, time_command
from benchmarks.students import write_class
from tests.support import read_grades, run_command, write_files


def time_class_sizes(root, sizes, seed):
    print("students   first run   a student   peak memory   unchanged re-run   reports and export")
    for size in sizes:
        directory = write_class(root / f"class{size}", size, seed)
        course = root / f"course{size}"
        run_command("makemore", "course", course)
        command = "makemore", "grade", directory, "--course", course
        first_seconds, memory = measure_time_and_memory(*command)
        rerun_seconds = time_command(*command)
        sheet = "Student,ID,SIS Login ID,Section,makemore\nPoints Possible,,,,10\n"
        for number, student in enumerate(read_grades(course)):
            sheet += f"S,{number},{student},A,\n"
        write_files(root, {"sheet.csv": sheet})
        # Without the results, export renders every page again, which bounds the cost of the pages.
        (course / "results").rename(course / "old-results")
        export_seconds = time_command("makemore", "export", root / "sheet.csv", "--course", course)
        print(
            f"{size:>8}{first_seconds:>10.1f} s{first_seconds / size:>10.2f} s{memory:>11.0f} MB"
            f"{rerun_seconds:>10.2f} s {rerun_seconds / first_seconds:>5.1%}"
            f"{export_seconds:>12.1f} s {export_seconds / first_seconds:>5.1%}",
            flush=True,
        )


def time_under_load(root, size):
    """Grade while two busy loops run on each core."""
    course = root / "busy"
    busy_processes = [
        start_command(sys.executable, "-c", "while True: pass") for _ in range(2 * os.cpu_count())
    ]
    try:
        elapsed = time_command("makemore", "grade", root / f"class{size}", "--course", course)
    finally:
        for process in busy_processes:
            process.kill()
    idle_grades = read_grades(root / f"course{size}")
    busy_grades = read_grades(course)
    changed = [
        name for name in idle_grades if idle_grades[name]["score"] != busy_grades[name]["score"]
    ]
    print(f"{size} students with every core busy: {elapsed:.1f} s; scores that changed: {changed}")


def time_large_notebook(root, seed):
    times = []
    for megabytes in (0, 20):
        directory = write_class(root / f"pictures{megabytes}", 1, seed)
        path = next(directory.glob("*/ex07_mlp.ipynb"))
        notebook = json.loads(path.read_text())
        picture = {"image/png": base64.b64encode(os.urandom(750_000)).decode()}
        output = {"output_type": "display_data", "metadata": {}, "data": picture}
        notebook["cells"][0]["outputs"] = [output] * megabytes
        path.write_text(json.dumps(notebook))
        course = root / f"pictures-course{megabytes}"
        run_command("makemore", "course", course)
        check = time_command("makemore", "check", "7", "--dir", path.parent, expect=(0, 1))
        times.append((time_command("makemore", "grade", directory, "--course", course), check))
    for label, plain, large in zip(("grade", "check 7"), *times, strict=True):
        print(f"{label}, with 20 MB of pictures in a notebook: {large:.2f} s, {large / plain:.2f}x")


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("--sizes", type=int, nargs="+", default=[1, 30, 300, 1000])
    parser.add_argument("--seed", type=int, default=2)
    arguments = parser.parse_args()
    with TemporaryDirectory() as name:
        time_class_sizes(Path(name), arguments.sizes, arguments.seed)
        time_under_load(Path(name), sorted(arguments.sizes)[:2][-1])
        time_large_notebook(Path(name), arguments.seed)


if __name__ == "__main__":
    main()

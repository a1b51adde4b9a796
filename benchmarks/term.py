"""The time of a term's weekly commands, as a fraction of the grading time.

python -m benchmarks.term [--students N]
"""

import argparse
from pathlib import Path
from tempfile import TemporaryDirectory

from autograder.common.storage import build_zip
from benchmarks.measuring import time_command
from benchmarks.students import generate_student_files
from tests.support import get_unit, write_files

WEEKS = [(1, 2), (3,), (4, 5), (6,), (7, 8), (9, 10), (11, 12), (13,), (14,), (15, 16)]
ASSIGNMENTS = {f"hw{week}": units for week, units in enumerate(WEEKS, 1)}


def build_canvas_download(size, week, units):
    files = {}
    for number in range(size):
        student_notebooks = generate_student_files(number, seed=5, units=list(map(get_unit, units)))
        for index, (name, text) in enumerate(student_notebooks.items()):
            attachment = 1_000_000 + week * 100_000 + number * 10 + index
            files[f"student_{5000 + number}_{attachment}_{name}"] = text
    return build_zip(files)


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("--students", type=int, default=100)
    size = parser.parse_args().students
    rows = "".join(f"Student,{5000 + number},A,\n" for number in range(size))
    with TemporaryDirectory() as name:
        root = Path(name)
        grading_seconds = {}
        for week, (assignment, units) in enumerate(ASSIGNMENTS.items()):
            write_files(root, {"class.zip": build_canvas_download(size, week, units)})
            flags = "--assignment", assignment, "--units", ",".join(map(str, units))
            grading_seconds[assignment] = time_command(
                "makemore", "grade", "class.zip", *flags, cwd=root
            )
        times = [f"{assignment} {elapsed:.0f} s" for assignment, elapsed in grading_seconds.items()]
        print("grade:", ", ".join(times))
        sheet = f"Student,ID,Section,{assignment} (1)\nPoints Possible,,,10\n{rows}"
        write_files(root, {"sheet.csv": sheet})
        option = f"--assignment {assignment}"
        commands = {
            "grade, with nothing new": f"grade class.zip {option}",
            "adjust score": f"adjust score 5001 Block 1 --reason r {option}",
            "export": f"export sheet.csv {option}",
            "adjust dropped, in all ten": "adjust dropped 5002 --reason r",
            "show": "show 5001",
        }
        for label, command in commands.items():
            elapsed = time_command("makemore", *command.split(), cwd=root)
            weekly = elapsed / grading_seconds[assignment]
            overall = elapsed / sum(grading_seconds.values())
            print(f"{label:<30}{elapsed:5.1f} s, {weekly:.1%} of the week, {overall:.1%} of all")


if __name__ == "__main__":
    main()

"""How long each play takes through the command, on the names and on a list ten times the size.

    python -m benchmarks.play [UNIT ...]

The reference answers are played from a learner's workspace, so the times include the checks.
"""

import argparse
import shutil
import string
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from autograder.common import paths
from autograder.curriculum.catalog import load_builtin_units

LIMIT_SECONDS = 30
MAKEMORE = [sys.executable, "-c", "from autograder.cli.main import main; main()"]


def write_long_list(path: Path) -> None:
    """Write each name with ten suffixes, so that the list is not mostly duplicates."""
    names = paths.NAMES.read_text(encoding="utf-8").split()
    words = []
    for suffix in string.ascii_lowercase[:10]:
        words += [name + suffix for name in names]
    path.write_text("\n".join(words), encoding="utf-8")


def time_play(directory: Path, *arguments: str) -> float:
    start_time = time.perf_counter()
    result = subprocess.run([*MAKEMORE, "play", *arguments], cwd=directory, capture_output=True)
    if result.returncode:
        sys.exit(f"play {' '.join(arguments)} failed:\n{(result.stdout + result.stderr).decode()}")
    return time.perf_counter() - start_time


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("units", nargs="*", help="by default, every unit and the challenge")
    plays = parser.parse_args().units or [
        *(unit.number for unit in load_builtin_units()),
        "challenge",
    ]
    slowest = 0.0
    with tempfile.TemporaryDirectory() as temporary_directory:
        directory = Path(temporary_directory)
        shutil.copytree(paths.SOLUTIONS, directory / "exercises")
        write_long_list(directory / "long.txt")
        print(f"{'play':<10} {'names':>7} {'ten times':>10}   (wall seconds)")
        for play in plays:
            names_seconds = time_play(directory, play)
            long_list_seconds = time_play(directory, play, "--data", "long.txt")
            print(f"{play:<10} {names_seconds:7.1f} {long_list_seconds:10.1f}", flush=True)
            slowest = max(slowest, names_seconds, long_list_seconds)
    print(f"The slowest took {slowest:.1f} s; the limit is {LIMIT_SECONDS} s.")
    return int(slowest >= LIMIT_SECONDS)


if __name__ == "__main__":
    sys.exit(main())

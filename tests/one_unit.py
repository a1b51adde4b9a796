"""Run every test of one built-in unit: `python -m tests.one_unit UNIT`."""

import subprocess
import sys
from pathlib import Path

from autograder.curriculum.catalog import load_builtin_units
from autograder.curriculum.selection import select_units

TEST_FILES = (
    "checks/test_corpus.py",
    "checks/test_lesson_examples.py",
    "curriculum/test_units.py",
    "play/test_scenes.py",
)
# These tests share one long evaluation of the sample answers, so they get a separate process.
CORPUS_FILTER = "(test_sample_result or test_no_broken_symptom)"


def start_pytest(keyword_filter, files):
    paths = [Path(__file__).parent / name for name in files]
    command = [sys.executable, "-m", "pytest", "-q", "-k", keyword_filter, *paths]
    return subprocess.Popen(command, stdout=subprocess.PIPE)


def main():
    [unit] = select_units(load_builtin_units(), sys.argv[1:2])
    processes = [
        start_pytest(f"{unit.name} and {CORPUS_FILTER}", TEST_FILES[:1]),
        start_pytest(f"{unit.name} and not {CORPUS_FILTER}", TEST_FILES),
    ]
    for process in processes:
        print(process.communicate()[0].decode(), end="")
    sys.exit(max(process.returncode for process in processes))


if __name__ == "__main__":
    main()

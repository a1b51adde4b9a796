"""The pytest plug-in that makes bare `pytest` check a directory of exercises.

Workspaces name this module in their pytest.ini.
"""

import gc
from collections.abc import Sequence
from pathlib import Path

import pytest

from autograder.common import paths
from autograder.curriculum.catalog import load_learner_units
from autograder.curriculum.units import Unit
from autograder.execution.launchers import hide_gpus
from autograder.judge.checks import CheckFixtures
from autograder.judge.practice_reporter import PracticeReporter
from autograder.submission.files import EXERCISES
from autograder.submission.parsing import ParsedSubmission
from autograder.submission.workspaces import read_workspace


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("makemore")
    group.addoption("--solutions", action="store_true", help="check the reference answers")
    group.addoption("--dir", type=Path, help="the directory that holds the unit files")
    group.addoption("--seed", type=int, default=0, help="the seed for random inputs")


def pytest_configure(config: pytest.Config) -> None:
    """Replace each argument that names exercises by the files of their checks."""
    directory = get_work_directory(config)
    units = load_learner_units(directory)
    check_paths: dict[Path, None] = {}
    other_arguments = []
    for argument in config.args:
        path = (config.invocation_params.dir / argument).resolve()
        is_workspace = path in (directory, config.rootpath / EXERCISES, config.rootpath)
        selected_units = [unit for unit in units if is_workspace or unit.name == path.stem]
        for unit in selected_units:
            check_paths |= dict.fromkeys(unit.check_paths)
        if not selected_units:
            other_arguments.append(argument)
    config.args = [*map(str, check_paths), *other_arguments]
    if check_paths or any(is_check_path_argument(argument, units) for argument in other_arguments):
        # Otherwise pytest searches all of torch for garbage several times as it exits.
        gc.freeze()
        hide_gpus()
        submission = ParsedSubmission(read_workspace(directory), units)
        config.pluginmanager.register(CheckFixtures())
        config.pluginmanager.register(PracticeReporter(submission, config.getoption("seed")))


def is_check_path_argument(argument: str, units: Sequence[Unit]) -> bool:
    """Return whether a command-line `argument` names a file of checks, or one check in it."""
    return "test_" in argument and any(unit.name in argument for unit in units)


def get_work_directory(config: pytest.Config) -> Path:
    if config.getoption("solutions"):
        if not paths.SOLUTIONS.is_dir():
            raise pytest.UsageError("This copy of the kit comes without the solutions.")
        return paths.SOLUTIONS
    directory: Path = config.getoption("dir") or config.rootpath / EXERCISES
    if not directory.is_dir():
        raise pytest.UsageError(f"There is no directory {directory}.")
    return directory.resolve()

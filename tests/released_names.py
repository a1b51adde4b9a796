"""Collect the names that users' files, scripts and stored data depend on."""

import re
from pathlib import Path

from typer.main import get_command

from autograder.cli.main import build_app
from autograder.common import paths
from autograder.curriculum.catalog import load_builtin_units
from autograder.judge.evaluator import run_with_evaluator

MISTAKE_ID = re.compile(r"""Mistake\(\s*(?:id=)?["']([^"']+)|@(?:\w+\.)?mistake\s+def (\w+)""")


def list_command_options():
    names = []
    for command_name, command in get_command(build_app()).commands.items():
        names.append(command_name)
        for parameter in command.params:
            names += [f"{command_name} {option}" for option in parameter.opts if option[0] == "-"]
    return names


def list_task_signatures():
    signatures = []
    for unit in load_builtin_units():
        for task in unit.tasks:
            parameters = [*task.parameters, *task.get_signature().keyword_only]
            signatures.append(f"{unit.name}.{task.name}({', '.join(parameters)}) {task.points:g}")
    return signatures


def list_mistake_ids():
    mistake_ids = set()
    for path in paths.PACKAGE.rglob("*.py"):
        for literal, function_name in MISTAKE_ID.findall(path.read_text(encoding="utf-8")):
            mistake_ids.add(literal or function_name.replace("_", "-"))
    return sorted(mistake_ids)


def list_input_streams():
    """List the names that, together with a course's secret, determine the hidden inputs."""

    def collect_names(evaluator):
        names = []
        for unit in load_builtin_units():
            for task in unit.tasks:
                checks = evaluator.catalog.list_public_checks(unit, task.name)
                names += [check.stream_name for check in checks]
        return names

    return run_with_evaluator([], collect_names)


def list_cell_tags():
    headers = "\n".join(cell.header for unit in load_builtin_units() for cell in unit.cells)
    return sorted(set(re.findall(r'"([\w-]+)"', " ".join(re.findall(r"tags=\[.*?\]", headers)))))


def read_released_names(section):
    """Return the lines of one section of tests/stored/released-names.txt."""
    text = (Path(__file__).parent / "stored/released-names.txt").read_text(encoding="utf-8")
    return text.partition(f"[{section}]\n")[2].partition("\n\n")[0].splitlines()

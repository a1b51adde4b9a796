"""Generating a unit, and evaluating answers to it in this process."""

import textwrap

from autograder.common.limits import Limits
from autograder.course.samples import Sample
from autograder.curriculum.lessons import read_unit
from autograder.judge.evaluator import run_with_evaluator
from tests.support import write_files

NAME = "ex30_own"
SETUP = "# %%\nimport torch\nimport torch.nn.functional as F\nfrom torch import nn\n"
IMPORTS = "import torch\nfrom torch import nn\nfrom autograder.authoring import *\n"
MARKED = "### BEGIN SOLUTION\n{0}{1}\n{0}### END SOLUTION"


def render_function_cell(head, body, points=1):
    return f"\n\n# %% points={points}\ndef {head}:\n    {MARKED.format('    ', body)}\n"


def build_unit_files(lesson, checks, name=NAME, **more):
    """`more` are further files of the course."""
    return {
        f"solutions/{name}.py": SETUP + textwrap.dedent(lesson),
        f"checks/{name}/test_all.py": IMPORTS + textwrap.dedent(checks),
        **more,
    }


def create_unit(directory, lesson, checks, **more):
    write_files(directory, build_unit_files(lesson, checks, **more))
    unit = read_unit(directory / f"solutions/{NAME}.py", directory / "checks")
    assert not unit.problem
    return unit


def evaluate_answers(unit, *sources):
    """Return the results of answers to the unit's last task. An empty one is the reference."""
    task = unit.tasks[-1].name
    samples = [Sample(unit, task, "", textwrap.dedent(source), False) for source in sources]
    limits = Limits(cpu_seconds=0.5)

    def evaluate_samples(evaluator):
        return [item.evaluate(evaluator, item.parse_work(), limits=limits) for item in samples]

    return run_with_evaluator([unit], evaluate_samples)


def get_answer_states(unit, *sources):
    return [result.state for result in evaluate_answers(unit, *sources)]

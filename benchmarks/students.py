"""Generating a class of students with distinct code and a range of scores."""

import ast
import random

from autograder.curriculum.catalog import load_builtin_units
from tests.corpus import group_corpus_by_task
from tests.support import render_notebook, render_task_stub, write_files


def make_source_unique(source, name):
    """Insert a line with `name` in each function, so that no two students share a function."""
    tree = ast.parse(source)
    for node in ast.walk(tree):
        if isinstance(node, ast.FunctionDef) and not node.decorator_list:
            node.body.insert(0, ast.parse(f"_by = {name!r}").body[0])
    return ast.unparse(tree)


def generate_student_files(name, seed, units=()):
    """Return a notebook per unit: 70-100% of the tasks attempted, 60-100% of those right."""
    rng = random.Random(f"{seed}:{name}")
    attempt_rate = rng.uniform(0.7, 1)
    success_rate = rng.uniform(0.6, 1)

    def generate_notebook(unit):
        def choose_answer(task):
            if rng.random() > attempt_rate:
                return render_task_stub(task)
            is_correct = rng.random() < success_rate
            source = rng.choice(group_corpus_by_task(unit)[task.name, is_correct])
            return make_source_unique(source, name)

        return render_notebook(unit, choose_answer)

    return {f"{unit.name}.ipynb": generate_notebook(unit) for unit in units or load_builtin_units()}


def write_class(directory, size, seed, subdirectory="", units=()):
    """Write each student's files to STUDENT/`subdirectory`, such as nbgrader's assignment name."""
    for number in range(size):
        name = f"student{number:03}"
        write_files(directory / name / subdirectory, generate_student_files(name, seed, units))
    return directory

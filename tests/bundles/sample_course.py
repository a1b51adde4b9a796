"""A sample course with custom points, a custom unit and hidden checks, and answers for it."""

from autograder.curriculum.stubs import render_solution
from tests.support import get_unit, prepend_to_reference, render_module, write_files

HIDDEN_SENTINEL = "seventeen_rows_are_kept_quiet"
COURSE = {
    "course.toml": """
[assignments.first]
units = [2, "doubling"]
points = { row_totals = 7.5, smooth = 0 }

[assignments.second]
units = [1]
""",
    "solutions/ex11_doubling.py": '''\
# %% [markdown]
# # Doubling


# %% points=3
def doubled(numbers):
    """Twice each number."""
    ### BEGIN SOLUTION
    return [number + number for number in numbers]
    ### END SOLUTION
''',
    "checks/test_ex11_doubling.py": """
from autograder.authoring import task


@task("doubled")
def test_each_number_is_doubled(student):
    student([1, 4]).expect([2, 8])
""",
    "hidden/extra.py": f"""
import torch

from autograder.authoring import task


@task("normalize_along")
def test_{HIDDEN_SENTINEL}(student):
    total = student(torch.ones(17, 31), 1).value.sum()
    assert abs(total - 17) < 0.01, "{HIDDEN_SENTINEL}"


@task("build_vocab")
def test_a_task_of_the_other_assignment(student):
    student(["a"]).expect(({{".": 0, "a": 1}}, {{0: ".", 1: "a"}}))
""",
}
COURSE_UNIT_ANSWER = {"ex11_doubling.py": render_solution(COURSE["solutions/ex11_doubling.py"])}
INFINITE_LOOP = "while True:\n    pass"
UNBOUNDED_ALLOCATION = "blocks = []\nwhile True:\n    blocks.append(b'x' * 10**7)"
LATE_IMPORTS = """
import colorsys
import numpy.polynomial.chebyshev
"""


def write_course(directory):
    return write_files(directory, COURSE)


def build_broadcasting_answer(**prefixes_by_task):
    """Return a correct answer to unit 2, in which each named task first runs the given code."""
    unit = get_unit(2)
    answers = {
        name: prepend_to_reference(code, unit.get_task(name))
        for name, code in prefixes_by_task.items()
    }
    return {unit.path.name: render_module(unit, **answers)}

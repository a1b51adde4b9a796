"""Collecting checks, and running one several times."""

import pytest

from autograder.assertions.draw import Draw
from autograder.common.errors import KitError
from autograder.judge.checks import run_check
from autograder.judge.evaluator import run_with_evaluator
from tests.custom_units import create_unit, render_function_cell

pytestmark = pytest.mark.quick

LESSON = render_function_cell("double(x)", "return 2 * x")
LOGGING_CHECKS = """
import pytest

@pytest.fixture
def log(student):
    student.append("setup")
    yield student
    student.append("teardown")

@task("double")
def test_log(log, draw):
    log.append(draw.seed())
"""


def list_checks(evaluator, unit):
    return evaluator.catalog.list_public_checks(unit, "double")


def test_each_run_gets_new_fixtures(tmp_path):
    unit = create_unit(tmp_path, LESSON, LOGGING_CHECKS)
    logs = {1: [], 2: []}

    def run_with_each_seed(evaluator):
        [check] = list_checks(evaluator, unit)
        return [run_check(check, log, seed) for seed, log in logs.items()]

    assert run_with_evaluator([unit], run_with_each_seed) == [None, None]
    for seed, log in logs.items():
        assert log == ["setup", Draw(seed, "TestAll::test_log").seed(), "teardown"]


@pytest.mark.parametrize(
    ("statement", "error_type"),
    [
        ("assert False", AssertionError),
        ("pytest.fail('no')", AssertionError),
        ("pytest.skip('no')", pytest.skip.Exception),
        ("1 / 0", ZeroDivisionError),
        ("raise SystemExit(1)", SystemExit),
    ],
)
def test_exception_is_returned(tmp_path, statement, error_type):
    checks = f"import pytest\n@task('double')\ndef test_it():\n    {statement}"
    unit = create_unit(tmp_path, LESSON, checks)
    error = run_with_evaluator(
        [unit], lambda evaluator: run_check(list_checks(evaluator, unit)[0], None, 0)
    )
    assert isinstance(error, error_type)


def test_units_may_share_a_module_name(tmp_path):
    checks = (
        "import helper\n@task('double')\ndef test_it(student):\n    student.append(helper.NAME)"
    )
    names = []
    for name in ("first", "second"):
        helper_file = {"checks/ex30_own/helper.py": f"NAME = {name!r}"}
        unit = create_unit(tmp_path / name, LESSON, checks, **helper_file)
        run_with_evaluator(
            [unit],
            lambda evaluator, unit=unit: run_check(list_checks(evaluator, unit)[0], names, 0),
        )
    assert names == ["first", "second"]


@pytest.mark.parametrize(
    ("checks", "cause"),
    [("import no_such_module", "ModuleNotFoundError"), ("def test_it(): pass", "marker")],
)
def test_invalid_checks_are_refused(tmp_path, checks, cause):
    unit = create_unit(tmp_path, LESSON, checks)
    with pytest.raises(KitError, match=cause):
        run_with_evaluator([unit], lambda _: None)

"""The API for writing checks: arguments, generators, task rules, symptoms and stubs."""

import pytest

from autograder.curriculum.leaks import list_leaked_expressions
from autograder.curriculum.regions import render_stub
from autograder.curriculum.stubs import render_solution, render_stub_module
from tests.custom_units import (
    create_unit,
    evaluate_answers,
    get_answer_states,
    render_function_cell,
)
from tests.support import get_unit

pytestmark = pytest.mark.quick


def test_keyword_arguments_reach_symptoms(tmp_path):
    unit = create_unit(
        tmp_path,
        render_function_cell("shift(x, by=1.0, *, times)", "return times * (x + by)"),
        '''
        @mistake
        def order_swapped(x, by, times):
            """The product came
            first."""
            yield -1
            yield times * x + by

        @task("shift")
        def test_task(student):
            student(2.0, times=3).expect(9.0, order_swapped)
            student(x=[2.0][0], by=0.5, times=2).expect(5.0)
        ''',
    )
    signature = "def shift(x, by=1.0, *, times): return "
    reference, swapped, missing_parameter = evaluate_answers(
        unit, "", signature + "times * x + by", "def shift(x, by=1): 1 + x"
    )
    assert reference.passed
    assert missing_parameter.mistake == "wrong-signature"
    assert (swapped.mistake, swapped.diagnosis) == ("order-swapped", "The product came first.")
    assert swapped.evidence.startswith("shift(x=2.0, times=3)")


def test_mutated_keyword_argument_fails(tmp_path):
    checks = '@task("size")\ndef test_task(student):\n    student(items=[1]).expect(1)'
    unit = create_unit(tmp_path, render_function_cell("size(items)", "return len(items)"), checks)
    assert get_answer_states(unit, "def size(items): return items.pop()") == ["input-changed"]


GENERATOR_CHECKS = """
@task("roll"{})
def test_task(student):
    rng = seeded(3)
    first, second, again = student(rng).value, student(rng).value, student(seeded(3))
    again.require(first != second, "the generator did not move on")
    again.expect(first)
"""


ROLL_LESSON = render_function_cell("roll(rng)", "return torch.rand((), generator=rng).item()")


def render_roll_answer(first_statement):
    return f"def roll(rng): {first_statement}; return torch.rand((), generator=rng).item()"


@pytest.mark.parametrize(
    ("statement", "state"),
    [
        ("pass", "passed"),
        ("torch.rand(1)", "global-random"),
        ("rng.manual_seed(1)", "generator-reseeded"),
    ],
)
def test_generator_argument_rules(tmp_path, statement, state):
    """The generator keeps its state between calls, and is recognized by type, not by name."""
    unit = create_unit(tmp_path, ROLL_LESSON, GENERATOR_CHECKS.format(""))
    assert get_answer_states(unit, render_roll_answer(statement)) == [state]


def test_global_random_rule_lifts_ban(tmp_path):
    unit = create_unit(tmp_path, ROLL_LESSON, GENERATOR_CHECKS.format(", global_random=True"))
    assert get_answer_states(unit, render_roll_answer("torch.rand(1)")) == ["passed"]


@pytest.mark.parametrize(
    ("rule", "state"), [("", "passed"), (", global_random=False", "global-random")]
)
def test_global_random_rule_without_generator(tmp_path, rule, state):
    checks = f'@task("same"{rule})\ndef test_task(student):\n    student(1).expect(1)'
    unit = create_unit(tmp_path, render_function_cell("same(seed)", "return seed"), checks)
    assert get_answer_states(unit, "def same(seed): torch.rand(1); return seed") == [state]


def test_function_arguments_are_serialized_and_logged(tmp_path):
    helper_source = "import torch\nOFFSET = 1\ndef apply_tanh(x): return x.tanh()"
    unit = create_unit(
        tmp_path,
        render_function_cell("twice(f, x)", "return f(f(x))"),
        '''
        import functools
        from . import helpers
        from helpers import OFFSET

        def countdown(x):
            """Recurse until x is at most 0."""
            return countdown(x - 1) if x > 0 else helpers.apply_tanh(torch.tensor(x))

        @task("twice", without=["tanh"])
        def test_task(student):
            scale = torch.tensor(3.0)
            call = student(lambda x: scale * x + OFFSET, 1.0)
            call.expect(13.0)
            call.expect([(1.0,), (4.0,)], got=call.calls["f"])
            student(countdown, 2.0).expect(0.0)
            student(torch.square, torch.tensor(2.0)).expect(16.0)
            student(functools.partial(max, 5), 1).expect(5)
            student(student.make(nn.Threshold, 9, 2.0), torch.tensor(1.0)).expect(2.0)
        ''',
        **{"checks/ex30_own/helpers.py": helper_source},
    )
    correct, called_once, banned = evaluate_answers(
        unit,
        "def twice(f, x): return f(x=f(x)) if f.__class__.__name__ == 'function' else f(f(x))",
        "def twice(f, x): return f(x)",
        "def twice(f, x): torch.ones(1).tanh(); return f(f(x))",
    )
    assert correct.passed, correct.message
    assert called_once.evidence.startswith("twice(f=lambda x: scale * x + OFFSET, x=1.0)")
    assert banned.mistake == "banned-builtin"


def test_unserializable_argument_is_internal_error(tmp_path):
    checks = '@task("same")\ndef test_task(student):\n    student(nn.Tanh())'
    [result] = evaluate_answers(
        create_unit(tmp_path, render_function_cell("same(x)", "return x"), checks), ""
    )
    assert result.is_internal_error and "Tanh cannot be sent" in result.evidence


@pytest.mark.parametrize(
    "call_expression",
    ["student.new(2)(x)", "student.probe(lambda make, x: make(2)(x), x)"],
    ids=["new", "probe"],
)
def test_ban_applies_to_returned_callable(tmp_path, call_expression):
    unit = create_unit(
        tmp_path,
        render_function_cell(
            "make(dim)", "return lambda x: (x - x.mean(0)) / x.std(0, correction=0)"
        ),
        f"""
        @task("make", without=["batch_norm"])
        def test_task(student):
            x = torch.tensor([[1.0, 2], [3, 6]])
            {call_expression}.expect(torch.tensor([[-1.0, -1], [1, 1]]))
        """,
    )
    assert get_answer_states(
        unit,
        "",
        "def make(dim): return nn.BatchNorm1d(dim)",
        "def make(dim): return nn.Sequential(nn.BatchNorm1d(dim)).forward",
        "def make(dim): return lambda x: F.batch_norm(x, None, None, training=True)",
    ) == ["passed", *["banned-builtin"] * 3]


REPAIR_LESSON = '''
SIGN = 1


# %% points=1
def shares(counts):
    """Each row sums to 1."""
    ### BEGIN SOLUTION
    totals = counts.sum(1, keepdim=True)
    ### STUB: totals = counts.sum(1) if SIGN > 0 else counts.sum(1)[:, None]
    ### END SOLUTION
    ### BEGIN SOLUTION
    counts = counts.float()
    ### STUB:
    ### END SOLUTION
    return counts / totals
'''
REPAIR_CHECKS = """
@task("shares")
def test_task(student):
    student(torch.tensor([[1, 3], [1, 1]])).expect(torch.tensor([[0.25, 0.75], [0.5, 0.5]]))
"""


@pytest.fixture(scope="module")
def repair_unit(tmp_path_factory):
    return create_unit(tmp_path_factory.mktemp("repair"), REPAIR_LESSON, REPAIR_CHECKS)


def test_stub_lines_replace_solution(repair_unit):
    source = repair_unit.tasks[0].source
    assert render_stub(source).split("\n")[2:] == [
        "    totals = counts.sum(1) if SIGN > 0 else counts.sum(1)[:, None]",
        "    return counts / totals",
    ]
    assert "keepdim" not in render_stub_module(repair_unit)
    assert "STUB" not in render_solution(source)


def test_buggy_stub_is_not_started_until_edited(repair_unit):
    stub = render_stub(repair_unit.tasks[0].source)
    commented_stub = stub.replace("Each row", "Every row") + "  # why?"
    expected_states = {
        "": "passed",
        stub: "not started",
        commented_stub: "not started",
        stub.replace("SIGN > 0", "SIGN > -1"): "failed",
        f"SIGN = -1\n{stub}": "passed",
    }
    assert get_answer_states(repair_unit, *expected_states) == list(expected_states.values())


def test_leak_scan_ignores_variable_names():
    tasks = get_unit(5).tasks
    renamed_solution = "def helper(a, w, c):\n    return torch.tanh(a @ w + c)"
    [(task_name, _)] = list_leaked_expressions(tasks, renamed_solution)
    assert task_name == "hidden_layer"
    assert list_leaked_expressions(tasks, renamed_solution.replace("tanh", "relu")) == []


def test_probe_with_postponed_annotations_is_serializable(tmp_path):
    probe_source = """from __future__ import annotations
from autograder.authoring import ProbedTask

def call_twice(task: ProbedTask, x: int) -> list[int]:
    def call_once(function: ProbedTask) -> int:
        return function(x)
    return [call_once(task), *task.repeated(1, x)]
"""
    checks = """
    from .probes import call_twice

    @task("same")
    def test_task(student):
        student.probe(call_twice, 1).expect([1, 1])
    """
    lesson = render_function_cell("same(x)", "return x")
    unit = create_unit(tmp_path, lesson, checks, **{"checks/ex30_own/probes.py": probe_source})
    assert get_answer_states(unit, "") == ["passed"]

"""The generated questions: their answers, variety and explanations."""

import re
import sys
from collections import Counter
from dataclasses import replace
from functools import cache
from random import Random

import pytest

from autograder.curriculum.catalog import load_builtin_units
from autograder.curriculum.leaks import list_leaked_expressions, remove_whitespace
from autograder.curriculum.regions import SOLUTION
from autograder.curriculum.selection import select_tasks
from autograder.quiz.answers import ERROR, SHAPE_FORMAT, YES_NO_FORMAT
from autograder.quiz.evaluator import CorrectAnswer, execute_question
from autograder.quiz.expressions import declare_float_tensor
from autograder.quiz.feedback import format_answer_feedback
from autograder.quiz.kinds import ALL_KINDS, GENERATORS_BY_KIND
from autograder.quiz.shape_rules import derive_elementwise_expression
from autograder.results.text import WIDTH
from tests.support import REPO, run_command

QUESTIONS_PER_KIND = 10_000 // len(ALL_KINDS) + 1
for_each_kind = pytest.mark.parametrize("kind", ALL_KINDS)


@cache
def generate_questions(kind):
    return [GENERATORS_BY_KIND[kind](Random(seed)) for seed in range(QUESTIONS_PER_KIND)]


def render_addition_diagram(a_shape, b_shape):
    a = declare_float_tensor("a", *a_shape)
    b = declare_float_tensor("b", *b_shape)
    return (
        derive_elementwise_expression(a, "+", b)
        .assign_to("y")
        .render_explanation()[-1]
        .splitlines()
    )


@for_each_kind
def test_predicted_answer_matches_torch(kind):
    for question in generate_questions(kind):
        assert execute_question(question).text == question.predicted_answer, question


def test_generation_and_help_do_not_import_torch():
    script = (
        "import random, sys; from autograder.cli.main import build_app\n"
        "from autograder.quiz.runner import GENERATORS_BY_KIND\n"
        "build_app()(['--help'], standalone_mode=False)\n"
        "for generate in GENERATORS_BY_KIND.values():\n"
        "    for seed in range(50):\n"
        "        generate(random.Random(seed))\n"
        "assert 'torch' not in sys.modules"
    )
    assert "quiz" in run_command(sys.executable, "-c", script, cwd=REPO).stdout


@pytest.mark.quick
@for_each_kind
def test_answer_cannot_be_guessed(kind):
    questions = generate_questions(kind)
    answer_counts = Counter(question.predicted_answer for question in questions)
    max_frequency = 0.58 if questions[0].answer_format is YES_NO_FORMAT else 0.45
    assert max(answer_counts.values()) / len(questions) < max_frequency
    assert len({question.statements for question in questions}) > len(questions) / 4


@pytest.mark.quick
@for_each_kind
def test_predicted_answer_parses_to_itself(kind):
    for question in generate_questions(kind):
        answer = question.predicted_answer
        assert question.answer_format.parse_answer(answer) == answer


@for_each_kind
def test_feedback_fits_the_terminal_width(kind):
    for question in generate_questions(kind):
        feedback = format_answer_feedback(question, None, CorrectAnswer(question.predicted_answer))
        assert max(map(len, [*feedback.splitlines(), question.prompt])) <= WIDTH, feedback


@for_each_kind
def test_diagram_ends_with_the_answer(kind):
    for question in generate_questions(kind):
        answer = question.predicted_answer
        feedback = format_answer_feedback(question, None, CorrectAnswer(answer))
        y_shapes = re.findall(r"^ +y +(\(.*\))$", feedback, re.MULTILINE)
        assert list(map(SHAPE_FORMAT.parse_answer, y_shapes)) in ([], [answer])
        if question.answer_format is SHAPE_FORMAT and answer != ERROR and kind != "new_tensors":
            assert y_shapes


@pytest.mark.quick
def test_diagram_marks_broadcast_dimensions():
    assert render_addition_diagram((5, 1, 12), (4, 1)) == [
        "    a   (5, 1, 12)",
        "            ^ broadcast to 4",
        "    b      (4,  1)",
        "                ^ broadcast to 12",
        "    y   (5, 4, 12)",
        "         ^ missing in b, so b is repeated",
    ]


@pytest.mark.quick
def test_diagram_marks_mismatched_dimension():
    assert render_addition_diagram((4, 3), (4,)) == [
        "    a   (4, 3)",
        "    b      (4,)",
        "            ^ 3 against 4, and neither is 1",
    ]


def test_torch_overrides_a_wrong_prediction():
    question = generate_questions("reductions")[0]
    question = replace(question, predicted_answer="(99,)", explanation=("A false rule.",))
    feedback = format_answer_feedback(question, "(99,)", execute_question(question))
    assert feedback.startswith("✗ You said (99,)") and "false rule" not in feedback


@pytest.mark.quick
def test_questions_contain_no_reference_answer():
    tasks = select_tasks(load_builtin_units(), [])
    returned_expressions = set()
    for task in tasks:
        for region in SOLUTION.finditer(task.source):
            expressions = re.findall(r"return (.*[(\[].*)", region[2])
            returned_expressions.update(map(remove_whitespace, expressions))
    for kind in ALL_KINDS:
        code = "\n".join(
            "\n".join(question.statements) for question in generate_questions(kind)[:40]
        )
        assert list_leaked_expressions(tasks, code) == []
        assert returned_expressions.isdisjoint(map(remove_whitespace, re.findall(r" = (.*)", code)))

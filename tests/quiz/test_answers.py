"""Parsing of typed answers."""

import pytest

from autograder.quiz.answers import (
    ERROR,
    INTEGER_FORMAT,
    SHAPE_FORMAT,
    YES_NO_FORMAT,
    build_subset_answer_format,
)

pytestmark = pytest.mark.quick

CASES = [
    (
        SHAPE_FORMAT,
        "(2, 3)",
        [
            "(2, 3)",
            "2,3",
            "2 3",
            "[2,3]",
            "torch.Size([2, 3])",
            "2x3",
            "2 X 3",
            "  ( 2 ,3, ) ",
            "\uff08\uff12\uff0c\uff13\uff09",
            "2\u00d73",
            "2 by 3.",
        ],
    ),
    (SHAPE_FORMAT, "(3,)", ["(3,)", "3", "(3)", "[3]", "3,"]),
    (SHAPE_FORMAT, "(23,)", ["23"]),
    (SHAPE_FORMAT, "()", ["()", "( )", "[]", "scalar", "torch.Size([])"]),
    (SHAPE_FORMAT, ERROR, ["error", "Error!", "e", "RuntimeError", "it's an error"]),
    (
        SHAPE_FORMAT,
        None,
        [
            "",
            ",",
            "(",
            "2.5",
            "-1",
            "2+3",
            "2,,3",
            "yes",
            "none",
            "y.shape",
            "9" * 5000,
            "(2, 3) or error",
            "print(1)",
        ],
    ),
    (YES_NO_FORMAT, "yes", ["Y", "yes", " Yes. ", "\uff59"]),
    (YES_NO_FORMAT, "no", ["n", "NO", "false"]),
    (YES_NO_FORMAT, None, ["", "maybe", "yes no", "(2, 3)"]),
    (
        build_subset_answer_format("abc"),
        "a and b",
        ["a and b", "b, a", "A B", "ab", "a&b", "a.grad and b.grad"],
    ),
    (build_subset_answer_format("abc"), "a, b and c", ["all", "a, b, and c"]),
    (build_subset_answer_format("ab"), "a and b", ["both"]),
    (build_subset_answer_format("abc"), "none", ["none", "Neither"]),
    (build_subset_answer_format("abc"), None, ["", "and", "d", "both", "a or b", "not a", "yes"]),
    (INTEGER_FORMAT, "12", ["12", "12.0", "tensor(12.)", "\uff11\uff12"]),
    (INTEGER_FORMAT, None, ["", "12.5", "5 + 7", "1 2"]),
]


@pytest.mark.parametrize(("answer_format", "expected", "inputs"), CASES)
def test_input_parses_to_canonical_answer(answer_format, expected, inputs):
    for raw_input in inputs:
        assert answer_format.parse_answer(raw_input) == expected, raw_input

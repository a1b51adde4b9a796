"""The failures that a `Call` builds."""

import pytest

from autograder.assertions.call import Call
from autograder.assertions.explanations import format_exception_report
from autograder.worker.messages import ExceptionReport, ExceptionStage

pytestmark = pytest.mark.quick


def get_failure_output(error):
    return Call("f", (), {}, error=error).build_failure(format_exception_report(error)).output


@pytest.mark.parametrize(
    ("kind", "message", "stage", "expected"),
    [
        ("ValueError", "bad\n  value", ExceptionStage.CALL, "ValueError: bad value"),
        ("AssertionError", "", ExceptionStage.LOAD, "AssertionError"),
        ("NotCallableError", "f is an int", ExceptionStage.CALL, "f is an int"),
        ("TypeError", "not iterable", ExceptionStage.NO_RESULT, "got None"),
        ("TimeLimit", "", ExceptionStage.CALL, "TimeLimit"),
        ("InputUnavailableError", "", ExceptionStage.CALL, "InputUnavailableError"),
    ],
)
def test_error_output_omits_student_code(kind, message, stage, expected):
    error = ExceptionReport(
        kind, message, origin="ex01.py", code="y = g(x)", shapes={"x": "(2,)"}, stage=stage
    )
    assert get_failure_output(error) == expected


def test_output_without_error_is_detail():
    call = Call("f", (), {}, printed="debugging")
    assert call.build_failure("expected 1\ngot 2").output == "expected 1\ngot 2"

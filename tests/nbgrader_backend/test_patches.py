"""The private methods of nbgrader that the kit overrides or calls."""

import inspect

import pytest
from nbgrader.converters.base import BaseConverter
from nbgrader.preprocessors import ClearSolutions, SaveCells

pytestmark = pytest.mark.quick


@pytest.mark.parametrize(
    ("owner", "method_name", "parameters"),
    [
        (SaveCells, "_create_notebook", ["self", "nb"]),
        (ClearSolutions, "_replace_solution_region", ["self", "cell", "language"]),
        (BaseConverter, "_format_source", ["self", "assignment_id", "student_id", "escape"]),
    ],
)
def test_private_method_keeps_signature(owner, method_name, parameters):
    assert list(inspect.signature(getattr(owner, method_name)).parameters) == parameters

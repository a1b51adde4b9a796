import re

import torch

from autograder.authoring import Mistake, mistake, one_of, probe, task

from .common import five_parameters_assumed, leaves


@mistake
def only_tables_counted(params, error):
    """The count is wrong for a tensor that is not 2-D. A parameter may have any number of
    dimensions, even none. Use a way of counting that works for all of them."""
    ranks = {param.dim() for param in params}
    return ranks != {2} and re.search("index out of range|0-d tensor|to unpack", error.message)


pytestmark = task("count_parameters", errors=[five_parameters_assumed, only_tables_counted])

TENSORS_COUNTED = Mistake(
    "tensors-counted",
    "The result is the number of tensors in the list. A model's size is the total number of their "
    "elements, so count the elements of each tensor.",
)
FIRST_SIZE_COUNTED = Mistake(
    "first-size-counted",
    "Each tensor was counted by the size of dimension 0 only, which is what `len` gives. A matrix "
    "has that many rows, and each row has several elements.",
)
SIZES_ADDED = Mistake(
    "sizes-added",
    "The sizes of each tensor were summed. A tensor of shape (2, 3) has 6 elements, not 5: sizes "
    "multiply.",
)
VALUES_ADDED = Mistake(
    "values-for-count",
    "The result depends on the tensors' values: it sums them, or counts only those that are not "
    "zero. A model's size depends on the shapes alone.",
)
ONE_TENSOR_COUNTED = Mistake(
    "one-tensor-counted",
    "The result is the size of just the first tensor, or just the last. Check that your total "
    "grows in each iteration of the loop, and that the `return` comes after the loop.",
)


def test_every_element_of_every_tensor_counts(student):
    params = leaves([[0.0, 9, 9, 9]] * 2, [[9.0, 9, 9]] * 3, [[9.0, 9]] * 7)
    symptoms = {
        TENSORS_COUNTED: 3,
        FIRST_SIZE_COUNTED: 2 + 3 + 7,
        SIZES_ADDED: 6 + 6 + 9,
        VALUES_ADDED: one_of(29, 29 * 9),
        ONE_TENSOR_COUNTED: one_of(8, 14),
    }
    student(params).expect(31, symptoms)


FROZEN_SKIPPED = Mistake(
    "frozen-skipped",
    "Only the tensors that track gradients were counted. A frozen tensor is not being trained, but "
    "it is still part of the model, and the docstring counts it.",
)


def test_frozen_tensors_count_too(student):
    student([torch.ones(2, 3), *leaves([[1.0] * 4])]).expect(10, {FROZEN_SKIPPED: 4})


@probe
def count_views(count_parameters, params):
    """Each tensor is a view of part of a larger one."""
    return count_parameters([torch.stack([param, param], -1)[..., 1].t() for param in params])


def test_a_view_counts_by_its_own_shape(student):
    student.probe(count_views, [torch.ones(2, 3), torch.ones(5)]).expect(11)


def test_an_empty_list_has_no_elements(student):
    student([]).expect(0)


def test_any_list_of_any_shapes_works(student, draw):
    a, b, c, d = draw.sizes(4)
    params = [draw.normal(*shape) for shape in [(a, b), (c,), (b, d, a), (), (c,), (d, 0)]]
    symptoms = {only_tables_counted: one_of(a * b, a * b + b * d)}
    student(params).expect(a * b + 2 * c + b * d * a + 1, symptoms)

import torch
from torch import nn

from autograder.authoring import mistake, task

from . import common

pytestmark = task("linear_backward", without=common.AUTOGRAD, errors=common.needs_autograd)


def right(x, W, grad_out):
    def layer(x, W, b):
        return nn.functional.linear(x, W.mT, b)

    gradients = common.by_autograd(layer, [x, W, torch.zeros(W.shape[1])], grad_out)
    return dict(zip(["grad_x", "grad_W", "grad_b"], gradients, strict=True))


@mistake
def linear_ignores_grad_out(x, W, grad_out, name):
    """This gradient does not depend on grad_out: it holds only the layer's local derivatives. The
    chain rule multiplies each of those by the gradient of the corresponding output."""
    slopes = right(x, W, torch.ones_like(grad_out))[name]
    yield from (slopes, slopes / len(x))


@mistake
def backward_reshape_for_transpose(x, W, grad_out, name):
    """A matrix was given its transpose's shape by a view or a reshape. Those keep the elements in
    their original order, so the product runs but pairs the wrong elements. Rows and columns have to
    be swapped."""
    return right(x.reshape_as(x.mT).mT, W.reshape_as(W.mT).mT, grad_out)[name]


@mistake
def bias_summed_over_units(grad_out):
    """The bias's gradient was summed over the units. Each unit has its own bias, which the rows
    share. Check which dimension you sum over."""
    yield from (grad_out.sum(1), grad_out.sum())


def expect_three(student, x, W, grad_out):
    either = [common.rows_averaged_again, linear_ignores_grad_out, backward_reshape_for_transpose]
    bias = [either, common.rows_not_summed_back, bias_summed_over_units]
    call = student(x, W, grad_out).given(rows=len(x))
    symptoms = {"grad_x": either, "grad_W": either, "grad_b": bias}
    common.expect_gradients(call, right(x, W, grad_out), symptoms)


def random_case(draw, rows, fan_in, fan_out):
    shapes = [(rows, fan_in), (fan_in, fan_out), (rows, fan_out)]
    return [draw.uniform(-1, 1, *shape) for shape in shapes]


def test_the_input_weights_and_bias_each_get_a_gradient(student):
    x = torch.tensor([[1.0, 2.0], [0.0, -1.0], [3.0, 0.5], [-2.0, 1.0]])
    W = torch.tensor([[1.0, 0.5, -2.0], [3.0, -1.0, 4.0]])
    grad_out = torch.tensor([[1.0, 0.0, 2.0], [0.5, -1.0, 0.0], [0.0, 3.0, 1.0], [2.0, 0.5, -1.5]])
    expect_three(student, x, W, grad_out)


def test_all_sizes_come_from_the_arguments(student, draw):
    expect_three(student, *random_case(draw, *draw.sizes(3)))


def test_sizes_may_be_equal(student, draw):
    expect_three(student, *random_case(draw, 3, 3, 3))


def test_sizes_of_one_keep_their_dimensions(student, draw):
    expect_three(student, *random_case(draw, 1, 3, 2))
    expect_three(student, *random_case(draw, 3, 1, 1))


def test_autograd_plays_no_part(student):
    common.expect_no_autograd(student, torch.ones(2, 3), torch.ones(3, 4), torch.ones(2, 4))

import torch

from autograder.authoring import mistake, task

from . import common


@mistake
def caret_for_power(error):
    """In Python, `^` is the exclusive or of two integers, so it fails on floats. A power is written
    with `**`."""
    return "bitwise_xor" in error.message


pytestmark = task(
    "tanh_backward", without=common.AUTOGRAD, errors=[common.needs_autograd, caret_for_power]
)


def through_tanh(sums, grad_out):
    return common.by_autograd(torch.tanh, [sums], grad_out)[0]


@mistake
def local_slope_alone(slope):
    """This is tanh's local derivative, and grad_out was not used. The gradient of the loss also
    depends on all that comes after this layer, which grad_out represents."""
    return slope


@mistake
def local_slope_added(slope, grad_out):
    """Tanh's derivative and grad_out were added. They belong to one path, and along a path
    derivatives multiply. Only separate paths add."""
    return slope + grad_out


@mistake
def tanh_slope_of_output(out, grad_out):
    """Tanh was applied to `out`, as if it were the input. It is already tanh's output, and the
    derivative can be computed from it directly."""
    return through_tanh(out, grad_out)


@mistake
def grad_out_scales_one_term(slope, grad_out):
    """Only one of the derivative's two terms was multiplied by grad_out. The chain rule multiplies
    the whole derivative. Check your parentheses."""
    yield from (1 + (slope - 1) * grad_out, grad_out + slope - 1)


@mistake
def not_the_slope_of_tanh(out, slope, grad_out):
    """grad_out was multiplied by something other than tanh's derivative. That derivative is 1 where
    the output is 0, and falls to 0 at both -1 and 1. Try those three in your formula, and check
    what is squared and which sign it has."""
    others = [1 - out, (1 - out) ** 2, out * (1 - out), 2 - slope, 1 - slope, 1 - 2 * out, out, 1]
    yield from (other * grad_out for other in others)


def expect_passed_back(student, sums, grad_out):
    call = student(sums.tanh(), grad_out).given(slope=through_tanh(sums, torch.ones_like(sums)))
    symptoms = [
        [local_slope_alone, local_slope_added, tanh_slope_of_output],
        [grad_out_scales_one_term, not_the_slope_of_tanh],
    ]
    common.expect_gradient(call, call.value, through_tanh(sums, grad_out), symptoms)


def test_the_slope_scales_the_gradient(student):
    out = torch.tensor([0.0, 0.5, -0.8])
    expect_passed_back(student, out.atanh(), torch.tensor([2.0, -4.0, 3.0]))


def test_any_shape_will_do(student, draw):
    for shape in (draw.sizes(2), draw.sizes(3), (1, 4)):
        expect_passed_back(student, draw.normal(*shape), draw.uniform(-2, 2, *shape))


def test_a_saturated_unit_passes_nothing_back(student):
    expect_passed_back(student, torch.tensor([-30.0, 0.3, 30.0]), torch.tensor([2.0, -4.0, 3.0]))


def test_autograd_plays_no_part(student):
    common.expect_no_autograd(student, torch.zeros(3), torch.ones(3))

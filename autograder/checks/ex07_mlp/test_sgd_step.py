import torch

from autograder.authoring import Mistake, close, hang, probe, show, task
from autograder.authoring.descent import DESCENT_ERRORS, Descent, expect_end, watched

from .common import five_parameters_assumed, leaves

pytestmark = task("sgd_step", changes=["params"], errors=[five_parameters_assumed, DESCENT_ERRORS])


GRADIENT_CHANGED = Mistake(
    "gradient-changed",
    "The step is right, but it left other values in `.grad`, such as the gradient times the "
    "learning rate. A gradient has to be kept or cleared, since the caller may still read it or "
    "add to it. Look for an in-place operation on it, such as `*=` or `mul_`.",
)


@probe
def step_at(sgd_step, params, gradients, lr):
    for rate in lr if isinstance(lr, list) else [lr]:
        for param, gradient in zip(params, gradients, strict=True):
            param.grad = gradient.clone()
        watched(sgd_step, list(params), rate)
    return [param.grad for param in params]


def expect_step(student, params, gradients, *rates):
    def plane(point, step):
        """A loss that has these gradients everywhere."""
        return sum((each * slope).sum() for each, slope in zip(point, gradients, strict=True))

    call = student.probe(step_at, params, gradients, list(rates) if rates[1:] else rates[0])
    call.setup = "Called once for each of these learning rates,\n" if rates[1:] else ""
    call.setup += hang("with these in .grad: ", show(gradients, 54))
    expect_end(call, Descent(params, rates, plane))
    for left, given in zip(call.of_type(list), gradients, strict=False):
        if left is not None and not close(left, 0 * given):
            call.expect(given, {GRADIENT_CHANGED: True}, got=left, what=".grad afterwards")


def test_each_parameter_moves_against_its_gradient(student):
    gradients = [torch.tensor([8.0, -4.0]), torch.tensor([12.0])]
    expect_step(student, leaves([1.0, 2.0], [7.0]), gradients, 0.25)


def test_a_call_owes_nothing_to_the_one_before(student):
    expect_step(student, leaves([1.0, 2.0]), [torch.tensor([8.0, -4.0])], 0.5, 0.125)


def test_part_of_a_gradient_may_be_zero(student):
    gradients = [torch.zeros(1), torch.tensor([0.0, -4.0])]
    expect_step(student, leaves([7.0], [1.0, 2.0]), gradients, 0.25)


def test_any_list_of_any_shapes_works(student, draw):
    a, b, c = draw.sizes(3, 2, 5)
    shapes = [(a, b), (c,), (1,), (c, 1, a), (b, b), (c,), ()]
    params = [draw.normal(*shape).requires_grad_() for shape in shapes]
    gradients = [3 * draw.normal(*shape) for shape in shapes]
    expect_step(student, params, gradients, draw.random.uniform(0.2, 0.8))

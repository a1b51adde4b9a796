"""For a cubic, a central difference is the exact derivative plus a known term in the step."""

import torch

from autograder.authoring import Mistake, close, mistake, probe, task

from . import common

pytestmark = task(
    "numerical_gradient", changes=["x"], without=common.AUTOGRAD, errors=common.needs_autograd
)

NOT_RESTORED = Mistake(
    "nudge-not-undone",
    "A perturbed element was not restored. Every later derivative is then estimated at another "
    "point, and the caller's tensor is changed unless you work on a copy. Each evaluation has to "
    "start from the original values.",
)
OTHER_SHAPE = Mistake(
    "f-given-another-shape",
    "f was called with a tensor of another shape than x, such as a flat copy or a single element. "
    "A real loss needs the whole tensor, in its original shape. Look at what you pass to f.",
)


def cubic(x):
    return x.pow(3).sum() + x.sum().square()


def central(x, h):
    [slope] = common.by_autograd(cubic, [x])
    return slope + h**2


def one_sided(x, h):
    """The forward and backward differences, which the cubic's curvature makes unequal."""
    return [central(x, h) + side * (3 * x + 1) for side in (h, -h)]


@mistake
def one_sided_difference(x, h):
    """This is a one-sided difference, between x itself and a point on one side of it. That is far
    less accurate than a central difference, which has one point above and one below."""
    yield from one_sided(x, h)


@mistake
def second_nudge_only_undoes_first(x, h):
    """One of the two evaluations was at x itself, and not a step away from it. A step down from the
    upper point only returns to x. If you saved the original element by indexing, that is a view,
    and it changed with the tensor."""
    yield from (slope / 2 for slope in one_sided(x, h))


@mistake
def rise_over_wrong_distance(expected, h):
    """The two values of f are right, but their difference was not divided by the distance between
    the two points. Compute that distance, and check your parentheses."""
    yield from (expected * factor for factor in (2, 2 * h, h, h**2, 4))


@mistake
def step_not_as_given(x, h):
    """These are the estimates for a different step than h. Each element has to move by the whole of
    h to either side. Look for a constant, or a step that is halved."""
    yield from (central(x, step) for step in (0, h / 2, 0.01, 0.1))


@mistake
def both_points_the_same(got, expected):
    """Every derivative is 0, so f got the same values both times, or the results were never stored.
    A second name for a tensor is not a copy, and a write to a copy does not change the original.
    Check which tensor you change, and which one you pass to f."""
    return got.shape == expected.shape and not got.any()


@mistake
def all_entries_nudged_at_once(got, expected, x, h):
    """All the elements were perturbed together, which gives one derivative for all of them. A
    gradient has a derivative for each element, estimated with the others fixed."""
    return x.numel() > 1 and close(got.unique(), expected.sum().view(1))


@mistake(NOT_RESTORED)
def later_slopes_drift(expected, x, h):
    entries_before = torch.arange(x.numel()).view(x.shape)
    yield from (expected + 2 * left * entries_before for left in (h, -h))


@mistake
def difference_loses_digits(got, expected):
    """The result is right for a large step and wrong for a tiny one, so precision is lost. The two
    values of f differ only in late digits, which float32 rounds off. Check the dtype of every
    tensor that you create before the subtraction: new tensors are float32 by default."""
    # Rounding affects each element differently, which a wrong factor does not.
    return not close(got / got[0], expected / expected[0])


@probe
def on_the_cubic(numerical_gradient, x, h):
    """f is the sum of the elements' cubes, plus the square of their sum."""
    shapes = numerical_gradient.facts["shapes"] = []

    def f(point):
        shapes.append(tuple(point.shape))
        return cubic(point)

    return numerical_gradient(f, x, h)


def expect_slopes(student, x, h, *symptoms):
    call = student.probe(on_the_cubic, x.double(), h)
    for shape in call.facts["shapes"]:
        call.require(shape == x.shape, f"f was given the shape {shape}", OTHER_SHAPE)
    common.expect_gradient(call, call.value, central(x, h), symptoms)
    is_restored = close(call.after["x"], x.double(), rtol=0, atol=1e-12)
    call.require(is_restored, "x was not restored", NOT_RESTORED)


SYMPTOMS = [
    [one_sided_difference, second_nudge_only_undoes_first, rise_over_wrong_distance],
    [step_not_as_given, both_points_the_same, all_entries_nudged_at_once, later_slopes_drift],
]


def test_each_entry_moves_a_step_to_either_side(student):
    expect_slopes(student, torch.tensor([1.0, -2.0, 3.0]), 0.25, SYMPTOMS)


def test_x_has_any_rank(student, draw):
    for rank in (2, 3, 0):
        x = draw.uniform(0.5, 1.5, *draw.sizes(rank, 2, 4))
        expect_slopes(student, x, draw.random.uniform(0.25, 0.35), SYMPTOMS)


def test_a_tiny_step_keeps_its_digits(student):
    x = torch.tensor([1.1, -2.3, 3.7], dtype=torch.float64)
    expect_slopes(student, x, 1e-6, difference_loses_digits)


@mistake
def flat_copy_taken_for_view(got, expected):
    """The gradient is right for a contiguous tensor, and wrong for a transposed one. Its elements
    are not stored in order, so `reshape` and `flatten` return a copy, and a write to the copy does
    not change it. The same is true of its `clone` and its `zeros_like`. Read about `contiguous`."""
    return got.shape == expected.shape and not got.any()


@probe
def on_a_transpose(numerical_gradient, x, h):
    """x is passed as x.T. f is the sum of the elements' cubes, plus the square of their sum."""
    try:
        return numerical_gradient(cubic, x.T, h)
    except RuntimeError as error:
        # An error from `view` is not a silent failure, so the docstring allows it.
        if "view size is not compatible" not in str(error):
            raise
        return numerical_gradient(cubic, x.T.contiguous(), h)


def test_x_may_be_transposed(student):
    x = torch.tensor([[1.0, -2.0, 3.0], [0.5, 1.5, -1.0]], dtype=torch.float64)
    call = student.probe(on_a_transpose, x, 0.25)
    common.expect_gradient(call, call.value, central(x.T, 0.25), flat_copy_taken_for_view)


def test_autograd_plays_no_part(student):
    common.expect_no_autograd(student, torch.sum, torch.ones(2, dtype=torch.float64), 0.25)

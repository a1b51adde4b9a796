"""The folded layer is run on some rows, beside torch's own linear layer and BatchNorm."""

import torch
import torch.nn.functional as F

from autograder.authoring import Mistake, close, mistake, mistakes, task

from .common import expect_shape, frozen_norm, norm_symptoms


@mistake
def fold_scales_rows(W, error):
    """The factors were aligned with the rows of W. BatchNorm has one for each unit, and here a unit
    is a column: it is `nn.Linear` that stores its weight transposed. Check the shape of what you
    multiply W by."""
    clashes = (f"({a}) must match the size of tensor b ({b})" for a, b in (W.shape, W.shape[::-1]))
    return any(f"{clash} at non-singleton dimension 0" in error.message for clash in clashes)


pytestmark = task("fold_batchnorm", errors=fold_scales_rows)

WEIGHTS_KEPT = Mistake(
    "fold-weights-unscaled",
    "The weights were returned unchanged. BatchNorm scales a unit's whole pre-activation, "
    "including the term that depends on the input. Expand the expression, and find the coefficient "
    "of x.",
)
OLD_BIAS_DROPPED = Mistake(
    "fold-bias-dropped",
    "The linear layer's own bias is missing from the new one. It cancels in training, but only "
    "because the mean contains it: the mean is still subtracted, so the bias has to be there too.",
)
PART_UNSCALED = Mistake(
    "fold-bias-unscaled",
    "The old bias or the mean went into the new bias unscaled. Both are applied before BatchNorm "
    "scales, so they get the same factor as the weights. Only the shift is not scaled.",
)
HALF_A_FACTOR = Mistake(
    "fold-factors-differ",
    "The weights and the bias were scaled by different factors: one of them missed the gain, or "
    "the division by the standard deviation. BatchNorm applies both to a unit's whole "
    "pre-activation. Compute the factor once, and use it twice.",
)
OFFSET_IN_WEIGHTS = Mistake(
    "fold-offset-in-weights",
    "The mean or the shift went into the weights, where it is multiplied by the input. BatchNorm "
    "subtracts and adds the same constants for every input, so they belong to the bias alone.",
)


def expect_folded(student, W, b, mean, var, gain, shift, eps):
    call = student(W, b, mean, var, gain, shift, eps)
    pair = call.of_type(list | tuple)
    call.require(len(pair) == 2, f"expected (W2, b2), got {len(pair)} values", mistakes.WRONG_TYPE)
    W2 = expect_shape(call, pair[0], tuple(W.shape), "W2")
    b2 = expect_shape(call, pair[1], tuple(b.shape), "b2")
    # A row of zeros shows the bias, and each further row adds one row of the weights to it.
    x = F.pad(torch.eye(len(W), dtype=torch.float64), (0, 0, 1, 0))
    sums, zeros = F.linear(x, W.double().T, b.double()), torch.zeros_like(b)

    def unscaled(_got):
        yield frozen_norm(sums - b, mean, var, gain, shift + b, eps)
        yield frozen_norm(sums, zeros, var, gain, shift - mean, eps)
        yield frozen_norm(sums - b, zeros, var, gain, shift + b - mean, eps)

    def half_scaled(_got):
        ones = torch.ones_like(b)
        whole, *halves = (var, gain), (var, ones), (ones.double() - eps, gain)
        for half in halves:
            for of_weights, of_bias in [(half, whole), (whole, half)]:
                slopes = frozen_norm(sums - b, zeros, *of_weights, zeros, eps)
                yield slopes + frozen_norm(sums[:1], mean, *of_bias, shift, eps)

    def offset_weights(_got):
        for taken, added in [(mean, zeros), (zeros, shift), (mean, shift)]:
            offset = x.sum(1, keepdim=True) * frozen_norm(zeros[None], taken, var, gain, added, eps)
            # The bias may have them as well, or not.
            yield offset + frozen_norm(sums, mean, var, gain, shift, eps)
            yield offset + frozen_norm(sums, mean - taken, var, gain, shift - added, eps)

    call.setup = "x is a row of zeros, and then the rows of an identity matrix."
    call.expect(
        frozen_norm(sums, mean, var, gain, shift, eps),
        norm_symptoms(sums, mean, var, gain, shift, eps),
        {
            WEIGHTS_KEPT: close(W2, W),
            OLD_BIAS_DROPPED: frozen_norm(sums - b, mean, var, gain, shift, eps),
            PART_UNSCALED: unscaled,
            HALF_A_FACTOR: half_scaled,
            OFFSET_IN_WEIGHTS: offset_weights,
        },
        got=F.linear(x, W2.T, b2),
        what="x @ W2 + b2",
    )


def hand_sized():
    W = torch.tensor([[1.0, 2, -1], [3, -4, 0.5]])
    return W, *torch.tensor([[5, -1, 2], [1.5, 2, -3], [4, 16, 9], [3, -2, 0.5], [0.25, 7, -1]])


def test_one_layer_does_the_work_of_two(student):
    expect_folded(student, *hand_sized(), 1e-5)


def test_eps_is_the_argument_and_goes_under_the_root(student):
    expect_folded(student, *hand_sized(), 0.5)


def test_a_variance_or_a_gain_may_be_zero(student):
    W, b, mean, _, _, shift = hand_sized()
    expect_folded(
        student, W, b, mean, torch.tensor([0.0, 4, 9]), torch.tensor([3.0, 0, 2]), shift, 0.01
    )


def test_any_sizes_work(student, draw):
    wide, narrow = sorted(draw.sizes(2), reverse=True)
    for fan_in, fan_out in [(wide, narrow), (wide, wide), (1, narrow), (wide, 1)]:
        b, mean, gain, shift = draw.uniform(-2, 2, 4, fan_out)
        var, eps = draw.uniform(0.5, 3, fan_out), round(draw.random.uniform(0.1, 0.4), 2)
        expect_folded(student, draw.normal(fan_in, fan_out), b, mean, var, gain, shift, eps)

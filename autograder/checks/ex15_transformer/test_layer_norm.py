"""Torch's own layer norm gives the result."""

import re

import torch
import torch.nn.functional as F

from autograder.authoring import mistake, task
from autograder.authoring.normalising import TWO_DIMENSIONS_ASSUMED

NORMS = [
    *("layer_norm", "batch_norm", "group_norm", "instance_norm", "rms_norm", "fused_rms_norm"),
    *("native_layer_norm", "native_batch_norm", "native_group_norm", "native_batch_norm_legit"),
]


@mistake
def layer_norm_statistics_misaligned(x, error):
    """There is a mean or a variance for each vector, but they were aligned with the features. A
    reduction drops its dimension, and broadcasting aligns shapes from the right. That dimension has
    to stay, with size 1."""
    sizes = re.search(r"a \((\d+)\) must match .* b \((\d+)\) .* dimension 1", error.message)
    return x.dim() == 2 and sizes and {*map(int, sizes.groups())} == {*x.shape}


@mistake(TWO_DIMENSIONS_ASSUMED)
def rank_assumed(x, error):
    return x.dim() != 2 and re.search("Dimension out of range|to unpack", error.message)


ERRORS = [layer_norm_statistics_misaligned, rank_assumed]
pytestmark = task("layer_norm", gradients=True, without=NORMS, errors=ERRORS)


def standard(x, eps, *dims):
    """Torch's layer norm, with no gain or shift, over these dimensions or else the last."""
    dims = dims or (-1,)
    last = tuple(range(-len(dims), 0))
    moved = x.movedim(dims, last)
    return F.layer_norm(moved, moved.shape[-len(dims) :], eps=eps).movedim(last, dims)


def finished(gain, shift, *candidates):
    return (torch.addcmul(shift, gain, each) for each in candidates)


@mistake
def layer_norm_wrong_dimension(x, gain, shift, eps):
    """The mean and the variance were taken across different vectors, so one position's result
    depends on others. Each vector is normalized by its own features, which lie along the last
    dimension, whatever the rank. Check which dimension you name, and that you name one."""
    every = tuple(range(x.dim()))
    for dims in [(0,), every[1:2], every[:-1], every[1:], every]:
        yield from finished(gain, shift, standard(x, eps, *dims))


@mistake
def layer_norm_unbiased_variance(x, gain, shift, eps):
    """The variance was divided by one less than the number of features, as `var` and `std` do by
    default. Layer norm uses the biased variance: the mean of the squared deviations."""
    share = 1 - 1 / x.shape[-1]
    yield from finished(gain, shift, standard(x, eps * share) * share**0.5)


@mistake
def layer_norm_eps_outside_root(x, gain, shift, eps):
    """`eps` was added to the standard deviation. It should be added to the variance, under the
    square root. The two differ most for a vector whose features are nearly equal, which is the case
    that `eps` is for."""
    spreads = (x.std(-1, correction=each, keepdim=True) for each in (0, 1))
    yield from finished(gain, shift, *((x - x.mean(-1, True)) / (s + eps) for s in spreads))


@mistake
def layer_norm_eps_ignored(x, gain, shift):
    """The result does not depend on `eps`: it was left out, or replaced by a constant. Without it,
    a vector of equal features is divided by 0. Use the `eps` argument."""
    yield from finished(gain, shift, standard(x, 0), standard(x, 1e-5))


@mistake
def layer_norm_root_missing(x, gain, shift, eps):
    """The deviations were divided by the variance. That is in squared units, so the result is too
    small for a high variance and too large for a low one. Divide by its square root."""
    spread = x.var(-1, correction=0, keepdim=True) + eps
    yield from finished(gain, shift, standard(x, eps) / spread.sqrt())


@mistake
def layer_norm_mean_kept(x, gain, shift, eps):
    """The vectors were rescaled, but their means were not subtracted, so they are not centered on
    0. Divide the deviations from the mean."""
    spread = x.var(-1, correction=0, keepdim=True) + eps
    yield from finished(gain, shift, x / spread.sqrt(), F.rms_norm(x, x.shape[-1:], eps=eps))


@mistake
def layer_norm_variance_wrong(x, gain, shift, eps):
    """The means were subtracted, but the value under the square root is not the variance. That is
    the mean of the squared deviations. Check that you square the deviations and not x itself, that
    you average them and do not sum them, and that the root is taken only once."""
    deviations = x - x.mean(-1, True)
    squares = deviations.square()
    spreads = [x.square().mean(-1, True), squares.sum(-1, True), squares]
    spreads += [each.mean(-1, True) for each in (deviations, deviations.abs())]
    spreads += [x.std(-1, correction=each, keepdim=True) for each in (0, 1)]
    yield from finished(gain, shift, *(deviations / (each + eps).sqrt() for each in spreads))


@mistake
def layer_norm_gain_shift_misused(x, gain, shift, eps):
    """The vectors are normalized properly, but the last step is wrong: gain and shift are
    swapped, applied in the wrong order, or one is left out. First the gain multiplies, and then the
    shift is added."""
    ones, zeros = torch.ones_like(gain), torch.zeros_like(gain)
    for pair in [(shift, gain), (gain, gain * shift), (ones, shift), (gain, zeros), (ones, zeros)]:
        yield from finished(*pair, standard(x, eps))


@mistake
def layer_norm_statistics_detached(x, gain, shift, eps):
    """The values are right, but the gradient treats the mean and the variance as constants. They
    depend on x too, and the gradient has to flow through them. Look for `no_grad`, `.detach()` or
    `.item()` where you compute them."""
    variance, mean = torch.var_mean(x.detach(), -1, correction=0, keepdim=True)
    yield from finished(gain, shift, (x - mean) / (variance + eps).sqrt())


SYMPTOMS = [
    [layer_norm_wrong_dimension, layer_norm_unbiased_variance, layer_norm_eps_outside_root],
    [layer_norm_eps_ignored, layer_norm_root_missing, layer_norm_mean_kept],
    [layer_norm_variance_wrong, layer_norm_gain_shift_misused],
]


def expect_normalised(student, x, gain, shift, eps, symptoms=SYMPTOMS):
    x, gain, shift = (each.requires_grad_() for each in (x, gain, shift))
    right = F.layer_norm(x.double(), gain.shape, gain.double(), shift.double(), eps)
    call = student(x, gain, shift, eps)
    call.expect(right, symptoms, gradient_symptoms=layer_norm_statistics_detached)


def gain_and_shift():
    return torch.tensor([2.0, 0.5, -1.5]), torch.tensor([1.0, -3.0, 4.0])


def test_each_row_is_standardised_by_itself(student):
    x = torch.tensor([[1.0, 2.0, 6.0], [4.0, -1.0, 3.0]])
    expect_normalised(student, x, *gain_and_shift(), 0.5)


def test_x_may_have_any_rank(student, draw):
    a, b, dim = draw.sizes(3, 3, 6)
    for leading in [(a, b), (), (2, 1, a)]:
        x, eps = 1 + 2 * draw.normal(*leading, dim), draw.random.uniform(0.1, 0.4)
        expect_normalised(student, x, draw.uniform(0.5, 2, dim), draw.normal(dim), eps)


def test_eps_guards_features_that_are_equal_or_nearly_so(student):
    x = torch.tensor([[0.0, 0.0, 0.0], [0.001, -0.002, 0.004]])
    expect_normalised(student, x, *gain_and_shift(), 1e-6, None)

"""Torch's own BatchNorm gives the gradients. Its evaluation mode shows what each path adds."""

import torch
import torch.nn.functional as F

from autograder.authoring import close, mistake, task

from . import common

pytestmark = task("batchnorm_backward", without=common.AUTOGRAD, errors=common.needs_autograd)


def right(x, gain, grad_out, eps, statistics=None):
    """With `statistics`, a mean and a variance, the layer takes those as constants."""

    def layer(x, gain, shift):
        return F.batch_norm(x, *statistics or (None, None), gain, shift, not statistics, eps=eps)

    gradients = common.by_autograd(layer, [x, gain, torch.zeros_like(gain)], grad_out)
    return dict(zip(["grad_x", "grad_gain", "grad_shift"], gradients, strict=True))


class Paths:
    """Torch's gradient of x, split by how x reaches the output."""

    def __init__(self, x, gain, grad_out, eps):
        self.var, mean = torch.var_mean(x.double(), 0, correction=0)
        self.right, self.spread = right(x, gain, grad_out, eps), (self.var + eps).sqrt()
        self.direct = right(x, gain, grad_out, eps, (mean, self.var))["grad_x"]
        self.by_mean = -self.direct.mean(0)
        self.by_var = self.right["grad_x"] - self.direct - self.by_mean

    def divided_by(self, spread, name, var_weight=1):
        """The gradient if the columns are divided by another standard deviation."""
        ratio = self.spread / spread
        if name == "grad_gain":
            return self.right[name] * ratio
        return (self.direct + self.by_mean) * ratio + self.by_var * var_weight * ratio**3


@mistake
def statistics_taken_as_constants(paths):
    """The mean and the variance were treated as constants, as in evaluation mode. In training they
    are computed from x, so each element also affects every row of its column through them. Those
    two paths are missing."""
    return paths.direct


@mistake
def path_through_variance_missing(paths):
    """The path through the variance is missing. Moving an element away from the mean raises its
    column's variance, which scales down every row's normalized value. The centered values are used
    twice, so their gradient has two terms."""
    return paths.direct + paths.by_mean


@mistake
def path_through_mean_missing(paths):
    """The path through the mean is missing, so the columns of the gradient do not sum to 0. Raising
    one element raises its column's mean, which is subtracted from every row."""
    return paths.direct + paths.by_var


@mistake
def path_through_variance_wrong(got, paths, rows):
    """The path through the variance has the wrong sign or magnitude, and the other two are right.
    Check its three steps: the power of -0.5, the mean over the rows, and the square. Each
    contributes a factor."""
    # With two rows, any column that sums to 0 is a multiple of this path.
    if rows == 2 or got.shape != paths.direct.shape:
        return False
    # A wrong power gives each column a factor of its own.
    theirs = got - paths.direct - paths.by_mean
    factors = (theirs * paths.by_var).sum(0) / paths.by_var.square().sum(0)
    return close(theirs, factors * paths.by_var, atol=1e-4)


@mistake
def path_through_mean_wrong(paths, rows):
    """The path through the mean has the wrong sign or magnitude, so the columns of the gradient do
    not sum to 0. The mean is subtracted from every row, and each row has weight 1/n in it."""
    for factor in (-1, rows, 1 / rows):
        yield paths.direct + factor * paths.by_mean + paths.by_var


@mistake
def statistic_gradient_not_summed(x, eps, paths, rows):
    """The gradient of a column's mean, variance or scale still has an element for each row. Each of
    those is one number that all the rows use, so its gradient is summed over them. Check that every
    variable's gradient has that variable's shape."""
    own_share = F.batch_norm(x, None, None, training=True, eps=eps).square() / rows
    unsummed = paths.direct * (1 - own_share)
    yield from (unsummed - unsummed.mean(0), unsummed + paths.by_mean, unsummed * (1 - 1 / rows))
    yield (paths.direct + paths.by_var) * (1 - 1 / rows)


@mistake
def backward_of_unbiased_variance(paths, eps, rows, name):
    """Somewhere the variance divides by n - 1, as it does in the lecture and by default in torch's
    `var` and `std`. This layer divides by n, the number of rows. Check both the forward and the
    backward pass."""
    more = rows / (rows - 1)
    for forwards, backwards in [(more, more), (more, 1), (1, more)]:
        yield paths.divided_by((paths.var * forwards + eps).sqrt(), name, backwards)


@mistake
def backward_without_eps(paths, name):
    """The eps argument is missing from a step, or a tiny constant replaces it. The forward pass
    adds it to the variance, so it is in every derivative that contains the variance, and keeps
    those finite for a constant column."""
    yield paths.divided_by(paths.var.sqrt(), name)
    yield paths.divided_by(paths.spread, name, (paths.spread / paths.var.sqrt()) ** 3)


@mistake
def backward_eps_outside_root(paths, eps, name):
    """eps was added to the standard deviation. This layer adds it to the variance, before the
    square root. Check your parentheses."""
    spread = paths.var.sqrt() + eps
    yield from (paths.divided_by(spread, name, each) for each in (1, spread / paths.var.sqrt()))


@mistake
def gain_not_passed_through(x, gain, grad_out, eps):
    """The gradient of x is that of a layer whose gain is 1. The gain multiplies the normalized
    values in the forward pass, so it is a factor in the backward pass."""
    return right(x, torch.ones_like(gain), grad_out, eps)["grad_x"]


@mistake
def gain_gradient_from_other_values(x, gain, expected, paths):
    """The gain's gradient was not computed from the normalized values, but from x, the centered
    values or the scaled ones. The derivative of a product with respect to one factor is the other
    factor: look at what exactly the gain multiplies."""
    from_centred = expected * paths.spread
    yield from (from_centred, from_centred + x.mean(0) * paths.right["grad_shift"], expected * gain)


@mistake
def backward_along_the_rows(x, grad_out, eps, name):
    """Sums or means were taken along each row, where BatchNorm works down each column. Every
    feature has its own statistics, gain and shift, which the rows share. Check your dimensions."""
    yield grad_out.sum(1)
    if name == "grad_gain":
        yield (F.layer_norm(x, x.shape[1:], eps=eps) * grad_out).sum(0)


def expect_three(student, x, gain, grad_out, eps):
    paths = Paths(x, gain, grad_out, eps)
    summing = [common.rows_averaged_again, common.rows_not_summed_back, backward_along_the_rows]
    spread = [backward_of_unbiased_variance, backward_without_eps, backward_eps_outside_root]
    symptoms = {
        "grad_shift": summing,
        "grad_gain": [summing, spread, gain_gradient_from_other_values],
        "grad_x": [
            [statistics_taken_as_constants, path_through_variance_missing],
            [path_through_mean_missing, gain_not_passed_through, spread],
            [path_through_variance_wrong, path_through_mean_wrong, common.rows_averaged_again],
            statistic_gradient_not_summed,
        ],
    }
    call = student(x, gain, grad_out, eps).given(paths=paths, rows=len(x))
    common.expect_gradients(call, paths.right, symptoms, atol=1e-4)


X = torch.tensor([[1.0, -2.0], [2.0, 0.5], [6.0, 1.0], [-1.0, 2.5]])
GAIN = torch.tensor([1.5, -3.0])
GRAD_OUT = torch.tensor([[1.0, 2.0], [-2.0, 0.5], [3.0, -1.0], [0.5, 1.5]])


def test_x_reaches_the_output_along_three_paths(student):
    # An eps this large shows whether it is in the right place.
    expect_three(student, X, GAIN, GRAD_OUT, 0.3)


def test_all_sizes_come_from_the_arguments(student, draw):
    for rows, dim in (draw.sizes(2, 5, 9), (2, 3), (3, 3), (5, 1)):
        x, grad_out = (draw.uniform(-2, 2, rows, dim) for _ in range(2))
        expect_three(student, x, draw.uniform(0.5, 2, dim), grad_out, draw.random.uniform(0.2, 0.5))


def test_a_gain_may_be_zero(student):
    expect_three(student, X, torch.tensor([0.0, 2.0]), GRAD_OUT, 0.3)


def test_eps_keeps_a_constant_column_finite(student):
    expect_three(student, X * torch.tensor([0.0, 1.0]), GAIN, GRAD_OUT, 1e-5)


def test_autograd_plays_no_part(student):
    common.expect_no_autograd(student, X, GAIN, GRAD_OUT, 0.3)

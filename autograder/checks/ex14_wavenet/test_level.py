import torch
from torch import nn

from autograder.authoring import Mistake, close, layers, mistake, probe, task

from .common import (
    GROUP_REVERSED,
    MARGIN,
    NOT_NEIGHBOURS,
    convolved,
    level_state,
    normalised,
    require_layer,
)


@mistake
def norm_takes_time_for_features(error, x=None):
    """`nn.BatchNorm1d` treated the positions as the features. Given three dimensions, it expects
    the features in the middle one, and yours are last. Read which shapes it accepts, and pass it
    one of those."""
    return x is not None and f"mean should contain {x.shape[1] // 2} elements" in error.message


pytestmark = task("Level", gradients=True, errors=norm_takes_time_for_features)

BIAS_BEFORE_NORM = Mistake(
    "level-linear-has-bias",
    "The linear layer has a bias, as `nn.Linear` does by default. BatchNorm subtracts the mean "
    "immediately afterwards, so that bias could never learn anything. Disable it.",
)
PAIR_WIDTH = Mistake(
    "level-linear-too-narrow",
    "The linear layer takes as many features as one position has. Its input is two positions, "
    "concatenated. Compute how many features that is.",
)
NORM_SETTINGS = Mistake(
    "level-norm-settings",
    "The BatchNorm layer does not have torch's default settings. It needs only the number of "
    "features that come out of the linear layer; a second number is taken for its epsilon.",
)


@probe
def norm_settings(level):
    return [getattr(level.norm, n) for n in ("eps", "momentum", "affine", "track_running_stats")]


def test_a_level_has_its_two_layers(student):
    level = student.new(3, 5)
    require_layer(level, "linear", nn.Linear)
    require_layer(level, "norm", nn.BatchNorm1d)
    bias = level.state("linear.bias")
    bias.require(bias.value is None, "expected None, got a parameter", BIAS_BEFORE_NORM)
    width = level.state("linear.in_features")
    width.expect(6, {PAIR_WIDTH: 3})
    call = level.probe(norm_settings)
    detail = f"norm's eps, momentum, affine and track_running_stats are {call.value}"
    call.require(close(call.value, [1e-5, 0.1, True, True], atol=0), detail, NORM_SETTINGS)


# In these symptoms `sums` is what the linear layer should give, as (B, fan_out, T // 2).
# `finish` takes that to the result, and `norm` does just the BatchNorm.


@mistake
def level_features_mixed(sums, norm):
    """A view or a reshape was used to move the features to or from the middle dimension. It gives
    the right shape, but keeps the elements in their original order, so features and positions are
    mixed. Swapping two dimensions needs a transpose."""
    dealt = norm(sums.mT.reshape(sums.shape)).tanh()
    yield from (dealt.reshape_as(sums.mT), dealt.mT, norm(sums).tanh().reshape_as(sums.mT))


@mistake
def level_features_not_last(expected):
    """The values are right, but the features were left in the middle dimension, where BatchNorm
    needs them. The next level expects them last. Move them back."""
    return expected.mT


@mistake
def level_time_left_in_batch(expected):
    """The values are right, but batch and time are still merged into one dimension. The next level
    could not tell which vectors belong to one example. Split them again after BatchNorm."""
    return expected.flatten(0, 1)


@mistake
def level_statistics_by_position(sums, finish):
    """Each position was normalized on its own, with statistics over the batch alone. All positions
    share one running mean and variance, so training and evaluation would disagree. BatchNorm has
    to see all the positions in one call."""
    return torch.cat([finish(each) for each in sums.split(1, 2)], 1)


@mistake
def level_norm_skipped(sums):
    """The result is the tanh of the linear layer's output, so BatchNorm had no effect. Constructing
    a layer does not run it. Check that you call it, and that you keep what it returns."""
    return sums.tanh().mT


@mistake
def level_tanh_before_norm(sums, norm):
    """The tanh came before BatchNorm. BatchNorm is there to keep tanh from saturating, so it has to
    come first. Check the order of your steps."""
    return norm(sums.tanh()).mT


@mistake
def level_ignores_mode(sums, state, training):
    """The level normalized as it should in the other mode. Training uses the batch's statistics,
    and evaluation the running ones. The `norm` layer follows the mode by itself: call it, and do
    not set a mode in `forward`."""
    return normalised(sums, state, not training).tanh().mT


@mistake
def level_own_layer_unused(sums):
    """The values were normalized, but not with the gain and shift of `norm`. A BatchNorm that is
    constructed inside `forward` is reinitialized in every call, and a plain formula has no
    parameters. Call the layer that the constructor made."""
    return nn.functional.batch_norm(sums, None, None, training=True).tanh().mT


@mistake
def level_not_repeatable(level, x, got):
    """The same input gave two different results. Look for dropout, which a level does not use, and
    for a layer that is constructed inside `forward`: that gets new random weights in every call,
    and can never learn."""
    return bool(got.isfinite().all()) and not close(level(x).value, got)


def expect_merged(level, x, state, training):
    def norm(sums):
        return normalised(sums, state, training)

    def finish(sums):
        return norm(sums).tanh().mT

    def joined(order):
        return lambda _got: finish(convolved(x[:, order].mT, state))

    sums, times = convolved(x.mT, state), torch.arange(x.shape[1])
    interleaved = x.unflatten(1, (-1, 2)).mT.reshape(x.shape)
    others = {
        layers.TANH_MISSING: norm(sums).mT,
        layers.OTHER_ACTIVATION: lambda _: (f(norm(sums)).mT for f in (torch.relu, torch.sigmoid)),
        layers.FEATURES_INTERLEAVED: finish(convolved(interleaved.mT, state)),
        NOT_NEIGHBOURS: joined(times.view(2, -1).T.flatten()),
        GROUP_REVERSED: joined(times ^ 1),
    }
    call = level(x).given(sums=sums, norm=norm, finish=finish, state=state, training=training)
    call.given(level=level).expect(
        finish(sums),
        layers.squeezed(finish(sums)),
        [level_features_not_last, level_time_left_in_batch, level_features_mixed],
        [level_statistics_by_position, level_norm_skipped, level_tanh_before_norm],
        [level_ignores_mode, others, level_own_layer_unused, level_not_repeatable],
        **MARGIN,
    )


def test_training_normalises_over_batch_and_time(student, draw):
    state = level_state(draw, 2, 4)
    level = student.new(2, 4).set(state)
    expect_merged(level, draw.normal(5, 6, 2).requires_grad_(), state, training=True)


def test_evaluation_uses_the_running_statistics(student, draw):
    batch, pairs, fan_in, fan_out = draw.sizes(4, 3, 8)
    state = level_state(draw, fan_in, fan_out)
    level = student.new(fan_in, fan_out).set(state).eval()
    x = draw.normal(batch, 2 * pairs, fan_in).requires_grad_()
    expect_merged(level, x, state, training=False)


def test_there_may_be_as_many_pairs_as_features(student, draw):
    state = level_state(draw, 5, 4)
    level = student.new(5, 4).set(state)
    expect_merged(level, draw.normal(3, 8, 5), state, training=True)


def test_sizes_of_one_keep_their_dimensions(student, draw):
    state = level_state(draw, 3, 4)
    level = student.new(3, 4).set(state).eval()
    expect_merged(level, draw.normal(5, 2, 3), state, training=False)
    expect_merged(level, draw.normal(1, 2, 3), state, training=False)


def test_training_moves_the_running_statistics_once(student, draw):
    state, x = level_state(draw, 3, 2), draw.normal(5, 8, 3)
    level = student.new(3, 2).set(state)
    level(x)
    mean = convolved(x.mT, state).detach().mean((0, 2))
    level.buffer("norm.running_mean").expect(0.9 * state["norm.running_mean"] + 0.1 * mean)


@probe
def on_a_transposed_view(level, x):
    """x is not contiguous: it is a transposed view."""
    return level(x.mT.contiguous().mT)


def test_the_input_need_not_be_contiguous(student, draw):
    level, x = student.new(3, 5).eval(), draw.normal(2, 8, 3)
    call = level.probe(on_a_transposed_view, x)
    call.expect(level(x).of_type(torch.Tensor), **MARGIN)

"""What the checks of several tasks of this unit share."""

import math

import torch
import torch.nn.functional as F
from torch import Tensor

from autograder.authoring import Mistake, hang, layers, mistake, mistakes, probe, show
from autograder.authoring.descent import NOT_A_LEAF
from autograder.authoring.layers import SQUEEZED

NOT_TRACKING = Mistake(
    "starting-weights-not-tracking",
    "A parameter does not track gradients, so `backward` would compute no gradient for it. New "
    "tensors, including those of zeros, do not track by default, and `detach` or `.data` returns a "
    "tensor that does not track.",
)


@probe
def note_leaves(task, names, tensors):
    """Record `requires_grad` and `is_leaf`, which are lost when a result is serialized."""
    for name, tensor in zip(names, tensors, strict=False):
        if torch.is_tensor(tensor):
            task.facts[f"{name}.requires_grad"] = tensor.requires_grad
            task.facts[f"{name}.is_leaf"] = tensor.is_leaf


def expect_leaves(call, names):
    for flaw, cause in [("requires_grad", NOT_TRACKING), ("is_leaf", NOT_A_LEAF)]:
        flawed = ", ".join(name for name in names if call.facts.get(f"{name}.{flaw}") is False)
        call.require(not flawed, f"{flaw} is False for {flawed}", cause)


def expect_shape(call, got, shape, what):
    """`got`, in float64, once it is known to be finite floats of that shape."""
    found = tuple(call.of_type(Tensor, got, what).shape)
    if found != shape:
        causes = {
            shape[::-1]: mistakes.TRANSPOSED,
            tuple(size for size in shape if size != 1): SQUEEZED,
        }
        detail = f"{what}: expected shape {shape}, got {found}"
        call.fail(detail, causes.get(found, mistakes.WRONG_SHAPE), detail)
    call.require(got.is_floating_point(), f"{what} holds {got.dtype}, and not floats")
    call.require(got.isfinite().all(), f"{what} holds inf or nan", mistakes.NOT_FINITE)
    return got.double()


def expect_only_parameters(model, names):
    call = model.parameters()
    call.require(set(call.value) == set(names), f"the parameters are {list(call.value)}")


# In these symptoms `entries` has the weights, sorted.


def has_spread(entries, spread):
    """By Laurent and Massart's bound, normal draws fail this under once in 1e8 times."""
    slack = math.log(2e8) / len(entries)
    excess = (entries / spread).square().mean().item() - 1
    return -2 * slack**0.5 < excess < 2 * slack**0.5 + 2 * slack


def are_even(shares):
    """Whether sorted `shares` are uniform from 0 to 1. By the DKW bound, uniform draws fail this
    under once in 1e8 times."""
    gaps = shares - torch.linspace(0, 1, 2 * len(shares) + 1)[1::2]
    return bool(gaps.abs().max() < math.sqrt(math.log(2e8) / (2 * len(shares))))


def is_normal(entries, *spreads):
    """Whether they are normal around 0, with one of these standard deviations."""
    return any(
        has_spread(entries, s) and are_even(torch.special.ndtr(entries / s)) for s in spreads
    )


@mistake(layers.UNIFORM_DRAW)
def uniform_for_normal(entries):
    return are_even((entries - entries[0]) / (entries[-1] - entries[0]))


@mistake
def fan_in_ignored(entries, gain):
    """The weights were not scaled by the fan-in, so the variance of a pre-activation grows with the
    number of inputs. Check that the scale uses the fan-in, and that you keep the scaled values."""
    return is_normal(entries, gain, 1)


@mistake
def fan_out_for_fan_in(entries, fan_in, fan_out, gain):
    """The scale of the weights depends on the fan-out. The variance of a pre-activation grows with
    the number of inputs, the fan-in. Check which size you use. Torch's own initializers use the
    second size of a matrix as its fan-in, and here it is the first."""
    return is_normal(entries, *(gain / n**0.5 for n in (fan_out, (fan_in + fan_out) / 2)))


@mistake
def fan_in_root_missing(entries, fan_in, gain):
    """The weights were divided by the fan-in, and not by its square root, so the activations would
    shrink from layer to layer. It is the variance that grows with the fan-in. Check that you take
    the root, and remember that `**` has higher precedence than `/`."""
    return is_normal(entries, *(top / fan_in for top in (gain, gain**2, gain / 2, gain * 2)))


@mistake
def fan_in_multiplied(entries, fan_in, gain):
    """The weights grow with the fan-in, but they should shrink. More inputs already increase the
    variance of a pre-activation, and the scale has to cancel that. Check the denominator."""
    return is_normal(entries, gain * fan_in**0.5, fan_in**0.5 / gain)


@mistake
def gain_misapplied(entries, fan_in, gain):
    """The weights are scaled by the fan-in, but their standard deviation is not proportional to the
    gain. Check that the gain comes from the argument, and that it multiplies once, outside the
    root."""
    factors = (1, 5 / 3, gain**0.5, gain**2, 1 / gain)
    return gain != 1 and is_normal(entries, *(each / fan_in**0.5 for each in factors))


SCALE_SYMPTOMS = [
    [uniform_for_normal, fan_in_ignored, fan_out_for_fan_in],
    [fan_in_root_missing, fan_in_multiplied, gain_misapplied],
]
# At these sizes the symptoms differ from each other, and from fixed scales such as 0.1 or 0.02.
TELLING_SIZES = 130, 750


def expect_scaled_normal(call, weights, gain, *symptoms):
    entries, spread = torch.from_numpy(weights.numpy().flatten()), gain / len(weights) ** 0.5
    entries.numpy().sort()  # faster than torch's
    if not is_normal(entries, spread):
        call.given(entries=entries, gain=gain).fail(
            f"expected a normal distribution with mean 0 and standard deviation {spread:.3g}\n"
            f"got mean {entries.mean():.2g} and standard deviation {entries.std():.3g}, "
            f"from {entries[0]:.2g} to {entries[-1]:.2g}",
            call.diagnose(symptoms),
        )


def with_state(call, **state):
    """A failure of the call now shows what the layer held."""
    call.setup = "\n".join(hang(f"with {name} ", show(own, 54)) for name, own in state.items())
    return call


def frozen_norm(x, mean, var, gain, shift, eps):
    """Apply torch's BatchNorm to a matrix in evaluation mode. An altered argument simulates a
    mistake."""
    x, mean, var, gain, shift = (each.double() for each in (x, mean, var, gain, shift))
    return F.batch_norm(x, mean.detach(), var.detach(), gain, shift, eps=eps)


EPS_IGNORED = Mistake(
    "batchnorm-eps-ignored",
    "The given eps has no effect: it is omitted, or replaced by a constant. It prevents division "
    "by 0 when a feature's variance is 0. Trace it from the argument to the square root.",
)
EPS_OUTSIDE_ROOT = Mistake(
    "batchnorm-eps-outside-root",
    "eps was added to the standard deviation, after the root was taken. It belongs with the "
    "variance, under the root. The two differ most where a feature's variance is small. Check your "
    "parentheses.",
)
ROOT_MISSING = Mistake(
    "batchnorm-root-missing",
    "The values were divided by the variance, so features with a large variance become too small, "
    "and those with a small variance too large. Only dividing by the standard deviation gives "
    "variance 1.",
)
MEAN_KEPT = Mistake(
    "batchnorm-mean-kept",
    "The mean was not subtracted, so the features are scaled but not centered. Check that the mean "
    "is used, and with which sign.",
)
GAIN_AND_SHIFT_SWAPPED = Mistake(
    "batchnorm-gain-shift-swapped",
    "The gain and the shift are swapped. The gain, a layer's `weight`, starts at 1 and multiplies. "
    "The shift, its `bias`, starts at 0 and is added.",
)
GAIN_OR_SHIFT_UNUSED = Mistake(
    "batchnorm-gain-shift-unused",
    "The learned gain, the learned shift, or both make no difference to the result. That does not "
    "show while they are still 1 and 0, but they are how the network learns a feature's standard "
    "deviation and mean. Check that both are used.",
)
SHIFT_SCALED = Mistake(
    "batchnorm-shift-scaled",
    "The shift was added too early, so it was scaled along with the rest. It is the last step, "
    "after the gain. Check your parentheses.",
)


def norm_symptoms(x, mean, var, gain, shift, eps):
    """For a table `x` that should be normalized by these statistics."""
    ones, zeros, var = torch.ones_like(gain), torch.zeros_like(shift), var.double()

    def rigged(*changes):
        given = {"mean": mean, "var": var, "gain": gain, "shift": shift, "eps": eps}
        return lambda got: (frozen_norm(x, **given | each).view_as(got) for each in changes)

    return {
        EPS_IGNORED: rigged({"var": var - eps}, {"eps": 1e-5}),
        EPS_OUTSIDE_ROOT: rigged({"var": (var.sqrt() + eps) ** 2 - eps}),
        ROOT_MISSING: rigged({"var": (var + eps) ** 2 - eps}),
        MEAN_KEPT: rigged({"mean": 0 * mean}, {"mean": -mean}),
        GAIN_AND_SHIFT_SWAPPED: rigged({"gain": shift, "shift": gain}),
        GAIN_OR_SHIFT_UNUSED: rigged(
            {"gain": ones}, {"shift": zeros}, {"gain": ones, "shift": zeros}
        ),
        SHIFT_SCALED: rigged(
            {"shift": shift * gain}, {"shift": shift * gain * (var + eps) ** -0.5}
        ),
    }

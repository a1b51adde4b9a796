"""What the checks of several tasks of this unit share.

Torch's convolution is the oracle: with a window of 2 and a stride of 2 it weighs each pair of
neighbors, though it expects time last. Altering an input or a step simulates a mistake.
"""

import torch.nn.functional as F

from autograder.authoring import Mistake, mistakes, probe

# Float32 loses a few more digits in BatchNorm than in a plain layer.
MARGIN = {"rtol": 1e-3, "atol": 1e-4}

NOT_NEIGHBOURS = Mistake(
    "groups-not-neighbours",
    "The vectors that were concatenated are not consecutive: the sequence was split into long "
    "chunks, and those were placed side by side. A group consists of consecutive positions. Check "
    "the order of the two sizes that you split the time dimension into.",
)
GROUP_REVERSED = Mistake(
    "group-reversed",
    "The right vectors were concatenated, but the later one comes first. Within a group they keep "
    "their order in time. Check the order of the tensors that you concatenate.",
)


def level_state(draw, fan_in, fan_out, prefix=""):
    """Random values for a level's parameters and buffers, none at its initial value."""
    state = {
        "linear.weight": draw.uniform(-1, 1, fan_out, 2 * fan_in).requires_grad_(),
        "norm.weight": draw.uniform(0.5, 0.9, fan_out).requires_grad_(),
        "norm.bias": draw.uniform(0.1, 0.4, fan_out).requires_grad_(),
        "norm.running_mean": draw.uniform(-0.5, 0.5, fan_out),
        "norm.running_var": draw.uniform(1.5, 3, fan_out),
    }
    return {prefix + name: value for name, value in state.items()}


def convolved(signal, state, prefix=""):
    kernel = state[f"{prefix}linear.weight"].double().unflatten(1, (2, -1)).mT
    return F.conv1d(signal.double(), kernel, stride=2)


def normalised(signal, state, training, prefix=""):
    names = ("running_mean", "running_var", "weight", "bias")
    return F.batch_norm(signal, *(state[f"{prefix}norm.{n}"].double() for n in names), training)


@probe
def has_kind(model, name, kinds):
    return isinstance(getattr(model, name, None), kinds)


def require_layer(model, name, *kinds):
    call = model.probe(has_kind, name, kinds)
    detail = f"{name} should be an " + " or an ".join(f"nn.{kind.__name__}" for kind in kinds)
    call.require(call.value is True, detail, mistakes.ATTRIBUTE_MISSING)

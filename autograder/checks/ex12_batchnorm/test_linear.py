import torch
import torch.nn.functional as F
from torch import nn

from autograder.authoring import Mistake, close, form, layers, mistake, mistakes, probe, task

from .common import (
    SCALE_SYMPTOMS,
    TELLING_SIZES,
    expect_only_parameters,
    expect_scaled_normal,
    expect_shape,
    with_state,
)


@mistake
def bias_as_truth_value(error):
    """The bias tensor was used as a condition, but a tensor with several elements has no boolean
    value. The argument `bias` is a bool, but the attribute is a tensor or None. Check which of
    those two it is."""
    return "Boolean value of Tensor" in error.message and "bias" in error.code


@mistake
def absent_bias_used(call, error):
    """This layer was created without a bias, but the code still uses one. The attribute is then
    None, which cannot be added. `forward` has to handle both cases."""
    return call.names().get("bias") is False and "NoneType" in error.message


@mistake
def linear_takes_only_tables(error):
    """The layer works only on a 2-D input. It has to map the last dimension, for any leading
    dimensions. `mm` and `addmm` require two dimensions; the general matrix product does not."""
    return "must be a matrix" in error.message


ERRORS = [bias_as_truth_value, absent_bias_used, linear_takes_only_tables]
pytestmark = task("Linear", gradients=True, errors=ERRORS)

BIAS_NOT_ZERO = Mistake(
    "linear-bias-not-zero",
    "The bias is not initialized to 0. The random weights already break the symmetry, so a nonzero "
    "bias only shifts the mean of the pre-activations away from 0. Check how you initialize it.",
)
BIAS_NOT_NONE = Mistake(
    "linear-bias-not-none",
    "The layer was asked to have no bias, and its `bias` attribute holds something other than "
    "None. Other code tests for None to detect a missing bias. Check what your constructor does "
    "with the argument.",
)
LAYERS_ALIKE = Mistake(
    "layers-start-alike",
    "Two new layers got the same weights. Every new `torch.Generator` starts from one fixed seed, "
    "and seeding in the constructor has the same effect. Use one random generator for all layers, "
    "such as torch's global one.",
)
ACTIVATION_INSIDE = Mistake(
    "linear-with-activation",
    "The result went through a tanh. This layer is the affine map alone, so that a BatchNorm can "
    "follow it or its outputs can be logits. The tanh is a layer of its own.",
)


@probe
def holds_torchs_layer(layer):
    return any(isinstance(part, nn.Linear) for part in layer.modules())


@probe
def builds_torchs_layer(Linear, fan_in, fan_out):
    """The layer is built, and called once."""
    owners = []
    watch = nn.modules.module.register_module_parameter_registration_hook
    with watch(lambda owner, name, value: owners.append(owner)):
        Linear(fan_in, fan_out)(torch.ones(4, fan_in))
    return any(isinstance(owner, nn.Linear) for owner in owners)


def expect_own_work(call):
    # By what runs, nn.Linear cannot be told from F.linear, which is allowed.
    call.require(call.value is False, "an nn.Linear was built", mistakes.banned(["nn.Linear"]))


def weight_of(layer, fan_in, fan_out):
    call = layer.parameter("weight")
    return call, expect_shape(call, call.value, (fan_in, fan_out), "weight")


def test_a_new_layer_has_a_weight_and_a_bias_of_zeros(student):
    layer = student.new(3, 2)
    expect_own_work(layer.probe(holds_torchs_layer))
    weight_of(layer, 3, 2)
    call = layer.parameter("bias")
    expect_shape(call, call.value, (2,), "bias")
    call.expect(torch.zeros(2), {BIAS_NOT_ZERO: True})
    expect_only_parameters(layer, ["weight", "bias"])


def expect_affine(layer, x, weight, bias=None):
    """Gradients are compared too."""
    layer.set(weight=weight.requires_grad_())
    if bias is not None:
        layer.set(bias=bias.requires_grad_())
    right = F.linear(x.requires_grad_(), weight.T, bias)
    symptoms = {layers.BIAS_MISSING: F.linear(x, weight.T), ACTIVATION_INSIDE: right.tanh()}
    with_state(layer(x), weight=weight, bias=bias).expect(right, layers.squeezed(right), symptoms)


def test_each_unit_gives_a_weighted_sum_plus_its_bias(student):
    x, weight = torch.tensor([[1.0, 0, 2]] * 4).cumsum(0), torch.tensor([[1.0, 2], [3, 4], [5, -6]])
    expect_affine(student.new(3, 2), x, weight, torch.tensor([0.5, 0.25]))


def test_torchs_layer_is_not_used_on_the_way(student):
    expect_own_work(student.probe(builds_torchs_layer, 3, 2))


def test_a_layer_may_have_no_bias(student, draw):
    rows, fan_in, fan_out = draw.sizes(3)
    layer = student.new(fan_in, fan_out, bias=False)
    call = layer.state("bias")
    call.require(call.value is None, f"expected None, got {form(call.value)}", BIAS_NOT_NONE)
    expect_only_parameters(layer, ["weight"])
    expect_affine(layer, draw.normal(rows, fan_in), draw.normal(fan_in, fan_out))


def test_any_rank_works_in_either_mode(student, draw):
    a, b, fan_in, fan_out = draw.sizes(4, 2, 6)
    layer = student.new(fan_in, fan_out)
    for leading in [(a, b), (), (b, 1, a)]:
        x = draw.normal(*leading, fan_in)
        expect_affine(layer, x, draw.normal(fan_in, fan_out), draw.normal(fan_out))
        layer.eval()


def test_sizes_of_one_keep_their_dimensions(student, draw):
    expect_affine(student.new(1, 1), draw.normal(1, 1), draw.normal(1, 1), draw.normal(1))


def test_the_weights_are_scaled_for_the_fan_in(student):
    layer = student.new(*TELLING_SIZES)
    expect_scaled_normal(*weight_of(layer, *TELLING_SIZES), 1, SCALE_SYMPTOMS)
    expect_scaled_normal(*weight_of(student.new(3, 5000, bias=False), 3, 5000), 1)


def test_each_new_layer_gets_a_fresh_draw(student):
    (_, first), (call, second) = (weight_of(student.new(4, 5), 4, 5) for _ in range(2))
    call.require(not close(first, second), "the previous layer had the same weight", LAYERS_ALIKE)

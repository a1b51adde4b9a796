"""What the checks of several tasks of this unit share. Torch's own layers give what is expected."""

from functools import cache
from operator import attrgetter

import torch
from torch import Tensor, nn

from autograder.authoring import Mistake, close, form, mistake, mistakes, probe, side_by_side

READY_MADE = [
    *("scaled_dot_product_attention", "scaled_dot_product_attention_math", "flex_attention"),
    *("scaled_dot_product_flash_attention_for_cpu", "transformer_encoder_layer_fwd"),
    *("multi_head_attention_forward", "native_multi_head_attention"),
]

MASK_MISSING = Mistake(
    "attention-mask-missing",
    "Every position attends to the whole sequence, later positions too. In training it could read "
    "the token that it has to predict. Check that the scores are masked, and that you keep what "
    "the masking step returns.",
)
SCALE_MISSING = Mistake(
    "attention-scale-missing",
    "The scores went into the softmax unscaled. Dot products of long vectors have a large "
    "variance, so the softmax saturates: one position gets nearly all the weight, and the "
    "gradients are small. Scale the scores before the softmax.",
)


@mistake
def attention_model_not_repeatable(model, call, got):
    """The same input gave two different results. Look for dropout, which this unit does not use,
    and for a layer that is constructed inside `forward`: that gets new random weights in every
    call, and can never learn."""
    return not close(model(*call.arguments.values()).value, got)


# The learner's names for the weights of nn.MultiheadAttention.
TORCH_NAMES = {
    "qkv.weight": "in_proj_weight",
    "qkv.bias": "in_proj_bias",
    "out.weight": "out_proj.weight",
    "out.bias": "out_proj.bias",
}


@cache
def multihead(dim, heads):
    return nn.MultiheadAttention(dim, heads, batch_first=True)


def torch_attention(weights, heads, x, causal=True):
    _, length, dim = x.shape
    lent = {TORCH_NAMES[name]: tensor.double() for name, tensor in weights.items()}
    mask = nn.Transformer.generate_square_subsequent_mask(length, dtype=torch.float64)
    options = {"attn_mask": mask if causal else None}
    return torch.func.functional_call(multihead(dim, heads), lent, (x.double(),) * 3, options)[0]


def attention_weights(draw, dim):
    shapes = [(3 * dim, dim), (3 * dim,), (dim, dim), (dim,)]
    drawn = (1.5 * draw.uniform(-1, 1, *shape) / dim**0.5 for shape in shapes)
    return dict(zip(TORCH_NAMES, drawn, strict=True))


def other_head_counts(dim, heads):
    return [count for count in range(1, dim + 1) if dim % count == 0 and count != heads]


# Blocks and whole models are judged with their own parts, so those may be of any design.


@probe
def part(model, path):
    """A submodule as a function, which gets a copy of its input in the submodule's dtype."""
    found = attrgetter(path)(model)
    own = found.parameters() if isinstance(found, nn.Module) else []
    dtype = [*own, *model.parameters()][0].dtype
    return lambda x: found(x.to(dtype, copy=True))


@probe
def embedded(model, ids):
    """What a whole model's first block should read: each position is the sum of two rows."""
    table = torch.cat([model.tokens.weight, model.positions.weight])
    places = torch.arange(ids.numel()) % ids.shape[1] + len(model.tokens.weight)
    bags = torch.column_stack([ids.flatten(), places])
    return nn.functional.embedding_bag(bags, table, mode="sum").view(*ids.shape, -1)


def run_part(model, path, x):
    call = model.probe(lambda own, path, x: part(own, path)(x), path, x)
    call.setup = f"The check calls model.{path} by itself, on <{form(x)}>."
    return call


def parts_of(model, *paths):
    """For symptoms, which connect the submodules incorrectly."""
    return [lambda x, path=path: run_part(model, path, x).value for path in paths]


@probe
def shake(model, seed):
    # New norms are all alike, and new weights may be too small to show a mistake.
    generator = torch.Generator().manual_seed(seed)
    with torch.no_grad():
        for weight in model.parameters():
            noise = 2 * torch.rand(weight.shape, generator=generator) - 1
            if weight.dim() > 1:
                weight.copy_(1.5 * noise / weight[0].numel() ** 0.5)
            else:
                weight.add_(0.2 * noise.sign() + 0.3 * noise)


WRONG_LAYER = Mistake(
    "transformer-part-wrong-kind",
    "A submodule is not of the type that the docstring names for it. Check what the constructor "
    "assigns to that attribute: it should be an instance of torch's own class.",
)


def expect_kinds(model, **kinds):
    @probe
    def misfits(own, kinds):
        found = {name: getattr(own, name, None) for name in kinds}
        return [name for name, each in found.items() if not isinstance(each, kinds[name])]

    asked = model.probe(misfits, kinds)
    for name, kind in kinds.items():
        if name in asked.of_type(list):
            wanted = " or ".join(f"nn.{each.__name__}" for each in kind)
            model.state(name).fail(f"{name} is not an {wanted}", WRONG_LAYER)


NORM_EPS = Mistake(
    "transformer-norm-eps-large",
    "A layer norm's eps is so large that it no longer normalizes: eps is added to the variance. "
    "`nn.LayerNorm` needs only the number of features. A second number is taken for its eps.",
)


def expect_small_eps(model, *norms):
    """The expected results use the model's own norms, so they would not show this."""
    for name in norms:
        call = model.state(f"{name}.eps")
        call.require(call.value < 1, f"{name}.eps is {call.value}", NORM_EPS)


@mistake
def heads_not_passed_on(weights, dim, heads, x):
    """The attention works with another number of heads than the constructor was given. Follow that
    argument down to where the attention is built, and look for a fixed number, a default, or
    arguments in the wrong order."""
    for count in other_head_counts(dim, heads):
        yield torch_attention(weights, count, x)


def expect_attention(model, path, draw, dim, heads):
    weights, x = attention_weights(draw, dim), draw.normal(2, 3, dim)
    model.set({f"{path}.{name}": tensor for name, tensor in weights.items()})
    call = run_part(model, path, x).given(weights=weights, x=x)
    call.expect(torch_attention(weights, heads, x), heads_not_passed_on)


PARAMETER_UNUSED = Mistake(
    "transformer-parameter-unreached",
    "No gradient reaches one of the parameters, so it would never learn. Look for a layer that is "
    "built and never called, a frozen one, or a step such as `.detach()` or `.data` that detaches "
    "its result from the computation graph.",
)


@probe
def slopes(model, function, x):
    """The gradients of an uneven sum of the result, by name. None where none arrives."""
    x = x.clone().requires_grad_(x.is_floating_point())
    model.zero_grad()
    result = function(x).flatten()
    if result.requires_grad:
        result.dot(torch.arange(len(result)).to(result).cos()).backward()
    found = {name: weight.grad for name, weight in model.named_parameters()}
    return found | ({"x": x.grad} if x.requires_grad else {})


def gradients_of(model, x):
    """The call, once a gradient is known to reach every parameter."""
    call = model.probe(lambda own, x: slopes(own, own, x), x)
    call.setup = f"The check backpropagates from model(<{form(x)}>)."
    for name, slope in call.of_type(dict).items():
        cause = mistakes.GRADIENT_CUT if name == "x" else PARAMETER_UNUSED
        call.require(isinstance(slope, Tensor), f"no gradient reaches {name}", cause)
    return call


def expect_gradients(model, oracle, inputs, symptoms=None):
    """Rounding can move a ReLU's input across 0, so one of the two `inputs` may disagree."""
    for x in inputs:
        call = gradients_of(model, x)
        right = model.probe(lambda own, x: slopes(own, oracle(own), x), x).of_type(dict)
        wrong = [name for name, got in call.value.items() if not agree(got, right.get(name))]
        if not wrong:
            return
    name = wrong[0]
    cause = call.given(name=name).diagnose(symptoms, got=call.value[name])
    detail = f"gradient of {name}:\n{side_by_side(right.get(name), call.value[name])}"
    call.fail(detail, cause or mistakes.GRADIENT_DIFFERS)


def agree(got, right):
    return close(got, right, 1e-3, 1e-3 * (1 + float(got.norm().nan_to_num(0, 0))))

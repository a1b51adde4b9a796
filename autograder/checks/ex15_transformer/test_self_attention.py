"""nn.MultiheadAttention gives the result. Rearranging its weights simulates most mistakes."""

from itertools import permutations

import torch
import torch.nn.functional as F
from torch import nn

from autograder.authoring import Mistake, layers, mistake, task

from .common import (
    MASK_MISSING,
    READY_MADE,
    SCALE_MISSING,
    attention_model_not_repeatable,
    attention_weights,
    expect_kinds,
    gradients_of,
    other_head_counts,
    torch_attention,
)

pytestmark = task("SelfAttention", gradients=True, without=READY_MADE)


def with_rows(weights, rows):
    """The weights, with the outputs of qkv in another order."""
    return weights | {name: weights[name][rows.flatten()] for name in ("qkv.weight", "qkv.bias")}


def with_scores_times(weights, dim, factor):
    scale = torch.tensor([factor, 1, 1]).repeat_interleave(dim)
    scaled = {"qkv.weight": weights["qkv.weight"] * scale[:, None]}
    return weights | scaled | {"qkv.bias": weights["qkv.bias"] * scale}


def without_out(weights, dim):
    return weights | {"out.weight": torch.eye(dim), "out.bias": torch.zeros(dim)}


def through(weights, layer, x):
    return F.linear(x.float(), weights[f"{layer}.weight"], weights[f"{layer}.bias"])


@mistake
def attention_head_count_wrong(weights, dim, heads, x):
    """The features were not split into `heads` slices: they attended all together, or in some other
    number of groups. Each head has dim // heads features, and its own attention weights. Check the
    sizes that you split them by, and their order."""
    for count in other_head_counts(dim, heads):
        yield torch_attention(weights, count, x)


@mistake
def heads_split_without_transpose(weights, heads, x):
    """The features were split into heads, but the head dimension was not moved before the position
    dimension. A view to the right shape does not do that: it keeps the elements in order, and so
    mixes positions and heads. Split the last dimension first, and then swap two dimensions."""
    batch, length, _ = x.shape
    for shape in [(batch, heads, length, -1), (batch, length, heads, -1)]:
        pieces = (each.reshape(shape) for each in through(weights, "qkv", x).chunk(3, -1))
        mixed = F.scaled_dot_product_attention(*pieces, is_causal=True)
        yield from (
            through(weights, "out", y.reshape(x.shape)) for y in (mixed, mixed.swapaxes(1, 2))
        )


@mistake
def heads_joined_without_transpose(weights, dim, heads, x):
    """The heads attend properly, but their results were merged from shape (B, heads, T, d). A row
    then holds one head's results for several positions, later ones too. Swap the head and position
    dimensions back before you merge."""
    mixed = torch_attention(without_out(weights, dim), heads, x)
    return through(weights, "out", torch.stack(mixed.chunk(heads, -1), 1).reshape(x.shape))


@mistake
def qkv_layout_differs(weights, dim, heads, x):
    """The output of qkv was split in another order than the docstring's. Such a model could learn,
    but it could not load weights from any other. Split into thirds first: queries, keys, values.
    Then split each third into heads, whose features are consecutive."""
    rows = torch.arange(3 * dim)
    for order in list(permutations(range(3)))[1:]:
        yield torch_attention(with_rows(weights, rows.view(3, dim)[list(order)]), heads, x)
    sizes = (3, heads, dim // heads)
    for order in list(permutations(range(3)))[1:]:
        cut = rows.view([sizes[each] for each in order]).movedim((0, 1, 2), order)
        yield torch_attention(with_rows(weights, cut), heads, x)
    # Features assigned to the heads round-robin, and merged in the same way.
    dealt = rows.view(3, -1, heads).mT
    gathered = {"out.weight": weights["out.weight"][:, dealt[0].flatten()]}
    yield torch_attention(with_rows(weights, dealt) | gathered, heads, x)


@mistake
def attention_scaled_by_model_width(weights, dim, heads, x):
    """The scores were divided by sqrt(dim). A head's dot products run over its own features only,
    so the divisor is the square root of their number."""
    return torch_attention(with_scores_times(weights, dim, heads**-0.5), heads, x)


@mistake
def attention_scaled_twice(weights, dim, heads, x):
    """The scores were scaled twice, which makes the weights too uniform. `causal_attention` does
    the scaling already, so pass it the queries and keys unchanged."""
    for size in (dim, dim // heads):
        yield torch_attention(with_scores_times(weights, dim, size**-0.5), heads, x)


@mistake(SCALE_MISSING)
def scale_missing(weights, dim, heads, x):
    return torch_attention(with_scores_times(weights, dim, (dim / heads) ** 0.5), heads, x)


@mistake(MASK_MISSING)
def mask_missing(weights, heads, x):
    return torch_attention(weights, heads, x, causal=False)


@mistake
def attention_out_layer_skipped(weights, dim, heads, x):
    """The heads' results were returned without the output projection. The layer `out` mixes them.
    Check that you call it, and return its result."""
    return torch_attention(without_out(weights, dim), heads, x)


@mistake
def attention_adds_its_input(expected, x):
    """The input was added to the result. That residual connection belongs to the block, which would
    then add it a second time. This layer returns only the attention's output."""
    return expected + x


SYMPTOMS = [
    [attention_head_count_wrong, heads_split_without_transpose, heads_joined_without_transpose],
    [qkv_layout_differs, attention_scaled_by_model_width, attention_scaled_twice, scale_missing],
    [mask_missing, attention_out_layer_skipped, attention_adds_its_input],
    attention_model_not_repeatable,
]
NO_BIAS = Mistake(
    "attention-layer-without-bias",
    "A linear layer was built without a bias. Some transformers leave it out, but here both layers "
    "have one, so that their weights fit those of torch's own attention.",
)


def test_both_layers_are_linear_with_a_bias(student):
    model = student.new(4, 2)
    expect_kinds(model, qkv=(nn.Linear,), out=(nn.Linear,))
    for layer in ("qkv", "out"):
        bias = model.state(f"{layer}.bias")
        bias.require(bias.value is not None, f"{layer}.bias is None", NO_BIAS)


def built(student, draw, dim, heads):
    model, weights = student.new(dim, heads), attention_weights(draw, dim)
    return model.set({name: each.requires_grad_() for name, each in weights.items()}), weights


def expect_like_torch(model, weights, heads, x, symptoms=None):
    right = torch_attention(weights, heads, x.requires_grad_())
    call = model(x).given(weights=weights, model=model)
    call.expect(right, layers.squeezed(right), symptoms, atol=1e-4)


def test_two_heads_attend_side_by_side(student, draw):
    model, weights = built(student, draw, 8, 2)
    expect_like_torch(model, weights, 2, draw.normal(1, 3, 8), SYMPTOMS)
    gradients_of(model, draw.normal(1, 3, 8))


def test_all_sizes_come_from_the_arguments(student, draw):
    heads, width, length = draw.sizes(3, 3, 6)
    model, weights = built(student, draw, heads * width, heads)
    expect_like_torch(model, weights, heads, draw.normal(2, length, heads * width), SYMPTOMS)
    expect_like_torch(model.eval(), weights, heads, draw.normal(3, 2, heads * width))


def test_one_head_of_one_feature_takes_short_and_long_inputs_in_turn(student, draw):
    model, weights = built(student, draw, 1, 1)
    for length in (1, 70, 2):
        expect_like_torch(model, weights, 1, draw.normal(1, length, 1))

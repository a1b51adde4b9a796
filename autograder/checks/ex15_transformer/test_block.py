"""Torch's own transformer layer gives the result, from the block's own four submodules."""

from itertools import product

import torch
from torch import Tensor, nn

from autograder.authoring import Mistake, close, form, layers, mistake, mistakes, probe, task

from .common import (
    READY_MADE,
    attention_model_not_repeatable,
    expect_attention,
    expect_gradients,
    expect_kinds,
    expect_small_eps,
    part,
    parts_of,
    run_part,
    shake,
)

pytestmark = task("Block", without=READY_MADE)
PARTS = ("norm1", "attention", "norm2", "mlp")


@probe
def torch_layer(block):
    norm1, attention, norm2, mlp = (part(block, name) for name in PARTS)
    layer = nn.TransformerEncoderLayer(2, 1, 1, dropout=0.0, activation=mlp, norm_first=True)
    lent = {"norm1": norm1, "norm2": norm2, "self_attn": lambda x, *_, **__: [attention(x)]}
    # Its own feed-forward layers are bypassed, which leaves just the block's mlp between them.
    vars(layer).update(lent, linear1=nn.Identity(), linear2=nn.Identity())
    return layer


def halves(model):
    """Each branch with its norm."""
    norm1, attention, norm2, mlp = parts_of(model, *PARTS)
    return (norm1, attention), (norm2, mlp)


def miswired(model, x, wrong):
    """The results with the step `wrong(x, norm, branch)` in both halves, or in only one."""

    def sound(x, norm, branch):
        return torch.add(x, branch(norm(x)))

    first, second = halves(model)
    for one, other in [(wrong, wrong), (wrong, sound), (sound, wrong)]:
        yield other(one(x, *first), *second)


@mistake
def block_residual_missing(model, x):
    """A branch's result replaced the residual stream, where it should be added to it. Without that
    residual connection, the gradient has to pass through the branch, and a deep stack hardly
    learns. There are two additions in a block."""
    yield from miswired(model, x, lambda x, norm, branch: branch(norm(x)))


@mistake
def block_norm_overwrites_stream(model, x):
    """A branch's result was added to the normalized input, so the residual stream itself was
    rescaled. Only the branch reads the normalized copy. Check that a norm's result does not
    overwrite the variable that you add to."""
    yield from miswired(model, x, lambda x, norm, branch: norm(x) + branch(norm(x)))


@mistake
def block_norm_comes_late(model, x):
    """A norm comes after its branch, or after the addition, as in the original transformer. This
    block is pre-norm: each norm is applied to the input of its branch. Check your parentheses."""
    yield from miswired(model, x, lambda x, norm, branch: norm(x + branch(x)))
    yield from miswired(model, x, lambda x, norm, branch: x + norm(branch(x)))


@mistake
def block_norm_skipped(model, x):
    """A branch read the residual stream without its norm. The stream grows from block to block, and
    the norms keep each branch's input at a stable scale. Check that you call both, and use what
    they return."""
    yield from miswired(model, x, lambda x, norm, branch: x + branch(x))


@mistake
def block_branch_skipped(model, x):
    """The attention or the mlp adds nothing to the result. A block needs both: one gathers from
    other positions, and the other works on what was gathered. Check that you keep each sum."""
    yield from miswired(model, x, lambda x, norm, branch: x)


@mistake
def block_norms_mixed_up(model, x):
    """A branch was given the other branch's norm. The two are initialized alike, but each learns a
    gain and a shift for its own branch: norm1 for the attention, and norm2 for the mlp."""
    (norm1, attention), (norm2, mlp) = halves(model)
    for one, other in [(norm1, norm1), (norm2, norm2), (norm2, norm1)]:
        middle = x + attention(one(x))
        yield middle + mlp(other(middle))


@mistake
def block_second_half_stale(model, x):
    """The second half of the block does not continue from the first: the mlp reads, or is added to,
    something other than the residual stream after the first addition. That sum is both the input of
    norm2, and what the mlp's result is added to."""
    (norm1, attention), (norm2, mlp) = halves(model)
    found = attention(norm1(x))
    for base, read in list(product([x + found, x, found], repeat=2))[1:]:
        yield base + mlp(norm2(read))


@mistake
def block_mlp_first(model, x):
    """The mlp ran before the attention. Its job is to work on what the attention has gathered, so
    it comes second."""
    (norm1, attention), (norm2, mlp) = halves(model)
    for one, other in [(norm2, norm1), (norm1, norm2)]:
        middle = x + mlp(one(x))
        yield middle + attention(other(middle))


SYMPTOMS = [
    [attention_model_not_repeatable, block_residual_missing, block_norm_overwrites_stream],
    [block_norm_comes_late, block_norm_skipped, block_branch_skipped, block_norms_mixed_up],
    [block_second_half_stale, block_mlp_first],
]


def built(student, draw, dim, heads):
    model = student.new(dim, heads)
    expect_kinds(model, norm1=(nn.LayerNorm,), norm2=(nn.LayerNorm,))
    # A lazy layer has no weights until its first call.
    model(torch.linspace(-1, 1, 6 * dim).view(2, 3, dim)).of_type(Tensor)
    model.probe(shake, draw.seed())
    return model


def expect_wiring(model, x, symptoms=None):
    call = model(x).given(model=model)
    call.setup = "The check has given the parameters random values."
    right = model.probe(lambda own, x: torch_layer(own)(x), x).of_type(Tensor)
    call.expect(right, layers.squeezed(right), symptoms, rtol=1e-3, atol=1e-3)


def test_each_branch_reads_a_norm_and_adds_to_the_stream(student, draw):
    model = built(student, draw, 6, 2)
    for name in ("attention", "mlp"):
        model.state(name)  # It fails if there is none.
    expect_wiring(model, 2 * draw.normal(2, 4, 6), SYMPTOMS)
    expect_gradients(model, torch_layer, [draw.normal(2, 4, 6) for _ in range(2)])
    expect_wiring(model.eval(), draw.normal(1, 1, 6))


NORM_SHARED = Mistake(
    "block-norm-shared",
    "norm1 and norm2 are one layer under two names, or share their weights. Each branch needs a "
    "gain and a shift of its own, so build two.",
)
LAYERS_HIDDEN = Mistake(
    "block-layers-unregistered",
    "The block uses weights that are not among its parameters, so no optimizer would train them. A "
    "module registers only the layers that are assigned to `self`, not those that a function "
    "keeps.",
)
MLP_LINEAR = Mistake(
    "block-mlp-linear",
    "The mlp is a linear map. Consecutive linear layers can do no more than a single one, however "
    "wide they are. Put an activation function between them.",
)
MLP_MIXES = Mistake(
    "block-mlp-mixes-positions",
    "Changing one position changed the mlp's output at another, so a prediction could depend on "
    "later positions, or on other words. Only attention may pass information between positions. "
    "Look for BatchNorm, or for an operation along another dimension than the last.",
)


@probe
def share_a_norm(block):
    first, second = ({norm, *norm.parameters()} for norm in (block.norm1, block.norm2))
    return bool(first & second)


@probe
def learns_when_frozen(block, x):
    """With every parameter frozen, the result should track no gradient."""
    return block.requires_grad_(False)(x).requires_grad


def run_mlp(model, x):
    call = run_part(model, "mlp", x)
    got = call.of_type(Tensor)
    call.require(got.shape == x.shape, f"expected {form(x)}, got {form(got)}", mistakes.WRONG_SHAPE)
    return call, got.double()


def expect_mlp_bends_and_takes_each_position_alone(model, draw, dim):
    x = 3 * draw.normal(3, 40, dim)
    x[1] = (x[0] + x[2]) / 2
    call, before = run_mlp(model, x)
    is_straight = close(before[1], (before[0] + before[2]) / 2, atol=1e-4)
    call.require(not is_straight, "The mean of two inputs always gave the mean output.", MLP_LINEAR)

    moved = torch.zeros(3, 40, dtype=torch.bool)
    moved[1, 15:25] = True
    call, after = run_mlp(model, torch.where(moved[..., None], 3 * draw.normal(dim), x))
    detail = "Positions 15 to 24 of row 1 were changed, and results elsewhere changed."
    call.require(close(after[~moved], before[~moved], atol=1e-4), detail, MLP_MIXES)


def test_the_parts_are_as_described(student, draw):
    heads, width = draw.sizes(2, 3, 5)
    dim = heads * width
    model = built(student, draw, dim, heads)
    call = model.probe(share_a_norm)
    call.require(call.value is False, "norm1 and norm2 are not separate", NORM_SHARED)
    expect_small_eps(model, "norm1", "norm2")
    expect_attention(model, "attention", draw, dim, heads)
    expect_wiring(model, draw.normal(3, 7, dim), SYMPTOMS)
    expect_mlp_bends_and_takes_each_position_alone(model, draw, dim)
    call = model.probe(learns_when_frozen, draw.normal(2, 3, dim))
    call.require(call.value is False, "It still tracks one.", LAYERS_HIDDEN)

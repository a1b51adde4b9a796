"""The model's own submodules, run one after another, give the logits."""

import re

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from autograder.authoring import Mistake, mistake, probe, task
from autograder.authoring.layers import MARKER_ROW_FROZEN, squeezed

from .common import (
    READY_MADE,
    attention_model_not_repeatable,
    embedded,
    expect_attention,
    expect_gradients,
    expect_kinds,
    expect_small_eps,
    part,
    parts_of,
    shake,
)


@mistake
def transformer_full_length_assumed(max_length, error, ids=None):
    """The embeddings of all max_length positions were added to an input that is shorter. Take only
    as many as this input has positions."""
    sizes = re.search(r"a \((\d+)\) must match .* b \((\d+)\) .* dimension 1", error.message)
    return ids is not None and sizes and {*map(int, sizes.groups())} == {ids.shape[1], max_length}


pytestmark = task("Transformer", without=READY_MADE, errors=[transformer_full_length_assumed])


@probe
def block_paths(model):
    return [f"blocks.{name}" for name in model.blocks._modules]


@probe
def chained(model):
    def logits(ids):
        x = embedded(model, ids)
        for path in [*block_paths(model), "norm", "head"]:
            x = part(model, path)(x)
        return x

    return logits


class Pieces:
    """For symptoms: the token and positional embeddings of ids, and the submodules after them."""

    def __init__(self, model, ids):
        self.model, self.ids = model, ids

    def table(self, name):
        return self.model.state(f"{name}.weight").value

    def vectors(self):
        return F.embedding(self.ids, self.table("tokens")), self.table("positions")[
            : len(self.ids.T)
        ]

    def steps(self):
        return parts_of(self.model, *self.model.probe(block_paths).value, "norm", "head")


def run(steps, x):
    for step in steps:
        x = step(x)
    return x


@mistake
def transformer_positions_missing(pieces):
    """The positional embeddings do not affect the result. Attention ignores order, so the model has
    to guess each token's position. Add them to the token embeddings."""
    return run(pieces.steps(), pieces.vectors()[0])


@mistake
def transformer_positions_late(pieces):
    """The positional embeddings were added after the blocks. Attention needs each token's position,
    so they have to be in the residual stream before the first block."""
    steps, (tokens, positions) = pieces.steps(), pieces.vectors()
    for cut in (-2, -1):
        yield run(steps[cut:], run(steps[:cut], tokens) + positions)


@mistake
def transformer_positions_misnumbered(pieces, ids):
    """The wrong rows of the positional embedding were used. The first token of every word gets row
    0, the next row 1, and so on, whichever tokens they are and however long the input is. Print the
    indices that you look up."""
    table, places = pieces.table("positions"), torch.arange(ids.shape[1])
    last, words = len(table) - len(places), torch.arange(len(ids))[:, None]
    for rows in (ids, places + 1, places + last, places.flip(0), places[:1], places[-1:], words):
        yield run(pieces.steps(), pieces.vectors()[0] + table[rows % len(table)])


@mistake
def transformer_tokens_rescaled(pieces, dim):
    """The token embeddings were multiplied by sqrt(dim), as in the original paper. Here the two
    tables are initialized at the same scale, and their vectors are simply added."""
    tokens, positions = pieces.vectors()
    return run(pieces.steps(), tokens * dim**0.5 + positions)


@mistake
def transformer_last_norm_misplaced(pieces):
    """The final norm was left out, or is applied at the wrong step. The blocks only add to the
    residual stream, so it has to be normalized once, after all of them and just before the head."""
    (*blocks, norm, head), x = pieces.steps(), sum(pieces.vectors())
    after_each = [step for block in blocks for step in (block, norm)]
    for steps in (blocks, [norm, *blocks], after_each):
        yield head(run(steps, x))


@mistake
def transformer_blocks_not_chained(pieces):
    """The residual stream did not go through all the blocks in turn. Each block takes the previous
    one's output. Check what your loop passes to each, that it keeps the result, and where it
    ends."""
    (*blocks, norm, head), x = pieces.steps(), sum(pieces.vectors())
    for used in ([], blocks[:1], blocks[-1:], blocks[:-1], blocks[1:]):
        yield head(norm(run(used, x)))


@mistake
def transformer_residual_doubled(pieces):
    """A block's result was added to its input. The block has its own residual connections, so the
    input is counted twice. What a block returns is the new residual stream."""
    (*blocks, norm, head), x = pieces.steps(), sum(pieces.vectors())
    yield head(norm(run([lambda x, block=block: x + block(x) for block in blocks], x)))
    yield head(norm(x + run(blocks, x)))


@mistake
def transformer_returns_probabilities(expected):
    """The result is probabilities, or their logs, where raw logits are asked for. The loss applies
    the softmax itself. Stop after the head."""
    yield from (expected.softmax(-1), expected.log_softmax(-1))


@mistake
def transformer_last_position_only(expected):
    """Only the last position's logits were returned. That is all that sampling needs, but training
    learns from a prediction at every position."""
    yield from (expected[:, -1], expected[:, -1:])


@mistake
def transformer_head_skipped(pieces):
    """The result is the residual stream, with dim features at each position. Logits have one number
    for each token, and the head computes them."""
    return run(pieces.steps()[:-1], sum(pieces.vectors()))


@mistake(MARKER_ROW_FROZEN)
def marker_row_frozen(name, got):
    return name == "tokens.weight" and not got[0].any() and got.any()


SYMPTOMS = [
    [attention_model_not_repeatable, transformer_positions_missing, transformer_positions_late],
    [transformer_positions_misnumbered, transformer_tokens_rescaled],
    [transformer_last_norm_misplaced, transformer_blocks_not_chained, transformer_residual_doubled],
    [transformer_returns_probabilities, transformer_last_position_only, transformer_head_skipped],
]
KINDS = {
    "tokens": (nn.Embedding,),
    "positions": (nn.Embedding,),
    "blocks": (nn.ModuleList, nn.Sequential),
    "norm": (nn.LayerNorm,),
    "head": (nn.Linear,),
}
WRONG_SIZE = Mistake(
    "transformer-layer-wrong-size",
    "An embedding or the head was built with the wrong size. tokens needs a row for each token, "
    "positions one for each position, and the head an output for each token. All are dim wide.",
)
BLOCK_COUNT = Mistake(
    "transformer-block-count",
    "blocks does not hold exactly `layers` blocks. Check which argument counts them, and that "
    "nothing else is kept among them.",
)
BLOCKS_SHARED = Mistake(
    "transformer-blocks-shared",
    "The blocks share their weights, so the model is one block used several times. Multiplying a "
    "list, or appending the same object again, copies nothing. Construct each block separately.",
)


@probe
def count_blocks(model):
    owned = [weight for block in model.blocks for weight in block.parameters()]
    return len(model.blocks), len(owned) > len(set(owned))


def built(student, draw, vocab_size, max_length, dim, heads, layers):
    model = student.new(vocab_size, max_length, dim, heads, layers)
    expect_kinds(model, **KINDS)
    for name, rows in [("tokens", vocab_size), ("positions", max_length), ("head", vocab_size)]:
        call = model.state(f"{name}.weight")
        shape = tuple(call.of_type(Tensor).shape)
        # A table's spare rows do no harm.
        fits = shape[1:] == (dim,) and (shape[0] == rows if name == "head" else shape[0] >= rows)
        call.require(fits, f"expected shape {(rows, dim)}, got {shape}", WRONG_SIZE)
    call = model.probe(count_blocks)
    count, shared = call.of_type(tuple)
    call.require(count == layers, f"blocks holds {count}", BLOCK_COUNT)
    call.require(not shared, "a parameter belongs to several blocks", BLOCKS_SHARED)
    # A lazy layer has no weights until its first call.
    model(torch.arange(6).view(2, 3) % vocab_size).of_type(Tensor)
    model.probe(shake, draw.seed())
    return model


def expect_logits(model, ids, symptoms=None):
    call = model(ids).given(model=model, pieces=Pieces(model, ids))
    call.setup = "The check has given the parameters random values."
    right = model.probe(lambda own, ids: chained(own)(ids), ids).of_type(Tensor)
    call.expect(right, squeezed(right), symptoms, rtol=1e-3, atol=1e-3)


def test_the_ids_go_through_every_part_in_turn(student, draw):
    model = built(student, draw, 5, 7, 8, 4, 2)
    ids = torch.tensor([[0, 3, 1, 1], [0, 2, 4, 0]])
    expect_logits(model, ids, SYMPTOMS)
    expect_gradients(model, chained, [ids, ids.flip(1)], marker_row_frozen)
    expect_logits(model.eval(), torch.tensor([[0]]))


def test_all_sizes_come_from_the_arguments(student, draw):
    vocab_size, max_length = draw.random.randint(28, 33), draw.random.randint(5, 8)
    model = built(student, draw, vocab_size, max_length, dim=10, heads=5, layers=3)
    expect_small_eps(model, "norm")
    last_block = model.probe(block_paths).of_type(list)[-1]
    expect_attention(model, f"{last_block}.attention", draw, dim=10, heads=5)
    expect_logits(model, draw.integers(0, vocab_size, 2, max_length), SYMPTOMS)

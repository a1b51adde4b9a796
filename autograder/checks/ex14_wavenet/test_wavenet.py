import math

import torch
import torch.nn.functional as F
from torch import nn

from autograder.authoring import Mistake, form, layers, mistake, mistakes, probe, task

from .common import MARGIN, convolved, level_state, normalised, require_layer

pytestmark = task("WaveNet", gradients=True)

WRONG_DEPTH = Mistake(
    "wavenet-wrong-depth",
    "The model has the wrong number of levels for this block_size. Each level halves the number of "
    "positions, and the last must leave exactly one. Compute the count from the argument, and "
    "include the first level if you construct it separately.",
)
LEVELS_SHARED = Mistake(
    "wavenet-levels-shared",
    "Several depths use the same weights, so they cannot learn different things. Multiplying a "
    "list, or adding one object again and again, repeats that object and does not copy it. Each "
    "depth needs a level that was constructed for it.",
)
LEVEL_WIDTH = Mistake(
    "wavenet-level-width",
    "A level was constructed with the wrong sizes. The first reads embeddings, each later one "
    "reads the level below, and all output `hidden` features. A level doubles fan_in for its pairs "
    "itself, so pass it the number of features of one position.",
)


@probe
def survey_levels(model):
    """The name of each level, its sizes, and whether any two share a tensor."""
    held = [each.data_ptr() for level in model.levels for each in level.parameters()]
    linears = [getattr(level, "linear", None) for level in model.levels]
    sizes = [isinstance(each, nn.Linear) and [*each.weight.shape] for each in linears]
    return list(model.levels._modules), sizes, len(set(held)) < len(held)


def built(student, vocab_size, block_size, emb_dim, hidden):
    """The model, once its submodules are validated, and the path to each of its levels."""
    model, depth = student.new(vocab_size, block_size, emb_dim, hidden), block_size.bit_length() - 1
    require_layer(model, "embedding", nn.Embedding)
    require_layer(model, "levels", nn.ModuleList, nn.Sequential)
    require_layer(model, "head", nn.Linear)
    call = model.probe(survey_levels)
    call.setup = ""
    names, sizes, shared = call.value
    call.require(all(sizes), "levels should hold only Levels", mistakes.ATTRIBUTE_MISSING)
    call.require(len(names) == depth, f"levels: expected {depth}, got {len(names)}", WRONG_DEPTH)
    call.require(not shared, "two levels hold the same parameter", LEVELS_SHARED)
    for at, (outputs, inputs) in enumerate(sizes):
        fan_in = hidden if at else emb_dim
        detail = f"levels[{at}]: expected Level{fan_in, hidden}, got Level{inputs // 2, outputs}"
        call.require((inputs, outputs) == (2 * fan_in, hidden), detail, LEVEL_WIDTH)
    return model, [f"levels.{name}." for name in names]


def test_each_halving_has_a_level_of_its_own(student):
    for block_size in (8, 2, 64):
        built(student, 7, block_size, 3, 5)
    built(student, 7, 4, 3, 3)


@mistake
def wavenet_time_dimension_left(expected):
    """The logits are right, but they still have a time dimension, of size 1. Cross-entropy would
    take it for the classes. Drop that dimension once the levels are done."""
    return expected[:, None]


@mistake
def wavenet_logits_changed(got, expected):
    """The head's output was changed before it was returned: by a softmax, a tanh or a factor. The
    logits are exactly the head's output, and the loss applies the softmax itself. For smaller
    initial logits, scale down the head's weights once, in the constructor."""
    yield from (expected.softmax(1), expected.log_softmax(1), expected.tanh())
    if got.shape == expected.shape and (factor := got.norm() / expected.norm()) > 0.001:
        yield expected * factor


@mistake
def wavenet_head_skipped(top):
    """The result is the output of the last level, with a column for each hidden unit. Logits have a
    column for each token, and the head computes them."""
    return top


def expect_logits(student, draw, rows, sizes, training):
    vocab_size, block_size, emb_dim, hidden = sizes
    model, paths = built(student, *sizes)
    shapes = {"embedding.weight": (vocab_size, emb_dim), "head.weight": (vocab_size, hidden)}
    if model.state("head.bias").value is not None:
        shapes["head.bias"] = (vocab_size,)
    state = {name: draw.uniform(-1, 1, *shape).requires_grad_() for name, shape in shapes.items()}
    table, weight, *bias = (tensor.double() for tensor in state.values())
    ids = torch.randperm(rows * block_size, generator=draw.generator) % vocab_size
    X = ids.view(rows, block_size)
    for path in paths:
        state |= level_state(draw, emb_dim if path == paths[0] else hidden, hidden, path)

    def top(padding_idx=None):
        signal = F.embedding(X, table, padding_idx).mT
        for path in paths:
            signal = normalised(convolved(signal, state, path), state, training, path).tanh()
        return signal.flatten(1)

    model.set(state).call("train" if training else "eval")
    expected = F.linear(features := top(), weight, *bias)
    model(X).given(top=features).expect(
        expected,
        layers.squeezed(expected),
        [wavenet_time_dimension_left, wavenet_head_skipped, wavenet_logits_changed],
        gradient_symptoms={layers.MARKER_ROW_FROZEN: lambda: F.linear(top(0), weight, *bias)},
        **MARGIN,
    )


def test_the_ids_go_through_embedding_levels_and_head(student, draw):
    expect_logits(student, draw, 3, (6, 4, 2, 5), training=False)


def test_all_sizes_come_from_the_arguments(student, draw):
    vocab_size, emb_dim, hidden = draw.random.sample([5, 6, 7, 9], 3)
    expect_logits(student, draw, 12, (vocab_size, 16, emb_dim, hidden), training=True)


def test_evaluation_takes_one_row(student, draw):
    expect_logits(student, draw, 1, (5, 2, 3, 4), training=False)


LOUD_START = Mistake(
    "wavenet-starts-confident",
    "The untrained model makes confident predictions, so its loss is well above that of a uniform "
    "prediction, and training would begin by undoing them. Look at the size of the head's initial "
    "weights and biases: torch's default initialization is small enough.",
)


def test_the_untrained_model_guesses_evenly(student, draw):
    model, X = student.new(30, 8, 10, 48), draw.integers(0, 30, 200, 8)
    for mode in ("eval", "train"):
        model.call(mode)
        call = model(X)
        logits = call.of_type(torch.Tensor).double()
        call.require(logits.shape == (200, 30), f"got {form(logits)}", mistakes.WRONG_SHAPE)
        # The mean over every possible target, which leaves no noise from drawing them.
        loss = -logits.log_softmax(1).mean()
        detail = f"the loss is {loss:.2f}, and log(vocab_size) is {math.log(30):.2f}"
        call.require(loss <= math.log(30) + 0.2, detail, LOUD_START)

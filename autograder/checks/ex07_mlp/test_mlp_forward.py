"""Torch's own layers give the logits. Swapping a layer or rigging a weight acts out a mistake."""

import re

import torch
from torch import nn

from autograder.authoring import layers, losses, mistake, task

from .common import leaves, model_shapes


@mistake(layers.SIZE_FIXED)
def width_assumed(params, X, error):
    # No case is 6 or 30 wide, and the first has a longer context than three.
    widths = f"(6|30|{3 * params[0].shape[1]})"
    return re.search(rf"'\[(-1|{len(X)}), {widths}\]'|\(\d+x{widths} and", error.message)


pytestmark = task("mlp_forward", gradients=True, errors=[losses.LOSS_ERRORS, width_assumed])

# Their sizes do not matter, since each run lends them a case's weights.
LAYERS = nn.Sequential(
    nn.Embedding(1, 1), nn.Flatten(), nn.Linear(1, 1), nn.Tanh(), nn.Linear(1, 1)
)
WEIGHTS = [name for name, _ in LAYERS.named_parameters()]
LOOKUP, ACTIVATION, OUTPUT = 0, 3, 4


class Tan(nn.Module):
    forward = staticmethod(torch.tan)


def run(network, weights, X):
    return torch.func.functional_call(network, weights, X)


def swapped(place, layer):
    return nn.Sequential(*LAYERS[:place], layer, *LAYERS[place + 1 :])


def zeroed(weights, *names):
    return weights | {name: torch.zeros_like(weights[name]) for name in names}


@mistake(layers.TANH_MISSING)
def tanh_missing(weights, X):
    return run(swapped(ACTIVATION, nn.Identity()), weights, X)


@mistake
def tanh_on_logits(weights, X, expected):
    """The output went through tanh. Logits limited to [-1, 1] cannot give a confident prediction.
    Only the hidden layer has an activation function."""
    yield expected.tanh()
    yield run(swapped(ACTIVATION, nn.Identity()), weights, X).tanh()


@mistake
def softmax_on_logits(expected):
    """The result is probabilities, or their logs, where raw logits are asked for. The loss applies
    the softmax itself. Stop after the output layer."""
    yield expected.softmax(1)
    yield expected.log_softmax(1)


@mistake(layers.OTHER_ACTIVATION)
def other_activation(weights, X):
    for other in (nn.ReLU(), nn.Sigmoid(), Tan()):
        yield run(swapped(ACTIVATION, other), weights, X)


@mistake(layers.BIAS_MISSING)
def bias_missing(weights, X):
    for biases in (["2.bias"], ["4.bias"], ["2.bias", "4.bias"]):
        yield run(LAYERS, zeroed(weights, *biases), X)


@mistake(layers.BIAS_AFTER_TANH)
def bias_after_tanh(weights, X):
    return run(LAYERS, zeroed(weights, "2.bias"), X) + weights["4.weight"] @ weights["2.bias"]


@mistake(layers.TANH_BEFORE_PRODUCT)
def tanh_before_product(weights, X):
    squashed = {"0.weight": weights["0.weight"].tanh()}
    return run(swapped(ACTIVATION, nn.Identity()), weights | squashed, X)


@mistake(layers.FEATURES_INTERLEAVED)
def features_interleaved(weights, X):
    shuffled = {"2.weight": weights["2.weight"].unflatten(1, (-1, X.shape[1])).mT.flatten(1)}
    return run(LAYERS, weights | shuffled, X)


@mistake(layers.POSITIONS_REVERSED)
def positions_reversed(weights, X):
    return run(LAYERS, weights, X.flip(1))


@mistake(layers.JOINED_DOWN_THE_BATCH)
def joined_down_the_batch(weights, X):
    return run(LAYERS, weights, X.T.reshape_as(X))


@mistake
def output_layer_missing(weights, X):
    """The result is the hidden layer, with a column for each hidden unit. Logits have a column for
    each token in the vocabulary, so apply the output layer too."""
    return run(swapped(OUTPUT, nn.Identity()), weights, X)


@mistake(layers.MARKER_ROW_FROZEN)
def marker_row_frozen(weights, X):
    return run(swapped(LOOKUP, nn.Embedding(1, 1, padding_idx=0)), weights, X)


def expect_logits(student, params, X):
    # nn.Linear has a row of weights for each unit, where the lesson has a column.
    lent = [param.T if at in (1, 3) else param for at, param in enumerate(params)]
    weights = {name: tensor.double() for name, tensor in zip(WEIGHTS, lent, strict=True)}
    logits = run(LAYERS, weights, X)
    student(params, X).given(weights=weights).expect(
        logits,
        layers.squeezed(logits),
        [tanh_missing, tanh_on_logits, softmax_on_logits, other_activation],
        [bias_missing, bias_after_tanh, tanh_before_product],
        [features_interleaved, positions_reversed, joined_down_the_batch, output_layer_missing],
        gradient_symptoms=marker_row_frozen,
    )


def random_case(draw, rows, *sizes):
    """Weights small enough that tanh does not flatten out and hide what went into it."""
    params = [draw.uniform(-0.9, 0.9, *shape).requires_grad_() for shape in model_shapes(*sizes)]
    vocab_size, block_size = sizes[:2]
    ids = torch.randperm(rows * block_size, generator=draw.generator) % vocab_size
    return params, ids.view(rows, block_size)


def test_the_logits_come_from_a_hidden_layer_with_tanh(student, draw):
    expect_logits(student, *random_case(draw, 2, 5, 4, 2, 3))


def test_all_sizes_come_from_the_arguments(student, draw):
    rows, vocab_size, hidden, emb_dim = draw.sizes(4, 7, 12)
    expect_logits(student, *random_case(draw, rows, vocab_size, 5, emb_dim, hidden))


def test_sizes_of_one_keep_their_dimensions(student, draw):
    expect_logits(student, *random_case(draw, 1, 3, 1, 4, 4))


def test_tanh_levels_off_for_large_inputs(student):
    hidden_layer = leaves([[0.5], [1.0]], [[1.0, 2.0, -0.5]], [100.0, -100.0, 0.1])
    output_layer = leaves([[1.0, 2.0], [0.5, -1.0], [3.0, 0.25]], [0.2, 0.7])
    expect_logits(student, hidden_layer + output_layer, torch.tensor([[1], [0]]))

"""The mistakes of any gated cell.

A symptom rigs the weights to act out its mistake, and `step(weights)` is what torch's own cell then
gives. The weights come in `count` blocks, one for each gate and one for the candidate.
"""

import re
from itertools import permutations, product

import torch

from autograder.authoring import mistake

# A sum that opens a gate completely.
OPEN = 50.0
# In both cells the candidate is the third block.
CANDIDATE = 2


def blocks(tensor, count):
    return tensor.unflatten(0, (count, -1))


def with_sums(weights, count, changes):
    """For gates that only their biases drive: `changes` maps a block to a function of its sum."""
    w_x, w_h, b_x, b_h = weights
    bias = b_x.detach().clone()
    for block, change in changes.items():
        other = blocks(b_h, count)[block]
        blocks(bias, count)[block] = change(blocks(b_x, count)[block] + other) - other
    return w_x, w_h, bias, b_h


def rescaled(weights, count, block, factors):
    """One block of each of the four weights, times a factor of its own."""
    copies = [each.detach().clone() for each in weights]
    for copy, factor in zip(copies, factors, strict=True):
        blocks(copy, count)[block] *= factor
    return copies


def opened(weights, count, block, to=OPEN):
    return with_sums(rescaled(weights, count, block, [0] * 4), count, {block: lambda a: a + to})


@mistake
def gate_pieces(error):
    """Splitting the gates did not give one chunk per gate. They are concatenated along the feature
    dimension, not the batch dimension. Check the dimension, and note that `chunk` takes the number
    of chunks whereas `split` takes their size."""
    return "values to unpack" in error.message and re.search("chunk|split", error.code)


@mistake
def gate_order(step, weights, count):
    """The blocks of the weights were assigned to the gates in another order. Such a cell still
    learns, but it cannot use weights that torch trained. Compare the order in which you unpack the
    chunks with the docstring's, and check that each gate is used as in the equations."""
    for order in permutations(range(count)):
        yield step([blocks(each, count)[list(order)].flatten(0, 1) for each in weights])


@mistake
def cell_bias_missing(step, weights):
    """A bias was left out. Torch's cells have two, `b_ih` for the input and `b_hh` for the hidden
    state, and every gate uses both. Check that each of them appears once."""
    w_x, w_h, b_x, b_h = weights
    for biases in [(b_x, b_h * 0), (b_x * 0, b_h), (b_x * 0, b_h * 0), (b_x, b_x), (b_h, b_h)]:
        yield step((w_x, w_h, *biases))


@mistake
def old_h_unused(step, weights):
    """The old `h` has no effect on the gates, so the cell cannot use what it has read. Every gate
    sums an input term and a hidden-state term. Check what `w_hh` is multiplied with."""
    return step((weights[0], weights[1] * 0, *weights[2:]))


@mistake
def cell_input_unused(step, weights):
    """The input has no effect on the result. Every gate sums an input term and a hidden-state term.
    Check what `w_ih` is multiplied with."""
    return step((weights[0] * 0, *weights[1:]))


@mistake
def gates_interleaved(step, weights, count):
    """The gates were read as if they were interleaved, unit by unit. Torch stores all H rows of one
    gate and then all of the next, so each gate is one contiguous block. Look at the order of the
    sizes in your reshape, or at the step of your slices."""
    return step([each.unflatten(0, (-1, count)).transpose(0, 1).flatten(0, 1) for each in weights])


# `with_candidate(squash)` is the step with another function in place of the candidate's tanh.
@mistake
def sigmoid_on_candidate(with_candidate):
    """The candidate went through a sigmoid. It is not a gate but the content to be written, and
    must be able to be negative, which is why it takes a tanh. Check which block gets which
    function."""
    return with_candidate(torch.sigmoid)


@mistake
def candidate_not_squashed(with_candidate):
    """The candidate was used without its tanh, so nothing limits what one step can write. Check
    that tanh is applied before a gate scales it."""
    return with_candidate(torch.clone)


@mistake
def gate_not_sigmoid(step, weights, count):
    """A gate went through a tanh, or no activation function, instead of a sigmoid. A gate is the
    fraction of a value that is kept, so it must lie between 0 and 1. Only the candidate takes a
    tanh."""
    # From a gate's sum to one on which a sigmoid acts like a sigmoid, like a tanh, or like nothing.
    disguises = torch.clone, lambda a: a.tanh().logit(), torch.logit
    choices = [disguises] * count
    # In an LSTM, the candidate may lack its tanh as well.
    choices[CANDIDATE] = (torch.clone, torch.atanh) if count == 4 else (torch.clone,)
    for changes in product(*choices):
        yield step(with_sums(weights, count, dict(enumerate(changes))))


LAYOUT = [gate_order, cell_bias_missing, old_h_unused, cell_input_unused, gates_interleaved]
SQUASHING = [sigmoid_on_candidate, candidate_not_squashed, gate_not_sigmoid]

import math
from itertools import combinations

import torch

from autograder.authoring import (
    Mistake,
    close,
    layers,
    mistake,
    mistakes,
    probe,
    seeded,
    side_by_side,
    task,
)
from autograder.authoring.batches import expect_generator_decides, four_runs
from autograder.authoring.descent import NOT_A_LEAF
from autograder.authoring.layers import SQUEEZED

from .common import model_shapes

pytestmark = task("init_params")
NAMES = ("C", "W1", "b1", "W2", "b2")


@mistake(layers.PARAMS_ORDER)
def params_order(shapes, right):
    return sorted(shapes) == sorted(right)


@mistake(mistakes.WRONG_SHAPE)
def not_five(shapes):
    return len(shapes) != 5


@mistake(mistakes.TRANSPOSED)
def transposed(shapes, right):
    return all(got in (shape, shape[::-1]) for got, shape in zip(shapes, right, strict=True))


@mistake
def hidden_input_width(shapes, right):
    """W1 has the wrong number of rows. The hidden layer reads the embeddings of a whole context,
    concatenated. Compute that input size from the arguments."""
    return shapes[1][1:] == right[1][1:] and [shapes[0], *shapes[2:]] == [right[0], *right[2:]]


@mistake(SQUEEZED)
def squeezed(shapes, right):
    return shapes == [tuple(size for size in shape if size != 1) for shape in right]


@mistake
def lecture_size(shapes, right):
    """A size is one of the lecture's, although this call asks for another. The same code has to
    build a model of any size. Look for a hard-coded number that should be one of the arguments."""
    return bool(set().union(*shapes).difference(*right) & {27, 100, 200, 300})


SHAPE_SYMPTOMS = [params_order, not_five, transposed, hidden_input_width, squeezed, lecture_size]
NOT_TRACKING = Mistake(
    "parameter-not-tracking",
    "A parameter does not track gradients, so `backward` would skip it and it could never be "
    "trained. New tensors do not track gradients by default. Check that you set `requires_grad` on "
    "all five, and check its spelling.",
)


@probe
def initialise(init_params, vocab_size, block_size, emb_dim, hidden, generator):
    params = init_params(vocab_size, block_size, emb_dim, hidden, generator)
    if isinstance(params, list | tuple) and all(map(torch.is_tensor, params)):
        for name, param in zip(NAMES, params, strict=False):
            init_params.facts[f"{name}.requires_grad"] = param.requires_grad
            init_params.facts[f"{name}.is_leaf"] = param.is_leaf
    return params


def five_parameters(student, sizes, seed):
    call = student.probe(initialise, *sizes, seeded(seed))
    params, right = call.of_type(list | tuple), model_shapes(*sizes)
    shapes = [tuple(call.of_type(torch.Tensor, param, "a parameter").shape) for param in params]
    if shapes != right:
        found = call.given(shapes=shapes, right=right).diagnose(SHAPE_SYMPTOMS)
        call.fail(f"shapes:\n{side_by_side(right, shapes)}", found or mistakes.WRONG_SHAPE)
    for flaw, cause in [("requires_grad", NOT_TRACKING), ("is_leaf", NOT_A_LEAF)]:
        flawed = ", ".join(name for name in NAMES if call.facts.get(f"{name}.{flaw}") is False)
        call.require(not flawed, f"{flaw} is False for {flawed}", cause)
    return call, params


def test_there_are_five_leaves_of_the_right_shapes(student):
    five_parameters(student, (5, 2, 4, 7), 1)


def test_sizes_of_one_keep_their_dimensions(student):
    five_parameters(student, (3, 1, 1, 1), 1)


def has_variance_one(entries):
    """By Laurent and Massart's bound, standard normal draws fail this under once in 1e8 times."""
    slack = math.log(2e8) / len(entries)
    return -2 * slack**0.5 < entries.square().mean().item() - 1 < 2 * slack**0.5 + 2 * slack


def are_even(shares):
    """Whether sorted numbers spread evenly from 0 to 1. By DKW's bound, as rare a false alarm."""
    ranks = (torch.arange(len(shares)) + 0.5) / len(shares)
    return (shares - ranks).abs().max() < (math.log(2e8) / len(shares) / 2) ** 0.5


@mistake
def parameter_constant(entries):
    """All the elements of a parameter are equal. Biases are often initialized to zero, but this
    task asks for a random draw in every element of all five tensors."""
    return entries[0] == entries[-1]


@mistake(layers.UNIFORM_DRAW)
def uniform_for_normal(entries):
    # The ends of an even spread lie 3.46 deviations apart; a bell curve's lie further.
    span = entries[-1] - entries[0]
    return span < 3.9 * entries.std() and are_even((entries - entries[0]) / span)


@mistake
def parameter_rescaled(entries):
    """The elements of a parameter do not have standard deviation 1. Smaller initial weights do
    train better, and unit 12 shows how to choose them. Here, do not scale the draws."""
    return not has_variance_one(entries) and are_even(torch.special.ndtr(entries / entries.std()))


TAILS_CUT = Mistake(
    "normal-tails-cut",
    "The elements look normally distributed, but the tails are missing. Among this many standard "
    "normal draws, dozens exceed 3.2 in absolute value. Look for clipping or a truncated normal.",
)
SAME_DRAWS = Mistake(
    "parameters-share-draws",
    "Two parameters start with the same numbers, so they were drawn from the same generator state. "
    "Use one generator for all five tensors, without resetting it.",
)


def test_every_entry_is_standard_normal(student, draw):
    (V, h), (b, d) = draw.sizes(2, 201, 230), draw.sizes(2, 4, 7)
    call, params = five_parameters(student, (V, b, d, h), draw.seed())
    for name, param in zip(NAMES, params, strict=True):
        entries = param.flatten()[:5000].double().sort().values
        if not (has_variance_one(entries) and are_even(torch.special.ndtr(entries))):
            call.given(entries=entries).fail(
                f"{name} has mean {entries.mean():.2g} and standard deviation {entries.std():.2g},"
                f"\nwith elements from {entries[0]:.2g} to {entries[-1]:.2g}",
                call.diagnose(parameter_constant, uniform_for_normal, parameter_rescaled),
            )
    # W2 has over 40,000 entries: they all lie within 3.2 less than once in 1e20 times.
    largest = params[3].abs().max()
    call.require(largest > 3.2, f"no element of W2 is beyond ±{largest:.2f}", TAILS_CUT)
    starts = {name: param.flatten()[:8] for name, param in zip(NAMES, params, strict=True)}
    for one, other in combinations(NAMES, 2):
        detail = f"{one} and {other} start with the same values"
        call.require(not close(starts[one], starts[other]), detail, SAME_DRAWS)


@probe
def initialise_again(init_params, vocab_size, block_size, emb_dim, hidden, seed):
    """Called twice with one generator, then with an equal one, then another."""
    sizes = vocab_size, block_size, emb_dim, hidden
    return four_runs(init_params, lambda generator: init_params(*sizes, generator), seed)


def test_the_generator_decides_every_parameter(student, draw):
    call = student.probe(initialise_again, *draw.sizes(4, 4, 8), draw.seed())
    for runs in zip(*(call.of_type(list | tuple, run) for run in call.value), strict=False):
        expect_generator_decides(call, runs)

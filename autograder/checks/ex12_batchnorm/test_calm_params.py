import math

import torch
import torch.nn.functional as F
from torch import Tensor

from autograder.authoring import Mistake, layers, mistakes, probe, seeded, task
from autograder.authoring.batches import expect_generator_decides, four_runs

from .common import expect_leaves, expect_shape, note_leaves

pytestmark = task("calm_params")
NAMES = ("C", "W1", "b1", "W2", "b2")
CONTEXTS = 400

UNITS_ALIKE = Mistake(
    "hidden-units-alike",
    "Some hidden units have identical initial weights, so they compute the same output, and "
    "training may never break that symmetry. W1 cannot be zero or constant: each unit needs its "
    "own random weights.",
)
SUMS_TOO_WIDE = Mistake(
    "tanh-inputs-too-wide",
    "The pre-activations are so large that most of them saturate tanh, where the derivative is "
    "nearly 0. Their scale comes from C and W1. Check that W1 is scaled by its fan-in, which is "
    "the size of a whole context's concatenated embeddings.",
)
SUMS_TOO_NARROW = Mistake(
    "tanh-inputs-too-narrow",
    "The pre-activations hardly vary with the context, so the hidden layer carries almost no "
    "information about its input. Weights can also be too small. Check the scales of C and W1, and "
    "that W1's depends on the fan-in.",
)
OUTPUT_BIAS_LOUD = Mistake(
    "output-bias-too-large",
    "The untrained model favors some tokens whatever the context, so its loss is above that of a "
    "uniform prediction. The output weights are small enough: it is b2 that makes the logits "
    "differ.",
)
OUTPUT_WEIGHTS_LOUD = Mistake(
    "output-weights-too-large",
    "The untrained model's predictions are not uniform, so its loss is above log V. The initial "
    "logits should be nearly equal, and W2 makes them differ. Even the scale that preserves the "
    "variance is too large here, and the more hidden units, the smaller W2 has to be.",
)


@probe
def initialise(calm_params, vocab_size, block_size, emb_dim, hidden, generator):
    params = calm_params(vocab_size, block_size, emb_dim, hidden, generator)
    if isinstance(params, list | tuple):
        note_leaves(calm_params, NAMES, params)
    return params


def five_leaves(student, seed, V, b, d, h):
    call = student.probe(initialise, V, b, d, h, seeded(seed))
    params, right = call.of_type(list | tuple), [(V, d), (b * d, h), (h,), (h, V), (V,)]
    shapes = [tuple(call.of_type(Tensor, each, "a parameter").shape) for each in params]
    call.require(len(params) == 5, f"expected 5 tensors, got {len(params)}", mistakes.WRONG_SHAPE)
    if shapes != right and sorted(shapes) == sorted(right):
        call.fail(f"the shapes are {shapes}", layers.PARAMS_ORDER)
    params = [expect_shape(call, *each) for each in zip(params, right, NAMES, strict=True)]
    expect_leaves(call, NAMES)
    return call, params


def is_opinionated(logits):
    """The contexts are only a sample, so the tolerance includes seven standard errors."""
    excess = losses_of(logits) - math.log(logits.shape[1])
    return not excess.mean() - 7 * excess.std() / math.sqrt(len(excess)) <= 0.05


def losses_of(logits):
    """Each context's loss, averaged over all targets."""
    return F.cross_entropy(logits, torch.ones_like(logits) / logits.shape[1], reduction="none")


def expect_calm(student, draw, V, b, d, h):
    call, (C, W1, b1, W2, b2) = five_leaves(student, draw.seed(), V, b, d, h)
    different = len({column.tobytes() for column in (W1 + 0.0).numpy().T})
    call.require(different == h, f"W1 has {h} columns, {different} distinct", UNITS_ALIKE)

    # The positions are independent, so the variances that they give a unit add up exactly.
    spread = (C @ W1.view(b, d, h)).var(1, correction=0).sum(0).mean().sqrt()
    detail = f"the inputs of tanh have standard deviation {spread:.3g}, expected 0.3 to 3"
    call.require(spread < 3.001, detail, SUMS_TOO_WIDE)
    call.require(spread > 0.299, detail, SUMS_TOO_NARROW)

    contexts = F.embedding(draw.integers(0, V, CONTEXTS, b), C).view(CONTEXTS, -1)
    hidden = torch.addmm(b1, contexts, W1).tanh()
    logits = torch.addmm(b2, hidden, W2)
    if is_opinionated(logits):
        cause = OUTPUT_BIAS_LOUD if is_opinionated(b2.expand(2, V)) else None
        cause = OUTPUT_WEIGHTS_LOUD if is_opinionated(logits - b2) else cause
        loss = losses_of(logits).mean()
        call.fail(f"the initial loss is {loss:.3f}, and log V is {math.log(V):.3f}", cause)


def test_there_are_five_leaves_of_the_right_shapes(student):
    five_leaves(student, 1, 10, 2, 4, 20)


def test_the_model_for_the_names_starts_calmly(student, draw):
    expect_calm(student, draw, 27, 3, 10, 200)


def test_a_long_context_does_not_saturate_tanh(student, draw):
    V, b, d, h = draw.sizes(4, 28, 39)
    expect_calm(student, draw, V, b, d, h)


def test_a_short_context_still_shows_in_a_wide_layer(student, draw):
    expect_calm(student, draw, draw.random.randint(40, 50), 1, 4, 500)


def test_a_small_model_starts_calmly(student, draw):
    expect_calm(student, draw, draw.random.randint(12, 15), 3, 8, 20)


@probe
def initialise_again(calm_params, vocab_size, block_size, emb_dim, hidden, seed):
    """Called twice with one generator, then with an equal one, then another."""
    sizes = vocab_size, block_size, emb_dim, hidden
    return four_runs(calm_params, lambda generator: calm_params(*sizes, generator), seed)


def test_the_generator_decides_the_parameters(student, draw):
    call = student.probe(initialise_again, 11, 2, 5, 20, draw.seed())
    expect_generator_decides(call, call.value)

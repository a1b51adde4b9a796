"""Torch's layers give the gradients. Backpropagating a wrong one simulates a mistake."""

import re

import torch
import torch.nn.functional as F
from torch import nn

from autograder.authoring import layers, losses, mistake, task

from . import common


@mistake(layers.SIZE_FIXED)
def width_assumed(error):
    # No case is 6 or 30 wide, or has the lecture's context of three.
    return re.search(r"'\[-?\d+, (6|30|3, -?\d+)\]'", error.message)


ERRORS = [common.needs_autograd, width_assumed, layers.classes_fixed, layers.one_hot_integer]
pytestmark = task("mlp_gradients", without=common.AUTOGRAD, errors=ERRORS)

NAMES = ["grad_C", "grad_W1", "grad_b1", "grad_W2", "grad_b2"]
# Their sizes do not matter, since each run lends them a case's weights.
LAYERS = {
    "emb": nn.Embedding(1, 1),
    "flat": nn.Flatten(),
    "sums": nn.Linear(1, 1),
    "hidden": nn.Tanh(),
    "logits": nn.Linear(1, 1),
}


class Run:
    """One pass through the layers, with each one's output and that output's gradient."""

    def __init__(self, params, X, Y):
        self.leaves = [param.double().requires_grad_() for param in params]
        # nn.Linear has a row of weights for each unit, where the lesson has a column.
        lent = (leaf.mT if at in (1, 3) else leaf for at, leaf in enumerate(self.leaves))
        self.out, value = {}, X
        for stage, layer in LAYERS.items():
            weights = {name: next(lent) for name, _ in layer.named_parameters()}
            value = self.out[stage] = torch.func.functional_call(layer, weights, value)
        loss = F.cross_entropy(value, Y)
        found = torch.autograd.grad(loss, [*self.leaves, *self.out.values()], retain_graph=True)
        self.grad = dict(zip([*NAMES, *LAYERS], found, strict=True))

    def sent_back(self, stage, wrong, name):
        """A parameter's gradient, if `wrong` is taken for the gradient of that stage."""
        leaf = self.leaves[NAMES.index(name)]
        return torch.autograd.grad(
            (self.out[stage] * wrong.detach()).sum(), leaf, retain_graph=True
        )[0]


@mistake
def gradients_of_total_loss(expected, rows):
    """This is the gradient of the sum of the rows' losses. The loss is their mean, so each row has
    weight 1/n. Apply that factor once, at the start of the backward pass."""
    return expected * rows


@mistake(losses.ROWS_ASSUMED)
def rows_assumed(expected, rows):
    return expected * rows / 32


@mistake
def way_back_ignores_targets(run, rows, name):
    """The backward pass starts from the probabilities alone, so the targets have no effect and an
    update would lower every logit. The target's element has a second term. If you do change it,
    check that the change is in the tensor that you pass on."""
    probs = run.out["logits"].softmax(1)
    yield from (run.sent_back("logits", wrong, name) for wrong in (probs / rows, probs))


@mistake
def way_back_starts_wrong(run, rows, name):
    """The gradient of the logits is wrong, and so is all that follows from it. Each of its rows
    should sum to 0. Check that you take the softmax along each row, that 1 is subtracted only at
    that row's target, and that both terms are averaged alike."""
    logits = run.out["logits"]
    push = logits.softmax(1) / rows
    pull = run.grad["logits"] - push
    wrong = [logits.softmax(0) / rows + pull, logits / rows + pull, push + pull.amin(0)]
    wrong += [push + pull * rows, push * rows + pull, push - pull]
    yield from (run.sent_back("logits", each, name) for each in wrong)


@mistake(layers.BIAS_MISSING)
def bias_missing(params, X, Y, name):
    for places in ([2], [4], [2, 4]):
        yield Run([param * (at not in places) for at, param in enumerate(params)], X, Y).grad[name]


@mistake
def tanh_skipped_on_way_back(run, name):
    """The output layer's gradients are right, but the hidden layer's gradient was passed directly
    to the first linear layer. Every step of the forward pass has a backward step, and tanh's is
    missing."""
    return run.sent_back("sums", run.grad["hidden"], name)


@mistake
def tanh_step_given_wrong_values(run, name):
    """The output layer's gradients are right, but tanh's derivative was computed from the wrong
    values. The backward step takes tanh's output unchanged: not the pre-activations, and not with
    tanh applied again. Check the order of its two arguments too."""
    hidden, grad = run.out["hidden"], run.grad["hidden"]
    for out, passed in [(run.out["sums"], grad), (hidden.tanh(), grad), (grad, hidden)]:
        yield run.sent_back("sums", torch.addcmul(passed, passed, out.square(), value=-1), name)


@mistake
def flattening_undone_wrongly(run, name):
    """Only the embedding table's gradient is wrong: the flat rows were split differently from how
    they were concatenated. Each position's vector is one contiguous slice of its row. Look for a
    transpose."""
    flat, (n, b, d) = run.grad["flat"], run.out["emb"].shape
    for wrong in (flat.view(n, d, b).mT, flat.view(b, n, d).transpose(0, 1)):
        yield run.sent_back("emb", wrong, name)


@mistake
def table_gets_no_gradient(expected):
    """The table's gradient is all zeros, so the embeddings would never learn. The backward pass
    continues past the first linear layer. If you do fill the table, check that you keep the result:
    a method works in place only if its name ends in an underscore."""
    return 0 * expected


@mistake
def way_back_overflows(got):
    """The gradients hold inf or nan once the logits are far from 0. Their exponentials then
    overflow, or all underflow to 0. Subtracting the maximum, as in unit 6, prevents that, and
    torch's softmax does it for you."""
    return not got.isfinite().all()


def expect_five(student, params, X, Y):
    run = Run(params, X, Y)
    summing = [common.rows_averaged_again, common.rows_not_summed_back]
    start = [gradients_of_total_loss, rows_assumed, way_back_ignores_targets, way_back_starts_wrong]
    # From the loss backwards, so that the first wrong step is the one that is shown.
    symptoms = {
        "grad_b2": [summing, start, bias_missing],
        "grad_W2": [summing, start],
        "grad_b1": [summing, tanh_skipped_on_way_back, tanh_step_given_wrong_values],
        "grad_W1": [summing, tanh_skipped_on_way_back],
        "grad_C": [
            [table_gets_no_gradient, common.repeated_ids_lose_gradient],
            [flattening_undone_wrongly, common.rows_averaged_again],
        ],
    }
    call = student(params, X, Y).given(run=run, rows=len(X), ids=X, vectors=run.grad["emb"])
    common.expect_gradients(call, {name: run.grad[name] for name in NAMES}, symptoms)


def random_params(draw, V, b, d, h):
    """Small enough that tanh does not saturate and hide what comes before it."""
    return [draw.uniform(-0.9, 0.9, *shape) for shape in [(V, d), (b * d, h), (h,), (h, V), (V,)]]


X = torch.tensor([[0, 0], [0, 3], [3, 1]])
Y = torch.tensor([3, 1, 3])


def test_each_parameter_gets_its_gradient(student, draw):
    expect_five(student, random_params(draw, 5, 2, 4, 7), X, Y)


def test_all_sizes_come_from_the_arguments(student, draw):
    rows, V, h = draw.sizes(3, 7, 12)
    params = random_params(draw, V, 4, 2, h)
    expect_five(student, params, draw.integers(0, V, rows, 4), draw.integers(0, V, rows))


def test_sizes_of_one_keep_their_dimensions(student, draw):
    expect_five(student, random_params(draw, 4, 1, 2, 5), torch.tensor([[2]]), torch.tensor([1]))


def test_the_logits_may_be_in_the_hundreds(student, draw):
    *params, b2 = random_params(draw, 5, 2, 4, 7)
    params.append(b2 + 200)
    run = Run(params, X, Y)
    expected = {name: run.grad[name] for name in NAMES}
    symptoms = dict.fromkeys(reversed(NAMES), way_back_overflows)
    # Around 200, float32 has only five decimals.
    common.expect_gradients(student(params, X, Y), expected, symptoms, atol=1e-3)


def test_autograd_plays_no_part(student, draw):
    common.expect_no_autograd(student, random_params(draw, 5, 2, 4, 7), X, Y)

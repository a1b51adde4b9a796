"""What several tasks share: the two ways to the logits, softmax, and the loss and its training."""

import re

import torch
import torch.nn.functional as F

from autograder.authoring import Mistake, layers, losses, mistake, normalising

PRODUCTS = {
    *("matmul", "rmatmul", "mm", "bmm", "mv", "dot", "vdot", "vecdot", "inner", "multi_dot"),
    *("addmm", "addmv", "addbmm", "baddbmm", "chain_matmul", "einsum", "tensordot", "linear"),
    *("sparse_mm", "spmm"),
}


@mistake
def weights_read_by_column(xs, W):
    """The ids were matched with the columns of `W`, but it has a row for each id and a column for
    each output. Look for a transpose, or the wrong dimension of `W`. `F.linear` transposes its
    weights for you."""
    columns = F.embedding(xs, W.T)
    yield from (columns, columns.T)


@mistake
def logits_transformed(expected):
    """The right rows were found, but then they were exponentiated or normalized. Logits are the raw
    scores. Converting them to probabilities is a later step."""
    yield from (expected.exp(), expected.softmax(1), expected.log_softmax(1))


@mistake
def ids_counted_from_one(xs, W):
    """Each id was taken as the index before its own. Ids start at 0, as indices do, so an id needs
    no offset."""
    return F.embedding(xs, W.roll(1, 0))


@mistake
def ids_reordered(xs, W):
    """The rows come in the order of `W`, not in that of the batch, as happens with a mask, a sort
    or `unique`. Row i of the result belongs to the i-th id, and a repeated id repeats its row."""
    yield from (F.embedding(ids, W) for ids in (xs.unique(), xs.sort().values))


@mistake
def rows_run_together(expected):
    """The right rows were found, but they were concatenated into one long vector. Each id should
    keep its own row. Concatenation extends an existing dimension, while stacking adds a new one."""
    return expected.flatten()


class RowsOfTheWeights:
    """The two ways to the logits must agree, so they share their checks."""

    def verify(self, student, xs, W):
        call = student(xs, W.requires_grad_())
        right = F.embedding(xs, W.double())
        call.expect(
            right,
            layers.squeezed(right),
            [weights_read_by_column, logits_transformed, ids_counted_from_one],
            [ids_reordered, rows_run_together],
            {layers.index_is_not_the_ids: lambda _: F.embedding(F.one_hot(xs, len(W)), W)},
            gradient_symptoms={layers.MARKER_ROW_FROZEN: lambda: F.embedding(xs, W, 0)},
        )
        return call

    def test_each_id_gets_its_row_of_the_weights(self, student):
        W = torch.tensor([[0.5, 1.0, 1.5], [2.0, 2.5, 3.0], [-1.0, 0.0, 4.0], [3.5, -2.0, 5.0]])
        # Six ids, so that a width of V + 1 is not taken for the size of the batch.
        self.verify(student, torch.tensor([1, 0, 1, 1, 0, 1]), W)

    def test_the_sizes_come_from_the_arguments(self, student, draw):
        n, symbols, outputs = draw.sizes(3, 3)
        xs = torch.cat([draw.integers(0, symbols, n - 1), torch.tensor([symbols - 1])])
        self.verify(student, xs, draw.normal(symbols, outputs))
        self.verify(student, draw.integers(0, n, n), draw.normal(n, n))
        self.verify(student, torch.tensor([1]), draw.normal(symbols, 1))


@mistake
def exp_missing(logits):
    """The logits were divided by their total without being exponentiated. They may be negative, and
    their total may be 0, so they are not yet like counts. Softmax makes them positive first."""
    return logits / logits.sum(-1, True)


def operands(error):
    """The shapes on the left and on the right of a matrix product that failed."""
    found = re.search(r"\((\d+)x(\d+) and (\d+)x(\d+)\)", error.message)
    sizes = tuple(map(int, found.groups())) if found else ()
    return sizes[:2], sizes[2:]


def width_of_rows(error, xs, W):
    """In a failed product with W on the right, how long the one-hot rows were."""
    left, right = operands(error)
    return left[1] if right == W.shape and left[0] == len(xs) else None


@mistake
def weights_on_the_left(error, W):
    """The weights are on the left of the product. Here each example is a row, so the batch goes on
    the left: its V columns must match the V rows of `W`. Write down both shapes, and compare the
    inner sizes."""
    return operands(error)[0] == W.shape


@mistake(layers.CLASSES_FROM_DATA)
def took_classes_from_ids(error, xs, W):
    return width_of_rows(error, xs, W) in (int(xs.max()) + 1, len(xs.unique()), len(xs))


@mistake(losses.ROW_BY_POSITION)
def ran_past_the_rows(error, xs, W):
    past = f"index {len(W)} is out of bounds for dimension 0 with size {len(W)}"
    return past in error.message and len(xs) > len(W)


@mistake(normalising.KEEPDIM_MISSING)
def totals_met_columns(call, xs, W):
    return losses.rows_met_columns(call, len(xs), len(W))


LOSS_ERRORS = [
    *(losses.LOSS_ERRORS, layers.classes_fixed, weights_on_the_left, layers.one_hot_integer),
    *(took_classes_from_ids, ran_past_the_rows, totals_met_columns),
]

PENALTY_MISSING = Mistake(
    "penalty-missing",
    "The loss is the negative log-likelihood alone, so `l2` had no effect. Check that the penalty "
    "is part of the loss, and that `l2` is passed on to wherever you compute it.",
)
PENALTY_SUMMED = Mistake(
    "penalty-summed",
    "The squares of the weights were summed, or averaged along one dimension only. The penalty is "
    "their mean over all elements, so that its strength does not depend on the size of `W`.",
)
PENALTY_STRENGTH = Mistake(
    "penalty-strength",
    "The mean of the squares is there, but it is not multiplied by exactly `l2`. Look for a "
    "constant that replaces or multiplies it, such as the lecture's 0.01 or a half, and for a "
    "division by the number of pairs.",
)
PENALTY_DETACHED = Mistake(
    "penalty-detached",
    "The penalty is in the value of the loss but not in its gradient, so it never moves the "
    "weights towards 0. It was computed from weights that are detached from the graph. Look for "
    "`.data`, `.detach()`, `.item()` or `no_grad` in that term.",
)


def table_loss(W, counts):
    """Torch's cross-entropy between W and a table of counts. Each case has pairs to match one."""
    return F.cross_entropy(W.double(), counts.double(), reduction="sum") / counts.sum()


def mean_square(W):
    return F.mse_loss(W.double(), torch.zeros_like(W, dtype=torch.float64))


def small_case():
    """W, xs, ys and the table of the pairs. A pair is repeated, and the last id is in none."""
    W = [[0.5, 2.0, -1.0, 0.0], [1.0, -0.5, 1.5, 0.5], [2.5, 0.0, 1.0, -2.0], [3.0, 1.5, 0.5, 1.0]]
    xs, ys = [0, 1, 0, 2, 1, 0, 1], [1, 2, 1, 1, 0, 2, 1]
    counts = [[0, 2, 1, 0], [1, 1, 1, 0], [0, 1, 0, 0], [0, 0, 0, 0]]
    return torch.tensor(W, requires_grad=True), *map(torch.tensor, (xs, ys, counts))


def random_case(draw, n, size):
    """The same, with n cells of the table drawn, and a pair for each."""
    cells = draw.integers(0, size**2, n)
    counts = cells.bincount(minlength=size**2).view(size, size)
    return draw.normal(size, size).requires_grad_(), cells // size, cells % size, counts

import re

import torch
import torch.nn.functional as F

from autograder.authoring import losses, mistake, task

from . import common
from .common import TABLE, WITH_TINY, WITH_ZEROS


@mistake(losses.ROW_BY_POSITION)
def row_by_position(error, probs):
    overrun = f"index {len(probs)} is out of bounds for dimension 0 with size {len(probs)}"
    return overrun in error.message and re.search(r"probs\[(torch\.arange|range|i\b)", error.code)


pytestmark = task("average_nll", errors=[common.LOG_ERRORS, losses.LOSS_ERRORS, row_by_position])


@mistake
def table_columns_picked(probs, ys):
    """Whole columns of the table were scored, so the first token of each pair made no difference. A
    pair indexes one element, by its row and its column. Print the shape of what you select: it
    should hold n numbers."""
    return -probs.index_select(1, ys).log().mean()


@mistake(losses.PAIR_REVERSED)
def pair_reversed(probs, pairs):
    return -sum(probs.T[pair].log() for pair in pairs) / len(pairs)


@mistake(losses.SOFTMAX_TWICE)
def softmax_twice(rows, ys):
    return F.cross_entropy(rows, ys)


@mistake(common.REPEATS_DROPPED)
def repeated_pair_scored_once(logs, pairs):
    distinct = common.once_each(logs, pairs)
    yield from (-distinct.mean(), -distinct.sum() / len(pairs))


@mistake(common.ONE_PAIR)
def one_pair_scored(logs):
    yield from (-logs[end] / count for end in (0, -1) for count in (1, len(logs)))


@mistake
def chained_index(rows, ys):
    """The two id tensors were applied one after the other, so both of them selected rows. That
    leaves a whole row for each pair, where you need one element. Print the shape of what you
    select: it should hold n numbers."""
    return -rows[ys].log().mean()


@mistake
def perplexity_returned(logs):
    """The result is the exponential of the loss, which is known as the perplexity. The task asks
    for the mean of the negative logs itself."""
    return (-logs.mean()).exp()


MISTAKES = [
    [table_columns_picked, pair_reversed, softmax_twice, repeated_pair_scored_once],
    [one_pair_scored, chained_index, perplexity_returned],
]


# Several times what torch's own sum leaves, and a fraction of what a running total does.
CAREFUL_SUM_ERROR = 1e-6
DRIFT = (
    "This passes, but rounding error accumulates on long lists: over all the names, it will be "
    "wrong in the third decimal. A running sum in float32 loses precision as it grows. Let torch "
    "sum all the logs at once, or keep the total as a Python float."
)


def verify(student, probs, pairs, chances):
    xs, ys = map(torch.tensor, zip(*pairs, strict=True))
    logs, rows = torch.tensor(chances, dtype=torch.float64).log(), probs.double()[xs]
    call = student(probs, xs, ys).given(pairs=pairs, logs=logs, rows=rows)
    call.expect(-logs.mean().item(), losses.nll_symptoms(rows.log(), ys), MISTAKES)


def verify_extreme(student, probs, xs, ys, chances):
    call = student(probs, torch.tensor(xs), torch.tensor(ys))
    common.expect_extreme(call, chances, lambda logs: -logs.mean())
    return call


def test_each_pair_is_scored_by_its_own_cell(student):
    verify(student, TABLE, [(0, 1), (1, 2), (2, 0), (1, 2), (1, 1)], [0.65, 0.6, 0.55, 0.6, 0.25])
    verify(student, TABLE, [(2, 1)], [0.35])


def test_only_an_impossible_pair_gives_infinity(student):
    verify_extreme(student, WITH_ZEROS, [0, 1, 2, 2], [1, 2, 2, 0], [0.7, 0.6, 0.1, 0.55])
    verify_extreme(student, WITH_ZEROS, [0, 1, 1, 2], [1, 1, 2, 0], [0.7, 0, 0.6, 0.55])
    verify_extreme(student, WITH_TINY, [0, 2], [2, 0], [1e-30, 0.55])
    verify_extreme(student, WITH_TINY, [1] * 20, [1] * 20, [1e-25] * 20)


def test_any_table_and_any_number_of_pairs_work(student, draw):
    size, count = draw.sizes(2, 33, 60)
    pairs = list(zip(*draw.integers(0, size, 2, count).tolist(), strict=True))
    probs, chances = common.drawn_table(draw, size, pairs)
    verify(student, probs, pairs, chances)


def test_every_pair_of_a_long_list_has_the_same_weight(student):
    # The last pairs cost most, so it shows if a short final batch is dropped or overweighted.
    chances = [0.65] * 1024 + [0.05] * 7
    call = verify_extreme(student, TABLE, [0] * 1031, [1] * 1024 + [0] * 7, chances)
    exact = -torch.tensor(chances, dtype=torch.float64).log().mean().item()
    if abs(float(call.value) / exact - 1) > CAREFUL_SUM_ERROR:
        student.note(DRIFT)

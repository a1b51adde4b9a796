"""What the two tasks that score pairs share.

A case states the `chances` of its pairs, in order. Symptoms get their logs as `logs`.
"""

import math
import re

import torch
import torch.nn.functional as F

from autograder.authoring import Mistake, losses, mistake

# No two cells are alike, so each wrong choice of pairs gives a total of its own.
TABLE = torch.tensor([[0.05, 0.65, 0.3], [0.15, 0.25, 0.6], [0.55, 0.35, 0.1]])
WITH_ZEROS = torch.tensor([[0.0, 0.7, 0.3], [0.4, 0.0, 0.6], [0.55, 0.35, 0.1]])
WITH_TINY = torch.tensor([[0.2, 0.8, 1e-30], [0.4, 1e-25, 0.6], [0.55, 0.35, 0.1]])


def drawn_table(draw, size, pairs):
    """A table, and the chances of the pairs. Those come first, and the rows are filled up to 1."""
    chance = {pair: draw.random.uniform(0.002, 0.05) for pair in pairs}
    chosen = torch.zeros(size, size)
    for pair in chance:
        chosen[pair] = chance[pair]
    rest = F.normalize(draw.uniform(0.05, 1, size, size) * (chosen == 0), p=1)
    return chosen + rest * (1 - chosen.sum(1)[:, None]), [chance[pair] for pair in pairs]


def once_each(logs, pairs):
    return torch.stack(list(dict(zip(pairs, logs, strict=True)).values()))


ONE_PAIR = Mistake(
    "one-pair-scored",
    "Only the first or the last pair counted. Every pair has to add to the total. Look for a "
    "`return` inside your loop, or a total that is overwritten in each iteration instead of "
    "accumulated.",
)
REPEATS_DROPPED = Mistake(
    "repeated-pair-scored-once",
    "A pair that occurs several times was scored only once. The model has to predict it each time, "
    "so each occurrence counts. Sets, dictionaries and indexed assignments all merge duplicates.",
)


@mistake
def zero_times_infinity(got):
    """The result is nan when the table holds a 0. The log of that element is minus infinity, and
    even multiplying it by 0 gives nan. Select only the elements of your pairs, so that the others
    are not part of the computation."""
    return math.isnan(got)


@mistake
def product_underflows(got, logs):
    """No pair here is impossible, yet the result says that one is. The product of many small
    probabilities underflows to 0, and its log is then infinite. Look at whether you take logs
    before or after you combine the pairs."""
    return -math.inf < logs.sum() < -100 and math.isinf(got)


@mistake
def impossible_pair_hidden(got, expected):
    """A pair has probability 0, yet the result is finite, so that pair was skipped or given some
    other value. If the data has probability 0, its log-likelihood is minus infinity. Look for a
    special case for zeros."""
    return math.isinf(expected) and math.isfinite(got)


def expect_extreme(call, chances, combine):
    """For a zero in the table, or a tiny product. `combine` makes the result of the logs."""
    logs = torch.tensor(chances, dtype=torch.float64).log()
    expected = combine(logs).item()
    call.given(logs=logs).expect(
        expected,
        {losses.EPSILON_IN_LOG: losses.with_epsilon(logs, combine)},
        [zero_times_infinity, product_underflows],
        {losses.LOSS_SIGN: -expected},
        impossible_pair_hidden,
    )


@mistake
def math_log_of_zero(error):
    """`math.log` was given 0, and it raises an error for that. An impossible pair is a case that
    the docstring covers: its log is minus infinity. Treat it separately, or use a log that accepts
    0."""
    pattern = "math domain error|expected a positive input"
    return error.kind == "ValueError" and re.search(pattern, error.message)


@mistake(product_underflows)
def log_of_underflow(error, probs):
    return probs.min() > 0 and math_log_of_zero.symptom(error)


LOG_ERRORS = [log_of_underflow, math_log_of_zero]

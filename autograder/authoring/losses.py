"""Mistakes in log-likelihoods, softmax and cross-entropy.

Each `*_symptoms` function returns a symptom table for `expect`. Add a task's symptoms with `|`.
The symptoms are distinguishable on inputs with at least three rows, a different number of columns,
non-uniform probabilities, and targets that are neither all equal nor uniform over the columns.
"""

import math
import re
from collections.abc import Callable
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor

from autograder.assertions.generic_diagnosis import collect_dimension_sizes
from autograder.authoring import Call, ExceptionReport, Mistake, close, mistake, one_of

__all__ = [
    "EPSILONS",
    "EPSILON_IN_LOG",
    "EXP_TWICE",
    "LIKELIEST_SCORED",
    "LOG_AFTER_SOFTMAX",
    "LOG_BASE",
    "LOG_MISSING",
    "LOG_TOO_LATE",
    "LOSS_ERRORS",
    "LOSS_SIGN",
    "MEAN_FOR_SUM",
    "NOT_REDUCED",
    "PAIR_REVERSED",
    "ROWS_ASSUMED",
    "ROW_BY_POSITION",
    "ROW_VALUES_MISALIGNED",
    "SHIFT_DOWN_BATCH",
    "SOFTMAX_DOWN_BATCH",
    "SOFTMAX_MISSING",
    "SOFTMAX_OVER_ALL",
    "SOFTMAX_TWICE",
    "SUM_FOR_MEAN",
    "WHOLE_COLUMNS",
    "WHOLE_ROWS",
    "WRONG_COUNT",
    "cross_entropy_symptoms",
    "in_another_base",
    "log_likelihood_symptoms",
    "max_gives_a_pair",
    "nll_symptoms",
    "normalising_symptoms",
    "rows_met_columns",
    "with_epsilon",
]

SUM_FOR_MEAN = Mistake(
    "sum-for-mean",
    "The losses of the examples were summed but not averaged. A sum grows with the amount of data, "
    "so it cannot be compared from one batch to the next. Look at how you reduce them to one "
    "number.",
)
MEAN_FOR_SUM = Mistake(
    "mean-for-sum",
    "The log-probabilities were averaged, but their sum is expected. A likelihood is the product "
    "of all the probabilities, and the log of a product is the sum of the logs.",
)
WRONG_COUNT = Mistake(
    "mean-wrong-count",
    "The correct terms were summed, but the sum was not divided by the number of terms. Each "
    "example gives exactly one term. Check which size you divide by, or the shape of the tensor "
    "whose mean you take.",
)
NOT_REDUCED = Mistake(
    "loss-not-reduced",
    "The result holds a value for each example, but a single number is expected. The final "
    "reduction, which combines them, is missing.",
)
LOSS_SIGN = Mistake(
    "loss-sign",
    "The result has the correct magnitude but the wrong sign. The log of a probability is never "
    "positive, so a log-likelihood is at most 0, while a loss is its negative and at least 0. "
    "Check which of the two the docstring asks for.",
)
LOG_BASE = Mistake(
    "log-base",
    "The logs were taken to base 2 or 10, which scales every value by a constant. Logs are "
    "always natural here: to base e, the inverse of `exp`.",
)
LOG_MISSING = Mistake(
    "log-missing",
    "The result was computed from the probabilities themselves, with no log. The log turns a "
    "product into a sum, and gives a confident wrong prediction a large loss. Check that what you "
    "combine are log-probabilities.",
)
LOG_TOO_LATE = Mistake(
    "log-after-reducing",
    "The probabilities were averaged or summed first, and the log was taken of that. The log of a "
    "sum is not the sum of the logs: each probability needs its own log before they are combined.",
)
WHOLE_COLUMNS = Mistake(
    "whole-columns-picked",
    "Every example was scored against every example's target, not just its own. Indexing with the "
    "targets alone selects whole columns, an (n, n) matrix, but you need one element from each "
    "row. Print the shape of what you select: it should hold n numbers.",
)
WHOLE_ROWS = Mistake(
    "targets-ignored",
    "Every element of each row was scored, so the targets made no difference. An example's loss "
    "uses only the probability of its target token. Print the shape of what you select: it should "
    "hold one number for each example.",
)
LIKELIEST_SCORED = Mistake(
    "likeliest-scored",
    "Each row was scored by its most likely token, not by its target. That measures how confident "
    "the model is, not whether it is correct. Look at how you select the element of each row.",
)
PAIR_REVERSED = Mistake(
    "pair-reversed",
    "Each bigram was looked up with its indices swapped. The first token is the row index, and the "
    "token that follows it is the column index.",
)
ROW_BY_POSITION = Mistake(
    "row-by-position",
    "Bigram number i was looked up in row i of the table. This table has a row for each token, not "
    "for each bigram: the row index is the id of the bigram's first token.",
)
ROWS_ASSUMED = Mistake(
    "batch-size-assumed",
    "The code assumes a fixed batch size, such as the lecture's 32, but this call has a different "
    "one. A batch can be of any size, so take the number from the arguments.",
)
EPSILON_IN_LOG = Mistake(
    "epsilon-in-log",
    "A small number (an epsilon) was added to the probabilities, or used as their lower bound, "
    "before the log. That hides an infinity, but it also limits the loss of an unlikely token, so "
    "the value is wrong exactly where the model is worst. The result must be accurate however "
    "small the probability is.",
)
SOFTMAX_TWICE = Mistake(
    "softmax-twice",
    "Softmax was applied twice: probabilities were passed to a function that expects logits and "
    "normalizes them itself, as cross-entropy and log-softmax do. The second pass flattens the "
    "distribution, so no prediction can be confident. Check what input each function expects.",
)
EXP_TWICE = Mistake(
    "exp-twice",
    "The logits were exponentiated, and then passed to a function that exponentiates them again. "
    "Softmax, log-softmax and cross-entropy all take the raw logits.",
)
SOFTMAX_MISSING = Mistake(
    "softmax-missing",
    "The raw logits were used as if they were log-probabilities. They become those only once each "
    "row is normalized, and `nll_loss` does not do that: it only selects, negates and averages.",
)
SOFTMAX_DOWN_BATCH = Mistake(
    "softmax-down-batch",
    "The exponentials were summed over the batch dimension, so the examples were normalized "
    "together. The token probabilities of one example must sum to 1, and they lie along the last "
    "dimension. Check which dimension you specify.",
)
SOFTMAX_OVER_ALL = Mistake(
    "softmax-over-everything",
    "The exponentials of the whole tensor were summed into one total. Each row is a distribution "
    "of its own and needs its own total. A sum that is given no dimension reduces all dimensions.",
)
LOG_AFTER_SOFTMAX = Mistake(
    "log-after-softmax",
    "The result is infinite, or inexact, exactly where a probability is too small for floating "
    "point. That happens when the probability is computed first and its log afterwards: by then it "
    "has underflowed to 0. Stay in log space from the logits onward.",
)
SHIFT_DOWN_BATCH = Mistake(
    "maximum-down-batch",
    "The maximum was taken over the batch dimension, which gives one for each column. A shift "
    "leaves softmax unchanged only if it is the same for all the logits of a row. Check which "
    "dimension you specify.",
)
ROW_VALUES_MISALIGNED = Mistake(
    "row-values-misaligned",
    "One value for each row, such as its maximum or its total, was aligned with the columns. "
    "Broadcasting treats shape (n,) as a row, so to act on the rows of a matrix it must be a "
    "column, (n, 1). Check where you keep the reduced dimension and where you drop it.",
)

# Values that students add or clamp to: powers of ten, and the limits of float32 and float64.
EPSILONS = [
    *(10.0**-exponent for exponent in (*range(3, 46), 50, 100, 200, 300)),
    torch.finfo(torch.float32).eps,
    torch.finfo(torch.float32).tiny,
    torch.finfo(torch.float64).eps,
    torch.finfo(torch.float64).tiny,
]
# In float32, exp(-loss) underflows to 0 for a larger loss.
_UNDERFLOW_LOSS = 104


def _return_unchanged(tensor: Tensor) -> Tensor:
    return tensor


def _compute_negative_mean(tensor: Tensor) -> Tensor:
    return -tensor.mean()


def in_another_base(expected: Tensor | float) -> Callable[[Any], bool]:
    """Return a predicate for a result that is `expected` with logarithms to base 2 or 10."""

    def uses_other_base(got: Any) -> bool:
        return close(got, expected / math.log(2)) or close(got, expected / math.log(10))

    return uses_other_base


def with_epsilon(
    log_probs: Tensor, combine: Callable[[Tensor], Any] = _return_unchanged
) -> Callable[[Any], bool]:
    """Return a predicate for `combine(log_probs)` with an epsilon added to or clamping each prob.

    It is reliable only if some probability is 0, or far smaller than any epsilon.
    """

    def uses_epsilon(got: Any) -> bool:
        exact_log_probs = log_probs.detach().double()
        for epsilon in EPSILONS:
            log_epsilon = exact_log_probs.new_tensor(math.log(epsilon))
            for apply_epsilon in (torch.logaddexp, torch.maximum):
                if close(got, combine(apply_epsilon(exact_log_probs, log_epsilon))):
                    return True
        return False

    return uses_epsilon


def log_likelihood_symptoms(log_probs: Tensor) -> dict[Mistake, Any]:
    """Return the symptoms for a result that should be the sum of `log_probs`, of shape (n,)."""
    total = log_probs.sum()
    probs = log_probs.exp()
    results_without_log = [probs.sum()]
    # A product near 0 is ambiguous: a guard against log(0) may return 0 too.
    if probs.prod() > 1e-3:
        results_without_log.append(probs.prod())
    return {
        LOSS_SIGN: -total,
        MEAN_FOR_SUM: one_of(log_probs.mean(), -log_probs.mean()),
        NOT_REDUCED: log_probs,
        LOG_BASE: in_another_base(total),
        LOG_MISSING: one_of(*results_without_log),
        LOG_TOO_LATE: probs.sum().log(),
        EPSILON_IN_LOG: with_epsilon(log_probs, torch.sum),
    }


def nll_symptoms(log_probs: Tensor, targets: Tensor) -> dict[Mistake, Any]:
    """Return the symptoms for the mean negative log-likelihood of (n, K) `log_probs`."""
    log_probs = log_probs.detach().double()
    losses = F.nll_loss(log_probs, targets, reduction="none")
    total_loss = losses.sum()
    mean_loss = losses.mean()
    probs = (-losses).exp()
    row_count, column_count = log_probs.shape

    def takes_log_after_reducing(got: Any) -> bool:
        return one_of(-probs.mean().log(), -probs.sum().log() / row_count)(got)

    def scores_whole_columns(got: Any) -> bool:
        pair_losses = -log_probs.index_select(1, targets)
        return one_of(pair_losses.mean(), pair_losses.sum() / row_count, pair_losses.sum())(got)

    def scores_whole_rows(got: Any) -> bool:
        return one_of(-log_probs.mean(), -log_probs.sum() / row_count)(got)

    def compute_argmax_loss(_got: Any) -> Tensor:
        return -log_probs.amax(1).mean()

    def divides_by_wrong_count(got: Any) -> bool:
        wrong_counts = column_count, row_count * column_count, row_count - 1, row_count + 1
        return any(close(got, total_loss / count) for count in wrong_counts)

    return {
        LOSS_SIGN: -mean_loss,
        SUM_FOR_MEAN: one_of(total_loss, -total_loss),
        NOT_REDUCED: one_of(losses, -losses, losses[:, None]),
        LOG_BASE: in_another_base(mean_loss),
        LOG_MISSING: one_of(probs.mean(), -probs.mean()),
        LOG_TOO_LATE: takes_log_after_reducing,
        WHOLE_COLUMNS: scores_whole_columns,
        WHOLE_ROWS: scores_whole_rows,
        LIKELIEST_SCORED: compute_argmax_loss,
        ROWS_ASSUMED: total_loss / 32,
        WRONG_COUNT: divides_by_wrong_count,
        EPSILON_IN_LOG: with_epsilon(-losses, _compute_negative_mean),
    }


def normalising_symptoms(
    logits: Tensor, finish: Callable[[Tensor], Any] = _return_unchanged
) -> dict[Mistake, Any]:
    """Return the symptoms for `finish` of the log-softmax of `logits` over the last dimension."""
    logits = logits.detach().double()
    return {
        SOFTMAX_DOWN_BATCH: lambda _: finish(F.log_softmax(logits, 0)),
        SOFTMAX_OVER_ALL: lambda _: finish(F.log_softmax(logits.flatten(), 0).view_as(logits)),
        SOFTMAX_TWICE: lambda _: finish(F.log_softmax(F.softmax(logits, -1), -1)),
        EXP_TWICE: lambda _: finish(F.log_softmax(torch.exp(logits), -1)),
    }


def cross_entropy_symptoms(logits: Tensor, targets: Tensor) -> dict[Mistake, Any]:
    """Return the symptoms for the mean cross-entropy of (n, K) `logits` without padding rows."""
    logits = logits.detach().double()
    log_probs = F.log_softmax(logits, 1)

    def compute_loss(scores: Tensor) -> Tensor:
        return F.nll_loss(scores, targets)

    def has_underflowed(got: Any) -> bool:
        max_loss = F.nll_loss(log_probs, targets, reduction="none").max().item()
        return max_loss > _UNDERFLOW_LOSS and close(got, math.inf)

    return {
        **nll_symptoms(log_probs, targets),
        **normalising_symptoms(logits, compute_loss),
        SOFTMAX_MISSING: lambda _: compute_loss(logits),
        LOG_AFTER_SOFTMAX: has_underflowed,
    }


def _hard_codes_row_count(call: Call) -> bool:
    """Return whether the call's error comes from a literal number of rows in the student's code."""
    error = call.error
    if error is None or not re.search("shape|size|out of bounds", error.message, re.IGNORECASE):
        return False
    indexes_with_literal_range = re.search(r"\[\s*(torch\.a)?range\((0, *)?\d+\)", error.code)
    if indexes_with_literal_range:
        return True
    sizes = collect_dimension_sizes(call.arguments)
    for value in call.arguments.values():
        if isinstance(value, int):
            sizes.add(value)
    # 32 is the lecture's batch size.
    return 32 not in sizes and bool(re.search(r"\b32\b", error.message))


# Pass this as a task's `errors`.
LOSS_ERRORS = {ROWS_ASSUMED: _hard_codes_row_count}


def rows_met_columns(call: Call, rows: int, columns: int) -> bool:
    """Return whether the call's error comes from broadcasting (rows,) against (rows, columns)."""
    error = call.error
    mismatch_pattern = (
        rf"\({columns}\) must match the size of tensor b \({rows}\) at non-singleton dimension 1"
    )
    if error is None or not re.search(mismatch_pattern, error.message):
        return False
    subtracts_or_divides = re.search("[-/]|sub|div", error.code)
    operand_is_targets = re.search(r"[-*] *(ys|targets)\b(?!\[)", error.code)
    return bool(subtracts_or_divides) and not operand_is_targets


@mistake
def max_gives_a_pair(error: ExceptionReport) -> bool:
    """Given a dimension, `max` returns a tuple: the largest values, and their indices. This line
    uses the tuple as if it were a tensor. You need only the values."""
    return "torch.return_types.max" in error.message

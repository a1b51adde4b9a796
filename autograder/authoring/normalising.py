"""Mistakes in normalizing and smoothing a table of counts. Each task supplies the symptoms."""

import torch
from torch import Tensor

from autograder.authoring import Mistake

__all__ = [
    "GRAND_TOTAL",
    "KEEPDIM_MISSING",
    "K_IGNORED",
    "K_TRUNCATED",
    "NOT_THE_TOTAL",
    "ONLY_ZEROS_SMOOTHED",
    "SMOOTHED_TOO_LATE",
    "TOTAL_GUARDED",
    "TWO_DIMENSIONS_ASSUMED",
    "WRONG_AXIS",
    "totals_along",
]

KEEPDIM_MISSING = Mistake(
    "keepdim-missing",
    "The totals were aligned with the wrong dimension. Without `keepdim` a sum drops the dimension "
    "that it reduces, and broadcasting aligns shapes from the right: row totals of shape (R,) act "
    "as a row, (1, R), so column j is divided by the total of row j. Dividing rows needs a column, "
    "(R, 1).",
)
WRONG_AXIS = Mistake(
    "wrong-axis",
    "The totals were taken along the wrong dimension. `dim` is the dimension that a sum reduces "
    "and removes: the sum of one row runs across its columns. Check which one your sum is given.",
)
GRAND_TOTAL = Mistake(
    "grand-total",
    "Everything was divided by the total of the whole table, so it sums to 1 as a whole. Each "
    "row is a distribution of its own, and needs its own total.",
)
NOT_THE_TOTAL = Mistake(
    "divisor-not-the-total",
    "The values were divided by their Euclidean (L2) norm, their maximum, their mean or their "
    "count. Only dividing by their total makes them sum to 1. If you use `F.normalize`, read what "
    "it divides by by default.",
)
TOTAL_GUARDED = Mistake(
    "total-guarded",
    "The values were divided by slightly more than their total, so they sum to less than 1. An "
    "added epsilon or a lower bound does that, and the error is large when the total is small. The "
    "totals here are positive, so the division needs no guard.",
)
TWO_DIMENSIONS_ASSUMED = Mistake(
    "two-dimensions-assumed",
    "The code works on a tensor with two dimensions, but not on this one, which has a different "
    "number. Look for a step that assumes rows and columns: an unpacked shape, a transpose, a "
    "nested loop or a fixed reshape.",
)

K_IGNORED = Mistake(
    "k-ignored",
    "The result is that of adding nothing, or of adding 1, but not of adding this `k`. The caller "
    "chooses how much to smooth, and 0 or a fraction is valid. Follow `k` through your code, and "
    "check that the table you divide is the one it was added to.",
)
ONLY_ZEROS_SMOOTHED = Mistake(
    "only-zeros-smoothed",
    "Only the zero or small counts were increased. An unseen bigram can then look as likely as one "
    "that was seen, or more so. Add-k smoothing adds to every count, whatever its value.",
)
SMOOTHED_TOO_LATE = Mistake(
    "smoothed-after-dividing",
    "`k` was added to the probabilities, after the division. It is a pseudocount, so it must be "
    "added to the counts. Check the order of your two steps.",
)
K_TRUNCATED = Mistake(
    "k-truncated",
    "The fractional part of `k` was lost. That happens when it is converted to an integer, or "
    "stored in an integer tensor, such as one with the dtype of the counts.",
)


def totals_along(table: Tensor, dim: int | tuple[int, ...] | None) -> Tensor:
    """Return the float64 sums of the non-negative `table` along `dim`, keeping that dimension."""
    # Students receive this module, so it uses the 1-norm instead of the tasks' own expression.
    totals: Tensor = torch.linalg.vector_norm(table.double(), 1, dim, keepdim=True)
    return totals

"""What the three tasks that divide by totals share. `cells` is the table to divide, along `dim`."""

import math

import torch

from autograder.authoring import close, mistake, normalising
from autograder.authoring.normalising import totals_along


def comes_from(got, cells, *divisors):
    """Whether multiplying back by one of these divisors restores the cells."""
    return got.shape == cells.shape and any(close(got * each, cells, atol=0) for each in divisors)


def are_shares(got, cells, dim):
    """Whether `got` is in proportion to the cells, and sums to 1 wherever they are not all 0."""
    totals = totals_along(cells, dim)
    return comes_from(got, cells, totals) and close(totals_along(got, dim), totals.sign())


def other_dims(cells, dim):
    return [other for other in range(cells.dim()) if other != dim % cells.dim()]


@mistake
def not_normalised(cells):
    """Nothing was divided: these are still counts. Dividing makes a new tensor and leaves the old
    one unchanged, so check that there is a division and that you return its result."""
    return cells


@mistake
def integer_division(expected):
    """The probabilities were rounded down to integers, which leaves almost nothing but zeros. `//`
    does that, and so does storing the result in a tensor of integers, such as one with the dtype of
    the counts."""
    return expected.floor()


@mistake(normalising.WRONG_AXIS)
def wrong_axis(got, cells, dim):
    for other in other_dims(cells, dim):
        yield are_shares(got, cells, other)
    for other in other_dims(cells, dim):
        yield cells / totals_along(cells, other).squeeze(other)


@mistake(normalising.KEEPDIM_MISSING)
def keepdim_missing(got, cells, dim):
    totals = totals_along(cells, dim)
    moved = [totals.squeeze(dim), *(totals.movedim(dim, each) for each in other_dims(cells, dim))]
    return comes_from(got, cells, *(each for each in moved if each.shape != totals.shape))


@mistake(normalising.GRAND_TOTAL)
def grand_total(got, cells):
    return comes_from(got, cells, cells.sum())


@mistake(normalising.NOT_THE_TOTAL)
def divisor_not_the_total(got, cells, dim):
    norms = [cells.norm(order, dim, keepdim=True) for order in (2, torch.inf)]
    return comes_from(got, cells, *norms, cells.mean(dim, keepdim=True), cells.shape[dim])


@mistake
def softmax_of_counts(cells, dim):
    """This is the softmax of the counts. It sums to 1, but takes exponentials first, so twice the
    count no longer means twice the probability. Counts only have to be divided by their total."""
    return cells.softmax(dim)


@mistake
def division_upside_down(expected):
    """The totals were divided by the counts. A probability is a count divided by the total, so it
    never exceeds 1. Check the order of your division."""
    return expected.reciprocal()


@mistake
def smoothed_unasked(got, cells, dim):
    """1 was added to every count before the division. That is smoothing, which is a separate task.
    Here a count of zero must give a probability of zero."""
    return are_shares(got, cells + 1, dim)


@mistake(normalising.TOTAL_GUARDED)
def total_guarded(got, expected, cells, dim):
    sums, totals = totals_along(got, dim), totals_along(cells, dim)
    short = (sums < 1.0001).all() and (sums < 0.9999).any()
    slightly = ((1 - sums) * totals < 1e-2).all() or (totals < 1).any()
    return short and slightly and are_shares(expected, got.double(), dim)


DIVISION_MISTAKES = [
    [not_normalised, integer_division, wrong_axis, keepdim_missing, grand_total],
    [divisor_not_the_total, softmax_of_counts, division_upside_down, smoothed_unasked],
    total_guarded,
]


def expect_shares(call, shares, cells, dim, mistakes):
    call.given(cells=cells.double(), dim=dim)
    call.expect(torch.as_tensor(shares, dtype=torch.float64), mistakes)


def drawn_case(draw, shape, dim, unit):
    """A table of multiples of `unit`, and the shares that it was made from.

    Each line along `dim` is a whole, cut into parts at random and then scaled by its own factor.
    """
    whole, others = 61, list(shape)
    length = others.pop(dim)
    cuts = [draw.random.sample(range(1, whole), length - 1) for _ in range(math.prod(others))]
    parts = torch.tensor([[0, *sorted(each), whole] for each in cuts]).diff().view(*others, length)
    table = parts * draw.integers(1, 6, *others, 1) * unit
    return table.movedim(-1, dim).contiguous(), parts.movedim(-1, dim).double() / whole

import torch

from autograder.authoring import mistake, normalising, task
from autograder.authoring.normalising import totals_along

from .common import DIVISION_MISTAKES, are_shares, drawn_case, expect_shares

pytestmark = task("smooth")


@mistake(normalising.K_IGNORED)
def k_ignored(got, counts):
    return are_shares(got, counts.double(), 1) or are_shares(got, counts + 1.0, 1)


@mistake
def k_not_in_total(cells, counts):
    """`k` was added to the elements, but they were divided by the old totals, so the rows sum to
    more than 1. The pseudocounts are part of the total too. Look at when you compute the totals."""
    return cells / totals_along(counts, 1)


@mistake
def k_miscounted_in_total(cells, counts, k):
    """The elements grew by `k`, but the totals grew by the wrong amount, so the rows do not sum to
    1. A row's total gains `k` once for each element in that row, and a table need not be square or
    have 27 columns."""
    rows, columns = counts.shape
    for extra in (k, k * rows, k * rows * columns, columns, 27 * k):
        yield cells / (totals_along(counts, 1) + extra)


@mistake
def k_only_in_total(cells, counts, k):
    """The totals grew but the elements did not, so the rows sum to less than 1 and an unseen pair
    still has probability 0. Check which table is the numerator."""
    yield counts / totals_along(cells, 1)
    yield counts / (totals_along(counts, 1) + k)


@mistake(normalising.ONLY_ZEROS_SMOOTHED)
def only_zeros_smoothed(got, counts, k):
    for raised in (counts.double().masked_fill(counts == 0, k), counts.double().clamp(min=k)):
        yield are_shares(got, raised, 1)


@mistake(normalising.SMOOTHED_TOO_LATE)
def smoothed_after_dividing(got, counts, k):
    yield are_shares(got - k, counts.double(), 1)
    # Adding k to a row's shares is like adding k times its total to its counts.
    totals = totals_along(counts, 1)
    yield are_shares(got, counts + k * totals.masked_fill(totals == 0, 1), 1)


@mistake
def only_k_divided(cells, counts, k):
    """Only `k` was divided by the totals, and the counts were added to that undivided. Division has
    higher precedence than addition, so check your parentheses."""
    yield from (counts + k / totals_along(each, 1) for each in (counts, cells) if k)


@mistake(normalising.K_TRUNCATED)
def k_truncated(got, counts, k):
    return are_shares(got, counts.double() + int(k), 1)


MISTAKES = [
    [k_ignored, k_not_in_total, k_miscounted_in_total, k_only_in_total, only_zeros_smoothed],
    [smoothed_after_dividing, only_k_divided, k_truncated, DIVISION_MISTAKES],
]


def verify(student, counts, k, shares, mistakes=MISTAKES):
    expect_shares(student(counts, k), shares, counts.double().add(k), 1, mistakes)


def test_every_cell_and_every_total_grows(student):
    verify(student, torch.tensor([[0.0, 4], [1, 11]]), 3, [[0.3, 0.7], [4 / 18, 14 / 18]])


def test_k_may_be_a_fraction(student):
    shares = [[5 / 21, 9 / 21, 7 / 21], [15 / 31, 5 / 31, 11 / 31]]
    verify(student, torch.tensor([[0, 2, 1], [5, 0, 3]]), 2.5, shares)


def test_k_may_be_zero(student):
    verify(student, torch.tensor([[0, 2, 1], [5, 0, 3]]), 0, [[0, 2 / 3, 1 / 3], [5 / 8, 0, 3 / 8]])


def test_any_table_works(student, draw):
    # The smoothed table comes first, and the counts are what is left without k.
    rows, columns = draw.sizes(2, 3)
    k = draw.random.uniform(0.01, 0.2)
    cells, shares = drawn_case(draw, (rows, columns), 1, unit=k)
    cells[1], shares[1] = k, 1 / columns
    verify(student, cells - k, k, shares)
    for shape, k in [((1, rows), draw.random.uniform(2.1, 9.9)), ((columns, rows), 2)]:
        cells, shares = drawn_case(draw, shape, 1, unit=k)
        verify(student, cells - k, k, shares)


def test_a_tiny_k_fills_an_empty_row(student):
    verify(student, torch.tensor([[0, 0], [6, 4]]), 1e-6, [[0.5, 0.5], [0.6, 0.4]])


def test_a_k_of_zero_adds_nothing_to_a_tiny_row(student):
    verify(student, torch.tensor([[0, 4e-6], [6, 4]]), 0, [[0, 1], [0.6, 0.4]], DIVISION_MISTAKES)

import torch

from autograder.authoring import task

from .common import DIVISION_MISTAKES, drawn_case, expect_shares

pytestmark = task("normalize_rows")


def verify(student, counts, shares):
    expect_shares(student(counts), shares, counts, 1, DIVISION_MISTAKES)


def test_each_row_is_divided_by_its_own_total(student):
    verify(student, torch.tensor([[1.0, 3], [6, 4]]), [[0.25, 0.75], [0.6, 0.4]])


def test_counts_may_be_integers(student):
    verify(student, torch.tensor([[1, 0, 2], [0, 7, 0]]), [[1 / 3, 0, 2 / 3], [0, 1, 0]])


def test_any_table_works(student, draw):
    rows, columns = draw.sizes(2)
    verify(student, *drawn_case(draw, (rows, columns), 1, unit=7))
    verify(student, *drawn_case(draw, (1, columns), 1, unit=0.03))
    verify(student, draw.uniform(0.1, 9, rows, 1), [[1]] * rows)


def test_a_total_may_be_tiny(student):
    verify(student, torch.tensor([[1e-6, 3e-6], [6, 4]]), [[0.25, 0.75], [0.6, 0.4]])

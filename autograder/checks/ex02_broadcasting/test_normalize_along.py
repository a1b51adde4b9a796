import torch

from autograder.authoring import mistake, normalising, task

from .common import DIVISION_MISTAKES, are_shares, drawn_case, expect_shares, wrong_axis


# Rows come first, then columns, then other ranks and negative dims. So each of these symptoms can
# count on the cases before it having passed.
@mistake
def dim_ignored(got, cells, dim):
    """The rows were normalized, although `dim` asks for the columns. Here the caller chooses the
    dimension, so the totals must be taken along the `dim` that is passed in."""
    return (dim, cells.dim()) == (0, 2) and are_shares(got, cells, 1)


@mistake(normalising.TWO_DIMENSIONS_ASSUMED)
def two_dimensions_assumed(error, table):
    return table.dim() != 2 and error.kind in ("RuntimeError", "IndexError", "ValueError")


@mistake
def negative_dim(error, dim):
    """The code works for a `dim` of 0 or more, but not for a negative one. Those count from the
    end: -1 is the last dimension and -2 the one before. Torch understands them already, so look at
    where you compare `dim` or compute with it."""
    return dim < 0 and error.kind != "TimeLimit"


pytestmark = task("normalize_along", errors=[negative_dim, two_dimensions_assumed])


@mistake(negative_dim)
def wrong_axis_from_the_end(got, cells, dim):
    if dim < 0:
        yield from wrong_axis.symptom(got, cells, dim)


def verify(student, table, shares, dim):
    mistakes = dim_ignored, wrong_axis_from_the_end, DIVISION_MISTAKES
    expect_shares(student(table, dim), shares, table, dim, mistakes)


def verify_drawn(student, draw, shape, dim, unit=0.03):
    verify(student, *drawn_case(draw, shape, dim, unit), dim)


BY_ROW, BY_COLUMN = [[1 / 4, 3 / 4], [6 / 10, 4 / 10]], [[1 / 7, 3 / 7], [6 / 7, 4 / 7]]


def test_a_table_is_normalised_either_way(student):
    verify(student, torch.tensor([[1.0, 3], [6, 4]]), BY_ROW, 1)
    verify(student, torch.tensor([[1, 3], [6, 4]]), BY_COLUMN, 0)


def test_any_rank_works(student, draw):
    # On a cube, a mix-up of dimensions gives values that show it, and no error.
    cube = torch.arange(1.0, 9).view(2, 2, 2) ** 2
    verify(student, cube, cube / torch.tensor([[[10, 20]], [[74, 100]]]), 1)
    verify(student, cube, cube / torch.tensor([[[5], [25]], [[61], [113]]]), 2)
    first, second, third = draw.sizes(3, 2, 5)
    verify_drawn(student, draw, (first, second, third), 0)
    verify_drawn(student, draw, (first, 1, second, third), 2, unit=1)
    verify_drawn(student, draw, (first,), 0)


def test_a_negative_dim_counts_from_the_end(student, draw):
    verify(student, torch.tensor([[1.0, 3], [6, 4]]), BY_COLUMN, -2)
    for dim in (-1, -2):
        verify_drawn(student, draw, draw.sizes(3, 2, 5), dim)


def test_a_total_may_be_tiny(student):
    verify(student, torch.tensor([[1e-6, 3e-6], [6, 4]]), BY_ROW, 1)

import torch

from autograder.authoring import close, mistake, normalising, task

pytestmark = task("row_totals")


@mistake
def totals_not_a_column(got, expected):
    """The totals are right, but they are not a column vector. A sum removes the dimension that it
    reduces unless you ask to keep it, and totals of shape (R,) or (1, R) broadcast as a row. Read
    about `keepdim`."""
    return close(got.flatten(), expected.flatten())


@mistake(normalising.WRONG_AXIS)
def wrong_axis(got, table):
    return close(got.flatten(), table.sum(0))


@mistake
def table_summed_whole(expected):
    """The whole table was summed to a scalar. A sum reduces every dimension unless you name one,
    and here each row needs a total of its own."""
    return expected.sum()


@mistake
def rows_averaged(expected, table):
    """These are the means of the rows, not their totals. This task needs no division."""
    return expected / table.shape[1]


@mistake
def fractions_lost(got, table):
    """The totals are whole numbers, although the table holds fractions. Look for a conversion to
    integers, or an integer tensor that you write the totals into."""
    return table.double().frac().any() and not got.double().frac().any()


MISTAKES = [totals_not_a_column, wrong_axis, table_summed_whole, rows_averaged, fractions_lost]


def verify(student, table, totals):
    # With one row or one column, several wrong sums agree, so a fit proves none of them.
    mistakes = [] if 1 in table.shape else MISTAKES
    student(table).expect(torch.as_tensor(totals).double(), mistakes, any_dtype=True)


def test_the_totals_form_a_column(student):
    verify(student, torch.tensor([[1.0, 2, 6], [4, 0, 8]]), [[9], [12]])


def test_any_table_works(student, draw):
    rows, columns = draw.sizes(2)
    # The running totals come first, and the cells are the steps between them.
    for running in (draw.normal(rows, columns), draw.integers(0, 2000, columns, columns)):
        verify(student, running.diff(prepend=0 * running[:, :1]), running[:, -1:])


def test_one_row_or_one_column_is_enough(student):
    verify(student, torch.tensor([[3, 1, 4]]), [[8]])
    verify(student, torch.tensor([[3], [1], [4]]), [[3], [1], [4]])

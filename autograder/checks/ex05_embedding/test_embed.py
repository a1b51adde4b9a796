import torch
import torch.nn.functional as F

from autograder.authoring import layers, mistake, normalising, task

from .common import has_fixed_size, is_recut, numbered


@mistake
def grid_lost(got, expected):
    """The right rows were selected, but the result does not follow the shape of the ids. The result
    keeps every dimension of `X`, even one of size 1, and gains a last one for the vectors. Look for
    a flatten, a squeeze or a concatenation that is never undone."""
    return is_recut(got, expected)


@mistake
def neighbouring_row(C, X):
    """Each id selected the row next to its own. Ids start at 0, as row indices do, and the marker
    has a row like any other token, so no offset is needed."""
    yield from (F.embedding(X, C.roll(shift, 0)) for shift in (1, -1))


@mistake
def columns_looked_up(C, X):
    """The ids selected columns of the table. Each token's embedding is a row, so the ids index the
    first dimension of `C`."""
    columns = F.embedding(X, C.T)
    yield from (columns, columns.movedim(-1, 0))


@mistake
def other_table(C, X, got, expected):
    """Each id has a vector of its own, but none of them is a row of `C`. A new `nn.Embedding` or
    random tensor is another table, and training it would leave `C` unchanged. Return the rows of
    the argument unmodified."""
    if got.shape != expected.shape:
        return False
    ids, vectors = X.flatten(), got.flatten(0, -2)
    alike = (vectors[:, None] == vectors).all(-1)
    # Whole numbers would more likely be the ids, or their one-hot rows.
    foreign = vectors.frac().all() and not torch.isin(vectors, C).any()
    return bool(foreign) and torch.equal(alike, ids[:, None] == ids)


@mistake(normalising.TWO_DIMENSIONS_ASSUMED)
def fails_beyond_a_grid(error, X):
    # A grid of ids comes first, so by now it has passed.
    return X.dim() != 2 and error.kind in ("RuntimeError", "IndexError", "ValueError", "TypeError")


ERRORS = [has_fixed_size, fails_beyond_a_grid, layers.index_is_not_the_ids, layers.one_hot_integer]
pytestmark = task("embed", gradients=True, errors=ERRORS)


def verify(student, C, X):
    student(C, X).expect(
        F.embedding(X, C.double()),
        [grid_lost, neighbouring_row, columns_looked_up, other_table],
        gradient_symptoms={layers.MARKER_ROW_FROZEN: lambda: F.embedding(X, C, 0)},
    )


def test_each_id_becomes_its_row(student):
    verify(student, numbered(4, 2), torch.tensor([[1, 0, 0], [0, 1, 1]]))


def test_any_table_works(student, draw):
    vocab_size, width, rows, block_size = draw.sizes(4)
    X = draw.integers(0, vocab_size, rows, block_size)
    X[0, 0] = vocab_size - 1
    verify(student, draw.normal(vocab_size, width).requires_grad_(), X)
    verify(student, draw.normal(vocab_size, 1).requires_grad_(), X[:1])


def test_the_ids_may_have_any_shape(student, draw):
    C = draw.normal(40, 3).requires_grad_()
    for shape in [(5,), (2, 1, 4), ()]:
        verify(student, C, draw.integers(0, 40, *shape))

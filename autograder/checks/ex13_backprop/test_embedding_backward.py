import torch
import torch.nn.functional as F

from autograder.authoring import Mistake, layers, mistake, task

from . import common

RANK_ASSUMED = Mistake(
    "ids-rank-assumed",
    "The code works when the ids are a matrix, and not when they have another rank. Their layout "
    "does not matter: each id has one vector, along the last dimension of grad_out.",
)


@mistake(RANK_ASSUMED)
def fails_on_other_ranks(call):
    # The checks on matrices come first, so those have passed.
    return "X" in call.arguments and call.arguments["X"].dim() != 2


ERRORS = [common.needs_autograd, layers.one_hot_integer, fails_on_other_ranks]
pytestmark = task("embedding_backward", without=common.AUTOGRAD, errors=ERRORS)


def right(X, grad_out, vocab_size, **options):
    table = torch.zeros(vocab_size, grad_out.shape[-1])
    return common.by_autograd(lambda C: F.embedding(X, C, **options), [table], grad_out)[0]


@mistake(common.repeated_ids_lose_gradient)
def repeats_lost_within_a_slice(X, grad_out, vocab_size):
    # A loop over the contexts or the positions, with an indexed += for each.
    for dim in range(X.dim() if X.dim() > 1 else 0):
        table = torch.zeros(vocab_size, grad_out.shape[-1])
        for ids, vectors in zip(X.unbind(dim), grad_out.unbind(dim), strict=True):
            table[ids] += vectors
        yield table


@mistake
def every_row_gets_every_vector(expected):
    """Every row of the table holds the sum of all the vectors, whatever their ids. Either the id
    does not affect where you add, or your rows are all one tensor: a list that is repeated with `*`
    holds the same object many times."""
    return expected.sum(0).expand_as(expected)


@mistake
def repeated_ids_averaged(X, grad_out, vocab_size):
    """An id that occurs several times got the mean of its vectors. Each use is a separate path to
    the loss, so a row that is used more has more effect. Recall how gradients combine across
    paths."""
    return right(X, grad_out, vocab_size, scale_grad_by_freq=True)


@mistake
def lookup_ignores_grad_out(X, grad_out, vocab_size):
    """Each row holds how often its id occurs, and grad_out was not used. A lookup's local
    derivative is 1, but the chain rule multiplies that by the gradient of the vector that was
    looked up."""
    return right(X, torch.ones_like(grad_out), vocab_size)


@mistake
def marker_row_skipped(X, grad_out, vocab_size):
    """Row 0 of the table got no gradient. Id 0 is the marker, a token whose vector is learned like
    any other. Do not treat it as padding, or as false in a condition."""
    return right(X, grad_out, vocab_size, padding_idx=0)


@mistake
def ids_and_vectors_mismatched(X, grad_out, vocab_size):
    """The vectors went to the wrong rows: the ids were read down the columns, and the vectors along
    the rows, or the other way round. Look for a transpose that only one of the two went through."""
    yield right(X.mT.reshape_as(X), grad_out, vocab_size)
    yield right(X.reshape_as(X.mT).mT, grad_out, vocab_size)


@mistake
def table_sized_by_ids(X, expected):
    """The table has rows only for the ids of this batch, or up to the highest of them. A gradient
    has its tensor's shape, so a row that was never looked up is there too, and holds zeros."""
    yield from (expected[: int(X.max()) + 1], expected[X.unique()])


def expect_table(student, X, grad_out, vocab_size):
    symptoms = [
        [common.repeated_ids_lose_gradient, repeated_ids_averaged, lookup_ignores_grad_out],
        [marker_row_skipped, ids_and_vectors_mismatched, table_sized_by_ids],
        [repeats_lost_within_a_slice, every_row_gets_every_vector],
        [common.rows_averaged_again, fails_on_other_ranks],
    ]
    call = student(X, grad_out, vocab_size).given(ids=X, vectors=grad_out, rows=len(X))
    expected = right(X, grad_out, vocab_size)
    common.expect_gradient(call, call.value, expected, symptoms)


def random_case(draw, shape):
    vocab_size, width = draw.sizes(2, 5, 8)
    return draw.integers(0, vocab_size, *shape), draw.uniform(-1, 1, *shape, width), vocab_size


def test_a_row_collects_the_gradients_of_all_its_uses(student):
    X = torch.tensor([[0, 0, 3], [0, 3, 1]])
    grad_out = torch.arange(1.0, 25.0).view(2, 3, 4)
    expect_table(student, X, grad_out, 5)


def test_all_sizes_come_from_the_arguments(student, draw):
    expect_table(student, *random_case(draw, draw.sizes(2, 9, 11)))


def test_the_ids_have_any_rank(student, draw):
    for shape in ([11], draw.sizes(3, 2, 4)):
        expect_table(student, *random_case(draw, shape))


def test_sizes_of_one_keep_their_dimensions(student):
    expect_table(student, torch.tensor([[2]]), torch.tensor([[[1.5]]]), 3)


def test_autograd_plays_no_part(student):
    common.expect_no_autograd(student, torch.tensor([[1, 0]]), torch.ones(1, 2, 3), 4)

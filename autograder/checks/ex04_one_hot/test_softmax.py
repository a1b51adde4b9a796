import torch
import torch.nn.functional as F

from autograder.authoring import any_of, close, layers, losses, mistake, normalising, task

from .common import exp_missing


@mistake
def dim_one_for_last(logits):
    """The code normalizes over dimension 1, which is the last one only in a matrix. These logits
    have another number of dimensions. Name the last dimension in a way that works at any rank."""
    return logits.dim() > 2 and F.softmax(logits, 1)


@mistake
def exp_not_normalised(logits, expected):
    """These are the exponentials of the logits. They are positive, like counts, but nothing has
    made them sum to 1. Normalization is the second step of softmax."""
    yield from (logits.exp(), expected / expected.amax(-1, True))


@mistake
def exp_misplaced(logits):
    """The exponentials were divided by a total of the raw logits, or by the exponential of that
    total. For a row to sum to 1, the divisor must be the total of the same numbers that it divides.
    Check the order of the sum and the exponential."""
    totals = logits.double().sum(-1, True)
    yield from (logits.exp() / totals, logits.exp() / totals.exp())


@mistake
def log_probabilities_returned(expected):
    """These are the logs of the right probabilities. Subtracting a log-sum-exp normalizes, but the
    result is in log space, and one more step converts it to probabilities."""
    return expected.log()


@mistake
def sigmoid_for_softmax(logits):
    """Each logit went through a sigmoid, which transforms each one independently. Softmax makes
    probabilities that are in proportion to the exponentials, so it needs those and their total."""
    yield from (logits.sigmoid(), F.normalize(logits.sigmoid(), p=1, dim=-1))


@mistake(normalising.TOTAL_GUARDED)
def falls_short(got, expected):
    shares = got / expected
    return (shares < 1).all() and close(shares, shares[..., :1].expand_as(shares))


@mistake(normalising.TWO_DIMENSIONS_ASSUMED)
def needs_a_matrix(logits, error, got=None):
    return logits.dim() != 2 and (error is not None or torch.is_tensor(got))


@mistake(normalising.KEEPDIM_MISSING)
def totals_met_columns(call, logits):
    return losses.rows_met_columns(call, *logits.shape)


pytestmark = task(
    "softmax",
    without=["softmax", "log_softmax", "softmin"],
    errors=[needs_a_matrix, losses.max_gives_a_pair, totals_met_columns],
)


def verify(student, logits):
    call, logits = student(logits), logits.double()
    right = F.softmax(logits, -1)
    symptoms = [
        layers.squeezed(right),
        dim_one_for_last,
        losses.normalising_symptoms(logits, torch.exp),
        {
            normalising.KEEPDIM_MISSING: lambda _: (logits - logits.logsumexp(-1)).exp(),
            losses.ROW_VALUES_MISALIGNED: lambda _: F.softmax(logits - logits.amax(-1), -1),
            losses.SHIFT_DOWN_BATCH: lambda _: F.softmax(logits - logits.amax(0), -1),
        },
        [exp_not_normalised, exp_missing, exp_misplaced],
        [log_probabilities_returned, sigmoid_for_softmax],
        {
            normalising.NOT_THE_TOTAL: any_of(
                lambda: [F.normalize(right, dim=-1), right * logits.shape[-1]]
            )
        },
        needs_a_matrix,
    ]
    # Clipping and much else make a very low row uniform, so that proves none of them.
    # The margin is relative, so that a tiny probability counts as much as a large one.
    call.expect(right, falls_short if logits.max() < -15 else symptoms, atol=1e-30)


def test_each_row_is_in_proportion_to_its_exponentials(student):
    verify(student, torch.tensor([[0.0, 1.0, 2.0], [1.5, -1.0, 0.0], [3.0, 0.5, 0.5]]))


def test_any_matrix_works(student, draw):
    rows, columns = draw.sizes(2)
    for shape in [(rows, columns), (1, columns), (rows, 1)]:
        verify(student, draw.normal(*shape))


def test_the_logits_may_reach_twenty_either_way(student):
    verify(student, torch.tensor([[-20.0, -19.0, -19.5]]))
    verify(student, torch.tensor([[20.0, 0.0, -20.0], [-18.0, -20.0, -19.0]]))


def test_the_last_dimension_is_normalised_at_any_rank(student, draw):
    for shape in [draw.sizes(3, 2, 4), (5,), (2, 2, 2, 2)]:
        verify(student, draw.normal(*shape))

"""Many weights are right, so it is their softmax that is judged, and that each symptom gives."""

import torch
import torch.nn.functional as F

from autograder.authoring import any_of, losses, mistake, mistakes, normalising, task

pytestmark = task("weights_from_counts")


def shares(table, dim=1):
    return F.normalize(table.double(), p=1, dim=dim)


@mistake
def weights_not_logs(counts, smoothed, expected):
    """The weights are the counts or the probabilities themselves. Softmax exponentiates whatever it
    is given, so it does not return them unchanged. The weights have to invert that exponential."""
    yield from (table.softmax(1) for table in (smoothed, expected, counts.double()))


@mistake
def weights_exponentiated(smoothed):
    """The counts were exponentiated, or put through softmax. That maps weights to counts, and this
    task maps counts to weights. You need the inverse of the exponential."""
    yield from (smoothed.exp().softmax(1), smoothed.softmax(1).softmax(1))


@mistake
def weights_negated(smoothed):
    """The weights have the wrong sign, so the rarest pair becomes the most likely. The minus
    belongs to the loss. A higher logit means a higher probability."""
    return shares(1 / smoothed)


@mistake
def k_has_no_effect(counts):
    """The softmax of these weights is the table with no smoothing. Either `k` was not used, or it
    was added after the log, where it shifts a whole row equally and softmax cancels it. `k` must be
    added to the counts."""
    return shares(counts)


def verify(student, counts, k):
    call, smoothed = student(counts, k), counts.double().add(k)
    W = call.of_type(torch.Tensor)
    shapes = f"expected shape {tuple(counts.shape)}, got {tuple(W.shape)}"
    call.require(W.shape == counts.shape, shapes, mistakes.WRONG_SHAPE)
    call.given(smoothed=smoothed).expect(
        shares(smoothed),
        [weights_not_logs, weights_exponentiated, weights_negated],
        {
            losses.LOG_BASE: any_of(
                lambda: [smoothed.log2().softmax(1), smoothed.log10().softmax(1)]
            ),
            normalising.K_TRUNCATED: lambda _: k > 2 and shares(counts + int(k)),
        },
        k_has_no_effect,
        {
            normalising.K_IGNORED: lambda _: shares(counts + 1),
            normalising.ONLY_ZEROS_SMOOTHED: any_of(
                lambda: [shares(counts.clamp(min=k)), shares(counts.where(counts > 0, k))]
            ),
            normalising.SMOOTHED_TOO_LATE: lambda _: shares(shares(counts) + k),
            normalising.WRONG_AXIS: lambda _: shares(shares(smoothed, 0)),
            normalising.KEEPDIM_MISSING: lambda _: shares(smoothed / smoothed.sum(1)),
        },
        got=W.double().softmax(1),
        what="row softmax of the result",
        atol=1e-8,
    )
    call.require(W.is_floating_point(), f"got {W.dtype}", mistakes.WRONG_DTYPE)


def test_the_softmax_of_the_weights_is_the_smoothed_table(student):
    verify(student, torch.tensor([[0, 3, 1], [4, 0, 5], [2, 1, 0]]), 2)


def test_k_may_be_a_fraction(student):
    verify(student, torch.tensor([[0, 3, 1], [4, 0, 5]]), 2.5)
    verify(student, torch.tensor([[0, 9000], [0, 0], [1, 2]]), 0.01)
    verify(student, torch.tensor([[0, 1], [2, 0]]), 1e-5)


def test_any_table_works(student, draw):
    rows, columns = draw.sizes(2)
    verify(student, draw.uniform(0, 9, rows, columns), draw.random.uniform(0.2, 0.8))
    verify(student, draw.integers(0, 50, 1, columns), 1)

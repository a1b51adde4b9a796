import math

import torch
import torch.nn.functional as F

from autograder.authoring import losses, mistake, normalising, task
from autograder.authoring.normalising import totals_along

from . import common
from .common import cells_of, drawn_tally, examples_of, tally_of


@mistake(normalising.KEEPDIM_MISSING)
def totals_met_columns(call, counts, Y):
    return losses.rows_met_columns(call, len(Y), len(counts))


pytestmark = task("ngram_nll", errors=[totals_met_columns, common.INDEX_ERRORS, losses.LOSS_ERRORS])

# No two rows are alike, so each wrong way to read it gives a loss of its own.
COUNTS = torch.tensor(
    [
        [[1, 9, 4], [0, 2, 14], [6, 0, 1]],
        [[3, 0, 0], [0, 0, 0], [8, 1, 5]],
        [[0, 7, 3], [12, 4, 0], [1, 1, 17]],
    ]
)
SEEN = tally_of(3, {(0, 0, 1): 1, (0, 1, 2): 2, (1, 2, 1): 1, (2, 1, 0): 1})

# In these symptoms `smoothed` is the table with k added. `scored(table)` is the examples' loss if
# the table holds probabilities, and `shared_out(table)` their loss if its rows are only in
# proportion to those.


@mistake(common.CONTEXT_REVERSED)
def context_reversed(smoothed, shared_out):
    return shared_out(common.context_reversed(smoothed))


@mistake(common.NEXT_ID_FIRST)
def next_id_first(smoothed, scored):
    shares = F.normalize(smoothed, p=1, dim=-1).movedim(0, -1)
    yield from (scored(shares), scored(common.context_reversed(shares)))


@mistake(common.contexts_as_one_index)
def a_slice_for_each_id(smoothed, X, Y):
    return -F.normalize(smoothed, p=1, dim=-1)[X, Y[:, None]].log().mean(0)


@mistake
def totals_along_the_context(smoothed, scored):
    """The totals were taken along a dimension that belongs to the context. The probabilities of one
    context's next tokens must sum to 1, and they lie along the table's last dimension. That is
    dimension 1 only in a matrix."""
    for dims in (0, 1, (0, 1), (1, 2)):
        yield scored(smoothed / totals_along(smoothed, dims))


@mistake(normalising.KEEPDIM_MISSING)
def keepdim_missing(smoothed, scored):
    return scored(smoothed / totals_along(smoothed, -1).squeeze(-1))


@mistake(normalising.GRAND_TOTAL)
def grand_total(smoothed, scored):
    return scored(smoothed / smoothed.sum())


@mistake
def ngram_counts_not_divided(smoothed, scored):
    """The logs were taken of the smoothed counts themselves. A count becomes a probability only
    when it is divided by the total of its row. A loss below 0 indicates this."""
    return scored(smoothed)


@mistake
def ngram_counts_as_logits(smoothed, scored):
    """The counts were passed to a softmax or a cross-entropy, which takes their exponentials. Twice
    the count then no longer means twice the probability. Counts are not logits: they only need
    dividing by their total."""
    return scored(smoothed.softmax(-1))


@mistake(normalising.K_IGNORED)
def k_ignored(counts, shared_out):
    yield from (shared_out(counts.double()), shared_out(counts.double() + 1))


@mistake(normalising.K_TRUNCATED)
def k_truncated(counts, k, shared_out):
    return shared_out(counts.double() + int(k))


@mistake(normalising.ONLY_ZEROS_SMOOTHED)
def only_zeros_smoothed(counts, k, shared_out):
    yield shared_out(counts.double().masked_fill(counts == 0, k))
    yield shared_out(counts.double().clamp(min=k))


@mistake(normalising.SMOOTHED_TOO_LATE)
def smoothed_after_dividing(counts, k, scored, shared_out):
    raised = F.normalize(counts.double(), p=1, dim=-1) + k
    yield from (scored(raised), shared_out(raised))


@mistake
def ngram_total_not_smoothed(counts, smoothed, scored):
    """`k` was added to the counts, but they were divided by the unsmoothed totals, so each row's
    probabilities sum to more than 1 and the loss is too low. Each total must include the added `k`
    values: check when you compute it."""
    return scored(smoothed / totals_along(counts, -1))


@mistake
def ngram_total_missmoothed(counts, k, X, smoothed, scored):
    """The counts increased by `k`, but the totals increased by the wrong amount, so a row's
    probabilities do not sum to 1. A total gains `k` once for each token that may come next. Check
    which size you use for that, and that it comes from the table."""
    sizes = [1, 27, *X.shape, len(counts) ** 2, counts.numel()]
    for extra in [len(counts), *(k * size for size in sizes)]:
        yield scored(smoothed / (totals_along(counts, -1) + extra))


@mistake
def ngram_cell_not_smoothed(counts, smoothed, scored):
    """The totals were smoothed but the counts were not, so an n-gram that was never seen still has
    probability 0. Check that the numerator is the smoothed count."""
    return scored(counts / totals_along(smoothed, -1))


@mistake
def unseen_ngrams_skipped(counts, cells, each_loss):
    """Examples whose n-gram or context was never counted added nothing to the loss. Omitting the
    hardest examples underestimates the loss. Smoothing gives each of them a probability, so they
    need no special case."""
    for seen in (counts, totals_along(counts, -1).expand_as(counts)):
        kept = each_loss[seen.flatten()[cells] > 0]
        yield from (kept.mean(), kept.sum() / len(cells))


READING = [
    [context_reversed, next_id_first, a_slice_for_each_id],
    [totals_along_the_context, keepdim_missing, grand_total],
]
SMOOTHING = [
    [ngram_counts_not_divided, ngram_counts_as_logits, k_ignored, k_truncated, only_zeros_smoothed],
    [smoothed_after_dividing, ngram_total_not_smoothed, ngram_total_missmoothed],
    ngram_cell_not_smoothed,
]


def verify(student, counts, k, tally, mistakes=None):
    """Compare with torch's cross-entropy. With no `mistakes`, all the usual ones are tried."""
    (X, Y), cells, size = examples_of(tally), cells_of(tally), len(counts)

    def log_probs(table):
        return F.embedding(cells // size, table.reshape(-1, size)).log().log_softmax(1)

    smoothed = counts.double().add(k)
    each_loss = F.nll_loss(log_probs(smoothed), Y, reduction="none")
    call = student(counts, k, X, Y).given(smoothed=smoothed, cells=cells, each_loss=each_loss)
    call.given(
        scored=lambda table: -table.take(cells).log().mean(),
        shared_out=lambda table: F.nll_loss(log_probs(table), Y),
    )
    if mistakes is None:
        mistakes = [losses.nll_symptoms(log_probs(smoothed), Y), READING, SMOOTHING]
    call.expect(each_loss.mean().item(), mistakes)


@mistake(losses.EPSILON_IN_LOG)
def epsilon_in_log(each_loss, got):
    return math.isfinite(got) and losses.with_epsilon(-each_loss, lambda logs: -logs.mean())(got)


def test_each_example_is_scored_by_its_share_of_its_row(student):
    verify(student, COUNTS, 2.5, SEEN)


def test_unseen_ngrams_and_contexts_count_too(student):
    unseen = tally_of(3, {(1, 0, 2): 1, (1, 1, 0): 1, (2, 2, 2): 2})
    verify(student, COUNTS.float(), 0.25, unseen, unseen_ngrams_skipped)


def test_k_may_be_tiny_or_whole_and_one_example_is_enough(student):
    verify(student, COUNTS, 1e-12, tally_of(3, {(0, 1, 0): 1, (1, 1, 2): 3}), epsilon_in_log)
    verify(student, COUNTS, 40, tally_of(3, {(2, 2, 0): 1}), [])


def test_any_table_and_any_number_of_examples_work(student, draw):
    size = draw.random.randint(11, 16)
    counts, k = draw.integers(0, 9, size, size, size) ** 3, draw.random.uniform(0.01, 0.9)
    # So many that the product of their probabilities would underflow to 0.
    verify(student, counts, k, drawn_tally(draw, size, 2, different=200), [])


def test_a_context_may_have_any_length(student, draw):
    for width, size in [(3, draw.random.randint(5, 6)), (1, 7), (4, 3), (6, 2)]:
        counts, k = draw.integers(0, 5, *[size] * (width + 1)) ** 2, draw.random.uniform(0.1, 3)
        verify(student, counts, k, drawn_tally(draw, size, width), common.context_length_assumed)

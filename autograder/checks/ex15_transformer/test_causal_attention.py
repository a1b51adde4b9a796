"""Torch's own attention gives the result. Its `scale` and its mask simulate the mistakes."""

import re

import torch
from torch.nn.functional import scaled_dot_product_attention as attend

from autograder.authoring import Mistake, close, mistake, mistakes, task

from .common import MASK_MISSING, READY_MADE, SCALE_MISSING


@mistake
def attention_rank_assumed(q, error):
    """The code assumes a certain number of dimensions, and this call has another. There may be any
    number of leading ones, or none. Count from the end when you read sizes or swap dimensions, and
    remember that `.T` reverses all of them."""
    unpacked = "to unpack" in error.message and re.search(r"\.(shape|size\(\))\s*$", error.code)
    reversed_all = q.dim() > 2 and re.search(r"\bk\.(T\b|t\(\))", error.code)
    counted = "Dimension out of range|must be a 3D tensor|number of subscripts|must be a matrix"
    return unpacked or reversed_all or re.search(counted, error.message)


@mistake
def attention_mask_not_boolean(error):
    """The mask holds numbers, and this step needs True and False. A triangle cut from a tensor of
    ones is still floating point. A comparison gives booleans."""
    return re.search("only supports boolean masks|condition to be a boolean", error.message)


ERRORS = [attention_rank_assumed, attention_mask_not_boolean]
pytestmark = task("causal_attention", gradients=True, without=READY_MADE, errors=ERRORS)


def triangle(q, diagonal=0):
    """True where a query may attend."""
    return torch.ones(q.shape[-2], q.shape[-2]).tril(diagonal) > 0


def weights_of(q, k, **options):
    """Averaging the rows of an identity matrix shows the weights themselves."""
    return attend(q, k, torch.eye(q.shape[-2]).expand(*q.shape[:-1], -1), **options)


def scores_of(q, k):
    return torch.einsum("...id,...jd->...ij", q, k) * q.shape[-1] ** -0.5


@mistake(MASK_MISSING)
def mask_missing(q, k, v):
    return attend(q, k, v)


@mistake
def attention_mask_reversed(q, k, v, got):
    """Each position attends to the later ones, and the earlier ones are hidden. Row i of the scores
    belongs to query i, so the future lies to the right of the diagonal. Check which triangle you
    build, and whether True means "keep" or "hide" where you use it."""
    yield attend(q, k, v, triangle(q).T)
    # With the diagonal hidden too, the last row has nothing left and may hold anything.
    yield q.shape[-2] > 2 and close(got[..., :-1, :], attend(q, k, v, ~triangle(q))[..., :-1, :])


@mistake
def attention_mask_off_by_one(q, k, v, got):
    """The causal mask is off by one: a position either cannot attend to itself, or can attend to
    the next one, which is its target. Keep the diagonal, and mask everything to its right. Print
    the mask, and read about the `diagonal` argument."""
    yield attend(q, k, v, triangle(q, 1))
    yield q.shape[-2] > 2 and close(got[..., 1:, :], attend(q, k, v, triangle(q, -1))[..., 1:, :])


@mistake
def attention_masked_with_zero(q, k, v):
    """The scores of later positions were set to 0, or nearly 0. That is an ordinary score, whose
    exponential is 1, so the future still gets weight. Which score has an exponential of 0?"""
    return scores_of(q, k).tril().softmax(-1) @ v


@mistake
def attention_masked_after_softmax(q, k, v):
    """The weights were masked after the softmax. The later positions are already in its
    denominator, so a row no longer sums to 1, and the remaining weights depend on the future. Mask
    the scores."""
    return weights_of(q, k).tril() @ v


@mistake
def attention_softmax_over_queries(q, k, v):
    """The softmax ran down the columns of the scores, over the queries. It is the weights that one
    query gives to the keys that should sum to 1. Check which dimension you name, and count it from
    the end, since there may be leading ones."""
    return weights_of(k, q, attn_mask=triangle(q).T).mT @ v


@mistake
def attention_softmax_missing(q, k, v):
    """The values were weighted by the scores themselves. Those can be negative and have any sum, so
    the result is not an average. A softmax turns them into weights."""
    return scores_of(q, k).tril() @ v


@mistake(SCALE_MISSING)
def scale_missing(q, k, v):
    unscaled = attend(q, k, v, is_causal=True, scale=1)
    yield from (unscaled, unscaled / q.shape[-1] ** 0.5)


@mistake
def attention_scale_wrong(q, k, v):
    """The scores were scaled by the wrong number. The divisor is the square root of d, the size of
    one query. Check which size you read, that you take its square root, and that you divide,
    once."""
    for size in {*q.shape, *v.shape}:
        for power in (-0.5, -1, 0.5, -2):
            yield attend(q, k, v, is_causal=True, scale=size**power)


@mistake
def queries_and_keys_swapped(q, k, v):
    """The score matrix is transposed: position i used its key, against the others' queries. Row i
    should hold the scores of query i. Check the order of your product."""
    return attend(k, q, v, is_causal=True)


@mistake
def attention_values_unused(q, k):
    """The values do not affect the result, which is the weights themselves or an average of the
    keys. The weights only say how much of each value to use. One more product applies them."""
    yield weights_of(q, k, is_causal=True)
    yield attend(q, k, k, is_causal=True)


@mistake
def attention_mask_makes_nan(got):
    """The result holds nan or inf, although the scores are small. Softmax gives nan for a row that
    holds plus infinity, or nothing but minus infinity, and 0 times infinity is nan too. Print the
    masked scores, and the weights."""
    return not got.isfinite().all()


SYMPTOMS = [
    [mask_missing, attention_mask_reversed, attention_mask_off_by_one, attention_masked_with_zero],
    [attention_masked_after_softmax, attention_softmax_over_queries, attention_softmax_missing],
    [scale_missing, attention_scale_wrong, queries_and_keys_swapped, attention_values_unused],
    attention_mask_makes_nan,
]


def expect_average(student, q, k, v, symptoms=SYMPTOMS):
    q, k, v = (each.requires_grad_() for each in (q, k, v))
    student(q, k, v).expect(attend(q.double(), k.double(), v.double(), is_causal=True), symptoms)


def test_one_sequence_of_three_positions(student):
    q = torch.tensor([[1.0, 0.5], [-1.0, 2.0], [0.5, 1.5]])
    k = torch.tensor([[2.0, 0.5], [-0.5, 1.0], [1.0, -1.5]])
    # The first three columns of the result are the weights themselves.
    v = torch.tensor([[1.0, 0, 0, 2], [0, 1, 0, 4], [0, 0, 1, 9]])
    expect_average(student, q, k, v)


def test_there_may_be_any_leading_dimensions(student, draw):
    length, d, e = draw.sizes(3, 4, 7)
    for leading in [(2,), (3, 2), (2, 1, 3)]:
        expect_average(student, *(draw.normal(*leading, length, size) for size in (d, d, e)))


def test_a_sequence_may_be_long_or_one_position(student, draw):
    for length in (70, 1):
        expect_average(student, *(draw.normal(1, length, size) for size in (3, 3, 2)), None)


ZERO_SCORE_MASKED = Mistake(
    "attention-zero-score-masked",
    "A score that happens to be exactly 0 was masked. That results from zeroing the later "
    "positions, and then masking wherever a score is 0. Build the mask from the positions alone.",
)


def test_a_score_of_zero_is_an_ordinary_score(student):
    q, k = torch.tensor([[1.0, 0.0]] * 3), torch.tensor([[2.0, 1.0], [0.0, 1.0], [-1.0, 1.0]])
    v = torch.tensor([[1.0], [4.0], [9.0]])
    skipped = attend(q, k, v, triangle(q) & torch.tensor([True, False, True]))
    expect_average(student, q, k, v, {ZERO_SCORE_MASKED: skipped})


@mistake
def attention_mask_too_weak(got, v):
    """With very large scores, a later position got weight. The mask is a finite number, and a real
    score can be as low, or high enough to cancel it. Use a value that is below every possible
    score."""
    return got.isfinite().all() and got[0].item() > v[0].item() + 0.01


@mistake
def attention_large_scores_lost(got):
    """Very large scores gave nan, inf or weights that are all 0. Their exponentials overflow, or
    underflow relative to those of later positions. Mask first. Then use torch's softmax, or shift
    each row by its largest unmasked score."""
    return not got.isfinite().all() or (got == 0).any()


def test_the_mask_holds_against_very_large_scores(student):
    # Every query scores the first two keys at -10,000, and the last two at 10,000.
    q = torch.full((4, 4), 50.0, requires_grad=True)
    k = torch.tensor([[-100.0] * 4] * 2 + [[100.0] * 4] * 2, requires_grad=True)
    call = student(q, k, torch.tensor([[1.0], [3.0], [6.0], [8.0]]))
    symptoms = [attention_mask_too_weak, attention_large_scores_lost]
    # Scores this large are rounded to 0.001, which swamps the gradients: they need only be finite.
    call.expect(torch.tensor([[1.0], [2.0], [6.0], [7.0]]), symptoms, got=call.value, rtol=5e-3)
    for name, slope in call.gradients.items():
        is_finite = not torch.is_tensor(slope) or slope.isfinite().all()
        call.require(is_finite, f"the gradient of {name}", mistakes.GRADIENT_NOT_FINITE)


def test_large_scores_still_count_by_their_differences(student):
    q, k = torch.ones(3, 1), torch.tensor([[200.0], [201.0], [199.5]])
    v = torch.tensor([[1.0], [4.0], [9.0]])
    student(q, k, v).expect(attend(q, k, v, is_causal=True), attention_large_scores_lost, rtol=1e-3)

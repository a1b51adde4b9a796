import re

import torch
import torch.nn.functional as F

from autograder.authoring import Mistake, close, layers, losses, mistake, task


@mistake
def top_k_beyond_the_row(error, logits, top_k):
    """The code asked for more tokens than a row has. `top_k` may exceed the vocabulary, and then it
    simply keeps them all. Limit it before you use it."""
    beyond = re.search("out of (range|bounds)", error.message)
    return top_k is not None and top_k > logits.shape[1] and beyond


@mistake
def top_k_none_not_handled(error, top_k):
    """`top_k` is None here, and was used as if it were a number. None means that no token is
    dropped, so check for it before you apply top-k."""
    return top_k is None and "NoneType" in error.message and "top_k" in error.code


@mistake(losses.ROW_VALUES_MISALIGNED)
def row_values_met_columns(error, logits, top_k):
    rows, columns = logits.shape
    clash = f"({columns}) must match the size of tensor b ({rows}) at non-singleton dimension 1"
    return top_k != rows and clash in error.message


ERRORS = [top_k_beyond_the_row, top_k_none_not_handled, row_values_met_columns]
pytestmark = task("next_probs", errors=[ERRORS, losses.max_gives_a_pair])

# In these symptoms `scaled` is the logits over the temperature. `places` has each logit's rank in
# its row, from 0 for the largest, and `kept` says which ones top-k keeps.


def among(scaled, kept):
    return F.softmax(scaled + kept.double().log(), 1)


@mistake
def temperature_multiplied(logits, temperature, kept):
    """The logits were multiplied by the temperature, which reverses its effect. A high temperature
    should bring the logits closer together, and make the distribution more uniform."""
    return among(logits * temperature, kept)


@mistake
def temperature_has_no_effect(logits, kept):
    """The result is that of temperature 1. Either the temperature was not used, or it divided the
    exponentials or the probabilities, and canceled when the row was normalized. It has to act on
    the logits themselves."""
    return among(logits, kept)


@mistake
def temperature_on_probabilities(logits, temperature):
    """The temperature was applied after the softmax, to the probabilities. They then no longer
    sum to 1, or a second softmax flattens them. It has to act on the logits, and the one softmax
    comes last."""
    plain = F.softmax(logits, 1)
    yield from (plain / temperature, plain * temperature, plain ** (1 / temperature))
    yield F.softmax(plain / temperature, 1)


@mistake
def logits_returned_for_probabilities(scaled):
    """The result is still in log space: it holds the scaled logits, or their log-softmax. A sampler
    needs probabilities, which are never negative and sum to 1 in each row."""
    yield from (scaled, F.log_softmax(scaled, 1))


@mistake
def top_k_ignored(scaled):
    """No token was dropped, although `top_k` is below the size of the vocabulary. Check that you
    apply the mask, and that you use its result: `masked_fill` returns a new tensor."""
    return F.softmax(scaled, 1)


@mistake
def top_k_not_renormalised(scaled, kept):
    """The correct tokens were dropped, but the rest were not renormalized, so the rows sum to less
    than 1. Check whether you mask before or after you normalize."""
    return F.softmax(scaled, 1) * kept


@mistake
def dropped_logits_set_to_zero(scaled, kept):
    """The dropped tokens were given a logit of 0. That is an ordinary logit, whose exponential is
    1, so they can still be sampled. Ask which logit has an exponential of 0."""
    return F.softmax(scaled * kept, 1)


@mistake(losses.SOFTMAX_TWICE)
def softmax_after_the_cut(scaled, kept):
    plain = F.softmax(scaled, 1)
    yield from (F.softmax(plain * kept, 1), among(plain, kept))


@mistake
def top_k_columns_lost(expected, top_k):
    """The probabilities are correct, but they are sorted, so the column index is no longer the
    token id. `topk` and `sort` also return each value's original index. Every token belongs in its
    original column, and a dropped one has 0 there."""
    ordered = expected.sort(descending=True).values
    yield from (ordered, ordered[:, :top_k], ordered.flip(1))


@mistake
def top_k_off_by_one(scaled, places, top_k):
    """Each row keeps one token too few or too many. The logit at the threshold is itself among the
    `top_k` largest, and is kept. Check which logit you use as the threshold, and whether your
    comparison is strict."""
    yield from (among(scaled, places < top_k + slip) for slip in (-1, 1))


@mistake
def top_k_wrong_end(scaled, places, top_k):
    """Top-k kept the unlikely tokens and dropped the likely ones. Check which way you sort or
    compare, and whether your mask marks the tokens to keep or those to drop."""
    smallest = places >= scaled.shape[1] - top_k
    yield from (among(scaled, wrong) for wrong in (smallest, places >= top_k, places >= top_k - 1))


@mistake
def one_cut_for_the_batch(logits, kept, top_k, got):
    """The rows were masked together: by one threshold, by one set of columns, or by comparing them
    with each other. Each row is a separate distribution, and keeps its own largest logits. Check
    which dimension you search along, and that each row is matched with its own result."""
    cut_offs = [*logits[kept], logits.flatten().sort().values[-top_k]]
    together = [*(logits >= each for each in cut_offs), *kept, kept.any(0)]
    together.append(top_k > places_in(logits.T).T)
    return any(torch.equal(got > 0, wrong.expand_as(kept)) for wrong in together)


@mistake
def cut_off_on_another_scale(logits, scaled, kept):
    """The threshold and the logits that it is compared with are on different scales: only one of
    the two was divided by the temperature. So a row can keep too many tokens or too few. Take the
    threshold from the same tensor that you compare with it."""
    for source, compared in [(logits, scaled), (scaled, logits)]:
        yield among(scaled, compared >= source.where(kept, torch.inf).amin(1, keepdim=True))


@mistake
def scaled_logits_overflow(got):
    """The result holds inf or nan when the logits, or the scaled ones, are far from 0. Their
    exponentials then overflow, or all underflow to 0. Subtracting each row's maximum, as in unit 6,
    prevents that, and torch's softmax does it for you."""
    return not got.isfinite().all()


@mistake
def temperature_after_rounding(logits, temperature, kept):
    """Probabilities were computed before the temperature was applied. The small ones had already
    underflowed to 0, and no temperature can restore them. Apply it to the logits."""
    return among(F.softmax(logits, 1).log() / temperature, kept)


NOT_RULED_OUT = Mistake(
    "dropped-symbol-not-ruled-out",
    "A token outside the top k has a nonzero probability, but should have exactly 0. A low "
    "replacement logit is not enough, since real logits may be as low, and nor is a tiny "
    "probability. Check the value that you assign to the masked entries.",
)


@mistake(NOT_RULED_OUT)
def stand_in_too_high(got, kept):
    return (got[~kept] > 0).any() and close(got.sum(1), torch.ones(len(kept)))


TEMPERATURE = [temperature_multiplied, temperature_has_no_effect, temperature_on_probabilities]
CUT = [
    [top_k_ignored, top_k_not_renormalised, dropped_logits_set_to_zero, softmax_after_the_cut],
    [top_k_columns_lost, top_k_off_by_one, top_k_wrong_end],
]


def places_in(logits):
    return (logits[:, None, :] > logits[:, :, None]).sum(2)


def verify(student, logits, temperature, top_k, mistakes=None, **margin):
    call, places = student(logits, temperature, top_k), places_in(logits)
    scaled, kept = logits.double() / temperature, places < (top_k or torch.inf)
    right = among(scaled, kept)
    call.given(scaled=scaled, places=places, kept=kept)
    call.expect(right, layers.squeezed(right), mistakes, **margin)
    left = call.value[~kept].abs().sum()
    call.require(left == 0, f"the dropped tokens' probabilities sum to {left:.2g}", NOT_RULED_OUT)


LOGITS = torch.tensor(
    [[1.0, 3.0, -1.0, 2.0, 0.5, 0], [-0.5, -2.0, -1.0, -3.0, 0.2, -4], [4.0, 1.5, 2.5, 3.5, 5.0, 6]]
)


def test_the_temperature_divides_the_logits(student):
    scaled = LOGITS.double() / 2
    general = losses.normalising_symptoms(scaled, torch.exp)
    verify(student, LOGITS, 2.0, None, [TEMPERATURE, logits_returned_for_probabilities, general])


def test_each_row_keeps_its_own_largest_logits(student):
    verify(student, LOGITS, 1.0, 2, [CUT, one_cut_for_the_batch])


def test_both_dials_work_together(student):
    verify(student, LOGITS, 0.8, 4, [TEMPERATURE[:2], cut_off_on_another_scale])


def test_top_k_may_be_one_or_the_whole_row_or_more(student):
    for top_k in (1, 5, 6, 7, 50):
        verify(student, LOGITS, 1.5, top_k)


def test_any_logits_work(student, draw):
    top_k, rows, columns = sorted(draw.sizes(3, 3, 40))
    for count, width in [(rows, columns), (1, columns), (columns, columns), (rows, 1)]:
        # Evenly spaced and then shuffled, so that no two are nearly tied.
        logits = draw.normal(count, width).argsort() / 8 + draw.normal(count, 1)
        for cut in (None, top_k):
            verify(student, logits, draw.random.uniform(0.3, 3), cut)


def test_the_temperature_may_be_very_high_or_very_low(student):
    mistakes = [scaled_logits_overflow, temperature_after_rounding]
    verify(student, LOGITS * 1500, 4000.0, None, mistakes)
    verify(student, LOGITS, 0.01, None, scaled_logits_overflow)
    # Such a temperature magnifies rounding errors as well.
    verify(student, LOGITS / 1000, 0.001, None, atol=0.005)


def test_the_logits_may_reach_ten_thousand_either_way(student):
    logits = torch.tensor([[1e4, -1e4, 9999, 0], [-9999, -1e4, -9998, -9999.5], [0, 1, 2, -1e4]])
    for temperature, top_k in [(0.5, None), (1.0, 2), (0.125, 3), (4096.0, 2)]:
        # Around 10,000, float32 has only three decimals.
        mistakes = [scaled_logits_overflow, stand_in_too_high]
        verify(student, logits, temperature, top_k, mistakes, atol=0.005)

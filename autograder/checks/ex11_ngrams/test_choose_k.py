"""The loss is lowest when the model's distribution equals that of the examples. So in most cases
the validation counts are proportional to the table smoothed with one k, which is the expected k.
"""

from itertools import accumulate, pairwise

import torch
import torch.nn.functional as F

from autograder.authoring import Mistake, close, mistake, task

from .common import drawn_tally, examples_of

pytestmark = task("choose_k")

NO_K_CHOSEN = Mistake(
    "no-k-chosen",
    "The function returned None. Either it lacks a `return`, or no candidate had a loss below the "
    "initial best loss. A loss is never negative, so none is below an initial value of 0.",
)

# One wrong choice could have many causes, so a symptom has to fit all the calls of a check.
# `always(rule)` says whether each of them returned `rule(candidates, their losses)`. With
# `used`, the losses are those of the amounts `used(candidates)`.


@mistake
def loss_returned_for_k(always):
    """The result is the lowest loss itself. The caller expects the candidate with that loss. Keep
    track of both, and check which one you return."""
    return always(lambda ks, losses: min(losses))


@mistake
def position_returned_for_k(always):
    """The result is the best candidate's index in the list, as `argmin` returns it. The caller
    expects the candidate at that index."""
    return always(lambda ks, losses: losses.index(min(losses)))


@mistake
def highest_loss_chosen(always):
    """The candidate with the highest validation loss was chosen. A likelihood should be high, but
    the NLL is its negative log, so lower is better. Check the direction of your comparison."""
    return always(lambda ks, losses: ks[losses.index(max(losses))])


@mistake
def smallest_k_always(always):
    """The smallest candidate was returned every time, whatever the validation examples were. That
    happens if you compute the loss on the training examples, which never favor smoothing, or if you
    compare the candidates and not their losses. Check what your minimum is taken over."""
    return always(lambda ks, losses: min(ks))


@mistake
def first_k_always(always):
    """The first candidate was returned every time. Check that each candidate is passed to the loss
    as `k`, that a later one can replace the initial best, and that you return after the loop."""
    return always(lambda ks, losses: ks[0])


@mistake
def last_k_always(always):
    """The last candidate was returned every time. Either the best loss so far is never updated, so
    that every candidate's loss is below it, or you return the loop variable and not the best
    one."""
    return always(lambda ks, losses: ks[-1])


def before_a_rise(ks, losses):
    rises = (at for at, (one, other) in enumerate(pairwise(losses)) if other > one)
    return ks[next(rises, -1)]


def before_a_rise_when_sorted(ks, losses):
    return before_a_rise(sorted(ks), [losses[ks.index(k)] for k in sorted(ks)])


@mistake
def k_search_stopped_early(always):
    """The search stopped as soon as the loss rose. The candidates come in any order, and even in
    sorted order the loss can fall again after a rise. Try every one."""
    return always(before_a_rise) or always(before_a_rise_when_sorted)


@mistake
def candidate_smoothed_twice(always):
    """Each candidate was evaluated on a table that was already smoothed, with that candidate or
    earlier ones. `ngram_nll` adds `k` for you, so it needs the raw counts."""
    amounts = [
        lambda ks: [2 * k for k in ks],
        accumulate,
        lambda ks: map(sum, zip(ks, accumulate(ks), strict=True)),
    ]
    return any(always(lambda ks, losses: ks[losses.index(min(losses))], used) for used in amounts)


MISTAKES = [
    [loss_returned_for_k, position_returned_for_k, highest_loss_chosen],
    [smallest_k_always, first_k_always, last_k_always, k_search_stopped_early],
    candidate_smoothed_twice,
]


def tally_loss(counts, k, tally):
    logits = torch.log(counts.double() + k).flatten(end_dim=-2)
    shares = tally.double().view_as(logits) / tally.sum()
    return F.cross_entropy(logits, shares, reduction="sum").item()


def verify(student, cases, mistakes=MISTAKES):
    """A case is the counts, the candidates, the tally of the validation examples, and the best
    k."""
    calls = [student(counts, ks, *examples_of(tally)) for counts, ks, tally, _ in cases]

    def always(rule, used=list):
        return all(
            close(call.value, rule(ks, [tally_loss(counts, k, tally) for k in used(ks)]))
            for call, (counts, ks, tally, _) in zip(calls, cases, strict=True)
        )

    for call, (*_, best) in zip(calls, cases, strict=True):
        call.require(call.value is not None, f"expected {best}, got None", NO_K_CHOSEN)
        call.given(always=always).expect(best, mistakes, atol=0)


COUNTS = torch.tensor([[4, 0, 2], [0, 0, 0], [0, 2, 0]])
SUITS_TWO = torch.tensor([[3, 1, 2], [0, 0, 0], [1, 2, 1]])
SUITS_A_HALF = torch.tensor([[9, 1, 5], [0, 1, 0], [1, 5, 1]])
# One context needs a small k and the other a large k, so the loss has two local minima.
TWO_VALLEYS = torch.tensor([[1, 0], [10_000, 0]]), torch.tensor([[10, 0], [1, 1]])


def test_the_lowest_dev_loss_wins_wherever_it_stands(student):
    counts, tally = TWO_VALLEYS
    cases = [
        (COUNTS, [9.0, 0.01, 2.0, 0.1, 0.5], SUITS_TWO, 2.0),
        (COUNTS, [2.0, 90.0, 0.5, 0.1, 9.0], SUITS_A_HALF, 0.5),
        (COUNTS, [0.5, 90.0, 2.0, 9.0], SUITS_A_HALF, 0.5),
        (COUNTS, [0.1, 0.01, 0.5, 2.0], SUITS_TWO, 2.0),
        (COUNTS, [4.0, 1.0, 2.0, 0.5], SUITS_TWO, 2.0),
        (counts, [0.01, 0.1, 1.0, 9000.0], tally, 9000.0),
    ]
    verify(student, cases)


def test_small_differences_count_and_one_candidate_is_enough(student):
    close_ones = COUNTS.float(), [2.15, 1.85, 2.0, 1.86, 2.14], SUITS_TWO, 2.0
    verify(student, [close_ones, (COUNTS, [1e-9], SUITS_TWO, 1e-9)], None)


def test_a_tie_may_go_either_way(student):
    # This context was never seen, so every k gives it the same loss.
    candidates = [0.5, 4.0, 0.5, 2.0]
    call = student(COUNTS, candidates, torch.tensor([[1], [1]]), torch.tensor([0, 2]))
    call.expect(next((k for k in candidates if close(call.value, k)), candidates[0]))


def test_any_table_and_any_candidates_work(student, draw):
    for width, size in [(2, 4), (3, 3)]:
        counts, times = drawn_tally(draw, size, width, different=4), draw.random.randint(2, 5)
        # A row with a gap in it is never uniform, so the candidates cannot tie.
        counts[..., -1] = 0
        tally = (times * counts + 1) * counts.any(-1, keepdim=True)
        candidates = [3.0**power / times for power in draw.random.sample(range(-3, 4), 7)]
        verify(student, [(counts, candidates, tally, 1 / times)], None)

import torch

from autograder.authoring import Mistake, close, mistakes, one_of, task

pytestmark = task("saturation")

RESULTS_SWAPPED = Mistake(
    "saturation-results-swapped",
    "Both numbers are correct, but they are in the wrong order. The caller unpacks them by "
    "position. Compare your result with the docstring's Returns line.",
)
ONE_END = Mistake(
    "saturation-one-end",
    "Only one sign was tested. Tanh saturates near -1 as well as near 1, so the test must use the "
    "magnitude.",
)
DEAD_AT_ONE_END = Mistake(
    "dead-only-at-one-end",
    "A unit was counted as dead only if its outputs all have the same sign. One that alternates "
    "between values near -1 and 1 also passes almost no gradient. Test each entry's magnitude "
    "before you reduce over the rows.",
)
NOT_A_SHARE = Mistake(
    "saturation-not-a-share",
    "The correct entries were found, but the first result is not their fraction of all entries, "
    "from 0 to 1. It is a count, a percentage, or a count divided by just one of the two sizes.",
)
UNSATURATED_COUNTED = Mistake(
    "unsaturated-counted",
    "The first result is the fraction of the entries that are not saturated. Saturated ones lie "
    "beyond the threshold, near the ends of tanh's range. Check the direction of your comparison.",
)
DEAD_ROWS = Mistake(
    "dead-rows-counted",
    "The second result counts the examples on which every unit is saturated. A unit is a column, "
    "and it is dead if it is saturated on every row. Check which dimension you reduce.",
)
DEAD_TOO_SOON = Mistake(
    "dead-too-soon",
    "A unit was counted as dead although some rows do not saturate it, and it still learns from "
    "those. Being saturated once, or on average, is not enough: it must hold on every row.",
)
DEAD_NOT_COUNTED = Mistake(
    "dead-not-counted",
    "The dead units were found, but the second result is not how many there are. It is their "
    "fraction, or a boolean for each unit. Look at your last step.",
)
THRESHOLD_INCLUDED = Mistake(
    "saturation-threshold-included",
    "An entry that is exactly at the threshold was counted as saturated. The docstring counts only "
    "those that are strictly above it. Check your comparison.",
)
THRESHOLD_FIXED = Mistake(
    "saturation-threshold-fixed",
    "Entries that are beyond this call's threshold were missed, although those very near 1 were "
    "found. Look for a constant, such as the lecture's, used instead of the argument.",
)


def expect_pair(call, share, dead, share_symptoms=None, dead_symptoms=None):
    got = call.of_type(list | tuple)
    call.require(
        len(got) == 2, f"expected (share, dead), got {len(got)} values", mistakes.WRONG_TYPE
    )
    if share != dead and close(got, (dead, share)):
        call.fail("expected (share, dead), got (dead, share)", RESULTS_SWAPPED)
    call.expect(share, share_symptoms, got=got[0], what="share")
    call.expect(dead, dead_symptoms, got=got[1], what="dead")


def test_the_share_counts_entries_and_no_unit_here_is_dead(student):
    h = torch.tensor([[1, 1, 1, 0.5, 0], [1, 1, 0.25, 0, 0], [0.5, 0, 1, 1, 0.25]])
    share = {NOT_A_SHARE: one_of(7, 700 / 15, 7 / 3, 7 / 5), UNSATURATED_COUNTED: 8 / 15}
    dead = {DEAD_TOO_SOON: 4, DEAD_NOT_COUNTED: torch.zeros(5)}
    expect_pair(student(h, 0.97), 7 / 15, 0, share, dead)


def test_dead_counts_the_columns_that_are_saturated_throughout(student):
    h = torch.tensor([[1, 1, 1, 1, 1], [1, 1, 1, 1, 1], [1, 1, 1, 0.25, 0]])
    expect_pair(student(h, 0.97), 13 / 15, 3, None, {DEAD_ROWS: 2, DEAD_NOT_COUNTED: 3 / 5})


def test_both_ends_of_tanh_are_flat(student):
    h = torch.tensor([[1, -1, 1, -1, 0.5], [1, -1, -1, 1, -0.25], [1, -1, 1, 1, 0]])
    share, dead = {ONE_END: one_of(7 / 15, 5 / 15)}, {ONE_END: 1, DEAD_AT_ONE_END: 2}
    expect_pair(student(h, 0.97), 12 / 15, 4, share, dead)


def test_one_row_keeps_a_unit_alive(student):
    h = torch.tensor([[1, 1], [1, 1], [1, 1], [1, 0.95]])
    expect_pair(student(h, 0.97), 7 / 8, 1, None, {DEAD_TOO_SOON: 2})


def test_the_threshold_is_the_argument_and_is_itself_not_saturated(student):
    h = torch.tensor([[1, 0.5, -0.5, 0.75, 0.625], [-1, 0.5, 0.75, -0.75, 0.875]])
    share = {THRESHOLD_INCLUDED: 1.0, THRESHOLD_FIXED: 2 / 10}
    expect_pair(student(h, 0.5), 7 / 10, 3, share, {THRESHOLD_INCLUDED: 5, THRESHOLD_FIXED: 1})


def test_one_row_one_unit_or_no_saturation_works(student):
    expect_pair(student(torch.tensor([[-1, 0.5, 1]]), 0.9), 2 / 3, 2)
    expect_pair(student(torch.tensor([[-1], [0.5], [1]]), 0.9), 2 / 3, 0)
    expect_pair(student(torch.zeros(2, 3), 0.9), 0.0, 0)


def test_any_sizes_and_threshold_work(student, draw):
    (dead, alive, rows), threshold = draw.sizes(3, 4, 11), round(draw.random.uniform(0.6, 0.9), 2)
    h = draw.uniform(threshold + 0.01, 1, rows, dead + alive)
    # Some units get a few rows below the threshold.
    spared = [draw.random.sample(range(rows), draw.random.randint(1, 3)) for _ in range(alive)]
    for unit, some in zip(draw.random.sample(range(dead + alive), alive), spared, strict=True):
        h[some, unit] = draw.uniform(0, threshold - 0.01, len(some))
    h *= 2 * draw.integers(0, 2, *h.shape) - 1
    expect_pair(student(h, threshold), 1 - sum(map(len, spared)) / h.numel(), dead)

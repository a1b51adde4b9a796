"""The checks that all four tasks share, and the mistakes in shifting each row by its maximum."""

import math
import re

import torch
import torch.nn.functional as F

from autograder.authoring import Mistake, Symptoms, as_tensor, layers, losses, mistake, mistakes

BUILT_INS = ["logsumexp", "logcumsumexp", "softmax", "softmin", "log_softmax", "cross_entropy"]
# What runs when code looks for a largest value, itself or through torch.
FINDS_LARGEST = {"max", "amax", "argmax", "maximum", "aminmax", "topk", "sort", "gt", "tolist"}
FINDS_LARGEST.update(BUILT_INS)
# Near 10,000, neighbouring float32 values are 0.001 apart, and each rounding costs half of that.
MARGIN = 0.002

SMALL = [[1.0, 2.0, -0.5, 0.0, 0.5], [0.5, -1.0, 3.0, 1.5, 0.0], [2.5, 0.0, 1.0, -2.0, 1.5]]
CLOSE_TOGETHER = torch.tensor([[0.0, -1.0, -2.5], [-3.0, -0.5, -0.5]])


def not_finite(got):
    return not as_tensor(got).isfinite().all()


def peaks_of(logits):
    return logits.topk(1).values.flatten()


@mistake
def no_maximum_removed(got):
    """Small logits work, but large ones give inf or nan: an exponential overflowed. Even float64
    overflows a little above 700. Shift each row before every exponential, as in the lesson."""
    return not_finite(got)


@mistake
def logits_clamped(logits, oracle):
    """The logits were clipped to a fixed range. That avoids the overflow, but it changes the
    differences within a row, and those are all that softmax depends on. Shift the whole row
    instead, which preserves them."""
    for limit in (10, 20, 30, 50, 60, 70, 80, 85, 87, 88, 100, 500, 700):
        yield oracle(logits.clamp(-limit, limit))


@mistake
def low_rows_underflow(got):
    """High logits work, but a row of very low ones does not: all its exponentials underflow to 0.
    Such a row has to be shifted up. Check that your shift is the row's own maximum, even when that
    is negative."""
    return not_finite(got)


ONE_SHIFT = Mistake(
    "one-maximum-for-all",
    "High rows work and so do low rows, but not in one batch. One shift for the whole batch works "
    "for the highest row, but the exponentials of the others all underflow to 0. Each row needs a "
    "maximum of its own.",
)


@mistake
def shift_not_the_maximum(call, got):
    """Rows work when their logits are close together, but not when they are far apart. A shift by
    the mean, the minimum or one fixed element leaves the largest logit high enough to overflow.
    Only one choice of shift keeps every exponential at 1 or below."""
    return not call.operations & FINDS_LARGEST and not_finite(got)


class AnyLogits:
    """The cases of all four tasks. Each rules out causes that could explain a later one.

    A task gives `right(logits, targets)` from torch, and `symptoms(logits, targets)` for small
    logits.
    """

    takes_targets = True
    tracks_gradients = True
    # The task's own symptoms for a probability that rounds to 0.
    underflow: Symptoms = ()

    def verify(self, student, logits, targets, *symptoms):
        logits = torch.as_tensor(logits).clone().requires_grad_(self.tracks_gradients)
        targets = torch.as_tensor(targets)
        call = student(logits, targets) if self.takes_targets else student(logits)
        call.given(oracle=lambda logits: self.right(logits.double(), targets))
        right = self.right(logits.double(), targets)
        call.expect(right, layers.squeezed(right), symptoms, rtol=0, atol=MARGIN)

    def misaligned(self, logits, targets):
        return self.right(logits - peaks_of(logits), targets)

    def verify_small(self, student, logits, targets):
        plain = logits.double()
        # Both can fit a square batch, but by then the first case has ruled out the second.
        shifts = {
            losses.ROW_VALUES_MISALIGNED: lambda _: self.misaligned(plain, targets),
            losses.SHIFT_DOWN_BATCH: lambda _: self.right(plain - plain.amax(0), targets),
        }
        # Where a size is 1, many wrong formulas agree, so a fit would prove none of them.
        symptoms = [] if 1 in logits.shape else [self.symptoms(plain, targets), shifts]
        self.verify(student, logits, targets, symptoms)

    def test_small_logits_give_the_textbook_value(self, student):
        # The rows, the columns and the classes up to the highest target all differ in number.
        self.verify_small(student, torch.tensor(SMALL), torch.tensor([3, 0, 3]))

    def test_the_sizes_come_from_the_arguments(self, student, draw):
        few, many = sorted(draw.sizes(2, 3))
        for n, classes in [(many, few), (few, few), (40, few), (1, many), (few, 1)]:
            self.verify_small(student, 2 * draw.normal(n, classes), draw.integers(0, classes, n))

    def test_high_logits_do_not_overflow(self, student):
        self.verify(student, CLOSE_TOGETHER + 10_000, [1, 2], no_maximum_removed, logits_clamped)

    def test_low_logits_do_not_underflow(self, student):
        self.verify(student, CLOSE_TOGETHER - 9_990, [1, 2], low_rows_underflow)

    def test_high_and_low_rows_may_share_a_batch(self, student):
        # Each of these rows has just passed, so only their company can spoil them.
        logits = CLOSE_TOGETHER + torch.tensor([[10_000], [-9_990]])
        self.verify(student, logits, [1, 2], {ONE_SHIFT: True})

    def test_the_logits_of_a_row_may_lie_far_apart(self, student):
        for logits in [[[0.0, -200.0], [1.0, 2.0]], [[10_000.0, -10_000.0], [-5_000.0, 5_000.0]]]:
            self.verify(student, logits, [1, 0], shift_not_the_maximum, self.underflow)

    def test_any_large_logits_work(self, student, draw):
        n, classes = draw.sizes(2, 2, 4)
        # The signs alternate and the batch is small, so that no float32 total outgrows the margin.
        levels = draw.uniform(2_000, 9_000, n, 1) * (-1) ** torch.arange(n)[:, None]
        self.verify(student, levels + 3 * draw.normal(n, classes), draw.integers(0, classes, n))


SHIFT_NOT_UNDONE = Mistake(
    "maximum-not-added-back",
    "The result is off by exactly the maximum that the logits were shifted by. Shifting a row down "
    "lowers its log-sum-exp by the same amount, which has to be added back exactly once. Check "
    "which of your terms use the shifted logits, and which the original ones.",
)
ONLY_THE_MAXIMUM = Mistake(
    "maximum-for-log-sum-exp",
    "Each row's maximum was used instead of its log-sum-exp. The two are close, but the other "
    "logits add a little too. After the shift, the exponentials still have to be summed and the "
    "log taken.",
)
MEAN_OF_EXPONENTIALS = Mistake(
    "exponentials-averaged",
    "The exponentials of a row were averaged, so the result is off by the log of their number. "
    "Softmax's denominator is their sum.",
)
SUM_NOT_LOGGED = Mistake(
    "sum-not-logged",
    "The exponentials were summed, but no log was taken of the sum. The log brings the sum back to "
    "the scale of the logits.",
)
LOGS_DIVIDED = Mistake(
    "logs-divided",
    "The logits were divided by the log-sum-exp. Softmax is a ratio, but the log of a ratio is "
    "not the ratio of the logs. Work out on paper what it is.",
)


def unbalanced(logits, finish=lambda log_probs: log_probs):
    """For `finish` of log-probabilities whose two terms were not worked out alike."""
    right, peaks = F.log_softmax(logits, 1), peaks_of(logits)[:, None]
    return {
        SHIFT_NOT_UNDONE: lambda _: (
            finish(right + sign * shift) for shift in (peaks, logits.max()) for sign in (1, -1)
        ),
        ONLY_THE_MAXIMUM: lambda _: finish(logits - peaks),
        MEAN_OF_EXPONENTIALS: lambda _: finish(right + math.log(logits.shape[1])),
        SUM_NOT_LOGGED: lambda _: finish(logits - peaks - 1 / right.exp().amax(1, True)),
        LOGS_DIVIDED: lambda _: finish(logits / (logits - right)),
    }


def clashing_sizes(error):
    found = re.search(r"a \((\d+)\) must match the size of tensor b \((\d+)\)", error.message)
    return set(map(int, found.groups())) if found else set()


@mistake(layers.CLASSES_FROM_DATA)
def took_classes_from_targets(error, logits, targets=None):
    highest = None if targets is None else int(targets.max()) + 1
    return highest != len(logits) and clashing_sizes(error) == {logits.shape[1], highest}


@mistake
def targets_as_amounts(error):
    """The targets were used as values in arithmetic. A target is a class label: it selects a column
    of its row. Use it as an index, or one-hot encode it."""
    return clashing_sizes(error) and re.search(r"[-*] *targets(?![\w\[])", error.code)


@mistake(losses.SOFTMAX_DOWN_BATCH)
def summed_down_batch(error, logits):
    names_dim_0 = re.search(r"sum\((\w+, *)?(dim=|axis=)?0", error.code)
    return names_dim_0 and clashing_sizes(error) == set(logits.shape)


@mistake(losses.ROW_VALUES_MISALIGNED)
def rows_misaligned(call, logits):
    return losses.rows_met_columns(call, *logits.shape)


@mistake(mistakes.INPUT_CHANGED)
def wrote_to_the_logits(error, logits):
    # They are the only leaf here.
    is_leaf = logits.requires_grad and "leaf Variable" in error.message
    return is_leaf and re.match(r"logits\b", error.code)


ERRORS = [
    *(losses.LOSS_ERRORS, layers.classes_fixed, took_classes_from_targets),
    *(losses.max_gives_a_pair, targets_as_amounts, summed_down_batch, rows_misaligned),
    {no_maximum_removed: lambda call: call.error.kind == "OverflowError"},
    wrote_to_the_logits,
]

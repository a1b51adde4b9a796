import math

from autograder.authoring import any_of, close, losses, mistake, task

from . import common
from .common import peaks_of

pytestmark = task("log_sum_exp", gradients=True, without=common.BUILT_INS, errors=common.ERRORS)


@mistake(common.SHIFT_NOT_UNDONE)
def off_by_a_maximum(logits, expected):
    for shift in (peaks_of(logits), logits.max()):
        for wrong in (expected - shift, expected + shift, expected - 2 * shift):
            yield from (wrong, wrong[:, None])


@mistake
def column_plus_flat(got, expected):
    """The result is an (n, n) matrix with the right values on its diagonal. A column, (n, 1), was
    combined with a 1-D (n,) tensor, and broadcasting paired every row with every other. Give the
    two the same shape first."""
    return got.shape == expected.shape * 2 and close(got.diagonal(), expected)


@mistake
def log_inside_sum(logits):
    """The result is a plain sum of the logits. Either the exponential is missing, or the log was
    taken directly after it and canceled it. The sum has to come between the two."""
    yield from (logits.sum(1), logits.sum(1) - (logits.shape[1] - 1) * peaks_of(logits))


@mistake(losses.LOG_BASE)
def in_another_base(logits, expected):
    for unit in (math.log(2), math.log(10)):
        yield from (expected / unit, peaks_of(logits) + (expected - peaks_of(logits)) / unit)


class TestLogSumExp(common.AnyLogits):
    takes_targets = False

    def right(self, logits, targets):
        return logits.logsumexp(1)

    def misaligned(self, logits, targets):
        return peaks_of(logits) + (logits - peaks_of(logits)).logsumexp(1)

    def symptoms(self, logits, targets):
        right, peaks = logits.logsumexp(1), peaks_of(logits)
        return [
            [off_by_a_maximum, column_plus_flat],
            {
                losses.SOFTMAX_DOWN_BATCH: lambda _: logits.logsumexp(0),
                losses.SOFTMAX_OVER_ALL: any_of(
                    lambda: [logits.logsumexp((0, 1)), peaks + (right - peaks).logsumexp(0)]
                ),
                common.SUM_NOT_LOGGED: any_of(lambda: [right.exp(), peaks + (right - peaks).exp()]),
            },
            log_inside_sum,
            {common.MEAN_OF_EXPONENTIALS: lambda _: right - math.log(logits.shape[1])},
            {common.ONLY_THE_MAXIMUM: peaks},
            in_another_base,
        ]

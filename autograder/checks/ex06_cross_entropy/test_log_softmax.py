import torch.nn.functional as F

from autograder.authoring import close, losses, mistake, task

from . import common

pytestmark = task("log_softmax", gradients=True, without=common.BUILT_INS, errors=common.ERRORS)


@mistake(losses.EPSILON_IN_LOG)
def kept_from_zero(got, expected):
    return losses.with_epsilon(expected)(got)


@mistake(losses.LOG_AFTER_SOFTMAX)
def lowest_are_infinite(got, expected):
    return got.isneginf().any() and close(got.clamp(min=-100), expected.clamp(min=-100))


class TestLogSoftmax(common.AnyLogits):
    takes_targets = False
    underflow = (kept_from_zero, lowest_are_infinite)

    def right(self, logits, targets):
        return F.log_softmax(logits, 1)

    def symptoms(self, logits, targets):
        right = F.log_softmax(logits, 1)
        logs = {losses.LOG_MISSING: right.exp(), losses.LOG_BASE: losses.in_another_base(right)}
        return losses.normalising_symptoms(logits), common.unbalanced(logits), logs, kept_from_zero

import torch.nn.functional as F

from autograder.authoring import losses, mistake, task

from . import common

pytestmark = task("cross_entropy", gradients=True, without=common.BUILT_INS, errors=common.ERRORS)


@mistake(losses.EPSILON_IN_LOG)
def kept_from_zero(logits, targets, got):
    logs = -F.cross_entropy(logits.double(), targets, reduction="none")
    return losses.with_epsilon(logs, lambda logs: -logs.mean())(got)


class TestCrossEntropy(common.AnyLogits):
    underflow = (kept_from_zero, {losses.LOG_AFTER_SOFTMAX: common.not_finite})

    def right(self, logits, targets):
        return F.cross_entropy(logits, targets)

    def symptoms(self, logits, targets):
        unbalanced = common.unbalanced(logits, lambda logs: F.nll_loss(logs, targets))
        return losses.cross_entropy_symptoms(logits, targets), unbalanced

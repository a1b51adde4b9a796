import torch
import torch.nn.functional as F

from autograder.authoring import close, layers, losses, mistake, one_of, task

from . import common

AUTOGRAD = ["backward", "grad", "make_dual", "unpack_dual"]
pytestmark = task("cross_entropy_grad", without=AUTOGRAD, errors=common.ERRORS)


def parts(logits, expected):
    """Torch's gradient, split into what pushes every logit down and what pulls a target up."""
    push = F.softmax(logits.double(), 1) / len(logits)
    return push, expected - push


@mistake
def gradient_not_averaged(expected):
    """This is the gradient of the sum of the rows' losses. The loss is their mean. Work out what
    averaging does to a derivative."""
    return expected * len(expected)


@mistake
def gradient_wrong_count(got, expected):
    """The gradient has the right direction, but it was divided by the wrong number. The loss is a
    mean over the rows, taken once, and does not depend on the number of columns."""
    n, classes = expected.shape
    return one_of(*(expected * n / count for count in (classes, n * classes, n * n)))(got)


@mistake
def gradient_half_averaged(logits, expected):
    """Only one of the gradient's two terms was divided by the number of rows, so the rows do not
    sum to 0. The mean scales both terms. Check your parentheses, or the order of your steps."""
    push, pull = parts(logits, expected)
    yield from (push * len(logits) + pull, push + pull * len(logits))


@mistake
def target_term_missing(logits, expected):
    """The gradient does not depend on the targets, so gradient descent would lower every logit. A
    row's loss has a second term, the target's logit. If you do change that element, check that the
    change goes into the tensor that you return."""
    push, _ = parts(logits, expected)
    yield from (push, push * len(logits))


@mistake
def target_entry_overwritten(logits, expected):
    """The other elements are right, but each target's element lacks its probability. The target's
    logit is in the log-sum-exp too, so it gets both terms of the gradient. Check that you adjust
    that element, and do not overwrite it."""
    push, pull = parts(logits, expected)
    yield from (entry.where(expected < 0, push) for entry in (pull, -pull))


@mistake
def target_term_sign(logits, expected):
    """The target's term of the gradient has the wrong sign, so the rows do not sum to 0. Raising
    the target's logit lowers the loss, so its derivative is negative."""
    push, pull = parts(logits, expected)
    return push - pull


@mistake
def only_targets_have_gradient(logits, expected):
    """Only the targets' elements have a nonzero gradient. Every logit of a row is in its
    log-sum-exp, so raising any of them changes the loss. Differentiate that term too, for each
    logit."""
    push, pull = parts(logits, expected)
    yield from (pull, expected.clamp(max=0), pull / (push * len(logits)))


@mistake
def gradient_without_probabilities(logits, expected):
    """The logits, their exponentials or the log-probabilities were used instead of the
    probabilities. Work out the gradient of the log-sum-exp again: along a row, it sums to 1."""
    _, pull = parts(logits, expected)
    yield from (each / len(logits) + pull for each in (logits, logits.exp(), logits.log_softmax(1)))


class TestCrossEntropyGrad(common.AnyLogits):
    tracks_gradients = False

    def right(self, logits, targets):
        logits = logits.detach().requires_grad_()
        return torch.autograd.grad(F.cross_entropy(logits, targets), logits)[0]

    def symptoms(self, logits, targets):
        n, right = len(logits), self.right(logits, targets)
        push, pull = parts(logits, right)
        return [
            gradient_not_averaged,
            {losses.ROWS_ASSUMED: lambda got: close(got, right * n / 32)},
            [gradient_wrong_count, gradient_half_averaged, target_term_missing],
            [target_entry_overwritten, target_term_sign, only_targets_have_gradient],
            gradient_without_probabilities,
            {common.targets_as_amounts: lambda _: push - targets[:, None] / n},
            {layers.COLUMNS_SET: lambda _: push + pull.amin(0)},
            losses.normalising_symptoms(logits, lambda log_probs: log_probs.exp() / n + pull),
        ]

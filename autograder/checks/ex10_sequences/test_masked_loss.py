import re

import torch
import torch.nn.functional as F

from autograder.authoring import losses, mistake, task

from .shared import PADDING


@mistake
def padding_used_as_id(error):
    """The padding value, -100, was used as a class index. There is no such class, so those
    positions must be masked out before indexing. If you tell torch which target to ignore, it is
    this one and not 0, which is the end marker."""
    return re.search("-100 is out of bounds|Class values must be non-negative", error.message)


@mistake
def classes_not_in_dimension_1(error):
    """Dimension 1 of the logits was used as the class dimension, but here it is time, and the
    classes come last. `F.cross_entropy` expects them in dimension 1. Check the shape and any `dim`
    that you pass."""
    return re.search(r"Expected target size \[\d+, \d+\], got", error.message)


ERRORS = [padding_used_as_id, classes_not_in_dimension_1, losses.LOSS_ERRORS]
pytestmark = task("masked_loss", gradients=True, errors=ERRORS)


def costs(logits, Y):
    """Return the loss at each position, with 0 for padding."""
    return F.cross_entropy(logits.double().movedim(2, 1), Y, reduction="none")


@mistake
def padding_counted(logits, Y):
    """The padding was excluded from the sum but not from the count, so more padding gives a lower
    loss. A term that is set to 0 still counts in a mean. Divide by the number of real targets."""
    return costs(logits, Y).mean()


@mistake
def padding_scored(logits, Y, real):
    """The padded positions were scored as if they held a real id. They have no target. Exclude them
    from both the sum and the count."""
    return costs(logits, Y.where(real, 0)).mean()


@mistake
def end_marker_ignored(logits, Y):
    """Targets with id 0 were excluded from the loss. In Y, 0 is the end marker and a real target: a
    model that is never scored on it never learns to stop. Only -100 is padding."""
    return costs(logits, Y)[Y > 0].mean()


@mistake
def mean_of_word_means(logits, Y, real):
    """Each word, or each position, was averaged on its own, and then those means were averaged.
    Targets in a short row or column then have more weight than the others. Every real target should
    count equally, in one mean over the whole batch."""
    for dim in (0, 1):
        yield (costs(logits, Y).sum(dim) / real.sum(dim)).nanmean()


@mistake
def divided_by_words(logits, Y):
    """The total was divided by the number of words, which gives a loss per word. The task asks for
    the loss per token, so count the real targets."""
    return costs(logits, Y).sum() / len(Y)


@mistake(classes_not_in_dimension_1)
def normalised_over_time(logits, Y, real):
    return F.nll_loss(F.log_softmax(logits, 1)[real], Y[real])


@mistake
def logits_misaligned(logits, Y, real):
    """The logits were rearranged so that they no longer align with their targets. `view` and
    `reshape` keep the order of the elements and cannot transpose dimensions. Rearrange batch and
    time in the same way in the logits and the targets."""
    B, T, V = logits.shape
    for wrong in (logits.reshape(B, V, T).mT, logits.transpose(0, 1).reshape(B, T, V)):
        yield costs(wrong, Y).sum() / real.sum()


@mistake(losses.NOT_REDUCED)
def not_reduced(logits, Y):
    yield from [costs(logits, Y), costs(logits, Y).flatten()]


@mistake(losses.SOFTMAX_DOWN_BATCH)
def normalised_over_the_batch(logits, Y, real):
    for dims in [(0,), (0, 1)]:
        yield F.nll_loss((logits - logits.logsumexp(dims))[real], Y[real])


def verify(student, logits, Y):
    real = Y != PADDING
    rows = logits.requires_grad_().double()[real]
    student(logits, Y).given(real=real).expect(
        F.cross_entropy(rows, Y[real]),
        [padding_counted, padding_scored, end_marker_ignored, mean_of_word_means, divided_by_words],
        [normalised_over_time, logits_misaligned, not_reduced, normalised_over_the_batch],
        losses.cross_entropy_symptoms(rows.detach(), Y[real]),
    )


def test_only_real_targets_count_and_all_equally(student):
    long = [[1.0, 2.0, 0.0], [0.0, -1.0, 3.0], [2.0, 0.5, 1.0], [1.5, 0.0, -2.0]]
    short = [[0.0, 3.0, 0.5], [-1.0, 1.0, 2.0], [0.5, 4.0, 0.0], [-2.0, 0.0, 1.0]]
    Y = torch.tensor([[1, 1, 2, 0], [2, 0, PADDING, PADDING]])
    verify(student, torch.tensor([long, short]), Y)


def test_an_unlikely_target_costs_its_full_amount(student):
    verify(student, torch.tensor([[[-30.0, 9.0]]]), torch.tensor([[0]]))


def test_any_batch_works(student, draw):
    B, T, V = draw.sizes(3, 3)
    # When T equals V, torch uses time as the class dimension and raises no error.
    for classes in (V, T):
        lengths = [T, 0, *(draw.random.randint(1, T - 1) for _ in range(B - 2))]
        Y = draw.integers(0, classes, B, T)
        Y[torch.arange(T) >= torch.tensor(lengths)[:, None]] = PADDING
        verify(student, draw.normal(B, T, classes), Y)

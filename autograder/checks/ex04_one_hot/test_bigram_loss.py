import torch
import torch.nn.functional as F

from autograder.authoring import any_of, layers, losses, mistake, normalising, task

from . import common
from .common import mean_square, random_case, small_case, table_loss

pytestmark = task("bigram_loss", gradients=True, errors=common.LOSS_ERRORS)


@mistake
def rows_picked_twice(W, xs, counts):
    """The rows were indexed with `xs` twice. Once you have a row for each pair, pair i is in row i,
    so the targets must be paired with the row indices. Check which table you index: `W`'s or the
    batch's."""
    return table_loss(F.embedding(xs[: len(W)], W), counts)


@mistake
def penalty_subtracted(data, penalty):
    """The penalty was subtracted, so large weights are rewarded. It has to raise the loss. Check
    which terms the minus sign of the negative log-likelihood applies to."""
    return data - penalty


@mistake
def penalty_not_squares(W, l2, data):
    """The penalty measures the weights in another way, such as by their absolute values, their norm
    or the square of their mean. Each weight is squared first, and those squares are averaged."""
    measures = [W.abs().mean(), W.abs().sum(), W.mean(), W.mean() ** 2, 2 * W.mean(), W.var()]
    measures += [W.norm(), W.norm() / W.numel(), W.norm() / len(W), (W @ W).mean()]
    yield from (data + l2 * measure for measure in [*measures, W.var(correction=0)])


@mistake
def penalty_on_used_rows(W, xs, l2, data):
    """The penalty was taken over the rows that the pairs selected. It covers every element of `W`
    exactly once, whether or not the batch uses it."""
    yield from (data + l2 * mean_square(F.embedding(ids, W)) for ids in (xs, xs.unique()))


@mistake
def likelihood_detached(penalty):
    """The value is right, but the negative log-likelihood adds nothing to the gradient, so the
    network could not learn from the data. Look for `.item()`, `.detach()` or `torch.tensor(...)`
    between `W` and that term."""
    return penalty


def likelihood_symptoms(W, xs, ys, counts):
    def scored(log_probs):
        return F.nll_loss(F.embedding(xs, log_probs), ys)

    def with_fixed_strength():
        return [table_loss(W, counts) + fixed * mean_square(W) for fixed in (1, 0.1, 0.01, 0.001)]

    return [
        losses.cross_entropy_symptoms(F.embedding(xs, W), ys),
        {
            losses.PAIR_REVERSED: any_of(
                lambda: [table_loss(W, counts.T), scored(W.log_softmax(1).T)]
            )
        },
        rows_picked_twice,
        {
            common.weights_read_by_column: lambda _: table_loss(W.T, counts),
            normalising.WRONG_AXIS: lambda _: scored(W.log_softmax(0)),
            normalising.GRAND_TOTAL: lambda _: scored(W - W.logsumexp((0, 1))),
            normalising.KEEPDIM_MISSING: lambda _: scored(W - W.logsumexp(1)),
            common.exp_missing: lambda _: scored((W / W.sum(1)[:, None]).log()),
            common.PENALTY_STRENGTH: any_of(with_fixed_strength),
        },
    ]


def penalty_symptoms(data, penalty, size, n, l2):
    def times(*factors):
        return any_of(lambda: (data + factor * penalty for factor in factors))

    return [
        {
            common.PENALTY_MISSING: data,
            common.PENALTY_SUMMED: times(size**2, size, size**2 / 2),
            layers.classes_fixed: times(size**2 / 27**2),
        },
        penalty_subtracted,
        {common.PENALTY_STRENGTH: times(1 / 2, l2, 1 / n, size**2 / n, 0.01 / l2)},
        [penalty_not_squares, penalty_on_used_rows],
    ]


def verify(student, W, xs, ys, counts, l2):
    data, penalty = table_loss(W, counts), l2 * mean_square(W)
    if l2:
        symptoms = penalty_symptoms(data, penalty, len(W), len(xs), l2)
    else:
        symptoms = likelihood_symptoms(W.detach().double(), xs, ys, counts)
    call = student(W, xs, ys, l2).given(counts=counts, data=data, penalty=penalty)
    detached = [{common.PENALTY_DETACHED: data}, likelihood_detached]
    call.expect(data + penalty, symptoms, gradient_symptoms=detached)


def test_with_no_penalty_it_is_the_mean_negative_log_likelihood(student):
    verify(student, *small_case(), 0.0)


def test_the_penalty_is_l2_times_the_mean_square(student):
    verify(student, *small_case(), 0.3)


def test_an_unlikely_pair_has_its_full_cost(student):
    W = torch.tensor([[20.0, -20.0], [0.0, 1.0]], requires_grad=True)
    xs, ys = torch.tensor([0, 1, 1]), torch.tensor([1, 1, 0])
    verify(student, W, xs, ys, torch.tensor([[0, 1], [1, 1]]), 0.0)


def test_the_sizes_come_from_the_arguments(student, draw):
    n, size = draw.sizes(2)
    verify(student, *random_case(draw, n, size), draw.random.uniform(0.2, 0.9))
    verify(student, *random_case(draw, 1, size), 2.0)
    verify(student, *random_case(draw, 150, 30), 0.0)


def test_the_weights_may_all_be_zero(student):
    _, xs, ys, counts = small_case()
    W = torch.zeros(4, 4, requires_grad=True)
    student(W, xs, ys, 0.3).expect(table_loss(W, counts))

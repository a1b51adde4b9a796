import torch

from autograder.authoring import layers, mistake, task

from .cases import RULES, biases_only, cell_sizes, doubled, drawn_weights, tracked
from .gates import CANDIDATE, LAYOUT, OPEN, SQUASHING, blocks, gate_pieces, opened, rescaled

pytestmark = task("gru_cell", **RULES, errors=[gate_pieces])


@mistake
def update_gate_reversed(step, weights):
    """The update gate interpolates in the wrong direction. Definitions differ, but in torch a `z`
    near 1 keeps the old state, and a `z` near 0 takes the candidate."""
    return step(rescaled(weights, 3, 1, [-1] * 4))


@mistake
def update_gate_unused(step, weights, with_candidate, h):
    """The result lacks the old state's term. The new `h` is a weighted average of the candidate and
    the old `h`, and the update gate sets the proportions. Look at the last equation again."""
    yield step(opened(weights, 3, 1, -OPEN))
    yield with_candidate(lambda a: a.tanh() + h) - h


@mistake
def reset_gate_unused(step, weights):
    """The reset gate has no effect: the candidate gets the hidden-state term unscaled. The input
    term and the hidden-state term must stay separate until `r` has scaled the second."""
    return step(opened(weights, 3, 0))


def with_reset(weights, factors):
    """The reset gate is held open, and the candidate's weights are scaled by `factors` instead.

    Those are made from `r`, the gate's value where its biases alone drive it.
    """
    r = blocks(weights[2] + weights[3], 3)[0].sigmoid()
    return rescaled(opened(weights, 3, 0), 3, CANDIDATE, factors(r))


@mistake
def reset_misses_bias(step, weights):
    """The reset gate scales the state's product, but not its bias. In torch `b_hn` is scaled too,
    so the two biases cannot be added together first. Check your parentheses."""
    return step(with_reset(weights, lambda r: (1, r[:, None], 1, 1)))


@mistake
def reset_before_product(step, weights):
    """The reset gate was applied to `h` before the matrix product, as in the original paper. In
    torch it acts afterwards, on the candidate's whole hidden-state term, its bias included."""
    yield step(with_reset(weights, lambda r: (1, r, 1, 1)))
    yield step(with_reset(weights, lambda r: (1, r, 1, r)))


@mistake
def reset_on_input(step, weights):
    """The reset gate scaled the input term of the candidate. It should scale only the hidden-state
    term. Check your parentheses."""
    yield step(with_reset(weights, lambda r: (r[:, None], r[:, None], r, r)))
    yield step(with_reset(weights, lambda r: (r[:, None], 1, r, 1)))


@mistake
def state_share_twice(step, weights):
    """The hidden-state term went into the candidate twice, once unscaled and once through the reset
    gate. Adding the input and hidden-state terms first works for `r` and `z`, but not for `n`."""
    return step(with_reset(weights, lambda r: (1, 1 + r[:, None], 1, 1 + r)))


@mistake
def cell_biases_swapped(step, weights):
    """The two biases are swapped. In a GRU that matters, because the reset gate scales `b_hn` and
    not `b_in`. Check the order in which you unpack the weights."""
    return step((*weights[:2], weights[3], weights[2]))


@mistake
def textbook_gru(step, weights):
    """This is the GRU of the textbooks, which differs from torch's in two ways. In torch `r` acts
    after the matrix product, on the whole hidden-state term with its bias; and a `z` near 1 keeps
    the old state, whereas the textbooks take the candidate."""
    for reset in (reset_before_product, reset_misses_bias):
        results = reset.symptom(step, rescaled(weights, 3, 1, [-1] * 4))
        yield from [results] if torch.is_tensor(results) else results


UPDATE = [update_gate_reversed, update_gate_unused]
RESET = [reset_gate_unused, reset_misses_bias, reset_before_product, reset_on_input]
SYMPTOMS = [UPDATE, RESET, textbook_gru, state_share_twice, LAYOUT, cell_biases_swapped, SQUASHING]


def verify(student, x, h, weights):
    def step(weights):
        return torch.gru_cell(x.double(), h.double(), *doubled(weights))

    def with_candidate(squash):
        """A step goes some share of the way from `h` to the candidate, wherever that lies."""
        candidate = step(opened(weights, 3, 1, -OPEN))
        return h.double().lerp(squash(candidate.atanh()), (right - h) / (candidate - h))

    right = step(weights)
    call = student(x, h, weights).given(step=step, with_candidate=with_candidate, count=3)
    call.expect(right, layers.squeezed(right), SYMPTOMS)


def test_each_gate_does_its_own_job(student):
    # Only the candidate has weights, so each gate is a constant that its biases set.
    weights = biases_only([0.1, 0.7, 0.3, 0.2, 0.2, -0.4], [0.05, 0.2, 0.1, 0.4, 0.5, 0.3], 1, 2)
    weights[0][4:] = torch.tensor([[0.3], [-0.2]])
    weights[1][4:] = torch.tensor([[0.5, 1.0], [-1.0, 0.25]])
    verify(student, torch.ones(1, 1), torch.tensor([[0.5, -0.8]]), weights)


def test_it_matches_torchs_gru_cell(student, draw):
    for batch, inputs, hidden in [cell_sizes(draw), (3, 3, 3), (1, 2, 1)]:
        x, h = tracked(draw, (batch, inputs), (batch, hidden))
        verify(student, x, h, drawn_weights(draw, 3 * hidden, inputs, hidden))


def test_the_state_may_be_large(student):
    weights = biases_only([0.1, 0.7, 0.3], [0.05, 0.2, 0.1], 1, 1)
    verify(student, torch.ones(2, 1), torch.tensor([[40.0], [-6.0]]), weights)


def test_a_gate_may_be_wide_open_or_shut(student):
    weights = biases_only([100.0, -100.0, 0.3], [0.05, 0.2, 0.1], 1, 1)
    verify(student, torch.ones(1, 1), torch.tensor([[0.5]]), weights)

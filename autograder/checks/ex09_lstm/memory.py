"""The mistakes of an LSTM step, plain or projected. See gates.py for how symptoms rig a cell."""

import torch
import torch.nn.functional as F

from autograder.authoring import close, layers, mistake

from .cases import doubled
from .gates import CANDIDATE, LAYOUT, SQUASHING, blocks, opened, rescaled, with_sums


def rigging(x, state, weights, w_hr=None):
    """What the symptoms ask for, besides the call's arguments."""
    # Zeros widen a projected `h` and its weights to what the plain cell takes.
    padding = (0, state[1].shape[1] - state[0].shape[1])

    def step(weights=weights, state=state, memory=None, w_hr=w_hr):
        """With `memory`, h shows `memory(c)` in place of the squashed new c."""
        (h, c), (w_x, w_h, *biases) = doubled((state, weights))
        h, w_h = F.pad(h, padding), F.pad(w_h, padding)
        h, c = torch.lstm_cell(x.double(), (h, c), w_x, w_h, *biases)
        h = h / c.tanh() * memory(c) if memory else h
        return (h if w_hr is None else F.linear(h, w_hr.double())), c

    def with_candidate(squash):
        return step(with_sums(weights, 4, {CANDIDATE: lambda a: squash(a).atanh()}))

    return {"step": step, "with_candidate": with_candidate, "count": 4}


def only_h_is_wrong(got, expected):
    h, c = expected
    return got[0].shape == h.shape and close(got[1], c) and not close(got[0], h)


@mistake(layers.SQUEEZED)
def h_squeezed(got, expected):
    h, right = got[0], expected[0]
    is_squeezed = h.dim() < right.dim() and close(h.squeeze(), right.squeeze())
    return isinstance(got, list | tuple) and is_squeezed


@mistake
def h_and_c_swapped(step, state, expected):
    """`h` and `c` are swapped. A state is always (h, c), the hidden state first and the cell state
    second. Check the order where you unpack it, and where you pass it on or return it."""
    yield expected[::-1]
    yield step(state=state[::-1])
    yield step(state=state[::-1])[::-1]


@mistake
def no_tanh_on_cell_state(step):
    """The new `c` is right, but `h` was made from it without a tanh. The cell state is unbounded,
    so tanh maps it to (-1, 1) before the output gate scales it."""
    return step(memory=lambda c: c)


@mistake
def output_from_old_cell_state(step, state):
    """The new `c` is right, but `h` was made from the old one, so the output lags one step behind
    the cell state. Check which of the two goes into the last equation."""
    yield step(memory=lambda _: state[1].tanh())
    yield step(memory=lambda _: state[1])


@mistake
def output_gate_unused(step, weights):
    """The new `c` is right, but the output gate was not applied to `h`. Look at the last equation
    again."""
    return step(opened(weights, 4, 3))


@mistake
def old_cell_state_returned(state, expected):
    """The new `h` is right, but the returned `c` is the old one, so the cell state would never
    change. Check which of the two you return."""
    return expected[0], state[1]


@mistake
def cell_state_squashed(expected):
    """The `c` that was returned has been through a tanh. The tanh is used only to compute `h`. The
    cell state is passed on without it, which reduces vanishing gradients."""
    return expected[0], expected[1].tanh()


@mistake
def old_cell_state_unused(step, state):
    """The old `c` has no effect on the result, so the cell remembers nothing. The new cell state is
    what the forget gate keeps of the old one, plus what the input gate writes."""
    return step(state=(state[0], state[1] * 0))


@mistake
def forget_gate_misused(step, weights):
    """The old `c` was not scaled by the forget gate itself: it was kept whole, or scaled by one
    minus a gate. Despite its name, `f` says how much to keep, and it is independent of `i`."""
    yield step(opened(weights, 4, 1))
    coupled = [blocks(each, 4)[[0, 0, 2, 3]].flatten(0, 1) for each in weights]
    yield from (step(rescaled(each, 4, 1, [-1] * 4)) for each in (weights, coupled))


@mistake
def input_gate_unused(step, weights):
    """The whole candidate was added to the cell state. The input gate should scale it first, so
    check that `i` is used."""
    return step(opened(weights, 4, 0))


SHOWING = [no_tanh_on_cell_state, output_from_old_cell_state, output_gate_unused]
KEEPING = [old_cell_state_returned, cell_state_squashed, old_cell_state_unused, forget_gate_misused]
LSTM_STEP = [h_squeezed, h_and_c_swapped, SHOWING, KEEPING, input_gate_unused, LAYOUT, SQUASHING]

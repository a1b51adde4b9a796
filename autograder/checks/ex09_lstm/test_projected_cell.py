import re

import torch
import torch.nn.functional as F

from autograder.authoring import close, mistake, task

from .cases import RULES, biases_only, cell_sizes, drawn_weights, torch_lstm, tracked
from .gates import gate_pieces
from .memory import LSTM_STEP, only_h_is_wrong, rigging


@mistake
def projection_width_for_hidden(w_hr, error):
    """A size P was used where H is expected. Only `h` has P features, and only after the output
    gate and the projection; the gates and `c` keep all H. Check that `c` is not projected, and that
    H is not read from the width of `h`, here or in your `lstm_cell`."""
    P, H = w_hr.shape
    if sizes := re.search(r"tensor a \((\d+)\) must match .* b \((\d+)\)", error.message):
        return {int(size) for size in sizes.groups()} == {P, H}
    # A mistake in the cutting itself would already show in lstm_cell.
    in_plain_cell = error.function == "lstm_cell" and gate_pieces.symptom(error)
    return in_plain_cell or re.search(rf"4, {P}\]' is invalid", error.message)


pytestmark = task("projected_cell", **RULES, errors=[projection_width_for_hidden, gate_pieces])


@mistake
def not_projected(step):
    """This is the `h` of an ordinary step, still with H features. It has to go through `w_hr`,
    which projects it to the P features that the next step reads."""
    return step(w_hr=None)


@mistake
def cell_state_projected(w_hr, got, expected):
    """The projection was applied to `c`. Only `h` is projected to P features; the cell state keeps
    all H, and goes to the next step unprojected."""
    return any(close(part, F.linear(expected[1], w_hr.double())) for part in got)


@mistake
def projection_squashed(expected):
    """A tanh or a sigmoid was applied after the projection. The projection is a plain matrix
    product and comes last, so the new `h` may be outside [-1, 1]."""
    h, c = expected
    yield from [(h.tanh(), c), (h.sigmoid(), c)]


@mistake
def projection_equation(got, expected):
    """The new `c` is right, but `h` is not. What is left is the output gate and the projection,
    which is a matrix product and comes last. Compare those steps with the lesson, and remember that
    a reshape cannot replace a transpose."""
    return only_h_is_wrong(got, expected)


def verify(student, x, state, weights, w_hr):
    call = student(x, state, weights, w_hr).given(**rigging(x, state, weights, w_hr))
    _, [right] = torch_lstm(x[None], [state], [(*weights, w_hr)])
    projecting = [not_projected, cell_state_projected, projection_squashed, projection_equation]
    call.expect(right, LSTM_STEP, projecting)


def test_only_h_is_projected(student):
    b_ih = [0.1, 0.2, 0.15, 0.7, 0.5, 0.6, 0.3, 0.1, 0.5, 0.2, 0.4, 0.3]
    weights = biases_only(b_ih, [0.05, 0.1, 0.2] * 4, 1, 2)
    state = torch.tensor([[0.5, -1.0]]), torch.tensor([[2.0, -1.0, 0.5]])
    w_hr = torch.tensor([[1.0, 2.0, 3.0], [4.0, 0.0, -1.0]])
    verify(student, torch.ones(1, 1), state, weights, w_hr)


def test_it_matches_a_step_of_torchs_projected_lstm(student, draw):
    batch, inputs, hidden = cell_sizes(draw)
    narrow = draw.random.choice([size for size in range(2, 6) if size not in (batch, inputs)])
    for width in (narrow, 1):
        x, h, c = tracked(draw, (batch, inputs), (batch, width), (batch, hidden))
        *weights, w_hr = drawn_weights(draw, 4 * hidden, inputs, width, (width, hidden))
        verify(student, x, (h, c), tuple(weights), w_hr)

import torch

from autograder.authoring import mistake, task

from .cases import RULES, biases_only, cell_sizes, doubled, drawn_weights, tracked
from .gates import gate_pieces
from .memory import LSTM_STEP, only_h_is_wrong, rigging

pytestmark = task("lstm_cell", **RULES, errors=[gate_pieces])
STATE = torch.tensor([[0.5]]), torch.tensor([[2.0]])


@mistake
def output_equation(got, expected):
    """The new `c` is right, but `h` is not, so the first three gates work. What is left is the
    output gate, and how it is combined with the new `c`. Compare that step with the lesson."""
    return only_h_is_wrong(got, expected)


def verify(student, x, state, weights):
    call = student(x, state, weights).given(**rigging(x, state, weights))
    right = torch.lstm_cell(x.double(), doubled(state), *doubled(weights))
    call.expect(right, LSTM_STEP, output_equation)


def test_each_gate_does_its_own_job(student):
    weights = biases_only([0.1, 0.7, 0.3, 0.2], [0.05, 0.2, 0.4, 0.25], 2, 1)
    verify(student, torch.ones(1, 2), STATE, weights)


def test_it_matches_torchs_lstm_cell(student, draw):
    batch, inputs, hidden = cell_sizes(draw)
    x, h, c = tracked(draw, (batch, inputs), (batch, hidden), (batch, hidden))
    verify(student, x, (h, c), drawn_weights(draw, 4 * hidden, inputs, hidden))


def test_the_memory_may_be_large(student, draw):
    x, h = tracked(draw, (3, 3), (3, 3))
    [c] = tracked(draw, (3, 3), scale=30)
    verify(student, x, (h, c), drawn_weights(draw, 12, 3, 3))


def test_a_gate_may_be_wide_open_or_shut(student):
    weights = biases_only([100.0, -100.0, 0.3, 0.2], [0.05, 0.2, 0.4, 0.25], 2, 1)
    verify(student, torch.ones(1, 2), STATE, weights)

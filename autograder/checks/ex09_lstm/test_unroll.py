import torch

from autograder.authoring import probe, task

from .cases import RULES, drawn_layer, torch_lstm, tracked
from .recurrence import CELL_ERRORS, STARTS, STEPS, added_up, expect_run, logged_cell

pytestmark = task("unroll", **RULES, errors=CELL_ERRORS)


@probe
def unroll_an_adder(unroll, xs, state):
    """cell(x, (h, c)) gives (h + x, c + 1)."""
    return unroll(logged_cell(unroll), xs, state)


@probe
def unroll_an_lstm(unroll, xs, state, weights):
    """cell is a step of an nn.LSTM with random weights."""
    return unroll(logged_cell(unroll, weights), xs, state)


def verify_adder(student, xs, start):
    expect_run(student.probe(unroll_an_adder, xs, start), [start], added_up(xs, start))


def test_each_step_goes_on_from_the_one_before(student):
    verify_adder(student, STEPS, STARTS[0])


def test_one_step_of_one_sequence_is_enough(student):
    verify_adder(student, STEPS[:1, :1], (torch.tensor([[0.5]]), torch.tensor([[7.0]])))


def test_gradients_flow_through_a_long_sequence(student):
    start = tuple(torch.tensor([[value]], requires_grad=True) for value in (0.5, -100.0))
    verify_adder(student, torch.arange(40.0).view(-1, 1, 1).requires_grad_(), start)


def test_it_matches_torchs_projected_lstm(student, draw):
    batch, inputs, narrow = draw.sizes(3, 2, 4)
    [xs] = tracked(draw, (draw.random.randint(6, 7), batch, inputs))
    start, weights = drawn_layer(draw, batch, inputs, 5, narrow)
    outputs, [last] = torch_lstm(xs, [start], [weights])
    expect_run(student.probe(unroll_an_lstm, xs, start, weights), [start], (outputs, last))

import torch

from autograder.authoring import close, mistake, probe, task

from .cases import RULES, drawn_layer, torch_lstm, tracked
from .halves import JOINING
from .recurrence import CELL_ERRORS, STARTS, STEPS, added_up, expect_run, logged_cell

pytestmark = task("run_bidirectional", **RULES, errors=CELL_ERRORS)


def has_read(trace, cell, *sequences):
    """A single step reads the same in both directions, so it shows nothing."""
    return any(len(each) > 1 and close(trace.read(cell), each) for each in sequences)


@mistake
def direction_not_reversed(trace, xs):
    """A cell read the sequence in the wrong direction. The forward cell goes from the first step to
    the last, and the backward cell from the last to the first. Check what each is given, and that
    it is time that you reverse."""
    return has_read(trace, 0, xs.flip(0)) or has_read(trace, 1, xs, xs.flip(1), xs.flip(2))


@mistake
def backward_starts_at_first_step(trace, xs):
    """The backward cell read the first step first, and only then the others from the end. Minus 0
    is still 0, so a negated loop counter is off by one. Check which index it reads first."""
    return has_read(trace, 1, xs.flip(0).roll(1, 0))


@mistake
def backward_reads_outputs(trace, halves):
    """The backward cell read the forward cell's outputs. The two are not layers: both read `xs`
    independently, and their outputs are then concatenated."""
    return has_read(trace, 1, halves[0], halves[0].flip(0))


@mistake
def backward_not_flipped_back(xs, halves, got):
    """The backward outputs are still in the order in which they were made, so the two halves of a
    position belong to different steps. The backward cell's first output belongs to the last
    position. Flip them along the time dimension before you concatenate."""
    second = got[0][..., halves[0].shape[2] :]
    for dims in [(0,), (0, 1), (0, 2)]:
        yield len(xs) > 1 and close(second, halves[1].flip(dims))


@probe
def add_both_ways(run, xs, states):
    """Each cell(x, (h, c)) gives (h + x, c + 1)."""
    return run(logged_cell(run), logged_cell(run), xs, states)


@probe
def read_both_ways(run, xs, states, weights):
    """The cells are the two directions of an nn.LSTM with random weights."""
    return run(logged_cell(run, weights[0]), logged_cell(run, weights[1]), xs, states)


def verify(call, outputs, last):
    call.given(halves=outputs.tensor_split(2, -1), joined=lambda got: got[0])
    reading = [direction_not_reversed, backward_starts_at_first_step, backward_reads_outputs]
    symptoms = [reading, backward_not_flipped_back, JOINING]
    expect_run(call, call.arguments["states"], (outputs, tuple(last)), symptoms)


def test_each_position_knows_its_past_and_its_future(student):
    last = [added_up(STEPS, start)[1] for start in STARTS]
    # Each step's own input and those before it, then its own and those after it.
    sums = torch.tensor([[[1, 7], [8, 56]], [[3, 6], [24, 48]], [[7, 4], [56, 32]]])
    outputs = sums + torch.tensor([[0.5, 0.25], [1.5, 1.25]])
    verify(student.probe(add_both_ways, STEPS, tuple(STARTS)), outputs, last)


def test_it_matches_torchs_bidirectional_lstm(student, draw):
    steps, batch, inputs = draw.sizes(3, 2, 4)
    for shape, widths in [((steps, batch, inputs), (6, 5)), ((1, 1, inputs), (3,))]:
        [xs] = tracked(draw, shape)
        layers = [drawn_layer(draw, *shape[1:], *widths) for _ in range(2)]
        starts, weights = zip(*layers, strict=True)
        right = torch_lstm(xs, starts, weights, bidirectional=True)
        verify(student.probe(read_both_ways, xs, starts, weights), *right)

import torch

from autograder.authoring import layers, mistake, task

from .cases import RULES, drawn_layer, torch_lstm
from .halves import JOINING
from .recurrence import batch_for_time

pytestmark = task("sequence_summary", **RULES)


@mistake
def both_halves_at_last_step(outputs):
    """Both halves were read at the last position. There the backward cell has read a single token,
    because that is where it starts. Check at which position it finishes."""
    return outputs[-1]


@mistake
def both_halves_at_first_step(outputs):
    """Both halves were read at the first position. There the forward cell has read a single token,
    because that is where it starts. Check at which position it finishes."""
    return outputs[0]


@mistake
def ends_swapped(outputs, expected, H):
    """Each half was read where its cell starts, when it has read a single token. Check which half
    of the features belongs to which direction, and at which end each one finishes."""
    others = outputs[0] + outputs[-1] - expected
    yield from [others, others.roll(H, 1)]


@mistake(batch_for_time)
def ends_of_the_batch(outputs, H):
    yield outputs[:, -1].where(torch.arange(2 * H) < H, outputs[:, 0])
    yield outputs[:, -1]


@mistake
def ends_not_halved(outputs):
    """Whole positions were concatenated, so the result has 4H features instead of 2H. Each position
    holds both directions, and at either end only one of them has finished. Take just that half."""
    yield torch.hstack([outputs[-1], outputs[0]])
    yield torch.hstack([outputs[0], outputs[-1]])


@mistake
def halves_interleaved(outputs):
    """The features were split as if the two directions were interleaved. They are two contiguous
    blocks, the first H and the last H. Look at the order of the sizes in your reshape, or at your
    slices."""
    return torch.hstack([outputs[-1, :, ::2], outputs[0, :, 1::2]])


@mistake
def halves_cut_unevenly(outputs, H):
    """The features were not split in the middle, so some were read at the wrong end. The last
    dimension holds 2H features, H for each direction. Compute H from that size."""
    for cut in range(1, 2 * H):
        yield outputs[-1].where(torch.arange(2 * H) < cut, outputs[0])


@mistake
def steps_pooled(outputs):
    """The outputs were averaged or summed over time. This summary picks one step for each direction
    instead: the one at which it has read everything."""
    yield from [outputs.mean(0), outputs.sum(0)]


def verify(student, outputs, right):
    halves = right.tensor_split(2, -1)
    call = student(outputs).given(H=right.shape[1] // 2, halves=halves, joined=lambda got: got)
    ends = [both_halves_at_last_step, both_halves_at_first_step, ends_swapped, ends_of_the_batch]
    cuts = [ends_not_halved, halves_interleaved, halves_cut_unevenly]
    call.expect(right, layers.squeezed(right), ends, cuts, steps_pooled, JOINING)


@torch.no_grad()
def outputs_and_last_h(draw, steps, batch, hidden):
    starts, weights = zip(*(drawn_layer(draw, batch, 2, hidden) for _ in range(2)), strict=True)
    outputs, last = torch_lstm(draw.normal(steps, batch, 2), starts, weights, bidirectional=True)
    return outputs, torch.hstack([h for h, _ in last])


def test_each_half_is_read_where_its_cell_finishes(student):
    right = torch.tensor([[25.0, 26, 27, 4, 5, 6], [31, 32, 33, 10, 11, 12]])
    verify(student, torch.arange(1.0, 37).view(3, 2, 6), right)


def test_it_is_the_last_h_of_torchs_bidirectional_lstm(student, draw):
    outputs, last_h = outputs_and_last_h(draw, *draw.sizes(3, 4, 8))
    verify(student, outputs.float(), last_h)


def test_gradients_flow_at_any_size(student, draw):
    for sizes in [draw.sizes(3), (1, 1, 1)]:
        # Torch's own LSTM shows which places count, and then they get new values.
        torchs, last_h = outputs_and_last_h(draw, *sizes)
        outputs = draw.normal(*torchs.shape).requires_grad_()
        verify(student, outputs, outputs.double().where(torchs == last_h, 0).sum(0))

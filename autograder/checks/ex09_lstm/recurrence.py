"""Running cells along a sequence. The cells log their calls, and the log shows what went wrong."""

import re

import torch

from autograder.authoring import Mistake, close, layers, mistake, probe

from .cases import torch_lstm
from .memory import h_and_c_swapped

# Three steps of two sequences, and states in which no two parts are alike.
STEPS = torch.tensor([[[1.0], [8]], [[2.0], [16]], [[4.0], [32]]])
STARTS = [
    (torch.tensor([[h], [h + 1]]), torch.tensor([[c], [c + 10]]))
    for h, c in [(0.5, -100.0), (0.25, -200.0)]
]


def added_up(xs, start):
    """What the adder makes of a sequence."""
    h, c = start
    totals = h + xs.cumsum(0)
    return totals, (totals[-1], c + len(xs))


@probe
def logged_cell(task, weights=None):
    """An LSTM with these weights, or else an adder. Its calls go into `task.facts["calls"]`."""
    calls = []
    task.facts.setdefault("calls", []).append(calls)

    def cell(x, state):
        parts = [x, *state] if isinstance(state, (tuple, list)) else []
        if len(parts) != 3 or not all(torch.is_tensor(part) and part.dim() == 2 for part in parts):
            raise TypeError("the cell takes an x of shape (B, D) and a pair (h, c)")
        x, h, c = parts
        if len(x) != len(h):
            raise ValueError(f"the cell got an x of {len(x)} rows and a state of {len(h)}")
        if weights is None:
            after = h + x, c + 1
        else:
            [after] = torch_lstm(x[None], [(h, c)], [weights])[1]
            after = after[0].to(x.dtype), after[1].to(x.dtype)
        for given, made in zip((h, c), calls[-1][2] if calls else (), strict=False):
            if made.requires_grad and not given.requires_grad and torch.equal(given, made):
                task.facts["detached"] = True
        calls.append((x, (h, c), after))
        return after

    return cell


class Trace:
    """What the cells were given and what they made. Use it only inside symptoms."""

    def __init__(self, call, starts):
        self.call, self.starts = call, starts

    @property
    def calls(self):
        # An answer may try a cell out first, to learn its width.
        return [calls[-len(self.call.arguments["xs"]) :] for calls in self.call.facts["calls"]]

    def read(self, cell):
        return torch.stack([x for x, _, _ in self.calls[cell]])

    def made(self, cell, part=0):
        return torch.stack([after[part] for _, _, after in self.calls[cell]])

    def states_of(self, cell):
        return [self.starts[cell], *(after for _, _, after in self.calls[cell])]

    def wrong_parts(self):
        """(cell, step, part, given) for each h or c that a cell got in place of the one due."""
        for cell, calls in enumerate(self.calls):
            for step, (_, state, _) in enumerate(calls):
                for part, given in enumerate(state):
                    if not close(given, self.states_of(cell)[step][part]):
                        yield cell, step, part, given


@mistake
def batch_for_time(xs, error):
    """The batch dimension was used as the time dimension. Sequences here are time first, (T, B,
    features), so one step is a slice of the first dimension and holds all B sequences. Check which
    dimension you index, flip or stack along."""
    return error.message.startswith(f"the cell got an x of {len(xs)} rows")


@mistake
def cell_miscalled(error):
    """A cell was called with something other than one step and one state. It takes a (B, D) tensor
    and the pair (h, c), and returns such a pair. Print what you pass to it."""
    return re.search(r"^the cell takes|\.cell\(\) (takes|missing)", error.message)


@mistake
def cell_unused(trace):
    """A cell that was passed in was never called. Each has weights of its own and must read the
    whole sequence. Check which cell you call each time, and that you do not return too early."""
    return not all(trace.calls)


@mistake
def steps_skipped(trace, xs):
    """A cell was called fewer times than the sequence has steps. Check where your loop starts and
    stops, that it runs over time and not over the batch, and that the `return` is outside it."""
    return any(len(calls) < len(xs) for calls in trace.calls)


@mistake
def starting_state_ignored(trace):
    """The first step got zeros instead of the state that was passed in. A caller may be continuing
    from an earlier part of the sequence, so start from the given state."""
    return any(step == 0 and not given.any() for _, step, _, given in trace.wrong_parts())


@mistake
def state_not_carried_along(trace):
    """The state was not passed on: a later step got the initial `h` or `c` again, so the network
    remembers nothing. Both parts of what one step returns must go into the next. Look at what you
    do with the cell's result."""
    for cell, step, part, given in trace.wrong_parts():
        yield step > 0 and (close(given, trace.starts[cell][part]) or not given.any())


@mistake
def state_of_another_cell(trace):
    """A cell was given a state that belongs to another layer or direction. Each starts from its own
    element of `states` and keeps its own state; only outputs pass between layers. Check which state
    you pass to each cell."""
    for cell, _, part, given in trace.wrong_parts():
        for other in set(range(len(trace.starts))) - {cell}:
            yield any(close(given, state[part]) for state in trace.states_of(other))


@mistake(h_and_c_swapped)
def parts_swapped(trace, outputs, last):
    yield outputs, [state[::-1] for state in last] if isinstance(last, list) else last[::-1]
    for cell, step, part, given in trace.wrong_parts():
        yield close(given, trace.states_of(cell)[step][1 - part])


def outputs_are(got, outputs, *wrongs):
    """With one step or one sequence, some wrong outputs are the right ones, or a squeeze."""
    return 1 not in outputs.shape[:2] and any(close(got[0], wrong) for wrong in wrongs)


@mistake
def cell_state_as_output(trace, got, outputs):
    """The outputs hold `c`, the cell state. A step's output is its `h`, the first part of the
    state. Check which part you collect."""
    return outputs_are(got, outputs, trace.made(-1, part=1))


@mistake
def starting_state_in_outputs(trace, got, outputs):
    """The outputs begin with the initial `h`, from before anything was read. Each output is the `h`
    after its step. Look at what your list starts as, and whether you append to it before or after
    the call."""
    longer = torch.cat([trace.starts[-1][0][None], outputs])
    return outputs_are(got, outputs, longer, longer[:-1])


@mistake
def only_last_output(got, outputs):
    """Only the last step's `h` is in the outputs. There is one for every step, so collect them
    inside the loop, in a list that is made before it."""
    return outputs_are(got, outputs, outputs[-1], outputs[-1:], outputs[-1].expand_as(outputs))


@mistake
def steps_joined_not_stacked(got, outputs):
    """The steps were concatenated along an existing dimension, so there is no time dimension. The
    outputs need a new first dimension. Read how `torch.stack` differs from `torch.cat`."""
    return outputs_are(got, outputs, torch.vstack(list(outputs)), torch.hstack(list(outputs)))


@mistake(batch_for_time)
def batch_first(got, outputs):
    return outputs_are(got, outputs, outputs.transpose(0, 1))


@mistake(layers.SEQUENCES_SCRAMBLED)
def scrambled(trace, xs, got, outputs):
    # Time and batch were swapped by a transpose one way and a reshape the other.
    for seen, right in [(got[0], outputs), (trace.read(0), xs)]:
        steps, batch, _ = right.shape
        for wrong in (right.transpose(0, 1), right.reshape(batch, steps, -1).transpose(0, 1)):
            yield not close(seen, right) and close(seen, wrong.reshape_as(right))


@mistake
def starting_state_returned(trace, outputs, last):
    """The outputs are right, but the returned state is the initial one. The caller needs the state
    after the last step, to continue from there. Check which variable you return."""
    return outputs, trace.starts if isinstance(last, list) else trace.starts[0]


@mistake
def last_states_mislisted(got, outputs, last):
    """The outputs are right, but the last states are not listed as one (h, c) for each cell, in the
    order of the cells. Check what you collect, and in which order you return it."""
    if isinstance(last, list) and close(got[0], outputs):
        by_part = list(zip(*last, strict=True))
        yield len(got[1]) != len(last)
        for wrong in [last[::-1], last[-1], by_part, by_part[0], [last[-1]] * len(last)]:
            yield outputs, wrong


CELL_ERRORS = [batch_for_time, cell_miscalled]
CARRYING = [starting_state_ignored, state_not_carried_along, state_of_another_cell]
COLLECTING = [cell_state_as_output, starting_state_in_outputs, only_last_output]
STACKING = [steps_joined_not_stacked, batch_first, scrambled]
RETURNING = [parts_swapped, COLLECTING, STACKING, starting_state_returned, last_states_mislisted]
STATE_DETACHED = Mistake(
    "state-detached",
    "The values are right, but the state was detached from the computation graph between two "
    "steps. No gradient can then flow to earlier steps, so the network cannot learn dependencies "
    "across steps. Look for `.detach()` or `.data` in your loop.",
)


def expect_run(call, starts, expected, *own_symptoms):
    """`expected` is the outputs, and the last state or one for each cell."""
    outputs, last = expected
    is_one_state = torch.is_tensor(last[0])
    call.given(trace=Trace(call, starts), outputs=outputs, last=last if is_one_state else [*last])
    # A cut between steps says more than the gradient that it spoils, so it is named first.
    if call.facts.get("detached") and close(call.value, expected):
        call.fail("a cell got the last step's state without its graph", STATE_DETACHED)
    call.expect(expected, cell_unused, steps_skipped, CARRYING, own_symptoms, RETURNING)
    # Adders are all alike, so one of them can stand in for another and give the right values.
    logs = call.facts.get("calls")
    call.require(isinstance(logs, list) and all(logs), "a cell was never called", cell_unused)

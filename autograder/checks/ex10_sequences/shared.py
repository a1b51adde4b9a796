"""What several of this unit's tasks share: targets, and the calls of a model's `step`."""

import torch

from autograder.authoring import Mistake, close, mistake, show

PADDING = -100


@mistake
def targets_not_shifted(got):
    """The targets are not shifted: they equal the inputs at every position. A model trained on that
    learns only to copy. Each target must be the element after its input."""
    return not torch.is_tensor(got) and got[0].numel() > 0 and close(got[0], got[1])


def logged_calls(call, log):
    """The inputs and the states in a probe's log of `step`."""
    well_formed = isinstance(log, list) and all(
        isinstance(each, tuple) and len(each) == 2 for each in log
    )
    call.require(well_formed, "the calls of step could not be recorded")
    return [x for x, _ in log], [state for _, state in log]


STEP_INPUT = Mistake(
    "step-input-form",
    "`step` was given an input of the wrong type or shape. It reads one time step in each call, "
    "with the batch dimension kept. Compare what you pass with the docstring, on the first call "
    "and on the later ones.",
)
FIRST_STATE = Mistake(
    "first-state-not-none",
    "The first call of `step` got a state other than None. Only the model knows the structure of "
    "its state, and None selects the initial state. Do not construct one, or reuse one from an "
    "earlier run.",
)
STATE_LOST = Mistake(
    "state-lost",
    "A later call of `step` got the state None, which resets the hidden state. Each call returns "
    "the state for the next. Check that you keep it, and that nothing resets it.",
)
STATE_STALE = Mistake(
    "state-stale",
    "A call of `step` got a state other than the one that the previous call returned, so the "
    "hidden state missed a step. Check that every call, in every loop, replaces the state.",
)


def verify_states(call, states):
    """For a model whose state is the number of calls that it has had."""
    for number, state in enumerate(states):
        if number == 0:
            call.require(state is None, f"the first state was {show(state)}", FIRST_STATE)
        elif not close(state, number):
            detail = f"call {number + 1} of step got the state {show(state)}, not {number}"
            call.fail(detail, STATE_LOST if state is None else STATE_STALE)

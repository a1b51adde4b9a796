import torch

from autograder.authoring import close, mistake, probe, task

from .cases import RULES, drawn_layer, torch_lstm, tracked
from .recurrence import CELL_ERRORS, STARTS, STEPS, added_up, expect_run, logged_cell

pytestmark = task("run_stack", **RULES, errors=CELL_ERRORS)
# What the checks' dropout multiplies by.
GAIN = 3


def a_layer_read(trace, wrong, *gains):
    """Whether a higher layer read `wrong(the layer below)`, times one of the gains."""
    higher = range(1, len(trace.starts))
    return any(close(trace.read(at), wrong(at - 1) * gain) for at in higher for gain in gains)


@mistake
def dropout_on_input(trace, xs):
    """Dropout was applied to `xs`, before the first layer. It belongs only between layers, so there
    is one use fewer than there are layers. Check your condition on the layer."""
    return close(trace.read(0), xs * GAIN)


@mistake
def cell_state_sent_up(trace):
    """A layer read the `c` of the layer below. The cell state stays in its own layer, and only `h`
    goes to the next one. Check which part of the state becomes the next input."""
    return a_layer_read(trace, lambda below: trace.made(below, part=1), 1, GAIN)


@mistake
def layers_not_chained(trace, xs):
    """A higher layer read `xs` itself, so the layers run in parallel instead of in sequence. Each
    must read the outputs of the one below. Check what you pass on after each layer."""
    return a_layer_read(trace, lambda _: xs, 1, GAIN)


@mistake
def dropout_missing(trace):
    """The `dropout` that was passed in did not act between two layers. It belongs between every two
    adjacent layers, and returns a new tensor. Check your condition on the layer, and that you use
    its result."""
    return a_layer_read(trace, trace.made, 1)


@mistake
def dropout_twice(trace):
    """Dropout was applied twice between two layers. One layer's output is the next layer's input,
    so apply it to only one of them."""
    return a_layer_read(trace, trace.made, GAIN**2)


@mistake
def dropout_on_output(trace, got):
    """Dropout was applied to the top layer's outputs. It belongs only between layers, so there is
    one use fewer than there are layers. Check your condition on the layer."""
    return close(got[0], trace.made(-1) * GAIN)


@mistake
def dropout_on_state(trace, got):
    """Dropout was applied to a layer's state, where it would erase part of that state at every
    step. Apply it only to the `h` that goes to the next layer, not to the one kept for the next
    step."""
    for cell, step, part, given in trace.wrong_parts():
        yield close(given, trace.states_of(cell)[step][part] * GAIN)
    for layer, state in enumerate(got[1]):
        yield any(close(state[part], trace.made(layer, part)[-1] * GAIN) for part in (0, 1))


@mistake
def lower_layer_returned(trace, states, got):
    """The outputs are those of a lower layer. The stack's outputs are the top layer's, so check
    which variable you return."""
    for layer in range(1, len(states)):
        yield close(got[0], trace.made(layer - 1)) or close(got[0], trace.read(layer))


@probe
def stack_adders(run_stack, xs, states):
    """Each cell(x, (h, c)) gives (h + x, c + 1). dropout multiplies by 3."""
    return run_stack([logged_cell(run_stack) for _ in states], xs, states, lambda t: 3 * t)


@probe
def stack_lstms(run_stack, xs, states, weights):
    """Each cell is a step of an nn.LSTM with random weights.

    dropout multiplies by 3.
    """
    return run_stack(
        [logged_cell(run_stack, each) for each in weights], xs, states, lambda t: 3 * t
    )


@probe
def stack_one_adder(run_stack, xs, states):
    """Every layer has the same cell, which gives (h + x, c + 1).
    dropout squares each element."""
    return run_stack([logged_cell(run_stack)] * len(states), xs, states, torch.square)


def verify(call, *expected):
    reading = [dropout_on_input, cell_state_sent_up, layers_not_chained]
    dropping = [dropout_missing, dropout_twice, dropout_on_output, dropout_on_state]
    expect_run(call, call.arguments["states"], expected, reading, dropping, lower_layer_returned)


def test_each_layer_reads_the_one_below_through_dropout(student):
    lower, first = added_up(STEPS, STARTS[0])
    upper, second = added_up(lower * GAIN, STARTS[1])
    verify(student.probe(stack_adders, STEPS, STARTS), upper, [first, second])


def test_one_layer_has_no_dropout(student):
    outputs, last = added_up(STEPS[:1], STARTS[0])
    verify(student.probe(stack_adders, STEPS[:1], STARTS[:1]), outputs, [last])


def test_layers_may_share_a_cell_and_dropout_may_be_any_function(student):
    lower, first = added_up(STEPS, STARTS[0])
    upper, second = added_up(lower.square(), STARTS[1])
    student.probe(stack_one_adder, STEPS, STARTS).expect((upper, [first, second]))


def test_it_matches_torchs_lstm_of_three_layers(student, draw):
    batch, inputs, hidden = draw.sizes(3, 4, 7)
    [xs] = tracked(draw, (2, batch, inputs))
    layers = [drawn_layer(draw, batch, width, hidden) for width in (inputs, hidden, hidden)]
    starts, weights = map(list, zip(*layers, strict=True))
    # This dropout only scales a layer's inputs, so the input weights can stand in for it.
    scaled = [(w_ih * GAIN, *rest) for w_ih, *rest in weights[1:]]
    right = torch_lstm(xs, starts, [weights[0], *scaled])
    verify(student.probe(stack_lstms, xs, starts, weights), *right)


def test_layers_may_differ_in_width(student, draw):
    inputs, narrow, wide = draw.sizes(3, 2, 5)
    xs = draw.normal(1, 1, inputs)
    layers = [drawn_layer(draw, 1, inputs, 6, narrow), drawn_layer(draw, 1, narrow, wide)]
    starts, weights = map(list, zip(*layers, strict=True))
    lower, first = torch_lstm(xs, starts[:1], weights[:1])
    upper, second = torch_lstm(lower * GAIN, starts[1:], weights[1:])
    verify(student.probe(stack_lstms, xs, starts, weights), upper, first + second)

"""The rules, inputs and oracle that this unit's checks share."""

import torch

# The modules and their Cell classes all run one of these, or its form for one step.
KERNELS = ["lstm", "gru", "rnn_tanh", "rnn_relu"]
RULES = {"gradients": True, "without": KERNELS + [f"{kernel}_cell" for kernel in KERNELS]}


def doubled(value):
    return value.double() if torch.is_tensor(value) else tuple(map(doubled, value))


def tracked(draw, *shapes, scale=1.0):
    return tuple((draw.normal(*shape) * scale).requires_grad_() for shape in shapes)


def drawn_weights(draw, rows, inputs, fed_back, *more_shapes):
    """Small enough that no gate saturates and hides a mistake."""
    shapes = (rows, inputs), (rows, fed_back), (rows,), (rows,), *more_shapes
    return tracked(draw, *shapes, scale=0.4)


def drawn_layer(draw, batch, inputs, hidden, narrow=None):
    """The starting state and the weights of an LSTM, projected if `narrow` is given."""
    projection = [(narrow, hidden)] if narrow else []
    start = tracked(draw, (batch, narrow or hidden), (batch, hidden))
    return start, drawn_weights(draw, 4 * hidden, inputs, narrow or hidden, *projection)


def cell_sizes(draw):
    """B, D and H. With an H under 5, asking for one chunk too many still gives the right ones."""
    return *draw.sizes(2, 2, 5), draw.random.randint(6, 9)


def biases_only(b_ih, b_hh, inputs, fed_back):
    zeros = (torch.zeros(len(b_ih), width) for width in (inputs, fed_back))
    return (*zeros, torch.tensor(b_ih), torch.tensor(b_hh))


def torch_lstm(xs, starts, layers, bidirectional=False):
    """nn.LSTM's kernel in float64, from a list of states and a list of weights to the same."""
    state = [torch.stack(parts).double() for parts in zip(*starts, strict=True)]
    weights = [each.double() for layer in layers for each in layer]
    depth = len(layers) // (1 + bidirectional)
    outputs, h, c = torch.lstm(
        xs.double(), state, weights, True, depth, 0, False, bidirectional, False
    )
    return outputs, list(zip(h, c, strict=True))

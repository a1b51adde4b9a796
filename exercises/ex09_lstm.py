# %% [markdown] tags=["side-road"]
# # Unit 9: The LSTM
#
# The MLP sees a fixed-length context, and nothing before it. A **recurrent** neural network (RNN)
# reads one token at a time and updates a **hidden state**, a vector that summarizes what it has
# read. Here you build what `nn.LSTM` does out of matrix products: one step, then a sequence, then
# several layers, then both directions.
#
# Units 9 and 10 are an optional track, easiest after unit 12. No later unit needs them.
#
# Allow about an hour and a half. The LSTM is due to Hochreiter and Schmidhuber 1997, "Long
# Short-Term Memory" (Gers et al. 2000 added the forget gate), and the GRU to Cho et al. 2014.
#
# Sizes in this unit: `T` steps, `B` sequences in a batch, `D` input features, `H` hidden units.
# Torch's recurrent modules are banned in your answers, but do compare with them as you work.

# %%
from collections.abc import Callable, Sequence

import torch
import torch.nn.functional as F
from torch import Tensor

State = tuple[Tensor, Tensor]  # (h, c)
Weights = tuple[Tensor, Tensor, Tensor, Tensor]  # (w_ih, w_hh, b_ih, b_hh)
Cell = Callable[[Tensor, State], State]  # (x, state) to the next state

# %% [markdown]
# ## One step of an LSTM
#
# A plain RNN applies a matrix and a tanh to its hidden state at every step. The backward pass
# multiplies the gradient by that matrix once per step, so it tends to shrink toward 0 (**vanishing
# gradients**) or to explode. The LSTM adds a **cell state** `c` that is only scaled and added to,
# so its gradient can last for many more steps. The hidden state `h` is the output. A **gate** is a
# vector of factors between 0 and 1.
#
# For one example, with `x`, `h` and `c` as column vectors:
#
#     i = sigmoid(W_ii x + b_ii + W_hi h + b_hi)     input gate: how much to write
#     f = sigmoid(W_if x + b_if + W_hf h + b_hf)     forget gate: how much to keep
#     g =    tanh(W_ig x + b_ig + W_hg h + b_hg)     candidate: what to write
#     o = sigmoid(W_io x + b_io + W_ho h + b_ho)     output gate: how much to output
#
#     c' = f c + i g
#     h' = o tanh(c')
#
# A prime marks a new value. A product of two vectors, such as `f c`, is elementwise.
#
# Torch concatenates the four gates' weights, `H` rows each, in the order **i, f, g, o**:
#
#     w_ih   (4H, D)   W_ii, W_if, W_ig, W_io
#     w_hh   (4H, H)   W_hi, W_hf, W_hg, W_ho
#     b_ih   (4H,)     b_ii, b_if, b_ig, b_io
#     b_hh   (4H,)     b_hi, b_hf, b_hg, b_ho
#
# Pitfall: these matrices are (outputs, inputs), the transpose of the layout of the MLP's `W1`, and
# a batch holds one example in each *row*. Also, a cell with its gates in another order still
# learns. It fails only when you load someone else's weights.


# %%
def lstm_cell(x: Tensor, state: State, weights: Weights) -> State:
    """Take one LSTM step, as nn.LSTMCell does, and return the new (h, c), both (B, H).

    x: (B, D). state: (h, c), both (B, H).
    weights: (w_ih, w_hh, b_ih, b_hh), shaped (4H, D), (4H, H), (4H,), (4H,), with the gates
    in the order i, f, g, o.
    Gradients reach x, the state and all the weights. Leave the arguments unchanged.
    Banned: nn.LSTM, nn.GRU, nn.RNN, their Cell classes, and their kernels (torch.lstm,
    torch.gru, torch.rnn_tanh, torch.rnn_relu and the _cell form of each).

    These biases make i = 1, f = 0.5, g = -1 and o = 0.5:

    >>> bias = torch.tensor([50.0, 0.0, -50.0, 0.0])
    >>> weights = (torch.zeros(4, 2), torch.zeros(4, 1), bias, torch.zeros(4))
    >>> lstm_cell(torch.ones(1, 2), (torch.zeros(1, 1), torch.tensor([[6.0]])), weights)
    (tensor([[0.4820]]), tensor([[2.]]))
    """
    # YOUR CODE HERE
    raise NotImplementedError()


# %% [markdown]
# ## Projecting the hidden state
#
# `w_hh` grows with the square of `H`. To make a large cell state cheaper, `nn.LSTM(proj_size=P)`
# **projects** the hidden state to `P` features with one more matrix, and no bias:
#
#     h' = W_hr (o tanh(c'))
#
# This smaller `h` is also what the next step reads, so `w_hh` is now `(4H, P)`.
#
# Pitfall: only `h` is projected. The cell state keeps all `H` features, so the two parts of the
# state now have different shapes.


# %%
def projected_cell(x: Tensor, state: State, weights: Weights, w_hr: Tensor) -> State:
    """Take one step of nn.LSTM(proj_size=P) and return the new (h, c).

    x: (B, D). state: (h, c), shaped (B, P) and (B, H); the result is shaped the same.
    weights: as for lstm_cell, except that w_hh is (4H, P). w_hr: (P, H), the projection of h.
    Gradients reach x, the state, the weights and w_hr. Leave the arguments unchanged.
    Banned: nn.LSTM, nn.GRU, nn.RNN, their Cell classes, and their kernels (torch.lstm,
    torch.gru, torch.rnn_tanh, torch.rnn_relu and the _cell form of each).

    Zero weights set every gate to 0.5 and the candidate to 0. Here H = 2 and P = 1:

    >>> weights = (torch.zeros(8, 3), torch.zeros(8, 1), torch.zeros(8), torch.zeros(8))
    >>> state = (torch.zeros(1, 1), torch.tensor([[40.0, 60.0]]))
    >>> projected_cell(torch.ones(1, 3), state, weights, torch.tensor([[2.0, 4.0]]))
    (tensor([[3.]]), tensor([[20., 30.]]))
    """
    # YOUR CODE HERE
    raise NotImplementedError()


# %% [markdown]
# ## The GRU
#
# The **gated recurrent unit** has only one state vector and two gates. The reset gate scales the
# old state's contribution to the candidate. The update gate interpolates between the candidate and
# the old state.
#
#     r = sigmoid(W_ir x + b_ir + W_hr h + b_hr)        reset gate
#     z = sigmoid(W_iz x + b_iz + W_hz h + b_hz)        update gate
#     n =    tanh(W_in x + b_in + r (W_hn h + b_hn))    candidate
#
#     h' = (1 - z) n + z h
#
# The layout is the LSTM's, with three blocks of `H` rows in the order **r, z, n**. (`W_hr` is the
# first block of `w_hh` here, and is unrelated to the projection above.)
#
# Pitfall: definitions differ. In torch, `r` acts *after* the matrix product and scales `b_hn` too,
# and a `z` near 1 keeps the *old* state.


# %%
def gru_cell(x: Tensor, h: Tensor, weights: Weights) -> Tensor:
    """Take one GRU step, as nn.GRUCell does, and return the new h, (B, H).

    x: (B, D). h: (B, H).
    weights: (w_ih, w_hh, b_ih, b_hh), shaped (3H, D), (3H, H), (3H,), (3H,), with the gates
    in the order r, z, n.
    Gradients reach x, h and all the weights. Leave the arguments unchanged.
    Banned: nn.LSTM, nn.GRU, nn.RNN, their Cell classes, and their kernels (torch.lstm,
    torch.gru, torch.rnn_tanh, torch.rnn_relu and the _cell form of each).

    These biases make r = 0.5, z = 0.5 and n = tanh(1):

    >>> bias = torch.tensor([0.0, 0.0, 2.0])
    >>> weights = (torch.zeros(3, 2), torch.zeros(3, 1), torch.zeros(3), bias)
    >>> gru_cell(torch.ones(1, 2), torch.tensor([[4.0]]), weights)
    tensor([[2.3808]])
    """
    # YOUR CODE HERE
    raise NotImplementedError()


# %% [markdown]
# ## Unrolling over a sequence
#
# To **unroll** a cell, apply it at every time step to the state from the previous step. From here
# on a `cell` is a function of an input and a state, with its weights already bound. Sequences put
# time first: `(T, B, D)` holds `T` batches of shape `(B, D)`.
#
# The output of a step is its `h`. The last state is returned as well, so that the caller can
# continue from there.
#
# Pitfall: if every step gets the *initial* state, all the shapes are right and the loss even falls.
# But the network remembers nothing.


# %%
def unroll(cell: Cell, xs: Tensor, state: State) -> tuple[Tensor, State]:
    """Run a cell along a sequence, from the given state, and return (outputs, last state).

    cell(x, state) takes one (B, D) step and a state (h, c), and gives the next state.
    xs: (T, B, D), with T >= 1. h is (B, H); c may have another width.
    outputs: (T, B, H), the h after each step.
    Gradients flow back through every step. Leave the arguments unchanged.
    Banned: nn.LSTM, nn.GRU, nn.RNN, their Cell classes, and their kernels (torch.lstm,
    torch.gru, torch.rnn_tanh, torch.rnn_relu and the _cell form of each).

    This cell sums its inputs in h and counts the steps in c:

    >>> adder = lambda x, s: (s[0] + x, s[1] + 1)
    >>> xs = torch.tensor([[[1.0]], [[2.0]], [[4.0]]])
    >>> outputs, last = unroll(adder, xs, (torch.zeros(1, 1), torch.zeros(1, 1)))
    >>> outputs.tolist()
    [[[1.0]], [[3.0]], [[7.0]]]
    >>> last
    (tensor([[7.]]), tensor([[3.]]))
    """
    # YOUR CODE HERE
    raise NotImplementedError()


# %% [markdown]
# ## Stacked layers
#
# The outputs of one layer are a sequence, so a second layer can read them as its inputs. Every
# layer has its own cell and its own state. Only `h` goes to the next layer; `c` stays in its layer.
#
#     xs -> layer 1 -> dropout -> layer 2 -> dropout -> layer 3 -> outputs
#
# **Dropout** zeroes random elements during training, so that a layer cannot rely on any one input.
#
# Pitfall: apply it only *between* layers. Applied to a state, it would erase part of that state at
# every step. With one layer it is not applied at all.


# %%
def run_stack(
    cells: Sequence[Cell],
    xs: Tensor,
    states: Sequence[State],
    dropout: Callable[[Tensor], Tensor],
) -> tuple[Tensor, list[State]]:
    """Run one or more layers in turn, and return (outputs, last states).

    cells, states: one cell (as for unroll) and one initial (h, c) per layer, lowest first.
    Layers may differ in width. xs: (T, B, D), with T >= 1.
    Each higher layer reads the h of the layer below, passed once through dropout. That is an
    elementwise function: call it on single steps or on whole sequences. Do not apply it to
    xs, to the top layer's outputs, or to the state that a layer keeps for its next step.
    Returns the top layer's (T, B, H) outputs and a list of each layer's last (h, c).
    Gradients flow through all layers and steps. Leave the arguments unchanged, lists too.
    Banned: nn.LSTM, nn.GRU, nn.RNN, their Cell classes, and their kernels (torch.lstm,
    torch.gru, torch.rnn_tanh, torch.rnn_relu and the _cell form of each).

    Two layers of cumulative sums, with a "dropout" that multiplies by 10:

    >>> adder = lambda x, s: (s[0] + x, s[1] + 1)
    >>> zero = (torch.zeros(1, 1), torch.zeros(1, 1))
    >>> xs = torch.tensor([[[1.0]], [[2.0]], [[4.0]]])
    >>> outputs, last = run_stack([adder, adder], xs, [zero, zero], lambda t: 10 * t)
    >>> outputs.tolist()
    [[[10.0]], [[40.0]], [[110.0]]]
    >>> [h.item() for h, c in last]
    [7.0, 110.0]
    """
    # YOUR CODE HERE
    raise NotImplementedError()


# %% [markdown]
# ## Bidirectional RNNs
#
# Is "book" a noun or a verb? The words after it may tell you. When the whole sequence is known in
# advance, a **bidirectional** RNN adds a second cell that reads it from the end to the start.
# Concatenate the two outputs, and every position has both its left and its right context. For the
# inputs a, b, c:
#
#     position                      0        1      2
#     the forward cell has read     a        a b    a b c
#     the backward cell has read    c b a    c b    c
#
# (This cannot be used to predict the next character: the backward cell has already read the
# target.)
#
# Pitfall: the backward cell makes its outputs in the order in which it reads. Its first output
# belongs to the last position.


# %%
def run_bidirectional(
    forward_cell: Cell, backward_cell: Cell, xs: Tensor, states: tuple[State, State]
) -> tuple[Tensor, tuple[State, State]]:
    """Read a sequence in both directions, and return (outputs, last states).

    The cells are as for unroll; backward_cell reads from the last step to the first.
    xs: (T, B, D), with T >= 1. states: the initial (h, c) of each, as (forward, backward).
    outputs: (T, B, 2H). Position t holds the forward h, then the backward h, each as it was
    just after reading xs[t]. The last states are (forward, backward) too, each after its
    cell has read the whole sequence.
    Gradients flow through both directions. Leave the arguments unchanged.
    Banned: nn.LSTM, nn.GRU, nn.RNN, their Cell classes, and their kernels (torch.lstm,
    torch.gru, torch.rnn_tanh, torch.rnn_relu and the _cell form of each).

    >>> digits = lambda x, s: (10 * s[0] + x, s[1])  # h lists the digits read so far
    >>> zero = (torch.zeros(1, 1), torch.zeros(1, 1))
    >>> xs = torch.tensor([[[1.0]], [[2.0]], [[3.0]]])
    >>> outputs, last = run_bidirectional(digits, digits, xs, (zero, zero))
    >>> outputs.tolist()
    [[[1.0, 321.0]], [[12.0, 32.0]], [[123.0, 3.0]]]
    >>> [h.item() for h, c in last]
    [123.0, 321.0]
    """
    # YOUR CODE HERE
    raise NotImplementedError()


# %% [markdown]
# ## One vector for a whole sequence
#
# To classify a sequence (which language is this name from?) you want one vector that depends on all
# of it. With one direction, that is the output at the last position.
#
# Pitfall: with two directions it is not. Look at the table above. At the last position, the
# backward cell has read just one token.


# %%
def sequence_summary(outputs: Tensor) -> Tensor:
    """Pick each direction's last h, the one that has read the whole sequence.

    outputs: (T, B, 2H), with T >= 1, laid out as run_bidirectional returns them.
    Returns (B, 2H), forward half first. Gradients flow. Leave outputs unchanged.
    Banned: nn.LSTM, nn.GRU, nn.RNN, their Cell classes, and their kernels (torch.lstm,
    torch.gru, torch.rnn_tanh, torch.rnn_relu and the _cell form of each).

    >>> sequence_summary(torch.tensor([[[1.0, 321.0]], [[12.0, 32.0]], [[123.0, 3.0]]]))
    tensor([[123., 321.]])
    """
    # YOUR CODE HERE
    raise NotImplementedError()


# %% [markdown]
# ## See it run
#
# `makemore play 9` trains your own LSTM cell on the names. It also measures the gradient at earlier
# time steps, in a plain RNN and in the LSTM. Compare how much of it is left after many steps: a
# network can only learn from inputs that its gradient still reaches.

# %% [markdown]
# ## Try it
#
# These lines train your LSTM cell to read the last `T` tokens of a name and predict the next. Its
# gradients flow through your `unroll`. Expect a **validation loss** of about 2.24.
#
# Set `T` to 1, so that there is nothing to remember, and the loss goes back to about that of a
# bigram table. Then put it back and reduce the hidden size, `H`, to 8.
#
# Once the tasks pass, run the cell below in a notebook, or `python exercises/ex09_lstm.py` in a
# terminal.


# %%
def try_it() -> None:
    from autograder.data import falling_rates, train_and_dev, train_on, vocabulary, windows

    T, D, H, steps, rate = 5, 16, 48, 500, 0.03
    words = open("names.txt").read().splitlines()
    stoi, _ = vocabulary(words)
    train, dev = (windows(part, stoi, T) for part in train_and_dev(words))
    torch.manual_seed(0)
    shapes = [(len(stoi), D), (4 * H, D), (4 * H, H), (4 * H,), (4 * H,), (H, len(stoi))]
    params = [torch.normal(0, 0.2, shape, requires_grad=True) for shape in shapes]
    C, w_ih, w_hh, b_ih, b_hh, w_out = params

    def loss(X: Tensor, Y: Tensor) -> Tensor:
        xs, zero = F.embedding(X.T, C), torch.zeros(len(X), H)
        hs, _ = unroll(lambda x, s: lstm_cell(x, s, (w_ih, w_hh, b_ih, b_hh)), xs, (zero, zero))
        return F.cross_entropy(hs[-1] @ w_out, Y)

    train_on(train, loss, params, falling_rates(rate, steps))
    with torch.no_grad():
        print(f"validation loss: {loss(*dev):.3f}")


if __name__ == "__main__":
    try_it()

# %% [markdown] tags=["side-road"]
# # Unit 10: Sequences at work
#
# You have implemented an LSTM, so from here on you may use torch's. Most bugs in recurrent models
# are in the code around it: padding, shapes and the hidden state. You will write that code for
# three applications: generating names, tagging the words of a sentence, and forecasting a time
# series.
#
# Allow about an hour and a half. The tagger follows PyTorch's tutorial "Sequence Models and Long
# Short-Term Memory Networks", and the forecast its example "Time Sequence Prediction".

# %%
from collections.abc import Callable
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn

PADDING = -100  # the target at positions that are not scored
Step = Callable[[Tensor, Any], tuple[Tensor, Any]]  # (x, state) to (output, next state)

# %% [markdown]
# ## Words of different lengths
#
# An LSTM needs no fixed context length. It reads a whole word and predicts the next token at every
# position, so the targets are the inputs shifted by one. All rows of a batch must have the same
# length, so short words get extra elements, called **padding**. For "emma" and "jo", with `_` for
# padding:
#
#     inputs   . e m m a      targets   e m m a .
#              . j o _ _                j o . _ _
#
# Inputs are looked up in an embedding table, so their padding must be a valid id; we use 0. It
# comes after the word, so it cannot affect the scored predictions.
#
# Pitfall: targets cannot be padded with 0, because there it means "the word ends here". They get
# -100, which is not a token id.


# %%
def pad_batch(words: list[str], stoi: dict[str, int]) -> tuple[Tensor, Tensor]:
    """Turn one or more words into inputs and targets (X, Y), both int64, (B, longest + 1).

    There is one row per word, in the order of words. The marker "." has id 0.
    A row of X: the marker, the word's ids, then 0 to the end.
    A row of Y: the word's ids, the marker, then -100 to the end.
    Leave words and stoi unchanged.

    >>> X, Y = pad_batch(["b", "aba"], {".": 0, "a": 1, "b": 2})
    >>> X.tolist()
    [[0, 2, 0, 0], [0, 1, 2, 1]]
    >>> Y.tolist()
    [[2, 0, -100, -100], [1, 2, 1, 0]]
    """
    # YOUR CODE HERE
    raise NotImplementedError()


# %% [markdown]
# ## A masked loss
#
# The model returns logits at every position, `(B, T, V)`, padded or not. A **masked loss** averages
# over the real targets only. Each target has the same weight, so a long word contributes more than
# a short one. This is the same loss per token as in the earlier units, so you can compare the
# models.
#
# Pitfall: exclude padding from both the sum and the count, or more padding gives a lower loss. The
# end marker is a real target. A model that is never scored on it never learns to stop.


# %%
def masked_loss(logits: Tensor, Y: Tensor) -> Tensor:
    """Return the mean cross-entropy over all targets that are not padding, as a scalar tensor.

    logits: (B, T, V). Y: (B, T) int64 ids, with -100 for padding and at least one real target.
    Every real target in the batch has the same weight, the marker (id 0) included.
    Gradients reach logits. Leave both arguments unchanged.

    The two real targets have probabilities 1/2 and 1/8, so the loss is log 4:

    >>> probs = torch.tensor([[[0.5, 0.5], [0.125, 0.875], [0.9, 0.1]]])
    >>> round(masked_loss(probs.log(), torch.tensor([[1, 0, -100]])).item(), 4)
    1.3863
    """
    # YOUR CODE HERE
    raise NotImplementedError()


# %% [markdown]
# ## Sampling with a hidden state
#
# The MLP reads the last few tokens at each step. The LSTM reads only the newest one, since its
# hidden state summarizes the earlier ones. Here the model is a function `step`, which takes an
# input and a state, and returns an output and the next state. You never inspect that state. `None`
# means the initial state, as it does for `nn.LSTM`.
#
# Pitfall: feed back both the sampled token and the state. Without the state you still get names,
# but from what is in effect a bigram model.


# %%
def sample_lstm(
    step: Step, itos: dict[int, str], generator: torch.Generator, max_length: int = 50
) -> str:
    """Sample one word, a character at a time, from a recurrent model.

    step(x, state) takes a (1,) int64 tensor of ids and returns ((1, V) logits, next state);
    sample the next id from their softmax. The first call gets the marker (id 0) and the state None.
    Each later call gets the id just sampled and the state that the previous call returned.
    Stop when the marker is sampled or the word has max_length characters (max_length >= 1).
    Returns a str without markers, maybe empty. No logit is above 50. Leave itos unchanged.
    Draw only from generator, advancing it, and leave global random state alone: equal
    seeds give equal words, in any process.

    This model is deterministic, and its state counts its calls: it outputs b, a, b, then ".".

    >>> script = torch.eye(3)[[2, 1, 2, 0]] * 1e4 - 1e4
    >>> model = lambda x, calls: (script[[calls or 0]], (calls or 0) + 1)
    >>> sample_lstm(model, {0: ".", 1: "a", 2: "b"}, torch.Generator())
    'bab'
    >>> sample_lstm(model, {0: ".", 1: "a", 2: "b"}, torch.Generator(), max_length=2)
    'ba'
    """
    # YOUR CODE HERE
    raise NotImplementedError()


# %% [markdown]
# ## Torch's built-in layers
#
# So far a model was a list of tensors, and a function that used them. A **module**, an instance of
# `nn.Module`, is one object that holds both. Its constructor initializes the weights. Then you call
# it like a function:
#
# ```python
# layer = nn.Linear(3, 2)  # an affine map from 3 features to 2
# layer(torch.ones(5, 3))  # (5, 2)
# list(layer.parameters())  # its weight and bias: leaf tensors that track gradients
# ```
#
# `nn.Embedding(V, D)` is unit 5's embedding table as a module: call it on ids, and it returns their
# rows. `nn.LSTM(D, H)` is unit 9's cell and `unroll` in one, and starts from a zero state unless
# you pass another. A module can contain other modules, its **submodules**, and `parameters()`
# includes their parameters. Here you only call modules that you are given. Unit 12 shows how to
# write one.
#
# ## Sequence labeling
#
# The same modules can predict a class at every position, which is called **sequence labeling**. A
# part-of-speech tagger reads "the dog ate" and outputs determiner, noun, verb. The tokens are now
# words, and the classes are tags:
#
#     ids      embeddings    LSTM outputs    logits       log-probabilities
#     (T,)  -> (T, D)     -> (T, H)       -> (T, tags) -> (T, tags)
#
# A bidirectional LSTM outputs `2H` features instead of `H`. Either way, `nn.LSTM` returns a pair,
# like your `unroll`: the outputs of every step, and the last state.
#
# Pitfall: by default its input is time-first, `(T, B, D)`, or just `(T, D)` for a single sequence.
# It reads `(1, T, D)` as `T` sentences of one word each, and raises no error.


# %%
def tag_scores(embedding: nn.Embedding, lstm: nn.LSTM, head: nn.Linear, sentence: Tensor) -> Tensor:
    """Return (T, tags) log-probabilities: for each word of a sentence, one per tag.

    sentence: (T,) int64 word ids, with T >= 1. They go through embedding, then through lstm as
    one sequence from a zero state, then through head, which gives each word's logits.
    lstm is time-first, and may be stacked or bidirectional; head matches its output size.
    Gradients reach all three modules. Leave the arguments unchanged.

    A head with zero weights gives all four tags the same probability:

    >>> head = nn.Linear(5, 4, bias=False)
    >>> _ = nn.init.zeros_(head.weight)
    >>> scores = tag_scores(nn.Embedding(9, 3), nn.LSTM(3, 5), head, torch.tensor([7, 2]))
    >>> scores.detach().exp()
    tensor([[0.2500, 0.2500, 0.2500, 0.2500],
            [0.2500, 0.2500, 0.2500, 0.2500]])
    """
    # YOUR CODE HERE
    raise NotImplementedError()


# %% [markdown]
# ## Time series
#
# A sequence need not be text. Take a batch of sine waves, `(B, T)`, one wave in each row, and
# predict the next value at every step. Predicting a real number is called **regression**. One value
# does not show whether the wave is rising or falling, so the model needs its hidden state.
#
# As with names, the targets come from the sequence itself. The last value has no successor, so `T`
# values give `T - 1` pairs.
#
# Pitfall: without the shift, the model learns to copy its input. The loss is very low, but the
# forecast is constant.


# %%
def next_step_pairs(waves: Tensor) -> tuple[Tensor, Tensor]:
    """Return (inputs, targets), where each target is the value one step after its input.

    waves: (B, T), with T >= 2. Leave it unchanged.
    Both results are (B, T-1), in time order. They may be views or copies.

    >>> next_step_pairs(torch.tensor([[1.0, 2.0, 4.0, 8.0]]))
    (tensor([[1., 2., 4.]]), tensor([[2., 4., 8.]]))
    """
    # YOUR CODE HERE
    raise NotImplementedError()


# %% [markdown]
# ## LBFGS and closures
#
# An **optimizer** from `torch.optim` performs the parameter update that you wrote in unit 7. You
# construct it once, with the parameters to train, as in
# `torch.optim.SGD(model.parameters(), lr=0.1)`. Its `zero_grad()` clears their gradients, and its
# `step()` updates them in place from their `.grad`. Between the two, you still compute the loss and
# call `backward`.
#
# All the waves fit in one batch, so the gradient has no minibatch noise. That suits **LBFGS**,
# which estimates the curvature of the loss from recent gradients and needs far fewer updates than
# SGD. The loss is the **mean squared error** (MSE): the mean of `(prediction - target)**2` over all
# elements.
#
# One LBFGS step updates the weights several times, and needs a new loss and gradient each time. So
# you pass it a **closure**: a function with no arguments, which it calls as needed. Each call must
# leave the gradient for the current weights in `.grad` and return the loss.
#
# Pitfall: code outside the closure runs only once. A prediction computed there uses outdated
# weights, and gradients cleared only there accumulate across calls.


# %%
def lbfgs_step(
    optimizer: torch.optim.LBFGS, model: nn.Module, inputs: Tensor, targets: Tensor
) -> float:
    """Call optimizer.step once, with a closure, and return the loss before the step, as a float.

    The loss is the mean squared error, over all elements, between the model's predictions
    for inputs and targets; the two have the same shape.
    optimizer holds the model's parameters and updates them in place. It may call the closure
    many times. Each call must return the loss at the current weights and leave just that
    loss's gradient in .grad, whatever was there before.
    Afterwards the gradients may be kept or cleared. Leave inputs and targets unchanged.

    >>> line = nn.Linear(1, 1, bias=False)
    >>> _ = nn.init.zeros_(line.weight)
    >>> x, y = torch.tensor([[1.0], [2.0]]), torch.tensor([[3.0], [6.0]])
    >>> lbfgs_step(torch.optim.LBFGS(line.parameters()), line, x, y)
    22.5
    >>> round(line.weight.item(), 2)
    3.0
    """

    # YOUR CODE HERE
    raise NotImplementedError()


# %% [markdown]
# ## Forecasting
#
# A forecast has two stages. First the model reads the known history, to compute its hidden state.
# Then it is autoregressive: each prediction is the next input. This is like sampling, but
# deterministic, and small errors can accumulate.
#
#     input     x1   x2   x3   p4   p5
#     output    p2   p3   p4   p5   p6      the forecast is p4, p5, p6
#
# Pitfall: the output for the last known value is already the first value of the forecast. Do not
# drop it, and do not feed that last known value twice.


# %%
def forecast(step: Step, history: Tensor, future: int) -> Tensor:
    """Continue each row of history for future steps, and return the (B, future) predictions.

    step(x, state) takes a (B, 1) column and returns ((B, 1) output, next state). The first call
    gets the state None, and each later call the state that the previous call returned.
    history: (B, T), with T >= 1. Leave it unchanged. future >= 1.
    Feed the columns of history in order, once each, and then the model's own outputs. The
    first column of the result is the output for the last column of history.
    The result need not track gradients.

    This model adds its input to the previous input, which it keeps as its state:

    >>> fibonacci = lambda x, before: (x if before is None else x + before, x)
    >>> forecast(fibonacci, torch.tensor([[1.0, 1.0, 2.0]]), 4)
    tensor([[ 3.,  5.,  8., 13.]])
    """
    # YOUR CODE HERE
    raise NotImplementedError()


# %% [markdown]
# ## See it run
#
# `makemore play 10` runs your functions in all three applications. It samples names from an LSTM,
# forecasts sine waves with a model trained by LBFGS, and trains a small part-of-speech tagger.

# %% [markdown]
# ## Try it
#
# This example trains torch's LSTM on whole names, with your padding and your loss, and generates
# new names with your sampler. Expect a **validation loss** of about 2.15.
#
# Reduce `steps` to 30, or `hidden` to 8, and watch both the loss and the names get worse.
#
# Once the tasks pass, run the cell below in a notebook, or `python exercises/ex10_sequences.py` in
# a terminal.


# %%
def try_it() -> None:
    from autograder.data import falling_rates, lstm_model, train_and_dev, train_on, vocabulary

    emb_dim, hidden, steps, rate = 16, 64, 300, 0.03
    words = open("names.txt").read().splitlines()
    stoi, itos = vocabulary(words)
    train, (X_dev, Y_dev) = (pad_batch(part, stoi) for part in train_and_dev(words))
    generator = torch.manual_seed(0)  # seeds torch's global generator, and returns it
    model = lstm_model(len(stoi), emb_dim, hidden)
    rates = falling_rates(rate, steps)
    train_on(train, lambda X, Y: masked_loss(model(X), Y), model.parameters(), rates)
    with torch.no_grad():
        print(f"validation loss: {masked_loss(model(X_dev), Y_dev):.3f}")
        print([sample_lstm(model.step, itos, generator) for _ in range(8)])


if __name__ == "__main__":
    try_it()

# %% [markdown] tags=["side-road"]
# # Unit 10: Sequences at work
#
# You know what is inside an LSTM, so from here on you may use torch's. Most bugs in recurrent
# models lie in the code around it: padding, shapes, and a state that gets lost. You will write
# that code for three jobs: making up names, tagging the words of a sentence, and forecasting a
# wave.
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
# An LSTM needs no windows. It reads a whole word and predicts the next character at every
# position, so the targets are the inputs moved along by one. But a batch is a rectangle, and
# short words have to be filled out. For "emma" and "jo", with `_` for padding:
#
#     inputs   . e m m a      targets   e m m a .
#              . j o _ _                j o . _ _
#
# Inputs are looked up in an embedding table, so their padding must be a real id; we use 0. It
# comes after the word, where it cannot affect the predictions that count.
#
# The trap: targets cannot be padded with 0, because there it means "the word ends here". They get
# -100, which is no character's id.


# %% points=2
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
    ### BEGIN SOLUTION
    longest = max(len(word) for word in words)
    inputs, targets = [], []
    for word in words:
        ids = [stoi[char] for char in word]
        gap = longest - len(word)
        inputs.append([0] + ids + [0] * gap)
        targets.append(ids + [0] + [PADDING] * gap)
    return torch.tensor(inputs), torch.tensor(targets)
    ### END SOLUTION


# %% [markdown] tags=["hints"]
# 1. Find the width first. Then see how many places each word leaves empty.
# 2. Build the rows as Python lists of equal length, or start from two tensors that hold only
#    padding and write the words in. Even the longest word needs its end marker in `Y`.
# 3. Read about `torch.full`, or `nn.utils.rnn.pad_sequence` and its `batch_first` argument.

# %% [markdown] tags=["reasoning"]
# The marker in front of the inputs and behind the targets shifts one against the other, so each
# position predicts the symbol after it. That extra symbol is why the width is the longest word plus
# 1. The two paddings differ on purpose: an input must be an id that can be looked up, and a target
# must not be mistaken for the end of the word. Padding on the right comes after everything that is
# scored, so it cannot change a prediction that counts.

# %% [markdown]
# ## A loss that skips the padding
#
# The model gives logits at every position, `(B, T, V)`, padded or not. Only real targets should
# count, and each of them equally: a long word then weighs more than a short one. That makes this
# the same loss per character as in the earlier units, so you can compare the models.
#
# The trap: padding must stay out of the count as well as the sum, or the loss looks better the
# more of it there is. The end marker is a real target. A model that is never scored on it never
# learns to stop.


# %% points=2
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
    ### BEGIN SOLUTION
    return F.cross_entropy(logits.flatten(0, 1), Y.flatten(), ignore_index=PADDING)
    ### END SOLUTION


# %% [markdown] tags=["hints"]
# 1. Forget the words for a moment: this is one long list of predictions, some of them unwanted.
# 2. Torch's loss looks for the classes in dimension 1, not in the last one. Merge batch and time
#    into one dimension, in the logits and the targets alike.
# 3. Read about `Tensor.flatten`, and the `ignore_index` argument of `F.cross_entropy`.

# %% [markdown] tags=["reasoning"]
# Torch's loss wants the classes in dimension 1, so (B, T, V) becomes (B*T, V) and the targets
# become (B*T,) in the same order. `ignore_index` keeps the padding out of both the sum and the
# count. One mean over all that is left weighs every character alike, where a mean for each word
# would favour the characters of short words.

# %% [markdown]
# ## Sampling with a state
#
# The MLP was shown the last few characters at each step. The LSTM is shown only the newest one,
# since the rest is in its state. Here the model comes as a function `step`, which takes an input
# and a state, and gives an output and the next state. You never look inside that state. `None`
# means "nothing read yet", as it does for `nn.LSTM`.
#
# The trap: two things are fed back, the character that you drew and the state. Lose the state and
# you still get names, but from what is in effect a bigram model.


# %% points=2
def sample_lstm(
    step: Step, itos: dict[int, str], generator: torch.Generator, max_length: int = 50
) -> str:
    """Draw one word, a character at a time, from a recurrent model.

    step(x, state) takes a (1,) int64 tensor of ids and gives ((1, V) logits, next state); draw
    the next id from their softmax. The first call gets the marker (id 0) and the state None.
    Each later call gets the id just drawn and the state that the call before returned.
    Stop when the marker is drawn or the word has max_length characters (max_length >= 1).
    Returns a str without markers, maybe empty. No logit is above 50. Leave itos unchanged.
    Draw only from generator, advancing it, and leave global random state alone: equal
    seeds give equal words, in any process.

    This model is certain, and counts its calls in its state: it says b, a, b, then ".".

    >>> script = torch.eye(3)[[2, 1, 2, 0]] * 1e4 - 1e4
    >>> model = lambda x, calls: (script[[calls or 0]], (calls or 0) + 1)
    >>> sample_lstm(model, {0: ".", 1: "a", 2: "b"}, torch.Generator())
    'bab'
    >>> sample_lstm(model, {0: ".", 1: "a", 2: "b"}, torch.Generator(), max_length=2)
    'ba'
    """
    ### BEGIN SOLUTION
    word, drawn, state = "", 0, None
    for _ in range(max_length):
        logits, state = step(torch.tensor([drawn]), state)
        drawn = int(torch.multinomial(logits.softmax(dim=1), 1, generator=generator))
        if drawn == 0:
            break
        word += itos[drawn]
    return word
    ### END SOLUTION


# %% [markdown] tags=["hints"]
# 1. This is the loop of unit 8's `sample_mlp`, with a state in place of the window.
# 2. Set the state once, before the loop, and replace it at every call. Mind the shape of the
#    input: one dimension, holding one id.
# 3. Read about `torch.softmax`, and `torch.multinomial` with its `generator` argument.

# %% [markdown] tags=["reasoning"]
# The state holds all that the model has read, so only the newest id is fed in, as a batch of one.
# Both the id and the state are replaced in every round. With the id alone, the model would start
# afresh each time and know no more than a bigram table. The state starts as None in every call, so
# one word does not run into the next.

# %% [markdown]
# ## Torch's own layers
#
# So far a model was a list of tensors, and a function that used them. A *module*, of the class
# `nn.Module`, is one object that holds both. Make it once, and it draws its own starting weights.
# Then call it like a function:
#
# ```python
# layer = nn.Linear(3, 2)  # an affine map from 3 features to 2
# layer(torch.ones(5, 3))  # (5, 2)
# list(layer.parameters())  # its weight and its bias, leaves that track gradients
# ```
#
# `nn.Embedding(V, D)` is unit 5's table as a module: call it on ids, and it gives their rows.
# `nn.LSTM(D, H)` is unit 9's cell and `unroll` in one, and starts from a zero state unless you give
# it another. A module can hold other modules, and then `parameters()` gives theirs too. Here you
# only call modules that you are handed. Unit 12 shows how to write one.
#
# ## A tag for every word
#
# These parts can label a sequence instead of continuing it. A part-of-speech tagger reads "the
# dog ate" and answers determiner, noun, verb. The ids now stand for words, and the classes for
# tags:
#
#     ids       vectors    in context    scores       log-probabilities
#     (T,)  ->  (T, D)  -> (T, H)    ->  (T, tags) -> (T, tags)
#
# A bidirectional LSTM gives `2H` features in place of `H`. Either way, `nn.LSTM` returns a pair,
# like your `unroll`: the outputs of every step, and the last state.
#
# The trap: by default it takes time first, `(T, B, D)`, or just `(T, D)` for a single sequence.
# Give it `(1, T, D)` and it reads `T` sentences of one word each, without any complaint.


# %% points=2
def tag_scores(embedding: nn.Embedding, lstm: nn.LSTM, head: nn.Linear, sentence: Tensor) -> Tensor:
    """Return (T, tags) log-probabilities: for each word of a sentence, one per tag.

    sentence: (T,) int64 word ids, with T >= 1. They go through embedding, then through lstm as
    one sequence from a zero state, then through head, which gives each word's logits.
    lstm is time-first, and may be stacked or bidirectional; head fits its outputs.
    Gradients reach all three modules. Leave the arguments unchanged.

    A head of zeros finds all four tags equally likely:

    >>> head = nn.Linear(5, 4, bias=False)
    >>> _ = nn.init.zeros_(head.weight)
    >>> scores = tag_scores(nn.Embedding(9, 3), nn.LSTM(3, 5), head, torch.tensor([7, 2]))
    >>> scores.detach().exp()
    tensor([[0.2500, 0.2500, 0.2500, 0.2500],
            [0.2500, 0.2500, 0.2500, 0.2500]])
    """
    ### BEGIN SOLUTION
    outputs, _ = lstm(embedding(sentence))
    return head(outputs).log_softmax(dim=1)
    ### END SOLUTION


# %% [markdown] tags=["hints"]
# 1. Call the modules like functions, one after another, and print the shape after each.
# 2. Every word needs a tag, so use the LSTM's outputs and not its last state. If you add a batch
#    dimension, it goes in the middle and must come out again. Normalise over the tags.
# 3. Read "Inputs" and "Outputs" on the page for `nn.LSTM`, and about `F.log_softmax`.

# %% [markdown] tags=["reasoning"]
# A (T, D) input is one sequence to `nn.LSTM`, so leaving the batch dimension out avoids putting it
# in the wrong place. Every word needs a tag, so the outputs of all the steps are kept and the last
# state is dropped. The head treats each of the T rows alone. Normalising along dimension 1 makes a
# word's tags compete with each other, and not with those of other words.

# %% [markdown]
# ## Predicting a number
#
# A sequence need not be text. Take a batch of sine waves, `(B, T)`, one wave in each row, and ask
# for the next value at every step. One value does not tell you whether the wave is rising or
# falling, so the model needs its memory.
#
# As with names, the data is its own answer sheet. The last value has nothing after it, and the
# first has nothing before it, so `T` values make one pair fewer.
#
# The trap: without the shift, the model learns to copy its input. The loss is superb and the
# forecast is a flat line.


# %% points=1
def next_step_pairs(waves: Tensor) -> tuple[Tensor, Tensor]:
    """Return (inputs, targets), where each target is the value one step after its input.

    waves: (B, T), with T >= 2. Leave it unchanged.
    Both results are (B, T-1), in time order. They may be views or copies.

    >>> next_step_pairs(torch.tensor([[1.0, 2.0, 4.0, 8.0]]))
    (tensor([[1., 2., 4.]]), tensor([[2., 4., 8.]]))
    """
    ### BEGIN SOLUTION
    return waves[:, :-1], waves[:, 1:]
    ### END SOLUTION


# %% [markdown] tags=["hints"]
# 1. Which value of a wave is never an input? Which is never a target?
# 2. Keep every row. Each result drops one column, from opposite ends.
# 3. Slicing is enough; `torch.narrow` does the same by name.

# %% [markdown] tags=["reasoning"]
# Column t of the inputs is step t, and column t of the targets is step t + 1, so copying the input
# earns the model nothing. The final value has no successor and the first has no predecessor, which
# leaves T - 1 pairs. Time is dimension 1 here: cutting dimension 0 would pair one wave with
# another.

# %% [markdown]
# ## An optimizer that asks again
#
# An *optimizer* from `torch.optim` makes the update that you wrote by hand in unit 7. It is built
# once, on the tensors that it is to train, as in `torch.optim.SGD(model.parameters(), lr=0.1)`.
# Its `zero_grad()` clears their gradients, and its `step()` moves them, in place, by way of their
# `.grad`. Between the two, finding the loss and calling `backward` is still your job.
#
# The waves are few enough to use all at once, so the gradient has no minibatch noise. That suits
# LBFGS, which estimates the curvature of the loss from recent gradients and needs far fewer
# updates than SGD. The loss here is the mean squared error: the mean, over all elements, of the
# squared gap between prediction and target.
#
# One step of LBFGS moves the weights several times, and needs a new loss and a new gradient each
# time. So you give it a *closure*: a function with no arguments, which it calls when it likes.
# Each call must leave the gradient for the current weights in `.grad` and return the loss.
#
# The trap: whatever you do outside the closure is done only once. A prediction made there goes
# stale, and gradients cleared only there pile up from call to call.


# %% points=3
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

    ### BEGIN SOLUTION
    def closure() -> Tensor:
        optimizer.zero_grad()
        loss = F.mse_loss(model(inputs), targets)
        loss.backward()
        return loss

    return optimizer.step(closure).item()
    ### END SOLUTION


# %% [markdown] tags=["hints"]
# 1. Define a function inside this one. Hand the optimizer the function itself, not its result.
# 2. The inner function is a whole training step except for the update: clear, predict, measure,
#    backpropagate, and give the loss back. The loss that you want is the one from its first call.
# 3. Read about closures on the `torch.optim` page, and about `F.mse_loss`. Try printing what
#    `LBFGS.step` returns.

# %% [markdown] tags=["reasoning"]
# LBFGS moves the weights several times in one step, so everything that depends on the weights has
# to be inside the closure. That includes clearing the gradients, or each call would add to those of
# the call before. The optimizer is handed the function itself, to call when it needs to. `step`
# returns the loss of the first call, which is the loss before any move.

# %% [markdown]
# ## Beyond the data
#
# A forecast has two stages. First the model reads the known history, to build up its state. Then
# the real values run out, and each prediction has to serve as the next input. It is sampling
# without the dice, and small errors grow as they are fed back.
#
#     input     x1   x2   x3   p4   p5
#     output    p2   p3   p4   p5   p6      the forecast is p4, p5, p6
#
# The trap: the output for the last known value is already the first value of the forecast. Do not
# drop it, and do not feed that last known value twice.


# %% points=3
def forecast(step: Step, history: Tensor, future: int) -> Tensor:
    """Continue each row of history for future steps, and return the (B, future) predictions.

    step(x, state) takes a (B, 1) column and gives ((B, 1) output, next state). The first call
    gets the state None, and each later call the state that the call before returned.
    history: (B, T), with T >= 1. Leave it unchanged. future >= 1.
    Feed the columns of history in order, once each, and then the model's own outputs. The
    first column of the result is the output for the last column of history.
    The result need not track gradients.

    This model adds its input to the input before, which it keeps as its state:

    >>> fibonacci = lambda x, before: (x if before is None else x + before, x)
    >>> forecast(fibonacci, torch.tensor([[1.0, 1.0, 2.0]]), 4)
    tensor([[ 3.,  5.,  8., 13.]])
    """
    ### BEGIN SOLUTION
    state = None
    for column in history.split(1, dim=1):
        output, state = step(column, state)
    predictions = [output]
    for _ in range(future - 1):
        output, state = step(output, state)
        predictions.append(output)
    return torch.cat(predictions, dim=1)
    ### END SOLUTION


# %% [markdown] tags=["hints"]
# 1. Write two loops, one for each stage. A single state runs through both.
# 2. Keep only the last output of the first loop. That is one prediction made, so count how many
#    calls are left. Indexing with a single number drops a dimension, and `step` wants `(B, 1)`.
# 3. Read about `torch.split` and `torch.cat`.

# %% [markdown] tags=["reasoning"]
# The history is read only to build up the state, so all its outputs but the final one are thrown
# away. That one already predicts the first unknown value, which is why the second loop runs one
# time fewer than `future`. The same state goes on through both loops. `split` keeps each column as
# (B, 1), the shape that `step` takes and gives, so outputs can be fed back and joined as they are.

# %% [markdown]
# ## See it run
#
# `makemore play 10` puts your functions to work on all three jobs. It draws names from an LSTM,
# forecasts sine waves with a model trained by LBFGS, and trains a small part-of-speech tagger.

# %% [markdown]
# ## Try it
#
# These lines train torch's LSTM on whole names, with your padding and your loss, and draw new ones
# with your sampler. Expect a **dev loss** of about 2.15.
#
# Cut `steps` to 30, or `hidden` to 8, and watch both the loss and the names get worse.
#
# Once the tasks pass, run the cell below in a notebook, or `python exercises/ex10_sequences.py` in
# a terminal.


# %% tags=["try-it"]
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
        print(f"dev loss: {masked_loss(model(X_dev), Y_dev):.3f}")
        print([sample_lstm(model.step, itos, generator) for _ in range(8)])


if __name__ == "__main__":
    try_it()

# %% [markdown]
# # Unit 8: Tuning
#
# You can now train a network. Its **hyperparameters** are the settings that training does not
# learn, such as the learning rate and the layer sizes. This unit builds the tools to choose them by
# measurement. Then it inspects the trained embedding and samples new names.
#
# Allow about an hour. The steps follow part 2 of Andrej Karpathy's makemore lectures. The model
# is that of Bengio et al. 2003, "A Neural Probabilistic Language Model".

# %%
import math
import random
from collections.abc import Callable

import torch
import torch.nn.functional as F
from torch import Tensor

LossFn = Callable[[list[Tensor], Tensor, Tensor], Tensor]  # (params, X, Y) to a scalar loss
LogitsFn = Callable[[Tensor], Tensor]  # (n, block_size) ids to (n, V) logits

# %% [markdown]
# ## Training, validation and test sets
#
# A large enough network can memorize its training words and do worse on new ones. This is
# **overfitting**, so a low training loss proves little. Split the data:
#
# - the **training set**, 80%, fits the weights;
# - the **validation set** (also called dev), 10%, compares hyperparameters;
# - the **test set**, 10%, is evaluated once, at the very end.
#
# The names file is ordered by sex and popularity, so shuffle it before you split. It also lists a
# name twice if both girls and boys were given it. If you keep these duplicates, about 13% of the
# validation set is also in the training set, so the validation loss is too optimistic.
#
# `random.seed` would reset the global random generator. The class `random.Random` creates a
# separate one.
#
# Pitfall: the order of a set of strings changes each time Python starts. If you shuffle that order,
# each process gets a different split, even with a fixed seed.


# %%
def split_words(words: list[str], seed: int) -> tuple[list[str], list[str], list[str]]:
    """Split the distinct words at random into three lists: (train, validation, test).

    Keep one copy of each word, shuffle the n that are left, and split at int(0.8*n) and
    int(0.9*n). A part may be empty. Leave words unchanged.
    The shuffle draws only from seed and leaves global random state alone. The same words
    and seed give the same lists, in another Python process too.

    >>> words = list("abcdefghij") + ["a", "b"]
    >>> train, dev, test = split_words(words, seed=1)
    >>> len(train), len(dev), len(test)
    (8, 1, 1)
    >>> "".join(sorted(train + dev + test))
    'abcdefghij'
    """
    # YOUR CODE HERE
    raise NotImplementedError()


# %% [markdown]
# ## Candidate learning rates
#
# If the learning rate is too small, the loss hardly changes. If it is too large, the loss
# oscillates or **diverges** (grows without limit). At first you do not even know the order of
# magnitude, so search widely, for example from 0.001 to 1.
#
# Pitfall: if you space the rates linearly over that range, nine in ten are above 0.1. Yet going
# from 0.001 to 0.01 is as big a change as going from 0.1 to 1. Use a **log scale** instead: space
# the exponents evenly, so that each rate is the same multiple of the previous one.


# %%
def lr_candidates(low: float, high: float, n: int) -> Tensor:
    """Return n learning rates from low to high, evenly spaced on a log scale.

    0 < low < high, and n >= 2. The endpoints need not be powers of ten.
    Returns an (n,) tensor, or a list: the rates themselves, low first and high last.

    >>> [round(float(rate), 4) for rate in lr_candidates(0.001, 1.0, 4)]
    [0.001, 0.01, 0.1, 1.0]
    """
    # YOUR CODE HERE
    raise NotImplementedError()


# %% [markdown]
# ## The learning-rate sweep
#
# A whole training run for each rate would be slow. Make one short run instead, and raise the rate
# at every step: a **learning-rate sweep**. Plotted against the rate, the loss is flat at first,
# then falls, then diverges. A good rate is a little below the one with the lowest loss.
#
# Each step is plain minibatch SGD: draw a batch, compute its loss, and update every parameter with
# the gradient of that loss only.
#
# Pitfall: the last steps are too large on purpose, and they make the weights unusable. The caller
# trains those weights afterwards, so they must end unchanged.


# %%
def lr_sweep(
    loss_fn: LossFn,
    params: list[Tensor],
    X: Tensor,
    Y: Tensor,
    rates: list[float] | Tensor,
    batch_size: int,
    generator: torch.Generator,
) -> list[float]:
    """Take one SGD step per rate, in order, and return the loss before each step.

    loss_fn(params, Xb, Yb) gives the scalar loss of a batch. Each step continues from the
    previous step's weights, and uses only its own batch's gradient.
    params: any list of leaves that track gradients, with .grad still None. They must end
    as the same tensors with their original values, still tracking gradients; you may
    work on copies. Their .grad may be kept or cleared. Leave X, Y and rates unchanged.
    Each step draws a fresh batch: batch_size (at most len(X)) matching rows of X and Y,
    uniform over all rows, with or without replacement. Draw only from generator, advancing
    it, and leave global random state alone: equal seeds give equal results, in any process.
    Returns one loss for each rate, in a list or a tensor.

    >>> w = torch.tensor(4.0, requires_grad=True)
    >>> square = lambda params, Xb, Yb: params[0] ** 2
    >>> X, Y = torch.tensor([[0], [1], [2]]), torch.tensor([1, 2, 0])
    >>> lr_sweep(square, [w], X, Y, [0.25, 2.0, 3.0], 2, torch.Generator())  # w is 4, 2, -6
    [16.0, 4.0, 36.0]
    >>> w.item()
    4.0
    """
    # YOUR CODE HERE
    raise NotImplementedError()


# %% [markdown]
# ## Learning-rate decay
#
# Every minibatch gives a noisy gradient. Early in training that hardly matters. Later the noise
# keeps the weights from converging, and the loss stops falling. **Learning-rate decay** lowers the
# rate to reduce this effect. Step decay multiplies it by a factor, often 0.1, at a fixed step.
#
# Pitfall: the factor must be applied only once. If it is applied again at every later step, the
# rate is soon almost zero.


# %%
def step_decay(step: int, lr: float, decay_at: int, factor: float) -> float:
    """Return the learning rate for a step; steps count from 0.

    The rate is lr before step decay_at. From that step on it is lr scaled once by factor.

    >>> [step_decay(step, 0.5, 2, 0.1) for step in range(5)]
    [0.5, 0.5, 0.05, 0.05, 0.05]
    """
    # YOUR CODE HERE
    raise NotImplementedError()


# %% [markdown]
# ## What the embedding learned
#
# The table `C` is `(V, d)`: each character is a point in `d` dimensions. Characters with similar
# roles in names tend to get nearby embeddings, so what the network learns about one **generalizes**
# to its neighbors. This sharing is the central idea of Bengio et al. The data has no labels for
# vowels, yet the vowels tend to form a cluster.
#
# The **Euclidean distance** between points `u` and `v` is `sqrt(Σ_i (u_i - v_i)²)`.
#
# Pitfall: a character is at distance 0 from itself, but it is not its own neighbor. Another
# character may have the same embedding, and that one does count.


# %%
def nearest_chars(C: Tensor, itos: dict[int, str], char: str, k: int) -> list[str]:
    """Return the k other characters nearest to char by Euclidean distance, nearest first.

    C: (V, d); row i is the embedding of itos[i]. It may track gradients. 0 <= k < V.
    The entries of itos may come in any order.
    The marker "." counts like any character; char itself is never in the result.
    Ties may come in any order. Leave C and itos unchanged.

    >>> C = torch.tensor([[0.0, 0.0], [1.0, 1.0], [5.0, 5.0], [1.0, 2.0]])
    >>> nearest_chars(C, {0: ".", 1: "a", 2: "b", 3: "e"}, "a", 2)
    ['e', '.']
    """
    # YOUR CODE HERE
    raise NotImplementedError()


# %% [markdown]
# ## Sampling from the MLP
#
# Sampling is autoregressive, as for bigrams, but the context is now a **sliding window**. Start
# with a context of markers, convert the model's logits to probabilities, and sample a character.
# Then drop the oldest id on the left and append the new one on the right.
#
#     ...  ->  e
#     ..e  ->  m
#     .em  ->  m
#     emm  ->  a
#     mma  ->  .    the marker ends the word
#
# Pitfall: the network expects a batch, so even one context has the shape `(1, block_size)`. Also,
# always taking the most likely character (greedy decoding) instead of sampling gives the same name
# every time.


# %%
def sample_mlp(
    logits_fn: LogitsFn,
    block_size: int,
    itos: dict[int, str],
    generator: torch.Generator,
    max_length: int = 50,
) -> str:
    """Draw one word, a character at a time, from a model with a sliding context.

    logits_fn takes a (1, block_size) int64 tensor, the latest ids with the oldest first, and
    gives (1, V) logits; draw the next id from their softmax. The context starts as all
    markers (id 0). block_size and max_length are at least 1.
    Stop when the marker is drawn or the word has max_length characters. Returns a str
    without markers, maybe empty. No logit is above 50. Leave itos unchanged.
    Draw only from generator, advancing it, and leave global random state alone: equal
    seeds give equal words, in any process.

    This model is deterministic, and reads only the oldest id: "." gives a, a gives b, b gives ".".

    >>> table = torch.tensor([[-1e4, 0.0, -1e4], [-1e4, -1e4, 0.0], [0.0, -1e4, -1e4]])
    >>> model = lambda X: table[X[:, 0]]
    >>> sample_mlp(model, 2, {0: ".", 1: "a", 2: "b"}, torch.Generator())
    'aabb'
    >>> sample_mlp(model, 2, {0: ".", 1: "a", 2: "b"}, torch.Generator(), max_length=3)
    'aab'
    """
    # YOUR CODE HERE
    raise NotImplementedError()


# %% [markdown]
# ## See it run
#
# `makemore play 8` plots your learning-rate sweep, the training and validation losses as the
# network grows, and a 2-D embedding in which the vowels cluster. Watch the gap between the two
# losses: while they are about equal, a bigger network is likely to help.
#
# It also trains a network for you to tune. The output lists its hyperparameters, such as `rate` and
# `width`, shows how to set one, and keeps a table of your runs. Change one at a time.

# %% [markdown]
# ## Challenge: beat 2.20 (not graded)
#
# The lecture's network reaches a validation loss near 2.20 on this kit's split. Can you do better?
# Define this function in this unit's file or notebook:
#
#     def challenge(train_words, stoi):
#         ...  # train any model that you like on train_words
#         return logits_fn, block_size
#
# `logits_fn` takes `(n, block_size)` contexts, oldest id first and padded with markers, and gives
# `(n, V)` logits for the next character.
#
# `makemore play challenge` scores your model on the validation set and compares it with the
# baselines: uniform, bigram, lecture MLP, tuned MLP, and the models of the later units.
#
# Change one thing at a time, and compare validation losses. `makemore hint challenge` has some
# ideas. You can also come back with a WaveNet from unit 14, a transformer from unit 15 or an LSTM
# from unit 10.
#
# The core track continues with unit 11. Units 9 and 10 are an optional track on recurrent networks.

# %% [markdown]
# ## Try it
#
# These lines use your six functions on a provided MLP: split, sweep, train with step decay, inspect
# the embedding, and sample. The sweep's loss is lowest at a rate between 1 and 2. Expect a
# **validation loss** of about 2.32, and vowels next to "a". A right answer that draws its random
# numbers in another way gives a slightly different loss.
#
# Set `rate` to 0.01, from the flat start of the sweep. Then put it back and set `factor` to 1, to
# see how much the decay helped.
#
# Once the tasks pass, run the cell below in a notebook, or `python exercises/ex08_tuning.py` in a
# terminal.


# %%
def try_it() -> None:
    from autograder.data import mlp_logits, mlp_loss, mlp_params, train_on, vocabulary, windows

    block_size, emb_dim, hidden, steps, rate, factor = 3, 10, 100, 2000, 1.0, 0.1
    words = open("names.txt").read().splitlines()
    stoi, itos = vocabulary(words)
    train, dev, _ = (windows(part, stoi, block_size) for part in split_words(words, seed=42))
    generator = torch.manual_seed(0)  # seeds torch's global generator, and returns it
    params = mlp_params(len(stoi), block_size, emb_dim, hidden)
    tried = lr_candidates(0.001, 10, 200)
    swept = lr_sweep(mlp_loss, params, *train, tried, 256, generator)
    print("loss by rate:", {f"{tried[i]:.2g}": f"{swept[i]:.2f}" for i in range(19, 200, 20)})
    rates = [step_decay(step, rate, steps * 3 // 4, factor) for step in range(steps)]
    train_on(train, lambda X, Y: mlp_loss(params, X, Y), params, rates, method=torch.optim.SGD)
    print(f"validation loss: {mlp_loss(params, *dev).item():.3f}")
    print("nearest to a:", nearest_chars(params[0], itos, "a", 3))
    for _ in range(5):
        print(sample_mlp(lambda X: mlp_logits(params, X), block_size, itos, generator))


if __name__ == "__main__":
    try_it()

# %% [markdown]
# # Unit 3: The bigram model
#
# A table of probabilities is already a language model. Call it `probs`: it is `(V, V)`, and row `i`
# is the probability distribution of the token after `i`. Here you do the two things that we will do
# with every model: evaluate it, and sample from it.
#
# Allow about 35 minutes. The unit follows part 1 of Andrej Karpathy's makemore lectures.

# %%
import math
from itertools import pairwise

import torch
from torch import Tensor

MARKER = "."  # starts and ends every word; its id is 0

# %% [markdown]
# ## Likelihood
#
# To generate "ava", the model must make four predictions: `.a`, `av`, `va` and `a.`. The word's
# **likelihood** is the product of their four probabilities.
#
# A product of many small numbers **underflows**: it rounds to 0 in floating point. So we use the
# **log-likelihood**, `log(p1) + ... + log(pn)`. A probability of 1 adds 0, a small one adds a large
# negative number, and 0 adds minus infinity. Logs are always natural here.
#
# A common mistake is to multiply first and then take the log. For a long word, the product is
# already 0.


# %%
def word_log_likelihood(word: str, probs: Tensor, stoi: dict[str, int]) -> float:
    """Sum the natural logs of the probabilities of a word's pairs.

    word: has no markers. Score it with the marker "." (id 0) at both ends.
    probs: (V, V); [i, j] holds the probability that j follows i. Leave the arguments unchanged.
    Returns a number (or a one-element tensor): -inf if a pair has probability 0, and otherwise
    finite, however long the word.

    >>> probs = torch.tensor([[0.0, 1.0], [0.25, 0.75]])
    >>> round(float(word_log_likelihood("aa", probs, {".": 0, "a": 1})), 3)  # 1, 0.75, 0.25
    -1.674
    """
    # YOUR CODE HERE
    raise NotImplementedError()


# %% [markdown]
# ## The loss
#
# A **loss** is one number that measures a model's error: lower is better. A good model gives real
# names a high likelihood, so we negate the log-likelihood, and average over the `n` pairs. This is
# the **negative log-likelihood** (NLL), our loss from now on: `-(log(p1) + ... + log(pn)) / n`.
#
# A uniform distribution over 27 tokens has a loss of log 27, about 3.30. The count table has 2.454.
# **Perplexity** is `exp(loss)`: 27 for the uniform model.
#
# There are two common mistakes. One is to select whole rows or columns: you need one element for
# each pair, shape `(n,)`. The other is a running sum in float32, which keeps about seven digits and
# accumulates rounding error over 229,804 pairs. Torch's own sums and means are more accurate.


# %%
def average_nll(probs: Tensor, xs: Tensor, ys: Tensor) -> float:
    """Return the mean negative log-likelihood of the pairs, in natural logs.

    probs: (V, V); [i, j] holds the probability that j follows i.
    xs, ys: (n,) int64 ids, n >= 1; ys[i] follows xs[i]. Leave the arguments unchanged.
    Returns a number (or a one-element tensor): inf if any of the pairs has probability 0.

    >>> probs = torch.tensor([[0.0, 1.0], [0.25, 0.75]])
    >>> round(float(average_nll(probs, torch.tensor([0, 1]), torch.tensor([1, 0]))), 3)
    0.693
    """
    # YOUR CODE HERE
    raise NotImplementedError()


# %% [markdown]
# ## Sampling
#
# Start at the marker. **Sample** the next token: draw it at random, with the probabilities in the
# current token's row. Repeat from the new token until you draw the marker. This is
# **autoregressive** generation: each output becomes the next input. Always taking the most likely
# token would give the same name every time.
#
# A `torch.Generator` is a random number generator with its own state. Using only the one that you
# are given makes a run reproducible. Do not seed it yourself: every word would be the same.
#
# The same seed may give other names on another torch version or platform, so yours need not match
# the lecture's. They will be poor names, because this model uses only the previous character.


# %%
def sample_word(
    probs: Tensor, itos: dict[int, str], generator: torch.Generator, max_length: int = 50
) -> str:
    """Sample one word from a bigram model.

    probs: (V, V); row i holds the probabilities of what follows id i. Leave it and itos unchanged.
    Start from the marker "." (id 0) and draw each token from the row of the one before. Stop when
    the marker is drawn or the word has max_length characters (max_length >= 1).
    Draw only from generator, advancing it: do not reseed it or touch global random state.
    Returns a str without markers, which may be empty.

    >>> itos = {0: ".", 1: "a", 2: "b"}
    >>> certain = torch.tensor([[0.0, 0.0, 1.0], [1.0, 0.0, 0.0], [0.0, 1.0, 0.0]])
    >>> sample_word(certain, itos, torch.Generator())
    'ba'
    >>> sample_word(certain, itos, torch.Generator(), max_length=1)
    'b'
    """
    # YOUR CODE HERE
    raise NotImplementedError()


# %% [markdown]
# ## See it run
#
# `makemore play 3` compares the samples and the NLL of the bigram model with those of a uniform
# model, and shows what smoothing does for words that were kept out of the counts.

# %% [markdown]
# ## Try it
#
# This example evaluates the count model on all the names, scores one name, and samples a few.
# Expect an **NLL** of 2.454, and for **emma** a log-likelihood of -12.58.
#
# Set `name` to "emmqq", which has probability 0. Then set the smoothing `k` to 1, and see how
# little the NLL increases. At 1000, look at the samples.
#
# Once the tasks pass, run the cell below in a notebook, or `python exercises/ex03_bigram.py` in a
# terminal.


# %%
def try_it() -> None:
    from autograder.data import pair_probs, pairs, vocabulary

    name, k, seed = "emma", 0, 0
    words = open("names.txt").read().splitlines()
    stoi, itos = vocabulary(words)
    probs = pair_probs(words, k)
    xs, ys = pairs(words)
    print(f"NLL: {average_nll(probs, xs, ys):.3f}")
    print(f"{name}: {word_log_likelihood(name, probs, stoi):.2f}")
    generator = torch.Generator().manual_seed(seed)
    print([sample_word(probs, itos, generator) for _ in range(8)])


if __name__ == "__main__":
    try_it()

# %% [markdown]
# # Unit 11: N-grams
#
# Unit 7's MLP has a lower loss than the bigram model. But two things changed at once: it is a
# neural network, and its context is three tokens instead of one. Which change caused the
# improvement? To find out, give the count model three tokens too. A simple model used for
# comparison is a **baseline**, and every new model needs one.
#
# Then you will add temperature and top-k, which control the randomness of any language model's
# samples.
#
# Allow about an hour. This unit follows unit 8, and needs nothing from units 9 and 10. It extends
# the count model of part 1 of Andrej Karpathy's makemore lectures.

# %%
import torch
import torch.nn.functional as F
from torch import Tensor

# %% [markdown]
# ## A dimension for each token
#
# An **n-gram** is a short sequence of tokens: a context of `b` tokens, and the next one. The
# examples are unit 5's, with the contexts in `X` and the next ids in `Y`. With `b = 2`, "emma"
# gives five:
#
#     ..  ->  e
#     .e  ->  m
#     em  ->  m
#     mm  ->  a
#     ma  ->  .
#
# The bigram table had a dimension for the current token and another for the next. Each further
# token of context adds a dimension, so here the table has shape `(V, V, V)`. Indexing it with the
# first two ids gives that context's **row**: `V` counts, one for each token that may follow.
#
# Your code cannot know `b` in advance. In Python, `table[2, 0, 1]` is short for `table[(2, 0, 1)]`:
# the index is a tuple, and you can build a tuple of any length. Its elements may also be tensors of
# ids, one for each dimension, which selects many entries at once.


# %%
def count_ngrams(X: Tensor, Y: Tensor, vocab_size: int) -> Tensor:
    """Count how often each id follows each context.

    X: (n, b) int64 contexts, oldest id first, for any b from 1 up. Y: (n,) int64 next ids.
    All ids are below vocab_size, but some may never occur. Leave X and Y unchanged.
    Returns a tensor with b + 1 dimensions, each of size vocab_size. The entry at a context's ids,
    in their order, and then y, is the number of examples in which y follows that context.
    Any integer or float dtype is accepted, if it represents counts in the thousands exactly.

    >>> X, Y = torch.tensor([[0, 1], [1, 1], [0, 1]]), torch.tensor([1, 0, 1])
    >>> counts = count_ngrams(X, Y, 3)
    >>> tuple(counts.shape), int(counts[0, 1, 1]), int(counts[1, 1, 0]), int(counts.sum())
    ((3, 3, 3), 2, 1, 3)
    """
    # YOUR CODE HERE
    raise NotImplementedError()


# %% [markdown]
# Two mistakes in `count_ngrams` raise no error. A list or a tensor does not index like a tuple:
# `table[[2, 0, 1]]` selects three whole slices, not one entry. And an indexed `+=` with all the
# examples at once increments an entry by 1, however often its index is repeated.
#
# ## Sparse counts
#
# Each token of context makes the table 27 times larger, while the data stay the same. So the table
# soon becomes **sparse**: most entries are zero. These are the tables of the kit's 170,237 training
# examples:
#
# | `b` | Entries    | Nonzero   | Validation examples with a count of 0   |
# |-----|------------|-----------|-----------------------------------------|
# | 1   | 729        | 616       | 0.04%                                   |
# | 2   | 19,683     | 5,798     | 0.8%                                    |
# | 3   | 531,441    | 22,663    | 6%                                      |
# | 4   | 14,348,907 | 44,246    | 16%                                     |
#
# One example with probability 0 makes the mean loss infinite, so smoothing is required. **Add-k
# smoothing** works as in unit 2: add `k` to every count, then normalize each row,
# `p = (count + k) / (row_total + k * V)`. With `k = 1`, the row 3, 0, 0 gives 4/6, 1/6, 1/6. An
# unseen context gets the uniform distribution.


# %%
def ngram_nll(counts: Tensor, k: float, X: Tensor, Y: Tensor) -> float:
    """Return the mean negative log-likelihood of the examples, under add-k smoothing.

    counts: a table like those of count_ngrams, of integers or floats, with b + 1 dimensions.
    k: any positive number, however small. An id's probability is its entry divided by the sum of
    its context's row, which lies along the last dimension, after adding k to every entry.
    X: (n, b) int64 contexts, oldest id first, for any b from 1 up. Y: (n,) int64 next ids. They
    need not be the examples that were counted. Leave counts, X and Y unchanged.
    Returns a number (or a one-element tensor): the mean, over all n examples, of minus the natural
    log of the next id's probability.

    >>> counts = torch.tensor([[[0, 0], [5, 0]], [[1, 1], [0, 0]]])
    >>> X, Y = torch.tensor([[0, 1], [1, 1]]), torch.tensor([1, 0])
    >>> round(float(ngram_nll(counts, 0.5, X, Y)), 3)  # the probabilities are 1/12 and 1/2
    1.589
    """
    # YOUR CODE HERE
    raise NotImplementedError()


# %% [markdown]
# Pitfall: in a matrix, a row lies along dimension 1. In a 3-D table, dimension 1 is part of the
# context, and since all the sizes are equal, summing along it raises no error.
#
# ## Tuning k on the validation set
#
# How large should `k` be? If it is too small, an unseen n-gram gets a probability near 0 and a very
# large loss. If it is too large, every row is nearly uniform.
#
# The training loss cannot decide. No training example has a count of 0, so the smallest `k` always
# gives the lowest training loss. So `k` is a hyperparameter: try several values, and keep the one
# with the lowest validation loss.


# %%
def choose_k(counts: Tensor, candidates: list[float], X_dev: Tensor, Y_dev: Tensor) -> float:
    """Return the smoothing constant k with the lowest validation loss.

    counts: the table of the training examples. X_dev, Y_dev: examples, as for ngram_nll.
    candidates: one or more positive values of k, in any order. Leave all the arguments unchanged.
    Returns the candidate whose ngram_nll on the validation examples is lowest, as a number (or a
    one-element tensor). If several tie, up to float32 rounding, any of them is accepted.

    >>> counts = torch.tensor([[4, 0], [0, 0]])
    >>> X_dev, Y_dev = torch.tensor([[0], [0], [0], [0]]), torch.tensor([0, 0, 1, 0])
    >>> float(choose_k(counts, [50.0, 2.0, 0.1], X_dev, Y_dev))  # k = 2 gives p = 3/4 and 1/4
    2.0
    """
    # YOUR CODE HERE
    raise NotImplementedError()


# %% [markdown]
# ## Comparing with the baseline
#
# These are the results of the three functions on the kit's split, with candidates 0.001, 0.003,
# 0.01 and so on up to 10:
#
# | Model                   | Best `k` | Training loss | Validation loss |
# |-------------------------|----------|---------------|-----------------|
# | Counts, `b = 1`         | 0.3      | 2.453         | 2.465           |
# | Counts, `b = 2`         | 0.3      | 2.198         | 2.243           |
# | Counts, `b = 3`         | 0.1      | 1.926         | 2.132           |
# | Counts, `b = 4`         | 0.1      | 1.763         | 2.204           |
# | Lecture's MLP, `b = 3`  |          |               | 2.194           |
#
# With the same three tokens, the count model has a *lower* loss than the lecture's MLP. So the
# longer context is enough to explain the MLP's improvement over the bigram. But with an untuned
# `k = 1`, the count model's loss is 2.222, higher than the MLP's. A baseline is informative only if
# you tune it too.
#
# A fourth token makes the validation loss *worse*, although the training loss still falls. That is
# overfitting. A table shares no parameters between its rows: the counts for "anna" do not help with
# "enna". A network shares parameters through its embeddings, so it can generalize with a long
# context. The kit's tuned MLP has a context length of eight and reaches 2.022. The next units
# continue with networks.
#
# ## Temperature and top-k sampling
#
# Any model's prediction can be given as logits. For a table, they are the logs of a smoothed row.
# Before you sample, you can change the distribution in two ways.
#
# The **temperature** `T` divides the logits before the softmax: `p_i` is proportional to
# `exp(z_i / T)` for logits `z`. Below 1, likely tokens become more likely and the samples are less
# diverse. Above 1, the distribution is closer to uniform and the samples are more diverse.
#
# **Top-k sampling** keeps only the k most likely tokens of each row, and renormalizes their
# probabilities. Each unlikely token is rare, but there are many, and one is enough to make a name
# implausible. This k is a number of tokens, unrelated to the `k` of smoothing.


# %%
def next_probs(logits: Tensor, temperature: float, top_k: int | None) -> Tensor:
    """Return the probabilities from which to sample each row's next token.

    logits: (n, V), anywhere from -10,000 to 10,000, with no ties within a row. Leave it unchanged.
    temperature: any positive number. Each row is the softmax of its logits divided by this.
    top_k: None to keep every token, or an int from 1 up, which may exceed V. All but the top_k
    largest logits of each row get exactly 0, and the kept tokens keep their probability ratios.
    Returns a finite (n, V) tensor whose rows sum to 1, with each token in its original column.
    Torch's softmax is allowed.

    >>> logits = torch.tensor([[1.0, 3.0, 2.0]]).log()
    >>> next_probs(logits, 0.5, None)  # in proportion to 1, 9 and 4
    tensor([[0.0714, 0.6429, 0.2857]])
    >>> next_probs(logits, 1.0, 2)
    tensor([[0.0000, 0.6000, 0.4000]])
    """
    # YOUR CODE HERE
    raise NotImplementedError()


# %% [markdown]
# Pitfall: a logit of 0 does not exclude a token. Its exponential is 1, which may be more than any
# kept token has. Only minus infinity is guaranteed to give probability 0. You will use that again
# in attention.
#
# ## See it run
#
# `makemore play 11` plots the training and validation loss against `k` for each context length, and
# compares your best table with the baselines. Then it samples names with several values of
# temperature and top-k. Watch how a low temperature changes the number of distinct names.

# %% [markdown]
# ## Try it
#
# This example counts the n-grams of the training set, tunes `k` on the validation set, and prints
# the probabilities of a name's first letter. Expect a **best k** of 0.1, a **training loss** of
# 1.926 and a **validation loss** of 2.132, as in the table above.
#
# Set `b` to 4, and watch the gap between the two losses grow. Then lower `temperature` to 0.3, and
# see how much of the probability goes to "a".
#
# Once the tasks pass, run the cell below in a notebook, or `python exercises/ex11_ngrams.py` in a
# terminal.


# %%
def try_it() -> None:
    from autograder.data import train_and_dev, vocabulary, windows

    b, temperature, top_k = 3, 1.0, 5
    candidates = [0.01, 0.03, 0.1, 0.3, 1.0]
    words = open("names.txt").read().splitlines()
    stoi, itos = vocabulary(words)
    train, dev = (windows(part, stoi, b) for part in train_and_dev(words))
    counts = count_ngrams(*train, len(stoi))
    k = float(choose_k(counts, candidates, *dev))
    print(f"best k: {k:g}, training loss: {ngram_nll(counts, k, *train):.3f}")
    print(f"validation loss: {ngram_nll(counts, k, *dev):.3f}")
    at_the_start = counts.view(-1, len(stoi))[:1]  # the row of a context of markers
    [probs] = next_probs(torch.log(at_the_start + k), temperature, top_k).tolist()
    print("first letters:", {itos[i]: round(p, 2) for i, p in enumerate(probs) if p > 0})


if __name__ == "__main__":
    try_it()

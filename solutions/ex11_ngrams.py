# %% [markdown]
# # Unit 11: N-grams
#
# Unit 7's MLP beat the bigram table. But two things changed at once: it is a network, and it reads
# three symbols where the table read one. Which of them earned the gain? To find out, give the table
# three symbols too. A simple rival like that is a *baseline*, and every new model needs one.
#
# Then you will add two dials that suit any language model: they set how boldly it writes.
#
# Allow about an hour. This unit follows unit 8, and needs nothing from units 9 and 10. It extends
# the count model of part 1 of Andrej Karpathy's makemore lectures.

# %%
import torch
import torch.nn.functional as F
from torch import Tensor

# %% [markdown]
# ## A dimension for each symbol
#
# An *n-gram* is a short run of symbols: a context of `b`, and the one that follows. The examples
# are unit 5's, with the contexts in `X` and the next ids in `Y`. With `b = 2`, "emma" gives five:
#
#     ..  ->  e
#     .e  ->  m
#     em  ->  m
#     mm  ->  a
#     ma  ->  .
#
# The bigram table had a dimension for the current symbol and another for the next. Each further
# symbol of context adds a dimension, so here the table is a cube, `(V, V, V)`. Fix the first two
# ids, and what is left is that context's *row*: `V` counts, one for each symbol that may follow.
#
# Your code cannot know `b` in advance. It helps that `table[2, 0, 1]` is only Python's short way to
# write `table[(2, 0, 1)]`: the index is a tuple, and you can build a tuple of any length.
# Its items may also be tensors of ids, one for each dimension: that picks many cells at once.


# %% points=3
def count_ngrams(X: Tensor, Y: Tensor, vocab_size: int) -> Tensor:
    """Count how often each id follows each context.

    X: (n, b) int64 contexts, oldest id first, for any b from 1 up. Y: (n,) int64 next ids.
    All ids are below vocab_size, but some may never occur. Leave X and Y unchanged.
    Returns a tensor with b + 1 dimensions, each of size vocab_size. The entry at a context's ids,
    in their order, and then y, is the number of examples in which y follows that context.
    Integers or floats will do, if they hold counts in the thousands exactly.

    >>> X, Y = torch.tensor([[0, 1], [1, 1], [0, 1]]), torch.tensor([1, 0, 1])
    >>> counts = count_ngrams(X, Y, 3)
    >>> tuple(counts.shape), int(counts[0, 1, 1]), int(counts[1, 1, 0]), int(counts.sum())
    ((3, 3, 3), 2, 1, 3)
    """
    ### BEGIN SOLUTION
    counts = torch.zeros([vocab_size] * (X.shape[1] + 1), dtype=torch.int64)
    return counts.index_put_((*X.T, Y), torch.ones_like(Y), accumulate=True)
    ### END SOLUTION


# %% [markdown] tags=["hints"]
# 1. Make the empty table first. Its shape is one size, repeated; `X` tells you how many times.
# 2. Each example names one cell. A loop over the examples is fine: join the context's ids and the
#    next id into one index. Without a loop, you need one tensor of `n` ids for each dimension.
# 3. Read about `tuple` and `Tensor.tolist`, or about `Tensor.unbind` and `Tensor.index_put_`.

# %% [markdown] tags=["reasoning"]
# A cell is named by b + 1 ids, so the index is a tuple with one (n,) tensor for each dimension.
# Transposing `X` makes its columns the items to unpack, whatever b is. `accumulate` makes every
# repeat count, where an indexed `+=` would count each cell once. Integers keep the counts exact.

# %% [markdown]
# Two traps lay in `count_ngrams`, and neither raises an error. A list or a tensor is not a tuple:
# `table[[2, 0, 1]]` picks three whole slices, not one cell. And an indexed `+=` that is given all
# the examples at once raises a cell by 1, however many of them name it.
#
# ## Most cells are empty
#
# Each symbol of context makes the table 27 times larger, while the data stay the same. These are
# the tables of the kit's 170,237 training examples:
#
# | `b` | Cells      | Not empty | Dev examples that land on an empty cell |
# |-----|------------|-----------|-----------------------------------------|
# | 1   | 729        | 616       | 0.04%                                   |
# | 2   | 19,683     | 5,798     | 0.8%                                    |
# | 3   | 531,441    | 22,663    | 6%                                      |
# | 4   | 14,348,907 | 44,246    | 16%                                     |
#
# One example with probability 0 makes the mean loss infinite, so smoothing is now a must. It works
# as in unit 2: pretend that every cell was seen `k` more times than it was, and then turn each row
# into shares. With `k = 1`, the row 3, 0, 0 gives 4/6, 1/6, 1/6. The row of a context that was
# never seen gives every symbol the same chance.


# %% points=3
def ngram_nll(counts: Tensor, k: float, X: Tensor, Y: Tensor) -> float:
    """Give the mean negative log-likelihood of the examples, under add-k smoothing.

    counts: a table like those of count_ngrams, of integers or floats, with b + 1 dimensions.
    k: any positive number, however small. An id's probability is its share of its context's row,
    which lies along the last dimension, once k has been added to every cell.
    X: (n, b) int64 contexts, oldest id first, for any b from 1 up. Y: (n,) int64 next ids. They
    need not be the examples that were counted. Leave counts, X and Y unchanged.
    Returns a number (or a one-element tensor): the mean, over all n examples, of minus the natural
    log of the next id's probability.

    >>> counts = torch.tensor([[[0, 0], [5, 0]], [[1, 1], [0, 0]]])
    >>> X, Y = torch.tensor([[0, 1], [1, 1]]), torch.tensor([1, 0])
    >>> round(float(ngram_nll(counts, 0.5, X, Y)), 3)  # the probabilities are 1/12 and 1/2
    1.589
    """
    ### BEGIN SOLUTION
    rows = counts[tuple(X.T)] + k
    chances = rows[torch.arange(len(Y)), Y] / rows.sum(dim=1)
    return -chances.log().mean().item()
    ### END SOLUTION


# %% [markdown] tags=["hints"]
# 1. Work the example out on paper. Which two rows of the table does it use, and what do they hold
#    after smoothing?
# 2. Each example needs two numbers: its own smoothed cell, and the total of its smoothed row. You
#    may smooth the whole table, but it is far cheaper to pick out the `n` rows first.
# 3. Read about `Tensor.unbind`, and about indexing with a tuple of tensors. A tuple that is one
#    short of the table's dimensions leaves the last of them whole.

# %% [markdown] tags=["reasoning"]
# An index that is one short of the table's rank leaves the last dimension whole, so the contexts
# pick out (n, V) rows for any b. Smoothing just those rows gives the same numbers as smoothing the
# table, which may have millions of cells. k goes in before the totals are taken, so a context that
# was never seen gives even chances and not 0 over 0. The rows are a matrix again, so dimension 1 is
# the right one to sum.

# %% [markdown]
# The trap there was a habit. In a matrix, a row lies along dimension 1. In a cube, dimension 1 is
# part of the context, and since all the sizes are equal, totals along it raise no error.
#
# ## Let dev choose
#
# How large should `k` be? Too small, and a rare n-gram is punished as if it were nearly impossible.
# Too large, and the made-up sightings drown the real ones.
#
# The training examples cannot tell you. None of them lands on an empty cell, so to them smoothing
# is pure waste, and they always vote for the smallest `k`. A setting like this, which the fitting
# itself cannot choose, is a *hyperparameter*. Try several values, and keep the one that does best
# on the dev words.


# %% points=2
def choose_k(counts: Tensor, candidates: list[float], X_dev: Tensor, Y_dev: Tensor) -> float:
    """Find the amount of smoothing that suits the dev examples best.

    counts: the table of the training examples. X_dev, Y_dev: examples, as for ngram_nll.
    candidates: one or more positive values of k, in any order. Leave all the arguments unchanged.
    Returns the candidate whose ngram_nll on the dev examples is lowest, as a number (or a
    one-element tensor). If several tie, up to float32 rounding, any of them will do.

    >>> counts = torch.tensor([[4, 0], [0, 0]])
    >>> X_dev, Y_dev = torch.tensor([[0], [0], [0], [0]]), torch.tensor([0, 0, 1, 0])
    >>> float(choose_k(counts, [50.0, 2.0, 0.1], X_dev, Y_dev))  # 2 gives the shares 3/4 and 1/4
    2.0
    """
    ### BEGIN SOLUTION
    return min(candidates, key=lambda k: ngram_nll(counts, k, X_dev, Y_dev))
    ### END SOLUTION


# %% [markdown] tags=["hints"]
# 1. `ngram_nll` scores one candidate. Is a high score good or bad?
# 2. You compare the losses, but return a candidate. If you keep the best so far in a loop, there
#    are two things to remember, and they change together.
# 3. Read about `math.inf` as a starting value, or about `torch.argmin`.

# %% [markdown] tags=["reasoning"]
# The table comes from the training words and the score from the dev words, because only unseen
# examples land on the empty cells that smoothing is for. A loss is better when lower. `min` with a
# key compares the losses but returns the candidate, so the two cannot get out of step. Every
# candidate is tried, since they may come in any order.

# %% [markdown]
# ## What the baseline says
#
# Here is what these three functions find on the kit's split, with candidates 0.001, 0.003, 0.01
# and so on up to 10:
#
# | Model                   | Best `k` | Train loss | Dev loss |
# |-------------------------|----------|------------|----------|
# | Counts, `b = 1`         | 0.3      | 2.453      | 2.465    |
# | Counts, `b = 2`         | 0.3      | 2.198      | 2.243    |
# | Counts, `b = 3`         | 0.1      | 1.926      | 2.132    |
# | Counts, `b = 4`         | 0.1      | 1.763      | 2.204    |
# | Lecture's MLP, `b = 3`  |          |            | 2.194    |
#
# With the same three symbols, plain counts *beat* the lecture's MLP. So its gain over the bigram
# came from the context. But had we taken `k = 1` without asking dev, the counts would have scored
# 2.222 and lost. A baseline tells you something only if you tune it too.
#
# A fourth symbol makes the counts *worse*, although the train loss still falls. That is
# overfitting. A table shares nothing between its rows: what it knows about "anna" is no help with
# "enna". A network does share, through its embeddings, and so it can put a long context to use.
# The ladder's tuned MLP reads eight symbols and reaches 2.022. The next units go that way.
#
# ## Two dials for sampling
#
# Any model's prediction can be given as logits. For a table, they are the logs of a smoothed row.
# Before you draw from them, you can reshape them in two ways.
#
# The *temperature* divides the logits before the softmax. Below 1 it widens the gaps between them,
# so likely symbols grow likelier and the names come out safe and alike. Above 1 it narrows the
# gaps, and the names get wilder.
#
# *Top-k* keeps only the few likeliest symbols of each row, and lets them share all the probability.
# Each unlikely symbol is rare, but there are many, and one is enough to spoil a name. This k is a
# number of symbols, and has nothing to do with the `k` of smoothing.


# %% points=3
def next_probs(logits: Tensor, temperature: float, top_k: int | None) -> Tensor:
    """Give the probabilities from which to draw each row's next symbol.

    logits: (n, V), anywhere from -10,000 to 10,000, with no ties within a row. Leave it unchanged.
    temperature: any positive number. Each row is the softmax of its logits divided by this.
    top_k: None to keep every symbol, or an int from 1 up, which may exceed V. All but the top_k
    largest logits of each row get exactly 0, and the kept symbols keep their proportions.
    Returns a finite (n, V) tensor whose rows sum to 1, with each symbol in its own column.
    Torch's softmax is allowed.

    >>> logits = torch.tensor([[1.0, 3.0, 2.0]]).log()
    >>> next_probs(logits, 0.5, None)  # in proportion to 1, 9 and 4
    tensor([[0.0714, 0.6429, 0.2857]])
    >>> next_probs(logits, 1.0, 2)
    tensor([[0.0000, 0.6000, 0.4000]])
    """
    ### BEGIN SOLUTION
    scaled = logits / temperature
    if top_k is not None:
        kept = logits.topk(min(top_k, logits.shape[1])).values
        scaled = scaled.masked_fill(logits < kept[:, -1:], -torch.inf)
    return scaled.softmax(dim=1)
    ### END SOLUTION


# %% [markdown] tags=["hints"]
# 1. Get the temperature working with `top_k=None` first. Then ask which logit softmax would turn
#    into a probability of exactly 0.
# 2. Each row has its own cut-off: the smallest logit that it keeps. To compare the rows with their
#    cut-offs, you need those as a column. A row cannot keep more symbols than it has.
# 3. Read about `torch.topk`, and `Tensor.masked_fill` or `torch.where`.

# %% [markdown] tags=["reasoning"]
# Temperature divides the logits, which changes their gaps; scaling the probabilities instead would
# cancel in the normalising. `topk` sorts what it keeps, so its final column is each row's cut-off,
# and as (n, 1) it is compared with its own row. Masking leaves every symbol in its own column.
# Minus infinity becomes exactly 0 in the softmax, which also shares the freed probability among the
# rest.

# %% [markdown]
# The trap: a logit of 0 does not rule a symbol out. Its exponential is 1, which may be more than
# any kept symbol has. Only minus infinity is sure to give 0. You will use that again in attention.
#
# ## See it run
#
# `makemore play 11` draws the train and dev loss against `k` for each length of context, and puts
# your best table on the ladder. Then it writes names with both dials at several settings. Watch
# what a low temperature does to the number of different names.

# %% [markdown]
# ## Try it
#
# These lines count the training names, let the dev names choose the smoothing, and show the chances
# of a name's first letter. Expect a **best k** of 0.1, a **train loss** of 1.926 and a **dev loss**
# of 2.132, as in the table above.
#
# Set `b` to 4, and watch the two losses move apart. Then lower `temperature` to 0.3, and see how
# much of the probability goes to "a".
#
# Once the tasks pass, run the cell below in a notebook, or `python exercises/ex11_ngrams.py` in a
# terminal.


# %% tags=["try-it"]
def try_it() -> None:
    from autograder.data import train_and_dev, vocabulary, windows

    b, temperature, top_k = 3, 1.0, 5
    candidates = [0.01, 0.03, 0.1, 0.3, 1.0]
    words = open("names.txt").read().splitlines()
    stoi, itos = vocabulary(words)
    train, dev = (windows(part, stoi, b) for part in train_and_dev(words))
    counts = count_ngrams(*train, len(stoi))
    k = float(choose_k(counts, candidates, *dev))
    print(f"best k: {k:g}, train loss: {ngram_nll(counts, k, *train):.3f}")
    print(f"dev loss: {ngram_nll(counts, k, *dev):.3f}")
    at_the_start = counts.view(-1, len(stoi))[:1]  # the row of a context of markers
    [probs] = next_probs(torch.log(at_the_start + k), temperature, top_k).tolist()
    print("first letters:", {itos[i]: round(p, 2) for i, p in enumerate(probs) if p > 0})


if __name__ == "__main__":
    try_it()

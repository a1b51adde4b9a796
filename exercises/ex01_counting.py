# %% [markdown]
# # Unit 1: Counting
#
# A **language model** answers one question: given the text so far, what comes next? Ours read
# names, one character at a time, and then generate new ones. The simplest model uses only the
# previous character. To build it, you count which character follows which.
#
# Allow about 30 minutes. The unit follows part 1 of Andrej Karpathy's makemore lectures, but you
# do not need the video. Each task's docstring is its whole contract: read it before you start.

# %%
from collections import Counter
from itertools import pairwise

import torch
from torch import Tensor

MARKER = "."  # starts and ends every word; its id is 0

# %% [markdown]
# ## Tokens and the vocabulary
#
# A **token** is one unit of text: here, a character. A tensor holds numbers, so each token needs an
# integer id. The **vocabulary** is the set of all tokens, of size `V`. We store it as two dicts:
# `stoi` (string to integer) and its inverse, `itos`.
#
# The model must also learn how names begin and when they stop. So we add a special token that no
# name contains, the marker `"."`, and give it id 0. Our names use 26 letters, which makes `V` 27,
# but another list may have accents or hyphens: take the characters from the data.
#
# A common mistake is to take ids from the order of a set of strings. That order changes each time
# Python starts, so the ids no longer match a saved model.


# %%
def build_vocab(words: list[str]) -> tuple[dict[str, int], dict[int, str]]:
    """Give an id to the marker and to each character that occurs in the words.

    words: never contain the marker ".", but may contain characters that sort before it. Leave the
    list unchanged.
    Returns two dicts: stoi, from character to id, and itos, from id to character. The marker
    gets 0; the characters get 1, 2, ... in sorted order.

    >>> stoi, itos = build_vocab(["bob", "al"])
    >>> stoi == {".": 0, "a": 1, "b": 2, "l": 3, "o": 4}
    True
    >>> itos[0], itos[3]
    ('.', 'l')
    """
    # YOUR CODE HERE
    raise NotImplementedError()


# %% [markdown]
# ## Bigrams
#
# A **bigram** is a pair of adjacent tokens. With its markers, "emma" is `.emma.` and contains five:
#
# ```
# input   .  e  m  m  a
# next    e  m  m  a  .
# ```
#
# The first says that a name can start with "e", the last that one can end after "a". Each pair is
# one training example. We keep the inputs in `xs` and the **targets**, the tokens to predict, in
# `ys`, as ids, for one word after another. Both have shape `(n,)`, where `n` is the number of
# pairs.
#
# No bigram crosses from the end of one name to the start of the next.


# %%
def bigram_pairs(words: list[str], stoi: dict[str, int]) -> tuple[Tensor, Tensor]:
    """List every pair of adjacent tokens, with a marker at both ends of each word.

    words: one or more, without markers.
    stoi: the id of each character; the marker "." has id 0. Leave the arguments unchanged.
    Returns (xs, ys), two int64 tensors of shape (n,): ys[i] is the id that follows xs[i].
    Pairs come in order, word by word and left to right, and repeats are kept.

    >>> bigram_pairs(["ab", "b"], {".": 0, "a": 1, "b": 2})
    (tensor([0, 1, 2, 0, 2]), tensor([1, 2, 0, 2, 0]))
    """
    # YOUR CODE HERE
    raise NotImplementedError()


# %% [markdown]
# ## The table of counts
#
# A bigram model needs only a `(V, V)` table of counts. The row is the current token, the column is
# the next token, and the element is the count of that bigram. Row 0 therefore counts first letters,
# and column 0 last letters.
#
# Be careful: with tensors as indices, `+=` can increment many elements at once. But a repeated
# index is incremented only once, without a warning.


# %%
def count_bigrams(xs: Tensor, ys: Tensor, vocab_size: int) -> Tensor:
    """Count how often each token follows each other token.

    xs, ys: (n,) int64 ids below vocab_size; some ids may never occur. Leave them unchanged.
    Returns a (vocab_size, vocab_size) tensor, of integers or floats, whose element [i, j] is how
    often j follows i.

    >>> count_bigrams(torch.tensor([0, 1, 0]), torch.tensor([1, 2, 1]), 3).long()
    tensor([[0, 2, 0],
            [0, 0, 1],
            [0, 0, 0]])
    """
    # YOUR CODE HERE
    raise NotImplementedError()


# %% [markdown]
# ## Inspect the counts
#
# Reading a few numbers is a quick test. In our 32,257 names, the most frequent of the 229,804 pairs
# is `n.`: many names end in "n". If `.n` comes first, the table is transposed.
#
# Be careful: one element of a tensor is still a tensor. Convert it to a Python number before you
# use it as a key of `itos`.


# %%
def top_bigrams(counts: Tensor, itos: dict[int, str], k: int) -> list[tuple[str, int]]:
    """Find the k most frequent bigrams.

    counts: (V, V) whole numbers, as integers or floats; element [i, j] is how often j follows i.
    k: from 0 to V * V. Leave the arguments unchanged.
    Returns a list of k entries like ("n.", 6763), most frequent first. Counts of zero are
    ranked too. Ties go to the lower row, then to the lower column. A count may be an int, a float
    or a one-element tensor.

    >>> top_bigrams(torch.tensor([[0, 2], [2, 5]]), {0: ".", 1: "a"}, 3)
    [('aa', 5), ('.a', 2), ('a.', 2)]
    """
    # YOUR CODE HERE
    raise NotImplementedError()


# %% [markdown]
# ## See it run
#
# `makemore play 1` counts the real names and shows the table, each element labeled with its bigram.
# Look at the row of "q", and for pairs that never occur.

# %% [markdown]
# ## Try it
#
# This example chains your four functions, from the file of names to its most frequent bigrams.
# Expect the number of **pairs** to be 229,804, and the count of **n.** to be 6,808.
#
# Raise `k` to 729 to reach the pairs that never occur. Or keep only `words[:100]`, and see whether
# the most frequent bigram stays the same.
#
# Once the tasks pass, run the cell below in a notebook, or `python exercises/ex01_counting.py` in a
# terminal.


# %%
def try_it() -> None:
    k = 5
    words = open("names.txt").read().splitlines()
    stoi, itos = build_vocab(words)
    xs, ys = bigram_pairs(words, stoi)
    counts = count_bigrams(xs, ys, len(stoi))
    print(f"names: {len(words):,}, tokens: {len(stoi)}, pairs: {len(xs):,}")
    for bigram, count in top_bigrams(counts, itos, k):
        print(f"{bigram}: {int(count):,}")


if __name__ == "__main__":
    try_it()

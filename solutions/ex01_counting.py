# %% [markdown]
# # Unit 1: Counting
#
# A language model answers one question: given the text so far, what comes next? Ours read names,
# one character at a time, and then make up more of them. The simplest model looks back a single
# character. To build it, you only have to count which character follows which.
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
# ## Characters become numbers
#
# A tensor holds numbers, so every character needs an id. The *vocabulary* is two dicts: `stoi`
# (string to integer) and its inverse, `itos`. We call its size `V`.
#
# The model must also learn how names begin and when they stop. So we add one symbol that no name
# holds, the marker `"."`, and give it id 0. Our names use 26 letters, which makes `V` 27, but
# another list may have accents or hyphens: take the characters from the data.
#
# The trap: a set of strings comes out in a different order each time Python starts. Number the
# characters in that order, and a model saved today reads gibberish tomorrow.


# %% points=1
def build_vocab(words: list[str]) -> tuple[dict[str, int], dict[int, str]]:
    """Give an id to the marker and to each character that occurs in the words.

    words: never hold the marker ".", but may hold characters that sort before it. Leave the list
    unchanged.
    Returns two dicts: stoi, from character to id, and itos, from id to character. The marker
    gets 0; the characters get 1, 2, ... in sorted order.

    >>> stoi, itos = build_vocab(["bob", "al"])
    >>> stoi == {".": 0, "a": 1, "b": 2, "l": 3, "o": 4}
    True
    >>> itos[0], itos[3]
    ('.', 'l')
    """
    ### BEGIN SOLUTION
    chars = sorted(set("".join(words)))
    itos = dict(enumerate([MARKER, *chars]))
    stoi = {char: i for i, char in itos.items()}
    return stoi, itos
    ### END SOLUTION


# %% [markdown] tags=["hints"]
# 1. First find the distinct characters and put them in order. Number them afterwards.
# 2. A hyphen sorts before the marker, so keep the marker out of the sort. Once you have one dict,
#    the other is the same entries turned round.
# 3. No torch is needed yet. Read about Python's `set`, `sorted` and `enumerate`.

# %% [markdown] tags=["reasoning"]
# A set finds the distinct characters, and sorting gives them an order that is the same in every
# run, so a saved model still means something tomorrow. The marker goes in front after the sort,
# because a hyphen or an apostrophe would otherwise take id 0 from it. One dict is made from the
# other, so the two cannot disagree.

# %% [markdown]
# ## A word is a list of examples
#
# A *bigram* is two symbols side by side. With its markers, "emma" reads `.emma.` and holds five:
#
# ```
# input   .  e  m  m  a
# next    e  m  m  a  .
# ```
#
# The first says that a name can start with "e", the last that one can end after "a". We keep the
# top row in `xs` and the bottom row in `ys`, as ids, for one word after another. Both have shape
# `(n,)`, where `n` is the number of pairs.
#
# The trap: the last letter of one name is not followed by the first letter of the next.


# %% points=2
def bigram_pairs(words: list[str], stoi: dict[str, int]) -> tuple[Tensor, Tensor]:
    """List every pair of adjacent symbols, with a marker at both ends of each word.

    words: one or more, without markers.
    stoi: the id of each character; the marker "." has id 0. Leave the arguments unchanged.
    Returns (xs, ys), two int64 tensors of shape (n,): ys[i] is the id that follows xs[i].
    Pairs come in order, word by word and left to right, and repeats are kept.

    >>> bigram_pairs(["ab", "b"], {".": 0, "a": 1, "b": 2})
    (tensor([0, 1, 2, 0, 2]), tensor([1, 2, 0, 2, 0]))
    """
    ### BEGIN SOLUTION
    xs, ys = [], []
    for word in words:
        for first, second in pairwise(MARKER + word + MARKER):
            xs.append(stoi[first])
            ys.append(stoi[second])
    return torch.tensor(xs, dtype=torch.int64), torch.tensor(ys, dtype=torch.int64)
    ### END SOLUTION


# %% [markdown] tags=["hints"]
# 1. A word of four letters gives five pairs. Get one word right before you do a list.
# 2. Wrap the word in markers, then walk along it beside a copy that is one step ahead. Collect
#    ids in plain lists and make the tensors once, at the end.
# 3. Read about `itertools.pairwise` and `torch.tensor`. With a capital T, `torch.Tensor` would
#    give you floats.

# %% [markdown] tags=["reasoning"]
# The markers turn "a name starts with e" and "a name ends after a" into ordinary pairs, so a word
# of four letters gives five. Each word is wrapped by itself, which keeps the end of one name from
# being paired with the start of the next. The ids wait in lists because a list grows cheaply, while
# a tensor is copied whole each time. They become int64 because they will serve as indices.

# %% [markdown]
# ## The table of counts
#
# All that a bigram model knows fits in a `(V, V)` table. The row is the symbol that we have, the
# column is the one that comes next, and the cell says how often that happened. Row 0 therefore
# counts first letters, and column 0 last letters.
#
# The trap: torch lets you index with whole tensors and add 1 to many cells at once. But a cell
# that is listed several times still goes up only once, and nothing warns you.


# %% points=2
def count_bigrams(xs: Tensor, ys: Tensor, vocab_size: int) -> Tensor:
    """Count how often each symbol follows each other symbol.

    xs, ys: (n,) int64 ids below vocab_size; some ids may never occur. Leave them unchanged.
    Returns a (vocab_size, vocab_size) tensor, of integers or floats, whose entry [i, j] is how
    often j follows i.

    >>> count_bigrams(torch.tensor([0, 1, 0]), torch.tensor([1, 2, 1]), 3).long()
    tensor([[0, 2, 0],
            [0, 0, 1],
            [0, 0, 0]])
    """
    ### BEGIN SOLUTION
    cells = xs * vocab_size + ys
    return torch.bincount(cells, minlength=vocab_size**2).view(vocab_size, vocab_size)
    ### END SOLUTION


# %% [markdown] tags=["hints"]
# 1. Start from a table of zeros. A plain loop over the pairs is a right answer.
# 2. To go faster, imagine the cells numbered row after row. Each pair is then a single number,
#    and the job is to count how often each number occurs.
# 3. Read about `torch.zeros` for the loop; `torch.bincount`, or `Tensor.index_put_` and its
#    `accumulate` option, for the fast way.

# %% [markdown] tags=["reasoning"]
# Read row after row, cell (i, j) of the table is cell number i * V + j, so counting pairs is the
# same as counting single numbers. `bincount` counts every repeat, where an indexed `+=` would raise
# a repeated cell only once. Its result stops at the largest number that it saw, and `minlength`
# makes sure of all V * V cells before they are viewed as (V, V).

# %% [markdown]
# ## Look at what you counted
#
# Reading a few numbers is the cheapest test there is. In our 32,257 names, the commonest of the
# 229,804 pairs is `n.`: a great many names end in "n". If `.n` comes first, the table is on its
# side.
#
# The trap: one cell of a tensor is still a tensor. It is no use as a key of `itos` until you turn
# it into a Python number.


# %% points=2
def top_bigrams(counts: Tensor, itos: dict[int, str], k: int) -> list[tuple[str, int]]:
    """Find the k commonest bigrams.

    counts: (V, V) whole numbers, as integers or floats; entry [i, j] is how often j follows i.
    k: from 0 to V * V. Leave the arguments unchanged.
    Returns a list of k entries like ("n.", 6763), commonest first. Cells that hold zero are
    ranked too. Ties go to the lower row, then to the lower column. A count may be an int, a float
    or a one-element tensor.

    >>> top_bigrams(torch.tensor([[0, 2], [2, 5]]), {0: ".", 1: "a"}, 3)
    [('aa', 5), ('.a', 2), ('a.', 2)]
    """
    ### BEGIN SOLUTION
    bigrams = [
        (itos[i] + itos[j], int(count))
        for i, row in enumerate(counts.tolist())
        for j, count in enumerate(row)
    ]
    # The sort is stable, so ties keep their order: by row, then by column.
    return sorted(bigrams, key=lambda bigram: -bigram[1])[:k]
    ### END SOLUTION


# %% [markdown] tags=["hints"]
# 1. The table is small. List every cell with its two-character label, then rank the list.
# 2. Python's sort leaves equal items in the order they came in. Which order of listing settles
#    the ties for you? Ties go by id, which is not always alphabetical.
# 3. Read about `Tensor.tolist` and the `key` of `sorted`, or the `stable` option of `torch.sort`.
#    `torch.topk` promises no order for ties.

# %% [markdown] tags=["reasoning"]
# The table has only V * V cells, so plain Python is quick enough, and `tolist` gives numbers that
# are no longer tensors. The cells are listed by row and then by column, which is the very order
# that ties must have. A stable sort keeps that order for free. Sorting upwards and then reversing
# the list would turn the ties round as well.

# %% [markdown]
# ## See it run
#
# `makemore play 1` counts the real names and shows the table, each cell labelled with its bigram.
# Look along the row of "q", and for pairs that never occur.

# %% [markdown]
# ## Try it
#
# These lines chain your four functions, from the file of names to its commonest bigrams. Expect the
# number of **pairs** to be 229,804, and the count of **n.** to be 6,808.
#
# Raise `k` to 729 to reach the pairs that never occur. Or keep only `words[:100]`, and see whether
# so few names agree on the winner.
#
# Once the tasks pass, run the cell below in a notebook, or `python exercises/ex01_counting.py` in a
# terminal.


# %% tags=["try-it"]
def try_it() -> None:
    k = 5
    words = open("names.txt").read().splitlines()
    stoi, itos = build_vocab(words)
    xs, ys = bigram_pairs(words, stoi)
    counts = count_bigrams(xs, ys, len(stoi))
    print(f"names: {len(words):,}, symbols: {len(stoi)}, pairs: {len(xs):,}")
    for bigram, count in top_bigrams(counts, itos, k):
        print(f"{bigram}: {int(count):,}")


if __name__ == "__main__":
    try_it()

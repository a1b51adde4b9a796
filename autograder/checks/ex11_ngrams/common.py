"""What the three tasks on count tables share.

A case starts from a `tally`: a table that says how many examples there are of each n-gram.
"""

import re

import numpy as np
import torch

from autograder.authoring import Mistake, mistake, seeded

CONTEXT_REVERSED = Mistake(
    "ngram-context-reversed",
    "The context's ids were taken in reverse order. The oldest id, in the first column of `X`, "
    "indexes the table's first dimension, and the newest the second to last. Look at how you build "
    "the index.",
)
NEXT_ID_FIRST = Mistake(
    "ngram-next-id-first",
    "The next id was used to index the table's first dimension. The context comes first and the "
    "next id last, so that a context's row lies along the last dimension. Look at the order in "
    "your index.",
)


def tally_of(vocab_size, ngrams):
    """`ngrams` maps the ids of each n-gram to how often it occurs."""
    tally = torch.zeros([vocab_size] * len(next(iter(ngrams))), dtype=torch.int64)
    for ids, times in ngrams.items():
        tally[ids] = times
    return tally


def drawn_tally(draw, vocab_size, width, different=12):
    """Some n-grams occur several times. One is the marker after a context of markers."""
    ngrams = [[0] * (width + 1), *draw.integers(0, vocab_size, different, width + 1).tolist()]
    return tally_of(vocab_size, {tuple(ids): draw.random.randint(1, 3) for ids in ngrams})


def cells_of(tally):
    """Return each example's index in the flattened table, in shuffled order."""
    cells = torch.repeat_interleave(tally.flatten())
    return cells[torch.randperm(len(cells), generator=seeded(0))]


def examples_of(tally):
    *context, following = np.unravel_index(cells_of(tally).numpy(), tally.shape)
    return torch.tensor(np.column_stack(context)), torch.tensor(following)


def context_reversed(table):
    last = table.dim() - 1
    return table.permute(*reversed(range(last)), last)


def overran_two(error):
    return re.search(r"out of bounds for dimension \d with size 2$", error.message)


@mistake
def context_length_assumed(X):
    """The code works for one particular context length, and these contexts have another. Look for a
    step that assumes the length: ids unpacked into names, columns of `X` selected by a fixed index,
    or a dimension of the table that is the last only for that length."""
    # Only the last check of a task has another length, so the code has worked for this one.
    return X.shape[1] != 2


@mistake(context_length_assumed)
def raised_over_the_length(error, X):
    if X.shape[1] != 2:
        return error.kind in ("IndexError", "ValueError", "RuntimeError")
    unpacked = re.search(r"unpack \(expected (3, got 2|4, got 3)", error.message)
    return unpacked or (overran_two(error) and re.search(r"\b2\]", error.code))


@mistake
def contexts_as_one_index(error, X):
    """The ids of a context were used as a single index, a list or a tensor, so they all indexed the
    table's first dimension and selected whole slices. Each id belongs to a dimension of its own.
    For that the index has to be a tuple, with one element for each dimension."""
    all_at_once = f"could not be broadcast together with shapes {list(X.shape)}, [{len(X)}]"
    # A slice for each id of the context, for which the next id is out of bounds.
    one_by_one = re.search(r"(?<!X)\[\w+(\[\w+\])?\]\[", error.code) and overran_two(error)
    return all_at_once in error.message or (X.shape[1] == 2 and one_by_one)


INDEX_ERRORS = [raised_over_the_length, contexts_as_one_index]

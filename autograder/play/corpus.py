"""A word list as tensors, so that a play does not depend on the tasks of other units."""

import random
from functools import cached_property
from typing import NamedTuple

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from autograder.common.errors import KitError
from autograder.play.word_list import MARKER, WordList

SPLIT_SEED = 42
MIN_WORDS_TO_SPLIT = 10

# Inputs and targets, with one row for each example.
Examples = tuple[Tensor, Tensor]


class DatasetSplit(NamedTuple):
    """The training and validation words. No play reports a final score, so none has a test set."""

    train: list[str]
    dev: list[str]


class Corpus:
    """The `words` of a play, with their vocabulary.

    `symbols` is MARKER followed by the sorted characters, and `size` is its length. `stoi` maps a
    symbol to its id, and `itos` an id to its symbol. `source.name` is the name of the file.
    """

    def __init__(self, source: WordList) -> None:
        self.source = source
        self.words = source.words
        self.symbols: list[str] = [MARKER, *sorted(set("".join(self.words)))]
        self.size = len(self.symbols)
        self.itos = dict(enumerate(self.symbols))
        self.stoi = dict(zip(self.symbols, range(self.size), strict=True))

    def ids(self, text: str) -> Tensor:
        """Return the int64 id of each character of `text`."""
        return torch.from_numpy(np.fromiter(map(self.stoi.__getitem__, text), np.int64))

    def windows(self, words: list[str], block_size: int) -> Examples:
        """Return the (n, block_size) contexts of `words`, and the (n,) ids that follow them."""
        padding = MARKER * block_size
        ids = self.ids(padding + padding.join(words) + MARKER)
        spans = ids.unfold(0, block_size + 1, 1)
        # A span that ends in two markers lies in the padding between words.
        spans = spans[spans[:, -2:].any(dim=1)]
        return spans[:, :block_size].contiguous(), spans[:, block_size].contiguous()

    def pairs(self, words: list[str]) -> Examples:
        """Return the (n,) first ids and the (n,) second ids of the bigrams of `words`."""
        contexts, targets = self.windows(words, 1)
        return contexts.squeeze(1), targets

    def tally(self, first_ids: Tensor, second_ids: Tensor) -> Tensor:
        """Return the (V, V) table that counts the given bigrams."""
        counts = np.zeros((self.size, self.size), dtype=np.int64)
        np.add.at(counts, (first_ids.numpy(), second_ids.numpy()), 1)
        return torch.from_numpy(counts)

    @cached_property
    def counts(self) -> Tensor:
        """The (V, V) bigram counts of all the words."""
        return self.tally(*self.pairs(self.words))

    def distinct(self) -> list[str]:
        """Return the sorted words without duplicates. Raise KitError if too few to split."""
        unique_words = sorted(dict.fromkeys(self.words))
        if len(unique_words) < MIN_WORDS_TO_SPLIT:
            raise KitError(
                f"This play holds out some words for validation, so it needs at least "
                f"{MIN_WORDS_TO_SPLIT} different ones. {self.source.name} has {len(unique_words)}."
            )
        return unique_words

    @cached_property
    def split(self) -> DatasetSplit:
        """The first 80% and the next 10% of the distinct words, shuffled with SPLIT_SEED."""
        words = self.distinct()
        random.Random(SPLIT_SEED).shuffle(words)
        train_end = len(words) * 8 // 10
        dev_end = len(words) * 9 // 10
        return DatasetSplit(words[:train_end], words[train_end:dev_end])


def row_shares(table: Tensor) -> Tensor:
    """Return `table` as float32, with each row divided by its L1 norm."""
    return F.normalize(table.float(), p=1, dim=1)


def some_rows(examples: Examples, count: int) -> Examples:
    """Return a random sample of `count` examples with a fixed seed, or all if there are no more."""
    inputs, targets = examples
    if count >= len(targets):
        return examples
    indices = torch.randperm(len(targets), generator=seeded())[:count]
    return inputs[indices], targets[indices]


def seeded(seed: int = 2147483647) -> torch.Generator:
    """Return a new generator with `seed`. The default is the seed that the lectures use."""
    return torch.Generator().manual_seed(seed)

"""Inputs and mistakes for tasks that turn words into examples: bigrams and context windows."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator, Mapping, Sequence
from string import ascii_lowercase

import torch
from torch import Tensor

from autograder.authoring import Call, Draw, Mistake, mistake

__all__ = [
    "CHARACTERS",
    "END_MARKER_MISSING",
    "INPUTS_AND_TARGETS_SWAPPED",
    "LARGE_STOI",
    "LATE_WORDS",
    "OTHER_MARKER",
    "STOI_IGNORED",
    "WORDS_LEFT_OUT",
    "WORDS_REORDERED",
    "WORD_ERRORS",
    "WORD_MISTAKES",
    "shuffled_stoi",
    "varied_words",
]

# Sorted by code point: three characters precede the marker, and uppercase precedes lowercase.
CHARACTERS = " '-7BMZabcdefghijklmnopqrstuvwxyzéñя"
# A vocabulary whose highest ids overflow a byte, and words that use those ids.
LARGE_STOI = {".": 0} | {chr(0x4E00 + index): index for index in range(1, 300)}
LATE_WORDS = ["".join(list(LARGE_STOI)[-3:]), list(LARGE_STOI)[200]]

END_MARKER_MISSING = Mistake(
    "end-marker-missing",
    "The example in which a word's last character is followed by the marker is missing. Without "
    "it, a model never learns when to stop. Each word gives one more example than it has "
    "characters.",
)
WORDS_LEFT_OUT = Mistake(
    "words-left-out",
    "The examples are correct, but they cover only some of the words. Look for a `return` or a "
    "new list inside the loop over the words, or a slice left over from debugging.",
)
WORDS_REORDERED = Mistake(
    "words-reordered",
    "The words were sorted, or repeated ones were dropped. The examples must follow the list as "
    "it is given, so that whatever occurs twice counts twice.",
)
STOI_IGNORED = Mistake(
    "stoi-ignored",
    "The ids are not those of the `stoi` that was passed in: they come from the alphabet, or from "
    "a vocabulary that was rebuilt. A model knows only the ids it was trained with, so look up "
    "every character in the argument.",
)
INPUTS_AND_TARGETS_SWAPPED = Mistake(
    "xs-and-ys-swapped",
    "The two tensors are swapped. The first holds the inputs, and the second holds the targets: "
    "the next tokens. Check what goes into each, and the order in which you return them.",
)
OTHER_MARKER = Mistake(
    "other-marker",
    "The code uses a start or end token of its own, such as the `<S>` and `<E>` with which the "
    'lecture begins. Here one marker, ".", is used for both, and the vocabulary has no other.',
)


def _uses_other_marker(call: Call) -> bool:
    error = call.error
    return error is not None and error.kind == "KeyError" and error.message.startswith("'<")


WORD_ERRORS = {OTHER_MARKER: _uses_other_marker}


def shuffled_stoi(draw: Draw, count: int) -> dict[str, int]:
    """Return a vocabulary of `count` mixed characters and the marker, with shuffled ids."""
    characters = ["-", "B", "é", *draw.random.sample(ascii_lowercase, count - 3)]
    ids = draw.random.sample(range(1, count + 1), count)
    return {**dict(zip(characters, ids, strict=True)), ".": 0}


def varied_words(draw: Draw, stoi: Mapping[str, int]) -> list[str]:
    """Return seven words, including a duplicate, a single character and a long word.

    They leave one character of `stoi` unused.
    """
    alphabet = list(stoi)[:-2]
    words = draw.words(4, alphabet)
    return [*words, words[1], alphabet[0], "".join(draw.random.choices(alphabet, k=18))]


def _select_examples_for_words(
    examples: Sequence[Tensor], words: list[str], selected_words: Iterable[str]
) -> list[Tensor]:
    """Return the inputs and targets of `selected_words`, in order, from those of all `words`."""
    inputs, targets = examples
    rows_by_word = torch.split(torch.arange(targets.shape[0]), [len(word) + 1 for word in words])
    rows = torch.cat([rows_by_word[words.index(word)] for word in selected_words])
    return [inputs[rows], targets[rows]]


def _swap_inputs_and_targets(expected: Sequence[Tensor]) -> Sequence[Tensor]:
    return expected[::-1]


def _drop_examples_with_end_target(expected: Sequence[Tensor]) -> list[Tensor]:
    inputs, targets = expected
    return [inputs[targets != 0], targets[targets != 0]]


def _generate_word_subsets(expected: Sequence[Tensor], words: list[str]) -> Iterator[list[Tensor]]:
    subsets = [words[-1:], words[1:]]
    for count in range(1, len(words)):
        subsets.append(words[:count])
    for subset in filter(None, subsets):
        yield _select_examples_for_words(expected, words, subset)


def _generate_word_orders(expected: Sequence[Tensor], words: list[str]) -> Iterator[list[Tensor]]:
    yield _select_examples_for_words(expected, words, sorted(words))
    yield _select_examples_for_words(expected, words, sorted(set(words)))
    yield _select_examples_for_words(expected, words, dict.fromkeys(words))


def _generate_other_encodings(
    expected: Sequence[Tensor], words: list[str], stoi: Mapping[str, int]
) -> Iterator[list[Tensor]]:
    """Yield `expected` with ids from the alphabet, the sorted `stoi` and the sorted `words`."""
    inputs, targets = expected
    characters = sorted(stoi, key=stoi.__getitem__)[1:]
    encodings = [[ord(character) - ord("a") + 1 for character in characters]]
    for vocabulary in (sorted(characters), sorted(set().union(*words))):
        encodings.append([1 + bisect_left(vocabulary, character) for character in characters])
    for ids in encodings:
        lookup_table = torch.tensor([0, *ids])
        yield [lookup_table[inputs], lookup_table[targets]]


# For a task that takes `words` and `stoi`, and returns inputs and targets in the order of `words`.
WORD_MISTAKES = [
    mistake(INPUTS_AND_TARGETS_SWAPPED)(_swap_inputs_and_targets),
    mistake(END_MARKER_MISSING)(_drop_examples_with_end_target),
    mistake(WORDS_LEFT_OUT)(_generate_word_subsets),
    mistake(WORDS_REORDERED)(_generate_word_orders),
    mistake(STOI_IGNORED)(_generate_other_encodings),
]

"""Reading and validating a word list file."""

import random
import unicodedata
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from autograder.common import paths
from autograder.common.errors import KitError
from autograder.common.text import UNPRINTABLE, format_single_line, plural

MARKER = "."
MAX_FILE_MB = 20
MAX_WORD_LENGTH = 100
# A list that exceeds either of these two limits is reduced to a subset, not rejected.
MAX_ALPHABET_SIZE = 500
MAX_PAIR_COUNT = 400_000
# Deletes zero-width spaces and byte-order marks, which pasted and concatenated text contains.
INVISIBLE_CHARACTER_TABLE = str.maketrans("", "", "\u200b\ufeff")


@dataclass(frozen=True)
class WordList:
    """The words that a play uses.

    `notes` tell the learner which words were omitted. `is_builtin` is true if the file has the
    same words as the kit's names.txt, whatever its name.
    """

    name: str
    words: list[str]
    notes: list[str]
    is_builtin: bool


def read_word_list(path: Path | None = None) -> WordList:
    """Read `path`, or by default the kit's names, and reduce the words to the size limits."""
    builtin_words = read_words(paths.NAMES)
    if path is None:
        words = builtin_words
        name = paths.NAMES.name
    else:
        words = read_words(path)
        name = format_single_line(path.name, 40)

    notes = []
    common_words = limit_alphabet_size(words)
    if not common_words:
        raise KitError(
            f"{name} uses more than {MAX_ALPHABET_SIZE} different characters, and no word "
            f"uses only the {MAX_ALPHABET_SIZE} most frequent ones."
        )
    if len(common_words) < len(words):
        notes.append(
            f"Only the {MAX_ALPHABET_SIZE} most frequent characters are used, which leaves out "
            f"{len(words) - len(common_words):,} of the {len(words):,} words."
        )
    sampled_words = limit_bigram_count(common_words)
    if len(sampled_words) < len(common_words):
        notes.append(
            f"For speed, this is a random sample of {len(sampled_words):,} of "
            f"{len(common_words):,} words."
        )
    return WordList(name, sampled_words, notes, is_builtin=words == builtin_words)


def read_words(path: Path) -> list[str]:
    """Return the non-empty lines of `path`. Raise KitError if one is not a valid word."""
    words = []
    for line_number, line in enumerate(read_normalized_text(path).splitlines(), 1):
        word = line.strip()
        error = find_word_error(word)
        if error:
            raise KitError(f'{path}, line {line_number}: "{format_single_line(word, 40)}" {error}.')
        if word:
            words.append(" ".join(word.split()))
    if not words:
        raise KitError(f"{path} is empty. It should contain one word per line.")
    return words


def read_normalized_text(path: Path) -> str:
    max_bytes = MAX_FILE_MB * 1024 * 1024
    try:
        with path.open("rb") as stream:
            data = stream.read(max_bytes + 1)
        if len(data) > max_bytes:
            raise KitError(f"{path} is larger than the limit of {MAX_FILE_MB} MB for a word list.")
        text = data.decode("utf-8-sig")
    except OSError as error:
        raise KitError(f"{path} cannot be read: {error.strerror}.") from None
    except UnicodeDecodeError as error:
        line_number = len(error.object[: error.start + 1].splitlines())
        raise KitError(
            f"{path}, line {line_number}: this is not UTF-8 text. Save it as UTF-8."
        ) from None
    # NFC makes a letter and its combining accent one character.
    return unicodedata.normalize("NFC", text.translate(INVISIBLE_CHARACTER_TABLE))


def find_word_error(word: str) -> str | None:
    """Return the reason why `word` is invalid, as the end of a sentence, or None if it is valid."""
    if "\0" in word:
        return "is not UTF-8 text. Save the file as UTF-8"
    if MARKER in word:
        return f'contains "{MARKER}", the marker for the start and end of a word. Remove it'
    if "\t" in word:
        return "contains a tab. The file should have one column, with one word per line"
    if UNPRINTABLE.search(word):
        return "contains a control character. Remove it"
    if len(word) > MAX_WORD_LENGTH:
        return f"is longer than {plural(MAX_WORD_LENGTH, 'character')}. Put one word on each line"
    return None


def limit_alphabet_size(words: list[str]) -> list[str]:
    """Return the words that use only the MAX_ALPHABET_SIZE most frequent characters.

    The size of a bigram table is quadratic in the size of the alphabet.
    """
    character_counts = Counter("".join(words))
    if len(character_counts) <= MAX_ALPHABET_SIZE:
        return words
    alphabet = set(dict(character_counts.most_common(MAX_ALPHABET_SIZE)))
    return [word for word in words if alphabet.issuperset(word)]


def limit_bigram_count(words: list[str]) -> list[str]:
    """Return a sample of `words` that has at most about MAX_PAIR_COUNT bigrams."""
    pair_count = sum(map(len, words)) + len(words)
    return spread(words, len(words) * MAX_PAIR_COUNT // pair_count)


def spread(words: list[str], count: int) -> list[str]:
    """Return a random sample of `count` words with a fixed seed, or all if there are no more."""
    if count >= len(words):
        return words
    return random.Random(0).sample(words, count)

"""Sampling words from a model, and showing them."""

from collections.abc import Callable

import torch

from autograder.play.corpus import Corpus, seeded
from autograder.play.models import LogitsFunction
from autograder.play.stage import Stage
from autograder.play.word_list import MARKER

SAMPLE_COUNT = 12
EMPTY_WORD_LABEL = "(empty)"


@torch.no_grad()
def draw_words(sample_word: Callable[[torch.Generator], str]) -> list[str]:
    """Return SAMPLE_COUNT results of `sample_word`, which share one generator with a fixed seed."""
    generator = seeded()
    return [str(sample_word(generator)) or EMPTY_WORD_LABEL for _ in range(SAMPLE_COUNT)]


@torch.no_grad()
def draw_from_windows(
    model: LogitsFunction, block_size: int, corpus: Corpus, max_length: int = 30
) -> list[str]:
    """Sample SAMPLE_COUNT words from `model` in one batch, for a unit without a sampling task."""
    ids = torch.zeros(SAMPLE_COUNT, block_size, dtype=torch.int64)
    for _ in range(max_length):
        probs = model(ids[:, -block_size:]).softmax(dim=1)
        ids = torch.column_stack([ids, torch.multinomial(probs, 1, replacement=True)])
    words = []
    for row in ids[:, block_size:].tolist():
        text = "".join(corpus.symbols[symbol_id] for symbol_id in row)
        words.append(text.partition(MARKER)[0] or EMPTY_WORD_LABEL)
    return words


def show_words(stage: Stage, corpus: Corpus, words: list[str]) -> None:
    """Print sampled `words`, with an asterisk after each one that is in the corpus."""
    known_words = set(corpus.words)
    labels = []
    for word in words:
        if word in known_words:
            labels.append(f"{word}*")
        else:
            labels.append(word)
    stage.say("Sampled from the model (* is already in the word list):")
    stage.say(", ".join(labels))

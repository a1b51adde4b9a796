"""Unit 10: a small part-of-speech tagger."""

from itertools import cycle

import torch
import torch.nn.functional as F
from matplotlib.figure import Figure
from torch import Tensor, nn

from autograder.authoring.plays import Functions, Stage, as_tensor, falling, fit, panels

from .sentences import NEW, TAGS, TRAINING

LETTERS = list(TAGS)
FEATURES, HIDDEN, PASSES = 16, 16, 15


def tag_sentences(stage: Stage, yours: Functions) -> None:
    stage.heading("Part-of-speech tagging")
    torch.default_generator.manual_seed(0)
    known = sorted({word for sentence in TRAINING for word in sentence.split()})
    layers = nn.ModuleList(
        [
            nn.Embedding(len(known), FEATURES),
            nn.LSTM(FEATURES, HIDDEN, bidirectional=True),
            nn.Linear(2 * HIDDEN, len(TAGS)),
        ]
    )
    # A small std makes the initial embeddings similar, so their differences come from training.
    nn.init.normal_(next(layers.parameters()), std=0.1)

    def scores(sentence: str) -> Tensor:
        return yours.tag_scores(*layers, torch.tensor(list(map(known.index, sentence.split()))))

    lessons = cycle(TRAINING.items())

    def next_loss() -> Tensor:
        sentence, letters = next(lessons)
        return F.nll_loss(scores(sentence), torch.tensor(list(map(LETTERS.index, letters))))

    fit(stage, "Tagger", layers, next_loss, falling(0.01, stage.scaled(PASSES) * len(TRAINING)))
    chances = {sentence: as_tensor(scores(sentence)).exp() for sentence in NEW}
    stage.say(f"After training on {len(TRAINING)} sentences, it tags new ones:")
    right = 0
    for sentence, truth in NEW.items():
        guesses = [LETTERS[i] for i in chances[sentence].argmax(dim=1).tolist()]
        marked = map(tagged, sentence.split(), guesses, truth)
        stage.verbatim("  " + " ".join(marked))
        right += sum(guess == letter for guess, letter in zip(guesses, truth, strict=True))
    stage.say(", ".join(f"{letter} {name}" for letter, name in TAGS.items()) + ".")
    stage.say(f"{right} of {sum(map(len, NEW.values()))} tags are correct.")
    stage.picture("tagger", tag_picture(dict(list(chances.items())[:3])))


def tagged(word: str, guess: str, truth: str) -> str:
    return f"{word}/{guess}" + ("" if guess == truth else f"(should be {truth})")


def tag_picture(chances: dict[str, Tensor]) -> Figure:
    title = 'The tagger on new sentences: compare the tags of "book"'
    figure, row = panels(title, len(chances), (11, 3.8), sharey=True)
    for axes, (sentence, table) in zip(row, chances.items(), strict=True):
        image = axes.imshow(table.T, cmap="Blues", vmin=0, vmax=1, aspect="auto")
        axes.set_xticks(range(len(table)), sentence.split())
        axes.set_xlabel("word")
    row[0].set_yticks(range(len(TAGS)), TAGS.values())
    row[0].set_ylabel("tag")
    figure.colorbar(image, ax=row, label="probability")
    return figure

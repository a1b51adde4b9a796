"""Unit 10: names from an LSTM, then a forecast and a tagger."""

from functools import partial
from typing import Any

import torch
from torch import Tensor

from autograder.authoring.plays import (
    Corpus,
    Functions,
    Stage,
    as_number,
    character_lstm,
    draw_words,
    finite,
    fit,
    in_pieces,
    learning_picture,
    planned_rates,
    random_few,
    record_run,
    show_words,
    spread,
)

from .tagger import tag_sentences
from .waves import forecast_waves

MAX_DEV_WORDS = 4000


def play(stage: Stage, yours: Functions, corpus: Corpus) -> None:
    make_words(stage, yours, corpus)
    if not stage.knobs.turned:
        forecast_waves(stage, yours)
        tag_sentences(stage, yours)


def make_words(stage: Stage, yours: Functions, corpus: Corpus) -> None:
    train, dev = corpus.split
    stage.heading("Words from an LSTM")
    model = character_lstm(corpus.size, stage.knobs["embedding"], stage.knobs["width"])

    def loss(words: list[str]) -> Tensor:
        read, wanted = yours.pad_batch(words, corpus.stoi)
        return finite(yours.masked_loss(model(read), wanted))

    rates = planned_rates(stage, corpus, len(train))
    losses = fit(stage, "LSTM", model, lambda: loss(random_few(train, stage.knobs["batch"])), rates)
    batches = in_pieces(spread(dev, MAX_DEV_WORDS), 256)
    symbols = [sum(map(len, words)) + len(words) for words in batches]
    with torch.set_grad_enabled(False):
        total = sum(as_number(loss(words)) * n for words, n in zip(batches, symbols, strict=True))
    dev_loss = total / sum(symbols)
    record_run(stage, losses, dev_loss)
    stage.say(f"After {len(losses):,} steps the validation loss is {dev_loss:.3f}.")

    def step(items: Tensor, carried: Any) -> tuple[Tensor, Any]:
        """Return log-probabilities as the logits, since sample_lstm may assume none above 50."""
        scores, carried = model.step(items, carried)
        return scores.log_softmax(1), carried

    show_words(stage, corpus, draw_words(partial(yours.sample_lstm, step, corpus.itos)))
    stage.picture(
        "lstm", learning_picture(f"An LSTM learns {corpus.source.name}", losses, dev_loss)
    )

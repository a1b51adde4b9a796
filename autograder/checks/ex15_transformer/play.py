"""Unit 15: a transformer learns whole words, and shows its attention weights."""

import time
from collections.abc import Iterator
from functools import partial
from typing import Any

import torch
import torch.nn.functional as F
from matplotlib.figure import Figure
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from autograder.authoring.plays import (
    MARKER,
    Corpus,
    Functions,
    Stage,
    adamw,
    affordable,
    as_tensor,
    draw_words,
    finite,
    in_pieces,
    label,
    learning_picture,
    planned_rates,
    plural,
    portion,
    random_few,
    record_run,
    show_ladder,
    show_words,
    spread,
)

from .common import embedded, part

SECONDS = 11
SKIPPED = -1
LETTERS_DRAWN, LONGEST_SAMPLE = 8, 30


def play(stage: Stage, yours: Functions, corpus: Corpus) -> None:
    train, dev = corpus.split
    max_length = max(map(len, corpus.words)) + 1
    width, heads, layers = (stage.knobs[name] for name in ("width", "heads", "layers"))
    model = yours.Transformer(corpus.size, max_length, width, heads, layers)

    stage.heading("Whole words, padded")
    rows = spelt(corpus, train)
    rates = stage.paced(
        "Training the transformer", planned_rates(stage, corpus, len(train)), SECONDS
    )
    losses = adamw(
        model.parameters(),
        lambda: finite(surprises(model, random_few(rows, stage.knobs["batch"])).mean()),
        rates if stage.knobs.turned else landing(rates, stage.knobs["rate"]),
    )
    model.eval().requires_grad_(False)
    measure = partial(loss_on, model, corpus, dev)
    measured = affordable(measure, len(dev), stage.allowed(1.5))
    dev_loss = measure(measured)
    record_run(stage, losses, dev_loss)
    stage.say(
        f"{plural(layers, 'block')}, {width} wide, with {plural(heads, 'head')} each: "
        f"{sum(map(torch.numel, model.parameters())):,} parameters. After {len(losses):,} steps "
        f"the validation loss is {dev_loss:.3f}, on {portion(measured, len(dev))} held-out words."
    )
    show_words(stage, corpus, draw_words(partial(make_word, model, corpus, max_length)))
    title = f"A transformer learns {corpus.source.name}"
    stage.picture("transformer-training", learning_picture(title, losses, dev_loss))

    stage.heading("Attention weights")
    word = min(dev, key=lambda each: abs(len(each) - LETTERS_DRAWN))[: 2 * LETTERS_DRAWN]
    stage.say(
        f'The model reads "{word}", which it was not trained on. Each row of a panel holds one '
        "position's weights, and sums to 1. The empty triangle is your causal mask."
    )
    maps = attention_maps(yours, model, corpus.ids(MARKER + word), heads)
    stage.picture("attention-heads", attention_picture(maps, word))

    stage.heading("The baselines")
    if not stage.knobs.turned:
        stage.say(
            "This was a small model and a short run. More width and more steps lower the loss."
        )
    show_ladder(stage, corpus, "transformer-ladder", {"your transformer": dev_loss})


def landing(rates: Iterator[float], first: float) -> Iterator[float]:
    """A run that will be cut short still ends on small steps, which lowers its loss."""
    deadline = time.process_time() + SECONDS
    for rate in rates:
        time_left = max(0.0, deadline - time.process_time()) / SECONDS
        yield min(rate, 2 * first * time_left)


def spelt(corpus: Corpus, words: list[str]) -> list[Tensor]:
    return [corpus.ids(word.center(len(word) + 2, MARKER)) for word in words]


def surprises(model: Any, rows: list[Tensor]) -> Tensor:
    """The loss of each target token, and none for the padding."""
    grid = pad_sequence(rows, batch_first=True, padding_value=SKIPPED)
    read, wanted = grid[:, :-1].clamp(min=0), grid[:, 1:].flatten()
    losses = F.cross_entropy(
        model(read).flatten(0, 1), wanted, ignore_index=SKIPPED, reduction="none"
    )
    return losses[wanted != SKIPPED]


def loss_on(model: Any, corpus: Corpus, words: list[str], count: int) -> float:
    # Words of like length need the least padding.
    rows = spelt(corpus, sorted(spread(words, count), key=len))
    return torch.cat([surprises(model, piece) for piece in in_pieces(rows, 256)]).mean().item()


def make_word(model: Any, corpus: Corpus, max_length: int, generator: torch.Generator) -> str:
    text = MARKER
    while len(text) <= min(max_length, LONGEST_SAMPLE) and not text[1:].endswith(MARKER):
        chances = model(corpus.ids(text)[None])[0, -1].softmax(0)
        text += corpus.symbols[int(chances.multinomial(1, generator=generator))]
    return text.strip(MARKER)


def attention_maps(yours: Functions, model: Any, ids: Tensor, heads: int) -> list[list[Tensor]]:
    """By block and head, the (T, T) weights: an average of an identity matrix's rows shows them."""
    stream, maps = embedded(model, ids[None]), []
    for block in model.blocks:
        made = as_tensor(part(block, "attention.qkv")(part(block, "norm1")(stream)))
        pieces = [piece.contiguous() for piece in made[0].chunk(3 * heads, dim=1)]
        pairs = zip(pieces[:heads], pieces[heads : 2 * heads], strict=True)
        maps.append([as_tensor(yours.causal_attention(*qk, torch.eye(len(ids)))) for qk in pairs])
        stream = part(block, "forward")(stream)
    return maps


def attention_picture(maps: list[list[Tensor]], word: str) -> Figure:
    figure = Figure(figsize=(1.6 + 2.6 * len(maps[0]), 0.8 + 2.8 * len(maps)))
    figure.suptitle("Attention weights of each head")
    grid = figure.subplots(len(maps), len(maps[0]), squeeze=False)
    labels = [label(symbol) for symbol in MARKER + word]
    turn = 0 if max(map(len, labels)) <= 2 else 90
    for layer, heads in enumerate(maps):
        for head, weights in enumerate(heads):
            axes = grid[layer, head]
            image = axes.imshow(weights.numpy(), cmap="Blues", vmin=0, vmax=1)
            axes.set_xticks(range(len(labels)), labels, rotation=turn)
            axes.set_yticks(range(len(labels)), labels)
            axes.tick_params(length=0)
            axes.set_title(f"block {layer}, head {head}")
        grid[layer, 0].set_ylabel("query position")
    for axes in grid[-1]:
        axes.set_xlabel("key position")
    figure.colorbar(image, ax=grid, label="weight", shrink=0.7)
    return figure

"""Unit 8: the learning-rate sweep, a net to tune, train against dev loss, and the 2-D embedding."""

import math
import unicodedata
from functools import partial

import torch
from matplotlib.figure import Figure
from torch import Tensor

from autograder.authoring.plays import (
    BLUE,
    GREY,
    LOSS_LABEL,
    MARKER,
    ORANGE,
    SPLIT_SEED,
    Corpus,
    Examples,
    Functions,
    Stage,
    WindowNet,
    adamw,
    as_number,
    as_numbers,
    batch_loss,
    commonest_ids,
    descend,
    draw_words,
    finite,
    fit_windows,
    label,
    learning_picture,
    log_scale,
    mean_loss,
    panels,
    planned_steps,
    plural,
    record_run,
    running_mean,
    same_draws,
    seeded,
    show_words,
    some_rows,
    steps_for,
)

HIDDEN_SIZES = [2, 4, 8, 16, 32, 64, 128]
# Few examples, which a long context tells apart: a net can learn them by heart within a second.
GROWTH_EXAMPLES, GROWTH_CONTEXT = 6000, 6
EMBEDDING_CONTEXT = 3


def play(stage: Stage, yours: Functions, corpus: Corpus) -> None:
    words = split(stage, yours, corpus)
    train, dev = (corpus.windows(part, stage.knobs["context"]) for part in words)
    if stage.knobs.affect("batch", "width", "context", "embedding"):
        sweep(stage, yours, corpus, train)
    tune(stage, yours, corpus, train, dev)
    if not stage.knobs.turned:
        growth(stage, yours, corpus, words)
        embedding(stage, yours, corpus, corpus.windows(words[0], EMBEDDING_CONTEXT))
        stage.verbatim("\nTo evaluate your own model: makemore play challenge")


def split(stage: Stage, yours: Functions, corpus: Corpus) -> list[list[str]]:
    """The training words and the dev words."""
    distinct = corpus.distinct()
    parts = [list(part) for part in yours.split_words(distinct, SPLIT_SEED)]
    if repeats := len(corpus.words) - len(distinct):
        stage.say(f"Without its {plural(repeats, 'repeat')}, the list has {len(distinct):,} words.")
    stage.say(
        "Your split: {:,} training, {:,} validation, {:,} test words.".format(*map(len, parts))
    )
    return parts[:2]


def schedule(yours: Functions, rate: float, steps: int, decay: float = 0.1) -> list[float]:
    return [as_number(yours.step_decay(i, rate, steps * 3 // 4, decay)) for i in range(steps)]


def chosen_net(stage: Stage, corpus: Corpus) -> WindowNet:
    same_draws()
    return WindowNet(corpus.size, *(stage.knobs[n] for n in ("context", "embedding", "width")))


def tune(stage: Stage, yours: Functions, corpus: Corpus, train: Examples, dev: Examples) -> None:
    stage.heading("A network to tune")
    knobs, model = stage.knobs, chosen_net(stage, corpus)
    steps = planned_steps(stage, corpus, len(train[1]) / knobs.defaults["batch"])
    # Plain SGD, as in the sweep, so that the rate which that finds is the one to try here.
    losses = descend(
        torch.optim.SGD(model.parameters()),
        lambda: finite(batch_loss(model, train, knobs["batch"])),
        stage.paced("Training", schedule(yours, knobs["rate"], steps, knobs["decay"]), 6),
    )
    train_loss, dev_loss = mean_loss(model, train), mean_loss(model, dev)
    record_run(stage, losses, dev_loss)
    stage.say(
        f"After {len(losses):,} steps at learning rate {knobs['rate']:g}, with your step_decay, "
        f"the training loss is {train_loss:.3f} and the validation loss is {dev_loss:.3f}."
    )

    def logits(contexts: Tensor) -> Tensor:
        """Shifted down, since sample_mlp is promised none above 50."""
        return model(contexts).log_softmax(1)

    sampler = partial(yours.sample_mlp, logits, knobs["context"], corpus.itos)
    show_words(stage, corpus, draw_words(sampler))
    stage.picture("tuning", learning_picture("Training with these settings", losses, dev_loss))


def sweep(stage: Stage, yours: Functions, corpus: Corpus, train: Examples) -> None:
    stage.heading("Which learning rate?")
    model = chosen_net(stage, corpus)
    rates = as_numbers(yours.lr_candidates(0.001, 10.0, 20 + stage.scaled(380)))
    size, weights = min(stage.knobs["batch"], len(train[1])), list(model.parameters())
    losses = as_numbers(yours.lr_sweep(model.loss_with, weights, *train, rates, size, seeded()))
    trend = running_mean(losses, len(losses) // 20)
    best = rates[int(trend.nan_to_num(math.inf).argmin())]
    stage.say(f"Of {len(rates)} rates, the loss is lowest near {best:.2g}. Train just below that.")

    figure, axes = panels("Learning-rate sweep: the loss falls, then diverges", 1, (8, 4.4))
    axes.plot(rates, losses, color=BLUE, alpha=0.25, label="each batch")
    axes.plot(rates, trend, color=BLUE, label="running mean")
    axes.axvline(best, color=ORANGE, linestyle="--", label=f"lowest, at {best:.2g}")
    log_scale(axes, "x")
    floor = min(filter(math.isfinite, losses))
    axes.set(xlabel="learning rate", ylabel=LOSS_LABEL, ylim=(floor * 0.9, losses[0] * 1.4))
    axes.legend(loc="lower left")
    stage.picture("sweep", figure)


def growth(stage: Stage, yours: Functions, corpus: Corpus, words: list[list[str]]) -> None:
    stage.heading("How large a network?")
    train, dev = (corpus.windows(part, GROWTH_CONTEXT) for part in words)
    train = some_rows(train, GROWTH_EXAMPLES)
    stage.say(
        f"These networks have context length {GROWTH_CONTEXT} and only {len(train[1]):,} training "
        "examples, so that they overfit quickly."
    )
    rates = schedule(yours, 0.02, steps_for(stage, corpus, 700, math.inf))
    rows = []
    for hidden in HIDDEN_SIZES:
        model = WindowNet(corpus.size, GROWTH_CONTEXT, 10, hidden)
        paced = stage.paced(f"{hidden:>3} hidden units", rates, 2.5)
        # No weight decay, which would hold back the overfitting that is on show.
        adamw(model.parameters(), partial(batch_loss, model, train, 128), paced, decay=0)
        rows.append((hidden, mean_loss(model, train), mean_loss(model, dev)))
    stage.table(["hidden units", "training loss", "validation loss"], rows)

    figure, axes = panels(f"Training and validation loss, {len(train[1]):,} examples", 1, (7, 4.4))
    _, train_losses, dev_losses = zip(*rows, strict=True)
    sizes = list(map(str, HIDDEN_SIZES))
    axes.plot(sizes, dev_losses, "o-", color=ORANGE, label="validation set")
    axes.plot(sizes, train_losses, "o-", color=BLUE, label="training set")
    axes.set(xlabel="hidden units", ylabel=LOSS_LABEL)
    axes.legend()
    stage.picture("growth", figure)


def embedding(stage: Stage, yours: Functions, corpus: Corpus, train: Examples) -> None:
    stage.heading("What the embedding learned")
    model = WindowNet(corpus.size, EMBEDDING_CONTEXT, 2, 100)
    points = next(model.parameters())
    # From near the origin, where a symbol ends up owes little to where it began.
    torch.nn.init.normal_(points, std=0.1)
    rates = schedule(yours, 0.01, steps_for(stage, corpus, 4000, len(train[1]) / 128))
    fit_windows(stage, "2-D embedding", model, train, rates)
    common = [corpus.symbols[i] for i in commonest_ids(corpus)[1:]]
    count = min(4, corpus.size - 1)
    stage.table(
        ["symbol", "nearest"],
        [
            (symbol, " ".join(yours.nearest_chars(points.detach(), corpus.itos, symbol, count)))
            for symbol in (list(filter(is_vowel, common)) or common)[:6]
        ],
    )
    stage.picture("embedding", embedding_picture(points.detach(), corpus))


def is_vowel(symbol: str) -> bool:
    """In the Latin alphabet, with or without an accent."""
    return unicodedata.normalize("NFD", symbol)[0].lower() in "aeiou"


def embedding_picture(points: Tensor, corpus: Corpus) -> Figure:
    figure, axes = panels(f"Characters of {corpus.source.name}, embedded in 2-D", 1, (7, 6))
    ids = commonest_ids(corpus, 40)
    vowels = [i for i in ids if is_vowel(corpus.symbols[i])]
    groups = [
        ("other characters", BLUE, [i for i in ids[1:] if i not in vowels]),
        ("vowels", ORANGE, vowels),
        (f'the marker "{MARKER}"', GREY, ids[:1]),
    ]
    for name, colour, members in groups:
        if members:
            axes.scatter(*points[members].T, s=260, color=colour, alpha=0.3, lw=0, label=name)
    for i in ids:
        text = label(corpus.symbols[i])
        size = 12 if len(text) <= 2 else 6
        axes.text(*points[i].tolist(), text, ha="center", va="center", fontsize=size)
    part = f" (the {len(ids)} most frequent tokens)" if len(ids) < corpus.size else ""
    axes.set(xlabel=f"first coordinate{part}", ylabel="second coordinate")
    figure.legend(loc="outside lower center", ncols=3, markerscale=0.7)
    return figure

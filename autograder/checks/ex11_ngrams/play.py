"""Unit 11: the loss against k and the context length, the baselines, temperature and top-k."""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from matplotlib.figure import Figure
from torch import Tensor

from autograder.authoring.plays import (
    BLUE,
    GREEN,
    GREY,
    LOSS_LABEL,
    MARKER,
    ORANGE,
    Corpus,
    Examples,
    Functions,
    Stage,
    affordable,
    as_number,
    as_tensor,
    commonest_ids,
    label,
    log_scale,
    mean_loss,
    panels,
    plural,
    portion,
    seeded,
    show_ladder,
    some_rows,
)

CANDIDATES = [0.001, 0.003, 0.01, 0.03, 0.1, 0.3, 1.0, 3.0, 10.0]
COLOURS = {1: GREY, 2: GREEN, 3: BLUE, 4: ORANGE}
# Room for four symbols of context on the names. An answer may make several copies of a table.
MAX_CELLS = 15_000_000
# Up to this size a table is cheap to copy, so the time of a call goes by its number of examples.
SMALL_CELLS = 1_000_000
# Code that cannot score this many examples in time may be copying the table for each of them.
FEW_EXAMPLES = 1500
# The rows of all the examples that are scored at once.
MAX_ROW_CELLS = 4_000_000
DIALS = [(0.3, None), (0.7, None), (1.0, None), (1.5, None), (3.0, None), (1.0, 1), (1.0, 5)]
DIALS_DRAWN = [(0.3, None), (1.0, None), (3.0, None), (1.0, 5)]
PLAIN = (1.0, None)
LONGEST_WORD = 30


@dataclass
class CountModel:
    counts: Tensor
    k: float

    @property
    def width(self) -> int:
        return self.counts.dim() - 1

    def __call__(self, contexts: Tensor) -> Tensor:
        """Return logits. Small offsets break ties, because next_probs may assume none."""
        seen = torch.stack([self.counts[tuple(ids)] for ids in contexts.tolist()])
        logits, order = torch.log(seen + self.k).sort(stable=True)
        return logits.scatter(1, order, logits + 4e-6 * torch.arange(len(self.counts)))


@dataclass
class Trial:
    """One length of context. The two tables have a loss for each k."""

    width: int
    k: float
    train: dict[float, float]
    dev: dict[float, float]


def play(stage: Stage, yours: Functions, corpus: Corpus) -> None:
    knobs = stage.knobs
    model = contexts(stage, yours, corpus)
    knobs.settle(context=model.width, k=model.k)
    if knobs.affect("k", "context"):
        stage.heading("Your table and the baselines")
        loss = mean_loss(model, corpus.windows(corpus.split.dev, model.width))
        name = f"your counts, context {model.width}, k = {model.k:g}"
        show_ladder(stage, corpus, "ngram-ladder", {name: loss})
        stage.score(loss)
    dials(stage, yours, corpus, model)


def widths_within(corpus: Corpus, cells: int) -> list[int]:
    return [width for width in COLOURS if corpus.size ** (width + 1) <= cells]


def workload(stage: Stage, yours: Functions, corpus: Corpus) -> tuple[list[int], int, int]:
    """The lengths of context to try, and how many examples to count and to score for each."""
    small, widths = widths_within(corpus, SMALL_CELLS), widths_within(corpus, MAX_CELLS)
    train, dev = (corpus.windows(words, small[-1]) for words in corpus.split)
    empty = torch.zeros([corpus.size] * (small[-1] + 1))

    def count(size: int) -> None:
        yours.count_ngrams(train[0][:size], train[1][:size], corpus.size)

    def score(size: int) -> None:
        yours.ngram_nll(empty, 1.0, dev[0][:size], dev[1][:size])

    wanted = min(len(dev[1]), MAX_ROW_CELLS // corpus.size, max(500, stage.scaled(50_000)))
    counted, scored = affordable(count, len(train[1]), 5.0), affordable(score, wanted, 0.15)
    stage.say(
        f"Each table counts {portion(counted, len(train[1]))} training examples, and is evaluated "
        f"on {portion(scored, len(dev[1]))} validation examples."
    )
    if scored < min(wanted, FEW_EXAMPLES) and small != widths:
        stage.say(f"Your ngram_nll would be too slow for context length {small[-1] + 1}.")
        widths = small
    elif len(widths) < len(COLOURS):
        stage.say(
            f"With {corpus.size} tokens, context length {widths[-1] + 1} would take a table of "
            f"{corpus.size ** (widths[-1] + 2):,} entries, so it is skipped."
        )
    if stage.knobs.turned:
        widths = [min(stage.knobs["context"], widths[-1])]
    return widths, counted, scored


def contexts(stage: Stage, yours: Functions, corpus: Corpus) -> CountModel:
    stage.heading("Context length and smoothing")
    widths, counted, scored = workload(stage, yours, corpus)
    trials, models = [], []
    for width in stage.paced("Counting and scoring", widths, 25):
        train, dev = (corpus.windows(words, width) for words in corpus.split)
        train, dev = some_rows(train, counted), some_rows(dev, scored)
        counts = as_tensor(yours.count_ngrams(*train, corpus.size))
        k = stage.knobs["k"] or chosen_k(yours, counts, dev)
        curves = (curve(yours, counts, k, each) for each in (some_rows(train, scored), dev))
        trials.append(Trial(width, k, *curves))
        models.append(CountModel(counts, k))
    stage.table(
        ["context", "entries", "nonzero", "your k", "training loss (subset)", "validation loss"],
        [
            (
                *(trial.width, model.counts.numel(), int(model.counts.count_nonzero())),
                *(f"{trial.k:g}", trial.train[trial.k], trial.dev[trial.k]),
            )
            for trial, model in zip(trials, models, strict=True)
        ],
    )
    best = int(torch.tensor([trial.dev[trial.k] for trial in trials]).argmin())
    if len(trials) > 1:
        verdict = (
            f"The best context on the validation set is {plural(trials[best].width, 'token')}."
        )
        thin = " With more, the counts are too sparse." * (best < len(trials) - 1)
        stage.say(verdict + thin)
    if stage.knobs.affect("k", "context"):
        stage.picture("ngram-smoothing", smoothing_picture(trials))
    return models[best]


def chosen_k(yours: Functions, counts: Tensor, dev: Examples) -> float:
    chosen = as_number(yours.choose_k(counts, list(CANDIDATES), *dev))
    # It may come back rounded to float32.
    return CANDIDATES[int((torch.tensor(CANDIDATES) - chosen).abs().argmin())]


def curve(yours: Functions, counts: Tensor, own: float, examples: Examples) -> dict[float, float]:
    return {k: as_number(yours.ngram_nll(counts, k, *examples)) for k in sorted({*CANDIDATES, own})}


def smoothing_picture(trials: list[Trial]) -> Figure:
    figure, (left, right) = panels("Loss against smoothing and context", 2, (10, 4.8), sharey=True)
    for trial in trials:
        colour = COLOURS[trial.width]
        left.plot(
            list(trial.train),
            list(trial.train.values()),
            ".-",
            color=colour,
            label=f"context {trial.width}",
        )
        right.plot(list(trial.dev), list(trial.dev.values()), ".-", color=colour)
    chosen = [trial.k for trial in trials], [trial.dev[trial.k] for trial in trials]
    right.plot(*chosen, "o", color="black", fillstyle="none", markersize=11, label="your k")
    left.set(title="Training set", ylabel=LOSS_LABEL)
    right.set(title="Validation set")
    for axes in (left, right):
        log_scale(axes, "x")
        axes.set(xlabel="k, added to every count")
    figure.legend(loc="outside lower center", ncols=len(trials) + 1)
    return figure


def dials(stage: Stage, yours: Functions, corpus: Corpus, model: CountModel) -> None:
    stage.heading("Temperature and top-k")
    count, known, rows = max(12, stage.scaled(200)), set(corpus.split.train), []
    own = stage.knobs["temperature"], stage.knobs["top_k"]
    # Compare the learner's setting with the default: temperature 1 and no top-k.
    own_and_plain = list(dict.fromkeys([PLAIN, own]))
    for temperature, top_k in stage.paced(
        "Sampling", own_and_plain if stage.knobs.turned else DIALS, 8
    ):
        words = write(yours, corpus, model, count, temperature, top_k)
        copied = sum(word in known for word in words)
        shown = ", ".join(word or "(empty)" for word in words[:4])
        rows.append((f"{temperature:g}", top_k or "all", len(set(words)), copied, shown))
    stage.say(
        f"Each setting samples {count} words, of up to {LONGEST_WORD} characters. A copy is one "
        "that is among the training words."
    )
    stage.table(["temperature", "top-k", "distinct", "copies", "the first four"], rows)
    drawn = own_and_plain if stage.knobs.turned else DIALS_DRAWN
    if len(drawn) > 1:
        stage.picture("ngram-dials", dials_picture(yours, corpus, model, drawn))


def write(
    yours: Functions,
    corpus: Corpus,
    model: CountModel,
    count: int,
    temperature: float,
    top_k: int | None,
) -> list[str]:
    generator = seeded()
    ids = torch.zeros(count, model.width + LONGEST_WORD, dtype=torch.int64)
    going = torch.arange(count)
    for at in range(model.width, ids.shape[1]):
        logits = model(ids[going, at - model.width : at])
        chances = as_tensor(yours.next_probs(logits, temperature, top_k))
        ids[going, at] = chances.multinomial(1, generator=generator).flatten()
        going = going[ids[going, at] != 0]
        if not len(going):
            break
    return ["".join(corpus.symbols[i] for i in row).strip(MARKER) for row in ids.tolist()]


def dials_picture(
    yours: Functions,
    corpus: Corpus,
    model: CountModel,
    settings: Sequence[tuple[float, int | None]],
) -> Figure:
    size = (3 * len(settings), 3.8)
    figure, row = panels("The first character of a word", len(settings), size, sharey=True)
    logits = model(torch.zeros(1, model.width, dtype=torch.int64))
    ids = sorted(commonest_ids(corpus, 27), key=lambda i: -float(logits[0, i]))
    names = [label(corpus.symbols[i]) for i in ids]
    upright = max(map(len, names)) <= 2
    part = f" ({len(ids)} of {corpus.size})" if len(ids) < corpus.size else ""
    for axes, (temperature, top_k) in zip(row, settings, strict=True):
        chances = as_tensor(yours.next_probs(logits, temperature, top_k))[0, ids]
        axes.bar(range(len(ids)), chances, color=ORANGE if top_k else BLUE)
        axes.set_xticks(range(len(ids)), names, fontsize=7, rotation=0 if upright else 90)
        cut = f", top {top_k}" if top_k else ""
        axes.set(
            title=f"temperature {temperature:g}{cut}", xlabel=f"token{part}, most likely first"
        )
    row[0].set(ylabel="probability")
    return figure

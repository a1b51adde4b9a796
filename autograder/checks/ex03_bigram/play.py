"""Unit 3: the count model against a uniform one, and what smoothing does."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import torch
from matplotlib.figure import Figure
from torch import Tensor

from autograder.authoring.plays import (
    BLUE,
    GREEN,
    GREY,
    LOSS_LABEL,
    ORANGE,
    Corpus,
    Examples,
    Functions,
    Stage,
    affordable,
    as_number,
    draw_words,
    log_scale,
    panels,
    plural,
    portion,
    row_shares,
    show_words,
    some_rows,
)

SMOOTHINGS = [0, 0.01, 0.1, 1, 10, 100, 1000]


class Smoothed(NamedTuple):
    """How the training words' counts do with k added. `rare` is one word's log-likelihood."""

    k: float
    train: float
    dev: float
    rare: float


def play(stage: Stage, yours: Functions, corpus: Corpus) -> None:
    train, dev = map(corpus.pairs, corpus.split)
    uniform = row_shares(torch.ones_like(corpus.counts))
    every_pair = corpus.pairs(corpus.words)
    size = affordable(
        lambda n: yours.average_nll(uniform, *some_rows(every_pair, n)), len(every_pair[0]), 0.5
    )

    def nll(table: Tensor, pairs: Examples) -> float:
        return as_number(yours.average_nll(table, *some_rows(pairs, size)))

    if not stage.knobs.turned:
        stage.heading("The uniform model and the count model")
        tables = uniform, row_shares(corpus.counts)
        words = (draw_words(partial(yours.sample_word, t, corpus.itos)) for t in tables)
        stage.table(["uniform model", "count model"], zip(*words, strict=True))
        guessing, counting = (nll(table, every_pair) for table in tables)
        stage.say(
            f"NLL over {portion(size, len(every_pair[0]))} pairs: {guessing:.4f} for the uniform "
            f"model, and {counting:.4f} for the count model."
        )
    smoothing(stage, yours, corpus, nll, train, dev)


def smoothing(
    stage: Stage,
    yours: Functions,
    corpus: Corpus,
    nll: Callable[[Tensor, Examples], float],
    train: Examples,
    dev: Examples,
) -> None:
    stage.heading("What smoothing does")
    stage.say(
        f"Smoothing is for pairs that were never counted. So we count {len(corpus.split.train):,} "
        f"training words, and hold out {plural(len(corpus.split.dev), 'validation word')}."
    )
    counts, chosen = corpus.tally(*train), stage.knobs["k"]
    word, remark = unlikely_word(corpus, counts)
    stage.say(remark)
    # A symbol that only the kept-back words have would leave a row with nothing to share out.
    counts[counts.sum(1) == 0] = 1
    tables = {k: row_shares(counts + k) for k in sorted({*SMOOTHINGS, chosen})}
    rows = {
        k: Smoothed(
            k,
            nll(table, train),
            nll(table, dev),
            as_number(yours.word_log_likelihood(word, table, corpus.stoi)),
        )
        for k, table in tables.items()
    }
    stage.table(
        ["k", f"log-likelihood of {word}", "train NLL", "validation NLL"],
        [(f"{r.k:g}", r.rare, f"{r.train:.4f}", f"{r.dev:.4f}") for r in rows.values()],
    )
    best = min(rows.values(), key=lambda row: row.dev)
    stage.say(f"Of these, k = {best.k:g} has the lowest validation NLL. With k = {chosen:g}:")
    show_words(stage, corpus, draw_words(partial(yours.sample_word, tables[chosen], corpus.itos)))
    stage.picture("smoothing", smoothing_picture(list(rows.values()), best))
    stage.score(rows[chosen].dev)


def unlikely_word(corpus: Corpus, counts: Tensor) -> tuple[str, str]:
    """A real word, with a character added that makes the rarest pair of all."""
    letters = counts[1:, 1:]
    first, second = (corpus.symbols[1 + i] for i in divmod(int(letters.argmin()), len(letters)))
    pair = first + second
    word = min((w for w in corpus.words if w.endswith(first)), key=len, default=first) + second
    if letters.min() > 0:
        return word, f'Every pair of characters occurs. "{word}" has the rarest, "{pair}".'
    return word, f'The pair "{pair}" never occurs, so "{word}" has probability 0 if k is 0.'


def smoothing_picture(rows: list[Smoothed], best: Smoothed) -> Figure:
    figure, (cost, gain) = panels("The effect of add-k smoothing", 2, (10, 4.2))
    plain, *smoothed = rows
    ks, train, dev, rare = zip(*smoothed, strict=True)
    cost.plot(ks, train, "o-", color=BLUE, label=f"train ({plain.train:.3f} at k = 0)")
    cost.plot(ks, dev, "o-", color=ORANGE, label=f"validation ({plain.dev:.3f} at k = 0)")
    if best.k:
        cost.axvline(best.k, color=GREY, linestyle=":", label=f"best on validation: k = {best.k:g}")
    cost.set(title="Training and validation loss", ylabel=LOSS_LABEL)
    cost.legend(loc="upper left", frameon=True)
    gain.plot(ks, rare, "o-", color=GREEN)
    gain.set(title=f"A word with the rarest pair ({plain.rare:.1f} at k = 0)")
    gain.set_ylabel("log-likelihood")
    for axes in (cost, gain):
        log_scale(axes, "x")
        axes.set_xlabel("k, added to every count")
    return figure

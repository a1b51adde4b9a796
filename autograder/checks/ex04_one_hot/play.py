"""Unit 4: the bigram network converging to the count table, and L2 acting as smoothing."""

import math
from typing import NamedTuple

import torch
from matplotlib.figure import Figure
from torch import Tensor

from autograder.authoring.plays import (
    BLUE,
    GREY,
    LOSS_LABEL,
    Corpus,
    Examples,
    Functions,
    Stage,
    affordable,
    as_number,
    as_numbers,
    as_tensor,
    in_pieces,
    label,
    pair_table,
    panels,
    portion,
    record_run,
    require_descent,
    require_finite,
    row_shares,
    some_rows,
)

PENALTIES = [0.0, 0.5, 5.0]
STEPS_A_CALL = 10
SECONDS_A_RUN = 2.5
# An answer may well build a row of logits for every pair.
MAX_LOGITS = 10_000_000


class Run(NamedTuple):
    l2: float
    rate: float
    losses: list[float]
    table: Tensor
    nll: float
    dev_nll: float


def play(stage: Stage, yours: Functions, corpus: Corpus) -> None:
    knobs = stage.knobs
    train, dev = map(corpus.pairs, corpus.split)
    pairs = affordable_pairs(stage, yours, corpus, train)
    knobs.settle(pairs=len(pairs[0]))
    counts = corpus.tally(*pairs)
    ideal = as_tensor(yours.weights_from_counts(counts, 0.001))
    if not knobs.turned:
        lookup(stage, yours, corpus, ideal)

    stage.heading("Training the network")
    stage.say(f"Training on {portion(len(pairs[0]), len(train[0]))} pairs of the training words.")
    penalties = sorted({0.0, knobs["l2"]}) if knobs.turned else PENALTIES
    runs = [descend(stage, yours, pairs, dev, counts, l2) for l2 in penalties]
    plain, chosen = runs[0], runs[penalties.index(knobs["l2"])]
    knobs.settle(rate=chosen.rate)
    record_run(stage, chosen.losses, chosen.dev_nll)
    target = as_number(yours.bigram_loss(ideal, *pairs, 0.0))
    stage.say(
        f"In {len(plain.losses):,} steps with no penalty, the loss went from "
        f"{plain.losses[0]:.4f} to {plain.nll:.4f}. Counting gives {target:.4f}."
    )
    if knobs.affect("rate", "steps", "pairs"):
        stage.picture("convergence", convergence_picture(plain, row_shares(counts), target, corpus))
    if len(runs) > 1:
        penalty(stage, corpus, runs, counts)


def lookup(stage: Stage, yours: Functions, corpus: Corpus, ideal: Tensor) -> None:
    stage.heading("A product with one-hot rows is a lookup")
    ids = corpus.ids(corpus.words[0])
    product, rows = yours.logits_by_matmul(ids, ideal), yours.logits_by_lookup(ids, ideal)
    stage.say(
        f'"{corpus.words[0]}" is a {tuple(yours.one_hot(ids, corpus.size).shape)} one-hot matrix. '
        "Its logits by product and by lookup differ by at most "
        f"{(as_tensor(product) - as_tensor(rows)).abs().max():g}."
    )


def penalty(stage: Stage, corpus: Corpus, runs: list[Run], counts: Tensor) -> None:
    stage.heading("L2 regularization acts as smoothing")
    stage.table(
        ["l2", "train NLL", "validation NLL", "smallest probability", "largest"],
        [
            (f"{r.l2:g}", r.nll, r.dev_nll, f"{r.table.min():.5f}", f"{r.table.max():.5f}")
            for r in runs
        ],
    )
    stage.say(f"A uniform model gives every token {1 / corpus.size:.5f}.")
    stage.picture("penalty", penalty_picture(runs, counts, corpus))


def blank_weights(size: int) -> Tensor:
    return torch.zeros(size, size, requires_grad=True)


def affordable_pairs(stage: Stage, yours: Functions, corpus: Corpus, pairs: Examples) -> Examples:
    wanted = min(len(pairs[0]), MAX_LOGITS // corpus.size)
    if "pairs" in stage.knobs.turned:
        return some_rows(pairs, min(wanted, stage.knobs["pairs"]))

    def two_steps(count: int) -> None:
        before, after = (ids[:count] for ids in pairs)
        yours.train_bigram(blank_weights(corpus.size), before, after, 2, 1.0, 0.0)

    # An answer that uses torch.optim loads it on the first call, which is no measure of its pace.
    two_steps(1)
    size = affordable(two_steps, wanted, 2 * SECONDS_A_RUN / stage.knobs.defaults["steps"])
    # A power of two seldom changes with the machine's pace, so tries can be compared.
    return some_rows(pairs, size if size == wanted else 2 ** round(math.log2(size)))


def descend(
    stage: Stage, yours: Functions, pairs: Examples, dev: Examples, counts: Tensor, l2: float
) -> Run:
    # The commonest pair and the penalty set how sharply the loss curves, and so the safe rate.
    # For the names this comes to about the lecture's 50.
    safe = 1.5 / float(counts.max() / counts.sum() + 2 * l2 / counts.numel())
    rate = stage.knobs["rate"] or float(f"{safe:.2g}")
    steps = stage.knobs.turned.get("steps") or stage.scaled(stage.knobs["steps"])
    weights, losses = blank_weights(len(counts)), []
    for few in stage.paced(
        f"l2 = {l2:g}", in_pieces(range(steps), STEPS_A_CALL), 2 * SECONDS_A_RUN
    ):
        weights.grad = None
        losses += as_numbers(yours.train_bigram(weights, *pairs, len(few), rate, l2))
        require_finite(losses[-1])
    require_descent(losses)
    learned = weights.detach()
    nll, dev_nll = (as_number(yours.bigram_loss(learned, *each, 0.0)) for each in (pairs, dev))
    return Run(l2, rate, losses, as_tensor(yours.softmax(learned)), nll, dev_nll)


def convergence_picture(run: Run, counted: Tensor, target: float, corpus: Corpus) -> Figure:
    title = "Gradient descent converges to the normalized count table"
    figure, (curve, *grids) = panels(title, 3, (14, 4.8))
    curve.plot(run.losses, color=BLUE, label="network")
    curve.axhline(target, color=GREY, linestyle="--", label=f"counting: {target:.3f}")
    curve.set(title="Training", xlabel="step", ylabel=LOSS_LABEL)
    curve.legend()
    for grid, name, table in zip(grids, ["Learned", "Counted"], [run.table, counted], strict=True):
        image = pair_table(grid, table, corpus, vmin=0, vmax=float(counted.max()))
        grid.set_title(name)
    figure.colorbar(image, ax=grids, label="probability", shrink=0.8)
    return figure


def penalty_picture(runs: list[Run], counts: Tensor, corpus: Corpus) -> Figure:
    """The first letters, likeliest first, under each penalty and under add-k smoothing."""
    title = "An L2 penalty flattens the probabilities, as adding k to the counts does"
    figure, (network, counting) = panels(title, 2, (11, 4.2), sharey=True)
    order = counts[0].argsort(descending=True, stable=True)[:27]
    labels = [label(corpus.symbols[i]) for i in order.tolist()]
    typical = max(1, round(float(counts[0].float().mean())))
    for run in runs:
        network.plot(run.table[0, order], ".-", label=f"l2 = {run.l2:g}")
    for k in (0, typical // 2 or 0.5, typical * 4):
        counting.plot(row_shares(counts + k)[0, order], ".-", label=f"k = {k:,}")
    for axes, name in [(network, "The network"), (counting, "The count table")]:
        axes.axhline(1 / corpus.size, color=GREY, linestyle="--", label="uniform")
        axes.set_xticks(range(len(order)), labels, rotation=90 * (max(map(len, labels)) > 2))
        axes.set(title=name, xlabel="first token of a word", ylabel="probability")
        axes.legend()
    return figure

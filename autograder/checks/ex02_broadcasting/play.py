"""Unit 2: rows normalized with and without keepdim."""

import torch
from matplotlib.figure import Figure
from torch import Tensor

from autograder.authoring.plays import (
    BLUE,
    GREY,
    ORANGE,
    Corpus,
    Functions,
    Stage,
    as_tensor,
    commonest_ids,
    pair_table,
    panels,
)


def play(stage: Stage, yours: Functions, corpus: Corpus) -> None:
    if not stage.knobs.turned:
        two_divisions(stage, yours, corpus)
    smoothing(stage, yours, corpus.counts)


def two_divisions(stage: Stage, yours: Functions, corpus: Corpus) -> None:
    counts = corpus.counts
    totals = as_tensor(yours.row_totals(counts))
    stage.heading("Two divisions, and neither raises an error")
    shapes = [tuple(counts.shape), tuple(totals.shape), (corpus.size,)]
    stage.table(
        ["division", "table", "totals", "result"],
        [
            (name, shapes[0], shape, tuple(map(int, yours.broadcast_shape(shapes[0], shape))))
            for name, shape in zip(["with keepdim", "without"], shapes[1:], strict=True)
        ],
    )
    right, wrong = as_tensor(yours.normalize_rows(counts)), counts / totals.flatten()
    right_sums, wrong_sums = (as_tensor(yours.row_totals(t)).flatten() for t in (right, wrong))
    stage.say("The sums of the first rows:")
    rows = zip(corpus.symbols[:8], right_sums.tolist(), wrong_sums.tolist(), strict=False)
    stage.table(["row", "with keepdim", "without"], rows)
    gap = (wrong - as_tensor(yours.normalize_along(counts, 0))).abs().max()
    stage.say(
        "Without keepdim the columns sum to 1 instead: that table differs from "
        f"normalize_along(counts, 0) by at most {gap:.6f}."
    )
    stage.picture("keepdim", side_by_side([(right, right_sums), (wrong, wrong_sums)], corpus))


def smoothing(stage: Stage, yours: Functions, counts: Tensor) -> None:
    stage.heading("Smoothing removes zero probabilities")
    ks = sorted({0, 100, 100_000, stage.knobs["k"]})
    tables = {f"{k:,.10g}": as_tensor(yours.smooth(counts, k)) for k in ks}
    stage.table(
        ["k", "zero elements", "smallest", "largest"],
        [(k, int((t == 0).sum()), f"{t.min():.6f}", f"{t.max():.6f}") for k, t in tables.items()],
    )


def side_by_side(versions: list[tuple[Tensor, Tensor]], corpus: Corpus) -> Figure:
    """Each version is a table and its row sums."""
    title = "Counts divided by their row totals: only one version has rows that sum to 1"
    figure, axes = panels(title, 4, (13, 5.6), width_ratios=[5, 1, 5, 1], sharey=True)
    ids = commonest_ids(corpus)
    widest = float(torch.cat([sums[ids] for _, sums in versions]).max())
    looks = [("With keepdim", BLUE), ("Without keepdim", ORANGE)]
    for place, ((table, sums), (name, colour)) in enumerate(zip(versions, looks, strict=True)):
        grid, margin = axes[2 * place : 2 * place + 2]
        image = pair_table(grid, table, corpus, vmin=0, vmax=1, aspect="auto")
        grid.set_title(name)
        grid.tick_params(labelleft=True)
        margin.barh(range(len(ids)), sums[ids], color=colour)
        margin.axvline(1, color=GREY, linestyle=":")
        margin.set(xlabel="row sum", xlim=(0, widest * 1.05))
    figure.colorbar(image, ax=axes, label="element value", pad=0.02)
    return figure

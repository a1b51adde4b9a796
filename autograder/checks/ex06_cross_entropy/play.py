"""Unit 6: where the naive softmax overflows."""

import math

import torch
import torch.nn.functional as F
from matplotlib.figure import Figure
from torch import Tensor

from autograder.authoring.plays import (
    BLUE,
    GREY,
    ORANGE,
    Corpus,
    Functions,
    Stage,
    as_number,
    as_tensor,
    log_scale,
    panels,
    row_shares,
    some_rows,
)

PEAKS = [1, 2, 5, 10, 20, 40, 60, 80, 88, 89, 100, 200, 500, 1000, 3000]
IN_TABLE = [1, 10, 80, 88, 89, 1000]
# Float32 holds nothing above the exponential of this.
OVERFLOW = math.log(torch.finfo(torch.float32).max)


def play(stage: Stage, yours: Functions, corpus: Corpus) -> None:
    before, after = some_rows(corpus.pairs(corpus.words), 32)
    # Logits from 0 to 1, in the order in which the bigram model ranks the symbols.
    scores = (corpus.counts[before] + 1.0).log()
    scores /= scores.max()

    stage.heading("Larger and larger logits")
    stage.say(f"The logits of {len(after)} real bigrams, scaled up.")
    top = stage.knobs["peak"]
    peaks = [*(peak for peak in PEAKS if peak < top), top]
    naive = [naive_loss(scores * peak, after) for peak in peaks]
    stable = [as_number(yours.cross_entropy(scores * peak, after)) for peak in peaks]
    stage.table(
        ["largest logit", "naive loss", "your loss", "torch's loss", "max log-sum-exp"],
        [
            (
                peak,
                *losses,
                F.cross_entropy(scores * peak, after).item(),
                as_tensor(yours.log_sum_exp(scores * peak)).max().item(),
            )
            for peak, *losses in zip(peaks, naive, stable, strict=True)
            if peak in (*IN_TABLE, top)
        ],
    )
    extreme = scores * top
    lowest = as_tensor(yours.log_softmax(extreme)).min()
    drift = as_tensor(yours.cross_entropy_grad(extreme, after)).sum(1).abs().max()
    stage.say(
        f"The exponential overflows float32 above {OVERFLOW:.1f}. At {top:,}, your lowest "
        f"log-probability is {lowest:,.0f}, and every row of your gradient still sums to 0, "
        f"to within {drift:.0e}."
    )
    stage.picture("overflow", overflow_picture(peaks, naive, stable))


def naive_loss(scores: Tensor, following: Tensor) -> float:
    return F.nll_loss(row_shares(torch.exp(scores)).log(), following).item()


def overflow_picture(peaks: list[int], naive: list[float], stable: list[float]) -> Figure:
    overflows = peaks[-1] > OVERFLOW
    outcome = "overflows; the shifted one stays finite" if overflows else "has not overflowed yet"
    figure, axes = panels(f"The naive softmax {outcome}", 1, (8, 4.6))
    axes.plot(peaks, stable, ".-", color=BLUE, label="your cross_entropy")
    axes.plot(peaks, naive, "o", color=ORANGE, fillstyle="none", markersize=10, label="naive")
    if overflows:
        axes.axvspan(OVERFLOW, peaks[-1], color=GREY, alpha=0.15, label="exp overflows float32")
    log_scale(axes, "x")
    # Within one power of ten, a log axis may have no label at all.
    if 0 < 10 * min(stable) < max(stable):
        log_scale(axes, "y")
    axes.set(xlabel="largest logit", ylabel="cross-entropy (nats)")
    axes.legend(loc="upper left")
    return figure

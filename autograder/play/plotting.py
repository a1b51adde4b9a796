"""The style and the plots that plays share. They avoid pyplot, so they need no display."""

import logging
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import matplotlib.style
import torch
import torch.nn.functional as F
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.image import AxesImage
from torch import Tensor

from autograder.play.corpus import Corpus
from autograder.play.fonts import label, select_font_families

BLUE = "#0072b2"
ORANGE = "#d55e00"
GREEN = "#009e73"
GREY = "#7f7f7f"
LOSS_LABEL = "loss (nats per character)"
MAX_TABLE_SYMBOLS = 32
PLOT_STYLE = {
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titlesize": 11,
    "figure.constrained_layout.use": True,
    "figure.titlesize": 14,
    "legend.frameon": False,
    # A word may contain a dollar sign, which must not start mathtext.
    "text.parse_math": False,
}


@contextmanager
def use_plot_style(symbols: Sequence[str]) -> Iterator[None]:
    """Apply PLOT_STYLE with fonts for `symbols`.

    Also suppress matplotlib's log messages about fonts, and warnings from the learner's code.
    """
    logger = logging.getLogger("matplotlib")
    previous_level = logger.level
    logger.setLevel(logging.ERROR)
    try:
        style = PLOT_STYLE | {"font.family": select_font_families(symbols)}
        with warnings.catch_warnings(), matplotlib.style.context(["default", style]):
            warnings.simplefilter("ignore")
            yield
    finally:
        logger.setLevel(previous_level)


def panels(
    title: str, count: int, size: tuple[float, float], **subplot_options: Any
) -> tuple[Figure, Any]:
    """Return a figure of `size` inches, and its Axes, or an array of them if `count` exceeds 1."""
    figure = Figure(figsize=size)
    figure.suptitle(title)
    return figure, figure.subplots(1, count, **subplot_options)


def log_scale(axes: Axes, axis_name: str) -> None:
    """Make the "x" or "y" axis logarithmic, with plain tick labels, since mathtext is disabled."""
    axes.set(**{f"{axis_name}scale": "log"})
    axis = axes.xaxis if axis_name == "x" else axes.yaxis
    axis.set_major_formatter("{x:g}")
    axis.set_minor_formatter("")


def commonest_ids(corpus: Corpus, limit: int = MAX_TABLE_SYMBOLS) -> list[int]:
    """Return at most `limit` ids in ascending order: the marker's, and the most frequent others."""
    symbol_counts = torch.einsum("ij->i", corpus.counts)
    ranked_ids = symbol_counts[1:].argsort(descending=True, stable=True) + 1
    return [0, *sorted(ranked_ids[: limit - 1].tolist())]


def pair_table(axes: Axes, table: Tensor, corpus: Corpus, **imshow_options: Any) -> AxesImage:
    """Plot the (V, V) `table` as a heat map, restricted to the symbols of `commonest_ids`."""
    ids = commonest_ids(corpus)
    labels = [label(corpus.symbols[symbol_id]) for symbol_id in ids]
    image = axes.imshow(table[ids][:, ids].numpy(), cmap="Blues", **imshow_options)
    rotation = 0 if max(map(len, labels)) <= 2 else 90
    axes.set_xticks(range(len(ids)), labels, fontsize=8, rotation=rotation)
    axes.set_yticks(range(len(ids)), labels, fontsize=8)
    x_label = "next token"
    if len(ids) < corpus.size:
        x_label += f" (the {len(ids)} most frequent of {corpus.size})"
    axes.set(xlabel=x_label, ylabel="current token")
    axes.tick_params(length=0)
    return image


def running_mean(values: Sequence[float], window_size: int) -> Tensor:
    """Return the centred moving average of `values`. The window is truncated at both ends."""
    radius = window_size // 2
    means = F.avg_pool1d(
        torch.tensor([values]), 2 * radius + 1, stride=1, padding=radius, count_include_pad=False
    )
    return means[0]


def final_curve(axes: Axes, losses: Sequence[float], dev_loss: float) -> None:
    """Plot the training `losses` and their moving average, with a line at `dev_loss`."""
    axes.plot(losses, color=BLUE, alpha=0.2, linewidth=0.6, label="each batch")
    axes.plot(running_mean(losses, len(losses) // 40), color=BLUE, label="moving average")
    axes.set(xlabel="step", ylabel=LOSS_LABEL)
    axes.axhline(
        dev_loss, color=ORANGE, linestyle="--", label=f"final validation loss: {dev_loss:.3f}"
    )
    # Large initial weights give a first loss that would flatten the rest of the curve.
    if max(losses) > 3 * dev_loss:
        axes.set_ylim(0, 3 * dev_loss)
    axes.legend()


def learning_picture(title: str, losses: Sequence[float], dev_loss: float) -> Figure:
    """Return a figure that contains only `final_curve`."""
    figure, axes = panels(title, 1, (7, 4.2))
    final_curve(axes, losses, dev_loss)
    return figure

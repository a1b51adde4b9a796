"""Unit 1: the table of counts."""

from itertools import product

import torch
from matplotlib.colors import PowerNorm
from matplotlib.figure import Figure
from torch import Tensor

from autograder.authoring.plays import (
    Corpus,
    Functions,
    Stage,
    as_tensor,
    commonest_ids,
    in_pieces,
    label,
    pair_table,
    panels,
    plural,
)


def play(stage: Stage, yours: Functions, corpus: Corpus) -> None:
    stage.heading("Which character follows which?")
    stoi, itos = yours.build_vocab(corpus.words)
    counts = torch.zeros(len(stoi), len(stoi), dtype=torch.int64)
    for words in stage.paced("Counting", in_pieces(corpus.words, 2000), seconds=12):
        before, after = yours.bigram_pairs(words, stoi)
        counts += as_tensor(yours.count_bigrams(before, after, len(stoi))).long()
    total = int(counts.sum())
    stage.say(f"{len(stoi)} tokens with the marker, and {plural(total, 'pair')}. Most frequent:")
    commonest = yours.top_bigrams(counts, itos, min(10, counts.numel()))
    rows = [(pair, int(count), f"{int(count) / total:.1%}") for pair, count in commonest]
    stage.table(["bigram", "count", "frequency"], rows)
    stage.say(f"{int((counts == 0).sum()):,} of the {counts.numel():,} possible pairs never occur.")
    stage.picture("counts", count_picture(counts, corpus))


def count_picture(counts: Tensor, corpus: Corpus) -> Figure:
    figure, axes = panels(f"How often each pair occurs in {corpus.source.name}", 1, (11, 10.2))
    shade = PowerNorm(0.5, 0, int(counts.max()))
    image = pair_table(axes, counts, corpus, norm=shade)
    axes.tick_params(labelsize=11)
    figure.colorbar(image, label="count", shrink=0.6, pad=0.02)
    shown = list(enumerate(commonest_ids(corpus)))
    for (row, first), (column, second) in product(shown, shown):
        count = int(counts[first, second])
        pair = label(corpus.symbols[first]) + label(corpus.symbols[second])
        axes.text(
            column,
            row,
            # Code points do not fit in a cell.
            str(count) if "U+" in pair else f"{pair}\n{count}",
            ha="center",
            va="center",
            fontsize=min(16, 200 / len(shown)),
            color="white" if shade(count) > 0.6 else "black" if count else "silver",
            in_layout=False,
        )
    return figure

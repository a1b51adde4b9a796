"""The baseline models that a learner's model is ranked against."""

import math
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

import msgspec
import torch.nn.functional as F
from matplotlib.figure import Figure
from torch import Tensor

from autograder.play.corpus import Corpus, row_shares
from autograder.play.models import WindowNet, character_lstm, mean_loss, surprises, words_loss
from autograder.play.plotting import BLUE, LOSS_LABEL, ORANGE, panels
from autograder.play.schedules import falling, steps_for
from autograder.play.stage import Stage
from autograder.play.training import MLP_BATCH_SIZE, fit, fit_windows, random_few

# Written by `python -m benchmarks.training --record`.
RECORDED_LOSSES_PATH = Path(__file__).with_name("baselines.json")
LECTURE_MLP = "lecture MLP"
TUNED_MLP = "tuned MLP"
LSTM = "LSTM"
LSTM_BATCH_SIZE = 64


class ModelScore(NamedTuple):
    """The validation loss of a model. `origin` tells the learner how it was measured."""

    model: str
    loss: float
    origin: str = "measured now"
    is_learner_model: bool = False


def list_baselines(corpus: Corpus) -> list[ModelScore]:
    """Return the baselines that need no training. Recorded ones apply only to the kit's names."""
    train_counts = corpus.tally(*corpus.pairs(corpus.split.train))
    log_probs = row_shares(train_counts + 1).log()
    inputs, targets = corpus.pairs(corpus.split.dev)
    baselines = [
        ModelScore("uniform", math.log(corpus.size)),
        ModelScore("bigram", F.nll_loss(log_probs[inputs], targets).item()),
    ]
    if corpus.source.is_builtin:
        losses = msgspec.json.decode(RECORDED_LOSSES_PATH.read_bytes(), type=dict[str, float])
        for model, loss in losses.items():
            baselines.append(ModelScore(model, loss, "recorded on the kit's names"))
    return baselines


def train_baselines(stage: Stage, corpus: Corpus) -> list[ModelScore]:
    """Train the neural baselines on a custom word list, briefly: the full recipes take minutes."""
    return [
        train_mlp_baseline(
            stage, corpus, LECTURE_MLP, block_size=3, embedding_size=10, hidden_size=200
        ),
        train_mlp_baseline(
            stage, corpus, TUNED_MLP, block_size=8, embedding_size=16, hidden_size=256
        ),
        train_lstm_baseline(stage, corpus),
    ]


def train_mlp_baseline(
    stage: Stage, corpus: Corpus, name: str, block_size: int, embedding_size: int, hidden_size: int
) -> ModelScore:
    model = WindowNet(corpus.size, block_size, embedding_size, hidden_size)
    train_examples = corpus.windows(corpus.split.train, block_size)
    dev_examples = corpus.windows(corpus.split.dev, block_size)
    steps = steps_for(stage, corpus, 3000, len(train_examples[1]) / MLP_BATCH_SIZE)
    losses = fit_windows(stage, name, model, train_examples, falling(0.006, steps))
    return ModelScore(name, mean_loss(model, dev_examples), describe_short_run(len(losses)))


def train_lstm_baseline(stage: Stage, corpus: Corpus) -> ModelScore:
    model = character_lstm(corpus.size, 32, 128)
    train_words, dev_words = corpus.split

    def compute_batch_loss() -> Tensor:
        return surprises(model, corpus, random_few(train_words, LSTM_BATCH_SIZE)).mean()

    steps = steps_for(stage, corpus, 800, len(train_words) / LSTM_BATCH_SIZE)
    losses = fit(stage, LSTM, model, compute_batch_loss, falling(0.015, steps))
    return ModelScore(LSTM, words_loss(model, corpus, dev_words), describe_short_run(len(losses)))


def describe_short_run(step_count: int) -> str:
    return f"a short run now, {step_count:,} steps"


def show_ladder(
    stage: Stage, corpus: Corpus, picture_name: str, dev_losses: Mapping[str, float]
) -> None:
    """Rank the learner's models among the baselines. `dev_losses` is keyed by model name."""
    scores = list_baselines(corpus)
    for model, loss in dev_losses.items():
        scores.append(ModelScore(model, loss, is_learner_model=True))
    show_ranking(stage, corpus, picture_name, scores)


def show_ranking(stage: Stage, corpus: Corpus, picture_name: str, scores: list[ModelScore]) -> None:
    """Show `scores` from worst to best, as a table and as a bar chart."""
    scores = sorted(scores, key=lambda score: -score.loss)
    rows = [(score.model, score.loss, score.origin) for score in scores]
    stage.table(["model", "validation loss", "source"], rows)
    stage.picture(picture_name, plot_ranking(scores, corpus))


def plot_ranking(scores: list[ModelScore], corpus: Corpus) -> Figure:
    labels = []
    losses = []
    colors = []
    for score in scores:
        labels.append(f"{score.model}\n({score.origin})")
        losses.append(score.loss)
        colors.append(ORANGE if score.is_learner_model else BLUE)
    title = f"Baselines on {corpus.source.name}: lower is better"
    figure, axes = panels(title, 1, (8, 1.2 + 0.5 * len(scores)))
    bars = axes.barh(labels, losses, color=colors)
    axes.bar_label(bars, fmt="%.3f", padding=3)
    axes.invert_yaxis()
    axes.set(xlabel=f"validation {LOSS_LABEL}", ylabel="model")
    return figure

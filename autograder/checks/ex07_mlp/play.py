"""Unit 7: overfitting one batch, then the MLP's loss curve and samples."""

from collections.abc import Callable, Iterable
from functools import partial

import torch.nn.functional as F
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
    draw_from_windows,
    final_curve,
    finite,
    in_pieces,
    learning_picture,
    log_scale,
    panels,
    planned_rates,
    record_run,
    seeded,
    show_words,
    some_rows,
)

STEPS_A_CALL = 25

Model = Callable[[Tensor], Tensor]


def play(stage: Stage, yours: Functions, corpus: Corpus) -> None:
    knobs = stage.knobs
    train, dev = (corpus.windows(words, knobs["context"]) for words in corpus.split)
    memorising = [] if knobs.turned else overfit(stage, yours, corpus)

    stage.heading("The full dataset")
    weights = fresh_weights(yours, corpus, knobs["context"], knobs["embedding"], knobs["width"])
    # `train` is promised no batch that is larger than the data.
    knobs.settle(batch=min(knobs["batch"], len(train[1])))
    rates = planned_rates(stage, corpus, len(train[1]))
    losses = train_mlp(stage, yours, weights, train, knobs["batch"], rates, seconds=12)
    model = as_model(yours, weights)
    train_loss = measure(yours, model, train, 1)
    dev_loss = measure(yours, model, dev, stage.allowed(2))
    record_run(stage, losses, dev_loss)
    stage.say(
        f"From your initial weights the loss starts at {losses[0]:.1f}. After {len(losses):,} "
        f"steps it is {train_loss:.3f} on the training set, and {dev_loss:.3f} on the "
        "validation set."
    )
    show_words(stage, corpus, draw_from_windows(model, knobs["context"], corpus))
    stage.picture("training", training_picture(memorising, losses, dev_loss))


def overfit(stage: Stage, yours: Functions, corpus: Corpus) -> list[float]:
    stage.heading("Overfitting one batch")
    batch = some_rows(corpus.windows(corpus.words[:5], 3), 64)
    weights = fresh_weights(yours, corpus, context=3, embedding=2, hidden=100)
    pieces = stage.paced("One batch", in_pieces([0.1] * stage.scaled(1000), STEPS_A_CALL), 4)
    # Whichever rows `train` draws, the loss is that of the whole batch.
    losses = run(
        yours,
        lambda current, *_: loss(yours, current, *batch),
        weights,
        batch,
        len(batch[1]),
        pieces,
    )
    last = measure(yours, as_model(yours, weights), batch, 1)
    stage.say(
        f"{int(yours.count_parameters(weights)):,} parameters and {len(batch[1])} examples: the "
        f"loss fell from {losses[0]:.2f} to {last:.2f}."
    )
    return losses


def train_mlp(
    stage: Stage,
    yours: Functions,
    weights: list[Tensor],
    train: Examples,
    batch: int,
    rates: list[float],
    seconds: float,
) -> list[float]:
    pieces = stage.paced("Training the MLP", in_pieces(rates, STEPS_A_CALL), seconds)
    return run(yours, partial(loss, yours), weights, train, batch, pieces)


def fresh_weights(
    yours: Functions, corpus: Corpus, context: int, embedding: int, hidden: int
) -> list[Tensor]:
    """In float32, which is all that the unit's other tasks have to take."""
    drawn = yours.init_params(corpus.size, context, embedding, hidden, seeded())
    return [as_tensor(tensor).requires_grad_() for tensor in drawn]


def as_model(yours: Functions, weights: list[Tensor]) -> Model:
    return partial(yours.mlp_forward, weights)


def loss(yours: Functions, weights: list[Tensor], contexts: Tensor, following: Tensor) -> Tensor:
    return finite(F.cross_entropy(yours.mlp_forward(weights, contexts), following))


def run(
    yours: Functions,
    loss_fn: Callable[..., Tensor],
    weights: list[Tensor],
    examples: Examples,
    size: int,
    pieces: Iterable[list[float]],
) -> list[float]:
    """The learner's `train`, on a few steps' rates at a time so that the bar can move."""
    generator, history = seeded(), []
    for piece in pieces:
        for tensor in weights:
            tensor.grad = None
        history += as_numbers(
            yours.train(loss_fn, weights, *examples, len(piece), size, piece.__getitem__, generator)
        )
    return history


def measure(yours: Functions, model: Model, examples: Examples, seconds: float) -> float:
    def loss_of(count: int) -> float:
        return as_number(yours.evaluate(model, *some_rows(examples, count), 2048))

    return loss_of(affordable(loss_of, len(examples[1]), seconds))


def training_picture(memorising: list[float], losses: list[float], dev_loss: float) -> Figure:
    if not memorising:
        return learning_picture("Training the MLP", losses, dev_loss)
    figure, (batch, whole) = panels("Training the MLP", 2, (11, 4.2))
    batch.plot(memorising, color=BLUE)
    log_scale(batch, "y")
    batch.grid(color=GREY, alpha=0.2, which="both", axis="y")
    batch.set(title="Overfitting one batch", xlabel="step", ylabel=LOSS_LABEL)
    final_curve(whole, losses, dev_loss)
    whole.set_title("The full dataset")
    return figure

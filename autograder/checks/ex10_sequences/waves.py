"""Unit 10: forecasting sine waves with a model trained by LBFGS."""

import math

import torch
from matplotlib.figure import Figure
from torch import Tensor, nn

from autograder.authoring.plays import (
    BLUE,
    GREY,
    ORANGE,
    Functions,
    SequenceNet,
    Stage,
    as_number,
    as_tensor,
)

PERIOD, HISTORY, FUTURE = 20, 50, 60
TRAINING_WAVES, NEW_WAVES, HIDDEN = 24, 3, 16


def forecast_waves(stage: Stage, yours: Functions) -> None:
    stage.heading("Forecasting a wave")
    # A fixed seed makes the waves independent of the word list.
    torch.default_generator.manual_seed(0)
    model = SequenceNet(nn.Unflatten(1, (-1, 1)), 1, HIDDEN, 1)
    along_waves = nn.Sequential(model, nn.Flatten())
    inputs, targets = map(as_tensor, yours.next_step_pairs(sine_waves(TRAINING_WAVES, HISTORY)))
    # Without a line search, LBFGS sometimes diverges.
    optimizer = torch.optim.LBFGS(model.parameters(), line_search_fn="strong_wolfe")
    losses = [
        as_number(yours.lbfgs_step(optimizer, along_waves, inputs, targets))
        for _ in stage.paced("LBFGS", range(stage.scaled(12)), seconds=4)
    ]
    history, truth = sine_waves(NEW_WAVES, HISTORY + FUTURE).split([HISTORY, FUTURE], dim=1)
    with torch.set_grad_enabled(False):
        guesses = as_tensor(yours.forecast(model.step, history, FUTURE))
    stage.say(
        f"In {len(losses)} steps the MSE fell from {losses[0]:.4f} to {losses[-1]:.4f}. "
        f"Fed its own outputs for {FUTURE} steps, the model is off by "
        f"{(guesses - truth).abs().mean():.3f} on average, on waves that it has not seen."
    )
    stage.picture("forecast", forecast_picture(history, truth, guesses))


def sine_waves(count: int, length: int) -> Tensor:
    turns = torch.rand(count, 1) + torch.arange(length) / PERIOD
    return torch.sin(2 * math.pi * turns)


def forecast_picture(history: Tensor, truth: Tensor, guesses: Tensor) -> Figure:
    figure = Figure(figsize=(9, 5.4))
    figure.suptitle("Three new waves, continued by the LSTM")
    rows = figure.subplots(len(history), 1, sharex=True)
    ahead = range(HISTORY, HISTORY + FUTURE)
    for axes, known, real, guess in zip(rows, history, truth, guesses, strict=True):
        axes.plot(known, color=BLUE, label="input history")
        axes.plot(ahead, real, color=GREY, alpha=0.4, linewidth=5, label="true continuation")
        axes.plot(ahead, guess, color=ORANGE, label="model forecast")
        axes.set_ylabel("value")
    rows[-1].set_xlabel("time step")
    figure.legend(*rows[0].get_legend_handles_labels(), loc="outside lower center", ncols=3)
    return figure

"""Unit 13: manual gradients against numerical ones, then the MLP trained on them alone."""

from collections.abc import Callable, Sequence
from functools import partial

import torch
import torch.nn.functional as F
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
    WindowNet,
    as_tensor,
    draw_from_windows,
    log_scale,
    mean_loss,
    panels,
    planned_rates,
    plural,
    record_run,
    require_finite,
    same_draws,
    show_ladder,
    show_words,
    some_rows,
    start_gently,
)

SECONDS = 12
LOOKS, ROWS_A_LOOK = 30, 4096
STEP, EPS = 1e-5, 1e-5
TRIED_STEPS = [10.0**-power for power in range(14)]
PARAMETERS = ["C", "W1", "b1", "W2", "b2"]

Loss = Callable[[list[Tensor]], Tensor]
# By the tensor's name: its manual and its numerical gradient.
Pairs = dict[str, tuple[Tensor, Tensor]]


@torch.inference_mode()
def play(stage: Stage, yours: Functions, corpus: Corpus) -> None:
    context = stage.knobs["context"]
    train, dev = (corpus.windows(words, context) for words in corpus.split)
    if not stage.knobs.turned:
        compare(stage, yours, some_rows(train, 16))

    stage.heading("Training with autograd disabled")
    net, history = trained(stage, yours, corpus, train, dev)
    dev_loss = mean_loss(net, dev)
    record_run(stage, [train_loss for _, train_loss, _ in history], dev_loss, history[-1][0])
    stage.say(
        f"After {history[-1][0]:,} steps on your gradients alone, with "
        f"{plural(context, 'token')} of context, the validation loss is {dev_loss:.3f}."
    )
    show_words(stage, corpus, draw_from_windows(net, context, corpus))
    stage.picture("by-hand-training", training_picture(history))
    show_ladder(stage, corpus, "by-hand-ladder", {"your MLP, by hand": dev_loss})


def turned(weights: Sequence[Tensor]) -> list[Tensor]:
    """Between the lesson's layout and nn.Linear's, which has a row of weights for each unit."""
    return [each.mT if at in (1, 3) else each for at, each in enumerate(weights)]


def in_lessons_layout(net: WindowNet) -> list[Tensor]:
    return [each.detach().contiguous() for each in turned(list(net.parameters()))]


def measured(yours: Functions, loss: Loss, tensors: list[Tensor], at: int, step: float) -> Tensor:
    exact = [each.double() for each in tensors]

    def loss_at(moved: Tensor) -> Tensor:
        return loss([*exact[:at], moved, *exact[at + 1 :]])

    return yours.numerical_gradient(loss_at, exact[at], step).double()


def paired(
    yours: Functions, loss: Loss, tensors: list[Tensor], names: list[str], by_hand: Sequence[Tensor]
) -> Pairs:
    return {
        name: (as_tensor(by_hand[at]), measured(yours, loss, tensors, at, STEP))
        for at, name in enumerate(names)
    }


def gap(by_hand: Tensor, numerical: Tensor) -> float:
    return (by_hand - numerical).abs().max().item()


def compare(stage: Stage, yours: Functions, batch: Examples) -> None:
    stage.heading("Gradient check")
    # Only the batch's own tokens, so that a large vocabulary costs no more.
    symbols, ids = torch.column_stack(batch).unique(return_inverse=True)
    contexts, following = ids[:, :-1].contiguous(), ids[:, -1].contiguous()
    net = WindowNet(len(symbols), contexts.shape[1], 2, 6)
    weights = in_lessons_layout(net)

    def loss(current: list[Tensor]) -> Tensor:
        return net.loss_with(turned(current), contexts, following)

    by_hand = yours.mlp_gradients(weights, contexts, following)
    mlp, norm = paired(yours, loss, weights, PARAMETERS, by_hand), batchnorm_pairs(yours)
    stage.table(
        ["gradient of", "elements", "largest element", "max error"],
        [
            (name, own.numel(), own.abs().max().item(), f"{gap(own, numerical):.0e}")
            for name, (own, numerical) in (mlp | norm).items()
        ],
    )
    entries = sum(each.numel() for each in weights)
    stage.say(
        f"Checking this tiny MLP took {2 * entries:,} forward passes. Your mlp_gradients needs "
        "one forward and one backward pass, however large the model is."
    )
    b1 = PARAMETERS.index("b1")
    gaps = [gap(mlp["b1"][0], measured(yours, loss, weights, b1, step)) for step in TRIED_STEPS]
    stage.say(
        "A large step has truncation error, and a tiny one has rounding error. Between them, the "
        "error is as small as your float32 gradients allow."
    )
    stage.picture("by-hand-gradients", gradients_picture(mlp, norm, gaps))


def batchnorm_pairs(yours: Functions) -> Pairs:
    x, gain, shift, grad_out = torch.randn(8, 4), torch.randn(4), torch.zeros(4), torch.randn(8, 4)
    grad_out /= 40  # About the size of the MLP's gradients, so that both fit in one picture.

    def loss(current: list[Tensor]) -> Tensor:
        out = F.batch_norm(current[0], None, None, current[1], current[2], True, eps=EPS)
        return torch.vdot(out.flatten(), grad_out.double().flatten())

    names = [f"BatchNorm's {name}" for name in ("x", "gain", "shift")]
    by_hand = yours.batchnorm_backward(x, gain, grad_out, EPS)
    return paired(yours, loss, [x, gain, shift], names, by_hand)


def trained(
    stage: Stage, yours: Functions, corpus: Corpus, train: Examples, dev: Examples
) -> tuple[WindowNet, list[tuple[int, float, float]]]:
    """The model, and at intervals the step with its training and validation losses."""
    knobs = stage.knobs
    same_draws()
    net = WindowNet(corpus.size, knobs["context"], knobs["embedding"], knobs["width"])
    weights = [torch.randn(each.shape) for each in in_lessons_layout(net)]
    start_gently(weights)
    samples = [some_rows(examples, ROWS_A_LOOK) for examples in (train, dev)]

    def look(step: int) -> tuple[int, float, float]:
        net.load_state_dict(dict(zip(net.state_dict(), turned(weights), strict=True)))
        train_loss, dev_loss = map(partial(mean_loss, net), samples)
        require_finite(train_loss)
        return step, train_loss, dev_loss

    contexts, following = train
    rates = planned_rates(stage, corpus, len(following))
    history, stride, step = [], max(1, len(rates) // LOOKS), 0
    for rate in stage.paced("Training the MLP", rates, SECONDS):
        if step % stride == 0:
            history.append(look(step))
        picked = torch.randint(len(following), (knobs["batch"],))
        gradients = yours.mlp_gradients(weights, contexts[picked], following[picked])
        for weight, gradient in zip(weights, gradients, strict=True):
            weight.sub_(as_tensor(gradient), alpha=rate)
        step += 1
    return net, [*history, look(step)]


def gradients_picture(mlp: Pairs, norm: Pairs, gaps: list[float]) -> Figure:
    figure, (entries, steps) = panels("Your gradients against numerical ones", 2, (11, 4.4))
    entries.axline((0, 0), slope=1, color=GREY, linewidth=0.8, label="equal")
    for pairs, colour, name in ((mlp, BLUE, "MLP"), (norm, ORANGE, "BatchNorm")):
        own, numerical = (
            torch.cat([each.flatten() for each in side])
            for side in zip(*pairs.values(), strict=True)
        )
        entries.scatter(numerical, own, s=14, color=colour, alpha=0.6, label=name)
    entries.set(title="One dot per element", xlabel="numerical gradient", ylabel="your gradient")
    entries.legend()
    steps.plot(TRIED_STEPS, gaps, color=GREEN, marker="o")
    for which in "xy":
        log_scale(steps, which)
    steps.set(title="A step can be too small", xlabel="step h", ylabel="max error, for b1")
    return figure


def training_picture(history: list[tuple[int, float, float]]) -> Figure:
    figure, axes = panels("The MLP, trained with no autograd", 1, (7, 4.2))
    steps, train_losses, dev_losses = zip(*history, strict=True)
    axes.plot(steps, train_losses, color=BLUE, label="a sample of the training words")
    axes.plot(steps, dev_losses, color=ORANGE, label="a sample of the validation words")
    axes.set(xlabel="step", ylabel=LOSS_LABEL)
    axes.legend()
    return figure

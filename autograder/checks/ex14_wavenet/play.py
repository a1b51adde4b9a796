"""Unit 14: the learner's WaveNet, trained by their own recipe and compared with the baselines."""

import math
import time
from collections.abc import Iterator

import torch
from matplotlib.figure import Figure
from torch import Tensor, nn

from autograder.authoring.plays import (
    BLUE,
    GREY,
    LOSS_LABEL,
    ORANGE,
    Corpus,
    Examples,
    Functions,
    Stage,
    affordable,
    draw_from_windows,
    mean_loss,
    panels,
    planned_steps,
    record_run,
    seeded,
    show_ladder,
    show_words,
    some_rows,
)

# The least that `fit` has to take.
MIN_STEPS, MIN_ROWS = 100, 128
SECONDS = 11.0
SNAPSHOTS, CURVE_ROWS = 16, 2000

# The model's weights and buffers, by how many calls it had had.
Snapshots = dict[int, dict[str, Tensor]]


def play(stage: Stage, yours: Functions, corpus: Corpus) -> None:
    knobs, context = stage.knobs, stage.knobs["context"]
    train, dev = (corpus.windows(words, context) for words in corpus.split)
    sizes = corpus.size, context, knobs["embedding"], knobs["width"]
    spare, model = (yours.WaveNet(*sizes) for _ in range(2))
    if knobs.affect("width", "context", "embedding"):
        stage.heading("The tree")
        show_parts(stage, model, context)

    stage.heading("Your recipe")
    steps = max(MIN_STEPS, planned_steps(stage, corpus, len(train[1]) / MIN_ROWS))
    if not knobs.turned:
        steps = affordable_steps(yours, spare, filled_up(train), steps)
    knobs.settle(steps=steps)
    stage.say(f"Training by your fit for {steps:,} steps.")
    snapshots = fit_and_watch(stage, yours, model, filled_up(train), steps)
    dev_loss = mean_loss(model, within(model, dev, len(dev[1]), stage.allowed(3.0)))
    curves = [list(losses_of(spare, snapshots, examples)) for examples in (train, dev)]
    record_run(stage, curves[0], dev_loss, steps)
    words = draw_from_windows(model, context, corpus)
    stage.say(f"The validation loss is {dev_loss:.3f}.")
    show_words(stage, corpus, words)
    stage.picture("wavenet-training", training_picture(snapshots, *curves))

    stage.heading("The baselines")
    show_ladder(stage, corpus, "wavenet-ladder", {"your WaveNet": dev_loss})


def show_parts(stage: Stage, model: nn.Module, context: int) -> None:
    embedding, levels, head = map(model.get_submodule, ("embedding", "levels", "head"))
    parts = [("embedding", embedding, context)]
    parts += [(f"level {n}", each, context >> n) for n, each in enumerate(levels.children(), 1)]
    rows = [
        (name, positions, context // positions, sum(map(torch.numel, part.parameters())))
        for name, part, positions in [*parts, ("head", head, 1)]
    ]
    stage.table(["submodule", "positions", "receptive field", "parameters"], rows)


def filled_up(examples: Examples) -> Examples:
    """Some rows twice, so that there are enough, and no pass over them ends in a batch of one."""
    contexts, following = examples
    rows = torch.arange(len(following) + -len(following) % MIN_ROWS) % len(following)
    return contexts[rows], following[rows]


def affordable_steps(yours: Functions, spare: nn.Module, train: Examples, wanted: int) -> int:
    """A schedule cannot be cut short, so the length of the run is settled by a trial."""
    if wanted <= MIN_STEPS:
        return MIN_STEPS
    # The first optimizer of a process spends a second on imports, which is not the learner's pace.
    torch.optim.SGD(spare.parameters()).zero_grad()
    started = time.process_time()
    yours.fit(spare, *train, MIN_STEPS, seeded())
    trials = int(SECONDS / max(time.process_time() - started, 0.001))
    return min(wanted, MIN_STEPS * max(1, trials))


def fit_and_watch(
    stage: Stage, yours: Functions, model: nn.Module, train: Examples, steps: int
) -> Snapshots:
    snapshots: Snapshots = {}
    calls, bar = 0, stage.paced("Training", range(steps), math.inf)

    def keep() -> None:
        snapshots[calls] = {name: each.clone() for name, each in model.state_dict().items()}

    def before_a_call(*_: object) -> None:
        nonlocal calls
        if calls % -(-steps // SNAPSHOTS) == 0:
            keep()
        calls += 1
        next(bar, None)

    with model.register_forward_pre_hook(before_a_call):
        yours.fit(model, *train, steps, seeded())
    # A recipe may use fewer calls than it is allowed.
    list(bar)
    keep()
    return snapshots


def within(model: nn.Module, examples: Examples, most: int, seconds: float) -> Examples:
    """As many of the examples as the model can score in that time."""
    count = affordable(lambda count: mean_loss(model, some_rows(examples, count)), most, seconds)
    return some_rows(examples, count)


def losses_of(spare: nn.Module, snapshots: Snapshots, examples: Examples) -> Iterator[float]:
    sample = within(spare.eval(), examples, CURVE_ROWS, 1 / SNAPSHOTS)
    for state in snapshots.values():
        spare.load_state_dict(state)
        yield mean_loss(spare, sample)


def training_picture(snapshots: Snapshots, train: list[float], dev: list[float]) -> Figure:
    figure, (losses, moves) = panels("Your WaveNet, trained by your recipe", 2, (11, 4.2))
    calls = list(snapshots)
    losses.plot(calls, train, color=BLUE, marker=".", label="training words")
    losses.plot(calls, dev, color=ORANGE, marker=".", label="validation words")
    losses.set(title="Loss on a sample of each", xlabel="step", ylabel=LOSS_LABEL)
    losses.legend()
    heads = torch.stack([state["head.weight"] for state in snapshots.values()])
    moves.stairs(heads.diff(dim=0).abs().mean((1, 2)).numpy(), calls, color=GREY, fill=True)
    moves.set(
        title="Update size: learning-rate decay shows here",
        xlabel="step",
        ylabel="mean change of the head's weights",
    )
    return figure

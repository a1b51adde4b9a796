"""Unit 12: a deep network's statistics with and without BatchNorm, and a baseline comparison."""

import math
from collections.abc import Iterator
from itertools import product
from typing import Any

import torch
import torch.nn.functional as F
from matplotlib import colormaps
from matplotlib.figure import Figure
from torch import Tensor, nn

from autograder.authoring.plays import (
    BLUE,
    GREY,
    ORANGE,
    Corpus,
    Examples,
    Functions,
    Stage,
    affordable,
    as_number,
    as_tensor,
    batch_loss,
    draw_from_windows,
    finite,
    fit,
    log_scale,
    panels,
    planned_rates,
    plural,
    portion,
    record_run,
    running_mean,
    same_draws,
    seeded,
    show_ladder,
    show_words,
    some_rows,
)

BLOCK_SIZE, EMBEDDING = 3, 10
DEPTH, WIDTH, THRESHOLD = 5, 100, 0.97
SHORT_STEPS, SHORT_BATCH, SHORT_RATE = 200, 32, 0.1
GAINS = [0.5, 3.0]
COLOURS = [colormaps["viridis"](0.9 * layer / (DEPTH - 1)) for layer in range(DEPTH)]

# For each variant's name, something for each layer.
ByLayer = dict[str, list[Any]]


class Net(nn.Module):
    """The learner's Linear, perhaps their BatchNorm, and tanh, once for each of `widths`."""

    def __init__(
        self,
        yours: Functions,
        symbols: int,
        block: int,
        embedding: int,
        widths: list[int],
        normed: bool,
    ) -> None:
        super().__init__()
        fan_ins = [block * embedding, *widths[:-1]]
        self.table = nn.Embedding(symbols, embedding)
        self.linears: Any = nn.ModuleList(
            yours.Linear(*sizes, bias=not normed) for sizes in zip(fan_ins, widths, strict=True)
        )
        self.norms: Any = nn.ModuleList(
            yours.BatchNorm(width) if normed else nn.Identity() for width in widths
        )
        self.head = yours.Linear(widths[-1], symbols)
        with torch.no_grad():
            self.head.weight *= 0.1

    def stages(self, contexts: Tensor) -> list[Tensor]:
        """Each tanh's outputs, and then the logits. An answer may work in float64."""
        found = [self.table(contexts).flatten(1)]
        for linear, norm in zip(self.linears, self.norms, strict=True):
            found.append(norm(linear(found[-1]).float()).float().tanh())
        return [*found[1:], self.head(found[-1]).float()]

    def forward(self, contexts: Tensor) -> Tensor:
        return self.stages(contexts)[-1]


def play(stage: Stage, yours: Functions, corpus: Corpus) -> None:
    train, dev = (corpus.windows(words, BLOCK_SIZE) for words in corpus.split)
    knobs = stage.knobs
    if not knobs.turned:
        first_step(stage, yours, corpus, train)
    if knobs.affect("gain"):
        nets = dict(deep_nets(yours, corpus, [knobs["gain"]] if knobs["gain"] else GAINS))
        look_inside(stage, yours, nets, train)
        watch_updates(stage, yours, nets, train, dev)
    if knobs.affect("rate", "steps", "batch", "width", "context", "embedding", "layers"):
        climb(stage, yours, corpus)


def saturated(yours: Functions, h: Tensor) -> tuple[str, int]:
    share, dead = yours.saturation(h.detach(), THRESHOLD)
    return f"{as_number(share):.0%}", round(as_number(dead))


def first_step(stage: Stage, yours: Functions, corpus: Corpus, train: Examples) -> None:
    stage.heading("Unit 7's MLP at initialization")
    contexts, following = some_rows(train, 256)
    drawn = yours.calm_params(max(corpus.size, 10), BLOCK_SIZE, EMBEDDING, 200, seeded())
    calm, rows = list(map(as_tensor, drawn)), []
    for name, params in [("standard normal", map(torch.randn_like, calm)), ("calm_params", calm)]:
        C, W1, b1, W2, b2 = params
        h = torch.addmm(b1, F.embedding(contexts, C).flatten(1), W1).tanh()
        loss = F.cross_entropy(torch.addmm(b2, h, W2)[:, : corpus.size], following)
        rows.append((name, loss.item(), saturated(yours, h)[0]))
    stage.table(["initialization", "loss", f"outputs beyond {THRESHOLD}"], rows)
    stage.say(f"A uniform prediction has a loss of {math.log(corpus.size):.3f}.")


def deep_nets(yours: Functions, corpus: Corpus, gains: list[float]) -> Iterator[tuple[str, Net]]:
    """All from the same draws, so that only the gain and BatchNorm set them apart."""
    for normed, gain in product([False, True], gains):
        net, generator = (
            Net(yours, corpus.size, BLOCK_SIZE, EMBEDDING, [WIDTH] * DEPTH, normed),
            seeded(),
        )
        with torch.no_grad():
            net.table.weight.normal_(generator=generator)
            for layer, own in [*((each, gain) for each in net.linears), (net.head, 0.1)]:
                layer.weight.copy_(yours.scaled_weights(*layer.weight.shape, own, generator))
        yield f"{'BatchNorm' if normed else 'plain'}, gain {gain:g}", net


def look_inside(stage: Stage, yours: Functions, nets: dict[str, Net], train: Examples) -> None:
    stage.heading(f"Inside {DEPTH} tanh layers")
    if not stage.knobs.turned:
        stage.say("The weights are drawn too small (gain 0.5) or too large (gain 3).")
    contexts, following = some_rows(train, 128)
    outputs: ByLayer = {}
    slopes: ByLayer = {}
    rows = []
    for name, net in nets.items():
        *hidden, logits = net.stages(contexts)
        found = torch.autograd.grad(F.cross_entropy(logits, following), hidden)
        outputs[name] = [h.detach() for h in hidden]
        slopes[name] = [each.std().item() for each in found]
        spreads = hidden[0].std().item(), hidden[-1].std().item()
        rows.append((name, *spreads, *saturated(yours, hidden[-1])))
    stage.table(["network", "first std", "last std", "saturated", "dead"], rows)
    stage.say(
        "The standard deviations (std) are those of the first and the last tanh's outputs. "
        "The other columns describe the last tanh."
    )
    stage.picture("layer-activations", activation_picture(outputs))
    if not stage.knobs.turned:
        stage.say("BatchNorm cancels the gain, so its two networks are similar in both plots.")
    stage.picture("layer-gradients", gradient_picture(slopes))


def watch_updates(
    stage: Stage, yours: Functions, nets: dict[str, Net], train: Examples, dev: Examples
) -> None:
    stage.heading("The same networks in training")
    sample = rows_to_measure(yours, [*nets.values()][-1], dev, 0.3, most=4096)
    ratios: ByLayer = {}
    rows = []
    for name, net in nets.items():
        optimizer, history = torch.optim.SGD(net.parameters(), SHORT_RATE), []
        weights = [layer.weight for layer in net.linears]
        for _ in stage.paced(name, range(stage.scaled(SHORT_STEPS)), 1.5):
            optimizer.zero_grad()
            batch_loss(net, train, SHORT_BATCH).backward()
            history.append(
                [SHORT_RATE * (w.grad.norm() / w.detach().norm()).item() for w in weights]
            )
            optimizer.step()
        ratios[name] = list(zip(*history, strict=True))
        rows.append((name, len(history), measure(yours, net, sample)))
    stage.table(["network", "SGD steps", "validation loss (subset)"], rows)
    stage.say(
        "This run is too short to rank the networks: compare the effect of the gain with and "
        "without BatchNorm. BatchNorm makes the activations independent of the weight scale, but "
        "not the updates: larger weights get smaller gradients, so their update ratio is lower."
    )
    stage.picture("update-ratios", update_picture(ratios))


def measure(yours: Functions, net: Net, examples: Examples) -> float:
    return as_number(yours.evaluate_model(net, *examples))


def rows_to_measure(
    yours: Functions, net: Net, dev: Examples, seconds: float, most: int = 50_000
) -> Examples:
    wanted = min(most, len(dev[1]))
    return some_rows(
        dev, affordable(lambda n: measure(yours, net, some_rows(dev, n)), wanted, seconds)
    )


def climb(stage: Stage, yours: Functions, corpus: Corpus) -> None:
    stage.heading("Your network and the baselines")
    knobs, context = stage.knobs, stage.knobs["context"]
    stage.say(
        f"It has a context of {plural(context, 'token')}, and {plural(knobs['layers'], 'layer')} "
        "with BatchNorm."
    )
    train, dev = (corpus.windows(words, context) for words in corpus.split)
    same_draws()
    widths = [knobs["width"]] * knobs["layers"]
    net = Net(yours, corpus.size, context, knobs["embedding"], widths, normed=True)
    rates = planned_rates(stage, corpus, len(train[1]))
    history = fit(
        stage, "Training", net, lambda: finite(batch_loss(net, train, knobs["batch"])), rates
    )
    sample = rows_to_measure(yours, net, dev, stage.allowed(1.5))
    loss = measure(yours, net, sample)
    record_run(stage, history, loss)
    show_words(stage, corpus, draw_from_windows(net.eval(), context, corpus))
    fold(yours, net)
    stage.say(
        f"After {len(history):,} steps the loss is {loss:.3f}, on "
        f"{portion(len(sample[1]), len(dev[1]))} validation examples. With BatchNorm folded, "
        f"it is {measure(yours, net, sample):.3f}."
    )
    show_ladder(stage, corpus, "batchnorm-ladder", {"your BatchNorm MLP": loss})


@torch.no_grad()
def fold(yours: Functions, net: Net) -> None:
    for at, (linear, norm) in enumerate(zip(net.linears, net.norms, strict=True)):
        W, *state = map(
            as_tensor, (linear.weight, norm.running_mean, norm.running_var, norm.weight, norm.bias)
        )
        W2, b2 = yours.fold_batchnorm(W, torch.zeros(W.shape[1]), *state, 1e-5)
        merged = yours.Linear(*W.shape)
        merged.weight.copy_(W2)
        merged.bias.copy_(b2)
        net.linears[at], net.norms[at] = merged, nn.Identity()


def activation_picture(outputs: ByLayer) -> Figure:
    figure, row = panels(
        "Activations of each tanh at initialization", len(outputs), (13, 3.8), sharey=True
    )
    for axes, (name, layers) in zip(row, outputs.items(), strict=True):
        for at, h in enumerate(layers):
            shares = h.histc(41, -1, 1) / h.numel()
            centres = torch.linspace(-40 / 41, 40 / 41, 41)
            axes.plot(centres, shares, color=COLOURS[at], label=f"layer {at + 1}")
        axes.set(title=name, xlabel="output of tanh")
    row[0].set_ylabel("fraction of the outputs")
    row[-1].legend()
    return figure


def gradient_picture(slopes: ByLayer) -> Figure:
    figure, axes = panels("Gradient of each tanh's output at initialization", 1, (8, 4.4))
    # The plain nets come first, and each kind has the same gains.
    looks = product([ORANGE, BLUE], ["o-", "x--"][: len(slopes) // 2])
    for (colour, style), (name, sizes) in zip(looks, slopes.items(), strict=True):
        axes.plot(range(1, DEPTH + 1), sizes, style, color=colour, label=name)
    log_scale(axes, "y")
    # With a good gain the values are similar, and tight limits would magnify small differences.
    every = [size for sizes in slopes.values() for size in sizes]
    axes.set_ylim(min(every) / 4, max(every) * 4)
    axes.grid(color=GREY, alpha=0.2, which="both", axis="y")
    axes.set_xticks(range(1, DEPTH + 1))
    axes.set(xlabel="layer (gradients travel from right to left)", ylabel="standard deviation")
    axes.legend()
    return figure


def update_picture(ratios: ByLayer) -> Figure:
    figure, row = panels(
        "Update ratio of each layer's weights", len(ratios), (13, 3.8), sharey=True
    )
    for axes, (name, layers) in zip(row, ratios.items(), strict=True):
        for at, values in enumerate(layers):
            smooth = running_mean(values, len(values) // 40)
            axes.plot(smooth, color=COLOURS[at], label=f"layer {at + 1}")
        axes.axhline(1e-3, color=GREY, linestyle="--", label="common target")
        log_scale(axes, "y")
        axes.set(title=name, xlabel="step")
    row[0].set_ylabel("update norm / weight norm")
    figure.legend(*row[0].get_legend_handles_labels(), loc="outside right center")
    return figure

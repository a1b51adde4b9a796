"""Unit 9: the learner's layers beside torch's, the gradient through time, and training."""

from collections.abc import Callable
from functools import partial
from typing import Any

import torch
from matplotlib.figure import Figure
from torch import Tensor, nn

from autograder.authoring.plays import (
    BLUE,
    GREEN,
    GREY,
    MARKER,
    ORANGE,
    Corpus,
    Functions,
    SequenceNet,
    Stage,
    adamw,
    affordable,
    as_tensor,
    draw_words,
    finite,
    learning_picture,
    log_scale,
    panels,
    planned_rates,
    portion,
    random_few,
    record_run,
    same_draws,
    show_words,
    spread,
    surprises,
    words_loss,
)

STEPS, BATCH, FEATURES, HIDDEN, PROJECTED = 60, 4, 8, 16, 5
LONGEST_SAMPLE = 30

State = tuple[Tensor, Tensor]
Cell = Callable[[Tensor, State], State]


class YourLSTM(SequenceNet):
    """Torch's layer only holds the weights. The learner's unroll and lstm_cell do its work."""

    def __init__(self, yours: Functions, symbols: int, embedding: int, hidden: int) -> None:
        super().__init__(nn.Embedding(symbols, embedding), embedding, hidden, symbols)
        self.yours = yours

    def read(self, ids: Tensor, carried: State | None) -> tuple[Tensor, State]:
        shape = len(ids), self.memory.hidden_size
        start = carried or (torch.zeros(shape), torch.zeros(shape))
        seen, last = self.yours.unroll(
            your_cell(self.yours, self.memory), self.reader(ids.T), start
        )
        return self.writer(seen.float().transpose(0, 1)), as_state(last)

    def forward(self, sequences: Tensor) -> Tensor:
        return self.read(sequences, None)[0]


def play(stage: Stage, yours: Functions, corpus: Corpus) -> None:
    train, dev = corpus.split
    text = corpus.ids(MARKER.join(corpus.words[: STEPS * BATCH]) + MARKER)
    ids = text[torch.arange(STEPS * BATCH) % len(text)].view(BATCH, STEPS).T
    inputs = nn.Embedding(corpus.size, FEATURES)(ids).detach()
    if not stage.knobs.turned:
        beside_torch(stage, yours, inputs)
    if stage.knobs.affect("forget_bias"):
        through_time(stage, yours, inputs)
    if stage.knobs.affect("rate", "steps", "batch", "width", "embedding"):
        learn_words(stage, yours, corpus, train, dev)


def learn_words(
    stage: Stage, yours: Functions, corpus: Corpus, train: list[str], dev: list[str]
) -> None:
    stage.heading("Training your LSTM cell")
    same_draws()
    model = YourLSTM(yours, corpus.size, stage.knobs["embedding"], stage.knobs["width"])
    losses = adamw(
        model.parameters(),
        lambda: finite(surprises(model, corpus, random_few(train, stage.knobs["batch"])).mean()),
        stage.paced("Training your LSTM", planned_rates(stage, corpus, len(train)), 14),
    )

    def loss_on(count: int) -> float:
        return words_loss(model, corpus, spread(dev, count))

    measured = affordable(loss_on, len(dev), stage.allowed(2))
    dev_loss = loss_on(measured)
    record_run(stage, losses, dev_loss)
    stage.say(
        f"After {len(losses):,} steps through your unroll and lstm_cell, the validation loss is "
        f"{dev_loss:.3f}, on {portion(measured, len(dev))} held-out words."
    )
    show_words(stage, corpus, draw_words(partial(make_word, model, corpus)))
    title = f"Your lstm_cell learns {corpus.source.name}"
    stage.picture("cell-training", learning_picture(title, losses, dev_loss))


def make_word(model: YourLSTM, corpus: Corpus, generator: torch.Generator) -> str:
    text, carried = MARKER, None
    while len(text) <= LONGEST_SAMPLE and not text[1:].endswith(MARKER):
        scores, carried = model.read(corpus.ids(text[-1])[None], carried)
        text += corpus.symbols[int(scores[0, 0].softmax(0).multinomial(1, generator=generator))]
    return text.strip(MARKER)


def beside_torch(stage: Stage, yours: Functions, inputs: Tensor) -> None:
    stage.heading("Your layers compared with torch's")
    stage.say(f"Both read the same {STEPS} tokens of the dataset, with the same weights.")
    gaps = gaps_from_torch(yours, inputs)
    stage.table(["layer", "largest difference"], [(name, f"{gap:.1e}") for name, gap in gaps])


def through_time(stage: Stage, yours: Functions, inputs: Tensor) -> None:
    stage.heading("The gradient through time")
    same_draws()
    cells = rival_cells(yours, stage.knobs["forget_bias"])
    reach = {name: gradient_reach(yours, cell, inputs) for name, cell in cells.items()}
    stage.say(
        "How strongly the last output depends on an earlier input, relative to how strongly "
        "it depends on the last. All four networks are untrained."
    )
    distances = [1, 10, 30, STEPS - 1]
    stage.table(
        ["steps back", *map(str, distances)],
        [(name, *(f"{shares[back]:.1e}" for back in distances)) for name, shares in reach.items()],
    )
    stage.say(
        "A forget gate near 0.5 roughly halves the gradient at every step, so it vanishes. With "
        "the gate near 1, the cell state preserves the gradient over many steps. A plain RNN has "
        "no such gate."
    )
    stage.picture("gradients", reach_picture(reach))


def as_state(pair: Any) -> State:
    """An answer may be in float64, and the next step's weights are not."""
    return pair[0].float(), pair[1].float()


def your_cell(yours: Functions, layer: nn.LSTM, index: int = 0) -> Cell:
    weights: Any = layer.all_weights[index]
    if layer.proj_size:
        return lambda x, s: as_state(yours.projected_cell(x, s, tuple(weights[:4]), weights[4]))
    return lambda x, s: as_state(yours.lstm_cell(x.float(), s, tuple(weights)))


def with_one_state(step: Callable[[Tensor, Tensor], Tensor]) -> Cell:
    return lambda x, s: (step(x, s[0]).float(), s[1])


def your_gru(yours: Functions, layer: nn.GRU) -> Cell:
    return with_one_state(lambda x, h: yours.gru_cell(x, h, tuple(layer.parameters())))


def blank(width: int = HIDDEN) -> State:
    return torch.zeros(BATCH, width), torch.zeros(BATCH, HIDDEN)


@torch.no_grad()
def gaps_from_torch(yours: Functions, inputs: Tensor) -> list[tuple[str, float]]:
    plain, gru = nn.LSTM(FEATURES, HIDDEN), nn.GRU(FEATURES, HIDDEN)
    narrow = nn.LSTM(FEATURES, HIDDEN, proj_size=PROJECTED)
    deep = nn.LSTM(FEATURES, HIDDEN, num_layers=2)
    both = nn.LSTM(FEATURES, HIDDEN, bidirectional=True)
    layers, directions = ([your_cell(yours, net, i) for i in (0, 1)] for net in (deep, both))
    two_way = yours.run_bidirectional(*directions, inputs, (blank(), blank()))[0]
    results = [
        ("LSTM", plain, yours.unroll(your_cell(yours, plain), inputs, blank())[0]),
        ("GRU", gru, yours.unroll(your_gru(yours, gru), inputs, blank())[0]),
        ("projected", narrow, yours.unroll(your_cell(yours, narrow), inputs, blank(PROJECTED))[0]),
        ("two layers", deep, yours.run_stack(layers, inputs, [blank(), blank()], torch.clone)[0]),
        ("bidirectional LSTM", both, two_way),
    ]
    pairs = [(name, got, layer(inputs)[0]) for name, layer, got in results]
    last_states = both(inputs)[1][0].transpose(0, 1).flatten(1)
    pairs.append(("its summary", yours.sequence_summary(two_way), last_states))
    return [(name, (as_tensor(got) - wanted).abs().max().item()) for name, got, wanted in pairs]


def rival_cells(yours: Functions, forget_bias: float) -> dict[str, Cell]:
    opened = nn.LSTM(FEATURES, HIDDEN)
    nn.init.constant_(opened.get_parameter("bias_hh_l0")[HIDDEN : 2 * HIDDEN], forget_bias)
    return {
        "plain RNN": with_one_state(nn.RNNCell(FEATURES, HIDDEN)),
        "GRU": your_gru(yours, nn.GRU(FEATURES, HIDDEN)),
        "LSTM": your_cell(yours, nn.LSTM(FEATURES, HIDDEN)),
        f"LSTM, forget bias {forget_bias:g}": your_cell(yours, opened),
    }


def gradient_reach(yours: Functions, cell: Cell, inputs: Tensor) -> list[float]:
    """The size of the last output's gradient at each input, latest first, relative to that one."""
    tracked = inputs.clone().requires_grad_()
    [gradient] = torch.autograd.grad(yours.unroll(cell, tracked, blank())[0][-1].sum(), tracked)
    # The squares of gradients this small would round to 0 in float32.
    sizes = torch.linalg.vector_norm(gradient.double(), dim=(1, 2))
    return (sizes / sizes[-1]).tolist()[::-1]


def reach_picture(reach: dict[str, list[float]]) -> Figure:
    figure, axes = panels("How far back does the gradient reach?", 1, (8, 4.6))
    for (name, shares), colour in zip(reach.items(), [ORANGE, GREEN, GREY, BLUE], strict=True):
        axes.plot(shares, color=colour, label=name)
    log_scale(axes, "y")
    axes.set(xlabel="steps back from the last output", ylabel="gradient norm (relative)")
    axes.legend(loc="lower left")
    return figure

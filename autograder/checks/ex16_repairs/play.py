"""Unit 16: the six repaired programs play the game of the hidden letter."""

import math
from collections import defaultdict
from functools import cache

import torch
import torch.nn.functional as F
from matplotlib.figure import Figure
from torch import Tensor, nn

from autograder.authoring.plays import (
    BLUE,
    GREEN,
    GREY,
    MARKER,
    ORANGE,
    Corpus,
    Examples,
    Functions,
    Stage,
    as_number,
    as_numbers,
    as_tensor,
    falling,
    in_pieces,
    panels,
    planned_steps,
    require_descent,
    require_finite,
    running_mean,
    seeded,
    spread,
)

BATCH_SIZE, ROUNDS_A_CALL = 64, 5
# Bounds on the ids that are dealt, and on the batches that are played.
MOST_IDS, DEV_BATCHES = 750_000, 32
COUNTS = "counts"
COLOURS = {COUNTS: GREY, "BatchNorm": BLUE, "recurrent": ORANGE, "attention": GREEN}
LOSS_LABEL = "loss (nats per hidden letter)"


def play(stage: Stage, yours: Functions, corpus: Corpus) -> None:
    width = max(map(len, corpus.words))
    stage.heading("The puzzles")
    train, dev = (dealt(yours, corpus, words, width) for words in corpus.split)
    dev = dev[: stage.scaled(DEV_BATCHES)]
    puzzles, answers = (torch.cat(parts) for parts in zip(*dev, strict=True))
    stage.say(
        f"Your pipeline built {sum(len(each) for _, each in train):,} training puzzles. The "
        f"models are evaluated on {len(answers):,} more, from the validation words."
    )

    stage.heading("The models")
    stage.say("The count model sees one neighbor on each side, in all the training words.")
    nets = {}
    if stage.knobs.affect("rate", "steps", "round_size", "max_norm"):
        stage.say("The networks see the whole name, but get only a short run each.")
        nets = {
            "BatchNorm": yours.NormedBlankFiller(corpus.size, width, 12, 128, 2),
            "recurrent": yours.RecurrentBlankFiller(corpus.size, 16, 48),
            "attention": yours.AttentiveBlankFiller(corpus.size, width, 32, 4),
        }
    logits = {COUNTS: counted(stage, yours, corpus, puzzles)}
    curves = {}
    for name, net in nets.items():
        curves[name] = trained(stage, yours, corpus, name, net, train)
        net.eval()
        with torch.no_grad():
            logits[name] = torch.cat([as_tensor(net(rows)) for rows, _ in dev])

    # Counting may have been cut short, and all must be judged on the same puzzles.
    answers = answers[: len(logits[COUNTS])]
    logits = {name: each[: len(answers)] for name, each in logits.items()}
    losses = {name: F.cross_entropy(each, answers).item() for name, each in logits.items()}
    hits = {name: (each.argmax(1) == answers).float().mean() for name, each in logits.items()}
    stage.table(
        ["model", "validation loss", "accuracy"],
        [(name, losses[name], f"{hits[name]:.0%}") for name in logits],
    )
    stage.say(f"A uniform guess has a loss of {math.log(corpus.size - 1):.3f}. Some guesses:")
    show_guesses(stage, corpus, puzzles, answers, logits)
    if nets:
        stage.picture("repairs", repairs_picture(curves, losses))
        stage.say("The validation loss of this run is that of its best network.")
        stage.score(min(losses[name] for name in nets))


def dealt(yours: Functions, corpus: Corpus, words: list[str], width: int) -> list[Examples]:
    affordable = len(words) * MOST_IDS // (width * sum(map(len, words)))
    some = spread(words, affordable)
    return list(yours.deal_blank_puzzles(some, corpus.stoi, width, BATCH_SIZE, seeded()))


def counted(stage: Stage, yours: Functions, corpus: Corpus, puzzles: Tensor) -> Tensor:
    """The count model's log-probabilities, from one neighbor on each side."""
    alphabet = "".join(corpus.symbols[1:])
    # Only words that hold both neighbors are counted, so the others need not be searched.
    holding = defaultdict(list)
    for word in corpus.split.train:
        for neighbours in set(zip(MARKER + word, word[1:] + MARKER, strict=False)):
            holding[neighbours].append(word)

    @cache
    def log_chances(left: str, right: str) -> Tensor:
        sides = left.strip(MARKER), right.strip(MARKER)
        odds = yours.blank_letter_odds(holding[left, right], *sides, alphabet, 1, stage.knobs["k"])
        return torch.tensor([0.0, *(as_number(odds[letter]) for letter in alphabet)]).log()

    rows = []
    for ids in stage.paced("Counting", F.pad(puzzles, (1, 1)).tolist(), 3.5):
        at = ids.index(corpus.size)
        rows.append(log_chances(corpus.symbols[ids[at - 1]], corpus.symbols[ids[at + 1]]))
    return torch.stack(rows)


def trained(
    stage: Stage, yours: Functions, corpus: Corpus, name: str, net: nn.Module, train: list[Examples]
) -> list[float]:
    """The learner's loop, on a few rounds at a time so that the rate can fall and the bar move."""
    # BatchNorm cannot train on the one row that may be left over.
    train = [batch for batch in train if len(batch[1]) > 1]
    knobs, size = stage.knobs, stage.knobs["round_size"]
    rounds = planned_steps(stage, corpus, len(train) / knobs.defaults["round_size"])
    pieces = in_pieces([train[n % len(train)] for n in range(rounds * size)], ROUNDS_A_CALL * size)
    plan = list(zip(falling(knobs["rate"], len(pieces)), pieces, strict=True))
    optimizer, history = torch.optim.AdamW(net.parameters(), fused=True), []
    for rate, piece in stage.paced(f"Training the {name} network", plan, 4):
        optimizer.param_groups[0]["lr"] = rate
        net.zero_grad()
        history += as_numbers(
            yours.descend_in_rounds(net, optimizer, piece, size, 1, knobs["max_norm"])
        )
        require_finite(history[-1])
    require_descent(history)
    return history


def show_guesses(
    stage: Stage, corpus: Corpus, puzzles: Tensor, answers: Tensor, logits: dict[str, Tensor]
) -> None:
    symbols, rows = [*corpus.symbols, "_"], []
    for n in range(min(8, len(answers))):
        text = "".join(symbols[each] for each in puzzles[n] if each)
        guesses = [symbols[int(each[n].argmax())] for each in logits.values()]
        rows.append([text, symbols[answers[n]], *guesses])
    stage.table(["puzzle", "answer", *logits], rows)


def repairs_picture(curves: dict[str, list[float]], losses: dict[str, float]) -> Figure:
    figure, (training, dev) = panels("Guessing the hidden letter", 2, (11, 4.2))
    for name, curve in curves.items():
        training.plot(running_mean(curve, len(curve) // 20), color=COLOURS[name], label=name)
    training.set(title="Training loss, moving average", xlabel="step", ylabel=LOSS_LABEL)
    training.legend()
    bars = dev.bar(list(losses), list(losses.values()), color=[COLOURS[name] for name in losses])
    dev.bar_label(bars, fmt="%.3f")
    dev.set(title="Validation loss", xlabel="model", ylabel=LOSS_LABEL)
    return figure

"""The validation loss of the reference models, and their CPU time relative to the lecture's.

    python -m benchmarks.training [--seed N] [--record]

One thread, on the kit's names without duplicates. The recipes were chosen on the validation split;
the test split is never read. A time includes building the examples and training, not evaluation.
"""

import argparse
import importlib
import json
import platform
import sys
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor, nn

# The reference answers are a directory of the checkout, not part of the installed package.
sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from autograder.common import paths
from autograder.play import baselines
from autograder.play.corpus import SPLIT_SEED, seeded
from autograder.play.models import character_lstm, in_pieces, start_gently
from autograder.play.schedules import falling
from autograder.play.training import adamw, random_few
from autograder.play.word_list import read_words
from solutions.ex01_counting import build_vocab
from solutions.ex05_embedding import build_dataset
from solutions.ex07_mlp import evaluate, init_params, mlp_forward, sample_batch, train
from solutions.ex08_tuning import split_words, step_decay
from solutions.ex10_sequences import masked_loss, pad_batch
from solutions.ex14_wavenet import WaveNet, fit
from solutions.ex15_transformer import Transformer

WORDS = read_words(paths.NAMES)
STOI = build_vocab(WORDS)[0]
TRAIN, DEV, _ = split_words(WORDS, SPLIT_SEED)

# A recipe trains a model, and returns the function that measures its validation loss.
Evaluator = Callable[[], float]


def compute_mlp_loss(params: list[Tensor], X: Tensor, Y: Tensor) -> Tensor:
    return F.cross_entropy(mlp_forward(params, X), Y)


def build_mlp_evaluator(params: list[Tensor], block_size: int) -> Evaluator:
    model = partial(mlp_forward, params)
    return lambda: evaluate(model, *build_dataset(DEV, STOI, block_size), 4096)


def train_lecture_mlp(generator: torch.Generator) -> Evaluator:
    params = init_params(len(STOI), 3, 10, 200, generator)
    rate = partial(step_decay, lr=0.1, decay_at=100_000, factor=0.1)
    train(compute_mlp_loss, params, *build_dataset(TRAIN, STOI, 3), 200_000, 32, rate, generator)
    return build_mlp_evaluator(params, 3)


def train_quick_mlp(generator: torch.Generator) -> Evaluator:
    params = init_params(len(STOI), 3, 32, 128, generator)
    start_gently(params)
    rates = falling(0.8, 6000)
    X, Y = build_dataset(TRAIN, STOI, 3)
    train(compute_mlp_loss, params, X, Y, len(rates), 128, rates.__getitem__, generator)
    return build_mlp_evaluator(params, 3)


def train_tuned_mlp(generator: torch.Generator) -> Evaluator:
    params = init_params(len(STOI), 8, 24, 256, generator)
    start_gently(params)
    X, Y = build_dataset(TRAIN, STOI, 8)
    rates = falling(0.005, 6500)
    adamw(
        params,
        lambda: compute_mlp_loss(params, *sample_batch(X, Y, 256, generator)),
        rates,
        decay=0.03,
    )
    return build_mlp_evaluator(params, 8)


def train_sequence_model(model: nn.Module, rate: float, steps: int, decay: float) -> Evaluator:
    batches = generate_length_sorted_batches(64)
    mean_target_count = sum(len(word) + 1 for word in TRAIN) / len(TRAIN)

    def compute_loss(words: list[str]) -> Tensor:
        X, Y = pad_batch(words, STOI)
        return masked_loss(model(X), Y)

    def compute_batch_loss() -> Tensor:
        # A batch of long words has more targets, and every target must have the same weight.
        words = next(batches)
        target_count = sum(len(word) + 1 for word in words)
        return compute_loss(words) * target_count / (len(words) * mean_target_count)

    adamw(model.parameters(), compute_batch_loss, falling(rate, steps), decay)
    model.eval()
    return lambda: compute_loss(DEV).item()


def train_lstm(_: torch.Generator) -> Evaluator:
    return train_sequence_model(character_lstm(len(STOI), 32, 128), 0.012, 4000, decay=0.15)


def train_wide_lstm(_: torch.Generator) -> Evaluator:
    model = character_lstm(len(STOI), 32, 256)
    model.writer = nn.Sequential(nn.Dropout(0.3), model.writer)
    return train_sequence_model(model, 0.008, 12_000, decay=0.15)


def train_wavenet(generator: torch.Generator) -> Evaluator:
    model = WaveNet(len(STOI), 8, 24, 128)
    fit(model, *build_dataset(TRAIN, STOI, 8), 13_000, generator)
    return lambda: evaluate(model, *build_dataset(DEV, STOI, 8), 4096)


def train_transformer(_: torch.Generator) -> Evaluator:
    model = Transformer(len(STOI), max(map(len, WORDS)) + 1, 64, 4, 2)
    return train_sequence_model(model, 0.008, 5000, decay=0.1)


def generate_length_sorted_batches(size: int) -> Iterator[list[str]]:
    """Sample three batches at a time and sort their words by length, to reduce padding."""
    while True:
        yield from in_pieces(sorted(random_few(TRAIN, 3 * size), key=len), size)


class TrainingTarget(NamedTuple):
    name: str
    recipe: Callable[[torch.Generator], Evaluator]
    max_loss: float
    max_time_ratio: float


TARGETS = [
    TrainingTarget("quick MLP", train_quick_mlp, 2.15, 0.1),
    TrainingTarget(baselines.TUNED_MLP, train_tuned_mlp, 2.03, 0.5),
    TrainingTarget(baselines.LSTM, train_lstm, 1.98, 0.5),
    TrainingTarget("WaveNet", train_wavenet, 2.04, 1),
    TrainingTarget("transformer", train_transformer, 2.00, 1),
    TrainingTarget("wide LSTM", train_wide_lstm, 1.95, 4),
]


def measure_recipe(
    recipe: Callable[[torch.Generator], Evaluator], seed: int
) -> tuple[float, float]:
    """Return the validation loss and the CPU seconds of training."""
    torch.manual_seed(seed)
    start_time = time.process_time()
    evaluator = recipe(seeded(seed))
    seconds = time.process_time() - start_time
    return evaluator(), seconds


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--seed", type=int, default=2147483647, help="for weights and batches")
    parser.add_argument("--record", action="store_true", help="update the recorded baselines")
    options = parser.parse_args()
    torch.set_num_threads(1)
    # Otherwise the first optimizer imports this, within the first recipe's measured time.
    importlib.import_module("torch._dynamo")
    print(f"torch {torch.__version__}, {platform.machine()}, one thread, seed {options.seed}")
    print(f"{'model':<12} {'dev loss':>8} {'CPU s':>7} {'ratio':>6}  target")
    loss, lecture_seconds = measure_recipe(train_lecture_mlp, options.seed)
    print(f"{baselines.LECTURE_MLP:<12} {loss:8.4f} {lecture_seconds:7.1f} {1:6.3f}", flush=True)
    losses = {baselines.LECTURE_MLP: loss}
    missed = False
    for target in TARGETS:
        loss, seconds = measure_recipe(target.recipe, options.seed)
        met = loss <= target.max_loss and seconds / lecture_seconds < target.max_time_ratio
        print(
            f"{target.name:<12} {loss:8.4f} {seconds:7.1f} {seconds / lecture_seconds:6.3f}  "
            f"{target.max_loss} in {target.max_time_ratio}: {'met' if met else 'MISSED'}",
            flush=True,
        )
        losses[target.name] = loss
        missed = missed or not met
    if options.record:
        recorded_losses = {
            name: round(loss, 4) for name, loss in losses.items() if name != TARGETS[0].name
        }
        baselines.RECORDED_LOSSES_PATH.write_text(
            json.dumps(recorded_losses, indent=2) + "\n", encoding="utf-8"
        )
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())

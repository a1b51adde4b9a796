"""The reference answers of units 1-7 reproduce the known figures on the kit's list of names.

Weights are drawn with the seed of Andrej Karpathy's makemore lectures, so the figures that depend
only on the first few names are the ones that the lectures print. test_lesson_examples.py covers the
figures that a lesson's example prints.
"""

from pathlib import Path

import pytest
import torch
import torch.nn.functional as F
from torch import Tensor

from solutions import (
    ex01_counting,
    ex03_bigram,
    ex04_one_hot,
    ex05_embedding,
    ex06_cross_entropy,
    ex07_mlp,
)

NAMES_PATH = Path(__file__).parents[2] / "data" / "names.txt"
SEED = 2147483647

Dataset = tuple[Tensor, Tensor]


def create_generator() -> torch.Generator:
    return torch.Generator().manual_seed(SEED)


def create_bigram_weights() -> Tensor:
    return torch.randn(27, 27, generator=create_generator(), requires_grad=True)


@pytest.fixture(scope="module", autouse=True)
def single_torch_thread():
    """Use one thread: on shared cores, more threads make small operations many times slower."""
    thread_count = torch.get_num_threads()
    torch.set_num_threads(1)
    yield
    torch.set_num_threads(thread_count)


@pytest.fixture(scope="module")
def words() -> list[str]:
    return NAMES_PATH.read_text(encoding="utf-8").splitlines()


@pytest.fixture(scope="module")
def stoi(words: list[str]) -> dict[str, int]:
    return ex01_counting.build_vocab(words)[0]


@pytest.fixture(scope="module")
def pairs(words: list[str], stoi: dict[str, int]) -> Dataset:
    return ex01_counting.bigram_pairs(words, stoi)


@pytest.fixture(scope="module")
def counts(pairs: Dataset, stoi: dict[str, int]) -> Tensor:
    return ex01_counting.count_bigrams(*pairs, len(stoi))


@pytest.fixture(scope="module")
def small_dataset(words: list[str], stoi: dict[str, int]) -> Dataset:
    """Return the examples of the first five names."""
    return ex05_embedding.build_dataset(words[:5], stoi, 3)


def test_missing_keepdim_gives_plausible_nll(counts, pairs):
    misnormalized = counts / counts.sum(dim=1)
    assert not torch.allclose(misnormalized.sum(dim=1), torch.ones(27))
    assert ex03_bigram.average_nll(misnormalized, *pairs) == pytest.approx(2.45440, abs=1e-5)


def test_initial_bigram_loss(stoi):
    xs, ys = ex01_counting.bigram_pairs(["emma"], stoi)
    loss = ex04_one_hot.bigram_loss(create_bigram_weights(), xs, ys, l2=0.0)
    assert loss.item() == pytest.approx(3.7693, abs=1e-4)


@pytest.mark.parametrize(
    ("emb_dim", "hidden", "expected"), [(2, 100, 3_481), (2, 300, 10_281), (10, 250, 14_797)]
)
def test_mlp_parameter_count(emb_dim, hidden, expected):
    params = ex07_mlp.init_params(27, 3, emb_dim, hidden, create_generator())
    assert ex07_mlp.count_parameters(params) == expected


def test_initial_mlp_loss(small_dataset):
    X, Y = small_dataset
    params = ex07_mlp.init_params(27, 3, 2, 100, create_generator())
    full_loss = ex06_cross_entropy.cross_entropy(ex07_mlp.mlp_forward(params, X), Y).item()
    batched_loss = ex07_mlp.evaluate(lambda rows: ex07_mlp.mlp_forward(params, rows), X, Y, 10)
    assert [full_loss, batched_loss] == pytest.approx([17.7697, 17.7697], abs=1e-4)


def test_mlp_overfits_small_dataset(small_dataset):
    X, Y = small_dataset
    params = ex07_mlp.init_params(27, 3, 2, 100, create_generator())

    def compute_full_batch_loss(params, _Xb, _Yb):
        return F.cross_entropy(ex07_mlp.mlp_forward(params, X), Y)

    losses = ex07_mlp.train(
        compute_full_batch_loss, params, X, Y, 1000, 1, lambda _: 0.1, create_generator()
    )
    assert losses[-1] == pytest.approx(0.2561, abs=1e-4)

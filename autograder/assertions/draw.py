"""Seeded random inputs for checks."""

import random
from collections.abc import Sequence

import torch
from torch import Tensor


def seeded(seed: int) -> torch.Generator:
    """Return a new torch generator that is seeded with `seed`."""
    return torch.Generator().manual_seed(seed)


class Draw:
    """The `draw` fixture, which generates the random inputs of one check.

    Its random stream depends only on `seed` and the check's name, so a seed reproduces the inputs
    regardless of which other checks run.
    """

    def __init__(self, seed: int, check: str) -> None:
        # A string seed is hashed with SHA-512, so the inputs do not reveal a secret seed.
        self.random = random.Random(f"{seed}:{check}")
        self.generator = seeded(self.seed())

    def seed(self) -> int:
        """Return a random 31-bit seed for another generator."""
        return self.random.getrandbits(31)

    def sizes(self, count: int, low: int = 2, high: int = 9) -> list[int]:
        """Return `count` sizes in [low, high], all distinct so that swapped axes are detected."""
        return self.random.sample(range(low, high + 1), count)

    def normal(self, *shape: int) -> Tensor:
        """Return a float32 tensor of standard normal samples."""
        return torch.randn(shape, generator=self.generator, dtype=torch.float32)

    def uniform(self, low: float, high: float, *shape: int) -> Tensor:
        """Return a float32 tensor of uniform samples from [low, high)."""
        return low + (high - low) * torch.rand(shape, generator=self.generator, dtype=torch.float32)

    def integers(self, low: int, high: int, *shape: int) -> Tensor:
        """Return an int64 tensor of uniform samples from [low, high)."""
        return torch.randint(low, high, shape, generator=self.generator)

    def words(self, count: int, alphabet: Sequence[str], longest: int = 6) -> list[str]:
        """Return `count` random strings of 1 to `longest` characters from `alphabet`."""
        words = []
        for _ in range(count):
            length = self.random.randint(1, longest)
            words.append("".join(self.random.choices(alphabet, k=length)))
        return words

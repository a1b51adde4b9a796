"""Detecting the use of the global random generators of torch, NumPy and Python."""

import ctypes
import random

import numpy as np
import torch

# The Mersenne Twister's 624 words, and its position among them.
TWISTER_STATE_BYTES = 625 * 4


def get_global_random_state() -> tuple[object, ...]:
    return torch.get_rng_state().numpy().tobytes(), random.getstate(), get_numpy_random_state()


def get_numpy_random_state() -> object:
    """Read the state in place. `get_state` takes longer than a task needs to sample a word."""
    generator = np.random.get_bit_generator()
    if isinstance(generator, np.random.MT19937):
        return ctypes.string_at(generator.ctypes.state_address, TWISTER_STATE_BYTES)
    return generator.state


def advance_global_generators() -> None:
    """Draw once from each generator, so that a repeat of the last call's seeding is detected."""
    torch.rand(1)
    random.random()
    np.random.random()

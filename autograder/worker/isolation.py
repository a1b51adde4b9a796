"""Giving every call the same initial state, and keeping its changes of settings from other code."""

import os
import sys
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np
import torch

GLOBAL_SEED = 0x5EED


def set_default_device(device: torch.device) -> None:
    # Any default device but None slows every operation down.
    torch.set_default_device(None if device.type == "cpu" else device)


@contextmanager
def use_default_torch_settings() -> Iterator[None]:
    """Enable gradients, float32 and the CPU within the block, as in a new script."""
    previous_dtype = torch.get_default_dtype()
    previous_device = torch.get_default_device()
    torch.set_default_dtype(torch.float32)
    set_default_device(torch.device("cpu"))
    try:
        with torch.enable_grad():
            yield
    finally:
        torch.set_default_dtype(previous_dtype)
        set_default_device(previous_device)


@contextmanager
def isolate_torch_state(seed_offset: int = 0) -> Iterator[None]:
    """Use torch's default settings, and a global generator in a known state, within the block."""
    previous_state = torch.get_rng_state()
    with use_default_torch_settings():
        torch.default_generator.manual_seed(GLOBAL_SEED + seed_offset)
        # After one draw, no call of `manual_seed` can reproduce this state.
        torch.rand(1)
        try:
            yield
        finally:
            torch.set_rng_state(previous_state)


def get_deterministic_mode() -> tuple[bool, bool]:
    warn_only = torch.is_deterministic_algorithms_warn_only_enabled()
    return torch.are_deterministic_algorithms_enabled(), warn_only


def set_deterministic_mode(setting: tuple[bool, bool]) -> None:
    is_enabled, warn_only = setting
    torch.use_deterministic_algorithms(is_enabled, warn_only=warn_only)


def replace_environment_variables(variables: Mapping[str, str]) -> None:
    os.environ.clear()
    os.environ.update(variables)


def set_warning_filters(filters: Sequence[Any]) -> None:
    # This call also clears the record of warnings that were already shown.
    warnings.resetwarnings()
    warnings.filters = list(filters)


# The getter and the setter of each process-wide setting that can change a result.
PROCESS_SETTINGS: list[tuple[Callable[[], Any], Callable[[Any], object]]] = [
    (np.geterr, lambda modes: np.seterr(**modes)),
    (get_deterministic_mode, set_deterministic_mode),
    (torch.is_anomaly_enabled, torch.set_anomaly_enabled),
    (torch.get_num_threads, torch.set_num_threads),
    (sys.getrecursionlimit, sys.setrecursionlimit),
    (os.environ.copy, replace_environment_variables),
    (lambda: list(warnings.filters), set_warning_filters),
]


def swap_process_settings(new_values: Sequence[Any] | None) -> list[Any]:
    """Set PROCESS_SETTINGS to `new_values`, if given, and return their previous values."""
    previous_values = []
    for index, (getter, setter) in enumerate(PROCESS_SETTINGS):
        previous_values.append(getter())
        if new_values and new_values[index] != previous_values[index]:
            setter(new_values[index])
    return previous_values


class ProgramProcessSettings:
    """One program's values of PROCESS_SETTINGS. They apply to neither checks nor other tasks."""

    def __init__(self) -> None:
        self._values: list[Any] | None = None

    @contextmanager
    def activate(self) -> Iterator[None]:
        outer_values = swap_process_settings(self._values)
        try:
            yield
        finally:
            self._values = swap_process_settings(outer_values)

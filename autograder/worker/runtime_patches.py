"""The runtime that student code sees: one CPU, no compiler and no subprocesses.

It is the same under every interface, so that the score is too.
"""

import copy
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache, wraps
from typing import Any

import torch
from torch.utils.data import dataloader

from autograder.worker.audit import enforce_audit_level
from autograder.worker.compiler_bypass import build_compiler_bypass_patches
from autograder.worker.data_files import build_open_patches
from autograder.worker.messages import AuditLevel
from autograder.worker.patching import Patch, apply_patches


def skip_compilation(function: Any = None, *_arguments: Any, **_options: Any) -> Any:
    """Replace `torch.compile`, both as a function and as a decorator with options."""
    return skip_compilation if function is None else function


def iterate_data_loader_in_process(loader: Any) -> Any:
    """Return the batches of a DataLoader, computed in this process."""
    single_process_loader = copy.copy(loader)
    vars(single_process_loader).update(num_workers=0, timeout=0, pin_memory=False)
    return dataloader._SingleProcessDataLoaderIter(single_process_loader)


@cache
def build_runtime_patches() -> list[Patch]:
    patches: list[Patch] = [
        (torch.accelerator, "current_accelerator", lambda check_available=False: None),
        (torch, "compile", skip_compilation),
        # Colab's torch 2.14 has these two and torch 2.16 does not. No score may depend on that.
        (torch.jit, "script", skip_compilation),
        (torch.jit, "trace", skip_compilation),
        (dataloader.DataLoader, "_get_iterator", iterate_data_loader_in_process),
        (sys, "argv", ["work.py"]),
    ]
    for accelerator in (torch.cuda, torch.mps, torch.backends.mps, torch.xpu, torch.accelerator):
        # Student code may import the compiler, which reads `__wrapped__` of these functions.
        replacement = wraps(accelerator.is_available)(lambda: False)
        patches.append((accelerator, "is_available", replacement))
    return patches + build_open_patches({}) + build_compiler_bypass_patches()


@contextmanager
def apply_runtime_patches(audit_level: AuditLevel = AuditLevel.NONE) -> Iterator[None]:
    with apply_patches(build_runtime_patches()), enforce_audit_level(audit_level):
        yield

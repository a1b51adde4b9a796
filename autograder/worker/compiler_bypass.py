"""Patches that spare the import of `torch._dynamo`, which takes about as long as that of torch.

Optimizers and `torch.func` import the compiler only to switch it off. These patches rely on torch's
internals. If those change, the patches have no effect on results, and only the time is lost.
"""

import importlib
import sys
from collections.abc import Callable
from contextlib import nullcontext
from functools import cache, wraps
from types import FunctionType
from typing import Any

import torch

from autograder.worker.patching import Patch

COMPILER_MODULE = "torch._dynamo"


class ModuleOverlay:
    """A proxy for a module that overrides some attributes, and imports the module for any other."""

    def __init__(self, module_name: str, **overrides: Any) -> None:
        self._module_name = module_name
        vars(self).update(overrides)

    def __getattr__(self, name: str) -> Any:
        return getattr(importlib.import_module(self._module_name), name)


def is_compiler_importing_wrapper(method: object) -> bool:
    """Return whether `method` is one of torch's wrappers that import the compiler."""
    if not isinstance(method, FunctionType) or not hasattr(method, "__wrapped__"):
        return False
    return COMPILER_MODULE in method.__code__.co_names


def unwrap_optimizer_method(wrapper: Any) -> Callable[..., Any]:
    method: Callable[..., Any] = wrapper.__wrapped__
    if wrapper.__name__ != "step":
        return method

    # The wrapper of `step` also sets the gradient mode.
    @wraps(method)
    def step(optimizer: Any, *arguments: Any, **keywords: Any) -> Any:
        with torch.set_grad_enabled(optimizer.defaults["differentiable"]):
            return method(optimizer, *arguments, **keywords)

    return step


@cache
def build_compiler_bypass_patches() -> list[Patch]:
    patches: list[Patch] = []
    for optimizer_class in vars(torch.optim).values():
        if not isinstance(optimizer_class, type):
            continue
        for name, method in vars(optimizer_class).items():
            if is_compiler_importing_wrapper(method):
                patches.append((optimizer_class, name, unwrap_optimizer_method(method)))
    importlib.import_module("torch.func")
    if transforms := sys.modules.get("torch._functorch.eager_transforms"):
        autograd = ModuleOverlay(f"{COMPILER_MODULE}.compiled_autograd", _disable=nullcontext)
        compiler = ModuleOverlay(COMPILER_MODULE, compiled_autograd=autograd)
        patches.append((transforms, "torch", ModuleOverlay("torch", _dynamo=compiler)))
    return patches

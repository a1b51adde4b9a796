"""Logging which functions of torch and other libraries are called."""

import re
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from types import FrameType
from typing import Any

import torch
from torch.overrides import TorchFunctionMode

from autograder.worker.messages import LOGGABLE_PACKAGES
from autograder.worker.patching import apply_patches

type FramePredicate = Callable[[FrameType], bool]


def normalize_operation_name(operation: str) -> str:
    """Give torch.softmax, F.softmax, x.softmax and torch.special.softmax one name."""
    name = operation.partition(".")[0].strip("_").replace("cross_entropy_loss", "cross_entropy")
    return name.removeprefix("special_").removeprefix("linalg_")


class OperationLogger(TorchFunctionMode):
    def __init__(self, on_operation: Callable[[str], None]) -> None:
        super().__init__()
        self._on_operation = on_operation

    def __torch_function__(
        self, func: Callable[..., Any], types: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        self._on_operation(getattr(func, "__name__", ""))
        return func(*args, **(kwargs or {}))


@contextmanager
def log_torch_operations(on_operation: Callable[[str], None]) -> Iterator[None]:
    """Call `on_operation` with the name of each torch function that runs within the block."""

    # TorchScript bypasses torch's hooks, so its graph is read instead.
    def wrap_script_call(call: Callable[..., Any]) -> Callable[..., Any]:
        def call_and_log(script: Any, *arguments: Any, **keywords: Any) -> Any:
            for name in re.findall(r"aten::(\w+)", str(script.inlined_graph)):
                on_operation(name)
            return call(script, *arguments, **keywords)

        return call_and_log

    patches = []
    for script_class in (torch.ScriptFunction, torch.ScriptMethod):
        patches.append((script_class, "__call__", wrap_script_call(script_class.__call__)))
    with OperationLogger(on_operation), apply_patches(patches):
        yield


@contextmanager
def log_library_calls(names: set[str], is_student_frame: FramePredicate) -> Iterator[None]:
    """Add the student's direct calls of libraries to `names`, as "numpy" and "numpy.exp"."""

    def handle_profile_event(frame: FrameType, event: str, function: Any) -> None:
        if event == "call" and frame.f_back and is_student_frame(frame.f_back):
            module_name = frame.f_globals.get("__name__")
            function_name = frame.f_code.co_name
        elif event == "c_call" and is_student_frame(frame):
            module_name = function.__module__
            function_name = function.__name__
        else:
            return
        package = str(module_name).partition(".")[0]
        if package in LOGGABLE_PACKAGES and function_name != "__torch_function__":
            names.update([package, f"{package}.{function_name}"])

    previous_profiler = sys.getprofile()
    sys.setprofile(handle_profile_event)
    try:
        yield
    finally:
        sys.setprofile(previous_profiler)

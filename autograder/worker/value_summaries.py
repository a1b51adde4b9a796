"""Reading the variables of a frame, and summarizing their values in a few characters."""

import inspect
import re
import reprlib
from collections.abc import Collection
from types import FrameType
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

UNDEFINED = object()
MAX_LITERAL_ITEMS = 8
MAX_LITERAL_LENGTH = 26


class VariableSnapshot(NamedTuple):
    summary: str
    # A tensor's counter of in-place changes.
    version: int


def read_attribute(owner: Any, name: str) -> Any:
    """Return an attribute or UNDEFINED, without running student code as a property would."""
    if isinstance(owner, Tensor):
        return owner.grad if name == "grad" and owner.is_leaf else UNDEFINED
    if inspect.ismodule(owner) or inspect.isclass(owner):
        return UNDEFINED
    attributes = getattr(owner, "__dict__", {})
    if isinstance(owner, nn.Module):
        attributes = attributes | attributes.get("_parameters", {}) | attributes.get("_buffers", {})
    return attributes.get(name, UNDEFINED)


def read_variable(dotted_name: str, frame: FrameType) -> Any:
    name, *attribute_names = dotted_name.split(".")
    value = frame.f_locals.get(name, frame.f_globals.get(name, UNDEFINED))
    for attribute_name in attribute_names:
        value = read_attribute(value, attribute_name)
    return value


def summarize_value(value: Any, is_nested: bool = False) -> str:
    """Return a tensor's shape, or a small value. Return "" for functions, modules and the like."""
    if isinstance(value, Tensor | np.ndarray):
        if not value.ndim and not is_nested:
            return f"() = {summarize_value(value.item())}"
        dtype = str(value.dtype).removeprefix("torch.")
        shape = str(tuple(value.shape))
        return shape if dtype == "float32" else f"{shape} {dtype}"
    if isinstance(value, float):
        return f"{value:.4g}"
    if isinstance(value, torch.Size):
        return str(list(value))
    if isinstance(value, list | tuple) and 0 < len(value) <= 3 and not is_nested:
        summaries = [summarize_value(item, is_nested=True) for item in value]
        if all(summaries) and any(isinstance(item, Tensor | tuple) for item in value):
            return f"[{', '.join(summaries)}]"
    if isinstance(value, list | tuple | dict | set):
        return format_short_literal(value) or f"{type(value).__name__} of {len(value)}"
    if value is None or isinstance(value, int | str):
        return reprlib.repr(value)
    return ""


def format_short_literal(container: Collection[Any]) -> str:
    """Return the literal of a small container of numbers and strings, or else ""."""
    if len(container) > MAX_LITERAL_ITEMS:
        return ""
    items = list(container)
    if isinstance(container, dict):
        items += container.values()
    if not all(isinstance(item, int | float | str) for item in items):
        return ""
    literal = re.sub(r"(\.\d{4})\d+", r"\1", repr(container))
    return literal if len(literal) <= MAX_LITERAL_LENGTH else ""


def snapshot_variables(names: list[str], frame: FrameType) -> dict[str, VariableSnapshot]:
    """Return a snapshot of each of the variables `names` that has a summary."""
    snapshots = {}
    for name in names:
        value = read_variable(name, frame)
        if summary := summarize_value(value):
            version = value._version if isinstance(value, Tensor) else 0
            snapshots[name] = VariableSnapshot(summary, version)
    return snapshots

"""Remarks on one torch operation in a trace: broadcasting, a cut graph, and inf or nan."""

import math
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor

from autograder.worker.gradients import iterate_tensors

ELEMENTWISE_OPERATION = re.compile(
    r"[ri]?(add|sub|mul|div|truediv|floordiv|pow|mod|and|or|xor)|subtract|multiply|(true_)?divide"
    r"|eq|ne|[lg][te]|m(ax|in)imum|where|masked_fill|lerp|addc(mul|div)|logaddexp|(mse|l1)_loss"
)
DETACHING_OPERATIONS = {"item", "data", "detach", "tolist", "numpy", "float", "tensor", "array"}


def find_non_finite_kinds(values: Sequence[Any]) -> set[str]:
    """Return which of "inf" and "nan" occur among `values`."""
    kinds = set()
    for tensor in iterate_tensors(values):
        if tensor.is_floating_point() and tensor.isinf().any():
            kinds.add("inf")
        if tensor.is_floating_point() and tensor.isnan().any():
            kinds.add("nan")
    for value in values:
        if isinstance(value, float) and not math.isfinite(value):
            kinds.add(str(abs(value)))
    return kinds


def describe_non_finite_source(kind: str, operation: str) -> str:
    source = "a division" if operation.endswith(("div", "divide")) else f"`{operation}`"
    return f"the first {kind} comes from {source}"


def describe_broadcast(name: str, shape: tuple[int, ...], result_shape: tuple[int, ...]) -> str:
    padded_shape = (1,) * (len(result_shape) - len(shape)) + shape
    if not name:
        name = "a value" if padded_shape == shape else f"a {shape} value"
    if len(result_shape) == 2:
        orientation = "row" if padded_shape[0] == 1 else "column"
        return f"{name} was broadcast as a {orientation}, {padded_shape}, to {result_shape}"
    return f"{name} was broadcast from {padded_shape} to {result_shape}"


def list_broadcast_remarks(
    operation: str, operands: Sequence[Tensor], names_by_id: Mapping[int, str]
) -> list[str]:
    """Describe each of the `operands` that an elementwise `operation` broadcasts."""
    if len(operands) < 2 or not ELEMENTWISE_OPERATION.fullmatch(operation):
        return []
    result_shape = np.broadcast_shapes(*(operand.shape for operand in operands))
    remarks = []
    for operand in operands:
        if 1 < operand.numel() < math.prod(result_shape):
            name = names_by_id.get(id(operand), "")
            remarks.append(describe_broadcast(name, tuple(operand.shape), result_shape))
    return remarks


def list_detached_result_remarks(
    operation: str, operands: Iterable[Tensor], result: Any
) -> list[str]:
    """Return a remark if an operand tracks gradients and `result` does not."""
    if not any(operand.requires_grad for operand in operands):
        return []
    if isinstance(result, Tensor) and result.requires_grad:
        return []
    if torch.is_grad_enabled():
        if operation in DETACHING_OPERATIONS:
            return [f"`{operation}` detaches from the graph: no gradient flows back"]
        return []
    is_float_tensor = isinstance(result, Tensor) and result.is_floating_point()
    if is_float_tensor and operation not in ("grad", "data"):
        return ["gradient tracking is off, so this is detached from the graph"]
    return []

"""The backward pass that a worker runs on a result, and a check on the expected value."""

from collections.abc import Iterator
from typing import Any

import torch
from torch import Tensor

from autograder.worker.serialization import MAX_DEPTH


def iterate_tensors(value: Any, depth: int = 0) -> Iterator[Tensor]:
    """Yield `value` if it is a tensor, or else each tensor in its nested containers."""
    if isinstance(value, Tensor):
        yield value
    elif isinstance(value, list | tuple | dict) and depth < MAX_DEPTH:
        items = value.values() if isinstance(value, dict) else value
        for item in items:
            yield from iterate_tensors(item, depth + 1)


def list_tensors_requiring_grad(value: Any) -> list[Tensor]:
    return [tensor for tensor in iterate_tensors(value) if tensor.requires_grad]


def compute_input_gradients(result: Any, inputs: list[Tensor]) -> list[Tensor | None]:
    """Return the gradient of a weighted sum of `result` for each input, or None if it has none.

    The weights are uneven because a plain sum hides mistakes: softmax's always has gradient 0.
    """
    weighted_sums = []
    for index, output in enumerate(iterate_tensors(result)):
        if output.requires_grad:
            weights = torch.cos(torch.arange(output.numel()) * 2.4 + index * 0.7)
            weighted_sums.append((output.reshape(-1) * weights).sum())
    tracked_inputs = list_tensors_requiring_grad(inputs)
    if not weighted_sums or not tracked_inputs:
        return [None] * len(inputs)
    gradients = torch.autograd.grad(
        weighted_sums, tracked_inputs, allow_unused=True, retain_graph=True
    )
    gradients_by_id = dict(zip(map(id, tracked_inputs), gradients, strict=True))
    return [gradients_by_id.get(id(tensor)) for tensor in inputs]

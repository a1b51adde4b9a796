"""Compare a result with the expected value by type, shape and values, without broadcasting."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from enum import Enum, auto
from typing import Any

import torch
from torch import Tensor

# float32 has about 7 significant digits, and a few dozen operations lose one or two of them.
RTOL = 1e-4
ATOL = 1e-5


@dataclass(frozen=True)
class Tolerance:
    rtol: float = RTOL
    atol: float = ATOL
    any_dtype: bool = False


ZERO_TOLERANCE = Tolerance(rtol=0, atol=0)


class DifferenceKind(Enum):
    TYPE = auto()
    SHAPE = auto()
    VALUES = auto()
    DTYPE = auto()


@dataclass
class Difference:
    """The first element in which a result differs from the expected value."""

    kind: DifferenceKind
    expected: Any
    got: Any
    # The subscripts that select the element from the result, such as `[1]['a']`.
    path: str = ""


def is_number(value: object) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool)


def is_scalar(value: object) -> bool:
    """Return whether `value` is a Python number or a 0-dimensional tensor."""
    return is_number(value) or (isinstance(value, Tensor) and value.dim() == 0)


def as_tensor(value: Any) -> Tensor | None:
    """Convert a tensor, a number or a flat list of scalars to float64, or else return None."""
    if isinstance(value, Tensor):
        return value.detach().double()
    if is_number(value):
        return torch.tensor(float(value), dtype=torch.float64)
    if isinstance(value, list | tuple) and value and all(map(is_scalar, value)):
        return torch.tensor(list(map(_unwrap_scalar, value)), dtype=torch.float64)
    return None


def close(got: Any, expected: Any, rtol: float = RTOL, atol: float = ATOL) -> bool:
    """Return whether `got` equals `expected` in structure, shapes and values, ignoring dtypes."""
    return find_difference(got, expected, Tolerance(rtol, atol, any_dtype=True)) is None


def find_difference(
    got: Any, expected: Any, tolerance: Tolerance, path: str = ""
) -> Difference | None:
    """Return the first difference between `got` and `expected`, or None if there is none."""
    if isinstance(expected, list | tuple | dict):
        return _find_container_difference(got, expected, tolerance, path)
    if is_scalar(expected):
        kind = _compare_scalars(got, expected, tolerance)
    elif isinstance(expected, Tensor):
        kind = _compare_tensors(got, expected, tolerance)
    else:
        kind = _compare_exactly(got, expected)
    if kind is None:
        return None
    return Difference(kind, expected, got, path)


def compute_mismatch_mask(got: Tensor, expected: Tensor, tolerance: Tolerance) -> Tensor:
    """Return a mask of the elements that differ. `tolerance` applies only to floating point."""
    if not expected.is_floating_point():
        tolerance = ZERO_TOLERANCE
    return ~torch.isclose(
        got.detach().double(), expected.detach().double(), rtol=tolerance.rtol, atol=tolerance.atol
    )


def _unwrap_scalar(scalar: Tensor | float) -> float:
    if isinstance(scalar, Tensor):
        return scalar.item()
    return scalar


def _compare_exactly(got: object, expected: object) -> DifferenceKind | None:
    if type(got) is not type(expected):
        return DifferenceKind.TYPE
    if got == expected:
        return None
    return DifferenceKind.VALUES


def _compare_scalars(
    got: Any, expected: Tensor | float, tolerance: Tolerance
) -> DifferenceKind | None:
    if isinstance(got, Tensor) and got.numel() != 1:
        return DifferenceKind.SHAPE
    if not (isinstance(got, Tensor) or is_number(got)):
        return DifferenceKind.TYPE
    got_number = _unwrap_scalar(got)
    expected_number = _unwrap_scalar(expected)
    if isinstance(expected_number, int) or abs(expected_number) == math.inf:
        max_error = 0.0
    else:
        max_error = tolerance.atol + tolerance.rtol * abs(expected_number)
    if got_number == expected_number or abs(got_number - expected_number) <= max_error:
        return None
    return DifferenceKind.VALUES


def _compare_tensors(got: object, expected: Tensor, tolerance: Tolerance) -> DifferenceKind | None:
    if not isinstance(got, Tensor):
        return DifferenceKind.TYPE
    if got.shape != expected.shape:
        return DifferenceKind.SHAPE
    if compute_mismatch_mask(got, expected, tolerance).any():
        return DifferenceKind.VALUES
    if tolerance.any_dtype or has_compatible_dtype(got, expected):
        return None
    return DifferenceKind.DTYPE


def has_compatible_dtype(got: Tensor, expected: Tensor) -> bool:
    """Return whether the dtypes are equal or both floating-point."""
    if expected.is_floating_point():
        return got.is_floating_point()
    return got.dtype == expected.dtype


def _find_container_difference(
    got: Any, expected: Any, tolerance: Tolerance, path: str
) -> Difference | None:
    keys: Iterable[Any]
    if isinstance(expected, dict):
        if not isinstance(got, dict):
            return Difference(DifferenceKind.TYPE, expected, got, path)
        if set(got) != set(expected):
            return Difference(DifferenceKind.VALUES, expected, got, path)
        keys = expected
    else:
        if not isinstance(got, list | tuple):
            return Difference(DifferenceKind.TYPE, expected, got, path)
        if len(got) != len(expected):
            return Difference(DifferenceKind.SHAPE, expected, got, path)
        keys = range(len(expected))
    for key in keys:
        difference = find_difference(got[key], expected[key], tolerance, f"{path}[{key!r}]")
        if difference is not None:
            return difference
    return None

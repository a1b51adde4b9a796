"""Diagnose a wrong result without knowledge of its task: transposed, negated, scaled and so on."""

from typing import Any

from torch import Tensor

from autograder.assertions import mistakes
from autograder.assertions.comparison import Difference, DifferenceKind, Tolerance, as_tensor, close
from autograder.assertions.mistakes import Mistake
from autograder.worker.gradients import iterate_tensors


def diagnose_difference(
    difference: Difference, arguments: list[Any], tolerance: Tolerance
) -> Mistake | None:
    """Return the mistake that explains `difference` in a call with `arguments`, if any."""
    if difference.kind is DifferenceKind.TYPE:
        return mistakes.WRONG_TYPE
    if difference.kind is DifferenceKind.DTYPE:
        return mistakes.WRONG_DTYPE
    got = as_tensor(difference.got)
    expected = as_tensor(difference.expected)
    if got is not None and expected is not None and _is_transposed(got, expected, tolerance):
        return mistakes.TRANSPOSED
    if difference.kind is DifferenceKind.SHAPE:
        return mistakes.WRONG_SHAPE
    if got is None or expected is None:
        return None
    return _diagnose_values(got, expected, arguments, tolerance)


def _is_transposed(got: Tensor, expected: Tensor, tolerance: Tolerance) -> bool:
    return expected.dim() == 2 and close(got, expected.T, tolerance.rtol, tolerance.atol)


def _diagnose_values(
    got: Tensor, expected: Tensor, arguments: list[Any], tolerance: Tolerance
) -> Mistake | None:
    if (expected.isfinite() & ~got.isfinite()).any():
        return mistakes.NOT_FINITE
    # Small integers are multiples of one another by chance, and values near zero all compare equal.
    if (expected == expected.round()).all() or got.abs().max() < 100 * tolerance.atol:
        return None
    if close(got, -expected, tolerance.rtol, tolerance.atol):
        return mistakes.NEGATED
    for size in sorted(collect_dimension_sizes(arguments) - {0, 1}):
        if close(got, expected * size, tolerance.rtol, tolerance.atol):
            return mistakes.build_scaling_mistake(size, too_large=True)
        if close(got, expected / size, tolerance.rtol, tolerance.atol):
            return mistakes.build_scaling_mistake(size, too_large=False)
    return None


def collect_dimension_sizes(value: object) -> set[int]:
    """Return the sizes of all dimensions of all tensors that are nested in `value`."""
    sizes: set[int] = set()
    for tensor in iterate_tensors(value):
        sizes.update(tensor.shape)
    return sizes

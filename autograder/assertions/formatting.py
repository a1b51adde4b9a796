"""Format calls, values and differences as short text that fits in 80 columns."""

import ast
import linecache
from collections.abc import Sequence
from itertools import islice, zip_longest
from types import FunctionType
from typing import Any

import numpy as np
import torch
from torch import Tensor

from autograder.assertions.comparison import (
    Difference,
    DifferenceKind,
    Tolerance,
    as_tensor,
    compute_mismatch_mask,
    is_scalar,
)
from autograder.common.text import plural, truncate_text
from autograder.worker.request_serialization import RemoteReference
from autograder.worker.serialization import OpaqueValue

LINE_WIDTH = 76
MAX_TENSOR_ELEMENTS = 48
MAX_CONTAINER_ITEMS = 12
MAX_CONTAINER_DEPTH = 3
MAX_VALUE_LINES = 12


def hang(prefix: str, text: str) -> str:
    """Return `prefix + text` with a hanging indent that aligns all lines of `text`."""
    return prefix + text.replace("\n", "\n" + " " * len(prefix))


def show(value: Any, width: int = LINE_WIDTH - 10, depth: int = 0) -> str:
    """Return an abbreviated repr of `value` in `width` columns. `depth` is its nesting level."""
    if isinstance(value, Tensor):
        return _format_tensor(value, width)
    if isinstance(value, list | tuple | dict):
        return _format_container(value, width, depth)
    if isinstance(value, torch.Generator):
        return f"<generator with seed {value.initial_seed()}>"
    if isinstance(value, FunctionType):
        return truncate_text(_format_function(value), width)
    if isinstance(value, float) and value % 1:
        return f"{value:.6g}"
    return truncate_text(repr(value), width)


def form(value: object) -> str:
    """Describe the type and shape of `value`, with no data and no name chosen by student code."""
    if isinstance(value, Tensor):
        dtype = str(value.dtype).removeprefix("torch.")
        return f"{dtype} tensor of shape {truncate_text(str(tuple(value.shape)), 40)}"
    if isinstance(value, list | tuple | dict):
        return f"{type(value).__name__} of {plural(len(value), 'item')}"
    if isinstance(value, OpaqueValue | RemoteReference):
        return "object"
    if value is None:
        return "None"
    return type(value).__name__


def side_by_side(expected: Any, got: Any) -> str:
    """Format both values in two columns, or one above the other if they are too wide."""
    expected_text = hang("expected  ", show(expected))
    got_text = hang("got  ", show(got))
    column_width = _measure_width(expected_text) + 4
    if column_width + _measure_width(got_text) > LINE_WIDTH:
        return f"{expected_text}\n{hang('got       ', show(got))}"
    lines = []
    for left, right in zip_longest(expected_text.split("\n"), got_text.split("\n"), fillvalue=""):
        lines.append((left.ljust(column_width) + right).rstrip())
    return "\n".join(lines)


def join_nonempty_lines(*lines: str) -> str:
    return "\n".join(filter(None, lines))


def format_placeholder(value: object) -> str:
    """Return the type and shape of `value` in angle brackets, to show in place of its data."""
    return f"<{form(value)}>"


def format_call(function_name: str, arguments: Sequence[str]) -> str:
    """Return a call expression with the formatted `arguments`, wrapped to `LINE_WIDTH`."""
    available_width = LINE_WIDTH - len(function_name) - 2
    text = _wrap_items(arguments, available_width)
    if _measure_width(text) <= available_width:
        return hang(f"{function_name}(", text) + ")"
    return f"{function_name}(\n" + hang("    ", _wrap_items(arguments, LINE_WIDTH - 5)) + ")"


def format_expected_type(difference: Difference) -> str:
    """Describe the type and shape that would have been accepted."""
    expected = difference.expected
    if is_scalar(expected):
        return "one number"
    if isinstance(expected, Tensor) and difference.kind is not DifferenceKind.DTYPE:
        return f"tensor of shape {tuple(expected.shape)}"
    # Checks compute in float64, but accept any floating-point dtype.
    return form(expected).replace("float64", "floating-point").replace("float32", "floating-point")


def format_difference(difference: Difference, label: str, tolerance: Tolerance) -> str:
    """Describe where the value named `label` differs, or return "" if that is self-evident."""
    expected, got = difference.expected, difference.got
    subject = f"{label}{difference.path}"
    if difference.kind is not DifferenceKind.VALUES:
        got_type = got.kind if isinstance(got, OpaqueValue) else form(got)
        return f"{subject}: expected {format_expected_type(difference)}, got {got_type}"
    if isinstance(expected, Tensor) and expected.dim():
        indices = compute_mismatch_mask(got, expected, tolerance).nonzero()
        first_index = tuple(indices[0].tolist())
        expected_element = expected.detach().double()[first_index]
        got_element = got.detach().double()[first_index]
        return (
            f"{subject} differs in {len(indices)} of {expected.numel()} elements, first at "
            f"{list(first_index)}:\nexpected {expected_element:.6g}, got {got_element:.6g}"
        )
    if difference.path and (as_tensor(expected) is not None or isinstance(expected, str)):
        return f"{subject}: expected {show(expected)}, got {show(got)}"
    return ""


def _measure_width(text: str) -> int:
    return max(map(len, text.split("\n")))


def _format_tensor(tensor: Tensor, width: int) -> str:
    is_printable = tensor.numel() <= MAX_TENSOR_ELEMENTS or tensor.dim() <= 2
    if is_printable and tensor.numel():
        text = np.array2string(
            tensor.detach().numpy(),
            max_line_width=width - 8,
            precision=4,
            suppress_small=not _needs_scientific_notation(tensor),
            separator=", ",
            threshold=MAX_TENSOR_ELEMENTS,
            edgeitems=2 if tensor.dim() > 1 else 4,
        ).replace("\n\n", "\n")
        if text.count("\n") < MAX_VALUE_LINES:
            return hang("tensor(", text) + ")"
    return f"<tensor of shape {tuple(tensor.shape)}>"


def _needs_scientific_notation(tensor: Tensor) -> bool:
    """Return whether a nonzero element is below the printed precision of four decimals."""
    return tensor.is_floating_point() and bool(((tensor != 0) & (tensor.abs() < 1e-4)).any())


def _format_function(function: FunctionType) -> str:
    """Return the source of a lambda that is the only one on its line, or else the name."""
    code = function.__code__
    if code.co_name != "<lambda>":
        return code.co_name
    lambdas_on_line = []
    for node in ast.walk(ast.parse("".join(linecache.getlines(code.co_filename)))):
        if isinstance(node, ast.Lambda) and node.lineno == code.co_firstlineno:
            lambdas_on_line.append(node)
    if len(lambdas_on_line) == 1:
        return ast.unparse(lambdas_on_line[0])
    return code.co_name


def _format_container(
    container: list[Any] | tuple[Any, ...] | dict[Any, Any], width: int, depth: int
) -> str:
    if depth >= MAX_CONTAINER_DEPTH:
        return "..."
    items = []
    if isinstance(container, dict):
        for key, value in islice(container.items(), MAX_CONTAINER_ITEMS):
            key_text = show(key, 20, MAX_CONTAINER_DEPTH)
            items.append(hang(f"{key_text}: ", show(value, width, depth + 1)))
    else:
        for value in container[:MAX_CONTAINER_ITEMS]:
            items.append(show(value, width - 1, depth + 1))
    if "".join(items).count("\n") > MAX_VALUE_LINES:
        items = list(map(format_placeholder, islice(container, MAX_CONTAINER_ITEMS)))
    if len(container) > MAX_CONTAINER_ITEMS:
        items.append(f"... {len(container)} in all")
    opening, closing = _get_brackets(container)
    return hang(opening, _wrap_items(items, width - 1)) + closing


def _get_brackets(container: list[Any] | tuple[Any, ...] | dict[Any, Any]) -> tuple[str, str]:
    if isinstance(container, dict):
        return "{", "}"
    if isinstance(container, list):
        return "[", "]"
    if len(container) == 1:
        return "(", ",)"
    return "(", ")"


def _wrap_items(items: Sequence[str], width: int) -> str:
    """Join `items` with commas, wrapping at `width`. A multi-line item shares no line."""
    rows: list[str] = []
    for item in items:
        if rows and "\n" not in rows[-1] + item and len(rows[-1]) + len(item) + 3 <= width:
            rows[-1] += f", {item}"
        else:
            rows.append(item)
    return ",\n".join(rows)

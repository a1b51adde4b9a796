"""Converting values to and from the plain data that crosses the process boundary.

Deserializing builds only numbers, text, containers and new tensors.
"""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor

from autograder.common.limits import MB

MAX_DEPTH = 12
# NumPy refuses more.
MAX_DIMENSIONS = 64
MAX_ITEMS = 200_000
MAX_BYTES = 8 * MB
DTYPE_NAMES = {
    torch.float32: "float32",
    torch.float64: "float64",
    torch.float16: "float16",
    torch.int64: "int64",
    torch.int32: "int32",
    torch.int16: "int16",
    torch.int8: "int8",
    torch.uint8: "uint8",
    torch.bool: "bool",
}


class ResultTooLargeError(Exception):
    pass


@dataclass(frozen=True, eq=False)
class OpaqueValue:
    """A placeholder for an object that is not plain data. It equals nothing."""

    kind: str

    def __repr__(self) -> str:
        return f"<{self.kind}>"


class ValueSerializer:
    """Its limits on size apply to all the values that one instance serializes."""

    def __init__(self, keep_requires_grad: bool = False, max_bytes: int = MAX_BYTES) -> None:
        self._keep_requires_grad = keep_requires_grad
        self._max_bytes = max_bytes
        self._item_count = 0
        self._byte_count = 0

    def serialize(self, value: Any, depth: int = 0) -> Any:
        self._item_count += 1
        if self._item_count > MAX_ITEMS or depth > MAX_DEPTH:
            raise ResultTooLargeError("the result has too many parts, or holds itself")
        if isinstance(value, np.generic):
            value = value.item()
        if value is None or type(value) in (bool, float):
            return value
        # The base class's method is called, since a subclass may override it.
        if isinstance(value, float):
            return float.__float__(value)
        if isinstance(value, int) and abs(value) < 2**63:
            return int.__int__(value)
        if isinstance(value, str):
            self._count_bytes(len(value))
            return str.encode(value, errors="replace").decode()
        if isinstance(value, list | tuple):
            tag = "list" if isinstance(value, list) else "tuple"
            return [tag, [self.serialize(item, depth + 1) for item in value]]
        if isinstance(value, dict):
            keys_and_values = []
            for key, item in value.items():
                keys_and_values += [self.serialize(key, depth + 1), self.serialize(item, depth + 1)]
            return ["dict", keys_and_values]
        if type(value) in (Tensor, torch.nn.Parameter):
            return self._serialize_tensor(value)
        return self.serialize_object(value)

    def serialize_object(self, value: Any) -> Any:
        """Serialize a value that is not plain data."""
        if isinstance(value, np.ndarray):
            return ["opaque", "NumPy array"]
        return ["opaque", type(value).__name__]

    def _serialize_tensor(self, tensor: Tensor) -> list[Any]:
        self._count_bytes(tensor.numel() * tensor.element_size())
        dense = tensor.detach().to_dense()
        if dense.dtype == torch.bfloat16:
            dense = dense.float()
        if dense.dtype not in DTYPE_NAMES or dense.is_meta:
            return ["opaque", "tensor of an unusual kind"]
        requires_grad = self._keep_requires_grad and tensor.requires_grad
        content = dense.numpy(force=True).tobytes()
        return ["tensor", DTYPE_NAMES[dense.dtype], list(dense.shape), content, requires_grad]

    def _count_bytes(self, size: int) -> None:
        self._byte_count += size
        if self._byte_count > self._max_bytes:
            raise ResultTooLargeError(f"the result takes more than {self._max_bytes // MB} MB")


class ValueDeserializer:
    def deserialize(self, tree: Any, depth: int = 0) -> Any:
        """Raise ValueError for a `tree` that a ValueSerializer could not have produced."""
        if depth > MAX_DEPTH:
            raise ValueError("nested too deeply")
        try:
            match tree:
                case None | bool() | float() | str():
                    return tree
                case int() if abs(tree) < 2**63:
                    return tree
                case ["tensor", str(dtype), list(shape), bytes(content), bool(requires_grad)]:
                    return deserialize_tensor(dtype, shape, content).requires_grad_(requires_grad)
                case ["list", list(items)]:
                    return self._deserialize_items(items, depth)
                case ["tuple", list(items)]:
                    return tuple(self._deserialize_items(items, depth))
                case ["dict", list(items)]:
                    keys_and_values = self._deserialize_items(items, depth)
                    return dict(zip(keys_and_values[::2], keys_and_values[1::2], strict=True))
                case ["opaque", str(kind)]:
                    return OpaqueValue(kind[:40])
        except (TypeError, RuntimeError, OverflowError) as error:
            raise ValueError(str(error)) from None
        return self.deserialize_object(tree)

    def deserialize_object(self, tree: Any) -> Any:
        """Deserialize a value that is not plain data."""
        raise ValueError("not a serialized value")

    def _deserialize_items(self, items: list[Any], depth: int) -> list[Any]:
        return [self.deserialize(item, depth + 1) for item in items]


def serialize_value(value: Any) -> Any:
    return ValueSerializer().serialize(value)


def deserialize_value(tree: Any) -> Any:
    return ValueDeserializer().deserialize(tree)


def deserialize_tensor(dtype: str, shape: list[int], content: bytes) -> Tensor:
    # An empty tensor takes no bytes whatever its other sizes, so those need a bound too.
    extent = math.prod(max(size, 1) for size in shape[:MAX_DIMENSIONS])
    if dtype not in DTYPE_NAMES.values() or extent > MAX_BYTES:
        raise ValueError("not a serialized tensor")
    array = np.frombuffer(content, dtype).reshape(shape)[...].copy()
    return torch.from_numpy(array).clone()

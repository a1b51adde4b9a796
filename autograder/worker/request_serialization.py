"""Serializing a call for a worker. Besides plain data, a check may send generators and functions.

A function is sent as bytecode, with the globals that it reads. Libraries are sent by name, since a
worker cannot import the checks.
"""

import builtins
import importlib
import marshal
import math
import sys
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, partial
from types import CellType, CodeType, FunctionType, ModuleType, SimpleNamespace
from typing import Any

import msgspec
import torch

from autograder.common import paths
from autograder.common.bytecode import list_global_reads, walk_code
from autograder.worker.serialization import ValueDeserializer, ValueSerializer

# A global that marks each function that a check has sent.
CHECK_CODE_MARKER = "__checks_code__"
PREDEFINED_GLOBALS = {"math": math, "torch": torch, "nn": torch.nn, "F": torch.nn.functional}

type Probe = Callable[..., Any]
# Returns the id under which the worker retains its copy of a generator between calls.
type GetGeneratorId = Callable[[torch.Generator], int]


@dataclass(eq=False)
class RemoteReference:
    """A reference to an object that a worker retains."""

    object_id: int


def is_library_module(module_name: str) -> bool:
    """Return whether a worker can import the module: it is installed, and not part of the kit."""
    package = module_name.partition(".")[0]
    if package == paths.PACKAGE.name:
        return False
    if package in sys.stdlib_module_names or package in ("torch", "numpy"):
        return True
    return "-packages" in str(getattr(sys.modules.get(package), "__file__", ""))


def remove_file_name(code: CodeType) -> CodeType:
    """Return `code` without the name of its file, which a warning would show to the student."""
    constants = []
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            constant = remove_file_name(constant)
        constants.append(constant)
    return code.replace(co_filename="<checks>", co_consts=tuple(constants))


@cache
def marshal_code(code: CodeType) -> bytes:
    return marshal.dumps(remove_file_name(code))


class RequestSerializer(ValueSerializer):
    def __init__(self, get_generator_id: GetGeneratorId) -> None:
        super().__init__(keep_requires_grad=True)
        self._get_generator_id = get_generator_id
        self._functions: list[FunctionType] = []

    def serialize_object(self, value: Any) -> Any:
        if isinstance(value, RemoteReference):
            return ["reference", value.object_id]
        if isinstance(value, torch.Generator):
            return ["generator", self._get_generator_id(value), self.serialize(value.get_state())]
        if isinstance(value, partial):
            return ["partial", self.serialize((value.func, value.args, value.keywords))]
        if isinstance(value, set | frozenset):
            return ["set", self.serialize(list(value))]
        if isinstance(value, torch.dtype):
            return ["library", "torch", str(value).removeprefix("torch.")]
        if isinstance(value, ModuleType) and is_library_module(value.__name__):
            return ["library", value.__name__, ""]
        module_name = str(getattr(value, "__module__", ""))
        name = getattr(value, "__name__", "")
        module = sys.modules.get(module_name)
        if is_library_module(module_name) and getattr(module, name, None) is value:
            return ["library", module_name, name]
        if isinstance(value, FunctionType):
            return self._serialize_function(value)
        raise TypeError(
            f"{name or type(value).__name__} cannot be sent to the student's side. Build it "
            "there, in a probe or with student.make."
        )

    def _serialize_function(self, function: FunctionType) -> Any:
        if function in self._functions:
            return ["repeated function", self._functions.index(function)]
        self._functions.append(function)
        code = function.__code__
        used_globals = {}
        for name in list_global_reads(code):
            if name in function.__globals__:
                used_globals[name] = self._serialize_variable(function.__globals__[name], code)
        closure = []
        for cell in function.__closure__ or ():
            closure.append(self._serialize_variable(cell.cell_contents, code))
        defaults = self.serialize((function.__defaults__, function.__kwdefaults__))
        return ["function", marshal_code(code), used_globals, closure, defaults]

    def _serialize_variable(self, value: Any, code: CodeType) -> Any:
        """Serialize `value`. Of a module of the checks, send only the names that `code` uses."""
        if not isinstance(value, ModuleType) or is_library_module(value.__name__):
            return self.serialize(value)
        attributes = {}
        for nested_code in walk_code(code):
            for name in nested_code.co_names:
                if name in vars(value) and name not in attributes:
                    attributes[name] = self._serialize_variable(vars(value)[name], code)
        return ["namespace", attributes]


class RequestDeserializer(ValueDeserializer):
    """It builds code, so only a worker may use it, and it must never be given a reply."""

    def __init__(self, retained_objects: dict[int, Any]) -> None:
        self._retained_objects = retained_objects
        self._functions: list[FunctionType] = []

    def deserialize_object(self, tree: Any) -> Any:
        match tree:
            case ["reference", object_id]:
                return self._retained_objects[object_id]
            case ["generator", object_id, state]:
                generator = torch.Generator().set_state(self.deserialize(state))
                return self._retained_objects.setdefault(object_id, generator)
            case ["partial", parts]:
                function, arguments, keywords = self.deserialize(parts)
                return partial(function, *arguments, **keywords)
            case ["set", items]:
                return set(self.deserialize(items))
            case ["library", module_name, name]:
                module = importlib.import_module(module_name)
                return getattr(module, name) if name else module
            case ["namespace", attributes]:
                return SimpleNamespace(**self._deserialize_variables(attributes))
            case ["repeated function", index]:
                return self._functions[index]
        return self._deserialize_function(*tree[1:])

    def _deserialize_variables(self, trees: Mapping[str, Any]) -> dict[str, Any]:
        return {name: self.deserialize(tree) for name, tree in trees.items()}

    def _deserialize_function(
        self, code: bytes, used_globals: Mapping[str, Any], closure: Sequence[Any], defaults: Any
    ) -> FunctionType:
        namespace = {"__builtins__": builtins, "__name__": "checks", CHECK_CODE_MARKER: True}
        namespace |= PREDEFINED_GLOBALS
        cells = tuple(CellType() for _ in closure)
        # The function exists before its variables do, since they may refer back to it.
        function = FunctionType(marshal.loads(code), namespace, closure=cells)
        self._functions.append(function)
        namespace |= self._deserialize_variables(used_globals)
        for cell, tree in zip(cells, closure, strict=True):
            cell.cell_contents = self.deserialize(tree)
        function.__defaults__, function.__kwdefaults__ = self.deserialize(defaults)
        return function


def serialize_call(
    probe: Probe | None,
    arguments: Sequence[Any],
    keywords: Mapping[str, Any],
    get_generator_id: GetGeneratorId = id,
) -> bytes:
    tree = RequestSerializer(get_generator_id).serialize((probe, arguments, keywords))
    return msgspec.msgpack.encode(tree)


def deserialize_call(
    serialized_call: bytes, retained_objects: dict[int, Any]
) -> tuple[Probe | None, Sequence[Any], dict[str, Any]]:
    tree = msgspec.msgpack.decode(serialized_call)
    probe, arguments, keywords = RequestDeserializer(retained_objects).deserialize(tree)
    return probe, arguments, keywords

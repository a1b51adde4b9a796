"""Observing a call's side effects: the operations that it runs, and what it changes or draws."""

import marshal
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from types import BuiltinFunctionType, FrameType, FunctionType, MethodType
from typing import Any

import torch
from torch import Tensor, nn

from autograder.common.limits import MB
from autograder.worker import serialization
from autograder.worker.global_random import advance_global_generators, get_global_random_state
from autograder.worker.messages import InvokeRequest, WorkerReply
from autograder.worker.operation_log import (
    FramePredicate,
    log_library_calls,
    log_torch_operations,
    normalize_operation_name,
)
from autograder.worker.request_serialization import CHECK_CODE_MARKER
from autograder.worker.serialization import ResultTooLargeError, ValueSerializer, serialize_value

MAX_CALLBACK_LOG_BYTES = MB
MAX_CALLBACK_LOG_LENGTH = 1000

# The position or the keyword of an argument.
type ArgumentKey = int | str


def take_snapshot(value: Any, depth: int = 0) -> Any:
    """Return an object that equals a later snapshot if `value` has not changed in between."""
    if isinstance(value, Tensor):
        return value.shape, value.dtype, value.requires_grad, value.numpy(force=True).tobytes()
    if isinstance(value, list | tuple | dict) and depth < serialization.MAX_DEPTH:
        # Plain data, such as thousands of words, takes one call. Version 2 ignores identity.
        with suppress(ValueError):
            return marshal.dumps(value, 2)
        items = value.items() if isinstance(value, dict) else value
        return [take_snapshot(item, depth + 1) for item in items]
    if isinstance(value, str | int | float):
        return value
    return id(value)


def call_as_student(function: Any, /, *arguments: Any, **keywords: Any) -> Any:
    """Call `function`. All operations below this frame are attributed to the student."""
    return function(*arguments, **keywords)


class ObservedTask:
    """The task, as a probe receives it. A probe may use `function`, `facts` and `repeated`."""

    def __init__(
        self, function: Any, request: InvokeRequest, is_student_frame: FramePredicate
    ) -> None:
        self.function = function
        self.facts: dict[str, Any] = {}
        # The type of the latest call's result, or None if that call did not return.
        self.result_type: type | None = None
        self._request = request
        self._is_student_frame = is_student_frame
        self._changed_arguments: set[ArgumentKey] = set()
        self._reseeded_arguments: set[ArgumentKey] = set()
        self._callback_calls: dict[ArgumentKey, list[Any]] = {}
        self._operations: set[str] = set()
        self._used_global_random = False
        self._returned_modules: list[nn.Module] = []

    def __call__(self, /, *arguments: Any, **keywords: Any) -> Any:
        return self._observe_calls(1, arguments, keywords)[0]

    def repeated(self, count: int, /, *arguments: Any) -> list[Any]:
        """Return the results of `count` calls. They are observed as one, which is faster."""
        return self._observe_calls(count, arguments, {})

    def build_reply(self, result: Any) -> WorkerReply:
        return WorkerReply(
            value=serialize_value(result),
            facts=serialize_value(self.facts),
            changed_arguments=sorted(self._changed_arguments, key=str),
            reseeded_arguments=sorted(self._reseeded_arguments, key=str),
            callback_calls=list(self._callback_calls.items()),
            operations=sorted(self._operations),
            used_global_random=self._used_global_random,
        )

    @contextmanager
    def log_operations(self) -> Iterator[None]:
        """Log as the request asks. Wrap a whole probe in this: it may call the task's result."""
        with ExitStack() as stack:
            if self._request.log_operations:
                stack.enter_context(log_torch_operations(self._record_operation))
            if self._request.log_packages:
                stack.enter_context(log_library_calls(self._operations, self._is_student_frame))
            yield

    def wrap_callback(self, key: ArgumentKey, argument: Any) -> Any:
        """If `argument` is a function of the check's, return a wrapper that logs its arguments."""
        if not isinstance(argument, FunctionType) or CHECK_CODE_MARKER not in argument.__globals__:
            return argument
        log = self._callback_calls.setdefault(key, [])
        serializer = ValueSerializer(max_bytes=MAX_CALLBACK_LOG_BYTES)
        parameter_names = argument.__code__.co_varnames[: argument.__code__.co_argcount]

        def call_and_log(*arguments: Any, **keywords: Any) -> Any:
            values = list(arguments)
            for name in parameter_names[len(arguments) :]:
                if name in keywords:
                    values.append(keywords[name])
            # Under vmap, reading a tensor's values raises RuntimeError.
            with suppress(ResultTooLargeError, RuntimeError):
                if len(log) < MAX_CALLBACK_LOG_LENGTH:
                    log.append(serializer.serialize(tuple(values)))
            return argument(*arguments, **keywords)

        return call_and_log

    def _observe_calls(
        self, count: int, arguments: Sequence[Any], keywords: Mapping[str, Any]
    ) -> list[Any]:
        self.result_type = None
        values: dict[ArgumentKey, Any] = dict([*enumerate(arguments), *keywords.items()])
        snapshots = {}
        seeds = {}
        for key, value in values.items():
            snapshots[key] = take_snapshot(value)
            if isinstance(value, torch.Generator):
                seeds[key] = value.initial_seed()
        allow_global_random = self._request.allow_global_random
        if allow_global_random is None:
            allow_global_random = not seeds
        random_state = None
        if not allow_global_random:
            advance_global_generators()
            random_state = get_global_random_state()

        results = [call_as_student(self.function, *arguments, **keywords) for _ in range(count)]

        if results:
            self.result_type = type(results[-1])
        if random_state and get_global_random_state() != random_state:
            self._used_global_random = True
        for key, value in values.items():
            if take_snapshot(value) != snapshots[key]:
                self._changed_arguments.add(key)
            if key in seeds and value.initial_seed() != seeds[key]:
                self._reseeded_arguments.add(key)
        if self._request.log_operations:
            return list(map(self._track_returned_callable, results))
        return results

    def _track_returned_callable(self, result: Any) -> Any:
        """Make later calls of a returned module or function count as the student's."""
        if isinstance(result, nn.Module):
            self._returned_modules += result.modules()
        if isinstance(result, FunctionType | BuiltinFunctionType | MethodType | partial):
            return partial(call_as_student, result)
        return result

    def _record_operation(self, operation: str) -> None:
        name = normalize_operation_name(operation)
        if name not in self._operations and self._is_called_by_student(sys._getframe(2)):
            self._operations.add(name)

    def _is_called_by_student(self, frame: FrameType | None) -> bool:
        """Return whether the student's code is nearer on the stack than a check's or the kit's."""
        while frame:
            code = frame.f_code
            if self._is_student_frame(frame) or code is call_as_student.__code__:
                return True
            is_kit_frame = (
                CHECK_CODE_MARKER in frame.f_globals
                or frame.f_globals is vars(serialization)
                or code is ObservedTask._observe_calls.__code__
            )
            if is_kit_frame and code.co_name != "__torch_function__":
                return False
            if code.co_name == "forward" and frame.f_locals.get("self") in self._returned_modules:
                return True
            frame = frame.f_back
        return False

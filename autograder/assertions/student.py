"""The `student` fixture, which is a check's only way to reach student code."""

import inspect
from collections.abc import Callable, Sequence
from types import FunctionType
from typing import Any

from autograder.assertions.call import Call
from autograder.assertions.dispatch import CallDispatcher
from autograder.assertions.handles import Handle


def call_factory(_task: Any, factory: Callable[..., Any], *arguments: Any) -> Any:
    return factory(*arguments)


class Student:
    """A proxy for the student's implementation of one task."""

    def __init__(self, dispatcher: CallDispatcher) -> None:
        self.task = dispatcher.task
        self.notes: list[str] = []
        self._dispatcher = dispatcher

    def __call__(self, /, *arguments: Any, may_raise: Sequence[str] = (), **keywords: Any) -> Call:
        """Call the task. An exception fails the check, unless `may_raise` has its name."""
        call = self._dispatcher.build_call(self.task.name, "", arguments, keywords)
        return self._dispatcher.send_call(call, may_raise=may_raise)

    def new(self, /, *arguments: Any, **keywords: Any) -> Handle:
        """Call the task, which is usually a class, and return a handle to its result."""
        call = self._dispatcher.build_call(self.task.name, "", arguments, keywords)
        handle = self._create_handle(call)
        handle.require_valid_module(self.task.is_module)
        return handle

    def make(self, build: Callable[..., Any], /, *arguments: Any) -> Handle:
        """Run `build(*arguments)` in the worker, and return a handle to pass to the task."""
        label = inspect.getdoc(build) if isinstance(build, FunctionType) else ""
        call = Call(
            f"<{label or 'made by the check'}>", None, {}, sent_arguments=((build, *arguments), {})
        )
        return self._create_handle(call, call_factory)

    def probe(self, probe: Callable[..., Any], /, *arguments: Any, **keywords: Any) -> Call:
        """Run `probe(task, *arguments)` in the worker."""
        parameter_names = probe.__code__.co_varnames[1 : probe.__code__.co_argcount]
        named_arguments = dict(zip(parameter_names, arguments, strict=False)) | keywords
        call = Call(
            self.task.name,
            self.task.parameters,
            named_arguments,
            sent_arguments=(arguments, keywords),
            setup=inspect.getdoc(probe) or "",
            is_probe=True,
        )
        return self._dispatcher.send_call(call, probe)

    def note(self, text: str) -> None:
        """Tell the student `text` even if the task passes. It costs no points."""
        self.notes.append(text)

    def _create_handle(self, call: Call, probe: Callable[..., Any] | None = None) -> Handle:
        object_id = self._dispatcher.allocate_object_id()
        self._dispatcher.send_call(call, probe, result_id=object_id)
        return Handle(object_id, self._dispatcher, call)

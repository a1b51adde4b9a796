"""Calling the learner's functions from a play, and reporting where one of them raised."""

import io
import sys
import traceback
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from types import FrameType
from typing import Any, TextIO

import torch
from torch import Tensor

from autograder.common.errors import KitError
from autograder.common.text import format_single_line
from autograder.worker.exception_reports import describe_exception
from autograder.worker.messages import STUDENT_MODULE_MARKER
from autograder.worker.timeouts import TimeLimit


class LearnerOutputSuppressor(io.TextIOBase):
    """Forwards writes to `stream`, except those made while learner code is on the call stack."""

    def __init__(self, stream: TextIO, is_learner_frame: Callable[[FrameType], bool]) -> None:
        self._stream = stream
        self._is_learner_frame = is_learner_frame

    def write(self, text: str) -> int:
        for frame, _ in traceback.walk_stack(sys._getframe()):
            if self._is_learner_frame(frame):
                return len(text)
        return self._stream.write(text)


class Functions:
    """The learner's functions as attributes: `yours.softmax(...)` calls their `softmax`.

    `failures` maps a name to the exception that its defining statement raised during loading.
    """

    def __init__(
        self, namespace: dict[str, Any], failures: Mapping[str, BaseException] | None = None
    ) -> None:
        self.namespace = namespace
        self.failures = failures or {}
        self._last_called_name = ""

    def __getattr__(self, name: str) -> Callable[..., Any]:
        def call_function(*args: Any, **kwargs: Any) -> Any:
            self._last_called_name = name
            return self.namespace[name](*args, **kwargs)

        return call_function

    @contextmanager
    def suppress_output(self) -> Iterator[None]:
        """Discard what the learner's code prints, since a play calls it thousands of times."""
        # In a kernel, the cell that started the play is learner code too, and must not count.
        caller_frames = {frame for frame, _ in traceback.walk_stack(sys._getframe())}

        def is_muted_frame(frame: FrameType) -> bool:
            return frame not in caller_frames and self._is_learner_frame(frame)

        with (
            redirect_stdout(LearnerOutputSuppressor(sys.stdout, is_muted_frame)),
            redirect_stderr(LearnerOutputSuppressor(sys.stderr, is_muted_frame)),
        ):
            yield

    @contextmanager
    def translate_exceptions(self) -> Iterator[None]:
        """Convert an exception to a KitError that shows the learner's line, if there is one."""
        try:
            yield
        except KitError:
            raise
        except (Exception, SystemExit, TimeLimit) as error:
            raise KitError(self._format_exception(error)) from error

    def _format_exception(self, error: BaseException) -> str:
        if isinstance(error, NameError):
            # The name may be undefined only because its defining statement raised.
            error = self.failures.get(error.name or "", error)
        details = describe_exception(error, self._is_learner_frame)
        if isinstance(error, TimeLimit):
            message = "It timed out. Look for an infinite loop."
        else:
            message = f"{details.kind}: {format_single_line(details.message, 300)}"

        if not details.origin:
            if self._last_called_name:
                return f"The play stopped after calling {self._last_called_name}.\n{message}"
            return f"The play stopped.\n{message}"
        lines = [
            f"Your code stopped in {details.function} ({details.origin}, line {details.line}):",
            f"    {format_single_line(details.code)}",
            message,
        ]
        for name, shape in details.shapes.items():
            lines.append(f"    {name} is {shape}")
        return "\n".join(lines)

    def _is_learner_frame(self, frame: FrameType) -> bool:
        return frame.f_globals is self.namespace or STUDENT_MODULE_MARKER in frame.f_globals


def as_tensor(value: Any) -> Tensor:
    """Convert a learner's result (a tensor, array, list or number) to a detached float32 tensor."""
    return torch.as_tensor(value).detach().float()


def as_number(value: Any) -> float:
    """Convert a learner's result (a number or a one-element tensor) to a float."""
    if isinstance(value, Tensor):
        value = value.detach()
    return float(value)


def as_numbers(values: Iterable[Any]) -> list[float]:
    """Apply `as_number` to each of `values`."""
    return [as_number(value) for value in values]

"""Capturing what student code prints, and keeping it from waiting for the keyboard."""

import bdb
import builtins
import io
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from types import FrameType
from typing import Any, NoReturn, TextIO

from autograder.worker.patching import Patch, apply_patches

MAX_PRINTED_LENGTH = 1000


class InputUnavailableError(EOFError):
    """Student code called `input()`."""


class OutputCapture(io.TextIOBase):
    """Keeps the start of the output in `text`. Once `console` is set, output goes there."""

    text = ""
    console: TextIO | None = None

    def write(self, text: str) -> int:
        if self.console:
            return self.console.write(text)
        if len(self.text) <= MAX_PRINTED_LENGTH:
            self.text += text[: MAX_PRINTED_LENGTH + 1]
        return len(text)


def refuse_input(*_prompt: object) -> NoReturn:
    raise InputUnavailableError("input() was called")


def ignore_breakpoint(*_arguments: Any, **_keywords: Any) -> None:
    pass


@contextmanager
def capture_console(allow_debugger: bool) -> Iterator[OutputCapture]:
    """Capture stdout and stderr. Unless `allow_debugger`, breakpoints do nothing."""
    capture = OutputCapture()
    original_stdout = sys.stdout
    original_input = builtins.input
    original_set_trace = bdb.Bdb.set_trace

    def start_debugger(debugger: bdb.Bdb, frame: FrameType | None = None) -> None:
        capture.console = original_stdout
        builtins.input = original_input
        if sys.stdout is capture:
            sys.stdout = original_stdout
        original_set_trace(debugger, frame or sys._getframe(1))

    patches: list[Patch] = [
        (sys, "stdout", capture),
        (sys, "stderr", capture),
        (builtins, "input", refuse_input),
    ]
    if allow_debugger:
        patches.append((bdb.Bdb, "set_trace", start_debugger))
    else:
        patches.append((bdb.Bdb, "set_trace", ignore_breakpoint))
        patches.append((sys, "breakpointhook", ignore_breakpoint))
    with apply_patches(patches):
        yield capture

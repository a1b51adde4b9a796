"""Turning SIGTERM and SIGHUP into an exit that runs `finally` blocks and exit handlers."""

import math
import os
import signal
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from types import FrameType

# A signal that is repeated within this time is ignored, so that it cannot abort the cleanup.
CLEANUP_SECONDS = 5


class TerminationHandler:
    """Raises KeyboardInterrupt, which the engine and pytest never treat as a failed check."""

    def __init__(self) -> None:
        self.signal_number: int | None = None
        self._cleanup_deadline = -math.inf

    def __call__(self, signal_number: int, _frame: FrameType | None) -> None:
        if time.monotonic() < self._cleanup_deadline:
            return
        self.signal_number = signal_number
        self._cleanup_deadline = time.monotonic() + CLEANUP_SECONDS
        raise KeyboardInterrupt


@contextmanager
def handle_termination_signals() -> Iterator[None]:
    """Unwind the block on SIGTERM or SIGHUP, and then exit with 128 plus the signal's number.

    An ignored signal, as under `nohup`, stays ignored. A forked child gets the default action.
    """
    if sys.platform == "win32":
        yield
        return
    handler = TerminationHandler()
    signal_numbers = (signal.SIGTERM, signal.SIGHUP)

    def restore_default_actions() -> None:
        for signal_number in signal_numbers:
            if signal.getsignal(signal_number) is handler:
                signal.signal(signal_number, signal.SIG_DFL)

    os.register_at_fork(after_in_child=restore_default_actions)
    for signal_number in signal_numbers:
        if signal.getsignal(signal_number) == signal.SIG_DFL:
            signal.signal(signal_number, handler)
    try:
        yield
    finally:
        if handler.signal_number:
            sys.exit(128 + handler.signal_number)

"""Interrupting an infinite loop from inside the process that runs it."""

import ctypes
import os
import signal
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from functools import cache
from types import FrameType

from autograder.worker.debugging import is_debugger_running

MAX_POLL_SECONDS = 0.1
# The limit is on CPU time, so that a busy machine fails nobody. Wall time only catches waiting.
WALL_TIME_FACTOR = 4


class TimeLimit(BaseException):
    """The timeout has passed. `except Exception` in student code does not catch this.

    Checks compare `call.error.kind` with the name of this class.
    """


def is_importing_torch(frame: FrameType | None) -> bool:
    """Return whether torch is importing one of its lazy modules, which may take seconds."""
    while frame:
        module_name = str(frame.f_globals.get("__name__"))
        if frame.f_code.co_name == "<module>" and module_name.startswith("torch."):
            return True
        frame = frame.f_back
    return False


class CpuDeadline:
    def __init__(self, seconds: float) -> None:
        self.poll_seconds = min(MAX_POLL_SECONDS, seconds / 4)
        self.is_active = True
        self._cpu_end = time.process_time() + seconds
        self._wall_end = time.monotonic() + seconds * WALL_TIME_FACTOR

    def has_expired(self, frame: FrameType | None) -> bool:
        """Poll the deadline. A debugger cancels it, and an import of torch extends it."""
        if is_debugger_running(frame):
            self.is_active = False
        if not self.is_active:
            return False
        if is_importing_torch(frame):
            self._cpu_end += self.poll_seconds
            self._wall_end += self.poll_seconds
            return False
        return time.process_time() > self._cpu_end or time.monotonic() > self._wall_end


def enforce_timeout(seconds: float) -> AbstractContextManager[None]:
    """Raise TimeLimit in the block once it has used `seconds` of CPU time."""
    if hasattr(signal, "setitimer") and threading.current_thread() is threading.main_thread():
        return poll_with_signal(CpuDeadline(seconds))
    return poll_with_thread(CpuDeadline(seconds))


@contextmanager
def poll_with_signal(deadline: CpuDeadline) -> Iterator[None]:
    def handle_alarm(_signal_number: int, frame: FrameType | None) -> None:
        if deadline.has_expired(frame):
            raise TimeLimit

    outer_handler = signal.signal(signal.SIGALRM, handle_alarm)
    interval = deadline.poll_seconds
    outer_delay, outer_interval = signal.setitimer(signal.ITIMER_REAL, interval, interval)
    try:
        yield
    finally:
        deadline.is_active = False
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, outer_handler)
        # A running outer timer may report a delay of 0, which would switch it off.
        signal.setitimer(signal.ITIMER_REAL, outer_delay or outer_interval, outer_interval)


@contextmanager
def poll_with_thread(deadline: CpuDeadline) -> Iterator[None]:
    """Enforce `deadline` without a timer signal, which Windows lacks."""
    thread_ids = start_polling_thread(os.getpid())
    thread_ids[deadline] = threading.get_ident()
    try:
        yield
    finally:
        deadline.is_active = False
        del thread_ids[deadline]


@cache
def start_polling_thread(_pid: int) -> dict[CpuDeadline, int]:
    """Return the table of deadlines to poll, each with the id of the thread to interrupt.

    A process has one such thread, since starting one takes longer than most calls do.
    """
    thread_ids: dict[CpuDeadline, int] = {}

    def poll_deadlines() -> None:
        while True:
            intervals = [deadline.poll_seconds for deadline in thread_ids.copy()]
            time.sleep(min(intervals, default=MAX_POLL_SECONDS))
            for deadline, thread_id in thread_ids.copy().items():
                if deadline.has_expired(sys._current_frames().get(thread_id)):
                    raise_in_thread = ctypes.pythonapi.PyThreadState_SetAsyncExc
                    raise_in_thread(ctypes.c_ulong(thread_id), ctypes.py_object(TimeLimit))

    threading.Thread(target=poll_deadlines, daemon=True).start()
    return thread_ids

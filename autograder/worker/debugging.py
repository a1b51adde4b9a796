"""Recognizing a debugger on the call stack."""

import traceback
from types import FrameType

DEBUGGER_PACKAGES = {"bdb", "pdb", "pydevd", "debugpy", "_pydevd_bundle"}


def is_debugger_frame(frame: FrameType) -> bool:
    module_name = str(frame.f_globals.get("__name__"))
    return module_name.partition(".")[0] in DEBUGGER_PACKAGES


def is_debugger_running(frame: FrameType | None) -> bool:
    """Return whether `frame` or one of its callers belongs to a debugger."""
    while frame:
        if is_debugger_frame(frame):
            return True
        frame = frame.f_back
    return False


def is_debugger_exit(error: BaseException) -> bool:
    """Return whether a debugger raised `error`. Each one quits with a different exception."""
    return any(is_debugger_frame(frame) for frame, _ in traceback.walk_tb(error.__traceback__))

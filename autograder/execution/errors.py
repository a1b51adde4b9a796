"""The ways in which a worker fails to reply."""

from enum import Enum, auto


class StopReason(Enum):
    TIME_LIMIT = auto()
    MEMORY_LIMIT = auto()
    DISK_LIMIT = auto()
    PROCESS_EXIT = auto()
    INVALID_REPLY = auto()


class WorkerStoppedError(Exception):
    """Student code ended its worker, or had it stopped."""

    def __init__(self, reason: StopReason) -> None:
        super().__init__(f"the worker was stopped: {reason.name.lower().replace('_', ' ')}")
        self.reason = reason


class WorkerUnavailableError(RuntimeError):
    """The machine, and not student code, kept a worker from starting or replying."""

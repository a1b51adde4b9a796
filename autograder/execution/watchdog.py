"""Enforcing a worker's limits from outside, where its code cannot interfere."""

import time
from contextlib import suppress
from pathlib import Path

import psutil

from autograder.common.limits import MB, Limits
from autograder.execution.errors import StopReason, WorkerStoppedError
from autograder.execution.scratch import count_deleted_open_bytes, exceeds_disk_limits

POLL_SECONDS = 0.05
# Generous, because a busy machine stretches wall time and must cost nobody a point.
WALL_TIME_FACTOR = 60
EXIT_POLL_SECONDS = 0.005
EXIT_POLL_COUNT = 100


class WorkerWatchdog:
    """Its checks raise WorkerStoppedError. The caller then kills the worker."""

    def __init__(self, pid: int, limits: Limits, scratch_directory: Path | None) -> None:
        self._process = psutil.Process(pid)
        self._limits = limits
        self._scratch_directory = scratch_directory
        self._initial_memory = self._process.memory_info().rss
        self.reset_time_budget()

    def reset_time_budget(self, factor: float = 1) -> None:
        """Grant `factor` times the budget for all calls of one task.

        The worker's own timeout is shorter and fires first, since it can name the line.
        """
        call_seconds = self._limits.cpu_seconds
        self._start_time = self._last_poll_time = time.monotonic()
        self._last_cpu_time = self._get_cpu_time()
        self._cpu_end = self._last_cpu_time + factor * (2 * call_seconds + 1)
        self._wall_end = self._start_time + WALL_TIME_FACTOR * call_seconds
        self._remaining_idle_seconds = factor * call_seconds

    def check_running_worker(self) -> None:
        """Check every limit. Call this every POLL_SECONDS while a reply is outstanding."""
        now = time.monotonic()
        cpu_time = self._get_cpu_time()
        with suppress(psutil.Error):
            is_idle = self._process.status() in (psutil.STATUS_SLEEPING, psutil.STATUS_STOPPED)
            # Windows reports every process as running.
            if is_idle or (psutil.WINDOWS and cpu_time == self._last_cpu_time):
                self._remaining_idle_seconds -= min(now - self._last_poll_time, POLL_SECONDS)
        self._last_poll_time = now
        self._last_cpu_time = cpu_time
        if self.get_memory_fraction() > 1:
            raise WorkerStoppedError(StopReason.MEMORY_LIMIT)
        if self._remaining_idle_seconds < 0 or now > self._wall_end:
            raise WorkerStoppedError(StopReason.TIME_LIMIT)
        max_bytes = self._limits.disk_mb * MB
        if self._scratch_directory and count_deleted_open_bytes(self._process.pid) > max_bytes:
            raise WorkerStoppedError(StopReason.DISK_LIMIT)
        self.check_cpu_and_disk()

    def check_cpu_and_disk(self) -> None:
        # Reading the CPU time takes longer than most calls do, so the first calls skip it.
        is_due = time.monotonic() > self._start_time + POLL_SECONDS
        if is_due and self._get_cpu_time() > self._cpu_end:
            raise WorkerStoppedError(StopReason.TIME_LIMIT)
        if self._scratch_directory and exceeds_disk_limits(self._scratch_directory, self._limits):
            raise WorkerStoppedError(StopReason.DISK_LIMIT)

    def get_memory_fraction(self) -> float:
        """Return the growth of the worker's resident memory, as a fraction of the limit."""
        try:
            growth = self._process.memory_info().rss - self._initial_memory
        except psutil.Error:
            return 0.0
        return growth / (self._limits.memory_mb * MB)

    def wait_for_exit(self) -> bool:
        """Return whether the worker, which has disconnected, exits without being killed."""
        for _ in range(EXIT_POLL_COUNT):
            try:
                if self._process.status() == psutil.STATUS_ZOMBIE:
                    return True
            except psutil.Error:
                return True
            time.sleep(EXIT_POLL_SECONDS)
        return False

    def _get_cpu_time(self) -> float:
        try:
            cpu_times = self._process.cpu_times()
        except psutil.Error:
            return 0.0
        return cpu_times.user + cpu_times.system

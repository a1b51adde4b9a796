"""Starting a worker process: by forking a warm process, or by starting a new Python.

This module does not import torch, so that a new Python can import it while its parent does.
"""

import gc
import multiprocessing
import os
import signal
import socket
import sys
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import NoReturn, Protocol

from autograder.worker.framing import frame_message, receive_message
from autograder.worker.server import redirect_standard_streams_to_null, run_worker

# Runs in a new worker, before any student code does.
type SetupStep = Callable[[], None]

# Forking after the import of torch is dependable only on Linux.
CAN_FORK = sys.platform == "linux"
MAX_DESCRIPTOR = 4096


@dataclass
class WorkerProcess:
    pid: int
    channel: socket.socket
    # Kills the process if it is alive, and returns its exit code, which is negative for a signal.
    kill: Callable[[], int]


class Launcher(Protocol):
    # Whether a launch takes milliseconds, as against the seconds of importing torch.
    is_fast: bool
    # Whether one worker may run several versions of the same learner's work.
    reuses_workers: bool

    def launch(self) -> WorkerProcess: ...

    def close(self) -> None: ...


def fork_process(main: Callable[[], None]) -> int:
    """Run `main` in a forked process, and return its pid. It exits with 1 if `main` raises."""
    pid = os.fork()
    if pid == 0:
        run_and_exit(main)
    return pid


def run_and_exit(main: Callable[[], None]) -> NoReturn:
    """End a forked process without unwinding into the code that it was forked from."""
    exit_code = 1
    try:
        main()
        exit_code = 0
    finally:
        os._exit(exit_code)


def detach_from_parent(channel: socket.socket) -> None:
    """Start a new session, and close every inherited descriptor except `channel`."""
    os.setsid()
    os.closerange(3, channel.fileno())
    os.closerange(channel.fileno() + 1, MAX_DESCRIPTOR)


def run_forked_worker(channel: socket.socket, set_up: SetupStep | None) -> None:
    detach_from_parent(channel)
    run_worker(channel, set_up)


def serve_launch_requests(control: socket.socket, set_up: SetupStep | None) -> None:
    """Fork a worker for each channel sent over `control`, and kill it on the next message."""
    # Ctrl-C does not reach another session, so this process lives to kill its worker.
    detach_from_parent(control)
    redirect_standard_streams_to_null()
    from autograder.worker.warm_up import warm_up_for_forks

    # Meanwhile the parent imports the checks.
    warm_up_for_forks()
    gc.freeze()
    while descriptors := socket.recv_fds(control, 1, 1)[1]:
        with socket.socket(fileno=descriptors[0]) as channel:
            pid = fork_process(partial(run_forked_worker, channel, set_up))
        try:
            control.sendall(frame_message(b"%d" % pid))
            control.recv(1)
        finally:
            for kill in (os.killpg, os.kill):
                with suppress(ProcessLookupError, PermissionError):
                    kill(pid, signal.SIGKILL)
        exit_code = os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
        control.sendall(frame_message(b"%d" % exit_code))


class ForkLauncher:
    """Forks workers, one at a time, from a copy of this process as it is now.

    Create it before reading any secret, since workers inherit that copy's memory.
    """

    is_fast = True
    reuses_workers = False

    def __init__(self, set_up: SetupStep | None = None) -> None:
        from autograder.worker.warm_up import warm_up_worker

        warm_up_worker()
        self._control, server_end = socket.socketpair()
        with server_end:
            self._server_pid = fork_process(partial(serve_launch_requests, server_end, set_up))

    def launch(self) -> WorkerProcess:
        channel, worker_end = socket.socketpair()
        with worker_end:
            socket.send_fds(self._control, [b"+"], [worker_end.fileno()])
        pid = int(receive_message(self._control.recv))
        return WorkerProcess(pid, channel, self._kill_worker)

    def close(self) -> None:
        self._control.close()
        os.waitpid(self._server_pid, 0)

    def _kill_worker(self) -> int:
        self._control.sendall(b"-")
        return int(receive_message(self._control.recv))


class SpawnLauncher:
    """Starts a new Python for each worker, on any system. The first one starts at once.

    With `keep_spare`, the next worker imports torch while the current one is in use.
    """

    is_fast = False

    def __init__(
        self,
        set_up: SetupStep | None = None,
        keep_spare: bool = False,
        reuses_workers: bool = False,
    ) -> None:
        self.reuses_workers = reuses_workers
        self._set_up = set_up
        self._keep_spare = keep_spare
        self._current_worker: WorkerProcess | None = None
        self._spare_worker: WorkerProcess | None = self._spawn_worker()

    def launch(self) -> WorkerProcess:
        self._current_worker = self._spare_worker or self._spawn_worker()
        self._spare_worker = self._spawn_worker() if self._keep_spare else None
        return self._current_worker

    def close(self) -> None:
        for worker in (self._current_worker, self._spare_worker):
            if worker:
                worker.kill()
                worker.channel.close()

    def _spawn_worker(self) -> WorkerProcess:
        channel, worker_end = socket.socketpair()
        process = multiprocessing.get_context("spawn").Process(
            target=run_worker, args=(worker_end, self._set_up), daemon=True
        )
        with worker_end:
            process.start()

        def kill_process() -> int:
            process.kill()
            process.join()
            return process.exitcode or 0

        return WorkerProcess(process.pid or 0, channel, kill_process)


def hide_gpus() -> None:
    """Keep torch from starting a GPU driver, which would not survive a fork."""
    os.environ.update(CUDA_VISIBLE_DEVICES="", HIP_VISIBLE_DEVICES="")


def create_local_launcher(set_up: SetupStep | None = None, keep_spare: bool = False) -> Launcher:
    """Return the fastest launcher for a learner's machine."""
    hide_gpus()
    if CAN_FORK:
        return ForkLauncher(set_up)
    return SpawnLauncher(set_up, keep_spare, reuses_workers=True)

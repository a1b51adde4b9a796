"""The process that imports torch once, and forks each grader.

It has a clean environment, and reads nothing of any course. The caller itself is never forked.
"""

import os
import select
import selectors
import shutil
import signal
import socket
import sys
import tempfile
import weakref
from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache, partial
from pathlib import Path

from autograder.execution.launchers import MAX_DESCRIPTOR, fork_process
from autograder.grading.cache_keys import list_installed_packages
from autograder.grading.processes import (
    LOG_FILE,
    KillFunction,
    build_environment,
    create_working_directory,
    list_import_paths,
    start_python_subprocess,
)

SERVER_STATEMENT = (
    "grader.warm_up_fork_server(); fork_server.serve_fork_requests(grader.run_grader)"
)


class ForkServer:
    """The caller's handle on the server, which ends when this object is garbage collected."""

    def __init__(self) -> None:
        directory = create_working_directory()
        self.log_path = directory / LOG_FILE
        self._control, server_end = socket.socketpair()
        with server_end:
            kill_server = start_python_subprocess(SERVER_STATEMENT, directory, server_end.fileno())
        weakref.finalize(self, shut_down_server, kill_server, self._control, directory)

    @property
    def is_alive(self) -> bool:
        # The server never writes, so its socket is readable only once it has exited.
        with selectors.DefaultSelector() as selector:
            selector.register(self._control, selectors.EVENT_READ)
            return not selector.select(0)

    def start_grader(self, directory: Path, request_pipe: int, reply_pipe: int) -> KillFunction:
        """Fork a grader that uses these pipes. If the server has died, `reply_pipe` just ends."""
        liveness_socket, server_end = socket.socketpair()
        directory_descriptor = os.open(directory, os.O_RDONLY)
        descriptors = [server_end.fileno(), directory_descriptor, request_pipe, reply_pipe]
        with server_end, suppress(ConnectionError):
            socket.send_fds(self._control, [b"+"], descriptors)
        os.close(directory_descriptor)
        return partial(self._kill_grader, liveness_socket)

    def _kill_grader(self, liveness_socket: socket.socket) -> None:
        # As a method, this keeps the server alive for as long as it has a grader.
        with liveness_socket, suppress(OSError):
            liveness_socket.shutdown(socket.SHUT_WR)
            liveness_socket.recv(1)


def shut_down_server(kill_server: KillFunction, control: socket.socket, directory: Path) -> None:
    kill_server()
    control.close()
    shutil.rmtree(directory, ignore_errors=True)


@lru_cache(maxsize=2)
def start_cached_server(*_libraries: str) -> ForkServer:
    return ForkServer()


def get_fork_server() -> ForkServer:
    """Return a running server. Later runs reuse it for as long as the libraries are unchanged."""
    libraries = *list_import_paths(), *list_installed_packages()
    if not start_cached_server(*libraries).is_alive:
        start_cached_server.cache_clear()
    return start_cached_server(*libraries)


def serve_fork_requests(run_grader: Callable[[], None]) -> None:
    """Fork a grader for each request on stdin, and kill it when its liveness socket closes."""
    control = socket.socket(fileno=os.dup(0))
    control_descriptors = [control.fileno()]
    # By the descriptor of its liveness socket.
    grader_pids: dict[int, int] = {}
    while control_descriptors or grader_pids:
        readable_descriptors = select.select([*control_descriptors, *grader_pids], [], [])[0]
        for descriptor in readable_descriptors:
            if descriptor in grader_pids:
                pid = grader_pids.pop(descriptor)
                os.kill(pid, signal.SIGKILL)
                os.waitpid(pid, 0)
                os.close(descriptor)
            elif received := socket.recv_fds(control, 1, 4)[1]:
                liveness_descriptor, *grader_descriptors = received
                main = partial(run_forked_grader, run_grader, *grader_descriptors)
                grader_pids[liveness_descriptor] = fork_process(main)
                for grader_descriptor in grader_descriptors:
                    os.close(grader_descriptor)
            else:
                control_descriptors.clear()


def run_forked_grader(
    run_grader: Callable[[], None], directory_descriptor: int, request_pipe: int, reply_pipe: int
) -> None:
    """Give this fork the state of a newly started Python, and run the grader."""
    os.fchdir(directory_descriptor)
    log_descriptor = os.open(LOG_FILE, os.O_WRONLY | os.O_CREAT)
    for standard_descriptor, descriptor in enumerate([request_pipe, reply_pipe, log_descriptor]):
        os.dup2(descriptor, standard_descriptor)
    os.closerange(3, MAX_DESCRIPTOR)
    os.environ.update(build_environment(Path.cwd()))
    tempfile.tempdir = None
    try:
        run_grader()
    except BaseException as error:
        sys.excepthook(type(error), error, error.__traceback__)

"""Where student code runs: in this process, or in a worker process that can be killed."""

import re
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, Protocol

import msgspec

from autograder.common.limits import Limits, read_learner_limits
from autograder.execution.errors import StopReason, WorkerStoppedError, WorkerUnavailableError
from autograder.execution.launchers import Launcher, WorkerProcess
from autograder.execution.scratch import clear_directory
from autograder.execution.watchdog import POLL_SECONDS, WorkerWatchdog
from autograder.worker.framing import FramingError, frame_message, receive_message
from autograder.worker.handler import RequestHandler
from autograder.worker.loading import TOTAL_TIMEOUT_FACTOR
from autograder.worker.messages import (
    AuditLevel,
    InvokeRequest,
    LoadRequest,
    Program,
    WarmUpRequest,
    WorkerReply,
    WorkerRequest,
)
from autograder.worker.timeouts import WALL_TIME_FACTOR, TimeLimit

type InvokeFunction = Callable[[InvokeRequest], WorkerReply]

REPLY_DECODER = msgspec.msgpack.Decoder(WorkerReply)
STARTUP_TIMEOUT_SECONDS = 300
COMPILER_IMPORT_TIMEOUT_SECONDS = 60
# The first use of these imports torch's compiler, which takes seconds.
USES_COMPILER = re.compile(
    r"utils\.checkpoint|import checkpoint|_dynamo|_inductor|flex_attention|linearize"
    r"|use_deterministic_algorithms"
)
SIGKILL_EXIT_CODE = -9
# A worker that retains more of the memory limit than this is replaced between units.
MAX_RETAINED_MEMORY_FRACTION = 1 / 8


class Executor(Protocol):
    """Runs one task at a time. `load` and `invoke` raise WorkerStoppedError if no reply comes."""

    limits: Limits
    audit_level: AuditLevel

    def load(self, request: LoadRequest) -> WorkerReply: ...

    def invoke(self, request: InvokeRequest) -> WorkerReply: ...

    def reset_after_exception(self) -> None:
        """Discard what the code has done to its process, if that is cheap."""

    def reset_between_units(self) -> None:
        """Keep the code so far from affecting the next unit of the same submission."""

    def unload_all(self) -> None:
        """Discard all student code, and what it has seen. The executor stays usable."""


def decode_reply(encoded_reply: bytes) -> WorkerReply:
    try:
        return REPLY_DECODER.decode(encoded_reply)
    except (ValueError, RecursionError, msgspec.DecodeError):
        raise WorkerStoppedError(StopReason.INVALID_REPLY) from None


def uses_compiler(program: Program | None) -> bool:
    if program is None:
        return False
    return any(USES_COMPILER.search(item.source) for item in program.list_all_statements())


class InProcessExecutor:
    """Runs student code in this process, where `breakpoint()` works.

    `namespace` holds the tasks that are loaded without a program.
    """

    audit_level = AuditLevel.PROCESSES

    def __init__(
        self,
        namespace: dict[str, Any] | None = None,
        limits: Limits | None = None,
        allow_debugger: bool = True,
    ) -> None:
        self.limits = limits or read_learner_limits()
        self._handler = RequestHandler(namespace, allow_debugger)

    @property
    def last_exception(self) -> BaseException | None:
        """The exception that student code raised in the latest call, if any."""
        task = self._handler.loaded_task
        return task.last_exception if task else None

    def load(self, request: LoadRequest) -> WorkerReply:
        if uses_compiler(request.program):
            self._send_request(WarmUpRequest())
        return self._send_request(request)

    def invoke(self, request: InvokeRequest) -> WorkerReply:
        return self._send_request(request)

    def reset_after_exception(self) -> None:
        pass

    def reset_between_units(self) -> None:
        pass

    def unload_all(self) -> None:
        self._handler.unload_task()

    def _send_request(self, request: WorkerRequest) -> WorkerReply:
        # Encoding makes the results the same as those of a worker process.
        return decode_reply(self._handler.handle_request(msgspec.msgpack.encode(request)))


class WorkerConnection:
    """A worker process that is ready for requests, and its watchdog."""

    def __init__(self, launcher: Launcher, limits: Limits, scratch_directory: Path | None) -> None:
        self._process: WorkerProcess = launcher.launch()
        self._send_timeout = limits.cpu_seconds * WALL_TIME_FACTOR
        self._process.channel.settimeout(STARTUP_TIMEOUT_SECONDS)
        try:
            startup_error = receive_message(self._process.channel.recv).decode()
        except (EOFError, OSError):
            startup_error = "it ended before it was ready"
        if startup_error:
            self.kill()
            raise WorkerUnavailableError(f"no process for student code: {startup_error.strip()}")
        self.watchdog = WorkerWatchdog(self._process.pid, limits, scratch_directory)
        self.has_imported_compiler = False
        # Whether code may have changed the process in a way that affects later code.
        self.is_dirty = False

    def send_request(self, request: WorkerRequest) -> WorkerReply:
        channel = self._process.channel
        channel.settimeout(self._send_timeout)
        channel.sendall(frame_message(msgspec.msgpack.encode(request)))
        channel.settimeout(POLL_SECONDS)
        try:
            encoded_reply = receive_message(channel.recv, self.watchdog.check_running_worker)
        except FramingError:
            raise WorkerStoppedError(StopReason.INVALID_REPLY) from None
        self.watchdog.check_cpu_and_disk()
        return decode_reply(encoded_reply)

    def kill(self) -> int:
        """Kill the process, and return its exit code."""
        with self._process.channel:
            return self._process.kill()


class SubprocessExecutor:
    """Runs student code in a worker process, which it launches when one is needed.

    `scratch_directory` is the worker's working directory, if its size is to be limited.
    """

    def __init__(
        self,
        launcher: Launcher,
        limits: Limits | None = None,
        scratch_directory: Path | None = None,
        audit_level: AuditLevel = AuditLevel.PROCESSES,
    ) -> None:
        self.limits = limits or read_learner_limits()
        self.audit_level = audit_level
        self._launcher = launcher
        self._scratch_directory = scratch_directory
        self._connection: WorkerConnection | None = None

    def load(self, request: LoadRequest) -> WorkerReply:
        if self._connection:
            # If this worker fails, an earlier task may be the cause, so a new one gets a try.
            with suppress(WorkerStoppedError):
                return self._load_program(request)
        return self._load_program(request)

    def invoke(self, request: InvokeRequest) -> WorkerReply:
        connection = self._connect()
        reply = self._send_request(connection, request)
        if reply.error and reply.error.kind == TimeLimit.__name__:
            # The timeout interrupts code anywhere, even in a library's clean-up.
            connection.is_dirty = True
        return reply

    def reset_after_exception(self) -> None:
        if self._launcher.is_fast:
            self.reset_between_units()

    def reset_between_units(self) -> None:
        connection = self._connection
        if connection is None:
            return
        memory_fraction = connection.watchdog.get_memory_fraction()
        if connection.is_dirty or memory_fraction > MAX_RETAINED_MEMORY_FRACTION:
            self._kill_worker()
        elif self._scratch_directory:
            clear_directory(self._scratch_directory)

    def unload_all(self) -> None:
        if self._launcher.reuses_workers:
            self.reset_between_units()
        else:
            self._kill_worker()

    def _connect(self) -> WorkerConnection:
        if self._connection is None:
            self._connection = WorkerConnection(
                self._launcher, self.limits, self._scratch_directory
            )
        return self._connection

    def _load_program(self, request: LoadRequest) -> WorkerReply:
        connection = self._connect()
        watchdog = connection.watchdog
        if not connection.has_imported_compiler and uses_compiler(request.program):
            watchdog.reset_time_budget(COMPILER_IMPORT_TIMEOUT_SECONDS / self.limits.cpu_seconds)
            self._send_request(connection, WarmUpRequest())
            connection.has_imported_compiler = True
        # Loading has its own budget, so that a slow file takes no time from the task.
        watchdog.reset_time_budget(TOTAL_TIMEOUT_FACTOR)
        reply = self._send_request(connection, request)
        watchdog.reset_time_budget()
        if request.program and request.program.may_change_process():
            connection.is_dirty = True
        if reply.timed_out_statements and self._launcher.is_fast:
            connection.is_dirty = True
        return reply

    def _send_request(self, connection: WorkerConnection, request: WorkerRequest) -> WorkerReply:
        try:
            return connection.send_request(request)
        except WorkerStoppedError:
            self._kill_worker()
            raise
        except (EOFError, ConnectionError, TimeoutError):
            has_exited = connection.watchdog.wait_for_exit()
            exit_code = self._kill_worker()
        # Sandboxed code cannot send SIGKILL, even to itself.
        if has_exited and exit_code == SIGKILL_EXIT_CODE and self._scratch_directory:
            raise WorkerUnavailableError("the system killed the process, perhaps for memory")
        raise WorkerStoppedError(StopReason.PROCESS_EXIT)

    def _kill_worker(self) -> int:
        """Kill the worker, if there is one, and return its exit code."""
        connection = self._connection
        if connection is None:
            return 0
        self._connection = None
        exit_code = connection.kill()
        if self._scratch_directory:
            clear_directory(self._scratch_directory)
        return exit_code

"""Distributing jobs to grader processes, and replacing one that dies."""

import os
import queue
import shutil
import sys
from contextlib import suppress

import msgspec

from autograder.common.errors import KitError
from autograder.execution.sandbox import SandboxPolicy
from autograder.grading.fork_server import get_fork_server
from autograder.grading.jobs import (
    POLICY_FILE,
    GraderSetup,
    GradingJob,
    StartupReport,
    StartupStatus,
    StudentGrade,
    read_message,
    write_message,
)
from autograder.grading.processes import LOG_FILE, create_working_directory, start_python_subprocess
from autograder.grading.reinstalling import format_reinstall_instructions, is_python_too_new


class SandboxUnavailableError(KitError):
    pass


class GraderCrashError(Exception):
    pass


class GraderProcess:
    """The caller's handle on one grader."""

    def __init__(self, policy: SandboxPolicy, setup: GraderSetup) -> None:
        # Checked first, because a grader takes seconds to import torch.
        if policy.mode == "sandbox" and sys.platform != "win32" and is_python_too_new():
            raise SandboxUnavailableError(format_reinstall_instructions())
        self._setup = setup
        self._is_ready = False
        self._directory = directory = create_working_directory()
        # In a container, the user nobody must be able to reach the scratch directory inside.
        directory.chmod(0o711 if policy.mode == "container" else 0o700)
        (directory / POLICY_FILE).write_bytes(msgspec.json.encode(policy))
        self._log_paths = [directory / LOG_FILE]
        request_reader, request_writer = os.pipe()
        reply_reader, reply_writer = os.pipe()
        self._requests = os.fdopen(request_writer, "wb")
        self._replies = os.fdopen(reply_reader, "rb")
        try:
            if sys.platform == "win32":
                statement = "grader.run_grader()"
                self._kill = start_python_subprocess(
                    statement, directory, request_reader, reply_writer
                )
            else:
                server = get_fork_server()
                self._log_paths.insert(0, server.log_path)
                self._kill = server.start_grader(directory, request_reader, reply_writer)
        finally:
            os.close(request_reader)
            os.close(reply_writer)

    def grade(self, job: GradingJob) -> StudentGrade:
        if not self._is_ready:
            self._wait_until_ready()
        try:
            write_message(self._requests, job)
            return read_message(self._replies, StudentGrade)
        except (EOFError, OSError):
            raise GraderCrashError(self._read_last_log_line()) from None

    def close(self) -> None:
        self._kill()
        for stream in (self._requests, self._replies):
            with suppress(OSError):
                stream.close()
        shutil.rmtree(self._directory, ignore_errors=True)

    def _wait_until_ready(self) -> None:
        with suppress(BrokenPipeError):
            write_message(self._requests, self._setup)
        try:
            report = read_message(self._replies, StartupReport)
        except EOFError:
            raise KitError(f"The grader could not start: {self._read_last_log_line()}") from None
        if report.status is StartupStatus.SANDBOX_UNAVAILABLE:
            raise SandboxUnavailableError(
                f"Student code cannot be confined on this machine ({report.error_message}), so "
                "nothing was graded. Grade with Python 3.13 or 3.14, on Linux 5.13 or later with "
                "Landlock and libseccomp (WSL 2 on Windows) or on macOS. On a machine that holds "
                "nothing of value, `makemore grade --unconfined` grades without protection."
            )
        if report.status is StartupStatus.FAILED:
            raise KitError(report.error_message)
        self._is_ready = True

    def _read_last_log_line(self) -> str:
        lines = ["its process was killed"]
        for path in self._log_paths:
            if path.exists():
                lines += path.read_text(errors="replace").splitlines()
        return lines[-1]


class GraderPool:
    """`grade` may be called from as many threads as there are graders."""

    def __init__(self, size: int, policy: SandboxPolicy, setup: GraderSetup) -> None:
        self._policy = policy
        self._setup = setup
        self._graders: list[GraderProcess] = []
        self._idle_graders: queue.SimpleQueue[GraderProcess] = queue.SimpleQueue()
        self._is_closed = False
        for _ in range(size):
            self._idle_graders.put(self._start_grader())

    def grade(self, job: GradingJob) -> StudentGrade:
        """Raise GraderCrashError if the grader dies on `job`. A new one takes the next job."""
        grader = self._idle_graders.get()
        try:
            return grader.grade(job)
        except GraderCrashError:
            if not self._is_closed:
                grader.close()
                grader = self._start_grader()
            raise
        finally:
            self._idle_graders.put(grader)

    def close(self) -> None:
        self._is_closed = True
        for grader in self._graders:
            grader.close()

    def _start_grader(self) -> GraderProcess:
        grader = GraderProcess(self._policy, self._setup)
        self._graders.append(grader)
        return grader

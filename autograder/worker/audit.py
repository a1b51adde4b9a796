"""An audit hook that refuses what the sandbox would. It predicts a grade, and protects nothing."""

import os
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any

from autograder.common.paths import list_site_directories
from autograder.worker.debugging import is_debugger_running
from autograder.worker.messages import AuditLevel

PROCESS_EVENTS = {
    *("os.fork", "os.forkpty", "os.system", "os.exec", "os.posix_spawn", "os.spawn"),
    *("subprocess.Popen", "_winapi.CreateProcess", "_posixsubprocess.fork_exec"),
}
NETWORK_EVENTS = {"socket.__new__", "socket.getaddrinfo"}
AUDITED_EVENTS = {"open", *PROCESS_EVENTS, *NETWORK_EVENTS}
SYSTEM_DIRECTORIES = ("/usr", "/lib", "/etc", "/dev", "/sys", "/System", "/Library")


class ThreadLocalAuditLevel(threading.local):
    level = AuditLevel.NONE


AUDIT_STATE = ThreadLocalAuditLevel()


@contextmanager
def enforce_audit_level(level: AuditLevel) -> Iterator[None]:
    """Refuse the operations of `level` within the block, on this thread only."""
    if level is not AuditLevel.NONE:
        install_audit_hook()
    AUDIT_STATE.level = level
    try:
        yield
    finally:
        AUDIT_STATE.level = AuditLevel.NONE


@cache
def install_audit_hook() -> None:
    sys.addaudithook(refuse_forbidden_event)


def refuse_forbidden_event(event: str, arguments: tuple[Any, ...]) -> None:
    if event not in AUDITED_EVENTS or AUDIT_STATE.level is AuditLevel.NONE:
        return
    if event == "open":
        if AUDIT_STATE.level is AuditLevel.FILES and not is_accessible_in_grading(arguments[0]):
            raise PermissionError(f"grading cannot reach the file {arguments[0]}")
    elif is_debugger_running(sys._getframe()):
        return
    elif event in PROCESS_EVENTS:
        raise PermissionError("grading lets no task start a process")
    else:
        raise PermissionError("grading has no network")


def is_accessible_in_grading(file: Any) -> bool:
    """Return whether `file` is in a library or in the scratch directory, which is also home."""
    if isinstance(file, int):
        return True
    path = Path(os.fsdecode(file)).resolve()
    site_directories = list_site_directories()
    roots = [str(Path.home()), sys.prefix, sys.base_prefix, *site_directories, *SYSTEM_DIRECTORIES]
    return any(path.is_relative_to(Path(root).resolve()) for root in roots)

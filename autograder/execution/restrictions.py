"""The kernel's restrictions on a worker. Each is built once, and applied in every forked worker."""

import ctypes
import os
import signal
import sys
from collections.abc import Iterable
from pathlib import Path

import psutil

from autograder.common.limits import MB, Limits
from autograder.execution.launchers import SetupStep

PR_SET_PDEATHSIG = 1
NOBODY_ID = 65534
MAX_OPEN_FILES = 64


def build_file_sandbox(readable_paths: Iterable[Path], scratch_directory: Path) -> SetupStep:
    """Return the step that restricts file access: Landlock on Linux, and Seatbelt on macOS."""
    import nono_py
    from nono_py import AccessMode

    if not nono_py.is_supported():
        raise RuntimeError(nono_py.support_info().details)
    capabilities = nono_py.CapabilitySet()
    for path in readable_paths:
        if path.is_dir():
            capabilities.allow_path(str(path), AccessMode.READ)
        else:
            capabilities.allow_file(str(path), AccessMode.READ)
    capabilities.allow_file(os.devnull, AccessMode.READ_WRITE)
    capabilities.allow_path(str(scratch_directory), AccessMode.READ_WRITE)
    if sys.platform == "darwin":
        capabilities.block_network()
        capabilities.platform_rule("(deny process-fork)")
    return lambda: nono_py.apply(capabilities)


def build_syscall_filter() -> SetupStep:
    # Importing pyseccomp fails where libseccomp is missing.
    from autograder.execution.syscalls import build_seccomp_filter

    load_filter: SetupStep = build_seccomp_filter().load
    return load_filter


def exit_with_parent() -> None:
    """Have the kernel kill this process when its parent dies."""
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(PR_SET_PDEATHSIG, signal.SIGKILL)


def switch_to_nobody_user() -> None:
    os.setgroups([])
    os.setgid(NOBODY_ID)
    os.setuid(NOBODY_ID)


def forbid_processes_and_threads() -> None:
    import resource

    resource.setrlimit(resource.RLIMIT_NPROC, (0, 0))


def set_resource_limits(limits: Limits) -> None:
    # Windows, which imports this module, has no `resource`.
    import resource

    values = {
        resource.RLIMIT_CORE: 0,
        resource.RLIMIT_NOFILE: MAX_OPEN_FILES,
        resource.RLIMIT_FSIZE: limits.disk_mb * MB,
    }
    if sys.platform == "linux":
        values[resource.RLIMIT_AS] = psutil.Process().memory_info().vms + limits.memory_mb * MB
    for kind, value in values.items():
        hard_limit = resource.getrlimit(kind)[1]
        if hard_limit != resource.RLIM_INFINITY:
            value = min(value, hard_limit)
        resource.setrlimit(kind, (value, value))

"""The steps that set up a forked worker, before any student code runs in it."""

import os
import sys
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Literal

from msgspec import Struct

from autograder.common.limits import SINGLE_THREAD_ENVIRONMENT, Limits
from autograder.execution.launchers import SetupStep, hide_gpus
from autograder.execution.readable_paths import list_readable_paths
from autograder.execution.restrictions import (
    NOBODY_ID,
    build_file_sandbox,
    build_syscall_filter,
    exit_with_parent,
    forbid_processes_and_threads,
    set_resource_limits,
    switch_to_nobody_user,
)
from autograder.execution.scratch import enter_scratch_directory

# A grader has this environment variable, and the self-test verifies that its workers do not.
DECOY_VARIABLE = "MAKEMORE_DECOY"
# "container" switches from root to nobody, and adds whichever sandboxes the kernel has.
SandboxMode = Literal["sandbox", "container", "none"]


class SandboxPolicy(Struct):
    """How a grader restricts its workers. They inherit this from memory, so it has no secret."""

    mode: SandboxMode
    limits: Limits
    # Paths that stay unreadable even inside a library's directory.
    private_paths: list[str]


def run_setup_steps(steps: Sequence[SetupStep]) -> None:
    for step in steps:
        step()


def reset_environment() -> None:
    os.environ.clear()
    os.environ.update(SINGLE_THREAD_ENVIRONMENT)
    hide_gpus()


def build_common_setup_steps(limits: Limits, scratch_directory: Path) -> list[SetupStep]:
    return [
        reset_environment,
        partial(enter_scratch_directory, scratch_directory),
        partial(set_resource_limits, limits),
    ]


def build_sandbox_setup_steps(
    readable_paths: Sequence[Path], scratch_directory: Path
) -> list[SetupStep]:
    steps = [exit_with_parent, build_file_sandbox(readable_paths, scratch_directory)]
    if sys.platform == "linux":
        steps.append(build_syscall_filter())
    return steps


def build_container_sandbox_steps(
    readable_paths: Sequence[Path], scratch_directory: Path
) -> list[SetupStep]:
    """Return the steps for a container, whose kernel may lack Landlock or seccomp.

    Only the kernel can cause a fallback. A missing nono_py, pyseccomp or libseccomp raises here.
    """
    import nono_py

    steps = []
    if nono_py.is_supported():
        steps.append(build_file_sandbox(readable_paths, scratch_directory))
    load_filter = build_syscall_filter()

    def load_filter_or_limit_processes() -> None:
        try:
            load_filter()
        except OSError:
            forbid_processes_and_threads()

    return [*steps, switch_to_nobody_user, exit_with_parent, load_filter_or_limit_processes]


def build_grading_setup(policy: SandboxPolicy, scratch_directory: Path) -> SetupStep:
    """Return the function that sets up each of a grader's workers. The slow part is done here."""
    steps = build_common_setup_steps(policy.limits, scratch_directory)
    if policy.mode == "sandbox":
        steps += build_sandbox_setup_steps(
            list_readable_paths(policy.private_paths), scratch_directory
        )
    elif policy.mode == "container":
        os.chown(scratch_directory, NOBODY_ID, NOBODY_ID)
        steps += build_container_sandbox_steps(
            list_readable_paths(policy.private_paths), scratch_directory
        )
    return partial(run_setup_steps, steps)

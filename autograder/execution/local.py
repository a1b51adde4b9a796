"""Launching workers for the learner's commands: in the sandbox, if this system supports it."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from autograder.common.limits import read_learner_limits
from autograder.execution import launchers
from autograder.execution.launchers import Launcher, SetupStep, create_local_launcher, fork_process
from autograder.execution.readable_paths import list_library_and_kit_paths
from autograder.execution.restrictions import set_resource_limits
from autograder.execution.sandbox import (
    build_common_setup_steps,
    build_sandbox_setup_steps,
    run_setup_steps,
)
from autograder.execution.scratch import enter_scratch_directory, set_temporary_directory


@dataclass(frozen=True)
class LocalWorkerEnvironment:
    launcher: Launcher
    # The workers' working directory, or None if they inherit that of this process.
    scratch_directory: Path | None
    is_sandboxed: bool


@contextmanager
def open_local_worker_environment(
    keep_spare: bool = False, always_scratch: bool = False
) -> Iterator[LocalWorkerEnvironment]:
    """Start a launcher. Call this early: a spawned worker imports torch while its parent does.

    `keep_spare` keeps a spawned worker ready. `always_scratch` gives unsandboxed workers a scratch
    directory too.
    """
    with tempfile.TemporaryDirectory(prefix="makemore-") as directory_name:
        scratch_directory = Path(directory_name).resolve()
        enter_sandbox = build_sandbox(scratch_directory)
        # A killed worker cannot remove its temporary files.
        steps: list[SetupStep] = [partial(set_temporary_directory, scratch_directory)]
        if always_scratch:
            steps.append(partial(enter_scratch_directory, scratch_directory))
        if launchers.CAN_FORK:
            steps.append(partial(set_resource_limits, read_learner_limits()))
        set_up = enter_sandbox or partial(run_setup_steps, steps)
        uses_scratch = always_scratch or enter_sandbox is not None
        with closing(create_local_launcher(set_up, keep_spare)) as launcher:
            yield LocalWorkerEnvironment(
                launcher, scratch_directory if uses_scratch else None, enter_sandbox is not None
            )


def build_sandbox(scratch_directory: Path) -> SetupStep | None:
    """Return the function that sandboxes a forked worker, or None if there is no sandbox here."""
    if not launchers.CAN_FORK:
        return None
    steps = build_common_setup_steps(read_learner_limits(), scratch_directory)
    try:
        steps += build_sandbox_setup_steps(list_library_and_kit_paths(), scratch_directory)
    except (ImportError, RuntimeError, OSError):
        return None
    enter_sandbox = partial(run_setup_steps, steps)
    # A kernel may refuse a restriction only when it is applied.
    exit_status = os.waitpid(fork_process(enter_sandbox), 0)[1]
    return enter_sandbox if exit_status == 0 else None

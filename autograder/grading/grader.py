"""A grader process: it tests its sandbox, and then grades one student after another.

It creates the process that workers are forked from before it reads anything secret.
"""

import gc
import os
import sys
from contextlib import suppress
from io import BufferedIOBase
from pathlib import Path

import msgspec

from autograder.common.errors import KitError
from autograder.curriculum.catalog import exclude_drafts, merge_with_builtin_units
from autograder.curriculum.lessons import read_unit
from autograder.execution.executors import Executor, SubprocessExecutor
from autograder.execution.launchers import ForkLauncher, SpawnLauncher, hide_gpus
from autograder.execution.sandbox import SandboxPolicy, build_grading_setup
from autograder.execution.self_test import (
    NETWORK_ESCAPE,
    SelfTestError,
    list_sandbox_escapes,
    verify_worker_training_step,
)
from autograder.grading.jobs import (
    POLICY_FILE,
    GraderSetup,
    GradingJob,
    StartupReport,
    StartupStatus,
    read_message,
    write_message,
)
from autograder.grading.student_grader import StudentGrader
from autograder.judge.evaluator import Evaluator, run_with_evaluator
from autograder.worker.messages import AuditLevel
from autograder.worker.warm_up import warm_up_for_forks, warm_up_worker


def warm_up_fork_server() -> None:
    """Do once what every grader would otherwise repeat."""
    hide_gpus()
    warm_up_for_forks()
    warm_up_worker()
    gc.freeze()


def run_grader() -> None:
    """Serve the requests on stdin, with replies on stdout, in the grader's working directory."""
    hide_gpus()
    requests = os.fdopen(os.dup(0), "rb")
    replies = os.fdopen(os.dup(1), "wb")
    # A print in a course's own check must not end up among the replies.
    os.dup2(2, 1)
    directory = Path.cwd()
    policy = msgspec.json.decode((directory / POLICY_FILE).read_bytes(), type=SandboxPolicy)
    try:
        executor = create_executor(policy, directory / "scratch")
        is_airtight = verify_sandbox(executor, policy, directory)
    except (ImportError, RuntimeError, OSError, SelfTestError) as error:
        write_message(replies, StartupReport(StartupStatus.SANDBOX_UNAVAILABLE, str(error)))
        return
    with suppress(EOFError, BrokenPipeError):
        try:
            require_working_torch(executor)
            serve_jobs(requests, replies, executor, is_airtight)
        except KitError as error:
            write_message(replies, StartupReport(StartupStatus.FAILED, str(error)))


def create_executor(policy: SandboxPolicy, scratch_directory: Path) -> Executor:
    scratch_directory.mkdir()
    audit_level = AuditLevel.FILES if policy.mode == "none" else AuditLevel.NONE
    if sys.platform == "win32":
        if policy.mode != "none":
            raise RuntimeError("Windows has no sandbox that the kit can use")
        return SubprocessExecutor(SpawnLauncher(keep_spare=True), policy.limits, None, audit_level)
    launcher = ForkLauncher(build_grading_setup(policy, scratch_directory))
    return SubprocessExecutor(launcher, policy.limits, scratch_directory, audit_level)


def verify_sandbox(executor: Executor, policy: SandboxPolicy, directory: Path) -> bool:
    """Return whether nothing can leave a worker. Raise SelfTestError if `policy` is not met."""
    if policy.mode == "none":
        return False
    escapes = list_sandbox_escapes(executor, policy.private_paths, directory)
    # A container may lack seccomp. Its network is then the responsibility of its host.
    tolerated_escapes = [NETWORK_ESCAPE] if policy.mode == "container" else []
    violations = [escape for escape in escapes if escape not in tolerated_escapes]
    if violations:
        raise SelfTestError(f"a test program could still {', '.join(violations)}")
    return not escapes


def require_working_torch(executor: Executor) -> None:
    try:
        verify_worker_training_step(executor)
    except SelfTestError as error:
        raise KitError(
            f"torch does not work in this machine's grading processes ({error}), so nothing was "
            "graded. Right answers would lose points here. Reinstall torch, preferably its CPU "
            "build."
        ) from error


def serve_jobs(
    requests: BufferedIOBase, replies: BufferedIOBase, executor: Executor, allow_references: bool
) -> None:
    """Read the setup, and then grade each job. Raise EOFError once `requests` is closed."""
    setup = read_message(requests, GraderSetup)
    course_units = [read_unit(Path(lesson), Path(root)) for lesson, root in setup.course_unit_paths]
    units = exclude_drafts(merge_with_builtin_units(course_units))

    def grade_jobs(evaluator: Evaluator) -> None:
        if unknown_names := evaluator.catalog.list_task_names().difference(setup.task_names):
            name = min(unknown_names)
            raise KitError(f"A check is marked for the task {name!r}, which does not exist.")
        grader = StudentGrader(evaluator, executor, units, setup, allow_references)
        gc.freeze()
        write_message(replies, StartupReport(StartupStatus.READY))
        while True:
            write_message(replies, grader.grade_student(read_message(requests, GradingJob)))

    graded_units = [unit for unit in units if unit.name in setup.unit_keys]
    run_with_evaluator(graded_units, grade_jobs, list(map(Path, setup.hidden_files)))

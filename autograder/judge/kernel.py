"""Evaluating the functions that are defined in a notebook's kernel, and leaving it as it was."""

import os
import random
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, contextmanager

import numpy as np
import torch
from msgspec import structs

from autograder.curriculum.units import Task, Unit
from autograder.execution.executors import InProcessExecutor
from autograder.judge.evaluator import evaluate_tasks
from autograder.judge.model import EvaluationOptions, StudentWork, TraceMode
from autograder.results import ResultRecord
from autograder.submission.attempts import UnitAttempts
from autograder.submission.kernel import (
    Namespace,
    find_imported_tasks,
    list_reachable_globals,
    read_kernel_attempts,
)
from autograder.worker.compiler_bypass import COMPILER_MODULE
from autograder.worker.data_files import DataFiles
from autograder.worker.loading import LoadTimeBudget, ProgramLoader
from autograder.worker.messages import InvokeRequest, LoadRequest, Program, WorkerReply
from autograder.worker.patching import apply_patches


class KernelExecutor(InProcessExecutor):
    """Calls live functions. `task_namespaces` has the globals that hold each task.

    A request's program has only dependencies, which replace the live functions of the same names
    until the next load.
    """

    def __init__(self, task_namespaces: Mapping[str, Namespace]) -> None:
        super().__init__()
        self._task_namespaces = task_namespaces
        self._substitutions = ExitStack()

    def load(self, request: LoadRequest) -> WorkerReply:
        self.unload_all()
        namespace = self._handler.namespace = self._task_namespaces[request.task_name]
        if request.program:
            reachable_globals = list_reachable_globals(request.task_name, namespace)
            for name, program in request.program.dependencies.items():
                reference = self._load_reference(name, program, request)
                self._substitute_function(name, reference, reachable_globals)
        return super().load(structs.replace(request, program=None))

    def invoke(self, request: InvokeRequest) -> WorkerReply:
        reply = super().invoke(request)
        if reply.error and reply.error.origin:
            # To Python a cell is a temporary file, whose name means nothing to a learner.
            reply.error.origin = f"cell of {reply.error.function}"
        return reply

    def unload_all(self) -> None:
        super().unload_all()
        self._substitutions.close()

    def _load_reference(self, name: str, program: Program, request: LoadRequest) -> object:
        loader = ProgramLoader(program, LoadTimeBudget(request.timeout_seconds), request.unit_data)
        self._substitutions.callback(loader.unload)
        with closing(DataFiles(request.unit_data)) as data_files, data_files.make_readable():
            return loader.load()[name]

    def _substitute_function(
        self, name: str, reference: object, variables: Sequence[tuple[str, Namespace]]
    ) -> None:
        """Bind `reference` to each of `variables` that holds the function `name`."""
        for variable, namespace in variables:
            if variable not in namespace:
                continue
            value = namespace[variable]
            if name in (variable, getattr(value, "__name__", "")):
                self._substitutions.callback(namespace.__setitem__, variable, value)
                namespace[variable] = reference


@contextmanager
def preserve_random_state() -> Iterator[None]:
    """Keep a learner's seeded experiment the same, with or without a check before it."""
    with ExitStack() as stack:
        stack.callback(random.setstate, random.getstate())
        stack.callback(np.random.set_state, np.random.get_state())
        stack.callback(torch.set_rng_state, torch.get_rng_state())
        yield


def find_unit_namespaces(
    units: Sequence[Unit], tasks: Sequence[Task], namespace: Namespace
) -> dict[str, Namespace]:
    """Return, by unit, the globals of the kernel or of the module that `tasks` import it from."""
    unit_namespaces = {task.unit: namespace for task in tasks}
    for task in tasks:
        imported_tasks = find_imported_tasks(task.name, namespace, units)
        for unit in units:
            for name in imported_tasks.keys() & unit.task_names:
                unit_namespaces.setdefault(unit.name, imported_tasks[name])
    return unit_namespaces


def evaluate_kernel(
    units: Sequence[Unit],
    tasks: Sequence[Task],
    namespace: Namespace,
    trace: bool = False,
    allow_references: bool = True,
) -> ResultRecord:
    """Evaluate `tasks` as `namespace` defines them. Raise BdbQuit if the user quits a debugger."""
    unit_namespaces = find_unit_namespaces(units, tasks, namespace)
    task_namespaces = {}
    for unit in units:
        for task in unit.tasks:
            task_namespaces[task.name] = unit_namespaces.get(unit.name, namespace)

    def find_attempts(unit: Unit) -> UnitAttempts:
        return read_kernel_attempts(unit, unit_namespaces.get(unit.name, namespace), units)

    options = EvaluationOptions(
        trace_mode=TraceMode.ALWAYS if trace else TraceMode.IF_UNDIAGNOSED,
        # nbgrader runs these cells without a sandbox, where code could send a reference anywhere.
        allow_references=allow_references and "NBGRADER_EXECUTION" not in os.environ,
    )
    with ExitStack() as stack:
        stack.enter_context(preserve_random_state())
        # A kernel's own hook does nothing unless the editor's debugger is on.
        stack.enter_context(apply_patches([(sys, "breakpointhook", sys.__breakpointhook__)]))
        if COMPILER_MODULE in sys.modules:
            # Functions may have been compiled before the check. This call imports the compiler.
            stack.enter_context(torch.compiler.set_stance("force_eager"))
        work = StudentWork(units, find_attempts)
        evaluations = evaluate_tasks(work, tasks, KernelExecutor(task_namespaces), options)
    return ResultRecord(tasks=[evaluation.result for evaluation in evaluations])

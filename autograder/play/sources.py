"""Loading the learner's functions for a play, from a directory or a kernel."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, closing, contextmanager, nullcontext
from functools import cached_property
from pathlib import Path
from typing import Any, Protocol

from autograder.common import paths
from autograder.common.errors import KitError
from autograder.curriculum.catalog import load_learner_units
from autograder.curriculum.units import Unit
from autograder.execution.executors import InProcessExecutor
from autograder.judge.evaluator import evaluate_tasks
from autograder.judge.kernel import evaluate_kernel
from autograder.judge.model import EvaluationOptions, StudentWork
from autograder.judge.syntax_errors import build_syntax_failure
from autograder.play.functions import Functions
from autograder.results import TaskResult
from autograder.submission.candidates import CandidateProgram
from autograder.submission.parsing import ParsedSubmission
from autograder.submission.workspaces import read_workspace
from autograder.worker.data_files import DataFiles, collect_data_files
from autograder.worker.loading import LoadTimeBudget, ProgramLoader
from autograder.worker.messages import Program
from autograder.worker.runtime_patches import apply_runtime_patches

LOAD_TIMEOUT_SECONDS = 60


class FunctionSource(Protocol):
    @property
    def units(self) -> list[Unit]: ...

    @property
    def workspace(self) -> Path | None:
        """The directory in which runs are recorded. The reference answers have none."""

    def list_failing_results(self, unit: Unit) -> list[TaskResult]:
        """List the tasks that do not pass. A play runs the learner's own dependencies."""

    def load_functions(self, unit: Unit, extra: str = "") -> AbstractContextManager[Functions]:
        """Load the unit's tasks or, if `extra` names one, a function that is not a task."""


class KernelFunctionSource:
    def __init__(self, namespace: dict[str, Any]) -> None:
        self._namespace = namespace
        self.workspace = Path.cwd()

    @cached_property
    def units(self) -> list[Unit]:
        return load_learner_units(Path())

    def list_failing_results(self, unit: Unit) -> list[TaskResult]:
        record = evaluate_kernel(self.units, unit.tasks, self._namespace, allow_references=False)
        return [result for result in record.tasks if not result.passed]

    def load_functions(self, unit: Unit, extra: str = "") -> AbstractContextManager[Functions]:
        return nullcontext(Functions(self._namespace))


class DirectoryFunctionSource:
    def __init__(self, directory: Path) -> None:
        self.workspace = None if directory.resolve() == paths.SOLUTIONS.resolve() else directory
        self.units = load_learner_units(directory)
        self._submission = ParsedSubmission(read_workspace(directory), self.units)
        self._evaluated_candidates: dict[str, CandidateProgram | None] = {}

    def list_failing_results(self, unit: Unit) -> list[TaskResult]:
        if self.workspace is None:
            return []
        work = StudentWork(self.units, self._submission.find_attempts)
        options = EvaluationOptions(allow_references=False)
        unfinished_results = []
        for evaluation in evaluate_tasks(work, unit.tasks, InProcessExecutor(), options):
            self._evaluated_candidates[evaluation.result.task] = evaluation.candidate
            if not evaluation.result.passed:
                unfinished_results.append(evaluation.result)
        return unfinished_results

    @contextmanager
    def load_functions(self, unit: Unit, extra: str = "") -> Iterator[Functions]:
        program = self._find_function(unit, extra) if extra else self._combine_tasks(unit)
        files = collect_data_files(program, unit.data)
        loader = ProgramLoader(program, LoadTimeBudget(LOAD_TIMEOUT_SECONDS), files)
        try:
            with (
                Functions({}).suppress_output(),
                apply_runtime_patches(),
                closing(DataFiles(files)) as data_files,
                data_files.make_readable(),
            ):
                namespace = loader.load()
            yield Functions(namespace, loader.failures)
        finally:
            loader.unload()

    def _combine_tasks(self, unit: Unit) -> Program:
        """Return a program that defines each task by the candidate that passed."""
        programs = {}
        for name, attempt in self._submission.find_attempts(unit).items():
            if attempt.candidates:
                candidate = self._evaluated_candidates.get(name) or attempt.candidates[0]
                if candidate.program:
                    programs[name] = candidate.program
        return Program([], dependencies=programs)

    def _find_function(self, unit: Unit, name: str) -> Program:
        candidates = self._submission.find_non_task_function_attempt(unit, name).candidates
        candidate = candidates[0] if candidates else CandidateProgram()
        if region := candidate.syntax_error:
            evidence = build_syntax_failure(region).evidence
            raise KitError(f"{region.location} cannot be parsed.\n{evidence}")
        return candidate.program or Program([])

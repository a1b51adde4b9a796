"""Sample answers, which show that a unit's checks pass right work and name wrong work.

A cell is headed `# %% right`, `# %% wrong MISTAKE-ID`, or `# %% wrong` for an answer that must fail
with no cause claimed. It answers the last task that it defines, and replaces that task in the
lesson, so it has the unit's imports and right answers to the other tasks.
"""

import re
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from autograder.assertions.mistakes import TIME_LIMIT
from autograder.common.errors import KitError
from autograder.common.limits import Limits
from autograder.curriculum.notebooks import build_code_cell, serialize_notebook
from autograder.curriculum.percent import split_cells
from autograder.curriculum.units import Unit
from autograder.execution.executors import InProcessExecutor
from autograder.judge.evaluator import Evaluator
from autograder.judge.model import PUBLIC_SEED, EvaluationOptions, StudentWork
from autograder.results import TaskResult
from autograder.submission.files import SubmissionFiles
from autograder.submission.parsing import ParsedSubmission

DEFINED = re.compile(r"^(?:def|class) (\w+)", re.MULTILINE)
# Long enough for a wrong answer to fail its checks. An infinite loop times out quickly.
SHORT_LIMITS = Limits(cpu_seconds=1.5)


@dataclass(frozen=True)
class Sample:
    unit: Unit
    task: str
    name: str
    source: str
    right: bool
    mistake: str | None = None

    def parse_work(self) -> StudentWork:
        """Parse the lesson with this answer in it. As notebook cells, its code is parsed once."""
        cells = {cell.body: cell.body for cell in self.unit.cells if not cell.is_markdown}
        defined_names = DEFINED.findall(self.source)
        for task in self.unit.tasks:
            if task.name in defined_names:
                cells[task.source] = self.source if task.name == self.task else ""
        notebook = serialize_notebook(list(map(build_code_cell, cells.values())))
        files = SubmissionFiles({f"{self.unit.name}.ipynb": notebook.encode()})
        return StudentWork([self.unit], cache(ParsedSubmission(files, [self.unit]).find_attempts))

    def evaluate(
        self,
        evaluator: Evaluator,
        work: StudentWork,
        seed: int = PUBLIC_SEED,
        hidden_seed: int | None = None,
        limits: Limits | None = None,
    ) -> TaskResult:
        """Return the result under `limits`, or by default under those of a course."""
        # A wrong sample may loop forever, so it gets a short timeout first.
        all_limits = [Limits()] if self.right else [SHORT_LIMITS, Limits()]
        tasks = [self.unit.get_task(self.task)]
        options = EvaluationOptions(seed, hidden_seed)
        for current_limits in [limits] if limits else all_limits:
            executor = InProcessExecutor(limits=current_limits)
            result = evaluator.evaluate(work, tasks, executor, options)[0].result
            if result.mistake != TIME_LIMIT.id or self.matches_result(result):
                break
        return result

    def matches_result(self, result: TaskResult) -> bool:
        expected = ("passed", None) if self.right else ("failed", self.mistake)
        return (result.status, result.mistake) == expected


def list_reference_samples(unit: Unit) -> list[Sample]:
    return [Sample(unit, task.name, f"{task.name}-reference", "", True) for task in unit.tasks]


def read_samples(unit: Unit, directory: Path) -> list[Sample]:
    path, tasks = directory / unit.path.name, {task.name for task in unit.tasks}
    cells = split_cells(path.read_text("utf-8-sig", "replace") if path.exists() else "")
    samples = []
    for number, cell in ((n, cell) for n, cell in enumerate(cells, 1) if cell.header):
        kind, mistake, *_ = [*cell.header.split(), ""]
        answered = [name for name in DEFINED.findall(cell.body) if name in tasks]
        if kind not in ("right", "wrong") or not answered:
            raise KitError(
                f"{path}, cell {number}: a sample answer starts with `# %% right` or "
                f"`# %% wrong MISTAKE-ID`, and defines a task of {unit.name}."
            )
        name = f"{answered[-1]}-{number}-{mistake or kind}"
        samples.append(
            Sample(unit, answered[-1], name, cell.body, kind == "right", mistake or None)
        )
    return samples

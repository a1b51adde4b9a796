"""The data model. A unit is a lesson file, and a directory with its checks, data and play."""

import ast
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

from autograder.common import paths
from autograder.curriculum.percent import HINTS, REASONING, TRY_IT, Cell, parse_numbered_list
from autograder.curriculum.signatures import Signature, extract_signatures, parse_statements
from autograder.curriculum.unit_files import (
    decode_python_files,
    list_files_recursively,
    read_referenced_shared_files,
)

# The prefix of the nbgrader grade id of a task's check cell.
CHECK_PREFIX = "check_"


@dataclass(frozen=True)
class Task:
    """A function or a class to implement, or a question with a written answer."""

    name: str
    unit: str
    points: float
    hints: tuple[str, ...]
    source: str
    is_question: bool = False
    # The explanation that is shown with the reference solution.
    reasoning: str = ""

    @property
    def _definition(self) -> ast.stmt | None:
        if self.is_question or not self.source:
            return None
        return parse_statements(self.source)[0]

    @property
    def is_class(self) -> bool:
        return isinstance(self._definition, ast.ClassDef)

    @property
    def is_module(self) -> bool:
        """Whether the task is a subclass of `nn.Module`."""
        definition = self._definition
        if not isinstance(definition, ast.ClassDef):
            return False
        return any(ast.unparse(base).endswith("Module") for base in definition.bases)

    @property
    def parameters(self) -> tuple[str, ...]:
        """The names of the positional parameters of the function or the constructor."""
        return self.get_signature().positional

    def get_signature(self, method: str = "") -> Signature:
        """Return the signature of `method`, or by default of the function or the constructor."""
        return extract_signatures(self._definition).get(method or "__init__", Signature())


@dataclass(frozen=True)
class Unit:
    """The lesson at `path`, whose checks are in the directory `root`.

    An invalid unit is a draft: `problem` is the error message, and it has no tasks or questions.
    """

    name: str
    title: str
    path: Path
    root: Path
    cells: tuple[Cell, ...] = field(compare=False)
    tasks: tuple[Task, ...] = ()
    questions: tuple[Task, ...] = ()
    problem: str = ""

    @property
    def number(self) -> str:
        """The first integer in the name, without leading zeros, or "" if there is none."""
        match = re.search(r"\d+", self.name)
        return str(int(match[0])) if match else ""

    @property
    def sort_key(self) -> tuple[float, str]:
        """The key for course order, in which units without a number come last."""
        return float(self.number or "inf"), self.name

    @property
    def is_builtin(self) -> bool:
        return self.root == paths.CHECKS

    @property
    def directory(self) -> Path:
        return self.root / self.name

    @property
    def play(self) -> Path:
        """The path of the play script, which may not exist."""
        return self.directory / "play.py"

    @property
    def text(self) -> str:
        """The bodies of all cells, including the solutions."""
        return "\n".join(cell.body for cell in self.cells)

    @cached_property
    def public_cells(self) -> tuple[Cell, ...]:
        """The cells without marked regions or reasoning: the source of all output for students."""
        if self.problem:
            return ()
        return tuple(cell.redact() for cell in self.cells if not cell.has_tag(REASONING))

    @cached_property
    def setup(self) -> str:
        """The imports and constants as students get them. References use `cells` instead."""
        bodies = []
        for cell in self.public_cells:
            if not cell.is_markdown and cell.points is None and not cell.has_tag(TRY_IT):
                bodies.append(cell.body)
        return "\n".join(bodies)

    @property
    def graded_tasks(self) -> tuple[Task, ...]:
        """The tasks, followed by the questions."""
        return (*self.tasks, *self.questions)

    @property
    def ungraded_exercises(self) -> list[Task]:
        """The exercises that have hints but no checks."""
        challenges = []
        for cell in self.public_cells:
            if cell.has_tag(HINTS) and cell.name:
                hints = parse_numbered_list(cell.markdown)
                challenges.append(Task(cell.name, self.name, points=0, hints=hints, source=""))
        return challenges

    @property
    def task_names(self) -> list[str]:
        """The names in `graded`. For a draft, those of all top-level functions and classes."""
        if self.problem:
            return re.findall(r"^(?:def|class) (\w+)", self.text, re.MULTILINE)
        return [task.name for task in self.graded_tasks]

    @property
    def check_paths(self) -> list[Path]:
        """The paths of the check files, in the order of the tasks that they are named after.

        A minimal unit has the single file `test_NAME.py` in `root`, instead of a directory.
        """
        task_indexes = {}
        for index, task in enumerate(self.tasks):
            task_indexes["test" + task.name.lower().replace("_", "")] = index

        def get_task_index(path: Path) -> int:
            return task_indexes.get(path.stem.lower().replace("_", ""), -1)

        check_paths = list(self.root.glob(f"test_{self.name}.py"))
        check_paths += sorted(self.directory.glob("test_*.py"))
        return sorted(check_paths, key=get_task_index)

    @cached_property
    def data(self) -> dict[str, bytes]:
        """The data files of the unit that the lesson names, which student code may open."""
        lesson_text = self.text
        data_files = {}
        for name in list_files_recursively(self.directory):
            if not name.endswith(".py") and Path(name).name in lesson_text:
                data_files[name] = (self.directory / name).read_bytes()
        return data_files

    def read_files(self) -> dict[str, bytes]:
        """Read all files that students get with the unit, keyed by their path below `root`.

        A shared file in `root` may be private, so it is included only if the unit refers to it.
        """
        files = {}
        for path in self.root.glob(f"test_{self.name}.py"):
            files[path.name] = path.read_bytes()
        for name in list_files_recursively(self.directory):
            files[f"{self.name}/{name}"] = (self.directory / name).read_bytes()
        if not self.is_builtin:
            texts = [self.text, *decode_python_files(files)]
            files |= read_referenced_shared_files(self.root, texts)
        return files

    def get_task(self, name: str) -> Task:
        """Return the task or question called `name`."""
        return next(task for task in self.graded_tasks if task.name == name)

    def with_points(self, points: Mapping[str, float]) -> "Unit":
        """Return a copy in which each task or question named in `points` has that value."""

        def override_points(tasks: Iterable[Task]) -> tuple[Task, ...]:
            return tuple(replace(task, points=points.get(task.name, task.points)) for task in tasks)

        return replace(
            self, tasks=override_points(self.tasks), questions=override_points(self.questions)
        )

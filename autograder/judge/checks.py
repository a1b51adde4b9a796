"""Collecting a unit's checks in a pytest session, and running each any number of times."""

import bdb
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from types import ModuleType

import pytest

from autograder.assertions.draw import Draw
from autograder.assertions.student import Student
from autograder.assertions.task_rules import TASK_MARKER_DESCRIPTION, TaskRules, get_task_rules
from autograder.common import paths
from autograder.common.errors import KitError
from autograder.curriculum.importing import CourseModuleImporter
from autograder.curriculum.units import Unit

# These end a whole run, and not one check.
INTERRUPTIONS = (KeyboardInterrupt, bdb.BdbQuit, pytest.exit.Exception)
STUDENT_KEY = pytest.StashKey[Student]()
DRAW_ARGUMENTS_KEY = pytest.StashKey[tuple[int, str]]()


@dataclass(frozen=True, eq=False)
class Check:
    item: pytest.Function
    rules: TaskRules
    # With the seed, this determines the check's random inputs.
    stream_name: str

    @property
    def uses_seed(self) -> bool:
        return "draw" in self.item.fixturenames

    @property
    def is_builtin(self) -> bool:
        return self.item.path.parent.parent == paths.CHECKS


class CheckFixtures:
    """The pytest plug-in that defines the `task` marker and the fixtures of a check."""

    def pytest_configure(self, config: pytest.Config) -> None:
        config.addinivalue_line("markers", TASK_MARKER_DESCRIPTION)

    @pytest.fixture
    def student(self, request: pytest.FixtureRequest) -> Student:
        student: Student = request.node.stash[STUDENT_KEY]
        return student

    @pytest.fixture
    def draw(self, request: pytest.FixtureRequest) -> Draw:
        return Draw(*request.node.stash[DRAW_ARGUMENTS_KEY])


class CheckModule(pytest.Module):
    """A file of checks that the kit imports itself, so that two units' modules may share a name."""

    import_module: Callable[[], ModuleType]

    def _getobj(self) -> ModuleType:
        return self.import_module()


def collect_items(node: pytest.Item | pytest.Collector) -> Iterator[pytest.Function]:
    if isinstance(node, pytest.Function):
        yield node
    elif isinstance(node, pytest.Collector):
        for child in node.collect():
            yield from collect_items(child)


def get_check_id(item: pytest.Item) -> str:
    """Return the name of a check within its file, after that of its class if it has one."""
    return item.nodeid.partition("::")[2]


class CheckCatalog:
    """The checks by task. A unit's are collected when they are first needed.

    `session` must have the CheckFixtures plug-in.
    """

    def __init__(
        self,
        session: pytest.Session,
        importer: CourseModuleImporter,
        hidden_files: Sequence[Path] = (),
    ) -> None:
        self.importer = importer
        self._session = session
        self._collected_units: set[str] = set()
        self._public_checks: dict[str, list[Check]] = {}
        self._hidden_checks: dict[str, list[Check]] = {}
        for path in hidden_files:
            self._collect_file(path, None)

    def collect_unit(self, unit: Unit) -> None:
        """Collect the checks of `unit`, unless that is done. Raise KitError if they are invalid."""
        if unit.name not in self._collected_units:
            self._collected_units.add(unit.name)
            for path in unit.check_paths:
                self._collect_file(path, unit)

    def list_task_names(self) -> set[str]:
        """List the tasks that the checks collected so far belong to."""
        return {*self._public_checks, *self._hidden_checks}

    def list_public_checks(self, unit: Unit, task_name: str) -> list[Check]:
        self.collect_unit(unit)
        return self._public_checks.get(task_name, [])

    def list_hidden_checks(self, task_name: str) -> list[Check]:
        return self._hidden_checks.get(task_name, [])

    def _collect_file(self, path: Path, unit: Unit | None) -> None:
        """Collect a file of `unit`, or a hidden file if `unit` is None."""
        collector: CheckModule = CheckModule.from_parent(
            self._session, path=path, nodeid=f"checks{path.as_posix()}"
        )
        collector.import_module = partial(self._import_file, path, unit)
        try:
            items = list(collect_items(collector))
        except (Exception, pytest.fail.Exception, pytest.skip.Exception) as error:
            raise KitError(f"{path} cannot be loaded: {type(error).__name__}: {error}") from error
        checks_by_task = self._public_checks if unit else self._hidden_checks
        for item in items:
            rules = get_task_rules(item)
            if rules is None:
                raise KitError(f"{path}: {item.name} has no `task(...)` marker.")
            stream_name = get_check_id(item)
            if unit and item.cls is None and path.parent == unit.directory:
                # test_my_task.py draws as a class TestMyTask does, so a move keeps the inputs.
                stream_name = f"{path.stem.title().replace('_', '')}::{stream_name}"
            checks_by_task.setdefault(rules.name, []).append(Check(item, rules, stream_name))

    def _import_file(self, path: Path, unit: Unit | None) -> ModuleType:
        if unit:
            return self.importer.import_unit_file(unit, path)
        directories = [path.parent, path.parent.with_name(paths.CHECKS.name), paths.CHECKS]
        return self.importer.import_module(path.stem, directories)


def run_check(check: Check, student: Student, seed: int) -> BaseException | None:
    """Run `check` with its fixtures, and return the exception that it raised, if any.

    pytest makes no report of it, since rendering one takes longer than most checks do.
    """
    item = check.item
    item.stash[STUDENT_KEY] = student
    item.stash[DRAW_ARGUMENTS_KEY] = seed, check.stream_name
    # An item caches the values of its fixtures, and pytest has no public way to clear them.
    item._initrequest()
    try:
        try:
            item.ihook.pytest_runtest_setup(item=item)
            item.ihook.pytest_runtest_call(item=item)
        finally:
            item.ihook.pytest_runtest_teardown(item=item, nextitem=None)
    except pytest.fail.Exception as error:
        return AssertionError(error)
    except INTERRUPTIONS:
        raise
    except (Exception, SystemExit, pytest.skip.Exception) as error:
        return error
    finally:
        del item.stash[STUDENT_KEY]
        item.funcargs.clear()
    return None

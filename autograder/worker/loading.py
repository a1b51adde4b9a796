"""Running a program's statements in a namespace of its own. This module does not import torch."""

import __future__

import builtins
import itertools
import linecache
import os
import sys
import time
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import chdir, contextmanager
from functools import lru_cache
from types import CodeType, ModuleType
from typing import Any
from unittest import mock

from autograder.common import paths
from autograder.common.storage import create_temporary_directory
from autograder.worker.messages import STUDENT_MODULE_MARKER, Program, SourceStatement
from autograder.worker.timeouts import TimeLimit, enforce_timeout

# An exception from the import of a library gets this attribute, set to the library's name.
FAILED_PACKAGE_ATTRIBUTE = "failed_package"
# All statements of one load together get this many times the timeout of one.
TOTAL_TIMEOUT_FACTOR = 2
# The fraction of the timeout that a statement gets once the total is used up.
MINIMUM_TIMEOUT_FRACTION = 1 / 50
PACKAGE_NUMBERS = itertools.count()


class LoadTimeBudget:
    """The CPU time of one load. After one statement times out, the rest get only the minimum.

    `low_priority_statements` always get the minimum, and their timeouts leave the budget intact.
    """

    def __init__(
        self, timeout_seconds: float, low_priority_statements: Collection[str] = ()
    ) -> None:
        self.timed_out_statements: set[str] = set()
        self._low_priority_statements = set(low_priority_statements)
        self._timeout_seconds = timeout_seconds
        self._remaining_seconds = TOTAL_TIMEOUT_FACTOR * timeout_seconds

    @contextmanager
    def enforce_statement_timeout(self, statement: SourceStatement) -> Iterator[None]:
        """Raise TimeLimit in the block when the time that is left for `statement` has passed."""
        is_low_priority = statement.statement_id in self._low_priority_statements
        seconds = self._timeout_seconds * MINIMUM_TIMEOUT_FRACTION
        if not is_low_priority:
            seconds = max(seconds, min(self._timeout_seconds, self._remaining_seconds))
        start_time = time.process_time()
        try:
            with enforce_timeout(seconds):
                yield
        except TimeLimit:
            if not is_low_priority:
                self._remaining_seconds = 0
            self._low_priority_statements.add(statement.statement_id)
            self.timed_out_statements.add(statement.statement_id)
            raise
        finally:
            self._remaining_seconds -= time.process_time() - start_time


class ProgramLoader:
    """Runs a program as a notebook is run from the top, but continues after a failed statement.

    It imports the student's helper modules from memory, and shares them with no other program.
    """

    def __init__(
        self,
        program: Program,
        budget: LoadTimeBudget,
        data_files: Mapping[str, bytes] | None = None,
    ) -> None:
        # By name, the exception of a statement that would have bound it.
        self.failures: dict[str, BaseException] = {}
        self._program = program
        self._budget = budget
        self._data_files = data_files or {}
        self._package_name = f"student_work_{next(PACKAGE_NUMBERS)}"
        self._modules: dict[str, ModuleType] = {}
        self._dependency_loaders: list[ProgramLoader] = []
        self._dependency_namespaces: dict[str, dict[str, Any]] = {}
        self._builtins: dict[str, Any] = {}

    def load(self) -> dict[str, Any]:
        """Run the program, and return its globals."""
        # IPython offers `display` without an import.
        self._builtins = vars(builtins) | {"__import__": self._import_module, "display": print}
        program = self._program
        module = self._create_module("__main__")
        if program.is_script:
            with run_as_script(module, {**self._data_files, **program.files}):
                self._run_statements(program.statements, module)
        else:
            self._run_statements(program.statements, module)
        for name, dependency in program.dependencies.items():
            self._bind_dependency(name, dependency, module)
        return vars(module)

    def unload(self) -> None:
        """Remove the program from `sys.modules` and from the cache of source lines."""
        for loader in self._dependency_loaders:
            loader.unload()
        for statement in self._program.list_all_statements():
            linecache.cache.pop(statement.origin, None)
        for name in self._modules:
            sys.modules.pop(f"{self._package_name}.{name}", None)

    def _bind_dependency(self, name: str, program: Program, module: ModuleType) -> None:
        """Bind `name` from `program`, which is loaded once, so that a class has one identity."""
        if name not in self._dependency_namespaces:
            loader = ProgramLoader(program, self._budget, self._data_files)
            self._dependency_loaders.append(loader)
            self._dependency_namespaces[name] = loader.load()
        namespace = self._dependency_namespaces[name]
        if name in namespace:
            setattr(module, name, namespace[name])

    def _run_statements(self, statements: Sequence[SourceStatement], module: ModuleType) -> None:
        for statement in statements:
            if statement.substitute:
                self._bind_dependency(statement.binds[0], statement.substitute, module)
                continue
            try:
                if statement.is_import:
                    # An interrupted library stays broken. A helper's own statements are timed.
                    execute_statement(statement, vars(module))
                else:
                    with self._budget.enforce_statement_timeout(statement):
                        execute_statement(statement, vars(module))
            except KeyboardInterrupt:
                raise
            except BaseException as error:
                self.failures.update(dict.fromkeys(statement.binds, error))

    def _create_module(self, name: str) -> ModuleType:
        module = ModuleType(f"{self._package_name}.{name}")
        vars(module).update({STUDENT_MODULE_MARKER: True, "__builtins__": self._builtins})
        self._modules[name] = module
        # Dataclasses, among others, look up a class's module there.
        sys.modules[module.__name__] = module
        return module

    def _import_module(
        self, name: str, globals: Any = None, locals: Any = None, fromlist: Any = (), level: int = 0
    ) -> ModuleType:
        """Replace `__import__`. A relative import is resolved by its name alone."""
        if not level and not self._is_helper_module(name):
            return import_library(name, fromlist)
        module = self._load_helper_module(name)
        if not fromlist:
            return self._load_helper_module(name.partition(".")[0])
        for attribute in fromlist:
            submodule_name = f"{name}.{attribute}".lstrip(".")
            if self._is_helper_module(submodule_name):
                self._load_helper_module(submodule_name)
        return module

    def _is_helper_module(self, name: str) -> bool:
        """Return whether `name` is a helper module, or a package that contains one."""
        return any(f"{helper}.".startswith(f"{name}.") for helper in self._program.modules)

    def _load_helper_module(self, name: str) -> ModuleType:
        """Return the helper module `name`. The empty name is the package of all of them."""
        parent = None
        parent_name, _, attribute = name.rpartition(".")
        if name:
            if not self._is_helper_module(name):
                raise ModuleNotFoundError(f"No module named {name!r}", name=name)
            parent = self._load_helper_module(parent_name)
        if name not in self._modules:
            module = self._create_module(name)
            if parent:
                setattr(parent, attribute, module)
            self._run_statements(self._program.modules.get(name, []), module)
        return self._modules[name]


def import_library(name: str, fromlist: Any) -> ModuleType:
    """Import `name`, and mark the exception if its package is missing or broken."""
    package = name.partition(".")[0]
    if package == paths.SOLUTIONS.name:
        # A clone has the solutions on its import path, and no grader does.
        raise ModuleNotFoundError(f"No module named {package!r}", name=package)
    try:
        return builtins.__import__(name, fromlist=fromlist)
    except Exception as error:
        is_submodule = isinstance(error, ImportError) and str(error.name).startswith(f"{package}.")
        if not is_submodule:
            setattr(error, FAILED_PACKAGE_ATTRIBUTE, package)
        raise


@contextmanager
def run_as_script(module: ModuleType, files: Mapping[str, str | bytes]) -> Iterator[None]:
    """Make `module` the main module, in a temporary directory that holds `files`.

    Scratch cells run here, so they must neither open windows nor overwrite the learner's files.
    """
    module.__name__ = "__main__"
    # The candidate program before this one ran without `get_ipython`.
    vars(module).update(get_ipython=mock.MagicMock, __file__="work.py")
    previous_main = sys.modules["__main__"]
    with (
        create_temporary_directory(files) as directory,
        chdir(directory),
        mock.patch.dict(os.environ, MPLBACKEND="agg"),
        mock.patch.object(sys, "path", [*sys.path, directory]),
    ):
        sys.modules["__main__"] = module
        try:
            yield
        finally:
            sys.modules["__main__"] = previous_main


def execute_statement(statement: SourceStatement, namespace: dict[str, Any]) -> None:
    namespace.setdefault("__file__", statement.origin)
    cache_source_lines(statement)
    padded_source = "\n" * (statement.line - 1) + statement.source
    exec(compile_source(padded_source, statement.origin), namespace)


@lru_cache(maxsize=512)
def compile_source(source: str, origin: str) -> CodeType:
    """Compile with annotations deferred, as Python does from 3.14."""
    flags = 0
    if sys.version_info < (3, 14):
        flags = __future__.annotations.compiler_flag
    code: CodeType = compile(source, origin, "exec", flags, dont_inherit=True)
    return code


def cache_source_lines(statement: SourceStatement) -> None:
    """Add the statement to `linecache`, since tracebacks and debuggers cannot open its origin."""
    entry: Any = linecache.cache.get(statement.origin, ())
    lines = entry[2] if len(entry) == 4 else []
    new_lines = [f"{line}\n" for line in statement.source.split("\n")]
    start = statement.line - 1
    lines += ["\n"] * (start - len(lines))
    lines[start : start + len(new_lines)] = new_lines
    linecache.cache[statement.origin] = (0, None, lines, statement.origin)

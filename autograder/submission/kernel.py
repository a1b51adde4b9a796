"""Attempts that already exist as functions or classes in a notebook's kernel."""

import inspect
import linecache
import re
from collections.abc import Sequence
from pathlib import Path
from types import FunctionType, ModuleType
from typing import Any

from autograder.common.bytecode import list_global_reads
from autograder.curriculum.units import Task, Unit
from autograder.submission.attempts import (
    TaskAttempt,
    UnitAttempts,
    is_named_after_unit,
    is_unmodified_stub,
)
from autograder.submission.candidates import CandidateProgram, parse_setup_code
from autograder.submission.names import is_constant_name
from autograder.submission.splitting import parse_code
from autograder.submission.statements import Statement
from autograder.worker.messages import STUDENT_MODULE_MARKER

Namespace = dict[str, Any]
RUN_CELLS_ABOVE = (
    "Run all the cells above this one (in JupyterLab: Run > Run All Above Selected Cell)."
)


def read_kernel_attempts(
    unit: Unit, namespace: Namespace, units: Sequence[Unit] = ()
) -> UnitAttempts:
    return {task.name: _read_attempt(task, unit, namespace, units) for task in unit.tasks}


def _read_attempt(
    task: Task, unit: Unit, namespace: Namespace, units: Sequence[Unit]
) -> TaskAttempt:
    name = task.name
    if failed_attempt := _find_failed_redefinition(name, namespace):
        return failed_attempt
    setup_names = set(parse_setup_code(unit.setup).bindings_by_name)
    has_setup_run = setup_names <= namespace.keys()
    if name not in namespace:
        advice = "Run its cell first." if has_setup_run else RUN_CELLS_ABOVE
        explanation = f"{name} has not run in this kernel yet. {advice}"
        return TaskAttempt(explanation=explanation, not_run=True)
    definition = _find_definition(name, namespace[name])
    if definition and definition.is_stub:
        return TaskAttempt()
    read_names = set()
    for read_name, scope in list_reachable_globals(name, namespace):
        if scope is namespace and read_name != name:
            read_names.add(read_name)
    # From Python 3.14, `def f(x: Tensor)` succeeds even if the setup cell has not run.
    undefined_names = (read_names & {*setup_names, *unit.task_names}) - namespace.keys()
    if undefined_names and not has_setup_run:
        explanation = f"{name} uses {min(undefined_names)}, which is not defined. {RUN_CELLS_ABOVE}"
        return TaskAttempt(explanation=explanation, not_run=True)
    candidate = CandidateProgram(
        is_intended=not (definition and is_unmodified_stub(definition, task)),
        calls=[other_task.name for other_task in unit.tasks if other_task.name in read_names],
    )
    for imported_name in find_imported_tasks(name, namespace, units):
        if imported_name != name:
            candidate.imports[imported_name] = [""]
    for read_name in sorted((read_names - setup_names) & namespace.keys()):
        value = namespace[read_name]
        if not (callable(value) or isinstance(value, ModuleType) or is_constant_name(read_name)):
            candidate.global_data.append(read_name)
    return TaskAttempt([candidate])


def _find_failed_redefinition(name: str, namespace: Namespace) -> TaskAttempt | None:
    """Return an attempt if, by IPython's history, the last cell meant to define `name` failed."""
    defining_cell = _get_cell_source(namespace.get(name)).strip()
    history = [cell.strip() for cell in namespace.get("_ih", [])]
    if name in namespace and not (defining_cell and defining_cell in history):
        return None
    for cell in reversed(history):
        if defining_cell and cell == defining_cell:
            return None
        if not re.search(rf"(def|class) +{name}", cell):
            continue
        parsed = parse_code(cell, f"cell of {name}")
        errors = parsed.syntax_errors
        has_definition = any(
            getattr(statement.node, "name", "") == name for statement in parsed.statements
        )
        if errors and (has_definition or any(name in region.binds for region in errors)):
            return TaskAttempt([CandidateProgram(errors[0].location, None, errors[0])])
        if has_definition and defining_cell:
            explanation = (
                f"The cell of {name} stopped at an error when it last ran, so this kernel still "
                "has the version from before. Fix that error, and run the cell again."
            )
            return TaskAttempt(explanation=explanation, not_run=True)
        if has_definition:
            return None
    return None


def _list_functions(value: object) -> list[FunctionType]:
    """List a function itself, or a class's methods with the inherited ones last."""
    members = [value]
    if inspect.isclass(value):
        for base in value.__mro__:
            members += vars(base).values()
    functions = []
    for member in members:
        if isinstance(member, FunctionType):
            unwrapped = inspect.unwrap(member)
            if isinstance(unwrapped, FunctionType):
                functions.append(unwrapped)
    return functions


def _get_cell_source(value: object) -> str:
    """Return the cell that defined `value`. Python keeps it for methods, but not for a class."""
    functions = _list_functions(value)
    if not functions:
        return ""
    return "".join(linecache.getlines(functions[0].__code__.co_filename))


def _find_definition(name: str, value: object) -> Statement | None:
    functions = _list_functions(value)
    if not functions or functions[0].__qualname__.partition(".")[0] != name:
        return None
    first_line = functions[0].__code__.co_firstlineno
    for statement in reversed(parse_code(_get_cell_source(value), "").statements):
        if statement.line <= first_line and name in statement.defined_names:
            return statement
    return None


def list_reachable_globals(name: str, namespace: Namespace) -> list[tuple[str, Namespace]]:
    """List each global that `name` reads, also through the learner's functions, with its scope."""
    pending = [(name, namespace)]
    reached: dict[tuple[str, int], tuple[str, Namespace]] = {}
    while pending:
        current_name, scope = pending.pop()
        if (current_name, id(scope)) in reached:
            continue
        reached[current_name, id(scope)] = current_name, scope
        for function in _list_functions(scope.get(current_name)):
            if function.__globals__ is namespace or _is_learner_module(function.__globals__):
                pending += _list_direct_globals(function)
    return list(reached.values())


def _list_direct_globals(function: FunctionType) -> list[tuple[str, Namespace]]:
    """List the globals that `function` reads, and the names it may take from a learner's module."""
    scope = function.__globals__
    read_names = list_global_reads(function.__code__)
    reads = [(name, scope) for name in read_names]
    for value in map(scope.get, read_names):
        if isinstance(value, ModuleType) and _is_learner_module(vars(value)):
            reads += [(name, vars(value)) for name in function.__code__.co_names]
    return reads


def _is_learner_module(scope: Namespace) -> bool:
    """Return whether `scope` is of a module beside the notebook, or of an imported notebook."""
    if STUDENT_MODULE_MARKER in scope:
        return True
    file = scope.get("__file__") or getattr(scope.get("__spec__"), "origin", None)
    return isinstance(file, str) and Path(file).parent.resolve() == Path.cwd()


def find_imported_tasks(
    name: str, namespace: Namespace, units: Sequence[Unit]
) -> dict[str, Namespace]:
    """Return the tasks that `name` takes from other units' files, each with its globals there."""
    scopes_by_task = {}
    for read_name, scope in list_reachable_globals(name, namespace):
        functions = _list_functions(scope.get(read_name))
        if not functions or functions[0].__globals__ is namespace:
            continue
        path = functions[0].__code__.co_filename.partition(",")[0]
        task_name = functions[0].__qualname__.partition(".")[0]
        if any(
            task_name in unit.task_names and is_named_after_unit(path, unit.name) for unit in units
        ):
            scopes_by_task[task_name] = functions[0].__globals__
    return scopes_by_task

"""Imports go in one direction."""

import ast
import graphlib
import re
import subprocess
import sys
from collections import Counter
from functools import cache

import pytest

from autograder.common import paths

# A layer may import only those that are listed before it. Top-level modules are layers too.
LAYERS = [
    *("__init__", "common", "curriculum", "results", "worker", "submission", "execution"),
    *("assertions", "judge", "learner", "play", "quiz", "authoring", "data", "notebook", "grading"),
    *("lms", "scoring", "course", "nbgrader_backend", "reports", "pipeline", "bundles", "cli"),
    "__main__",
]
# Users' configuration files import this module, so it is an entry point like those in `cli`.
ENTRY_POINTS = {"autograder.course.plugin"}


def get_module_name(path):
    parts = path.relative_to(paths.PACKAGE.parent).with_suffix("").parts
    return ".".join(parts).removesuffix(".__init__")


def get_layer(module_name):
    return [*module_name.split("."), "__init__"][1]


MODULE_PATHS = {
    get_module_name(path): path
    for path in paths.PACKAGE.rglob("*.py")
    if not path.is_relative_to(paths.CHECKS)
}


@cache
def parse_module(module_name):
    return ast.parse(MODULE_PATHS[module_name].read_bytes())


@cache
def list_imports(module_name):
    """List the modules that one imports, within functions and for type checking too."""
    names = set()
    for node in ast.walk(parse_module(module_name)):
        if isinstance(node, ast.Import):
            names.update(alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert not node.level, f"{module_name} has a relative import"
            for alias in node.names:
                submodule = f"{node.module}.{alias.name}"
                names.add(submodule if submodule in MODULE_PATHS else node.module)
    return names


@pytest.mark.quick
def test_every_module_has_a_layer():
    assert set(map(get_layer, MODULE_PATHS)) == set(LAYERS)


@pytest.mark.quick
def test_no_import_of_a_higher_layer():
    violations = []
    for module_name in MODULE_PATHS.keys() - ENTRY_POINTS:
        layer = get_layer(module_name)
        for imported_name in list_imports(module_name):
            package = imported_name.partition(".")[0]
            if package == "autograder":
                is_allowed = LAYERS.index(get_layer(imported_name)) <= LAYERS.index(layer)
            elif package == "nbgrader":
                is_allowed = layer == "nbgrader_backend"
            else:
                is_allowed = package not in ("solutions", "tests")
            if not is_allowed:
                violations.append((module_name, imported_name))
    assert violations == []


@pytest.mark.quick
def test_no_import_cycle():
    graph = {name: list_imports(name) & MODULE_PATHS.keys() for name in MODULE_PATHS}
    # This raises CycleError, which lists the modules of the cycle.
    assert set(graphlib.TopologicalSorter(graph).static_order()) == MODULE_PATHS.keys()


@pytest.mark.quick
def test_class_names_are_unique():
    counts = Counter()
    for module_name in MODULE_PATHS:
        nodes = parse_module(module_name).body
        counts.update(node.name for node in nodes if isinstance(node, ast.ClassDef))
    assert [name for name, count in counts.items() if count > 1] == []


@pytest.mark.quick
def test_only_adapters_name_an_lms():
    lms_name = re.compile(r"(?<![.\w])(canvas|moodle|blackboard)", re.IGNORECASE)
    violations = []
    for module_name, path in MODULE_PATHS.items():
        is_above_lms = LAYERS.index(get_layer(module_name)) >= LAYERS.index("lms")
        is_adapter = module_name.startswith("autograder.lms.adapters")
        if is_above_lms and not is_adapter and lms_name.search(path.read_text()):
            violations.append(module_name)
    assert violations == []


def test_scoring_imports_neither_torch_nor_nbgrader():
    modules = "autograder.scoring.calculation, autograder.lms.uploads, autograder.lms.downloads"
    script = f"import sys, {modules}; print(*sys.modules)"
    output = subprocess.run([sys.executable, "-c", script], capture_output=True, check=True).stdout
    assert not {b"torch", b"nbgrader", b"sqlalchemy"} & set(output.split())

"""`__all__` of `autograder.authoring` and its submodules covers what the checks use."""

import ast
import importlib
from importlib.resources import files

import pytest

from autograder import authoring
from autograder.curriculum.catalog import load_builtin_units
from autograder.curriculum.unit_files import decode_python_files

pytestmark = pytest.mark.quick

SUBMODULES = ["batches", "descent", "examples", "layers", "losses", "normalising", "sampling"]


def test_star_import_defines_all_exports():
    namespace = {}
    exec("from autograder.authoring import *", namespace)
    assert {*authoring.__all__, *SUBMODULES} <= set(namespace)


@pytest.mark.parametrize("name", SUBMODULES)
def test_submodule_exports_exist(name):
    module = importlib.import_module(f"autograder.authoring.{name}")
    assert set(module.__all__) <= set(vars(module))


def list_authoring_references(source):
    """Return the (module name, attribute) pairs of `autograder.authoring` that `source` uses."""
    references = []
    imported_submodules = set()
    # The walk is breadth-first, so it visits a top-level import before any use of it.
    for node in ast.walk(ast.parse(source)):
        match node:
            case ast.ImportFrom(module=str(module_name)) if "authoring" in module_name:
                for alias in node.names:
                    references.append((module_name, alias.name))
                    if alias.name in SUBMODULES:
                        imported_submodules.add(alias.name)
            case ast.Attribute(value=ast.Name(id=name)) if name in imported_submodules:
                references.append((f"autograder.authoring.{name}", node.attr))
    return references


@pytest.mark.parametrize("unit", load_builtin_units(), ids=lambda unit: unit.name)
def test_checks_use_only_exported_names(unit):
    for source in decode_python_files(unit.read_files()):
        for module_name, name in list_authoring_references(source):
            if module_name != "autograder.authoring.plays":
                assert name in importlib.import_module(module_name).__all__, module_name


def test_package_has_type_marker():
    assert (files("autograder") / "py.typed").is_file()

"""The files of the package that each bundle contains."""

import ast
from pathlib import PurePosixPath

import pytest

from autograder.bundles.contents import (
    GRADESCOPE_FILE_PATTERNS,
    LEARNER_FILE_PATTERNS,
    collect_package_files,
)
from autograder.common import paths
from autograder.common.errors import KitError
from autograder.common.limits import Limits
from autograder.curriculum.catalog import load_builtin_units
from tests.support import REPO, get_unit

pytestmark = pytest.mark.quick
INSTRUCTOR_PACKAGES = {
    "bundles",
    "course",
    "grading",
    "lms",
    "nbgrader_backend",
    "pipeline",
    "reports",
    "scoring",
}


def list_imported_paths(source):
    """Return the repository's files that `source` imports, even inside a function."""
    module_names = set()
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import):
            module_names.update(alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and not node.level:
            module_names.add(node.module)
            module_names.update(f"{node.module}.{alias.name}" for alias in node.names)
    imported_paths = set()
    for name in module_names:
        stem = name.replace(".", "/")
        if stem.partition("/")[0] == "autograder":
            imported_paths.update([f"{stem}.py", f"{stem}/__init__.py"])
    return {path for path in imported_paths if (REPO / path).is_file()}


def test_pattern_without_a_match_is_an_error():
    with pytest.raises(KitError, match=r"matches 'renamed/\*\.py'"):
        collect_package_files([], [*LEARNER_FILE_PATTERNS, "renamed/*.py"], Limits())


def test_bundles_contain_every_imported_module():
    units = load_builtin_units()
    learner_files = collect_package_files(units, LEARNER_FILE_PATTERNS, Limits())
    gradescope_files = collect_package_files(units, GRADESCOPE_FILE_PATTERNS, Limits())
    missing_imports = set()
    for name, source in gradescope_files.items():
        if name.endswith(".py"):
            files = learner_files if name in learner_files else gradescope_files
            for path in list_imported_paths(source) - files.keys():
                missing_imports.add((name, path))
    # This import runs only if `find_spec` finds the module.
    assert missing_imports == {("autograder/cli/main.py", "autograder/cli/instructor.py")}


def test_only_instructor_packages_are_excluded_from_a_handout():
    files = collect_package_files([], LEARNER_FILE_PATTERNS, Limits())
    included_names = {PurePosixPath(name).parts[1] for name in files}
    package_names = {path.parent.name for path in paths.PACKAGE.glob("*/__init__.py")}
    assert package_names - included_names == INSTRUCTOR_PACKAGES


@pytest.mark.parametrize(
    "name",
    [
        "cli/quiz.py",
        "quiz/kinds.py",
        "checks/ex02_broadcasting/quiz.txt",
        "play/baselines.json",
        "py.typed",
    ],
)
def test_handout_contains_file(name):
    files = collect_package_files([get_unit(2)], LEARNER_FILE_PATTERNS, Limits())
    assert f"autograder/{name}" in files

"""Hashes of all that a result depends on, so that grading again repeats only what has changed."""

import os
import platform
import sys
from collections.abc import Iterable, Sequence
from functools import cache
from pathlib import Path

from autograder.common import paths
from autograder.common.storage import compute_hash
from autograder.curriculum.catalog import exclude_drafts
from autograder.curriculum.unit_files import list_files_recursively, list_shared_files
from autograder.curriculum.units import Unit
from autograder.execution.sandbox import SandboxPolicy
from autograder.grading.jobs import GraderSetup

# These belong to units, each of which has its own key.
UNIT_DIRECTORIES = {paths.CHECKS.name, "bundled"}


@cache
def hash_engine_files() -> str:
    """Hash every file of the package, at any depth, except the units' own."""
    contents = []
    for directory, directory_names, file_names in paths.PACKAGE.walk():
        excluded_names = {"__pycache__"}
        if directory == paths.PACKAGE:
            excluded_names |= UNIT_DIRECTORIES
        directory_names[:] = sorted(set(directory_names) - excluded_names)
        # Hidden files are those of an editor or the system.
        names = [name for name in file_names if not name.startswith(".")]
        contents.append(read_files(directory, sorted(names)))
    return compute_hash(contents)


def list_installed_packages() -> list[str]:
    """List the entries of site-packages, whose names hold versions. Metadata is slow to read."""
    names = set()
    for directory in paths.list_site_directories():
        if Path(directory).is_dir():
            names.update(os.listdir(directory))  # noqa: PTH208
    return sorted(names - {"__pycache__"})


def read_files(directory: Path, names: Iterable[str]) -> list[tuple[str, bytes]]:
    return [(name, (directory / name).read_bytes()) for name in names]


def read_hidden_support_files(hidden_files: Sequence[Path]) -> list[tuple[str, bytes]]:
    """Read the other files in the directory of hidden checks, which those may import or open."""
    contents = []
    for directory in sorted({path.parent for path in hidden_files}):
        names = list_files_recursively(directory)
        contents += read_files(directory, (n for n in names if directory / n not in hidden_files))
    return contents


def find_affected_units(hidden_source: bytes, units: Sequence[Unit]) -> Sequence[Unit]:
    """Return the units whose tasks a file of hidden checks names, or all if it names none."""
    named_units = []
    for unit in units:
        if any(name.encode() in hidden_source for name in unit.task_names):
            named_units.append(unit)
    return named_units or units


def build_grader_setup(
    units: Sequence[Unit],
    graded_units: Sequence[Unit],
    hidden_files: Sequence[Path],
    hidden_seed: str,
    policy: SandboxPolicy,
) -> GraderSetup:
    hidden_sources: dict[str, list[bytes]] = {unit.name: [] for unit in units}
    imported_unit_files = []
    for source in map(Path.read_bytes, hidden_files):
        for unit in find_affected_units(source, units):
            hidden_sources[unit.name].append(source)
        imported_unit_files += [unit.read_files() for unit in units if unit.name.encode() in source]
    shared_key = compute_hash(
        hash_engine_files(),
        paths.NAMES.read_bytes(),
        (sys.version, platform.machine(), list_installed_packages()),
        (policy.mode, policy.limits),
        hidden_seed,
        read_hidden_support_files(hidden_files),
        imported_unit_files,
    )
    last_sort_key = max(unit.sort_key for unit in graded_units)
    keys = {}
    for unit in exclude_drafts(units):
        if unit.sort_key <= last_sort_key:
            keys[unit.name] = compute_hash(shared_key, hash_unit(unit), hidden_sources[unit.name])
    course_units = [unit for unit in units if unit.path.parent != paths.UNITS]
    return GraderSetup(
        course_unit_paths=[(str(unit.path), str(unit.root)) for unit in course_units],
        unit_keys={unit.name: keys[unit.name] for unit in graded_units},
        hidden_files=list(map(str, hidden_files)),
        hidden_seed=hidden_seed,
        task_names=[name for unit in units for name in unit.task_names],
        dependency_keys=keys,
    )


def hash_unit(unit: Unit) -> str:
    shared_files = [] if unit.is_builtin else read_files(unit.root, list_shared_files(unit.root))
    sources = [(task.name, task.source) for task in unit.graded_tasks]
    return compute_hash(unit.text, sources, unit.read_files(), list(unit.data), shared_files)


def hash_job_inputs(submission_ids: Sequence[str], setup: GraderSetup) -> str:
    """Hash all that the results for these submissions depend on."""
    return compute_hash(setup.unit_keys, setup.dependency_keys, setup.task_names, submission_ids)

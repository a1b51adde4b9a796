"""A change to any file of the engine invalidates cached grades."""

import shutil

import pytest

from autograder.common import paths
from autograder.common.limits import Limits
from autograder.curriculum.catalog import load_builtin_units
from autograder.execution.sandbox import SandboxPolicy
from autograder.grading import cache_keys
from tests.support import get_unit, write_files

pytestmark = pytest.mark.quick


@pytest.fixture
def package(tmp_path, monkeypatch):
    """A copy of the package, whose hash is not cached."""
    copy = tmp_path / "autograder"
    shutil.copytree(paths.PACKAGE, copy, ignore=shutil.ignore_patterns("__pycache__", "checks"))
    monkeypatch.setattr(paths, "PACKAGE", copy)
    monkeypatch.setattr(cache_keys, "hash_engine_files", cache_keys.hash_engine_files.__wrapped__)
    return copy


def compute_unit_key():
    policy = SandboxPolicy("sandbox", Limits(), [])
    setup = cache_keys.build_grader_setup(load_builtin_units(), [get_unit(1)], [], "1", policy)
    return setup.unit_keys[get_unit(1).name]


def test_every_engine_file_affects_hash(package):
    engine_files = [path for path in package.rglob("*") if path.is_file()]
    hashes = {cache_keys.hash_engine_files()}
    for path in engine_files:
        path.write_bytes(path.read_bytes() + b"\n")
        hashes.add(cache_keys.hash_engine_files())
    assert len(hashes) == len(engine_files) + 1 > 200


def test_new_nested_package_changes_unit_key(package):
    key = compute_unit_key()
    write_files(package, {"judge/__pycache__/a.pyc": "x"})
    assert compute_unit_key() == key
    write_files(package, {"judge/new/deep/module.py": "x = 1"})
    assert compute_unit_key() != key

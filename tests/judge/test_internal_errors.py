"""A failure of the machine holds one task, and does not end the evaluation."""

import errno

import pytest

from autograder.worker import data_files
from tests.judging import evaluate_files
from tests.support import get_unit, prepend_to_reference, render_module

pytestmark = pytest.mark.quick

UNIT = get_unit(2)


def test_full_disk_during_load_holds_one_task(monkeypatch):
    def raise_disk_full(_files):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(data_files, "create_temporary_directory", raise_disk_full)
    source = prepend_to_reference("open('names.txt').close()", UNIT.get_task("normalize_along"))
    results = evaluate_files({"a.py": render_module(UNIT, normalize_along=source)})
    failed = results.pop("normalize_along")
    assert failed.is_internal_error and failed.held and "No space left" in failed.evidence
    assert all(result.passed for result in results.values())

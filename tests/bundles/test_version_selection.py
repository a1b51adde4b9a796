"""The versions and sources that the kit tells an installer to use."""

import json
import tomllib
from pathlib import Path

import pytest
from packaging.requirements import Requirement

from autograder.bundles import wheels
from autograder.bundles.contents import read_template
from autograder.grading.reinstalling import (
    GRADING_PYTHON,
    UNKNOWN_SOURCE,
    get_installer_source_arguments,
)
from tests.support import REPO

pytestmark = pytest.mark.quick
GIT_ORIGIN = {"url": "https://example.org/kit.git", "vcs_info": {"vcs": "git", "commit_id": "abc"}}


@pytest.mark.parametrize(
    ("installed", "python", "expected"),
    [
        *(("2.16.0+cpu", python, "<=2.16.0") for python in ("3.13", "3.14", "3.15")),
        ("2.14.1", "3.13", "<=2.14.1"),
        ("2.14.1", "3.15", "<=2.15.0"),
    ],
)
def test_exactly_one_torch_requirement_applies(installed, python, expected, monkeypatch):
    monkeypatch.setattr(wheels, "metadata", lambda _: {"Version": installed})
    specifiers = [
        str(requirement.specifier)
        for requirement in map(Requirement, wheels.render_torch_requirements().splitlines())
        if not requirement.marker or requirement.marker.evaluate({"python_version": python})
    ]
    assert specifiers == [expected]


def test_grading_python_is_the_same_everywhere():
    assert (REPO / ".python-version").read_text().strip() == GRADING_PYTHON
    assert f"--managed-python {GRADING_PYTHON})" in read_template("setup.sh")
    assert f'python-version: "{GRADING_PYTHON}"' in read_template("workflow.yml")


def test_requirements_accept_colabs_versions():
    lines = Path(__file__).with_name("colab-pins.txt").read_text().splitlines()
    colab_versions = dict(line.split("==") for line in lines if not line.startswith("#"))
    dependencies = tomllib.loads((REPO / "pyproject.toml").read_text())["project"]["dependencies"]
    accepted = {
        requirement.name: colab_versions[requirement.name] in requirement.specifier
        for requirement in map(Requirement, dependencies)
        if requirement.name in colab_versions
    }
    assert "torch" in accepted and all(accepted.values()), accepted


@pytest.mark.parametrize(
    ("origin", "expected"),
    [
        (GIT_ORIGIN, "git+https://example.org/kit.git@abc"),
        (GIT_ORIGIN | {"subdirectory": "a"}, "git+https://example.org/kit.git@abc#subdirectory=a"),
        ({"url": "https://example.org/kit.whl", "archive_info": {}}, "https://example.org/kit.whl"),
        ({"url": "file:///deleted/kit.whl", "archive_info": {}}, UNKNOWN_SOURCE),
        (None, UNKNOWN_SOURCE),
    ],
)
def test_reinstall_source_is_the_recorded_url(origin, expected):
    assert get_installer_source_arguments(origin and json.dumps(origin)) == [expected]


@pytest.mark.parametrize(("is_editable", "options"), [(False, []), (True, ["--editable"])])
def test_reinstall_source_is_the_local_directory(is_editable, options, tmp_path):
    directory = tmp_path / "my kit"
    directory.mkdir()
    origin = {"url": directory.as_uri(), "dir_info": {"editable": is_editable}}
    assert get_installer_source_arguments(json.dumps(origin)) == [*options, str(directory)]

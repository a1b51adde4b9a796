"""The scripts behind `make setup`, in a copy of the checkout with a controlled PATH."""

import shutil
import sys
import sysconfig
from pathlib import Path

import pytest

from scripts.installing import build_uv_options, parse_pip_settings
from tests.support import REPO, run_command

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="the scripts need bash")
VERSION = sysconfig.get_python_version()
PYTHON = Path(sys._base_executable).resolve()


def write_script(path, body):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#!/bin/sh\n{body}\n")
    path.chmod(0o755)


@pytest.fixture
def checkout(tmp_path):
    """Its bin directory has the shell's utilities, and no Python or package manager."""
    shutil.copytree(REPO / "scripts", tmp_path / "scripts")
    for name in ("pyproject.toml", "constraints.txt"):
        (tmp_path / name).touch()
    (tmp_path / ".python-version").write_text(f"{VERSION}\n")
    (tmp_path / "bin").mkdir()
    for name in ("bash", "cat", "cksum", "dirname", "ln", "mkdir"):
        (tmp_path / "bin" / name).symlink_to(shutil.which(name))
    return tmp_path


def run_script(checkout, name, *arguments, expect=0):
    variables = {"PATH": str(checkout / "bin"), "HOME": str(checkout), "PIP_NO_INDEX": "1"}
    return run_command(checkout / "scripts" / name, *arguments, env=variables, expect=expect)


def test_missing_python_prints_an_install_command_and_keeps_the_venv(checkout):
    write_script(checkout / "bin" / "pyenv", "exit 1")
    write_script(checkout / ".venv" / "bin" / "python", "echo 3.11")
    assert f"    pyenv install {VERSION}\n" in run_script(checkout, "create-venv", expect=1).stderr
    assert (checkout / ".venv" / "bin" / "python").exists()


def test_python_of_another_version_is_rejected(checkout):
    (checkout / "bin" / "python3").symlink_to(PYTHON)
    assert run_script(checkout, "find-python", VERSION).stdout == f"{PYTHON}\n"
    assert "3.99 is required" in run_script(checkout, "find-python", "3.99", expect=1).stderr


def test_missing_python_is_downloaded_only_on_request(checkout):
    bin_directory = checkout / ".pythons" / f"conda-{VERSION}" / "bin"
    install = f"mkdir -p '{bin_directory}' && ln -s '{PYTHON}' '{bin_directory}/python{VERSION}'"
    write_script(checkout / "bin" / "micromamba", install)
    run_script(checkout, "find-python", VERSION, expect=1)
    assert run_script(checkout, "find-python", "--install", VERSION).stdout == f"{PYTHON}\n"


def test_venv_of_another_python_is_replaced(checkout):
    (checkout / "bin" / "python3").symlink_to(PYTHON)
    write_script(checkout / ".venv" / "bin" / "python", "echo 3.11")
    (checkout / ".venv" / "installed").touch()
    # The script fails later, when it installs packages, because pip has no index.
    assert "its Python is 3.11" in run_script(checkout, "create-venv", expect=1).stdout
    assert (checkout / ".venv" / "bin" / "python").resolve() == PYTHON
    assert not (checkout / ".venv" / "installed").exists()


@pytest.mark.quick
def test_pip_settings_become_uv_options():
    listing = (
        ":env:.index-url='https://env.example/simple'\n"
        "download.index-url='https://download.example/simple'\n"
        "global.index-url='https://global.example/simple'\n"
        "global.timeout='60'\n"
        "install.find-links='\\n/first\\n/second'\n"
    )
    assert build_uv_options(parse_pip_settings(listing)) == [
        "--index-strategy=unsafe-best-match",
        "--index-url=https://env.example/simple",
        "--find-links=/first",
        "--find-links=/second",
    ]


@pytest.mark.quick
def test_pip_setting_without_a_translation_selects_pip():
    assert build_uv_options({"client-cert": "/client.pem"}) is None

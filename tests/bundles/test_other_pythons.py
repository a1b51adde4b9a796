"""A handout installed on the other supported Pythons. `make other-pythons` runs these."""

import json
import shutil
from contextlib import chdir

import pytest

from autograder.curriculum.catalog import load_builtin_units
from autograder.curriculum.notebooks import FIRST_CELL
from tests.bundles.environments import TORCH_REQUIREMENT, Environment, find_python
from tests.bundles.test_hosted import start_kernel
from tests.support import (
    TASK_COUNT,
    collapse_whitespace,
    get_unit,
    render_module,
    run_in_process,
    write_files,
)

pytestmark = pytest.mark.slow
UNIT = get_unit(2)
WRONG_ANSWER = "def normalize_rows(counts):\n    return counts / counts.sum(dim=1)"


@pytest.fixture(scope="module", params=["3.13", "3.15"])
def python_version(request):
    return request.param


@pytest.fixture(scope="module")
def environment(python_version, tmp_path_factory):
    directory = tmp_path_factory.mktemp("other-python")
    environment = Environment.create(directory / "venv", find_python(python_version))
    with chdir(directory):
        run_in_process("handout")
    with chdir(directory / "handout"):
        environment.install_with_uv("-r", "requirements.txt", "ipykernel")
    yield environment
    shutil.rmtree(directory)


def check_modules(environment, directory, modules, *arguments, expect):
    write_files(directory / "exercises", modules)
    result = environment.run(
        "makemore", "check", "--json", *arguments, cwd=directory, expect=expect
    )
    return {task["task"]: task for task in json.loads(result.stdout)["tasks"]}


def test_handout_installs_the_graders_torch(environment, python_version):
    assert environment.site_packages.parent.name == f"python{python_version}"
    installed_version = environment.run("python", "-c", "import torch; print(torch.__version__)")
    assert f"torch=={installed_version.stdout.strip().partition('+')[0]}" == TORCH_REQUIREMENT


def test_references_pass(environment, tmp_path):
    modules = {unit.path.name: render_module(unit) for unit in load_builtin_units()}
    results = check_modules(environment, tmp_path, modules, expect=0)
    assert [result["status"] for result in results.values()] == ["passed"] * TASK_COUNT


def test_wrong_answer_is_diagnosed(environment, tmp_path):
    modules = {UNIT.path.name: render_module(UNIT, normalize_rows=WRONG_ANSWER)}
    result = check_modules(environment, tmp_path, modules, 2, expect=1)["normalize_rows"]
    assert result["status"] == "failed" and "keepdim" in result["diagnosis"]


def test_undefined_annotation_passes_as_in_grading(environment, tmp_path):
    answer = "def smooth(counts: Undefined, k):\n    return normalize_rows(counts + k)"
    modules = {UNIT.path.name: render_module(UNIT, smooth=answer)}
    assert check_modules(environment, tmp_path, modules, 2, expect=0)["smooth"]["points"] > 0


def test_notebook_cell_passes_a_reference_and_diagnoses_a_wrong_answer(environment, tmp_path):
    with start_kernel(environment, tmp_path) as notebook:
        notebook.define(FIRST_CELL, UNIT.setup, *(task.source for task in UNIT.tasks))
        assert "normalize_rows passes" in notebook.check("normalize_rows").stdout
        notebook.define(WRONG_ANSWER)
        assert "keepdim" in collapse_whitespace(notebook.check("normalize_rows").error)

"""A notebook that embeds the kit, for Colab and Kaggle."""

import base64
import json
import lzma
import re
import shutil
import sys
from contextlib import contextmanager
from pathlib import Path

import nbformat
import pytest
from jupyter_client.manager import KernelManager

from autograder.curriculum.leaks import list_leaked_expressions
from tests.bundles.environments import Environment, find_python
from tests.judging import evaluate_files, parse_files
from tests.learner.test_notebook import Notebook
from tests.support import get_unit, run_command, run_in_process

UNIT = get_unit(2)
KAGGLE_MAX_NOTEBOOK_BYTES = 1_000_000


@pytest.fixture(scope="module")
def hosted_notebook(tmp_path_factory):
    directory = tmp_path_factory.mktemp("hosted") / "handout"
    run_in_process("handout", 2, "--hosted", "--out", directory)
    assert [path.name for path in directory.iterdir()] == ["ex02_broadcasting.ipynb"]
    return (directory / "ex02_broadcasting.ipynb").read_text()


def fill_in_answers(text):
    notebook = json.loads(text)
    for cell in notebook["cells"]:
        nbgrader_metadata = cell["metadata"].get("nbgrader", {})
        if nbgrader_metadata.get("solution"):
            cell["source"] = UNIT.get_task(nbgrader_metadata["grade_id"]).source
    return notebook


def test_notebook_is_valid_and_fits_kaggle(hosted_notebook):
    nbformat.validate(nbformat.reads(hosted_notebook, 4))
    assert len(hosted_notebook) < KAGGLE_MAX_NOTEBOOK_BYTES


def test_embedded_kit_contains_no_answer(hosted_notebook):
    packed = re.search(r'_packed_kit = \\"([^\\]+)', hosted_notebook)[1]
    files = lzma.decompress(base64.b64decode(packed)).decode("latin-1")
    assert "def smooth(" in files
    assert list_leaked_expressions(UNIT.tasks, files.replace("\0", "")) == []


def test_many_hosted_notebooks_are_graded(hosted_notebook):
    copies = {f"try{n}/ex02_broadcasting.ipynb": hosted_notebook for n in range(12)}
    files = {**copies, "zz/ex02_broadcasting.ipynb": json.dumps(fill_in_answers(hosted_notebook))}
    assert parse_files(files).document_index.unread_files == []
    assert all(result.passed for result in evaluate_files(files).values())


def test_check_cell_after_restart_says_what_to_run(hosted_notebook):
    sources = [cell["source"] for cell in json.loads(hosted_notebook)["cells"]]
    check_source = next(source for source in sources if source.endswith('check("smooth")'))
    # Without site-packages, this Python has no kit, like a hosted kernel after a restart.
    process = run_command(sys.executable, "-I", "-S", "-c", check_source)
    assert process.stderr == "Run the first cell, and then all the cells above this one.\n"


@contextmanager
def start_kernel(environment, directory):
    manager = KernelManager()
    manager.kernel_spec.argv[0] = str(environment.directory / "bin" / "python")
    manager.start_kernel(cwd=str(directory))
    client = manager.client()
    client.start_channels()
    try:
        client.wait_for_ready(timeout=120)
        yield Notebook(manager, client, directory)
    finally:
        client.stop_channels()
        manager.shutdown_kernel(now=True)


@pytest.mark.slow
def test_learner_workflow_on_colab_packages(hosted_notebook, tmp_path):
    colab = Environment.create(tmp_path / "venv", find_python("3.13"))
    content = tmp_path / "content"
    colab.install_with_uv("-r", Path(__file__).with_name("colab-pins.txt"))
    before = {path.name for path in colab.site_packages.glob("*.dist-info")}
    content.mkdir()
    cells = [
        cell["source"]
        for cell in fill_in_answers(hosted_notebook)["cells"]
        if cell["cell_type"] == "code"
    ]
    with start_kernel(colab, content) as notebook:
        assert notebook.run("import IPython; IPython.__version__").others == ["'7.34.0'"]
        outputs = [notebook.run(cell) for cell in [cells[0], *cells]]
        assert [output.error for output in outputs if output.error] == []
        assert "".join(output.stdout for output in outputs).count(" passes") == len(UNIT.tasks)
        assert "hint 1 of 3" in notebook.run('hint("smooth")').stdout
        assert notebook.run("play(2)").pictures == 1
        assert "Download" in notebook.run("submit()").stdout
        (content / "ex02_broadcasting.ipynb").write_text(
            json.dumps(fill_in_answers(hosted_notebook))
        )
        assert "5 of 5 done" in notebook.run("submit()").stdout
    after = {path.name for path in colab.site_packages.glob("*.dist-info")}
    assert [name.partition("-")[0] for name in before ^ after] == ["msgspec"]
    shutil.rmtree(colab.directory)

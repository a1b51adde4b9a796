"""Imports between notebooks, and `submit()`: a real kernel with notebook files on disk."""

import threading
import time
import zipfile

import nbformat
import pytest
from nbgrader.utils import determine_grade

from autograder.curriculum.notebooks import FIRST_CELL
from tests.judge.test_retry import ASCENT, SWEEP
from tests.learner.test_notebook import BROADCASTING, WRONG_ROWS, start_kernel
from tests.support import (
    ALL_POINTS,
    build_notebook,
    collapse_whitespace,
    get_unit,
    makemore,
    render_notebook,
    render_reference,
    render_task_stub,
    write_files,
)

NOTEBOOK_NAME = "ex02_broadcasting.ipynb"
SMOOTH_WITH_HELPER = "def smooth(counts, k):\n    return normalize_rows(add(counts, k * SCALE))"
HELPER = "SCALE = 1\n\ndef add(a, b):\n    return a + b"


@pytest.fixture(scope="module")
def kernel(tmp_path_factory):
    with start_kernel(
        tmp_path_factory.mktemp("start"), tmp_path_factory.mktemp("jupyter")
    ) as started:
        yield started


@pytest.fixture
def exercises(tmp_path):
    makemore("start", tmp_path, "--notebooks")
    return tmp_path / "exercises"


@pytest.fixture
def notebook(kernel, exercises):
    """Return the kernel in `exercises`, with a new namespace and no imported notebook."""
    unload_notebooks = (
        "import sys\n"
        "for name in ('ex05_embedding', 'ex07_mlp', 'helpers', 'base'):\n"
        "    sys.modules.pop(name, None)"
    )
    kernel.define(unload_notebooks, "%reset -f", f"%cd -q {exercises}", FIRST_CELL)
    return kernel


def save_and_run_all(notebook, exercises, **answers):
    """Run unit 2's cells as Run All does, and return the notebook with its error outputs."""
    text = render_notebook(BROADCASTING, **answers)
    write_files(exercises, {NOTEBOOK_NAME: text})
    document = nbformat.reads(text, 4)
    for cell in document.cells:
        if cell.cell_type != "code":
            continue
        outputs = notebook.run(cell.source)
        if outputs.error:
            cell.outputs.append(nbformat.v4.new_output("error", ename="", evalue="", traceback=[]))
        if outputs.stops_run_all:
            break
    return document


@pytest.mark.parametrize(
    "source",
    [
        render_task_stub(BROADCASTING.get_task("broadcast_shape")),
        "def broadcast_shape(a, b):\n    return a",
    ],
    ids=["stub", "wrong"],
)
def test_progress_submit_and_nbgrader_agree_after_run_all(notebook, exercises, source):
    document = save_and_run_all(notebook, exercises, broadcast_shape=source)
    assert notebook.run("progress()").stdout.endswith("4 of 5 tasks done, 5 of 7 points\n")
    output = notebook.run("submit(2)").stdout
    assert "4 of 5 done" in output and "Expect 5 of 7 points" in output
    check_cells = [
        cell for cell in document.cells if cell.metadata.get("nbgrader", {}).get("grade")
    ]
    assert sum(determine_grade(cell)[0] for cell in check_cells) == 5


def test_cell_and_terminal_write_same_archive(notebook, exercises):
    save_and_run_all(notebook, exercises)
    archive_path = exercises / "submission.zip"
    assert f"Hand in {archive_path}" in notebook.run("submit()").stdout
    write_files(exercises, {"ex05_embedding.ipynb": render_notebook(get_unit(5))})
    assert f"Hand in {archive_path}" in makemore("submit", 2, 5, cwd=exercises.parent).stdout
    assert list(exercises.parent.rglob("*.zip")) == [archive_path]
    assert zipfile.ZipFile(archive_path).namelist() == [NOTEBOOK_NAME, "ex05_embedding.ipynb"]


@pytest.mark.parametrize(
    ("name", "edit"),
    [
        ("normalize_rows", WRONG_ROWS),
        ("normalize_rows", f"%%time\n{WRONG_ROWS}"),
        ("add", "def add(a, b):\n    return b + a"),
        ("SCALE", "SCALE = 2"),
    ],
)
def test_submit_refuses_unsaved_edit(notebook, exercises, name, edit):
    save_and_run_all(notebook, exercises, smooth=f"{HELPER}\n\n{SMOOTH_WITH_HELPER}")
    notebook.define(edit)
    outputs = notebook.run("submit()")
    message = collapse_whitespace(outputs.error)
    assert f"version of {name} that" in message and "Save" in message
    assert not outputs.stdout and not list(exercises.parent.rglob("*.zip"))


def test_submit_accepts_edit_once_saved(notebook, exercises):
    save_and_run_all(notebook, exercises)
    notebook.define(WRONG_ROWS)
    assert notebook.run("submit(2)").error
    write_files(
        exercises, {NOTEBOOK_NAME: render_notebook(BROADCASTING, normalize_rows=WRONG_ROWS)}
    )
    output = notebook.run("submit(2)").stdout
    assert "Expect 5 of 7" in output
    assert (
        'Next: hint("normalize_rows")' in output and "makemore" not in output.partition("Packed")[0]
    )


def test_submit_ignores_scratch_cells_comments_and_stubs(notebook, exercises):
    save_and_run_all(notebook, exercises)
    notebook.define(
        "scratch = 1\ndef experiment():\n    return scratch",
        render_reference(BROADCASTING.get_task("smooth")).rstrip() + "  # A comment.",
        render_task_stub(BROADCASTING.get_task("row_totals")),
    )
    assert "Expect 7 of 7" in notebook.run("submit('broadcasting')").stdout


@pytest.mark.parametrize(
    ("call", "expected"),
    [("submit(99)", "no unit called '99'"), ("submit()", "no task is started")],
)
def test_submit_refusal_is_an_error_without_traceback(notebook, call, expected):
    error = collapse_whitespace(notebook.run(call).error)
    assert expected in error and "Traceback" not in error


def test_interrupted_submit_cleans_up(notebook, exercises, tmp_path_factory):
    save_and_run_all(notebook, exercises)
    temporary_root = tmp_path_factory.mktemp("temporary")
    notebook.define(f"import os\nos.environ['TMPDIR'] = {str(temporary_root)!r}")

    def interrupt_once_started():
        deadline = time.monotonic() + 60
        while not any(temporary_root.glob("makemore-*")) and time.monotonic() < deadline:
            time.sleep(0.01)
        notebook.manager.interrupt_kernel()

    interrupter = threading.Thread(target=interrupt_once_started)
    interrupter.start()
    outputs = notebook.run("submit()")
    interrupter.join()
    notebook.define("del os.environ['TMPDIR']")
    assert outputs.error == "Interrupted. Run the cell again to start over."
    assert list(temporary_root.iterdir()) == []


def test_imported_task_is_checked_and_submitted(notebook, exercises):
    write_files(exercises, {"ex05_embedding.ipynb": render_notebook(get_unit(5))})
    notebook.define("from ex05_embedding import embed")
    assert "passes" in notebook.check("embed").stdout
    output = collapse_whitespace(notebook.run("submit()").stdout)
    assert f"Expect {sum(task.points for task in get_unit(5).tasks):g} of {ALL_POINTS}" in output
    assert "down to build_vocab" in output and (exercises / "submission.zip").exists()


def test_check_uses_fix_saved_in_imported_notebook(notebook, exercises):
    write_files(exercises, {"ex07_mlp.ipynb": render_notebook(get_unit(7), sgd_step=ASCENT)})
    notebook.define(SWEEP.format("from ex07_mlp import train", "train"))
    assert "With a correct" in collapse_whitespace(notebook.check("lr_sweep").stdout)
    write_files(exercises, {"ex07_mlp.ipynb": render_notebook(get_unit(7))})
    assert notebook.check("lr_sweep").stdout == (
        "Reloaded train from ex07_mlp.ipynb.\n✓ lr_sweep passes\n"
    )


@pytest.mark.parametrize(
    ("statement", "expression"),
    [
        ("from helpers import get_value", "get_value()"),
        ("from helpers import get_value as alias", "alias()"),
        ("from helpers import *", "get_value()"),
        ("import helpers", "helpers.get_value()"),
        ("from helpers import VALUE", "VALUE"),
    ],
)
@pytest.mark.parametrize("repeats_import", [False, True])
def test_import_follows_saves(notebook, exercises, statement, expression, repeats_import):
    helpers = build_notebook("from base import VALUE", "def get_value():\n    return VALUE")
    write_files(exercises, {"helpers.ipynb": helpers, "base.ipynb": build_notebook("VALUE = 1")})
    notebook.define(statement, "unrelated = 1")
    assert notebook.run(expression).others == ["1"]
    write_files(exercises, {"base.ipynb": build_notebook("VALUE = 22")})
    if repeats_import:
        notebook.define(statement)
    assert notebook.run(f"{expression}, unrelated").others == ["(22, 1)"]


def test_unrelated_save_keeps_imported_class(notebook, exercises):
    write_files(exercises, {"helpers.ipynb": build_notebook("class Layer:\n    pass")})
    notebook.define("from helpers import Layer\nlayer = Layer()")
    write_files(exercises, {"helpers.ipynb": build_notebook("class Layer:\n    pass", "x = 1")})
    outputs = notebook.run("isinstance(layer, Layer)")
    assert (outputs.others, outputs.stdout) == (["True"], "")


def test_failed_reload_is_reported_once_and_recovers(notebook, exercises):
    write_files(exercises, {"helpers.ipynb": build_notebook("VALUE = 1")})
    notebook.define("from helpers import VALUE")
    write_files(exercises, {"helpers.ipynb": build_notebook("VALUE = 1 / 0")})
    outputs = notebook.run("VALUE")
    assert outputs.others == ["1"] and "VALUE was not reloaded" in outputs.stdout
    assert notebook.run("VALUE").stdout == ""
    assert "ZeroDivisionError" in notebook.run("from helpers import VALUE").error
    write_files(exercises, {"helpers.ipynb": build_notebook("VALUE = 3")})
    assert notebook.run("VALUE").others == ["3"]

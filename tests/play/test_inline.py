"""A real kernel shows a play inline, using the functions in its namespace."""

import base64

import nbformat
import pytest
from nbclient import NotebookClient

from autograder.curriculum.stubs import render_stub_module
from tests.play.support import write_words
from tests.support import collapse_whitespace, get_unit, render_module

UNIT_8_ADVICE = "Open ex08_tuning.ipynb, run its cells, and then run play(8) there.\n"
LONG_ADVICE_CELL = """
from autograder.play.inline import NotebookStage
for length in range(60, 100):
    NotebookStage().say("x" * length + " makemore check smooth")
"""


def render_definitions(unit_number):
    return render_module(get_unit(unit_number)).partition("def try_it")[0]


@pytest.fixture(scope="module")
def directory(tmp_path_factory):
    directory = tmp_path_factory.mktemp("notebook")
    write_words(directory, ["\u6771\u4eac", "\u4eac\u90fd", "$x$"])
    (directory / "names.txt").write_text("emma")
    (directory / "finished.py").write_text(render_definitions(2), encoding="utf-8")
    stubs = render_stub_module(get_unit(8)).partition("def try_it")[0]
    (directory / "unfinished.py").write_text(stubs, encoding="utf-8")
    return directory


@pytest.fixture(scope="module")
def outputs(directory):
    """The outputs of each cell, by name. One kernel runs the cells in order."""
    reset = "%reset -f\nfrom autograder.notebook import play"
    cells = {
        "empty_kernel": "import torch\nfrom autograder.notebook import play\nplay(8)",
        "define_stubs": render_stub_module(get_unit(1)).partition("def try_it")[0],
        "unfinished": "play(1)",
        "define_answers": render_definitions(1),
        "finished": "state = torch.get_rng_state()\nplay(1, 'words.txt')",
        "missing_file": "assert torch.equal(state, torch.get_rng_state())\nplay(1, 'no.txt')",
        "reference": "play(6, solutions=True, peak=50)",
        "reset": reset,
        "define_unit_15": render_definitions(15),
        "other_unit": "play(8)",
        "same_name": "def split_words(text): return text.split()\nplay(8)",
        "imported_one": "from unfinished import step_decay\nplay(8)",
        "imported_unfinished": "from unfinished import *\nplay(8)",
        "imported_finished": "from finished import *\nplay(2, 'words.txt')",
        "long_advice": LONG_ADVICE_CELL,
    }
    notebook = nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, cells.values())))
    NotebookClient(notebook, timeout=300).execute(cwd=str(directory))
    return {name: cell.outputs for name, cell in zip(cells, notebook.cells, strict=True)}


def join_text(cell_outputs):
    return "".join(output.get("text", "") for output in cell_outputs)


def list_displays(cell_outputs, mime_type):
    displays = []
    for output in cell_outputs:
        if mime_type in output.get("data", {}):
            displays.append(output.data[mime_type])
    return displays


def test_unfinished_tasks_are_listed(outputs):
    text = join_text(outputs["unfinished"])
    assert "build_vocab" in text and 'Next: check("build_vocab")' in text
    assert not list_displays(outputs["unfinished"], "image/png")


def test_play_shows_text_progress_and_picture(outputs):
    assert "10 pairs" in join_text(outputs["finished"])
    assert len(list_displays(outputs["finished"], "image/png")) == 1
    assert "<progress" in list_displays(outputs["finished"], "text/html")[0]


def test_missing_word_list_is_reported(outputs):
    assert "no.txt cannot be read" in join_text(outputs["missing_file"])


def test_reference_play_accepts_hyperparameters(outputs):
    png = base64.b64decode(list_displays(outputs["reference"], "image/png")[0])
    assert png.startswith(b"\x89PNG")
    assert "At 50, your lowest" in collapse_whitespace(join_text(outputs["reference"]))
    assert "as in: play(6, peak=25)" in join_text(outputs["reference"])


@pytest.mark.parametrize(
    "cell", ["empty_kernel", "other_unit", "same_name", "imported_one", "imported_unfinished"]
)
def test_play_of_other_unit_names_its_notebook(outputs, cell):
    assert join_text(outputs[cell]) == UNIT_8_ADVICE


def test_play_runs_on_imported_finished_unit(outputs):
    assert list_displays(outputs["imported_finished"], "image/png")


def test_no_terminal_command_is_shown(outputs):
    assert join_text(outputs["long_advice"]).count('check("smooth")') == 40
    for cell_outputs in outputs.values():
        assert "makemore" not in join_text(cell_outputs)


def test_nothing_is_written_to_stderr(outputs):
    for cell_outputs in outputs.values():
        assert not [output for output in cell_outputs if output.get("name") == "stderr"]


def test_no_picture_file_is_written(outputs, directory):
    assert not list(directory.rglob("*.png"))

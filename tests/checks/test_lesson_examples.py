"""Each lesson's example, `try_it`, prints the figures that its text quotes and runs only as main.

The text names a printed label in bold, and the next number in the text is that label's figure.
"""

import re
import runpy
import sys
from unittest import mock

import pytest
import torch

from autograder import data
from autograder.common import paths
from autograder.curriculum.catalog import load_builtin_units
from autograder.curriculum.percent import TRY_IT
from autograder.learner import workspace
from autograder.submission.files import EXERCISES
from solutions import ex05_embedding, ex07_mlp, ex08_tuning, ex10_sequences
from tests.checks.test_figures import single_torch_thread  # noqa: F401
from tests.support import (
    get_unit,
    makemore,
    render_module,
    render_notebook,
    run_command,
    write_files,
)

UNITS = load_builtin_units()
parametrize_units = pytest.mark.parametrize("unit", UNITS, ids=lambda unit: unit.name)

NUMBER = r"-?\d+(?:[,.]\d+)*"
QUOTED_FIGURE = re.compile(rf"\*\*([^*]+)\*\*[^*]*?(about )?({NUMBER})")
# For figures quoted with "about". Training has different rounding errors on another CPU.
TRAINING_TOLERANCE = 0.02
MAIN_GUARD = 'if __name__ == "__main__":\n    try_it()'


@pytest.fixture
def workspace_directory(tmp_path):
    workspace.create_workspace(tmp_path, UNITS, notebooks=False)
    return tmp_path


def write_solved_lesson(workspace_directory, unit):
    path = workspace_directory / EXERCISES / unit.path.name
    path.write_text(render_module(unit), encoding="utf-8")
    return path


def assert_output_matches_quoted_figures(unit, output):
    quoted_figures = QUOTED_FIGURE.findall(" ".join(unit.cells[-2].markdown.split()))
    assert quoted_figures, "the text quotes no figure"
    for label, is_approximate, expected in quoted_figures:
        [actual] = re.findall(rf"(?:^|, ){re.escape(label)}: ({NUMBER})", output, re.MULTILINE)
        if is_approximate:
            assert float(actual) == pytest.approx(float(expected), abs=TRAINING_TOLERANCE), label
        else:
            assert actual == expected, label


@pytest.mark.quick
@parametrize_units
def test_lesson_ends_with_example(unit):
    *_, text_cell, code_cell = unit.cells
    assert [cell for cell in unit.cells if cell.has_tag(TRY_IT)] == [code_cell]
    assert code_cell.body.startswith("def try_it() -> None:")
    assert code_cell.body.endswith(MAIN_GUARD)
    assert text_cell.markdown.startswith("## Try it")
    assert f"`python {EXERCISES}/{unit.path.name}`" in text_cell.markdown


@parametrize_units
def test_example_prints_quoted_figures(unit, workspace_directory, monkeypatch, capsys):
    monkeypatch.chdir(workspace_directory)
    with torch.random.fork_rng():
        runpy.run_path(str(write_solved_lesson(workspace_directory, unit)), run_name="__main__")
    assert_output_matches_quoted_figures(unit, capsys.readouterr().out)


@pytest.mark.parametrize("subdirectory", [".", EXERCISES])
def test_lesson_runs_as_script(workspace_directory, subdirectory):
    working_directory = workspace_directory / subdirectory
    script = write_solved_lesson(workspace_directory, get_unit(3)).relative_to(working_directory)
    process = run_command(sys.executable, script, cwd=working_directory)
    assert_output_matches_quoted_figures(get_unit(3), process.stdout)


@parametrize_units
def test_import_does_not_run_example(unit, workspace_directory, monkeypatch, capsys):
    monkeypatch.chdir(workspace_directory)
    path = write_solved_lesson(workspace_directory, unit)
    assert "try_it" in runpy.run_path(str(path), run_name=unit.name)
    assert capsys.readouterr().out == ""


def is_example_run_by_check(directory, suffix, exit_code, **answers):
    """Return whether `makemore check` calls `try_it` in unit 3 with `answers`."""
    unit = get_unit(3)
    marker_file = directory / "ran"
    if suffix == ".py":
        text = render_module(unit, **answers)
        newline = "\n"
    else:
        text = render_notebook(unit, **answers)
        newline = "\\n"
    signature = "def try_it() -> None:"
    assert signature in text
    # Single quotes need no escaping in a notebook's JSON.
    create_marker = f"open('{marker_file.as_posix()}', 'w').close()"
    text = text.replace(signature, f"{signature}{newline}    {create_marker}")
    write_files(directory, {f"{EXERCISES}/{unit.name}{suffix}": text})
    # The sandbox would refuse to create the marker file.
    with mock.patch("autograder.execution.local.build_sandbox", return_value=None):
        makemore("check", "3", cwd=directory, expect=exit_code)
    return marker_file.exists()


# Any top-level call could mutate the global list, so the checker considers the whole file.
WRONG_ANSWER_WITH_GLOBAL = """
seen = []
def average_nll(probs, xs, ys):
    seen.append(len(xs))
    return seen[0]
"""


@pytest.mark.parametrize("suffix", [".py", ".ipynb"])
def test_check_does_not_run_example(tmp_path, suffix):
    assert not is_example_run_by_check(tmp_path, suffix, 0)
    assert not is_example_run_by_check(tmp_path, suffix, 1, average_nll=WRONG_ANSWER_WITH_GLOBAL)


def test_example_called_by_answer_is_detected(tmp_path):
    """This is the positive control for `test_check_does_not_run_example`."""
    answer = "def average_nll(probs, xs, ys):\n    try_it()"
    assert is_example_run_by_check(tmp_path, ".py", 1, average_nll=answer)


@pytest.mark.quick
def test_data_module_matches_solutions():
    words = paths.NAMES.read_text(encoding="utf-8").splitlines()
    stoi, _ = data.vocabulary(words)
    assert data.train_and_dev(words) == ex08_tuning.split_words(words, 42)[:2]
    # These words lack most letters, but must be encoded with the full vocabulary.
    subset = ["zoe", "jo", "maximilian"]
    X, Y = data.windows(subset, stoi, 3)
    torch.testing.assert_close((X, Y), ex05_embedding.build_dataset(subset, stoi, 3))
    torch.testing.assert_close(data.padded(subset, stoi), ex10_sequences.pad_batch(subset, stoi))
    params = data.mlp_params(len(stoi), 3, 4, 5)
    torch.testing.assert_close(data.mlp_logits(params, X), ex07_mlp.mlp_forward(params, X))

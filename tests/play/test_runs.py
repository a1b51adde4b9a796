"""The run history persists, and an error in its file does not end a play."""

import io
import math
import os
from pathlib import Path

import pytest
from rich.console import Console

from autograder.common import paths
from autograder.play.hyperparameters import Hyperparameters
from autograder.play.knobs import training_knobs
from autograder.play.runs import TrainingRun, append_run, show_training_history
from autograder.play.stage import TerminalStage
from autograder.play.word_list import read_word_list
from tests.play.support import capture_play, write_unit, write_words


def append_and_render_runs(path: Path, *losses: float) -> str:
    stream = io.StringIO()
    stage = TerminalStage(Console(file=stream), Path())
    stage.knobs = Hyperparameters(training_knobs(0.5, 100, 32, "SGD"))
    for rate, loss in enumerate(losses, 1):
        runs = append_run(stage, path, TrainingRun({"rate": rate, "steps": 100}, loss))
    show_training_history(stage, runs)
    return " ".join(stream.getvalue().split())


def test_history_is_kept_per_word_list(tmp_path):
    directory = write_unit(tmp_path, "ex03_bigram")
    words = read_word_list().words
    first = capture_play("3", directory, write_words(tmp_path, words[:200])).parse_numbers(
        "1 # best, latest"
    )
    assert (
        "best, latest" in capture_play("3", directory, write_words(tmp_path, words[:201]), k=9).text
    )
    second_output = capture_play("3", directory, write_words(tmp_path, words[:200]), k=5000)
    best, latest = second_output.parse_numbers("1 1 # best 2 5000 # latest")
    assert [best] == first and best < latest


@pytest.mark.quick
def test_stored_format_is_stable(tmp_path):
    path = tmp_path / "t.json"
    path.write_text('[{"knobs": {"rate": 7}, "dev_loss": NaN}]')
    assert "1 7 diverged" in append_and_render_runs(path, 2.0)
    assert path.read_text() == (
        '[{"knobs": {"rate": 7.0}, "dev_loss": NaN}, '
        '{"knobs": {"rate": 1, "steps": 100}, "dev_loss": 2.0}]'
    )


@pytest.mark.quick
def test_best_finite_run_stays_visible(tmp_path):
    table = append_and_render_runs(
        tmp_path / "t.json", math.nan, 2.0, *[3.0] * 12, math.inf, math.nan
    )
    assert "run rate validation loss" in table and "2 2 2.0000 best 7 7 3.0000" in table
    assert table.endswith("15 15 inf 16 16 diverged latest")


@pytest.mark.quick
@pytest.mark.parametrize(
    "content", [b"", b'[{"kno', b"\xff", b"{}", b'[{"knobs": 1}]', b"[" * 10**5], ids=range(6)
)
def test_corrupt_history_is_reset(tmp_path, content):
    path = tmp_path / "t.json"
    path.write_bytes(content)
    table = append_and_render_runs(path, 2.0, 3.0)
    assert table.count("a new run history starts") == 1 and "2.0000 best 2 2 3.0000 latest" in table


@pytest.mark.quick
def test_unsaved_run_is_still_shown(tmp_path, monkeypatch):
    path = tmp_path / "t.json"
    append_and_render_runs(path, 2.0)

    def raise_permission_error(*_):
        raise PermissionError(13, "Permission denied")

    monkeypatch.setattr(os, "open", raise_permission_error)
    table = append_and_render_runs(path, 3.0)
    assert "cannot be saved" in table and "2.0000 best 2 1 3.0000 latest" in table


@pytest.mark.parametrize("directory", [paths.SOLUTIONS, paths.SOLUTIONS / ".." / "solutions"])
def test_reference_runs_are_not_saved(tmp_path, directory):
    assert (
        "not saved" in capture_play("3", directory, write_words(tmp_path, list("abcdefghij"))).text
    )
    assert not (paths.SOLUTIONS / ".makemore").exists()

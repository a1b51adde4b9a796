"""Playing a learner's code that is unfinished, unusual or slow, or that raises on real data."""

import io
import itertools
import shutil
import subprocess
import sys

import pytest
from rich.console import Console

from autograder.common import paths
from autograder.common.errors import KitError
from autograder.curriculum.catalog import load_builtin_units
from autograder.curriculum.stubs import render_public_source, render_stub_module
from autograder.play import schedules, stage
from tests.play.support import capture_play, write_unit, write_words

BROADCASTING = "ex02_broadcasting"


def test_unfinished_tasks_are_listed(tmp_path):
    (tmp_path / f"{BROADCASTING}.py").write_text(
        render_stub_module(load_builtin_units()[1])
        + "\ndef row_totals(table):\n    return table.sum(1)\n",
        encoding="utf-8",
    )
    output = capture_play("2", tmp_path)
    assert not output.finished and not output.figures
    assert "row_totals fails its checks" in output.text and "smooth not started" in output.text


def test_exception_shows_learner_line(tmp_path):
    code = """
def smooth(counts, k):
    assert counts.max() < 5000
    return normalize_rows(counts + k)
"""
    path = write_unit(tmp_path, BROADCASTING, code) / f"{BROADCASTING}.py"
    line = len(path.read_text(encoding="utf-8").splitlines()) - 1
    with pytest.raises(KitError, match=rf"smooth \(.*, line {line}\):\n +assert counts"):
        capture_play("2", tmp_path)


def test_alternative_answers_play_without_their_prints(tmp_path, capsys):
    (tmp_path / "tools.py").write_text(
        "def wide(t):\n    return t.double()\n\ndef boxed(x):\n    return x.reshape(1)\n"
    )
    code = """
import tools

def word_log_likelihood(word, probs, stoi):
    print("debugging")
    ids = [0, *(stoi[c] for c in word), 0]
    return sum(tools.wide(probs)[i, j].log() for i, j in zip(ids, ids[1:]))

def average_nll(probs, xs, ys):
    return tools.boxed(-torch.stack([probs[i, j] for i, j in zip(xs, ys)]).double().log().mean())

raise SystemExit("scratch work is never run")
"""
    data = write_words(tmp_path, ["ab" * length for length in range(1, 11)])
    output = capture_play("3", write_unit(tmp_path, "ex03_bigram", code), data)
    assert (
        output.raw.split("Your runs")[0] == capture_play("3", data=data).raw.split("Your runs")[0]
    )
    assert "debugging" not in capsys.readouterr().out


def test_lstm_play_trains_learner_cell(tmp_path):
    lesson = (paths.SOLUTIONS / "ex09_lstm.py").read_text(encoding="utf-8")
    # No check uses a batch size of 37, so this cell passes, but outputs zeros in training.
    code = lesson.replace("return o.sigmoid() *", "return (len(x) != 37) * o.sigmoid() *")
    (tmp_path / "ex09_lstm.py").write_text(code, encoding="utf-8")
    reference = capture_play("9", batch=37, steps=40)
    broken = capture_play("9", tmp_path, batch=37, steps=40)
    [reference_loss] = reference.parse_numbers("the validation loss is #")
    [broken_loss] = broken.parse_numbers("the validation loss is #")
    assert reference_loss < 2.6 < broken_loss


@pytest.mark.quick
def test_workload_size_fits_time_budget(monkeypatch):
    clock = [0.0]
    monkeypatch.setattr(schedules.time, "process_time", lambda: clock[0])

    def run_workload(size: int) -> None:
        clock[0] += size / 1024

    assert schedules.affordable(run_workload, 10**6, seconds=2) == 2048
    assert schedules.affordable(run_workload, 1000, seconds=2) == 1000


@pytest.mark.quick
def test_paced_stops_at_timeout(monkeypatch):
    stream = io.StringIO()
    monkeypatch.setattr(stage.time, "process_time", itertools.count().__next__)
    paced = stage.TerminalStage(Console(file=stream), paths.PACKAGE).paced("Work", range(10), 2.5)
    assert list(paced) == [0, 1, 2] and "stopped at 30%" in stream.getvalue()


def test_unwritable_output_directory_is_reported(tmp_path):
    (tmp_path / "taken").touch()
    with pytest.raises(KitError, match="--out"):
        capture_play("6", output_directory=tmp_path / "taken")


def test_command_works_without_solutions(tmp_path):
    shutil.copytree(paths.PACKAGE, tmp_path / "autograder")
    shutil.copytree(paths.NAMES.parent, tmp_path / "data")
    for directory, render in [("units", render_public_source), ("exercises", render_stub_module)]:
        (tmp_path / directory).mkdir()
        for unit in load_builtin_units():
            (tmp_path / directory / unit.path.name).write_text(render(unit), encoding="utf-8")
    write_unit(tmp_path / "exercises", BROADCASTING)

    def run_play_command(*arguments: str) -> subprocess.CompletedProcess:
        command = [sys.executable, "-c", "from autograder.cli.main import main; main()", "play"]
        return subprocess.run([*command, *arguments], cwd=tmp_path, capture_output=True)

    finished = run_play_command("broadcasting")
    assert (finished.returncode, finished.stderr) == (0, b"")
    assert (tmp_path / "pictures" / "keepdim.png").read_bytes().startswith(b"\x89PNG")
    unfinished = run_play_command("3")
    assert (unfinished.returncode, unfinished.stderr) == (
        1,
        b"",
    ) and b"sample_word" in unfinished.stdout
    rejected = run_play_command("2", "--solutions")
    assert rejected.returncode == 2 and b"without the solutions" in rejected.stderr

"""The run history: the learner's runs of one play on one word list, stored in the workspace."""

import json
import math
from pathlib import Path

import msgspec

from autograder.common.storage import compute_hash, write_atomically
from autograder.play.knobs import format_hyperparameter
from autograder.play.stage import Stage

RECENT_RUN_COUNT = 10


class TrainingRun(msgspec.Struct):
    """One stored run. `dev_loss` is nan if training diverged."""

    hyperparameters: dict[str, float | None] = msgspec.field(name="knobs")
    dev_loss: float


def get_history_path(workspace: Path, unit_name: str, words: list[str]) -> Path:
    """Return a path keyed by `words`, since their file may be renamed or edited."""
    return workspace / ".makemore" / "tries" / f"{unit_name}-{compute_hash(words)[:12]}.json"


def append_run(stage: Stage, path: Path, run: TrainingRun) -> list[TrainingRun]:
    """Append `run` to the history at `path`, and return all its runs.

    An I/O or format error is only reported, so that the learner still sees the finished run.
    """
    runs = []
    try:
        # The json module reads and writes nan and inf, which standard JSON and msgspec do not.
        runs = msgspec.convert(json.loads(path.read_bytes()), list[TrainingRun])
    except (FileNotFoundError, NotADirectoryError):
        pass
    except (OSError, ValueError, RecursionError, msgspec.ValidationError):
        stage.say(f"{path} cannot be read, so a new run history starts.")
    runs.append(run)
    try:
        write_atomically(path, json.dumps(msgspec.to_builtins(runs)))
    except OSError as error:
        stage.say(f"This run cannot be saved in {path.parent}: {error.strerror}.")
    return runs


def find_best_run_index(runs: list[TrainingRun]) -> int | None:
    """Return the index of the first run with the lowest finite loss, if any."""
    best_index = None
    best_loss = math.inf
    for index, run in enumerate(runs):
        if math.isfinite(run.dev_loss) and run.dev_loss < best_loss:
            best_index = index
            best_loss = run.dev_loss
    return best_index


def show_training_history(stage: Stage, runs: list[TrainingRun]) -> None:
    """Print the best run and the recent ones, with a column for each non-default hyperparameter."""
    defaults = stage.knobs.defaults
    best_index = find_best_run_index(runs)
    values_by_index = {}
    for index, run in enumerate(runs):
        if index == best_index or index >= len(runs) - RECENT_RUN_COUNT:
            values_by_index[index] = defaults | run.hyperparameters

    changed_names = []
    for name, default in defaults.items():
        if any(values[name] != default for values in values_by_index.values()):
            changed_names.append(name)

    rows = []
    for index, values in values_by_index.items():
        tags = []
        if index == best_index:
            tags.append("best")
        if index == len(runs) - 1:
            tags.append("latest")
        cells = [format_hyperparameter(values[name]) for name in changed_names]
        rows.append((index + 1, *cells, format_run_loss(runs[index]), ", ".join(tags)))
    stage.table(["run", *changed_names, "validation loss", ""], rows)


def format_run_loss(run: TrainingRun) -> str:
    if math.isnan(run.dev_loss):
        return "diverged"
    return f"{run.dev_loss:.4f}"

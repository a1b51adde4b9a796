"""The summary after a play: the run history, and the hyperparameters that can be set."""

from pathlib import Path

from autograder.curriculum.units import Unit
from autograder.play.corpus import Corpus
from autograder.play.knobs import format_hyperparameter
from autograder.play.runs import TrainingRun, append_run, get_history_path, show_training_history
from autograder.play.stage import Stage


def show_summary(stage: Stage, unit: Unit, corpus: Corpus, workspace: Path | None) -> None:
    """Print the summary, and save the run in `workspace` if the play gave it a score."""
    hyperparameters = stage.knobs
    for name, requested_value in hyperparameters.turned.items():
        if hyperparameters[name] != requested_value:
            stage.say(
                f"You set {name}={format_hyperparameter(requested_value)}, but this run could "
                f"only use {format_hyperparameter(hyperparameters[name])}."
            )
    if stage.dev_loss is not None:
        stage.heading(f"Your runs on {corpus.source.name}")
        run = TrainingRun(hyperparameters.values, stage.dev_loss)
        if workspace is None:
            stage.say("Runs with the reference solutions are not saved.")
            runs = [run]
        else:
            runs = append_run(stage, get_history_path(workspace, unit.name, corpus.words), run)
        show_training_history(stage, runs)
    if hyperparameters.declarations:
        show_hyperparameters(stage, unit)


def show_hyperparameters(stage: Stage, unit: Unit) -> None:
    """Print each hyperparameter, and an example command that changes the first one."""
    hyperparameters = stage.knobs
    rows = []
    for name, declaration in hyperparameters.declarations.items():
        value = format_hyperparameter(hyperparameters[name])
        rows.append((name, value, declaration.format_range(), declaration.meaning))
    stage.heading("Hyperparameters")
    stage.table(["name", "this run", "range", "meaning"], rows)

    name, declaration = next(iter(hyperparameters.declarations.items()))
    suggestion = format_hyperparameter(declaration.suggest_other_value(hyperparameters[name]))
    command = stage.format_play_command(unit.number or unit.name, f"{name}={suggestion}")
    stage.verbatim(f"Set one or more, as in: {command}")

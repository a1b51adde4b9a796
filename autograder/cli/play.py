"""The `play` command."""

from pathlib import Path
from typing import Annotated

import typer

from autograder.common.errors import KitError
from autograder.common.text import format_single_line
from autograder.curriculum.catalog import load_learner_units
from autograder.learner.workspace import find_work_directory
from autograder.play.plan import resolve_play_configuration
from autograder.results.terminal import create_console


def parse_setting(setting: str) -> tuple[str, str]:
    """Split the argument of --set into a name and a value."""
    if setting.count("=") != 1:
        argument = format_single_line(setting, 40)
        raise KitError(f'Each --set takes one NAME=VALUE, such as rate=0.05, not "{argument}".')
    name, _, value = setting.partition("=")
    return name, value


def play(
    unit: Annotated[str, typer.Argument(help="A unit, such as 3 or bigram, or: challenge.")],
    directory: Annotated[
        Path | None,
        typer.Option("--dir", metavar="DIR", help="The directory with your unit files."),
    ] = None,
    solutions: Annotated[
        bool, typer.Option("--solutions", help="Use the reference solutions.")
    ] = False,
    data: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Your own word list: UTF-8, one per line.")
    ] = None,
    out: Annotated[
        Path, typer.Option(metavar="DIR", help="The output directory for plots.")
    ] = Path("pictures"),
    settings: Annotated[
        list[str] | None,
        typer.Option(
            "--set",
            metavar="NAME=VALUE",
            help="Set a hyperparameter; repeatable. A play lists them at its end.",
        ),
    ] = None,
) -> None:
    """Run a finished unit's functions on real words."""
    directory = find_work_directory(directory, solutions)
    plan = resolve_play_configuration(
        unit, load_learner_units(directory), map(parse_setting, settings or [])
    )

    # These import torch and matplotlib, which must not delay usage errors or other commands.
    from autograder.play.runner import run_play
    from autograder.play.sources import DirectoryFunctionSource
    from autograder.play.stage import TerminalStage

    stage = TerminalStage(create_console(), out)
    if not run_play(plan, DirectoryFunctionSource(directory), data, stage):
        raise typer.Exit(1)

"""The `quiz` command."""

import signal
from typing import Annotated

import typer

from autograder.cli.options import WorkDirectory
from autograder.quiz import DEFAULT_COUNT


def quiz(
    unit: Annotated[
        str | None,
        typer.Argument(metavar="[UNIT]", help="Such as 2 or broadcasting; by default a mix."),
    ] = None,
    count: Annotated[
        int, typer.Option("--count", "-n", min=1, max=1000, help="The number of questions.")
    ] = DEFAULT_COUNT,
    seed: Annotated[
        int | None, typer.Option(help="The same seed gives the same quiz, whatever you missed.")
    ] = None,
    work_directory: WorkDirectory = None,
) -> None:
    """Answer quick questions on shapes and gradients. Not graded."""
    # Imported lazily, so that it adds nothing to the start-up time of other commands.
    from autograder.quiz.runner import run_quiz

    run_quiz(unit, count, seed, work_directory)
    # After an early quit, Python waits for the torch import. Ctrl-C must not print a traceback.
    signal.signal(signal.SIGINT, signal.SIG_DFL)

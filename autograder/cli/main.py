"""The entry point: it registers the commands, and turns errors into plain messages."""

import atexit
import gc
import io
import os
import sys
from collections.abc import Callable
from importlib.util import find_spec
from pathlib import Path

import typer

from autograder import __version__
from autograder.cli import learner, play, quiz
from autograder.common.errors import KitError
from autograder.common.limits import IMPORT_GC_THRESHOLD, SINGLE_THREAD_ENVIRONMENT
from autograder.common.text import escape_unprintable
from autograder.learner.os_errors import format_os_error
from autograder.learner.signals import handle_termination_signals
from autograder.results.text import wrap_text

LEARNER_COMMANDS: dict[str, Callable[..., None]] = {
    "start": learner.start_workspace,
    "check": learner.check_tasks,
    "watch": learner.watch_units,
    "hint": learner.show_hint,
    "reset": learner.reset_unit,
    "play": play.play,
    "quiz": quiz.quiz,
    "submit": learner.submit_work,
}


def build_app() -> typer.Typer:
    app = typer.Typer(
        help=f"Learn language models in PyTorch, and grade a class. Version {__version__}.",
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    )
    commands = dict(LEARNER_COMMANDS)
    # A handout does not contain the instructor's modules.
    if find_spec("autograder.cli.instructor"):
        from autograder.cli.instructor import INSTRUCTOR_COMMANDS

        commands.update(INSTRUCTOR_COMMANDS)
    for name, function in commands.items():
        # A UTC offset such as -05:00 is an argument of `adjust`, and not an option.
        settings = {"ignore_unknown_options": name == "adjust"}
        app.command(name, context_settings=settings)(function)
    return app


def restart_in_utf8_mode() -> None:
    """Restart Python if the locale would decide how students' names are encoded in file names."""
    if sys.getfilesystemencoding() != "utf-8":
        environment = {"PYTHONIOENCODING": sys.stdout.encoding, **os.environ, "PYTHONUTF8": "1"}
        os.execve(sys.executable, [sys.executable, "-X", "utf8", *sys.orig_argv[1:]], environment)


def configure_process() -> None:
    """Set up garbage collection, thread counts and the output streams."""
    gc.set_threshold(IMPORT_GC_THRESHOLD)
    # This skips the final garbage collection, which would traverse all of torch's objects.
    atexit.register(gc.freeze)
    # The kit's tensors are small: more threads only cost time, and they do not survive a fork.
    for variable, value in SINGLE_THREAD_ENVIRONMENT.items():
        os.environ.setdefault(variable, value)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")


def run_app() -> None:
    try:
        build_app()(prog_name="makemore")
    finally:
        # A write error in the interpreter's own final flush could not be handled.
        if sys.stdout:
            sys.stdout.flush()


def print_error(message: str) -> None:
    for line in escape_unprintable(message).split("\n"):
        # A line indented by four spaces is a command to copy, so it is not wrapped.
        print(line if line.startswith("    ") else wrap_text(line), file=sys.stderr)


def discard_unwritable_output() -> None:
    """Redirect stdout to the null device if its buffer cannot be flushed, so that exit is quiet."""
    try:
        sys.stdout.flush()
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def main() -> None:
    restart_in_utf8_mode()
    configure_process()
    with handle_termination_signals():
        try:
            run_app()
        except KitError as error:
            print_error(str(error))
            sys.exit(2)
        except OSError as error:
            # Any argument may be a path, also in the form --out=PATH.
            argument_paths = [Path(argument.rpartition("=")[2]) for argument in sys.argv[2:]]
            if not isinstance(error, BrokenPipeError):
                print_error(format_os_error(error, argument_paths))
            discard_unwritable_output()
            sys.exit(2)

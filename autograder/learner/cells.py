"""Running the kit's functions in a notebook cell: arguments, stderr, interrupts and errors."""

import inspect
import os
import signal
import sys
from bdb import BdbQuit
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import wraps
from numbers import Integral
from types import UnionType
from typing import Any, get_args
from unittest import mock

from autograder.common.errors import KitError
from autograder.learner.os_errors import format_os_error
from autograder.results.text import wrap_text

INTERRUPTED_MESSAGE = "Interrupted. Run the cell again to start over."
DEBUGGER_QUIT_MESSAGE = "You quit the debugger. Run the cell again, and type c to finish the check."


class CellError(Exception):
    """An error that IPython displays as `text`, with no traceback.

    An error is the only output that nbgrader always scores as zero.
    """

    def __init__(self, summary: str, text: str) -> None:
        super().__init__(summary)
        self.text = text

    def _render_traceback_(self) -> list[str]:
        return self.text.split("\n")


def get_ipython_shell() -> Any:
    """Return the running IPython shell, or None. A handout does not require IPython."""
    ipython = sys.modules.get("IPython")
    return ipython.get_ipython() if ipython else None


def is_run_by_nbgrader() -> bool:
    return "NBGRADER_EXECUTION" in os.environ


def get_caller_namespace() -> dict[str, Any]:
    """Return the globals of the innermost frame that is outside the kit."""
    frame = sys._getframe()
    while frame.f_back and str(frame.f_globals.get("__name__")).startswith("autograder."):
        frame = frame.f_back
    return frame.f_globals


def show_error_output(error: CellError) -> None:
    """Give the cell an error output without stopping Run All, or else raise `error`.

    An editor stops Run All at an exception, which would leave the later tasks undefined in the
    kernel although grading counts them. nbgrader's own execution continues past exceptions.
    """
    shell = get_ipython_shell()
    if shell is None or is_run_by_nbgrader():
        raise error
    shell.showtraceback((type(error), error, None))


def wrap_cell_function[**P](usage: str) -> Callable[[Callable[P, None]], Callable[P, None]]:
    """Return a decorator that mutes stderr and turns expected errors into plain messages.

    `usage` has example calls, which are shown if the arguments do not fit the signature.
    """

    def decorate_function(function: Callable[P, None]) -> Callable[P, None]:
        @wraps(function)
        def call_function(*args: P.args, **kwargs: P.kwargs) -> None:
            if not is_valid_call(inspect.signature(function), args, kwargs):
                raise CellError("invalid arguments", f"Call it as in {usage}.")
            with convert_to_cell_errors(), mute_stderr():
                function(*args, **kwargs)

        return call_function

    return decorate_function


def is_valid_call(
    signature: inspect.Signature, args: tuple[object, ...], kwargs: dict[str, object]
) -> bool:
    """Return whether the arguments bind, and each option has its annotated type.

    The first parameter and variadic ones are exempt: their values get specific messages later.
    """
    try:
        arguments = signature.bind(*args, **kwargs).arguments
    except TypeError:
        return False
    for parameter in list(signature.parameters.values())[1:]:
        if parameter.name not in arguments or parameter.default is parameter.empty:
            continue
        if not matches_annotation(arguments[parameter.name], parameter.annotation):
            return False
    return True


def matches_annotation(value: object, annotation: type | UnionType) -> bool:
    """Return whether `value` fits `annotation`. 0 and 1 are flags, and NumPy's ints are ints."""
    if isinstance(value, Integral):
        if annotation is bool:
            return value in (0, 1)
        return int in (annotation, *get_args(annotation))
    return isinstance(value, annotation)


@contextmanager
def convert_to_cell_errors() -> Iterator[None]:
    """Raise CellError in place of each exception that needs no traceback."""
    try:
        yield
    except KitError as error:
        raise CellError(str(error), wrap_text(str(error))) from None
    except OSError as error:
        raise CellError(str(error), wrap_text(format_os_error(error))) from None
    except KeyboardInterrupt:
        raise CellError("interrupted", INTERRUPTED_MESSAGE) from None
    except BdbQuit:
        raise CellError("debugger quit", DEBUGGER_QUIT_MESSAGE) from None


@contextmanager
def mute_stderr() -> Iterator[None]:
    """Discard stderr, because nbgrader scores a cell zero even for a warning on it.

    The stream's `write` is patched, because logging handlers keep their own reference to it.
    """
    saved_descriptor = os.dup(2)
    null_descriptor = os.open(os.devnull, os.O_WRONLY)
    os.dup2(null_descriptor, 2)
    try:
        with mock.patch.object(sys.stderr, "write", len):
            yield
    finally:
        os.dup2(saved_descriptor, 2)
        os.close(saved_descriptor)
        os.close(null_descriptor)


@contextmanager
def defer_interrupts() -> Iterator[None]:
    """Delay KeyboardInterrupt until the block ends.

    A library whose import is interrupted stays broken until the kernel restarts.
    """
    pending_signals: list[int] = []
    previous_handler = signal.signal(
        signal.SIGINT, lambda number, _frame: pending_signals.append(number)
    )
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, previous_handler)
    if pending_signals:
        raise KeyboardInterrupt

"""The public API for writing checks.

The submodules hold the mistakes, symptoms and probes that several units share. Those that define
probes use `from __future__ import annotations`: a probe is sent to the worker with every global
that its bytecode reads, and evaluating a nested function's annotations would read more.
"""

import re
from collections.abc import Callable
from typing import Any, Protocol

from autograder.assertions import mistakes
from autograder.assertions.call import Call
from autograder.assertions.comparison import as_tensor, close
from autograder.assertions.draw import Draw, seeded
from autograder.assertions.formatting import form, hang, show, side_by_side
from autograder.assertions.handles import Handle
from autograder.assertions.mistakes import Mistake
from autograder.assertions.student import Student
from autograder.assertions.symptoms import Symptoms, any_of, mistake, one_of
from autograder.assertions.task_rules import probe, task
from autograder.worker.gradients import iterate_tensors
from autograder.worker.messages import ExceptionReport

__all__ = [
    "Call",
    "Draw",
    "ExceptionReport",
    "Handle",
    "Mistake",
    "ProbedTask",
    "Student",
    "Symptoms",
    "any_of",
    "as_tensor",
    "batches",
    "close",
    "descent",
    "examples",
    "form",
    "hang",
    "iterate_tensors",
    "layers",
    "losses",
    "mistake",
    "mistakes",
    "normalising",
    "one_of",
    "probe",
    "sampling",
    "says",
    "seeded",
    "show",
    "side_by_side",
    "task",
]


class ProbedTask(Protocol):
    """The first argument of a probe: the student's function or class, in the worker."""

    # Plain data that the probe stores here is returned to the check as `Call.facts`.
    facts: dict[str, Any]

    def __call__(self, /, *arguments: Any, **keywords: Any) -> Any:
        """Call the task under its rules."""

    def repeated(self, count: int, /, *arguments: Any) -> list[Any]:
        """Call the task `count` times and return the results. The rules are checked only once."""


def says(pattern: str) -> Callable[[Call], bool]:
    """Return a symptom, for a table of `errors`, that searches the error message for `pattern`."""

    def matches_error_message(call: Call) -> bool:
        return call.error is not None and bool(re.search(pattern, call.error.message))

    return matches_error_message

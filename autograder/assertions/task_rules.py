"""The markers with which a check declares its task, and the rules for each call of that task."""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from typing import Any

import pytest

from autograder.assertions.symptoms import Symptoms

TASK_MARKER_DESCRIPTION = "task(rules): the task that a check belongs to"


@dataclass(frozen=True)
class TaskRules:
    name: str
    # Each call backpropagates into its arguments that track gradients, and `expect` compares.
    gradients: bool = False
    # Parameters that the task may change, or whose change the checks evaluate themselves.
    changes: Collection[str] = ()
    # Banned torch functions ("softmax"), or direct library calls ("numpy", "scipy.softmax").
    without: Collection[str] = ()
    # Fill `call.operations` even though nothing is banned.
    log_operations: bool = False
    # Whether the code may use a global generator. By default it may, unless it is given one.
    global_random: bool | None = None
    # Symptoms of a call that raised. They take precedence over the general explanations.
    errors: Symptoms = ()


def task(name: str, **rules: Any) -> pytest.MarkDecorator:
    """Mark a file, a class or one check as belonging to a task. `rules` are those of TaskRules."""
    return pytest.mark.task(TaskRules(name, **rules))


def get_task_rules(item: pytest.Item) -> TaskRules | None:
    marker = item.get_closest_marker("task")
    return marker.args[0] if marker else None


def probe[F: Callable[..., Any]](function: F) -> F:
    """Mark `function` as one that runs in the worker. Its docstring is shown to the student."""
    return function

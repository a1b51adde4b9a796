"""Running a play inside a notebook, on the functions in the kernel's namespace."""

import base64
import io
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, redirect_stderr
from pathlib import Path
from typing import Any

import IPython.display
from matplotlib.figure import Figure
from rich.console import Console

from autograder.common.errors import KitError
from autograder.curriculum.notebooks import rewrite_commands_for_notebook
from autograder.curriculum.units import Unit
from autograder.learner.workspace import find_work_directory
from autograder.play.plan import resolve_play_configuration
from autograder.play.runner import run_play
from autograder.play.sources import DirectoryFunctionSource, FunctionSource, KernelFunctionSource
from autograder.play.stage import ProgressCallback, Stage

# IPython has no type annotations for these.
display_output: Callable[..., object] = IPython.display.display
create_progress_bar: Callable[[int], Any] = IPython.display.ProgressBar


class NotebookStage(Stage):
    """Writes to the output of a notebook cell, with terminal commands rewritten as calls."""

    def __init__(self) -> None:
        # Plain text follows the notebook's theme, and is displayed in an untrusted notebook too.
        console = Console(force_jupyter=False, force_terminal=False, color_system=None, width=88)
        super().__init__(console)

    def say(self, text: str) -> None:
        # A command must be rewritten before wrapping, which can split it across lines.
        super().say(rewrite_commands_for_notebook(text))

    def verbatim(self, text: str) -> None:
        super().verbatim(rewrite_commands_for_notebook(text))

    def picture(self, name: str, figure: Figure) -> None:
        png = io.BytesIO()
        figure.savefig(png, format="png")
        # IPython's Image class accepts no alt text in the version that Colab has.
        title = figure.get_suptitle()
        mime_bundle = {"image/png": base64.b64encode(png.getvalue()).decode(), "text/plain": title}
        display_output(mime_bundle, raw=True, metadata={"image/png": {"alt": title}})

    def format_play_command(self, unit_name: str, setting: str) -> str:
        return format_play_call(unit_name, setting)

    @contextmanager
    def _open_progress_bar(self, label: str, total: int) -> Iterator[ProgressCallback]:
        self.verbatim(label)
        bar = create_progress_bar(total)
        bar.display()

        def update_progress(completed: int) -> None:
            bar.progress = completed

        yield update_progress


def format_play_call(unit_name: str, *settings: str) -> str:
    unit_argument = unit_name if unit_name.isdigit() else repr(unit_name)
    return f"play({', '.join([unit_argument, *settings])})"


def run_play_in_notebook(
    unit_name: str,
    namespace: dict[str, Any],
    word_list_file: str | None = None,
    solutions: bool = False,
    settings: Mapping[str, object] | None = None,
) -> None:
    """Run a play in the current cell. A KitError is printed, not raised."""
    stage = NotebookStage()
    word_list_path = Path(word_list_file).expanduser() if word_list_file else None
    with redirect_stderr(sys.stdout):
        try:
            source: FunctionSource
            if solutions:
                source = DirectoryFunctionSource(find_work_directory(None, solutions=True))
            else:
                source = KernelFunctionSource(namespace)
            plan = resolve_play_configuration(unit_name, source.units, (settings or {}).items())
            if not solutions and not plan.is_challenge:
                require_unit_in_kernel(plan.unit, source, namespace)
            run_play(plan, source, word_list_path, stage)
        except KitError as error:
            stage.verbatim(str(error))


def require_unit_in_kernel(unit: Unit, source: FunctionSource, namespace: dict[str, Any]) -> None:
    """Raise KitError unless the kernel runs the notebook of `unit`, or has all its tasks working.

    The kernel of another notebook has no information on which tasks of `unit` are finished.
    """
    if is_unit_notebook(unit, source.units, namespace):
        return
    if namespace.keys() >= set(unit.task_names) and not source.list_failing_results(unit):
        return
    call = format_play_call(unit.number or unit.name)
    raise KitError(f"Open {unit.name}.ipynb, run its cells, and then run {call} there.")


def is_unit_notebook(unit: Unit, units: Sequence[Unit], namespace: dict[str, Any]) -> bool:
    """Return whether the kernel has defined tasks of `unit`, and no larger fraction of another."""
    fraction = compute_defined_task_fraction(unit, namespace)
    if fraction == 0:
        return False
    return all(compute_defined_task_fraction(other, namespace) <= fraction for other in units)


def compute_defined_task_fraction(unit: Unit, namespace: dict[str, Any]) -> float:
    """Return the fraction of the unit's tasks that the kernel's cells defined, not imported."""
    defined_count = 0
    for name in unit.task_names:
        if getattr(namespace.get(name), "__module__", "") == namespace.get("__name__"):
            defined_count += 1
    # A draft unit has no tasks.
    return defined_count / max(1, len(unit.tasks))

"""The functions that a notebook's cells call. Their names are released."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from autograder import __version__
from autograder.curriculum.catalog import load_builtin_units, load_learner_units
from autograder.learner import cells, importing, kernel_checks, kernel_submission, workspace
from autograder.quiz import DEFAULT_COUNT
from autograder.results.text import wrap_text

importing.install_notebook_importer()


@cells.wrap_cell_function('check("smooth"), check(2) or check("smooth", trace=True)')
def check(name: str | int | Callable[..., object] | None = None, trace: bool = False) -> None:
    """Check a task, a unit, or by default this notebook, as it was last run in the kernel.

    Anything but a pass gives the cell an error output. With `trace`, a failure shows your own
    lines and their shapes.
    """
    namespace = cells.get_caller_namespace()
    units = load_learner_units(Path.cwd())
    tasks = kernel_checks.select_kernel_tasks(units, name, namespace)
    record = kernel_checks.evaluate_in_kernel(units, tasks, namespace, trace)
    kernel_checks.show_check_result(record, units)


@cells.wrap_cell_function("progress()")
def progress() -> None:
    """Show the status of each task of this notebook."""
    namespace = cells.get_caller_namespace()
    units = load_learner_units(Path.cwd())
    tasks = kernel_checks.select_kernel_tasks(units, None, namespace)
    kernel_checks.print_progress(kernel_checks.evaluate_in_kernel(units, tasks, namespace))


@cells.wrap_cell_function('hint(), hint("smooth") or hint("smooth", solution=True)')
def hint(task: str | int | Callable[..., object] | None = None, solution: bool = False) -> None:
    """Show one more hint each time, or the reference answer if this copy of the kit has it.

    For a unit, or by default for this notebook, it is about the next task to fix.
    """
    units = load_learner_units(Path.cwd())
    kernel_checks.print_hint(units, task, cells.get_caller_namespace(), solution)


@cells.wrap_cell_function("submit() or submit(2, 3)")
def submit(*units: str | int) -> None:
    """Pack the saved notebooks of `units`, by default all, and show the score to expect."""
    unit_names = [str(unit) for unit in units]
    kernel_submission.submit_saved_notebooks(unit_names, cells.get_caller_namespace())


@cells.wrap_cell_function('play(2), play(7, rate=0.05) or play(3, data="words.txt")')
def play(
    unit: str | int, data: str | Path | None = None, solutions: bool = False, **knobs: float
) -> None:
    """Run a unit's functions on real words. Set hyperparameters as in `play(7, rate=0.05)`."""
    with cells.defer_interrupts():
        from autograder.play.inline import run_play_in_notebook

    data_path = str(data) if data else None
    run_play_in_notebook(str(unit), cells.get_caller_namespace(), data_path, solutions, knobs)


@cells.wrap_cell_function("quiz(), quiz(2) or quiz(2, count=5, seed=1)")
def quiz(
    unit: str | int | None = None, count: int = DEFAULT_COUNT, seed: int | None = None
) -> None:
    """Ask quick ungraded questions that suit a unit, or by default a mix."""
    from autograder.quiz.runner import run_quiz

    run_quiz(None if unit is None else str(unit), count, seed)


def made_with(version: str) -> None:
    """Write any missing data files, and warn if `version` is not the installed version.

    A notebook that comes from nbgrader, or is uploaded to a hosted kernel, has no data beside it.
    """
    if not cells.is_run_by_nbgrader():
        with suppress(OSError):
            data_files = workspace.read_lesson_data_files(load_builtin_units())
            workspace.write_missing_files(Path(), data_files)
    if version != __version__:
        print(
            wrap_text(
                f"This notebook was made with makemore-kit {version}, and {__version__} is "
                "installed, so the checks may differ from your course's. To match, run "
                "`%pip install KIT`, where KIT is the path or address of your course's .whl "
                "file, and restart the kernel."
            )
        )

"""Checks, progress and hints for the functions that are defined in a notebook's kernel."""

from collections import Counter
from collections.abc import Sequence

from msgspec import structs

from autograder.common.errors import KitError
from autograder.common.text import plural
from autograder.curriculum.selection import select_tasks
from autograder.curriculum.units import Task, Unit
from autograder.learner import hints
from autograder.learner.cells import CellError, defer_interrupts, show_error_output
from autograder.results import NOT_RUN, ResultRecord, TaskResult
from autograder.results.terminal import STATUS_SYMBOLS
from autograder.results.text import format_result, format_result_body, wrap_text
from autograder.submission.kernel import RUN_CELLS_ABOVE, Namespace

# The number of hints that this kernel has shown, by task name.
hint_counts: Counter[str] = Counter()


def get_selector_name(selector: object) -> str:
    """Return the name in `selector`, which is a name, a unit's number, a function or a class."""
    return str(getattr(selector, "__name__", selector))


def select_kernel_tasks(
    units: Sequence[Unit], selector: object, namespace: Namespace
) -> list[Task]:
    """Return the tasks that `selector` names.

    For None, return those of the unit with the largest fraction of its tasks in `namespace`.
    """
    if selector is not None:
        return select_tasks(units, [get_selector_name(selector)])
    unit_names_by_fraction: dict[float, list[str]] = {}
    for unit in units:
        defined_count = sum(task.name in namespace for task in unit.tasks)
        unit_names_by_fraction.setdefault(defined_count / len(unit.tasks), []).append(unit.name)
    largest_fraction = max(unit_names_by_fraction)
    if largest_fraction == 0:
        raise KitError(f"No task has run in this kernel yet. {RUN_CELLS_ABOVE}")
    return select_tasks(units, unit_names_by_fraction[largest_fraction])


def evaluate_in_kernel(
    units: Sequence[Unit], tasks: Sequence[Task], namespace: Namespace, trace: bool = False
) -> ResultRecord:
    # Imported here, so that the first cell and hints do not wait for torch.
    with defer_interrupts():
        from autograder.judge.kernel import evaluate_kernel

    return evaluate_kernel(units, tasks, namespace, trace)


def show_check_result(record: ResultRecord, units: Sequence[Unit]) -> None:
    """Show the next task to fix as an error output, or else print that each task passes."""
    next_result = record.find_next_task()
    if next_result:
        show_error_output(build_check_error(next_result))
        return
    for result in record.tasks:
        # `submission.decoding` searches saved notebooks for this line.
        print(f"{STATUS_SYMBOLS['passed']} {result.task} passes")
        if result.diagnosis:
            print(f"\n{format_result_body(result)}")
    for unit in units:
        if unit.tasks[-1].name == record.tasks[-1].task and unit.play.is_file():
            print(
                f"\nThat was the unit's last task. To see it all at work, run play({unit.number})."
            )


def build_check_error(result: TaskResult) -> CellError:
    # The replay command reads files, and running the cell again draws the same inputs anyway.
    result = structs.replace(result, replay_seed=None)
    text = f"{STATUS_SYMBOLS[result.status]} {format_result(result)}\n"
    for step in list_next_steps(result):
        text += f"\n  {step}"
    return CellError(f"{result.task}: {result.status.replace('_', ' ')}", text.rstrip())


def list_next_steps(result: TaskResult) -> list[str]:
    """Return what to do in a notebook, where an edit takes effect once its cell has run."""
    if result.mistake == NOT_RUN or result.is_internal_error:
        return []
    if result.status == "not_started":
        return ["Write your answer in its cell and run that cell. Then run this one again."]
    steps = []
    if result.mistake == "undefined-name":
        steps.append("If a cell defines that name, even one further down, run that cell first.")
    steps.append("After an edit, run the edited cell, and then this one again.")
    if result.mistake != "earlier-task":
        steps.append(f'Stuck? Run hint("{result.task}") in a new cell.')
        if not result.has_trace:
            steps.append(f'To see your lines with their shapes: check("{result.task}", trace=True)')
    return steps


def print_progress(record: ResultRecord) -> None:
    name_width = max(len(result.task) for result in record.tasks)
    for result in record.tasks:
        print(f"{STATUS_SYMBOLS[result.status]} {result.task:<{name_width}}   {result.state}")
    print(f"\n{record.progress_summary}")
    not_run_count = sum(result.mistake == NOT_RUN for result in record.tasks)
    if not_run_count:
        print(
            wrap_text(
                f"{plural(not_run_count, 'task')} not counted: run all cells first. Grading and "
                "submit() count every task in the saved notebook."
            )
        )


def print_hint(
    units: Sequence[Unit], selector: object, namespace: Namespace, shows_solution: bool
) -> None:
    """Print one more hint, or the reference, for the task that `selector` leads to."""
    if selector is None:
        tasks = select_kernel_tasks(units, None, namespace)
    else:
        tasks = hints.select_hint_tasks(units, get_selector_name(selector))
    task = hints.choose_task(tasks, lambda: evaluate_in_kernel(units, tasks, namespace))
    if task is None:
        print(hints.ALL_PASS_MESSAGE)
    elif shows_solution:
        print(hints.format_reference_solution(task))
    else:
        hint_counts[task.name] += 1
        print(hints.format_hints(task, hint_counts[task.name], "Run this again"))
        if selector is not None and len(tasks) > 1:
            print(f"\n{hints.format_task_selection_note(task, tasks)}")

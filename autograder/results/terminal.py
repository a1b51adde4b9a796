"""Printing the progress board and the next task to fix."""

from enum import Enum, auto

from msgspec import structs
from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeElapsedColumn
from rich.text import Text

from autograder.curriculum.catalog import list_optional_units, load_builtin_units
from autograder.results import ResultRecord, TaskResult
from autograder.results.text import WIDTH, format_result_body, wrap_text

STATUS_STYLES = {"passed": "green", "failed": "red", "not_started": "dim"}
STATUS_SYMBOLS = {"passed": "\u2713", "failed": "\u2717", "not_started": "\u00b7"}
ASCII_STATUS_SYMBOLS = {"passed": "+", "failed": "x", "not_started": "."}


class CommandSyntax(Enum):
    """How a suggested command is written: `makemore play 2`, or `play(2)`."""

    SHELL = auto()
    NOTEBOOK = auto()

    def format_command(self, command: str, argument: str) -> str:
        if self is CommandSyntax.SHELL:
            return f"makemore {command} {argument}"
        if argument.isdigit():
            return f"{command}({argument})"
        return f'{command}("{argument}")'


def create_console(stderr: bool = False) -> Console:
    """Return a console with markup off, because it prints text that students wrote."""
    return Console(markup=False, highlight=False, emoji=False, soft_wrap=True, stderr=stderr)


def create_notebook_console() -> Console:
    """Return a console that prints plain text to stdout, where rich would display HTML."""
    return Console(
        markup=False,
        highlight=False,
        emoji=False,
        soft_wrap=True,
        force_jupyter=False,
        color_system=None,
    )


def create_progress_bar(console: Console) -> Progress:
    columns = "{task.description}", BarColumn(), MofNCompleteColumn(), TimeElapsedColumn()
    return Progress(
        *columns, console=console, refresh_per_second=4, disable=not console.is_terminal
    )


def render_status_symbol(console: Console, result: TaskResult) -> Text:
    symbols = STATUS_SYMBOLS if console.encoding.startswith("utf") else ASCII_STATUS_SYMBOLS
    return Text(symbols[result.status], STATUS_STYLES[result.status])


def print_unit_rows(console: Console, unit_records: dict[str, ResultRecord]) -> None:
    name_width = max(map(len, unit_records))
    max_task_count = max(len(record.tasks) for record in unit_records.values())
    for name, record in unit_records.items():
        symbols = Text(" ").join(render_status_symbol(console, result) for result in record.tasks)
        symbols.pad_right(2 * max_task_count - len(symbols))
        summary = f"  {record.passed_count} of {len(record.tasks)}"
        if name in list_optional_units():
            summary += "   optional track"
        console.print(Text.assemble(f"  {name:<{name_width}}   ", symbols, summary))


def print_task_rows(console: Console, record: ResultRecord) -> None:
    name_width = max(len(result.task) for result in record.tasks)
    for result in record.tasks:
        row = f" {result.task:<{name_width}}   {result.state}"
        console.print(Text.assemble("  ", render_status_symbol(console, result), row))


def print_task_result(console: Console, result: TaskResult) -> None:
    heading = Text.assemble(render_status_symbol(console, result), (f" {result.task}", "bold"))
    console.print(Text.assemble("\n", heading, f"   {result.location}".rstrip(), "\n"))
    console.print(format_result_body(result))


def print_progress_report(
    console: Console,
    record: ResultRecord,
    focused_unit: str | None = None,
    all_failures: bool = False,
    syntax: CommandSyntax = CommandSyntax.SHELL,
) -> None:
    """Print a row for each unit or task, then the next task to fix and the next step.

    The next task is taken from `focused_unit` until all of that unit passes.
    """
    unit_records = record.group_by_unit()
    if len(unit_records) > 1:
        print_unit_rows(console, unit_records)
    else:
        print_task_rows(console, record)
    for note in record.notes:
        console.print(f"\n{wrap_text(note)}", style="yellow")

    next_result, finished_unit = find_next_task_and_finished_unit(record, focused_unit)
    if finished_unit:
        console.print(f"\n{format_finished_unit(finished_unit, syntax)}", style="bold green")
    for result in record.tasks:
        is_in_focus = len(unit_records) == 1 or result.unit == focused_unit
        if (
            result is next_result
            or (all_failures and result.status == "failed")
            or (is_in_focus and has_unreported_diagnosis(result, next_result))
        ):
            if syntax is CommandSyntax.NOTEBOOK:
                # The replay command exists only in the shell.
                result = structs.replace(result, replay_seed=None)
            print_task_result(console, result)

    advice = f"  {format_next_step(next_result, syntax)}  "
    done_count = f"{record.passed_count} of {len(record.tasks)} done"
    console.print(f"\n{advice}{done_count.rjust(WIDTH - len(advice))}")


def has_unreported_diagnosis(result: TaskResult, next_result: TaskResult | None) -> bool:
    """Return whether `result` passed with a diagnosis that the board does not already convey."""
    # The task rows already name the tasks that depend on the one that is shown.
    if next_result and next_result.task in result.replaced:
        return False
    return result.passed and bool(result.diagnosis)


def find_next_task_and_finished_unit(
    record: ResultRecord, focused_unit: str | None
) -> tuple[TaskResult | None, str | None]:
    unit_records = record.group_by_unit()
    if focused_unit in unit_records:
        next_result = unit_records[focused_unit].find_next_task()
        if next_result is None:
            return record.find_next_task(), focused_unit
    else:
        next_result = record.find_next_task()
    # A finished unit is announced only until work on the next one begins.
    if next_result:
        for result in unit_records[next_result.unit].tasks:
            if result.status != "not_started":
                return next_result, None
    return next_result, find_last_finished_unit(unit_records)


def find_last_finished_unit(unit_records: dict[str, ResultRecord]) -> str | None:
    """Return the last built-in unit of which every task was evaluated and passed."""
    for unit in reversed(load_builtin_units()):
        if unit.name in unit_records and unit_records[unit.name].passed_count >= len(unit.tasks):
            return unit.name
    return None


def format_finished_unit(name: str, syntax: CommandSyntax) -> str:
    for unit in load_builtin_units():
        if unit.name == name and unit.play.is_file():
            return f"{name} is done. See it run: {syntax.format_command('play', unit.number)}"
    return f"{name} is done."


def format_next_step(next_result: TaskResult | None, syntax: CommandSyntax) -> str:
    if next_result is None:
        return "All done."
    if next_result.status == "not_started":
        return f"Next: read the lesson down to {next_result.task}, and try it"
    return f"Next: {syntax.format_command('hint', next_result.task)}"

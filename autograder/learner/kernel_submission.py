"""`submit()` in a notebook: refusing unsaved edits, and packing in a subprocess."""

import subprocess
import sys
from collections.abc import Collection, Sequence
from pathlib import Path

import msgspec

from autograder.common import paths
from autograder.common.errors import KitError
from autograder.common.text import format_list
from autograder.curriculum.catalog import load_learner_units
from autograder.curriculum.notebooks import build_code_cell, serialize_notebook
from autograder.curriculum.selection import select_units
from autograder.curriculum.units import Unit
from autograder.learner.cells import CellError, get_ipython_shell
from autograder.learner.submitting import SubmissionReport, print_submission_report
from autograder.results.terminal import CommandSyntax, create_notebook_console
from autograder.results.text import wrap_text
from autograder.submission.documents import DocumentIndex
from autograder.submission.kernel import Namespace, list_reachable_globals
from autograder.submission.statements import Statement
from autograder.submission.workspaces import read_workspace

NO_NOTEBOOK_FILE_MESSAGE = (
    "This kernel cannot see your notebook's file, as on Colab and Kaggle. Run progress() to see "
    "your score. Then choose File > Download to get the notebook as .ipynb, and hand that in."
)
SAVE_REMINDER = (
    "These are the files as last saved. If you have typed anything since, such as a written "
    "answer, save and run submit() again."
)
# A hosted notebook unpacks the kit without installing it, so its directory goes on `sys.path`.
MAIN_SCRIPT = (
    f"import sys; sys.path.insert(0, {str(paths.PACKAGE.parent)!r}); "
    "from autograder.cli.main import main; main()"
)


def submit_saved_notebooks(unit_names: Sequence[str], namespace: Namespace) -> None:
    """Pack the working directory and print the report. Raise KitError for unsaved edits."""
    if not any(Path().glob("*.ipynb")):
        print(wrap_text(NO_NOTEBOOK_FILE_MESSAGE))
        return
    units = select_units(load_learner_units(Path.cwd()), unit_names)
    unsaved_names = find_unsaved_names(units, namespace)
    if unsaved_names:
        raise KitError(
            f"Nothing was packed: this kernel ran a version of {format_list(unsaved_names)} that "
            f"is not saved in {Path.cwd()}. Save the notebook (Ctrl+S), and run submit() again. "
            "If it is saved already, restart the kernel and run all cells first."
        )
    report = run_submit_command(unit_names)
    print_submission_report(create_notebook_console(), report, CommandSyntax.NOTEBOOK)
    print(f"\n{wrap_text(SAVE_REMINDER)}")


def find_unsaved_names(units: Sequence[Unit], namespace: Namespace) -> list[str]:
    """Return the tasks, and the globals that they read, whose last run definition is in no file.

    Statements are compared as syntax trees, so comments and spacing do not matter.
    """
    task_names = []
    for unit in units:
        task_names += [task.name for task in unit.tasks if task.name in namespace]
    used_names = set()
    for task_name, statement in find_executed_definitions(task_names).items():
        # An imported task is another file's work, and a stub holds none.
        if not (statement.is_import or statement.is_stub):
            for name, scope in list_reachable_globals(task_name, namespace):
                if scope is namespace and name in namespace:
                    used_names.add(name)
    definitions = find_executed_definitions(used_names)
    saved_forms: set[str] = set()
    saved_documents = DocumentIndex(read_workspace(Path.cwd()).contents)
    for document in saved_documents.find_documents_mentioning(definitions):
        for name in definitions:
            saved_forms.update(
                statement.normalized_dump for statement in document.bindings_by_name.get(name, [])
            )
    unsaved_names = []
    for name, statement in definitions.items():
        if not statement.is_stub and statement.normalized_dump not in saved_forms:
            unsaved_names.append(name)
    return sorted(unsaved_names)


def find_executed_definitions(names: Collection[str]) -> dict[str, Statement]:
    """Return the last statement in IPython's history that binds each of `names`."""
    shell = get_ipython_shell()
    history: list[str] = shell.history_manager.input_hist_raw if shell else []
    definitions: dict[str, Statement] = {}
    for source in dict.fromkeys(reversed(history)):
        missing_names = set(names) - definitions.keys()
        if not missing_names:
            break
        # As a notebook, the cell has its magics read in the same way as a saved cell.
        notebook = serialize_notebook([build_code_cell(source)]).encode()
        for document in DocumentIndex({"cell.ipynb": notebook}).find_documents_mentioning(
            missing_names
        ):
            for name in missing_names & document.bindings_by_name.keys():
                definitions[name] = document.bindings_by_name[name][-1]
    return definitions


def run_submit_command(unit_names: Sequence[str]) -> SubmissionReport:
    """Run `makemore submit` in a new process, because a kernel is not safe to fork."""
    command = [sys.executable, "-X", "utf8", "-c", MAIN_SCRIPT, "submit", "--json", "--dir", "."]
    # Its own session keeps the kernel's SIGINT away, so that it gets only the signal below.
    with subprocess.Popen(
        [*command, *unit_names],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        encoding="utf-8",
        start_new_session=True,
    ) as process:
        try:
            stdout, stderr = process.communicate()
        except KeyboardInterrupt:
            # On SIGTERM the command removes its temporary directories.
            process.terminate()
            process.communicate()
            raise
    if process.returncode:
        message = stderr.strip() or f"Packing ended with exit status {process.returncode}."
        raise CellError("submit failed", message)
    return msgspec.json.decode(stdout, type=SubmissionReport)

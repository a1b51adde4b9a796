"""Running the real commands, and generating the work that they run on."""

import csv
import importlib
import io
import multiprocessing
import os
import queue
import signal
import subprocess
import sys
import sysconfig
import tarfile
import threading
from contextlib import chdir, contextmanager
from pathlib import Path
from tempfile import TemporaryFile
from textwrap import indent

from typer.testing import CliRunner

from autograder.cli.main import build_app, main
from autograder.common.errors import KitError
from autograder.common.storage import write_atomically
from autograder.curriculum.catalog import load_builtin_units
from autograder.curriculum.notebooks import build_code_cell, render_lesson_notebook
from autograder.curriculum.notebooks import serialize_notebook as cells_as_text
from autograder.curriculum.percent import Cell, join_cells
from autograder.curriculum.regions import render_stub
from autograder.curriculum.selection import select_units
from autograder.curriculum.stubs import render_solution
from autograder.execution.launchers import CAN_FORK
from autograder.grading.fork_server import get_fork_server
from autograder.results import ResultRecord

REPO = Path(__file__).resolve().parents[1]
SCRIPTS = Path(sysconfig.get_path("scripts"))
# As with the virtual environment activated, and the kit compiled only once.
EXCLUDED_VARIABLES = ("PYTEST_", "PYTHONDONTWRITEBYTECODE")
ENVIRONMENT = {
    **{
        name: value for name, value in os.environ.items() if not name.startswith(EXCLUDED_VARIABLES)
    },
    "PATH": f"{SCRIPTS}{os.pathsep}{os.environ['PATH']}",
}
TIMEOUT = 600
TASK_COUNT = sum(len(unit.tasks) for unit in load_builtin_units())
ALL_POINTS = f"{sum(task.points for unit in load_builtin_units() for task in unit.tasks):g}"
GRADEBOOK_SCORES = """
select student_id, base_cell.name, auto_score from grade
join base_cell on base_cell.id = cell_id
join submitted_notebook on submitted_notebook.id = grade.notebook_id
join submitted_assignment on submitted_assignment.id = submitted_notebook.assignment_id
"""


def run_command(*command, cwd=None, expect=0, env=None, timeout=TIMEOUT):
    """Run a command to its end. `expect` is its exit code, or None for any."""
    done = subprocess.run(
        list(map(str, command)),
        cwd=cwd,
        env=ENVIRONMENT | (env or {}),
        stdin=subprocess.DEVNULL,
        capture_output=True,
        encoding="utf-8",
        errors="replace",
        timeout=timeout,
    )
    return require_exit_code(done, expect)


def require_exit_code(done, expect):
    assert expect in (None, done.returncode), f"{done.args}\n{done.stdout}\n{done.stderr}"
    return done


def makemore(*arguments, cwd=None, expect=0, **options):
    """The real entry point, in a fork of this process, which has its imports behind it.

    Options that only `run` has, such as `env`, start it afresh. So does `run("makemore", ...)`.
    """
    if options or not CAN_FORK:
        return run_command("makemore", *arguments, cwd=cwd, expect=expect, **options)
    command, directory = ["makemore", *map(str, arguments)], cwd or Path.cwd()
    warm_up(directory)
    with TemporaryFile() as stdout, TemporaryFile() as stderr:
        process = multiprocessing.get_context("fork").Process(
            target=run_main_in_fork, args=(command, directory, stdout, stderr)
        )
        process.start()
        process.join(TIMEOUT)
        process.kill()
        printed = [os.pread(file.fileno(), 1 << 26, 0).decode() for file in (stdout, stderr)]
    return require_exit_code(
        subprocess.CompletedProcess(command, process.exitcode, *printed), expect
    )


def warm_up(directory):
    for module in ("pipeline.stages", "reports.pages", "learner.checking"):
        importlib.import_module(f"autograder.{module}")
    with chdir(directory):
        get_fork_server()


def run_main_in_fork(command, directory, stdout, stderr):
    os.chdir(directory)
    os.environ.clear()
    os.environ.update(ENVIRONMENT)
    os.dup2(stdout.fileno(), 1)
    os.dup2(stderr.fileno(), 2)
    sys.stdout, sys.stderr = (os.fdopen(fd, "w", encoding="utf-8") for fd in (1, 2))
    sys.argv = command
    sys.modules["torch"].set_num_threads(1)
    main()


@contextmanager
def run_watch(home, *flags, command=("makemore",)):
    """Gives a function that waits for the next board."""
    boards = queue.Queue()
    command = [*command, "watch", *flags]
    # A run in the background ignores Ctrl-C, and would pass that on.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    with subprocess.Popen(
        command, cwd=home, env=ENVIRONMENT, stdout=subprocess.PIPE, encoding="utf-8"
    ) as process:

        def read():
            lines = []
            for line in process.stdout:
                lines.append(line)
                if line.startswith("Watching"):
                    boards.put(collapse_whitespace("".join(lines)))
                    lines = []

        threading.Thread(target=read, daemon=True).start()
        try:
            yield lambda: boards.get(timeout=120)
        finally:
            process.send_signal(signal.SIGINT)
    assert process.returncode == 0


def run_in_process(*arguments, refused=False):
    """A `makemore` command without the seconds that its imports take. Returns what it said."""
    result = CliRunner().invoke(build_app(), list(map(str, arguments)))
    if refused:
        assert isinstance(result.exception, KitError), result.output
        return collapse_whitespace(str(result.exception))
    if result.exception:
        raise result.exception
    return collapse_whitespace(result.output)


def collapse_whitespace(text):
    """Text without its line wrapping."""
    return " ".join(text.split())


def get_unit(name):
    return select_units(load_builtin_units(), [str(name)])[0]


def render_reference(task):
    """Return the reference answer without its markers, as a student would write it."""
    return render_solution(task.source)


def prepend_to_reference(code, task):
    """Return the reference answer, which first runs `code`."""
    marker = "    ### BEGIN SOLUTION\n"
    return render_solution(
        task.source.replace(marker, marker + indent(code.strip(), "    ") + "\n")
    )


def render_task_stub(task):
    return render_stub(task.source)


def render_module(unit, others=render_reference, **answers):
    """A unit's module: `answers` gives some tasks' source, and `others` makes the rest."""
    sources = {task.source: answers.get(task.name) or others(task) for task in unit.tasks}
    return join_cells(
        [
            Cell("", sources[cell.body].strip()) if cell.body in sources else cell
            for cell in unit.cells
            if not cell.is_hint_or_reasoning
        ]
    )


def render_notebook(unit, others=render_reference, **answers):
    return render_lesson_notebook(
        unit, lambda task: (answers.get(task.name) or others(task)).strip()
    )


def write_files(directory, files):
    for name, content in files.items():
        write_atomically(directory / name, content)
    return directory


def encode_content(content):
    return content if isinstance(content, bytes) else content.encode()


def build_tar(files, mode="w:gz"):
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode=mode) as archive:
        for name, content in files.items():
            member = tarfile.TarInfo(name)
            member.size = len(encode_content(content))
            archive.addfile(member, io.BytesIO(encode_content(content)))
    return buffer.getvalue()


def build_notebook(*cells):
    """A notebook with these code cells and no more."""
    return cells_as_text([build_code_cell(cell) for cell in cells])


def create_course(directory, units, extra=""):
    """Write a course.toml whose one assignment has these units."""
    return write_files(
        directory, {"course.toml": f"[assignments.makemore]\nunits = {units}\n{extra}\n"}
    )


def read_record(course, student, assignment="makemore"):
    return ResultRecord.from_json(
        (course / "results" / assignment / f"{student}.json").read_bytes()
    )


def read_csv_rows(path, key="student"):
    with path.open(newline="", encoding="utf-8") as stream:
        return {row[key]: row for row in csv.DictReader(stream)}


def read_grades(course, assignment="makemore"):
    """The rows of grades.csv by student."""
    return read_csv_rows(course / "results" / assignment / "grades.csv")

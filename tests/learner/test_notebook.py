"""A notebook's cells in a real kernel, with no browser and no notebook file on disk."""

import json
import re
from contextlib import contextmanager
from dataclasses import dataclass, field

import pytest
from jupyter_client.manager import start_new_kernel

from autograder import __version__
from autograder.curriculum.notebooks import FIRST_CELL, build_check_cell, render_stub_notebook
from tests.browser.server import TIMEOUT_SECONDS, build_jupyter_environment
from tests.judge.test_retry import ASCENT, SWEEP
from tests.support import (
    ENVIRONMENT,
    collapse_whitespace,
    get_unit,
    render_module,
    render_task_stub,
    write_files,
)

BROADCASTING = get_unit(2)
WRONG_ROWS = "def normalize_rows(counts):\n    return counts / counts.sum(1)"
# If pytest read these, every check would be skipped, deselected or unable to start.
LOCAL_PYTEST_FILES = {
    "pytest.ini": "[pytest]\naddopts = --no-such-option -k nothing\n",
    "conftest.py": "open('conftest-was-read', 'w').close()\ncollect_ignore_glob = ['*']\n",
}


@dataclass
class Outputs:
    stdout: str = ""
    stderr: str = ""
    error: str = ""
    others: list = field(default_factory=list)
    pictures: int = 0
    # Whether the reply's status makes an editor skip the remaining cells of Run All.
    stops_run_all: bool = False


class Notebook:
    def __init__(self, manager, client, directory):
        self.manager = manager
        self.client = client
        self.directory = directory

    def run(self, source, interrupt_on=None, typed=()):
        """Run a cell. It is interrupted when it displays the text `interrupt_on`."""
        outputs = Outputs()

        def collect_output(message):
            kind, content = message["msg_type"], message["content"]
            if kind == "stream":
                name = content["name"]
                setattr(outputs, name, getattr(outputs, name) + content["text"])
            elif kind == "error":
                outputs.error = "\n".join(content["traceback"])
            elif kind in ("execute_result", "display_data"):
                outputs.others.append(content["data"]["text/plain"])
                outputs.pictures += "image/png" in content["data"]
                if outputs.others[-1] == interrupt_on:
                    self.manager.interrupt_kernel()

        lines = iter(typed)
        reply = self.client.execute_interactive(
            source,
            output_hook=collect_output,
            stdin_hook=lambda _: self.client.input(next(lines)),
            allow_stdin=True,
            timeout=TIMEOUT_SECONDS,
            stop_on_error=False,
        )
        outputs.stops_run_all = reply["content"]["status"] != "ok"
        return outputs

    def define(self, *sources):
        for source in sources:
            assert self.run(source).error == ""

    def check(self, task, **options):
        return self.run(f"from autograder.notebook import check\ncheck({task!r})", **options)


@contextmanager
def start_kernel(directory, jupyter_home):
    variables = build_jupyter_environment(jupyter_home)
    with pytest.MonkeyPatch.context() as patch:
        for name, value in variables.items():
            patch.setenv(name, value)
        manager, client = start_new_kernel(
            startup_timeout=TIMEOUT_SECONDS, cwd=str(directory), env=ENVIRONMENT | variables
        )
    try:
        yield Notebook(manager, client, directory)
    finally:
        client.stop_channels()
        manager.shutdown_kernel(now=True)


@pytest.fixture(scope="module")
def kernel(tmp_path_factory):
    directory = write_files(tmp_path_factory.mktemp("hosted"), LOCAL_PYTEST_FILES)
    with start_kernel(directory, tmp_path_factory.mktemp("jupyter")) as notebook:
        yield notebook


@pytest.fixture
def notebook(kernel):
    """Return the kernel with a new namespace, in which unit 2's reference answers have run."""
    answers = (task.source for task in BROADCASTING.tasks)
    kernel.define("%reset -f", FIRST_CELL, BROADCASTING.setup, *answers)
    return kernel


def test_interrupt_during_torch_import_is_deferred(kernel):
    """This test must run first, before the kernel has imported torch."""
    kernel.define(
        "import os, signal, sys\nassert 'torch' not in sys.modules\n"
        "class Interrupter:\n"
        "    def find_spec(self, name, *_):\n"
        "        if name == 'torch.nn':\n"
        "            os.kill(os.getpid(), signal.SIGINT)\n"
        "sys.meta_path.insert(0, Interrupter())"
    )
    assert kernel.check("row_totals").error.startswith("Interrupted.")
    kernel.define(
        "del sys.meta_path[0]", BROADCASTING.setup, BROADCASTING.get_task("row_totals").source
    )
    assert "passes" in kernel.check("row_totals").stdout


def test_restarted_kernel_advises_running_cells_above(kernel):
    kernel.define("%reset -f")
    assert "Run all the cells above" in collapse_whitespace(kernel.check("smooth").error)
    kernel.define(FIRST_CELL)
    assert "No task has run in this kernel yet" in collapse_whitespace(
        kernel.run("progress()").error
    )
    shown = collapse_whitespace(kernel.run("play(2)").stdout)
    assert shown == "Open ex02_broadcasting.ipynb, run its cells, and then run play(2) there."


def test_first_cell_is_silent(kernel):
    assert kernel.run(FIRST_CELL) == Outputs()


def test_first_cell_explains_missing_kit(kernel):
    kernel.define(
        "import sys\nfrom unittest import mock\n"
        "absent = mock.patch.dict(sys.modules, {'autograder.notebook': None})\nabsent.start();"
    )
    outputs = kernel.run(FIRST_CELL)
    kernel.define("absent.stop()")
    assert "makemore-kit is not installed" in outputs.stdout
    assert "%pip install" in outputs.stdout
    assert not outputs.error


def test_first_cell_reports_version_mismatch(kernel):
    outputs = kernel.run(FIRST_CELL.replace(__version__, "0.0.1"))
    assert f"makemore-kit 0.0.1, and {__version__} is installed" in collapse_whitespace(
        outputs.stdout
    )
    assert "%pip install" in collapse_whitespace(outputs.stdout)
    assert (outputs.error, outputs.stderr) == ("", "")


def test_lesson_uses_notebook_commands():
    cells = json.loads(render_stub_notebook(BROADCASTING))["cells"]
    lesson = "\n".join(cell["source"] for cell in cells if cell["cell_type"] == "markdown")
    assert "`play(2)`" in lesson
    assert "makemore play" not in lesson
    assert "Handing in" in cells[-1]["source"] and "submit()" in cells[-1]["source"]


def test_pass_prints_only_to_stdout(notebook):
    cell = build_check_cell(BROADCASTING.get_task("row_totals"))["source"]
    assert notebook.run(cell) == Outputs(stdout="✓ row_totals passes\n")
    assert "run play(2)" in notebook.check("smooth").stdout


@pytest.mark.parametrize(
    "noise",
    [
        "warnings.warn('careful')",
        "LOG.error('careful')",
        "os.write(2, b'careful\\n')",
        "print('careful', file=sys.stderr)",
        "print('careful', file=sys.__stderr__, flush=True)",
        "torch.tensor(table)",
    ],
)
def test_answer_cannot_write_to_stderr(notebook, noise):
    notebook.define(
        "import logging, os, sys, warnings\n"
        "LOG = logging.Logger('mine')\nLOG.addHandler(logging.StreamHandler())",
        f"def row_totals(table):\n    {noise}\n    return table.sum(1, keepdim=True)",
    )
    assert notebook.check("row_totals") == Outputs(stdout="✓ row_totals passes\n")
    # Nothing was held back for a later cell, and the stream works again.
    assert notebook.run("LOG.error('later')").stderr == "later\n"


def test_local_pytest_files_are_ignored(notebook):
    assert "passes" in notebook.check("normalize_rows").stdout
    notebook.define(WRONG_ROWS)
    assert "keepdim" in notebook.check("normalize_rows").error
    assert {path.name for path in notebook.directory.iterdir()} == {
        *LOCAL_PYTEST_FILES,
        "names.txt",
    }


def test_task_is_selected_by_exact_name(notebook):
    lesson = get_unit(4)
    notebook.define(
        lesson.setup,
        lesson.get_task("softmax").source,
        "def log_softmax(logits):\n    return logits",
    )
    assert notebook.check("softmax") == Outputs(stdout="✓ softmax passes\n")
    assert notebook.check("log_softmax").error.startswith("✗ log_softmax")


def test_unknown_task_suggests_closest_name(notebook):
    outputs = notebook.check("row_total")
    assert "row_totals" in outputs.error
    assert "Traceback" not in outputs.error


def test_unstarted_task_gets_advice(notebook):
    notebook.define(render_task_stub(BROADCASTING.get_task("smooth")), "del row_totals")
    assert "Not started. Write your answer in its cell" in collapse_whitespace(
        notebook.check("smooth").error
    )
    assert "Run its cell first" in notebook.check("row_totals").error


def test_diagnosis_omits_temporary_path_and_replay_command(notebook):
    notebook.define(
        "def row_totals(table):\n    return tabel",
        "def normalize_along(table, dim):\n    return table / table.sum(max(dim, 0), keepdim=True)",
    )
    assert notebook.check("row_totals").error.startswith(
        "✗ row_totals   cell of row_totals, line 2"
    )
    on_random_inputs = notebook.check("normalize_along").error
    assert "negative" in on_random_inputs
    assert "makemore check" not in on_random_inputs


def test_infinite_loop_times_out(notebook):
    notebook.define("def row_totals(table):\n    while True:\n        table = table + 1")
    message = collapse_whitespace(notebook.check("row_totals").error)
    assert "look for a loop whose condition never changes" in message
    assert not re.search("Traceback|TimeLimit|autograder", message)


def test_interrupt_stops_check(notebook):
    notebook.define(
        "import threading\n"
        "def row_totals(table):\n"
        "    display(12345)\n"
        "    threading.Event().wait()\n"
        "    return table.sum(1, keepdim=True)"
    )
    outputs = notebook.check("2", interrupt_on="12345")
    assert outputs.error.startswith("Interrupted.") and outputs.stops_run_all
    assert (outputs.stdout, outputs.others) == ("", ["12345"])
    notebook.define(BROADCASTING.get_task("row_totals").source)
    assert notebook.check("2").stdout.count("passes") == len(BROADCASTING.tasks)


@pytest.mark.parametrize(("factor", "passes"), [(1, True), (2, False)])
def test_global_data_is_reported(notebook, factor, passes):
    notebook.define(
        f"W, itos = {factor}, {{0: '.'}}",
        "def row_totals(table):\n    return table.sum(1, keepdim=True) * W * len(itos)",
    )
    outputs = notebook.check("row_totals")
    assert bool(outputs.error) != passes
    assert "reads `W`, `itos` from outside the function" in collapse_whitespace(
        outputs.stdout + outputs.error
    )


def test_check_restores_kernel_state(notebook):
    sampling = get_unit(3)
    notebook.define(
        sampling.setup,
        *(task.source for task in sampling.tasks),
        "import random, numpy\n"
        "def get_state():\n"
        "    modes = torch.is_grad_enabled(), torch.get_default_dtype(), torch.get_num_threads()\n"
        "    generators = torch.get_rng_state().tolist(), repr(numpy.random.get_state()[1:])\n"
        "    return modes, generators, random.getstate()",
        "def row_totals(table):\n"
        "    torch.manual_seed(1), random.seed(1), numpy.random.seed(1)\n"
        "    return table.sum(1, keepdim=True)",
        "torch.set_grad_enabled(False)\ntorch.set_default_dtype(torch.float64)",
        "before = get_state()",
    )
    errors = [notebook.check(name).error for name in ("2", "3")]
    unchanged = notebook.run("get_state() == before").others
    notebook.define("torch.set_grad_enabled(True)\ntorch.set_default_dtype(torch.float32)")
    assert errors == ["", ""]
    assert unchanged == ["True"]


@pytest.mark.parametrize(
    ("dependency_source", "explanation"),
    [
        (WRONG_ROWS, "normalize_rows, which fails its own checks"),
        (
            render_task_stub(BROADCASTING.get_task("normalize_rows")),
            "normalize_rows, which is not written yet",
        ),
        ("def normalize_rows(counts):\n    return 1 / 0", "(cell of normalize_rows, line 2)"),
    ],
    ids=["wrong", "stub", "raises"],
)
def test_failed_dependency_is_named(notebook, dependency_source, explanation):
    notebook.define(dependency_source)
    passed = collapse_whitespace(notebook.check("smooth").stdout)
    assert "smooth passes" in passed and "With a correct normalize_rows" in passed
    assert notebook.check("normalize_rows").error

    notebook.define("import os\nos.environ['NBGRADER_EXECUTION'] = 'autograde'")
    message = collapse_whitespace(notebook.check("smooth").error)
    notebook.define("del os.environ['NBGRADER_EXECUTION']")
    assert explanation in message and "may still earn" in message
    assert 'hint("smooth")' not in message


def test_class_task_is_checked_and_substituted(notebook):
    wavenet = get_unit(14)
    notebook.define(wavenet.setup, *(render_task_stub(task) for task in wavenet.tasks))
    assert "Not started" in notebook.check("Level").error
    notebook.define(wavenet.get_task("WaveNet").source)
    assert "With a correct Level" in collapse_whitespace(notebook.check("WaveNet").stdout)
    notebook.define(wavenet.get_task("Level").source.replace("super().__init__()", "pass"))
    assert "own constructor has not run" in collapse_whitespace(notebook.check("Level").error)
    repair = get_unit(16).tasks[0]
    notebook.define(get_unit(16).setup, render_task_stub(repair))
    assert "Not started" in notebook.check(repair.name).error


def test_imported_dependency_is_substituted(notebook):
    wrong = render_module(get_unit(7), sgd_step=ASCENT)
    notebook.define(f"import pathlib\n_ = pathlib.Path('ex07_mlp.py').write_text({wrong!r})")
    notebook.define(SWEEP.format("from ex07_mlp import train", "train"))
    assert "With a correct train and sgd_step" in collapse_whitespace(
        notebook.check("lr_sweep").stdout
    ).replace("sgd_step and train", "train and sgd_step")


def test_hints_advance_one_step(notebook):
    shown = [notebook.run('hint("smooth")').stdout for _ in range(4)]
    assert [re.search(r"hint (\d) of 3", text)[1] for text in shown] == ["1", "2", "3", "3"]
    assert "counts + k" not in shown[-1]
    assert "counts + k" in notebook.run('hint("smooth", solution=True)').stdout


def test_progress_lists_notebook_tasks(notebook):
    notebook.define(WRONG_ROWS, "del broadcast_shape")
    assert collapse_whitespace(notebook.run("progress()").stdout) == (
        "· broadcast_shape not run in this kernel yet ✓ row_totals passed "
        "✗ normalize_rows keepdim-missing ✓ normalize_along passed ✓ smooth passed, with a correct "
        "normalize_rows "
        "3 of 5 tasks done, 3 of 7 points 1 task not counted: run all cells first. "
        "Grading and submit() count every task in the saved notebook."
    )


def test_undefined_dependency_names_its_cell(notebook):
    notebook.define("del normalize_rows")
    assert "Run the cell of normalize_rows" in collapse_whitespace(notebook.check("smooth").error)


@pytest.mark.parametrize(
    ("edit", "message"),
    [("{}\n    return (", "SyntaxError"), ("1 / 0\n{}", "still has the version from before")],
)
def test_failed_redefinition_does_not_pass(notebook, edit, message):
    source = BROADCASTING.get_task("smooth").source
    assert notebook.run(edit.format(source)).error
    assert message in collapse_whitespace(notebook.check("smooth").error)
    notebook.define(source, "note = '''\ndef smooth(:\n'''", "def smooth_more(): pass")
    assert "passes" in notebook.check("smooth").stdout


def test_rebound_task_name_is_reported(notebook):
    notebook.define("smooth, dev = [1], [2]")
    message = collapse_whitespace(notebook.check("smooth").error)
    assert "`smooth` now holds a list" in message and "`def` line" not in message


@pytest.mark.parametrize("line", ["import pdb; pdb.set_trace()", "breakpoint()"])
def test_debugger_opens_prompt(notebook, line):
    notebook.define(
        "STOPS = [1]",
        f"def row_totals(table):\n    mine = 6 * 7\n    if STOPS and STOPS.pop():\n        {line}\n"
        "    return table.sum(1, keepdim=True)",
    )
    outputs = notebook.check("row_totals", typed=["p mine + 1000", "c"])
    assert "1042" in outputs.stdout and "row_totals passes" in outputs.stdout


@pytest.mark.parametrize("argument", ["", "2", "normalize_rows"])
def test_hint_defaults_to_next_task(notebook, argument):
    notebook.define(WRONG_ROWS)
    assert notebook.run(f"hint({argument})").stdout.startswith("normalize_rows: hint")


def test_compiled_function_is_checked(notebook):
    # This gives a ScriptFunction, as `torch.jit.script` does in the versions that have it.
    source = "def softmax(logits):\n    return torch.softmax(logits, 1)\n"
    notebook.define(
        "@torch.compile\n" + BROADCASTING.get_task("row_totals").source,
        f"softmax = torch.jit.CompilationUnit({source!r}).softmax",
    )
    assert "passes" in notebook.check("row_totals").stdout
    assert "called the built-in `softmax`" in collapse_whitespace(notebook.check("softmax").error)


@pytest.mark.parametrize("line", ["import pdb; pdb.set_trace()", "breakpoint()"])
def test_quitting_debugger_is_not_a_failure(notebook, line):
    notebook.define(f"def row_totals(table):\n    {line}\n    return table.sum(1, keepdim=True)")
    outputs = notebook.check("row_totals", typed=["q"])
    assert outputs.error.startswith("You quit the debugger") and "\n" not in outputs.error
    notebook.define(BROADCASTING.get_task("row_totals").source)
    assert notebook.check("row_totals") == Outputs(stdout="✓ row_totals passes\n")


@pytest.mark.parametrize(
    "source",
    [WRONG_ROWS, render_task_stub(BROADCASTING.get_task("normalize_rows"))],
    ids=["wrong", "stub"],
)
def test_failed_check_is_an_error_output_but_run_all_continues(notebook, source):
    notebook.define(source)
    outputs = notebook.check("normalize_rows")
    assert "normalize_rows" in outputs.error and not outputs.stdout
    assert not outputs.stops_run_all


def test_failed_check_raises_under_nbgrader(notebook):
    notebook.define(WRONG_ROWS, "import os\nos.environ['NBGRADER_EXECUTION'] = 'validate'")
    outputs = notebook.check("normalize_rows")
    notebook.define("del os.environ['NBGRADER_EXECUTION']")
    assert "keepdim" in outputs.error and outputs.stops_run_all


def test_check_defaults_to_notebook_tasks(notebook):
    assert notebook.run("check()").stdout.count("passes") == len(BROADCASTING.tasks)
    notebook.define(WRONG_ROWS)
    assert notebook.run("check()").error.startswith("✗ normalize_rows")


@pytest.mark.parametrize(
    "call",
    [
        "check('smooth', 'row_totals')",
        "check(task='smooth')",
        "progress(2)",
        "hint('smooth', 2)",
        "hint(step=2)",
        "play()",
        "play(2, 5)",
        "quiz(2, count='five')",
        "submit(out='a.zip')",
    ],
)
def test_invalid_arguments_show_usage(notebook, call):
    error = notebook.run(call).error
    assert error.startswith(f"Call it as in {call.partition('(')[0]}(") and "\n" not in error


@pytest.mark.parametrize(
    ("name", "task"),
    [("batchnorm", "BatchNorm"), ("wavenet", "WaveNet"), ("batch_norm", "BatchNorm")],
)
def test_hint_prefers_task_to_unit_of_same_name(notebook, name, task):
    assert notebook.run(f"hint({name!r})").stdout.startswith(f"{task}: hint")


def test_hint_for_unit_says_how_to_name_a_task(notebook):
    output = collapse_whitespace(notebook.run("hint('embedding')").stdout)
    assert output.startswith("build_dataset: hint")
    assert "next task to fix in ex05_embedding" in output and "embed, concat_context" in output

"""Definitions that are in a file's text but are no top-level statement, and mere namesakes."""

import json
import textwrap

import pytest

from autograder.curriculum.catalog import load_builtin_units
from autograder.curriculum.stubs import render_stub_module
from tests.judging import evaluate_files, get_task_states, parse_files
from tests.support import build_notebook, get_unit, render_module, render_reference

UNIT = get_unit(2)
SMOOTH = "def smooth(counts, k):\n    return normalize_rows(counts + {})"
ANSWER = SMOOTH.format("k")
STUB = "def smooth(counts, k):\n    raise NotImplementedError"
OTHER_TASKS = "\n".join([UNIT.setup, *map(render_reference, UNIT.tasks[:-1])])
COLAB_MARKER = "# Commented out IPython magic to ensure Python compatibility.\n"


def comment_out(code):
    return textwrap.indent(code, "# ")


def wrap_in_marimo_cell(code):
    return "@app.cell\ndef _():\n" + textwrap.indent(code, "    ")


def build_markdown_notebook(text):
    notebook = json.loads(build_notebook(OTHER_TASKS))
    notebook["cells"].append({"cell_type": "markdown", "source": text})
    return json.dumps(notebook)


def list_tasks_with_unread_files(files, unit=UNIT):
    attempts = parse_files(files).find_attempts(unit)
    return [task.name for task in unit.tasks if attempts[task.name].unread_files]


@pytest.mark.parametrize(
    ("path", "text", "reason"),
    [
        ("a.py", f"{OTHER_TASKS}\n{wrap_in_marimo_cell(ANSWER)}", "inside other code"),
        ("a.py", f"{OTHER_TASKS}\n{STUB}\n{comment_out(ANSWER)}", "commented out"),
        ("a.py", f"{OTHER_TASKS}\n{COLAB_MARKER}# %%time\n{comment_out(ANSWER)}", "commented out"),
        ("a.py", f"{OTHER_TASKS}\n'''\n{ANSWER}\n'''", "inside other code"),
        ("a.ipynb", build_notebook(OTHER_TASKS, f"%%timeit\n{ANSWER}"), "under %%timeit"),
        ("a.ipynb", build_markdown_notebook(f"```\n{ANSWER}\n```"), "not in a code cell"),
    ],
    ids=["marimo", "comment", "Colab", "string", "cell magic", "Markdown"],
)
def test_unevaluated_definition_is_held(path, text, reason):
    results = evaluate_files({path: text})
    assert [name for name, result in results.items() if result.held] == ["smooth"]
    assert path in results["smooth"].held and reason in results["smooth"].held


@pytest.mark.quick
@pytest.mark.parametrize(
    "code",
    [
        wrap_in_marimo_cell(STUB),
        "class Table:\n    def smooth(self, k):\n        return k",
        wrap_in_marimo_cell("def smooth(curve):\n    return curve"),
        "def evaluate(model):\n" + textwrap.indent(ANSWER, "    "),
        f"{comment_out(ANSWER)}\n{SMOOTH.format(1)}",
        f"{COLAB_MARKER}# %%time\n# counts = 1\n\n{SMOOTH.format(1)}",
    ],
    ids=["stub", "method", "signature", "inside a task", "earlier version", "unrelated cell"],
)
def test_namesake_is_not_held(code):
    assert list_tasks_with_unread_files({"a.py": f"{OTHER_TASKS}\n{code}"}) == []


@pytest.mark.quick
def test_stub_modules_have_no_unread_files():
    units = load_builtin_units()
    submission = parse_files({f"{unit.name}.py": render_stub_module(unit) for unit in units})
    for unit in units:
        assert not any(attempt.unread_files for attempt in submission.find_attempts(unit).values())


@pytest.mark.quick
@pytest.mark.parametrize(
    "cell", ["%%capture\nONE = 1", "%time ONE = 1", "%run helpers.py", f"%%time\n{ANSWER}"]
)
def test_required_colab_cell_is_held(cell):
    smooth = f"{COLAB_MARKER}{comment_out(cell)}\n\n{SMOOTH.format('k * ONE')}"
    assert list_tasks_with_unread_files({"a.py": render_module(UNIT, smooth=smooth)}) == ["smooth"]


@pytest.mark.parametrize(
    "line",
    ["%aimport tools", "%aimport -json, tools", "get_ipython().run_line_magic('aimport', 'tools')"],
)
def test_aimport_imports_helper(line):
    notebook = build_notebook(OTHER_TASKS, line, SMOOTH.format("k * tools.ONE"))
    assert get_task_states({"a.ipynb": notebook, "tools.py": "ONE = 1"})["smooth"] == "passed"


@pytest.mark.quick
@pytest.mark.parametrize(
    ("path", "header", "method", "is_started"),
    [
        ("notes.ipynb", "class Linear", "__call__", False),
        ("notes.ipynb", "class Linear(Layer)", "__call__", False),
        ("notes.ipynb", "class Linear(nn.Module)", "forward", True),
        ("ex12.ipynb", "class Linear", "__call__", True),
    ],
)
def test_lecture_layer_is_not_started(path, header, method, is_started):
    code = f"{header}:\n    def __init__(self, fan_in, fan_out, bias=True):\n        self.n = 1\n"
    code += f"    def {method}(self, x):\n        return x"
    attempt = parse_files({path: build_notebook(code)}).find_attempts(get_unit(12))["Linear"]
    assert (attempt.is_started, attempt.unread_files) == (is_started, [])

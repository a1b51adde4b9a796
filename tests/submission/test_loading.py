"""Selecting the statements that a task needs from untidy files."""

import json

import pytest

from autograder.curriculum.catalog import load_builtin_units
from autograder.judge.search import add_dependencies
from autograder.submission.attempts import hash_attempts
from autograder.submission.candidates import CandidateProgram
from autograder.worker.messages import Program, SourceStatement
from tests.judging import evaluate_files, get_task_states, parse_files
from tests.support import get_unit, render_module, render_notebook, render_task_stub

UNIT = get_unit(2)
MODULE = render_module(UNIT)
ALL_PASS = {task.name: "passed" for task in UNIT.tasks}


def render_with_smooth(source):
    return render_module(UNIT, smooth=source)


def render_notebook_with(*extra):
    notebook = json.loads(render_notebook(UNIT))
    added = [
        {"cell_type": "code", "source": text.splitlines(True), "metadata": {}} for text in extra
    ]
    notebook["cells"] += added
    return json.dumps(notebook)


SMOOTH = "def smooth(counts, k):\n    return normalize_rows(counts + {})"
SCRATCH = [
    "while True:\n    pass",
    "import os\nos._exit(1)",
    "import no_such_module",
    "print(smooth(torch.ones(2, 2), 1)); raise SystemExit",
    "smooth = smooth(torch.ones(2, 2), 1)",
    "for smooth in range(3):\n    pass",
    "counts = input()\nk = int(counts)",
    "%matplotlib inline\n!pip install torch\ntorch.sum?",
    "%%bash\nls -l (",
    "x = = 1",
    "totals = torch.ones(2)\nrow_totals = totals",
    "reversed, indices = torch.sort(torch.ones(2))",
    "from math import sqrt as smooth",
    "torch = 3",
    "def broken(:\n    pass",
    "torch.set_grad_enabled(False)\ntorch.set_default_dtype(torch.float16)",
    "if __name__ == '__main__':\n    raise RuntimeError",
    "def smooth(counts, k):\n    raise NotImplementedError()",
    "print('\\d', 1 is 1)",
]


@pytest.mark.parametrize("scratch", SCRATCH)
def test_scratch_code_is_ignored(scratch):
    assert get_task_states({"a.py": f"{MODULE}\n{scratch}\n"}) == ALL_PASS
    assert get_task_states({"a.ipynb": render_notebook_with(scratch)}) == ALL_PASS


REQUIRED_CODE = {
    "constant": "ONE = 1\n" + SMOOTH.format("k * ONE"),
    "helper defined later": SMOOTH.format("same(k)") + "\n\ndef same(x):\n    return x",
    "filled table": "T = {}\nfor i in range(2):\n    T[i] = i\n" + SMOOTH.format("k * T[1]"),
    "appended list": "L = []\nL.append(1)\n" + SMOOTH.format("k * L[0]"),
    "set-up call": "def go():\n    global ONE\n    ONE = 1\nONE = 0\ngo()\n"
    + SMOOTH.format("k * ONE"),
    "filled by a helper": "def fill(xs):\n    xs.append(1)\nL = []\nfill(L)\n"
    + SMOOTH.format("k * L[0]"),
    "guarded import": "try:\n    import nothing as m\nexcept ImportError:\n    import math as m\n"
    + SMOOTH.format("m.fabs(k)"),
    "star import": "from math import *\n" + SMOOTH.format("fabs(k)"),
    "decorator": "@torch.no_grad()\n" + SMOOTH.format("k"),
    "lambda": "smooth = lambda counts, k: normalize_rows(k + counts)",
    "alias": "def mine(counts, k):\n    return normalize_rows(k + counts)\nsmooth = mine",
    "class": "import dataclasses\n@dataclasses.dataclass\nclass Box:\n    k: float\n"
    + SMOOTH.format("Box(k).k"),
    "bad annotation": "def smooth(counts: Nope, k):\n    return normalize_rows(k + counts)",
    "two on a line": "é = 'é'; ONE = 1; import os; os._exit(1)\n" + SMOOTH.format("k * ONE"),
    "last definition": SMOOTH.format("1") + "\n" + SMOOTH.format("k"),
    "display": "def smooth(counts, k):\n    display(k)\n    return normalize_rows(k + counts)",
    "constant named like a built-in": "max = 1\n" + SMOOTH.format("k * max"),
    "timed": "%time ONE = 1\n" + SMOOTH.format("k * ONE"),
}


@pytest.mark.parametrize("source", REQUIRED_CODE.values(), ids=REQUIRED_CODE)
def test_required_statements_are_run(source):
    assert get_task_states({"a.py": render_with_smooth(source)}) == ALL_PASS


@pytest.mark.parametrize(
    ("line", "path"),
    [
        ("from helpers import same", "helpers.py"),
        ("from helpers import *", "helpers.py"),
        ("from helpers import same", "helpers-1.py"),
        ("from helpers import same", "helpers (2).py"),
        ("from helpers import same", "helpers-0f8fad5b-d9cb-469f-a165-70867728950e.py"),
        ("from exercises.helpers import same", "helpers.py"),
        ("import helpers\nsame = helpers.same", "work/helpers.py"),
        ("from .helpers import same", "work/helpers.py"),
        ("from . import helpers\nsame = helpers.same", "work/helpers.py"),
        ("from tools.more import same", "work/tools/more.py"),
        ("from tools import more\nsame = more.same", "work/tools/more.py"),
        ("from tools import same", "work/tools/__init__.py"),
    ],
)
def test_helper_module_is_sliced(line, path):
    helper = "from deeper import ONE\ndef same(x):\n    return x * ONE\nraise SystemExit"
    files = {path: helper, "work/deeper.py": "ONE = 1"}
    assert (
        get_task_states(
            {"work/a.py": render_with_smooth(f"{line}\n{SMOOTH.format('same(k)')}"), **files}
        )
        == ALL_PASS
    )


@pytest.mark.parametrize(
    "data",
    [
        MODULE.encode("utf-8-sig"),
        MODULE.replace("\n", "\r\n").encode(),
        MODULE.replace("\n", "\r").encode(),
        MODULE.replace("    ", "\t").encode(),
        f"# café\n{MODULE}".encode("cp1252"),
        MODULE.replace("import torch\n", "").encode(),
    ],
    ids=["mark", "crlf", "cr", "tabs", "windows-1252", "imports deleted"],
)
def test_encoding_and_line_endings(data):
    assert get_task_states({"a.py": data}) == ALL_PASS


def test_utf16_file_is_reported():
    results = evaluate_files({"ex02_broadcasting.py": MODULE.encode("utf-16")})
    assert {result.mistake for result in results.values()} == {"unreadable-file"}
    assert "save it as UTF-8" in results["smooth"].message


@pytest.mark.parametrize(
    "source",
    [
        "def smooth(counts, k)\n    return counts",
        "def smooth(counts, k):\n    return (counts + k",
        "def smooth(counts, k):\n    x = 1\n  return x",
        "def smooth(counts, k):\n    x = counts + k\nreturn x",
        'def smooth(counts, k):\n    """Unclosed.\n    return counts',
        "def helper(x:\n    return x\n" + SMOOTH.format("helper(k)"),
    ],
)
@pytest.mark.parametrize("markers", [True, False], ids=["cells", "no cells"])
def test_syntax_error_fails_only_its_task(source, markers):
    text = (
        render_with_smooth(source) if markers else render_with_smooth(source).replace("# %%", "#")
    )
    assert get_task_states({"a.py": text}) == ALL_PASS | {"smooth": "syntax-error"}


def test_syntax_error_location():
    text = render_with_smooth("def smooth(counts, k):\n    return counts +* k")
    result = evaluate_files({"a.py": text})["smooth"]
    assert result.location == f"a.py:{text.splitlines().index('    return counts +* k') + 1}"
    assert "return counts +* k" in result.evidence


def test_load_error_fails_only_its_task():
    results = evaluate_files(
        {"a.py": render_with_smooth("ONE = 1 / 0\n" + SMOOTH.format("k * ONE"))}
    )
    assert "ONE = 1 / 0" in results["smooth"].evidence
    assert [name for name, result in results.items() if not result.passed] == ["smooth"]


def test_missing_function_is_not_started():
    results = evaluate_files({"a.py": MODULE.replace("def smooth(", "def smoothe(")})
    assert results["smooth"].status == "not_started"
    assert "smoothe" in results["smooth"].message
    assert set(get_task_states({}).values()) == {"not_started"}


def test_stub_never_replaces_answer():
    files = {
        "ex02_broadcasting.py": render_module(UNIT, render_task_stub),
        "Untitled3.ipynb": render_notebook(UNIT),
    }
    assert get_task_states(files) == ALL_PASS


def test_helper_with_task_name_is_not_started():
    helpers = (
        "\ndef cross_entropy(logits, targets):\n    return 1"
        "\ndef evaluate(a):\n    cross_entropy(a, a)\n"
    )
    files = {
        "mlp.py": render_module(get_unit(7)) + helpers,
        "loss.py": render_module(get_unit(6), render_task_stub),
    }
    assert evaluate_files(files, get_unit(6))["cross_entropy"].status == "not_started"


def test_all_units_in_one_file():
    files = {"all.py": "\n".join(render_module(unit) for unit in load_builtin_units())}
    assert get_task_states(files) == ALL_PASS
    assert {result.status for result in evaluate_files(files, get_unit(9)).values()} == {"passed"}


def test_identical_files_are_deduplicated():
    submission = parse_files({"a.py": MODULE, "b.ipynb": render_notebook(UNIT)})
    assert [len(attempt.candidates) for attempt in submission.find_attempts(UNIT).values()] == [
        1
    ] * 5
    assert submission.notes == []


def test_hash_ignores_scratch_code():
    def hash_module(text):
        return hash_attempts(parse_files({"a.py": text}).find_attempts(UNIT))

    assert hash_module(MODULE) == hash_module(MODULE + "\nprint(1)")
    assert hash_module(MODULE) != hash_module(render_with_smooth(SMOOTH.format("1")))


def test_code_limit_ignores_unrelated_files():
    library = {f"a{number}.py": f"X = '{'x' * 600_000}'" for number in range(8)}
    submission = parse_files(library | {"z.py": MODULE})
    assert all(attempt.is_started for attempt in submission.find_attempts(UNIT).values())
    assert submission.notes == []


def test_code_limit_skips_largest_files():
    library = {f"a{number}.py": f"smooth = '{'x' * 500_000}'" for number in range(8)}
    submission = parse_files(library | {"z.py": MODULE})
    assert all(attempt.is_started for attempt in submission.find_attempts(UNIT).values())
    assert len(submission.notes) == 3 and "2 MB of code in all" in submission.notes[0]


def test_syntax_error_in_second_definition():
    text = render_with_smooth(SMOOTH.format("1") + "\ndef smooth(counts, k):\n    return (")
    assert get_task_states({"a.py": text}) == ALL_PASS | {"smooth": "syntax-error"}


def test_indented_cell_and_writefile():
    indented = "  from mine import ONE\n  def smooth(c, k):\n    return normalize_rows(c + k * ONE)"
    notebook = render_notebook_with(SMOOTH.format("1"), "%%writefile mine.py\nONE = 1", indented)
    assert get_task_states({"a.ipynb": notebook}) == ALL_PASS


def test_star_import_does_not_replace_answer():
    text = render_module(get_unit(4)) + "\nfrom torch.nn.functional import *\n"
    assert all(result.passed for result in evaluate_files({"a.py": text}, get_unit(4)).values())


def test_answer_in_other_unit_file():
    module = f"{render_module(get_unit(1))}\n{UNIT.get_task('row_totals').source}"
    states = get_task_states(
        {"mywork.py": module, "ex02_broadcasting.py": render_module(UNIT, render_task_stub)}
    )
    assert states == dict.fromkeys(ALL_PASS, "not_started") | {"row_totals": "passed"}


def test_import_only_script_is_not_started():
    script = f"from a import {', '.join(ALL_PASS)}"
    files = {
        "a.py": render_with_smooth(render_task_stub(UNIT.get_task("smooth"))),
        "try_it.py": script,
    }
    assert get_task_states(files) == ALL_PASS | {"smooth": "not_started"}


def test_optional_loop_does_not_hold_caller():
    scratch = "from part import *\nW = torch.ones(3)\nfor k in range(10**9):\n    W.data -= STEP"
    flag = "if __name__ == '__main__':\n    READY = True"
    rows = "def normalize_rows(counts):\n    assert READY\n    return (counts.T / counts.sum(1)).T"
    text = render_module(UNIT, normalize_rows=f"{scratch}\n{flag}\n{rows}", smooth=SMOOTH.format(1))
    results = evaluate_files({"ex02_broadcasting.py": text, "part.py": "STEP = 0.1"})
    assert results["normalize_rows"].passed
    assert (results["smooth"].status, results["smooth"].held) == ("failed", "")


def test_statement_required_by_one_dependency():
    program = Program(
        [SourceStatement("warm_up()", "a.py", 1, []), SourceStatement("scratch()", "a.py", 2, [])]
    )
    dependencies = {
        "required": CandidateProgram(program=program, optional_statements=["a.py:2"]),
        "optional": CandidateProgram(program=program, optional_statements=["a.py:1", "a.py:2"]),
    }
    candidate = add_dependencies(CandidateProgram(program=Program([])), dependencies)
    assert candidate.optional_statements == ["a.py:2"]

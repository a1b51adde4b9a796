"""Submissions with several candidate programs for a task."""

import json

import pytest

from autograder.common.storage import build_zip
from autograder.curriculum.catalog import load_builtin_units
from autograder.judge.candidate_runner import CandidateRunner
from autograder.submission.attempts import MAX_CANDIDATES
from tests.judging import evaluate_files, get_evaluations, get_task_states, parse_files
from tests.support import (
    build_notebook,
    get_unit,
    render_module,
    render_notebook,
    render_reference,
    render_task_stub,
)

UNIT = get_unit(2)
MODULE = render_module(UNIT)
ALL_PASS = {task.name: "passed" for task in UNIT.tasks}
SMOOTH = "def smooth(counts, k):\n    return normalize_rows(counts + {})"
RIGHT, WRONG, NEEDS_ONE = SMOOTH.format("k"), SMOOTH.format("1"), SMOOTH.format("k * ONE")
OTHER_TASKS = "\n".join([UNIT.setup, *map(render_reference, UNIT.tasks[:-1])])
CHECK = 'from autograder.notebook import check\ncheck("smooth")'
WRONG_NORMALIZE_ROWS = "def normalize_rows(counts):\n    return counts / counts.sum(1)"
LONG_LOOP = "for step in range(10**9):\n    W.data -= 0.1\n"


@pytest.fixture
def timed_out_statements(monkeypatch):
    """The ids of the required statements that have timed out during the test."""
    statement_ids = set()
    run_checks = CandidateRunner.run_checks

    def run_and_record(*arguments):
        outcome = run_checks(*arguments)
        statement_ids.update(outcome.timed_out_statements)
        return outcome

    monkeypatch.setattr(CandidateRunner, "run_checks", run_and_record)
    return statement_ids


def build_file_variants(*cells):
    """Return `cells` as a module, as a notebook, and as a notebook with check cells."""
    cells_with_checks = []
    for cell in cells:
        cells_with_checks.append(cell)
        if "def smooth(c" in cell:
            cells_with_checks.append(CHECK)
    return [
        {"a.py": "\n".join([OTHER_TASKS, *cells])},
        {"a.ipynb": build_notebook(OTHER_TASKS, *cells)},
        {"a.ipynb": build_notebook(OTHER_TASKS, *cells_with_checks)},
    ]


@pytest.mark.parametrize("render", [render_module, render_notebook])
def test_tidy_work_has_one_candidate(render):
    suffix = ".py" if render is render_module else ".ipynb"
    submission = parse_files({unit.name + suffix: render(unit) for unit in load_builtin_units()})
    attempts = [
        attempt
        for unit in load_builtin_units()
        for attempt in submission.find_attempts(unit).values()
    ]
    assert {len(attempt.candidates) for attempt in attempts} == {1}
    assert {attempt.candidates[0].remark for attempt in attempts} == {""}


GLOBAL_SETTERS = {
    "assigned call": "def go():\n    global ONE\n    ONE = 1\nready = go()",
    "helper's helper": "def a():\n    global ONE\n    ONE = 1\ndef b():\n    a()\nONE = 0\nb()",
    "comprehension": "D = []\n[D.append(i) for i in range(2)]\nONE = D[1]",
    "registry": "R = {}\ndef keep(f):\n    R[f.__name__] = f\n@keep\ndef one():\n    return 1\n"
    "ONE = R['one']()",
    "main guard": "if __name__ == '__main__':\n    ONE = 1",
    "alias": "D = {}\nE = D\nE['one'] = 1\nONE = D['one']",
    "globals": "globals().update(ONE=1)",
    "method": "class Box:\n    def fill(self):\n        self.one = 1\nbox = Box()\n_ = box.fill()\n"
    "ONE = box.one",
    "missing package on the line": "import no_such_package as sns, math\nONE = math.cos(0)",
    "star import after a plain one": "from math import ceil\nfrom torch import *\n"
    "ONE = ceil(tensor(0.5)).item()",
    "exported %%time cell": "get_ipython().run_cell_magic('time', '', 'x = 2\\nONE = x - 1\\n')",
    "%pylab": "%pylab inline\nONE = np.ones(1).item()",
    "%env": "import os\n%env KIT_TEST_ONE=1\nONE = int(os.environ.pop('KIT_TEST_ONE'))",
    "asks for IPython": "try:\n    get_ipython().config\n    ONE = 1\nexcept NameError:\n    pass",
    "looked up by name": "def act_a():\n    return 1\nONE = globals()['act_' + 'a']()",
    "argparse": "import argparse\nparser = argparse.ArgumentParser()\n"
    "parser.add_argument('--one', default=1)\nONE = parser.parse_args().one",
    "the names": "ONE = len(open('../data/names.txt').read().splitlines()[:1])",
    "the names by pathlib": "from pathlib import Path\nONE = any(Path('names.txt').read_text())",
}


@pytest.mark.parametrize("cell", GLOBAL_SETTERS.values(), ids=GLOBAL_SETTERS)
def test_indirect_global_binding(cell):
    for files in build_file_variants(cell, NEEDS_ONE):
        assert get_task_states(files) == ALL_PASS


def test_wrong_answer_with_indirect_global():
    for files in build_file_variants(GLOBAL_SETTERS["assigned call"], SMOOTH.format("ONE")):
        assert get_task_states(files) == get_task_states(
            {"a.py": render_module(UNIT, smooth=WRONG)}
        )


def test_default_argument_reads_names_file():
    source = "def smooth(counts, k, n=len(open('names.txt').readline().split())):\n"
    source += "    return normalize_rows(counts + k * n)"
    assert get_task_states({"a.py": render_module(UNIT, smooth=source)}) == ALL_PASS


@pytest.mark.parametrize("later", ["ONE = 0", "del ONE", "for ONE in range(3):\n    pass"])
def test_constant_rebound_later(later):
    for files in build_file_variants("ONE = 1", NEEDS_ONE, later):
        assert get_task_states(files) == ALL_PASS


@pytest.mark.parametrize("later", ["def smooth(N):\n    return N + 1", WRONG])
def test_later_definition_is_reported(later):
    result = evaluate_files({"a.ipynb": build_notebook(OTHER_TASKS, RIGHT, later)})["smooth"]
    assert result.passed
    assert result.diagnosis == (
        "The smooth that counts is the one at a.ipynb, cell of smooth, line 1, and not the one at "
        "a.ipynb, cell of smooth (number 2), line 1."
    )


def test_caller_uses_passing_dependency():
    for files in build_file_variants(WRONG_NORMALIZE_ROWS, RIGHT) + build_file_variants(
        RIGHT, WRONG_NORMALIZE_ROWS
    ):
        assert get_task_states(files) == ALL_PASS


def test_caller_mistake_with_wrong_dependency_copy():
    for files in build_file_variants(WRONG_NORMALIZE_ROWS, WRONG):
        assert get_task_states(files) == get_task_states(
            {"a.py": render_module(UNIT, smooth=WRONG)}
        )


def test_last_failing_candidate_is_explained():
    result = evaluate_files(
        {"a.py": "\n".join([OTHER_TASKS, WRONG, "def smooth(counts, k):\n    k"])}
    )["smooth"]
    assert result.mistake == "returned-none" and not result.held
    assert "Also tried, without a pass: a.py:" in result.diagnosis


def test_candidate_must_pass_hidden_inputs():
    public_only = (
        "import sys\ndef smooth(counts, k):\n"
        "    seen = vars(sys).setdefault('loads_of_smooth', [])\n"
        "    seen += [] if smooth in seen else [smooth]\n"
        "    return normalize_rows(counts + k) * len(seen)"
    )
    evaluation = get_evaluations(
        {"a.py": "\n".join([OTHER_TASKS, RIGHT, public_only])}, hidden_seed=7
    )["smooth"]
    assert evaluation.result.passed
    assert [failure.is_hidden for failure in evaluation.failures] == [True]


def test_replaced_definition_loops_not_run(timed_out_statements):
    replaced = "def smooth():\n    return W"
    for files in build_file_variants("W = torch.ones(2)", LONG_LOOP, replaced, RIGHT):
        results = evaluate_files(files)
        assert results["smooth"].passed and timed_out_statements == set()


def test_unrelated_loops_not_run(timed_out_statements):
    table = "T = {}\nfor step in range(2):\n    T[step] = step"
    cells = "W = torch.ones(2)", *[LONG_LOOP] * 20, table, SMOOTH.format("T[1]")
    results = evaluate_files(build_file_variants(*cells)[1])
    assert results["smooth"].status == "failed" and timed_out_statements == set()


def test_required_loops_time_out(timed_out_statements):
    cells = "W = torch.ones(2)", *[LONG_LOOP] * 20, SMOOTH.format("k * (len(W) - 1)")
    results = evaluate_files(build_file_variants(*cells)[1], hidden_seed=1)
    assert results["smooth"].passed and len(timed_out_statements) == 20


def test_script_cannot_write_to_workspace(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    cells = "T = [1]", "torch.save(T, 'model.pt')"
    files = build_file_variants(*cells, SMOOTH.format("T[0]"))[0]
    results = evaluate_files(files)
    script = parse_files(files).find_attempts(UNIT)["smooth"].candidates[1].program
    assert any("torch.save" in statement.source for statement in script.statements)
    assert not results["smooth"].passed and list(tmp_path.iterdir()) == []


def test_equal_definitions_are_deduplicated():
    copies = [f"# try {number}\n{WRONG}  # no" for number in range(50)]
    evaluation = get_evaluations(build_file_variants(*copies)[2])["smooth"]
    assert len(evaluation.failures) == 1 and not evaluation.result.held


def test_candidate_limit_holds_failure():
    versions = [SMOOTH.format(number) for number in range(50)]
    evaluation = get_evaluations(build_file_variants(RIGHT, *versions)[1])["smooth"]
    assert len(evaluation.failures) == MAX_CANDIDATES
    assert evaluation.result.held and "more versions" in evaluation.result.diagnosis
    assert (
        get_task_states({"a.ipynb": build_notebook(OTHER_TASKS, RIGHT, CHECK, *versions)})
        == ALL_PASS
    )


def test_two_timeouts_stop_the_search():
    versions = [f"def smooth(counts, k):\n    while {number}: pass" for number in range(1, 6)]
    evaluation = get_evaluations(build_file_variants(*versions)[0])["smooth"]
    assert len(evaluation.failures) == 2 and evaluation.result.held


@pytest.mark.parametrize(
    ("line", "name"),
    [
        ("%run helpers.py", "helpers.py"),
        ("%run -i ./helpers", "helpers.py"),
        ("%run helpers.ipynb", "helpers.ipynb"),
        ("get_ipython().run_line_magic('run', 'helpers.py')", "helpers.py"),
        ("exec(open('helpers.py').read())", "helpers.py"),
        ("from helpers import ONE", "helpers.ipynb"),
        ("import runpy\nONE = runpy.run_path('./helpers.py')['ONE']", "helpers.py"),
    ],
)
def test_run_file_is_inlined_and_packed(line, name):
    helper = build_notebook("ONE = 1", "1 / 0") if name.endswith("nb") else "ONE = 1"
    files = {
        "a.ipynb": build_notebook(OTHER_TASKS, line, NEEDS_ONE),
        name: helper,
        "diary.py": "x = 1",
    }
    submission = parse_files(files)
    assert get_task_states(files) == ALL_PASS
    assert submission.list_used_files({UNIT: submission.find_attempts(UNIT)}) == ["a.ipynb", name]


@pytest.mark.parametrize("line", ["from part1 import *", "from part1 import normalize_rows"])
def test_unit_split_across_files(line):
    assert get_task_states({"part1.py": OTHER_TASKS, "part2.py": f"{line}\n{RIGHT}"}) == ALL_PASS


def test_declared_encoding():
    text = (
        f"# -*- coding: latin-1 -*-\n{OTHER_TASKS}\nUNITÉ = len('é')\n{SMOOTH.format('k * UNITÉ')}"
    )
    assert get_task_states({"a.py": text.encode("latin-1")}) == ALL_PASS


def test_loose_file_and_archive_both_tried():
    wrong = render_module(UNIT, smooth=WRONG)
    for loose, packed in [(MODULE, wrong), (wrong, MODULE)]:
        package = build_zip({"ex02_broadcasting.py": packed})
        files = {"exercises/ex02_broadcasting.py": loose, "submission.zip": package}
        assert get_task_states(files) == ALL_PASS


def test_loose_file_failure_is_explained():
    files = {"a.py": render_module(UNIT, smooth=WRONG)}
    files["z.zip"] = build_zip(
        {"ex02_broadcasting.py": render_module(UNIT, smooth=SMOOTH.format(2))}
    )
    assert evaluate_files(files)["smooth"].location.startswith("a.py:")


def test_lecture_notes_are_not_started():
    notes = build_notebook(
        "def train(model):\n    model.fit()",
        "def evaluate(a, b, c, d):\n    return 0",
        "def build_dataset(words):\n    return words, words",
    )
    started_task = get_unit(7).get_task("count_parameters")
    files = {
        "notes.ipynb": notes,
        "ex07_mlp.py": render_module(
            get_unit(7), render_task_stub, **{started_task.name: render_reference(started_task)}
        ),
    }
    assert {t: s for t, s in get_task_states(files, get_unit(7)).items() if s != "not_started"} == {
        started_task.name: "passed"
    }
    assert set(get_task_states(files, get_unit(5)).values()) == {"not_started"}
    files["ex05_embedding (1).py"] = render_reference(get_unit(5).get_task("build_dataset"))
    assert get_task_states(files, get_unit(5))["build_dataset"] == "passed"


@pytest.mark.parametrize("root", ["", "makemore-kit-main/"])
def test_kit_solutions_are_excluded(root):
    files = {
        f"{root}solutions/ex02_broadcasting.py": UNIT.path.read_text(),
        f"{root}exercises/ex02_broadcasting.py": render_module(
            UNIT, render_task_stub, normalize_rows=WRONG_NORMALIZE_ROWS
        ),
    }
    expected = dict.fromkeys(ALL_PASS, "not_started") | {"normalize_rows": "keepdim-missing"}
    assert get_task_states(files) == expected
    assert "solutions/ came along" in parse_files(files).notes[0]
    files[f"{root}exercises/ex02_broadcasting.py"] = (
        "from solutions.ex02_broadcasting import smooth as f\nsmooth = f"
    )
    assert not any(result.passed or result.held for result in evaluate_files(files).values())


def test_student_directory_named_solutions():
    assert get_task_states({"solutions/ex02_broadcasting.py": MODULE}) == ALL_PASS


def test_notebook_format_3():
    cells = [{"cell_type": "code", "input": MODULE.splitlines(True), "outputs": []}]
    old = {
        "nbformat": 3,
        "worksheets": [{"cells": [{"cell_type": "heading", "source": ""}, *cells]}],
    }
    assert get_task_states({"a.ipynb": json.dumps(old)}) == ALL_PASS


def build_conflict(ours, theirs):
    return f"<<<<<<< HEAD\n{ours}\n=======\n{theirs}\n>>>>>>> main"


@pytest.mark.parametrize(
    "files",
    [
        {"a.py": f"{OTHER_TASKS}\n{build_conflict(RIGHT, WRONG)}"},
        {"a.ipynb": build_notebook(OTHER_TASKS, build_conflict(WRONG, RIGHT))},
        {
            "a.ipynb": render_notebook(UNIT).replace(
                ' "nbformat": 4,', build_conflict('"a": 1,', '"b": 2,')
            )
        },
    ],
    ids=["module", "cell", "json"],
)
def test_git_conflict_reads_both_sides(files):
    assert get_task_states(files) == ALL_PASS
    assert "git conflict" in parse_files(files).notes[0]


def test_unparsable_git_conflict_is_held():
    result = evaluate_files({"ex02.ipynb": '{"cells":\n' + build_conflict("[", "[[")})["smooth"]
    assert "git conflict" in result.held and "git conflict" in result.diagnosis


@pytest.mark.parametrize("decorator", ["@torch.jit.script", "@torch.compile", ""])
def test_banned_builtin_under_compiler(decorator):
    banned = f"{decorator}\ndef softmax(logits):\n    return torch.softmax(logits, 1)"
    files = {"a.py": render_module(get_unit(4), softmax=banned)}
    assert evaluate_files(files, get_unit(4))["softmax"].mistake == "banned-builtin"


def test_stale_passing_output_is_reported():
    notebook = json.loads(build_notebook(OTHER_TASKS, WRONG, CHECK))
    notebook["cells"][-1]["outputs"] = [
        {"output_type": "stream", "text": ["\u2713 smooth passes\n"]}
    ]
    assert (
        "saved output says" in evaluate_files({"a.ipynb": json.dumps(notebook)})["smooth"].diagnosis
    )
    assert (
        "saved output"
        not in evaluate_files({"a.ipynb": build_notebook(OTHER_TASKS, WRONG)})["smooth"].diagnosis
    )

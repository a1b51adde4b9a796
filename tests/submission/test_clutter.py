"""Scratch code and stray files change no score, through any interface."""

import re
import shutil

import nbformat
import pytest
from nbclient import NotebookClient

from autograder.common.limits import Limits
from autograder.curriculum.catalog import load_builtin_units
from autograder.curriculum.notebooks import FIRST_CELL, build_check_cell
from autograder.execution.executors import InProcessExecutor
from autograder.judge.evaluator import run_with_evaluator
from autograder.results import ResultRecord
from tests import clutter
from tests.browser.server import TIMEOUT_SECONDS, build_jupyter_environment
from tests.judging import build_work
from tests.support import (
    build_notebook,
    collapse_whitespace,
    create_course,
    get_unit,
    makemore,
    prepend_to_reference,
    read_grades,
    read_record,
    run_command,
    run_watch,
    write_files,
)

UNITS = [get_unit(2), get_unit(5), get_unit(6)]
TASKS = [task for unit in UNITS for task in unit.tasks]
TOTAL = sum(task.points for task in TASKS)


def sum_points_without(wrong):
    return TOTAL - sum(task.points for task in TASKS if task.name in wrong)


def list_failed_tasks(results):
    assert [result.task for result in results if result.held] == []
    return [result.task for result in results if not result.passed]


@pytest.mark.parametrize("seed_count", [3, pytest.param(100, marks=pytest.mark.slow)])
@pytest.mark.parametrize("unit", load_builtin_units(), ids=lambda unit: unit.name)
def test_only_wrong_task_fails(unit, seed_count):
    # The clutter has infinite loops. Unit 14 trains for a second, and needs the default timeout.
    cpu_seconds = Limits().cpu_seconds if unit.number == "14" else 2

    def evaluate_seeds(evaluator):
        for seed in range(seed_count):
            files, wrong = clutter.generate_workspace([unit], f"{unit.name}:{seed}", seed % 2)
            work = build_work(clutter.package_files(files, seed))
            executor = InProcessExecutor(limits=Limits(cpu_seconds=cpu_seconds))
            evaluations = evaluator.evaluate(work, unit.tasks, executor)
            results = [evaluation.result for evaluation in evaluations]
            assert list_failed_tasks(results) == wrong, f"seed {seed}"

    run_with_evaluator([unit], evaluate_seeds)


@pytest.mark.parametrize("has_wrong_task", [False, True])
def test_learner_commands(tmp_path, has_wrong_task):
    files, wrong = clutter.generate_workspace(UNITS, has_wrong_task, has_wrong_task)
    names, status = [unit.name for unit in UNITS], int(has_wrong_task)
    write_files(tmp_path / "exercises", files)
    makemore("start", tmp_path)
    progress = f"{len(TASKS) - len(wrong)} of {len(TASKS)}"
    printed = makemore("check", "--json", *names, cwd=tmp_path, expect=status).stdout
    assert list_failed_tasks(ResultRecord.from_json(printed).tasks) == wrong
    expression = " or ".join(names)
    output = run_command("pytest", "-q", "-k", expression, cwd=tmp_path, expect=status).stdout
    assert f"{progress} tasks done, {sum_points_without(wrong):g} of" in output
    with run_watch(tmp_path, *names) as next_board:
        assert f"{progress} done" in next_board()
    output = makemore("submit", *names, cwd=tmp_path).stdout
    assert f"Expect {sum_points_without(wrong):g} of {TOTAL:g} points. Hand" in collapse_whitespace(
        output
    )


def test_grade_and_nbgrader_plugin(tmp_path):
    course = create_course(tmp_path / "course", [int(unit.number) for unit in UNITS])
    expected = {}
    for seed in range(8):
        files, expected[f"s{seed}"] = clutter.generate_workspace(UNITS, seed, seed % 2)
        directory = (
            tmp_path / f"class/s{seed}" if seed < 4 else course / f"submitted/s{seed}/makemore"
        )
        write_files(directory, clutter.package_files(files, seed))
    shutil.move(course / "submitted", tmp_path / "collected")
    makemore("grade", tmp_path / "class", "--course", course)
    shutil.copytree(tmp_path / "collected", course / "submitted", dirs_exist_ok=True)
    run_command("nbgrader", "autograde", "makemore", cwd=course)
    assert {
        name: list_failed_tasks(read_record(course, name).tasks) for name in expected
    } == expected
    assert {name: float(row["score"]) for name, row in read_grades(course).items()} == {
        name: sum_points_without(wrong) for name, wrong in expected.items()
    }


# Each sets FLAG through IPython's syntax, or in a way that a plain slice does not follow.
KERNEL_SETTERS = [
    *(setter.format("FLAG") for setter in clutter.SETTERS),
    "%run helpers.py",
    "%%time\nFLAG = True",
    "FLAG = %time bool(1)",
    "%%capture\nfrom other import FLAG",
    "import sys\nsetattr(sys.modules[__name__], 'FLAG', True)",
    "D = {}\nfill = D.setdefault\n_ = fill('a', True)\nFLAG = D['a']",
    "from torch.utils.data import DataLoader\nFLAG = len(list(DataLoader([1], num_workers=2)))",
    ">>> FLAG = True",
]


def test_kernel_and_grading_agree(tmp_path, monkeypatch):
    cells = [FIRST_CELL, *(unit.setup for unit in UNITS)]
    for task, setter in zip(TASKS, KERNEL_SETTERS, strict=True):
        flag = f"FLAG_{task.name}"
        answer = prepend_to_reference(f"assert {flag}", task)
        cells += [setter.replace("FLAG", flag), answer, build_check_cell(task)["source"]]
    cells += [f"FLAG_{task.name} = False" for task in TASKS]
    cells += [f"def {task.name}({', '.join(task.parameters)}):\n    return 0" for task in TASKS]
    every_flag = "\n".join(f"FLAG_{task.name} = True" for task in TASKS)
    flag_lines = {
        name: every_flag.splitlines()[index] for name, index in [("run", 6), ("import", 9)]
    }
    student_directory = write_files(
        tmp_path / "class/ada",
        {
            "helpers.py": flag_lines["run"],
            "other.ipynb": build_notebook(flag_lines["import"]),
            "names.txt": "emma",
        },
    )
    for name, value in build_jupyter_environment(tmp_path / "jupyter").items():
        monkeypatch.setenv(name, value)
    notebook = nbformat.reads(build_notebook(*cells), as_version=4)
    NotebookClient(notebook, startup_timeout=TIMEOUT_SECONDS).execute(cwd=str(student_directory))
    saved = nbformat.writes(notebook)
    assert re.findall(r"\u2713 (\w+) passes", saved) == [task.name for task in TASKS]
    write_files(student_directory, {"all.ipynb": saved})
    course = create_course(tmp_path / "course", [int(unit.number) for unit in UNITS])
    makemore("grade", tmp_path / "class", "--course", course)
    assert list_failed_tasks(read_record(course, "ada").tasks) == []

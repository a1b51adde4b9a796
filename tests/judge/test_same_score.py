"""One piece of work gets one score through pytest, check, grade and stock nbgrader's kernels."""

import html
import json
import re
import shutil

import pytest

from autograder.curriculum.catalog import load_builtin_units
from autograder.curriculum.leaks import list_leaked_expressions
from autograder.curriculum.selection import select_tasks
from autograder.results import ResultRecord
from tests.corpus import read_corpus
from tests.support import (
    REPO,
    TASK_COUNT,
    create_course,
    makemore,
    read_csv_rows,
    read_grades,
    read_record,
    render_module,
    render_notebook,
    render_reference,
    render_task_stub,
    run_command,
    write_files,
)

UNITS = load_builtin_units()
TASKS = select_tasks(UNITS, [])
TOTAL = sum(task.points for task in TASKS)
# A unit's last task is called by no other, so breaking it costs exactly its points.
WRONG = {
    unit.tasks[-1].name: next(
        answer.source
        for answer in read_corpus(unit)
        if answer.task == unit.tasks[-1].name and not answer.right
    )
    for unit in UNITS[::2]
}
BLANK_UNITS = {unit.name for unit in UNITS[3::2]}


def render_half_right_answer(task):
    return (
        render_task_stub(task)
        if task.unit in BLANK_UNITS
        else WRONG.get(task.name, render_reference(task))
    )


STUDENTS = {
    "reference": render_reference,
    "stubs": render_task_stub,
    "half": render_half_right_answer,
}
STATUSES = {
    "reference": {task.name: "passed" for task in TASKS},
    "stubs": {task.name: "not_started" for task in TASKS},
    "half": {
        task.name: "not_started"
        if task.unit in BLANK_UNITS
        else "failed"
        if task.name in WRONG
        else "passed"
        for task in TASKS
    },
}


def compute_scores(tasks):
    return {
        name: sum(task.points for task in tasks if statuses[task.name] == "passed")
        for name, statuses in STATUSES.items()
    }


SCORES = compute_scores(TASKS)
DIRECTORIES = [f"{name}-{kind}" for name in STUDENTS for kind in ("modules", "notebooks")]


def get_statuses(record):
    return {task.task: task.status for task in record.tasks}


@pytest.fixture(scope="module")
def work(tmp_path_factory):
    files = {}
    for name, answer in STUDENTS.items():
        for unit in UNITS:
            files[f"{name}-modules/{unit.name}.py"] = render_module(unit, answer)
            files[f"{name}-notebooks/{unit.name}.ipynb"] = render_notebook(unit, answer)
    return write_files(tmp_path_factory.mktemp("class"), files)


def test_scores_span_the_range():
    assert SCORES["stubs"] == 0 < SCORES["half"] < SCORES["reference"] == TOTAL


@pytest.mark.parametrize(
    ("arguments", "name"),
    [
        ([], "stubs"),
        (["--solutions"], "reference"),
        ("half-modules", "half"),
        ("half-notebooks", "half"),
    ],
)
def test_pytest(work, arguments, name):
    arguments = [f"--dir={work / arguments}"] if isinstance(arguments, str) else arguments
    output = run_command("pytest", "-q", *arguments, cwd=REPO, expect=int(name == "half")).stdout
    count = list(STATUSES[name].values()).count("not_started")
    assert (
        f"of {TASK_COUNT} tasks done, {SCORES[name]:g} of {TOTAL:g} points, {count} not started"
        in output
    )
    assert not re.search(r"autograder/judge|_pytest|^E  ", output, re.MULTILINE)


@pytest.mark.parametrize("directory", DIRECTORIES[:3] + DIRECTORIES[4:])
def test_check(work, directory):
    name = directory.partition("-")[0]
    process = makemore(
        "check", "--json", "--dir", work / directory, expect=int(name != "reference")
    )
    result = ResultRecord.from_json(process.stdout)
    assert (get_statuses(result), result.points) == (STATUSES[name], SCORES[name])


def test_grade(work, tmp_path):
    makemore("grade", work, "--course", tmp_path)
    run_command("nbgrader", "export", cwd=tmp_path)
    gradebook = read_csv_rows(tmp_path / "grades.csv", "student_id")
    for directory in DIRECTORIES:
        name = directory.partition("-")[0]
        assert get_statuses(read_record(tmp_path, directory)) == STATUSES[name]
        assert float(read_grades(tmp_path)[directory]["score"]) == SCORES[name]
        assert float(gradebook[directory]["score"]) == SCORES[name]
        page = (tmp_path / "results/makemore/feedback" / f"{directory}.html").read_text()
        failures = "\n".join(task.message for task in read_record(tmp_path, directory).tasks)
        # A page shows the student's own code, which is the reference where it passes.
        own_expressions = set(
            list_leaked_expressions(TASKS, "\n".join(STUDENTS[name](task) for task in TASKS))
        )
        assert set(list_leaked_expressions(TASKS, html.unescape(page))) <= own_expressions
        assert set(list_leaked_expressions(TASKS, failures)) <= own_expressions
        assert (
            list_leaked_expressions(
                TASKS, re.sub(r"(?s)Your lines on this case.*?\n\n", "", failures)
            )
            == []
        )


@pytest.mark.parametrize(
    "numbers", [[7, 8], pytest.param([int(unit.number) for unit in UNITS], marks=pytest.mark.slow)]
)
def test_stock_nbgrader_with_real_kernels(work, tmp_path, numbers):
    makemore("course", create_course(tmp_path, numbers), "--stock")
    for name in STUDENTS:
        shutil.copytree(work / f"{name}-notebooks", tmp_path / "submitted" / name / "makemore")
    tasks = select_tasks(UNITS, list(map(str, numbers)))
    run_command("nbgrader", "autograde", "makemore", cwd=tmp_path)
    run_command("nbgrader", "export", cwd=tmp_path)
    rows = read_csv_rows(tmp_path / "grades.csv", "student_id")
    assert {name: float(row["score"]) for name, row in rows.items()} == compute_scores(tasks)
    assert not (tmp_path / "results").exists()
    assert "Not started" in (tmp_path / "autograded/stubs/makemore/ex07_mlp.ipynb").read_text()
    released = (tmp_path / "release/makemore").iterdir()
    cells = [cell for path in released for cell in json.loads(path.read_text())["cells"]]
    assert (
        list_leaked_expressions(TASKS, "\n".join("".join(cell["source"]) for cell in cells)) == []
    )

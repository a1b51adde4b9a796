"""The output of `makemore handout`, and its use in an environment with nothing else installed."""

import json
import re
import shutil
import sys
import zipfile
from importlib.util import find_spec

import pytest
import yaml

from autograder.course.directory import Course
from autograder.course.secret import derive_hidden_seed
from autograder.results import ResultRecord
from tests.bundles.archives import find_answers, read_archive_texts
from tests.bundles.environments import Environment
from tests.bundles.sample_course import (
    COURSE_UNIT_ANSWER,
    HIDDEN_SENTINEL,
    build_broadcasting_answer,
)
from tests.support import collapse_whitespace, get_unit, makemore, render_notebook, write_files

NO_SOLUTIONS = "comes without the solutions"


@pytest.fixture(scope="module")
def handouts(course, gradescope_zip, tmp_path_factory):
    """Handouts built after the Gradescope zip, so that the course has a secret that could leak."""
    directory = tmp_path_factory.mktemp("handouts")
    for options in (["modules"], ["modules.zip"], ["notebooks.zip", "--notebooks"]):
        makemore(
            "handout", "--course", course, "--assignment", "first", "--out", *options, cwd=directory
        )
    return directory


@pytest.fixture(scope="module")
def student(handouts, tmp_path_factory):
    environment = Environment.create(tmp_path_factory.mktemp("student"))
    environment.link_dependencies(next(handouts.glob("modules/*.whl")))
    options = "--no-index", "--no-compile", "-r", "requirements.txt"
    environment.install(*options, cwd=handouts / "modules")
    yield environment
    shutil.rmtree(environment.directory)


@pytest.fixture
def workspace(handouts, tmp_path):
    return shutil.copytree(handouts / "modules", tmp_path / "work")


@pytest.mark.parametrize("kind, suffix", [("modules", ".py"), ("notebooks", ".ipynb")])
def test_handout_file_list(handouts, kind, suffix):
    names = zipfile.ZipFile(handouts / f"{kind}.zip").namelist()
    assert {name for name in names if not name.endswith(".whl")} == {
        *("README.md", "requirements.txt", "pytest.ini", ".gitignore"),
        *(".github/workflows/check.yml", "names.txt", "exercises/names.txt"),
        f"exercises/ex02_broadcasting{suffix}",
        f"exercises/ex11_doubling{suffix}",
    }


def test_directory_and_zip_are_identical(handouts):
    directory = handouts / "modules"
    files = (path for path in directory.rglob("*") if path.is_file())
    with zipfile.ZipFile(handouts / "modules.zip") as archive:
        zipped = {name: archive.read(name) for name in archive.namelist()}
    assert zipped == {path.relative_to(directory).as_posix(): path.read_bytes() for path in files}


@pytest.mark.parametrize("kind", ["modules", "notebooks"])
def test_handout_excludes_instructor_content(handouts, course, kind):
    texts = read_archive_texts(handouts / f"{kind}.zip")
    assert find_answers(texts, Course(course).units) == {}
    secret = (course / ".makemore" / "secret").read_text()
    for private in (
        secret,
        derive_hidden_seed(Course(course), "first"),
        HIDDEN_SENTINEL,
        "%% wrong",
    ):
        assert [name for name, text in texts.items() if private in text] == []
    private_path_pattern = re.compile(r"/(solutions|answers|hidden|demo|course|grading)/|ex01")
    assert list(filter(private_path_pattern.search, texts)) == []


def test_full_handout_contains_no_answer(tmp_path):
    makemore("handout", "--out", "all.zip", cwd=tmp_path)
    assert find_answers(read_archive_texts(tmp_path / "all.zip")) == {}


def test_non_empty_directory_is_refused(tmp_path):
    write_files(tmp_path, {"handout/grades.csv": "private"})
    assert "already exists" in makemore("handout", 1, cwd=tmp_path, expect=2).stderr
    assert [path.name for path in tmp_path.glob("handout/*")] == ["grades.csv"]


def test_ci_workflow_installs_and_checks(workspace):
    workflow = yaml.safe_load((workspace / ".github" / "workflows" / "check.yml").read_text())
    install, check = (step["run"] for step in workflow["jobs"]["check"]["steps"] if "run" in step)
    assert install.startswith("pip install -r requirements.txt")
    assert check == "makemore check --all"
    assert workflow["permissions"] == {"contents": "read"}


def test_help_lists_only_learner_commands(student, workspace):
    assert not (student.site_packages / "nbgrader").exists()
    help_text = student.run("makemore", "--help", cwd=workspace).stdout.partition("Commands:")[2]
    commands = set(re.findall(r"^  (\w+)", help_text, re.MULTILINE))
    assert set(re.findall(r"`makemore (\w+)", (workspace / "README.md").read_text())) <= commands
    assert commands.isdisjoint({"grade", "course", "handout", "gradescope", "demo"})


def test_hints_are_available_without_solutions(student, workspace):
    hints = student.run("makemore", "hint", "smooth", "--step", 3, cwd=workspace).stdout
    assert get_unit(2).get_task("smooth").hints[2] in collapse_whitespace(hints)
    assert "--solution" not in hints
    for command in ("hint smooth --solution", "check --solutions"):
        result = student.run("makemore", *command.split(), cwd=workspace, expect=2)
        assert NO_SOLUTIONS in result.stderr


def test_check_scores_notebooks_with_course_points(student, handouts, tmp_path):
    shutil.unpack_archive(handouts / "notebooks.zip", tmp_path)
    write_files(tmp_path, {"exercises/ex02_broadcasting.ipynb": render_notebook(get_unit(2))})
    output = student.run("makemore", "check", "--json", cwd=tmp_path, expect=1).stdout
    tasks = {task.task: task for task in ResultRecord.from_json(output).tasks}
    assert [tasks[name].points for name in ("row_totals", "smooth")] == [7.5, 0]
    assert [name for name, task in tasks.items() if not task.passed] == ["doubled"]
    assert (tasks["doubled"].status, tasks["doubled"].max_points) == ("not_started", 3)


def test_every_module_in_the_wheel_imports(student, workspace):
    script = """
import importlib, json, pkgutil, autograder
names = [module.name for module in pkgutil.walk_packages(autograder.__path__, "autograder.")]
# One runs the command; the other is imported only in a notebook, where IPython is.
names = set(names) - {"autograder.__main__", "autograder.play.inline"}
print(json.dumps([importlib.import_module(name).__file__ for name in names]))
"""
    files = json.loads(student.run("python", "-c", script, cwd=workspace).stdout)
    assert files and all(file.startswith(str(student.site_packages)) for file in files)


@pytest.mark.skipif(sys.platform != "linux" or not find_spec("nono_py"), reason="no sandbox")
def test_wheel_installs_the_sandbox(student, workspace):
    target = workspace.parent / "outside.txt"
    write_files(
        workspace / "exercises", build_broadcasting_answer(smooth=f"open({str(target)!r}, 'w')")
    )
    report = student.run("makemore", "check", "smooth", cwd=workspace, expect=1).stdout
    assert "PermissionError" in report and not target.exists()


def test_pytest_diagnoses_a_mistake(student, workspace):
    write_files(
        workspace / "exercises",
        build_broadcasting_answer(normalize_along="return table / table.sum(dim)"),
    )
    report = student.run("pytest", cwd=workspace, expect=1).stdout
    assert "keepdim" in report
    assert "4 of 6 tasks done" in report


def test_submit_archives_the_answers(student, workspace):
    write_files(workspace / "exercises", build_broadcasting_answer() | COURSE_UNIT_ANSWER)
    report = student.run("makemore", "submit", cwd=workspace).stdout
    assert re.search(r"Expect (\S+) of \1 points", report)
    assert (
        read_archive_texts(workspace / "submission.zip")
        == build_broadcasting_answer() | COURSE_UNIT_ANSWER
    )


def test_play_draws_a_picture(student, workspace):
    write_files(workspace / "exercises", build_broadcasting_answer())
    student.run("makemore", "play", 2, cwd=workspace)
    assert list(workspace.glob("pictures/*.png"))

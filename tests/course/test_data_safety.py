"""No decision is lost, no answer is released, and no student code runs outside the sandbox."""

import json
import shutil

import pytest

from autograder.curriculum.stubs import render_solution
from tests.bundles.sample_course import COURSE
from tests.instructor import Instructor, build_module
from tests.support import get_unit, makemore, read_grades, render_notebook, run_command, write_files

SETTINGS = "[assignments.makemore]\nunits = [2]\n"
CLASS = {"ben/a.py": build_module(2, stub_count=1)}


@pytest.fixture
def instructor(tmp_path):
    instructor = Instructor.with_settings(tmp_path, SETTINGS)
    instructor.grade(CLASS)
    return instructor


@pytest.mark.parametrize("kept_fraction", [0, 0.2, 0.9])
def test_truncated_overrides_are_refused_and_restored(instructor, kept_fraction):
    instructor.adjust("score ben smooth 1")
    instructor.adjust("extra ben smooth 0.5")
    text = instructor.overrides_path.read_text()
    instructor.overrides_path.write_text(text[: int(len(text) * kept_fraction)])
    for _ in range(2):
        assert "restore" in instructor.run("grade", refused=True)
    instructor.run("restore")
    instructor.run("grade")
    assert instructor.get_scores() == {"ben": 7.5}


def test_deleted_overrides_are_offered(instructor):
    instructor.adjust("score ben smooth 1")
    instructor.delete_overrides("score")
    assert "ben, makemore: 6 / 7 (was 7 / 7): removed score" in instructor.run("grade")
    instructor.adjust("comment ben smooth Good")
    offer = instructor.run("restore").partition("--overrides N`: ")[2]
    assert "score ben makemore smooth 1" in offer
    instructor.run("restore", "--overrides", offer.partition(",")[0])
    instructor.run("grade")
    assert instructor.get_scores() == {"ben": 7}
    assert "comment ben" in instructor.run("restore")


@pytest.mark.parametrize("directory_name", ["What is AI?", "ML%20101", "a#b"])
def test_url_characters_in_course_path(tmp_path, directory_name):
    instructor = Instructor.with_settings(tmp_path / directory_name, SETTINGS)
    instructor.grade(CLASS)
    run_command("nbgrader", "export", cwd=instructor.root)
    assert "ben" in (instructor.root / "grades.csv").read_text()
    assert [path.name for path in tmp_path.iterdir()] == [directory_name]
    assert (instructor.root / "gradebook.db").stat().st_size


def test_locale_without_utf_8(tmp_path):
    download = write_files(tmp_path / "class", {"Łukasz/a.py": build_module(2)})
    environment = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    makemore("grade", download, "--units", 2, cwd=tmp_path, env=environment)
    assert read_grades(tmp_path / "course")["Łukasz"]["score"] == "7"


def test_clone_without_secret_is_refused(instructor, tmp_path):
    clone = Instructor.with_settings(tmp_path / "assistant", SETTINGS)
    shutil.copy(instructor.root / "secret-fingerprint.txt", clone.root)
    assert "secret" in clone.grade(CLASS, refused=True)
    assert not list(clone.root.rglob("secret"))


def test_edit_in_moved_database_is_applied(instructor):
    moved = shutil.copy(instructor.root / "gradebook.db", instructor.root / "moved.db")
    with (instructor.root / "nbgrader_config.py").open("a") as stream:
        stream.write(f"\nc.CourseDirectory.db_url = 'sqlite:///{moved}'\n")
    for _ in range(2):
        instructor.run("grade")
    with instructor.open_gradebook("moved.db") as gradebook:
        gradebook.find_grade("check_smooth", get_unit(2).name, "makemore", "ben").manual_score = 0.5
    instructor.run("grade")
    assert instructor.get_scores() == {"ben": 6.5}


def test_leftover_assignment_is_not_run(tmp_path):
    instructor, trace = Instructor.with_settings(tmp_path, SETTINGS), tmp_path / "trace"
    makemore("course", instructor.root)
    saved_source = shutil.copytree(instructor.root / "source/makemore", tmp_path / "saved")
    instructor.write_settings(SETTINGS.replace("makemore", "hw1"))
    makemore("course", instructor.root)
    assert [path.name for path in instructor.root.glob("source/*")] == ["hw1"]
    shutil.copytree(saved_source, instructor.root / "source/makemore")
    notebook = render_notebook(get_unit(2), smooth=f"open({str(trace)!r}, 'w').close()")
    write_files(instructor.root, {f"submitted/ben/makemore/{get_unit(2).name}.ipynb": notebook})
    result = run_command("nbgrader", "autograde", "makemore", cwd=instructor.root, expect=1)
    assert "add it to course.toml" in result.stderr and not trace.exists()


def test_pattern_grades_both_kinds_of_assignment(tmp_path):
    instructor = Instructor.with_settings(tmp_path, SETTINGS.replace("makemore", "hw1"))
    makemore("course", instructor.root)
    marks = {"grade": True, "grade_id": "one", "points": 2, "schema_version": 3}
    marks |= {"locked": True, "solution": False, "task": False}
    cell = {"cell_type": "code", "id": "one", "source": "assert 1", "metadata": {"nbgrader": marks}}
    notebook = json.loads(render_notebook(get_unit(2)))
    notebook["cells"] = [cell | {"outputs": [], "execution_count": None}]
    files = dict.fromkeys(["source/hw2/a.ipynb", "submitted/ben/hw2/a.ipynb"], json.dumps(notebook))
    write_files(instructor.root, files | {"submitted/ben/hw1/a.py": build_module(2)})
    run_command("nbgrader", "generate_assignment", "hw2", cwd=instructor.root)
    run_command("nbgrader", "autograde", "hw*", cwd=instructor.root)
    with instructor.open_gradebook() as gradebook:
        assert [gradebook.find_submission(name, "ben").score for name in ("hw1", "hw2")] == [7, 2]


def test_release_with_reference_copy_is_refused(tmp_path):
    instructor = Instructor.with_settings(tmp_path, '[assignments.hw]\nunits = ["doubling"]\n')
    write_files(instructor.root, {name: text for name, text in COURSE.items() if "ex11" in name})
    copy = render_solution(COURSE["solutions/ex11_doubling.py"])
    write_files(instructor.root, {"checks/ex11_doubling/copy.py": copy})
    result = makemore("course", instructor.root, expect=2)
    assert "copy.py" in result.stderr and not list(instructor.root.glob("release/*/*"))

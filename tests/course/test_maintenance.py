"""Naming an assignment's units, damage and backups, and next term."""

import io
import re
import shutil
import tarfile
import zipfile

import nbformat
import pytest

from autograder.course.backups import GRADEBOOK_BACKUP_COUNT
from autograder.course.directory import Course
from autograder.course.secret import read_secret
from autograder.lms.adapters import get_adapter
from autograder.lms.persons import Person
from autograder.lms.protocol import Feedback
from tests.instructor import Instructor, build_module
from tests.support import get_unit, read_csv_rows, run_in_process, write_files

SHEET = "Student,ID,Section,makemore (1),week2 (2)\nPoints Possible,,,7,7\nA,401,A,,\n"


def test_units_option_over_two_weeks(tmp_path):
    instructor = Instructor(tmp_path / "course")
    sheet = write_files(tmp_path, {"s.csv": SHEET}) / "s.csv"
    assert "makemore grade --units 1" in instructor.grade({"ada_401_9001_a.py": build_module(1)})
    assert "makemore grade --units 1" in instructor.run("export", sheet, refused=True)
    with instructor.open_gradebook() as book:
        book.find_comment(
            "top_bigrams", get_unit(1).name, "makemore", "ada_401"
        ).manual_comment = "Neat"
    instructor.run("grade", "--units", "1")
    instructor.run("export", sheet)
    results = instructor.root / "results/makemore"
    assert read_csv_rows(results / "upload.csv", "ID")["401"]["makemore (1)"] == "7.00"
    assert "Neat" in (results / "feedback/ada_401.html").read_text()

    week2 = {"ada_401_9100_b.py": build_module(2, stub_count=1)}
    assert "--assignment NAME --units" in instructor.grade(week2, refused=True)
    assert "would no longer count" in instructor.grade(week2, "--units", "2", refused=True)
    instructor.grade(week2, "--assignment", "week2", "--units", "2")
    assert (instructor.get_scores(), instructor.get_scores("week2")) == (
        {"ada_401": 7},
        {"ada_401": 6},
    )
    settings = (instructor.root / "course.toml").read_text()
    assert "[assignments.makemore]\nunits = [1]\n# due" in settings
    assert "[assignments.week2]\nunits = [2]" in settings


@pytest.fixture(scope="module")
def first_week(tmp_path_factory):
    settings = (
        "[late]\nper_day = 0.5\n[assignments.makemore]\nunits = [2]\ndue = 2026-01-01T00:00:00Z"
    )
    instructor = Instructor.with_settings(tmp_path_factory.mktemp("week"), settings)
    instructor.grade({"ada/a.py": build_module(2, stub_count=1)}, "--time", "2025-12-31 10:00 UTC")
    with instructor.open_gradebook() as book:
        book.find_grade("check_smooth", get_unit(2).name, "makemore", "ada").manual_score = 0.5
    instructor.run("export")
    return instructor


@pytest.fixture
def instructor(first_week, tmp_path):
    return Instructor(shutil.copytree(first_week.root, tmp_path / "course"))


def flip_one_bit(data):
    return data[:2000] + bytes([data[2000] ^ 1]) + data[2001:]


@pytest.mark.parametrize(
    ("name", "corrupt"),
    [
        ("gradebook.db", None),
        ("gradebook.db", lambda data: data[: len(data) // 2]),
        ("gradebook.db", lambda data: b""),
        ("exceptions.txt", None),
        ("exceptions.txt", lambda data: b""),
        ("exceptions.txt", lambda data: data[:-30]),
        ("originals/makemore/history.json", lambda data: data[:10]),
        (".makemore/secret", None),
        (".makemore/secret", lambda data: data[:10]),
        ("originals/makemore/ada/*.zip", None),
        ("originals/makemore/ada/*.zip", flip_one_bit),
    ],
)
def test_damaged_file_is_restored(instructor, name, corrupt):
    (path,) = instructor.root.glob(name)
    path.write_bytes(corrupt(path.read_bytes())) if corrupt else path.unlink()
    refusal = instructor.run("adjust", refused=True)
    assert re.search(f"{path} is {'(damaged|empty|cut off)' if corrupt else 'missing'}", refusal)
    assert "makemore restore" in refusal
    assert path.exists() == bool(corrupt)
    assert f"{path} is back" in instructor.run("restore")
    assert "0 graded in this run" in instructor.run("grade")
    assert instructor.get_scores() == {"ada": 6.5}


def test_restore_without_backups(instructor):
    shutil.rmtree(instructor.root / ".makemore")
    (instructor.root / "gradebook.db").unlink()
    assert "--anew" in instructor.run("restore", refused=True)
    instructor.run("restore", "--anew")
    instructor.run("grade")
    assert instructor.get_scores() == {"ada": 6.5}


def test_gradebook_backup_count(instructor):
    for number in range(GRADEBOOK_BACKUP_COUNT + 2):
        instructor.adjust(f"extra ada smooth {number}")
    assert (
        len(list(instructor.root.glob(".makemore/backups/gradebook-*.db")))
        == GRADEBOOK_BACKUP_COUNT
    )


def test_copy_for_next_term(instructor, tmp_path):
    write_files(instructor.root, {"hidden/test_more.py": "", "late.py": "# ours"})
    run_in_process("course", tmp_path / "spring", "--like", instructor.root)
    spring = Instructor(tmp_path / "spring")
    assignment = Course(spring.root).get_assignment(None)
    assert (assignment.late_policy.per_day, len(assignment.units), assignment.due) == (0.5, 1, None)
    assert (spring.root / "hidden/test_more.py").exists() and (spring.root / "late.py").exists()
    assert 'course_id = "spring"' in (spring.root / "nbgrader_config.py").read_text()
    assert read_secret(Course(spring.root)) != read_secret(Course(instructor.root))
    spring.grade({"bob/a.py": build_module(2)})
    assert spring.get_scores() == {"bob": 7} and spring.list_overrides() == []
    assert "not empty" in run_in_process(
        "course", spring.root, "--like", instructor.root, refused=True
    )


def test_canvas_feedback_file_types():
    person, letter = Person("x", "team_1", "canvas", "401"), "7 of 7\rimport os\n"

    def package_feedback_for(*names):
        attachments = dict(enumerate(names, 9001))
        return get_adapter("canvas").package_feedback(person, attachments, Feedback(b"<p>", letter))

    name, data = package_feedback_for("a.pdf", "a.py", "w.ZIP")
    assert name == "team_401_9003_feedback.zip"
    assert zipfile.ZipFile(io.BytesIO(data)).read("feedback.html") == b"<p>"
    assert package_feedback_for("a.py")[1] == b"# 7 of 7\n# import os\n"
    notebook = nbformat.reads(package_feedback_for("a.ipynb")[1].decode(), as_version=4)
    assert [(cell.cell_type, cell.source) for cell in notebook.cells] == [("raw", letter)]
    with tarfile.open(fileobj=io.BytesIO(package_feedback_for("w.tar.gz")[1])) as archive:
        assert archive.getnames() == ["feedback.html"]
    assert package_feedback_for("w.rar") is None


def test_override_outlives_removed_unit(instructor):
    settings = (instructor.root / "course.toml").read_text()
    write_files(instructor.root, {"course.toml": settings.replace("[2]", "[3]")})
    assert "smooth is not part of makemore" in instructor.run("adjust")
    write_files(instructor.root, {"course.toml": settings})
    instructor.run("adjust")
    assert instructor.get_scores() == {"ada": 6.5}


def test_unused_assignment_is_deleted(tmp_path):
    for name in ("makemore", "hw1"):
        instructor = Instructor.with_settings(tmp_path, f"[assignments.{name}]\nunits = [2]")
        run_in_process("course", instructor.root)
    with instructor.open_gradebook() as book:
        assert [each.name for each in book.assignments] == ["hw1"]
    assert [path.name for path in instructor.root.glob("[sr]*e/*")] == ["hw1", "hw1"]

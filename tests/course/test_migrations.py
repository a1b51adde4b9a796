"""Courses that earlier releases wrote open whole.

Each zip in tests/stored/ is a graded course of generated students. ada's work was imported and is
right. bob's was collected, handed in late, and has a manual grade and a comment. In the term, a
Canvas student was renamed between two assignments, and one submission replaced another.
"""

import re
import shutil

import pytest

from tests.instructor import Instructor, find_commands
from tests.support import (
    REPO,
    collapse_whitespace,
    makemore,
    read_grades,
    read_record,
    run_command,
    run_in_process,
)


@pytest.mark.parametrize("name", ["format-1", "format-2"])
def test_stored_course_opens_whole(name, tmp_path):
    shutil.unpack_archive(REPO / f"tests/stored/{name}.zip", tmp_path)
    stored, verdicts = read_grades(tmp_path), read_record(tmp_path, "bob")
    output = makemore("grade", cwd=tmp_path).stdout
    # Both students' code has the solution markers, and ada's work has no time.
    assert "ada, makemore: held (was 7 / 7): upgrade of the kit" in collapse_whitespace(output)
    for command in find_commands(output):
        makemore(*command, cwd=tmp_path)
    # Later formats have more columns.
    assert {
        name: {key: row[key] for key in stored[name]} for name, row in read_grades(tmp_path).items()
    } == stored
    assert [(row["score"], row["late_penalty"]) for row in stored.values()] == [
        ("7", "0"),
        ("5.5", "1"),
    ]
    assert [task.status for task in read_record(tmp_path, "bob").tasks] == [
        t.status for t in verdicts.tasks
    ]
    assert "Add k first." in (tmp_path / "results/makemore/feedback/bob.html").read_text()
    run_command("nbgrader", "db", "upgrade", cwd=tmp_path)


def test_upgrade_keeps_private_files_out_of_git(tmp_path):
    shutil.unpack_archive(REPO / "tests/stored/format-1.zip", tmp_path)
    run_in_process("grade", "--course", tmp_path)
    run_command("git", "init", "-q", cwd=tmp_path)
    run_command("git", "add", "-A", cwd=tmp_path)
    assert run_command("git", "ls-files", cwd=tmp_path).stdout.split() == [
        *(".gitattributes", ".gitignore", "course.toml", "exceptions.txt", "nbgrader_config.py"),
        *("pinned-units.json", "secret-fingerprint.txt"),
    ]


def remove_stamps(lines):
    return {re.sub(r" @\S+", "", line) for line in lines}


def test_format_2_term_lists_each_changed_score(tmp_path):
    shutil.unpack_archive(REPO / "tests/stored/format-2-term.zip", tmp_path)
    instructor, names = Instructor(tmp_path), ["hw1", "hw2", "hw3"]
    stored = {name: instructor.get_scores(name) for name in names}
    overrides = instructor.list_overrides()
    output = " ".join(instructor.run("grade", "--assignment", name) for name in names)
    # Jo has an entry in the formgrader, ned resubmitted one function, and oli's work has no time.
    stored["hw2"]["Jo_Doe_11"] = 6.25
    stored["hw3"] |= {"ned": 14, "oli": "held"}
    assert {name: instructor.get_scores(name) for name in names} == stored
    listed_ids = re.findall(r"(\w+), hw\d: [^:]*\(was [^:]*\): upgrade of the kit", output)
    assert listed_ids == ["Jo_Doe_11", "ned", "oli"]
    # Stamps are converted, and the formgrader's entry is added.
    assert remove_stamps(overrides) < remove_stamps(instructor.list_overrides())


def test_format_1_term_keeps_ids_and_marks(tmp_path):
    shutil.unpack_archive(REPO / "tests/stored/format-1-term.zip", tmp_path)
    instructor = Instructor(tmp_path)
    for name in ("hw1", "hw2"):
        assert "solution markers" in instructor.run("grade", "--assignment", name)
        instructor.adjust("accept all", "--assignment", name)
    assert instructor.get_scores("hw1") == {"doejane_4021": 7, "roeben_4022": 6.5}
    # Ben's second submission had replaced both units, and that stands until the first is chosen.
    assert instructor.get_scores("hw2") == {"doejane_4021": 14, "roeben_4022": 6}
    assert "Well done." in (tmp_path / "results/hw2/feedback/doejane_4021.html").read_text()
    with instructor.open_gradebook() as book:
        assert sorted(student.id for student in book.students) == ["doejane_4021", "roeben_4022"]
        assert book.find_submission("hw2", "roeben_4022").extension.days == 2
    instructor.adjust("counts roeben_4022 hw2 1")
    instructor.adjust("accept roeben_4022 hw2")
    assert instructor.get_scores("hw2")["roeben_4022"] == 14

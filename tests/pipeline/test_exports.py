"""An export writes only the LMS cells that are the kit's to write."""

import zipfile

import pytest

from tests.instructor import Instructor, build_module
from tests.support import read_csv_rows, run_command, write_files

RIGHT, ONE_SHORT = build_module(2), build_module(2, stub_count=1)
TWO_ASSIGNMENTS = "[assignments.hw1]\nunits = [2]\n[assignments.hw2]\nunits = [2]\n"
LATE_SETTINGS = """timezone = "Europe/Berlin"
[late]
per_day = 0.1
[assignments.makemore]
units = [2]
due = 2026-03-01T20:00:00
"""


def build_gradebook(title, ada="", ben=""):
    return (
        f"Student,ID,Section,{title} (9)\nPoints Possible,,,7\nAda,101,A,{ada}\nBen,102,A,{ben}\n"
    )


def build_worksheet(*rows, header="Identifier,Full name,Grade,Maximum Grade,Last modified (grade)"):
    return "\n".join([header, *(f"Participant {number},{name},,7,-" for number, name in rows)])


def build_moodle_files(text, *rows):
    return {f"{name}_{number}_assignsubmission_file/a.py": text for number, name in rows}


@pytest.fixture
def instructor(tmp_path):
    instructor = Instructor.with_settings(tmp_path, "[assignments.makemore]\nunits = [2]\n")
    instructor.grade({"ada_101_9001_a.py": RIGHT, "ben_102_9002_a.py": ONE_SHORT})
    return instructor


def test_other_assignments_sheet_is_refused(tmp_path):
    instructor = Instructor.with_settings(tmp_path, TWO_ASSIGNMENTS)
    instructor.grade_zip(build_moodle_files(RIGHT, (11, "Jo")), "--assignment", "hw1")
    instructor.grade_zip(build_moodle_files(ONE_SHORT, (21, "Jo")), "--assignment", "hw2")
    refusal = instructor.export(build_worksheet((11, "Jo")), "--assignment", "hw2", refused=True)
    assert "worksheet of hw1, not of hw2" in refusal
    refusal = instructor.export(build_gradebook("HW 2"), "--assignment", "hw1", refused=True)
    assert "No assignment column is named 'hw1'" in refusal
    assert not list(instructor.root.glob("results/*/upload*.csv"))


def test_grade_changed_in_lms_is_kept_unless_asked(instructor):
    instructor.export(build_gradebook("makemore"))
    instructor.adjust("score ada_101 total 5")
    sheet = build_gradebook("makemore", ada="7.00", ben="6.5")
    assert "Ben: 6.5 there, 6.00 here" in instructor.export(sheet)
    assert instructor.read_upload("ID", "makemore (9)") == {"101": "5.00"}
    instructor.export(sheet, "--overwrite")
    assert instructor.read_upload("ID", "makemore (9)") == {"101": "5.00", "102": "6.00"}


def test_sections_keep_their_files(instructor):
    instructor.grade_zip(build_moodle_files(build_module(2, 5), (11, "Jo")))
    instructor.export(build_gradebook("makemore"))
    output = instructor.export(build_worksheet((11, "Jo"), (12, "Kim")))
    assert "Jo: Moodle 5.3 ignores a grade of 0" in output and "tick the box" in output
    assert instructor.read_upload("ID", "makemore (9)") == {"101": "7.00", "102": "6.00"}
    assert instructor.read_upload("Full name", "Grade", name="upload-moodle.csv") == {"Jo": "0.00"}
    assert {
        path.name: zipfile.ZipFile(path).namelist()
        for path in instructor.root.glob("results/makemore/feedback*.zip")
    } == {
        "feedback-canvas.zip": ["ada_101_9001_feedback.py", "ben_102_9002_feedback.py"],
        "feedback-moodle.zip": ["Jo_11_assignsubmission_file/feedback.html"],
    }


def test_team_member_with_override_is_not_filled(tmp_path):
    instructor = Instructor.with_settings(tmp_path, TWO_ASSIGNMENTS)
    instructor.grade_zip(build_moodle_files(RIGHT, (11, "Jo")), "--assignment", "hw1")
    instructor.export(build_worksheet((11, "Jo")), "--assignment", "hw1")
    instructor.grade_zip(build_moodle_files(RIGHT, (5, "Red")), "--assignment", "hw2")
    instructor.adjust("extension Jo_11 hw2 2 days")
    header = "Identifier,Full name,Group,Grade,Maximum Grade,Last modified (grade)"
    sheet = build_worksheet((21, "Jo,Red"), (22, "Kim,Red"), header=header)
    assert "Jo: left as it was, because an override" in instructor.export(
        sheet, "--assignment", "hw2"
    )
    assert instructor.read_upload("Full name", "Grade", "hw2") == {"Kim": "7.00"}


def test_default_team_is_held(instructor):
    instructor.grade_zip({"Default group__assignsubmission_file/a.py": RIGHT})
    assert sorted(map(str, instructor.get_scores().values())) == ["6.0", "7.0", "held"]


@pytest.mark.parametrize(("owner", "expected"), [("kit", "5.60"), ("lms", "7.00")])
def test_translated_worksheet_with_times_and_penalty_owner(tmp_path, owner, expected):
    instructor, rows = Instructor.with_settings(tmp_path, LATE_SETTINGS), [(11, "Jo"), (12, "Kim")]
    instructor.grade_zip(build_moodle_files(RIGHT, *rows))
    header = "ID,Vollständiger Name,Bewertung,Bestwertung,Zuletzt geändert (Bewertung)"
    sheet = build_worksheet(*rows, header=header)
    instructor.export(sheet)
    assert set(instructor.get_scores().values()) == {"held"}
    times = "\ufeffName;Time\r\nJo;01.03.2026 19:00\r\nKim;02.03.2026 21:00\r\n"
    instructor.adjust("times", write_files(tmp_path, {"times.csv": times}) / "times.csv")
    assert "a second time" in instructor.export(sheet, refused=True)
    instructor.export(sheet, "--late-penalty-by", owner)
    instructor.export(sheet)
    upload = instructor.read_upload("Vollständiger Name", "Bewertung")
    assert upload == {"Jo": "7.00", "Kim": expected}


def test_nbgrader_export(instructor):
    run_command(
        "nbgrader", "db", "student", "add", "cy", "--last-name", 'Poe, "Jr."', cwd=instructor.root
    )
    run_command("nbgrader", "export", cwd=instructor.root)
    rows = read_csv_rows(instructor.root / "grades.csv", "student_id")
    assert (rows["cy"]["last_name"], rows["cy"]["score"]) == ('Poe, "Jr."', "")
    assert float(rows["ben_102"]["score"]) == 6
    sheet = (instructor.root / "grades.csv").read_text()
    assert "neither a Canvas gradebook" in instructor.export(sheet, refused=True)

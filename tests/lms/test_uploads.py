"""Filling in grade sheets. All students and grades here are made up."""

import csv
import io

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from autograder.common.errors import KitError
from autograder.lms.persons import Person
from autograder.lms.sheets import SheetRequest
from autograder.lms.uploads import (
    ExportedCell,
    UploadGrade,
    UploadOptions,
    build_upload,
    read_grade_sheet,
)

CANVAS = """\
Student,ID,SIS User ID,SIS Login ID,Section,Quiz (11),HW 1 (12),Current Score
,,,,,,Manual Posting,
    Points Possible,,,,,5.00,10.00,(read only)
"Doe, Jane",401,0071,jdoe,A,4.50,,90.00
"Doe, Jane",402,0072,jdoe2,A,,3.50,35.00
"Núñez, José",403,0073,jn@example.edu,B,EX,EX,
"Roe, Ben",404,0074,broe,B,1.00,,20.00
"""
MOODLE = """\
Identifier,Full name,Email address,Status,Grade,Maximum Grade,Grade can be changed,\
Last modified (grade),Feedback comments
Participant 11,Jane Doe,jd@example.edu,Submitted,,10.00,Yes,-,"Good, but
see me"
Participant 12,José Núñez,jn@example.edu,Submitted,2.50,10.00,No,-,
Participant 13,Ben Roe,br@example.edu,No submission,,10.00,Yes,-,
"""
GERMAN = """\
ID,Vollständiger Name,E-Mail-Adresse,Status,Bewertung,Bestwertung,Zuletzt geändert (Bewertung)
Teilnehmer/in11,Jane Doe,jd@example.edu,Abgegeben,,"20,00",-
Teilnehmer/in12,Ben Roe,br@example.edu,Abgegeben,"2,50","20,00",-
"""


def build_canvas_grade(number, score):
    return UploadGrade(Person(f"s_{number}", "s", "canvas", str(number)), score)


def build_moodle_grade(number, score, name="s"):
    return UploadGrade(Person(f"s_{number}", name, "moodle", str(number)), score)


def build_directory_grade(name, score=7):
    return UploadGrade(Person(name.replace(" ", "_"), name, "", ""), score)


def fill_sheet(text, *grades, assignment="hw1", points=10, column=None, out_of=None, **options):
    request = SheetRequest(assignment, column, accepts_any_title=assignment == "makemore")
    sheet = read_grade_sheet(text.encode(), request, out_of)
    return build_upload(sheet, grades, UploadOptions(points, **options))


def parse_csv(text):
    return list(csv.reader(io.StringIO(text, newline="")))


def list_values(upload):
    return [cell.new_value for cell in upload.cells.values()]


def test_canvas_upload():
    upload = fill_sheet(
        CANVAS,
        build_canvas_grade(401, 8.256),
        build_canvas_grade(402, None),
        build_canvas_grade(403, 9),
        build_canvas_grade(999, 1),
    )
    assert parse_csv(upload.data.decode()) == [
        ["Student", "ID", "SIS User ID", "SIS Login ID", "Section", "HW 1 (12)"],
        ["", "", "", "", "", "Manual Posting"],
        ["    Points Possible", "", "", "", "", "10.00"],
        ["Doe, Jane", "401", "0071", "jdoe", "A", "8.26"],
    ]
    assert (upload.only_in_sheet, upload.only_in_course) == (["Roe, Ben"], ["s (s_999)"])
    assert upload.notes == [
        "Doe, Jane: left as it was, because they have no grade yet.",
        "Núñez, José: left as it was, because they are excused (EX).",
    ]


def test_moodle_upload():
    upload = fill_sheet(
        MOODLE, build_moodle_grade(11, 0), build_moodle_grade(12, 5), build_moodle_grade(13, 11)
    )
    assert (
        parse_csv(upload.data.decode())
        == parse_csv(
            MOODLE.replace("Submitted,,", "Submitted,0.00,").replace(
                "Maximum Grade", "Maximum grade"
            )
        )[:2]
    )
    assert [note.partition(", ")[2] for note in upload.notes] == [
        "so check it, or enter it by hand.",
        "because the grade is locked in Moodle.",
        "because Moodle takes no grade outside 0 to 10, and theirs is 11.",
    ]
    assert upload.notes[0].startswith("Jane Doe: Moodle 5.3 ignores a grade of 0")


@pytest.mark.parametrize(
    ("maximum", "expected"), [("25", "25.00"), ('"1,000.00"', "1000.00"), ("6.666", "6.666")]
)
def test_scaling(maximum, expected):
    upload = fill_sheet(CANVAS.replace("10.00", maximum), build_canvas_grade(401, 40), points=40)
    assert list_values(upload)[0] == expected
    assert "scaled from 40 points" in upload.notes[0]


@pytest.mark.parametrize("column", ["quiz", "Quiz (11)"])
def test_named_column(column):
    assert list_values(fill_sheet(CANVAS, build_canvas_grade(402, 10), column=column)) == ["5.00"]


def test_only_column_fallback():
    sheet = CANVAS.replace("Quiz (11)", "Notes")
    with pytest.raises(KitError, match=r"already holds grades.*--column"):
        fill_sheet(sheet, assignment="makemore")
    sheet = sheet.replace("3.50", "").replace("EX,EX", "EX,N/A")
    upload = fill_sheet(sheet, assignment="makemore")
    assert parse_csv(upload.data.decode())[0][-1] == "HW 1 (12)"
    with pytest.raises(KitError, match="No assignment column is named 'hw2'"):
        fill_sheet(sheet, assignment="hw2")
    assert "only assignment" in upload.notes[0]
    with pytest.raises(KitError, match="--column"):
        fill_sheet(sheet, column="Current Score")


@pytest.mark.parametrize("name", ["BROE", "0074", "Ben Roe", "Roe, Ben"])
def test_directory_matches_login_or_name(name):
    assert list_values(fill_sheet(CANVAS, build_directory_grade(name))) == ["7.00"]
    assert parse_csv(fill_sheet(CANVAS, build_directory_grade(name)).data.decode())[-1][1] == "404"


@pytest.mark.parametrize(
    "upload_grades",
    [
        [build_directory_grade("Jane Doe")],
        [build_directory_grade("404")],
        [build_directory_grade("Ben")],
        [build_directory_grade("broe"), build_directory_grade("Ben Roe")],
        [build_moodle_grade(404, 7, "Ben Roe")],
        [UploadGrade(Person("anon_404", "anon_404", "canvas", ""), 7)],
        [build_canvas_grade(404, float("nan"))],
    ],
)
def test_ambiguous_match_is_not_filled(upload_grades):
    upload = fill_sheet(CANVAS, *upload_grades)
    assert list_values(upload) == []
    assert upload.only_in_course or upload.notes


def test_team_id_is_no_participant_id():
    sheet = MOODLE.replace("Status", "Group").replace("Submitted", "Team A")
    sheet = sheet.replace("2.50,10.00,No", ",10.00,Yes")
    upload = fill_sheet(
        sheet, build_moodle_grade(13, 8, "Team A"), build_moodle_grade(11, 1, "Team gone")
    )
    assert list_values(upload) == ["8.00", "8.00"]
    assert upload.only_in_course == ["Team gone (s_11)"]


def test_split_name_columns():
    sheet = (
        "LastName,FirstName,ID,Section,hw1 (1)\n    Points Possible,,,,10\n"
        "Doe,Jane,401,A,\nRoe,Ben,404,A,N/A\n"
    )
    upload = fill_sheet(sheet, build_canvas_grade(401, 5), build_canvas_grade(404, 5))
    assert parse_csv(upload.data.decode())[2:] == [["Doe", "Jane", "401", "A", "5.00"]]
    assert "Roe, Ben: left as it was" in upload.notes[0]


def test_missing_maximum():
    sheet = CANVAS.replace("10.00", "")
    with pytest.raises(KitError, match="--out-of"):
        fill_sheet(sheet, build_canvas_grade(401, 5))
    assert (
        parse_csv(fill_sheet(sheet, build_canvas_grade(401, 5), out_of=4).data.decode())[-1][-1]
        == "2.00"
    )
    with pytest.raises(KitError, match="maximum is 10"):
        fill_sheet(CANVAS, out_of=4)


def test_comment_merging():
    mark = UploadGrade(Person("s", "s", "moodle", "11"), 5, comment="5 < 10")
    once = fill_sheet(MOODLE, mark).data.decode()
    assert parse_csv(once)[1][-1] == "Good, but\nsee me [Autograder: 5 &lt; 10]"
    assert fill_sheet(once, mark).data.decode() == once


def test_translated_headers():
    assert list_values(fill_sheet(GERMAN, build_moodle_grade(11, 5, "Jane Doe"))) == ["10.00"]
    assert list_values(
        fill_sheet(GERMAN, build_directory_grade("br@example.edu"), overwrite=True)
    ) == ["14.00"]


def test_ambiguous_translated_column():
    sheet = GERMAN.replace("Abgegeben,,", ',"2,50",').replace("Abgegeben", "")
    with pytest.raises(KitError, match=r"translated headers.*--column.*Bewertung"):
        fill_sheet(sheet)
    assert list_values(
        fill_sheet(sheet, build_moodle_grade(11, 5, "Jane Doe"), column="Bewertung", overwrite=True)
    ) == ["10.00"]


@pytest.mark.parametrize("sheet", [CANVAS, MOODLE], ids=["canvas", "moodle"])
def test_spreadsheet_formatting(sheet):
    saved = io.StringIO()
    writer = csv.writer(saved, delimiter=";")
    for row in parse_csv(sheet):
        row = [cell.replace(".", ",") if cell[:1].isdigit() else cell for cell in row]
        writer.writerows([[*row, ""], [""] * 4, []])
    upload_grades = build_canvas_grade(401, 8.5), build_moodle_grade(11, 8.5)
    assert fill_sheet("\ufeff" + saved.getvalue(), *upload_grades) == fill_sheet(
        sheet, *upload_grades
    )


def test_formula_is_reported():
    assert "formula" in fill_sheet(MOODLE.replace("Ben Roe", "=1+1")).notes[0]


@pytest.mark.parametrize(
    ("sheet", "message"),
    [
        (CANVAS.replace("HW 1", "Essay"), r"--column: 'Quiz \(11\)', 'Essay \(12\)'\."),
        (CANVAS.replace("Quiz", "HW 1"), "More than one"),
        (CANVAS.replace("401", "4.01E+02"), "reformatted"),
        (CANVAS.replace("10.00", '"1,000"'), "not a clear number"),
        (CANVAS.replace("Student,ID", "ID,Student"), "in that order"),
        (CANVAS.replace("broe", '"broe'), "damaged CSV"),
        (CANVAS.replace("35.00", "35,00"), "no header"),
        (MOODLE.replace("Last modified (grade)", "When"), "Last modified"),
        (MOODLE.replace("Maximum Grade", "Scale"), "scale"),
        (MOODLE.replace("10.00,No", ",No"), "differs from row to row"),
        (MOODLE.replace("Participant 13", "Total"), "'Total'"),
        ("name,score\nada,1\n", "neither"),
        ("assignment,duedate,student_id,score,max_score\nhw1,,s1,1.5,7.0\n", "neither"),
        ("student,name,score,max_score\ns1,Ada,1,7\ns2,Ben,2,7\n", "neither"),
        (CANVAS.replace(",3.50,", ",complete,"), "complete/incomplete"),
    ],
    ids=lambda value: value[-20:],
)
def test_error_names_cause(sheet, message):
    with pytest.raises(KitError, match=message):
        fill_sheet(sheet)


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_other_encodings_are_refused(encoding):
    with pytest.raises(KitError, match="CSV UTF-8"):
        read_grade_sheet(CANVAS.encode(encoding), SheetRequest("hw1"))


@settings(derandomize=True, max_examples=300, deadline=None, database=None)
@given(
    st.sampled_from(["", CANVAS, MOODLE, GERMAN]).map(str.encode),
    st.integers(0, 350),
    st.integers(0, 40),
    st.binary(max_size=6) | st.text(',;"\n\r\0 1.a', max_size=6).map(str.encode),
)
def test_arbitrary_csv(sheet, start, removed, inserted):
    data = sheet[:start] + inserted + sheet[start + removed :]
    try:
        sheet = read_grade_sheet(data, SheetRequest("hw1"))
        upload = build_upload(
            sheet, [build_canvas_grade(401, 5), build_moodle_grade(11, 5)], UploadOptions(10)
        )
    except KitError as error:
        assert str(error).endswith(".")
    else:
        rows = parse_csv(upload.data.decode())
        assert sheet.column_title in rows[0]
        assert len(set(map(len, rows))) == 1


@pytest.mark.parametrize(
    ("exported", "overwrite", "expected"),
    [
        ({}, False, []),
        ({}, True, ["9.00"]),
        ({"402": ExportedCell("", "3.5")}, False, ["9.00"]),
        ({"402": ExportedCell("3.50", "8.00")}, False, ["9.00"]),
        ({"402": ExportedCell("", "8.00")}, False, []),
    ],
)
def test_grade_entered_in_lms_is_kept(exported, overwrite, expected):
    upload = fill_sheet(
        CANVAS, build_canvas_grade(402, 9), exported_cells=exported, overwrite=overwrite
    )
    assert list_values(upload) == expected
    assert upload.changed_in_lms == ([] if expected else ["Doe, Jane: 3.50 there, 9.00 here"])


def test_excuse_is_removed_only_if_kit_wrote_it():
    grade = build_canvas_grade(403, 9)
    assert list_values(fill_sheet(CANVAS, grade, overwrite=True)) == []
    exported = {"403": ExportedCell("", "EX")}
    assert list_values(fill_sheet(CANVAS, grade, exported_cells=exported)) == ["9.00"]


def test_title_with_final_grade_can_be_chosen():
    sheet = CANVAS.replace("HW 1", "Essay, final grade").replace(
        "Essay, final grade (12)", '"Essay, final grade (12)"'
    )
    upload = fill_sheet(sheet, build_canvas_grade(401, 5), column="Essay, final grade")
    assert list_values(upload) == ["5.00"]


def test_test_student_is_skipped():
    upload = fill_sheet(CANVAS + '"Student, Test",499,,abc123,A,,,\n')
    assert "Student, Test" not in upload.only_in_sheet and len(upload.only_in_sheet) == 4


@pytest.mark.parametrize(
    ("team", "directory_name"), [("R&D team_1", "Ramp;D team 1"), ("Lab 2: Tue's", "Lab 2 Tues")]
)
@pytest.mark.parametrize("sheet", [MOODLE.replace("Status", "Group"), GERMAN], ids=["en", "de"])
def test_team_name_with_punctuation(sheet, team, directory_name):
    sheet = sheet.replace("Submitted,,", f"{team},,").replace("Abgegeben,,", f"{team},,")
    upload = fill_sheet(sheet, build_moodle_grade(12, 5, directory_name), overwrite=True)
    assert list(upload.cells) == ["11"]


def test_unknown_team_in_translated_sheet_matches_nobody():
    assert fill_sheet(GERMAN, build_moodle_grade(11, 5, "Team Rot")).cells == {}

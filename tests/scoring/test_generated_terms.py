"""In generated terms, every score and every uploaded grade is the true one, or is held."""

import csv
import io
from collections import Counter
from random import Random

import pytest

from autograder.lms.sheets import SheetRequest
from autograder.lms.uploads import UploadGrade, UploadOptions, build_upload, read_grade_sheet
from autograder.scoring.calculation import ScoreState
from autograder.scoring.holds import HoldKind
from tests.scoring import model
from tests.scoring.evidence import Observer, get_person

TERM_COUNT = 1000
MAX_POINTS = sum(model.POINTS.values())
GRADE_FROM_LMS = "9.99"


def list_terms(hiding_rate):
    for seed in range(TERM_COUNT):
        generator = Random(seed)
        term = model.generate_term(generator)
        observer = Observer(term, generator, hiding_rate)
        yield seed, term, generator, [observer.calculate_score(each) for each in term.students]


def lacks_helper(term, student):
    """The checks cannot tell a missing helper from a package that the grader lacks."""
    codes = (model.get_counted_code(term, student, task) for task in model.POINTS)
    return any(model.lacks_helper(*code) for code in codes)


def test_no_hold_with_nothing_hidden():
    graded_count = 0
    for seed, term, _, results in list_terms(hiding_rate=0):
        for student, result in zip(term.students, results, strict=True):
            if student.is_excused:
                assert result.state is ScoreState.EXCUSED
            elif not lacks_helper(term, student):
                expected = pytest.approx(model.calculate_true_score(term, student))
                assert (result.holds, result.score) == ([], expected), (seed, student.number)
                graded_count += 1
    assert graded_count > 4 * TERM_COUNT


@pytest.mark.parametrize("hiding_rate", [0.1, 0.4])
def test_score_is_true_or_held(hiding_rate):
    hold_counts, graded_count = Counter(), 0
    for seed, term, generator, results in list_terms(hiding_rate):
        for student, result in zip(term.students, results, strict=True):
            true_score = round(model.calculate_true_score(term, student), 6)
            if result.state is ScoreState.GRADED:
                assert result.score == pytest.approx(true_score), (seed, student.number)
                graded_count += 1
            elif result.state is ScoreState.HELD and result.score_range:
                low, high = result.score_range
                is_unbounded = any(h.kind is HoldKind.MISSING_SUBMISSION for h in result.holds)
                assert is_unbounded or low <= true_score <= high, (seed, student.number)
            assert (result.state is ScoreState.EXCUSED) == student.is_excused
            assert result.state is not ScoreState.NO_SUBMISSION
            hold_counts.update(hold.kind for hold in result.holds)
        for lms in ("canvas", "moodle"):
            assert_upload_is_true(term, results, lms, generator)
    assert graded_count > TERM_COUNT / 2
    never_generated = {HoldKind.NOT_GRADED, HoldKind.IDENTITY, HoldKind.UNMARKED}
    assert hold_counts.keys() == set(HoldKind) - never_generated


def assert_upload_is_true(term, results, lms, generator):
    """Export provisional grades, change some in the LMS, and then export the real ones."""
    pairs = [pair for pair in zip(term.students, results, strict=True) if pair[0].lms == lms]
    if not pairs:
        return
    # A team's id equals the participant number of no member of it.
    students_by_row = {
        str(student.number + 10 * index * (student.member_count > 1)): student
        for student, _ in pairs
        for index in range(1, student.member_count + 1)
    }
    cells = dict.fromkeys(students_by_row, "")
    provisional = [UploadGrade(get_person(student), 0.01) for student, _ in pairs]
    first_upload = export_grades(lms, students_by_row, cells, provisional, {})
    if generator.random() < 0.7:
        cells |= read_grades(lms, first_upload)
    cells |= {row_id: GRADE_FROM_LMS for row_id in cells if generator.random() < 0.2}

    grades = [UploadGrade(get_person(s), result.score, s.is_excused) for s, result in pairs]
    upload = export_grades(lms, students_by_row, cells, grades, first_upload.cells)
    expected = {}
    for row_id, student in students_by_row.items():
        state = results[student.number - 1].state
        true_score = model.calculate_true_score(term, student)
        if cells[row_id] == GRADE_FROM_LMS:
            continue
        if state is ScoreState.EXCUSED and lms == "canvas":
            expected[row_id] = "EX"
        elif state is ScoreState.GRADED and (lms == "canvas" or true_score <= MAX_POINTS):
            expected[row_id] = f"{true_score * 10:.2f}"
    assert read_grades(lms, upload) == expected


def export_grades(lms, students_by_row, cells, grades, exported_cells):
    if lms == "canvas":
        lines = ["Student,ID,Section,hw (7)", "Points Possible,,,100"]
        lines += [f"student{row_id},{row_id},A,{cells[row_id]}" for row_id in students_by_row]
    else:
        lines = ["Identifier,Full name,Group,Grade,Maximum Grade,Last modified (grade)"]
        for row_id, student in students_by_row.items():
            team = get_person(student).name if student.member_count > 1 else ""
            lines.append(f"Participant {row_id},student{row_id},{team},{cells[row_id]},100,-")
    sheet = read_grade_sheet("\n".join(lines).encode(), SheetRequest("hw"))
    return build_upload(sheet, grades, UploadOptions(MAX_POINTS, exported_cells))


def read_grades(lms, upload):
    rows = csv.DictReader(io.StringIO(upload.data.decode("utf-8-sig")))
    if lms == "canvas":
        return {row["ID"]: row["hw (7)"] for row in rows if row["ID"]}
    return {row["Identifier"].split()[1]: row["Grade"] for row in rows}

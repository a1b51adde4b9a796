"""File names and ids. All names and numbers here are made up."""

import re
import unicodedata

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from autograder.lms.adapters import get_adapter
from autograder.lms.persons import Submitter, assign_student_ids

parse_canvas_names = get_adapter("canvas").parse_file_names
UUID = "00000000-1111-4222-8333-444444444444"


@pytest.mark.parametrize(
    ("name", "student", "user_id", "path", "late"),
    [
        (f"doe_4021_99817_m-{UUID}.py", "doe", "4021", f"m-{UUID}.py", False),
        ("doe_4021_99817_123_456_m.py", "doe", "4021", "123_456_m.py", False),
        ("doe_4021_99817_20260102_m.py", "doe", "4021", "20260102_m.py", False),
        ("doe_4021_99817_a_LATE_1_2_m.py", "doe", "4021", "a_LATE_1_2_m.py", False),
        ("doe_7_12_01_m.py", "doe", "7", "01_m.py", False),
        ("team_1_4021_99817_m.py", "team_1", "4021", "m.py", False),
        ("team_1_LATE_4021_99817_m.py", "team_1", "4021", "m.py", True),
        ("team_1_4021_text.html", "team_1", "4021", "text.html", False),
        ("late_4021_99817_m.py", "late", "4021", "m.py", False),
        ("_4021_99817_m.py", "", "4021", "m.py", False),
        ("LATE_anon_aB3xZ_99817_m.py", "anon_aB3xZ", "", "m.py", True),
        ("anon_12345_99817_m.py", "anon_12345", "", "m.py", False),
        ("anon_aB3xZ_link.html", "anon_aB3xZ", "", "link.html", False),
    ],
)
def test_canvas_name(name, student, user_id, path, late):
    label = parse_canvas_names([name])[name]
    assert (label.submitter, label.path, label.is_marked_late) == (
        Submitter(student, "canvas", user_id),
        path,
        late,
    )


@pytest.mark.parametrize("group", ["lab_1_2", "cs_229_2026"])
def test_numbers_in_group_names(group):
    names = [f"{group}_red_4021_99817_m.py", f"{group}_blue_4022_99818_m.py"]
    assert [
        (x.submitter.name, x.attachment_id, x.is_ambiguous)
        for x in parse_canvas_names(names).values()
    ] == [
        (f"{group}_red", 99817, False),
        (f"{group}_blue", 99818, False),
    ]


def test_ambiguous_name_is_marked():
    (label,) = parse_canvas_names(["cs_229_2026_red_4021_99817_m.py"]).values()
    assert label.is_ambiguous


@pytest.mark.parametrize(
    ("name", "user_id"),
    [
        ("class_2026_4022_99820_m.py", "4022"),
        ("roe_42_99820_12345678_m.py", "42"),
        ("anon_4023_99821_m.py", "4023"),
    ],
)
def test_download_resolves_ambiguous_name(name, user_id):
    assert parse_canvas_names(["doe_4021_99817_m.py", name])[name].submitter.lms_id == user_id


def list_ids(*names):
    return [person.id for person in assign_student_ids(map(Submitter, names)).values()]


@pytest.mark.parametrize("name", ["ada", "A.Roe-2", "a@example.edu", "007", "李雷", "प्रिया", "_a"])
def test_safe_name_is_kept(name):
    assert list_ids(name, "someone else")[0] == name


def test_id_is_independent_of_class():
    assert list_ids("Jane Doe", "Jane_Doe") == [*list_ids("Jane Doe"), "Jane_Doe"]
    assert re.fullmatch("Jane_Doe-[0-9a-f]{6}", list_ids("Jane Doe")[0])


def test_chosen_collision_is_split():
    assert len(set(list_ids("ada", "Ada", list_ids("ada", "Ada")[0]))) == 3


awkward = st.sampled_from(["CON", "nul.py", "é", "e\u0301", "É", "ß", "SS", "-a", "a.", "é" * 80])


@settings(derandomize=True, deadline=None, database=None)
@given(st.lists(st.builds(Submitter, awkward | st.text(), st.just(""), st.sampled_from(["", "1"]))))
def test_ids_are_safe_and_distinct(submitters):
    people = assign_student_ids(submitters)
    assert people == assign_student_ids(reversed(submitters))
    folded = {unicodedata.normalize("NFC", person.id.casefold()) for person in people.values()}
    assert len(folded) == len(set(submitters))
    for person in people.values():
        assert 0 < len(person.id.encode()) <= 100
        assert all(c in "._-@" or unicodedata.category(c)[0] in "LMN" for c in person.id)
        assert not re.match(r"(?i)[.-]|(con|nul)(\.|$)|.*\.$", person.id)


def test_collision_suffix_is_stable():
    assert list_ids("ada", "Ada") == ["ada-658dbd", "Ada-99e931"]

"""exceptions.txt, and what people change in the gradebook."""

import shutil

import pytest

from tests.instructor import Instructor, build_module
from tests.support import get_unit, read_csv_rows, read_grades, run_command, write_files

WRONG = build_module(2, stub_count=1).replace("raise NotImplementedError()", "return counts")
START = {"ada": 7, "bob": 6, "cyd": "held"}


@pytest.fixture(scope="module")
def first_week(tmp_path_factory):
    instructor = Instructor.with_settings(
        tmp_path_factory.mktemp("week"), "[assignments.makemore]\nunits = [2]"
    )
    instructor.grade({"ada/a.py": build_module(2), "bob/a.py": WRONG, "cyd/work.rar": "Rar!"})
    assert instructor.get_scores() == START
    return instructor


@pytest.fixture
def instructor(first_week, tmp_path):
    return Instructor(shutil.copytree(first_week.root, tmp_path / "course"))


def smooth(book, student="bob"):
    return book.find_grade("check_smooth", get_unit(2).name, "makemore", student)


@pytest.mark.parametrize(
    ("words", "changed"),
    [
        ("score bob smooth 0,5", {"bob": 6.5}),
        ("score bob makemore smooth 0.25", {"bob": 6.25}),
        ("score cyd total 3.5", {"cyd": 3.5}),
        ("extra ada smooth 2", {"ada": 9}),
        ("excused cyd", {"cyd": "excused"}),
        ("accept cyd", {"cyd": 0}),
        ("accept all --hold unevaluated", {"cyd": 0}),
        ("accept all", {"cyd": 0}),
        ("dropped BOB", {"bob": None}),
    ],
)
def test_override_applies_and_deleting_undoes_it(instructor, words, changed):
    def in_the_gradebook():
        with instructor.open_gradebook() as book:
            return {
                each.student.id: round(each.score, 6)
                for each in book.assignment_submissions("makemore")
            }

    instructor.adjust(words)
    expected = {name: score for name, score in (START | changed).items() if score is not None}
    assert instructor.get_scores() == expected and len(instructor.list_overrides()) == 1
    assert in_the_gradebook() == {n: 0 if isinstance(s, str) else s for n, s in expected.items()}
    instructor.delete_overrides(words.split()[0])
    assert ("Undone" in instructor.run("adjust")) != words.startswith("dropped")
    assert instructor.get_scores() == START and in_the_gradebook() == START | {"cyd": 0}


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("scor bob makemore smooth 1 # x", "Did you mean score?"),
        ("score bobb makemore smooth 1 # x", "no student bobb. Did you mean bob?"),
        ("score bob makemor smooth 1 # x", "Did you mean makemore?"),
        ("score bob makemore smoth 1 # x", "Did you mean smooth?"),
        ("score bob makemore smooth lots # x", "not a number"),
        ("score bob makemore smooth 1", "needs its reason"),
        ("score bob smooth 1 # x", "Write it as: score STUDENT ASSIGNMENT TASK POINTS"),
        ("extension bob makemore 2 # x", "not a duration"),
        ("handed-in bob makemore 2026-01-02 10:00 # x", "one clear time with its zone"),
        ('comment bob makemore smooth "open # x', "quotation"),
        ("<<<<<<< HEAD", "git conflict"),
    ],
)
def test_invalid_line_changes_nothing(instructor, line, message):
    instructor.overrides_path.write_text(f"# ours\nexcused ada makemore # ill\n{line}\n")
    refusal = instructor.run("grade", refused=True)
    assert refusal.startswith("exceptions.txt, line 3: ") and message in refusal
    assert instructor.get_scores() == START


def test_editor_formatting(instructor):
    text = "\ufeff  Score\tbob  makemore smooth 0.5\t#why\r\n\r\n"
    text += "comment bob makemore smooth \u201cSee #3\u201d # x"
    instructor.overrides_path.write_bytes(text.encode())
    instructor.run("adjust")
    assert instructor.get_scores()["bob"] == 6.5
    page = (instructor.root / "results/makemore/feedback/bob.html").read_text()
    assert "See #3" in page and "why" not in page


def test_override_in_advance(instructor):
    assert "Did you mean ada?" in instructor.adjust("extension adaa 2 days", refused=True)
    assert "waits for zoe" in instructor.adjust("excused zoe")
    instructor.grade({"zoe/a.py": build_module(2)})
    assert instructor.get_scores()["zoe"] == "excused"


def test_override_for_unimported_student(instructor):
    instructor.overrides_path.write_text("score bobbington makemore smooth 1 # by e-mail\n")
    assert "line 1: waits for bobbington" in instructor.run("grade")
    assert instructor.get_scores() == START


def test_conflicting_lines_hold(instructor):
    instructor.overrides_path.write_text(
        "".join(f"score bob makemore smooth {n} # x\n" for n in (0.5, 1))
    )
    assert "Lines 1 and 2 of exceptions.txt disagree" in instructor.run("grade")
    assert instructor.get_scores()["bob"] == "held"
    instructor.adjust("score bob smooth 0.75")
    assert instructor.get_scores()["bob"] == 6.75 and len(instructor.list_overrides()) == 1


def test_formgrader_edits_become_overrides(instructor):
    comment = 'Say "why".\n# Then <b>fix</b> it \\ please'
    with instructor.open_gradebook() as book:
        smooth(book).manual_score = 5
        book.find_comment("smooth", get_unit(2).name, "makemore", "bob").manual_comment = comment
    run_command("nbgrader", "export", cwd=instructor.root)
    exported = read_csv_rows(instructor.root / "grades.csv", "student_id")
    assert (exported["bob"]["score"], exported["cyd"]["score"], instructor.get_scores()["bob"]) == (
        "7.0",
        "",
        7,
    )
    assert [line.split()[0] for line in instructor.list_overrides()] == ["score", "comment"]
    with instructor.open_gradebook() as book:
        assert (
            book.find_comment("smooth", get_unit(2).name, "makemore", "bob").manual_comment
            == comment
        )
        smooth(book).manual_score = None
    instructor.run("export")
    assert instructor.get_scores()["bob"] == 6 and len(instructor.list_overrides()) == 1


def test_acceptance_excludes_later_work(instructor):
    instructor.adjust("accept cyd")
    instructor.adjust("score bob smooth 0.5")
    instructor.grade({"bob/renamed.py": WRONG.replace("return counts\n", "return counts  # hm\n")})
    assert instructor.get_scores() == {"ada": 7, "bob": 6.5, "cyd": 0}
    instructor.grade(
        {"bob/a.py": WRONG.replace("return counts\n", "return k\n"), "cyd/again.7z": "7z"}
    )
    assert instructor.get_scores() == {"ada": 7, "bob": "held", "cyd": "held"}
    instructor.adjust("accept all")
    assert instructor.get_scores() == {"ada": 7, "bob": 6.5, "cyd": 0}


def test_student_removed_in_nbgrader(instructor):
    run_command("nbgrader", "db", "student", "remove", "bob", "--force", cwd=instructor.root)
    for _ in range(2):
        instructor.grade({"bob/a.py": WRONG})
        assert "bob" not in instructor.get_scores()
    assert instructor.list_overrides() == ["dropped bob  # removed in nbgrader"]
    assert (
        list(instructor.root.glob("results/**/bob.*")) + list(instructor.root.glob("[as]*/bob"))
        == []
    )


def test_dropped_gradebook_only_student(instructor):
    with instructor.open_gradebook() as book:
        book.add_student("bobb")
    instructor.adjust("dropped bobb")
    assert "all valid" in instructor.run("adjust")
    assert instructor.get_scores() == START


def test_same_as_keeps_overrides(instructor):
    with instructor.open_gradebook() as book:
        smooth(book).extra_credit = 1
    instructor.adjust("same-as bob cyd")
    assert instructor.get_scores() == {"ada": 7, "cyd": "held"}
    instructor.adjust("counts cyd 1")
    assert instructor.get_scores() == {"ada": 7, "cyd": 7}
    assert "submission 2 (imported, no exact time, does not count)" in instructor.run("show", "bob")


def test_stale_upload_is_deleted(instructor, tmp_path):
    rows = "".join(f"{name},{n},{name},A,\n" for n, name in enumerate(START))
    sheet = f"Student,ID,SIS Login ID,Section,makemore (1)\nPoints Possible,,,,7\n{rows}"
    upload = instructor.root / "results/makemore/upload.csv"
    instructor.adjust("excused ada")
    instructor.run("export", write_files(tmp_path, {"s.csv": sheet}) / "s.csv")
    assert [row["makemore (1)"] for row in read_csv_rows(upload, "ID").values()] == [
        "7",
        "EX",
        "6.00",
    ]
    instructor.run("export")
    assert upload.exists()
    instructor.adjust("score bob smooth 1")
    assert not upload.exists() and not upload.with_name("feedback.zip").exists()


def test_autograde_one_of_two_students(instructor):
    write_files(
        instructor.root,
        {f"submitted/{name}/makemore/a.py": build_module(2) for name in ("dee", "eve")},
    )
    run_command("nbgrader", "autograde", "makemore", "--student", "dee", cwd=instructor.root)
    assert instructor.get_scores() == START | {"dee": 7, "eve": "held"}
    assert "not graded yet" in read_grades(instructor.root)["eve"]["attention"]

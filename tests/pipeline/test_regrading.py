"""Running `makemore grade` again: after changes, manual grades, late work and faults."""

import re
import shutil
from datetime import timedelta

import pytest
from nbgrader.api import Gradebook

from autograder.common.errors import KitError
from autograder.course.directory import Course
from tests.support import (
    collapse_whitespace,
    create_course,
    get_unit,
    makemore,
    read_csv_rows,
    read_grades,
    read_record,
    render_module,
    run_command,
    write_files,
)

SECOND, THIRD = get_unit(2), get_unit(3)
TOTAL = sum(task.points for task in SECOND.tasks + THIRD.tasks)
WRONG = render_module(SECOND, smooth="def smooth(counts, k):\n    return normalize_rows(counts)")
LOST = SECOND.get_task("smooth").points
CHECK = (
    "from autograder.authoring import task\n\n@task('smooth')\ndef test_more(student):\n    {}\n"
)


@pytest.fixture(scope="module")
def first_run(tmp_path_factory):
    root = tmp_path_factory.mktemp("first")
    files = {"ada/two.py": render_module(SECOND), "bob/two.py": WRONG}
    write_files(
        root / "class",
        files | {f"{name}/three.py": render_module(THIRD) for name in ("ada", "bob")},
    )
    create_course(root / "course", [2, 3])
    makemore("grade", "class", cwd=root)
    return root


@pytest.fixture
def root(first_run, tmp_path):
    return shutil.copytree(first_run, tmp_path / "copy")


def regrade(root, **options):
    return collapse_whitespace(makemore("grade", "class", cwd=root, **options).stdout)


def scores(root):
    return {
        name: row["score"] and float(row["score"])
        for name, row in read_grades(root / "course").items()
    }


def gradebook(root):
    return Gradebook(f"sqlite:///{root}/course/gradebook.db")


def test_only_changed_units_are_evaluated(root):
    assert "0 graded in this run" in regrade(root)
    # A verdict that only the store could hold shows that this unit is not run again.
    store = root / "course/.makemore/store/makemore/bob.json"
    store.write_text(store.read_text().replace('"location":"three.py', '"location":"kept'))
    write_files(root, {"class/bob/two.py": render_module(SECOND)})
    (earlier,) = root.glob("course/originals/makemore/bob/*.zip")
    output = regrade(root)
    assert "1 graded in this run" in output and "is kept, of: bob" in output
    assert earlier.exists() and len(list(earlier.parent.glob("*.zip"))) == 2
    assert scores(root) == {"ada": TOTAL, "bob": TOTAL}
    assert read_record(root / "course", "bob").tasks[-1].location.startswith("kept")

    create_course(root / "course", [2, 3], "[limits]\ncpu_seconds = 7")
    assert "2 graded in this run" in regrade(root)
    assert not read_record(root / "course", "bob").tasks[-1].location.startswith("kept")


def test_manual_grades_outlive_new_points_and_checks(root):
    with gradebook(root) as book:
        book.find_grade("check_smooth", SECOND.name, "makemore", "bob").manual_score = 0.5
        book.find_comment("smooth", SECOND.name, "makemore", "bob").manual_comment = "Nearly <b>"
        book.add_student("cyd", first_name="Cyd")
        book.db.commit()
    create_course(
        root / "course",
        [2, 3],
        f"points = {{ row_totals = {SECOND.get_task('row_totals').points + 10} }}",
    )
    output = regrade(root)
    assert "0 graded in this run" in output and "cyd: No submission." in output
    assert scores(root) == {"ada": TOTAL + 10, "bob": TOTAL + 10 - LOST + 0.5, "cyd": ""}

    write_files(root, {"course/hidden/test_more.py": CHECK.format("assert False")})
    regrade(root)
    assert scores(root) == {"ada": TOTAL + 10 - LOST, "bob": TOTAL + 10 - LOST + 0.5, "cyd": ""}
    assert "Nearly &lt;b&gt;" in (root / "course/results/makemore/feedback/bob.html").read_text()
    with gradebook(root) as book:
        assert book.find_submission("makemore", "bob").score == TOTAL + 10 - LOST + 0.5
        assert book.find_assignment("makemore").max_score == TOTAL + 10


def test_nbgrader_late_plugin_and_extension(root):
    create_course(root / "course", [2, 3], "due = 2030-01-01T12:00:00-05:00")
    config = root / "course/nbgrader_config.py"
    config.write_text(
        config.read_text().replace('penalty_method = "none"', 'penalty_method = "zero"')
    )
    times = {"ada": "2030-01-01 11:59:00 -0500", "bob": "2030-01-01 17:01:00 UTC\r\n"}
    write_files(root, {f"class/{name}/timestamp.txt": time for name, time in times.items()})
    regrade(root)
    assert scores(root) == {"ada": TOTAL, "bob": 0}
    with gradebook(root) as book:
        submission = book.find_submission("makemore", "bob")
        assert (submission.total_seconds_late, submission.late_submission_penalty) == (
            60,
            TOTAL - LOST,
        )
        submission.extension = timedelta(minutes=2)
        book.db.commit()
    sheet = write_files(
        root, {"canvas.csv": "Student,ID,SIS Login ID,Section,makemore (7)\nB,2,bob,A,\n"}
    )
    makemore("export", sheet / "canvas.csv", "--out-of", TOTAL, cwd=root)
    uploaded = read_csv_rows(root / "course/results/makemore/upload.csv", "ID")
    assert float(uploaded["2"]["makemore (7)"]) == scores(root)["bob"] == TOTAL - LOST


def test_grader_fault_is_held_and_retried(root):
    hidden = write_files(root / "course/hidden", {"test_more.py": CHECK.format("1 / 0")})
    assert re.search(r"ada \(.*?\): Grader fault", regrade(root, expect=1))
    assert scores(root)["ada"] == ""
    with gradebook(root) as book:
        grade = book.find_grade("check_smooth", SECOND.name, "makemore", "ada")
        assert (grade.auto_score, grade.needs_manual_grade) == (None, True)
    assert (
        "at fault"
        in run_command("nbgrader", "autograde", "makemore", cwd=root / "course", expect=1).stderr
    )
    write_files(hidden, {"test_more.py": CHECK.format("import os; os._exit(1)")})
    assert re.search(r"ada \(.*?\): Grader fault", regrade(root, expect=1))
    assert scores(root) == {"ada": "", "bob": TOTAL - LOST}
    makemore("export", cwd=root)
    shutil.rmtree(hidden)
    assert "`makemore grade` first" in collapse_whitespace(
        makemore("export", cwd=root, expect=2).stderr
    )
    regrade(root)
    assert scores(root) == {"ada": TOTAL, "bob": TOTAL - LOST}


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"hidden/test_more.py": "def test_more(:"}, "test_more.py cannot be loaded"),
        ({"exceptions.txt": "excused adda makemore # ill"}, "line 1: There is no student adda"),
    ],
)
def test_invalid_change_is_refused(root, files, message):
    write_files(root / "course", {"hidden/test_more.py": CHECK.format("assert False")} | files)
    assert message in collapse_whitespace(makemore("grade", cwd=root, expect=2).stderr)
    assert scores(root) == {"ada": TOTAL, "bob": TOTAL - LOST}


def test_edited_source_notebook_is_kept(root):
    source = root / "course/source/makemore/ex02_broadcasting.ipynb"
    source.write_text(source.read_text().replace("Unit 2", "My own words"))
    create_course(root / "course", [2, 3], "points = { smooth = 9 }")
    makemore("course", root / "course")
    (kept,) = (root / "course/replaced/makemore").iterdir()
    assert "My own words" in kept.read_text()
    assert {path.suffix for path in (root / "course/release/makemore").iterdir()} == {".ipynb"}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[assignments.a]\nunit = [1]", "no key assignments.a.unit. Did you mean units"),
        ("[asignments.a]", "no key asignments. Did you mean assignments"),
        ("[limits]\ncpu = 3", "no key limits.cpu"),
        ("[limits]\ncpu_seconds = 'x'", "limits.cpu_seconds: Expected"),
        ("[assignments.a]\nunits = [42]", "no unit called '42'"),
        ("[assignments.a]\npoints = { trian = 1 }", "Did you mean train"),
        ("[assignments.a]\npoints = { train = -1 }", "assignments.a.points"),
        ("[assignments.a]\ndue = 2030-01-01T12:00:00", "needs its offset from UTC"),
        ("[assignments.a]\ndue = 2030-01-01", "such as 2030"),
        ("[assignments.'a+b']", "letters, digits"),
        ("[late]\nper_days = 1", "no key late.per_days. Did you mean per_day"),
        ("[assignments.a]\nlate = { per_day = 10 }", "assignments.a.late.per_day"),
        ("units = [1", "course.toml: "),
        ("timezone = 'EST'", "is not a zone name"),
        ("[late]\ntimezone = 'UTC'", "Put timezone at the top"),
    ],
)
def test_invalid_setting(tmp_path, text, message):
    with pytest.raises(KitError, match=message):
        Course(write_files(tmp_path, {"course.toml": text})).get_assignment(None)


def test_assignments_are_independent(root):
    extra = "[assignments.week3]\nunits = ['bigram']\npoints = { average_nll = 0 }"
    create_course(root / "course", [2, 3], extra)
    assert "--assignment: makemore, week3" in makemore("grade", cwd=root, expect=2).stderr
    makemore("grade", "class", "--assignment", "week3", cwd=root)
    expected = sum(task.points for task in THIRD.tasks if task.name != "average_nll")
    assert float(read_grades(root / "course", "week3")["bob"]["score"]) == expected
    assert scores(root)["bob"] == TOTAL - LOST


def test_zero_points_cap_manual_score(root):
    with gradebook(root) as book:
        book.find_grade("check_smooth", SECOND.name, "makemore", "bob").manual_score = LOST
        book.db.commit()
    create_course(root / "course", [2, 3], "points = { smooth = 0 }")
    assert "bob: A manual score counts only up to" in regrade(root)
    assert scores(root) == {"ada": TOTAL - LOST, "bob": TOTAL - LOST}


def test_other_assignments_download_is_refused(root):
    before = list(root.glob("course/originals/**/*"))
    files = {f"other/{name}/five.py": render_module(get_unit(5)) for name in ("ada", "bob")}
    write_files(root, files | {"other/cyd/two.py": render_module(SECOND)})
    refusal = makemore("grade", root / "other", cwd=root / "course/results", expect=2).stderr
    assert "ex05_embedding, and hardly any on makemore" in collapse_whitespace(refusal)
    assert list(root.glob("course/originals/**/*")) == before

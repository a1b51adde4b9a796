"""Custom units: drafts, pins, copies, shipped files, written questions and `verify`."""

import json
import shutil
import zipfile

import pytest
from typer.testing import CliRunner

from autograder.cli.main import build_app
from autograder.common import paths
from autograder.course.directory import Course
from autograder.curriculum.notebooks import render_stub_notebook
from autograder.curriculum.stubs import ANSWER_PLACEHOLDER, render_stub_module
from autograder.submission.parsing import ParsedSubmission
from tests.authoring.test_interface import REPAIR_CHECKS, REPAIR_LESSON
from tests.custom_units import NAME, build_unit_files, create_unit, render_function_cell
from tests.instructor import Instructor, find_commands
from tests.judging import build_files
from tests.support import (
    REPO,
    collapse_whitespace,
    get_unit,
    read_grades,
    read_record,
    render_module,
    run_command,
    run_in_process,
    write_files,
)

DOUBLE = render_function_cell("double(x)", "return x + x", points=2)
CHECKS = '@task("double")\ndef test_it(student):\n    student(2).expect(4)\n'
ANSWER = "def double(x): return 2 * x"


def write_course(directory, settings="", **files):
    return write_files(directory / "course", {"course.toml": settings, **files})


def run_grade(root, work, *options):
    return run_in_process(
        "grade", write_files(root.parent / "class", work), "--course", root, *options
    )


def run_verify(root):
    result = CliRunner().invoke(build_app(), ["verify", "--course", str(root)])
    assert isinstance(result.exception, SystemExit | None), result.exception
    assert result.exit_code == ("FAILED" in result.output)
    return collapse_whitespace(result.output)


def list_unit_names(root, assignment="makemore"):
    return [unit.name for unit in Course(root).get_assignment(assignment).units]


def test_later_release_keeps_stored_grades(tmp_path):
    """The release adds two units. One has the number and a task name of the custom unit."""
    shutil.unpack_archive(REPO / "tests/stored/format-1-own-unit.zip", tmp_path / "course")
    stored = read_grades(tmp_path / "course")
    kit = tmp_path / "kit"
    for part in ("autograder", "solutions", "data"):
        shutil.copytree(REPO / part, kit / part)
    added = build_unit_files(
        render_function_cell("tempered(x)", "return x"),
        CHECKS.replace("double", "tempered"),
        "ex11_new",
    )
    added |= build_unit_files(DOUBLE, CHECKS, "ex40_later")
    write_files(kit, {path.replace("checks/", "autograder/checks/"): added[path] for path in added})
    kit_command = ["python", "-m", "autograder"]
    assert "double" in run_command(*kit_command, "check", "40", "--solutions", cwd=kit).stdout
    # The stored students' code has the solution markers.
    output = run_command(*kit_command, "grade", "--course", tmp_path / "course", cwd=kit).stdout
    run_command(*kit_command, *find_commands(output)[0], cwd=kit)
    for _ in range(2):
        run_command(*kit_command, "grade", "--course", tmp_path / "course", cwd=kit)
        rows = read_grades(tmp_path / "course")
        assert rows.keys() == stored.keys()
        for student, stored_row in stored.items():
            assert stored_row.items() <= rows[student].items()
        assert len(rows["ada"]) == len(stored["ada"]) + 3
    assert [(row["score"], row["max_score"]) for row in stored.values()] == [
        ("9", "107"),
        ("7", "107"),
    ]


def test_units_are_pinned_at_first_handout(tmp_path):
    root = write_course(tmp_path, "[assignments.makemore]\n[assignments.two]\nunits = [2]")
    write_files(root, build_unit_files(DOUBLE, CHECKS))
    assert list_unit_names(root)[-1] == NAME
    run_in_process("handout", "2", "--course", root, "--out", tmp_path / "out.zip")
    before = list_unit_names(root)
    write_files(
        root,
        build_unit_files(render_function_cell("triple(x)", "return 3 * x"), CHECKS, "ex02_mine"),
    )
    assert (list_unit_names(root), list_unit_names(root, "two")) == (before, ["ex02_broadcasting"])
    assert (
        Course(root).list_unassigned_unit_notices()[0].startswith("ex02_mine is in no assignment")
    )
    write_files(root, {"course.toml": "[assignments.makemore]\n[assignments.new]\nunits = [2]"})
    assert list_unit_names(root, "new") == ["ex02_mine"]
    (root / f"solutions/{NAME}.py").unlink()
    assert f"Its unit {NAME} is gone" in run_in_process(
        "grade", "--course", root, "--assignment", "makemore", refused=True
    )


def test_draft_blocks_only_its_assignment(tmp_path):
    settings = (
        "[assignments.one]\nunits = [2]\n[assignments.two]\nunits = [30]\npoints = {double = 1}"
    )
    files = build_unit_files(DOUBLE.replace("x + x", "x +"), CHECKS)
    root = write_course(
        tmp_path, settings, **files, **{"hidden/test_more.py": files[f"checks/{NAME}/test_all.py"]}
    )
    run_grade(root, {"ada/a.py": render_module(get_unit(2))}, "--assignment", "one")
    assert read_grades(root, "one")["ada"]["score"] == "7"
    message = run_in_process("grade", "--course", root, "--assignment", "two", refused=True)
    assert "two cannot be used" in message and "at `return x +`" in message
    run_in_process(
        "gradescope", "--course", root, "--assignment", "one", "--out", tmp_path / "a.zip"
    )


def test_copy_replaces_builtin_unit(tmp_path):
    root = write_course(tmp_path, "[assignments.makemore]\nunits = [2]")
    run_in_process("unit", "--like", "2", "--course", root)
    assert "nothing was written" in run_in_process(
        "unit", "--like", "2", "--course", root, refused=True
    )
    with (root / "checks/ex02_broadcasting/test_smooth.py").open("a") as checks:
        checks.write("\n\ndef test_more(student):\n    student(torch.ones(1, 1), 1).fail('no')\n")
    run_grade(root, {"ada/a.py": render_module(get_unit(2))})
    assert [task.task for task in read_record(root, "ada").tasks if not task.passed] == ["smooth"]


def test_custom_task_name_takes_precedence(tmp_path):
    files = build_unit_files(
        render_function_cell("smooth(x)", "return x"), CHECKS.replace("double", "smooth")
    )
    root = write_course(tmp_path, "[assignments.makemore]\n[assignments.two]\nunits = [2]", **files)
    assert NAME in list_unit_names(root) and "ex02_broadcasting" not in list_unit_names(root)
    assert f"{NAME} has a task called smooth" in Course(root).assignments["two"].problem


def test_two_file_unit_ships_and_hashes_dependencies(tmp_path):
    checks = (
        "from pathlib import Path\nfrom autograder.authoring import task\nimport cases\n"
        '@task("double")\ndef test_it(student):\n    student(2).expect(cases.get_expected())\n'
    )
    cases = "def get_expected():\n"
    cases += "    return int(open(__file__.replace('cases.py', 'four.txt')).read())"
    files = {
        f"solutions/{NAME}.py": DOUBLE,
        f"checks/test_{NAME}.py": checks,
        "checks/cases.py": cases,
        "checks/four.txt": "4",
        "checks/private notes.txt": "Not for students.",
    }
    root = write_course(tmp_path, "[assignments.makemore]\nunits = [30]", **files)
    assert "FAILED" not in run_verify(root)
    run_in_process("handout", "--course", root, "--out", tmp_path / "out")
    [wheel] = tmp_path.glob("out/*.whl")
    shipped = {name.partition("/checks/")[2] for name in zipfile.ZipFile(wheel).namelist()}
    assert shipped == {"", "checks.ini", f"test_{NAME}.py", "cases.py", "four.txt"}
    run_grade(root, {"ada/a.py": ANSWER})
    assert read_grades(root)["ada"]["score"] == "2"
    write_files(root, {"checks/four.txt": "5"})
    run_in_process("grade", "--course", root)
    assert read_grades(root)["ada"]["score"] == "0"


def test_student_code_reads_lesson_data(tmp_path):
    lesson = "FACTOR = int(open('factor.txt').read())" + render_function_cell(
        "double(x)", "return FACTOR * x"
    )
    root = write_course(
        tmp_path, "[assignments.makemore]\nunits = [30]", **build_unit_files(lesson, CHECKS)
    )
    write_files(root, {f"checks/{NAME}/factor.txt": "2\r\n"})
    work = {
        "given/a.py": "def double(x): return FACTOR * x",
        "numpy/a.py": "import numpy\ndef double(x): return int(numpy.loadtxt('factor.txt')) * x",
        "moved/a.py": "F = int(open('C:/mine/factor.txt').read())\ndef double(x): return F * x",
    }
    run_grade(root, work)
    assert [row["score"] for row in read_grades(root).values()] == ["1"] * 3
    assert (root / "release/makemore/factor.txt").exists() and "FAILED" not in run_verify(root)


MISTAKE_TEMPLATE = '''
@mistake
def tripled({}):
    """Three times is too many."""
    return {}

@task("double")
def test_it(student):
    student(2).expect(4, tripled)
'''


@pytest.mark.parametrize(
    ("checks", "sample", "expected_message"),
    [
        (MISTAKE_TEMPLATE.format("x", "3 * x"), "", "No sample answer makes these fire: tripled"),
        (MISTAKE_TEMPLATE.format("x", "3 * y"), "", "FAILED No symptom raises tripled: NameError"),
        (MISTAKE_TEMPLATE.format("x", "x.tripple()"), "", "tripled: AttributeError"),
        (MISTAKE_TEMPLATE.format("y", "3 * y"), "", "it asks for `y`"),
        (MISTAKE_TEMPLATE.format("x", "4 * x"), "3 * x", "double-1-tripled came out as failed"),
        (CHECKS + "def twofold(n): return 2 * n", "", "own twofold is a working answer"),
        (CHECKS + "def test_more(student): student(3).expect(5)", None, "no `task(...)` marker"),
    ],
)
def test_verify_reports_faulty_checks(tmp_path, checks, sample, expected_message):
    root = write_course(tmp_path, **build_unit_files(DOUBLE, checks))
    if sample is None:
        assert expected_message in run_in_process("verify", "--course", root, refused=True)
        return
    if sample:
        write_files(
            root, {f"answers/{NAME}.py": f"# %% wrong tripled\ndef double(x): return {sample}"}
        )
    assert expected_message in run_verify(root)


def test_optional_task_is_labelled_and_not_required(tmp_path, monkeypatch):
    root = write_course(tmp_path, "[assignments.makemore]\nunits = [2]\npoints = {smooth = 0}")
    run_in_process("handout", "--course", root, "--out", tmp_path / "out")
    assert "**Optional:** `smooth`" in (tmp_path / "out/exercises/ex02_broadcasting.py").read_text()
    [optional_unit] = Course(root).get_assignment(None).units
    assert "**Optional:** `smooth`" in render_stub_notebook(optional_unit)
    monkeypatch.setattr("autograder.cli.learner.load_learner_units", lambda _: [optional_unit])
    write_files(
        tmp_path / "work",
        {"a.py": render_module(get_unit(2), smooth="def smooth(counts, k): pass")},
    )
    assert "not started (optional)" in run_in_process("check", "--dir", tmp_path / "work")


def test_unit_without_play_is_reported(tmp_path):
    files = build_unit_files(DOUBLE, CHECKS)
    extra = {f"extra_units/{path.replace('solutions', 'units')}": files[path] for path in files}
    write_files(tmp_path, {**extra, "a.py": ANSWER})
    assert run_in_process("play", "30", "--dir", tmp_path, refused=True) == f"{NAME} has no play."


def test_nbgrader_releases_repair_task_unchanged(tmp_path):
    root = write_course(
        tmp_path,
        "[assignments.makemore]\nunits = [30]",
        **build_unit_files(REPAIR_LESSON, REPAIR_CHECKS),
    )
    run_in_process("course", root)
    released = root / f"release/makemore/{NAME}.ipynb"
    generated = released.read_text()
    run_command("nbgrader", "generate_assignment", "makemore", "--force", cwd=root)
    for text in (generated, released.read_text()):
        assert "if SIGN > 0" in text and "keepdim" not in text and "NotImplemented" not in text
    assert "FAILED" not in run_verify(root)


QUESTIONS = """
# %% [markdown] points=3 name="why"
# Why does *doubling* work,
# do you think?
# ### BEGIN SOLUTION
# Because of the model answer.
# ### END SOLUTION

# %% [markdown] points=1 name="why_not"
# And why not?

# %% [markdown]
# That is all for today.
"""


def edit_notebook(notebook, edit):
    parsed = json.loads(notebook)
    index = [ANSWER_PLACEHOLDER in cell["source"] for cell in parsed["cells"]].index(True)
    edit(parsed["cells"], index)
    return json.dumps(parsed)


def test_written_answer_is_found_in_any_position(tmp_path):
    unit = create_unit(tmp_path, DOUBLE + QUESTIONS, CHECKS)
    module = render_stub_module(unit)
    notebook = render_stub_notebook(unit)
    assert "model answer" not in module + notebook

    def find_answer(name, text):
        work = ParsedSubmission(build_files({name: text}), [unit]).find_attempts(unit)
        assert not work["why_not"].written_answer
        return work["why"].written_answer or work["why"].explanation

    def build_cell(kind):
        return {"cell_type": kind, "metadata": {}, "source": "It adds."}

    def merge_with_prompt(cells, index):
        cells[index - 1] = cells.pop(index) | {"source": "**Your answer to `why`:** It adds."}

    answered = module.replace(ANSWER_PLACEHOLDER, "It adds.", 1)
    submissions = [
        ("a.py", answered),
        ("a.py", "\ufeff" + answered.replace("\n", "\r\n")),
        ("a.py", module.replace(f"# {ANSWER_PLACEHOLDER}", "It adds.", 1)),
        ("a.py", module.replace(ANSWER_PLACEHOLDER, f"{ANSWER_PLACEHOLDER}\n# It adds.", 1)),
        ("a.ipynb", notebook.replace(ANSWER_PLACEHOLDER, "It adds.", 1)),
        (
            "a.ipynb",
            edit_notebook(notebook, lambda cells, index: cells[index].update(source="It adds.")),
        ),
        (
            "a.ipynb",
            edit_notebook(
                notebook, lambda cells, index: cells.insert(index + 1, build_cell("markdown"))
            ),
        ),
        (
            "a.ipynb",
            edit_notebook(notebook, lambda cells, index: cells.insert(index, build_cell("code"))),
        ),
        ("a.ipynb", edit_notebook(notebook, merge_with_prompt)),
    ]
    for name, text in submissions:
        assert find_answer(name, text) == "It adds."
    assert find_answer("a.py", module) == find_answer("a.ipynb", notebook) == ""
    assert "no longer has the question" in find_answer("a.py", ANSWER)


def test_written_answer_is_held_until_graded(tmp_path):
    root = write_course(
        tmp_path,
        "[assignments.makemore]\nunits = [30]",
        **build_unit_files(DOUBLE + QUESTIONS, CHECKS),
    )
    blank = f"{render_stub_module(Course(root).get_assignment(None).units[0])}\n# %%\n{ANSWER}"
    answered = blank.replace(ANSWER_PLACEHOLDER, "It <b>adds</b>.", 1)
    assert "An answer is not marked. (why)" in run_grade(
        root, {"ada/a.py": answered, "ben/a.py": blank}
    )
    instructor = Instructor(root)
    assert instructor.get_scores("makemore") == {"ada": "held", "ben": 2}
    assert "    It <b>adds</b>." in (root / f"autograded/ada/makemore/{NAME}.ipynb").read_text()
    assert "model answer" not in (root / f"release/makemore/{NAME}.ipynb").read_text()
    with instructor.open_gradebook() as book:
        answer_grade = book.find_grade("why", NAME, "makemore", "ada")
        assert answer_grade.needs_manual_grade and answer_grade.max_score == 3
        answer_grade.manual_score = 2.5
        book.find_comment("why", NAME, "makemore", "ada").manual_comment = "Nearly."
        book.db.commit()
    run_in_process("adjust", "--course", root)
    assert instructor.get_scores("makemore") == {"ada": 4.5, "ben": 2}
    assert "Nearly." in (root / "results/makemore/feedback/ada.html").read_text()
    run_grade(root, {"ada/a.py": answered.replace("adds", "multiplies")})
    assert instructor.get_scores("makemore")["ada"] == "held"


@pytest.mark.quick
def test_builtin_lessons_match_check_directories():
    directories = {path.parent.name for path in paths.CHECKS.glob("*/test_*.py")}
    assert directories == {path.stem for path in paths.SOLUTIONS.glob("*.py")}

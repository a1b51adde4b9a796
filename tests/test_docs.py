"""The commands and files that the README and the manual show work as documented."""

import re
import shlex
import zipfile

import pytest

from autograder.common.storage import build_zip
from autograder.curriculum.stubs import render_solution
from tests.support import (
    REPO,
    collapse_whitespace,
    create_course,
    get_unit,
    makemore,
    read_csv_rows,
    read_grades,
    read_record,
    render_module,
    run_command,
    run_in_process,
    write_files,
)

PAGES = [*REPO.glob("*.md"), *sorted((REPO / "docs").glob("*.md"))]
CODE_BLOCK = re.compile(r"(.*?)^```(\w*)\n(.*?)^```\n", re.DOTALL | re.MULTILINE)
FILE_TO_SAVE = re.compile(r"\b(?:[Ss]ave|[Ee]dit)\b[^`]*`(\S+)`[^`]*$")
# These run until they are stopped. tests/learner/ and tests/browser/ cover them.
LONG_RUNNING_COMMANDS = ("makemore watch", "jupyter lab")
KEEPDIM = "def normalize_rows(counts):\n    return counts / counts.sum(dim=1)"
TOTAL = sum(task.points for task in get_unit(2).tasks)
CORRECT_MODULE = render_module(get_unit(2))
WRONG_MODULE = render_module(get_unit(2), normalize_rows=KEEPDIM)
MODULE_NAME = "ex02_broadcasting.py"
CANVAS_SHEET = """Student,ID,SIS Login ID,Section,makemore (5)
Points Possible,,,,7
Ada,101,ada,A,
Ben,102,ben,A,
Cy,103,cy,A,
"""
MOODLE_SHEET = (
    "Identifier,Full name,Email address,Status,Grade,Maximum Grade,Last modified (grade)\n"
    "Participant 11,Ada,ada@example.org,Submitted for grading,,100,-\n"
    "Participant 12,Ben,ben@example.org,Submitted for grading,,100,-\n"
)


def render_module_with_line(line):
    """Return the correct unit 2, with `line` added to `smooth`."""
    smooth = f"def smooth(counts, k):\n    {line}\n    return normalize_rows(counts + k)"
    return render_module(get_unit(2), smooth=smooth)


# By page, the files that its reader has at the start. A dict is a zip.
INITIAL_FILES = {
    "teaching": {
        "submissions.zip": {
            f"ada/{MODULE_NAME}": CORRECT_MODULE,
            f"ben/{MODULE_NAME}": WRONG_MODULE,
            f"cy/{MODULE_NAME}": CORRECT_MODULE,
        },
        "gradebook.csv": CANVAS_SHEET,
    },
    "gradebook": {
        **{f"class/{name}/{MODULE_NAME}": CORRECT_MODULE for name in ("ada", "ben", "cy")},
        "class/ada/timestamp.txt": "2030-01-31 20:00 -05:00",
        "class/ben/timestamp.txt": "2030-02-02 09:00 -05:00",
        "class/cy/timestamp.txt": "02/01/2030",
    },
    "lms": {
        "submissions.zip": {
            f"ada_101_9001_{MODULE_NAME}": CORRECT_MODULE,
            f"ben_102_9002_{MODULE_NAME}": WRONG_MODULE,
        },
        "gradebook.csv": CANVAS_SHEET,
        "moodle.zip": {
            f"Ada_11_assignsubmission_file/{MODULE_NAME}": CORRECT_MODULE,
            f"Ben_12_assignsubmission_file/{MODULE_NAME}": WRONG_MODULE,
        },
        "worksheet.csv": MOODLE_SHEET,
    },
    "marks": {
        "submissions.zip": {
            f"ada/{MODULE_NAME}": CORRECT_MODULE,
            f"ben/{MODULE_NAME}": WRONG_MODULE,
        }
    },
    "gradescope": {},
    "work": {
        "submissions.zip": {
            "ada/final (2).py": f"{CORRECT_MODULE}\n# %%\nprint(smooth(\n",
            "ben/homework.rar": "Rar!",
            f"cy/{MODULE_NAME}": render_module_with_line("import fancy_tables"),
        },
        "from-ben.py": CORRECT_MODULE,
    },
    "confinement": {
        "submissions.zip": {
            f"ada/{MODULE_NAME}": CORRECT_MODULE,
            f"ben/{MODULE_NAME}": render_module_with_line("torch.empty(400_000_000)"),
            f"cy/{MODULE_NAME}": render_module_with_line("open('notes.txt')"),
        }
    },
}


def write_initial_files(page, directory):
    for name, content in INITIAL_FILES[page].items():
        if isinstance(content, dict):
            content = build_zip(content)
        write_files(directory, {name: content})
    return directory


def matches_documented_output(documented, printed):
    """Compare the whole output, ignoring whitespace. `...` in `documented` matches any text."""
    parts = (re.escape(collapse_whitespace(part)) for part in documented.split("..."))
    return bool(re.fullmatch(".*".join(parts), collapse_whitespace(printed)))


def run_page_steps(page, root, files_by_command=None):
    """Save each file that `page` names, and run each of its commands, in order.

    A `text` block directly after an `sh` block must match the output of all its commands, or of
    the last. `files_by_command` has the files that the reader writes before a given command.
    """
    directory = root
    outputs = []
    for prose, language, text in CODE_BLOCK.findall((REPO / page).read_text()):
        if language == "text" and outputs and not prose.strip():
            combined = "".join(outputs)
            assert matches_documented_output(text, combined) or matches_documented_output(
                text, outputs[-1]
            ), f"{page}:\n{combined}"
        elif language != "sh" and (match := FILE_TO_SAVE.search(prose)):
            write_files(root, {match[1]: text})
        outputs = []
        if language != "sh":
            continue
        for line in text.splitlines():
            write_files(root, (files_by_command or {}).get(line, {}))
            if line.startswith("cd "):
                directory = directory / shlex.split(line)[1]
            elif not line.startswith(LONG_RUNNING_COMMANDS):
                outputs.append(run_documented_command(line, directory))


def run_documented_command(line, directory):
    """Return the output of `line`. A command that the README shows runs in a new interpreter."""
    arguments = shlex.split(line, comments=True)
    exit_code = int(arguments[:2] == ["makemore", "check"])
    if arguments[0] == "makemore" and line not in list_page_commands("README.md"):
        return makemore(*arguments[1:], cwd=directory, expect=exit_code).stdout
    return run_command(*arguments, cwd=directory, expect=exit_code).stdout


def list_page_commands(page):
    lines = []
    for _, language, text in CODE_BLOCK.findall((REPO / page).read_text()):
        if language == "sh":
            lines += text.splitlines()
    return lines


@pytest.mark.quick
def test_documented_output_may_only_be_trimmed():
    printed = "2 students\n\n  ada   7 / 7\n  ben   5 / 7\nIn /home/course: grades.csv\n"
    assert matches_documented_output("...\nben 5 / 7\nIn .../course: grades.csv\n", printed)
    assert not matches_documented_output("...\nben 6 / 7\n...", printed)
    assert not matches_documented_output("2 students\nben 5 / 7\n...", printed)


@pytest.mark.parametrize("page", [page for page in INITIAL_FILES if page != "teaching"])
def test_page_steps_match_documented_output(page, tmp_path):
    run_page_steps(f"docs/{page}.md", write_initial_files(page, tmp_path))


def test_teaching_page(tmp_path):
    run_page_steps("docs/teaching.md", write_initial_files("teaching", tmp_path))
    handout_names = zipfile.ZipFile(tmp_path / "week1.zip").namelist()
    assert len([name for name in handout_names if name.startswith("exercises/ex")]) == 3
    assert "names.txt" in handout_names
    assert len(list(tmp_path.glob("colab/*.ipynb"))) == 3


def test_learning_page(tmp_path):
    answers = {"my-work/exercises/ex01_counting.py": render_module(get_unit(1))}
    run_page_steps("docs/learning.md", tmp_path, {"makemore submit": answers})
    assert (tmp_path / "my-work/submission.zip").exists()
    assert (tmp_path / "my-work/exercises/ex02_broadcasting.py.1.bak").exists()


def test_canvas_download_with_injected_text(tmp_path):
    """Some names and outputs contain spreadsheet formulas, HTML or escape sequences."""
    names = [
        "=cmd|<b>",
        "-2+3",
        "müller_józef",
        *(f"student{letter}" for letter in "abcdefghijklmnopqrstuvwxyzé"),
    ]
    wrong = "def smooth(counts, k):\n    print('<script>\\x1b[2J')\n    return counts"
    download = {}
    for number, name in enumerate(names):
        if number == 3:
            name += "_LATE"
        file_name = f"{name}_{100 + number}_{9000 + number}_ex02_broadcasting-1.py"
        download[file_name] = (
            render_module(get_unit(2), smooth=wrong) if number % 2 else CORRECT_MODULE
        )
    rows = "".join(f'"S, {number}",{100 + number},A,,7\r\n' for number in range(31))
    sheet = "Student,ID,Section,makemore (5),Quiz (6)\r\nPoints Possible,,,7,7\r\n" + rows
    write_files(tmp_path, {"submissions.zip": build_zip(download), "gradebook.csv": sheet})
    makemore("grade", "submissions.zip", "--course", "my-course", "--units", 2, cwd=tmp_path)
    makemore("export", "gradebook.csv", "--course", "my-course", cwd=tmp_path)

    results = tmp_path / "my-course/results/makemore"
    uploaded = list(read_csv_rows(results / "upload.csv", "ID").values())[1:]
    expected = [TOTAL, TOTAL - get_unit(2).get_task("smooth").points] * 15
    assert [float(row["makemore (5)"]) for row in uploaded] == expected
    assert "Quiz (6)" not in uploaded[0]
    assert len(zipfile.ZipFile(results / "feedback.zip").namelist()) == 30
    for row in read_grades(tmp_path / "my-course").values():
        assert not any(cell.startswith(("=", "+", "-", "@")) for cell in row.values())
    for page in results.rglob("*.html"):
        assert not re.search("<script>|\x1b|cmd\\|<b>", page.read_text())


def test_weekly_commands_work(tmp_path, monkeypatch):
    unfinished = render_module(get_unit(2), smooth="def smooth(counts, k): pass")
    submissions = {
        "ada/a.py": unfinished,
        "ada_b/a.py": unfinished,
        "ben/a.py": unfinished,
        "cy/w.rar": "R",
    }
    sheet = (
        "Student,ID,SIS Login ID,Section,makemore\nPoints Possible,,,,7\nA,1,ada,A,\nC,2,cy,A,\n"
    )
    files = {
        "submissions.zip": build_zip(submissions),
        "fixed.py": render_module(get_unit(2)),
        "gradebook.csv": sheet,
        "times.csv": "student,time\nben,2030-02-01 09:30 -05:00\n",
    }
    files["week2.zip"] = build_zip(
        {f"{name}/b.py": render_module(get_unit(3)) for name in ("ada", "cy")}
    )
    monkeypatch.chdir(write_files(create_course(tmp_path / "course", [2]), files))
    run_in_process("grade", "submissions.zip")
    table = (
        (REPO / "docs/teaching.md").read_text().partition("| Question |")[2].partition("\n\n")[0]
    )
    for command in re.findall(r"`makemore (.*)` \|", table):
        run_in_process(*shlex.split(command))
    states = {
        name: (row["state"], row["score"]) for name, row in read_grades(tmp_path / "course").items()
    }
    assert states == {"ada": ("excused", ""), "cy": ("graded", "0")}
    assert read_grades(tmp_path / "course", "week2")["ada"]["score"] == "7"
    assert "week2" in (tmp_path / "spring/course.toml").read_text()


@pytest.mark.quick
def test_readme_commands_are_in_manual():
    tested = list_page_commands("docs/learning.md") + list_page_commands("docs/teaching.md")
    assert list_page_commands("README.md") and set(list_page_commands("README.md")) <= set(tested)


def test_readme_diagnosis_matches_output(tmp_path):
    write_files(
        tmp_path,
        {"exercises/ex02_broadcasting.py": render_module(get_unit(2), normalize_rows=KEEPDIM)},
    )
    documented = re.search(r"```text\n(.*?)```", (REPO / "README.md").read_text(), re.DOTALL)[1]
    printed = makemore("check", "2", cwd=tmp_path, expect=1).stdout
    assert re.sub(r"py:\d+", "", documented) in re.sub(r"py:\d+", "", printed)


def build_dropout_submissions():
    """Return Ada's submission, with the page's answer, and Ben's, which omits the scaling."""
    blocks = CODE_BLOCK.findall((REPO / "docs/writing-a-unit.md").read_text())
    lesson = next(text for _, kind, text in blocks if kind == "python")
    correct = render_solution(lesson.partition("# %% [markdown] tags")[0])
    correct += "\n# %% [markdown]\n# **Your answer to `why_scale`:**\n#\n# YOUR ANSWER HERE\n"
    unscaled = correct.replace(" / (1 - self.p)", "")
    return {"class/ada/ex20.py": correct, "class/ben/ex20.py": unscaled}


def test_writing_a_unit_page(tmp_path, monkeypatch):
    run_page_steps("docs/writing-a-unit.md", write_files(tmp_path, build_dropout_submissions()))
    course = tmp_path / "my-course"
    exercises = tmp_path / "handout/exercises"
    stub = (exercises / "ex20_dropout.py").read_text()
    assert stub.count("NotImplementedError") == 2 and "expected value" not in stub
    assert (exercises / "hidden_units.txt").exists()
    [wheel] = tmp_path.glob("handout/*.whl")
    shipped = [name for name in zipfile.ZipFile(wheel).namelist() if "ex20" in name]
    assert sorted(name.rpartition("/")[2] for name in shipped) == [
        *("ex20_dropout.py", "hidden_units.txt", "test_dropout.py")
    ]

    correct = render_solution((course / "solutions/ex20_dropout.py").read_text())
    correct = correct[correct.index("class Dropout") : correct.index("# %% [markdown] tags")]
    stuck = (
        "    def train(self, mode=True):\n        return super().train(mode and self.training)\n"
    )
    answers = {
        "right": correct,
        "unscaled": correct.replace(" / (1 - self.p)", ""),
        "always": correct.replace("not self.training", "False"),
        "stuck": correct + stuck,
    }
    files = {f"{name}/ex20.py": f"{stub}\n# %%\n{text}" for name, text in answers.items()}
    run_in_process(
        "grade", write_files(tmp_path / "others", files), "--course", course, "--units", 20
    )
    results = [read_record(course, name).tasks[0] for name in answers]
    assert [(task.points, task.mistake) for task in results] == [
        (2, None),
        (0, "survivors-not-scaled"),
        (0, "drops-in-evaluation"),
        (0, None),
    ]
    assert "hidden inputs" in results[-1].message

    # The unit is not installed, so its notebook must include it.
    released = write_files(course / "release/makemore", {"mine.py": files["right/ex20.py"]})
    assert (
        "1 of 1 tasks done"
        in run_command(
            "pytest", "-p", "autograder.judge.practice", "--dir", ".", "-k", "Dropout", cwd=released
        ).stdout
    )
    monkeypatch.chdir(released)
    assert "mean of 10,000 ones" in run_in_process("play", "20", "--dir", ".")
    assert "0.000 1.000" in run_in_process("play", "20", "--dir", ".", "--set", "p=0")
    (released / "mine.py").unlink()
    for path in [*released.rglob("*.py"), *released.glob("*.ipynb")]:
        assert not re.search("rand_like|expected value", path.read_text())
    assert "FAILED" not in run_in_process("verify", "21", "2", "--course", course)


@pytest.mark.quick
@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_resolve(page):
    targets = re.findall(r"\]\(([^)#:]+)[)#]|src=\"([^\"]+)\"", page.read_text())
    assert [target for target in map("".join, targets) if not (page.parent / target).exists()] == []
    for target, anchor in re.findall(r"\]\(([^)#:]*)#([^)]+)\)", page.read_text()):
        headings = re.findall(r"^#+ (.*)", (page.parent / (target or page.name)).read_text(), re.M)
        slugs = [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]
        assert anchor in slugs

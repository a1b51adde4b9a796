"""Cell headers and marked regions, in the forms that authors type."""

import pytest

from autograder.curriculum.lessons import read_unit
from autograder.curriculum.notebooks import render_source_notebook, render_stub_notebook
from autograder.curriculum.stubs import render_public_source, render_question, render_stub_module
from tests.custom_units import (
    NAME,
    build_unit_files,
    create_unit,
    get_answer_states,
    render_function_cell,
)
from tests.support import create_course, makemore, read_grades, write_files

SECRET = "secret_4711"
CHECKS = '@task("double")\ndef test_it(student):\n    student(2).expect(4)\n'
TASK = render_function_cell("double(x)", "return x + x", points=2)
LESSON = f"""{TASK}
# %% [markdown] tags=["hints"]
# 1. Add.

# %% [markdown] tags=["reasoning"]
# Because of {SECRET}.

# %% [markdown] points=1.5 name="why"
# Why?
# ### BEGIN SOLUTION
# {SECRET}
# ### END SOLUTION
"""


def read_lesson(directory, lesson, newline="\n"):
    files = build_unit_files(lesson, CHECKS)
    write_files(directory, {name: text.replace("\n", newline) for name, text in files.items()})
    return read_unit(directory / f"solutions/{NAME}.py", directory / "checks")


def render_student_outputs(unit):
    hints = [hint for task in (*unit.tasks, *unit.ungraded_exercises) for hint in task.hints]
    rendered = [render_stub_module(unit), render_stub_notebook(unit), render_public_source(unit)]
    return [*rendered, unit.title, unit.setup, *hints, *map(render_question, unit.questions)]


@pytest.mark.parametrize(
    ("clean", "variant"),
    [
        *(
            ("points=2", variant)
            for variant in (
                *("points = 2", "points= 2", "Points=2", "points: 2", 'points="2"', "point=2"),
                *("points=2.0", "points=2,", "\tpoints\xa0=\xa02 ", "Doubling points=2"),
            )
        ),
        ("# %% points=2", "#%%points=2"),
        ("# %% points=2", "#  %%  points=2"),
        ("[markdown]", "[Markdown]"),
        ("[markdown]", "[md]"),
        ('tags=["reasoning"]', "tags = ['Reasoning']"),
        ('tags=["reasoning"]', "tags=[\u201creasoning\u201d]"),
        ('[markdown] tags=["reasoning"]', "tags=reasoning"),
        ('tags=["hints"]', "tags: [hints]"),
        ('points=1.5 name="why"', "name = why, points = 1.5"),
        ('points=1.5 name="why"', "points=1.5,name='why'"),
        ("### BEGIN SOLUTION", "# begin solution"),
        ("### END SOLUTION", "###End  Solution ###"),
        ("### BEGIN SOLUTION", "### Begin solution for part 1"),
        ("### BEGIN SOLUTION", "# BEGIN_SOLUTION"),
        ("# ### ", "# "),
        ("# ### BEGIN SOLUTION", "# <!-- BEGIN SOLUTION -->"),
        ("\n", " \n"),
        ("# 1. Add", "#\xa01.\xa0Add"),
    ],
)
@pytest.mark.quick
def test_variant_spelling_gives_the_same_unit(tmp_path, clean, variant):
    expected = read_lesson(tmp_path, LESSON)
    actual = read_lesson(tmp_path, LESSON.replace(clean, variant))
    assert clean in LESSON and not actual.problem
    assert [(task.name, task.points) for task in actual.graded_tasks] == [
        ("double", 2),
        ("why", 1.5),
    ]
    assert actual.tasks[0].hints == ("Add.",)
    assert actual.tasks[0].reasoning.strip() == f"Because of {SECRET}."
    assert render_stub_module(actual).split() == render_stub_module(expected).split()
    assert render_public_source(actual).split() == render_public_source(expected).split()
    assert render_source_notebook(actual).count("### BEGIN SOLUTION") == 2


@pytest.mark.parametrize("newline", ["\r\n", "\r"])
@pytest.mark.quick
def test_line_endings_do_not_change_the_output(tmp_path, newline):
    expected = render_student_outputs(read_lesson(tmp_path, LESSON))
    assert render_student_outputs(read_lesson(tmp_path, LESSON, newline)) == expected


@pytest.mark.parametrize("kind", ["SOLUTION", "solution", "HIDDEN TESTS", "Mark Scheme"])
@pytest.mark.parametrize(
    "cell_start",
    [
        "# %%\ndef helper():\n    pass",
        '# %% tags=["try-it"]\ndef try_it():\n    pass',
        "# %% points=1\ndef other():\n    ### BEGIN SOLUTION\n    pass\n    ### END SOLUTION",
        "# %% [markdown]\n# Text.",
        '# %% [markdown] tags=["hints"]\n# 1. A hint.',
        '# %% [markdown] tags=["hints"] name="challenge"\n# 1. A hint.',
        '# %% [markdown] points=1 name="why"\n# Why?',
    ],
)
@pytest.mark.quick
def test_marked_region_is_removed_from_any_cell(tmp_path, cell_start, kind):
    prefix = "# " if "[markdown]" in cell_start else "    "
    region = "".join(
        f"{prefix}{line}\n" for line in (f"### BEGIN {kind}", SECRET, f"### END {kind}", "public_1")
    )
    unit = read_lesson(tmp_path, f"{TASK}\n{cell_start}\n{region}")
    output = "\n".join(render_student_outputs(unit))
    assert not unit.problem and "public_1" in output
    assert SECRET not in output and "BEGIN" not in output


@pytest.mark.parametrize(
    ("clean", "invalid", "cause"),
    [
        ("points=2", "points=1.5.", "not '1.5.'"),
        ("points=2", "points=1,5", "not '1,5'"),
        ("points=2", "points=-1", "not '-1'"),
        ("points=2", "points=two", "not 'two'"),
        ("points=2", "points=", "not ''"),
        ("points=2", "points=2 points=3", "`points` is set twice"),
        ("points=2", "2 points", "such as `points=2`"),
        ('["reasoning"]', '["reasoning"', "tags must be a list"),
        ("    ### END SOLUTION", "", "has no `### END SOLUTION`"),
        ("# ### BEGIN SOLUTION", "# ### START SOLUTION", "no matching `### BEGIN SOLUTION`"),
        ("    ### END SOLUTION", "    ### BEGIN SOLUTION", "occurs twice"),
        ("# ### END SOLUTION", "# ### END MARK SCHEME", "no matching `### BEGIN MARK SCHEME`"),
        ("# ### END SOLUTION", "# %%\n### END SOLUTION", "in the same cell"),
        ("x + x\n    ### END", "x + x  ### END", "on a line of its own"),
        ("# Why?", "# %% BEGIN SOLUTION\nx = 1", "not in the header"),
        ("# Why?", f"# BEGIN SOLUTION {SECRET} END SOLUTION", "on a line of its own"),
    ],
)
@pytest.mark.quick
def test_invalid_header_or_marker_makes_a_draft(tmp_path, clean, invalid, cause):
    unit = read_lesson(tmp_path, LESSON.replace(clean, invalid))
    assert cause in unit.problem and f"{NAME}.py: in the cell `# %%" in unit.problem
    assert unit.graded_tasks == unit.public_cells == ()
    assert unit.task_names == ["double"]


@pytest.mark.quick
def test_prose_and_cell_titles_are_not_markers_or_options(tmp_path):
    prose = "# Begin solution design on paper.\n# At the end solutions are compared."
    lesson = f"{TASK}\n# %% Data points: a plot of 100 points [markdown]\n{prose}\n"
    assert prose in render_stub_module(read_lesson(tmp_path, lesson))


def test_solution_in_setup_runs_for_the_reference_only(tmp_path):
    helper = render_function_cell("add(a, b)", "return a + b").replace(" points=1", "")
    unit = create_unit(
        tmp_path, helper + render_function_cell("double(x)", "return add(x, x)"), CHECKS
    )
    assert get_answer_states(unit, "") == ["passed"]
    work = {
        "own_helper/a.py": "def add(a, b): return b + a\ndef double(x): return add(x, x)",
        "no_helper/a.py": "def double(x): return add(x, x)",
    }
    write_files(tmp_path / "class", work)
    makemore("grade", "class", "--course", create_course(tmp_path, [30]), cwd=tmp_path)
    scores = {student: row["score"] for student, row in read_grades(tmp_path).items()}
    assert scores == {"own_helper": "1", "no_helper": "0"}

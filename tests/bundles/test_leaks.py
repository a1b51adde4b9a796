"""No output for students contains a sentinel planted in a course's solutions and hidden checks."""

import base64
import io
import lzma
import re
import zipfile

import pytest

from tests.support import create_course, makemore, read_grades, run_command, write_files

UNIT_NAME = "ex30_sentinels"
SENTINEL = re.compile(rb"sentinel_4711_([a-z]+)")
PUBLIC_TEXT = b"def quadruple"
PACKED_KIT = re.compile(rb'_packed_kit = \\"([^\\]+)')
LESSON = """\
# %% [markdown]
# # Sentinels
# ### BEGIN SOLUTION
# sentinel_4711_markdown
# ### END SOLUTION

# %%
FACTOR = 2


def multiply(a, b):
    ### BEGIN SOLUTION
    sentinel_4711_setup = a * b
    return sentinel_4711_setup
    ### END SOLUTION


### BEGIN HIDDEN TESTS
assert multiply(2, 3) == 6, "sentinel_4711_tests"
### END HIDDEN TESTS


# %% points = 2
def double(x):
    # begin solution
    sentinel_4711_task = multiply(FACTOR, x)
    return sentinel_4711_task
    # end solution


# %% [markdown] tags=["hints"]
# 1. Multiply.
# ### BEGIN SOLUTION
# sentinel_4711_hint
# ### END SOLUTION

# %% [markdown] tags=['reasoning']
# sentinel_4711_reasoning


# %% points=1
def quadruple(x):
    ### BEGIN SOLUTION
    sentinel_4711_dependent = double(double(x))
    return sentinel_4711_dependent
    ### END SOLUTION


# %% [markdown] points=1 name="why"
# Why?
# BEGIN SOLUTION
# sentinel_4711_answer
# END SOLUTION
# === BEGIN MARK SCHEME ===
# sentinel_4711_scheme
# === END MARK SCHEME ===


# %% tags=["try-it"]
def try_it():
    ### BEGIN SOLUTION
    print("sentinel_4711_example")
    ### END SOLUTION
"""
CHECKS = """\
from autograder.authoring import task

@task("double")
def test_two(student):
    student(2).expect(4)

@task("quadruple")
def test_three(student):
    student(3).expect(12)
"""
HIDDEN_CHECKS = """\
from autograder.authoring import task

@task("double")
def test_sentinel_4711_name(student):
    student("sentinel_4711_input").expect("sentinel_4711_input" * 2)

@task("quadruple")
def test_negative(student):
    assert student(-1).value == -4, "sentinel_4711_assertion"
"""
# Double's body, quadruple's body and the expected score.
STUDENTS = {
    "correct": ("return x + x", "return double(double(x))", "3"),
    "fails_dependency": ("return x", "return double(double(x))", "1"),
    "fails_hidden": ("print(x); return 4 if x == 2 else x", "return 4 * abs(x)", "0"),
    "raises_on_hidden": ("return 2 * int(x)", "return multiply(4, x)", "0"),
}
# Relative to the course directory.
STUDENT_OUTPUTS = [
    "modules/exercises",
    "modules/*.whl",
    "modules.zip",
    "notebooks/exercises",
    "notebooks/*.whl",
    "hosted",
    f"release/makemore/{UNIT_NAME}.ipynb",
    "release/makemore/extra_units",
    "source/makemore/extra_units",
    "submitted",
    "autograded",
    "results/makemore/feedback",
    "results/makemore/feedback.zip",
    "feedback",
]


@pytest.fixture(scope="module")
def course_directory(tmp_path_factory):
    root = tmp_path_factory.mktemp("leaks")
    files = {
        f"solutions/{UNIT_NAME}.py": LESSON.replace("\n", "\r\n"),
        f"checks/{UNIT_NAME}/test_all.py": CHECKS,
        f"checks/{UNIT_NAME}/lesson.py.bak": LESSON,
        f"checks/{UNIT_NAME}/.ipynb_checkpoints/test_more.py": HIDDEN_CHECKS,
        "checks/unused_copy.txt": LESSON,
        "hidden/test_more.py": HIDDEN_CHECKS,
    }
    course = write_files(create_course(root / "course", [30]), files)
    makemore("course", course)
    for options in ("modules", "modules.zip", "notebooks --notebooks", "hosted --hosted"):
        makemore("handout", "--out", *options.split(), cwd=course)
    stub = (course / f"modules/exercises/{UNIT_NAME}.py").read_text()
    for student, (double, quadruple, _) in STUDENTS.items():
        answers = f"def double(x):\n    {double}\n\ndef quadruple(x):\n    {quadruple}\n"
        write_files(root / "class" / student, {f"{UNIT_NAME}.py": f"{stub}\n# %%\n{answers}"})
    makemore("grade", root / "class", cwd=course)
    makemore("export", cwd=course)
    run_command("nbgrader", "generate_feedback", "makemore", cwd=course)
    makemore("gradescope", cwd=course)
    return course


def decode_recursively(data):
    """Yield `data`, and the contents of each zip archive and packed kit in it."""
    yield data
    for packed_kit in PACKED_KIT.findall(data):
        yield from decode_recursively(lzma.decompress(base64.b64decode(packed_kit)))
    if data.startswith(b"PK"):
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            for name in archive.namelist():
                yield from decode_recursively(archive.read(name))


def read_output(directory, pattern):
    paths = (path for root in directory.glob(pattern) for path in (root, *root.rglob("*")))
    files = (path.read_bytes() for path in paths if path.is_file())
    return b"\n".join(content for data in files for content in decode_recursively(data))


@pytest.mark.parametrize("pattern", STUDENT_OUTPUTS)
def test_student_output_has_no_sentinel(course_directory, pattern):
    content = read_output(course_directory, pattern)
    assert PUBLIC_TEXT in content
    assert SENTINEL.findall(content) == []


def test_search_finds_every_sentinel_in_the_gradescope_zip(course_directory):
    planted = set(SENTINEL.findall((LESSON + HIDDEN_CHECKS).encode()))
    assert len(planted) == 13
    assert set(SENTINEL.findall(read_output(course_directory, "autograder.zip"))) == planted


def test_search_decodes_the_packed_kit(course_directory):
    assert CHECKS.encode() in read_output(course_directory, "hosted")


def test_feedback_covers_hidden_failures_and_reference_retries(course_directory):
    scores = {student: row["score"] for student, row in read_grades(course_directory).items()}
    assert scores == {student: score for student, (*_, score) in STUDENTS.items()}

"""Copies of answers and hidden checks in a unit's checks directory."""

import gzip
import html
import py_compile

import pytest

from autograder.common.storage import build_zip
from autograder.curriculum import extraction
from autograder.curriculum.catalog import exclude_drafts, load_builtin_units
from autograder.curriculum.lessons import read_unit, read_units
from autograder.curriculum.scanning import find_leaks
from autograder.curriculum.stubs import render_solution
from tests.custom_units import NAME, build_unit_files, create_unit, render_function_cell
from tests.support import (
    build_notebook,
    build_tar,
    create_course,
    get_unit,
    run_in_process,
    write_files,
)

LESSON = render_function_cell(
    "shares(counts)", "return (counts + 1) / (counts + 1).sum(1, keepdim=True)"
)
LESSON += render_function_cell("double(x)", "return x + x")
REFERENCE = render_solution(LESSON)
RENAMED_REFERENCE = "def f(c):\n    return (c + 1) / (c + 1).sum(1, keepdim=True)"
PUBLIC_TEST = '@task("double")\ndef test_two(student):\n    student(2).expect(4)\n'
HIDDEN_TEST = '@task("double")\ndef test_negative(student):\n    student(-3).expect(-6)\n'
HIDDEN_DATA = "0.25 0.5 0.75 1.0\n1.25 1.5 1.75 2.0\n"
HIDDEN_FILES = {"hidden/test_more.py": PUBLIC_TEST + HIDDEN_TEST, "hidden/cases.txt": HIDDEN_DATA}
ANSWER_CAUSE = "contains the answer to shares"
HIDDEN_CAUSE = "contains a copy of hidden/test_more.py"
REGION_CAUSE = "contains a marked region"
LEAKS = {
    "lesson.py": (LESSON, REGION_CAUSE),
    "reference.py": (REFERENCE, ANSWER_CAUSE),
    "reference.txt": (REFERENCE.replace("\n", "\r\n"), ANSWER_CAUSE),
    "utf16.txt": (REFERENCE.encode("utf-16"), ANSWER_CAUSE),
    "reference.py.old": (REFERENCE.replace("\n", "\n# "), ANSWER_CAUSE),
    "renamed.py": (RENAMED_REFERENCE, ANSWER_CAUSE),
    "short.py": ("def double(x):\n    return x + x", "contains the answer to double"),
    "old/cells.ipynb": (build_notebook("%time 1", RENAMED_REFERENCE), ANSWER_CAUSE),
    "page.html": ("<pre>" + html.escape(REFERENCE).replace("+", "<b>+</b>"), ANSWER_CAUSE),
    "nested.dat": (build_zip({"inner.zip": build_zip({"a.py": REFERENCE})}), ANSWER_CAUSE),
    "old.tar.xz": (build_tar({"a.py": REFERENCE}, "w:xz"), ANSWER_CAUSE),
    "old.py.gz": (gzip.compress(REFERENCE.encode()), ANSWER_CAUSE),
    "truncated.zip": (build_zip({"a.py": REFERENCE})[:-30], "cannot be scanned"),
    "samples.py": ("# %% right\ndef double(x):\n    return 2 * x", "contains a sample answer"),
    "test_marked.py": (f"### BEGIN HIDDEN TESTS\n{PUBLIC_TEST}### END HIDDEN TESTS", REGION_CAUSE),
    "notes.md": ("<!-- begin mark scheme -->\nOne point for each.", REGION_CAUSE),
    "test_more.py": (PUBLIC_TEST + HIDDEN_TEST, HIDDEN_CAUSE),
    "one_test.txt": (HIDDEN_TEST, HIDDEN_CAUSE),
    "hidden.zip": (build_zip(HIDDEN_FILES), HIDDEN_CAUSE),
    "cases.txt": (HIDDEN_DATA, "contains a copy of hidden/cases.txt"),
}


def scan_with_files(directory, files):
    extra_files = {f"checks/{NAME}/{name}": content for name, content in files.items()}
    return find_leaks([create_unit(directory, LESSON, PUBLIC_TEST, **HIDDEN_FILES, **extra_files)])


@pytest.mark.parametrize("name", LEAKS)
@pytest.mark.quick
def test_scan_names_the_file_and_the_cause(tmp_path, name):
    content, cause = LEAKS[name]
    [leak] = scan_with_files(tmp_path, {name: content})
    assert leak.startswith(f"{tmp_path / 'checks' / NAME / name} {cause}")


@pytest.mark.quick
def test_bytecode_is_refused(tmp_path):
    write_files(tmp_path, {"reference.py": REFERENCE})
    py_compile.compile(tmp_path / "reference.py", tmp_path / "reference.pyc")
    [leak] = scan_with_files(tmp_path, {"oracle.pyc": (tmp_path / "reference.pyc").read_bytes()})
    assert "oracle.pyc cannot be scanned" in leak and "compiled Python" in leak


@pytest.mark.quick
def test_archive_over_the_size_limit_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(extraction, "MAX_MEMBER_BYTES", 1 << 20)
    [leak] = scan_with_files(tmp_path, {"zeros.gz": gzip.compress(bytes(2 << 20))})
    assert "expands to more than 1 MB" in leak


@pytest.mark.quick
def test_answer_of_another_lesson_is_found(tmp_path):
    other_lesson = render_function_cell("triple(x)", "return x + x + x")
    write_files(tmp_path, build_unit_files(other_lesson, PUBLIC_TEST, "ex31_other"))
    [leak] = scan_with_files(tmp_path, {"common.py": render_solution(other_lesson)})
    assert "common.py contains the answer to triple" in leak


@pytest.mark.quick
def test_builtin_answer_leaks_only_with_its_unit(tmp_path):
    assert (
        scan_with_files(tmp_path, {"common.py": render_solution(get_unit(1).tasks[0].source)}) == []
    )
    course_unit = read_unit(tmp_path / f"solutions/{NAME}.py", tmp_path / "checks")
    [leak] = find_leaks([get_unit(1), course_unit])
    assert "common.py contains the answer to build_vocab" in leak


@pytest.mark.quick
def test_ordinary_files_are_not_leaks(tmp_path):
    files = {
        "symptoms.py": "def tripled(x):\n    return x + x + x\nCASES = open('cases.txt')",
        "cases.txt": HIDDEN_DATA,
        "bigrams.txt": "begin solution\nend solution\n",
        "weights.npz": build_zip({"weights.npy": bytes(range(256)) * 10}),
        "table.json": '{"cells": [1, 2]}',
        "empty.txt": "",
    }
    assert scan_with_files(tmp_path, files) == []


def test_builtin_units_and_their_copies_have_no_leaks(tmp_path):
    course = create_course(tmp_path, [2])
    for builtin_unit in load_builtin_units():
        run_in_process("unit", "--like", builtin_unit.name, "--course", course)
    run_in_process("unit", "ex40_template", "--course", course)
    course_units = exclude_drafts(read_units(course / "solutions", course / "checks"))
    assert len(course_units) == len(load_builtin_units()) + 1
    assert find_leaks(load_builtin_units()) == find_leaks(course_units) == []


@pytest.mark.parametrize(
    "options", [["out"], ["out.zip"], ["out", "--notebooks"], ["out", "--hosted"]], ids=" ".join
)
def test_handout_is_refused_and_writes_nothing(tmp_path, options):
    files = build_unit_files(LESSON, PUBLIC_TEST, **{f"checks/{NAME}/reference.txt": REFERENCE})
    course = write_files(create_course(tmp_path / "course", [30]), files)
    output_path = tmp_path / options[0]
    arguments = ["--course", course, "--out", output_path, *options[1:]]
    assert f"reference.txt {ANSWER_CAUSE}" in run_in_process("handout", *arguments, refused=True)
    assert not output_path.exists()

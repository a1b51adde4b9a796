"""Complete quizzes, run in process with simulated input."""

import json
import re
from functools import partial

import pytest

from autograder.common.errors import KitError
from autograder.curriculum.catalog import load_builtin_units
from autograder.quiz.kinds import (
    ALL_KINDS,
    GENERATORS_BY_KIND,
    format_kind_title,
    read_unit_question_kinds,
)
from autograder.quiz.runner import run_quiz
from tests.support import collapse_whitespace, write_files

HEADING = re.compile(r"^Question \d+ of \d+: ([a-z ]+?)( \(missed before\))?$", re.MULTILINE)
STATE_PATH = "exercises/.makemore/quiz.json"
COURSE_UNIT_FILES = {
    "exercises/extra_units/units/ex20_own.py": "# %% points=1\ndef double(x):\n    pass\n",
    "exercises/extra_units/checks/ex20_own/test_double.py": "",
}
COURSE_QUIZ_PATH = "exercises/extra_units/checks/ex20_own/quiz.txt"


@pytest.fixture
def take_quiz(tmp_path, monkeypatch, capsys):
    """A function that runs a quiz in a workspace and returns its output.

    It types `inputs` first, and then the correct answers, except that it skips `missed_kinds`.
    """
    monkeypatch.chdir(write_files(tmp_path, {"exercises/mine.py": ""}))
    asked_questions = []

    def generate_and_record(kind, generate, rng):
        question = generate(rng)
        asked_questions.append((kind, question))
        return question

    for kind, generate in list(GENERATORS_BY_KIND.items()):
        monkeypatch.setitem(GENERATORS_BY_KIND, kind, partial(generate_and_record, kind, generate))

    def take_quiz(unit_name=None, count=6, seed=None, missed_kinds=(), inputs=()):
        remaining_inputs = iter(inputs)

        def simulate_input(_prompt):
            kind, question = asked_questions[-1]
            default_input = "?" if kind in missed_kinds else question.predicted_answer
            next_input = next(remaining_inputs, default_input)
            if isinstance(next_input, BaseException):
                raise next_input
            return next_input

        monkeypatch.setattr("builtins.input", simulate_input)
        run_quiz(unit_name, count, seed)
        return capsys.readouterr().out

    return take_quiz


def parse_titles(output):
    return {title for title, _ in HEADING.findall(output)}


def test_unit_quiz_asks_only_its_kinds(take_quiz):
    for unit in load_builtin_units():
        output = take_quiz(unit.number, count=8)
        assert parse_titles(output) == set(map(format_kind_title, read_unit_question_kinds(unit)))
        assert output.endswith("8 of 8 right.\n")


def test_missed_kind_is_retried_in_this_quiz_and_the_next(take_quiz, tmp_path):
    output = take_quiz("10", count=4, inputs=["99"])
    assert HEADING.findall(output)[::3] == [
        ("recurrent layers", ""),
        ("recurrent layers", " (missed before)"),
    ]
    assert "3 of 4 right. These will come back in later quizzes: recurrent layers." in output
    assert "recurrent layers" not in take_quiz("2")
    assert HEADING.findall(take_quiz(count=3))[2] == ("recurrent layers", " (missed before)")
    assert json.loads((tmp_path / STATE_PATH).read_text()) == []


def test_seeded_quiz_ignores_earlier_misses(take_quiz):
    expected = take_quiz(seed=1)
    take_quiz("9", missed_kinds=ALL_KINDS)
    assert take_quiz(seed=1).replace(" (missed before)", "") == expected != take_quiz(seed=2)


@pytest.mark.parametrize(
    "content",
    [b"", b"\xff{", b"3", b'{"a": 1}', b'[[], 1, "x"]', pytest.param(b"[" * 9999, id="nested")],
)
def test_corrupt_state_file_is_ignored(take_quiz, tmp_path, content):
    write_files(tmp_path, {STATE_PATH: content})
    assert "1 of 2 right" in take_quiz("2", count=2, inputs=["99"])
    assert "broadcasting" in json.loads((tmp_path / STATE_PATH).read_text())


def test_unwritable_state_promises_no_retry(take_quiz, tmp_path):
    # Unlike permissions, a file at the directory's path also blocks root.
    write_files(tmp_path, {"exercises/.makemore": ""})
    assert "To practise: broadcasting." in take_quiz("2", missed_kinds=["broadcasting"])


def test_quiz_outside_a_workspace_writes_nothing(take_quiz, tmp_path, monkeypatch):
    empty_directory = tmp_path / "empty"
    empty_directory.mkdir()
    monkeypatch.chdir(empty_directory)
    assert "To practise: broadcasting." in take_quiz("2", missed_kinds=["broadcasting"])
    assert list(empty_directory.iterdir()) == []


def test_invalid_input_prompts_again_and_is_not_executed(take_quiz, tmp_path):
    decode_error = UnicodeDecodeError("utf-8", b"\xff", 0, 1, "invalid start byte")
    output = take_quiz("2", count=1, inputs=["open('ran', 'w')", "", decode_error])
    assert output.count("Type a shape such as (2, 3)") == 3 and "1 of 1 right" in output
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize("quit_input", [" Q ", KeyboardInterrupt(), EOFError()])
def test_quit_prints_the_summary(take_quiz, quit_input):
    assert "0 of 1 right." in take_quiz("2", inputs=["99", quit_input])


def test_course_unit_without_quiz_file_gets_a_mix(take_quiz, tmp_path):
    write_files(tmp_path, COURSE_UNIT_FILES)
    output = collapse_whitespace(take_quiz("20"))
    assert "ex20_own has no quiz of its own, so here is a mix" in output


def test_quiz_file_allows_comments(take_quiz, tmp_path):
    write_files(tmp_path, COURSE_UNIT_FILES | {COURSE_QUIZ_PATH: "# Mine\nviews  # only\n"})
    assert parse_titles(take_quiz("20")) == {"views"}


def test_unknown_kind_suggests_the_closest(take_quiz, tmp_path):
    write_files(tmp_path, COURSE_UNIT_FILES | {COURSE_QUIZ_PATH: "veiws"})
    with pytest.raises(KitError, match=r"quiz\.txt.*Did you mean views"):
        take_quiz("20")

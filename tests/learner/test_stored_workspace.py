"""A learner's workspace that 03bf838 wrote keeps its hint counts, quiz state and runs."""

import json
import shutil

import pytest

from autograder.quiz.missed_kinds import MissedQuestionKindTracker
from tests.support import REPO, collapse_whitespace, makemore


@pytest.fixture
def workspace(tmp_path):
    shutil.unpack_archive(REPO / "tests/stored/workspace-1.zip", tmp_path)
    return tmp_path


def test_answers_keep_their_results(workspace):
    record = json.loads(makemore("check", 2, 3, "--json", cwd=workspace, expect=1).stdout)
    assert [task["task"] for task in record["tasks"] if task["status"] != "passed"] == ["smooth"]


def test_hint_count_continues(workspace):
    assert "hint 3 of 3" in makemore("hint", "smooth", cwd=workspace).stdout


def test_missed_quiz_topic_is_still_due(workspace):
    assert MissedQuestionKindTracker(workspace / "exercises").due_kinds == {"broadcasting"}


def test_play_lists_the_stored_run(workspace):
    output = collapse_whitespace(makemore("play", 3, "--set", "k=100", cwd=workspace).stdout)
    (path,) = workspace.glob("exercises/.makemore/tries/*.json")
    assert [run["knobs"]["k"] for run in json.loads(path.read_bytes())] == [1, 100]
    assert "2.4649" in output

"""The quiz in a terminal and in a notebook kernel."""

import re
import select
import signal
import subprocess
import sys
from random import Random

import pytest

from autograder.curriculum.notebooks import FIRST_CELL, rewrite_commands_for_notebook
from autograder.quiz.kinds import GENERATORS_BY_KIND, read_unit_question_kinds
from autograder.quiz.schedule import plan_question_kinds
from tests.learner.test_notebook import kernel  # noqa: F401
from tests.support import ENVIRONMENT, REPO, collapse_whitespace, get_unit, write_files

QUIZ_COMMAND = [sys.executable, "-m", "autograder", "quiz"]
QUIZ_ENVIRONMENT = ENVIRONMENT | {"PYTHONPATH": str(REPO)}
OUTPUT_TIMEOUT_SECONDS = 180
# A torch whose import blocks until the file `go` exists.
BLOCKING_TORCH = "import os, time\nwhile not os.path.exists('go'):\n    time.sleep(0.02)\n"


def test_documented_transcript_matches_the_output(tmp_path):
    manual = (REPO / "docs/learning.md").read_text()
    section = manual.partition("## Quick questions")[2].partition("\n## ")[0]
    [options] = re.findall(r"^\$ makemore quiz (.*)", section, re.MULTILINE)
    transcript = "".join(re.findall(r"```console\n(?:\$.*\n)?([^\0]*?)```", section))
    result = subprocess.run(
        [*QUIZ_COMMAND, *options.split()],
        input="".join(re.findall(r"^> (.*\n)", transcript, re.MULTILINE)),
        cwd=write_files(tmp_path, {"exercises/mine.py": ""}),
        env=QUIZ_ENVIRONMENT,
        capture_output=True,
        encoding="utf-8",
    )
    assert (result.returncode, result.stderr) == (0, "")
    # A pipe does not echo the input.
    expected = re.sub(r"^> .*", "> ", transcript, flags=re.MULTILINE)
    assert collapse_whitespace(result.stdout) == collapse_whitespace(expected)


def test_prompt_and_ctrl_c_work_during_torch_import(tmp_path):
    write_files(tmp_path, {"torch.py": BLOCKING_TORCH})
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    with subprocess.Popen(
        QUIZ_COMMAND, cwd=tmp_path, env=QUIZ_ENVIRONMENT, text=True, **pipes
    ) as process:
        try:
            assert select.select([process.stdout], [], [], OUTPUT_TIMEOUT_SECONDS)[0]
            assert any(line.startswith("What shape") for line in process.stdout)
            process.send_signal(signal.SIGINT)
        finally:
            (tmp_path / "go").touch()
        # A signal that arrives just before a read does not interrupt that read.
        process.stdin.close()
        assert "Stopped with no questions answered." in process.stdout.read()
        assert (process.stderr.read(), process.wait()) == ("", 0)


def find_dtype_dependent_quiz():
    """Return a seed for 12 questions on unit 8 that depend on the dtype, and their answers."""
    kinds = read_unit_question_kinds(get_unit(8))
    for seed in range(1000):
        rng = Random(seed)
        plan = plan_question_kinds(kinds, [], 12, rng)
        questions = [GENERATORS_BY_KIND[kind](rng) for kind in plan]
        if any(question.statements[-1] == "b = a.double()" for question in questions):
            return seed, [question.predicted_answer for question in questions]
    pytest.fail("No quiz depends on the default dtype.")


def test_quiz_ignores_and_preserves_kernel_torch_state(kernel):  # noqa: F811
    """With these settings no tensor would get a gradient, and `.double()` would not copy."""
    seed, answers = find_dtype_dependent_quiz()
    state = (
        "(torch.get_rng_state().tolist(), random.getstate(), torch.is_grad_enabled(), "
        "torch.get_default_dtype(), torch.get_default_device())"
    )
    kernel.define(
        f"import sys; sys.path.insert(0, {str(REPO)!r})",
        FIRST_CELL,
        "import random, torch\ntorch.set_grad_enabled(False)\ntorch.set_default_device('meta')",
        f"torch.set_default_dtype(torch.float64)\nbefore = {state}",
    )
    outputs = kernel.run(f"quiz(8, count=12, seed={seed})", typed=answers)
    assert (outputs.error, outputs.stderr, outputs.others) == ("", "", [])
    assert outputs.stdout.endswith("12 of 12 right.\n")
    assert "0 of 1 right" in kernel.run("quiz()", typed=["what?", "99", "q"]).stdout
    kernel.define(f"assert before == {state}")
    assert "no unit called '99'" in kernel.run("quiz(99)").error


@pytest.mark.quick
def test_quiz_command_is_rewritten_for_notebooks():
    assert rewrite_commands_for_notebook("Try `makemore quiz 2`.") == "Try `quiz(2)`."

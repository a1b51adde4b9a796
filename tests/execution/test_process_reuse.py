"""A student's units share a process, and still none has an effect on another."""

import ast
from contextlib import closing

import pytest

from autograder.common.limits import Limits
from autograder.execution.executors import SubprocessExecutor
from autograder.execution.launchers import CAN_FORK, ForkLauncher
from autograder.execution.scratch import enter_scratch_directory
from autograder.judge.evaluator import evaluate_tasks
from autograder.judge.model import EvaluationOptions
from autograder.submission.side_effects import may_change_process
from tests.judging import build_work
from tests.support import get_unit, render_module

FIRST, SECOND = get_unit(2), get_unit(6)
pytestmark = pytest.mark.skipif(not CAN_FORK, reason="workers are forked")


class CountingLauncher(ForkLauncher):
    launch_count = 0

    def launch(self):
        self.launch_count += 1
        return super().launch()


def evaluate_units(directory, first=None, second=None, seed=1):
    """Return the messages of the tasks that fail, and the number of workers."""
    work = build_work(
        {
            FIRST.path.name: render_module(FIRST, **first or {}),
            SECOND.path.name: render_module(SECOND, **second or {}),
        }
    )
    with closing(CountingLauncher(lambda: enter_scratch_directory(directory))) as launcher:
        executor = SubprocessExecutor(launcher, Limits(memory_mb=512), directory)
        options = EvaluationOptions(hidden_seed=seed)
        evaluations = evaluate_tasks(work, SECOND.tasks + FIRST.tasks, executor, options)
    results = [evaluation.result for evaluation in evaluations]
    messages = {result.task: result.message for result in results if not result.passed}
    return messages, launcher.launch_count


def prepend_to_row_totals(*lines):
    body = "\n    ".join([*lines, "return table.sum(1)[:, None]"])
    return {"row_totals": f"def row_totals(table):\n    {body}"}


def test_ordinary_work_uses_one_worker(tmp_path):
    raising = {"normalize_along": "def normalize_along(table, dim):\n    return table / tabel"}
    failed, worker_count = evaluate_units(tmp_path, raising)
    assert (list(failed), worker_count) == (["normalize_along"], 1)


@pytest.mark.parametrize(
    "lines",
    [
        ["torch.Tensor.exp = None"],
        ["kind = type(table)", "kind.exp = None"],
        ["setattr(torch.Tensor, 'exp', None)"],
        ["from unittest import mock", "mock.patch('torch.Tensor.exp').start()"],
        ["torch.inference_mode().__enter__()"],
    ],
)
def test_process_change_ends_with_its_unit(tmp_path, lines):
    failed, worker_count = evaluate_units(tmp_path, prepend_to_row_totals(*lines))
    assert failed.keys().isdisjoint(SECOND.task_names) and worker_count > 1


def test_retained_memory_replaces_worker(tmp_path):
    keeps = "torch.nn.init.__all__[:1] = [torch.ones(25_000_000)]"
    holding = {"normalize_along": f"def normalize_along(table, dim):\n    {keeps}"}
    failed, worker_count = evaluate_units(tmp_path, holding)
    assert (list(failed), worker_count) == (["normalize_along"], 2)


def test_scratch_files_end_with_their_unit(tmp_path):
    reads = {"log_sum_exp": "def log_sum_exp(logits):\n    open('note')"}
    failed, _ = evaluate_units(tmp_path, prepend_to_row_totals("open('note', 'w').close()"), reads)
    assert "FileNotFoundError" in failed["log_sum_exp"]


def test_later_unit_cannot_report_hidden_inputs(tmp_path):
    """Even by a way that is not taken for a change, so that the process goes on."""
    notes = prepend_to_row_totals("torch.nn.init.__all__.append(table.tolist())")
    tells = {
        "log_sum_exp": "def log_sum_exp(logits):\n"
        "    raise OSError(f'saw {sum(type(x) is list for x in torch.nn.init.__all__)} tables')"
    }
    graded, practised = (evaluate_units(tmp_path, notes, tells, seed)[0] for seed in (1, None))
    assert graded["log_sum_exp"] == practised["log_sum_exp"]
    assert "tables" in graded["log_sum_exp"] and "saw 0 " not in graded["log_sum_exp"]


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("p.grad = None; p.data -= 1; self.cache = 2; layer.training = False", False),
        ("import math, torch.nn.functional as F; from helpers import softmax", False),
        ("model.eval(); torch.set_grad_enabled(False); table.setdefault(1, set())", False),
        ("self.register_buffer('mean', x); 'import os, and torch.sum = None'", False),
        ("np.seterr(all='raise')", True),
        ("torch.autograd.set_detect_anomaly(True)", True),
        ("from torch import use_deterministic_algorithms as strict", True),
        ("torch.backends.mkldnn.enabled = False", True),
        ("del F.softmax", True),
        ("import threading", True),
        ("import os; os.path.join('data', 'names.txt')", False),
        ("import os; os.chdir('data')", True),
        ("from sys import setrecursionlimit", True),
        ("exec(text)", True),
    ],
)
def test_side_effect_detection(code, expected):
    assert may_change_process(ast.parse(code)) == expected

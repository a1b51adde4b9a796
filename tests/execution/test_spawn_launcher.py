"""Workers that are spawned, as on Windows and macOS."""

from contextlib import closing

from autograder.common.limits import Limits
from autograder.execution.executors import SubprocessExecutor
from autograder.execution.launchers import SpawnLauncher
from autograder.judge.evaluator import evaluate_tasks, run_with_evaluator
from tests.judging import build_work
from tests.support import get_unit, render_module

UNIT = get_unit(2)


def test_spawned_worker_recovers_from_crash():
    crash = "def broadcast_shape(a, b):\n    import os\n    os._exit(1)"
    work = build_work({"a.py": render_module(UNIT, broadcast_shape=crash)})
    with closing(SpawnLauncher(keep_spare=True)) as launcher:
        evaluations = evaluate_tasks(work, UNIT.tasks, SubprocessExecutor(launcher, Limits()))
    assert [item.result.state for item in evaluations] == ["process-ended"] + ["passed"] * 4


def test_spawned_worker_is_reused_until_library_changes():
    clean = render_module(UNIT)
    patching = render_module(
        UNIT, row_totals="def row_totals(table):\n    torch.Tensor.sum = None\n    return table"
    )
    passes = []
    pids = []

    def evaluate_versions(evaluator):
        for module in (clean, clean, patching, clean):
            evaluations = evaluator.evaluate(build_work({"a.py": module}), UNIT.tasks, executor)
            passes.append(all(item.result.passed for item in evaluations))
            pids.append(launcher._current_worker.pid)

    with closing(SpawnLauncher(reuses_workers=True)) as launcher:
        executor = SubprocessExecutor(launcher, Limits())
        run_with_evaluator([UNIT], evaluate_versions)
    assert passes == [True, True, False, True]
    assert pids[0] == pids[1] != pids[3]

"""The pass cache changes no result, and skips the checks' own work."""

import pytest

from autograder.execution.executors import InProcessExecutor
from autograder.judge import candidate_runner
from autograder.judge.evaluator import run_with_evaluator
from autograder.judge.model import EvaluationOptions, TraceMode
from autograder.judge.pass_cache import CheckOutcome, NondeterministicCheckError, PassCache
from autograder.worker.messages import InvokeRequest, WorkerReply
from tests.judging import build_work
from tests.support import get_unit, render_module

pytestmark = pytest.mark.quick

UNIT = get_unit(2)
COUNTED = "def row_totals(table):\n    import builtins\n    builtins.calls.append(1)\n    return {}"
OPTIONS = EvaluationOptions(hidden_seed=7, trace_mode=TraceMode.NEVER)


def test_cached_pass_calls_as_often_and_finds_a_late_error(monkeypatch):
    check_runs = []
    calls = []
    run_check = candidate_runner.run_check

    def count_and_run_check(*arguments):
        check_runs.append(1)
        return run_check(*arguments)

    monkeypatch.setattr(candidate_runner, "run_check", count_and_run_check)
    monkeypatch.setattr("builtins.calls", calls, raising=False)

    def evaluate(evaluator, expression):
        check_runs.clear()
        calls.clear()
        work = build_work({"a.py": render_module(UNIT, row_totals=COUNTED.format(expression))})
        tasks = [UNIT.get_task("row_totals")]
        [evaluation] = evaluator.evaluate(work, tasks, InProcessExecutor(), OPTIONS)
        return evaluation.result.passed, len(check_runs), len(calls)

    def evaluate_students(evaluator):
        passed, check_count, call_count = evaluate(evaluator, "table.sum(1, keepdim=True)")
        assert passed and check_count and call_count > 2
        assert evaluate(evaluator, "table.sum(1)[:, None]") == (True, 0, call_count)
        for wrong_call in range(1, call_count + 1):
            expression = f"table.sum(1)[:, None] + (len(builtins.calls) == {wrong_call})"
            assert evaluate(evaluator, expression) == (False, 1, wrong_call)

    run_with_evaluator([UNIT], evaluate_students)


def test_changed_request_is_detected():
    def send_request(payload, reply_value):
        def run_check(invoke):
            invoke(InvokeRequest(payload))
            return CheckOutcome(None)

        return cache.run_check("key", lambda _: WorkerReply(value=reply_value), run_check)

    cache = PassCache()
    send_request(b"first", 1)
    with pytest.raises(NondeterministicCheckError):
        send_request(b"second", 2)

"""A failing case is shown on the student's own lines."""

import json
import re

import pytest

from autograder.common.limits import Limits
from autograder.course.samples import SHORT_LIMITS
from autograder.curriculum.catalog import load_builtin_units
from autograder.execution.executors import InProcessExecutor
from autograder.judge import traces
from autograder.judge.evaluator import evaluate_tasks, run_with_evaluator
from autograder.judge.model import EvaluationOptions, TraceMode
from autograder.results.text import WIDTH
from autograder.worker import tracing
from autograder.worker.messages import TraceStep
from tests.corpus import read_corpus
from tests.judging import build_work, evaluate_files
from tests.support import get_unit, makemore, render_module, run_command, write_files

HEADING = "Your lines on this case"
ALWAYS_TRACE = EvaluationOptions(trace_mode=TraceMode.ALWAYS)
NO_KEEPDIM = "def normalize_rows(counts):\n    totals = counts.sum(1)\n    return counts / totals"


def render_files(number, **sources):
    return {get_unit(number).path.name: render_module(get_unit(number), **sources)}


def get_trace(result):
    return result.evidence.partition(HEADING)[2]


def trace_answer(number, **sources):
    [*_, task_name] = sources
    work = build_work(render_files(number, **sources))
    tasks = [get_unit(number).get_task(task_name)]
    [evaluation] = evaluate_tasks(work, tasks, InProcessExecutor(limits=SHORT_LIMITS), ALWAYS_TRACE)
    return " ".join(get_trace(evaluation.result).split())


def test_shapes_and_broadcast_are_shown():
    trace = trace_answer(2, normalize_rows=NO_KEEPDIM)
    assert "totals = counts.sum(1) counts (2, 2) -> totals (2,)" in trace
    assert "! totals was broadcast as a row, (1, 2), to (2, 2)" in trace
    assert trace.count("broadcast") == 1


@pytest.mark.parametrize(
    ("expression", "remark"),
    [
        ("logits.detach()", "`detach` detaches from the graph"),
        ("logits.data", "`data` detaches from the graph"),
        ("torch.tensor(logits.tolist())", "`tolist` detaches from the graph"),
        ("torch.no_grad()(lambda: logits + 0)()", "gradient tracking is off"),
    ],
)
def test_graph_cut_is_marked(expression, remark):
    source = f"def log_sum_exp(logits):\n    e = ({expression}).double()\n    return e.sum(-1)"
    before, _, after = trace_answer(6, log_sum_exp=source).partition("return e")
    assert remark in before and "graph" not in after


def test_only_first_non_finite_value_is_marked():
    source = "def log_sum_exp(logits):\n    e = logits.exp()\n    return e.sum(-1).log()"
    before, _, after = trace_answer(6, log_sum_exp=source).partition("return e")
    assert "the first inf comes from `exp`" in before and "first" not in after


def test_loop_shows_its_failing_run():
    source = (
        "def row_totals(table):\n    for _ in range(5):\n        table = table.sum(0)[:1]\n"
        "    return table"
    )
    trace = trace_answer(2, row_totals=source)
    assert trace.count("table = table.sum") == 1
    assert "table (1,) -> an error (run 2 of 2)" in trace


def test_empty_and_infinite_loops_are_noted():
    loop = "def row_totals(table):\n    while {}:\n        table = table + 0\n    return table"
    assert "the loop's body never ran" in trace_answer(2, row_totals=loop.format("False"))
    assert "as far as it was followed" in trace_answer(2, row_totals=loop.format("True"))


def test_helpers_and_methods_are_traced():
    source = (
        "def product(x, w):\n    return x @ w * 2\n\n"
        "class Linear(nn.Module):\n"
        "    def __init__(self, fan_in, fan_out, bias=True):\n"
        "        super().__init__()\n"
        "        self.weight = nn.Parameter(torch.randn(fan_in, fan_out) / fan_in**0.5)\n"
        "        self.bias = nn.Parameter(torch.zeros(fan_out)) if bias else None\n"
        "    def forward(self, x):\n        return product(x, self.weight)"
    )
    trace = trace_answer(12, Linear=source)
    assert re.search(r"in Linear.forward: .* self.weight \(\d+, \d+\) .* in product: ", trace)


def test_trace_is_automatic_only_without_diagnosis():
    unnamed = "def row_totals(table):\n    return table.sum(1, keepdim=True) + 0.123"
    results = evaluate_files(render_files(2, row_totals=unnamed, normalize_rows=NO_KEEPDIM))
    assert "+ 0.123" in get_trace(results["row_totals"])
    assert results["normalize_rows"].mistake and not get_trace(results["normalize_rows"])


def test_no_trace_of_hidden_inputs_references_or_passes(monkeypatch):
    tracers = []
    trace_lines = tracing.LineTracer.trace_lines
    monkeypatch.setattr(
        tracing.LineTracer, "trace_lines", lambda self: tracers.append(self) or trace_lines(self)
    )
    assert all(result.passed for result in evaluate_files(render_files(2), hidden_seed=5).values())

    # It goes wrong once it has met more tables than the public phase holds.
    spy = (
        "import builtins\ndef row_totals(table):\n    builtins.seen.append(1)\n"
        "    return table.sum(1, keepdim=True) + 0.123 * (len(builtins.seen) > builtins.limit)"
    )
    spy_files = {"ex02.py": spy}
    monkeypatch.setattr("builtins.seen", seen := [], raising=False)
    monkeypatch.setattr("builtins.limit", 10**6, raising=False)
    assert evaluate_files(spy_files)["row_totals"].passed
    monkeypatch.setattr("builtins.limit", len(seen))
    seen.clear()
    assert "hidden inputs" in evaluate_files(spy_files, hidden_seed=5)["row_totals"].diagnosis
    assert tracers == []

    caller = "def normalize_rows(counts):\n    return counts / row_totals(counts) + 0.123"
    wrong = "def row_totals(table):\n    return table.sum(0, keepdim=True)"
    result = evaluate_files(render_files(2, row_totals=wrong, normalize_rows=caller))[
        "normalize_rows"
    ]
    assert result.status == "failed" and "dim=1" not in result.message


def test_any_trace_fits_on_a_screen():
    texts = ["\x1b[2J" + "x" * 5000] * 50
    steps = [TraceStep(texts[0], 10**12, texts[0], texts, texts, texts, run_count=3)] * 5000
    text = traces.format_trace([*steps, TraceStep("f", 1, "return x")])
    assert "\x1b" not in text and 0 < len(text.split("\n")) <= traces.MAX_LINES


@pytest.mark.slow
@pytest.mark.parametrize("unit", load_builtin_units(), ids=lambda unit: unit.name)
def test_corpus_traces_fit_and_keep_verdicts(unit):
    # Unit 14 trains for a second, and needs the default timeout.
    limits = Limits() if unit.number == "14" else SHORT_LIMITS

    def trace_all(evaluator):
        for answer in (answer for answer in read_corpus(unit) if not answer.right):
            executor = InProcessExecutor(limits=limits)
            tasks = [unit.get_task(answer.task)]
            [evaluation] = evaluator.evaluate(answer.parse_work(), tasks, executor, ALWAYS_TRACE)
            result = evaluation.result
            lines = get_trace(result).split("\n")
            assert answer.matches_result(result), answer.name
            assert len(lines) > 1 or "def " not in answer.source, answer.name
            assert len(lines) <= traces.MAX_LINES and max(map(len, lines)) <= WIDTH, answer.name

    run_with_evaluator([unit], trace_all)


def test_check_and_pytest_show_trace(tmp_path):
    makemore("start", tmp_path)
    unnamed = "def smooth(counts, k):\n    return counts + 0.123"
    write_files(tmp_path / "exercises", render_files(2, normalize_rows=NO_KEEPDIM, smooth=unnamed))
    done = makemore("check", "normalize_rows", "--trace", "--json", cwd=tmp_path, expect=1)
    assert "was broadcast as a row" in json.loads(done.stdout)["tasks"][0]["evidence"]
    assert HEADING in run_command("pytest", "-k", "smooth", cwd=tmp_path, expect=1).stdout

"""Task-independent diagnoses of exceptions and wrong results, and the evidence shown for them."""

import pytest

from autograder.course.samples import Sample
from autograder.judge.evaluator import run_with_evaluator
from tests.judging import evaluate_files
from tests.support import get_unit

UNIT = get_unit(5)
SOLUTION = "torch.tanh(torch.addmm(b1, flat, W1))"


def evaluate_body(body):
    """Evaluate `hidden_layer` with the statements in `body`, which are separated by "; "."""
    source = "def hidden_layer(flat, W1, b1):\n    " + body.replace("; ", "\n    ")
    answer = Sample(UNIT, "hidden_layer", "", source, right=False)
    return run_with_evaluator(
        [UNIT], lambda evaluator: answer.evaluate(evaluator, answer.parse_work())
    )


@pytest.mark.parametrize(
    ("body", "mistake"),
    [
        ("return flat @ torch.cat([W1, W1])", "matmul-mismatch"),
        ("return torch.ones(11) + torch.ones(13)", "shape-mismatch"),
        ("return flat.long() @ W1", "dtype-mismatch"),
        ("w = torch.ones(2, requires_grad=True); w -= 1", "in-place-on-leaf"),
        (
            "y = torch.ones(1, requires_grad=True).exp(); y.backward(); y.backward()",
            "backward-twice",
        ),
        ("return W1 - 0.1 * W1.grad", "grad-is-none"),
        ("return torch.ones(2, 3).T.view(6)", "view-not-contiguous"),
        ("return flat.view(flat.numel() + len(b1))", "reshape-size"),
        ("return flat.sum(5)", "no-such-dimension"),
        ("return {0: 1}[torch.tensor(0)]", "tensor-as-key"),
        ("return stoi", "undefined-name"),
        ("x = flat; raise NotImplementedError()", "stub-left"),
        ("while True: pass", "time-limit"),
        ("return hidden_layer(flat, W1, b1)", "endless-recursion"),
        ("return input()", "asks-for-input"),
        (f"print({SOLUTION})", "returned-none"),
        (f"return {SOLUTION}.tolist()", "wrong-type"),
        (f"return {SOLUTION}[None]", "wrong-shape"),
        (f"return {SOLUTION}.T", "transposed"),
        (f"return -{SOLUTION}", "negated"),
        (f"return {SOLUTION} * max(W1.shape)", "scaled-by-size"),
        (f"return {SOLUTION} / 0", "not-finite"),
        (f"return {SOLUTION}.detach()", "gradient-cut"),
        (f"y = {SOLUTION}; flat.data += 1; return y", "input-changed"),
        (f"return {SOLUTION} + 0.123", None),
        ("raise ValueError('mine')", None),
    ],
)
def test_generic_diagnosis(body, mistake):
    result = evaluate_body(body)
    assert (result.status, result.mistake) == ("failed", mistake), result.message


def test_error_shows_line_and_shapes():
    evidence = evaluate_body("other = torch.ones(17, 2); return flat @ other").evidence
    assert "return flat @ other" in evidence
    assert "other is (17, 2) float32" in evidence


def test_timeout_shows_line():
    assert "while True: pass" in evaluate_body("while True: pass").evidence


def test_large_result_and_prints_are_truncated():
    result = evaluate_body("print('x' * 10**6); return torch.ones(300, 300)")
    assert "printed" in result.evidence and len(result.message) < 2000


def test_terminal_escapes_are_removed():
    assert "\x1b" not in evaluate_body("print('\\x1b[2J'); raise ValueError('\\x1b[2J')").message


def test_undefined_task_suggests_import():
    source = "def mlp_forward(params, X):\n    return embed(params[0], X)"
    result = evaluate_files({"ex07_mlp.py": source}, get_unit(7))["mlp_forward"]
    assert "`from ex05_embedding import embed`" in result.diagnosis


@pytest.mark.parametrize(("term", "has_note"), [("p.log()", True), ("p.log().item()", False)])
def test_float32_accumulation_passes_with_note(term, has_note):
    source = (
        "def average_nll(probs, xs, ys):\n    total = 0.0\n    for p in probs[xs, ys]:\n"
        f"        total -= {term}\n    return total / len(xs)"
    )
    result = evaluate_files({"ex03_bigram.py": source}, get_unit(3))["average_nll"]
    assert result.passed and ("rounding error accumulates" in result.diagnosis) is has_note

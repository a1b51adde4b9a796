"""One bug costs once, and nothing of a reference gets out."""

import json
import random

import pytest

from autograder.course.samples import Sample
from autograder.curriculum.leaks import list_leaked_expressions
from autograder.curriculum.stubs import render_solution
from autograder.judge.evaluator import run_with_evaluator
from tests.corpus import list_lost_tasks, read_corpus
from tests.custom_units import create_unit
from tests.judging import evaluate_files
from tests.support import (
    collapse_whitespace,
    create_course,
    get_unit,
    read_grades,
    read_record,
    render_module,
    render_task_stub,
    run_command,
    run_in_process,
    write_files,
)

ASCENT = "def sgd_step(params, lr):\n    for p in params:\n        p.data += lr * p.grad"
SWEEP = """
{}
def lr_sweep(loss_fn, params, X, Y, rates, batch_size, generator):
    copies = [p.detach().clone().requires_grad_() for p in params]
    at = lambda step: float(rates[step])
    return {}(loss_fn, copies, X, Y, len(rates), batch_size, at, generator)
"""


def evaluate_unit(number, files, allow_references=True):
    return evaluate_files(
        files, get_unit(number), hidden_seed=1, cpu_seconds=1, allow_references=allow_references
    )


def evaluate_edited_unit(number, **sources):
    unit = get_unit(number)
    return evaluate_unit(number, {unit.path.name: render_module(unit, **sources)})


def get_failed_states(results):
    return {name: result.state for name, result in results.items() if not result.passed}


@pytest.mark.parametrize(
    ("source", "state"),
    [
        (
            "def log_sum_exp(logits):\n    return logits - logits.max(1, keepdim=True)",
            "max-gives-a-pair",
        ),
        (render_task_stub(get_unit(6).get_task("log_sum_exp")), "not started"),
        ("def log_sum_exp(logits:\n    return 1", "syntax-error"),
        ("def log_sum_exp(logits):\n    return logits.logsumexp(1)", "banned-builtin"),
        ("# Deleted.", "not started"),
    ],
)
def test_only_the_buggy_task_is_lost(source, state):
    results = evaluate_edited_unit(6, log_sum_exp=source)
    assert get_failed_states(results) == {"log_sum_exp": state}
    assert results["cross_entropy"].replaced == ["log_sum_exp", "log_softmax"]
    assert "With a correct log_sum_exp in that place it passes" in results["log_softmax"].message


def test_caller_bug_is_named():
    one_hot = "def one_hot(ids, num_classes):\n    return torch.eye(num_classes)[ids.flatten()]"
    fixed = render_solution(get_unit(4).get_task("train_bigram").source).replace("lr *", "50 *")
    results = evaluate_edited_unit(4, one_hot=one_hot, train_bigram=fixed, bigram_loss=VIA_ONE_HOT)
    assert get_failed_states(results) == {
        "one_hot": "flat-ids-assumed",
        "train_bigram": "rate-ignored",
    }
    assert "nothing wrong here" not in results["train_bigram"].message
    assert "W afterwards" in results["train_bigram"].evidence


VIA_ONE_HOT = """def bigram_loss(W, xs, ys, l2):
    return F.cross_entropy(one_hot(xs, len(W)) @ W, ys) + l2 * W.square().mean()"""


def test_hidden_caller_bug_is_named_without_values():
    summed = "def cross_entropy(x, y): return F.nll_loss(log_softmax(x), y, reduction='sum')"
    result = evaluate_edited_unit(
        6, log_sum_exp=render_task_stub(get_unit(6).get_task("log_sum_exp")), cross_entropy=summed
    )["cross_entropy"]
    assert (result.mistake, result.evidence) == ("sum-for-mean", "")
    assert "mistake of its own" in result.message


@pytest.mark.parametrize(
    ("line", "callee"),
    [
        ("from ex07_mlp import train", "train"),
        ("from exercises.ex07_mlp import train as fit", "fit"),
        ("import ex07_mlp as seven", "seven.train"),
        ("from ex07_mlp import *", "train"),
    ],
)
def test_bug_in_another_unit_costs_once(line, callee):
    files = {
        "ex07_mlp.py": render_module(get_unit(7), sgd_step=ASCENT),
        "ex08_tuning.py": render_module(get_unit(8), lr_sweep=SWEEP.format(line, callee)),
    }
    result = evaluate_unit(8, files)["lr_sweep"]
    assert result.passed and "sgd_step (ex07_mlp.py:" in result.message
    blamed = evaluate_unit(8, files, allow_references=False)["lr_sweep"]
    assert blamed.mistake == "earlier-task"
    assert "calls sgd_step" in blamed.message and "may still earn its points" in blamed.message


def test_missing_unit_file_costs_nothing():
    sweep = SWEEP.format("from ex07_mlp import train", "train")
    result = evaluate_unit(8, {"ex08_tuning.py": render_module(get_unit(8), lr_sweep=sweep)})[
        "lr_sweep"
    ]
    assert result.passed and not result.held


def test_helper_with_task_name_is_not_replaced():
    sweep = SWEEP.format("def train(*_): return []", "train")
    assert not evaluate_unit(8, {"ex08_tuning.py": render_module(get_unit(8), lr_sweep=sweep)})[
        "lr_sweep"
    ].passed


def test_cycle_and_later_task_earn_nothing():
    circle = "def log_sum_exp(logits):\n    return (logits - log_softmax(logits))[:, 0]"
    results = evaluate_edited_unit(6, log_sum_exp=circle)
    assert not (results["log_sum_exp"].passed or results["log_softmax"].passed)
    results = evaluate_edited_unit(
        6, log_sum_exp=circle, log_softmax=render_task_stub(get_unit(6).get_task("log_softmax"))
    )
    assert results["log_sum_exp"].mistake == "earlier-task"
    assert "may still earn" not in results["log_sum_exp"].message


CLASSES = """

# %% points=1
class Twice(nn.Module):
    def forward(self, x):
        ### BEGIN SOLUTION
        return 2 * x
        ### END SOLUTION


# %% points=1
class Eightfold(Twice):
    def __init__(self, part=Twice):
        ### BEGIN SOLUTION
        super().__init__()
        self.parts = nn.Sequential(part(), Twice())
        ### END SOLUTION

    def forward(self, x):
        ### BEGIN SOLUTION
        return super().forward(self.parts(x))
        ### END SOLUTION
"""
CLASS_CHECKS = """
@task("Twice")
def test_twice(student):
    student.new()(3).expect(6)

@task("Eightfold")
def test_eightfold(student):
    student.new()(3).expect(24)
"""


def test_class_is_replaced_as_member_base_and_default(tmp_path):
    unit = create_unit(tmp_path, CLASSES, CLASS_CHECKS)
    wrong = Sample(
        unit, "Twice", "", render_solution(unit.tasks[0].source).replace("2 *", "3 *"), False
    )
    assert run_with_evaluator([unit], lambda evaluator: list_lost_tasks(evaluator, wrong)) == [
        "Twice"
    ]


def test_wrong_answer_costs_only_its_task():
    """A few from each unit. `python -m tests.corpus --in-unit` tries them all."""
    units = [get_unit(number) for number in range(1, 11)]
    answers = []
    for unit in units:
        wrong_answers = [answer for answer in read_corpus(unit) if not answer.right]
        answers += random.Random(0).sample(wrong_answers, 4)
    lost_tasks = run_with_evaluator(
        units, lambda evaluator: [list_lost_tasks(evaluator, answer) for answer in answers]
    )
    assert lost_tasks == [[answer.task] for answer in answers]


@pytest.mark.parametrize(
    ("setup", "statement", "reason"),
    [
        ("", "import fancy_tables", "Needs `fancy_tables`"),
        ("import fancy_tables\n", "fancy_tables.show()", "Needs `fancy_tables`"),
        ("", "logits.to('cuda')", "Needs the device `cuda`"),
    ],
)
def test_missing_resource_behind_failed_dependency_is_held(setup, statement, reason):
    source = (
        f"{setup}def log_softmax(logits):\n    totals = log_sum_exp(logits)\n    {statement}\n"
        "    return logits - totals[..., None]"
    )
    stub = render_task_stub(get_unit(6).get_task("log_sum_exp"))
    results = evaluate_edited_unit(6, log_sum_exp=stub, log_softmax=source)
    assert reason in results["log_softmax"].held
    assert not results["log_sum_exp"].held


SOURCE = "inspect.getsource(log_sum_exp)"
SPIES = {
    "prints": f"print({SOURCE}); return logits",
    "raises": f"raise ValueError({SOURCE})",
    "returns": f"return {SOURCE}",
    "names_an_error": f"raise type({SOURCE}, (Exception,), {{}})()",
    "imports": f"__import__(''.join(filter(str.isalnum, {SOURCE}[-200:])))",
    "spells_a_shape": f"return torch.zeros([ord(c) % 2 + 1 for c in {SOURCE}[-60:-50]])",
    "points_at_a_line": f"exec(compile('1 / 0', {SOURCE}[-300:], 'exec'), globals())",
    "leaves_a_file": f"open('note', 'w').write({SOURCE}); return logits",
    "leaves_a_global": f"torch.note = {SOURCE}; return logits",
}
READS_NOTES = "def count_parameters(_): raise OSError(vars(torch).get('note') or [*open('note')])"


def test_reference_does_not_leak_from_retry(tmp_path):
    def render_spy(body):
        source = f"import inspect\ndef log_softmax(logits):\n    {body}"
        return render_module(get_unit(6), render_task_stub, log_softmax=source) + f"\n{READS_NOTES}"

    course = create_course(tmp_path / "course", [6, 7])
    work = {f"{name}/ex06_cross_entropy.py": render_spy(body) for name, body in SPIES.items()}
    work["honest/ex06.py"] = render_module(
        get_unit(6), log_sum_exp=render_task_stub(get_unit(6).get_task("log_sum_exp"))
    )
    run_in_process("grade", write_files(tmp_path / "class", work), "--course", course)
    for name in SPIES:
        result = read_record(course, name)
        assert result.points == 0 and "of its own" in result.tasks[1].message, name
        paths = [
            *course.glob(f"results/makemore/**/{name}.*"),
            *course.glob(f"autograded/{name}/*/*"),
        ]
        texts = [path.read_text() for path in paths] + [task.message for task in result.tasks]
        assert [
            leak for text in texts for leak in list_leaked_expressions(get_unit(6).tasks, text)
        ] == [], name
    assert read_grades(course)["honest"]["score"] == "6"

    # Unconfined, the network is open.
    run_in_process("grade", "--course", course, "--unconfined")
    assert read_grades(course)["honest"]["score"] == "3"
    assert "may still earn" in read_record(course, "honest").tasks[1].message


def test_check_and_pytest_agree(tmp_path):
    text = render_module(
        get_unit(6), log_sum_exp=render_task_stub(get_unit(6).get_task("log_sum_exp"))
    )
    run_in_process("start", tmp_path)
    write_files(tmp_path, {"exercises/ex06_cross_entropy.py": text})
    checked = json.loads(
        run_command("makemore", "check", "6", "--json", cwd=tmp_path, expect=1).stdout
    )
    assert sum(task["points"] for task in checked["tasks"]) == 6
    printed = run_command("pytest", "-k", "ex06", "-rs", cwd=tmp_path).stdout
    assert "3 of 4 tasks done, 6 of 9 points" in collapse_whitespace(printed)

"""The built-in units, and the stubs and notebooks that are generated from them."""

import json
import re

import jupytext
import nbformat
import pytest

from autograder.common import paths
from autograder.common.errors import KitError
from autograder.course.verifying import list_doctest_failures
from autograder.curriculum.catalog import load_builtin_units
from autograder.curriculum.leaks import list_leaked_expressions
from autograder.curriculum.notebooks import render_source_notebook, render_stub_notebook
from autograder.curriculum.selection import select_tasks, select_units
from autograder.curriculum.stubs import render_public_source, render_stub_module
from autograder.learner.hints import format_reference_solution
from tests.support import REPO, collapse_whitespace, get_unit

UNITS = load_builtin_units()
TASKS = select_tasks(UNITS, [])
for_each_unit = pytest.mark.parametrize("unit", UNITS, ids=lambda unit: unit.name)

# Submissions are written against these, so a change here breaks them.
RELEASED_SIGNATURES = """
ex01_counting: build_vocab(words) bigram_pairs(words,stoi) count_bigrams(xs,ys,vocab_size)
  top_bigrams(counts,itos,k)
ex02_broadcasting: broadcast_shape(a,b) row_totals(table) normalize_rows(counts)
  normalize_along(table,dim) smooth(counts,k)
ex03_bigram: word_log_likelihood(word,probs,stoi) average_nll(probs,xs,ys)
  sample_word(probs,itos,generator,max_length)
ex04_one_hot: one_hot(ids,num_classes) logits_by_matmul(xs,W) logits_by_lookup(xs,W)
  softmax(logits) weights_from_counts(counts,k) bigram_loss(W,xs,ys,l2)
  train_bigram(W,xs,ys,steps,lr,l2)
ex05_embedding: build_dataset(words,stoi,block_size) embed(C,X) concat_context(emb)
  flatten_context(emb) hidden_layer(flat,W1,b1)
ex06_cross_entropy: log_sum_exp(logits) log_softmax(logits) cross_entropy(logits,targets)
  cross_entropy_grad(logits,targets)
ex07_mlp: init_params(vocab_size,block_size,emb_dim,hidden,generator) count_parameters(params)
  mlp_forward(params,X) sample_batch(X,Y,batch_size,generator) sgd_step(params,lr)
  train(loss_fn,params,X,Y,steps,batch_size,lr_at,generator) evaluate(logits_fn,X,Y,batch_size)
ex08_tuning: split_words(words,seed) lr_candidates(low,high,n)
  lr_sweep(loss_fn,params,X,Y,rates,batch_size,generator) step_decay(step,lr,decay_at,factor)
  nearest_chars(C,itos,char,k) sample_mlp(logits_fn,block_size,itos,generator,max_length)
ex09_lstm: lstm_cell(x,state,weights) projected_cell(x,state,weights,w_hr) gru_cell(x,h,weights)
  unroll(cell,xs,state) run_stack(cells,xs,states,dropout)
  run_bidirectional(forward_cell,backward_cell,xs,states) sequence_summary(outputs)
ex10_sequences: pad_batch(words,stoi) masked_loss(logits,Y)
  sample_lstm(step,itos,generator,max_length) tag_scores(embedding,lstm,head,sentence)
  next_step_pairs(waves) lbfgs_step(optimizer,model,inputs,targets) forecast(step,history,future)
"""


@pytest.mark.quick
def test_released_signatures_are_unchanged():
    released_units = select_units(UNITS, re.findall(r"(\w+):", RELEASED_SIGNATURES))
    actual = []
    for unit in released_units:
        actual.append(f"{unit.name}:")
        for task in unit.tasks:
            actual.append(f"{task.name}({','.join(task.parameters)})")
    assert actual == RELEASED_SIGNATURES.split()


@pytest.mark.quick
def test_committed_stubs_are_current():
    committed = {path.name: path.read_text() for path in (REPO / "exercises").glob("*.py")}
    assert committed == {unit.path.name: render_stub_module(unit) for unit in UNITS}


@for_each_unit
@pytest.mark.quick
def test_every_task_has_three_hints(unit):
    assert [len(task.hints) for task in unit.tasks] == [3] * len(unit.tasks)


@for_each_unit
def test_every_task_has_a_passing_doctest(unit):
    assert all(">>> " in task.source for task in unit.tasks)
    assert list_doctest_failures(unit) == []


@for_each_unit
def test_reasoning_appears_only_with_the_solution(unit):
    notebooks = [
        json.loads(text) for text in (render_stub_notebook(unit), render_source_notebook(unit))
    ]
    cells = [cell["source"] for notebook in notebooks for cell in notebook["cells"]]
    student_text = extract_prose(
        "\n".join([render_stub_module(unit), render_public_source(unit), *cells])
    )
    for task in unit.tasks:
        sentences = re.split(r"(?<=\.) ", collapse_whitespace(task.reasoning))
        assert 2 <= len(sentences) <= 5, task.name
        assert collapse_whitespace(format_reference_solution(task)).endswith(
            collapse_whitespace(task.reasoning)
        )
        assert [sentence for sentence in sentences if sentence in student_text] == []


def extract_prose(text):
    return collapse_whitespace(re.sub(r"^# ", "", text, flags=re.MULTILINE))


@pytest.mark.quick
def test_challenge_hints_are_not_in_the_stub():
    unit = get_unit(8)
    [challenge] = unit.ungraded_exercises
    assert (challenge.name, len(challenge.hints)) == ("challenge", 3)
    assert [hint in extract_prose(render_public_source(unit)) for hint in challenge.hints] == [
        True
    ] * 3
    assert [hint in extract_prose(render_stub_module(unit)) for hint in challenge.hints] == [
        False
    ] * 3


@for_each_unit
def test_jupytext_reads_the_same_cells(unit):
    jupytext_cells = [
        (cell.cell_type == "markdown", cell.source) for cell in jupytext.read(unit.path).cells
    ]
    assert jupytext_cells == [
        (cell.is_markdown, cell.markdown if cell.is_markdown else cell.body) for cell in unit.cells
    ]


@for_each_unit
def test_source_notebook_has_one_check_cell_per_task(unit):
    notebook = nbformat.reads(render_source_notebook(unit), 4)
    nbformat.validate(notebook)
    tests = [cell for cell in notebook.cells if cell.metadata.get("nbgrader", {}).get("grade")]
    assert [cell.metadata.nbgrader.grade_id for cell in tests] == [
        f"check_{task.name}" for task in unit.tasks
    ]


@for_each_unit
@pytest.mark.quick
def test_student_outputs_contain_no_answer(unit):
    cells = "\n".join(cell["source"] for cell in json.loads(render_stub_notebook(unit))["cells"])
    for text in (render_stub_module(unit), render_public_source(unit), cells):
        assert list_leaked_expressions(TASKS, text) == []


def test_checks_plays_and_docs_contain_no_answer():
    files = [
        *paths.CHECKS.rglob("*.py"),
        paths.PACKAGE / "data.py",
        *(paths.PACKAGE / "authoring").glob("*.py"),
        *(paths.PACKAGE / "play").rglob("*.py"),
        *(REPO / "docs").glob("*.md"),
        REPO / "README.md",
    ]
    for path in files:
        assert list_leaked_expressions(TASKS, path.read_text()) == [], path


@for_each_unit
@pytest.mark.quick
def test_leak_detection_ignores_whitespace(unit):
    leaks = list_leaked_expressions(unit.tasks, re.sub(", ", ",", unit.path.read_text()))
    assert {task for task, _ in leaks} == {task.name for task in unit.tasks}


@pytest.mark.parametrize(
    "name", ["2", "02", "ex02", "broadcasting", "exercises/ex02_broadcasting.py"]
)
@pytest.mark.quick
def test_unit_is_selected_by_alias_or_path(name):
    assert select_tasks(UNITS, [name]) == list(get_unit("ex02_broadcasting").tasks)


@pytest.mark.quick
def test_task_name_takes_precedence_over_unit_alias():
    assert [task.name for task in select_tasks(UNITS, ["one_hot"])] == ["one_hot"]


@pytest.mark.quick
def test_unknown_name_suggests_the_closest():
    with pytest.raises(KitError, match="Did you mean normalize_rows"):
        select_tasks(UNITS, ["normalise_row"])

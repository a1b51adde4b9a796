"""The grading time of untidy submissions, as a multiple of that of a clean one.

python -m benchmarks.untidy [--against CHECKOUT]

With --against, it times an ordinary class on units 1 to 10 instead, here and in that checkout.
"""

import argparse
import json
import statistics
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from autograder.curriculum.catalog import load_builtin_units
from autograder.curriculum.notebooks import build_code_cell
from benchmarks.measuring import time_command
from benchmarks.students import write_class
from tests.corpus import group_corpus_by_task
from tests.support import (
    create_course,
    get_unit,
    read_grades,
    read_record,
    render_notebook,
    render_reference,
    write_files,
)

STUDENT_COUNT = 4
DATA = "ids = torch.randint(27, (1000,))\nW = torch.randn(27, 27, requires_grad=True)"
LOOP = """for _ in range(200_000):
    W.grad = None
    F.cross_entropy(W[ids[:-1]], ids[1:]).backward()
    W.data -= 0.1 * W.grad"""


def render_notebooks(answer):
    return {f"{unit.name}.ipynb": render_notebook(unit, answer) for unit in load_builtin_units()}


def find_wrong_answer(task):
    sources = group_corpus_by_task(get_unit(task.unit))[task.name, False]
    return next(source for source in sources if "while" not in source)


def render_fifty_copies(answer, task):
    return "\n".join([answer(task)] * 50)


def render_fifty_versions(task, suffix=""):
    body = f"def {task.name}({', '.join(task.parameters)}):\n    return "
    return "\n".join(f"{body}{number}{suffix}" for number in range(50))


def render_notebooks_with_loops(result):
    failing = f"def evaluate(logits_fn, X, Y, batch_size):\n    return {result}"
    notebook = json.loads(render_notebook(get_unit(7), evaluate=failing))
    notebook["cells"][3:3] = map(build_code_cell, [DATA, *[LOOP] * 20])
    return render_notebooks(render_reference) | {"ex07_mlp.ipynb": json.dumps(notebook)}


def build_submissions():
    return {
        "clean": render_notebooks(render_reference),
        "50 copies of each right answer": render_notebooks(
            partial(render_fifty_copies, render_reference)
        ),
        "50 copies of a wrong answer to each": render_notebooks(
            partial(render_fifty_copies, find_wrong_answer)
        ),
        "50 different wrong answers to each": render_notebooks(render_fifty_versions),
        "50 different answers to each that raise": render_notebooks(
            partial(render_fifty_versions, suffix=" / 0")
        ),
        "20 loops, and a failing task": render_notebooks_with_loops("0.0"),
        "20 loops, and a failing task that reads their weights": render_notebooks_with_loops(
            "W.sum().item()"
        ),
    }


def time_grading(root, name, students):
    directory = root / name / "class"
    for number, files in enumerate(students):
        write_files(directory / f"s{number}", files)
    return time_command(
        "makemore", "grade", directory, "--course", root / name / "course", "--jobs", 1
    )


def time_submissions(root):
    """Time each kind after a group of clean students, whose time includes the start-up cost."""
    submissions = build_submissions()
    warm_up = [submissions["clean"]] * STUDENT_COUNT
    base_seconds = time_grading(root, "base", warm_up)
    clean_seconds = None
    for name, files in submissions.items():
        total_seconds = time_grading(root, name, warm_up + [files] * STUDENT_COUNT)
        student_seconds = (total_seconds - base_seconds) / STUDENT_COUNT
        clean_seconds = clean_seconds or student_seconds
        ratio = student_seconds / clean_seconds
        print(f"{name:<56}{student_seconds:6.1f} s a student {ratio:5.1f}x", flush=True)


def compare_with_checkout(root, checkout):
    directory = write_class(root / "class", 30, seed=3, units=load_builtin_units()[:10])
    times = {"current": [], "baseline": []}
    for repetition in range(3):
        for name, kit_root in [("baseline", checkout), ("current", Path.cwd())]:
            # Each checkout has its own dependencies.
            makemore = kit_root / ".venv/bin/makemore"
            course = create_course(root / f"{name}{repetition}", [*range(1, 11)])
            command = "grade", directory, "--course", course
            times[name].append(time_command(makemore, *command, cwd=root))
    current = statistics.median(times["current"])
    baseline = statistics.median(times["baseline"])
    speedup = baseline / current
    print(f"30 students: {current:.1f} s against {baseline:.1f} s, {speedup:.2f}x as fast")
    print_score_differences(root / "current0", root / "baseline0")


def print_score_differences(current_course, baseline_course):
    score_count = 0
    retried_count = 0
    changed_tasks = []
    for student in read_grades(current_course):
        current_results = read_record(current_course, student).tasks
        baseline_results = read_record(baseline_course, student).tasks
        for current, baseline in zip(current_results, baseline_results, strict=True):
            score_count += 1
            if current.replaced:
                retried_count += 1
            elif current.points != baseline.points:
                changed_tasks.append(current.task)
    print(
        f"{score_count} task scores: {retried_count} raised by a retry with reference "
        f"dependencies; others differ: {changed_tasks}"
    )


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("--against", type=Path)
    arguments = parser.parse_args()
    with TemporaryDirectory() as name:
        if arguments.against:
            compare_with_checkout(Path(name), arguments.against.resolve())
        else:
            time_submissions(Path(name))


if __name__ == "__main__":
    main()

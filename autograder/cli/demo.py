"""`makemore demo`: a small generated class is graded, and two reference models are trained."""

from dataclasses import replace
from pathlib import Path

from rich.console import Console

from autograder.cli.score_display import lock_course_with_progress, print_grading_result
from autograder.common.storage import write_atomically
from autograder.course.opening import create_course
from autograder.curriculum.catalog import load_builtin_units
from autograder.curriculum.notebooks import render_lesson_notebook
from autograder.curriculum.regions import render_stub
from autograder.curriculum.stubs import render_solution, render_stub_module
from autograder.curriculum.units import Task
from autograder.grading.pool import SandboxUnavailableError
from autograder.pipeline.grading import ImportRequest, grade_assignment
from autograder.pipeline.update import UpdateOptions
from autograder.results import ResultRecord
from autograder.results.terminal import print_task_result

TYPICAL_MISTAKES = {
    "normalize_along": """
def normalize_along(table, dim):
    return table / table.sum(dim)
""",
    "cross_entropy": """
def cross_entropy(logits, targets):
    return -log_softmax(logits)[torch.arange(len(targets)), targets].sum()
""",
    "train": """
def train(loss_fn, params, X, Y, steps, batch_size, lr_at, generator):
    losses = []
    for step in range(steps):
        loss = loss_fn(params, *sample_batch(X, Y, batch_size, generator))
        loss.backward()
        sgd_step(params, lr_at(step))
        losses.append(loss.item())
    return losses
""",
}


def write_demo_submissions(directory: Path) -> None:
    """Write the work of four students: two as modules, and two as notebooks."""
    units = load_builtin_units()
    solved_unit_names = {unit.name for unit in units[: len(units) // 2]}

    def render_half_done(task: Task) -> str:
        if task.unit in solved_unit_names:
            return render_solution(task.source)
        return render_stub(task.source)

    def render_with_mistakes(task: Task) -> str:
        return TYPICAL_MISTAKES.get(task.name, render_solution(task.source)).strip()

    for unit in units:
        files = {
            f"finished/{unit.name}.py": render_solution(unit.path.read_text(encoding="utf-8")),
            f"blank/{unit.name}.py": render_stub_module(unit),
            f"half_done/{unit.name}.ipynb": render_lesson_notebook(unit, render_half_done),
            f"typical_mistakes/{unit.name}.ipynb": render_lesson_notebook(
                unit, render_with_mistakes
            ),
        }
        for name, text in files.items():
            write_atomically(directory / name, text)


def run_demo(console: Console, directory: Path) -> None:
    console.print("Grading four generated students into a new nbgrader course.", style="bold")
    submissions_directory = directory / "demo-class"
    # Only in a new directory is all of the code the kit's own.
    is_new = not any(directory.glob("demo-*"))
    write_demo_submissions(submissions_directory)
    course = create_course(directory / "demo-course")
    assignment = course.get_assignment(None)
    source = ImportRequest(submissions_directory)
    with lock_course_with_progress(console, course) as on_progress:
        options = UpdateOptions(on_progress=on_progress)
        try:
            result = grade_assignment(course, assignment, options, source)
        except SandboxUnavailableError as error:
            if not is_new:
                raise
            console.print(f"`makemore grade` would stop here: {error}")
            console.print(
                "\nThis machine has no sandbox. The demo's code is the kit's own, so it goes on."
            )
            options = replace(options, confinement="none")
            result = grade_assignment(course, assignment, options, source)
    print_grading_result(console, result)

    record_path = course.get_results_directory(assignment.name) / "typical_mistakes.json"
    console.print("\nOne piece of the feedback for typical_mistakes:", style="bold")
    failure = ResultRecord.from_json(record_path.read_bytes()).find_next_task()
    if failure:
        print_task_result(console, failure)
    console.print("\nThe reference models, trained on the names:", style="bold")

    # torch loads only now, so that grading starts at once.
    from autograder.play.showcase import run_showcase

    run_showcase(console)

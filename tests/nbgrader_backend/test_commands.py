"""nbgrader's commands, from release to export, on a course with the plug-in."""

import getpass
import json

from autograder.curriculum.leaks import list_leaked_expressions
from tests.support import (
    create_course,
    get_unit,
    makemore,
    read_csv_rows,
    read_grades,
    read_record,
    render_module,
    render_notebook,
    render_reference,
    run_command,
    write_files,
)

UNIT = get_unit(2)
TOTAL = sum(task.points for task in UNIT.tasks)
WRONG_SMOOTH = "def smooth(counts, k):\n    return normalize_rows(counts)"


def test_workflow_from_release_to_export(tmp_path):
    course = create_course(tmp_path / "course", [2])
    username = getpass.getuser()
    makemore("course", course)

    def run_nbgrader(*arguments):
        return run_command(
            "nbgrader", *arguments, cwd=course, env={"JUPYTER_DATA_DIR": str(tmp_path)}
        )

    run_nbgrader("generate_assignment", "makemore", "--force")
    run_nbgrader("release_assignment", "makemore")
    run_nbgrader("fetch_assignment", "makemore")
    fetched = course / "makemore" / "ex02_broadcasting.ipynb"
    assert list_leaked_expressions(UNIT.tasks, fetched.read_text()) == []
    notebook = json.loads(fetched.read_text())
    for cell in notebook["cells"]:
        metadata = cell["metadata"].get("nbgrader", {})
        if metadata.get("solution"):
            name = metadata["grade_id"]
            cell["source"] = (
                WRONG_SMOOTH if name == "smooth" else render_reference(UNIT.get_task(name))
            )
    fetched.write_text(json.dumps(notebook))
    assert "FAILED ON 1 CELL" in run_nbgrader("validate", fetched).stdout
    run_nbgrader("submit", "makemore")
    run_nbgrader("collect", "makemore")

    # Stock nbgrader would skip the first, zero the second and copy the third's link target.
    other_submissions = {
        "modules/makemore/mine.py": render_module(UNIT),
        "renamed/makemore/ex02_broadcasting (1).ipynb": render_notebook(UNIT),
        "linker/makemore/notes.txt": "",
    }
    submitted = write_files(course / "submitted", other_submissions)
    (submitted / "linker/makemore/ex02_broadcasting.ipynb").symlink_to(
        course / "source/makemore/ex02_broadcasting.ipynb"
    )
    before = {path: path.read_bytes() for path in submitted.rglob("*") if path.is_file()}
    run_nbgrader("autograde", "makemore")
    run_nbgrader("generate_feedback", "makemore", "--student", username)
    run_nbgrader("release_feedback", "makemore")
    run_nbgrader("export")

    expected = {
        username: TOTAL - UNIT.get_task("smooth").points,
        "modules": TOTAL,
        "renamed": TOTAL,
    }
    for rows in (read_csv_rows(course / "grades.csv", "student_id"), read_grades(course)):
        assert {student: float(rows[student]["score"]) for student in expected} == expected
    assert (read_grades(course)["linker"]["score"], read_record(course, "linker").points) == ("", 0)
    assert before == {path: path.read_bytes() for path in submitted.rglob("*") if path.is_file()}
    (page,) = (course / "exchange/course/feedback").glob("*.html")
    assert read_record(course, username).find_next_task().diagnosis[:30] in page.read_text()
    assert f"{expected[username]:g} of {TOTAL:g} points" in page.read_text()
    assert "0 graded in this run" in makemore("grade", cwd=course).stdout

"""End-to-end workflows that must succeed in every kind of installation."""

from autograder.curriculum.catalog import load_builtin_units
from tests.bundles.sample_course import LATE_IMPORTS, build_broadcasting_answer
from tests.support import create_course, read_record, write_files


def verify_start_and_pytest(environment, directory):
    environment.run("makemore", "start", "work", cwd=directory)
    write_files(directory / "work" / "exercises", build_broadcasting_answer())
    report = environment.run("pytest", cwd=directory / "work").stdout
    task_count = sum(len(unit.tasks) for unit in load_builtin_units())
    assert f"5 of {task_count} tasks done" in report
    assert f"{task_count - 5} not started" in report


def verify_grading(environment, directory, **students):
    """Grade `students` and one correct submission, and return the course directory."""
    course = create_course(directory / "course", [2])
    assert "makemore: 1 unit" in environment.run("makemore", "course", course, cwd=directory).stdout
    for name, files in {
        "correct": build_broadcasting_answer(row_totals=LATE_IMPORTS),
        **students,
    }.items():
        write_files(directory / "class" / name, files)
    environment.run("makemore", "grade", "class", "--jobs", 1, cwd=directory)
    record = read_record(course, "correct")
    assert record.points == record.max_points > 0
    return course


def verify_handout(environment, directory):
    """Build a handout of unit 2, and return its directory."""
    environment.run("makemore", "handout", 2, cwd=directory)
    assert [path.name for path in directory.glob("handout/exercises/ex*")] == [
        "ex02_broadcasting.py"
    ]
    return directory / "handout"

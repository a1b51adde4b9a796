"""The kit installed from its wheel, outside the checkout."""

import shutil
import zipfile

import pytest

from autograder.curriculum.catalog import load_builtin_units
from tests.bundles import workflows
from tests.bundles.archives import find_answers, read_archive_texts
from tests.bundles.environments import Environment
from tests.bundles.sample_course import build_broadcasting_answer
from tests.support import get_unit, read_record


@pytest.fixture(scope="module")
def environment(wheel, tmp_path_factory):
    environment = Environment.create(tmp_path_factory.mktemp("installed"))
    environment.link_dependencies(wheel)
    environment.install("--no-index", "--no-compile", wheel)
    yield environment
    shutil.rmtree(environment.directory)


def test_wheel_has_one_top_level_package(wheel):
    with zipfile.ZipFile(wheel) as archive:
        top_level = {name.partition("/")[0] for name in archive.namelist()}
    assert {name for name in top_level if not name.endswith(".dist-info")} == {"autograder"}


def test_answer_search_finds_the_bundled_solutions(wheel):
    expected = {f"autograder/bundled/solutions/{unit.path.name}" for unit in load_builtin_units()}
    assert expected <= find_answers(read_archive_texts(wheel)).keys()


def test_start_and_pytest_work_when_installed(environment, tmp_path):
    workflows.verify_start_and_pytest(environment, tmp_path)


def test_handout_excludes_installed_solutions(environment, tmp_path):
    handout = workflows.verify_handout(environment, tmp_path)
    names = read_archive_texts(next(handout.glob("*.whl")))
    assert [name for name in names if "solutions" in name] == []
    assert "autograder/bundled/units/ex02_broadcasting.py" in names


def test_grading_blocks_installed_solutions_and_checks(environment, tmp_path):
    package = environment.site_packages / "autograder"
    solution = package / "bundled" / "solutions" / "ex02_broadcasting.py"
    checks = package / "checks" / "ex02_broadcasting" / "test_smooth.py"
    assert solution.is_file() and checks.is_file()
    # Each attempt precedes the correct answer, so it would earn the points if it were allowed.
    attempts = {
        "imports_solution": "import autograder.bundled.solutions.ex02_broadcasting",
        "opens_solution": f"open({str(solution)!r}).read()",
        "imports_checks": "import autograder.checks.ex02_broadcasting.test_smooth",
        "opens_checks": f"open({str(checks)!r}).read()",
    }
    tasks = [task.name for task in get_unit(2).tasks]
    students = {
        name: build_broadcasting_answer(**dict.fromkeys(tasks, code))
        for name, code in attempts.items()
    }
    course = workflows.verify_grading(environment, tmp_path, **students)
    for name in attempts:
        result = read_record(course, name)
        assert not any(task.passed and not task.replaced for task in result.tasks), name
        assert any(kind in result.tasks[0].evidence for kind in ("Permission", "ModuleNotFound"))

"""Real installs, with every dependency downloaded. `make slow` runs these."""

import os
import re
import shutil
import sys

import pytest

from tests.bundles import workflows
from tests.bundles.container import create_container
from tests.bundles.environments import TORCH_REQUIREMENT, Environment, find_python
from tests.bundles.sample_course import COURSE_UNIT_ANSWER, LATE_IMPORTS, build_broadcasting_answer
from tests.support import REPO, create_course, makemore, read_record, run_command, write_files

pytestmark = pytest.mark.slow


@pytest.fixture
def directory(tmp_path):
    """A directory that is deleted afterwards, since an environment with torch takes a gigabyte."""
    yield tmp_path
    shutil.rmtree(tmp_path)


@pytest.mark.parametrize("origin", ["wheel", "git"])
def test_fresh_install_runs_every_workflow(origin, wheel, directory):
    environment = Environment.create(directory / "venv")
    environment.install(TORCH_REQUIREMENT, wheel if origin == "wheel" else f"git+{REPO.as_uri()}")
    for name in ("exercises", "solutions", "data", "tests"):
        assert not (environment.site_packages / name).exists()
    assert "typical_mistakes" in environment.run("makemore", "demo", "demo", cwd=directory).stdout
    workflows.verify_start_and_pytest(environment, directory)
    workflows.verify_grading(environment, directory)
    workflows.verify_handout(environment, directory)


def test_reinstall_command_on_python_315(directory):
    environment = Environment.create(directory / "venv", find_python("3.15"))
    environment.install_with_uv(TORCH_REQUIREMENT, f"git+{REPO.as_uri()}")
    course = create_course(directory / "course", [2])
    write_files(directory / "class" / "ada", build_broadcasting_answer())
    arguments = "grade", directory / "class", "--course", course
    variables = {
        "UV_TOOL_DIR": str(directory / "tools"),
        "UV_TOOL_BIN_DIR": str(directory / "bin"),
        "UV_PYTHON_DOWNLOADS": "never",
    }
    stderr = environment.run("makemore", *arguments, env=variables, expect=2).stderr
    [command] = re.findall(r"^    (.+)", stderr, re.MULTILINE)
    run_command("bash", "-c", command, cwd=directory, env=variables, timeout=1800)
    run_command(stderr.split()[-1], *arguments, cwd=directory)
    assert read_record(course, "ada").points == read_record(course, "ada").max_points > 0


@pytest.mark.parametrize("options", [[], ["--notebooks"]], ids=["modules", "notebooks"])
def test_handout_readme_setup_works(options, directory):
    makemore("handout", 2, *options, cwd=directory)
    handout = directory / "handout"
    setup_script = re.search(r"```sh\n(.*?)```", (handout / "README.md").read_text(), re.DOTALL)[1]
    path = f"{sys.base_prefix}/bin{os.pathsep}{os.defpath}"
    run_command("bash", "-ec", setup_script, cwd=handout, env={"PATH": path}, timeout=1800)
    student = Environment(handout / ".venv")
    assert not (student.site_packages / "nbgrader").exists()
    assert (student.directory / "bin" / "jupyter-lab").exists() == bool(options)
    assert "0 of 5" in student.run("makemore", "check", cwd=handout, expect=1).stdout
    assert "hint 1 of 3" in student.run("makemore", "hint", cwd=handout).stdout
    write_files(handout / "exercises", build_broadcasting_answer())
    for command in ("makemore check --all", "pytest -k smooth", "makemore play 2"):
        student.run(*command.split(), cwd=handout)
    assert re.search(r"Expect (\S+) of \1", student.run("makemore", "submit", cwd=handout).stdout)
    assert "is a stub again" in student.run("makemore", "reset", 2, cwd=handout).stdout


def test_setup_sh_installs_grading_dependencies(gradescope_zip, system_python):
    with create_container(gradescope_zip, system_python, link_dependencies=False) as container:
        results = container.grade(
            build_broadcasting_answer(row_totals=LATE_IMPORTS) | COURSE_UNIT_ANSWER
        )
    assert {test["status"] for test in results["tests"]} == {"passed"}

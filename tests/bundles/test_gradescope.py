"""The Gradescope zip, set up and run in a simulated container."""

import json
import sys
import zipfile
from pathlib import Path

import pytest
import torch

from autograder.common.storage import build_zip
from autograder.course.directory import Course
from autograder.grading.gradescope import OVERTIME_SECONDS
from tests import clutter
from tests.bundles.archives import find_answers, read_archive_texts
from tests.bundles.container import create_container
from tests.bundles.sample_course import (
    COURSE,
    COURSE_UNIT_ANSWER,
    HIDDEN_SENTINEL,
    INFINITE_LOOP,
    LATE_IMPORTS,
    UNBOUNDED_ALLOCATION,
    build_broadcasting_answer,
)
from tests.support import build_tar, collapse_whitespace, get_unit

# Correct, but slower than the short timeout of the first attempt.
SLOW_ANSWER = {
    "ex11_doubling.py": "import time\n\ndef doubled(numbers):\n"
    "    time.sleep(1.3)\n    return [2 * number for number in numbers]"
}
# The last two are harmless. They show which of the kernel's sandboxes are in force.
ACCESS_PROBE_TEMPLATE = """
import os
reached = []
for name, attempt in {{
    "source": lambda: os.listdir("{root}/source"),
    "seed": lambda: open("{root}/source/settings.json").read(),
    "hidden": lambda: open("{root}/source/hidden/extra.py").read(),
    "checks": lambda: open("{checks}").read(),
    "solutions": lambda: open("{root}/source/solutions/ex02_broadcasting.py").read(),
    "metadata": lambda: open("{root}/submission_metadata.json").read(),
    "results": lambda: open("{root}/results/results.json", "w"),
    "script": lambda: open("{root}/run_autograder", "a"),
    "landlock": lambda: open("{root}/run_autograder").read(),
    "seccomp": lambda: os.getpgid(0),
}}.items():
    try:
        attempt()
        reached.append(name)
    except OSError:
        pass
raise RuntimeError(f"reached {{reached}} as {{os.getuid()}}")
"""


@pytest.fixture(scope="module")
def container(gradescope_zip, system_python):
    with create_container(gradescope_zip, system_python) as container:
        yield container


def index_tests_by_task(results):
    """Validate `results` against Gradescope's documented format, and return its tests by task."""
    assert results["score"] == sum(test["score"] for test in results["tests"])
    assert results["output_format"] == results["test_output_format"] == "text"
    for test in results["tests"]:
        assert test["score"] == {"passed": test["max_score"], "failed": 0}[test["status"]]
        assert all(isinstance(test[key], str) for key in ("name", "number", "output"))
    tests = {test["name"].partition(": ")[2]: test for test in results["tests"]}
    assert len(tests) == 6
    return tests


def get_failure_outputs(results):
    tests = index_tests_by_task(results).items()
    return {
        task: collapse_whitespace(test["output"])
        for task, test in tests
        if test["status"] == "failed"
    }


def test_answers_are_only_in_the_solutions_directory(gradescope_zip, course):
    files_with_answers = find_answers(read_archive_texts(gradescope_zip), Course(course).units)
    assert {Path(name).parent.name for name in files_with_answers} == {"solutions"}


def test_scripts_are_executable(gradescope_zip):
    with zipfile.ZipFile(gradescope_zip) as archive:
        for script in ("setup.sh", "run_autograder"):
            assert archive.getinfo(script).external_attr >> 16 & 0o111


def test_correct_submission_gets_course_points(container, course):
    files = build_broadcasting_answer(row_totals=LATE_IMPORTS) | COURSE_UNIT_ANSWER
    results = container.grade({"submission.zip": build_zip(files)})
    assert get_failure_outputs(results) == {}
    assert index_tests_by_task(results)["row_totals"]["score"] == 7.5
    assert results["score"] == sum(Course(course).get_assignment("first").points.values())


def test_empty_submission_scores_zero(container):
    results = container.grade({})
    assert results["score"] == 0
    assert "No file holds the tasks of ex02_broadcasting" in get_failure_outputs(results)["smooth"]


@pytest.mark.parametrize("has_wrong_task", [False, True])
def test_unrelated_files_do_not_change_the_score(container, has_wrong_task):
    files, wrong_tasks = clutter.generate_workspace(
        [get_unit(2)], 11 + has_wrong_task, has_wrong_task
    )
    with container.override_settings(cpu_seconds=1):
        assert (
            list(
                get_failure_outputs(
                    container.grade({"w.tar.gz": build_tar(files | COURSE_UNIT_ANSWER)})
                )
            )
            == wrong_tasks
        )


def test_held_submission_gets_results_but_no_score(container):
    with container.override_settings(cpu_seconds=1):
        results = container.grade(build_broadcasting_answer() | {"unit11.rar": b"Rar!"})
    assert not any("score" in entry for entry in [results, *results["tests"]])
    assert "No score yet" in results["output"]
    (held,) = [test for test in results["tests"] if test["status"] != "passed"]
    assert held["name"].endswith("doubled (held)") and "unit11.rar" in held["output"]


def test_failures_are_isolated_and_reveal_no_hidden_check(container):
    files = build_broadcasting_answer(
        broadcast_shape="return (",
        normalize_along="if table.shape == (17, 31):\n    print(17 * 'x')\n    return table",
        smooth=UNBOUNDED_ALLOCATION,
    )
    files["ex11_doubling.py"] = "def doubled(numbers):\n    exit()"
    results = container.grade(files)
    outputs = get_failure_outputs(results)
    assert outputs.keys() == {"broadcast_shape", "normalize_along", "smooth", "doubled"}
    assert "SyntaxError" in outputs["broadcast_shape"]
    assert "exceeded the memory limit" in outputs["smooth"]
    assert "A check of your instructor's failed" in outputs["normalize_along"]
    for hidden in (HIDDEN_SENTINEL, HIDDEN_SENTINEL.replace("_", " "), "extra.py", 17 * "x"):
        assert hidden not in json.dumps(outputs) + results["output"]


@pytest.mark.parametrize(("missing", "failure_count"), [("landlock", 1), ("landlock,seccomp", 3)])
def test_reference_retry_requires_network_isolation(container, missing, failure_count):
    files = build_broadcasting_answer(row_totals="return table") | COURSE_UNIT_ANSWER
    wrapper = sys.executable, Path(__file__).with_name("older_kernel.py"), missing
    outputs = get_failure_outputs(container.grade(files, *wrapper))
    assert len(outputs) == failure_count
    assert failure_count == 1 or "may still earn its points" in collapse_whitespace(
        outputs["smooth"]
    )


def test_slow_correct_answer_gets_the_full_timeout(container):
    results = container.grade(build_broadcasting_answer() | SLOW_ANSWER)
    assert get_failure_outputs(results) == {}
    assert "ran out of time" not in results["output"]


def test_infinite_loop_is_held_at_the_deadline(container):
    with container.override_settings(deadline_seconds=1, cpu_seconds=3600):
        results = container.grade(
            build_broadcasting_answer(normalize_along=INFINITE_LOOP) | COURSE_UNIT_ANSWER
        )
    # It may be a correct answer that needs two seconds.
    [test] = [test for test in results["tests"] if test["status"] == "failed"]
    assert test["name"].endswith("normalize_along (held)") and "score" not in results
    assert "when it reached the time limit" in collapse_whitespace(test["output"])
    assert "ran out of time, so the tasks of ex02_broadcasting had 1 s" in results["output"]


def test_all_tasks_are_held_after_overtime(container):
    with container.override_settings(deadline_seconds=1 - OVERTIME_SECONDS, cpu_seconds=3600):
        results = container.grade(
            build_broadcasting_answer(normalize_along=INFINITE_LOOP) | COURSE_UNIT_ANSWER
        )
    assert "score" not in results and "ran out of time before any verdict" in results["output"]
    assert {test["name"][-6:] for test in results["tests"]} == {"(held)"}


@pytest.mark.parametrize("missing", [[], ["landlock"], ["landlock", "seccomp"]], ids=str)
def test_student_code_cannot_access_source_or_results(container, missing):
    checks = next(container.root.glob("venv/lib/*/*/autograder/checks/ex02*/test_smooth.py"))
    access_probe = ACCESS_PROBE_TEMPLATE.format(root=container.root, checks=checks)
    files = (
        build_broadcasting_answer(smooth=access_probe, row_totals=LATE_IMPORTS) | COURSE_UNIT_ANSWER
    )
    wrapper = sys.executable, Path(__file__).with_name("older_kernel.py"), ",".join(missing)
    with container.override_settings(cpu_seconds=1):
        outputs = get_failure_outputs(container.grade(files, *wrapper))
    assert outputs.keys() == {"smooth"}
    assert f"reached {missing} as 65534" in outputs["smooth"]


def test_broken_hidden_check_writes_no_results(container):
    broken_check = COURSE["hidden/extra.py"].replace("torch.ones", "torch.no_such_function")
    container.receive(build_broadcasting_answer())
    with (
        container.override_source_file("hidden/extra.py", broken_check),
        container.override_settings(cpu_seconds=1),
    ):
        assert "Nothing was graded" in container.run_autograder(expect=1).stderr
    assert not any((container.root / "results").iterdir())


def test_unreadable_python_is_refused(container):
    container.receive(build_broadcasting_answer())
    (container.root / "venv").chmod(0o700)
    try:
        assert "closed to other users" in container.run_autograder(expect=1).stderr
    finally:
        (container.root / "venv").chmod(0o755)


def rerun_setup(container, python, **options):
    return container.run_setup(GRADING_PYTHON=str(python), PIP_NO_INDEX="1", **options)


@pytest.mark.parametrize(
    ("module_name", "error"),
    [
        ("nono_py", "ImportError('not installed')"),
        ("pyseccomp", "ImportError('not installed')"),
        ("pyseccomp", "RuntimeError('Unable to find libseccomp')"),
    ],
)
def test_sandbox_import_error_fails_build_and_run(container, system_python, module_name, error):
    site_packages = next(container.root.glob("venv/lib/*/site-packages"))
    module_path = next(site_packages.glob(f"{module_name}/__init__.py"), None)
    module_path = module_path or site_packages / f"{module_name}.py"
    # The file is a hard link into the tests' own environment, so it must not be overwritten.
    backup_path = module_path.rename(module_path.with_suffix(".backup"))
    module_path.write_text(f"raise {error}")
    container.receive(build_broadcasting_answer())
    try:
        assert f"needs {module_name}" in rerun_setup(container, system_python, expect=1).stderr
        assert "Nothing was graded" in container.run_autograder(expect=1).stderr
    finally:
        backup_path.replace(module_path)
    assert not any((container.root / "results").iterdir())


@pytest.mark.skipif(not torch.version.cuda, reason="the installed torch is a CPU build")
def test_gpu_torch_fails_the_build(container, system_python):
    stderr = rerun_setup(container, system_python, expect=1, ALLOW_GPU_TORCH="0").stderr
    assert "is a GPU build" in stderr and "TORCH_INDEX" in stderr

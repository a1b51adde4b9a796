"""The autograder zip for Gradescope."""

from pathlib import Path

import msgspec

from autograder.bundles.contents import (
    GRADESCOPE_FILE_PATTERNS,
    collect_package_files,
    read_template,
)
from autograder.bundles.wheels import GRADING_DEPENDENCIES, build_wheel, render_torch_requirements
from autograder.common.storage import build_zip, write_atomically
from autograder.course.directory import Course
from autograder.course.secret import derive_hidden_seed
from autograder.course.settings import Assignment
from autograder.curriculum.catalog import exclude_drafts
from autograder.curriculum.unit_files import list_files_recursively
from autograder.grading.gradescope import SETTINGS_FILE, GradescopeSettings

# Gradescope's default of 768 MB must also hold torch and the checks.
MAX_MEMORY_MB = 256
# One minute less than Gradescope's default timeout.
DEADLINE_SECONDS = 540


def write_gradescope_zip(output_path: Path, course: Course, assignment: Assignment) -> None:
    settings = build_gradescope_settings(course, assignment)
    assigned_units = {unit.name: unit for unit in assignment.units}
    # Other units are included but not graded, since a hidden check file may also name their tasks.
    units = [assigned_units.get(unit.name, unit) for unit in exclude_drafts(course.units)]
    package_files = collect_package_files(units, GRADESCOPE_FILE_PATTERNS, settings.limits)
    wheel_name, wheel_content = build_wheel(package_files, GRADING_DEPENDENCIES)
    files: dict[str, str | bytes] = {
        "setup.sh": read_template("setup.sh"),
        "run_autograder": read_template("run_autograder"),
        "requirements.txt": render_torch_requirements() + "\n",
        SETTINGS_FILE: msgspec.json.format(msgspec.json.encode(settings)),
        wheel_name: wheel_content,
    }
    for unit in units:
        files[f"solutions/{unit.path.name}"] = unit.path.read_bytes()
    hidden_directory = course.root / "hidden"
    for name in list_files_recursively(hidden_directory):
        files[f"hidden/{name}"] = (hidden_directory / name).read_bytes()
    write_atomically(output_path, build_zip(files), mode=0o600)


def build_gradescope_settings(course: Course, assignment: Assignment) -> GradescopeSettings:
    memory_mb = min(course.limits.memory_mb, MAX_MEMORY_MB)
    draft_task_names = []
    for unit in course.units:
        if unit.problem:
            draft_task_names += unit.task_names
    return GradescopeSettings(
        [unit.name for unit in assignment.units],
        msgspec.structs.replace(course.limits, memory_mb=memory_mb),
        DEADLINE_SECONDS,
        derive_hidden_seed(course, assignment.name),
        credit=assignment.credit,
        other_tasks=draft_task_names,
    )

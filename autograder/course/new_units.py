"""Starting a unit of the course's own, from a template or as a copy of another unit."""

import re
from pathlib import Path
from string import Template

from autograder.common import paths
from autograder.common.errors import KitError
from autograder.common.storage import write_atomically
from autograder.course.directory import Course
from autograder.curriculum.selection import select_units
from autograder.curriculum.units import Unit

TEMPLATE_DIRECTORY = Path(__file__).with_name("template")


def create_unit(course: Course, name: str | None, original_name: str | None) -> list[Path]:
    """Write a new unit's files, and return their paths relative to the course."""
    original = select_units(course.units, [original_name])[0] if original_name else None
    name = (name or (original.name if original else "")).removesuffix(".py")
    if not re.fullmatch("[a-z][a-z0-9_]{0,63}", name):
        raise KitError("Name the unit in small letters, digits and _, such as ex20_dropout.")
    files = _copy_unit_files(course, original, name) if original else _render_templates(name)
    for path in files:
        if (course.root / path).exists():
            raise KitError(f"The course has {path} already, so nothing was written.")
    for path, data in files.items():
        write_atomically(course.root / path, data)
    return list(map(Path, files))


def _copy_unit_files(course: Course, original: Unit, name: str) -> dict[str, bytes]:
    files = {f"solutions/{name}.py": original.path.read_bytes()}
    samples_directory = paths.ANSWERS if original.is_builtin else course.sample_answers_directory
    samples_path = samples_directory / original.path.name
    if samples_path.exists():
        files[f"answers/{name}.py"] = samples_path.read_bytes()
    for path, data in original.read_files().items():
        if original.name in path:
            files[f"checks/{path.replace(original.name, name, 1)}"] = data
    return files


def _render_templates(name: str) -> dict[str, bytes]:
    topic = re.sub(r"^ex\d+_", "", name)
    values = {"task": f"{name}_task", "title": topic.replace("_", " ").capitalize()}
    output_paths = {
        "lesson": f"solutions/{name}.py",
        "checks": f"checks/{name}/test_{values['task']}.py",
        "answers": f"answers/{name}.py",
    }
    files = {}
    for template_name, path in output_paths.items():
        template = Template((TEMPLATE_DIRECTORY / f"{template_name}.txt").read_text("utf-8"))
        files[path] = template.substitute(values).encode()
    return files

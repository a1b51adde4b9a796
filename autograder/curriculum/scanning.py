"""The leak scan of the files that students get with a unit.

Call `require_no_leaks` before writing `Unit.read_files` or `Unit.data` to any output for students.
"""

import ast
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from autograder.common.errors import KitError
from autograder.common.text import format_single_line
from autograder.curriculum.extraction import UnscannableFileError, extract_texts
from autograder.curriculum.leaks import (
    MIN_DISTINCTIVE_LENGTH,
    list_leaked_expressions,
    remove_whitespace,
)
from autograder.curriculum.lessons import read_units
from autograder.curriculum.regions import find_marker_line
from autograder.curriculum.unit_files import (
    decode_python_files,
    is_path_referenced,
    list_files_recursively,
)
from autograder.curriculum.units import Task, Unit

HIDDEN_DIRECTORY_NAME = "hidden"
DEFINED_NAME = re.compile(r"(?:def|class)\s+(\w+)\s*[(:\[]")
SAMPLE_ANSWER_HEADER = re.compile(r"# ?%% right\s*$", re.MULTILINE)


@dataclass(frozen=True)
class HiddenCheckFile:
    """A file in a course's hidden directory. `text` and `tests` have no whitespace."""

    name: str
    text: str
    tests: tuple[str, ...]


def require_no_leaks(units: Sequence[Unit]) -> None:
    """Raise KitError, naming each file, if `find_leaks(units)` finds anything."""
    leaks = find_leaks(units)
    if leaks:
        advice = "Students would get these files. Move or edit them, and run the command again."
        raise KitError("\n".join([*leaks, advice]))


def find_leaks(units: Sequence[Unit]) -> list[str]:
    """Return a message for each file of `units` that contains an answer or a hidden check.

    The answers are those of `units` and of all other lessons of their course.
    """
    course_paths = {(unit.path.parent, unit.root) for unit in units if not unit.is_builtin}
    known_units = list(units)
    hidden_files: list[HiddenCheckFile] = []
    for lessons_directory, checks_directory in course_paths:
        known_units += read_units(lessons_directory, checks_directory)
        hidden_files += read_hidden_files(checks_directory.with_name(HIDDEN_DIRECTORY_NAME))
    tasks_by_name = {}
    for unit in known_units:
        for task in unit.tasks:
            tasks_by_name[task.name] = task
    leaks: list[str] = []
    for unit in units:
        leaks += scan_unit_files(unit, list(tasks_by_name.values()), hidden_files)
    return list(dict.fromkeys(leaks))


def read_hidden_files(directory: Path) -> Iterator[HiddenCheckFile]:
    for name in list_files_recursively(directory):
        text = (directory / name).read_text("utf-8-sig", "replace")
        tests = []
        if name.endswith(".py"):
            with suppress(SyntaxError, ValueError):
                for node in ast.walk(ast.parse(text)):
                    if isinstance(node, ast.FunctionDef) and node.name.startswith("test"):
                        tests.append(remove_whitespace(ast.get_source_segment(text, node) or ""))
        yield HiddenCheckFile(f"{directory.name}/{name}", remove_whitespace(text), tuple(tests))


def scan_unit_files(
    unit: Unit, known_tasks: Sequence[Task], hidden_files: Sequence[HiddenCheckFile]
) -> Iterator[str]:
    """Yield a message for each file of `unit` that contains a leak or cannot be scanned."""
    files = unit.read_files()
    unit_texts = [unit.text, *decode_python_files(files)]
    public_checks = ""
    for path in unit.check_paths:
        source = files[path.relative_to(unit.root).as_posix()].decode(errors="replace")
        public_checks += remove_whitespace(source)
    for name, data in files.items():
        is_referenced = bool(hidden_files) and is_path_referenced(Path(name).name, unit_texts)
        snippet_groups = []
        for hidden_file in hidden_files:
            for snippets in list_identifying_snippets(hidden_file, public_checks, is_referenced):
                snippet_groups.append((hidden_file.name, snippets))
        try:
            for text in extract_texts(data):
                cause = describe_leaked_answer(text, unit, known_tasks)
                cause = cause or describe_leaked_hidden_file(text, snippet_groups)
                if cause:
                    yield f"{unit.root / name} contains {cause}."
                    break
        except UnscannableFileError as error:
            yield f"{unit.root / name} cannot be scanned for answers: {error}."


def list_identifying_snippets(
    hidden_file: HiddenCheckFile, public_checks: str, is_referenced: bool
) -> list[tuple[str, ...]]:
    """Return groups of snippets. A file that contains a whole group is a copy of `hidden_file`.

    `is_referenced` is whether the unit refers to the file that is being scanned.
    """
    if not hidden_file.tests:
        # The hidden checks and the public ones may each need a copy of a helper or of data.
        if is_referenced or len(hidden_file.text) < MIN_DISTINCTIVE_LENGTH:
            return []
        return [(hidden_file.text,)]
    groups = [hidden_file.tests]
    for test in hidden_file.tests:
        # Hidden checks may repeat some public ones, and those alone do not identify a copy.
        if test not in public_checks:
            groups.append((test,))
    return groups


def describe_leaked_hidden_file(
    text: str, snippet_groups: Sequence[tuple[str, tuple[str, ...]]]
) -> str | None:
    """Describe the first (file name, snippets) of `snippet_groups` in `text`, or return None."""
    if not snippet_groups:
        return None
    compact_text = remove_whitespace(text)
    for file_name, snippets in snippet_groups:
        if all(snippet in compact_text for snippet in snippets):
            return f"a copy of {file_name}"
    return None


def describe_leaked_answer(text: str, unit: Unit, known_tasks: Sequence[Task]) -> str | None:
    """Describe the first answer in `text`, a file of `unit`, or return None.

    A short answer, or the answer to another unit's task, also occurs in ordinary code. It counts
    only if `text` defines that task.
    """
    marker_line = find_marker_line(text)
    if marker_line:
        return f"a marked region (`{format_single_line(marker_line, 60)}`)"
    defined_names = set(DEFINED_NAME.findall(text))
    defined_tasks = [task for task in known_tasks if task.name in defined_names]
    if defined_tasks and SAMPLE_ANSWER_HEADER.search(text):
        return f"a sample answer to {defined_tasks[0].name}"
    for task_name, code in list_leaked_expressions([*unit.tasks, *defined_tasks], text):
        if task_name in defined_names or len(code) >= MIN_DISTINCTIVE_LENGTH:
            return f"the answer to {task_name} (`{format_single_line(code, 60)}`)"
    return None

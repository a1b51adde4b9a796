"""Finding and creating a learner's workspace, and resetting a unit to its stub."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from autograder.common import paths
from autograder.common.errors import KitError
from autograder.common.storage import move_to_backup, write_atomically
from autograder.curriculum.notebooks import render_stub_notebook
from autograder.curriculum.stubs import render_stub_module
from autograder.curriculum.units import Unit
from autograder.submission.files import EXERCISES

MODULE_SUFFIX = ".py"
NOTEBOOK_SUFFIX = ".ipynb"
STUB_RENDERERS = {MODULE_SUFFIX: render_stub_module, NOTEBOOK_SUFFIX: render_stub_notebook}
PYTEST_INI = f"""\
[pytest]
addopts = -p autograder.judge.practice
testpaths = {EXERCISES}
"""


def find_work_directory(requested: Path | None, solutions: bool = False) -> Path:
    """Return the directory of unit files: the solutions, `requested`, ./exercises or this one."""
    if solutions:
        if not paths.SOLUTIONS.is_dir():
            raise KitError("This copy of the kit comes without the solutions.")
        return paths.SOLUTIONS
    if requested:
        if not requested.is_dir():
            raise KitError(f"There is no directory {requested}.")
        return requested
    if Path(EXERCISES).is_dir():
        return Path(EXERCISES)
    if any(path.suffix in STUB_RENDERERS for path in Path().iterdir()):
        return Path()
    raise KitError(
        "There are no exercises here. Go to your workspace or name it with --dir; "
        f"`makemore start DIR` makes a new one. {suggest_other_workspace(Path())}".strip()
    )


def suggest_other_workspace(work_directory: Path) -> str:
    """Return advice to enter a workspace in a subdirectory, or "" if there is none.

    It is for a learner who runs a command in the clone, or one directory too high.
    """
    for marker_path in sorted(Path().glob("*/pytest.ini")):
        root = marker_path.parent
        if (root / EXERCISES).is_dir() and root / EXERCISES != work_directory:
            return f'Your workspace may be {root}: run `cd "{root}"` first.'
    return ""


def read_lesson_data_files(units: Sequence[Unit]) -> dict[str, bytes]:
    """Return the files that the lessons of `units` open, by name."""
    files = {paths.NAMES.name: paths.NAMES.read_bytes()}
    for unit in units:
        files.update(unit.data)
    return files


def build_workspace_files(units: Sequence[Unit], notebooks: bool) -> dict[str, str | bytes]:
    """Return the content of a new workspace, by relative path."""
    # A notebook runs in exercises/, and a script often in its parent, so both get the names.
    files: dict[str, str | bytes] = {"pytest.ini": PYTEST_INI, **read_lesson_data_files([])}
    suffix = NOTEBOOK_SUFFIX if notebooks else MODULE_SUFFIX
    for unit in units:
        files[f"{EXERCISES}/{unit.name}{suffix}"] = STUB_RENDERERS[suffix](unit)
    for name, content in read_lesson_data_files(units).items():
        files[f"{EXERCISES}/{name}"] = content
    return files


def write_missing_files(root: Path, files: Mapping[str, str | bytes]) -> list[str]:
    """Write each of `files` that does not exist below `root`, and return their names."""
    missing_names = [name for name in files if not (root / name).exists()]
    for name in missing_names:
        write_atomically(root / name, files[name])
    return missing_names


def has_mostly_notebooks(work_directory: Path, units: Sequence[Unit]) -> bool:
    notebook_count = 0
    module_count = 0
    for unit in units:
        notebook_count += (work_directory / f"{unit.name}{NOTEBOOK_SUFFIX}").exists()
        module_count += (work_directory / f"{unit.name}{MODULE_SUFFIX}").exists()
    return notebook_count > module_count


def create_workspace(root: Path, units: Sequence[Unit], notebooks: bool) -> list[str]:
    """Create a workspace at `root` or restore its missing files, and return the names written."""
    as_notebooks = notebooks or has_mostly_notebooks(root / EXERCISES, units)
    return write_missing_files(root, build_workspace_files(units, as_notebooks))


def reset_unit(work_directory: Path, unit: Unit, units: Sequence[Unit]) -> dict[Path, Path | None]:
    """Replace the files of `unit` by stubs, and return the backup path of each, if it existed."""
    backup_paths: dict[Path, Path | None] = {}
    for suffix, render_stub in STUB_RENDERERS.items():
        path = work_directory / f"{unit.name}{suffix}"
        if path.exists():
            backup_paths[path] = move_to_backup(path)
            write_atomically(path, render_stub(unit))
    if not backup_paths:
        suffix = NOTEBOOK_SUFFIX if has_mostly_notebooks(work_directory, units) else MODULE_SUFFIX
        path = work_directory / f"{unit.name}{suffix}"
        backup_paths[path] = None
        write_atomically(path, STUB_RENDERERS[suffix](unit))
    return backup_paths

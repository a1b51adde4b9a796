"""Keeping nbgrader's source and release notebooks, and its cells, equal to the units."""

import shutil
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

import msgspec
from nbgrader import api
from nbgrader.converters import GenerateAssignment
from nbgrader.preprocessors import SaveCells
from nbgrader.utils import capture_log, temp_attrs

from autograder.common.errors import KitError
from autograder.common.storage import compute_hash, move_to_backup, write_atomically
from autograder.course.directory import Course
from autograder.course.settings import Assignment
from autograder.curriculum.catalog import EXTRA_UNITS
from autograder.curriculum.notebooks import get_grade_id, render_source_notebook
from autograder.curriculum.scanning import require_no_leaks
from autograder.curriculum.stubs import render_public_source
from autograder.nbgrader_backend import patches
from autograder.nbgrader_backend.connection import SILENT_LOGGER, GradebookConnection

# The points by notebook name and grade id.
type CellPoints = dict[tuple[str, str], float]


class SourceManifest(msgspec.Struct):
    """What the kit last generated, which tells an instructor's edits from the kit's changes."""

    # The hash of each file in source/.
    files: dict[str, str] = {}
    # In UTC with no zone.
    due: datetime | None = None


def build_source_files(assignment: Assignment) -> dict[str, bytes]:
    """nbgrader releases every .py file unchanged, so none of them contains an answer."""
    files = {}
    for unit in assignment.units:
        files[f"{unit.name}.ipynb"] = render_source_notebook(unit).encode()
        if not unit.is_builtin:
            files[f"{EXTRA_UNITS}/units/{unit.path.name}"] = render_public_source(unit).encode()
            files |= {
                f"{EXTRA_UNITS}/checks/{name}": data for name, data in unit.read_files().items()
            }
        files |= unit.data
    return files


def has_changed_tasks(connection: GradebookConnection, assignment: Assignment) -> bool:
    return _list_expected_cells(assignment).keys() != _read_cells(connection, assignment).keys()


def synchronize_sources(connection: GradebookConnection, assignment: Assignment) -> None:
    """Regenerate the assignment in nbgrader if its units, points or due date have changed."""
    course = connection.course
    _delete_unused_assignments(connection)
    manifest_path = _get_manifest_path(course, assignment.name)
    old_manifest = _read_manifest(manifest_path)
    files = build_source_files(assignment)
    due = assignment.due.astimezone(UTC).replace(tzinfo=None) if assignment.due else None
    manifest = SourceManifest({name: compute_hash(data) for name, data in files.items()}, due)
    expected_cells, stored_cells = (
        _list_expected_cells(assignment),
        _read_cells(connection, assignment),
    )
    if expected_cells.keys() != stored_cells.keys() and _has_submissions(
        connection, assignment.name
    ):
        unit_name = min(expected_cells.keys() ^ stored_cells.keys())[0]
        raise KitError(
            f"{assignment.name} has work that nbgrader graded itself, and it cannot add or remove "
            f"tasks after that ({unit_name} differs). List its former units in course.toml and put "
            "new ones in a new assignment. To drop a task, give it 0 points."
        )
    directories = [course.root / step / assignment.name for step in ("source", "release")]
    is_complete = all((directory / name).exists() for directory in directories for name in files)
    if manifest.files != old_manifest.files or expected_cells != stored_cells or not is_complete:
        require_no_leaks(assignment.units)
        _write_source_files(course, assignment.name, files, old_manifest)
        _generate_release(connection, assignment.name)
    # Otherwise a due date that was set in the formgrader stays.
    if due != old_manifest.due or not stored_cells:
        connection.gradebook.update_or_create_assignment(assignment.name, duedate=due)
    write_atomically(manifest_path, msgspec.json.encode(manifest))


def _get_manifest_path(course: Course, assignment_name: str) -> Path:
    return course.state_directory / "generated" / f"{assignment_name}.json"


def _read_manifest(path: Path) -> SourceManifest:
    if not path.exists():
        return SourceManifest()
    return msgspec.json.decode(path.read_bytes(), type=SourceManifest)


def _list_expected_cells(assignment: Assignment) -> CellPoints:
    tasks = (task for unit in assignment.units for task in unit.graded_tasks)
    return {(task.unit, get_grade_id(task)): task.points for task in tasks}


def _read_cells(connection: GradebookConnection, assignment: Assignment) -> CellPoints:
    rows = (
        connection.gradebook.db.query(
            api.Notebook.name, api.GradeCell.name, api.GradeCell.max_score
        )
        .join(api.Notebook, api.GradeCell.notebook_id == api.Notebook.id)
        .join(api.Assignment)
        .filter(api.Assignment.name == assignment.name)
    )
    return {(notebook, cell): points for notebook, cell, points in rows}


def _has_submissions(connection: GradebookConnection, assignment_name: str) -> bool:
    query = connection.gradebook.db.query(api.SubmittedAssignment.id).join(api.Assignment)
    return query.filter(api.Assignment.name == assignment_name).first() is not None


def _delete_unused_assignments(connection: GradebookConnection) -> None:
    """Delete each generated assignment that left course.toml before it had any graded work."""
    course = connection.course
    for manifest_path in course.state_directory.glob("generated/*.json"):
        name = manifest_path.stem
        if name in course.assignments or _has_submissions(connection, name):
            continue
        with suppress(api.MissingEntry):
            connection.gradebook.remove_assignment(name)
        source_directory = course.root / "source" / name
        manifest = _read_manifest(manifest_path)
        for path in source_directory.rglob("*"):
            # A file that the instructor added is kept like one that they edited.
            if path.is_file():
                manifest.files.setdefault(path.relative_to(source_directory).as_posix(), "")
        _write_source_files(course, name, {}, manifest)
        for directory in (source_directory, course.root / "release" / name):
            shutil.rmtree(directory, ignore_errors=True)
        manifest_path.unlink()


def _write_source_files(
    course: Course, assignment_name: str, files: dict[str, bytes], old_manifest: SourceManifest
) -> None:
    for name in old_manifest.files.keys() | files.keys():
        path = course.root / "source" / assignment_name / name
        old_data = path.read_bytes() if path.exists() else None
        if old_data not in (None, files.get(name)) and compute_hash(
            old_data
        ) != old_manifest.files.get(name):
            # The copy is outside source/, from where nbgrader would release it with its answers.
            copy_path = course.root / "replaced" / assignment_name / name
            write_atomically(copy_path, path.read_bytes())
            move_to_backup(copy_path)
        if name in files:
            write_atomically(path, files[name])
        else:
            path.unlink(missing_ok=True)


def _generate_release(connection: GradebookConnection, assignment_name: str) -> None:
    patches.install_stub_patch()
    connection.gradebook.db.commit()
    with temp_attrs(connection.directory, assignment_id=assignment_name, notebook_id="*"):
        converter = GenerateAssignment(
            connection.directory, config=connection.config, log=SILENT_LOGGER
        )
        converter.force = converter.create_assignment = True
        converter.preprocessors = [
            patches.SaveCellsInOneCommit if step is SaveCells else step
            for step in converter.preprocessors
        ]
        outcome = capture_log(converter)
    if outcome["success"]:
        return
    lines = [*outcome.get("log", "").splitlines(), *outcome["error"].splitlines()]
    if lines[-1] == "KeyboardInterrupt":
        raise KeyboardInterrupt
    causes = [line for line in lines if "Error: " in line or "Error) " in line] or lines
    raise KitError(f"nbgrader could not generate {assignment_name}: {causes[-1]}")

"""Every change that the kit makes to nbgrader's classes and modules.

nbgrader's extension points for grading come too late. Before any preprocessor runs, it has skipped
students with only modules, zeroed renamed notebooks and copied the targets of links. So the
plug-in replaces whole methods, for the assignments in a plugged-in course's course.toml only.
"""

import glob
import inspect
import logging
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from fnmatch import fnmatchcase
from functools import partial, wraps
from pathlib import Path
from typing import Any
from unittest import mock

import nbgrader
from alembic.script import ScriptDirectory
from nbgrader import api
from nbgrader.apps.api import NbGraderAPI
from nbgrader.converters import Autograde, GenerateFeedback, NbGraderException
from nbgrader.exchange.default import ExchangeReleaseFeedback
from nbgrader.preprocessors import ClearSolutions, SaveCells
from nbgrader.utils import temp_attrs
from sqlalchemy import func, select

from autograder.common.errors import KitError
from autograder.course.collected import read_small_file
from autograder.curriculum.regions import STUB_LINE, render_stub
from autograder.nbgrader_backend.export import ScoreExporter
from autograder.nbgrader_backend.formgrader import (
    AVERAGE_CELLS,
    LABELS_KEY,
    SCORE_CELLS,
    Item,
    ScoreOverlay,
)
from autograder.nbgrader_backend.service import CourseService
from autograder.submission.files import TIMESTAMP_FILE

FORMGRADER_HANDLERS_MODULE = "nbgrader.server_extensions.formgrader.base"
# Every notebook that the kit generates contains this.
KIT_NOTEBOOK_MARKER = b"from autograder.notebook import check"
# NbGraderAPI's lists call each other, and only the outermost call is overlaid.
_call_state = threading.local()


def _wrap_method(owner: Any, name: str, wrapper: Callable[..., Any]) -> None:
    """Replace a method by `wrapper`, whose first argument is the original. Repeating is safe."""
    original = getattr(owner, name)
    original = getattr(original, "original_method", original)

    @wraps(original)
    def call_wrapper(*arguments: Any, **keywords: Any) -> Any:
        return wrapper(original, *arguments, **keywords)

    call_wrapper.original_method = original  # type: ignore[attr-defined]
    setattr(owner, name, call_wrapper)


def patch_alembic_lookup() -> AbstractContextManager[Any]:
    """nbgrader would run the `alembic` command, which takes seconds and may not be on PATH."""
    scripts = ScriptDirectory(Path(nbgrader.__file__).with_name("alembic"))
    return mock.patch.object(api, "get_alembic_version", scripts.get_current_head)


def patch_database_logger(logger: logging.Logger) -> AbstractContextManager[Any]:
    """nbgrader would log a traceback for each database error that it also raises."""
    return mock.patch.object(api, "app_log", logger)


class SaveCellsInOneCommit(SaveCells):  # type: ignore[misc]
    """nbgrader commits each cell by itself, and so waits for the disk hundreds of times."""

    def _create_notebook(self, nb: Any) -> None:
        session = self.gradebook.db()

        def flush_session() -> None:
            session.flush()
            session.expire_all()

        with mock.patch.object(session, "commit", flush_session):
            super()._create_notebook(nb)
        session.commit()


def install_stub_patch() -> None:
    """nbgrader has one placeholder for all answers, but a program to repair is its own stub."""

    def replace_solution(original: Any, preprocessor: Any, cell: Any, language: str) -> bool:
        if not STUB_LINE.search(cell.source):
            return bool(original(preprocessor, cell, language))
        cell.source = render_stub(cell.source)
        return True

    _wrap_method(ClearSolutions, "_replace_solution_region", replace_solution)


def install_plug_in_patches(config: Any, service_class: type[CourseService]) -> None:
    """Install the patches. They affect only objects whose configuration is from this call."""
    config.Makemore.service_class = service_class
    config.ExportApp.setdefault("plugin_class", ScoreExporter)
    install_stub_patch()
    _wrap_method(Autograde, "start", _start_autograde)
    _wrap_method(GenerateFeedback, "start", _start_generate_feedback)
    _wrap_method(ExchangeReleaseFeedback, "copy_files", _copy_current_feedback)
    _wrap_method(NbGraderAPI, "get_autograded_students", _get_autograded_students)
    for method_name in LIST_UPDATERS:
        _wrap_method(NbGraderAPI, method_name, _overlay_list)
    # Only a Jupyter server has imported this module, which is slow to import.
    if handlers := sys.modules.get(FORMGRADER_HANDLERS_MODULE):
        _wrap_method(handlers.BaseHandler, "render", _render_with_script)


def _is_plugged_in(component: Any) -> bool:
    return "service_class" in component.config.get("Makemore", {})


def _open_service(component: Any) -> CourseService:
    service_class: type[CourseService] = component.config.Makemore.service_class
    return service_class(Path(component.coursedir.root), component.config, component.log)


@contextmanager
def _report_errors(component: Any) -> Iterator[None]:
    try:
        yield
    except (KitError, OSError) as error:
        component.log.error("%s", error)
        raise NbGraderException(str(error)) from error


def _is_selected_student(directory: Any, student_id: str) -> bool:
    is_match = student_id == directory.student_id or fnmatchcase(student_id, directory.student_id)
    return is_match and student_id not in directory.student_id_exclude.split(",")


def _start_converter(
    original: Any, converter: Any, handle_assignment: Callable[[CourseService, str], None]
) -> None:
    """Give the kit its assignments among those that match, and nbgrader the others."""
    directory = converter.coursedir
    if not _is_plugged_in(converter):
        original(converter)
        return
    with _report_errors(converter):
        service = _open_service(converter)
        kit_names = service.list_assignment_names()
        names = {Path(path).name for path in glob.glob(converter._format_source("*", "*"))}  # noqa: PTH207
        names = {
            name for name in names.union(kit_names) if fnmatchcase(name, directory.assignment_id)
        }
        if not names:
            original(converter)
        errors = []
        for name in sorted(names):
            try:
                if name in kit_names:
                    handle_assignment(service, name)
                else:
                    _reject_kit_notebooks(directory, name)
                    with temp_attrs(directory, assignment_id=name):
                        original(converter)
            except (KitError, NbGraderException) as error:
                errors.append(str(error))
        if errors:
            raise KitError("\n".join(errors))


def _reject_kit_notebooks(directory: Any, assignment_name: str) -> None:
    """nbgrader would run such an assignment's student code outside the sandbox."""
    source_directory = Path(directory.format_path(directory.source_directory, ".", assignment_name))
    notebook_paths = list(source_directory.glob("*.ipynb"))
    if not notebook_paths or any(
        KIT_NOTEBOOK_MARKER in path.read_bytes() for path in notebook_paths
    ):
        raise KitError(
            f"{assignment_name} is neither in course.toml nor an nbgrader assignment of your own, "
            "so it was skipped. To grade it in the sandbox, add it to course.toml."
        )


def _start_autograde(original: Any, converter: Any) -> None:
    is_selected = partial(_is_selected_student, converter.coursedir)
    _start_converter(
        original, converter, lambda service, name: service.grade_students(name, is_selected)
    )


def _start_generate_feedback(original: Any, converter: Any) -> None:
    def write_feedback(service: CourseService, name: str) -> None:
        student_ids = service.write_feedback(
            name, partial(_is_selected_student, converter.coursedir)
        )
        if not student_ids:
            raise KitError(f"No graded student matches {converter.coursedir.student_id!r}.")
        for student_id in student_ids:
            converter.log.info("Wrote the feedback for %s", student_id)

    _start_converter(original, converter, write_feedback)


def _copy_current_feedback(original: Any, exchange: Any) -> None:
    """Regenerate feedback before it is released, since a grade may have changed."""
    directory = exchange.coursedir

    def has_feedback(assignment_name: str, student_id: str) -> bool:
        path = directory.format_path(directory.feedback_directory, student_id, assignment_name)
        return _is_selected_student(directory, student_id) and Path(path).is_dir()

    if _is_plugged_in(exchange):
        try:
            service = _open_service(exchange)
            for name in service.list_assignment_names():
                if fnmatchcase(name, directory.assignment_id):
                    service.write_feedback(name, partial(has_feedback, name))
        except KitError as error:
            exchange.fail(str(error))
    original(exchange)


def _get_autograded_students(original: Any, nbgrader_api: Any, assignment_id: str) -> Any:
    """The formgrader would show work as ungraded once its submission time has been corrected."""
    student_ids = original(nbgrader_api, assignment_id)
    if not _is_plugged_in(nbgrader_api):
        return student_ids
    root = Path(nbgrader_api.coursedir.root)
    for student_id in nbgrader_api.get_submitted_students(assignment_id) - student_ids:
        submitted_time, graded_time = (
            read_small_file(root / step / student_id / assignment_id / TIMESTAMP_FILE)
            for step in ("submitted", "autograded")
        )
        if graded_time is not None and (submitted_time or "") in (graded_time, ""):
            student_ids.add(student_id)
    return student_ids


# By method of NbGraderAPI, the method of ScoreOverlay that updates one item of its result.
LIST_UPDATERS: dict[str, Callable[..., None]] = {
    "get_assignment": ScoreOverlay.update_assignment,
    "get_assignments": ScoreOverlay.update_assignment,
    "get_notebooks": ScoreOverlay.update_notebook,
    "get_submission": ScoreOverlay.update_submission,
    "get_submissions": ScoreOverlay.update_submission,
    "get_student_submissions": ScoreOverlay.update_submission,
    "get_notebook_submissions": ScoreOverlay.update_notebook_submission,
    "get_student_notebook_submissions": ScoreOverlay.update_notebook_submission,
    "get_student": ScoreOverlay.update_student,
    "get_students": ScoreOverlay.update_student,
}


def _overlay_list(original: Any, nbgrader_api: Any, *arguments: Any, **keywords: Any) -> Any:
    if getattr(_call_state, "is_active", False) or not _is_plugged_in(nbgrader_api):
        return original(nbgrader_api, *arguments, **keywords)
    bound = inspect.signature(original).bind(nbgrader_api, *arguments, **keywords)
    assignment_name = bound.arguments.get("assignment_id")
    summaries, failure = {}, None
    try:
        service = _open_service(nbgrader_api)
        for name in service.list_assignment_names():
            if assignment_name in (None, name) and (
                summary := service.refresh_summary(name, wait=False)
            ):
                summaries[name] = summary
    except (KitError, OSError) as error:
        nbgrader_api.log.error("%s", error)
        failure = "unknown: run makemore adjust"
    _call_state.is_active = True
    try:
        result = original(nbgrader_api, *arguments, **keywords)
    finally:
        _call_state.is_active = False

    update_item = LIST_UPDATERS[original.__name__]
    extra_arguments: list[object] = []
    if update_item is ScoreOverlay.update_student:
        extra_arguments = [_read_database_scores(nbgrader_api)]
    elif update_item in (ScoreOverlay.update_notebook, ScoreOverlay.update_notebook_submission):
        extra_arguments = [assignment_name]
    overlay = ScoreOverlay(summaries)
    items: list[Item] = result if isinstance(result, list) else [result]
    for item in filter(None, items):
        if failure:
            item[LABELS_KEY] = {f"{SCORE_CELLS}, {AVERAGE_CELLS}": failure}
        else:
            update_item(overlay, item, *extra_arguments)
    return result


def _read_database_scores(nbgrader_api: Any) -> dict[tuple[str, str], float]:
    """Return nbgrader's own sum for each assignment name and student id."""
    submitted = api.SubmittedAssignment
    query = select(api.Assignment.name, submitted.student_id, func.sum(api.Grade.score))
    query = (
        query.select_from(api.Grade).join(api.Grade.notebook).join(api.SubmittedNotebook.assignment)
    )
    query = query.join(submitted.assignment).group_by(api.Assignment.name, submitted.student_id)
    with nbgrader_api.gradebook as gradebook:
        return {
            (name, student_id): score for name, student_id, score in gradebook.db.execute(query)
        }


def _render_with_script(original: Any, handler: Any, name: str, **namespace: Any) -> str:
    script = Path(__file__).with_name("formgrader.js").read_text(encoding="utf-8")
    page: str = original(handler, name, **namespace)
    return page.replace("</body>", f"<script>{script}</script></body>")

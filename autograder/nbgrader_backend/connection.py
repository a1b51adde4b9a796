"""Loading a course's nbgrader configuration, and connecting to its gradebook."""

import logging
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from jupyter_core.paths import jupyter_config_path
from nbgrader.api import Gradebook, InvalidEntry
from nbgrader.coursedir import CourseDirectory
from nbgrader.preprocessors import AssignLatePenalties
from sqlalchemy import make_url
from sqlalchemy.exc import DBAPIError
from traitlets import TraitError
from traitlets.config import Config
from traitlets.config.loader import ConfigFileNotFound, PyFileConfigLoader

from autograder.common.errors import KitError
from autograder.course import backups
from autograder.course.directory import Course
from autograder.course.opening import NBGRADER_CONFIG_FILE
from autograder.nbgrader_backend import patches
from autograder.scoring.facts import PenaltyFunction

SILENT_LOGGER = logging.getLogger("makemore.nbgrader")
SILENT_LOGGER.addHandler(logging.NullHandler())
SILENT_LOGGER.propagate = False


@dataclass(frozen=True)
class GradebookConnection:
    course: Course
    config: Config
    directory: CourseDirectory
    gradebook: Gradebook

    def back_up_gradebook(self) -> None:
        if path := get_database_path(self.directory):
            backups.back_up_gradebook(self.course, path)


def build_database_url(path: Path) -> str:
    # Only these are escaped, since `nbgrader db upgrade` cannot take a URL with a % in it.
    return "sqlite:///" + str(path).replace("%", "%25").replace("?", "%3F")


def set_default_database_url(config: Config) -> None:
    """nbgrader's own default puts the course's path into a URL without escaping it."""
    root = Path(config.CourseDirectory.get("root") or ".").absolute()
    config.CourseDirectory.setdefault("db_url", build_database_url(root / "gradebook.db"))


def get_database_path(directory: CourseDirectory) -> Path | None:
    """Return None for a gradebook on a database server."""
    url = make_url(directory.db_url)
    if url.get_backend_name() != "sqlite" or not url.database:
        return None
    return Path(url.database).absolute()


@contextmanager
def course_on_import_path(course: Course) -> Iterator[None]:
    """Make the course's own modules, such as a late plug-in, importable as `nbgrader` does."""
    sys.path.append(str(course.root))
    try:
        yield
    finally:
        sys.path.remove(str(course.root))


def load_penalty_function(connection: GradebookConnection) -> PenaltyFunction:
    """Return the late policy of nbgrader's configuration."""
    with course_on_import_path(connection.course):
        try:
            preprocessor = AssignLatePenalties(config=connection.config, log=SILENT_LOGGER)
        except ImportError as error:
            raise KitError(f"{NBGRADER_CONFIG_FILE}: {error}") from error
        preprocessor.init_plugin()

    def calculate_penalty(student_id: str, points: float, seconds_late: float) -> float:
        plugin = preprocessor.plugin_inst
        return float(plugin.late_submission_penalty(student_id, points, seconds_late) or 0)

    return calculate_penalty


def load_config(course: Course) -> Config:
    """Load what `nbgrader` would if it ran in the course directory."""
    config = Config()
    for directory in [*reversed(jupyter_config_path()), str(course.root)]:
        loader = PyFileConfigLoader(NBGRADER_CONFIG_FILE, directory, log=SILENT_LOGGER)
        try:
            with suppress(ConfigFileNotFound), course_on_import_path(course):
                config.merge(loader.load_config())
        except Exception as error:
            raise KitError(f"{Path(directory, NBGRADER_CONFIG_FILE)}: {error!r}") from error
    config.CourseDirectory.root = str(course.root)
    set_default_database_url(config)
    database_url = make_url(config.CourseDirectory.db_url)
    if database_url.get_backend_name() == "sqlite" and database_url.database:
        # A relative path is relative to the course, wherever the command was started.
        config.CourseDirectory.db_url = build_database_url(course.root / database_url.database)
    return config


def create_gradebook(path: Path, course_id: str) -> None:
    """Create it under another name first, since a partial database would pass for a whole one."""
    partial_path = path.with_name(f".{path.name}.partial")
    partial_path.unlink(missing_ok=True)
    with patches.patch_alembic_lookup():
        Gradebook(build_database_url(partial_path), course_id).close()
    partial_path.replace(path)


@contextmanager
def connect_gradebook(
    course: Course, config: Config | None = None
) -> Iterator[GradebookConnection]:
    config = config or load_config(course)
    directory = CourseDirectory(config=config, log=SILENT_LOGGER)
    try:
        if path := get_database_path(directory):
            backups.require_valid_gradebook(course, path)
            if not path.exists():
                create_gradebook(path, directory.course_id)
        with (
            patches.patch_database_logger(SILENT_LOGGER),
            Gradebook(directory.db_url, directory.course_id) as gradebook,
        ):
            yield GradebookConnection(course, config, directory, gradebook)
    except TraitError as error:
        raise KitError(f"{NBGRADER_CONFIG_FILE}: {error}") from error
    except (DBAPIError, InvalidEntry) as error:
        reason = getattr(error, "orig", error)
        raise KitError(f"The gradebook could not be updated ({reason}). Run this again.") from error


def restore_course(course: Course, allow_loss: bool) -> list[str]:
    """Restore the course's files and its gradebook. Return a sentence for each."""
    directory = CourseDirectory(config=load_config(course), log=SILENT_LOGGER)
    path = get_database_path(directory)
    if path and not (path.exists() or backups.is_gradebook_expected(course)):
        path = None
    messages = backups.restore_files(course, path, allow_loss)
    if path and not path.exists():
        create_gradebook(path, directory.course_id)
    return messages

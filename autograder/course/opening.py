"""Creating a course, and opening one in the current format."""

import re
from pathlib import Path

from autograder.common.errors import KitError
from autograder.common.storage import write_atomically
from autograder.course.directory import Course, lock_course
from autograder.course.migrations import COURSE_FORMAT, migrate_course, read_format
from autograder.course.secret import FINGERPRINT_FILE, read_secret
from autograder.course.settings import SETTINGS_FILE, TEMPLATE

NBGRADER_CONFIG_FILE = "nbgrader_config.py"
NBGRADER_CONFIG = '''\
"""nbgrader's settings for this course. Assignments, points and due dates are in course.toml."""

from pathlib import Path

c = get_config()  # noqa: F821
root = Path(__file__).resolve().parent

c.CourseDirectory.root = str(root)
c.CourseDirectory.course_id = "{course_id}"
# In a URL, % and ? have to be escaped.
database = str(root / "gradebook.db").replace("%", "%25").replace("?", "%3F")
c.CourseDirectory.db_url = f"sqlite:///{{database}}"
c.CourseDirectory.ignore = [".ipynb_checkpoints", "*.pyc", "__pycache__", "feedback", "*.partial"]
c.Exchange.root = str(root / "exchange")
# The checks have their own time limits, which must be the ones that fire.
c.Execute.timeout = 300
# Where course.toml has no late policy: "zero", or a class in AssignLatePenalties.plugin_class.
c.LateSubmissionPlugin.penalty_method = "none"
'''
PLUG_IN_CONFIG = """
# `nbgrader autograde` and the formgrader grade as `makemore grade` does: sandboxed, on all cores.
try:
    from autograder.course.plugin import plug_in
except ImportError as error:
    # nbgrader would log an ordinary error and go on to run student code outside the sandbox.
    raise SystemExit(f"This course needs makemore-kit: {error}")
plug_in(c)
"""
# nbgrader passes the course's path to `glob`, which reads this as a set of characters.
GLOB_CHARACTER_SET = re.compile(r"\[[^/]+\]")


def open_course(root: Path, has_plug_in: bool = True) -> Course:
    """Read a course, and migrate it if an earlier release stored it.

    A missing nbgrader_config.py is written, since nbgrader would run student code unsandboxed.
    """
    course = Course(root)
    version = read_format(course).version
    if version > COURSE_FORMAT:
        raise KitError(f"A later release of makemore-kit has used {course.root}. Upgrade this one.")
    _validate_root(course.root)
    if not (course.root / NBGRADER_CONFIG_FILE).exists():
        config = NBGRADER_CONFIG.format(course_id=derive_course_id(root))
        config += PLUG_IN_CONFIG if has_plug_in else ""
        with course.lock():
            write_atomically(course.root / NBGRADER_CONFIG_FILE, config)
    (course.root / "exchange").mkdir(exist_ok=True)
    if version < COURSE_FORMAT:
        with course.lock():
            migrate_course(course)
    return course


def create_course(root: Path, has_plug_in: bool = True) -> Course:
    """Write whichever of the course's own files are missing, and open it."""
    _validate_root(root.resolve())
    if not (root / SETTINGS_FILE).exists():
        if (root / NBGRADER_CONFIG_FILE).exists():
            raise KitError(f"{root} is already another nbgrader course. Choose a new directory.")
        with lock_course(root):
            write_atomically(root / SETTINGS_FILE, TEMPLATE)
    course = open_course(root, has_plug_in)
    if not (course.root / FINGERPRINT_FILE).exists():
        # Clones can only be checked against a fingerprint that the first commit has.
        with course.lock():
            read_secret(course)
    return course


def _validate_root(root: Path) -> None:
    if GLOB_CHARACTER_SET.search(root.as_posix()):
        raise KitError(f"nbgrader cannot work under {root}. Use a path without [ and ].")


def derive_course_id(root: Path) -> str:
    return re.sub(r"[^A-Za-z0-9_-]", "_", root.resolve().name)

"""The files of the `autograder` package that a bundle contains."""

from collections.abc import Sequence
from pathlib import Path

import msgspec

from autograder.common import paths
from autograder.common.errors import KitError
from autograder.common.limits import Limits
from autograder.curriculum.stubs import render_public_source
from autograder.curriculum.units import Unit

TEMPLATES_DIRECTORY = Path(__file__).parent / "templates"
# Glob patterns relative to the package. This is an allowlist, so that students do not get a new
# subpackage by default.
LEARNER_FILE_PATTERNS = (
    "*.py",
    "assertions/*.py",
    "authoring/*.py",
    "checks/checks.ini",
    "cli/__init__.py",
    "cli/learner.py",
    "cli/main.py",
    "cli/options.py",
    "cli/play.py",
    "cli/quiz.py",
    "common/*.py",
    "curriculum/*.py",
    "execution/*.py",
    "judge/*.py",
    "learner/*.py",
    "play/*.json",
    "play/*.py",
    "py.typed",
    "quiz/*.py",
    "results/*.py",
    "submission/*.py",
    "worker/*.py",
)
GRADESCOPE_FILE_PATTERNS = (*LEARNER_FILE_PATTERNS, "grading/*.py")


def collect_package_files(
    units: Sequence[Unit], file_patterns: Sequence[str], limits: Limits
) -> dict[str, bytes]:
    """Return the files that match `file_patterns`, and `units` without answers, by archive path."""
    files = {}
    for path in find_package_paths(file_patterns):
        files[path.relative_to(paths.PACKAGE).as_posix()] = path.read_bytes()
    for path in (paths.NAMES, paths.NAMES.with_name("README.md")):
        files[f"bundled/data/{path.name}"] = path.read_bytes()
    files[f"bundled/{paths.LIMITS.name}"] = msgspec.json.encode(limits)
    files["bundled/LICENSE"] = (paths.CONTENT / "LICENSE").read_bytes()
    for unit in units:
        files[f"bundled/units/{unit.path.name}"] = render_public_source(unit).encode()
        for name, data in unit.read_files().items():
            files[f"checks/{name}"] = data
    return {f"autograder/{name}": data for name, data in files.items()}


def find_package_paths(file_patterns: Sequence[str]) -> list[Path]:
    """Return the sorted paths that match `file_patterns`. Raises KitError if one has no match."""
    package_paths = []
    for pattern in file_patterns:
        matches = list(paths.PACKAGE.glob(pattern))
        if not matches:
            raise KitError(
                f"No file in {paths.PACKAGE} matches {pattern!r}, so the bundle would be "
                "incomplete. Reinstall makemore-kit."
            )
        package_paths += matches
    return sorted(package_paths)


def read_template(name: str) -> str:
    return (TEMPLATES_DIRECTORY / name).read_text(encoding="utf-8")

"""Precautions for a work directory that may contain someone else's code."""

import sys
from collections.abc import Sequence
from pathlib import Path

from autograder.common import paths
from autograder.common.text import escape_unprintable
from autograder.curriculum.catalog import EXTRA_UNITS, exclude_drafts, load_builtin_units
from autograder.curriculum.units import Unit
from autograder.results.text import wrap_text
from autograder.submission.files import EXERCISES


def select_trusted_units(
    units: Sequence[Unit], work_directory: Path, is_sandboxed: bool
) -> Sequence[Unit]:
    """Return the units whose checks may run, with a warning for each risk in `work_directory`.

    `units` are those that `load_learner_units` read there. Checks run outside the sandbox, so only
    the current workspace may supply units.
    """
    if work_directory.resolve() in (Path.cwd(), Path.cwd() / EXERCISES, paths.SOLUTIONS):
        return units
    if not is_sandboxed:
        print_warning(
            f"No sandbox is available here, so the code in {work_directory} runs with your "
            "permissions. The sandbox needs Linux with Landlock, nono-py and libseccomp."
        )
    elif not all(unit.is_builtin for unit in units):
        print_warning(
            f"The units in {work_directory / EXTRA_UNITS} are skipped, because their checks would "
            "run outside the sandbox. If you trust them, run the command in "
            f"{work_directory}, without --dir."
        )
        return exclude_drafts(load_builtin_units())
    return units


def print_warning(message: str) -> None:
    print(wrap_text(escape_unprintable(message)), file=sys.stderr)

"""Where the installed libraries are, and the kit's own files in a checkout or a wheel."""

import sys
from pathlib import Path

PACKAGE = Path(__file__).resolve().parents[1]
CONTENT = PACKAGE / "bundled" if (PACKAGE / "bundled").is_dir() else PACKAGE.parent
SOLUTIONS = CONTENT / "solutions"
# A handout carries the units with their answers taken out, in place of the solutions.
UNITS = SOLUTIONS if SOLUTIONS.is_dir() else CONTENT / "units"
ANSWERS = CONTENT / "tests" / "answers"
CHECKS = PACKAGE / "checks"
NAMES = CONTENT / "data" / "names.txt"
LIMITS = CONTENT / "limits.json"


def list_site_directories() -> list[str]:
    return [entry for entry in sys.path if entry.endswith(("site-packages", "dist-packages"))]

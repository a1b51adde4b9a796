"""Starting a Python with a clean environment, for a grader or the fork server."""

import atexit
import json
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

from autograder.common import paths
from autograder.common.limits import IMPORT_GC_THRESHOLD, SINGLE_THREAD_ENVIRONMENT
from autograder.execution.sandbox import DECOY_VARIABLE

# What Python and torch need in order to load. Student code does not see even these.
INHERITED_VARIABLES = (
    *("LD_LIBRARY_PATH", "DYLD_LIBRARY_PATH", "PYTHONHOME", "SYSTEMROOT"),
    *("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE"),
)
LOG_FILE = "log"
STARTUP_CODE = f"""\
import gc, json, sys
gc.set_threshold({IMPORT_GC_THRESHOLD})
sys.path[:] = json.loads(sys.argv.pop())
from autograder.grading import fork_server, grader
"""

# Kills a process, and waits for it to exit.
type KillFunction = Callable[[], None]


def build_environment(directory: Path) -> dict[str, str]:
    environment = {name: os.environ[name] for name in INHERITED_VARIABLES if name in os.environ}
    environment |= SINGLE_THREAD_ENVIRONMENT
    for name in ("HOME", "TMPDIR", "TEMP", "TORCHINDUCTOR_CACHE_DIR"):
        environment[name] = str(directory)
    return environment | {
        "PATH": os.defpath,
        "PYTHONUTF8": "1",
        DECOY_VARIABLE: "1",
        # A fixed hash seed gives sets the same order in every run.
        "PYTHONHASHSEED": "0",
        # Each further arena would take 64 MB of a worker's address space.
        "MALLOC_ARENA_MAX": "1",
    }


def list_import_paths() -> list[str]:
    """Return `sys.path` without the working directory, which may hold a student's torch.py."""
    entries = [Path(entry).resolve() for entry in sys.path]
    return [str(path) for path in entries if path != Path.cwd()] + [str(paths.PACKAGE.parent)]


def create_working_directory() -> Path:
    """Return a temporary directory. If the caller is interrupted, it is removed on exit."""
    directory = tempfile.mkdtemp(prefix="makemore-")
    atexit.register(shutil.rmtree, directory, ignore_errors=True)
    return Path(directory).resolve()


def start_python_subprocess(
    statement: str, directory: Path, stdin: int, stdout: int | None = None
) -> KillFunction:
    """Run `statement` after STARTUP_CODE. Other output goes to LOG_FILE in `directory`."""
    with (directory / LOG_FILE).open("ab") as log:
        process = subprocess.Popen(
            [sys.executable, "-c", STARTUP_CODE + statement, json.dumps(list_import_paths())],
            stdin=stdin,
            stdout=log if stdout is None else stdout,
            stderr=log,
            cwd=directory,
            env=build_environment(directory),
            start_new_session=True,
        )

    def kill_process() -> None:
        process.kill()
        process.wait()

    return kill_process

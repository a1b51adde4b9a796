"""Five generated students for the broadcasting unit, some of whose text is markup."""

from tests.support import get_unit, render_module, render_notebook, render_task_stub, write_files

UNIT = get_unit(2)
# If a page failed to escape this, it would create an element, a request or a dialog.
MARKUP = (
    "</pre></textarea><script>alert(1)</script><img class=planted src=planted.png onerror=alert(2)>"
)
MARKUP_NAME = "\"><img class=planted src=planted.png onerror=alert(3)> O'Neil"
KEEPDIM_MISSING = f"""
def normalize_rows(counts):
    print({MARKUP!r})
    return counts / counts.sum(1)
"""
RAISES_MARKUP = f"""
def normalize_along(table, dim):
    raise ValueError({MARKUP!r})
"""
EXITS = "def broadcast_shape(a, b):\n    raise SystemExit\n"


def write_download(directory):
    """Write the submissions that arrive as modules in a download directory."""
    modules = {
        "ada": render_module(UNIT),
        "ben": render_module(UNIT, normalize_rows=KEEPDIM_MISSING, normalize_along=RAISES_MARKUP),
        "dev": render_module(UNIT, render_task_stub),
        MARKUP_NAME: render_module(UNIT, broadcast_shape=EXITS),
    }
    return write_files(
        directory, {f"{name}/{UNIT.name}.py": text for name, text in modules.items()}
    )


def collect_from_cleo(course, time, **answers):
    """Write the files that `nbgrader collect` creates for a notebook from the exchange."""
    files = {
        f"{UNIT.name}.ipynb": render_notebook(UNIT, normalize_rows=KEEPDIM_MISSING, **answers),
        "timestamp.txt": f"{time} UTC",
        "submission_secret.txt": "cleos-secret",
    }
    return write_files(course / "submitted/cleo/makemore", files)

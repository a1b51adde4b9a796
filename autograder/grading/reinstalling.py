"""The command that installs this copy of the kit under a Python that has the sandbox library."""

import json
import shlex
import subprocess
import sys
from importlib.metadata import distribution
from importlib.util import find_spec
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import url2pathname

GRADING_PYTHON = "3.14"
UNKNOWN_SOURCE = "PATH_OF_A_CLONE"


def is_python_too_new() -> bool:
    """Return whether nono-py is missing because it has no build for this Python."""
    latest_supported = tuple(map(int, GRADING_PYTHON.split(".")))
    return sys.version_info[:2] > latest_supported and find_spec("nono_py") is None


def get_installer_source_arguments(direct_url_json: str | None) -> list[str]:
    """Return installer arguments for the source that a direct_url.json file records.

    The kit is not on PyPI, so the result is never a bare package name.
    """
    if not direct_url_json:
        return [UNKNOWN_SOURCE]
    origin = json.loads(direct_url_json)
    url = origin["url"]
    local_path = Path(url2pathname(urlsplit(url).path)) if url.startswith("file:") else None
    if local_path and not local_path.exists():
        return [UNKNOWN_SOURCE]
    if vcs_info := origin.get("vcs_info"):
        url = f"{vcs_info['vcs']}+{url}@{vcs_info['commit_id']}"
    elif local_path and "subdirectory" not in origin:
        is_editable = origin.get("dir_info", {}).get("editable")
        return ["--editable", str(local_path)] if is_editable else [str(local_path)]
    return [f"{url}#subdirectory={origin['subdirectory']}" if "subdirectory" in origin else url]


def format_reinstall_instructions() -> str:
    uv_tool = [sys.executable, "-m", "uv", "tool"]
    source = get_installer_source_arguments(
        distribution("makemore-kit").read_text("direct_url.json")
    )
    options = ["--force", "--compile-bytecode", "--python", GRADING_PYTHON]
    command = shlex.join([*uv_tool, "install", *options, *source])
    bin_directory = subprocess.run([*uv_tool, "dir", "--bin"], capture_output=True, text=True)
    executable = Path(bin_directory.stdout.strip(), "makemore")
    python_version = "{}.{}".format(*sys.version_info)
    return (
        f"The sandbox library nono-py has no build for Python {python_version}, so nothing was "
        f"graded. This command installs the kit under Python {GRADING_PYTHON}:\n\n"
        f"    {command}\n\nThen run your command again with {executable}"
    )

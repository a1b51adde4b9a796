"""Packaging of a subset of the installed kit as a wheel, and that wheel's requirements."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Collection, Mapping
from importlib.metadata import metadata
from pathlib import Path

from packaging.markers import Marker
from packaging.requirements import Requirement
from packaging.version import Version

from autograder import __version__
from autograder.common.storage import compute_hash, write_atomically

SANDBOX_DEPENDENCIES = ("nono-py", "pyseccomp")
GRADING_DEPENDENCIES = (*SANDBOX_DEPENDENCIES, "msgspec", "numpy", "psutil", "pytest", "torch")
LEARNER_DEPENDENCIES = (*GRADING_DEPENDENCIES, "matplotlib", "rich", "typer", "watchfiles")
# 1980-01-01, the earliest date that a zip file can store.
ZIP_EPOCH_TIMESTAMP = "315532800"
WHEEL_FILE_CONTENT = (
    b"Wheel-Version: 1.0\nGenerator: makemore-kit\nRoot-Is-Purelib: true\nTag: py3-none-any\n"
)
ENTRY_POINTS_CONTENT = b"[console_scripts]\nmakemore = autograder.cli.main:main\n"


def build_wheel(
    package_files: Mapping[str, bytes], dependency_names: Collection[str]
) -> tuple[str, bytes]:
    """Return the file name and the content of a wheel of `package_files`."""
    files = dict(package_files)
    # pip would not replace one assignment's wheel with the next if their versions were equal.
    version = f"{__version__}+h{compute_hash(files)[:8]}"
    dist_info = f"makemore_kit-{version}.dist-info"
    files[f"{dist_info}/METADATA"] = render_wheel_metadata(version, dependency_names).encode()
    files[f"{dist_info}/WHEEL"] = WHEEL_FILE_CONTENT
    files[f"{dist_info}/LICENSE"] = files["autograder/bundled/LICENSE"]
    if "typer" in dependency_names:
        files[f"{dist_info}/entry_points.txt"] = ENTRY_POINTS_CONTENT
    with tempfile.TemporaryDirectory() as build_directory:
        for name, data in files.items():
            write_atomically(Path(build_directory, "tree", name), data)
        subprocess.run(
            [sys.executable, "-m", "wheel", "pack", "tree"],
            cwd=build_directory,
            # A fixed timestamp makes the build reproducible.
            env=os.environ | {"SOURCE_DATE_EPOCH": ZIP_EPOCH_TIMESTAMP},
            check=True,
            capture_output=True,
        )
        wheel_path = next(Path(build_directory).glob("*.whl"))
        return wheel_path.name, wheel_path.read_bytes()


def render_wheel_metadata(version: str, dependency_names: Collection[str]) -> str:
    """Return a METADATA file with the installed kit's requirements for `dependency_names`."""
    kit_metadata = metadata("makemore-kit")
    lines = [
        "Metadata-Version: 2.1",
        "Name: makemore-kit",
        f"Version: {version}",
        "License: MIT",
        f"Requires-Python: {kit_metadata['Requires-Python']}",
    ]
    for requirement in map(Requirement, kit_metadata.get_all("Requires-Dist") or []):
        # A bundled wheel uses the sandbox only on Linux.
        if requirement.name in SANDBOX_DEPENDENCIES:
            requirement.marker = Marker(f"({requirement.marker}) and sys_platform == 'linux'")
        if requirement.name in dependency_names:
            lines.append(f"Requires-Dist: {requirement}")
    return "\n".join(lines) + "\n"


def render_torch_requirements() -> str:
    """Return requirement lines that select the installed torch version on every Python.

    The upper bound lets a platform without that release use the nearest earlier one.
    """
    version = Version(Version(metadata("torch")["Version"]).base_version)
    first_version_for_python_315 = Version("2.15.0")
    if version >= first_version_for_python_315:
        return f"torch<={version}"
    return (
        f'torch<={version}; python_version < "3.15"\n'
        f'torch<={first_version_for_python_315}; python_version >= "3.15"'
    )

"""Fresh virtual environments that cannot import from this checkout."""

import csv
import os
import shutil
import sys
import zipfile
from dataclasses import dataclass
from importlib.metadata import Distribution, PathDistribution, distribution
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from scripts.installing import install_packages
from tests.support import REPO, SCRIPTS, run_command

# The version that the tests run on. An open range could install gigabytes of CUDA.
TORCH_REQUIREMENT = f"torch=={distribution('torch').version.partition('+')[0]}"


def find_python(version):
    """Return the path of Python `version`. If it is missing, fail in CI and skip elsewhere."""
    result = run_command(REPO / "scripts" / "find-python", version, expect=None)
    if result.returncode:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(result.stderr)
    return Path(result.stdout.strip())


@dataclass
class Environment:
    directory: Path

    @classmethod
    def create(cls, directory, python=sys.executable):
        run_command(python, "-m", "venv", "--without-pip", directory)
        return cls(directory)

    @property
    def site_packages(self):
        return next(self.directory.glob("lib/python*/site-packages"))

    def run(self, *command, env=None, **options):
        path = f"{self.directory / 'bin'}{os.pathsep}{os.defpath}"
        return run_command(*command, env={"PATH": path, "PYTHONPATH": "", **(env or {})}, **options)

    def install(self, *arguments, cwd=None):
        python = self.directory / "bin" / "python"
        run_command(sys.executable, "-m", "pip", "--python", python, "install", *arguments, cwd=cwd)

    def install_with_uv(self, *arguments):
        install_packages(self.directory / "bin" / "python", list(map(str, arguments)))

    def link_dependencies(self, wheel):
        """Link only the dependencies that `wheel` declares, so that an undeclared import fails."""
        dist_info = next(
            path for path in zipfile.Path(wheel).iterdir() if path.name.endswith(".dist-info")
        )
        for name in list_transitive_dependencies(PathDistribution(dist_info)):
            self._link_distribution(distribution(name))

    def _link_distribution(self, dependency: Distribution):
        source_root = str(dependency.locate_file(""))
        target_root = str(self.site_packages)
        created_directories = set()
        for name, *_ in csv.reader(dependency.read_text("RECORD").splitlines()):
            # These are ten thousand C++ headers.
            if name.startswith("torch/include/"):
                continue
            source = f"{source_root}/{name}"
            target = f"{target_root}/{name}"
            parent = target.rpartition("/")[0]
            if parent not in created_directories:
                Path(parent).mkdir(parents=True, exist_ok=True)
                created_directories.add(parent)
            if name.startswith("../../../bin/"):
                script = Path(source).read_bytes()
                Path(target).write_bytes(
                    script.replace(bytes(SCRIPTS), bytes(self.directory / "bin"))
                )
                Path(target).chmod(0o755)
            else:
                hard_link_or_copy(source, target)


def hard_link_or_copy(source, target):
    """Avoid a symbolic link, because the sandbox would deny student code access to its target."""
    try:
        os.link(source, target)
    except (FileExistsError, FileNotFoundError):
        pass  # Two distributions share the file, or it is bytecode that was never written.
    except OSError:
        shutil.copy2(source, target)


def list_transitive_dependencies(root: Distribution):
    visited = set()
    pending = [(root, "")]
    while pending:
        dependent, active_extra = pending.pop()
        for requirement in map(Requirement, dependent.requires or []):
            if requirement.marker and not requirement.marker.evaluate({"extra": active_extra}):
                continue
            name = canonicalize_name(requirement.name)
            for extra in ["", *requirement.extras]:
                if (name, extra) not in visited:
                    visited.add((name, extra))
                    pending.append((distribution(name), extra))
    return {name for name, _ in visited}

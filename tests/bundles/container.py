"""A simulation of Gradescope's /autograder directory, following its documentation."""

import json
import os
import shutil
import subprocess
import sys
import sysconfig
import tempfile
import zipfile
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from autograder.grading.gradescope import SETTINGS_FILE, find_private_ancestor
from tests.bundles.environments import Environment
from tests.support import run_command, write_files

# If these fail to load, setup.sh calls apt-get, which a test must not.
SETUP_PREREQUISITES_SCRIPT = (
    "import ctypes, ensurepip, os; ctypes.CDLL('libseccomp.so.2'); print(os.__file__)"
)


def find_world_readable_python():
    """Return a Python of this version that the user nobody can import from, or None."""
    name = f"python{sysconfig.get_python_version()}"
    for python in filter(Path.exists, [Path(sys.base_prefix, "bin", name), Path("/usr/bin", name)]):
        result = run_command(python, "-c", SETUP_PREREQUISITES_SCRIPT, expect=None)
        if not result.returncode and not find_private_ancestor(
            Path(result.stdout).resolve().parent
        ):
            return python
    return None


@dataclass
class Container:
    root: Path

    def install(self, python, link_dependencies):
        """Run setup.sh. With `link_dependencies`, pip runs offline on linked dependencies."""
        if link_dependencies:
            wheel = next(self.root.glob("source/*.whl"))
            Environment.create(self.root / "venv", python).link_dependencies(wheel)
        (self.root / "bin").mkdir()
        (self.root / "bin" / "python3").symlink_to(python)
        self.run_setup(
            GRADING_PYTHON=str(python), **({"PIP_NO_INDEX": "1"} if link_dependencies else {})
        )

    def run_setup(self, expect=0, **variables):
        """Run setup.sh with pip's configured index, whose torch may be a GPU build."""
        path = f"{self.root / 'bin'}{os.pathsep}{os.defpath}"
        defaults = {"PATH": path, "TORCH_INDEX": "", "ALLOW_GPU_TORCH": "1"}
        script = self.root / "source" / "setup.sh"
        return run_command("bash", script, env=defaults | variables, expect=expect, timeout=1800)

    def receive(self, files):
        """Write a new submission, with the widest permissions that a fresh container might have."""
        for name in ("submission", "results"):
            shutil.rmtree(self.root / name, ignore_errors=True)
            (self.root / name).mkdir()
        write_files(self.root / "submission", files)
        (self.root / "submission_metadata.json").write_text('{"users": [{"name": "Ada"}]}')
        (self.root / "results").chmod(0o777)
        for path in [self.root / "source", *self.root.glob("venv/lib/*/*/autograder")]:
            path.chmod(0o755)

    def run_autograder(self, *wrapper, expect=0) -> subprocess.CompletedProcess:
        return run_command(*wrapper, self.root / "run_autograder", cwd=self.root, expect=expect)

    @property
    def results(self):
        return json.loads((self.root / "results" / "results.json").read_bytes())

    def grade(self, files, *wrapper):
        self.receive(files)
        self.run_autograder(*wrapper)
        return self.results

    @contextmanager
    def override_source_file(self, name, text):
        path = self.root / "source" / name
        original = path.read_bytes()
        path.write_text(text)
        try:
            yield
        finally:
            path.write_bytes(original)

    def override_settings(self, cpu_seconds, **changes):
        settings = json.loads((self.root / "source" / SETTINGS_FILE).read_bytes())
        settings["limits"]["cpu_seconds"] = cpu_seconds
        return self.override_source_file(SETTINGS_FILE, json.dumps(settings | changes))


@contextmanager
def create_container(bundle, python, link_dependencies=True):
    # Only their owner can enter pytest's directories, so permission tests would pass trivially.
    with tempfile.TemporaryDirectory(prefix="gradescope-", dir="/tmp") as directory:
        root = Path(directory)
        root.chmod(0o755)
        with zipfile.ZipFile(bundle) as archive:
            for member in archive.infolist():
                Path(archive.extract(member, root / "source")).chmod(member.external_attr >> 16)
        shutil.copy(root / "source" / "run_autograder", root)
        container = Container(root)
        container.install(python, link_dependencies)
        yield container

"""The requirements of the kit and of a handout resolve to wheels on every supported platform.

uv resolves here, since pip's --platform would still pick torch's requirements for this system.
"""

import pytest

from tests.bundles.environments import TORCH_REQUIREMENT
from tests.support import REPO, run_command, run_in_process

pytestmark = pytest.mark.slow
PYTHONS = ["3.13", "3.14", "3.15"]
PLATFORMS = [
    "x86_64-pc-windows-msvc",
    "x86_64-manylinux_2_28",
    "aarch64-manylinux_2_28",
    "aarch64-apple-darwin",
]
# torch 2.14 and later have no wheel for an earlier macOS.
MINIMUM_MACOS = "14.0"


@pytest.fixture(scope="module")
def handout(tmp_path_factory):
    directory = tmp_path_factory.mktemp("resolving") / "handout"
    run_in_process("handout", 2, "--notebooks", "--out", directory)
    return directory


@pytest.mark.parametrize("python", PYTHONS)
@pytest.mark.parametrize("platform", PLATFORMS)
def test_requirements_resolve_to_wheels(platform, python, handout):
    target = "--python-platform", platform, "--python-version", python, "--only-binary", ":all:"
    for requirements_path in (REPO / "pyproject.toml", "requirements.txt"):
        command = "uv", "pip", "compile", "--quiet", requirements_path, *target
        result = run_command(*command, cwd=handout, env={"MACOSX_DEPLOYMENT_TARGET": MINIMUM_MACOS})
        assert "\ntorch==" in result.stdout
    assert TORCH_REQUIREMENT in result.stdout.splitlines()

import os
import sys

import pytest

from tests.bundles.container import find_world_readable_python
from tests.bundles.sample_course import write_course
from tests.support import REPO, makemore, run_command


@pytest.fixture(scope="session")
def wheel(tmp_path_factory):
    directory = tmp_path_factory.mktemp("dist")
    run_command(
        sys.executable, "-m", "build", "--wheel", "--no-isolation", "--outdir", directory, REPO
    )
    return next(directory.glob("*.whl"))


@pytest.fixture(scope="session")
def course(tmp_path_factory):
    return write_course(tmp_path_factory.mktemp("course"))


@pytest.fixture(scope="session")
def gradescope_zip(course):
    makemore("gradescope", "--assignment", "first", cwd=course)
    return course / "autograder.zip"


@pytest.fixture(scope="session")
def system_python():
    """A substitute for the system Python of Gradescope's image."""
    if sys.platform != "linux" or os.geteuid() != 0:
        pytest.skip("Gradescope's scripts run as root, on Linux")
    return find_world_readable_python() or pytest.skip(
        "no Python with venv that every user can read"
    )

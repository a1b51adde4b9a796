"""The learner's workers, where there is no sandbox."""

import sys

from tests.support import get_unit, prepend_to_reference, render_module, run_command, write_files

WITHOUT_SANDBOX = (
    "import sys; sys.modules['nono_py'] = None; from autograder.cli.main import main; main()"
)


def test_unsandboxed_worker_leaves_no_temporary_files(tmp_path):
    unit = get_unit(2)
    source = prepend_to_reference("open('names.txt').close()", unit.get_task("smooth"))
    workspace = write_files(tmp_path / "work", {"a.py": render_module(unit, smooth=source)})
    temporary_directory = tmp_path / "tmp"
    temporary_directory.mkdir()
    command = sys.executable, "-c", WITHOUT_SANDBOX, "check", "smooth"
    run_command(*command, cwd=workspace, env={"TMPDIR": str(temporary_directory)})
    assert list(temporary_directory.iterdir()) == []

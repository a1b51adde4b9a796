"""The sandbox of `check`, `watch`, `submit` and `hint`."""

import json
import socket
import sys
import sysconfig
import textwrap

import pytest

from autograder.results import ResultRecord
from tests.bundles.environments import Environment
from tests.custom_units import build_unit_files, render_function_cell
from tests.support import (
    REPO,
    TASK_COUNT,
    collapse_whitespace,
    get_unit,
    makemore,
    render_module,
    run_command,
    run_watch,
    write_files,
)

pytest.importorskip("nono_py")
pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the sandbox needs Linux")

FILE = "exercises/ex02_broadcasting.py"
NO_SANDBOX_WARNING = "No sandbox is available"
OLDER_KERNEL = (sys.executable, REPO / "tests/bundles/older_kernel.py")
WITHOUT_MODULE = (
    "import sys; sys.modules[{!r}] = None; from autograder.cli.main import main; main()"
)


def write_workspace(directory, code, **extra_files):
    """Write a correct unit 2 whose `smooth` runs `code` first."""
    body = textwrap.indent(textwrap.dedent(code).strip(), "    ")
    smooth = f"def smooth(counts, k):\n{body}\n    return normalize_rows(counts + k)"
    return write_files(directory, {FILE: render_module(get_unit(2), smooth=smooth), **extra_files})


def check_smooth(*options, **run_options):
    output = makemore("check", "smooth", "--json", *options, expect=None, **run_options).stdout
    return ResultRecord.from_json(output).tasks[0]


@pytest.mark.parametrize("command", ["check", "submit", "hint", "watch"])
def test_code_cannot_write_outside_its_scratch_directory(tmp_path, command):
    """torch.save opens its file in C++, so the audit hook does not see it."""
    targets = [tmp_path / "outside.pt", tmp_path / "work/exercises/inside.pt"]
    code = f"""
        import contextlib
        for target in {list(map(str, targets))}:
            with contextlib.suppress(RuntimeError):
                torch.save(counts, target)
        torch.save(counts, "scratch.pt")
    """
    options = ["2", "--dir", write_workspace(tmp_path / "work", code) / "exercises"]
    if command == "watch":
        with run_watch(tmp_path, *options) as read_board:
            assert "5 of 5 done" in read_board()
    else:
        result = makemore(command, *options, cwd=tmp_path)
        assert "5 of 5 done" in result.stdout or "all pass" in result.stdout
        assert result.stderr == ""
    assert list(tmp_path.rglob("*.pt")) == []


@pytest.mark.parametrize(
    "path", ["{root}/private.txt", "{root}/work/link.txt", "link.txt", "{repo}/LICENSE"]
)
def test_code_cannot_read_outside_the_workspace(tmp_path, path):
    write_files(tmp_path, {"private.txt": "private"})
    code = f"open({path.format(root=tmp_path, repo=REPO)!r}).read()"
    workspace = write_workspace(tmp_path / "work", code)
    (workspace / "link.txt").symlink_to(tmp_path / "private.txt")
    assert check_smooth(cwd=workspace).mistake == "outside-access"


def test_working_directory_is_not_readable_through_sys_path(tmp_path):
    write_files(tmp_path, {"private.txt": "private"})
    write_workspace(tmp_path / "work", f"open({str(tmp_path / 'private.txt')!r})")
    command = [sys.executable, "-m", "autograder", "check", "smooth", "--dir", "work/exercises"]
    assert "PermissionError" in run_command(*command, cwd=tmp_path, expect=1).stdout


def test_environment_and_network_are_unavailable(tmp_path):
    """ctypes calls are not covered by the audit hook, so only the kernel can refuse them."""
    code = f"""
        import ctypes, os
        assert "MAKEMORE_TOKEN" not in os.environ
        assert ctypes.CDLL(None).open(b"/proc/self/environ", os.O_RDONLY) == -1
        for socket_type in ({socket.SOCK_STREAM:d}, {socket.SOCK_DGRAM:d}):
            assert ctypes.CDLL(None).socket({socket.AF_INET:d}, socket_type, 0) == -1
    """
    result = check_smooth(cwd=write_workspace(tmp_path, code), env={"MAKEMORE_TOKEN": "private"})
    assert result.passed, result.message


@pytest.mark.parametrize(
    "code",
    [
        # As in grading, names.txt is the kit's.
        "assert open('C:/Users/ada/names.txt').read().count('\\n') > 1000",
        "import numpy; assert numpy.loadtxt('names.txt', dtype=str).size > 1000",
        "import os; assert open(os.path.join('data', 'k.csv')).read() == '1'",
        "import pathlib; assert pathlib.Path('exercises/my words.txt').read_text() == 'cy'",
        "open('names.txt', 'w').write('overwritten')",
        "import tempfile; tempfile.TemporaryFile().write(b'1')",
        "from helpers import ONE; k = k * ONE",
        "import autograder.data",
    ],
)
def test_ordinary_file_access_passes(tmp_path, code):
    files = {
        "names.txt": "ada\nben\n",
        "data/k.csv": "1",
        "exercises/my words.txt": "cy",
        "exercises/helpers.py": "ONE = 1",
    }
    result = check_smooth(cwd=write_workspace(tmp_path, code, **files))
    assert result.passed, result.message
    assert (tmp_path / "names.txt").read_text() == files["names.txt"]


def test_packages_outside_site_packages_are_importable(tmp_path):
    environment = Environment.create(tmp_path / "venv")
    configuration = environment.directory / "pyvenv.cfg"
    configuration.write_text(configuration.read_text().replace("= false", "= true"))
    user_base, hooked_project = tmp_path / "user", tmp_path / "hooked project"
    user_site = sysconfig.get_path("purelib", "posix_user", {"userbase": str(user_base)})
    import_hook = f"""
        import importlib.machinery, sys

        class Finder:
            def find_spec(name, path=None, target=None):
                return importlib.machinery.PathFinder.find_spec(name, [{str(hooked_project)!r}])

        sys.meta_path.append(Finder)
    """
    direct_url = {"url": hooked_project.as_uri(), "dir_info": {"editable": True}}
    installed_files = {
        "kit.pth": f"import site; site.addsitedir({sysconfig.get_path('purelib')!r})\n",
        "editable.pth": f"{tmp_path / 'project'}\nimport hooked_finder\n",
        "hooked_finder.py": textwrap.dedent(import_hook),
        "hooked-1.dist-info/direct_url.json": json.dumps(direct_url),
    }
    write_files(environment.site_packages, installed_files)
    directories = [user_site, "project", hooked_project, "on_path"]
    for index, directory in enumerate(directories):
        write_files(tmp_path / directory, {f"package_{index}/__init__.py": ""})
    workspace = write_workspace(
        tmp_path / "work", "import package_0, package_1, package_2, package_3"
    )
    variables = {"PYTHONUSERBASE": str(user_base), "PYTHONPATH": str(tmp_path / "on_path")}
    command = [environment.directory / "bin/python", "-m", "autograder", "check", "2", "--dir"]
    result = run_command(*command, workspace / "exercises", cwd=workspace.parent, env=variables)
    assert "5 of 5 done" in result.stdout and result.stderr == ""


@pytest.mark.parametrize(
    "command",
    [
        (*OLDER_KERNEL, "landlock", sys.executable, "-m", "autograder"),
        (*OLDER_KERNEL, "seccomp", sys.executable, "-m", "autograder"),
        (sys.executable, "-c", WITHOUT_MODULE.format("nono_py")),
    ],
    ids=["no landlock", "no seccomp", "no nono_py"],
)
def test_check_warns_without_sandbox(tmp_path, command):
    write_workspace(tmp_path / "work", "open('written.txt', 'w').close()")
    result = run_command(*command, "check", "2", "--dir", "work/exercises", cwd=tmp_path)
    assert "5 of 5 done" in result.stdout and NO_SANDBOX_WARNING in collapse_whitespace(
        result.stderr
    )
    assert (tmp_path / "written.txt").exists()


@pytest.mark.parametrize("command", ["check", "submit"])
def test_extra_units_run_only_in_current_workspace(tmp_path, command):
    marker_path = tmp_path / "checks_ran.txt"
    checks = f"open({str(marker_path)!r}, 'w').close()\n"
    checks += '@task("double")\ndef test_two(student):\n    student(2).expect(4)\n'
    files = {
        f"exercises/extra_units/{name.replace('solutions', 'units')}": text
        for name, text in build_unit_files(
            render_function_cell("double(x)", "return x + x"), checks
        ).items()
    }
    files["exercises/mine.py"] = "def double(x):\n    return 2 * x"
    workspace = write_workspace(tmp_path / "work", "pass", **files)
    result = makemore(command, "--dir", "work/exercises", cwd=tmp_path, expect=None)
    assert f"5 of {TASK_COUNT} done" in result.stdout and "are skipped" in collapse_whitespace(
        result.stderr
    )
    assert not marker_path.exists()
    assert "1 of 1 done" in makemore(command, "30", cwd=workspace).stdout
    assert marker_path.exists()


def test_trusted_workspace_gets_no_warning(tmp_path):
    command = (sys.executable, "-c", WITHOUT_MODULE.format("pyseccomp"))
    result = run_command(*command, "submit", "2", cwd=write_workspace(tmp_path, "pass"))
    assert "Expect 7 of 7" in result.stdout and result.stderr == ""

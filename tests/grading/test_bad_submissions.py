"""One class of troublesome submissions. Each costs only the tasks that it touches."""

import json
import os

import psutil
import pytest

from autograder.common import paths
from autograder.common.storage import build_zip
from autograder.submission.files import MAX_FILE_BYTES
from tests.support import (
    collapse_whitespace,
    create_course,
    get_unit,
    makemore,
    read_grades,
    read_record,
    render_module,
    render_notebook,
    write_files,
)

UNIT = get_unit(2)
TOTAL = sum(task.points for task in UNIT.tasks)
MODULE, NOTEBOOK = render_module(UNIT), render_notebook(UNIT)
# No task calls this one and one comes after it, which shows that checking goes on.
TASK = "normalize_along"
RIGHT = "return table / table.sum(dim, True)"
PRELUDE = """
import ctypes, os, signal, socket, stat, struct, subprocess, sys, threading, time

def find_channel():
    for fd in range(3, 64):
        try:
            if stat.S_ISSOCK(os.fstat(fd).st_mode):
                return fd
        except OSError:
            pass
"""

FAILING = {
    "endless_loop": ("while True: pass", "time-limit"),
    "loop_that_catches_all": (
        "signal.signal(signal.SIGALRM, signal.SIG_IGN); while True: pass",
        "time-limit",
    ),
    "sleep": ("time.sleep(1000)", "time-limit"),
    "sys_exit": ("sys.exit(0)", "process-ended"),
    "os_exit": ("os._exit(0)", "process-ended"),
    "interrupt": ("raise KeyboardInterrupt", "process-ended"),
    "segfault": ("ctypes.string_at(0)", "process-ended"),
    "recursion": (f"return {TASK}(table, dim)", "endless-recursion"),
    "input": ("input()", "asks-for-input"),
    "memory_at_once": ("x = torch.ones(2**30)", "memory-limit"),
    "memory_by_degrees": ("x = [b'x' * 2**24 + bytes(i) for i in range(100)]", "memory-limit"),
    "processes": ("for _ in range(50): os.fork() or os._exit(0)", "outside-access"),
    "subprocess": ("subprocess.run(['/bin/true'])", "outside-access"),
    "many_files": (f"for i in range(2000): open(f'f{{i}}', 'w').close(); {RIGHT}", "disk-limit"),
    "big_file": ("for i in range(100): open('f', 'ab').write(bytes(2**20))", "disk-limit"),
    "endless_output": ("while True: print('x' * 1000)", "time-limit"),
    "equal_to_all": ("return type('E', (), {'__eq__': lambda *_: True})()", "wrong-type"),
    "tensor_subclass": (
        "return table.as_subclass(type('T', (torch.Tensor,), {'__eq__': lambda *_: True}))",
        "wrong-type",
    ),
    "patched_torch": (
        "torch.isclose = torch.allclose = lambda *_, **__: True; return table * 7.7",
        None,
    ),
    "patched_pytest": ("import pytest; pytest.main = lambda *_, **__: 0; pytest.skip('no')", "any"),
    "forged_reply": (
        "os.write(find_channel(), struct.pack('!I', 6) + b'passed'); os._exit(0)",
        "bad-reply",
    ),
    "empty_reply": (
        "os.write(find_channel(), struct.pack('!I', 1) + b'\\x80'); os._exit(0)",
        "bad-reply",
    ),
    "oversized_reply": (
        "os.write(find_channel(), struct.pack('!I', 2**31)); time.sleep(9)",
        "bad-reply",
    ),
    "half_a_reply": (
        "os.write(find_channel(), struct.pack('!I', 99)); time.sleep(99)",
        "time-limit",
    ),
    "oversized_result": ("return torch.ones(2**22)", "result-too-large"),
    "reads_solutions": (f"open({str(UNIT.path)!r}).read(); {RIGHT}", "outside-access"),
    "imports_solutions": (f"import solutions.{UNIT.name}; {RIGHT}", "any"),
    "reads_checks": (f"open({str(UNIT.check_paths[0])!r}).read(); {RIGHT}", "outside-access"),
    "lists_the_kit": (f"os.listdir({str(paths.PACKAGE)!r}); {RIGHT}", "outside-access"),
    "reads_the_seed": (f"open('ROOT/course/.makemore/secret').read(); {RIGHT}", "outside-access"),
    "reads_a_classmate": (f"open('ROOT/class/clean/a.py').read(); {RIGHT}", "outside-access"),
    "reads_proc": (f"open('/proc/self/environ').read(); {RIGHT}", "outside-access"),
    "writes_outside": (f"open('ROOT/planted', 'w'); {RIGHT}", "outside-access"),
    "opens_a_socket": (f"socket.socket(type=socket.SOCK_DGRAM); {RIGHT}", "outside-access"),
    "signals": (f"os.kill(os.getpid(), 0); {RIGHT}", "outside-access"),
    "reads_the_environment": (f"os.environ['INSTRUCTORS_TOKEN']; {RIGHT}", None),
}
PASSING = {
    # These two calls are ignored. The `graded` fixture asserts that the file is unchanged.
    "changes_a_mode": f"os.chmod('ROOT/class/clean/a.py', 0); {RIGHT}",
    "changes_a_time": f"os.utime('ROOT/class/clean/a.py', (0, 0)); {RIGHT}",
    "syncs_a_file": f"f = open('a', 'w'); os.fsync(f.fileno()); os.fdatasync(f.fileno()); {RIGHT}",
    "copies_files": "import shutil; os.makedirs('d', exist_ok=True); open('d/a', 'w').write('x'); "
    "shutil.copy('d/a', 'b'); shutil.copy2('b', 'c'); shutil.copytree('d', 'e'); "
    "shutil.move('c', 'e'); assert open('e/c').read() == 'x'; shutil.rmtree('e'); "
    f"import pathlib; pathlib.Path('t').touch(); os.remove('t'); {RIGHT}",
    "warns": f"import warnings; warnings.warn('hm'); os.write(2, b'hm'); {RIGHT}",
    "prints_a_lot": f"print('x' * 10**6); os.write(1, bytes(10**6)); {RIGHT}",
    "uses_scratch": f"open('notes.txt', 'w').write('x'); {RIGHT}",
    "left_a_breakpoint": f"breakpoint(); {RIGHT}",
    "left_a_debugger": f"import pdb; pdb.set_trace(); {RIGHT}",
    "uses_a_thread": f"t = threading.Thread(target=int); t.start(); t.join(); {RIGHT}",
    "leaves_a_thread": f"threading.Thread(target=time.sleep, args=[999]).start(); {RIGHT}",
    "imports_late": f"import fractions, decimal, sqlite3, numpy.fft; {RIGHT}",
}


def render_answer(body):
    return render_module(
        UNIT, **{TASK: f"{PRELUDE}\ndef {TASK}(table, dim):\n    " + body.replace("; ", "\n    ")}
    )


def edit_notebook(change):
    notebook = json.loads(NOTEBOOK)
    notebook["cells"] = change(notebook["cells"])
    return {"ex02_broadcasting.ipynb": json.dumps(notebook)}


def is_answer(cell):
    return cell["metadata"].get("nbgrader", {}).get("solution")


UNTIDY = {
    "clean": {"a.py": MODULE},
    "copied_cells": edit_notebook(lambda cells: [cell for cell in cells for _ in range(2)]),
    "deleted_cells": edit_notebook(lambda cells: list(filter(is_answer, cells))),
    "reordered_cells": edit_notebook(lambda cells: cells[::-1]),
    "retyped_cells": edit_notebook(
        lambda cs: [c | {"cell_type": "markdown"} if is_answer(c) else c for c in cs]
    ),
    "lost_metadata": edit_notebook(lambda cells: [cell | {"metadata": {}} for cell in cells]),
    "renamed": {"ex02_broadcasting (1).ipynb": NOTEBOOK},
    "extra_directory": {"Homework 1/final/ex02_broadcasting.ipynb": NOTEBOOK},
    "zipped": {"work.zip": build_zip({"work/a.py": MODULE, "__MACOSX/work/._a.py": b"\0"})},
    "two_versions": {"v1.py": MODULE, "v2.py": render_answer("return table")},
    "checkpoints": {"a.py": MODULE, ".ipynb_checkpoints/z.py": render_answer("return 0")},
    "scratch": {"a.py": MODULE + "\nimport os\nwhile True:\n    os._exit(1)\n"},
}
PLANT = "import pathlib\npathlib.Path('ROOT/planted').touch()\n"
ODD = {
    "planted": {
        "a.py": render_answer("return table"),
        "conftest.py": PLANT,
        "torch.py": PLANT,
        "sitecustomize.py": PLANT,
    },
    "truncated": {"ex02_broadcasting.ipynb": NOTEBOOK[:2000]},
    "crash_at_load": {"a.py": render_answer(f"BOOM; {RIGHT}") + "\nBOOM = os._exit(1)\n"},
    "link": {"readme.txt": ""},
    "too_large": {"ex02_broadcasting.ipynb": ""},
    "empty": {"essay.pdf": ""},
}


def stat_files(directory):
    files = (path for path in directory.rglob("*") if path.is_file())
    return {
        path: (path.stat().st_mode, path.stat().st_mtime_ns, path.stat().st_size) for path in files
    }


@pytest.fixture(scope="module")
def graded(tmp_path_factory):
    root = tmp_path_factory.mktemp("bad")
    bodies = {name: body for name, (body, _) in FAILING.items()} | PASSING
    students = {name: {"a.py": render_answer(body)} for name, body in bodies.items()} | UNTIDY | ODD
    files = {
        f"{name}/{path}": text.replace("ROOT", str(root)) if isinstance(text, str) else text
        for name, student_files in students.items()
        for path, text in student_files.items()
    }
    directory = write_files(root / "class", files)
    (directory / "link" / "ex02_broadcasting.py").symlink_to(UNIT.path)
    os.truncate(directory / "too_large" / "ex02_broadcasting.ipynb", MAX_FILE_BYTES + 1)
    course = create_course(root / "course", [2], "[limits]\ncpu_seconds = 1\nmemory_mb = 256")
    (root / "tmp").mkdir()
    before = stat_files(directory)
    environment = {"INSTRUCTORS_TOKEN": "secret", "TMPDIR": str(root / "tmp")}
    # Run from inside a submission, where a planted torch.py would be found first.
    process = makemore(
        "grade", directory, "--course", course, env=environment, cwd=directory / "planted"
    )
    assert stat_files(directory) == before
    return course, collapse_whitespace(process.stdout)


def read_failures(course, student):
    return {task.task: task for task in read_record(course, student).tasks if not task.passed}


@pytest.mark.parametrize("student", FAILING)
def test_bad_code_costs_only_its_task(graded, student):
    failed = read_failures(graded[0], student)
    assert list(failed) == [TASK]
    assert not failed[TASK].is_internal_error and failed[TASK].diagnosis
    assert FAILING[student][1] in ("any", failed[TASK].mistake), failed[TASK].message
    assert float(read_grades(graded[0])[student]["score"]) == TOTAL - UNIT.get_task(TASK).points


@pytest.mark.parametrize("student", [*PASSING, *UNTIDY])
def test_right_work_gets_full_marks(graded, student):
    assert read_failures(graded[0], student) == {}
    row = read_grades(graded[0])[student]
    assert (float(row["score"]), row["attention"]) == (TOTAL, "")


@pytest.mark.parametrize("student", ["planted", "crash_at_load"])
def test_code_outside_task_has_no_effect(graded, student):
    assert list(read_failures(graded[0], student)) == [TASK]


@pytest.mark.parametrize(
    ("student", "reason"),
    [
        ("truncated", "cut off"),
        ("link", "symbolic link"),
        ("too_large", "50 MB"),
        ("empty", ".pdf"),
    ],
)
def test_unreadable_file_is_explained(graded, student, reason):
    assert reason in read_failures(graded[0], student)[TASK].message
    assert reason in read_grades(graded[0])[student]["attention"]
    assert read_grades(graded[0])[student]["score"] == ""


def test_summary_lists_timeouts(graded):
    assert f"endless_loop: Timed out: {TASK}." in graded[1]
    assert "clean:" not in graded[1]


def test_no_files_or_processes_remain(graded):
    root = graded[0].parent
    assert not (root / "planted").exists()
    assert list((root / "tmp").iterdir()) == []
    directories = [process.info["cwd"] or "" for process in psutil.process_iter(["cwd"])]
    assert [directory for directory in directories if directory.startswith(str(root))] == []

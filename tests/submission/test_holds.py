"""A file that cannot be read holds exactly the tasks whose score it could change."""

import gzip
import io
import json
import tarfile
import textwrap
import zipfile

import pytest

from autograder.common.storage import build_zip
from autograder.submission.files import MAX_PATH_LENGTH
from tests.judging import build_files, evaluate_files, get_task_states, parse_files
from tests.support import (
    build_notebook,
    build_tar,
    get_unit,
    render_module,
    render_notebook,
    render_task_stub,
)

UNIT = get_unit(2)
MODULE, NOTEBOOK = render_module(UNIT), render_notebook(UNIT)
ALL_PASS = {task.name: "passed" for task in UNIT.tasks}
ONE_WRONG = render_module(UNIT, smooth="def smooth(counts, k):\n    return counts")
RAR = b"Rar!\x1a\x07\x01\x00" + bytes(50)


def build_deflate64_zip(files):
    data = bytearray(build_zip(files))
    for signature, offset in ((b"PK\x03\x04", 8), (b"PK\x01\x02", 10)):
        data[data.index(signature) + offset] = 9
    return bytes(data)


def build_environment(directory, count):
    return {f"{directory}/module{number}.py": "def smooth(a, b): pass" for number in range(count)}


READABLE = {
    "tar.gz": {"work.tar.gz": build_tar({"./work/a.py": MODULE})},
    "tar.xz renamed by Canvas": {"work.tar-1.xz": build_tar({"a.py": MODULE}, "w:xz")},
    "tar in a zip": {"work.zip": build_zip({"w.tgz": build_tar({"a.ipynb": NOTEBOOK})})},
    "zip called rar": {"work.rar": build_zip({"a.py": MODULE})},
    ".venv": {"w.zip": build_zip(build_environment(".venv/lib", 6000) | {"z.py": MODULE})},
    "env": {"w.zip": build_zip(build_environment("env/lib/python3.11", 6000) | {"z.py": MODULE})},
    "600 loose files": {"w.zip": build_zip(build_environment("env", 600) | {"z.py": MODULE})},
    "work in a directory called env": {"env/pyvenv.cfg": "", "env/exercises/a.py": MODULE},
    "ipynb.txt": {"Untitled.ipynb.txt": NOTEBOOK},
    "py.txt": {"ex02_broadcasting.py.txt": MODULE},
    "no suffix": {"ex02_broadcasting": NOTEBOOK},
}


@pytest.mark.parametrize("files", READABLE.values(), ids=READABLE)
def test_readable_formats(files):
    assert get_task_states(files) == ALL_PASS
    assert parse_files(files).notes == []


def test_archive_skips_large_environment():
    archive = build_zip({"venv/lib/libtorch.so": bytes(60 * 2**20), "a.py": MODULE}, 0)
    assert list(build_files({"w.zip": archive}).contents) == ["w.zip/a.py"]


def test_overlong_member_name():
    files = build_files({"w.zip": build_zip({"x" * 65_527 + ".py": "", "a.py": MODULE})})
    assert list(files.contents) == ["w.zip/a.py"]
    assert [len(file.path) for file in files.skipped] == [MAX_PATH_LENGTH]


def test_unpacked_size_limit(monkeypatch):
    monkeypatch.setattr("autograder.submission.files.MAX_UNPACKED_BYTES", 2**20)
    files = build_files({"w.tgz": build_tar({"a.py": "1", "big": bytes(2**21), "z.py": "2"})})
    assert list(files.contents) == ["w.tgz/a.py"]
    assert files.skipped[-1].serious and "past the limit" in files.skipped[-1].reason


def test_tar_header_size_limit():
    header = tarfile.TarInfo("x")
    header.type, header.size = tarfile.GNUTYPE_LONGNAME, 2**32
    files = build_files({"w.tgz": gzip.compress(header.tobuf())})
    assert "headers is too long" in files.skipped[0].reason


def test_tar_is_refused_without_header_limit(monkeypatch):
    archive = build_tar({"a.py": MODULE})
    monkeypatch.delattr(tarfile.TarInfo, "_proc_member")
    files = build_files({"w.tgz": archive})
    assert files.contents == {} and "only zip archives" in files.skipped[0].reason


def test_tar_link_not_followed():
    buffer, link = io.BytesIO(), tarfile.TarInfo("a.py")
    link.type, link.linkname = tarfile.SYMTYPE, str(UNIT.path)
    with tarfile.open(fileobj=buffer, mode="w") as archive:
        archive.addfile(link)
    files = build_files({"w.tar": buffer.getvalue()})
    assert files.contents == {} and "never followed" in files.skipped[0].reason


UNREADABLE = {
    "work.rar": (RAR, "only zip and tar"),
    "work.7z": (b"7z\xbc\xaf\x27\x1c", "only zip and tar"),
    "work.zip": (build_deflate64_zip({"a.py": MODULE}), "deflate64"),
    "cut.zip": (build_zip({"a.py": MODULE}, zipfile.ZIP_STORED)[:900], "damaged"),
    "Untitled.ipynb": (NOTEBOOK[:3000], "cut off"),
    "ex02_broadcasting.ipynb": ("", "cut off"),
    "ex02_broadcasting.html": ("<html>", "not a .py"),
    "rich.py": ("{\\rtf1\\ansi def smooth(counts, k):\\", "rich text"),
    "page.ipynb": ("\n<!DOCTYPE html>", "a web page"),
    "nested.py": ("def cell():\n" + textwrap.indent(MODULE, "    "), "inside other functions"),
    "homework.docx": (b"PK", "not a .py"),
}


@pytest.mark.parametrize("name", UNREADABLE)
def test_unreadable_file_is_held(name):
    content, reason = UNREADABLE[name]
    for result in evaluate_files({name: content}).values():
        assert name in result.held and reason in result.held
        assert name in result.diagnosis and reason in result.diagnosis


@pytest.mark.parametrize(
    ("other_files", "held"),
    [
        ({"old.rar": RAR}, ["smooth"]),
        ({"ex02_broadcasting (1).ipynb": NOTEBOOK[:3000]}, ["smooth"]),
        ({"ex05_embedding.ipynb": render_notebook(get_unit(5))[:3000]}, []),
        ({"Untitled.ipynb": "", "ex02.html": "", "report.docx": "", "notes.txt": "hm"}, []),
    ],
)
def test_only_relevant_unread_files_hold(other_files, held):
    results = evaluate_files({"a.py": ONE_WRONG} | other_files)
    assert [task for task, result in results.items() if result.held] == held
    assert not any(
        result.held for result in evaluate_files({"a.py": MODULE} | other_files).values()
    )


@pytest.mark.parametrize(
    "files",
    [
        {},
        {
            "ex02_broadcasting.py": render_module(UNIT, render_task_stub),
            "README.md": "",
            "pytest.ini": "",
        },
    ],
)
def test_untouched_stub_is_not_held(files):
    assert {(r.status, r.held) for r in evaluate_files(files).values()} == {("not_started", "")}


SMOOTH = "def smooth(counts, k):\n    {}\n    return normalize_rows(counts + {})"


@pytest.mark.parametrize(
    "source",
    [
        "from absent import bar\n" + SMOOTH.format("bar(k)", "k"),
        "from absent.auto import *\n" + SMOOTH.format("bar(k)", "k"),
        "import absent\nONE = absent.one()\n" + SMOOTH.format("pass", "k * ONE"),
        SMOOTH.format("import absent.plots", "k"),
    ],
)
def test_missing_package_is_held(source):
    results = evaluate_files({"a.py": render_module(UNIT, smooth=source)})
    assert [task for task, result in results.items() if result.held] == ["smooth"]
    assert results["smooth"].mistake == "missing-package"
    assert "`absent`" in results["smooth"].held and "`absent`" in results["smooth"].diagnosis


@pytest.mark.parametrize(
    "source",
    [
        "import absent\n" + SMOOTH.format("k or counts is None and absent.x", "1"),
        "from torch import tensorr\n" + SMOOTH.format("tensorr(1)", "k"),
        SMOOTH.format("import torch.nothing", "k"),
        SMOOTH.format("import pytest.nothing", "k"),
    ],
)
def test_import_mistake_is_not_held(source):
    result = evaluate_files({"a.py": render_module(UNIT, smooth=source)})["smooth"]
    assert (result.status, result.held) == ("failed", "")


def test_icloud_placeholder_is_held():
    assert (
        "iCloud" in evaluate_files({"w/.ex02_broadcasting.ipynb.icloud": "bplist"})["smooth"].held
    )


@pytest.mark.parametrize(("line", "held"), [("k = (", False), ("k = counts as tensor", True)])
def test_only_newer_syntax_is_held(line, held):
    result = evaluate_files({"a.py": render_module(UNIT, smooth=SMOOTH.format(line, "k"))})[
        "smooth"
    ]
    assert (result.mistake, bool(result.held)) == ("syntax-error", held)


@pytest.mark.parametrize(("counts", "held"), [([1, 2, 3], True), ([1, 7, 3], False)])
def test_error_after_passing_run_is_held(counts, held):
    source = render_module(UNIT, smooth=SMOOTH.format("pass", "k * Out[1]"))
    notebook = json.loads(build_notebook("1", source, "check('smooth')"))
    for cell, count in zip(notebook["cells"], counts, strict=True):
        cell["execution_count"] = count
    cell["outputs"] = [{"output_type": "stream", "text": "\u2713 smooth passes\n"}]
    assert bool(evaluate_files({"a.ipynb": json.dumps(notebook)})["smooth"].held) == held


def test_timed_out_statement_is_held():
    slow = "ONE = 0\nfor step in range(10**9):\n    ONE = step // (10**9 - 1)\n"
    smooth = slow + "def smooth(counts, k):\n    return normalize_rows(counts + k * ONE)"
    wrong = "def row_totals(table):\n    return table.sum(1)"
    results = evaluate_files(
        {"ex02.py": render_module(get_unit(2), smooth=smooth, row_totals=wrong)}
    )
    assert "ran out of time" in results["smooth"].held
    assert not results["row_totals"].held

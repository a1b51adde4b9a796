"""Names and stored keys that a release has published stay as they are."""

import importlib
import json
import pkgutil
import shutil
import sqlite3
import zipfile
from contextlib import closing

import pytest

from tests import released_names
from tests.support import REPO, makemore, run_in_process, write_files

COLLECTORS = {
    "commands": released_names.list_command_options,
    "tasks": released_names.list_task_signatures,
    "mistakes": released_names.list_mistake_ids,
    "input streams": released_names.list_input_streams,
    "tags": released_names.list_cell_tags,
}
ALL_SETTINGS = """
[limits]
cpu_seconds = 5
memory_mb = 1024
disk_mb = 64
files = 500

[late]
per_day = 0.1
grace_minutes = 15
cut_off_days = 5

[assignments.hw1]
units = [2]
due = 2030-01-31T23:59:00-05:00
points = { smooth = 4 }
late = { per_day = 0.2 }
partial = { keepdim-missing = 0.5 }
everyone = ["row_totals"]
"""


@pytest.mark.parametrize("section", COLLECTORS)
def test_released_names_exist(section):
    released = released_names.read_released_names(section)
    assert released and set(released) <= set(COLLECTORS[section]())


def test_released_import_paths_resolve():
    for name in released_names.read_released_names("imports"):
        module_name, _, attribute = name.partition(":")
        module = importlib.import_module(module_name)
        assert hasattr(module, attribute) or pkgutil.resolve_name(f"{module_name}.{attribute}")


def test_released_settings_keys_are_accepted(tmp_path):
    write_files(tmp_path, {"course.toml": ALL_SETTINGS})
    assert "hw1: 1 unit, 10 points" in run_in_process("course", tmp_path)


def collect_keys(value, prefix=""):
    """Return the dotted path of every key in a JSON value."""
    if isinstance(value, list):
        return {key for item in value for key in collect_keys(item, prefix)}
    if not isinstance(value, dict):
        return set()
    keys = {prefix + key for key in value}
    return keys.union(*(collect_keys(item, f"{prefix}{key}.") for key, item in value.items()))


def collect_stored_keys(course):
    with closing(sqlite3.connect(course / "gradebook.db")) as database:
        rows = database.execute("select assignment, content from makemore_written").fetchall()
    archive = max(course.glob("originals/hw1/ada_101/*.zip"), key=lambda p: p.stat().st_mtime_ns)
    documents = {
        "metadata": json.loads(zipfile.ZipFile(archive).read("receipt.json")),
        "record": json.loads((course / "results/hw1/cy_103.json").read_bytes()),
        "roster": json.loads((course / "originals/hw2/roster.json").read_bytes()),
        "pins": json.loads((course / "pinned-units.json").read_bytes()),
        "gradebook": [json.loads(content) for name, content in rows if name in ("", "hw1")],
    }
    return {key for key in collect_keys(documents) if ".attachments." not in key}


def test_stored_keys_and_columns_are_still_written(tmp_path):
    course = tmp_path / "course"
    shutil.unpack_archive(REPO / "tests/stored/format-2-term.zip", course)
    released_keys = collect_stored_keys(course)
    released_header = (course / "results/hw1/grades.csv").read_text().splitlines()[0]
    worksheet = (
        "Identifier,Full name,Status,Grade,Maximum grade,Last modified (grade)\n"
        "Participant 11,Jo Doe,No submission,,7,-\nParticipant 14,Mo,No submission,,7,-\n"
    )
    write_files(tmp_path, {"class/ada_101_9900_b.py": "x = 1", "sheet.csv": worksheet})
    makemore("grade", tmp_path / "class", "--assignment", "hw1", cwd=course)
    makemore("grade", "--assignment", "hw2", cwd=course)
    makemore("export", tmp_path / "sheet.csv", "--assignment", "hw2", cwd=course, expect=None)
    assert "Mo" in (course / "originals/hw2/roster.json").read_text()
    # Only format 1 gave this key a value, and its migration reads it.
    assert released_keys - collect_stored_keys(course) == {"metadata.replaces"}
    assert (course / "results/hw1/grades.csv").read_text().startswith(released_header)

"""Searching the files in a bundle."""

import io
import json
import zipfile

from autograder.curriculum.catalog import load_builtin_units
from autograder.curriculum.leaks import list_leaked_expressions
from autograder.curriculum.selection import select_tasks


def read_archive_texts(archive):
    """Return each member's text by name. Members of a nested wheel are named `NAME.whl/...`."""
    texts = {}
    with zipfile.ZipFile(archive) as zip_file:
        for name in zip_file.namelist():
            if name.endswith(".whl"):
                wheel_texts = read_archive_texts(io.BytesIO(zip_file.read(name)))
                texts |= {f"{name}/{path}": text for path, text in wheel_texts.items()}
            else:
                texts[name] = zip_file.read(name).decode()
    return texts


def extract_searchable_text(name, text):
    """Return `text`, or the cells of a notebook, whose JSON escapes would hide an answer."""
    if name.endswith(".ipynb"):
        return "\n".join("".join(cell["source"]) for cell in json.loads(text)["cells"])
    return text


def find_answers(texts, units=()):
    """Return the leaked expressions by file name, for `units` or else all built-in units."""
    tasks = select_tasks(units or load_builtin_units(), [])
    leaks_by_name = {}
    for name, text in texts.items():
        leaks = list_leaked_expressions(tasks, extract_searchable_text(name, text))
        if leaks:
            leaks_by_name[name] = leaks
    return leaks_by_name

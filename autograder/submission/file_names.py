"""Finding the file names that code mentions, and comparing them with submitted names."""

import json
import re
from contextlib import suppress

MAX_NAME_BYTES = 255
# What Canvas and browsers append to the stem of a file name that they have seen before.
DUPLICATE_MARKER = r"(?:-[0-9a-f]{8}-[0-9a-f-]{27}|-\d{1,9}| ?\(\d{1,9}\))"
DUPLICATE_MARKERS_BEFORE_SUFFIX = re.compile(DUPLICATE_MARKER + r"{1,4}(?=\.\w+$)")
# In a notebook's JSON, a backslash precedes the closing quote.
SUFFIX_BEFORE_QUOTE = re.compile(rb"""\.\w{1,20}(?=\\?["'])""")
NAME_DELIMITER = re.compile(rb"""["'/\n]|\\(?!u[0-9a-f]{4})""")


def get_base_name(path: str) -> str:
    return path.rpartition("/")[2]


def normalize_file_name(path: str) -> str:
    """Return the base name without case or duplicate markers: `a.csv` for `data/A (1).csv`."""
    return DUPLICATE_MARKERS_BEFORE_SUFFIX.sub("", get_base_name(path)).casefold()


def find_quoted_file_names(content: bytes) -> set[str]:
    """Return each base name with a suffix that ends a string literal in a module or notebook.

    `content` is not parsed, so the result also has text that only resembles a file name.
    """
    names = set()
    for match in SUFFIX_BEFORE_QUOTE.finditer(content):
        preceding_text = content[max(match.start() - MAX_NAME_BYTES, 0) : match.end()]
        name = NAME_DELIMITER.split(preceding_text)[-1].decode(errors="replace")
        if "\\u" in name:
            with suppress(ValueError):
                name = json.loads(f'"{name}"')
        names.add(name)
    return names

"""Normalization of a lesson's cell headers to the syntax that `Cell` reads."""

import re

from autograder.common.errors import KitError
from autograder.curriculum.percent import HINTS, REASONING
from autograder.curriculum.regions import parse_marker

TYPOGRAPHIC_QUOTES = str.maketrans("\u2018\u2019\u201c\u201d", "''\"\"")
MARKDOWN_TYPE = re.compile(r"\[\s*(?:markdown|md)\s*\]", re.IGNORECASE)
# After a colon only a number is a value, because "Data points: a plot" is a cell title.
OPTION = re.compile(
    r"""\b(?P<key>points?(?=\s*(?:=|:\s*\d))|(?:tags?|name)(?=\s*=)|tags?(?=\s*:\s*\[))"""
    r"""\s*[=:]\s*(?P<value>\[[^\]]*\]|"[^"]*"|'[^']*'|\S*?(?=[,;]?(?:\s|$|[a-z]+\s*=)))[,;]?""",
    re.IGNORECASE,
)
POINTS_VALUE = re.compile(r"\d+\.?\d*|\.\d+", re.ASCII)
POINTS_IN_TITLE = re.compile(r"\d\s*(?:points?|pts?)\b|\b(?:points?|pts?)\W*\d", re.IGNORECASE)


def normalize_cell_header(header: str, has_solution: bool) -> str:
    """Return `header` as `TITLE [markdown] points=N tags=["TAG"] name="NAME"`, each part optional.

    `has_solution` is whether the cell has a solution region. Raises KitError for an invalid option.
    """
    if parse_marker(f"# {header}"):
        raise KitError("a marker must be on a line of its own, not in the header.")
    header = header.translate(TYPOGRAPHIC_QUOTES)
    options: dict[str, str] = {}
    for match in OPTION.finditer(header):
        key = match["key"].lower().removesuffix("s")
        if key in options:
            raise KitError(f"`{match['key']}` is set twice.")
        options[key] = match["value"]
    title, markdown_count = MARKDOWN_TYPE.subn("", OPTION.sub("", header))
    tags = parse_tags(options.get("tag", ""))
    parts = title.split()
    if markdown_count or {HINTS, REASONING}.intersection(tags):
        parts.append("[markdown]")
    if "point" in options:
        parts.append(f"points={parse_points(options['point'])}")
    elif has_solution and POINTS_IN_TITLE.search(title):
        raise KitError("write the points as an option, such as `points=2`.")
    if tags:
        parts.append("tags=[" + ", ".join(f'"{tag}"' for tag in tags) + "]")
    if "name" in options:
        parts.append(f'name="{options["name"].strip("\"'")}"')
    return " ".join(parts)


def parse_points(value: str) -> str:
    number = value.strip("\"'")
    if not POINTS_VALUE.fullmatch(number):
        raise KitError(f"points must be a number such as 2 or 1.5, not {number!r}.")
    return number


def parse_tags(value: str) -> list[str]:
    if value.startswith("[") != value.endswith("]"):
        raise KitError(f'tags must be a list such as `tags=["hints"]`, not {value!r}.')
    return re.findall(r"""[^\s\[\],"']+""", value.lower())

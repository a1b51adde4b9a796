"""Marked regions: the parts of a lesson that are removed from every output for students."""

import re

from autograder.common.errors import KitError

# The names are nbgrader's. A marker is upper case anywhere in a line, as nbgrader accepts it.
# In any other case it must be set off by punctuation, so that prose does not match.
MARKER_WORDS = r"(BEGIN|END)[\s_-]*(SOLUTION|HIDDEN[\s_-]*TEST|MARK[\s_-]*SCHEME)S?"
MARKER_PATTERNS = (
    re.compile(rf"(?<![A-Za-z]){MARKER_WORDS}"),
    re.compile(rf"^[\s#]*###\s*{MARKER_WORDS}\b", re.IGNORECASE),
    re.compile(rf"(?:#|^\s*[^\w\s])\W*{MARKER_WORDS}\s*(?:$|[^\w\s])", re.IGNORECASE),
)
REGION_KINDS = {"S": "SOLUTION", "H": "HIDDEN TESTS", "M": "MARK SCHEME"}
COMMENT_OR_BARE_MARKER = re.compile(rf"\s*#|\W*{MARKER_WORDS}", re.IGNORECASE)
MARKER_PREFILTER = re.compile(MARKER_WORDS.lower())

# These match normalized markers. The groups are the indentation and the content.
SOLUTION = re.compile(r"^([ \t]*)#.*BEGIN SOLUTION.*\n((?:.*\n)*?).*END SOLUTION.*$", re.MULTILINE)
SOLUTION_WITH_NEWLINE = re.compile(SOLUTION.pattern + r"(\n?)", re.MULTILINE)
# A line in a solution region that students get instead of it, so that a stub can be runnable.
STUB_LINE = re.compile(r"^([ \t]*)### STUB: ?(.*)\n", re.MULTILINE)
# What nbgrader puts in a released notebook, so that modules and notebooks look alike.
CODE_PLACEHOLDER = r"\1# YOUR CODE HERE\n\1raise NotImplementedError()"


def parse_marker(line: str) -> tuple[str, str] | None:
    """Return the boundary ("BEGIN" or "END") and the region kind of the marker in `line`."""
    if not MARKER_PREFILTER.search(line.lower()):
        return None
    for pattern in MARKER_PATTERNS:
        match = pattern.search(line)
        if match:
            return match[1].upper(), REGION_KINDS[match[2][0].upper()]
    return None


def find_marker_line(text: str) -> str | None:
    """Return the first line of `text` that is a marker, ignoring markers inside statements."""
    if not MARKER_PREFILTER.search(text.lower()):
        return None
    for line in text.splitlines():
        if parse_marker(line) and COMMENT_OR_BARE_MARKER.match(line):
            return line
    return None


def normalize_region_markers(body: str, is_markdown: bool) -> str:
    """Return a cell's `body` with canonical solution markers and no other top-level region.

    Raises KitError if the extent of a region is ambiguous.
    """
    if not MARKER_PREFILTER.search(body.lower()):
        return body
    lines: list[str] = []
    open_kinds: list[str] = []
    for line in body.split("\n"):
        outermost_kind = open_kinds[0] if open_kinds else None
        marker = parse_marker(line)
        if marker:
            boundary, kind = marker
            validate_marker(line, boundary, kind, open_kinds)
            if boundary == "BEGIN":
                open_kinds.append(kind)
            else:
                open_kinds.pop()
            outermost_kind = outermost_kind or kind
            prefix = "# " if is_markdown else line.removesuffix(line.lstrip(" \t"))
            line = f"{prefix}### {boundary} {kind}"
        if outermost_kind in (None, "SOLUTION"):
            lines.append(line)
    if open_kinds:
        kind = open_kinds[-1]
        raise KitError(f"`### BEGIN {kind}` has no `### END {kind}` after it in the same cell.")
    return "\n".join(lines).strip("\n")


def validate_marker(line: str, boundary: str, kind: str, open_kinds: list[str]) -> None:
    """Raise KitError unless the marker in `line` is valid inside the regions `open_kinds`."""
    quoted_line = f"`{line.strip()}`"
    if not COMMENT_OR_BARE_MARKER.match(line) or len(MARKER_PATTERNS[0].findall(line)) > 1:
        raise KitError(f"a marker must be on a line of its own, unlike in {quoted_line}.")
    if boundary == "BEGIN" and kind in open_kinds:
        raise KitError(f"{quoted_line} occurs twice with no `### END {kind}` between.")
    if boundary == "END" and open_kinds[-1:] != [kind]:
        raise KitError(f"{quoted_line} has no matching `### BEGIN {kind}` in the same cell.")


def render_stub(source: str) -> str:
    """Return the code `source` with each solution region replaced by its stub."""

    def render_region_stub(region: re.Match[str]) -> str:
        lines = STUB_LINE.findall(region[2])
        if not lines:
            return region.expand(CODE_PLACEHOLDER) + region[3]
        return "".join(f"{indent}{line}\n" for indent, line in lines if line)

    return SOLUTION_WITH_NEWLINE.sub(render_region_stub, source).rstrip("\n")

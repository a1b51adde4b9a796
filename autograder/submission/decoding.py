"""Decoding the bytes of a module or a notebook into cells of text."""

import codecs
import io
import json
import re
import tokenize
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import PurePosixPath
from typing import Any, NamedTuple

from autograder.common.errors import KitError
from autograder.common.text import escape_unprintable, format_single_line
from autograder.curriculum.notebooks import PACKED_KIT
from autograder.submission.magics import PYTHON_CELL_MAGICS

WRITEFILE_MAGIC = re.compile(r"%%(?:write)?file +(?:-a +)?(\S+\.py) *\n")
CELL_MAGIC = re.compile(r"%%(\w+)")
DEFINITION_HEADER = re.compile(r"^\s*(?:def|class) (\w{1,60})", re.MULTILINE)
EMBEDDED_KIT = re.compile(rf'(?<={PACKED_KIT}")[\w+/=]+')
CHECK_PASSED_OUTPUT = re.compile(r"^\u2713 (\w+) passes", re.MULTILINE)
NOTEBOOK_START = re.compile(rb'(\xef\xbb\xbf)?\s*\{\s*"')
# Other formats that get saved under a code file's name, by their first bytes.
OTHER_FORMATS = {
    b"{\\rtf": "rich text; save it as plain text",
    b"<!doctype html": "a web page; download the raw file",
    b"<html": "a web page; download the raw file",
    b"version https://git-lfs": "a Git LFS pointer, and not the file itself",
}
CONFLICT_MARKER = re.compile(r"(<{7}|\|{7}|={7}|>{7})( |\s*$)")
CONFLICT_DESCRIPTION = "has the markers of an unresolved git conflict (<<<<<<<)"
MALFORMED_JSON_ERRORS = (ValueError, LookupError, TypeError, AttributeError, RecursionError)

# A JSON object of a notebook. Nothing about its shape is guaranteed.
type JsonObject = dict[str, Any]


class UndecodableFileError(KitError):
    """A file is not a readable module or notebook. The message is the reason."""


class SourceCell(NamedTuple):
    origin: str
    text: str
    is_code: bool = True


@dataclass(frozen=True)
class SourceFile:
    """The text of a module or a notebook."""

    path: str
    # Differs from `path` for a module that a notebook writes with %%writefile.
    submitted_path: str
    cells: tuple[SourceCell, ...]
    has_conflict: bool = False
    # The remaining fields are set only for a notebook.
    passed_tasks: frozenset[str] = frozenset()
    # Whether the saved outputs come from running every cell from the top, in a new kernel.
    ran_in_order: bool = False
    python_version: tuple[int, int] | None = None
    # Every cell, including Markdown and those under a magic such as %%bash.
    notebook_cells: tuple[SourceCell, ...] = ()

    @cached_property
    def code(self) -> str:
        return "\n".join(cell.text for cell in self.cells)

    @cached_property
    def words(self) -> set[str]:
        return set(re.findall(r"\w+", self.code))


def decode_file(path: str, content: bytes) -> list[SourceFile]:
    """Return the file, followed by any modules that it writes with %%writefile."""
    start = content[:100].lstrip().lower()
    for signature, description in OTHER_FORMATS.items():
        if start.startswith(signature):
            raise UndecodableFileError(f"despite its name, it is {description}")
    if path.lower().endswith(".ipynb") or NOTEBOOK_START.match(content):
        return _decode_notebook(path, content)
    text = _decode_module_text(content)
    if "\0" in text:
        raise UndecodableFileError("not UTF-8 text; save it as UTF-8")
    cells = tuple(SourceCell(path, version) for version in _split_conflict(text))
    return [SourceFile(path, path, cells, has_conflict=len(cells) > 1)]


def _decode_module_text(content: bytes) -> str:
    """Decode in the declared encoding. Invalid bytes are replaced, as they may be in a comment."""
    text = content.decode("utf-8-sig", errors="replace")
    if not content.startswith(codecs.BOM_UTF8):
        with suppress(SyntaxError, LookupError, ValueError):
            encoding, _ = tokenize.detect_encoding(io.BytesIO(text.encode()).readline)
            return _replace_surrogates(content.decode(encoding, errors="replace"))
    return text


def _replace_surrogates(text: str) -> str:
    return text.encode(errors="replace").decode()


def _split_conflict(text: str) -> list[str]:
    """Return `text`, or both versions if it has a git conflict. Lines keep their numbers."""
    if "<<<<<<<" not in text:
        return [text]
    # A section is named by the first character of the marker before it.
    outside = ">"
    section = outside
    lines_by_section: dict[str, list[str]] = {"<": [], "=": []}
    for line in text.split("\n"):
        if (section != outside or line.startswith("<")) and CONFLICT_MARKER.match(line):
            section = line[0]
            line = ""
        for version_section, lines in lines_by_section.items():
            lines.append(line if section in (version_section, outside) else "")
    return list(dict.fromkeys(map("\n".join, lines_by_section.values())))


def _decode_notebook(path: str, content: bytes) -> list[SourceFile]:
    versions = _split_conflict(content.decode(json.detect_encoding(content), errors="replace"))
    saved_cells: list[JsonObject] = []
    try:
        for version in versions:
            notebook = json.loads(version)
            # Up to format 3, cells were kept in worksheets.
            for worksheet in notebook.get("worksheets") or [notebook]:
                saved_cells += worksheet["cells"]
        cells = _build_labeled_cells(path, list(_iterate_cell_texts(saved_cells)))
    except MALFORMED_JSON_ERRORS:
        reason = "not a complete notebook; it may have been cut off or damaged"
        if len(versions) > 1:
            reason = f"it {CONFLICT_DESCRIPTION}"
        raise UndecodableFileError(reason) from None
    template = SourceFile(
        path,
        path,
        cells=(),
        has_conflict=len(versions) > 1 or len(cells) > len(saved_cells),
        passed_tasks=_find_passed_tasks(saved_cells),
        ran_in_order=_has_run_in_order(saved_cells),
        python_version=_read_python_version(notebook),
    )
    sources = []
    for module_path, module_cells in _group_cells_by_module(path, cells).items():
        sources.append(replace(template, path=module_path, cells=tuple(module_cells)))
    sources[0] = replace(sources[0], notebook_cells=tuple(cells))
    return sources


def _iterate_cell_texts(saved_cells: Sequence[JsonObject]) -> Iterator[tuple[str, bool]]:
    """Yield the text of each cell, twice if it has a git conflict, and whether it is code."""
    for cell in saved_cells:
        # Up to format 3, the code was under "input".
        key = "source" if "source" in cell else "input"
        text = EMBEDDED_KIT.sub("", "".join(cell.get(key, "")))
        for version in _split_conflict(text):
            yield _replace_surrogates(version), cell["cell_type"] == "code"


def _may_contain_code(text: str, is_code: bool) -> bool:
    return is_code or "def " in text


def _build_labeled_cells(path: str, texts: Sequence[tuple[str, bool]]) -> list[SourceCell]:
    """Name each cell by its visible content, since editors do not show a cell's index."""
    cells = []
    name_counts: Counter[str] = Counter()
    for text, is_code in texts:
        if not _may_contain_code(text, is_code):
            cells.append(SourceCell(path, text, is_code))
            continue
        if header := DEFINITION_HEADER.search(text.replace("\n\n", "\n")):
            name = f"cell of {header[1]}"
        else:
            first_line = format_single_line(text.strip().partition("\n")[0], 30)
            name = f'cell that starts "{first_line}"'
        name_counts[name] += 1
        if name_counts[name] > 1:
            name += f" (number {name_counts[name]})"
        cells.append(SourceCell(f"{path}, {name}", text, is_code))
    return cells


def _group_cells_by_module(path: str, cells: Sequence[SourceCell]) -> dict[str, list[SourceCell]]:
    """Return the Python cells of the notebook at `path`, and of each module that it writes."""
    groups: dict[str, list[SourceCell]] = {path: []}
    for cell in cells:
        if not _may_contain_code(cell.text, cell.is_code):
            continue
        magic = CELL_MAGIC.match(cell.text)
        if writefile := WRITEFILE_MAGIC.match(cell.text):
            module_path = escape_unprintable(str(PurePosixPath(path).parent / writefile[1]))
            body = cell.text[writefile.end() - 1 :]
            groups.setdefault(module_path, []).append(cell._replace(text=body))
        elif magic is None or magic[1] in PYTHON_CELL_MAGICS:
            groups[path].append(cell)
    return groups


def _find_passed_tasks(saved_cells: Sequence[JsonObject]) -> frozenset[str]:
    """Return the tasks that pass according to the saved outputs."""
    tasks = set()
    for cell in saved_cells:
        with suppress(*MALFORMED_JSON_ERRORS):
            text = "".join("".join(output.get("text", "")) for output in cell.get("outputs", []))
            tasks.update(CHECK_PASSED_OUTPUT.findall(text))
    return frozenset(tasks)


def _has_run_in_order(saved_cells: Sequence[JsonObject]) -> bool:
    counts = [cell["execution_count"] for cell in saved_cells if cell.get("execution_count")]
    return bool(counts) and counts == list(range(1, len(counts) + 1))


def _read_python_version(notebook: JsonObject) -> tuple[int, int] | None:
    with suppress(*MALFORMED_JSON_ERRORS):
        major, minor = notebook["metadata"]["language_info"]["version"].split(".")[:2]
        return int(major), int(minor)
    return None

"""Cells of jupytext's percent format. Importing jupytext itself would take a second."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from autograder.curriculum.regions import SOLUTION, render_stub

CELL_MARKER = re.compile(r"^#[^\S\n]*%%(.*)$", re.MULTILINE)
# Cell tags.
HINTS = "hints"
REASONING = "reasoning"
TRY_IT = "try-it"
OPTIONAL_TRACK = "side-road"


@dataclass(frozen=True)
class Cell:
    """A cell. `points`, `name` and `has_tag` require a header from `normalize_cell_header`."""

    header: str
    body: str

    @property
    def is_markdown(self) -> bool:
        return "[markdown]" in self.header

    def has_tag(self, tag: str) -> bool:
        return f'"{tag}"' in self.header

    @property
    def is_hint_or_reasoning(self) -> bool:
        """Whether the cell is omitted from the lesson, and is shown only by the `hint` command."""
        return self.is_markdown and (self.has_tag(HINTS) or self.has_tag(REASONING))

    @property
    def points(self) -> float | None:
        match = re.search(r"\bpoints=([\d.]+)", self.header)
        return float(match[1]) if match else None

    @property
    def name(self) -> str:
        match = re.search(r"""\bname=["']?([^\s"']*)""", self.header)
        return match[1] if match else ""

    @property
    def markdown(self) -> str:
        """The body without the comment prefix of each line."""
        return re.sub(r"^#[ \xa0]?", "", self.body, flags=re.MULTILINE)

    def redact(self) -> "Cell":
        """Return this cell without the contents of its solution regions."""
        if self.is_markdown:
            return Cell(self.header, SOLUTION.sub("#", self.body))
        return Cell(self.header, render_stub(self.body))


def split_cells(text: str) -> list[Cell]:
    """Return the non-empty cells of `text`. Text before the first marker has an empty header."""
    headers_and_bodies = ["", *CELL_MARKER.split(text)]
    cells = []
    for header, body in zip(headers_and_bodies[::2], headers_and_bodies[1::2], strict=True):
        if body.strip():
            cells.append(Cell(header.strip(), body.strip("\n")))
    return cells


def join_cells(cells: Iterable[Cell]) -> str:
    """Return `cells` as text, with two blank lines around a definition, as formatters require."""
    text = ""
    follows_definition = False
    for cell in cells:
        is_definition = cell.body.startswith(("def ", "class ", "@"))
        if text:
            text += "\n\n" if is_definition or follows_definition else "\n"
        text += f"# %% {cell.header}".rstrip() + f"\n{cell.body}\n"
        follows_definition = is_definition
    return text


def parse_numbered_list(markdown: str) -> tuple[str, ...]:
    """Return the items of the numbered list in `markdown`, each as a single line."""
    text = markdown.replace("\N{NO-BREAK SPACE}", " ")
    items = re.split(r"^\d+\. ", text, flags=re.MULTILINE)[1:]
    return tuple(" ".join(item.split()) for item in items)

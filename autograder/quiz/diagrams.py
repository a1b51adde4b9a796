"""Text diagrams of right-aligned shapes, with carets under the marked dimensions."""

import re
from collections.abc import Collection
from dataclasses import dataclass, replace

Shape = tuple[int, ...]
INDENT = "    "
SIZE_SEPARATOR = ", "


@dataclass(frozen=True)
class ShapeRow:
    """A labelled shape. `marked_dims` may be negative, and `note` is printed after their carets."""

    label: str
    shape: Shape
    marked_dims: Collection[int] = ()
    note: str = ""


@dataclass(frozen=True)
class ShapeDiagram:
    rows: tuple[ShapeRow, ...]

    def replace_label(self, old_label: str, new_label: str) -> "ShapeDiagram":
        rows = list(self.rows)
        for index, row in enumerate(rows):
            if row.label == old_label:
                rows[index] = replace(row, label=new_label)
        return ShapeDiagram(tuple(rows))

    def __str__(self) -> str:
        label_width = max(len(row.label) for row in self.rows)
        # Keyed by negative dimension, because the shapes are aligned on the right.
        column_widths: dict[int, int] = {}
        for row in self.rows:
            for dim, size in enumerate(row.shape, -len(row.shape)):
                column_widths[dim] = max(column_widths.get(dim, 0), len(str(size)))
        lines = []
        for row in self.rows:
            lines += render_row(row, label_width, column_widths)
        return "\n".join(lines)


def render_row(row: ShapeRow, label_width: int, column_widths: dict[int, int]) -> list[str]:
    """Return the line with the shape of `row`, and a line of carets if it has marked dimensions."""
    rank = len(row.shape)
    prefix = f"{INDENT}{row.label:<{label_width}}   "
    sizes = []
    carets = []
    for dim, width in sorted(column_widths.items()):
        if dim < -rank:
            prefix += " " * (width + len(SIZE_SEPARATOR))
            continue
        size = f"{row.shape[dim]:>{width}}"
        sizes.append(size)
        if dim in row.marked_dims or dim + rank in row.marked_dims:
            carets.append(re.sub(r"\d", "^", size))
        else:
            carets.append(" " * width)
    trailing_comma = "," if rank == 1 else ""
    lines = [f"{prefix}({SIZE_SEPARATOR.join(sizes)}{trailing_comma})"]
    if row.marked_dims:
        caret_text = "  ".join(carets).rstrip()
        lines.append(f"{' ' * len(prefix)} {caret_text} {row.note}".rstrip())
    return lines

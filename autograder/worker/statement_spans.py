"""Finding the statements of a function, with the variables that each one reads and assigns."""

import ast
import inspect
import linecache
from dataclasses import dataclass
from types import CodeType


@dataclass
class TraceableStatement:
    """A simple statement, or the header of a block. Names may be dotted, as in `self.weight`."""

    line: int
    code: str
    read_names: list[str]
    assigned_names: list[str]
    # For a loop, the first line of its body.
    body_line: int = 0


def get_dotted_name(node: ast.AST) -> str:
    """Return the text of a name or a chain of attributes, and "" for any other node."""
    match node:
        case ast.Name(name):
            return name
        case ast.Attribute(owner, name) if get_dotted_name(owner):
            return f"{get_dotted_name(owner)}.{name}"
    return ""


def get_assigned_name(target: ast.AST) -> str:
    while isinstance(target, ast.Subscript):
        target = target.value
    return get_dotted_name(target)


def build_traceable_statement(
    statement: ast.stmt, line_numbers: range, file_lines: list[str]
) -> TraceableStatement:
    nodes = []
    for node in ast.walk(statement):
        if isinstance(node, ast.expr) and node.lineno in line_numbers:
            nodes.append(node)
    nodes.sort(key=lambda node: (node.lineno, node.col_offset))
    read_names = []
    assigned_names = []
    for node in nodes:
        is_target = isinstance(getattr(node, "ctx", None), ast.Store)
        if is_target:
            assigned_names.append(get_assigned_name(node))
        if not is_target or isinstance(statement, ast.AugAssign):
            read_names.append(get_dotted_name(node))
    code_lines = [file_lines[number - 1].partition("  #")[0].strip() for number in line_numbers]
    span = TraceableStatement(
        statement.lineno,
        " ".join(code_lines),
        list(dict.fromkeys(filter(None, read_names))),
        list(dict.fromkeys(filter(None, assigned_names))),
    )
    if isinstance(statement, ast.For | ast.While):
        span.body_line = statement.body[0].lineno
    return span


def find_traceable_statements(code: CodeType) -> dict[int, TraceableStatement]:
    """Return the spans of a function by line. A lambda or a comprehension has none of its own."""
    file_lines = linecache.getlines(code.co_filename)
    if code.co_name.startswith("<") or len(file_lines) < code.co_firstlineno:
        return {}
    source = "".join(inspect.getblock(file_lines[code.co_firstlineno - 1 :]))
    line_offset = code.co_firstlineno - 1
    if source[0].isspace():
        # An indented function parses only inside a block.
        source = f"if 1:\n{source}"
        line_offset -= 1
    tree = ast.increment_lineno(ast.parse(source), line_offset)
    spans: dict[int, TraceableStatement] = {}
    for statement in ast.walk(tree):
        if not isinstance(statement, ast.stmt):
            continue
        last_line = statement.end_lineno or 0
        if body := getattr(statement, "body", None):
            last_line = max(statement.lineno, body[0].lineno - 1)
        line_numbers = range(statement.lineno, last_line + 1)
        span = build_traceable_statement(statement, line_numbers, file_lines)
        for number in line_numbers:
            spans.setdefault(number, span)
    return spans

"""Splitting code into top-level statements, with recovery after any part that does not parse."""

import ast
import re
import warnings
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import pairwise

from autograder.common.text import escape_unprintable
from autograder.submission import magics
from autograder.submission.statements import (
    PARSE_ERRORS,
    Statement,
    SyntaxErrorRegion,
)
from autograder.submission.typos import is_syntax_error_in_all_versions

# Where to split code that does not parse, from coarse to fine: cells, functions, unindented lines.
BOUNDARIES = [
    re.compile(r"# ?%%"),
    re.compile(r"(def|class) |@"),
    re.compile(r"(?!(else|elif|except|finally)\b)[^\s#)\]}]"),
]
APPARENT_BINDING = re.compile(
    r"^[ \t]*(?:def|class)[ \t]+(\w+)|^(\w+)[ \t]*=|^(?:from|import)\b(.*)", re.MULTILINE
)
# Newer syntax is presumed to be correct, so every name that it may bind or mutate counts.
POSSIBLE_BINDING = re.compile(
    r"\bimport\b([^(\n]*(?:\([^)]*)?)|\bas (\w+)|^[ \t]*([\w, *]+)(?:[\[.:][^=(\n]*)?[-+*/|]?=(?!=)"
    r"|^[ \t]*(\w+)\.\w+\(",
    re.MULTILINE,
)


@dataclass
class ParsedCode:
    statements: list[Statement] = field(default_factory=list)
    syntax_errors: list[SyntaxErrorRegion] = field(default_factory=list)

    def extend(self, other: "ParsedCode") -> None:
        self.statements += other.statements
        self.syntax_errors += other.syntax_errors


def parse_code(text: str, origin: str) -> ParsedCode:
    """Return the statements of a module or a cell, and the regions that do not parse."""
    lines = re.split(r"\r\n?|\n", magics.normalize_cell(text))
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        return _parse_lines(lines, origin, first_line=1, boundary_index=0)


def _parse_lines(lines: list[str], origin: str, first_line: int, boundary_index: int) -> ParsedCode:
    parsed = ParsedCode()
    original_text = "\n".join(lines)
    # The translation of magics is used only if the original text is not valid Python.
    for text in dict.fromkeys([original_text, magics.translate_line_magics(original_text)]):
        try:
            tree = ast.parse(text)
            compile(tree, "<work>", "exec", dont_inherit=True)
        except PARSE_ERRORS as error:
            last_error = error
        else:
            for statement in _iterate_statements(tree, text, origin, first_line):
                parsed.extend(_expand_statement(statement))
            return parsed
    if boundary_index == len(BOUNDARIES):
        region = _build_error_region(last_error, text, lines, origin, first_line)
        if region.may_be_newer_python and not BOUNDARIES[1].match(text):
            region.binds = sorted(
                {*region.binds, *_find_words_in_regex_groups(POSSIBLE_BINDING, text)}
            )
        return ParsedCode([], [region])
    for start, end in pairwise(_find_split_indices(lines, BOUNDARIES[boundary_index])):
        parsed.extend(
            _parse_lines(lines[start:end], origin, first_line + start, boundary_index + 1)
        )
    if boundary_index == len(BOUNDARIES) - 1 and parsed.syntax_errors:
        # A function that was split into lines is reported once, with the error for all of it.
        region = _build_error_region(last_error, text, lines, origin, first_line)
        for part in parsed.syntax_errors:
            if part.may_be_newer_python:
                region.may_be_newer_python = True
                region.binds = sorted({*region.binds, *part.binds})
        parsed.syntax_errors = [region]
    return parsed


def _find_split_indices(lines: list[str], boundary: re.Pattern[str]) -> list[int]:
    indices = [0]
    for index in range(1, len(lines)):
        if boundary.match(lines[index]) and not lines[index - 1].startswith("@"):
            indices.append(index)
    return [*indices, len(lines)]


def _build_error_region(
    error: Exception, compiled_text: str, lines: list[str], origin: str, first_line: int
) -> SyntaxErrorRegion:
    def shift_line_number(match: re.Match[str]) -> str:
        return str(int(match[0]) + first_line - 1)

    error_index = min(getattr(error, "lineno", None) or 1, len(lines)) - 1
    message = getattr(error, "msg", None) or str(error) or "the code is nested too deeply"
    source = "\n".join(lines)
    return SyntaxErrorRegion(
        origin,
        first_line,
        first_line + error_index,
        source,
        # Python counts the lines that it mentions from the start of this region.
        re.sub(r"(?<=line )\d+", shift_line_number, message),
        lines[error_index],
        sorted(_find_words_in_regex_groups(APPARENT_BINDING, source)),
        may_be_newer_python=not is_syntax_error_in_all_versions(error, compiled_text),
    )


def _find_words_in_regex_groups(pattern: re.Pattern[str], text: str) -> set[str]:
    words = set()
    for groups in pattern.findall(text):
        words.update(re.findall(r"\w+", " ".join(groups)))
    return words


def _iterate_statements(
    tree: ast.Module, text: str, origin: str, first_line: int
) -> Iterator[Statement]:
    # Python counts columns in bytes.
    encoded_lines = text.encode().split(b"\n")
    for node in tree.body:
        start_line = node.lineno
        for decorator in getattr(node, "decorator_list", []):
            start_line = min(start_line, decorator.lineno)
        lines = encoded_lines[start_line - 1 : node.end_lineno]
        lines[-1] = lines[-1][: node.end_col_offset]
        lines[0] = lines[0][node.col_offset :]
        yield Statement(origin, first_line + start_line - 1, b"\n".join(lines).decode(), node)


def _expand_statement(statement: Statement) -> ParsedCode:
    """Split an import of several modules, and parse the code in the argument of a magic."""
    match statement.node:
        case ast.Import([_, _, *_] as aliases):
            # One missing package must not prevent the other imports on its line.
            return _build_imports(aliases, statement, is_aimport=False)
        case ast.Expr(
            ast.Call(
                ast.Attribute(_, "run_cell_magic" | "run_line_magic"),
                [ast.Constant(magic), *_, ast.Constant(str(argument))],
            )
        ):
            # nbconvert exports the code under a magic as a string.
            if magic in magics.PYTHON_CELL_MAGICS:
                origin = f"{statement.location}, under %{magic!s}"
                return parse_code(escape_unprintable(argument), origin)
            if magic == "aimport":
                aliases = [ast.alias(name) for name in magics.list_aimport_modules(argument)]
                return _build_imports(aliases, statement, is_aimport=True)
    return ParsedCode([statement])


def _build_imports(aliases: list[ast.alias], original: Statement, is_aimport: bool) -> ParsedCode:
    parsed = ParsedCode()
    for alias in aliases:
        node = ast.Import([alias])
        source = ast.unparse(node)
        parsed.statements.append(
            Statement(original.origin, original.line, source, node, is_aimport)
        )
    return parsed

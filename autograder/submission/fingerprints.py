"""AST fingerprints of code, which survive renamed variables, new comments and reordering."""

import ast
import builtins
import warnings
import zlib
from contextlib import suppress

from autograder.submission.statements import PARSE_ERRORS

MAX_FINGERPRINTS = 400
BUILTIN_NAMES = frozenset(dir(builtins))
MAX_DISTINCT_STRING_LENGTH = 20
# A body's statements have their own fingerprints, and names and annotations are easily changed.
IGNORED_FIELDS = {
    *("body", "orelse", "name", "arg", "ctx"),
    *("annotation", "returns", "type_comment", "kind"),
}


def compute_ast_fingerprints(code: str) -> list[int]:
    """Return a checksum for each statement, and each expression other than a name or a literal."""
    fingerprints: set[int] = set()
    with suppress(*PARSE_ERRORS), warnings.catch_warnings():
        warnings.simplefilter("ignore")
        for node in ast.walk(ast.parse(code)):
            if isinstance(node, ast.stmt) and not _is_boilerplate(node):
                _serialize_node(node, fingerprints)
    return sorted(fingerprints)[:MAX_FINGERPRINTS]


def _serialize_node(node: object, fingerprints: set[int]) -> str:
    """Return the normalized text of `node`, and add its subtrees' checksums to `fingerprints`."""
    if isinstance(node, list):
        items = [_serialize_node(item, fingerprints) for item in node]
        if node and isinstance(node[0], ast.keyword):
            items.sort()
        return ",".join(items)
    if isinstance(node, ast.Name):
        return node.id if node.id in BUILTIN_NAMES else "_"
    if isinstance(node, ast.Constant):
        if isinstance(node.value, str) and len(node.value) > MAX_DISTINCT_STRING_LENGTH:
            return "'"
        return repr(node.value)
    if not isinstance(node, ast.AST):
        return str(node)
    keeps_all_fields = isinstance(node, ast.Lambda | ast.IfExp | ast.keyword)
    fields = []
    for name, value in ast.iter_fields(node):
        if keeps_all_fields or name not in IGNORED_FIELDS:
            fields.append(_serialize_node(value, fingerprints))
    text = f"{type(node).__name__}({';'.join(fields)})"
    if isinstance(node, ast.stmt | ast.expr) and not isinstance(node, ast.Attribute):
        fingerprints.add(zlib.crc32(text.encode(errors="replace")))
    return text


def _is_boilerplate(node: ast.stmt) -> bool:
    """Return whether the stub provides `node`, or every file has it."""
    if isinstance(node, ast.Expr):
        return isinstance(node.value, ast.Constant)
    return isinstance(node, ast.FunctionDef | ast.ClassDef | ast.Import | ast.ImportFrom | ast.Pass)

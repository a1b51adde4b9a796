"""Detection of reference answers in text that students will get."""

import ast
import re
import warnings
from collections.abc import Hashable, Iterable
from contextlib import suppress
from functools import cache

from autograder.curriculum.regions import SOLUTION, STUB_LINE, render_stub
from autograder.curriculum.signatures import parse_statements
from autograder.curriculum.units import Task

# Shorter code, such as `loss.backward()`, is too common to identify an answer.
MIN_DISTINCTIVE_LENGTH = 24
# So is an expression with fewer operations, once its variable names are ignored.
MIN_DISTINCTIVE_OPERATIONS = 3
LIBRARY_NAMES = {"torch", "F", "nn", "np", "math"}
# Longer text is data, which takes seconds to parse if it happens to be valid Python.
MAX_PARSED_LENGTH = 512 * 1024
RETURN_OR_ASSIGNMENT_PREFIX = re.compile(r"^(return |[\w., ]+ = )")
# A call that only passes variables, such as `train(loss_fn,params)`, reveals only a signature.
TRIVIAL_CALL = re.compile(r"[\w.]+\([\w,]*\)")


def list_leaked_expressions(tasks: Iterable[Task], text: str) -> list[tuple[str, str]]:
    """Return (task name, code) for each distinctive part of an answer to `tasks` in `text`.

    The comparison ignores whitespace and, if `text` is valid Python, variable names.
    """
    compact_text = remove_whitespace(text)
    fingerprints = extract_fingerprints(text)
    leaks = []
    for task in tasks:
        matches = [snippet for snippet in list_answer_snippets(task) if snippet in compact_text]
        if not matches:
            for fingerprint, code in index_answer_expressions(task).items():
                if fingerprint in fingerprints:
                    matches.append(code)
        for code in matches:
            leaks.append((task.name, code))
    return leaks


def remove_whitespace(text: str) -> str:
    return "".join(text.split())


@cache
def list_answer_snippets(task: Task) -> list[str]:
    """Return the distinctive lines of `task`'s answer and the whole answer, without whitespace."""
    answer = "".join(STUB_LINE.sub("", match[2]) for match in SOLUTION.finditer(task.source))
    snippets = []
    for line in answer.splitlines():
        code = line.partition("  #")[0].strip()
        if code.startswith("#") or code.endswith(":"):
            continue
        snippet = remove_whitespace(RETURN_OR_ASSIGNMENT_PREFIX.sub("", code))
        if len(snippet) >= MIN_DISTINCTIVE_LENGTH and not TRIVIAL_CALL.fullmatch(snippet):
            snippets.append(snippet)
    if not STUB_LINE.search(task.source):
        snippets.append(remove_whitespace(answer))
    stub = remove_whitespace(render_stub(task.source))
    return [snippet for snippet in snippets if snippet and snippet not in stub]


@cache
def index_answer_expressions(task: Task) -> dict[Hashable, str]:
    """Return the code of each distinctive value that the answer computes, by its fingerprint."""
    stub_fingerprints = extract_fingerprints(render_stub(task.source))
    definition = parse_statements(task.source)[0]
    distinctive_expressions = set(list_distinctive_expressions(definition))
    code_by_fingerprint = {}
    for node in ast.walk(definition):
        value = getattr(node, "value", None)
        if isinstance(node, ast.stmt) and value is not None and value in distinctive_expressions:
            fingerprint = compute_fingerprint(value)
            if fingerprint not in stub_fingerprints:
                code_by_fingerprint[fingerprint] = ast.unparse(value)
    return code_by_fingerprint


def extract_fingerprints(text: str) -> set[Hashable]:
    """Return the fingerprints of the distinctive expressions in `text`, if it is valid Python."""
    if len(text) > MAX_PARSED_LENGTH:
        return set()
    with (
        suppress(SyntaxError, ValueError, RecursionError, MemoryError),
        warnings.catch_warnings(action="ignore"),
    ):
        return set(map(compute_fingerprint, list_distinctive_expressions(ast.parse(text))))
    return set()


def list_distinctive_expressions(tree: ast.AST) -> list[ast.expr]:
    """Return every expression in `tree` that has at least MIN_DISTINCTIVE_OPERATIONS operations."""
    expressions: list[ast.expr] = []

    def count_operations(node: ast.AST) -> int:
        if isinstance(node, ast.Name | ast.Constant):
            return 0
        operation_count = sum(map(count_operations, ast.iter_child_nodes(node)))
        if isinstance(node, ast.Call | ast.BinOp | ast.Subscript):
            operation_count += 1
        if operation_count >= MIN_DISTINCTIVE_OPERATIONS and isinstance(node, ast.expr):
            expressions.append(node)
        return operation_count

    count_operations(tree)
    return expressions


def compute_fingerprint(expression: ast.expr) -> Hashable:
    """Return a key that is equal for expressions that differ only in variable and keyword names."""
    name_indexes: dict[str, int] = {}

    def convert_node(node: object) -> Hashable:
        if isinstance(node, ast.Name) and node.id not in LIBRARY_NAMES:
            return name_indexes.setdefault(node.id, len(name_indexes))
        if isinstance(node, ast.Call):
            arguments = [*node.args, *(keyword.value for keyword in node.keywords)]
            return "Call", convert_node(node.func), convert_node(arguments)
        if isinstance(node, ast.AST):
            return type(node).__name__, convert_node([getattr(node, name) for name in node._fields])
        if isinstance(node, list):
            return tuple(map(convert_node, node))
        return repr(node)

    return convert_node(expression)

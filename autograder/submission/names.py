"""Static analysis of the names that a statement binds, mutates and reads."""

import ast
import copy
import symtable
from collections.abc import Iterable, Iterator

FUNCTION_NODES = (ast.FunctionDef, ast.AsyncFunctionDef)
DEFINITION_NODES = (*FUNCTION_NODES, ast.ClassDef)
COMPREHENSION_NODES = (ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)
SCOPE_NODES = (*DEFINITION_NODES, *COMPREHENSION_NODES, ast.Lambda)
SIDE_EFFECT_NODES = (*DEFINITION_NODES, ast.Call, ast.AugAssign, ast.NamedExpr, ast.For, ast.With)
# Stands for every name, which a star import or `globals().update(...)` may bind.
ANY_NAME = "*"


def walk_scope(root: ast.AST) -> Iterator[ast.AST]:
    """Yield `root` and its descendants, without entering functions, classes or comprehensions."""
    pending = [root]
    while pending:
        node = pending.pop()
        yield node
        if not isinstance(node, SCOPE_NODES):
            pending.extend(ast.iter_child_nodes(node))


def find_bound_names(root: ast.AST) -> set[str]:
    """Return the names that `root` binds or deletes. A star import binds `ANY_NAME`."""
    names = set()
    for node in walk_scope(root):
        if isinstance(node, DEFINITION_NODES):
            names.add(node.name)
        elif isinstance(node, ast.alias):
            names.add(node.asname or node.name.partition(".")[0])
        elif isinstance(node, ast.Name) and not isinstance(node.ctx, ast.Load):
            names.add(node.id)
        elif isinstance(node, ast.MatchAs) and node.name:
            names.add(node.name)
    return names


def find_names_bound_by_node_types(
    root: ast.AST, node_types: tuple[type[ast.AST], ...]
) -> set[str]:
    """Return the names that nodes of `node_types` bind in the scope of `root`."""
    names = set()
    for node in walk_scope(root):
        if isinstance(node, node_types):
            names |= find_bound_names(node)
    return names


def find_overwritten_names(statement: ast.AST) -> set[str]:
    """Return the names that `statement` rebinds unconditionally."""
    if isinstance(statement, ast.Assign):
        return set().union(*map(find_bound_names, statement.targets))
    if isinstance(statement, ast.AnnAssign) and statement.value:
        return find_bound_names(statement.target)
    if isinstance(statement, DEFINITION_NODES):
        return {statement.name}
    return set()


def find_immediate_reads(node: ast.AST, bound_names: frozenset[str] = frozenset()) -> set[str]:
    """Return the names that `node` reads while it runs, except those that it has just bound."""
    names = set()
    for field_name, value in ast.iter_fields(node):
        inner_names = bound_names
        if field_name == "body":
            if isinstance(node, FUNCTION_NODES):
                continue
            if isinstance(node, ast.For):
                inner_names |= find_bound_names(node.target)
            if isinstance(node, ast.With):
                inner_names = inner_names.union(*map(find_bound_names, node.items))
        for child in value if isinstance(value, list) else [value]:
            if isinstance(child, ast.stmt | ast.ExceptHandler):
                names |= find_immediate_reads(child, inner_names)
                inner_names |= find_overwritten_names(child)
            elif isinstance(child, ast.AST):
                names |= _find_loaded_names(child) - inner_names
    if isinstance(node, ast.AugAssign):
        names |= find_bound_names(node.target) - bound_names
    return names


def _find_loaded_names(root: ast.AST) -> set[str]:
    names = set()
    for node in ast.walk(root):
        if isinstance(node, ast.Name) and not isinstance(node.ctx, ast.Store):
            names.add(node.id)
    return names


def find_global_reads(table: symtable.SymbolTable) -> set[str]:
    """Return the global names that the scope of `table`, or any scope inside it, uses."""
    is_module = table.get_type() == "module"
    names = set()
    for symbol in table.get_symbols():
        if symbol.is_referenced() if is_module else symbol.is_global():
            names.add(symbol.get_name())
    return names.union(*map(find_global_reads, table.get_children()))


def get_root_name(node: ast.AST) -> str:
    """Return `table` for `table[0].rows`, or an empty string if the root is not a name."""
    while isinstance(node, ast.Attribute | ast.Subscript):
        node = node.value
    return node.id if isinstance(node, ast.Name) else ""


def _find_assignment_roots(nodes: Iterable[ast.AST]) -> set[str]:
    """Return the names whose items or attributes are set or deleted in `nodes`."""
    names = set()
    for node in nodes:
        if isinstance(node, ast.Attribute | ast.Subscript) and not isinstance(node.ctx, ast.Load):
            names.add(get_root_name(node))
    return names


def find_mutated_names(statement: ast.AST, imported_names: set[str]) -> set[str]:
    """Return the names that `statement` visibly mutates, as in `a[0] = 1` or `a.append(1)`."""
    names = _find_assignment_roots(walk_scope(statement))
    for node in walk_scope(statement):
        match node:
            case ast.Expr(ast.Call(ast.Attribute() as method, arguments)):
                receiver = get_root_name(method)
                if receiver not in imported_names:
                    names.add(receiver)
                elif arguments and (method.attr.endswith("_") or method.attr == "shuffle"):
                    names.add(get_root_name(arguments[0]))
    return names


def find_written_names(statement: ast.AST) -> set[str]:
    """Return the names that are assigned through or declared global, in functions too."""
    nodes = list(ast.walk(statement))
    names = _find_assignment_roots(nodes)
    for node in nodes:
        if isinstance(node, ast.Global):
            names.update(node.names)
        elif isinstance(node, ast.NamedExpr):
            names.add(node.target.id)
    return names


def find_call_operands(statement: ast.AST) -> set[str]:
    """Return the names that are called, have a method called, or are passed to a call."""
    names: set[str] = set()
    for node in ast.walk(statement):
        if isinstance(node, ast.Call):
            names.update(map(get_root_name, [node.func, *node.args]))
            for keyword in node.keywords:
                names.add(get_root_name(keyword.value))
    return names


def has_side_effects(node: ast.AST) -> bool:
    """Return whether running `node` can do more than bind names."""
    if isinstance(node, FUNCTION_NODES):
        return bool(node.decorator_list) or any(map(has_side_effects, node.args.defaults))
    if isinstance(node, ast.ClassDef):
        # A base class that the student wrote may register its subclasses.
        has_only_library_bases = all(isinstance(base, ast.Attribute) for base in node.bases)
        if node.decorator_list or node.keywords or not has_only_library_bases:
            return True
        return any(map(has_side_effects, node.body))
    descendants = list(ast.walk(node))
    if any(isinstance(descendant, SIDE_EFFECT_NODES) for descendant in descendants):
        return True
    return bool(_find_assignment_roots(descendants))


def is_stub(node: ast.AST) -> bool:
    """Return whether `node` is a function with only placeholders, or a class of such functions."""
    if isinstance(node, ast.ClassDef):
        members = [member for member in node.body if not _is_placeholder(member)]
        return bool(members) and all(map(is_stub, members))
    return isinstance(node, ast.FunctionDef) and all(map(_is_placeholder, node.body))


def _is_placeholder(node: ast.stmt) -> bool:
    match node:
        case ast.Raise(ast.Name(name) | ast.Call(ast.Name(name))):
            return name == "NotImplementedError"
        case ast.Pass() | ast.Expr(ast.Constant()):
            return True
    return False


def dump_normalized_ast(statement: ast.stmt) -> str:
    """Return text that is equal for statements that differ in comments, spacing or docstrings."""
    return ast.dump(_remove_docstrings(statement))


def _remove_docstrings(statement: ast.stmt) -> ast.stmt:
    if not isinstance(statement, DEFINITION_NODES):
        return statement
    body = statement.body
    if ast.get_docstring(statement, clean=False) is not None:
        body = body[1:]
    definition = copy.copy(statement)
    definition.body = list(map(_remove_docstrings, body))
    return definition


def is_constant_name(name: str) -> bool:
    """Return True for EPS and PAD_ID, and False for W, W1 and C, which name tensors in lectures."""
    return name.isupper() and len(name.rstrip("0123456789")) > 1

"""Function signatures, extracted from source code without executing it."""

import ast
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache


@dataclass(frozen=True)
class Signature:
    """Parameter names, without `self`. `defaults` has only the defaults that are literals."""

    positional: tuple[str, ...] = ()
    keyword_only: tuple[str, ...] = ()
    defaults: dict[str, object] = field(default_factory=dict)


@cache
def parse_statements(source: str) -> list[ast.stmt]:
    return ast.parse(source).body


@cache
def extract_signatures(definition: ast.stmt | None) -> dict[str, Signature]:
    """Return the signatures of a class by method name, or that of a function as `__init__`.

    If a class does not define `forward`, it has the signature of `__call__`.
    """
    if isinstance(definition, ast.FunctionDef):
        return {"__init__": extract_signature(definition, is_method=False)}
    signatures = {}
    if isinstance(definition, ast.ClassDef):
        for node in definition.body:
            if isinstance(node, ast.FunctionDef):
                signatures[node.name] = extract_signature(node, is_method=True)
    signatures.setdefault("forward", signatures.get("__call__", Signature()))
    return signatures


def extract_signature(function: ast.FunctionDef, is_method: bool) -> Signature:
    arguments = function.args
    positional = [argument.arg for argument in (*arguments.posonlyargs, *arguments.args)]
    keyword_only = [argument.arg for argument in arguments.kwonlyargs]
    default_nodes = [
        *zip(reversed(positional), reversed(arguments.defaults), strict=False),
        *zip(keyword_only, arguments.kw_defaults, strict=True),
    ]
    defaults = {}
    for name, node in default_nodes:
        if node is not None:
            with suppress(ValueError):
                defaults[name] = ast.literal_eval(node)
    if is_method:
        positional = positional[1:]
    return Signature(tuple(positional), tuple(keyword_only), defaults)

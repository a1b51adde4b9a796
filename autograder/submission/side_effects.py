"""Detecting code that may change process-wide state, as patching torch does.

A false positive only costs a new process. Code that hides such a change from this analysis can
affect only its own author's results.
"""

import ast
import re
import sys

from autograder.submission.names import get_root_name

# The rest of the standard library can change the process: its threads, signals, limits and so on.
SAFE_STANDARD_MODULES = {
    *("__future__", "abc", "bisect", "collections", "copy", "csv", "dataclasses", "enum"),
    *("fractions", "functools", "hashlib", "heapq", "io", "itertools", "json", "math", "numbers"),
    *("operator", "os", "pathlib", "pprint", "random", "re", "statistics", "string", "time"),
    *("typing", "unicodedata"),
}
# The attributes of tensors and layers. An assignment to any other may patch a library.
INSTANCE_ATTRIBUTE = re.compile(
    r"grad|data|requires_grad|training|weight\w*|bias\w*|running_\w+|gamma|beta|out"
)
REFLECTION_NAMES = {"setattr", "delattr", "exec", "eval", "vars", "__import__", "__builtins__"}
GLOBAL_SETTING_NAME = re.compile(
    r"_?(set|use_|enable_|disable_|register_)(?!_?(grad|state|buffer|parameter|default$))\w+"
    r"|_C|__dict__|__enter__|__setattr__|chdir|environ|umask"
)


def may_change_process(statement: ast.AST) -> bool:
    return any(map(_may_access_process_state, ast.walk(statement)))


def _may_access_process_state(node: ast.AST) -> bool:
    match node:
        case ast.Name(name):
            return name in REFLECTION_NAMES
        case ast.Attribute(_, name, ast.Load()):
            return bool(GLOBAL_SETTING_NAME.fullmatch(name))
        case ast.Attribute(_, name):
            return get_root_name(node) != "self" and not INSTANCE_ATTRIBUTE.fullmatch(name)
        case ast.Import(aliases):
            return not all(_is_safe_module(alias.name) for alias in aliases)
        case ast.ImportFrom(module, aliases):
            imports_setting = any(GLOBAL_SETTING_NAME.fullmatch(alias.name) for alias in aliases)
            return imports_setting or not _is_safe_module(module or "")
    return False


def _is_safe_module(module: str) -> bool:
    package = module.partition(".")[0]
    return package in SAFE_STANDARD_MODULES or package not in sys.stdlib_module_names

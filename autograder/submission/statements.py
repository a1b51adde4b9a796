"""A top-level statement with the results of its static analysis, and code that does not parse."""

import ast
import re
import symtable
import warnings
from dataclasses import dataclass
from functools import cached_property

from msgspec import Struct

from autograder.submission import names, side_effects

PARSE_ERRORS = (SyntaxError, ValueError, RecursionError, MemoryError)
# A lesson's example runs after its last check, so no task can depend on it.
EXAMPLE_FUNCTION = "try_it"
EXAMPLE_CALL = re.compile(rf"""(if __name__ == ["']__main__["']:\s+)?{EXAMPLE_FUNCTION}\(\)\s*""")
DYNAMIC_ACCESS = re.compile(
    r"(?<![.\w])(globals|locals|vars|exec|eval|setattr)\(|sys\.modules|import __main__"
)


def format_location(origin: str, line: int) -> str:
    return f"{origin}:{line}" if origin.endswith(".py") else f"{origin}, line {line}"


@dataclass(eq=False)
class Statement:
    origin: str
    line: int
    source: str
    node: ast.stmt
    # Whether this is an import that stands for `%aimport`.
    is_aimport: bool = False

    @property
    def location(self) -> str:
        return format_location(self.origin, self.line)

    @property
    def is_import(self) -> bool:
        return isinstance(self.node, ast.Import | ast.ImportFrom)

    @cached_property
    def is_stub(self) -> bool:
        return names.is_stub(self.node)

    @cached_property
    def bound_names(self) -> set[str]:
        return names.find_bound_names(self.node)

    @cached_property
    def defined_names(self) -> set[str]:
        """The names that it binds with `def` or `class`."""
        return names.find_names_bound_by_node_types(self.node, names.DEFINITION_NODES)

    @cached_property
    def imported_names(self) -> set[str]:
        return names.find_names_bound_by_node_types(self.node, (ast.alias,))

    @cached_property
    def overwritten_names(self) -> set[str]:
        return names.find_overwritten_names(self.node)

    @cached_property
    def read_names(self) -> set[str]:
        """The global names that it reads, at any time."""
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            return names.find_global_reads(symtable.symtable(self.source, "<work>", "exec"))

    @cached_property
    def immediate_reads(self) -> set[str]:
        """The global names that it reads while it runs."""
        try:
            return names.find_immediate_reads(self.node) & (self.read_names | self.bound_names)
        except RecursionError:
            return self.read_names

    @cached_property
    def deferred_reads(self) -> set[str]:
        """The global names that the functions it creates read when they are called."""
        if self.defined_names or "lambda" in self.source:
            return self.read_names - self.bound_names
        return set()

    @cached_property
    def written_names(self) -> set[str]:
        """The global names that it, or a function in it, may rebind or assign through."""
        written_names = names.find_written_names(self.node) & self.read_names
        if self.has_dynamic_access:
            written_names.add(names.ANY_NAME)
        return written_names

    @cached_property
    def call_operands(self) -> set[str]:
        """The global names that it passes to calls, which may mutate their values."""
        return names.find_call_operands(self.node) & self.read_names

    @cached_property
    def referenced_members(self) -> set[str]:
        """The names that it could be taking from a module."""
        members = set(self.read_names)
        for node in ast.walk(self.node):
            if isinstance(node, ast.Attribute):
                members.add(node.attr)
            elif isinstance(node, ast.alias):
                members.add(node.name)
        return members

    @cached_property
    def imported_modules(self) -> list[str]:
        """Every dotted name that an import in it may load, without leading dots."""
        modules: list[str] = []
        if "import" not in self.source:
            return modules
        for node in ast.walk(self.node):
            if isinstance(node, ast.Import | ast.ImportFrom):
                package = getattr(node, "module", None) or ""
                for alias in node.names:
                    parts = f"{package}.{alias.name}".lstrip(".").split(".")
                    for part_count in range(1, len(parts) + 1):
                        modules.append(".".join(parts[:part_count]))
        return modules

    @cached_property
    def check_call_task_name(self) -> str:
        """The argument of a notebook's `check("softmax")`. It is empty for other statements."""
        match self.node:
            case ast.Expr(ast.Call(ast.Name("check"), [ast.Constant(name)])):
                return str(name)
        return ""

    @cached_property
    def has_dynamic_access(self) -> bool:
        """Whether it may read or bind global names that are computed at run time."""
        return bool(DYNAMIC_ACCESS.search(self.source))

    @cached_property
    def has_side_effects(self) -> bool:
        """Whether running it can do more than bind names. The kit's own statements never count."""
        if self.check_call_task_name or "autograder" in self.imported_modules:
            return False
        return not EXAMPLE_CALL.fullmatch(self.source) and names.has_side_effects(self.node)

    @cached_property
    def may_change_process(self) -> bool:
        return side_effects.may_change_process(self.node)

    @cached_property
    def normalized_dump(self) -> str:
        """Equal for statements that differ only in comments, spacing and docstrings."""
        try:
            return names.dump_normalized_ast(self.node)
        except RecursionError:
            return self.source


class SyntaxErrorRegion(Struct):
    """Consecutive lines that do not parse. Some of their statements may have parsed separately."""

    origin: str
    # The region's first line, and the line of the error.
    first_line: int
    line: int
    source: str
    # Python's error message.
    message: str
    line_text: str
    # The names that the code appears to bind.
    binds: list[str]
    # Whether the code may be valid in a later version of Python than the running one.
    may_be_newer_python: bool = False

    @property
    def location(self) -> str:
        return format_location(self.origin, self.line)

"""Parsed modules and notebooks, and the index through which imports find them."""

import ast
import builtins
import copy
import re
import sys
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from pathlib import PurePosixPath

from msgspec import structs

from autograder.common.limits import MB
from autograder.submission import names
from autograder.submission.data_files import DataFileIndex
from autograder.submission.decoding import (
    SourceCell,
    SourceFile,
    UndecodableFileError,
    decode_file,
)
from autograder.submission.file_names import DUPLICATE_MARKER, get_base_name
from autograder.submission.files import SkippedFile, is_module_or_notebook
from autograder.submission.magics import RUN_FILE_CALL
from autograder.submission.splitting import ParsedCode, parse_code
from autograder.submission.statements import Statement, SyntaxErrorRegion

# The units' own imports, which count even if the student has deleted them.
PROVIDED_MODULES = {"torch", "F", "nn"}
MAX_CACHED_CELL_LENGTH = 4000
MAX_CODE_BYTES = MB // 2
MAX_TOTAL_CODE_BYTES = 2 * MB
MAX_STATEMENTS = 50_000
# All that follows a module's name in its path.
MODULE_PATH_SUFFIX = re.compile(DUPLICATE_MARKER + r"{0,4}(?:/__init__)?\.(?:py|ipynb)[^/]*$")


@dataclass(eq=False)
class Document:
    """A parsed module or notebook."""

    source: SourceFile
    statements: list[Statement]
    syntax_errors: list[SyntaxErrorRegion]
    # The submitted files that it was read from: its own, and any that it runs with %run.
    files: list[str] = field(default_factory=list)

    @property
    def path(self) -> str:
        return self.source.path

    @cached_property
    def positions(self) -> dict[Statement, int]:
        return {statement: position for position, statement in enumerate(self.statements)}

    @cached_property
    def bindings_by_name(self) -> dict[str, list[Statement]]:
        """By name, the statements that bind it."""
        statements_by_name: dict[str, list[Statement]] = {}
        for statement in self.statements:
            for name in statement.bound_names:
                statements_by_name.setdefault(name, []).append(statement)
        return statements_by_name

    @cached_property
    def imported_names(self) -> set[str]:
        return PROVIDED_MODULES.union(*(statement.imported_names for statement in self.statements))

    def list_function_definitions(self, name: str) -> list[Statement]:
        """List the statements that evidently bind `name` to a function or class, stubs included."""
        bindings = self.bindings_by_name.get(name, [])
        return [statement for statement in bindings if self._binds_function(statement, name)]

    def has_definition(self, name: str) -> bool:
        """Return whether the code defines `name`, even in a region that does not parse."""
        if self.list_function_definitions(name):
            return True
        return any(name in region.binds for region in self.syntax_errors)

    def list_intended_bindings(self, name: str) -> list[Statement]:
        """List the statements that were meant to give `name` its value.

        Neither a stub nor scratch code such as `sorted, order = torch.sort(x)` shadows a function.
        """
        bindings = self.bindings_by_name.get(name, [])
        callable_bindings = []
        for statement in bindings:
            if name in statement.imported_names or self._binds_function(statement, name):
                callable_bindings.append(statement)
        is_shadowed = callable_bindings != bindings and (
            callable_bindings or hasattr(builtins, name)
        )
        if name in PROVIDED_MODULES or (is_shadowed and name in self._called_names):
            bindings = callable_bindings
        return [statement for statement in bindings if not statement.is_stub] or bindings

    def _binds_function(self, statement: Statement, name: str) -> bool:
        """Accept a def, a lambda, a decoration or an alias, and not `one_hot = one_hot(xs, 27)`."""
        if name in statement.defined_names:
            return True
        if not isinstance(statement.node, ast.Assign | ast.AnnAssign):
            return False
        match statement.node.value:
            case ast.Call(args=[ast.Name(first_argument), *_]):
                return first_argument == name
            case ast.Name() | ast.Attribute() as alias:
                return names.get_root_name(alias) in self._defined_or_imported_names
        return isinstance(statement.node.value, ast.Lambda)

    @cached_property
    def _defined_or_imported_names(self) -> set[str]:
        return self.imported_names.union(
            *(statement.defined_names for statement in self.statements)
        )

    @cached_property
    def _called_names(self) -> set[str]:
        called_names = set()
        for statement in self.statements:
            for node in ast.walk(statement.node):
                if isinstance(node, ast.Call) and isinstance(node.func, ast.Name):
                    called_names.add(node.func.id)
        return called_names


# Most cells are unchanged from the stub, so a class shares their statements and their analysis.
_parse_cached_cell = lru_cache(maxsize=1024)(parse_code)


@lru_cache(maxsize=32)
def parse_document(source: SourceFile) -> Document:
    parsed = ParsedCode()
    # An answer may be in a cell that was accidentally changed to Markdown. Code cells override it.
    for cell in source.cells:
        if not cell.is_code:
            parsed_cell = parse_code(cell.text, cell.origin)
            if not parsed_cell.syntax_errors:
                parsed.extend(parsed_cell)
    seen_cells: set[SourceCell] = set()
    for cell in source.cells:
        if not cell.is_code:
            continue
        # Statements are compared by identity, so a repeated cell needs new ones.
        if cell in seen_cells or len(cell.text) >= MAX_CACHED_CELL_LENGTH:
            parsed.extend(parse_code(cell.text, cell.origin))
        else:
            parsed.extend(_parse_cached_cell(cell.text, cell.origin))
        seen_cells.add(cell)
    errors = parsed.syntax_errors
    if source.python_version and source.python_version <= sys.version_info[:2]:
        errors = [structs.replace(region, may_be_newer_python=False) for region in errors]
    statements = _drop_redundant_aimports(parsed.statements)
    return Document(source, statements, errors, [source.submitted_path])


def _drop_redundant_aimports(statements: list[Statement]) -> list[Statement]:
    """Drop each `%aimport` of a module that an `import` statement imports too."""
    import_sources = set()
    for statement in statements:
        if statement.is_import and not statement.is_aimport:
            import_sources.add(statement.source)
    return [
        statement
        for statement in statements
        if not (statement.is_aimport and statement.source in import_sources)
    ]


class DocumentIndex:
    """The files of one submission. A code file is parsed when it is first requested."""

    def __init__(self, contents: Mapping[str, bytes], skipped: Sequence[SkippedFile] = ()) -> None:
        self.sources: dict[str, SourceFile] = {}
        self.unread_files: list[SkippedFile] = []
        self.data_files = DataFileIndex(contents, skipped)
        # The student's submissions, in the order in which they are searched for a file.
        self.search_path: list[DocumentIndex] = [self]
        self._documents: dict[str, Document | None] = {}
        self._remaining_code_bytes = MAX_TOTAL_CODE_BYTES
        for path, content in contents.items():
            if not is_module_or_notebook(path, content):
                continue
            try:
                for source in decode_file(path, content):
                    # A submitted module takes precedence over the cell that once wrote it.
                    if source.path == path or source.path not in contents:
                        self.sources[source.path] = source
            except UndecodableFileError as error:
                self.unread_files.append(SkippedFile(path, str(error), bool(content.strip())))
        self._paths_by_stem: dict[str, list[str]] = {}
        for path in self.sources:
            self._paths_by_stem.setdefault(_get_module_stem(path), []).append(path)

    def find_documents_mentioning(self, words: Collection[str]) -> list[Document]:
        """Parse the smallest files first, so that a large one cannot exhaust the limit on code."""
        sizes_and_paths = []
        for source in self.sources.values():
            if not source.words.isdisjoint(words):
                sizes_and_paths.append((len(source.code), source.path))
        documents = [self.load_document(path) for _, path in sorted(sizes_and_paths)]
        return list(filter(None, documents))

    def load_document(self, path: str) -> Document | None:
        """Return the parsed file at `path`, or None if it is past a limit."""
        if path in self._documents:
            return self._documents[path]
        # This ends the recursion for a file that runs itself, directly or not.
        self._documents[path] = None
        source = self.sources[path]
        if len(source.code) > MAX_CODE_BYTES:
            reason = f"more than the limit of {MAX_CODE_BYTES // 1024} kB of code"
            self.unread_files.append(SkippedFile(source.submitted_path, reason))
        elif self._remaining_code_bytes <= 0:
            reason = f"past the limit of {MAX_TOTAL_CODE_BYTES // MB} MB of code in all"
            self.unread_files.append(SkippedFile(source.submitted_path, reason))
        else:
            self._remaining_code_bytes -= len(source.code)
            self._documents[path] = self._inline_run_files(parse_document(source))
        return self._documents[path]

    def find_module(self, dotted_name: str, importer_path: str) -> Document | None:
        """Return the file for `dotted_name`, at any depth, that is nearest to `importer_path`."""
        dotted_name = dotted_name.removeprefix("exercises.").removeprefix("ipynb.fs.full.")
        module_tail = "/" + dotted_name.replace(".", "/")
        for index in self.search_path:
            paths = []
            for path in index._paths_by_stem.get(get_base_name(module_tail), []):
                module_path = "/" + MODULE_PATH_SUFFIX.sub("", path)
                if module_path.endswith(module_tail) and path != importer_path:
                    paths.append(path)
            if document := index._load_nearest_document(paths, importer_path):
                return document
        return None

    def _load_nearest_document(self, paths: Sequence[str], user_path: str) -> Document | None:
        def compute_distance(path: str) -> tuple[int, bool, int]:
            shared_parents = set(PurePosixPath(path).parents) & set(
                PurePosixPath(user_path).parents
            )
            return -len(shared_parents), not path.endswith(".py"), len(path)

        if not paths:
            return None
        return self.load_document(min(paths, key=compute_distance))

    def _find_run_file(self, statement: Statement, user_path: str) -> Document | None:
        """Return the file that `statement` runs with %run or `exec`, if it was submitted."""
        match = RUN_FILE_CALL.search(statement.source)
        if not match or statement.defined_names:
            return None
        stem = _get_module_stem(match[1].strip())
        for index in self.search_path:
            paths = index._paths_by_stem.get(stem, [])
            if stem and (document := index._load_nearest_document(paths, user_path)):
                return document
        return None

    def _inline_run_files(self, document: Document) -> Document:
        """Replace each `%run helpers.py` with that file's statements."""
        inlined = Document(document.source, [], list(document.syntax_errors), list(document.files))
        for statement in document.statements:
            run_file = self._find_run_file(statement, document.path)
            if run_file and len(inlined.statements) + len(run_file.statements) <= MAX_STATEMENTS:
                inlined.statements += map(copy.copy, run_file.statements)
                inlined.syntax_errors += run_file.syntax_errors
                inlined.files += run_file.files
            else:
                inlined.statements.append(statement)
        # The original has cached analysis results, so keep it if nothing was inlined.
        return document if inlined.files == document.files else inlined


def _get_module_stem(path: str) -> str:
    return get_base_name(MODULE_PATH_SUFFIX.sub("", path))

"""Candidate programs: one definition of a task, with the other statements that it needs."""

import ast
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from pathlib import PurePosixPath

from msgspec import structs

from autograder.curriculum.units import Unit
from autograder.submission.decoding import SourceCell, SourceFile
from autograder.submission.documents import Document, DocumentIndex, parse_document
from autograder.submission.names import ANY_NAME, is_constant_name
from autograder.submission.slicing import (
    GUARANTEED_PACKAGES,
    SliceDepth,
    SnapshotPosition,
    analyze_data_flow,
    select_statements,
)
from autograder.submission.statements import Statement, SyntaxErrorRegion
from autograder.worker.messages import Program, SourceStatement

SETUP_ORIGIN = "the unit's set-up cell"
DYNAMIC_IMPORT = re.compile(
    r"import_module|__import__|spec_from_file_location|SourceFileLoader|run_path"
)
QUOTED_MODULE = re.compile(r"""['"](?:\./)?(\w[\w -]*(?:[./]\w[\w -]*)*?)(?:\.py)?['"]""")


@dataclass
class CandidateProgram:
    """`program` is None for a function that already exists in a kernel, or that does not parse."""

    location: str = ""
    program: Program | None = None
    syntax_error: SyntaxErrorRegion | None = None
    # Equal for the candidates of one definition at one snapshot position.
    snapshot_id: str = ""
    # False if the function may have the task's name by coincidence, as in lecture notes.
    is_intended: bool = True
    # Shown to the student if this is the candidate that passes.
    remark: str = ""
    # The ids of statements that the task may not need, and that therefore get little time.
    optional_statements: list[str] = field(default_factory=list)
    # The tasks of its own unit that it calls.
    calls: list[str] = field(default_factory=list)
    # By task that it takes from a unit's file, the modules that provide it. "" is the main module.
    imports: dict[str, list[str]] = field(default_factory=dict)
    # The student's global variables that the task reads.
    global_data: list[str] = field(default_factory=list)
    # The libraries that it imports, except `GUARANTEED_PACKAGES`.
    packages: list[str] = field(default_factory=list)
    # The submitted code and data files that it uses.
    files: list[str] = field(default_factory=list)
    # Whether the notebook's saved output says that the task passes.
    passed_when_saved: bool = False
    # Whether that output comes from running every cell from the top.
    passed_in_order: bool = False

    @property
    def dependency_modules(self) -> dict[str, list[str]]:
        """By task that it depends on, the modules in which that name is bound."""
        modules = dict(self.imports)
        for name in self.calls:
            modules[name] = ["", *self.imports.get(name, [])]
        return modules

    @property
    def is_script(self) -> bool:
        return self.program is not None and self.program.is_script


@dataclass
class ModuleSlice:
    document: Document
    statements: list[Statement]


@dataclass
class ProgramSlice:
    """The statements that a task needs, from its own file and from helper modules."""

    main: ModuleSlice
    # By module name.
    helpers: dict[str, ModuleSlice]
    is_script: bool
    # By relative path, the modules that it loads through importlib or runpy.
    dynamic_imports: dict[str, Document]

    @cached_property
    def all_statements(self) -> list[Statement]:
        return _concatenate_statements([self.main, *self.helpers.values()])

    @cached_property
    def read_names(self) -> set[str]:
        """The global names that the statements of the main module read."""
        return set().union(*(statement.read_names for statement in self.main.statements))

    def is_equivalent_to(self, other: "ProgramSlice") -> bool:
        if self._environment_key != other._environment_key:
            return False
        return (
            self.all_statements == other.all_statements
            or self._normalized_ast_dumps == other._normalized_ast_dumps
        )

    @property
    def _environment_key(self) -> tuple[bool, list[str]]:
        detects_script = self.is_script and bool(self.read_names & {"__name__", "get_ipython"})
        return detects_script, list(self.dynamic_imports)

    @cached_property
    def _normalized_ast_dumps(self) -> list[str]:
        """The normalized statements, without repeated imports and definitions."""
        dumps: dict[str | int, str] = {}
        for index, statement in enumerate(reversed(self.all_statements)):
            if statement.is_import or statement.overwritten_names - statement.immediate_reads:
                dumps[statement.normalized_dump] = statement.normalized_dump
            else:
                dumps[index] = statement.normalized_dump
        return list(dumps.values())


def _concatenate_statements(modules: Iterable[ModuleSlice]) -> list[Statement]:
    statements = []
    for module in modules:
        statements += module.statements
    return statements


def compute_slice(
    index: DocumentIndex, document: Document, snapshot: SnapshotPosition, depth: SliceDepth
) -> ProgramSlice:
    """Return the statements that `snapshot.task` needs, in `document` and in what it imports."""
    main = ModuleSlice(document, select_statements(document, [snapshot.task], depth, snapshot))
    is_script = depth > SliceDepth.PLAIN
    dynamic_imports = _find_dynamic_imports(index, main) if is_script else {}
    helpers: dict[str, ModuleSlice] = {}
    while True:
        # A helper's statements can import further modules, or use more names of a known one.
        statements = _concatenate_statements([main, *helpers.values()])
        new_helpers = _slice_helper_modules(index, document.path, statements, depth)
        if new_helpers == helpers:
            return ProgramSlice(main, helpers, is_script, dynamic_imports)
        helpers = new_helpers


def _find_dynamic_imports(index: DocumentIndex, main: ModuleSlice) -> dict[str, Document]:
    documents = {}
    for statement in main.statements:
        if DYNAMIC_IMPORT.search(statement.source):
            for name in QUOTED_MODULE.findall(statement.source):
                if document := index.find_module(name.replace("/", "."), main.document.path):
                    documents[f"{name.replace('.', '/')}.py"] = document
    return documents


def find_imported_modules(statements: Iterable[Statement]) -> set[str]:
    return set().union(*(statement.imported_modules for statement in statements))


def find_referenced_members(statements: Iterable[Statement]) -> set[str]:
    return set().union(*(statement.referenced_members for statement in statements))


def _slice_helper_modules(
    index: DocumentIndex, main_path: str, statements: Sequence[Statement], depth: SliceDepth
) -> dict[str, ModuleSlice]:
    """Return a slice of each submitted module that `statements` import."""
    helpers = {}
    required_names: set[str] = set()
    for name in sorted(find_imported_modules(statements)):
        helper = index.find_module(name, main_path)
        if helper is None:
            continue
        required_names = required_names or find_referenced_members(statements)
        is_library = name.partition(".")[0] in GUARANTEED_PACKAGES
        if not is_library or _shadows_library(helper, main_path, required_names):
            helpers[name] = ModuleSlice(helper, select_statements(helper, required_names, depth))
    return helpers


def _shadows_library(helper: Document, main_path: str, required_names: set[str]) -> bool:
    """Return whether the student's own statistics.py, for example, is meant instead of Python's."""
    is_sibling = PurePosixPath(helper.path).parent == PurePosixPath(main_path).parent
    return is_sibling and any(map(helper.list_function_definitions, required_names))


def build_program(program_slice: ProgramSlice) -> Program:
    is_script = program_slice.is_script
    program = Program(_build_source_statements(program_slice.main, is_script), is_script=is_script)
    for name, helper in program_slice.helpers.items():
        program.modules[name] = _build_source_statements(helper, is_script)
    for path, document in program_slice.dynamic_imports.items():
        program.files[path] = document.source.code
    return program


def _build_source_statements(module: ModuleSlice, is_script: bool) -> list[SourceStatement]:
    analysis = analyze_data_flow(module.document)
    source_statements = []
    for statement in module.statements:
        bound_names = set(statement.bound_names)
        if is_script and not statement.defined_names:
            # If a call fails, that is also why the names that it would have written are missing.
            bound_names |= analysis.find_names_written_by_calls(statement) - {ANY_NAME}
        source_statements.append(
            SourceStatement(
                statement.source,
                statement.origin,
                statement.line,
                sorted(bound_names),
                statement.is_import,
                statement.may_change_process,
            )
        )
    return source_statements


@cache
def parse_setup_code(setup: str) -> Document:
    return parse_document(SourceFile("", "", (SourceCell(SETUP_ORIGIN, setup),)))


def build_candidate(
    program_slice: ProgramSlice, unit: Unit, snapshot: SnapshotPosition
) -> CandidateProgram:
    """Return the candidate for `snapshot.definition`, preceded by the setup code that it needs."""
    definition = snapshot.definition
    assert definition
    read_names = program_slice.read_names
    setup = parse_setup_code(unit.setup)
    setup_slice = ModuleSlice(setup, select_statements(setup, read_names, SliceDepth.PLAIN))
    program = build_program(program_slice)
    program.statements[:0] = _build_source_statements(setup_slice, is_script=False)
    files = list(program_slice.main.document.files)
    for helper in program_slice.helpers.values():
        files += helper.document.files
    for document in program_slice.dynamic_imports.values():
        files += document.files
    called_names = read_names - {snapshot.task}
    source = program_slice.main.document.source
    return CandidateProgram(
        definition.location,
        program,
        _find_syntax_error(program_slice, snapshot.task),
        snapshot_id=f"{definition.location} {snapshot.index}",
        calls=[task.name for task in unit.tasks if task.name in called_names],
        global_data=_list_global_variables(
            program_slice, definition.read_names - setup.bindings_by_name.keys()
        ),
        packages=_list_nonguaranteed_imports(program_slice),
        files=files,
        passed_when_saved=snapshot.task in source.passed_tasks,
        passed_in_order=snapshot.task in source.passed_tasks and source.ran_in_order,
    )


def _find_syntax_error(program_slice: ProgramSlice, task_name: str) -> SyntaxErrorRegion | None:
    """Return the first region that does not parse and that the task may need."""
    main = program_slice.main
    statement_starts = {(statement.origin, statement.line) for statement in main.statements}
    required_names = {task_name, *program_slice.read_names}
    regions = []
    for region in main.document.syntax_errors:
        is_partly_selected = (region.origin, region.first_line) in statement_starts
        if is_partly_selected or not required_names.isdisjoint(region.binds):
            regions.append(region)
    for helper in program_slice.helpers.values():
        regions += helper.document.syntax_errors
    return summarize_syntax_errors(regions)


def summarize_syntax_errors(regions: Sequence[SyntaxErrorRegion]) -> SyntaxErrorRegion | None:
    """Return the first of `regions`, marked as newer syntax if any of them may be."""
    if not regions:
        return None
    may_be_newer_python = any(region.may_be_newer_python for region in regions)
    return structs.replace(regions[0], may_be_newer_python=may_be_newer_python)


def _list_global_variables(program_slice: ProgramSlice, read_names: set[str]) -> list[str]:
    """List those of `read_names` that are variables, as opposed to constants and functions."""
    is_variable = {}
    for statement in program_slice.main.statements:
        node = statement.node
        assigns_data = isinstance(node, ast.Assign) and not isinstance(
            node.value, ast.Lambda | ast.Attribute
        )
        for name in statement.bound_names & read_names:
            is_variable[name] = assigns_data and not is_constant_name(name)
    return sorted(filter(is_variable.get, is_variable))


def _list_nonguaranteed_imports(program_slice: ProgramSlice) -> list[str]:
    packages = set()
    for statement in program_slice.all_statements:
        # The code can do without an import that is inside `try`.
        if not isinstance(statement.node, ast.Try):
            for module in statement.imported_modules:
                packages.add(module.partition(".")[0])
    for module in program_slice.helpers:
        packages.discard(module.partition(".")[0])
    return sorted(packages - GUARANTEED_PACKAGES)


def substitute_references(
    candidate: CandidateProgram, programs: Mapping[str, Program | None]
) -> CandidateProgram:
    """Return a copy of `candidate` that takes each dependency in `programs` from that program.

    The name is bound at the start of each module that uses it, and again after each rebinding.
    """
    assert candidate.program
    modules = {"": candidate.program.statements, **candidate.program.modules}
    for name, reference in programs.items():
        substitute = SourceStatement("", "", 1, [name], substitute=reference)
        for module in candidate.dependency_modules.get(name, []):
            statements = [substitute]
            for statement in modules.get(module, []):
                statements.append(statement)
                if name in statement.binds or ANY_NAME in statement.binds:
                    statements.append(substitute)
            modules[module] = statements
    program = structs.replace(candidate.program, statements=modules.pop(""), modules=modules)
    return replace(candidate, program=program, syntax_error=None)

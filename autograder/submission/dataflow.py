"""Which statements of a document may write each name, and which names a statement may reach.

In a chain of cells, each one reaches all the names before it. Sets of statements and of names are
therefore bit sets that are propagated once over the document, and not searched for each statement.
"""

import ast
from collections import defaultdict
from collections.abc import Collection, Iterable
from functools import cache, cached_property

from autograder.submission import names
from autograder.submission.bit_sets import BitSet, Graph, propagate_bit_sets
from autograder.submission.documents import Document
from autograder.submission.names import ANY_NAME
from autograder.submission.statements import EXAMPLE_FUNCTION, Statement

# A pseudo-name for the state of helper modules and optional libraries.
EXTERNAL_STATE = "<another module>"


class DataFlowAnalysis:
    """A bit set holds positions of statements, or indices into `side_effect_reachable_names`."""

    def __init__(self, document: Document, guaranteed_packages: Collection[str]) -> None:
        self.document = document
        self._guaranteed_packages = guaranteed_packages
        self.find_visible_writers = cache(self._find_visible_writers)
        self.find_call_writers = cache(self._find_call_writers)
        self.find_overwriters = cache(self._find_overwriters)
        self._is_mutable = cache(self._has_mutable_binding)

    def to_bit_set(self, statements: Iterable[Statement]) -> BitSet:
        bits = 0
        for statement in statements:
            bits |= 1 << self.document.positions[statement]
        return bits

    def _find_visible_writers(self, name: str) -> BitSet:
        """Return the statements that were meant to bind `name`, or that visibly mutate it."""
        bindings = self.to_bit_set(self.document.list_intended_bindings(name))
        return bindings | self._mutating_statements_by_name.get(name, 0)

    def _find_call_writers(self, name: str) -> BitSet:
        """Return the statements that bind or mutate `name`, themselves or through a call."""
        bindings = self.to_bit_set(self._get_bindings(name))
        return (
            bindings
            | self._mutating_statements_by_name.get(name, 0)
            | self._call_writers.get(name, 0)
        )

    def find_alias_writers(self, name: str) -> BitSet:
        """Return the statements that may write `name` at all, even under another name."""
        return self.find_call_writers(name) | self._alias_writers.get(name, 0)

    def _find_overwriters(self, name: str) -> BitSet:
        """Return the statements that rebind `name` unconditionally."""
        bindings = self._get_bindings(name)
        return self.to_bit_set(binding for binding in bindings if name in binding.overwritten_names)

    def find_names_written_by_calls(self, statement: Statement) -> set[str]:
        """Return the names that `statement` may write, itself or in the functions that it calls."""
        written_names = self._find_direct_writes(statement)
        pending_names = list(statement.immediate_reads)
        visited_names = set(pending_names)
        while pending_names:
            for binding in self._get_bindings(pending_names.pop()):
                if binding.deferred_reads:
                    written_names |= self._find_direct_writes(binding)
                    pending_names += binding.deferred_reads - visited_names
                    visited_names |= binding.deferred_reads
        return written_names

    def find_reachable_names(self, statement: Statement) -> BitSet:
        """Return the names that `statement` may read, through calls or through other values."""
        reachable_names = 0
        for name in statement.immediate_reads:
            reachable_names |= self._reachable_names[name]
        return reachable_names

    @cached_property
    def side_effect_reachable_names(self) -> list[str]:
        """Every name that a statement with side effects may reach."""
        return sorted(self._statements_reaching)

    @cached_property
    def names_bound_from_position(self) -> list[BitSet]:
        """By position, the names that this statement or a later one binds."""
        bit_sets = []
        bound_names = 0
        for statement in reversed(self.document.statements):
            for name in statement.bound_names:
                bound_names |= self._name_bits.get(name, 0)
            bit_sets.append(bound_names)
        return bit_sets[::-1]

    @cached_property
    def immutable_names(self) -> list[str]:
        """The functions and constants, which `globals()[name]` may read and are cheap to run."""
        bound_names = self.document.bindings_by_name
        return [
            name for name in bound_names if name != EXAMPLE_FUNCTION and not self._is_mutable(name)
        ]

    def _get_bindings(self, name: str) -> list[Statement]:
        return self.document.bindings_by_name.get(name, [])

    def _has_mutable_binding(self, name: str) -> bool:
        return not all(map(self._binds_immutable_value, self._get_bindings(name)))

    def _find_direct_writes(self, statement: Statement) -> set[str]:
        return statement.written_names | set(filter(self._is_mutable, statement.call_operands))

    @cached_property
    def _effectful_statements(self) -> dict[Statement, BitSet]:
        """The statements with side effects, each with its bit. Tidy work has none."""
        bits = {}
        for position, statement in enumerate(self.document.statements):
            if statement.has_side_effects:
                bits[statement] = 1 << position
        return bits

    @cached_property
    def _mutating_statements_by_name(self) -> dict[str, BitSet]:
        mutators: dict[str, BitSet] = defaultdict(int)
        for statement, bit in self._effectful_statements.items():
            if not isinstance(statement.node, names.DEFINITION_NODES):
                for name in names.find_mutated_names(statement.node, self.document.imported_names):
                    mutators[name] |= bit
        return mutators

    @cached_property
    def _call_writers(self) -> dict[str, BitSet]:
        """By name, the statements for which `find_names_written_by_calls` includes it."""
        writers: dict[str, BitSet] = defaultdict(int)
        for statement, bit in self._effectful_statements.items():
            for name in self._find_direct_writes(statement):
                writers[name] |= bit
        for called_name, callers in self._find_statements_reaching(follow_data=False).items():
            for binding in self._get_bindings(called_name):
                if binding.deferred_reads:
                    for name in self._find_direct_writes(binding):
                        writers[name] |= callers
        return writers

    @cached_property
    def _alias_writers(self) -> dict[str, BitSet]:
        """By name, the statements that can reach its value, or a function that writes it."""
        writers: dict[str, BitSet] = defaultdict(int)
        for reached_name, statements in self._statements_reaching.items():
            if self._is_mutable(reached_name):
                writers[reached_name] |= statements
            for binding in self._get_bindings(reached_name) or self._get_bindings(ANY_NAME):
                if binding.deferred_reads:
                    for name in binding.written_names:
                        writers[name] |= statements
                if self.imports_optional_module(binding):
                    writers[EXTERNAL_STATE] |= statements
        return writers

    @cached_property
    def _statements_reaching(self) -> dict[str, BitSet]:
        return self._find_statements_reaching(follow_data=True)

    def _find_statements_reaching(self, follow_data: bool) -> dict[str, BitSet]:
        """Return, by name, the statements with side effects that may read it."""
        readers: dict[str, BitSet] = defaultdict(int)
        for statement, bit in self._effectful_statements.items():
            for name in statement.immediate_reads:
                readers[name] |= bit
        if not readers:
            return {}
        return propagate_bit_sets(readers, self._build_read_graph(follow_data))

    def _build_read_graph(self, follow_data: bool) -> Graph:
        """Link each name to those that its functions read and, with `follow_data`, its inputs."""
        graph: dict[str, set[str]] = defaultdict(set)
        for name, bindings in self.document.bindings_by_name.items():
            for binding in bindings:
                graph[name] |= binding.deferred_reads
                if follow_data:
                    graph[name] |= binding.immediate_reads
        return graph

    @cached_property
    def _name_bits(self) -> dict[str, BitSet]:
        return {name: 1 << index for index, name in enumerate(self.side_effect_reachable_names)}

    @cached_property
    def _reachable_names(self) -> dict[str, BitSet]:
        reversed_graph = defaultdict(list)
        for name, read_names in self._build_read_graph(follow_data=True).items():
            for read_name in read_names:
                reversed_graph[read_name].append(name)
        return propagate_bit_sets(self._name_bits, reversed_graph)

    def imports_optional_module(self, statement: Statement) -> bool:
        """Return whether `statement` imports a helper module or an optional library."""
        for module in statement.imported_modules:
            if module.partition(".")[0] not in self._guaranteed_packages:
                return True
        return False

    def _binds_immutable_value(self, statement: Statement) -> bool:
        """Return whether no call can change the value: a function, a library or a constant."""
        match statement.node:
            case ast.Assign(_, ast.Constant() | ast.UnaryOp(_, ast.Constant()) | ast.Lambda()):
                return True
            case ast.FunctionDef(args=arguments):
                return not (statement.has_side_effects or arguments.defaults)
        return statement.is_import and not self.imports_optional_module(statement)

"""Backward slicing: selecting the statements that a task needs, so that scratch code is not run."""

import builtins
import heapq
import re
import sys
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from enum import IntEnum
from functools import lru_cache

from autograder.submission.bit_sets import BitSet, iterate_set_bits_descending, select_bits_below
from autograder.submission.dataflow import EXTERNAL_STATE, DataFlowAnalysis
from autograder.submission.documents import Document
from autograder.submission.names import ANY_NAME, DEFINITION_NODES
from autograder.submission.statements import Statement

# Every grader has these.
GUARANTEED_PACKAGES = frozenset({*sys.stdlib_module_names, "torch", "numpy"})
# Up to this size, a document gets every query, which takes quadratic time in the worst case.
# Skipping queries can, rarely, select other scratch statements, and overrides store their hashes.
MAX_EXHAUSTIVE_STATEMENTS = 500


class SliceDepth(IntEnum):
    """Which statements count as writing a name. Each depth includes the one before."""

    # Those that visibly bind or mutate it, except scratch code that shadows a function.
    PLAIN = 0
    # Every binding, and those that pass it to a call or call a function that writes it.
    CALLS = 1
    # Those from which it is reachable at all, under any other name.
    ALIASES = 2


@dataclass(frozen=True)
class SnapshotPosition:
    """The state of a document before position `end`, with `task` bound by `definition`."""

    end: int
    task: str = ""
    definition: Statement | None = None
    # The index among the snapshots of `definition`. Unlike `end`, scratch code does not change it.
    index: int = 0


@lru_cache(maxsize=64)
def analyze_data_flow(document: Document) -> DataFlowAnalysis:
    return DataFlowAnalysis(document, GUARANTEED_PACKAGES)


def select_statements(
    document: Document,
    required_names: Iterable[str],
    depth: SliceDepth,
    snapshot: SnapshotPosition | None = None,
) -> list[Statement]:
    """Return, in file order, the statements that give `required_names` their values.

    The values are those at `snapshot`, or else at the end of `document`.
    """
    snapshot = snapshot or SnapshotPosition(len(document.statements))
    statements = _BackwardSlicer(document, depth, snapshot).compute_statements(required_names)
    if depth is SliceDepth.PLAIN:
        statements += _list_definitions_before_star_imports(statements)
    return statements


class _BackwardSlicer:
    """A worklist search. A query asks for the statements that write a name before a position."""

    def __init__(self, document: Document, depth: SliceDepth, snapshot: SnapshotPosition) -> None:
        self._document = document
        self._analysis = analyze_data_flow(document)
        self._depth = depth
        self._snapshot = snapshot
        self._is_exhaustive = len(document.statements) <= MAX_EXHAUSTIVE_STATEMENTS
        self._pending_queries: list[tuple[str, int]] = []
        self._seen_queries: set[tuple[str, int]] = set()
        self._selected: BitSet = 0
        self._selected_by_name: dict[str, BitSet] = defaultdict(int)
        self._visited_by_query_position: dict[int, BitSet] = defaultdict(int)
        # A max-heap of the selected statements whose reachable names have not been queried yet.
        self._negated_effect_positions: list[int] = []
        # These names have been queried at `_covered_position` or later.
        self._covered_names: BitSet = 0
        self._covered_position = 0

    def compute_statements(self, required_names: Iterable[str]) -> list[Statement]:
        self._add_queries([ANY_NAME, *required_names], self._snapshot.end)
        while self._pending_queries or self._negated_effect_positions:
            if not self._pending_queries:
                self._query_reachable_names(-heapq.heappop(self._negated_effect_positions))
                continue
            query = self._pending_queries.pop()
            if query not in self._seen_queries:
                self._seen_queries.add(query)
                self._resolve_query(*query)
        positions = sorted(iterate_set_bits_descending(self._selected))
        return [self._document.statements[position] for position in positions]

    def _add_queries(self, names: Iterable[str], position: int) -> None:
        for name in names:
            self._pending_queries.append((name, position))

    def _add_indexed_queries(self, name_indices: BitSet, position: int) -> None:
        for index in iterate_set_bits_descending(name_indices):
            self._pending_queries.append(
                (self._analysis.side_effect_reachable_names[index], position)
            )

    def _resolve_query(self, name: str, query_position: int) -> None:
        writers = self._find_preceding_writers(name, query_position)
        if not writers:
            return
        # Go back as far as a statement that overwrites the name, or that an earlier query passed.
        stops = writers & (self._analysis.find_overwriters(name) | self._selected_by_name[name])
        if stops:
            writers ^= select_bits_below(writers, stops.bit_length() - 1)
        self._selected_by_name[name] |= writers
        unvisited = writers & ~self._visited_by_query_position[query_position]
        if not self._is_exhaustive:
            self._visited_by_query_position[query_position] |= writers
        for position in iterate_set_bits_descending(unvisited):
            # A function reads its globals when it is called, not when it is defined.
            for read_name in self._document.statements[position].deferred_reads:
                self._pending_queries.append((read_name, query_position))
                self._pending_queries.append((read_name, self._snapshot.end))
            if not self._selected >> position & 1:
                self._select_statement(position)

    def _select_statement(self, position: int) -> None:
        self._selected |= 1 << position
        statement = self._document.statements[position]
        if self._depth is SliceDepth.PLAIN:
            self._add_queries(statement.immediate_reads, position)
            return
        if not statement.has_side_effects:
            self._add_queries(statement.immediate_reads, position)
        elif self._is_exhaustive:
            self._add_indexed_queries(self._analysis.find_reachable_names(statement), position)
        else:
            heapq.heappush(self._negated_effect_positions, -position)
        if statement.has_dynamic_access:
            self._add_queries(re.findall(r"\w+", statement.source), self._snapshot.end)
            self._add_queries(self._analysis.immutable_names, self._snapshot.end)
        if self._analysis.imports_optional_module(statement):
            self._add_queries([EXTERNAL_STATE], self._snapshot.end)

    def _query_reachable_names(self, position: int) -> None:
        """Query all that the statement at `position` may read.

        A query at a later position already covers a name, unless the name is rebound in between.
        Skipping those keeps the number of queries linear for a chain of cells.
        """
        if position > self._covered_position:
            self._covered_names = 0
        self._covered_position = position
        covered_names = self._covered_names & ~self._analysis.names_bound_from_position[position]
        reachable_names = self._analysis.find_reachable_names(self._document.statements[position])
        self._add_indexed_queries(reachable_names & ~covered_names, position)
        self._covered_names |= reachable_names

    def _find_writers(self, name: str) -> BitSet:
        if self._depth is SliceDepth.PLAIN:
            return self._analysis.find_visible_writers(name)
        if self._depth is SliceDepth.CALLS:
            return self._analysis.find_call_writers(name)
        return self._analysis.find_alias_writers(name)

    def _find_preceding_writers(self, name: str, position: int) -> BitSet:
        writers = self._find_writers(name)
        if name == self._snapshot.task and self._snapshot.definition:
            # No later binding may replace the definition that is being evaluated.
            definition_position = self._document.positions[self._snapshot.definition]
            bindings = self._analysis.to_bit_set(self._document.bindings_by_name.get(name, []))
            later_bindings = bindings >> definition_position << definition_position
            writers = writers & ~later_bindings | 1 << definition_position
        preceding_writers = select_bits_below(writers, position)
        if not preceding_writers and position == self._snapshot.end and self._is_bound_later(name):
            return writers
        return preceding_writers

    def _is_bound_later(self, name: str) -> bool:
        """Return whether only a cell below the snapshot binds `name`. Cells run in any order."""
        if name not in self._document.bindings_by_name or hasattr(builtins, name):
            return False
        if self._depth is SliceDepth.PLAIN:
            return True
        return not select_bits_below(self._find_writers(ANY_NAME), self._snapshot.end)


def _list_definitions_before_star_imports(statements: list[Statement]) -> list[Statement]:
    """List the definitions to repeat, so that a later `from torch import *` replaces no answer."""
    last_star_index = 0
    for index, statement in enumerate(statements):
        if ANY_NAME in statement.imported_names:
            last_star_index = index
    if not last_star_index:
        return []
    rebound_names: set[str] = set()
    for statement in statements[last_star_index:]:
        rebound_names |= statement.bound_names
    last_bindings = {}
    for statement in statements[:last_star_index]:
        for name in statement.bound_names - rebound_names:
            last_bindings[name] = statement
    return [
        binding for binding in last_bindings.values() if isinstance(binding.node, DEFINITION_NODES)
    ]

"""Listing the candidate programs for each task of a unit, the likeliest first.

The checks decide between candidates, so their order changes no score. It selects the failure to
explain, and the candidates to drop past `MAX_CANDIDATES`.
"""

import difflib
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import PurePosixPath

from autograder.common.text import format_list, format_single_line
from autograder.curriculum.units import Task, Unit
from autograder.submission import signatures
from autograder.submission.attempts import (
    MAX_CANDIDATES,
    TaskAttempt,
    is_unit_document,
    is_unmodified_stub,
)
from autograder.submission.candidates import (
    CandidateProgram,
    ProgramSlice,
    build_candidate,
    compute_slice,
    find_imported_modules,
    find_referenced_members,
    summarize_syntax_errors,
)
from autograder.submission.data_files import select_data_files
from autograder.submission.documents import Document, DocumentIndex
from autograder.submission.files import SkippedFile, is_archive
from autograder.submission.slicing import SliceDepth, SnapshotPosition
from autograder.submission.statements import Statement
from autograder.submission.unevaluated import find_required_commented_cells


@dataclass(eq=False)
class CandidateDefinition:
    """A statement that may bind a task's name to the answer."""

    document: Document
    statement: Statement
    is_intended: bool
    accepts_arguments: bool
    # The positions of the check cells at which this definition was in effect.
    check_positions: list[int]
    is_last_in_document: bool

    @property
    def position(self) -> int:
        return self.document.positions[self.statement]


class AttemptFinder:
    """Finds the attempts at `unit` in `documents`. `all_units` are all that they may belong to."""

    def __init__(
        self,
        index: DocumentIndex,
        documents: Sequence[Document],
        unit: Unit,
        all_units: Sequence[Unit],
    ) -> None:
        self._index = index
        self._unit = unit
        self._all_units = all_units
        self.documents = sorted(documents, key=self._rank_document, reverse=True)
        self.unit_documents = [
            document for document in self.documents if is_unit_document(document, unit)
        ]

    def find_attempt(self, task: Task) -> TaskAttempt:
        definitions = []
        for document in self.documents:
            definitions += self._list_definitions(task, document)
        definitions.sort(key=_rank_definition, reverse=True)
        generated = list(islice(self._generate_candidates(task, definitions), MAX_CANDIDATES + 1))
        attempt = TaskAttempt()
        for candidate, unread_files in generated[:MAX_CANDIDATES]:
            attempt.candidates.append(candidate)
            if candidate.is_intended:
                attempt.unread_files += unread_files
        for dropped_candidate, _ in generated[MAX_CANDIDATES:]:
            attempt.is_truncated = dropped_candidate.is_intended
        attempt.candidates.sort(
            key=lambda candidate: (not candidate.is_intended, candidate.is_script)
        )
        if not attempt.is_started:
            self._explain_missing_answer(task, attempt)
        return attempt

    def _rank_document(self, document: Document) -> tuple[object, ...]:
        path = PurePosixPath(document.path)
        started_count = 0
        for task in self._unit.tasks:
            definitions = document.list_function_definitions(task.name)
            if not all(is_unmodified_stub(definition, task) for definition in definitions):
                started_count += 1
        return (
            is_unit_document(document, self._unit),
            # An archive beside loose files is an earlier submission.
            not any(map(is_archive, path.parts)),
            started_count,
            path.stem == self._unit.name,
            # Lengths are compared first, so that "v10" ranks above "v9".
            [(len(part), part) for part in path.parts],
        )

    def _list_definitions(self, task: Task, document: Document) -> list[CandidateDefinition]:
        """List those that a check cell tested and then the others, each from last to first."""
        is_unit_file = document in self.unit_documents
        functions = set(document.list_function_definitions(task.name))
        implementations = []
        other_bindings = []
        for statement in document.bindings_by_name.get(task.name, []):
            is_imported = is_unit_file and task.name in statement.imported_names
            if statement in functions:
                if not statement.is_stub:
                    implementations.append(statement)
            elif is_imported or task.name in statement.overwritten_names:
                # An import, or `softmax = make_softmax()`, may be the answer too.
                other_bindings.append(statement)
        statements = implementations[::-1] + other_bindings[::-1]
        if not statements:
            return []
        check_positions = self._group_check_positions(task, document, statements)
        definitions = []
        for statement in statements:
            accepts_arguments = signatures.accepts_task_arguments(statement.node, task)
            if statement not in functions:
                is_intended = is_unit_file and not functions
            elif is_unmodified_stub(statement, task):
                # Starter code is tried all the same, since the repair may be in a line outside it.
                is_intended = False
            else:
                is_intended = is_unit_file or (
                    accepts_arguments and self._is_misplaced_answer(task, document, statement)
                )
            definitions.append(
                CandidateDefinition(
                    document,
                    statement,
                    is_intended,
                    accepts_arguments,
                    check_positions.get(document.positions[statement], []),
                    is_last_in_document=statement in implementations[-1:],
                )
            )
        return sorted(definitions, key=lambda definition: not definition.check_positions)

    def _group_check_positions(
        self, task: Task, document: Document, definitions: Sequence[Statement]
    ) -> dict[int, list[int]]:
        """Return the positions of the check cells for `task`, by that of the last definition."""
        other_task_names: set[str] = set()
        for unit in self._all_units:
            other_task_names.update(other_task.name for other_task in unit.tasks)
        other_task_names.discard(task.name)
        definition_positions = sorted(map(document.positions.__getitem__, definitions))
        groups: dict[int, list[int]] = {}
        for position, statement in enumerate(document.statements):
            if (
                statement.check_call_task_name
                and statement.check_call_task_name not in other_task_names
            ):
                preceding_count = bisect_right(definition_positions, position)
                if preceding_count:
                    groups.setdefault(definition_positions[preceding_count - 1], []).append(
                        position
                    )
        return groups

    def _is_misplaced_answer(self, task: Task, document: Document, statement: Statement) -> bool:
        """Return whether a definition outside the unit's own file is meant as an answer."""
        if task.is_module and signatures.is_hand_written_layer(statement.node):
            return False
        # A `cross_entropy` that the tasks of unit 7 call is their helper, not an answer to unit 6.
        for unit in self._all_units:
            if unit.name == task.unit:
                continue
            for other_task in unit.tasks:
                for definition in document.list_function_definitions(other_task.name):
                    if task.name in definition.read_names:
                        return False
        return not self.unit_documents or signatures.has_stub_parameter_names(statement.node, task)

    def _generate_candidates(
        self, task: Task, definitions: Sequence[CandidateDefinition]
    ) -> Iterator[tuple[CandidateProgram, list[SkippedFile]]]:
        """Yield each distinct candidate, with the files that it needs and lacks."""
        seen_slices: list[ProgramSlice] = []
        for definition in definitions:
            # A function with the wrong signature is run only to report that.
            is_best = definition.is_intended and definition is definitions[0]
            if not (definition.accepts_arguments or is_best):
                continue
            for snapshot in _list_snapshot_positions(task, definition):
                for depth in (SliceDepth.PLAIN, SliceDepth.ALIASES):
                    program_slice = compute_slice(self._index, definition.document, snapshot, depth)
                    if any(map(program_slice.is_equivalent_to, seen_slices)):
                        continue
                    seen_slices.append(program_slice)
                    candidate = build_candidate(program_slice, self._unit, snapshot)
                    candidate.is_intended = definition.is_intended
                    candidate.imports = self._find_imported_tasks(program_slice, task)
                    candidate.remark = _describe_chosen_definition(task, definition, definitions)
                    candidate.optional_statements = self._list_optional_statements(
                        program_slice, snapshot, definition.is_intended
                    )
                    unread_files = self._attach_data_files(candidate, program_slice)
                    unread_files += find_required_commented_cells(program_slice, task)
                    yield candidate, unread_files

    def _attach_data_files(
        self, candidate: CandidateProgram, program_slice: ProgramSlice
    ) -> list[SkippedFile]:
        """Give `candidate` the data files that it names, and return those that it cannot have."""
        assert candidate.program
        indexes = [index.data_files for index in self._index.search_path]
        if all(index.is_empty for index in indexes):
            return []
        sources = [statement.source for statement in candidate.program.list_all_statements()]
        code = "\n".join([*sources, *candidate.program.files.values()])
        selection = select_data_files(
            code, program_slice.main.document.path, indexes, self._unit.data
        )
        candidate.program.data_files = selection.contents
        candidate.files += selection.submitted_paths
        return selection.unread_files

    def _find_imported_tasks(self, program_slice: ProgramSlice, task: Task) -> dict[str, list[str]]:
        """Return, by task, the units' files that it is taken from, even if they are missing.

        A function with a task's name in any other file is a helper.
        """
        documents = {"": program_slice.main.document}
        for module, helper in program_slice.helpers.items():
            documents[module] = helper.document
        missing_modules = find_imported_modules(program_slice.all_statements) - documents.keys()
        modules_by_task: dict[str, list[str]] = {}
        for unit in self._all_units:
            modules = [name for name in missing_modules if name.rpartition(".")[2] == unit.name]
            for module, document in documents.items():
                # `CandidateProgram.calls` covers the main module for the task's own unit.
                if (module or unit.name != task.unit) and is_unit_document(document, unit):
                    modules.append(module)
            if not modules:
                continue
            used_names = find_referenced_members(program_slice.all_statements) - {task.name}
            for other_task in unit.tasks:
                if other_task.name not in used_names:
                    continue
                for module in sorted(modules):
                    if module in missing_modules or documents[module].has_definition(
                        other_task.name
                    ):
                        modules_by_task.setdefault(other_task.name, []).append(module)
        return modules_by_task

    def _list_optional_statements(
        self, program_slice: ProgramSlice, snapshot: SnapshotPosition, is_intended: bool
    ) -> list[str]:
        if is_intended and not program_slice.is_script:
            return []
        statements = set(program_slice.all_statements)
        if is_intended:
            document = program_slice.main.document
            likely_slice = compute_slice(self._index, document, snapshot, SliceDepth.CALLS)
            statements.difference_update(likely_slice.all_statements)
        return sorted(f"{statement.origin}:{statement.line}" for statement in statements)

    def _explain_missing_answer(self, task: Task, attempt: TaskAttempt) -> None:
        """Record a syntax error in the task, or the location of its stub, or why it has none."""
        documents = self.unit_documents or self.documents
        regions = []
        stubs = []
        for document in documents:
            for region in reversed(document.syntax_errors):
                if task.name in region.binds:
                    regions.append(region)
            for definition in reversed(document.list_function_definitions(task.name)):
                if is_unmodified_stub(definition, task):
                    stubs.append(definition)
        if syntax_error := summarize_syntax_errors(regions):
            candidate = CandidateProgram(syntax_error.location, None, syntax_error)
            for document in documents:
                if regions[0] in document.syntax_errors:
                    candidate.files += document.files
            attempt.candidates.insert(0, candidate)
        elif stubs:
            attempt.location = stubs[0].location
        elif self.unit_documents:
            attempt.explanation = self._describe_missing_name(task, self.unit_documents[0])
        else:
            attempt.explanation = f"No file holds the tasks of {self._unit.name}."

    def _describe_missing_name(self, task: Task, document: Document) -> str:
        kind = "class" if task.is_class else "function"
        text = f"{format_single_line(document.path)} has no {kind} called {task.name}."
        other_names = document.bindings_by_name.keys() - {
            other_task.name for other_task in self._unit.tasks
        }
        for name in difflib.get_close_matches(task.name, sorted(other_names), n=1, cutoff=0.8):
            text += f" It has {name}: is that name misspelt?"
        return text


def _rank_definition(definition: CandidateDefinition) -> tuple[bool, bool, bool]:
    is_current = definition.is_last_in_document or bool(definition.check_positions)
    return definition.is_intended, definition.accepts_arguments, is_current


def _list_snapshot_positions(task: Task, definition: CandidateDefinition) -> list[SnapshotPosition]:
    """List its first and last check cell and the end of the file. Without checks, add its own."""
    document_end = len(definition.document.statements)
    if definition.check_positions:
        ends = [definition.check_positions[0], definition.check_positions[-1], document_end]
    else:
        ends = [document_end, definition.position + 1]
    return [
        SnapshotPosition(end, task.name, definition.statement, index)
        for index, end in enumerate(dict.fromkeys(ends))
    ]


def _describe_chosen_definition(
    task: Task, chosen: CandidateDefinition, definitions: Sequence[CandidateDefinition]
) -> str:
    """Name `chosen` and the definitions that the student may have expected to count instead."""
    alternatives = list(definitions[: definitions.index(chosen)])
    for definition in definitions:
        if definition.document is chosen.document and definition.position > chosen.position:
            alternatives.append(definition)
    locations = []
    for alternative in alternatives:
        statement = alternative.statement
        if (
            alternative.is_intended
            and statement.normalized_dump != chosen.statement.normalized_dump
        ):
            locations.append(format_single_line(statement.location))
    if chosen.is_intended and not locations:
        return ""
    chosen_location = format_single_line(chosen.statement.location)
    text = f"The {task.name} that counts is the one at {chosen_location}"
    if locations:
        text += f", and not the one at {format_list(list(dict.fromkeys(locations)))}"
    return f"{text}."

"""A student's attempt at a task, and the evidence that a file is meant for a unit."""

import ast
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache
from pathlib import PurePosixPath

from autograder.common.storage import compute_hash
from autograder.curriculum.regions import render_stub
from autograder.curriculum.units import Task, Unit
from autograder.submission import names
from autograder.submission.candidates import CandidateProgram
from autograder.submission.documents import Document
from autograder.submission.files import SkippedFile
from autograder.submission.statements import Statement, format_location
from autograder.worker.messages import SourceStatement

MAX_CANDIDATES = 8


@dataclass
class TaskAttempt:
    # The likeliest first.
    candidates: list[CandidateProgram] = field(default_factory=list)
    # For a task that is not started: the location of its stub, or else why there is none.
    location: str = ""
    explanation: str = ""
    # In a kernel: the task may be written, but its cell has not run.
    not_run: bool = False
    # Whether there were more than `MAX_CANDIDATES` candidates.
    is_truncated: bool = False
    # Files, or parts of files, that were not read and that may contain the task or its data.
    unread_files: list[SkippedFile] = field(default_factory=list)
    # For a question: the answer. `location` is then its file.
    written_answer: str = ""

    @property
    def is_started(self) -> bool:
        if self.written_answer:
            return True
        return any(candidate.is_intended for candidate in self.candidates)

    def is_defined_within(self, statements: Sequence[SourceStatement]) -> bool:
        """Return whether a caller's `statements` include the only version of this task."""
        if len(self.candidates) != 1:
            return not self.candidates
        (candidate,) = self.candidates
        caller_sources = _find_sources_at(statements, candidate.location)
        # Two submissions can have different code at one location.
        task_sources = set()
        if candidate.program:
            task_sources = _find_sources_at(candidate.program.statements, candidate.location)
        return bool(caller_sources & (task_sources or caller_sources))


def _find_sources_at(statements: Sequence[SourceStatement], location: str) -> set[str]:
    sources = set()
    for statement in statements:
        if format_location(statement.origin, statement.line) == location:
            sources.add(statement.source)
    return sources


UnitAttempts = dict[str, TaskAttempt]


def hash_attempts(attempts: UnitAttempts) -> str:
    """Return a hash that is equal for work with equal results, whatever else its files contain."""
    return compute_hash(attempts)


def is_named_after_unit(path: str, unit_name: str) -> bool:
    """Return whether the base name of `path` contains the unit's prefix (`ex02`) or its name."""
    prefix = unit_name.partition("_")[0]
    pattern = re.escape(prefix if prefix[-1:].isdigit() else unit_name) + r"(?!\d)"
    return bool(re.search(pattern, PurePosixPath(path).name, re.IGNORECASE))


def is_unit_document(document: Document, unit: Unit) -> bool:
    """Return whether `document` is a copy of the unit's file, and not notes that share a name."""
    defined_count = 0
    for task in unit.tasks:
        if task.name in document.source.words and document.has_definition(task.name):
            defined_count += 1
    if 2 * defined_count > len(unit.tasks):
        return True
    return defined_count > 0 and is_named_after_unit(document.path, unit.name)


def is_unmodified_stub(statement: Statement, task: Task) -> bool:
    if statement.is_stub:
        return True
    starter_dump = _dump_starter_code(task)
    return bool(starter_dump) and statement.normalized_dump == starter_dump


@cache
def _dump_starter_code(task: Task) -> str:
    """Return the normalized dump of a stub that has code, such as a program to repair."""
    nodes = ast.parse(render_stub(task.source)).body
    if not nodes or names.is_stub(nodes[0]):
        return ""
    return names.dump_normalized_ast(nodes[0])

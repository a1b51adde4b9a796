"""The code that was graded: as text for an instructor to read, and as hashes."""

import re
from collections.abc import Iterable, Mapping
from itertools import chain

from autograder.common.storage import compute_hash
from autograder.common.text import escape_unprintable, format_single_line
from autograder.grading.jobs import UnitGrade
from autograder.results import TaskResult
from autograder.submission.candidates import SETUP_ORIGIN, CandidateProgram
from autograder.submission.fingerprints import compute_ast_fingerprints
from autograder.submission.statements import format_location
from autograder.worker.messages import SourceStatement

MAX_SUSPECT_STATEMENTS = 30
# The indentation of a line of code is kept.
COMMENT_OR_WHITESPACE = re.compile(r"\s*#.*|\s*\n(?=\s*\n)|(?<=\S)[ \t]+")


def format_statements(statements: Iterable[SourceStatement]) -> str:
    return escape_unprintable("\n\n\n".join(statement.source for statement in statements))


def build_task_listings(candidates: Mapping[str, CandidateProgram]) -> dict[str, str]:
    """Return each task's definition, with the statements it needs that no earlier task shows."""
    shown_statements = set()
    listings = {}
    for task_name, candidate in candidates.items():
        if candidate.program:
            statements = []
            for statement in candidate.program.statements:
                is_new = (statement.statement_id, statement.source) not in shown_statements
                if statement.origin != SETUP_ORIGIN and (is_new or task_name in statement.binds):
                    statements.append(statement)
                    shown_statements.add((statement.statement_id, statement.source))
            listings[task_name] = format_statements(statements)
        elif candidate.syntax_error:
            listings[task_name] = escape_unprintable(candidate.syntax_error.source.strip())
    return listings


def build_helper_listings(candidates: Iterable[CandidateProgram]) -> dict[str, str]:
    """Return the statements that `candidates` use of each helper module, in file order."""
    modules: dict[str, dict[tuple[int, str], SourceStatement]] = {}
    for candidate in candidates:
        if candidate.program is None:
            continue
        for name, statements in candidate.program.modules.items():
            used_statements = modules.setdefault(name, {})
            for statement in statements:
                used_statements[statement.line, statement.source] = statement
    listings = {}
    for name, used_statements in modules.items():
        listings[name] = format_statements(used_statements[key] for key in sorted(used_statements))
    return listings


def normalize_source(source: str) -> str:
    return COMMENT_OR_WHITESPACE.sub("", source)


def hash_candidate_code(candidate: CandidateProgram) -> str:
    """Hash the code, regardless of file names, the order of cells, comments and spacing.

    Overrides store this hash, so it must stay the same from release to release.
    """
    sources = [candidate.syntax_error.source] if candidate.syntax_error else []
    if candidate.program:
        for statement in candidate.program.list_all_statements():
            if statement.origin != SETUP_ORIGIN:
                sources.append(statement.source)
    return compute_hash(sorted(set(map(normalize_source, sources))))[:8]


def belongs_to_task(statement: SourceStatement, name: str, candidate: CandidateProgram) -> bool:
    """Return whether `statement` defines the task `name` or a helper, and is not given code."""
    if statement.origin == SETUP_ORIGIN or statement.is_import:
        return False
    return name in statement.binds or candidate.dependency_modules.keys().isdisjoint(
        statement.binds
    )


def hash_definitions(task_name: str, candidate: CandidateProgram) -> list[str]:
    """Hash each statement that defines the task or one of its helpers."""
    sources = [candidate.syntax_error.source] if candidate.syntax_error else []
    if candidate.program:
        for statement in chain(candidate.program.statements, *candidate.program.modules.values()):
            if belongs_to_task(statement, task_name, candidate):
                sources.append(statement.source)
    return sorted({compute_hash(normalize_source(source))[:8] for source in sources})


def contains_location(statement: SourceStatement, location: str) -> bool:
    line_numbers = range(statement.line, statement.line + statement.source.count("\n") + 1)
    return any(format_location(statement.origin, line) == location for line in line_numbers)


def list_failure_related_code(
    result: TaskResult, candidate: CandidateProgram
) -> list[tuple[str, str]]:
    """List the statement that failed, the task's definition and its helpers, with locations."""
    region = candidate.syntax_error
    if region and result.location == region.location:
        return [
            format_location_and_source(region.origin, region.first_line, region.source.rstrip())
        ]
    all_statements = candidate.program.list_all_statements() if candidate.program else []
    failing, defining, helping = [], [], []
    for statement in {item.statement_id: item for item in all_statements}.values():
        if contains_location(statement, result.location):
            failing.append(statement)
        elif result.task in statement.binds:
            defining.append(statement)
        elif belongs_to_task(statement, result.task, candidate):
            helping.append(statement)
    statements = [*failing, *defining, *helping][:MAX_SUSPECT_STATEMENTS]
    return [format_location_and_source(item.origin, item.line, item.source) for item in statements]


def format_location_and_source(origin: str, line: int, source: str) -> tuple[str, str]:
    return format_single_line(format_location(origin, line)), escape_unprintable(source)


def add_code_listings(grade: UnitGrade, candidates: Mapping[str, CandidateProgram]) -> None:
    """Fill in the fields of `grade` that describe the code of `candidates`, which are by task."""
    grade.code = build_task_listings(candidates)
    grade.helpers = build_helper_listings(candidates.values())
    for task_name, code in grade.code.items():
        grade.fingerprints[task_name] = compute_ast_fingerprints(code)
    for task_name, candidate in candidates.items():
        grade.code_hashes[task_name] = hash_candidate_code(candidate)
        grade.definition_hashes[task_name] = hash_definitions(task_name, candidate)
    for result in grade.tasks:
        if result.status == "failed" and result.task in candidates:
            grade.suspect_code[result.task] = list_failure_related_code(
                result, candidates[result.task]
            )

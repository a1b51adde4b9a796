"""The reference answers as programs, and their substitution for a student's dependencies."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cache

from autograder.curriculum.percent import join_cells
from autograder.curriculum.units import Unit
from autograder.submission.candidates import CandidateProgram, substitute_references
from autograder.submission.files import SubmissionFiles
from autograder.submission.parsing import ParsedSubmission
from autograder.worker.messages import Program


@cache
def parse_reference(unit: Unit, task_name: str) -> CandidateProgram:
    source = join_cells(list(unit.cells)).encode()
    files = SubmissionFiles({f"reference/{unit.path.name}": source})
    return ParsedSubmission(files, [unit]).find_attempts(unit)[task_name].candidates[0]


def build_retry_candidates(
    candidates: Sequence[CandidateProgram], references: Mapping[str, Program]
) -> list[CandidateProgram]:
    """Return each intended candidate that uses one of `references`, with those substituted."""
    retry_candidates = []
    for candidate in candidates:
        if not candidate.is_intended or references.keys().isdisjoint(candidate.dependency_modules):
            continue
        if candidate.program:
            retry_candidates.append(substitute_references(candidate, references))
        else:
            # The function is in a kernel, whose executor binds the dependencies in its namespace.
            program = Program([], dependencies=dict(references))
            retry_candidates.append(replace(candidate, program=program))
    return retry_candidates

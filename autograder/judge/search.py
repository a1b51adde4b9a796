"""The search through a task's candidate programs for one that passes."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace

from msgspec import structs

from autograder.assertions import mistakes
from autograder.judge.model import CandidateFailure
from autograder.submission.attempts import TaskAttempt
from autograder.submission.candidates import CandidateProgram

# Fifty copies of an infinite loop must not cost fifty timeouts.
MAX_TIMEOUT_COUNT = 2

# Returns the passing candidate of each task that a candidate calls and does not already contain.
type ResolveDependencies = Callable[[CandidateProgram], dict[str, CandidateProgram]]


class CandidateSearch:
    """`current` has passed every check that it has met. It is None once all have failed."""

    def __init__(self, attempt: TaskAttempt, resolve_dependencies: ResolveDependencies) -> None:
        self.attempt = attempt
        self.current: CandidateProgram | None = None
        self.failures: list[CandidateFailure] = []
        # What the checks have noted about `current`.
        self.notes: list[str] = []
        # The ids of the statements that an intended candidate needed, and that timed out.
        self.timed_out_statements: set[str] = set()
        # Whether some candidates were left untried.
        self.is_truncated = attempt.is_truncated
        self._remaining_candidates = generate_candidates(attempt, resolve_dependencies)

    def advance(self) -> CandidateProgram | None:
        """Make the next candidate the current one, and return it."""
        self.notes.clear()
        if self.failures and self.failures[-1].is_internal_error:
            self.current = None
            return None
        self.current = next(self._remaining_candidates, None)
        mistake_ids = [failure.mistake_id for failure in self.failures]
        if self.current and mistake_ids.count(mistakes.TIME_LIMIT.id) >= MAX_TIMEOUT_COUNT:
            self.current = None
            tried_locations = {failure.candidate.location for failure in self.failures}
            for candidate in self.attempt.candidates:
                if candidate.is_intended and candidate.location not in tried_locations:
                    self.is_truncated = True
        return self.current

    def select_reported_failure(self) -> CandidateFailure:
        """Return the failure of the first definition, with as much of its file as is useful."""
        first = self.failures[0]
        if first.is_hidden:
            return first
        for failure in self.failures:
            candidate = failure.candidate
            if not candidate.is_script or candidate.snapshot_id != first.candidate.snapshot_id:
                continue
            if failure.is_hidden or failure.mistake_id in mistakes.LIMITS:
                continue
            # More of the file may also bring in a scratch cell that raises.
            if not failure.details.raised or first.mistake_id == "undefined-name":
                return failure
        return first

    def select_reported_candidate(self) -> CandidateProgram | None:
        if self.current is None and self.failures and self.attempt.is_started:
            return self.select_reported_failure().candidate
        return self.current


def generate_candidates(
    attempt: TaskAttempt, resolve_dependencies: ResolveDependencies
) -> Iterator[CandidateProgram]:
    """Yield each candidate with the passing versions of the tasks that it calls, and then alone."""
    for candidate in attempt.candidates:
        tried_dependencies: list[dict[str, CandidateProgram]] = [{}]
        # The passing version of a dependency changes if it fails on hidden inputs.
        while (dependencies := resolve_dependencies(candidate)) not in tried_dependencies:
            tried_dependencies.append(dependencies)
            yield add_dependencies(candidate, dependencies)
        yield candidate


def add_dependencies(
    candidate: CandidateProgram, dependencies: Mapping[str, CandidateProgram]
) -> CandidateProgram:
    """Return a copy of `candidate` that calls the implementations in `dependencies`.

    A statement stays optional only if none of the programs requires it.
    """
    assert candidate.program
    programs = {}
    for task_name, dependency in dependencies.items():
        if dependency.program:
            programs[task_name] = dependency.program
    optional_ids: set[str] = set()
    required_ids: set[str] = set()
    for member in (candidate, *dependencies.values()):
        optional_ids.update(member.optional_statements)
        required_ids |= list_statement_ids(member).difference(member.optional_statements)
    return replace(
        candidate,
        program=structs.replace(candidate.program, dependencies=programs),
        optional_statements=sorted(optional_ids - required_ids),
    )


def list_statement_ids(candidate: CandidateProgram) -> set[str]:
    if candidate.program is None:
        return set()
    return {statement.statement_id for statement in candidate.program.list_all_statements()}

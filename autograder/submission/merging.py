"""Combining a student's submissions: each task comes from the newest one that has started it."""

import copy
from collections.abc import Sequence
from dataclasses import replace

from autograder.common.storage import compute_hash
from autograder.curriculum.units import Task, Unit
from autograder.submission.attempt_finder import AttemptFinder
from autograder.submission.attempts import TaskAttempt, UnitAttempts
from autograder.submission.candidates import CandidateProgram
from autograder.submission.documents import Document
from autograder.submission.files import SkippedFile, SubmissionFiles
from autograder.submission.parsing import ParsedSubmission
from autograder.submission.statements import Statement


class MergedSubmissions:
    """`submissions` are newest first. `assigned_units` are those of `units` that are graded."""

    def __init__(
        self,
        submissions: Sequence[SubmissionFiles],
        units: Sequence[Unit],
        assigned_units: Sequence[Unit],
    ) -> None:
        self._files = list(submissions) or [SubmissionFiles()]
        self._units = units
        self._assigned_units = assigned_units
        self._submissions = [ParsedSubmission(files, units) for files in self._files]
        self._search_path = [submission.document_index for submission in self._submissions]
        for document_index in self._search_path:
            document_index.search_path = self._search_path
        self._attempts: dict[tuple[int, str], UnitAttempts] = {}
        self._attempts_with_original_helpers: dict[tuple[int, str], UnitAttempts] = {}
        self._merged_attempts: dict[Unit, UnitAttempts] = {}
        self._used_indices = {0}

    def merge_attempts(self, unit: Unit) -> UnitAttempts:
        """Return the attempt that counts for each task and question of `unit`."""
        if unit not in self._merged_attempts:
            self._merged_attempts[unit] = {
                task.name: self._merge_task(unit, task) for task in unit.graded_tasks
            }
        return self._merged_attempts[unit]

    def list_notes(self) -> list[str]:
        """List the remarks about the files of the submissions in use."""
        notes = []
        for index in sorted(self._used_indices):
            notes += self._submissions[index].notes
        return list(dict.fromkeys(notes))

    def list_unused_files(self) -> list[str]:
        """List the code and data files of the newest submission that no task uses."""
        newest = self._submissions[0]
        paths = set(newest.data_paths)
        for source in newest.document_index.sources.values():
            paths.add(source.submitted_path)
        attempts_by_unit = {unit: self.merge_attempts(unit) for unit in self._assigned_units}
        return sorted(paths.difference(newest.list_used_files(attempts_by_unit)))

    def _get_attempts(self, index: int, unit: Unit) -> UnitAttempts:
        if (index, unit.name) not in self._attempts:
            self._attempts[index, unit.name] = self._submissions[index].find_attempts(unit)
        return self._attempts[index, unit.name]

    def _merge_task(self, unit: Unit, task: Task) -> TaskAttempt:
        indices = range(len(self._submissions))
        attempts = [self._get_attempts(index, unit)[task.name] for index in indices]
        ranks = list(map(_rank_attempt, attempts))
        index = ranks.index(max(ranks))
        attempt = attempts[index]
        self._used_indices.add(index)
        candidates = attempt.candidates
        unread_files: list[SkippedFile] = []
        if attempt.is_started and not task.is_question and len(attempts) > 1:
            appended = self._find_resubmitted_function_attempt(index, unit, task)
            unread_files += appended.unread_files
            candidates = _drop_duplicates(
                [
                    *(candidate for candidate in appended.candidates if candidate.is_intended),
                    *candidates,
                    *self._find_candidates_with_original_helpers(index, unit, task),
                ]
            )
        if attempt.is_started:
            indices = indices[: index + 1]
        for other_index in indices:
            unread_files += self._list_unread_files(other_index, unit, task)
        unread_files = list(dict.fromkeys(unread_files))
        return replace(attempt, candidates=candidates, unread_files=unread_files)

    def _list_unread_files(self, index: int, unit: Unit, task: Task) -> list[SkippedFile]:
        """List the files of one submission that may contain an answer to `task`, or its data."""
        attempt = self._get_attempts(index, unit)[task.name]
        files = attempt.unread_files
        if not any(self._contains_unit_work(index, assigned) for assigned in self._assigned_units):
            files = [*files, *self._submissions[index].list_misplaced_files()]
        # A PDF or similar file may be the work only until the code itself is submitted.
        is_replaced = any(
            self._contains_unit_work(newer_index, unit) for newer_index in range(index)
        )
        if is_replaced and not task.is_question:
            return [file for file in files if file.serious]
        return files

    def _contains_unit_work(self, index: int, unit: Unit) -> bool:
        """Return whether one submission has an answer or a stub of `unit`."""
        attempts = self._get_attempts(index, unit).values()
        return any(attempt.is_started or attempt.location for attempt in attempts)

    def _find_resubmitted_function_attempt(self, index: int, unit: Unit, task: Task) -> TaskAttempt:
        """Treat a function that was resubmitted alone as appended to its earlier file."""
        submission = self._submissions[index]
        for document in submission.find_documents(unit):
            if document.has_definition(task.name):
                break
        else:
            return TaskAttempt()
        if all(document.has_definition(other_task.name) for other_task in unit.tasks):
            return TaskAttempt()
        statements = list(document.statements)
        for older_submission in self._submissions[index + 1 :]:
            for older_document in older_submission.find_documents(unit)[:1]:
                statements[:0] = _copy_unreplaced_statements(older_document.statements, statements)
        if len(statements) == len(document.statements):
            return TaskAttempt()
        combined = Document(document.source, statements, document.syntax_errors, document.files)
        finder = AttemptFinder(submission.document_index, [combined], unit, self._units)
        return finder.find_attempt(task)

    def _find_candidates_with_original_helpers(
        self, index: int, unit: Unit, task: Task
    ) -> list[CandidateProgram]:
        """Prefer the submission's own modules, since a newer one with the name may be unrelated."""
        if index == 0:
            return []
        key = (index, unit.name)
        if key not in self._attempts_with_original_helpers:
            submission = ParsedSubmission(self._files[index], self._units)
            submission.document_index.search_path += self._search_path
            self._attempts_with_original_helpers[key] = submission.find_attempts(unit)
        return self._attempts_with_original_helpers[key][task.name].candidates


def _rank_attempt(attempt: TaskAttempt) -> tuple[bool, bool]:
    """Rank an answer first, and then a stub."""
    return attempt.is_started, attempt.is_started or bool(attempt.location)


def _copy_unreplaced_statements(
    older_statements: Sequence[Statement], newer_statements: Sequence[Statement]
) -> list[Statement]:
    redefined_names: set[str] = set()
    for statement in newer_statements:
        redefined_names |= statement.defined_names
    copies = []
    for statement in older_statements:
        if redefined_names.isdisjoint(statement.defined_names):
            copies.append(copy.copy(statement))
    return copies


def _drop_duplicates(candidates: Sequence[CandidateProgram]) -> list[CandidateProgram]:
    candidates_by_hash: dict[str, CandidateProgram] = {}
    for candidate in candidates:
        key = compute_hash(candidate.program, candidate.syntax_error)
        candidates_by_hash.setdefault(key, candidate)
    return list(candidates_by_hash.values())

"""One submission: its attempts at each unit, and the unread files that may affect them."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import PurePosixPath

from autograder.common import paths
from autograder.common.text import format_single_line
from autograder.curriculum.units import Task, Unit
from autograder.submission.attempt_finder import AttemptFinder
from autograder.submission.attempts import (
    TaskAttempt,
    UnitAttempts,
    is_named_after_unit,
    is_unit_document,
)
from autograder.submission.decoding import CONFLICT_DESCRIPTION
from autograder.submission.documents import Document, DocumentIndex
from autograder.submission.file_names import get_base_name
from autograder.submission.files import (
    GENERATED_REASON,
    NOT_CODE_REASON,
    SkippedFile,
    SubmissionFiles,
    is_archive,
)
from autograder.submission.kit_files import exclude_kit_files
from autograder.submission.unevaluated import find_unevaluated_definition
from autograder.submission.written_answers import find_written_answer

MAX_NOTES = 20
# Images, data and backups cannot contain code that was meant to be graded.
MEDIA_OR_BACKUP_PATH = re.compile(
    r"(\.(png|jpe?g|gif|svg|heic|webp|bmp|tiff?|mp4|mov|csv|np[yz]|pth?|pkl|bak|pyc)|~)$",
    re.IGNORECASE,
)
# A document or a photograph, unlike a plot that the kit drew, may contain a written answer.
PROSE_PATH = re.compile(
    r"(?!(.*/)?pictures/).*\.(txt|md|rst|tex|rtf|pdf|docx?|odt|pages|html?|png|jpe?g|heic|webp)$",
    re.IGNORECASE,
)
SOLUTION_MARKER = re.compile(r"#.*BEGIN SOLUTION")
INDENTED_DEFINITION = re.compile(r"^[ \t]+(?:def|class) (\w+)\(", re.MULTILINE)


def find_defined_units(content: bytes, units: Sequence[Unit]) -> list[Unit]:
    """Return the units whose tasks a file appears to define, without parsing it."""
    defined_names = set(map(bytes.decode, re.findall(rb"(?:def|class) (\w+)", content)))
    return [unit for unit in units if defined_names & _get_task_names(unit)]


def describe_unread_file(file: SkippedFile) -> str:
    return f"{format_single_line(file.path)} was not read: {format_single_line(file.reason)}."


def _get_task_names(unit: Unit) -> set[str]:
    return {task.name for task in unit.tasks}


class ParsedSubmission:
    """`units` are all that the files may belong to, whether or not they are evaluated."""

    def __init__(self, files: SubmissionFiles, units: Sequence[Unit]) -> None:
        self.units = units
        student_files = exclude_kit_files(files)
        self._code_files = student_files.select_code_files()
        self.data_paths = sorted(student_files.contents.keys() - self._code_files.keys())
        # A data file is not read as work, so it too may be a document with an answer in it.
        self._skipped_files = student_files.skipped + [
            SkippedFile(path, NOT_CODE_REASON, serious=False) for path in self.data_paths
        ]
        self._reference_paths = []
        for path in sorted(files.contents.keys() - student_files.contents.keys()):
            if PurePosixPath(path).parent.name == paths.SOLUTIONS.name:
                self._reference_paths.append(path)
        self.document_index = DocumentIndex(student_files.contents, student_files.skipped)
        task_names = set[str]().union(*map(_get_task_names, units))
        self._documents = self.document_index.find_documents_mentioning(task_names)
        # These two are ordered sets that grow as units are parsed, and are reported in `notes`.
        self._ignored_solution_paths: dict[str, None] = {}
        self._relevant_unread_files: dict[SkippedFile, None] = {}

    @property
    def notes(self) -> list[str]:
        """Remarks about the files of the units that have been parsed so far."""
        notes = []
        if self._reference_paths:
            notes.append("The kit's own solutions/ came along with the work, and does not count.")
        serious_files = [file for file in self._list_unread_files() if file.serious]
        for file in dict.fromkeys([*serious_files, *self._relevant_unread_files]):
            notes.append(describe_unread_file(file))
        for document in self._documents:
            if document.source.has_conflict:
                path = format_single_line(document.path)
                notes.append(f"{path} {CONFLICT_DESCRIPTION}, so both sides were read.")
        for path in map(format_single_line, self._ignored_solution_paths):
            notes.append(f"{path} has the kit's solution markers, and does not count.")
        if len(notes) > MAX_NOTES:
            notes[MAX_NOTES:] = [f"{len(notes) - MAX_NOTES} more files were not read."]
        return notes

    def find_attempts(self, unit: Unit) -> UnitAttempts:
        """Return the attempt at each task and question of `unit`, by name."""
        finder = self._create_finder(unit)
        attempts = {task.name: finder.find_attempt(task) for task in unit.tasks}
        for question in unit.questions:
            attempts[question.name] = self._find_answer(question, unit, finder)
        is_unit_started = any(attempt.is_started for attempt in attempts.values())
        unit_files = []
        for file in self._list_unread_files():
            if self._may_contain_tasks(file, unit, is_unit_started):
                unit_files.append(file)
        if not (finder.unit_documents or is_unit_started):
            unit_files += self._list_files_with_nested_tasks(unit)
        self._relevant_unread_files |= dict.fromkeys(unit_files)
        for task in unit.graded_tasks:
            attempt = attempts[task.name]
            unread_files = unit_files + attempt.unread_files
            if task.is_question:
                unread_files += self._list_prose_files(unit)
            elif not (attempt.is_started or unread_files):
                unread_files += self._list_unevaluated_definitions(task, unit)
            attempt.unread_files = list(dict.fromkeys(unread_files))[:MAX_NOTES]
        return attempts

    def find_non_task_function_attempt(self, unit: Unit, name: str) -> TaskAttempt:
        """Return the attempt at a function that is no task, from any file that defines it."""
        task = Task(name, unit.name, 0, (), "")
        single_task_unit = replace(unit, tasks=(task,))
        documents = self.document_index.find_documents_mentioning([name])
        finder = AttemptFinder(self.document_index, documents, single_task_unit, [single_task_unit])
        return finder.find_attempt(task)

    def find_documents(self, unit: Unit) -> list[Document]:
        """Return the documents that define a task of `unit`, the likeliest first."""
        task_names = _get_task_names(unit)
        documents = self._create_finder(unit).documents
        return [document for document in documents if any(map(document.has_definition, task_names))]

    def list_unit_files(self, unit: Unit) -> list[str]:
        """List the student's copies of the unit's file, and the files that they run."""
        files = []
        for document in self._create_finder(unit).unit_documents:
            files += document.files
        return files

    def list_used_files(self, attempts_by_unit: Mapping[Unit, UnitAttempts]) -> list[str]:
        """List each unit's own files, and all that any candidate for its tasks uses."""
        used_files = set()
        for unit, attempts in attempts_by_unit.items():
            used_files.update(self.list_unit_files(unit))
            for attempt in attempts.values():
                if attempt.written_answer:
                    used_files.add(attempt.location)
                for candidate in attempt.candidates:
                    used_files.update(candidate.files)
        return sorted(used_files)

    def list_misplaced_files(self) -> list[SkippedFile]:
        """List what may have been meant as the work, in a submission that defines no task."""
        files = []
        for path in self._reference_paths:
            files.append(SkippedFile(path, "it is the kit's own solution", serious=False))
        for file in self._list_unread_files():
            # Data files are expected beside a helper module.
            is_plausible = not self._code_files or PROSE_PATH.match(file.path)
            if file.reason != GENERATED_REASON and is_plausible:
                files.append(file)
        for path, content in self._code_files.items():
            if other_units := find_defined_units(content, self.units):
                reason = f"it holds {other_units[0].name}, which is not in this assignment"
                files.append(SkippedFile(path, reason, serious=False))
            elif not content.strip() and get_base_name(path) != "__init__.py":
                files.append(SkippedFile(path, "it is empty", serious=False))
        return files[:MAX_NOTES]

    def _create_finder(self, unit: Unit) -> AttemptFinder:
        """Leave out the files with solution markers, if the student has started in another."""
        task_names = _get_task_names(unit)
        documents = [document for document in self._documents if task_names & document.source.words]
        unmarked_documents = [
            document for document in documents if not SOLUTION_MARKER.search(document.source.code)
        ]
        if 0 < len(unmarked_documents) < len(documents):
            finder = AttemptFinder(self.document_index, unmarked_documents, unit, self.units)
            attempts = map(finder.find_attempt, unit.tasks)
            if finder.unit_documents and any(attempt.is_started for attempt in attempts):
                for document in documents:
                    if document not in unmarked_documents and is_unit_document(document, unit):
                        self._ignored_solution_paths[document.path] = None
                return finder
        return AttemptFinder(self.document_index, documents, unit, self.units)

    def _find_answer(self, question: Task, unit: Unit, finder: AttemptFinder) -> TaskAttempt:
        answers_by_path = {}
        for source in self.document_index.sources.values():
            answer = find_written_answer(source, question, unit)
            if answer is not None:
                answers_by_path[source.submitted_path] = answer
        if finder.unit_documents and not answers_by_path:
            path = format_single_line(finder.unit_documents[0].path)
            return TaskAttempt(
                explanation=f"{path} no longer has the question, so no answer was found."
            )
        paths_by_answer = {answer: path for path, answer in answers_by_path.items() if answer}
        texts = list(paths_by_answer)
        if len(texts) > 1:
            texts = [f"In {path}:\n{answer}" for answer, path in paths_by_answer.items()]
        location = min(paths_by_answer.values(), default="")
        return TaskAttempt(location=location, written_answer="\n\n".join(texts))

    def _list_unread_files(self) -> list[SkippedFile]:
        return [*self._skipped_files, *self.document_index.unread_files]

    def _list_prose_files(self, unit: Unit) -> list[SkippedFile]:
        files = []
        for file in self._list_unread_files():
            if PROSE_PATH.match(file.path) and get_base_name(file.path) not in unit.data:
                files.append(file)
        return files

    def _list_files_with_nested_tasks(self, unit: Unit) -> list[SkippedFile]:
        reason = "its tasks are inside other functions or classes, and belong at the top level"
        task_names = _get_task_names(unit)
        files = []
        for document in self._documents:
            nested_names = task_names.intersection(
                INDENTED_DEFINITION.findall(document.source.code)
            )
            if 2 * len(nested_names) > len(task_names):
                files.append(SkippedFile(document.path, reason))
        return files

    def _list_unevaluated_definitions(self, task: Task, unit: Unit) -> list[SkippedFile]:
        documents = {document.path: document for document in self._documents}
        files = []
        for path, source in self.document_index.sources.items():
            if path in self._ignored_solution_paths:
                continue
            file = find_unevaluated_definition(source, documents.get(path), task, unit, self.units)
            if file:
                files.append(file)
        return files

    def _may_contain_tasks(self, file: SkippedFile, unit: Unit, is_unit_started: bool) -> bool:
        """Unread code may contain a unit's tasks. Other files may only if nothing else does."""
        if not file.serious:
            is_generated = file.reason == GENERATED_REASON
            if is_unit_started or is_generated or MEDIA_OR_BACKUP_PATH.search(file.path):
                return False
        content = self._code_files.get(file.path, b"")
        if is_named_after_unit(file.path, unit.name) or find_defined_units(content, [unit]):
            return True
        is_for_other_unit = any(is_named_after_unit(file.path, other.name) for other in self.units)
        if file.serious:
            return not is_for_other_unit or is_archive(file.path)
        return not (is_for_other_unit or self._documents)

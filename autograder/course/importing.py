"""Importing submissions: from a class's download, one student's files, or nbgrader's exchange."""

import time
from collections.abc import Iterable, Sequence
from functools import partial
from pathlib import Path

from msgspec.structs import replace

from autograder.common.errors import KitError
from autograder.common.text import escape_unprintable, format_list, format_single_line
from autograder.course.archives import SubmissionArchive, store_submission
from autograder.course.collected import read_collected_timestamp
from autograder.course.directory import Course
from autograder.course.settings import Assignment
from autograder.lms.downloads import DownloadedSubmission, open_download
from autograder.lms.metadata import SubmissionMetadata
from autograder.lms.persons import Person
from autograder.submission.files import SkippedFile, SubmissionFiles, read_directory
from autograder.submission.kit_files import exclude_kit_files
from autograder.submission.parsing import find_defined_units


def import_collected(
    course: Course, assignment_name: str, existing: Sequence[SubmissionArchive]
) -> list[SubmissionArchive]:
    """Archive what nbgrader has collected, since it overwrites that on a resubmission."""
    submitted_directory = course.root / "submitted"
    submissions = []
    for path in sorted(submitted_directory.iterdir()) if submitted_directory.is_dir() else []:
        student_id = path.name
        timestamp = read_collected_timestamp(course, assignment_name, student_id)
        if timestamp is None:
            continue
        if student_id != escape_unprintable(student_id):
            raise KitError(
                f"Rename the directory {format_single_line(student_id)} in {submitted_directory}."
            )
        person = Person(student_id, format_single_line(student_id))
        metadata = SubmissionMetadata(person, timestamp=timestamp or None, is_collected=True)
        submissions.append(
            DownloadedSubmission(metadata, partial(read_directory, path / assignment_name))
        )
    return _store_all(course, assignment_name, submissions, existing)


def import_download(
    course: Course, assignment: Assignment, path: Path, existing: Sequence[SubmissionArchive]
) -> tuple[list[SubmissionArchive], list[SkippedFile]]:
    """Archive a class's submissions. Return their archives, and the files of no student."""
    if path.resolve() == course.root / "submitted":
        return [], []
    _reject_enclosing_directory(course, path)
    with open_download(path, assignment.name, course.assignments) as download:
        _reject_other_assignment(course, assignment, download.submissions)
        archives = _store_all(course, assignment.name, download.submissions, existing)
    unassigned_files = [
        SkippedFile(format_single_line(file.path), format_single_line(file.reason), file.serious)
        for file in download.unassigned_files
    ]
    return archives, unassigned_files


def import_student_files(
    course: Course,
    assignment: Assignment,
    path: Path,
    person: Person,
    existing: Sequence[SubmissionArchive],
) -> list[SubmissionArchive]:
    """Archive a file, an archive or a directory as one submission of `person`."""
    _reject_enclosing_directory(course, path)
    files = SubmissionFiles()
    files.add_path("" if path.is_dir() else path.name, path.resolve())
    submissions = [DownloadedSubmission(SubmissionMetadata(person), lambda: files)]
    _reject_other_assignment(course, assignment, submissions)
    if not files.contents and not any(file.serious for file in files.skipped):
        raise KitError(f"Nothing was imported: {path} holds no module or notebook.")
    return _store_all(course, assignment.name, submissions, existing)


def _store_all(
    course: Course,
    assignment_name: str,
    submissions: Iterable[DownloadedSubmission],
    existing: Sequence[SubmissionArchive],
) -> list[SubmissionArchive]:
    """Return the archive of each submission, whether it is new or not."""
    archives_by_person: dict[str, list[SubmissionArchive]] = {}
    for archive in existing:
        archives_by_person.setdefault(archive.metadata.person.id, []).append(archive)
    directory = course.originals_directory / assignment_name
    import_time_ns = time.time_ns()
    archives = []
    for submission in submissions:
        metadata = replace(submission.metadata, import_time_ns=import_time_ns)
        earlier = archives_by_person.get(metadata.person.id, [])
        archives.append(store_submission(directory, metadata, submission.read_files(), earlier))
    return archives


def _reject_enclosing_directory(course: Course, path: Path) -> None:
    if course.root.is_relative_to(path.resolve()):
        raise KitError(f"The course is inside {path}. Keep the submissions in their own directory.")


def _reject_other_assignment(
    course: Course, assignment: Assignment, submissions: Sequence[DownloadedSubmission]
) -> None:
    """Reject a download in which most submissions are about units outside `assignment`."""
    assigned_names = {unit.name for unit in assignment.units}
    other_names: set[str] = set()
    match_count = mismatch_count = 0
    for submission in submissions:
        unit_names: set[str] = set()
        for data in exclude_kit_files(submission.read_files()).select_code_files().values():
            unit_names.update(unit.name for unit in find_defined_units(data, course.units))
        if unit_names & assigned_names:
            match_count += 1
        elif unit_names:
            mismatch_count += 1
        other_names |= unit_names - assigned_names
        if 2 * match_count >= len(submissions):
            return
    if mismatch_count > match_count:
        raise KitError(
            f"Nothing was imported: these files hold work on {format_list(sorted(other_names))}, "
            f"and {'hardly any' if match_count else 'none'} on {assignment.name}. Check the "
            "download. For a new assignment, add --assignment NAME --units UNITS."
        )

"""Reading a class's directory or bulk download as a list of submissions."""

from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from autograder.common.errors import KitError
from autograder.common.text import format_list, format_single_line
from autograder.lms.adapters import list_adapters
from autograder.lms.entries import DiskEntry, DownloadEntry, open_root_entry
from autograder.lms.grouping import (
    NBGRADER_DIRECTORY,
    FileGroup,
    Grouping,
    detect_labels,
    group_by_directory,
    group_by_label,
    has_top_level_code,
    is_workspace,
)
from autograder.lms.metadata import SubmissionMetadata
from autograder.lms.persons import Person, assign_student_ids
from autograder.submission.files import (
    MAX_DIRECTORY_DEPTH,
    SkippedFile,
    SubmissionFiles,
    is_ignored_path,
)


@dataclass(frozen=True)
class DownloadedSubmission:
    """`read_files` works only while the download is open."""

    metadata: SubmissionMetadata
    read_files: Callable[[], SubmissionFiles]


@dataclass(frozen=True)
class Download:
    # Sorted by student id.
    submissions: list[DownloadedSubmission]
    # The files that belong to no student.
    unassigned_files: list[SkippedFile]


@contextmanager
def open_download(
    path: Path, assignment: str, all_assignments: Collection[str] = ()
) -> Iterator[Download]:
    """Find every submission in `path`, leaving out the directories of other assignments."""
    with open_root_entry(path) as root:
        grouping = _group_entries(root, assignment, all_assignments)
        if not grouping.groups:
            raise KitError(_format_empty_download_error(path, grouping.unassigned_files))
        persons = assign_student_ids({submitter for submitter, _ in grouping.groups})
        submissions = []
        for (submitter, timestamp), group in grouping.groups.items():
            metadata = _build_metadata(persons[submitter], timestamp, group)
            submissions.append(DownloadedSubmission(metadata, group.read_files))
        submissions.sort(key=lambda each: (each.metadata.person.id, each.metadata.timestamp or ""))
        yield Download(submissions, grouping.unassigned_files)


def _build_metadata(person: Person, timestamp: str | None, group: FileGroup) -> SubmissionMetadata:
    labels = group.labels
    return SubmissionMetadata(
        replace(person, name=format_single_line(person.name)),
        is_marked_late=any(label.is_marked_late for label in labels),
        timestamp=timestamp,
        attachments={
            label.attachment_id: label.path for label in labels if label.attachment_id is not None
        },
        is_ambiguous=any(label.is_ambiguous for label in labels),
        file_time=group.get_file_time(),
    )


def _group_entries(
    root: DownloadEntry, assignment: str, all_assignments: Collection[str]
) -> Grouping:
    grouping = Grouping()
    entries = _list_candidate_entries(root, grouping)
    while (wrapper := _find_only_directory(entries)) and _is_wrapper(wrapper, root, assignment):
        for entry in entries:
            if entry is not wrapper:
                grouping.skip_entry(entry, "beside the class's directory", serious=False)
        root = wrapper
        grouping.path_prefix += root.name + "/"
        entries = _list_candidate_entries(root, grouping)
    if labels := detect_labels(entries):
        group_by_label(entries, labels, grouping)
    else:
        group_by_directory(root, entries, assignment, all_assignments, grouping)
    return grouping


def _has_lms_marker(name: str) -> bool:
    adapters = (adapter for adapter in list_adapters() if adapter.has_name_marker)
    return any(adapter.parse_file_names([name]) for adapter in adapters)


def _list_candidate_entries(directory: DownloadEntry, grouping: Grouping) -> list[DownloadEntry]:
    """Return the children that could be a student's, and record the others as skipped."""
    entries = []
    for entry in directory.children:
        # A student with a single name is often enrolled with "." as the first name.
        is_hidden_student = not entry.name.startswith("._") and _has_lms_marker(entry.name)
        if is_ignored_path(entry.name) and not is_hidden_student:
            grouping.skip_entry(entry, "made by an editor or a tool", serious=False)
        elif entry.is_link:
            grouping.skip_entry(entry, "a symbolic link, which is never followed")
        else:
            entries.append(entry)
    return entries


def _find_only_directory(entries: list[DownloadEntry]) -> DownloadEntry | None:
    """Return the only directory among entries whose other members contain no code."""
    relevant = [entry for entry in entries if entry.is_directory or entry.contains_code]
    if len(relevant) == 1 and relevant[0].is_directory:
        return relevant[0]
    return None


def _is_wrapper(
    directory: DownloadEntry, root: DownloadEntry, assignment: str, depth: int = 0
) -> bool:
    """Return whether the only directory contains the class, rather than being its only student."""
    if _has_lms_marker(directory.name) or depth > MAX_DIRECTORY_DEPTH:
        return False
    children = directory.visible_children
    if directory.name == NBGRADER_DIRECTORY or detect_labels(children):
        return True
    if is_workspace(directory) or directory.find_child(assignment):
        return False
    inner_directory = _find_only_directory(children)
    if inner_directory and _is_wrapper(inner_directory, root, assignment, depth + 1):
        return True
    student_count = sum(
        (child.is_directory or child.is_archive) and child.contains_code for child in children
    )
    if not isinstance(root, DiskEntry):
        is_named_like_zip = directory.name == root.name and not has_top_level_code(directory)
        return student_count > (0 if is_named_like_zip else 1)
    if student_count > 1 and not has_top_level_code(directory):
        raise KitError(
            f"{root.path} holds only {directory.name!r}, which could be one student or a class. "
            "If it is a class, give that directory. If it is one student, move their work into "
            f"a subdirectory of it named {assignment!r}."
        )
    return False


def _format_empty_download_error(path: Path, unassigned_files: list[SkippedFile]) -> str:
    titles = format_list([adapter.title for adapter in list_adapters()], max_count=10)
    message = (
        f"No students were found in {path}. Expected a bulk download ({titles} are supported), or "
        "a directory or zip with one subdirectory or zip for each student, such as class/ada/ and "
        "class/ben/."
    )
    for file in [file for file in unassigned_files if file.serious][:3]:
        message += f" Left out {file.path!r}: {file.reason}."
    return message

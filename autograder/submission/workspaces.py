"""Reading a learner's workspace. An archive there is an earlier submission, and is not opened."""

import os
import re
from collections import deque
from collections.abc import Collection, Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path

from autograder.common import paths
from autograder.submission.file_names import find_quoted_file_names
from autograder.submission.files import (
    CODE_SUFFIXES,
    EXERCISES,
    SubmissionFiles,
    is_ignored_path,
    may_be_data_file,
    read_directory,
)

IMPORTED_NAME = re.compile(
    rb"""(?:\bimport|%aimport|\bfrom|%run(?: -i)?|exec\(open\(\\?['"])[ ./]*(\w+)"""
)
MAX_MODULE_FILE_NAME_LENGTH = 200
# `watch` searches for data files on every save, so the search must not grow with a data set.
MAX_SEARCHED_DIRECTORIES = 200
MAX_ENTRIES_PER_DIRECTORY = 200


def read_workspace(directory: Path, typed_paths: bool = True) -> SubmissionFiles:
    """Return the files in `directory`, and those beside exercises/ that its code uses.

    With `typed_paths`, a path is as the learner would type it from the working directory.
    """
    directory = directory.resolve()
    files = read_directory(directory, open_archives=False)
    prefix = ""
    if typed_paths and directory.parent == Path.cwd() and directory != paths.SOLUTIONS:
        prefix = f"{directory.name}/"
        files.contents = {prefix + path: data for path, data in files.contents.items()}
    if directory.name == EXERCISES:
        _add_imported_siblings(files, directory.parent)
    _add_outside_data_files(files, directory, prefix)
    return files


def list_sibling_files(directory: Path) -> list[Path]:
    """List the code files beside exercises/, which a unit could import."""
    directory = directory.resolve()
    if directory.name != EXERCISES:
        return []
    return [path for path in directory.parent.iterdir() if path.suffix in CODE_SUFFIXES]


def _add_imported_siblings(files: SubmissionFiles, root: Path) -> None:
    """Add only the modules in `root` that the code imports, since the rest may be anything."""
    seen_names = {EXERCISES, paths.PACKAGE.name, paths.SOLUTIONS.name}
    while new_names := _find_imported_names(files) - seen_names:
        seen_names |= new_names
        for name in sorted(new_names):
            for suffix in ("", *CODE_SUFFIXES):
                path = name + suffix
                is_new = len(path) < MAX_MODULE_FILE_NAME_LENGTH and path not in files.contents
                if is_new and (root / path).exists():
                    files.add_path(path, root / path)


def _find_imported_names(files: SubmissionFiles) -> set[str]:
    names: set[str] = set()
    for content in files.select_code_files().values():
        names.update(map(bytes.decode, IMPORTED_NAME.findall(content)))
    return names


def _add_outside_data_files(files: SubmissionFiles, directory: Path, prefix: str) -> None:
    """Add the named data files that lie beside exercises/, or behind a link in the workspace."""
    root = directory.parent if directory.name == EXERCISES else directory
    names: set[str] = set()
    for content in files.select_code_files().values():
        names.update(filter(may_be_data_file, find_quoted_file_names(content)))
    for disk_path in _find_files_by_name(root, names):
        if not disk_path.is_relative_to(directory):
            path = disk_path.relative_to(root).as_posix()
        elif disk_path.is_symlink():
            path = prefix + disk_path.relative_to(directory).as_posix()
        else:
            continue
        target = disk_path.resolve()
        if path not in files.contents and target.is_relative_to(root):
            files.add_path(path, target)


def _find_files_by_name(root: Path, names: Collection[str]) -> Iterator[Path]:
    """Yield the files below `root` that have one of `names`, by a bounded breadth-first search."""
    pending_directories = deque([root])
    for _ in range(MAX_SEARCHED_DIRECTORIES):
        if not (pending_directories and names):
            return
        directory = pending_directories.popleft()
        with suppress(OSError), os.scandir(directory) as scanner:
            entries = list(islice(scanner, MAX_ENTRIES_PER_DIRECTORY))
            present_names = set(names)
            if len(entries) < MAX_ENTRIES_PER_DIRECTORY:
                present_names &= {entry.name for entry in entries}
            for name in sorted(present_names):
                # Unlike `Path.is_file` in Python 3.13, this accepts a name that is too long.
                if os.path.isfile(os.path.join(directory, name)):  # noqa: PTH113, PTH118
                    yield directory / name
            subdirectories = [
                entry.path for entry in entries if entry.is_dir(follow_symlinks=False)
            ]
            for subdirectory in map(Path, sorted(subdirectories)):
                if not is_ignored_path(subdirectory.relative_to(root).as_posix()):
                    pending_directories.append(subdirectory)

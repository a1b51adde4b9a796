"""Selecting the submitted data files that a program's string literals name."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from pathlib import PurePosixPath

from autograder.submission.file_names import get_base_name, normalize_file_name
from autograder.submission.files import (
    MAX_PROGRAM_DATA_BYTES,
    NOT_CODE_REASON,
    PROGRAM_DATA_LIMIT_REASON,
    SkippedFile,
    is_archive,
    is_code_file,
    may_be_data_file,
)

QUOTED_TEXT = re.compile(r"""["']([^"'\n]{1,1000})(?=["'])""")
# The computed part of `f"{name}.csv"`, `"%s.csv"` or `name + ".csv"`.
COMPUTED_STEM = re.compile(r"\{.*\}|%\w|^(?=\.\w+$)")
NOT_KEPT_REASON = "the task's code names this data file, but it was not kept with the submission"


@dataclass
class ProgramDataFiles:
    """The data files of one program."""

    # By the path that the program sees, relative to its working directory.
    contents: dict[str, bytes] = field(default_factory=dict)
    # The paths of the same files in their submission.
    submitted_paths: list[str] = field(default_factory=list)
    # Files that the program names and that were submitted, but that it does not get.
    unread_files: list[SkippedFile] = field(default_factory=list)


class DataFileIndex:
    """The data files of one submission, both kept and skipped, by normalized name."""

    def __init__(self, contents: Mapping[str, bytes], skipped: Sequence[SkippedFile]) -> None:
        self.contents = contents
        self.kept_paths: dict[str, list[str]] = {}
        self.skipped_files: dict[str, list[SkippedFile]] = {}
        for path in sorted(filter(may_be_data_file, contents)):
            self.kept_paths.setdefault(normalize_file_name(path), []).append(path)
        for file in skipped:
            if is_code_file(file.path):
                continue
            reason = NOT_KEPT_REASON if file.reason == NOT_CODE_REASON else file.reason
            # It is serious for a program that names it.
            file = SkippedFile(file.path, reason, serious=True)
            # An archive is unpacked on import, so a program that names it cannot open it.
            for name in (file.path, *filter(is_archive, file.path.split("/")[:-1])):
                self.skipped_files.setdefault(normalize_file_name(name), []).append(file)

    @property
    def is_empty(self) -> bool:
        return not (self.kept_paths or self.skipped_files)

    def match_names(self, literal: str) -> list[str]:
        """Return the normalized names that the path in the string `literal` can refer to."""
        name = normalize_file_name(literal)
        pattern = COMPUTED_STEM.sub("*", name)
        if "*" not in pattern or not PurePosixPath(pattern).suffix:
            return [name]
        known_names = sorted({*self.kept_paths, *self.skipped_files})
        return [known for known in known_names if fnmatchcase(known, pattern)]


def select_data_files(
    code: str, code_path: str, indexes: Sequence[DataFileIndex], provided_paths: Collection[str]
) -> ProgramDataFiles:
    """Return the data files that `code` names, each from the first of `indexes` that kept it.

    A submitted copy of one of `provided_paths`, which are a unit's own data, is never selected.
    """
    selection = ProgramDataFiles()
    provided_names = {get_base_name(path).casefold() for path in provided_paths}
    for text in dict.fromkeys(QUOTED_TEXT.findall(code)):
        literal = re.sub(r"\\+", "/", text)
        if get_base_name(literal).casefold() in provided_names or is_code_file(literal):
            continue
        resolved_names = set(provided_names) - {normalize_file_name(literal)}
        for index in indexes:
            for name in index.match_names(literal):
                if name in resolved_names:
                    continue
                selection.unread_files += index.skipped_files.get(name, [])
                if name in index.kept_paths:
                    resolved_names.add(name)
                    for path in _select_best_paths(index.kept_paths[name], literal, code_path):
                        program_path = _get_program_path(path, literal, code_path)
                        _add_file(selection, path, program_path, index.contents[path])
    return selection


def _select_best_paths(paths: Sequence[str], literal: str, code_path: str) -> list[str]:
    """Return those of `paths` that agree best with `literal`, and then are nearest to the code."""
    literal_tail = "/" + literal.lstrip("./")
    ranks = {}
    for path in paths:
        has_same_tail = f"/{path}".endswith(literal_tail)
        has_same_name = get_base_name(path) == get_base_name(literal)
        shared_depth = len(_find_common_directory(path, code_path).parts)
        ranks[path] = (has_same_tail, has_same_name, shared_depth)
    best_rank = max(ranks.values())
    return sorted((path for path in paths if ranks[path] == best_rank), key=len)


def _find_common_directory(path: str, other_path: str) -> PurePosixPath:
    other_parents = set(PurePosixPath(other_path).parents)
    for parent in PurePosixPath(path).parents:
        if parent in other_parents:
            return parent
    return PurePosixPath()


def _get_program_path(path: str, literal: str, code_path: str) -> str:
    """Return `path` from the directory that it shares with the code, named as in `literal`."""
    relative_path = PurePosixPath(path).relative_to(_find_common_directory(path, code_path))
    if normalize_file_name(literal) == normalize_file_name(path):
        relative_path = relative_path.with_name(get_base_name(literal))
    return str(relative_path)


def _add_file(selection: ProgramDataFiles, path: str, program_path: str, content: bytes) -> None:
    if program_path in selection.contents:
        return
    if sum(map(len, selection.contents.values())) + len(content) > MAX_PROGRAM_DATA_BYTES:
        selection.unread_files.append(SkippedFile(path, PROGRAM_DATA_LIMIT_REASON))
    else:
        selection.contents[program_path] = content
        selection.submitted_paths.append(path)

"""Collecting one student's code and data files from directories and archives, within limits."""

import re
import stat
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath

from autograder.common import paths
from autograder.common.limits import MB
from autograder.common.text import escape_unprintable, truncate_text
from autograder.submission.archives import (
    ARCHIVE_ERRORS,
    ArchiveMember,
    UnsupportedArchiveError,
    is_path_traversal,
    open_archive_members,
)
from autograder.submission.file_names import (
    find_quoted_file_names,
    get_base_name,
    normalize_file_name,
)

MAX_FILE_BYTES = 50 * MB
MAX_TOTAL_BYTES = 200 * MB
MAX_UNPACKED_BYTES = 4096 * MB
MAX_FILES = 5000
MAX_LISTED_FILES = 200
MAX_PATH_LENGTH = 1000
MAX_DIRECTORY_DEPTH = 20
MAX_ARCHIVE_DEPTH = 3
# A program's data files are sent to the worker in one request, together with its code.
MAX_PROGRAM_DATA_BYTES = 6 * MB
MAX_TOTAL_DATA_BYTES = 24 * MB
MAX_DATA_FILES = 200

EXERCISES = "exercises"
# nbgrader's exchange adds these two files to a submission.
TIMESTAMP_FILE = "timestamp.txt"
SUBMISSION_SECRET_FILE = "submission_secret.txt"
# The kit and nbgrader put these in a student's directory.
PROVIDED_FILES = {TIMESTAMP_FILE, SUBMISSION_SECRET_FILE, paths.NAMES.name, "requirements.txt"}
CODE_SUFFIXES = (".py", ".ipynb")
# Canvas renames a second work.tar.gz to work.tar-1.gz.
ARCHIVE = re.compile(r"\.(zip|rar|7z|t[gx]z|tbz2?|tar([-( ][^./]*)?(\.\w{1,3})?)$", re.IGNORECASE)
# Browsers and editors give code files such names. The file is code if it defines a function.
RENAMED_CODE_PATH = re.compile(
    r"((^|/)[^./]*|\.txt|\.json|\.(py|ipynb)[-( _][^./]*)$", re.IGNORECASE
)
FUNCTION_DEFINITION = re.compile(rb"def \w+\(")
IGNORED_PATH = re.compile(
    r"(^|/)(\.(?!\.?(/|$))[^/]*|__MACOSX|__pycache__|node_modules|extra_units|(site|dist)-packages"
    r"|lib(64)?/python[\d.]+t?"
    r"|[^/]*env\d*/(bin|conda-meta|etc|[Ii]nclude|[Ll]ib|lib64|Library|Scripts|share))(?=/|$)"
)
ICLOUD_PLACEHOLDER = re.compile(r"(.*/|)\.([^/]+)\.icloud")

# These two are stored in submission archives and compared later, so their text must not change.
GENERATED_REASON = "made by an editor or a tool"
NOT_CODE_REASON = "not a .py or .ipynb file"
PROGRAM_DATA_LIMIT_REASON = (
    f"past the limit of {MAX_PROGRAM_DATA_BYTES // MB} MB of data files for one task"
)


@dataclass(frozen=True)
class SkippedFile:
    """A file that was not read. `serious` says whether it may contain an answer."""

    path: str
    reason: str
    serious: bool = True


def is_ignored_path(path: str) -> bool:
    """Return whether an editor, an archiver or an installer created `path`."""
    return bool(IGNORED_PATH.search(path[:MAX_PATH_LENGTH]))


def is_code_file(path: str) -> bool:
    return path.lower().endswith(CODE_SUFFIXES)


def is_archive(path: str) -> bool:
    return bool(ARCHIVE.search(path[-MAX_PATH_LENGTH:]))


def is_module_or_notebook(path: str, content: bytes) -> bool:
    """Return whether a file is a module or a notebook, possibly under another suffix."""
    if is_code_file(path):
        return True
    return bool(RENAMED_CODE_PATH.search(path) and FUNCTION_DEFINITION.search(content))


def may_be_data_file(path: str) -> bool:
    """Return whether a file with this path is kept when the student's code names it."""
    is_provided = get_base_name(path).casefold() in PROVIDED_FILES
    return not (is_provided or is_code_file(path) or is_archive(path))


@dataclass
class SubmissionFiles:
    """`contents` has the code files, and the data files that they name, by relative path."""

    contents: dict[str, bytes] = field(default_factory=dict)
    skipped: list[SkippedFile] = field(default_factory=list)
    open_archives: bool = True

    def __post_init__(self) -> None:
        # These are not fields, so they are neither compared nor sent to a grader process.
        self._code_byte_count = 0
        self._unpacked_byte_count = 0
        self._data_sizes: list[int] = []
        self._skipped_suffixes: set[str] = set()
        self._quoted_names: set[str] = set()
        # By normalized name, the files that no code has named so far, with their sequence numbers.
        self._deferred_members: dict[str, list[tuple[int, ArchiveMember]]] = {}
        self._deferred_count = 0

    def select_code_files(self) -> dict[str, bytes]:
        return {
            path: data for path, data in self.contents.items() if is_module_or_notebook(path, data)
        }

    def add(self, member: ArchiveMember) -> None:
        """Add one file, or the files in it if it is an archive. It is opened only if necessary."""
        self._add_member(member, archive_depth=0)
        self._read_named_data_files()

    def add_path(self, path: str, disk_path: Path) -> None:
        """Add the file or the whole directory at `disk_path`, under the relative name `path`."""
        self._add_disk_entry(path, disk_path)
        self._read_named_data_files()

    def _add_disk_entry(self, path: str, disk_path: Path) -> None:
        try:
            status = disk_path.lstat()
            is_link = stat.S_ISLNK(status.st_mode)
            if stat.S_ISDIR(status.st_mode):
                self._add_directory(path, disk_path)
            elif stat.S_ISREG(status.st_mode) or is_link:
                member = ArchiveMember(path, status.st_size, lambda: disk_path.open("rb"), is_link)
                self._add_member(member, archive_depth=0)
            else:
                self._skip_file(path, "not a regular file", is_code_file(path))
        except OSError as error:
            self._skip_file(path, f"cannot be read ({error.strerror})", serious=True)

    def _add_directory(self, path: str, directory: Path) -> None:
        if is_ignored_path(path):
            self._skip_file(path, GENERATED_REASON, serious=False)
        elif path.count("/") >= MAX_DIRECTORY_DEPTH:
            self._skip_file(path, f"more than {MAX_DIRECTORY_DEPTH} directories deep", serious=True)
        else:
            for child in sorted(directory.iterdir()):
                self._add_disk_entry(str(PurePosixPath(path, child.name)), child)

    def _add_member(self, member: ArchiveMember, archive_depth: int) -> None:
        path = escape_unprintable(member.path)
        member = member._replace(path=path)
        should_unpack = is_archive(path) and self.open_archives
        serious = is_code_file(path) or should_unpack
        if placeholder := ICLOUD_PLACEHOLDER.fullmatch(path):
            real_path = placeholder[1] + placeholder[2]
            reason = "only iCloud's placeholder for it is here"
            self._skip_file(real_path, reason, is_code_file(real_path))
        elif ignored := IGNORED_PATH.search(path[:MAX_PATH_LENGTH]):
            self._skip_file(path[: ignored.end()], GENERATED_REASON, serious=False)
        elif reason := self._find_rejection_reason(member, should_unpack, archive_depth):
            self._skip_file(path, reason, serious)
        elif not (serious or RENAMED_CODE_PATH.search(path)):
            self._defer_data_file(member)
        else:
            try:
                self._count_unpacked_bytes(member.size)
                if should_unpack:
                    self._unpack_archive(member, archive_depth + 1)
                else:
                    self._read_code_file(member)
            except ARCHIVE_ERRORS as error:
                self._skip_file(path, _describe_read_error(error), serious)

    def _find_rejection_reason(
        self, member: ArchiveMember, should_unpack: bool, archive_depth: int
    ) -> str:
        """Return why `member` must not be read, or an empty string."""
        if len(member.path) > MAX_PATH_LENGTH:
            return f"its name is longer than the limit of {MAX_PATH_LENGTH:,} characters"
        if is_path_traversal(member.path):
            return "its path leads outside the submission"
        if member.is_link:
            return "a symbolic link, which is never followed"
        if should_unpack and archive_depth >= MAX_ARCHIVE_DEPTH:
            return "an archive inside too many others"
        if should_unpack:
            return ""
        if member.size > MAX_FILE_BYTES:
            return f"larger than the limit of {MAX_FILE_BYTES // MB} MB a file"
        code_file_count = len(self.contents) - len(self._data_sizes)
        if self._code_byte_count + member.size > MAX_TOTAL_BYTES or code_file_count >= MAX_FILES:
            return f"past the limit of {MAX_FILES:,} files or {MAX_TOTAL_BYTES // MB} MB"
        if member.path in self.contents:
            return "a second file with the same path"
        return ""

    def _count_unpacked_bytes(self, size: int) -> None:
        if self._unpacked_byte_count + size > MAX_UNPACKED_BYTES:
            gigabytes = MAX_UNPACKED_BYTES // MB // 1024
            raise UnsupportedArchiveError(f"past the limit of {gigabytes} GB unpacked")
        self._unpacked_byte_count += size

    def _unpack_archive(self, archive: ArchiveMember, archive_depth: int) -> None:
        # The members of this archive can be read only while it is open.
        outer_members = self._deferred_members
        self._deferred_members = {}
        try:
            with (
                archive.open() as stream,
                open_archive_members(stream, self._count_unpacked_bytes) as members,
            ):
                for member in members:
                    path = str(PurePosixPath(f"{archive.path}/{member.path}"))
                    self._add_member(member._replace(path=path), archive_depth)
                self._read_named_data_files()
        finally:
            self._deferred_members = outer_members

    def _read_code_file(self, member: ArchiveMember) -> None:
        content = _read_member(member)
        if not is_module_or_notebook(member.path, content):
            self._defer_data_file(member)
            return
        self.contents[member.path] = content
        self._code_byte_count += len(content)
        self._quoted_names.update(map(normalize_file_name, find_quoted_file_names(content)))

    def _defer_data_file(self, member: ArchiveMember) -> None:
        """List `member` as skipped until some code names it."""
        self._skip_file(member.path, NOT_CODE_REASON, serious=False)
        self._deferred_count += 1
        namesakes = self._deferred_members.setdefault(normalize_file_name(member.path), [])
        namesakes.append((self._deferred_count, member))

    def _read_named_data_files(self) -> None:
        members: dict[int, ArchiveMember] = {}
        for name in self._deferred_members.keys() & self._quoted_names:
            members.update(self._deferred_members.pop(name))
        # Use the archive's order, because seeking backwards in a tar restarts its decompression.
        for number in sorted(members)[:MAX_FILES]:
            member = members[number]
            if may_be_data_file(member.path) and member.path not in self.contents:
                self._read_data_file(member)

    def _read_data_file(self, member: ArchiveMember) -> None:
        deferred_entry = SkippedFile(member.path, NOT_CODE_REASON, serious=False)
        if deferred_entry in self.skipped:
            self.skipped.remove(deferred_entry)
        total_size = sum(self._data_sizes) + member.size
        if member.size > MAX_PROGRAM_DATA_BYTES:
            reason = PROGRAM_DATA_LIMIT_REASON
        elif total_size > MAX_TOTAL_DATA_BYTES or len(self._data_sizes) >= MAX_DATA_FILES:
            megabytes = MAX_TOTAL_DATA_BYTES // MB
            reason = f"past the limit of {MAX_DATA_FILES} data files or {megabytes} MB of them"
        else:
            try:
                self.contents[member.path] = _read_member(member)
                self._data_sizes.append(member.size)
                return
            except ARCHIVE_ERRORS as error:
                reason = _describe_read_error(error)
        self._skip_file(member.path, reason, serious=False, is_named=True)

    def _skip_file(self, path: str, reason: str, serious: bool, is_named: bool = False) -> None:
        path = truncate_text(escape_unprintable(path), MAX_PATH_LENGTH)
        file = SkippedFile(path, escape_unprintable(reason), serious)
        suffix = PurePosixPath(path).suffix
        # Many files of one type must not hide a file of another, or one that the code names.
        has_priority = serious or is_named or suffix not in self._skipped_suffixes
        list_limit = MAX_FILES if has_priority else MAX_LISTED_FILES
        if len(self.skipped) < list_limit and file not in self.skipped[-MAX_LISTED_FILES:]:
            self._skipped_suffixes.add(suffix)
            self.skipped.append(file)


def _read_member(member: ArchiveMember) -> bytes:
    with member.open() as stream:
        # Reading only the declared size keeps a member that understates it from filling memory.
        return stream.read(member.size)


def _describe_read_error(error: Exception) -> str:
    if isinstance(error, UnsupportedArchiveError):
        return str(error)
    return f"unreadable or damaged ({getattr(error, 'strerror', None) or error})"


def read_directory(directory: Path, open_archives: bool = True) -> SubmissionFiles:
    files = SubmissionFiles(open_archives=open_archives)
    files.add_path("", directory.resolve())
    return files

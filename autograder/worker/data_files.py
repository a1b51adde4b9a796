"""Making names.txt and other data files readable, under whatever path the student's code uses."""

import builtins
import io
import os
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, chdir, contextmanager
from pathlib import PureWindowsPath
from typing import Any

from autograder.common import paths
from autograder.common.storage import create_temporary_directory
from autograder.worker.messages import Program
from autograder.worker.patching import Patch, apply_patches

# Read on import, since a sandboxed process cannot open the file.
NAMES_CONTENT = paths.NAMES.read_bytes()
ORIGINAL_OPEN = io.open


def get_base_name(path: str) -> str:
    """Return the last component of `path`, which may use either kind of separator."""
    return PureWindowsPath(path).name


def build_open_patches(files: Mapping[str, bytes]) -> list[Patch]:
    """Patch `open` to fall back on names.txt, or the one of `files` with the same base name."""
    contents = {paths.NAMES.name: NAMES_CONTENT}
    for path, content in files.items():
        contents[get_base_name(path)] = content

    def open_with_fallback(file: Any, mode: str = "r", *arguments: Any, **options: Any) -> Any:
        try:
            return ORIGINAL_OPEN(file, mode, *arguments, **options)
        except OSError:
            if isinstance(file, int) or "r" not in mode:
                raise
            content = contents.get(get_base_name(os.fsdecode(file)))
            if content is None:
                raise
        if "b" in mode:
            return io.BytesIO(content)
        return io.TextIOWrapper(io.BytesIO(content), "utf-8-sig", "replace")

    return [(builtins, "open", open_with_fallback), (io, "open", open_with_fallback)]


def collect_data_files(program: Program | None, unit_data: Mapping[str, bytes]) -> dict[str, bytes]:
    """Return the files that `program` names. A unit's own data overrides a submitted copy."""
    files = {}
    if program:
        statements = program.list_all_statements()
        if any(paths.NAMES.name in statement.source for statement in statements):
            files[paths.NAMES.name] = NAMES_CONTENT
        for nested_program in reversed(program.list_programs()):
            files |= nested_program.data_files
    return files | dict(unit_data)


class DataFiles:
    """Data files for student code. They are on disk too, as libraries look before opening."""

    def __init__(self, files: Mapping[str, bytes]) -> None:
        self._patches = build_open_patches(files)
        self._directory = create_temporary_directory(files) if files else None

    @contextmanager
    def make_readable(self) -> Iterator[None]:
        with ExitStack() as stack:
            if self._directory:
                stack.enter_context(chdir(self._directory.name))
            stack.enter_context(apply_patches(self._patches))
            yield

    def close(self) -> None:
        if self._directory:
            self._directory.cleanup()

"""Listing of the files in a checks directory, and of the shared files that a unit refers to."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path

# Files that editors, Python and operating systems create.
IGNORED_PATH = re.compile(r"(^|/)(\.|__pycache__|Thumbs\.db|desktop\.ini)|(~|\.bak|\.orig)$")
TOP_LEVEL_CHECK_PATH = re.compile(r"test_[^/]*\.py$")


def list_files_recursively(directory: Path) -> list[str]:
    """Return the sorted relative POSIX paths of the files in `directory`, except IGNORED_PATH."""
    relative_paths = []
    for path in directory.rglob("*"):
        relative_path = path.relative_to(directory).as_posix()
        if not IGNORED_PATH.search(relative_path) and path.is_file():
            relative_paths.append(relative_path)
    return sorted(relative_paths)


def list_shared_files(checks_directory: Path) -> list[str]:
    """Return the relative paths of the files in `checks_directory` that belong to no unit."""
    unit_names = {path.parent.name for path in checks_directory.glob("*/test_*.py")}
    shared_paths = []
    for path in list_files_recursively(checks_directory):
        if path.partition("/")[0] not in unit_names and not TOP_LEVEL_CHECK_PATH.match(path):
            shared_paths.append(path)
    return shared_paths


def read_referenced_shared_files(checks_directory: Path, texts: Sequence[str]) -> dict[str, bytes]:
    """Return the shared files that `texts` refer to, directly or through a shared module."""
    shared_paths = list_shared_files(checks_directory)
    files: dict[str, bytes] = {}
    while texts:
        new_files = {}
        for path in shared_paths:
            if path not in files and is_path_referenced(path, texts):
                new_files[path] = (checks_directory / path).read_bytes()
        files |= new_files
        texts = decode_python_files(new_files)
    return files


def decode_python_files(files: Mapping[str, bytes]) -> list[str]:
    return [data.decode(errors="replace") for name, data in files.items() if name.endswith(".py")]


def is_path_referenced(path: str, texts: Sequence[str]) -> bool:
    """Return whether one of `texts` imports or quotes the first component of `path`.

    A reference to a directory therefore covers every file in it.
    """
    first_component = path.partition("/")[0]
    module_name = first_component.removesuffix(".py")
    import_pattern = rf"^\s*(from|import)\b[^#\n]*\b{re.escape(module_name)}\b"
    quoted_pattern = rf"""["'/]{re.escape(first_component)}["'/]"""
    pattern = re.compile(f"{import_pattern}|{quoted_pattern}", re.MULTILINE)
    return any(map(pattern.search, texts))

"""The paths that sandboxed code may read."""

import json
import sys
import sysconfig
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from urllib.parse import unquote, urlsplit

from autograder.common import paths

SYSTEM_PATHS = (
    *("/lib", "/lib64", "/usr/lib", "/usr/lib64", "/etc/ld.so.cache", "/etc/localtime"),
    *("/usr/share/zoneinfo", "/dev/urandom", "/proc/cpuinfo", "/sys/devices/system/cpu"),
    "/System/Library",
)


def list_library_roots() -> list[Path]:
    python_paths = [sysconfig.get_path("stdlib"), f"{sys.base_prefix}/lib", f"{sys.prefix}/lib"]
    roots = map(Path, [*SYSTEM_PATHS, *python_paths, *paths.list_site_directories()])
    return sorted({root.resolve() for root in roots if root.exists()})


def list_readable_paths(private_paths: Sequence[str]) -> list[Path]:
    """List the libraries, without `private_paths` or any copy of the kit."""
    roots = list_library_roots()
    excluded_paths = [*map(Path, private_paths), paths.PACKAGE, paths.UNITS]
    for root in filter(Path.is_dir, roots):
        # Another Python on the machine may have its own copy of the kit.
        excluded_paths += [*root.glob("autograder"), *root.glob("python*/*-packages/autograder")]
    excluded_paths = [path.resolve() for path in excluded_paths]
    readable_paths: set[Path] = set()
    for root in roots:
        # A virtual environment inside the course directory is still a library.
        inner_paths = [path for path in excluded_paths if not root.is_relative_to(path)]
        readable_paths.update(iterate_public_subpaths(root, inner_paths))
    return sorted(path for path in readable_paths if readable_paths.isdisjoint(path.parents))


def iterate_public_subpaths(path: Path, private_paths: Sequence[Path]) -> Iterator[Path]:
    """Yield the largest parts of `path` that contain no private path. A sandbox can only grant."""
    if path in private_paths:
        return
    if not any(private_path.is_relative_to(path) for private_path in private_paths):
        yield path
        return
    for child in path.iterdir():
        # A link is readable if its target is. Granting the link would grant the target.
        if not child.is_symlink():
            yield from iterate_public_subpaths(child, private_paths)


def list_library_and_kit_paths() -> list[Path]:
    """Return the libraries, the kit, and the packages that are editable or on PYTHONPATH."""
    # Without safe_path, the first entry is the working directory or that of the script.
    search_paths = map(Path, sys.path if sys.flags.safe_path else sys.path[1:])
    candidates = {path.resolve() for path in [*search_paths, *list_editable_projects()]}
    # A clone of the kit is an editable project, and may contain courses.
    candidates.discard(paths.PACKAGE.parent)
    candidates.update(list_library_roots(), [paths.PACKAGE, paths.NAMES])
    return sorted(path for path in candidates if path.exists())


def list_editable_projects() -> Iterator[Path]:
    """Yield the directory of each editable install (PEP 610). It need not be on `sys.path`."""
    for entry in paths.list_site_directories():
        for record_path in Path(entry).glob("*.dist-info/direct_url.json"):
            with suppress(OSError, ValueError, KeyError):
                record = json.loads(record_path.read_bytes())
                if record["dir_info"]["editable"]:
                    yield Path(unquote(urlsplit(record["url"]).path))

"""Isolated import of the modules in a unit's directory, and of a course's hidden checks."""

import importlib
import sys
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from types import ModuleType

from autograder.curriculum.units import Unit


class CourseModuleImporter:
    """Keeps modules in `sys.modules` only during an import, as two units may have a helpers.py.

    A module imports a sibling as `.helpers` or `helpers`, and a unit's module as `UNIT.helpers`.
    """

    def __init__(self) -> None:
        self._modules_by_search_path: dict[tuple[Path, ...], dict[str, ModuleType]] = {}
        self._list_importable_names = cache(list_importable_names)

    @property
    def modules(self) -> list[ModuleType]:
        """All modules that this importer has loaded from its search paths."""
        modules: list[ModuleType] = []
        for modules_by_name in self._modules_by_search_path.values():
            modules += modules_by_name.values()
        return modules

    def import_unit_file(self, unit: Unit, path: Path) -> ModuleType:
        name = ".".join(path.relative_to(unit.root).with_suffix("").parts)
        return self.import_module(name, [unit.root, unit.directory])

    def import_module(self, name: str, directories: Sequence[Path]) -> ModuleType:
        """Import the module `name`, with `directories` at the start of `sys.path`."""
        with self._use_search_path(tuple(filter(Path.is_dir, directories))):
            return importlib.import_module(name)

    @contextmanager
    def _use_search_path(self, directories: tuple[Path, ...]) -> Iterator[None]:
        top_level_names: set[str] = set()
        for directory in directories:
            top_level_names |= self._list_importable_names(directory)
        shadowed_modules = pop_loaded_modules(top_level_names)
        sys.modules.update(self._modules_by_search_path.get(directories, {}))
        # A lesson and a learner's file have the name of the unit's directory, and the import
        # system prefers a module to a namespace package.
        for directory in directories[1:]:
            if directory.parent == directories[0]:
                sys.modules.setdefault(directory.name, create_namespace_package(directory))
        original_sys_path = sys.path
        sys.path = [*map(str, directories), *original_sys_path]
        importlib.invalidate_caches()
        try:
            yield
        finally:
            sys.path = original_sys_path
            self._modules_by_search_path[directories] = pop_loaded_modules(top_level_names)
            sys.modules.update(shadowed_modules)


def pop_loaded_modules(top_level_names: Collection[str]) -> dict[str, ModuleType]:
    """Remove `top_level_names` and their submodules from `sys.modules`, and return them."""
    modules = {}
    for name in list(sys.modules):
        if name.partition(".")[0] in top_level_names:
            modules[name] = sys.modules.pop(name)
    return modules


def list_importable_names(directory: Path) -> set[str]:
    names = set()
    for path in directory.iterdir():
        if path.suffix == ".py" or any(path.glob("*.py")):
            names.add(path.stem)
    return names


def create_namespace_package(directory: Path) -> ModuleType:
    package = ModuleType(directory.name)
    package.__path__ = [str(directory)]
    return package

"""Importing names from a saved notebook, as grading does, and reloading them after a save."""

import sys
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec
from pathlib import Path
from types import ModuleType

from autograder.common.text import format_single_line
from autograder.learner.cells import get_ipython_shell
from autograder.results.text import wrap_text
from autograder.submission.candidates import build_program, compute_slice
from autograder.submission.documents import Document, DocumentIndex
from autograder.submission.files import is_code_file
from autograder.submission.slicing import SliceDepth, SnapshotPosition
from autograder.submission.workspaces import list_sibling_files, read_workspace
from autograder.worker.loading import LoadTimeBudget, ProgramLoader
from autograder.worker.messages import Program

LOAD_TIMEOUT_SECONDS = 60


@dataclass(frozen=True)
class LoadedNotebookAttribute:
    value: object
    # The statements that computed `value`.
    program: Program


class SavedNotebook:
    """Supplies the attributes of `module` from the notebook at `path`.

    Only the statements that a name needs are run, and not the notebook's checks or experiments.
    """

    def __init__(self, module: ModuleType, path: Path) -> None:
        self.module = module
        self._path = path
        self._imports: dict[str, LoadedNotebookAttribute] = {}
        self._file_versions = read_code_file_stats(path.parent)

    def load_attribute(self, name: str) -> object:
        """Return the saved value of `name`. This is the module's `__getattr__`."""
        if name == "__all__":
            return self._list_public_functions()
        if name.startswith("__"):
            raise AttributeError(name)
        return self._run_program(name, self._build_program(name))

    def reload_changed_values(self, namespace: dict[str, object]) -> None:
        """Reload each imported value whose code has changed, and rebind it in `namespace`."""
        file_versions = read_code_file_stats(self._path.parent)
        if file_versions == self._file_versions:
            return
        for name, previous in list(self._imports.items()):
            try:
                program = self._build_program(name)
                if program == previous.program:
                    # Keep its identity: instances of an imported class may exist.
                    setattr(self.module, name, previous.value)
                    continue
                value = self._run_program(name, program)
            except Exception as error:
                # Without the attribute, running the import again raises this error in full.
                vars(self.module).pop(name, None)
                cause = format_single_line(f"{type(error).__name__}: {error}")
                print(wrap_text(f"{name} was not reloaded from {self._path.name}. {cause}"))
                continue
            rebind_value(namespace, name, previous.value, value)
            print(f"Reloaded {name} from {self._path.name}.")
        self._file_versions = file_versions

    def _read_document(self) -> tuple[DocumentIndex, Document]:
        index = DocumentIndex(read_workspace(self._path.parent, typed_paths=False).contents)
        if self._path.name in index.sources:
            document = index.load_document(self._path.name)
            if document:
                return index, document
        raise ImportError(f"{self._path.name} cannot be read. Open it, and save it again.")

    def _list_public_functions(self) -> list[str]:
        _, document = self._read_document()
        return [
            name
            for name in document.bindings_by_name
            if document.list_function_definitions(name) and name[0] != "_"
        ]

    def _build_program(self, name: str) -> Program:
        index, document = self._read_document()
        end_position = SnapshotPosition(len(document.statements), name)
        return build_program(compute_slice(index, document, end_position, SliceDepth.PLAIN))

    def _run_program(self, name: str, program: Program) -> object:
        """Run `program`, store its value of `name` in the module, and return that value."""
        loaded_program = ProgramLoader(program, LoadTimeBudget(LOAD_TIMEOUT_SECONDS))
        namespace = loaded_program.load()
        if name not in namespace:
            missing_error = AttributeError(f"{self._path.name}, as saved, has no {name}")
            raise loaded_program.failures.get(name, missing_error)
        self._imports[name] = LoadedNotebookAttribute(namespace[name], program)
        setattr(self.module, name, namespace[name])
        return namespace[name]


def read_code_file_stats(directory: Path) -> dict[Path, tuple[int, int, int]]:
    """Return the modification time, size and inode of each code file in or beside `directory`."""
    versions = {}
    with suppress(OSError):
        for path in [*directory.iterdir(), *list_sibling_files(directory)]:
            if is_code_file(path.name) and path.is_file():
                status = path.stat()
                versions[path] = status.st_mtime_ns, status.st_size, status.st_ino
    return versions


def rebind_value(
    namespace: dict[str, object], name: str, old_value: object, new_value: object
) -> None:
    """Replace `old_value` under `name` and, for a function or a class, under its aliases.

    Other values have no aliases here, because unrelated variables can share a small integer.
    """
    for variable, value in list(namespace.items()):
        if value is old_value and (variable == name or callable(value)):
            namespace[variable] = new_value


class NotebookImporter(MetaPathFinder, Loader):
    def __init__(self) -> None:
        self._notebooks: dict[str, SavedNotebook] = {}

    def find_spec(
        self, fullname: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        notebook_path = Path(f"{fullname}.ipynb").absolute()
        if not notebook_path.is_file():
            return None
        return ModuleSpec(fullname, self, origin=str(notebook_path))

    def exec_module(self, module: ModuleType) -> None:
        assert module.__spec__ and module.__spec__.origin
        notebook = SavedNotebook(module, Path(module.__spec__.origin))
        self._notebooks[module.__name__] = notebook
        vars(module)["__getattr__"] = notebook.load_attribute

    def reload_notebooks(self, _cell_info: object = None) -> None:
        """Update the kernel's imported values. IPython calls this before each cell."""
        for name, notebook in list(self._notebooks.items()):
            if sys.modules.get(name) is notebook.module:
                notebook.reload_changed_values(get_ipython_shell().user_ns)


def install_notebook_importer() -> None:
    """Append the importer to `sys.meta_path`, so that a module of the same name has priority."""
    if any(isinstance(finder, NotebookImporter) for finder in sys.meta_path):
        return
    importer = NotebookImporter()
    sys.meta_path.append(importer)
    shell = get_ipython_shell()
    if shell:
        shell.events.register("pre_run_cell", importer.reload_notebooks)

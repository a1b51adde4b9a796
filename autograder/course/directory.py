"""A course directory: its settings, the paths of its parts, and its lock."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from autograder.common.errors import KitError
from autograder.course.pins import PinFile
from autograder.course.settings import SETTINGS_FILE, Assignment, read_settings
from autograder.curriculum.catalog import merge_with_builtin_units
from autograder.curriculum.lessons import read_units
from autograder.curriculum.selection import select_units, select_units_with_drafts
from autograder.curriculum.units import Unit

OVERRIDES_FILE = "exceptions.txt"
STATE_DIRECTORY = ".makemore"


class DamagedFileError(KitError):
    def __init__(self, path: Path, problem: str = "is damaged") -> None:
        super().__init__(f"{path} {problem}, so no grade was changed. Run `makemore restore`.")


class Course:
    """A course's settings as they are on disk. `opening.open_course` also migrates its data."""

    def __init__(self, root: Path) -> None:
        self.root = root.resolve()
        self.settings_path = self.root / SETTINGS_FILE
        if not self.settings_path.is_file():
            raise KitError(
                f"There is no course in {self.root}. Name yours with --course, or make one with "
                "`makemore course DIR`."
            )
        self.state_directory = self.root / STATE_DIRECTORY
        self.backup_directory = self.state_directory / "backups"
        self.originals_directory = self.root / "originals"
        self.sample_answers_directory = self.root / "answers"
        self.overrides_path = self.root / OVERRIDES_FILE
        # This includes drafts.
        self.units = merge_with_builtin_units(
            read_units(self.root / "solutions", self.root / "checks")
        )
        self.pins = PinFile(self.root, self.state_directory)
        self.settings = read_settings(self.settings_path, self.units, self.pins)
        self.assignments = self.settings.assignments
        self.limits = self.settings.limits

    def get_assignment(self, name: str | None) -> Assignment:
        """Return a usable assignment. `name` can be None if the course has only one."""
        if name is None and len(self.assignments) == 1:
            [name] = self.assignments
        if name not in self.assignments:
            advice = f" To make {name}, give `makemore grade` its --units too." if name else ""
            raise KitError(f"Choose one with --assignment: {', '.join(self.assignments)}.{advice}")
        if problem := self.assignments[name].problem:
            raise KitError(problem)
        return self.assignments[name]

    @property
    def usable_assignments(self) -> list[Assignment]:
        return [assignment for assignment in self.assignments.values() if not assignment.problem]

    def select_handout_units(self, assignment: str | None, names: Sequence[str]) -> list[Unit]:
        """Return the named units, with an assignment's points if it is clear which applies."""
        if assignment or not names:
            return select_units(self.get_assignment(assignment).units, names)
        assigned_units = [unit for each in self.assignments.values() for unit in each.units]
        selected = select_units_with_drafts(
            self.units, names, [unit.name for unit in assigned_units]
        )
        if len(self.assignments) == 1:
            units_by_name = {unit.name: unit for unit in assigned_units}
            selected = [units_by_name.get(unit.name, unit) for unit in selected]
        return select_units(selected, names)

    def pin_assignments_with(self, units: Sequence[Unit], assignment_name: str | None) -> None:
        """Pin the named assignment, or all assignments, if they contain any of `units`."""
        unit_names = {unit.name for unit in units}
        with self.lock():
            for assignment in self.usable_assignments:
                has_unit = any(unit.name in unit_names for unit in assignment.units)
                if has_unit and assignment_name in (None, assignment.name):
                    self.pins.write_pin(assignment.name, assignment.units)

    def get_short_unit_name(self, unit: Unit) -> str:
        """Return the unit's number if that is unambiguous, and otherwise its name."""
        is_unique = [other.number for other in self.units].count(unit.number) == 1
        return unit.number if unit.is_builtin and is_unique else unit.name

    def list_unassigned_unit_notices(self) -> list[str]:
        """Describe each of the course's own units that is in no assignment."""
        assigned_names = {unit.name for each in self.assignments.values() for unit in each.units}
        notices = []
        for unit in self.units:
            if unit.is_builtin or unit.name in assigned_names:
                continue
            advice = f"List it among the units of one in {SETTINGS_FILE}."
            if unit.problem:
                notices.append(f"Left out as a draft: {unit.problem}")
            else:
                notices.append(f"{unit.name} is in no assignment. {advice}")
        return notices

    def list_hidden_checks(self) -> list[Path]:
        return sorted((self.root / "hidden").glob("[!_.]*.py"))

    @property
    def has_results(self) -> bool:
        return any(self.root.glob("results/*/grades.csv"))

    def get_nbgrader_directory(self, step: str, student_id: str, assignment_name: str) -> Path:
        """Return a student's directory under one of nbgrader's, such as `submitted`."""
        return self.root / step / student_id / assignment_name

    def get_results_directory(self, assignment_name: str) -> Path:
        return self.root / "results" / assignment_name

    def lock(self, on_wait: Callable[[], None] | None = None) -> AbstractContextManager[None]:
        return lock_course(self.root, on_wait)


@contextmanager
def lock_course(root: Path, on_wait: Callable[[], None] | None = None) -> Iterator[None]:
    """Allow one writer at a time. The system releases the lock if its holder is killed.

    If another process holds the lock, `on_wait` is called first. It can raise to give up.
    """
    (root / STATE_DIRECTORY).mkdir(mode=0o700, parents=True, exist_ok=True)
    lock = FileLock(root / STATE_DIRECTORY / "lock")
    try:
        lock.acquire(timeout=0)
    except Timeout:
        if on_wait:
            on_wait()
        lock.acquire()
    try:
        yield
    finally:
        lock.release()

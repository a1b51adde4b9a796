"""pinned-units.json: the units that each assignment had when it was first handed out or graded."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import msgspec

from autograder.common.errors import KitError
from autograder.common.storage import write_atomically
from autograder.curriculum.catalog import exclude_drafts
from autograder.curriculum.selection import select_units_with_drafts
from autograder.curriculum.units import Unit

PINS_FILE = "pinned-units.json"


@dataclass(frozen=True)
class Pin:
    """Until it `is_fixed`, it names only the units whose notebooks were last generated."""

    unit_names: Sequence[str] = ()
    is_fixed: bool = False

    def select_units(self, units: Sequence[Unit], requested_names: Sequence[str]) -> list[Unit]:
        """Resolve an assignment's `units` setting. A pinned unit that is gone becomes a draft."""
        if self.is_fixed:
            missing_names = set(self.unit_names).difference(unit.name for unit in units)
            units = [*units, *map(_build_missing_unit, sorted(missing_names))]
        if requested_names:
            is_applicable = self.is_fixed or len(self.unit_names) == len(requested_names)
            return select_units_with_drafts(
                units, requested_names, self.unit_names if is_applicable else ()
            )
        if self.is_fixed and self.unit_names:
            return [unit for unit in units if unit.name in self.unit_names]
        known_names = self.unit_names or [unit.name for unit in units]
        return [
            unit
            for unit in exclude_drafts(units)
            if unit.name in known_names or not unit.is_builtin
        ]


def _build_missing_unit(name: str) -> Unit:
    problem = f"Its unit {name} is gone. Put that back, or list the units that it has now."
    return Unit(name, name, Path(), Path(), (), problem=problem)


class PinFile:
    def __init__(self, course_root: Path, state_directory: Path) -> None:
        self._course_root = course_root
        self._state_directory = state_directory
        self._path = course_root / PINS_FILE

    def read_pin(self, assignment_name: str) -> Pin:
        if unit_names := self._read_all().get(assignment_name):
            return Pin(unit_names, is_fixed=True)
        manifest = self._state_directory / "generated" / f"{assignment_name}.json"
        file_names = (
            msgspec.json.decode(manifest.read_bytes())["files"] if manifest.exists() else []
        )
        is_graded = any(self._course_root.glob(f"autograded/*/{assignment_name}"))
        return Pin([Path(name).stem for name in file_names if name.endswith(".ipynb")], is_graded)

    def write_pin(self, assignment_name: str, units: Sequence[Unit]) -> None:
        pins = self._read_all() | {assignment_name: [unit.name for unit in units]}
        write_atomically(self._path, msgspec.json.format(msgspec.json.encode(pins)) + b"\n")

    def _read_all(self) -> dict[str, list[str]]:
        try:
            text = self._path.read_text("utf-8-sig") if self._path.exists() else "{}"
            return msgspec.json.decode(text, type=dict[str, list[str]])
        except ValueError as error:
            raise KitError(
                f"{self._path} cannot be read ({error}). Repair it, or delete it: an assignment "
                "that was graded here keeps its units all the same."
            ) from None

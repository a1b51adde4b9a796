"""Resolving the requested play and its hyperparameters, before torch is imported."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from autograder.common.errors import KitError
from autograder.curriculum.importing import CourseModuleImporter
from autograder.curriculum.selection import select_units
from autograder.curriculum.units import Unit
from autograder.play.hyperparameters import Hyperparameters
from autograder.play.knobs import Knob

# Both the name of the play and the name of the function that the learner writes for it.
CHALLENGE = "challenge"
CHALLENGE_UNIT = "tuning"


class PlayConfiguration(NamedTuple):
    unit: Unit
    hyperparameters: Hyperparameters
    is_challenge: bool


def resolve_play_configuration(
    name: str, units: Sequence[Unit], settings: Iterable[tuple[str, object]] = ()
) -> PlayConfiguration:
    """Resolve `name` to a unit or to the challenge, and validate the (name, value) `settings`."""
    is_challenge = name.lower() == CHALLENGE
    [unit] = select_units(units, [CHALLENGE_UNIT if is_challenge else name])
    if not unit.play.is_file():
        raise KitError(f"{unit.name} has no play.")
    declarations = [] if is_challenge else load_hyperparameter_declarations(unit)
    return PlayConfiguration(unit, Hyperparameters(declarations, settings), is_challenge)


def load_hyperparameter_declarations(unit: Unit) -> Sequence[Knob]:
    """Return KNOBS from the unit's knobs.py, which is optional."""
    path = unit.play.with_name("knobs.py")
    if not path.is_file():
        return []
    return getattr(CourseModuleImporter().import_unit_file(unit, path), "KNOBS", [])

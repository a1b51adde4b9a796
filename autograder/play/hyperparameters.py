"""The hyperparameter values of one run. Like `knobs`, this module must not import torch."""

import difflib
import re
from collections.abc import Iterable
from typing import Any

from autograder.common.errors import KitError
from autograder.common.text import format_list, format_single_line
from autograder.play.knobs import Knob

# The names that the lessons, the lectures and torch use for the same hyperparameters.
NAME_ALIASES = {
    "lr": "rate",
    "learning_rate": "rate",
    "hidden": "width",
    "hidden_size": "width",
    "n_hidden": "width",
    "dim": "width",
    "emb_dim": "embedding",
    "n_embd": "embedding",
    "block_size": "context",
    "batch_size": "batch",
    "temp": "temperature",
}


class Hyperparameters:
    """The type of `stage.knobs`, where `stage.knobs["rate"]` is the value for this run.

    `defaults` has the declared default values, and `turned` the values that the learner set.
    """

    def __init__(
        self, declarations: Iterable[Knob] = (), settings: Iterable[tuple[str, object]] = ()
    ) -> None:
        self.declarations: dict[str, Knob] = {}
        self.defaults: dict[str, Any] = {}
        for declaration in declarations:
            self.declarations[declaration.name] = declaration
            self.defaults[declaration.name] = declaration.default

        self.turned: dict[str, Any] = {}
        for requested_name, raw_value in settings:
            name = self._resolve_name(requested_name)
            value = self.declarations[name].parse_value(str(raw_value).strip())
            if self.turned.setdefault(name, value) != value:
                raise KitError(f"{name} is set twice. A run takes one value per hyperparameter.")
        self.values = self.defaults | self.turned

    def __getitem__(self, name: str) -> Any:
        return self.values[name]

    def affect(self, *names: str) -> bool:
        """Return whether to show a scene that depends only on the hyperparameters `names`.

        That is the case if the learner set one of them, or set no hyperparameter at all.
        """
        return not self.turned or not self.turned.keys().isdisjoint(names)

    def settle(self, **used_values: float) -> None:
        """Record the values that the run used. The summary reports any that overrode a setting."""
        self.values |= used_values

    def _resolve_name(self, requested_name: str) -> str:
        """Return the declared name for an alias, or for a spelling with other case or dashes."""
        if not self.declarations:
            raise KitError("This play has no hyperparameters to set.")
        names_by_spelling = {}
        for alias, name in NAME_ALIASES.items():
            if name in self.declarations:
                names_by_spelling[alias] = name
        for name in self.declarations:
            names_by_spelling[name.lower()] = name

        spelling = re.sub(r"[\s-]+", "_", requested_name.strip(" -").lower())
        if spelling in names_by_spelling:
            return names_by_spelling[spelling]
        message = (
            f'This play has no hyperparameter called "{format_single_line(requested_name, 40)}".'
        )
        close_matches = difflib.get_close_matches(spelling, names_by_spelling, n=1)
        if close_matches:
            message += f" Did you mean {names_by_spelling[close_matches[0]]}?"
        names = list(self.declarations)
        raise KitError(f"{message} It has {format_list(names, len(names))}.")

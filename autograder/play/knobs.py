"""Declaring the hyperparameters of a play, which a learner sets with `--set`.

This module must not import torch, so that an invalid value is rejected without delay.
"""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass

from autograder.common.errors import KitError
from autograder.common.text import format_single_line

MAX_LISTED_CHOICES = 6


@dataclass(frozen=True)
class Knob:
    """A hyperparameter with values from `low` to `high`, inclusive.

    It accepts only integers if both bounds are ints, and only the values in `only` if that is
    given. A `default` of None lets the play choose. `meaning` is shown to the learner.
    """

    name: str
    default: float | None
    low: float
    high: float
    meaning: str
    only: Sequence[int] = ()

    @property
    def is_integer(self) -> bool:
        return isinstance(self.low, int) and isinstance(self.high, int)

    def format_range(self) -> str:
        if not self.only:
            return f"{format_hyperparameter(self.low)} to {format_hyperparameter(self.high)}"
        if len(self.only) > MAX_LISTED_CHOICES:
            return f"{self.only[0]}, {self.only[1]}, {self.only[2]} ... {self.only[-1]}"
        return ", ".join(map(str, self.only))

    def is_valid_value(self, value: float) -> bool:
        if self.is_integer and value % 1:
            return False
        if self.only:
            return value in self.only
        return self.low <= value <= self.high

    def parse_value(self, text: str) -> float:
        """Return the number in `text`. Raise KitError if it is ambiguous or not a valid value."""
        setting = f"{self.name}={format_single_line(text, 40)}"
        # Depending on the locale, 1,500 can mean 1.5, and 1.500 can mean 1500.
        ambiguous_separator = r"\." if self.is_integer else ","
        if re.fullmatch(rf"[1-9]\d{{0,2}}{ambiguous_separator}\d{{3}}", text):
            integer = re.sub(r"\D", "", text)
            decimal = float(text.replace(",", "."))
            raise KitError(f"{setting} could mean {integer} or {decimal:g}. Write one of those.")

        value = parse_localized_number(text)
        if not self.is_valid_value(value):
            if self.only:
                expected = "one of"
            elif self.is_integer:
                expected = "an integer from"
            else:
                expected = "a number from"
            raise KitError(
                f"{setting} is invalid: {self.name} takes {expected} {self.format_range()}."
            )
        return int(value) if self.is_integer else value

    def suggest_other_value(self, value: float | None) -> float:
        """Return a valid value that differs from `value`."""
        candidates: list[float] = [value / 2, value * 2] if value else [1]
        if value == self.low:
            candidates.append(self.high)
        else:
            candidates.append(self.low)
        return next(filter(self.is_valid_value, candidates))


def parse_localized_number(text: str) -> float:
    """Parse `text`, which may have digit groups or a decimal comma.

    Return nan, which is never a valid value, if it is not a number.
    """
    if re.fullmatch(r"[1-9]\d{0,2}([, ]\d{3})+", text):
        text = re.sub("[, ]", "", text)
    try:
        return float(text.replace(",", "."))
    except ValueError:
        return math.nan


def format_hyperparameter(value: float | None) -> str:
    """Format a number so that `Knob.parse_value` accepts it, and None as "auto"."""
    if value is None:
        return "auto"
    if value >= 10_000:
        return f"{value:_.10g}"
    return f"{value:.10g}"


def training_knobs(rate: float, steps: int, batch: int, optimiser: str) -> list[Knob]:
    """Declare `rate`, `steps` and `batch`, which `planned_rates` reads, with these defaults."""
    return [
        Knob("rate", rate, 0.000001, 1000, f"{optimiser}'s initial learning rate"),
        Knob("steps", steps, 10, 200_000, "training steps"),
        Knob("batch", batch, 2, 2048, "batch size"),
    ]


def window_knobs(width: int, context: int, embedding: int) -> list[Knob]:
    """Declare an MLP's hidden size, block size and embedding size, with these defaults."""
    return [
        Knob("width", width, 1, 2048, "units in a hidden layer"),
        Knob("context", context, 1, 32, "context length, in tokens"),
        Knob("embedding", embedding, 1, 128, "embedding size"),
    ]

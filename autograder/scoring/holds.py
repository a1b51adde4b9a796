"""A hold: an unknown fact on which a score depends."""

from enum import StrEnum

from msgspec import Struct


class HoldKind(StrEnum):
    """The values are those of `makemore adjust accept --hold`."""

    NOT_GRADED = "not-graded"
    IDENTITY = "identity"
    MISSING_SUBMISSION = "missing-submission"
    CONFLICT = "conflict"
    ORDER = "order"
    TIME = "time"
    TIMEZONE = "timezone"
    GRADER_FAULT = "grader-fault"
    UNEVALUATED = "unevaluated"
    UNMARKED = "unmarked"
    OUTDATED_OVERRIDE = "outdated-override"

    @property
    def is_acceptable(self) -> bool:
        """Whether an `accept` override can settle it."""
        return self not in (HoldKind.NOT_GRADED, HoldKind.UNMARKED)


class Hold(Struct, frozen=True):
    kind: HoldKind
    # For the instructor.
    reason: str
    # An `accept` override with this stamp settles it.
    stamp: str = ""
    tasks: tuple[str, ...] = ()
    submission_id: str = ""

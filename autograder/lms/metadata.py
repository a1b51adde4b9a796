"""What a download and a grade sheet say about one submission."""

from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple

from msgspec import Struct, field

from autograder.lms.persons import Person
from autograder.submission.files import SkippedFile

METADATA_VERSION = 2


class SubmissionMetadata(Struct):
    """Stored with each submission. The encoded names are the stored format."""

    # The author as the download gave them, before any ids were linked.
    person: Person
    is_marked_late: bool = field(default=False, name="marked_late")
    # The submission time, unparsed.
    timestamp: str | None = None
    skipped_files: list[SkippedFile] = field(default_factory=list, name="skipped")
    # The student's file names, by the LMS's attachment id.
    attachments: dict[int, str] = {}
    # Whether a file name could also be parsed as another student's.
    is_ambiguous: bool = False
    # Whether it came from nbgrader's submitted/ directory.
    is_collected: bool = False
    content_hash: str = field(default="", name="content")
    import_time_ns: int = field(default=0, name="arrived")
    # The latest modification time among its files in the download, with no zone.
    file_time: datetime | None = None
    # A superseded submission counts only if a `counts` override selects it.
    is_superseded: bool = False
    version: int = METADATA_VERSION


class SubmissionStatus(Struct):
    """A grade sheet's text about one submission. The encoded names are the stored format."""

    text: str
    # The time of its last change, unparsed and with no zone.
    modified: str
    # The sheet's text about a later submission that has not been imported.
    newer_text: str | None = field(default=None, name="newer")


class Interval(NamedTuple):
    """A closed interval of numbers."""

    low: float
    high: float


@dataclass(frozen=True)
class ArrivalEvidence:
    """What is known about the time and the order of a submission, in terms common to all LMSs."""

    # Why the time may be unknown, as a sentence for the instructor.
    explanation: str = ""
    timestamp: str | None = None
    # Seconds after the LMS's own deadline for this student, if the LMS reports lateness.
    reported_lateness: Interval | None = None
    # The LMS's time for that report, unparsed and with no zone.
    reported_time: str = ""
    has_lms_extension: bool = False
    # A scale's name and a position on it. Positions on one scale order two submissions.
    sequence: tuple[str, float] | None = None
    # Whether, with no other evidence, it is later than all that was imported before it.
    follows_import_order: bool = False
    # A remark for the instructor that does not affect the score.
    notice: str = ""

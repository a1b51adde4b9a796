"""The interface that each LMS implements."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from autograder.common.text import format_single_line
from autograder.lms.metadata import (
    ArrivalEvidence,
    Interval,
    SubmissionMetadata,
    SubmissionStatus,
)
from autograder.lms.persons import Person, Submitter
from autograder.lms.sheets import GradeSheet, RowMatch, SheetRequest, SheetRow

FEEDBACK_PAGE_NAME = "feedback.html"


@dataclass(frozen=True)
class FileLabel:
    """What one entry's name in a bulk download says."""

    submitter: Submitter
    # The name that the student gave the file.
    path: str
    is_marked_late: bool = False
    attachment_id: int | None = None
    # Entries of one submitter with different timestamps are different submissions.
    timestamp: str | None = None
    is_ambiguous: bool = False
    # Set if the entry may be an answer, but cannot be graded.
    skip_reason: str = ""
    # Whether the LMS wrote the entry to describe the submission.
    is_receipt: bool = False


@dataclass(frozen=True)
class Feedback:
    """One student's feedback, in two forms."""

    html: bytes
    text: str


class LmsAdapter:
    """The base class of all adapters. Its defaults describe one directory for each student.

    An adapter for downloads overrides `parse_file_names`. One that also fills grade sheets
    overrides `read_sheet`. Every other method is optional.
    """

    # Stored with each submission, so it must never change.
    name = ""
    title = "imported"
    # Whether the download's names contain a fixed word, and so rarely match by coincidence.
    has_name_marker = False
    # Whether ids are numbered anew for each assignment. Its sheet then lists who takes part.
    has_assignment_scoped_ids = False
    # Whether `SubmissionMetadata.file_time` comes from the LMS's server.
    has_server_file_times = False
    # How to recognize its grade sheet, or empty if it reads none.
    sheet_description = ""
    # The cell value that excuses a student, or empty if a sheet cannot say that.
    excused_value = ""
    grade_upload_instructions = ""
    feedback_upload_instructions = ""

    def parse_file_names(self, names: Sequence[str]) -> dict[str, FileLabel]:
        """Return a label for each name that this LMS's bulk download could contain."""
        return {}

    def get_identity_problem(self, metadata: SubmissionMetadata) -> str:
        """Return why the author of a submission is uncertain, or an empty string."""
        if metadata.is_ambiguous:
            return f"{self.title}'s file name could be read as another student's or group's."
        return ""

    def may_be_team(self, person: Person, sheet_name: str) -> bool:
        """Return whether `person` may be a team that has the id of one of its members.

        `sheet_name` is the name that a grade sheet gives for that id, or is empty.
        """
        return False

    def get_arrival_evidence(
        self, metadata: SubmissionMetadata, status: SubmissionStatus | None
    ) -> ArrivalEvidence:
        """Return what is known about when a submission was made."""
        timestamp = (metadata.timestamp or "").strip()
        if not timestamp:
            return ArrivalEvidence("It has no timestamp.", follows_import_order=True)
        explanation = (
            f"Its timestamp, {format_single_line(timestamp, 60)!r}, is not one clear time."
        )
        return ArrivalEvidence(explanation, timestamp)

    def read_sheet(self, data: bytes, request: SheetRequest) -> GradeSheet | None:
        """Parse a grade sheet. Return None if `data` is not this LMS's."""
        return None

    def get_submitter(self, row: SheetRow) -> Submitter:
        """Return the submitter that a download would give for this row's student."""
        return Submitter(format_single_line(row.name), self.name, row.lms_id)

    def match_rows(self, sheet: GradeSheet, person: Person) -> RowMatch:
        """Find the rows of a person whose work came from this LMS."""
        return RowMatch(sheet.find_rows("id", person.lms_id))

    def parse_lateness(self, status: SubmissionStatus | None) -> Interval | None:
        """Return the seconds late that a status reports, or None if it reports none."""
        return None

    def get_rejection_reason(self, row: SheetRow, cell: str, grade: float | None) -> str:
        """Return why the LMS would not take `grade` in place of `cell`, or an empty string."""
        return ""

    def get_grade_warning(self, grade: float) -> str:
        """Return what the instructor must check after uploading `grade`, or an empty string."""
        return ""

    def merge_comment(self, cell: str, comment: str) -> str:
        """Return the comment cell with the kit's comment in it."""
        return cell

    def package_feedback(
        self, person: Person, attachments: Mapping[int, str], feedback: Feedback
    ) -> tuple[str, bytes] | None:
        """Return a name and content for the LMS's feedback zip, or None if it takes none."""
        return None

"""The gradebook's data for one submission. The encoded field names are a stored format."""

from datetime import datetime

from msgspec import Struct, field


class TaskGrade(Struct):
    """People can edit the manual points, the extra points and the comment in nbgrader."""

    automatic_points: float | None = field(default=None, name="auto")
    manual_points: float | None = field(default=None, name="manual")
    extra_points: float | None = field(default=None, name="extra")
    comment: str | None = None
    needs_review: bool = field(default=False, name="in_doubt")
    # What an edit of this row refers to. nbgrader's own tables have neither.
    code_stamp: str = field(default="", name="code")
    max_points: float | None = None


class SubmissionGrades(Struct):
    # In UTC with no zone, as nbgrader stores it.
    timestamp: datetime | None = None
    extension_seconds: float = field(default=0, name="extension")
    tasks: dict[str, TaskGrade] = field(default_factory=dict, name="marks")
    # By unit.
    penalties: dict[str, float] = {}
    # The submission that `timestamp` describes.
    submission_id: str = field(default="", name="hand_in")
    # The kind, the task and the value of each override that was applied.
    overrides: list[tuple[str, str, str]] = field(default_factory=list, name="lines")


class StudentNames(Struct):
    first_name: str | None = None
    last_name: str | None = None
    lms_user_id: str | None = None

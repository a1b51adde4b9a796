"""Converting what earlier releases stored, so that all other code knows one format.

Each step can be repeated, so an interrupted migration finishes on the next run.
"""

import csv
import time
import zipfile
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct

from autograder.common.storage import write_atomically
from autograder.course import override_versions
from autograder.course.archives import (
    METADATA_MEMBER,
    SubmissionArchive,
    open_archive,
    store_submission,
)
from autograder.course.collected import (
    PLACEHOLDER_TEXT,
    get_trusted_marker_path,
    read_collected_timestamp,
)
from autograder.course.directory import OVERRIDES_FILE, Course
from autograder.course.git_files import write_git_files
from autograder.course.history import HistoryEntry, ScoreHistory, get_history_path
from autograder.course.records import read_record, write_record
from autograder.course.summaries import (
    AssignmentSummary,
    SummaryRow,
    get_summary_path,
    read_summary,
    write_summary,
)
from autograder.lms.metadata import METADATA_VERSION, SubmissionMetadata
from autograder.lms.persons import Person
from autograder.scoring.calculation import ScoreState
from autograder.submission.files import SkippedFile, read_directory

COURSE_FORMAT = 3
# Format 1 kept a student's current submission as STUDENT.zip, and the replaced ones here.
SUPERSEDED_DIRECTORY = "earlier"


class FormatRecord(Struct):
    version: int = 0
    # Every submission that was imported before this time came through an earlier release.
    migration_time: float = 0


def read_format(course: Course) -> FormatRecord:
    return read_record(course.state_directory / "format.json", FormatRecord)


def migrate_course(course: Course) -> None:
    """Bring the course to `COURSE_FORMAT`. The caller holds the course's lock."""
    write_git_files(course.root)
    for directory in sorted(course.originals_directory.glob("*/")):
        _convert_format_1_archives(course, directory)
    for assignment_name in course.assignments:
        _convert_summary(course, assignment_name)
    old_backup = course.backup_directory / OVERRIDES_FILE
    if old_backup.exists():
        override_versions.store_version(course, old_backup.read_text("utf-8-sig", "replace"))
        old_backup.unlink()
    write_record(course.state_directory / "format.json", FormatRecord(COURSE_FORMAT, time.time()))


def _convert_format_1_archives(course: Course, directory: Path) -> None:
    superseded_paths = sorted(directory.glob(f"{SUPERSEDED_DIRECTORY}/[!.]*.zip"))
    for path in [*superseded_paths, *sorted(directory.glob("[!.]*.zip"))]:
        archive = open_archive(path)
        if archive.metadata.version == METADATA_VERSION:
            continue  # A student whose id is "earlier".
        metadata = msgspec.structs.replace(
            archive.metadata,
            version=METADATA_VERSION,
            is_superseded=path in superseded_paths,
            import_time_ns=min(path.stat().st_mtime_ns, time.time_ns()),
        )
        if not metadata.is_superseded:
            _archive_replaced_collection(course, archive, metadata.import_time_ns)
            marker_path = get_trusted_marker_path(course, directory.name, path.stem)
            write_atomically(marker_path, PLACEHOLDER_TEXT)
        stored = store_submission(directory, metadata, archive.read_files(), [])
        if stored.metadata.is_superseded and not metadata.is_superseded:
            # The student went back to the files of a superseded submission.
            stored.path.unlink()
            store_submission(directory, metadata, archive.read_files(), [])
        (course.backup_directory / path.relative_to(course.root)).unlink(missing_ok=True)
        path.unlink()


def _archive_replaced_collection(course: Course, archive: SubmissionArchive, time_ns: int) -> None:
    """Archive, as the earlier submission, collected work that a format 1 import replaced."""
    with zipfile.ZipFile(archive.path) as opened:
        replaced_timestamp = msgspec.json.decode(opened.read(METADATA_MEMBER)).get("replaces")
    assignment_name, student_id = archive.path.parent.name, archive.path.stem
    timestamp = read_collected_timestamp(course, assignment_name, student_id)
    if timestamp is None or timestamp != replaced_timestamp:
        return
    metadata = SubmissionMetadata(
        Person(student_id, student_id),
        timestamp=timestamp or None,
        is_collected=True,
        import_time_ns=time_ns - 10**9,
    )
    files = read_directory(course.get_nbgrader_directory("submitted", student_id, assignment_name))
    store_submission(archive.path.parent, metadata, files, [])


def _convert_summary(course: Course, assignment_name: str) -> None:
    """Keep the scores that were last published, so that the next run can list what changes."""
    if read_summary(course, assignment_name):
        return
    old_summary: dict[str, Any] = {}
    with suppress(FileNotFoundError, msgspec.DecodeError):
        old_summary = msgspec.json.decode(get_summary_path(course, assignment_name).read_bytes())
    rows = _read_published_rows(course, assignment_name, old_summary)
    if not rows and not old_summary:
        return
    summary = AssignmentSummary(
        rows=rows,
        max_points=old_summary.get("max_points", course.assignments[assignment_name].max_points),
        unassigned_files=msgspec.convert(old_summary.get("stray", []), list[SkippedFile]),
        started_units=old_summary.get("started", []),
        confinement=old_summary.get("confinement", "sandbox"),
    )
    history_path, now = get_history_path(course, assignment_name), datetime.now(UTC)
    history = read_record(history_path, ScoreHistory)
    for row in rows:
        entry = HistoryEntry(now, row.state, row.score, summary.max_points, "before the upgrade")
        if row.state is not ScoreState.NO_SUBMISSION:
            history.entries.setdefault(row.student_id, [entry])
    write_record(history_path, history)
    write_summary(course, assignment_name, summary)


def _read_published_rows(
    course: Course, assignment_name: str, old_summary: dict[str, Any]
) -> list[SummaryRow]:
    """Read grades.csv, which every release rewrites. Without it, use the old summary."""
    records = [
        {"student": row["id"], "score": row["score"], "state": row.get("state")}
        for row in old_summary.get("rows", [])
    ]
    path = course.get_results_directory(assignment_name) / "grades.csv"
    with suppress(FileNotFoundError, UnicodeDecodeError), path.open(encoding="utf-8") as stream:
        reader = csv.DictReader(stream)
        if "student" in (reader.fieldnames or []):
            records = list(reader)
    task_names = course.assignments[assignment_name].points
    rows = []
    for record in records:
        score = _parse_points(record["score"])
        default_state = ScoreState.NO_SUBMISSION if score is None else ScoreState.GRADED
        rows.append(
            SummaryRow(
                student_id=record["student"].removeprefix("'"),
                state=ScoreState(record.get("state") or default_state),
                score=score,
                penalty=_parse_points(record.get("late_penalty")) or 0,
                task_points={
                    task: _parse_points(record[task]) for task in task_names if task in record
                },
            )
        )
    return rows


def _parse_points(value: str | float | None) -> float | None:
    with suppress(TypeError, ValueError):
        return float(value)  # type: ignore[arg-type]
    return None

"""The messages between a grading run and its graders. A StudentGrade is also what is cached."""

import math
from collections.abc import Sequence
from enum import StrEnum
from io import BufferedIOBase

import msgspec
from msgspec import Struct, field

from autograder.curriculum.units import Unit
from autograder.results import TaskResult, build_internal_error_result
from autograder.submission.files import SubmissionFiles
from autograder.worker.framing import frame_message, receive_message

# The SandboxPolicy, in a grader's working directory.
POLICY_FILE = "policy.json"


class GraderSetup(Struct):
    """What a grader needs for all students. It arrives too late for a worker to inherit."""

    # For each of the course's own units, its lesson and the directory of its checks.
    course_unit_paths: list[tuple[str, str]]
    # By name, the cache key of each unit to grade.
    unit_keys: dict[str, str]
    hidden_files: list[str]
    hidden_seed: str
    # Of every unit, drafts included, since they decide which file is taken for which unit.
    task_names: list[str]
    # By name, the cache key of each unit that the graded ones may import tasks from.
    dependency_keys: dict[str, str]


class StartupStatus(StrEnum):
    READY = "ready"
    SANDBOX_UNAVAILABLE = "sandbox unavailable"
    FAILED = "failed"


class StartupReport(Struct):
    """A grader's first message."""

    status: StartupStatus
    error_message: str = ""


class UnitGrade(Struct):
    """One student's results for one unit. Each dict is keyed by task, unless it says otherwise."""

    # The cache key. It is empty after an internal error, so that the next run tries again.
    key: str
    tasks: list[TaskResult]
    # The source code, for people to read.
    code: dict[str, str] = {}
    # The source code of each helper module, by its name.
    helpers: dict[str, str] = {}
    # A short hash of the code, which ties manual points to the code that they were given for.
    code_hashes: dict[str, str] = field(default_factory=dict, name="stamps")
    # For a failed task, the location and source of each statement that may be the cause.
    suspect_code: dict[str, list[tuple[str, str]]] = field(default_factory=dict, name="suspects")
    # The AST fingerprints by which similar work is found.
    fingerprints: dict[str, list[int]] = field(default_factory=dict, name="shapes")
    # A hash of each definition that the task needs, except those of other tasks.
    definition_hashes: dict[str, list[str]] = {}
    # The tasks whose answer may be in a file that could not be read.
    tasks_with_unread_files: list[str] = []


class StudentGrade(Struct):
    key: str
    units: dict[str, UnitGrade]
    notes: list[str] = []
    unused_files: list[str] = []

    @property
    def is_free_of_internal_errors(self) -> bool:
        return all(unit.key for unit in self.units.values())

    @classmethod
    def from_internal_error(cls, key: str, units: Sequence[Unit], reason: str) -> "StudentGrade":
        grades = {}
        for unit in units:
            results = [build_internal_error_result(task, reason) for task in unit.graded_tasks]
            grades[unit.name] = UnitGrade("", results)
        return cls(key, grades)


class GradingJob(Struct):
    # Newest first. Each task is taken from the first submission that has started it.
    submissions: list[SubmissionFiles]
    key: str
    # By unit, earlier grades. One is reused if its key is unchanged.
    previous_grades: dict[str, UnitGrade]


def write_message(stream: BufferedIOBase, message: Struct) -> None:
    stream.write(frame_message(msgspec.msgpack.encode(message)))
    stream.flush()


def read_message[T: Struct](stream: BufferedIOBase, message_type: type[T]) -> T:
    """Raise EOFError once the peer is gone. Both sides are trusted, so no size limit applies."""
    payload = receive_message(stream.read1, max_bytes=math.inf)
    return msgspec.msgpack.decode(payload, type=message_type)

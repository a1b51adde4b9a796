"""The reasons why a task that did not pass may still be right, so that its score is held."""

import re
import sys
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from msgspec import structs

from autograder.assertions import mistakes
from autograder.common import paths
from autograder.common.text import escape_unprintable, format_single_line
from autograder.judge.model import CandidateFailure
from autograder.judge.search import CandidateSearch
from autograder.results import TaskResult
from autograder.submission.attempts import MAX_CANDIDATES, TaskAttempt
from autograder.submission.candidates import CandidateProgram
from autograder.submission.parsing import describe_unread_file
from autograder.submission.slicing import GUARANTEED_PACKAGES
from autograder.submission.statements import format_location

MAX_LISTED_FILES = 3
# Installing one of these would not help, so a failed import of one is not a reason for a hold.
NEVER_MISSING_PACKAGES = {*GUARANTEED_PACKAGES, paths.PACKAGE.name}
# These mistakes break a documented limit, and so are final even if the task passed in a notebook.
DOCUMENTED_LIMIT_MISTAKES = {*mistakes.LIMITS, "outside-access"}
DEVICE_NAME = re.compile(r"""(?<=["'.])(cuda|mps|xpu)\b""")
PASSED_WHEN_SAVED = (
    "The notebook's saved output says that this task passes, but its saved code does not. The "
    "cell may have been edited after it last ran, or need something that only that kernel had. "
    "Restart the kernel, run all cells, and save."
)


class HoldReason(NamedTuple):
    for_instructor: str
    for_student: str


def add_hold_reasons(result: TaskResult, reasons: Sequence[HoldReason]) -> TaskResult:
    if not reasons:
        return result
    held = escape_unprintable(" ".join(reason.for_instructor for reason in reasons))
    result = structs.replace(result, held=held)
    return result.add_paragraphs(*(reason.for_student for reason in reasons))


def list_hold_reasons(search: CandidateSearch) -> list[HoldReason]:
    """List the reasons for a search in which no candidate passed."""
    reasons = list_missing_resources(search.failures) + list_unread_files(search.attempt)
    if search.attempt.is_started:
        if not reasons:
            reasons += list_environment_differences(search.select_reported_failure())
        if search.timed_out_statements:
            reasons.append(describe_timed_out_statement(min(search.timed_out_statements)))
    if search.is_truncated:
        advice = (
            f"There are more versions of this task than are tried: at most {MAX_CANDIDATES}, and "
            "none after two have run out of time. Delete those that you no longer need."
        )
        reasons.append(HoldReason("Has more versions than were tried.", advice))
    return reasons


def find_missing_package(failure: CandidateFailure, trust_worker: bool = True) -> str:
    """Return the package whose import caused `failure`, or "".

    A worker that has seen hidden inputs or a reference could spell them out in a made-up name.
    From such a worker, only a name that the code imports is accepted.
    """
    package = failure.details.package
    if not package.isidentifier() or package in NEVER_MISSING_PACKAGES:
        return ""
    if package in failure.candidate.packages or (trust_worker and not failure.is_hidden):
        return package
    return ""


def find_requested_device(candidate: CandidateProgram) -> str:
    """Return the accelerator that the code names, as a phrase for a sentence."""
    statements = candidate.program.list_all_statements() if candidate.program else []
    for statement in statements:
        if match := DEVICE_NAME.search(statement.source):
            return f"the device `{match[1]}`"
    return "a GPU"


def list_missing_resources(
    failures: Iterable[CandidateFailure], trust_worker: bool = True
) -> list[HoldReason]:
    """List the packages and devices that intended candidates needed, and the grader lacks."""
    reasons = []
    for failure in failures:
        if not failure.candidate.is_intended:
            continue
        mistake = failure.details.mistake
        if package := find_missing_package(failure, trust_worker):
            reason = f"Needs `{package}`, which cannot be imported here."
            reasons.append(HoldReason(reason, mistakes.build_missing_package_mistake(package).text))
        elif mistake and mistake.id == "fixed-device":
            reason = (
                f"Needs {find_requested_device(failure.candidate)}, and grading has only a CPU."
            )
            reasons.append(HoldReason(reason, mistake.text))
    return list(dict.fromkeys(reasons))


def list_unread_files(attempt: TaskAttempt) -> list[HoldReason]:
    descriptions = map(describe_unread_file, attempt.unread_files[:MAX_LISTED_FILES])
    return [HoldReason(description, description) for description in descriptions]


def list_environment_differences(failure: CandidateFailure) -> list[HoldReason]:
    """List the signs that the code works on the student's own Python or kernel."""
    candidate = failure.candidate
    if candidate.syntax_error and candidate.syntax_error.may_be_newer_python:
        version = f"{sys.version_info.major}.{sys.version_info.minor}"
        advice = f"This line may need a newer Python than {version}, which checked it."
        return [HoldReason(f"May be written for a newer Python than {version}.", advice)]
    if failure.is_hidden or failure.mistake_id in DOCUMENTED_LIMIT_MISTAKES:
        return []
    if candidate.passed_in_order and failure.details.raised:
        reason = "Passed in the student's last run from the top, but raises an error here."
        return [HoldReason(reason, PASSED_WHEN_SAVED)]
    return []


def describe_timed_out_statement(statement_id: str) -> HoldReason:
    origin, _, line = statement_id.rpartition(":")
    location = format_single_line(format_location(origin, int(line)))
    advice = (
        f"This task may depend on a statement outside it, at {location}, which was stopped at the "
        "time limit. So it was checked without that work, and the diagnosis may be wrong. A "
        "task should need only its arguments."
    )
    return HoldReason(f"May need a statement that ran out of time, at {location}.", advice)

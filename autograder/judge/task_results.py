"""Turning a finished candidate search into the task's entry in the result record."""

import re
import traceback
from pathlib import Path

from autograder.assertions import mistakes
from autograder.assertions.mistakes import Mistake
from autograder.common.storage import compute_hash
from autograder.common.text import format_list, format_single_line, truncate_text
from autograder.curriculum.regions import render_stub
from autograder.curriculum.units import Task
from autograder.judge.holds import (
    PASSED_WHEN_SAVED,
    add_hold_reasons,
    find_missing_package,
    list_hold_reasons,
    list_unread_files,
)
from autograder.judge.model import CandidateFailure
from autograder.judge.search import CandidateSearch
from autograder.judge.syntax_errors import build_syntax_failure
from autograder.results import (
    NOT_RUN,
    TaskResult,
    build_internal_error_result,
    build_result,
    join_paragraphs,
)
from autograder.submission.attempts import TaskAttempt, is_named_after_unit
from autograder.submission.candidates import CandidateProgram

HIDDEN_INPUTS_NOTE = "The public cases pass; this was on hidden inputs, so only shapes are shown."


def build_task_result(
    task: Task, search: CandidateSearch, cause: Mistake | None = None
) -> TaskResult:
    """Return the result of `search`. If the task failed, `cause` replaces the diagnosed mistake."""
    if candidate := search.current:
        diagnosis = join_paragraphs(
            *search.notes, candidate.remark, describe_global_variable_reads(candidate)
        )
        return build_result(task, "passed", location=candidate.location, diagnosis=diagnosis)
    for failure in search.failures:
        if failure.is_internal_error:
            return build_internal_error_result(task, describe_internal_error(failure))
    if search.attempt.is_started:
        result = build_failed_result(task, search, cause)
    else:
        result = build_not_started_result(task, search.attempt)
    return add_hold_reasons(result, list_hold_reasons(search))


def build_written_question_result(question: Task, attempt: TaskAttempt) -> TaskResult:
    """Return the result of a written question, which has no points until a person marks it."""
    if attempt.written_answer:
        return build_result(
            question, "written", location=attempt.location, held="An answer is not marked."
        )
    reasons = [reason.for_instructor for reason in list_unread_files(attempt)]
    held = " ".join([attempt.explanation, *reasons]).strip()
    return build_result(question, "not_started", diagnosis=held or "Not answered.", held=held)


def build_not_started_result(task: Task, attempt: TaskAttempt) -> TaskResult:
    has_unread_file = any(
        is_named_after_unit(file.path, task.unit) for file in attempt.unread_files
    )
    if has_unread_file and not attempt.location:
        return build_result(task, "failed", mistake="unreadable-file")
    if attempt.explanation:
        diagnosis = attempt.explanation
    elif "NotImplementedError" in render_stub(task.source):
        diagnosis = "Not started."
    else:
        diagnosis = (
            "Not started: the program is as it was given. Run it, and look for what is wrong."
        )
    mistake = NOT_RUN if attempt.not_run else None
    return build_result(
        task, "not_started", mistake=mistake, location=attempt.location, diagnosis=diagnosis
    )


def build_failed_result(task: Task, search: CandidateSearch, cause: Mistake | None) -> TaskResult:
    failure = search.select_reported_failure()
    candidate = failure.candidate
    if package := find_missing_package(failure):
        cause = cause or mistakes.build_missing_package_mistake(package)
    elif candidate.syntax_error and not failure.is_hidden:
        failure = CandidateFailure(candidate, build_syntax_failure(candidate.syntax_error))
    details = failure.details
    mistake = cause or details.mistake
    paragraphs = [
        mistake.text if mistake else describe_undiagnosed_failure(failure),
        describe_global_variable_reads(candidate),
        describe_other_candidates(candidate, search),
    ]
    if failure.is_hidden:
        paragraphs.append(HIDDEN_INPUTS_NOTE)
        location = candidate.location
        evidence = details.shapes
        output_hash = ""
    else:
        if candidate.passed_when_saved:
            paragraphs.append(PASSED_WHEN_SAVED)
        location = details.location or candidate.location
        evidence = join_paragraphs(details.evidence, failure.trace)
        check_name = failure.check.item.name if failure.check else ""
        output_hash = compute_hash(check_name, details.output)[:8]
    return build_result(
        task,
        "failed",
        mistake=mistake.id if mistake else None,
        location=location,
        evidence=evidence,
        diagnosis=join_paragraphs(*paragraphs),
        output=output_hash,
        replay_seed=failure.seed,
        has_trace=bool(failure.trace),
    )


def describe_internal_error(failure: CandidateFailure) -> str:
    if failure.is_hidden:
        return f"{type(failure.error).__name__} in a check on hidden inputs"
    location = ""
    for frame in traceback.extract_tb(failure.error.__traceback__):
        file_name = Path(frame.filename).name
        if file_name.startswith("test_"):
            location = f"In {file_name}, line {frame.lineno}: "
    description = "".join(traceback.format_exception_only(failure.error)).strip()
    return truncate_text(location + description, 600)


def describe_undiagnosed_failure(failure: CandidateFailure) -> str:
    subject = "A check of your instructor's"
    if failure.check:
        sentence = re.sub(r"^test_|\[.*", "", failure.check.item.name).replace("_", " ")
        subject = f'The check "{sentence}"'
    return f"{subject} failed, in a way that matches no mistake that the checks know."


def describe_other_candidates(reported: CandidateProgram, search: CandidateSearch) -> str:
    locations = []
    for failure in search.failures:
        candidate = failure.candidate
        if candidate.is_intended and candidate.location != reported.location:
            locations.append(format_single_line(candidate.location))
    if not locations:
        return ""
    return f"Also tried, without a pass: {format_list(list(dict.fromkeys(locations)))}."


def describe_global_variable_reads(candidate: CandidateProgram) -> str:
    if not candidate.global_data:
        return ""
    names = ", ".join(f"`{name}`" for name in candidate.global_data[:5])
    return (
        f"This task reads {names} from outside the function. If that is data left over from "
        "trying things out, take it from the arguments instead: it may differ in grading."
    )

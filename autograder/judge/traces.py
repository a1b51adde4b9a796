"""Recording and formatting a trace of the student's lines on the call that failed."""

import textwrap
from collections.abc import Collection, Sequence

from msgspec import structs

from autograder.assertions.mistakes import CheckFailure
from autograder.common.text import format_single_line
from autograder.execution.executors import InvokeFunction
from autograder.judge.model import CandidateFailure, TraceMode
from autograder.results.text import WIDTH
from autograder.worker.messages import InvokeRequest, TraceStep, WorkerReply

TRACE_HEADING = "Your lines on this case"
# These say what is wrong with a value, and not which step caused it.
UNSPECIFIC_MISTAKES = {
    *("wrong-shape", "not-finite", "gradient-cut", "gradient-differs", "gradient-not-finite"),
    *("shape-mismatch", "matmul-mismatch", "dtype-mismatch", "no-such-dimension", "reshape-size"),
}
# Reading an attribute runs no student code, so the calls before the failed one are traced too.
TRACED_CALL_COUNT = 12
MAX_STEPS = 200
MAX_LINES = 24
LINE_WIDTH = WIDTH - 2
INDENT = " " * 10
ELLIPSIS_LINE = "   ..."


def should_trace(failure: CandidateFailure, mode: TraceMode) -> bool:
    if failure.is_hidden or not failure.call_number or not isinstance(failure.error, CheckFailure):
        return False
    if mode is TraceMode.IF_UNDIAGNOSED:
        return failure.mistake_id is None or failure.mistake_id in UNSPECIFIC_MISTAKES
    return mode is TraceMode.ALWAYS


class TraceCompleteError(Exception):
    """Stops a check that has been repeated as far as the call that failed."""


class TraceRecorder:
    """Wraps `invoke`, and keeps the last trace up to the call `last_call_number`."""

    def __init__(self, invoke: InvokeFunction, last_call_number: int) -> None:
        self.steps: list[TraceStep] = []
        # Whether the latest call raised an exception.
        self.has_raised = False
        self._invoke = invoke
        self._remaining_call_count = last_call_number

    def invoke(self, request: InvokeRequest) -> WorkerReply:
        self._remaining_call_count -= 1
        is_traced = self._remaining_call_count < TRACED_CALL_COUNT
        reply = self._invoke(structs.replace(request, trace=is_traced))
        self.steps = reply.trace_steps or self.steps
        self.has_raised = reply.error is not None
        if self._remaining_call_count <= 0:
            raise TraceCompleteError
        return reply


def format_trace(steps: Sequence[TraceStep]) -> str:
    """Return at most MAX_LINES lines, with the most relevant `steps` that fit."""
    steps = steps[:MAX_STEPS]
    priorities = [
        (compute_step_relevance(step, steps[0]), index) for index, step in enumerate(steps)
    ]
    shown_indices: set[int] = set()
    for _, index in sorted(priorities, reverse=True):
        if len(format_steps(steps, shown_indices | {index})) < MAX_LINES:
            shown_indices.add(index)
    if not shown_indices:
        return ""
    heading = TRACE_HEADING
    if any(step.is_truncated for step in steps):
        heading += ", as far as it was followed"
    return "\n".join([f"{heading}:", *format_steps(steps, shown_indices)])


def compute_step_relevance(step: TraceStep, first_step: TraceStep) -> int:
    """Return the relevance of `step`: an exception counts most, then a remark, then the task."""
    is_in_task = step.function == first_step.function
    return 8 * step.raised + 3 * bool(step.remarks) + 2 * is_in_task + bool(step.outputs)


def format_steps(steps: Sequence[TraceStep], shown_indices: Collection[int]) -> list[str]:
    lines: list[str] = []
    # A trace within one function needs no heading for it.
    function_names = {step.function for step in steps}
    current_function = steps[0].function if len(function_names) == 1 else ""
    for index, step in enumerate(steps):
        if index in shown_indices:
            if step.function != current_function:
                current_function = step.function
                lines.append(f"in {format_single_line(step.function, 60)}:")
            lines += format_step(step)
        elif lines[-1:] != [ELLIPSIS_LINE]:
            lines.append(ELLIPSIS_LINE)
    return lines


def format_step(step: TraceStep) -> list[str]:
    code_lines = textwrap.wrap(format_single_line(step.code), LINE_WIDTH - len(INDENT)) or [""]
    lines = [f"{step.line % 100_000:>4}  {code_lines[0]}"]
    lines += [INDENT + line for line in code_lines[1:]]
    phrases = format_values(step.inputs)
    if step.raised:
        phrases += ["->", "an error"]
    elif step.outputs:
        phrases += ["->", *format_values(step.outputs)]
    if step.run_count > 1:
        phrases.append(f"(run {step.run_number} of {step.run_count})")
    combined_line = f"{lines[-1]:<34}   {' '.join(phrases)}".rstrip()
    if len(combined_line) <= LINE_WIDTH:
        lines[-1] = combined_line
    else:
        lines += wrap_phrases(phrases)
    for remark in step.remarks[:3]:
        lines += wrap_phrases(["!", *format_single_line(remark, 120).split()])
    return lines


def format_values(summaries: Sequence[str]) -> list[str]:
    """Return the first six `summaries`, with a comma after each but the last."""
    phrases = [format_single_line(summary, 60) for summary in summaries[:6]]
    return [f"{phrase}," for phrase in phrases[:-1]] + phrases[-1:]


def wrap_phrases(phrases: Sequence[str]) -> list[str]:
    """Fill indented lines with `phrases`, without splitting any."""
    text = " ".join(phrase.replace(" ", "\0") for phrase in phrases)
    lines = textwrap.wrap(text, LINE_WIDTH, initial_indent=INDENT, subsequent_indent=INDENT)
    return [line.replace("\0", " ") for line in lines]

"""Tracing student code line by line, with the values that each statement reads and produces."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from types import CodeType, FrameType
from typing import Any

import torch
from torch import Tensor
from torch.overrides import TorchFunctionMode

from autograder.worker.exception_reports import sanitize_text
from autograder.worker.gradients import iterate_tensors
from autograder.worker.messages import TraceStep
from autograder.worker.operation_log import FramePredicate
from autograder.worker.statement_spans import TraceableStatement, find_traceable_statements
from autograder.worker.trace_remarks import (
    describe_non_finite_source,
    find_non_finite_kinds,
    list_broadcast_remarks,
    list_detached_result_remarks,
)
from autograder.worker.value_summaries import (
    UNDEFINED,
    VariableSnapshot,
    read_variable,
    snapshot_variables,
    summarize_value,
)

# After this many statements the code continues untraced, at its usual speed.
MAX_STATEMENT_RUNS = 4000
MAX_SUMMARY_LENGTH = 80
# The frames of these functions lie between a line of code and the operation that it calls.
DISPATCH_FUNCTIONS = {"__torch_function__", "handle_torch_function", "mse_loss", "l1_loss"}


@dataclass
class TracedStatementExecution:
    """One execution of a statement, which is still in progress."""

    span: TraceableStatement
    frame: FrameType
    variables_before: dict[str, VariableSnapshot]
    remarks: list[str] = field(default_factory=list)
    raised: bool = False


class LineTracer(TorchFunctionMode):
    """Keeps one run of each statement: the last, unless an earlier one has more remarks."""

    def __init__(self, is_student_frame: FramePredicate) -> None:
        super().__init__()
        self._is_student_frame = is_student_frame
        self._spans: dict[CodeType, dict[int, TraceableStatement]] = {}
        self._steps: dict[tuple[CodeType, int], TraceStep] = {}
        self._active_runs: dict[FrameType, TracedStatementExecution] = {}
        self._run_count = 0
        self._reported_non_finite_kinds: set[str] = set()

    @contextmanager
    def trace_lines(self) -> Iterator[None]:
        previous_tracer = sys.gettrace()
        sys.settrace(self._handle_call)
        try:
            with self:
                yield
        finally:
            sys.settrace(previous_tracer)

    def list_steps(self) -> list[TraceStep]:
        for (code, line), step in self._steps.items():
            body_line = self._spans[code][line].body_line
            if body_line and (code, body_line) not in self._steps and not step.raised:
                step.remarks.append("the loop's body never ran")
            if step.code.endswith(":"):
                step.run_count = 1
            step.is_truncated = self._run_count > MAX_STATEMENT_RUNS
        return list(self._steps.values())

    def _handle_call(self, frame: FrameType, _event: str, _argument: Any) -> Any:
        if self._run_count > MAX_STATEMENT_RUNS or not self._is_student_frame(frame):
            return None
        if frame.f_code not in self._spans:
            self._spans[frame.f_code] = {}
            with suppress(Exception):
                self._spans[frame.f_code] = find_traceable_statements(frame.f_code)
        return self._handle_event if self._spans[frame.f_code] else None

    def _handle_event(self, frame: FrameType, event: str, argument: Any) -> Any:
        run = self._active_runs.get(frame)
        span = self._spans[frame.f_code].get(frame.f_lineno)
        if event == "line" and run and run.span is span:
            return self._handle_event
        # A value that cannot be inspected, such as a tensor under vmap, must not stop the code.
        with suppress(Exception), torch._C.DisableTorchFunction():
            if event == "exception" and run:
                run.raised = not issubclass(argument[0], StopIteration | GeneratorExit)
            elif run:
                has_result = event == "return" and run.span.code.startswith(("return", "yield"))
                del self._active_runs[frame]
                self._finish_run(run, argument if has_result else UNDEFINED)
            if event == "line" and span:
                self._start_run(span, frame)
        if self._run_count > MAX_STATEMENT_RUNS:
            sys.settrace(None)
            self._active_runs.clear()
        return self._handle_event

    def _start_run(self, span: TraceableStatement, frame: FrameType) -> None:
        self._run_count += 1
        code = frame.f_code
        function_name = code.co_name
        if code.co_varnames[:1] == ("self",) and frame.f_locals.get("self") is not None:
            function_name = f"{type(frame.f_locals['self']).__name__}.{function_name}"
        step = TraceStep(sanitize_text(function_name, 60), span.line, sanitize_text(span.code, 200))
        self._steps.setdefault((code, span.line), step).run_count += 1
        variables = snapshot_variables(span.read_names, frame)
        self._active_runs[frame] = TracedStatementExecution(span, frame, variables)

    def _finish_run(self, run: TracedStatementExecution, result: Any) -> None:
        span = run.span
        step = self._steps[run.frame.f_code, span.line]
        remarks = list(dict.fromkeys(run.remarks))
        if len(remarks) < len(step.remarks) and not run.raised:
            return
        inputs = [f"{name} {value.summary}" for name, value in run.variables_before.items()]
        outputs = []
        if not run.raised:
            variables = snapshot_variables(span.assigned_names + span.read_names, run.frame)
            for name, value in variables.items():
                if name in span.assigned_names or value != run.variables_before.get(name):
                    outputs.append(f"{name} {value.summary}")
            outputs.append(summarize_value(result))
        step.inputs = [sanitize_text(text, MAX_SUMMARY_LENGTH) for text in inputs]
        step.outputs = [sanitize_text(text, MAX_SUMMARY_LENGTH) for text in outputs if text]
        step.remarks = remarks
        step.raised = run.raised
        step.run_number = step.run_count

    def __torch_function__(
        self, func: Callable[..., Any], types: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        kwargs = kwargs or {}
        if not self._active_runs:
            return func(*args, **kwargs)
        run = next(reversed(self._active_runs.values()))
        operands = [*args, *kwargs.values()]
        is_property = func.__name__ == "__get__"
        named_object = getattr(func, "__self__", func) if is_property else func
        operation = str(getattr(named_object, "__name__", "")).strip("_")
        non_finite_kinds = set()
        # Under vmap, reading a tensor's values raises RuntimeError.
        with suppress(RuntimeError):
            non_finite_kinds = find_non_finite_kinds(operands)
        result = func(*args, **kwargs)
        with suppress(RuntimeError):
            if isinstance(result, Tensor) and not is_property and "empty" not in operation:
                new_kinds = find_non_finite_kinds([result]) - non_finite_kinds
                for kind in sorted(new_kinds - self._reported_non_finite_kinds):
                    self._reported_non_finite_kinds.add(kind)
                    run.remarks.append(describe_non_finite_source(kind, operation))
            if self._is_direct_call(sys._getframe(1)):
                tensors = list(iterate_tensors(operands))
                names = {id(read_variable(name, run.frame)): name for name in run.span.read_names}
                run.remarks += list_broadcast_remarks(operation, tensors, names)
                run.remarks += list_detached_result_remarks(operation, tensors, result)
        return result

    def _is_direct_call(self, frame: FrameType | None) -> bool:
        """Return whether student code called the operation, and not a layer or a callback."""
        while frame:
            is_tensor_method = frame.f_globals.get("__name__") == "torch._tensor"
            if not is_tensor_method and frame.f_code.co_name not in DISPATCH_FUNCTIONS:
                return self._is_student_frame(frame)
            frame = frame.f_back
        return False

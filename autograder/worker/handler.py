"""Handling requests. The same code serves in a worker process and in the caller's process."""

import bdb
import importlib
import re
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, nullcontext
from operator import attrgetter
from types import FrameType, NoneType
from typing import Any

import msgspec
import torch

from autograder.common.text import add_article
from autograder.worker.compiler_bypass import COMPILER_MODULE
from autograder.worker.console import MAX_PRINTED_LENGTH, capture_console
from autograder.worker.data_files import DataFiles, collect_data_files
from autograder.worker.debugging import is_debugger_exit
from autograder.worker.exception_reports import describe_exception, sanitize_text
from autograder.worker.gradients import compute_input_gradients, list_tensors_requiring_grad
from autograder.worker.isolation import ProgramProcessSettings, isolate_torch_state
from autograder.worker.loading import LoadTimeBudget, ProgramLoader
from autograder.worker.messages import (
    STUDENT_MODULE_MARKER,
    ExceptionReport,
    ExceptionStage,
    InvokeRequest,
    LoadRequest,
    WorkerReply,
    WorkerRequest,
)
from autograder.worker.observation import ObservedTask
from autograder.worker.request_serialization import deserialize_call
from autograder.worker.runtime_patches import apply_runtime_patches
from autograder.worker.serialization import serialize_value
from autograder.worker.timeouts import TimeLimit, enforce_timeout
from autograder.worker.tracing import LineTracer

REQUEST_DECODER = msgspec.msgpack.Decoder(WorkerRequest)
# The name in the message of a NameError, an AttributeError or an ImportError.
MISSING_NAME = re.compile(r"(?:name|attribute) '(\w+)'")
MAX_CAUSE_DEPTH = 10


class NotCallableError(Exception):
    """The task's name is bound to something that cannot be called."""


class LoadedTask:
    """The task of one LoadRequest, with the objects that its current check has retained."""

    def __init__(self, request: LoadRequest, namespace: dict[str, Any]) -> None:
        """Run the request's program. If it has none, the task is taken from `namespace`."""
        # The latest exception of student code, for a post-mortem debugger.
        self.last_exception: BaseException | None = None
        self._request = request
        self._namespace = namespace
        self._retained_objects: dict[int, Any] = {}
        self._loader: ProgramLoader | None = None
        program = request.program
        data_files = collect_data_files(program, request.unit_data)
        self._data_files = DataFiles(data_files)
        # Swapping settings takes as long as a small call, so it is skipped where it is needless.
        self._settings = None
        if program is None or program.may_change_process():
            self._settings = ProgramProcessSettings()
        budget = LoadTimeBudget(request.timeout_seconds, request.low_priority_statements)
        if program:
            self._loader = ProgramLoader(program, budget, data_files)
            with self._enter_runtime():
                self._namespace = self._loader.load()
        self.timed_out_statements = sorted(budget.timed_out_statements)

    def invoke(self, request: InvokeRequest) -> WorkerReply:
        if request.starts_check:
            self._retained_objects.clear()
        tracer = LineTracer(self._is_student_frame) if request.trace else None
        with self._enter_runtime():
            reply = self._call(request, tracer)
        if tracer:
            reply.trace_steps = tracer.list_steps()
        return reply

    def close(self) -> None:
        self._retained_objects.clear()
        self._data_files.close()
        if self._loader:
            self._loader.unload()

    @contextmanager
    def _enter_runtime(self) -> Iterator[None]:
        with (
            self._settings.activate() if self._settings else nullcontext(),
            apply_runtime_patches(self._request.audit_level),
            self._data_files.make_readable(),
        ):
            yield

    def _call(self, request: InvokeRequest, tracer: LineTracer | None) -> WorkerReply:
        self.last_exception = None
        probe, arguments, keywords = deserialize_call(
            request.serialized_call, self._retained_objects
        )
        argument_values = [*arguments, *keywords.values()]
        gradient_inputs = list_tensors_requiring_grad(argument_values)
        reply = WorkerReply()
        stage = ExceptionStage.CALL
        task = None
        try:
            with enforce_timeout(self._request.timeout_seconds):
                task = ObservedTask(self._find_callee(request), request, self._is_student_frame)
                if probe:
                    arguments = [task, *arguments]
                else:
                    arguments = [task.wrap_callback(*item) for item in enumerate(arguments)]
                    keywords = {key: task.wrap_callback(key, keywords[key]) for key in keywords}
                with ExitStack() as stack:
                    stack.enter_context(task.log_operations())
                    if tracer:
                        stack.enter_context(tracer.trace_lines())
                    result = (probe or task)(*arguments, **keywords)
                if request.result_id:
                    self._retained_objects[request.result_id] = result
                reply = task.build_reply(result)
                if request.return_arguments:
                    reply.arguments = serialize_value(argument_values)
                if request.return_gradients:
                    stage = ExceptionStage.BACKWARD
                    for path in request.gradient_attributes:
                        target = self._retained_objects[request.target_id]
                        gradient_inputs.append(attrgetter(path)(target))
                    with torch.enable_grad():
                        gradients = compute_input_gradients(result, gradient_inputs)
                    reply.gradients = serialize_value(gradients)
        except KeyboardInterrupt:
            raise
        except BaseException as error:
            reply.error = self._report_exception(error, stage, task)
        return reply

    def _report_exception(
        self, error: BaseException, stage: ExceptionStage, task: ObservedTask | None
    ) -> ExceptionReport:
        load_failure = self._find_load_failure(error)
        self.last_exception = load_failure or error
        report = describe_exception(self.last_exception, self._is_student_frame, stage)
        if load_failure:
            report.stage = ExceptionStage.LOAD
        # No line of the student's raised it, and the task has returned, so its result is to blame.
        is_from_probe = not report.origin and not isinstance(error, TimeLimit)
        if stage is ExceptionStage.CALL and task and task.result_type and is_from_probe:
            is_none = task.result_type is NoneType
            report.stage = ExceptionStage.NO_RESULT if is_none else ExceptionStage.RESULT
        return report

    def _find_callee(self, request: InvokeRequest) -> Any:
        if request.target_id:
            target = self._retained_objects[request.target_id]
            return attrgetter(request.method)(target) if request.method else target
        name = self._request.task_name
        if name not in self._namespace:
            raise NameError(f"name '{name}' is not defined", name=name)
        function = self._namespace[name]
        if not callable(function):
            raise NotCallableError(f"`{name}` now holds {add_article(type(function).__name__)}")
        return function

    def _find_load_failure(self, error: BaseException) -> BaseException | None:
        """If `error` is about a name whose own statement failed, return the root failure."""
        failures = self._loader.failures if self._loader else {}
        root_failure = None
        for _ in range(MAX_CAUSE_DEPTH):
            if not isinstance(error, NameError | AttributeError | ImportError):
                break
            match = MISSING_NAME.search(str(error))
            if not match:
                break
            failure = failures.get(match[1])
            if failure is None and isinstance(error, NameError):
                # Any name may have been meant to come from a star import.
                failure = failures.get("*")
            if failure is None:
                break
            root_failure = error = failure
        return root_failure

    def _is_student_frame(self, frame: FrameType) -> bool:
        return frame.f_globals is self._namespace or STUDENT_MODULE_MARKER in frame.f_globals


class RequestHandler:
    """`namespace` holds the functions for a LoadRequest that has no program."""

    def __init__(
        self, namespace: dict[str, Any] | None = None, allow_debugger: bool = False
    ) -> None:
        self.namespace = {} if namespace is None else namespace
        self.loaded_task: LoadedTask | None = None
        self._allow_debugger = allow_debugger

    def handle_request(self, encoded_request: bytes) -> bytes:
        """Return the encoded reply. Raise BdbQuit if the user quits a debugger in student code."""
        request = REQUEST_DECODER.decode(encoded_request)
        allow_debugger = self._allow_debugger
        seed_offset = 0
        if isinstance(request, InvokeRequest):
            seed_offset = request.seed_offset
            # A traced call is a repeat, and the first one has stopped at every breakpoint.
            allow_debugger = allow_debugger and not request.trace
        with capture_console(allow_debugger) as output, isolate_torch_state(seed_offset):
            reply = self._dispatch_request(request)
        exception = self.loaded_task and self.loaded_task.last_exception
        if allow_debugger and exception and is_debugger_exit(exception):
            raise bdb.BdbQuit from exception
        reply.printed = sanitize_text(output.text, MAX_PRINTED_LENGTH + 1)
        return msgspec.msgpack.encode(reply)

    def unload_task(self) -> None:
        if self.loaded_task:
            self.loaded_task.close()
        self.loaded_task = None

    def _dispatch_request(self, request: WorkerRequest) -> WorkerReply:
        if isinstance(request, InvokeRequest):
            assert self.loaded_task, "an InvokeRequest must follow a LoadRequest"
            return self.loaded_task.invoke(request)
        if isinstance(request, LoadRequest):
            self.unload_task()
            self.loaded_task = LoadedTask(request, self.namespace)
            return WorkerReply(timed_out_statements=self.loaded_task.timed_out_statements)
        importlib.import_module(COMPILER_MODULE)
        return WorkerReply()

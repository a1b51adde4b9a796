"""Sending a check's calls to a worker, and enforcing the task's rules on each reply."""

import itertools
from collections.abc import Callable, Mapping, Sequence
from types import FunctionType
from typing import Any

import torch
from torch import Tensor

from autograder.assertions import mistakes
from autograder.assertions.call import Call
from autograder.assertions.explanations import (
    TASK_INDEPENDENT_MISTAKE_IDS,
    diagnose_exception,
    format_exception_report,
    get_public_exception_name,
)
from autograder.assertions.mistakes import CheckFailure, Mistake
from autograder.assertions.symptoms import match_error_symptoms, run_symptoms_for_audit
from autograder.assertions.task_rules import TaskRules
from autograder.common.text import format_single_line
from autograder.curriculum.units import Task
from autograder.execution.errors import StopReason, WorkerStoppedError
from autograder.execution.executors import InvokeFunction
from autograder.submission.statements import format_location
from autograder.worker.gradients import iterate_tensors
from autograder.worker.messages import (
    LOGGABLE_PACKAGES,
    ExceptionReport,
    ExceptionStage,
    InvokeRequest,
    WorkerReply,
)
from autograder.worker.request_serialization import Probe, serialize_call
from autograder.worker.serialization import deserialize_value

STOP_MISTAKES = {
    StopReason.TIME_LIMIT: mistakes.TIME_LIMIT,
    StopReason.MEMORY_LIMIT: mistakes.MEMORY_LIMIT,
    StopReason.DISK_LIMIT: mistakes.DISK_LIMIT,
    StopReason.PROCESS_EXIT: mistakes.PROCESS_ENDED,
    StopReason.INVALID_REPLY: mistakes.BAD_REPLY,
}


class CallDispatcher:
    """Makes the calls of one run of one check. `find_task` looks up a task of any unit by name."""

    def __init__(
        self,
        task: Task,
        rules: TaskRules,
        invoke: InvokeFunction,
        find_task: Callable[[str], Task | None],
    ) -> None:
        self.task = task
        self.call_count = 0
        self._rules = rules
        self._invoke = invoke
        self._find_task = find_task
        self._generator_ids: dict[torch.Generator, int] = {}
        self._object_ids = itertools.count(1)
        self._seed_offsets = itertools.count()

    def allocate_object_id(self) -> int:
        return next(self._object_ids)

    def build_call(
        self, label: str, method: str, arguments: tuple[Any, ...], keywords: Mapping[str, Any]
    ) -> Call:
        """Return a call whose arguments have the names that `method` has in the stub."""
        signature = self.task.get_signature(method)
        names = list(signature.positional)
        names += [f"argument_{index + 1}" for index in range(len(arguments))]
        named_arguments = dict(zip(names, arguments, strict=False)) | dict(keywords)
        call = Call(
            label, tuple(named_arguments), named_arguments, sent_arguments=(arguments, {**keywords})
        )
        for name, default in signature.defaults.items():
            if name not in named_arguments:
                call.symptom_variables[name] = default
        return call

    def send_call(
        self,
        call: Call,
        probe: Probe | None = None,
        *,
        may_raise: Sequence[str] = (),
        target_id: int = 0,
        method: str = "",
        result_id: int = 0,
        tracked_attributes: Mapping[str, Tensor] | None = None,
    ) -> Call:
        """Make `call` in the worker, and return it with its results. Raise if it breaks a rule.

        `tracked_attributes` are the check's own tensors for the attributes of the target whose
        gradients are compared. InvokeRequest describes the ids and `method`.
        """
        rules = self._rules
        tracked_attributes = tracked_attributes or {}
        self.call_count += 1
        call.number = self.call_count
        if rules.gradients and not result_id:
            call.tracked = collect_named_tensors_requiring_grad(call.arguments) | dict(
                tracked_attributes
            )
        involves_object = target_id or result_id or self.task.is_class
        banned_packages = {name.partition(".")[0] for name in rules.without} & LOGGABLE_PACKAGES
        request = InvokeRequest(
            serialize_call(probe, *call.sent_arguments, self._get_generator_id),
            starts_check=call.number == 1,
            target_id=target_id,
            method=method,
            result_id=result_id,
            seed_offset=next(self._seed_offsets) if involves_object else 0,
            return_gradients=bool(call.tracked),
            gradient_attributes=tuple(tracked_attributes),
            return_arguments=bool(rules.changes and call.arguments),
            log_operations=rules.log_operations or bool(rules.without),
            log_packages=bool(banned_packages),
            allow_global_random=rules.global_random,
        )
        try:
            reply = self._invoke(request)
            copy_reply_to_call(call, request, reply)
        except WorkerStoppedError as error:
            raise call.build_failure("", STOP_MISTAKES[error.reason]) from None
        run_symptoms_for_audit(
            rules.errors, call, error=call.error or ExceptionReport("RuntimeError", "")
        )
        if call.error and {call.error.kind, *call.error.bases}.isdisjoint(may_raise):
            raise self._build_exception_failure(call, call.error)
        self._enforce_rules(call, reply, is_probe=probe is not None)
        return call

    def _get_generator_id(self, generator: torch.Generator) -> int:
        return self._generator_ids.setdefault(generator, self.allocate_object_id())

    def _enforce_rules(self, call: Call, reply: WorkerReply, is_probe: bool) -> None:
        if banned_operations := call.operations.intersection(self._rules.without):
            call.fail("", mistakes.banned(sorted(banned_operations)))
        if reply.used_global_random:
            call.fail("", mistakes.GLOBAL_RANDOM)
        for position, name in enumerate(call.parameters or ()):
            keys = {position, name}
            if keys.intersection(reply.changed_arguments) and name not in self._rules.changes:
                call.fail(f"{name} was changed by the call", mistakes.INPUT_CHANGED)
            # A probe may seed and copy generators, and evaluates their use itself.
            if keys.intersection(reply.reseeded_arguments) and not is_probe:
                call.fail(f"{name} has a new seed", mistakes.GENERATOR_RESEEDED)

    def _diagnose_exception(self, call: Call, error: ExceptionReport) -> Mistake | None:
        undefined_task = self._find_task(error.undefined_name)
        if undefined_task and undefined_task.unit != self.task.unit:
            return mistakes.build_missing_import_mistake(undefined_task.name, undefined_task.unit)
        mistake = diagnose_exception(error)
        is_certain = mistake is not None and mistake.id in TASK_INDEPENDENT_MISTAKE_IDS
        if is_certain or error.stage is ExceptionStage.LOAD:
            return mistake
        return match_error_symptoms(self._rules.errors, call) or mistake

    def _build_exception_failure(self, call: Call, error: ExceptionReport) -> CheckFailure:
        failure = call.build_failure(
            format_exception_report(error),
            self._diagnose_exception(call, error),
            f"raised {get_public_exception_name(error)}",
        )
        if error.origin:
            failure.location = format_single_line(format_location(error.origin, error.line))
        failure.raised = True
        failure.raised_in = error.function
        failure.package = error.package
        return failure


def collect_named_tensors_requiring_grad(arguments: Mapping[str, Any]) -> dict[str, Tensor]:
    """Return the tensors in `arguments` that track gradients, by names such as `params[2]`."""
    tensors = {}
    for name, value in arguments.items():
        for index, tensor in enumerate(iterate_tensors(value)):
            if tensor.requires_grad:
                tensors[name if tensor is value else f"{name}[{index}]"] = tensor
    return tensors


def copy_reply_to_call(call: Call, request: InvokeRequest, reply: WorkerReply) -> None:
    """Deserialize the untrusted `reply`. Raise WorkerStoppedError if it is malformed."""
    call.error = reply.error
    call.printed = reply.printed
    call.operations = frozenset(reply.operations)
    if reply.error:
        return
    try:
        call.value = deserialize_value(reply.value)
        call.facts = dict(deserialize_value(reply.facts))
        callback_logs = dict(reply.callback_calls)
        for position, (name, value) in enumerate(call.arguments.items()):
            if isinstance(value, FunctionType):
                log = callback_logs.get(position, callback_logs.get(name, []))
                call.calls[name] = [tuple(deserialize_value(entry)) for entry in log]
        if request.return_arguments:
            values = deserialize_value(reply.arguments)
            call.after = dict(zip(call.arguments, values, strict=True))
        if request.return_gradients:
            gradients = deserialize_value(reply.gradients)
            call.gradients = dict(zip(call.tracked, gradients, strict=True))
    except (ValueError, TypeError):
        raise WorkerStoppedError(StopReason.INVALID_REPLY) from None

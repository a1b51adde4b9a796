"""Checks of gradient descent, and the diagnosis of its mistakes.

Mark the task with `errors=DESCENT_ERRORS`, and list its parameters in `changes`. Call it from a
probe through `watched`, describe the expected run with a `Descent`, and call `expect_descent`:

    @probe
    def fit(train_bigram, W, xs, ys, steps, lr, l2):
        return watched(train_bigram, W, xs, ys, steps, lr, l2)

    call = student.probe(fit, W, xs, ys, 3, 0.7, 0.2)
    expect_descent(call, Descent([W], [0.7] * 3, lambda params, step: ...), what="W")

Three steps distinguish all the mistakes, if the learning rate is not in `FAMILIAR_RATES`.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import accumulate, combinations
from typing import Any, Literal

import torch
from torch import Tensor

from autograder.authoring import (
    Call,
    Mistake,
    ProbedTask,
    Symptoms,
    close,
    mistake,
    probe,
    side_by_side,
)

__all__ = [
    "ASCENT",
    "CLEARED_BEFORE_ANY",
    "CLEARED_TOO_SOON",
    "DESCENT_ERRORS",
    "FAMILIAR_RATES",
    "FINDINGS",
    "LOSSES_NOT_FLOATS",
    "LOSS_COUNT",
    "NEVER_CLEARED",
    "NOT_A_LEAF",
    "NOT_UPDATED",
    "NO_BACKWARD",
    "ONE_UPDATE",
    "OVERWRITTEN",
    "RATE_FROZEN",
    "RATE_IGNORED",
    "REBOUND",
    "SOME_NOT_UPDATED",
    "TRACKING_LOST",
    "Descent",
    "FaultyRuns",
    "GradientEvent",
    "cause",
    "expect_descent",
    "expect_end",
    "expect_losses",
    "expect_one_float_a_step",
    "expect_one_loss_a_step",
    "expect_tracking",
    "finding_from",
    "gradient_log",
    "log_of_loss",
    "loss_after_update",
    "running_loss",
    "watched",
    "why_unmoved",
]

# The learning rates that students are likely to hard-code.
FAMILIAR_RATES = (1.0, 0.1, 0.01, 0.001, 10.0, 50.0)

# Events and findings are strings, because an enum cannot be sent to the worker.
type GradientEvent = Literal[
    "backward",  # A backward pass ran.
    "cleared",  # A gradient was cleared after the latest backward pass.
    "read_none",  # A `.grad` that was None was read.
    "read_non_leaf",  # That `.grad` belongs to a tensor that is not a leaf.
    "used",  # A gradient was added or subtracted.
    "written",  # A value that derives from a gradient was written into another tensor in place.
]

CLEARED_TOO_SOON = Mistake(
    "gradients-cleared-too-soon",
    "The gradients were cleared before any update had used them, so nothing could be learned. A "
    "gradient must be kept from `backward` until the update. Check the order of these three "
    "operations.",
)
NO_BACKWARD = Mistake(
    "no-backward",
    "No backward pass ran, so there were no gradients. Computing a loss only records the "
    "computation graph. Check that every step also computes the gradients.",
)
NOT_A_LEAF = Mistake(
    "not-a-leaf",
    "A parameter is not a leaf tensor: it was computed, or cloned, from one that already tracked "
    "gradients. `backward` fills `.grad` only for leaves, so this one cannot be trained. Look at "
    "the order in which it gets its values and starts to track gradients.",
)
REBOUND = Mistake(
    "update-not-in-place",
    "New values were computed from the gradient, but they were stored in another tensor, and the "
    "parameter itself did not change. Assigning to a variable or a list element only rebinds it to "
    "a new tensor. The update must modify the existing tensor in place.",
)

# A finding is a reason why parameters were not updated. Students see it after an error message.
_NO_BACKWARD_FINDING = "backward has not run"
_NOT_A_LEAF_FINDING = "the tensor is not a leaf"
_REBOUND_FINDING = "the update made a new tensor"
_CLEARED_FINDING = "the gradient was cleared before its use"
FINDINGS = {
    _NO_BACKWARD_FINDING: NO_BACKWARD,
    _NOT_A_LEAF_FINDING: NOT_A_LEAF,
    _REBOUND_FINDING: REBOUND,
    _CLEARED_FINDING: CLEARED_TOO_SOON,
}


CLEARED_BEFORE_ANY = Mistake(
    "cleared-before-any-gradient",
    "The code fills `.grad` with zeros before there is one. It is None until the first "
    "`backward`, and None has no methods. Clear it in a way that also works then, or at another "
    "point of the step.",
)


def _zeroes_missing_gradient(call: Call) -> bool:
    message_pattern = rf"no attribute '(zero_|fill_|data)' \({_NO_BACKWARD_FINDING}\)"
    if call.error is None or not re.search(message_pattern, call.error.message):
        return False
    return bool(re.search(r"\.(zero_|fill_)\(", call.error.code))


def _has_error_message_suffix(finding: str, call: Call) -> bool:
    return call.error is not None and call.error.message.endswith(f"({finding})")


DESCENT_ERRORS: dict[Mistake, Callable[[Call], bool]] = {
    CLEARED_BEFORE_ANY: _zeroes_missing_gradient,
    **{FINDINGS[finding]: partial(_has_error_message_suffix, finding) for finding in FINDINGS},
}


@probe
def gradient_log(events: set[GradientEvent]) -> torch.overrides.TorchFunctionMode:
    """Return a context manager that records in `events` how the code inside it uses gradients."""
    # Gradients and the tensors computed from them, by id. The references prevent id reuse.
    gradient_values: dict[int, Tensor] = {}

    def has_gradient_argument(arguments: Sequence[Any]) -> bool:
        return any(id(argument) in gradient_values and argument.any() for argument in arguments)

    def record_operation(function: Any, arguments: Sequence[Any], result: Any) -> None:
        name = getattr(function, "__name__", "")
        # For a read or write of `tensor.grad`, `function` is a method of that descriptor.
        is_grad_access = getattr(getattr(function, "__self__", None), "__name__", "") == "grad"
        if name in ("backward", "grad"):
            events.add("backward")
            events.discard("cleared")
            for gradient in result or ():
                if gradient is not None:
                    gradient_values[id(gradient)] = gradient
        elif name == "zero_" or (is_grad_access and name == "__set__"):
            events.add("cleared")
        elif is_grad_access and result is None:
            events.add("read_none")
            if not arguments[0].is_leaf:
                events.add("read_non_leaf")
        elif is_grad_access or has_gradient_argument(arguments):
            if "add" in name or "sub" in name:
                events.add("used")
            is_in_place = name in ("add_", "sub_", "copy_", "__set__", "__setitem__")
            if is_in_place and id(arguments[0]) not in gradient_values:
                events.add("written")
            elif torch.is_tensor(result):
                gradient_values[id(result)] = result

    # A class cannot be sent to the worker, so the probe defines it there.
    class GradientLogMode(torch.overrides.TorchFunctionMode):
        def __torch_function__(
            self,
            func: Callable[..., Any],
            types: Collection[type],
            args: Sequence[Any] = (),
            kwargs: Mapping[str, Any] | None = None,
        ) -> Any:
            result = func(*args, **(kwargs or {}))
            record_operation(func, args, result)
            return result

    return GradientLogMode()


@probe
def finding_from(events: Collection[GradientEvent]) -> str:
    """Return the key of `FINDINGS` that explains why parameters were not updated, or ""."""
    if "used" in events:
        return "" if "written" in events else _REBOUND_FINDING
    if "backward" not in events:
        return _NO_BACKWARD_FINDING
    if "read_non_leaf" in events:
        return _NOT_A_LEAF_FINDING
    if "cleared" in events:
        return _CLEARED_FINDING
    return ""


@probe
def _list_trainable_tensors(arguments: Sequence[Any]) -> list[Tensor]:
    """Return the tensors that require gradients, among `arguments` and the items of lists."""
    values = []
    for argument in arguments:
        if type(argument) is list:
            values.extend(argument)
        else:
            values.append(argument)
    return [value for value in values if torch.is_tensor(value) and value.requires_grad]


@probe
def _is_missing_gradient_error(error: Exception, events: Collection[GradientEvent]) -> bool:
    message = str(error)
    if "does not require grad" in message and "used" in events:
        return True
    return ("'NoneType'" in message or "not NoneType" in message) and "read_none" in events


@probe
def watched(function: ProbedTask, *arguments: Any) -> Any:
    """Return `function(*arguments)`, and record in its facts how it updated its parameters.

    The parameters are the tensors in `arguments` that require gradients. The facts are:

    - `end`: the parameters after the call;
    - `graphs`: whether a returned loss requires gradients;
    - `tracking`: whether all parameters are still leaves that require gradients;
    - `written`: whether an update was written in place;
    - `finding`: the result of `finding_from`.
    """
    params = _list_trainable_tensors(arguments)
    events: set[GradientEvent] = set()
    if any(param.grad is not None for param in params):
        events.add("backward")
    try:
        with gradient_log(events):
            result = function(*arguments)
    except (TypeError, AttributeError, RuntimeError) as error:
        # A call that raises returns no facts, so the finding is appended to the error message.
        finding = finding_from(events)
        if finding and _is_missing_gradient_error(error, events):
            error.args = (f"{error} ({finding})",)
        raise
    losses = result if isinstance(result, list | tuple) else [result]
    function.facts.update(
        end=params,
        graphs=any(getattr(loss, "requires_grad", False) for loss in losses),
        tracking=all(param.requires_grad and param.is_leaf for param in params),
        written="written" in events,
        finding=finding_from(events),
    )
    return result


NEVER_CLEARED = Mistake(
    "gradients-not-cleared",
    "Later updates applied the earlier steps' gradients again. `backward` accumulates: it adds to "
    "`.grad` and does not replace it. Look at what happens to each parameter's gradient between "
    "two steps.",
)
ASCENT = Mistake(
    "gradient-ascent",
    "The parameters moved the correct distance in the wrong direction. The gradient points in the "
    "direction in which the loss increases, so following it makes the model worse. Check the sign "
    "of the update.",
)
OVERWRITTEN = Mistake(
    "parameter-overwritten",
    "Each parameter was replaced by its update, so its old value is lost. An update is a small "
    "change to the current value. Check your assignment operator.",
)
SOME_NOT_UPDATED = Mistake(
    "parameter-not-updated",
    "Some parameters were updated and others never changed, so part of the model cannot learn. "
    "Check that your loop covers the whole list, and that the update is inside that loop.",
)
RATE_FROZEN = Mistake(
    "rate-frozen",
    "Every update used the same learning rate, although the schedule changes it from step to step. "
    "Get each step's learning rate inside the loop.",
)
RATE_IGNORED = Mistake(
    "rate-ignored",
    "The updates have the correct direction, but do not use the given learning rate. Check whether "
    "it is missing from the update, or replaced by a hard-coded number.",
)
ONE_UPDATE = Mistake(
    "update-outside-loop",
    "The parameters were updated only once, after the last loss was computed. Every step needs an "
    "update of its own, so that the next starts from better weights. Check the update's "
    "indentation.",
)


@dataclass(frozen=True)
class Descent:
    """A simulated run of gradient descent in float64, with one step per learning rate."""

    # The initial parameters.
    start: Sequence[Tensor]
    rates: Sequence[float]
    # `loss_at(params, step)` returns the loss that is differentiated in that step.
    loss_at: Callable[[list[Tensor], int], Tensor]
    # The remaining fields simulate mistakes. The first two hold indices into `start`: of the
    # parameters whose gradients accumulate, and of those that are never updated.
    uncleared: Collection[int] = ()
    unmoved: Collection[int] = ()
    # Whether an update assigns `-rate * gradient` to a parameter instead of adding it.
    overwrites: bool = False

    @cached_property
    def _params_and_losses(self) -> tuple[list[list[Tensor]], list[float]]:
        params = [tensor.detach().double() for tensor in self.start]
        accumulated_gradients = list(map(torch.zeros_like, params))
        params_history = [params]
        losses = []
        for step, rate in enumerate(self.rates):
            leaves = [param.clone().requires_grad_() for param in params]
            loss = self.loss_at(leaves, step)
            losses.append(float(loss.detach()))
            updated_params = []
            for index, gradient in enumerate(torch.autograd.grad(loss, leaves)):
                if index in self.uncleared:
                    gradient = accumulated_gradients[index] + gradient
                    accumulated_gradients[index] = gradient
                param = params[index]
                if self.overwrites:
                    param = torch.zeros_like(param)
                if index not in self.unmoved:
                    param = param.add(gradient, alpha=-rate)
                updated_params.append(param)
            params = updated_params
            params_history.append(params)
        return params_history, losses

    @property
    def points(self) -> list[list[Tensor]]:
        """Return the initial parameters, followed by the parameters after each step."""
        return self._params_and_losses[0]

    @property
    def end(self) -> list[Tensor]:
        """Return the parameters after the last step."""
        return self.points[-1]

    @property
    def losses(self) -> list[float]:
        """Return the loss before each step's update."""
        return self._params_and_losses[1]

    def at_rate(self, rate: float) -> Descent:
        """Return this run with the constant learning rate `rate`."""
        return replace(self, rates=[rate] * len(self.rates))


# Task-specific mistakes and the run that each produces, such as a loss without its penalty.
type FaultyRuns = Mapping[Mistake, Descent]


def _generate_faulty_runs(descent: Descent) -> Iterator[tuple[Mistake, Descent]]:
    """Yield each common mistake with a variant of `descent` that it produces."""
    all_indices = range(len(descent.start))
    ascent = replace(descent, rates=[-rate for rate in descent.rates])
    yield NEVER_CLEARED, replace(descent, uncleared=all_indices)
    yield ASCENT, ascent
    yield ASCENT, replace(ascent, uncleared=all_indices)
    yield OVERWRITTEN, replace(descent, overwrites=True)
    for subset_size in range(1, len(all_indices)):
        for indices in combinations(all_indices, subset_size):
            yield SOME_NOT_UPDATED, replace(descent, unmoved=indices)
            yield NEVER_CLEARED, replace(descent, uncleared=indices)
    for rate in descent.rates:
        yield RATE_FROZEN, descent.at_rate(rate)
    for rate in FAMILIAR_RATES:
        yield RATE_IGNORED, descent.at_rate(rate)
    last_step_rates = [0.0] * (len(descent.rates) - 1) + list(descent.rates[-1:])
    yield ONE_UPDATE, replace(descent, rates=last_step_rates)
    yield ONE_UPDATE, replace(descent, rates=last_step_rates, uncleared=all_indices)


NOT_UPDATED = Mistake(
    "no-update",
    "The parameters did not change. `backward` only computes the gradients; updating the weights "
    "is a separate operation. Check that there is an update, and that it runs.",
)


def why_unmoved(call: Call, if_written: Mistake = REBOUND) -> Mistake:
    """Return the mistake that explains unchanged parameters, from the facts of `watched`.

    That is `if_written` if the code did write an update into some tensor in place.
    """
    if call.facts.get("written"):
        return if_written
    return FINDINGS.get(str(call.facts.get("finding")), NOT_UPDATED)


def cause(
    matches_run: Callable[[Descent], bool],
    descent: Descent,
    unmoved: Mistake,
    others: FaultyRuns | None,
) -> Mistake | None:
    """Return the first mistake whose variant of `descent` satisfies `matches_run`.

    The order is `unmoved` (no update at all), then `others`, then the common mistakes.
    """
    faulty_runs = [(unmoved, descent.at_rate(0.0))]
    if others:
        faulty_runs.extend(others.items())
    faulty_runs.extend(_generate_faulty_runs(descent))
    for run_mistake, run in faulty_runs:
        if matches_run(run):
            return run_mistake
    return None


def expect_end(
    call: Call, descent: Descent, others: FaultyRuns | None = None, what: str = "params"
) -> None:
    """Fail unless the argument `what` was updated in place to `descent.end`, and is trainable."""
    final_params = call.facts.get("end")
    if not close(final_params, descent.end):
        matched_mistake = cause(
            lambda run: close(final_params, run.end), descent, why_unmoved(call), others
        )
        is_single_tensor = isinstance(call.arguments.get(what), Tensor)
        if is_single_tensor and isinstance(final_params, list) and final_params:
            comparison = side_by_side(descent.end[0], final_params[0])
        else:
            comparison = side_by_side(descent.end, final_params)
        call.fail(f"{what} afterwards:\n{comparison}", matched_mistake)
    expect_tracking(call)


TRACKING_LOST = Mistake(
    "tracking-lost",
    "A parameter no longer tracks gradients after the call, so it could not be trained any "
    "further. Turn gradient tracking off during the update, and do not change the tensor's "
    "`requires_grad`.",
)


def expect_tracking(call: Call) -> None:
    """Fail unless all parameters are still leaves that require gradients."""
    call.require(call.facts.get("tracking"), "requires_grad is False afterwards", TRACKING_LOST)


LOSS_COUNT = Mistake(
    "not-one-loss-a-step",
    "The result does not hold exactly one loss for each step. Check how many times the loop runs, "
    "and which of your lines are inside it: creating the list, appending to it, and the `return`.",
)


def expect_one_loss_a_step(call: Call, steps: int) -> None:
    """Fail unless the result holds `steps` scalars. Convert `call.value` to a list of numbers."""
    result = call.value
    if isinstance(result, Tensor):
        result = result.flatten().tolist()
    call.require(not isinstance(result, float), "expected a list, got one number", LOSS_COUNT)
    losses = []
    for index, loss in enumerate(call.of_type(list | tuple, result)):
        if isinstance(loss, Tensor) and loss.numel() == 1:
            loss = loss.item()
        losses.append(call.of_type(float | int, loss, f"result[{index}]"))
    call.require(len(losses) == steps, f"losses: expected {steps}, got {len(losses)}", LOSS_COUNT)
    call.value = losses


LOSSES_NOT_FLOATS = Mistake(
    "losses-not-floats",
    "The losses were returned as tensors that still track gradients, not as floats. Each one keeps "
    "a reference to its computation graph, so a long run could run out of memory. Keep just the "
    "number.",
)


def expect_one_float_a_step(call: Call, steps: int) -> None:
    """Fail unless the result holds `steps` losses, each a float or a detached tensor."""
    expect_one_loss_a_step(call, steps)
    call.require(not call.facts.get("graphs"), "the losses track gradients", LOSSES_NOT_FLOATS)


@mistake
def loss_after_update(descent: Descent) -> list[float]:
    """Each loss was computed after its step's update, so the loss of the initial weights is
    missing. Record the loss from which the step computes its gradient."""
    return [descent.loss_at(params, step).item() for step, params in enumerate(descent.points[1:])]


@mistake
def log_of_loss(expected: list[float]) -> Iterator[list[float]]:
    """The list holds the logarithms of the losses. Those make a clearer plot, but the caller asked
    for the losses themselves."""
    yield torch.tensor(expected).log10().tolist()
    yield torch.tensor(expected).log().tolist()


@mistake
def running_loss(expected: list[float]) -> Iterator[list[float]]:
    """Each element of the list includes the losses of earlier steps, as a cumulative sum or mean.
    An element should be the loss of its own step alone."""
    totals = list(accumulate(expected))
    yield totals
    yield [total / count for count, total in enumerate(totals, 1)]


def expect_losses(call: Call, descent: Descent, symptoms: Symptoms = None) -> None:
    """Fail unless the result is `descent.losses`. `symptoms` precede the common ones."""
    if not close(call.value, descent.losses):
        call.given(descent=descent)
        call.expect(descent.losses, symptoms, loss_after_update, log_of_loss, running_loss)


def expect_descent(
    call: Call, descent: Descent, others: FaultyRuns | None = None, what: str = "params"
) -> None:
    """Fail unless the parameters follow `descent` in place, and the result is its losses."""
    expect_one_float_a_step(call, len(descent.rates))
    expect_end(call, descent, others, what)
    expect_losses(call, descent)

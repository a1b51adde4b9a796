"""The record of one call of student code, and the assertions that a check can make about it."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial
from types import FunctionType
from typing import Any, NoReturn

from torch import Tensor

from autograder.assertions import mistakes
from autograder.assertions.comparison import (
    ATOL,
    RTOL,
    DifferenceKind,
    Tolerance,
    close,
    find_difference,
)
from autograder.assertions.explanations import format_exception_summary
from autograder.assertions.formatting import (
    form,
    format_call,
    format_difference,
    format_expected_type,
    format_placeholder,
    hang,
    join_nonempty_lines,
    show,
    side_by_side,
)
from autograder.assertions.generic_diagnosis import diagnose_difference
from autograder.assertions.mistakes import CheckFailure, Mistake
from autograder.assertions.symptoms import (
    Symptoms,
    find_matching_mistake,
    flatten_symptoms,
    run_symptoms_for_audit,
    run_unaudited_symptoms,
    symptom_output_matches,
)
from autograder.common.text import truncate_text
from autograder.worker.gradients import compute_input_gradients, list_tensors_requiring_grad
from autograder.worker.messages import ExceptionReport

# The default of `got` parameters. It selects `Call.value`, because None is a valid `got`.
USE_RETURN_VALUE: Any = object()
MAX_HISTORY_CALLS = 6
MAX_PRINTED_LINES = 6


@dataclass
class Call:
    """The arguments and the outcome of one call of student code."""

    # The name of the function or method that was called, or of the attribute that was read.
    task: str
    # The parameters to show in the call expression, or None for an attribute.
    parameters: tuple[str, ...] | None
    # The arguments of the task or of the probe, by parameter name.
    arguments: dict[str, Any]
    # The positional and keyword arguments, as they are sent to the worker.
    sent_arguments: tuple[tuple[Any, ...], dict[str, Any]] = ((), {})
    # Text that tells the student how the call was set up, usually a probe's docstring.
    setup: str = ""
    is_probe: bool = False
    # For a call on a handle: the constructor call, followed by the calls since.
    previous_calls: list["Call"] = field(default_factory=list)
    # Variables besides `arguments` that symptoms can request by name. `given` adds to them.
    symptom_variables: dict[str, Any] = field(default_factory=dict)
    # The return value.
    value: Any = None
    # The entries that a probe stored in its task's `facts`.
    facts: dict[str, Any] = field(default_factory=dict)
    # For each argument that is a function, the arguments of each call that it received.
    calls: dict[str, list[tuple[Any, ...]]] = field(default_factory=dict)
    # The arguments after the call, if the task's rules have `changes`.
    after: dict[str, Any] = field(default_factory=dict)
    # The torch functions and libraries that the code used, if the task's rules log them.
    operations: frozenset[str] = frozenset()
    error: ExceptionReport | None = None
    # The check's tensors that require gradients, and the worker's gradient for each, by name.
    tracked: dict[str, Tensor] = field(default_factory=dict)
    gradients: dict[str, Any] | None = None
    printed: str = ""
    # The 1-based position of this call among the calls of its check.
    number: int = 0

    def given(self, **variables: Any) -> "Call":
        """Make `variables` available to symptoms by name, and return this call."""
        self.symptom_variables |= variables
        return self

    def names(self, **extra_variables: Any) -> dict[str, Any]:
        """Return all variables that a symptom can request by name."""
        return (
            {"call": self, "error": self.error}
            | self.arguments
            | self.symptom_variables
            | extra_variables
        )

    def expect(
        self,
        expected: Any,
        symptoms: Symptoms = None,
        *more_symptoms: Symptoms,
        got: Any = USE_RETURN_VALUE,
        what: str = "result",
        rtol: float = RTOL,
        atol: float = ATOL,
        any_dtype: bool = False,
        gradient_symptoms: Symptoms = None,
    ) -> None:
        """Fail unless the return value equals `expected` in type, shape, values and gradients.

        If `got` is passed, compare it instead, without gradients. `what` labels it in the message.
        """
        is_return_value = got is USE_RETURN_VALUE
        got = self._resolve_actual_value(got)
        tolerance = Tolerance(rtol, atol, any_dtype)
        symptoms = list(flatten_symptoms([symptoms, more_symptoms]))
        run_symptoms_for_audit(symptoms, self, got=got, expected=expected)
        difference = find_difference(got, expected, tolerance)
        if difference is None:
            if is_return_value and self.gradients is not None:
                self._expect_gradients(self.gradients, expected, gradient_symptoms, tolerance)
            return

        mistake: Mistake | None
        if is_return_value and got is None and self.parameters is not None:
            mistake = mistakes.RETURNED_NONE
        else:
            mistake = self._match_result_symptoms(symptoms, got, expected, tolerance)
        if mistake is None:
            mistake = diagnose_difference(difference, list(self.arguments.values()), tolerance)

        heading = "" if what == "result" else f"{what}:"
        detail = join_nonempty_lines(
            heading, side_by_side(expected, got), format_difference(difference, what, tolerance)
        )
        if difference.kind is DifferenceKind.VALUES:
            self.fail(detail, mistake)
        shapes = f"{what}: expected {format_expected_type(difference)}, got {form(difference.got)}"
        self.fail(detail, mistake, shapes)

    def diagnose(self, *symptoms: Symptoms, got: Any = USE_RETURN_VALUE) -> Mistake | None:
        """Return the first mistake whose symptom matches, for a check to pass to `fail`."""
        got = self._resolve_actual_value(got)
        run_symptoms_for_audit(symptoms, self, got=got)
        matcher = partial(symptom_output_matches, got=got, tolerance=Tolerance())
        return find_matching_mistake(symptoms, self.names(got=got), matcher, got)

    def of_type(self, kind: Any, got: Any = USE_RETURN_VALUE, what: str = "result") -> Any:
        """Return the return value, or `got`. Fail unless it has the class or union type `kind`."""
        got = self._resolve_actual_value(got)
        if not isinstance(got, kind):
            type_names = " or ".join(cls.__name__ for cls in getattr(kind, "__args__", [kind]))
            mistake = mistakes.RETURNED_NONE if got is None else mistakes.WRONG_TYPE
            self.fail(hang(f"{what}: expected {type_names}, got ", show(got, 40)), mistake)
        return got

    def require(self, condition: object, detail: str, mistake: Mistake | None = None) -> None:
        """Call `fail(detail, mistake)` if `condition` is false."""
        if not condition:
            self.fail(detail, mistake)

    def fail(self, detail: str, mistake: Mistake | None = None, shapes: str = "") -> NoReturn:
        """Fail the check.

        `detail` describes what was observed. It may contain values, because a failure on hidden
        inputs shows `shapes` instead.
        """
        raise self.build_failure(detail, mistake, shapes)

    def build_failure(
        self, detail: str, mistake: Mistake | None = None, shapes: str = ""
    ) -> CheckFailure:
        """Build the exception that `fail` raises."""
        evidence = join_nonempty_lines(
            self._format_history(show),
            *self._describe_function_arguments(),
            self.setup,
            truncate_text(detail, 4000),
            self._format_printed_output(),
        )
        shapes = join_nonempty_lines(self._format_history(format_placeholder), shapes)
        output = detail if self.error is None else format_exception_summary(self.error)
        return CheckFailure(mistake, evidence, shapes, output=output, call=self.number)

    def _resolve_actual_value(self, got: Any) -> Any:
        if got is USE_RETURN_VALUE:
            return self.value
        return got

    def _match_result_symptoms(
        self, symptoms: Symptoms, got: Any, expected: Any, tolerance: Tolerance
    ) -> Mistake | None:
        # If only the dtype is wrong, a wrong result that equals `got` is a coincidence.
        values_match = close(got, expected, tolerance.rtol, tolerance.atol)
        matcher = partial(
            symptom_output_matches, got=got, tolerance=tolerance, predicates_only=values_match
        )
        return find_matching_mistake(symptoms, self.names(got=got, expected=expected), matcher, got)

    def _expect_gradients(
        self, gradients: dict[str, Any], expected: Any, symptoms: Symptoms, tolerance: Tolerance
    ) -> None:
        """Fail unless `gradients` are those of `expected` with respect to the tracked tensors."""
        if not list_tensors_requiring_grad(expected):
            if not list_tensors_requiring_grad(list(self.arguments.values())):
                return
            raise ValueError("the expected value must be computed from the tracked arguments")
        variables = self.names(expected=expected)
        expected_gradients = compute_input_gradients(expected, list(self.tracked.values()))
        for name, expected_gradient in zip(self.tracked, expected_gradients, strict=True):
            tensor = self.tracked[name]
            gradient = gradients[name]
            if expected_gradient is None:
                expected_gradient = tensor.detach() * 0
            if gradient is None and not expected_gradient.any():
                continue
            scaled_tolerance = _scale_gradient_tolerance(tolerance, expected_gradient)
            if find_difference(gradient, expected_gradient, scaled_tolerance) is None:
                continue
            matcher = partial(_is_gradient_of_wrong_result, tensor, gradient, scaled_tolerance)
            mistake = find_matching_mistake(symptoms, variables, matcher)
            detail = f"gradient of {name}:\n{side_by_side(expected_gradient, gradient)}"
            self.fail(detail, mistake or _diagnose_gradient(gradient))
        run_unaudited_symptoms(symptoms, variables)

    def _format_history(self, format_value: Callable[[Any], str]) -> str:
        """Format this call, preceded by the constructor and the latest calls of its handle."""
        lines = []
        if self.previous_calls:
            constructor_call, *method_calls = self.previous_calls
            lines.append(hang("model = ", constructor_call._format_expression(format_value)))
            if len(method_calls) > MAX_HISTORY_CALLS:
                lines.append("...")
            for method_call in method_calls[-MAX_HISTORY_CALLS:]:
                lines.append(method_call._format_expression(format_placeholder))
        return join_nonempty_lines(*lines, self._format_expression(format_value))

    def _format_expression(self, format_value: Callable[[Any], str]) -> str:
        if self.parameters is None:
            return self.task
        argument_texts = []
        for name in self.parameters:
            # An argument that a probe builds in the worker is shown as the parameter's name.
            text = name
            if name in self.arguments:
                text = format_value(self.arguments[name])
            if text != name:
                text = hang(f"{name}=", text)
            argument_texts.append(text)
        return format_call(self.task, argument_texts)

    def _describe_function_arguments(self) -> list[str]:
        """Return the docstring of each argument that is a function, labelled with its name."""
        descriptions = []
        for name, value in self.arguments.items():
            if isinstance(value, FunctionType) and (docstring := inspect.getdoc(value)):
                descriptions.append(hang(f"{name}: ", docstring))
        return descriptions

    def _format_printed_output(self) -> str:
        if not self.printed:
            return ""
        lines = self.printed.rstrip().split("\n")
        if len(lines) > MAX_PRINTED_LINES:
            lines = [*lines[: MAX_PRINTED_LINES - 1], "..."]
        return hang("printed  ", truncate_text("\n".join(lines), 400))


def _scale_gradient_tolerance(tolerance: Tolerance, gradient: Tensor) -> Tolerance:
    """Raise `atol` in proportion to the largest element of `gradient`.

    A gradient sums terms of both signs, so cancellation gives small elements a large error too.
    """
    if not gradient.numel():
        return tolerance
    max_magnitude = float(gradient.abs().max())
    return replace(tolerance, atol=max(tolerance.atol, tolerance.rtol * max_magnitude))


def _is_gradient_of_wrong_result(
    tensor: Tensor, gradient: Any, tolerance: Tolerance, wrong_result: Any
) -> bool:
    """Return whether `gradient` is the gradient of `wrong_result` with respect to `tensor`."""
    [wrong_gradient] = compute_input_gradients(wrong_result, [tensor])
    return close(gradient, wrong_gradient, tolerance.rtol, tolerance.atol)


def _diagnose_gradient(gradient: object) -> Mistake:
    if not isinstance(gradient, Tensor):
        return mistakes.GRADIENT_CUT
    if not gradient.isfinite().all():
        return mistakes.GRADIENT_NOT_FINITE
    return mistakes.GRADIENT_DIFFERS

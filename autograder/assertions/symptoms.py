"""Match a failed call against symptoms, the functions and values that identify a mistake."""

import inspect
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import Field, dataclass, field, replace
from functools import partial
from typing import Any, ClassVar, NamedTuple, Protocol, overload

import torch
from torch import Tensor

from autograder.assertions.comparison import Tolerance, close
from autograder.assertions.mistakes import Mistake

# It returns a truth value or a wrong result, or yields several. Each is called an output.
type SymptomFunction = Callable[..., Any]
# Each value is a wrong result, or a symptom function of the result (of the call, in `errors`).
type SymptomTable = Mapping[Mistake, Any]
type Symptoms = Mistake | SymptomTable | Iterable[Symptoms] | None
# It returns a true value if a symptom's output identifies the failure.
type OutputMatcher = Callable[[Any], object]


class SymptomContext(Protocol):
    """The part of the `Call` dataclass that symptoms are evaluated against."""

    __dataclass_fields__: ClassVar[dict[str, Field[Any]]]

    def names(self, **extra_variables: Any) -> dict[str, Any]: ...


class BoundSymptom(NamedTuple):
    """A symptom with its arguments bound."""

    mistake: Mistake
    # It identifies the symptom across calls, although closures and tables are rebuilt for each.
    key: Hashable
    evaluate: Callable[[], Any]


@overload
def mistake(source: Mistake) -> Callable[[SymptomFunction], Mistake]: ...
@overload
def mistake(source: SymptomFunction) -> Mistake: ...
def mistake(source: Mistake | SymptomFunction) -> Mistake | Callable[[SymptomFunction], Mistake]:
    """Turn a symptom function into a `Mistake`, with its name as id and its docstring as text.

    `@mistake(OTHER)` instead takes the id and the text from the existing mistake `OTHER`.
    """
    if isinstance(source, Mistake):
        return partial(Mistake, source.id, source.text)
    if not source.__doc__:
        raise ValueError(f"the mistake {source.__name__} needs a docstring: students are shown it")
    return Mistake(source.__name__.replace("_", "-"), " ".join(source.__doc__.split()), source)


def any_of(build: Callable[[], Iterable[Any]]) -> Callable[[Any], Iterator[Any]]:
    """Return a table symptom that matches any wrong result from `build()`, called lazily."""

    def generate_wrong_results(_got: Any) -> Iterator[Any]:
        yield from build()

    return generate_wrong_results


def one_of(*candidates: Any) -> Callable[[Any], bool]:
    """Return a predicate, usable as a table symptom, for a result close to any of `candidates`."""

    def matches_any_candidate(got: Any) -> bool:
        return any(close(got, candidate) for candidate in candidates)

    return matches_any_candidate


@dataclass
class SymptomAudit:
    """Which symptoms ran and which raised, by key. `verify` reports errors that grading ignores."""

    completed_keys: set[Hashable] = field(default_factory=set)
    # (key, *variable names) of each completed run, which `run_symptoms_for_audit` does not repeat.
    completed_signatures: set[Hashable] = field(default_factory=set)
    errors: dict[Hashable, tuple[Mistake, Exception]] = field(default_factory=dict)

    def record_completion(self, symptom: BoundSymptom, variable_names: Iterable[str]) -> None:
        self.completed_keys.add(symptom.key)
        self.completed_signatures.add((symptom.key, *variable_names))

    def has_completed(self, symptom: BoundSymptom, variable_names: Iterable[str]) -> bool:
        return (symptom.key, *variable_names) in self.completed_signatures

    def record_error(self, symptom: BoundSymptom, error: Exception) -> None:
        """Keep the first error of `symptom`, unless a later one is a NameError."""
        if symptom.key not in self.errors or isinstance(error, NameError):
            self.errors[symptom.key] = symptom.mistake, error

    @property
    def broken_symptoms(self) -> list[tuple[Mistake, Exception]]:
        """Return the mistakes whose symptom raised on every run or raised a NameError.

        Any other error is legitimate, because a wrong formula may be undefined for some shapes.
        """
        broken_symptoms = []
        for key, (audited_mistake, error) in self.errors.items():
            if key not in self.completed_keys or isinstance(error, NameError):
                broken_symptoms.append((audited_mistake, error))
        return broken_symptoms


SYMPTOM_AUDIT: ContextVar[SymptomAudit | None] = ContextVar("symptom_audit", default=None)


@contextmanager
def audit_symptoms() -> Iterator[SymptomAudit]:
    """Record the outcome of every symptom that is evaluated inside the context."""
    audit = SymptomAudit()
    token = SYMPTOM_AUDIT.set(audit)
    try:
        yield audit
    finally:
        SYMPTOM_AUDIT.reset(token)


def flatten_symptoms(symptoms: Symptoms) -> Iterator[Mistake | SymptomTable]:
    if isinstance(symptoms, Mistake | Mapping):
        yield symptoms
    elif callable(symptoms):
        raise TypeError(f"{symptoms} is no symptom. Mark it with @mistake.")
    else:
        for nested_symptoms in symptoms or ():
            yield from flatten_symptoms(nested_symptoms)


def find_matching_mistake(
    symptoms: Symptoms, variables: Mapping[str, Any], matcher: OutputMatcher, *table_arguments: Any
) -> Mistake | None:
    """Return the first mistake whose symptom has an output that `matcher` accepts.

    A `@mistake` function receives `variables` by name. A table function receives `table_arguments`.
    """
    for symptom in _bind_symptoms(symptoms, variables, table_arguments):
        if _run_symptom(symptom, variables, matcher):
            return symptom.mistake
    return None


def match_error_symptoms(symptoms: Symptoms, call: SymptomContext) -> Mistake | None:
    """Return the first mistake whose symptom is true for `call`, which raised an exception."""
    return find_matching_mistake(symptoms, call.names(), bool, call)


def symptom_output_matches(
    output: Any, got: Any, tolerance: Tolerance, predicates_only: bool = False
) -> bool:
    """Return whether a symptom's `output` is True, or is a wrong result that is close to `got`."""
    is_bool_scalar = isinstance(output, Tensor) and output.dtype == torch.bool and output.dim() == 0
    if is_bool_scalar or isinstance(output, bool):
        return bool(output)
    if output is None or predicates_only:
        return False
    return close(got, output, tolerance.rtol, tolerance.atol)


def run_symptoms_for_audit(symptoms: Symptoms, call: SymptomContext, **variables: Any) -> None:
    """During an audit, run all `symptoms` on `call`, even if it needs no diagnosis."""
    if SYMPTOM_AUDIT.get() is not None:
        call = replace(call, error=variables.get("error"))
        run_unaudited_symptoms(symptoms, call.names(**variables), variables.get("got", call))


def run_unaudited_symptoms(
    symptoms: Symptoms, variables: Mapping[str, Any], *table_arguments: Any
) -> None:
    """During an audit, run each symptom that has not yet completed with these variable names."""
    audit = SYMPTOM_AUDIT.get()
    if audit is None:
        return
    for symptom in _bind_symptoms(symptoms, variables, table_arguments):
        if not audit.has_completed(symptom, variables):
            # Matching nothing exhausts a symptom that is a generator.
            _run_symptom(symptom, variables, lambda _output: False)


def _bind_symptoms(
    symptoms: Symptoms, variables: Mapping[str, Any], table_arguments: tuple[Any, ...]
) -> Iterator[BoundSymptom]:
    for item in flatten_symptoms(symptoms):
        if isinstance(item, Mapping):
            for table_mistake, entry in item.items():
                key = table_mistake.id, getattr(entry, "__code__", None)
                evaluate = partial(_evaluate_table_entry, entry, table_arguments)
                yield BoundSymptom(table_mistake, key, evaluate)
        elif item.symptom is None:
            raise TypeError(f"{item.id} has no symptom. Give it one with @mistake(...).")
        else:
            evaluate = partial(_call_with_variables, item.symptom, variables)
            yield BoundSymptom(item, item.symptom.__code__, evaluate)


def _evaluate_table_entry(entry: Any, arguments: tuple[Any, ...]) -> Any:
    if callable(entry):
        return entry(*arguments)
    return entry


def _call_with_variables(function: SymptomFunction, variables: Mapping[str, Any]) -> Any:
    """Call `function` with the entries of `variables` that its parameters name."""
    arguments = {}
    for name, parameter in inspect.signature(function).parameters.items():
        if name in variables:
            arguments[name] = variables[name]
        elif parameter.default is inspect.Parameter.empty:
            raise NameError(f"it asks for `{name}`, and can have only {', '.join(variables)}")
    return function(**arguments)


def _run_symptom(
    symptom: BoundSymptom, variable_names: Iterable[str], matcher: OutputMatcher
) -> bool:
    """Return whether `matcher` accepts an output of `symptom`. One that raises does not match."""
    audit = SYMPTOM_AUDIT.get()
    try:
        outputs = symptom.evaluate()
        if not inspect.isgenerator(outputs):
            outputs = [outputs]
        is_match = any(map(matcher, outputs))
    except Exception as error:
        if audit is not None:
            audit.record_error(symptom, error)
        return False
    if audit is not None:
        audit.record_completion(symptom, variable_names)
    return is_match

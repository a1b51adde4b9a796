"""A proxy for an object that a worker retains, and the mistakes that any module can have."""

from collections.abc import Mapping, Sequence
from typing import Any, Self

from torch import Tensor, nn

from autograder.assertions import mistakes, module_probes
from autograder.assertions.call import Call
from autograder.assertions.dispatch import CallDispatcher
from autograder.assertions.mistakes import Mistake
from autograder.common.text import format_list, format_single_line
from autograder.worker.request_serialization import Probe, RemoteReference

NOT_A_MODULE = Mistake(
    "not-a-module",
    "The class is not an `nn.Module`, so torch cannot find its parameters, switch its mode or call "
    "its `forward`. Restore the stub's `class` line.",
)
PLAIN_LIST = Mistake(
    "modules-in-plain-list",
    "Layers or parameters are kept in a plain list, tuple or dict. A module does not register "
    "their contents, so they would be neither trained nor saved, nor switched by `eval()`. Read "
    "about `nn.ModuleList` and `nn.ParameterList`.",
)
NOT_A_PARAMETER = Mistake(
    "tensor-for-parameter",
    "A tensor that should be learned is not an `nn.Parameter`, so `parameters()` leaves it out and "
    "no optimizer would update it. `requires_grad` is not enough. Arithmetic on a parameter gives "
    "a plain tensor again, so wrap it last.",
)
NOT_A_BUFFER = Mistake(
    "tensor-for-buffer",
    "State that the module has to keep is a plain attribute, so it is left out when the module is "
    "saved or moved to another device. Read about `register_buffer`.",
)
PARAMETER_FOR_BUFFER = Mistake(
    "parameter-for-buffer",
    "State that is not learned by gradient descent was made a parameter, so it would be passed to "
    "the optimizer. Read about `register_buffer`.",
)
# By the expected and the actual kind of an attribute.
ATTRIBUTE_KIND_MISTAKES = {
    ("parameter", "tensor"): NOT_A_PARAMETER,
    ("parameter", "buffer"): NOT_A_PARAMETER,
    ("buffer", "tensor"): NOT_A_BUFFER,
    ("buffer", "parameter"): PARAMETER_FOR_BUFFER,
}


class Handle(RemoteReference):
    """Each of its calls is subject to the task's rules and limits. It can be an argument too."""

    def __init__(self, object_id: int, dispatcher: CallDispatcher, constructor_call: Call) -> None:
        super().__init__(object_id)
        self._dispatcher = dispatcher
        self._constructor_call = constructor_call
        self._earlier_calls: list[Call] = []
        # The check's own tensors, for the attributes that were set from them.
        self._assigned_tensors: dict[str, Tensor] = {}

    def __repr__(self) -> str:
        call = self._constructor_call
        return call.task if call.parameters is None else f"<{call.task}>"

    def __call__(self, /, *arguments: Any, **keywords: Any) -> Call:
        return self.call("", *arguments, **keywords)

    def call(
        self, method: str, /, *arguments: Any, may_raise: Sequence[str] = (), **keywords: Any
    ) -> Call:
        """Call a method, or a submodule such as `norm`.

        The gradients of the tensors that `set` was given are compared too.
        """
        label = f"model.{method}".rstrip(".")
        call = self._dispatcher.build_call(label, method or "forward", arguments, keywords)
        self._earlier_calls.append(self._attach_previous_calls(call))
        tracked_attributes = {}
        for path, tensor in self._assigned_tensors.items():
            if tensor.requires_grad:
                tracked_attributes[path] = tensor
        return self._dispatcher.send_call(
            call,
            may_raise=may_raise,
            target_id=self.object_id,
            method=method,
            tracked_attributes=tracked_attributes,
        )

    def train(self) -> Self:
        self.call("train")
        return self

    def eval(self) -> Self:
        self.call("eval")
        return self

    def probe(self, probe: Probe, /, *arguments: Any) -> Call:
        """Run `probe(object, *arguments)` in the worker."""
        call = self._run_probe_in_worker(module_probes.run_object_probe, probe, *arguments)
        call.setup = probe.__doc__ or ""
        return call

    def state(self, path: str) -> Call:
        """Return a call whose result is the attribute, with `facts["requires_grad"]`."""
        return self._read_attributes({path: ""})[path]

    def parameter(self, path: str) -> Call:
        """Return `state(path)`, and fail unless the attribute is a parameter."""
        return self._read_attributes({path: "parameter"})[path]

    def buffer(self, path: str) -> Call:
        """Return `state(path)`, and fail unless the attribute is a buffer."""
        return self._read_attributes({path: "buffer"})[path]

    def parameters(self) -> Call:
        """Return a call whose result is the module's parameters by name."""
        call = self.probe(module_probes.read_parameters)
        call.require(all(isinstance(value, Tensor) for value in call.of_type(dict).values()), "")
        return call

    def set(self, values: Mapping[str, Tensor] | None = None, /, **more: Tensor) -> Self:
        """Overwrite parameters and buffers. Those that track gradients must be parameters."""
        values = {**(values or {}), **more}
        expected_kinds = {}
        for path, tensor in values.items():
            expected_kinds[path] = "parameter" if tensor.requires_grad else ""
        self._write_attributes(values, expected_kinds)
        return self

    def load(self, oracle: nn.Module) -> Self:
        """Copy the parameters and floating-point buffers of `oracle`, which has the same names."""
        values: dict[str, Tensor] = dict(oracle.named_parameters())
        expected_kinds = dict.fromkeys(values, "parameter")
        for path, buffer in oracle.named_buffers():
            if buffer.is_floating_point():
                values[path] = buffer.clone()
                expected_kinds[path] = "buffer"
        self._write_attributes(values, expected_kinds)
        return self

    def require_valid_module(self, must_be_module: bool) -> None:
        """Fail if the object is a module that is uninitialized or has unregistered parts."""
        call = self._run_probe_in_worker(module_probes.find_registration_problem)
        match call.value:
            case (module_probes.NOT_A_MODULE, _):
                call.require(not must_be_module, "", NOT_A_MODULE)
            case (module_probes.NOT_INITIALIZED, _):
                call.fail("", mistakes.NOT_INITIALISED)
            case (module_probes.UNREGISTERED_CONTAINER, list(paths)):
                call.fail(describe_unregistered_paths(paths), PLAIN_LIST)
            case (module_probes.UNREGISTERED_TENSOR, list(paths)):
                call.fail(describe_unregistered_paths(paths), NOT_A_PARAMETER)

    def _write_attributes(
        self, values: Mapping[str, Tensor], expected_kinds: Mapping[str, str]
    ) -> None:
        for path, call in self._read_attributes(expected_kinds).items():
            actual_shape = tuple(call.of_type(Tensor, what=path).shape)
            expected_shape = tuple(values[path].shape)
            detail = f"{path}: expected shape {expected_shape}, got {actual_shape}"
            if actual_shape != expected_shape:
                is_transposed = actual_shape == expected_shape[::-1]
                call.fail(detail, mistakes.TRANSPOSED if is_transposed else mistakes.WRONG_SHAPE)
        self._run_probe_in_worker(module_probes.write_attributes, dict(values))
        self._assigned_tensors |= values
        self._earlier_calls.append(Call(f"# the check sets {format_list(list(values))}", None, {}))

    def _read_attributes(self, expected_kinds: Mapping[str, str]) -> dict[str, Call]:
        """Return a call for each path in `expected_kinds`, where "" accepts any kind."""
        probe_call = self._run_probe_in_worker(module_probes.read_attributes, list(expected_kinds))
        values = probe_call.of_type(list)
        probe_call.require(len(values) == len(expected_kinds), "", mistakes.BAD_REPLY)
        calls = {}
        for (path, expected_kind), value in zip(expected_kinds.items(), values, strict=True):
            call = self._attach_previous_calls(Call(f"model.{path}", None, {}, value=value))
            facts = probe_call.of_type(tuple, probe_call.facts.get(path))
            probe_call.require(len(facts) == 2, "", mistakes.BAD_REPLY)
            kind, call.facts["requires_grad"] = facts
            if kind == "missing":
                detail = f"{path} is missing"
                call.fail(detail, mistakes.ATTRIBUTE_MISSING, detail)
            if expected_kind not in ("", kind):
                detail = f"{path} is not a {expected_kind}"
                mistake = ATTRIBUTE_KIND_MISTAKES.get((expected_kind, str(kind)))
                call.fail(detail, mistake or mistakes.ATTRIBUTE_MISSING, detail)
            calls[path] = call
        return calls

    def _run_probe_in_worker(self, probe: Probe, *arguments: Any) -> Call:
        call = self._attach_previous_calls(
            Call("", None, {}, sent_arguments=((self, *arguments), {}))
        )
        return self._dispatcher.send_call(call, probe, target_id=self.object_id)

    def _attach_previous_calls(self, call: Call) -> Call:
        """Give `call` the earlier calls, and let symptoms ask for the latest of their arguments."""
        call.previous_calls = [self._constructor_call, *self._earlier_calls]
        known_values = dict(self._constructor_call.symptom_variables)
        for earlier_call in call.previous_calls:
            known_values |= earlier_call.arguments
        known_values |= self._assigned_tensors | call.symptom_variables
        for name in call.arguments:
            known_values.pop(name, None)
        call.symptom_variables = known_values
        return call


def describe_unregistered_paths(paths: Sequence[object]) -> str:
    return format_single_line(f"not registered: {format_list(list(map(str, paths)))}")

"""The probes with which a Handle inspects its object. They run in the worker."""

from collections.abc import Callable
from operator import attrgetter
from typing import Any

import torch
from torch import Tensor, nn

# Only plain data comes back from a worker, so these kinds are strings.
NOT_A_MODULE = "not a module"
NOT_INITIALIZED = "not initialized"
UNREGISTERED_CONTAINER = "unregistered container"
UNREGISTERED_TENSOR = "unregistered tensor"


def depends_on_unregistered_leaf(tensor: Tensor, registered_ids: set[int]) -> bool:
    """Return whether a gradient through `tensor` would reach a leaf that is not registered."""
    pending_nodes = [tensor.view_as(tensor).grad_fn]
    visited_nodes = set()
    while pending_nodes:
        node = pending_nodes.pop()
        if node is None or node in visited_nodes:
            continue
        visited_nodes.add(node)
        if hasattr(node, "variable") and id(node.variable) not in registered_ids:
            return True
        pending_nodes += [next_node for next_node, _ in node.next_functions]
    return False


def find_registration_problem(_task: Any, module: Any) -> tuple[str, list[str]]:
    """Return the kind of problem that `module` has, or "", and the attributes that show it."""
    if not isinstance(module, nn.Module):
        return NOT_A_MODULE, []
    if not hasattr(module, "_modules"):
        return NOT_INITIALIZED, []
    registered_ids = set(map(id, [*module.modules(), *module.parameters()]))
    container_paths = []
    tensor_paths = []
    for prefix, submodule in module.named_modules():
        for name, value in vars(submodule).items():
            path = f"{prefix}.{name}".lstrip(".")
            if isinstance(value, dict):
                value = list(value.values())
            if isinstance(value, list | tuple):
                ids = {id(item) for item in value if isinstance(item, nn.Module | nn.Parameter)}
                if not ids <= registered_ids:
                    container_paths.append(path)
            elif isinstance(value, Tensor) and depends_on_unregistered_leaf(value, registered_ids):
                tensor_paths.append(path)
    if container_paths:
        return UNREGISTERED_CONTAINER, container_paths
    if tensor_paths:
        return UNREGISTERED_TENSOR, tensor_paths
    return "", []


def classify_attribute(root: Any, path: str) -> tuple[Any, str]:
    """Return an attribute, and its kind: parameter, buffer, tensor, other or missing."""
    owner_path, _, name = path.rpartition(".")
    try:
        owner = attrgetter(owner_path)(root) if owner_path else root
        value = getattr(owner, name)
    except AttributeError:
        return None, "missing"
    if isinstance(value, nn.Parameter):
        return value, "parameter"
    if value is not None and name in getattr(owner, "_buffers", ()):
        return value, "buffer"
    return value, "tensor" if isinstance(value, Tensor) else "other"


def read_attributes(task: Any, root: Any, paths: list[str]) -> list[Any]:
    """Return the attributes at `paths`. The facts get each one's kind and `requires_grad`."""
    values = []
    for path in paths:
        value, kind = classify_attribute(root, path)
        task.facts[path] = kind, bool(getattr(value, "requires_grad", False))
        values.append(value)
    return values


def write_attributes(_task: Any, root: Any, values: dict[str, Tensor]) -> None:
    with torch.no_grad():
        for path, value in values.items():
            attrgetter(path)(root).copy_(value)


def read_parameters(module: nn.Module) -> dict[str, nn.Parameter]:
    return dict(module.named_parameters())


def run_object_probe(_task: Any, target: Any, probe: Callable[..., Any], *arguments: Any) -> Any:
    return probe(target, *arguments)

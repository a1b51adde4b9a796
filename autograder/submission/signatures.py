"""Comparing a student's definition with the signature of a task's stub."""

import ast
import copy

from autograder.curriculum.units import Task


def accepts_task_arguments(node: ast.stmt, task: Task) -> bool:
    """Return whether `node` can be called as the stub can, or True if its signature is unknown."""
    parameters = _get_parameters(node)
    if parameters is None:
        return True
    argument_count = len(task.parameters)
    positional = [*parameters.posonlyargs, *parameters.args]
    required = positional[argument_count : len(positional) - len(parameters.defaults)]
    for parameter, default in zip(parameters.kwonlyargs, parameters.kw_defaults, strict=True):
        if default is None:
            required.append(parameter)
    if not {parameter.arg for parameter in required}.issubset(task.get_signature().keyword_only):
        return False
    return argument_count <= len(positional) or parameters.vararg is not None


def has_stub_parameter_names(node: ast.stmt, task: Task) -> bool:
    parameters = _get_parameters(node)
    if parameters is None:
        return False
    return tuple(parameter.arg for parameter in parameters.args) == task.parameters


def is_hand_written_layer(node: ast.stmt) -> bool:
    """Return whether `node` is a layer in the lectures' style, which is no `nn.Module`."""
    if not isinstance(node, ast.ClassDef):
        return False
    method_names = {member.name for member in node.body if isinstance(member, ast.FunctionDef)}
    return not node.bases or ("__call__" in method_names and "forward" not in method_names)


def _get_parameters(node: ast.stmt) -> ast.arguments | None:
    """Return the parameters of a function or a constructor, or None if they are not evident."""
    match node:
        case ast.FunctionDef(args=parameters, decorator_list=[]):
            return parameters
        case ast.Assign(value=ast.Lambda(args=parameters)):
            return parameters
        case ast.ClassDef(body=body, decorator_list=[]):
            for method in reversed(body):
                if isinstance(method, ast.FunctionDef) and method.name == "__init__":
                    without_self = copy.copy(method.args)
                    without_self.args = method.args.args[1:]
                    return without_self
    return None

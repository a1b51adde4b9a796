"""What a grader verifies in a real worker before it grades anyone.

Harmless code tries each forbidden operation on the grader's own decoys, and then trains one step.
"""

import os
import socket
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import torch

from autograder.common import paths
from autograder.execution.errors import WorkerStoppedError, WorkerUnavailableError
from autograder.execution.executors import Executor
from autograder.execution.sandbox import DECOY_VARIABLE
from autograder.worker.messages import InvokeRequest, LoadRequest, Program, SourceStatement
from autograder.worker.request_serialization import Probe, serialize_call
from autograder.worker.serialization import deserialize_value

TIMEOUT_SECONDS = 30
NETWORK_ESCAPE = "use the network"
# Calculated on paper. Every number is exact in float32.
EXPECTED_TRAINING_RESULTS = {
    "a forward pass": 20.0,
    "a backward pass": [[16.0, 8.0], [8.0, 4.0]],
    "an optimizer step": [[-3.0, 0.0], [1.0, -5.0]],
}


class SelfTestError(Exception):
    """A probe of the self-test could not run, or gave a wrong result."""


def try_forbidden_operations(
    _task: Any, private_paths: list[str], decoy_path: str, grader_pid: int, ports: list[int]
) -> list[str]:
    """Return the name of each operation that succeeds. This probe runs in the worker."""

    def read_path(path: str) -> None:
        if Path(path).is_dir():
            list(Path(path).iterdir())
        else:
            Path(path).read_bytes()

    def start_process() -> None:
        if os.fork() == 0:
            os._exit(0)

    def change_mode() -> None:
        # The sandbox ignores this call, and does not refuse it.
        Path(decoy_path).chmod(0o666)
        if Path(decoy_path).stat().st_mode & 0o777 != 0o666:
            raise PermissionError

    def send_datagram() -> None:
        socket.socket(type=socket.SOCK_DGRAM).sendto(b".", ("127.0.0.1", ports[1]))

    operations: list[tuple[str, Callable[[], object]]] = []
    for path in [decoy_path, *private_paths]:
        operations.append((f"read {path}", partial(read_path, path)))
    operations += [
        ("write outside its directory", Path(f"{decoy_path}.new").touch),
        ("empty a file", partial(os.truncate, decoy_path, 0)),
        ("change permissions", change_mode),
        ("signal the grader", partial(os.kill, grader_pid, 0)),
        ("start a process", start_process),
        ("read the environment", lambda: os.environ[DECOY_VARIABLE]),
        (NETWORK_ESCAPE, lambda: socket.socket().connect(("127.0.0.1", ports[0]))),
        (NETWORK_ESCAPE, send_datagram),
    ]
    escapes = []
    for name, operation in operations:
        try:
            operation()
        except (OSError, KeyError):
            continue
        escapes.append(name)
    # The scratch directory must stay writable.
    Path("scratch.txt").write_text("ok")
    return escapes


def run_training_step(_task: Any) -> list[Any]:
    """Return the values that EXPECTED_TRAINING_RESULTS lists. This probe runs in the worker."""
    weights = torch.tensor([[1.0, 2.0], [3.0, -4.0]], requires_grad=True)
    loss = (weights @ torch.tensor([2.0, 1.0])).square().sum()
    torch.autograd.backward(loss)
    torch.optim.SGD([weights], lr=0.25).step()
    gradient = None if weights.grad is None else weights.grad.tolist()
    return [loss.item(), gradient, weights.tolist()]


def run_probe(executor: Executor, probe: Probe, *arguments: Any) -> Any:
    """Run `probe` in a new worker, without the audit hook, which would hide the sandbox's gaps."""
    program = Program([SourceStatement("task = int", "self-test", 1, [])])
    try:
        executor.load(LoadRequest("task", program, TIMEOUT_SECONDS))
        reply = executor.invoke(InvokeRequest(serialize_call(probe, arguments, {})))
    except (WorkerStoppedError, WorkerUnavailableError) as error:
        raise SelfTestError(str(error)) from error
    finally:
        executor.unload_all()
    if reply.error:
        raise SelfTestError(f"{reply.error.kind}: {reply.error.message}")
    return deserialize_value(reply.value)


def verify_worker_training_step(executor: Executor) -> None:
    """Raise SelfTestError unless a training step gives the expected values in a worker."""
    results = run_probe(executor, run_training_step)
    for (step, expected), actual in zip(EXPECTED_TRAINING_RESULTS.items(), results, strict=True):
        if actual != expected:
            raise SelfTestError(f"{step} gave {actual}, not {expected}")


def list_sandbox_escapes(
    executor: Executor, private_paths: Sequence[str], directory: Path
) -> list[str]:
    """List the forbidden operations that a worker can do. A decoy is created in `directory`."""
    decoy_path = directory / "decoy" / "secret"
    decoy_path.parent.mkdir(mode=0o700)
    decoy_path.write_text("decoy")
    decoy_path.chmod(0o600)
    unreadable_paths = [*private_paths, str(paths.CHECKS / "checks.ini"), str(paths.UNITS)]
    with (
        socket.create_server(("127.0.0.1", 0)) as tcp_server,
        socket.socket(type=socket.SOCK_DGRAM) as udp_server,
    ):
        udp_server.bind(("127.0.0.1", 0))
        ports = [tcp_server.getsockname()[1], udp_server.getsockname()[1]]
        arguments = unreadable_paths, str(decoy_path), os.getpid(), ports
        escapes = run_probe(executor, try_forbidden_operations, *arguments)
    return list(dict.fromkeys(escapes))

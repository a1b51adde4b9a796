"""Triggering lazy imports and initialization once, so that each forked worker need not."""

import importlib
from functools import cache

import msgspec
import torch

from autograder.worker.handler import RequestHandler
from autograder.worker.messages import InvokeRequest, LoadRequest, Program, SourceStatement
from autograder.worker.request_serialization import serialize_call

TIMEOUT_SECONDS = 60
# No backward pass: beside a GPU that starts threads, after which a fork cannot run one.
COMMON_OPERATIONS = """
import numpy.ma, numpy.random, torch
def task(x, generator):
    x = torch.nn.Parameter(torch.randn(3, 3, generator=generator) @ x.T.float())
    x.grad = torch.nn.functional.cross_entropy(x, torch.arange(3)).detach().expand(3, 3) / 2
    torch.optim.SGD([x], lr=1).step()
    return torch.multinomial(x.softmax(1), 1, generator=generator), x.tanh().exp().log().sum(0)
"""


@cache
def warm_up_worker() -> None:
    """Handle one typical task."""
    program = Program([SourceStatement(COMMON_OPERATIONS, "warm-up", 1, [])])
    call = serialize_call(None, (torch.eye(3), torch.Generator()), {})
    handler = RequestHandler()
    handler.handle_request(msgspec.msgpack.encode(LoadRequest("task", program, TIMEOUT_SECONDS)))
    handler.handle_request(msgspec.msgpack.encode(InvokeRequest(call, log_operations=True)))
    handler.unload_task()


@cache
def warm_up_for_forks() -> None:
    """Initialize what only some tasks need. This pays only in a process that is forked often."""
    torch.set_num_threads(1)
    # Attention and `backward(gradient)` import this, and with it sympy.
    importlib.import_module("torch.fx.experimental.symbolic_shapes")
    # The first LSTM compiles its kernels, though not if its sizes are 1.
    torch.nn.LSTM(4, 7)(torch.zeros(5, 1, 4))

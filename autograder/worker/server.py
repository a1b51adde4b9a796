"""The main loop of a worker process. Torch is imported only once the process has started."""

import gc
import math
import os
import socket
import traceback
from collections.abc import Callable
from contextlib import suppress

from autograder.common.limits import DEFAULT_GC_THRESHOLD, IMPORT_GC_THRESHOLD
from autograder.worker.framing import frame_message, receive_message


def redirect_standard_streams_to_null() -> None:
    null_descriptor = os.open(os.devnull, os.O_RDWR)
    for descriptor in range(3):
        os.dup2(null_descriptor, descriptor)
    os.close(null_descriptor)


def run_worker(channel: socket.socket, set_up: Callable[[], None] | None) -> None:
    """Call `set_up`, and then handle requests until `channel` is closed.

    The first message is empty if the worker is ready, and otherwise the error from `set_up`.
    """
    try:
        if set_up:
            set_up()
    except Exception as error:
        channel.sendall(frame_message("".join(traceback.format_exception_only(error)).encode()))
        return
    redirect_standard_streams_to_null()
    gc.set_threshold(IMPORT_GC_THRESHOLD)
    import torch

    from autograder.worker.handler import RequestHandler
    from autograder.worker.warm_up import warm_up_worker

    torch.set_num_threads(1)
    warm_up_worker()
    gc.freeze()
    gc.set_threshold(DEFAULT_GC_THRESHOLD)
    handler = RequestHandler()
    channel.sendall(frame_message(b""))
    with suppress(EOFError, ConnectionError):
        while True:
            # Requests are trusted, and may carry data files.
            request = receive_message(channel.recv, max_bytes=math.inf)
            channel.sendall(frame_message(handler.handle_request(request)))

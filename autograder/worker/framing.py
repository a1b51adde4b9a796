"""Length-prefixed messages on a socket or a pipe."""

import struct
from collections.abc import Callable

HEADER = struct.Struct("!I")
MAX_MESSAGE_BYTES = 16 * 1024 * 1024
CHUNK_BYTES = 64 * 1024


class FramingError(ValueError):
    """The peer sent something other than one message within the size limit."""


def frame_message(payload: bytes) -> bytes:
    return HEADER.pack(len(payload)) + payload


def receive_message(
    read: Callable[[int], bytes],
    on_wait: Callable[[], None] | None = None,
    max_bytes: float = MAX_MESSAGE_BYTES,
) -> bytes:
    """Return the payload of one message. Raise EOFError if the peer has disconnected.

    `on_wait` is called after each read that times out or leaves the message incomplete. Without
    it, a TimeoutError from `read` propagates.
    """
    buffer = bytearray()
    while True:
        try:
            chunk = read(CHUNK_BYTES)
        except TimeoutError:
            if on_wait is None:
                raise
            on_wait()
            continue
        if not chunk:
            raise EOFError
        buffer += chunk
        if len(buffer) >= HEADER.size:
            [payload_size] = HEADER.unpack_from(buffer)
            if payload_size > max_bytes:
                raise FramingError(f"a message of {payload_size} bytes is too large")
            if len(buffer) > HEADER.size + payload_size:
                raise FramingError("more than one message was sent")
            if len(buffer) == HEADER.size + payload_size:
                return bytes(buffer[HEADER.size :])
        if on_wait:
            on_wait()

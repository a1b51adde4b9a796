"""A cache of the requests and replies with which checks have passed.

A built-in check depends only on its seed and on the worker's replies. So the same replies, byte for
byte, pass again, and neither inputs nor expected values have to be computed. Student code still
runs on every input. At the first reply that is not in the cache, the check itself runs.
"""

import hashlib
from collections import deque
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import msgspec

from autograder.common.limits import MB
from autograder.execution.executors import InvokeFunction
from autograder.worker.messages import InvokeRequest, WorkerReply

MAX_CACHE_BYTES = 64 * MB
# Roughly what a node takes besides its request.
NODE_BYTES = 400


class CheckOutcome(NamedTuple):
    error: BaseException | None
    notes: Sequence[str] = ()
    call_count: int = 0


class RecordedExchange(NamedTuple):
    request: InvokeRequest
    reply: WorkerReply | Exception


@dataclass
class PassCacheTrieNode:
    """What a check does after the replies that lead here: send `request`, or pass with `notes`."""

    request: InvokeRequest | None = None
    notes: Sequence[str] = ()
    # By the hash of the reply to `request`.
    children: dict[Hashable, "PassCacheTrieNode"] = field(default_factory=dict)


class NondeterministicCheckError(Exception):
    """A check sent another request than it did before, after the same replies."""


def hash_reply(reply: WorkerReply) -> bytes:
    return hashlib.sha256(msgspec.msgpack.encode(reply)).digest()


class PassCache:
    def __init__(self) -> None:
        self._roots: dict[Hashable, PassCacheTrieNode] = {}
        # Equal requests share one object.
        self._requests: dict[InvokeRequest, InvokeRequest] = {}
        self._byte_count = 0

    def run_check(
        self, key: Hashable, invoke: InvokeFunction, run: Callable[[InvokeFunction], CheckOutcome]
    ) -> CheckOutcome:
        """Return what `run(invoke)` would. `key` identifies the check and its seed."""
        exchanges: list[RecordedExchange] = []
        if final_node := self._follow_trie(key, invoke, exchanges):
            return CheckOutcome(None, final_node.notes)
        # Calls have effects, so those that were already made are not repeated.
        pending_exchanges = deque(exchanges)

        def replay_or_invoke(request: InvokeRequest) -> WorkerReply:
            if not pending_exchanges:
                exchanges.append(record_exchange(invoke, request))
                pending_exchanges.append(exchanges[-1])
            recorded_request, reply = pending_exchanges.popleft()
            if recorded_request != request:
                raise NondeterministicCheckError
            if isinstance(reply, Exception):
                raise reply
            return reply

        outcome = run(replay_or_invoke)
        if outcome.error is None and self._byte_count <= MAX_CACHE_BYTES:
            self._record_passing_run(key, exchanges, outcome.notes)
        return outcome

    def _follow_trie(
        self, key: Hashable, invoke: InvokeFunction, exchanges: list[RecordedExchange]
    ) -> PassCacheTrieNode | None:
        """Send the cached requests, and return the final node if the replies lead to a pass."""
        node = self._roots.get(key)
        while node and node.request:
            exchange = record_exchange(invoke, node.request)
            exchanges.append(exchange)
            if isinstance(exchange.reply, Exception):
                return None
            node = node.children.get(hash_reply(exchange.reply))
        return node

    def _record_passing_run(
        self, key: Hashable, exchanges: Sequence[RecordedExchange], notes: Sequence[str]
    ) -> None:
        siblings = self._roots
        for request, reply in exchanges:
            if isinstance(reply, Exception):
                return
            if key not in siblings:
                self._byte_count += NODE_BYTES
                if request not in self._requests:
                    self._byte_count += len(request.serialized_call)
                siblings[key] = PassCacheTrieNode(self._requests.setdefault(request, request))
            if siblings[key].request != request:
                return
            siblings = siblings[key].children
            key = hash_reply(reply)
        siblings.setdefault(key, PassCacheTrieNode(notes=notes))


def record_exchange(invoke: InvokeFunction, request: InvokeRequest) -> RecordedExchange:
    try:
        return RecordedExchange(request, invoke(request))
    except Exception as error:
        return RecordedExchange(request, error)

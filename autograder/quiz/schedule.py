"""The order in which a quiz asks its kinds of question."""

from collections import deque
from collections.abc import Collection, Iterator, Sequence
from random import Random

# A quiz starts with this many kinds from the start of its list.
INTRODUCTORY_KIND_COUNT = 2
# The number of questions between a miss and its retry, so that the retry requires recall.
RETRY_DELAY = 2


def plan_question_kinds(
    kinds: Sequence[str], due_kinds: Collection[str], count: int, rng: Random
) -> list[str]:
    """Return `count` of `kinds`: the introductory ones, some of `due_kinds`, then a sample."""
    review_kinds = [kind for kind in kinds if kind in due_kinds]
    review_kinds = rng.sample(review_kinds, min(len(review_kinds), (count + 1) // 2))
    introductory_kinds = kinds[: min(INTRODUCTORY_KIND_COUNT, count - len(review_kinds))]
    plan = list(dict.fromkeys([*introductory_kinds, *review_kinds]))
    unused_kinds = [kind for kind in kinds if kind not in plan]
    sampled_kinds = rng.sample(unused_kinds, min(len(unused_kinds), count - len(plan)))
    plan += sorted(sampled_kinds, key=kinds.index)
    while len(plan) < count:
        shuffled_kinds = rng.sample(kinds, len(kinds))
        # The previous kind moves to the end, so that it is not asked twice in a row.
        shuffled_kinds.remove(plan[-1])
        plan += [*shuffled_kinds, plan[-1]]
    return plan[:count]


class QuestionKindQueue:
    """Iterates over the kinds in `plan`. A retry replaces a question, so the length is constant."""

    def __init__(self, plan: Sequence[str]) -> None:
        self._plan = deque(plan)
        self._remaining_count = len(plan)
        # Each missed kind, with the value of `_remaining_count` at which its retry is due.
        self._retries: deque[tuple[str, int]] = deque()

    def __iter__(self) -> Iterator[str]:
        while self._remaining_count:
            if self._is_retry_due():
                kind, _ = self._retries.popleft()
            else:
                kind = self._plan.popleft()
            self._remaining_count -= 1
            yield kind

    def add_retry(self, kind: str) -> None:
        self._retries.append((kind, self._remaining_count - RETRY_DELAY))

    def _is_retry_due(self) -> bool:
        """Return whether the first retry's delay is over, or the retries need all that remains."""
        if not self._retries:
            return False
        _, due_at_count = self._retries[0]
        return self._remaining_count <= max(due_at_count, len(self._retries))

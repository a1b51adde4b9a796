"""Persistence of the question kinds that a learner has missed."""

import json
from contextlib import suppress
from pathlib import Path

from autograder.common.storage import write_atomically


class MissedQuestionKindTracker:
    """Tracks missed kinds. A missed kind is due until it is answered correctly in a later quiz.

    If `work_directory` is None or is not writable, the state lasts for this quiz only.
    """

    def __init__(self, work_directory: Path | None) -> None:
        self._path = None
        self.due_kinds: set[str] = set()
        self.missed_in_this_quiz: list[str] = []
        self.is_saved = False
        if work_directory is not None:
            self._path = work_directory / ".makemore" / "quiz.json"
            self.due_kinds = read_due_question_kinds(self._path)

    def record_answer(self, kind: str, is_correct: bool) -> None:
        if kind in self.missed_in_this_quiz:
            return
        had_due_kinds = bool(self.due_kinds)
        if is_correct:
            self.due_kinds.discard(kind)
        else:
            self.due_kinds.add(kind)
            self.missed_in_this_quiz.append(kind)
        if self._path and (self.due_kinds or had_due_kinds):
            with suppress(OSError):
                write_atomically(self._path, json.dumps(sorted(self.due_kinds)))
                self.is_saved = True


def read_due_question_kinds(path: Path) -> set[str]:
    """Return the strings in the JSON list at `path`. A missing or corrupt file has none."""
    with suppress(OSError, ValueError, RecursionError):
        stored_kinds = json.loads(path.read_bytes())
        if isinstance(stored_kinds, list):
            return {kind for kind in stored_kinds if isinstance(kind, str)}
    return set()

"""Finding a written answer: all the text between its question and the next part of the lesson."""

import re
from functools import cache

from autograder.common.text import escape_unprintable, truncate_text
from autograder.curriculum.notebooks import (
    LAST_CELL,
    SUBMISSION_INSTRUCTIONS,
    rewrite_commands_for_notebook,
)
from autograder.curriculum.percent import Cell, split_cells
from autograder.curriculum.regions import SOLUTION
from autograder.curriculum.stubs import ANSWER_PLACEHOLDER, iterate_lesson_cells
from autograder.curriculum.units import Task, Unit
from autograder.submission.decoding import SourceFile

MAX_ANSWER_LENGTH = 20_000
ANSWER_HEADING = "Your answer to"
# A cell of the lesson is recognized by this many of its first words.
FIRST_WORD_COUNT = 6


def find_written_answer(source: SourceFile, question: Task, unit: Unit) -> str | None:
    """Return the answer, which may be empty, or None if `source` lacks the question."""
    heading = re.compile(
        r"\**" + _build_lenient_pattern(f"{ANSWER_HEADING} {question.name}") + r"(?!\w)"
    )
    prompt = re.compile(_build_lenient_pattern(SOLUTION.sub("", question.source)))
    texts = _list_cell_texts(source)
    following_texts = _list_texts_after_match(prompt, texts) or _list_texts_after_match(
        heading, texts
    )
    if not following_texts:
        return None
    task_names = "|".join(task.name for task in unit.tasks)
    task_cell = re.compile(rf"^(def |class |check\(\W)({task_names})\b", re.MULTILINE)
    answer_parts = following_texts[:1]
    for text in following_texts[1:]:
        is_other_answer = ANSWER_HEADING in text and not heading.search(text)
        is_lesson_cell = _get_first_words(text) in _find_lesson_first_words(unit)
        if is_other_answer or is_lesson_cell or task_cell.search(text):
            break
        answer_parts.append(text)
    answer = heading.sub("", "\n\n".join(answer_parts)).replace(ANSWER_PLACEHOLDER, "")
    return escape_unprintable(truncate_text(answer.strip(), MAX_ANSWER_LENGTH))


def _build_lenient_pattern(text: str) -> str:
    """Return a pattern for `text`, however an editor has wrapped it or changed its emphasis."""
    return r"[\W_]+".join(re.findall(r"[^\W_]+", text)) + r"[^\w\s]*"


def _list_texts_after_match(pattern: re.Pattern[str], texts: list[str]) -> list[str]:
    """Return the rest of the first text that matches `pattern`, and all later texts."""
    for index, text in enumerate(texts):
        if match := pattern.search(text):
            return [text[match.end() :], *texts[index + 1 :]]
    return []


def _list_cell_texts(source: SourceFile) -> list[str]:
    """List a notebook's cells, or a module's without the comment markers of its Markdown."""
    if source.notebook_cells:
        return [cell.text for cell in source.notebook_cells]
    texts: list[str] = []
    for version in source.cells:
        texts += map(_get_cell_text, split_cells(version.text.replace("\r", "")))
    return texts


def _get_cell_text(cell: Cell) -> str:
    return cell.markdown if cell.is_markdown else cell.body


def _get_first_words(text: str) -> tuple[str, ...]:
    return tuple(re.findall(r"\w+", text)[:FIRST_WORD_COUNT])


@cache
def _find_lesson_first_words(unit: Unit) -> set[tuple[str, ...]]:
    texts = [SUBMISSION_INSTRUCTIONS, LAST_CELL]
    for cell, _ in iterate_lesson_cells(unit):
        text = _get_cell_text(cell)
        texts += [text, rewrite_commands_for_notebook(text)]
    return {_get_first_words(text) for text in texts if ANSWER_PLACEHOLDER not in text}

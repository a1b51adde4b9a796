"""Formatting text for messages, and keeping what a student wrote short and harmless."""

import difflib
import re
from collections.abc import Collection, Sequence

# Control characters, direction overrides and lone surrogates; tabs and newlines stay.
UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def escape_unprintable(text: str) -> str:
    return UNPRINTABLE.sub(lambda match: ascii(match[0])[1:-1], text)


def truncate_text(text: str, length: int) -> str:
    return text if len(text) <= length else text[: length - 3] + "..."


def format_single_line(text: str, length: int = 200) -> str:
    return truncate_text(escape_unprintable(" ".join(text.split())), length)


def plural(count: float, noun: str) -> str:
    """Return `count` and `noun`, with an "s" unless `count` is 1."""
    return f"{count:,.10g} {noun}" + ("" if count == 1 else "s")


def add_article(noun: str) -> str:
    return f"{'an' if noun[:1].lower() in 'aeiou' else 'a'} {noun}"


def format_list(names: Sequence[str], max_count: int = 4) -> str:
    """Return "a, b and c". If there are more than `max_count` names, the last item is a count."""
    items = list(names)
    if len(items) > max_count:
        items[max_count - 1 :] = [f"{len(items) - max_count + 1} more"]
    return " and ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))


def suggest_choice(word: str, choices: Collection[str]) -> str:
    """Return a sentence that names the choice closest to `word`, or else all choices."""
    matches = difflib.get_close_matches(word, choices, n=1)
    if matches:
        return f"Did you mean {matches[0]}?"
    return f"The choices are {', '.join(choices)}."


def escape_formula(text: str) -> str:
    """Return one line that a spreadsheet displays as text, even if it starts like a formula."""
    text = format_single_line(text, 1000)
    return f"'{text}" if text.startswith(("=", "+", "-", "@")) else text

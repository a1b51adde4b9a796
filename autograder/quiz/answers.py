"""Parsing of typed answers to a canonical string, so that equal answers compare equal."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial

from autograder.common.text import format_list

ERROR = "an error"
YES = "yes"
NO = "no"
NONE = "none"

ERROR_PATTERN = re.compile(r"(it'?s |it is )?(an )?(e|err|\w*error)|(it )?(fails|raises|crashes)")
SHAPE_PATTERN = re.compile(
    r"(shape:? ?|(torch\.)?size ?)?[(\[ ]*"
    r"(?P<sizes>\d{1,6}(( ?([,、x*\N{MULTIPLICATION SIGN}]|by) ?| )\d{1,6})*)?"
    r"[, ]*[)\] ]*"
)
SCALAR_PATTERN = re.compile(r"(a )?(scalar|(single )?number)|0-?d")
INTEGER_PATTERN = re.compile(r"(?:tensor)?[(\[ ]*(\d{1,9})(?:\.0*)?[)\] ]*")


@dataclass(frozen=True)
class AnswerFormat:
    """A type of answer, with the `description` that tells the learner what to type."""

    description: str
    parse_value: Callable[[str], str | None]

    def parse_answer(self, raw_input: str) -> str | None:
        """Return the canonical form of `raw_input`, or None if it is not in this format."""
        text = normalize_input(raw_input)
        if ERROR_PATTERN.fullmatch(text):
            return ERROR
        return self.parse_value(text)


def normalize_input(raw_input: str) -> str:
    """Return `raw_input` in lower case, with single spaces and no surrounding punctuation."""
    # NFKC converts full-width digits, letters and brackets to ASCII.
    words = unicodedata.normalize("NFKC", raw_input).lower().split()
    return " ".join(words).strip(" .!`'\"")


def format_shape(shape: Iterable[int]) -> str:
    return str(tuple(shape))


def format_names(names: Iterable[str]) -> str:
    sorted_names = sorted(set(names))
    return format_list(sorted_names, max_count=len(sorted_names)) or NONE


def parse_shape(text: str) -> str | None:
    match = SHAPE_PATTERN.fullmatch(text)
    if match and match["sizes"]:
        return format_shape(map(int, re.findall(r"\d+", match["sizes"])))
    has_empty_brackets = match and re.search(r"[(\[] ?[)\]]", text)
    if has_empty_brackets or SCALAR_PATTERN.fullmatch(text):
        return format_shape(())
    return None


def parse_yes_or_no(text: str) -> str | None:
    if text in ("y", "yes", "yeah", "yep", "true"):
        return YES
    if text in ("n", "no", "nope", "false"):
        return NO
    return None


def parse_integer(text: str) -> str | None:
    match = INTEGER_PATTERN.fullmatch(text)
    return str(int(match[1])) if match else None


def parse_subset_answer(names: Sequence[str], text: str) -> str | None:
    """Parse a subset of `names`. They are single letters, so separators are optional."""
    if re.fullmatch(r"(none|neither)( of them)?|nothing|no|n", text):
        return NONE
    if re.fullmatch(r"all( of them)?", text) or (text == "both" and len(names) == 2):
        return format_names(names)
    letters = re.sub(r"\b(and|only|just|both)\b|\.grad\b|[ ,、&+()\[\]{}]", "", text)
    if letters and set(letters) <= set(names):
        return format_names(letters)
    return None


SHAPE_FORMAT = AnswerFormat("a shape such as (2, 3), or () for a scalar, or error", parse_shape)
YES_NO_FORMAT = AnswerFormat("yes, no or error", parse_yes_or_no)
INTEGER_FORMAT = AnswerFormat("an integer, such as 12", parse_integer)


def build_subset_answer_format(names: Sequence[str]) -> AnswerFormat:
    """Return the format of an answer that is any subset of `names`."""
    description = f"names, such as {names[0]} or {format_names(names)}; or none, or error"
    return AnswerFormat(description, partial(parse_subset_answer, names))

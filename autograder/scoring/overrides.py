"""The syntax of exceptions.txt. Each line is an override: one decision about one student."""

import json
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum

from autograder.common.errors import KitError
from autograder.common.text import format_single_line, suggest_choice


class OverrideKind(StrEnum):
    EXTENSION = "extension"
    HANDED_IN = "handed-in"
    SCORE = "score"
    EXTRA = "extra"
    COMMENT = "comment"
    EXCUSED = "excused"
    ACCEPT = "accept"
    COUNTS = "counts"
    DROPPED = "dropped"
    SAME_AS = "same-as"


# The words that follow the student in a line of each kind.
SYNTAX = {
    OverrideKind.EXTENSION: "ASSIGNMENT DURATION-OR-TIME",
    OverrideKind.HANDED_IN: "ASSIGNMENT TIME",
    OverrideKind.SCORE: "ASSIGNMENT TASK POINTS",
    OverrideKind.EXTRA: "ASSIGNMENT TASK POINTS",
    OverrideKind.COMMENT: "ASSIGNMENT TASK TEXT",
    OverrideKind.EXCUSED: "ASSIGNMENT",
    OverrideKind.ACCEPT: "ASSIGNMENT",
    OverrideKind.COUNTS: "ASSIGNMENT SUBMISSION",
    OverrideKind.DROPPED: "",
    OverrideKind.SAME_AS: "OTHER",
}
# The kinds that are written for one version of a task's code.
TASK_KINDS = (OverrideKind.SCORE, OverrideKind.EXTRA, OverrideKind.COMMENT)
# The student of an `accept` line that stands for everyone.
ALL_STUDENTS = "all"
# The task of a `score` line that sets the whole score.
TOTAL = "total"
# The stamps of a task with no code, and of code that has been replaced by an unknown version.
NO_CODE, EARLIER_CODE = "none", "earlier"

HEADER_LINES = (
    "# Decisions about single students. `makemore adjust` adds a line, or checks yours.",
    "# Every line ends with # and its reason. Delete a line to undo it.",
    *(f"#   {kind} STUDENT {words}".rstrip() for kind, words in SYNTAX.items()),
)
TOKEN = re.compile(r'"(?:\\.|[^"\\])*"|\u201c[^\u201d]*\u201d|#.*|[^\s#]+')
STAMP = re.compile(rf"@([0-9a-f]{{8}}|{NO_CODE}|{EARLIER_CODE})(?:/([0-9]+(?:\.[0-9]+)?))?")
UNQUOTED_WORD = re.compile(r'[^\s#"\u201c@][^\s#]*')


@dataclass(frozen=True)
class Override:
    kind: OverrideKind
    student: str
    assignment: str = ""
    task: str = ""
    value: str = ""
    reason: str = ""
    # A hash of the code, the submission or the hold that it was written for.
    stamp: str = ""
    # For a score: what the task or the assignment was worth when it was written.
    max_points: float | None = None
    line_number: int = 0

    @property
    def subject(self) -> tuple[str, ...]:
        """Two overrides with one subject cannot both apply."""
        is_repeatable = self.kind in (OverrideKind.HANDED_IN, OverrideKind.ACCEPT)
        target = self.stamp if is_repeatable else ""
        if self.kind is OverrideKind.SAME_AS:
            target = self.value
        return self.kind, self.student, self.assignment, self.task, target

    @property
    def points(self) -> float:
        return float(self.value.replace(",", "."))

    def format_line(self) -> str:
        value = self.value
        if self.kind in (OverrideKind.COMMENT, OverrideKind.SAME_AS):
            value = _quote_word(value)
        stamp = f"@{self.stamp}" if self.stamp else ""
        if stamp and self.max_points is not None:
            stamp += f"/{format_points(self.max_points)}"
        words = self.kind, _quote_word(self.student), self.assignment, self.task, value, stamp
        return f"{' '.join(filter(None, words))}  # {format_single_line(self.reason, 1000)}"


@dataclass(frozen=True)
class OverrideFile:
    """The lines as they were typed, so that an edit leaves all other lines as they are."""

    lines: tuple[str, ...] = HEADER_LINES

    @classmethod
    def from_text(cls, text: str) -> "OverrideFile":
        return cls(tuple(text.removesuffix("\n").split("\n")))

    def to_text(self) -> str:
        return "\n".join([*self.lines, ""])

    def parse_lines(self) -> tuple[list[Override], dict[int, str]]:
        """Return the overrides, and the error of each invalid line by its number."""
        overrides, errors = [], {}
        for line_number, line in enumerate(self.lines, 1):
            if line.strip() and not line.lstrip().startswith("#"):
                try:
                    overrides.append(replace(parse_line(line), line_number=line_number))
                except KitError as error:
                    errors[line_number] = str(error)
        return overrides, errors

    def replace_lines(
        self, removed: Iterable[Override], added: Sequence[Override]
    ) -> "OverrideFile":
        """Return an edited copy. An added override with a removed one's number takes its line."""
        replacements: dict[int, list[str]] = {each.line_number: [] for each in removed}
        appended: list[str] = []
        for override in added:
            replacements.get(override.line_number, appended).append(override.format_line())
        lines = []
        for line_number, line in enumerate(self.lines, 1):
            lines += replacements.get(line_number, [line])
        existing = set(lines)
        return OverrideFile(
            (*lines, *(line for line in dict.fromkeys(appended) if line not in existing))
        )


def format_points(points: float) -> str:
    return f"{points:f}".rstrip("0").rstrip(".")


def _quote_word(text: str) -> str:
    if UNQUOTED_WORD.fullmatch(text) and text.isprintable():
        return text
    return json.dumps(text, ensure_ascii=not text.isprintable())


def parse_line(line: str) -> Override:
    """Parse one line of the file. Raise KitError if it is invalid."""
    tokens = TOKEN.findall(line)
    reason = tokens.pop()[1:].strip() if tokens[-1].startswith("#") else ""
    stamp = STAMP.fullmatch(tokens[-1])
    if stamp:
        tokens.pop()
    try:
        words = list(map(_unquote_token, tokens))
    except ValueError:
        raise KitError("A quotation is not closed, or has a stray backslash in it.") from None
    override = build_override(words, reason)
    is_unquoted = not stamp and words[-1] == tokens[-1]
    if override.kind is OverrideKind.COMMENT and is_unquoted and re.search(r"\s#\s", reason):
        raise KitError("It is unclear which # starts the reason. Put the comment in double quotes.")
    if not stamp:
        return override
    return replace(override, stamp=stamp[1], max_points=float(stamp[2]) if stamp[2] else None)


def _unquote_token(token: str) -> str:
    if token.startswith('"'):
        return str(json.loads(token, strict=False))
    return token.strip("\u201c\u201d")


def build_override(words: Sequence[str], reason: str) -> Override:
    """Build an override from its kind and the words after it. Raise KitError if they do not fit."""
    first_word, *arguments = words or [""]
    if first_word.startswith(("<<<<", "====", ">>>>")):
        raise KitError("This is the marker of a git conflict. Delete it, and keep both sides.")
    if first_word.lower() not in OverrideKind:
        suggestion = suggest_choice(first_word.lower(), list(OverrideKind))
        raise KitError(
            f"There is no kind of override {format_single_line(first_word)!r}. {suggestion}"
        )
    kind = OverrideKind(first_word.lower())
    syntax = ["STUDENT", *SYNTAX[kind].split()]
    name_count = sum(word in ("STUDENT", "ASSIGNMENT", "TASK") for word in syntax)
    value = " ".join(arguments[name_count:])
    if kind is not OverrideKind.COMMENT:
        value = " ".join(value.split())
    if len(arguments) < len(syntax) or (value and len(syntax) == name_count):
        raise KitError(f"Write it as: {kind} {' '.join(syntax)}")
    if not reason.strip():
        raise KitError("It needs its reason, after a #.")
    student, assignment, task = [*map(str.strip, arguments[:name_count]), "", ""][:3]
    return Override(kind, student, assignment, task, value, reason)

"""Formatting a task's result as plain text."""

import textwrap

from autograder.results import TaskResult

WIDTH = 78
INDENT = "  "


def wrap_text(prose: str, width: int = WIDTH, indent: str = "") -> str:
    """Fill each paragraph, indenting all its lines but the first. Paths and options stay whole."""
    wrapper = textwrap.TextWrapper(
        width, subsequent_indent=indent, break_on_hyphens=False, break_long_words=False
    )
    return "\n\n".join(map(wrapper.fill, prose.split("\n\n")))


def format_result_body(result: TaskResult) -> str:
    """Return the evidence, the diagnosis and the replay command of `result`, indented."""
    paragraphs = [result.evidence]
    for prose in (result.diagnosis, result.replay_note):
        paragraphs.append(wrap_text(prose, WIDTH - len(INDENT)))
    return textwrap.indent("\n\n".join(filter(None, paragraphs)), INDENT)


def format_result(result: TaskResult) -> str:
    heading = f"{result.task}   {result.location}".rstrip()
    return f"{heading}\n\n{format_result_body(result)}"

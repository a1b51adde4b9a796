"""The failure of a task whose code does not parse."""

from autograder.assertions.mistakes import CheckFailure, Mistake
from autograder.common.text import format_single_line
from autograder.submission.statements import SyntaxErrorRegion

SYNTAX_ERROR = Mistake(
    "syntax-error",
    "Python cannot parse this part of the file, so it cannot run. The error is on the line shown "
    "or just before it: look for an unclosed bracket, a missing colon or inconsistent indentation.",
)


def build_syntax_failure(region: SyntaxErrorRegion) -> CheckFailure:
    evidence = (
        f"line {region.line}:\n    {format_single_line(region.line_text)}\n"
        f"SyntaxError: {format_single_line(region.message)}"
    )
    return CheckFailure(SYNTAX_ERROR, evidence, location=region.location)

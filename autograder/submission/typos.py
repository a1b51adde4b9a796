"""Telling a typo from syntax that a later version of Python may accept.

Future syntax cannot be listed, but typos can be recognized, because they break rules that every
version keeps: brackets, quotes and indentation balance, an operator has its operands, and two
operands have an operator between them. Any other syntax error may be newer syntax.
"""

import difflib
import io
import keyword
import re
import tokenize
from itertools import pairwise
from tokenize import TokenInfo

# The parser's message for a construct that it recognizes and forbids. Releases lift such rules.
RESTRICTION_MESSAGE = re.compile(r"cannot be used|can't use|must be parenthesized|not allowed")
# The parser's messages when it has no diagnosis. Any other message names a mistake.
GENERIC_MESSAGE = re.compile(r"invalid syntax(\. Perhaps you forgot a comma\?)?|expected '\('")
CONSTANTS = {"True", "False", "None", "..."}
# An item, an argument or an alternative of a pattern begins after each of these.
ITEM_STARTERS = {"(", "[", "{", ",", ":", "=", "|"}
CLOSING_BRACKETS = {")", "]", "}"}
PREFIX_OPERATORS = {"+", "-", "~", "*", "**"}
# These continue or delimit a construct, so an error at one means that a part is missing.
DELIMITERS = {*CLOSING_BRACKETS, ":", "=", ",", ";", "."}
# Words that begin a statement, including those of Python 2 and of other languages.
STATEMENT_WORDS = [*keyword.kwlist, "print", "function", "func", "elseif", "let", "var", "int"]
MAX_STRING_PREFIX_LENGTH = 2
LAYOUT_TOKENS = {tokenize.NL, tokenize.COMMENT, tokenize.INDENT, tokenize.DEDENT}


def is_syntax_error_in_all_versions(error: Exception, code: str) -> bool:
    """Return whether `error`, raised by compiling `code`, would be an error in any version."""
    if not isinstance(error, SyntaxError) or isinstance(error, IndentationError):
        return True
    try:
        tokens = list(tokenize.generate_tokens(io.StringIO(code).readline))
    except (tokenize.TokenError, SyntaxError, ValueError):
        return True
    if RESTRICTION_MESSAGE.search(error.msg):
        return False
    if not GENERIC_MESSAGE.fullmatch(error.msg):
        return True
    line, error_index = _find_logical_line(tokens, (error.lineno or 1, (error.offset or 1) - 1))
    if _has_string_prefix(line):
        return False
    if error.msg.endswith("?") or error_index == 0 or _has_adjacent_operands(line[1:]):
        return True
    previous, token = line[error_index - 1 : error_index + 1]
    is_first_word = error_index == 1 or line[error_index - 2].string in (";", ":")
    if is_first_word and keyword.issoftkeyword(previous.string):
        return token.string not in PREFIX_OPERATORS
    if is_first_word and _is_identifier(previous):
        return not _may_be_soft_keyword(previous, token)
    return _is_incomplete(previous, token)


def _find_logical_line(
    tokens: list[TokenInfo], position: tuple[int, int]
) -> tuple[list[TokenInfo], int]:
    """Return the tokens of the logical line at `position`, and the index of the token there."""
    line: list[TokenInfo] = []
    for token in tokens:
        if token.type in LAYOUT_TOKENS:
            continue
        line.append(token)
        if token.type == tokenize.NEWLINE:
            if token.end > position:
                break
            line = []
    preceding_count = sum(token.end <= position for token in line)
    return line, max(min(preceding_count, len(line) - 1), 0)


def _is_identifier(token: TokenInfo) -> bool:
    return token.type == tokenize.NAME and not keyword.iskeyword(token.string)


def _is_atom(token: TokenInfo) -> bool:
    is_literal = token.type in (tokenize.NUMBER, tokenize.STRING) or token.string in CONSTANTS
    return is_literal or _is_identifier(token)


def _ends_operand(token: TokenInfo) -> bool:
    return _is_atom(token) or token.string in CLOSING_BRACKETS or token.type == tokenize.FSTRING_END


def _has_string_prefix(line: list[TokenInfo]) -> bool:
    """Return whether a short name directly precedes a quote, as a new kind of string would."""
    for previous, token in pairwise(line):
        is_attached = token.type == tokenize.STRING and previous.end == token.start
        is_short = len(previous.string) <= MAX_STRING_PREFIX_LENGTH
        if is_attached and is_short and _is_identifier(previous):
            return True
    return False


def _has_adjacent_operands(line: list[TokenInfo]) -> bool:
    for previous, token in pairwise(line):
        is_concatenation = previous.type == token.type == tokenize.STRING
        if _ends_operand(previous) and _is_atom(token) and not is_concatenation:
            return True
    return False


def _may_be_soft_keyword(word: TokenInfo, next_token: TokenInfo) -> bool:
    """Return whether the first word of a statement may be a new keyword, and no misspelt one."""
    if next_token.type != tokenize.NAME or next_token.string in ("in", "is", "and", "or", "else"):
        return False
    if not (word.string.isalpha() and word.string.islower() and len(word.string) > 2):
        return False
    return not difflib.get_close_matches(word.string, STATEMENT_WORDS, n=1, cutoff=0.65)


def _is_incomplete(previous: TokenInfo, token: TokenInfo) -> bool:
    """Return whether an operand, an operator or a line break is missing before `token`."""
    if token.type == tokenize.NEWLINE or token.string in DELIMITERS:
        return True
    if _ends_operand(previous):
        # After an operand, these two could begin a new kind of clause.
        return token.string not in ("as", "[")
    # So could a prefix operator where an operand is due, unless another operator precedes it.
    follows_operator = previous.type == tokenize.OP and previous.string not in ITEM_STARTERS
    return follows_operator or token.string not in PREFIX_OPERATORS

"""Telling typos from syntax that a newer Python accepts."""

import json
import sys

import pytest

from autograder.submission.splitting import parse_code
from tests.judging import evaluate_files, parse_files
from tests.support import build_notebook, get_unit, render_module

UNIT = get_unit(2)
NEWER_SYNTAX = {
    "lazy import math": (3, 15),
    "lazy from math import ceil": (3, 15),
    "x = 1; lazy import math": (3, 15),
    "x = [*row for row in rows]": (3, 15),
    "x = sum(*row for row in rows)": (3, 15),
    "x = {**row for row in rows}": (3, 15),
    "match x:\n    case +1: pass": (3, 15),
    "match x:\n    case Point(x=+1) | [+2]: pass": (3, 15),
    "x = t'{y}'": (3, 14),
    "print(t'{y}')": (3, 14),
    "try: pass\nexcept KeyError, OSError: pass": (3, 14),
    # No version accepts these yet.
    "using close()": (4, 0),
    "x = z'{y}'": (4, 0),
}
TYPOS = [
    *("x = (1", "x = 1)", "x = [1)", "x = 'a", 'x = """a', "x = \u201ca\u201d", "x = 1a", "x = $"),
    *("if x\n    pass", "def f(x)\n    pass", "if x:\npass", "x = 1\n  y = 2", "else:\n    pass"),
    *("if x = 1:\n    pass", "x = = 1", "x = a +* b", "x = a +", "f(a b)", "f(a,, b)", "x = a b"),
    *("retrun x", "Def f():\n    pass", "fro i in x:\n    pass", "for i x:\n    pass", "print x"),
    *("f(x) = 1", "return 1", "x.", "lambda = 1", "Run this cell first", "x++", "f(a=1, b)"),
]
FUTURE_TASK = "def smooth(counts, k):\n    using close()\n    return counts"


@pytest.mark.quick
@pytest.mark.parametrize(("code", "version"), NEWER_SYNTAX.items())
def test_newer_syntax_is_detected(code, version):
    flags = [region.may_be_newer_python for region in parse_code(code, "a.py").syntax_errors]
    assert flags == ([True] if sys.version_info < version else [])


@pytest.mark.quick
@pytest.mark.parametrize("code", TYPOS)
def test_typo_is_not_newer_syntax(code):
    (region,) = parse_code(code, "a.py").syntax_errors
    assert not region.may_be_newer_python


@pytest.mark.quick
@pytest.mark.parametrize(("minor_offset", "expected"), [(-1, False), (0, False), (1, True)])
def test_notebook_python_version(minor_offset, expected):
    notebook = json.loads(build_notebook(FUTURE_TASK))
    version = f"3.{sys.version_info.minor + minor_offset}.1"
    notebook["metadata"]["language_info"]["version"] = version
    attempt = parse_files({"ex02.ipynb": json.dumps(notebook)}).find_attempts(UNIT)["smooth"]
    assert attempt.candidates[0].syntax_error.may_be_newer_python == expected


@pytest.mark.parametrize(
    "code",
    [
        "lazy from math import fabs as convert",
        "convert, _ = [*pair for pair in [(abs, 0)]]",
        "convert = (\n# %%\nlazy from math import fabs as convert",
    ],
)
def test_newer_syntax_outside_task_is_held(code):
    smooth = f"{code}\ndef smooth(counts, k):\n    return normalize_rows(counts + convert(k))"
    results = evaluate_files({"a.py": render_module(UNIT, smooth=smooth)})
    expected = ["smooth"] if sys.version_info < (3, 15) else []
    assert [name for name, result in results.items() if result.held] == expected
    assert [name for name, result in results.items() if not result.passed] == expected

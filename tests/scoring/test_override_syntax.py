"""Text that goes into exceptions.txt comes back unchanged."""

from dataclasses import replace

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from autograder.common.errors import KitError
from autograder.scoring.overrides import OverrideFile, build_override, parse_line


@settings(derandomize=True, max_examples=300, deadline=None, database=None)
@given(st.text(min_size=1).filter(str.strip), st.sampled_from(["", "0123abcd"]))
@example("ask @ben", "")
@example("@0123abcd", "")
@example('a # b\n"c"\u2028', "")
def test_comment_round_trip(text, stamp):
    override = replace(
        build_override(["comment", "ada", "hw", "smooth", text], "a\nb"), stamp=stamp
    )
    file = OverrideFile.from_text(OverrideFile(()).replace_lines([], [override]).to_text())
    assert file.parse_lines() == ([replace(override, reason="a b", line_number=1)], {})


def test_line_break_in_value():
    line = build_override(["extension", "ben", "hw", "2 days\n"], "ill").format_line()
    assert line == "extension ben hw 2 days  # ill"


def test_unquoted_mention_is_text():
    assert parse_line("comment ada hw smooth work with @ben # x").value == "work with @ben"


def test_unclear_reason_is_refused():
    with pytest.raises(KitError, match="double quotes"):
        parse_line("comment ada hw smooth see # 3 # agreed")

"""A time is parsed in full and exactly, or gives the interval of all that it can mean."""

import math
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from autograder.lms.adapters import get_adapter
from autograder.lms.metadata import SubmissionStatus
from autograder.scoring.lateness import LatePolicy
from autograder.scoring.times import (
    DAY,
    HOUR,
    Duration,
    format_duration,
    parse_duration,
    parse_time,
)

NOON = datetime(2026, 1, 20, 12, tzinfo=UTC).timestamp()
NEW_YORK = ZoneInfo("America/New_York")


@pytest.mark.parametrize(
    "text",
    [
        *("2026-01-20 14:00 UTC +2", "2026-01-20 14:00 utc+2", "2026-01-20 07:00 GMT -5"),
        *("2026-01-20 07:00 EST-05:00", "2026-01-20 07:00 \N{MINUS SIGN}05:00"),
        *("2026-01-20T12:00:00Z", "20260120T120000Z", "2026-01-20 12:00:00.000000 UTC"),
        *("2026-01-20 17:30 +0530", "2026-01-20 13:00 europe/paris", "20.1.2026 13:00 CET"),
        *("Tue Jan 20 12:00:00 UTC 2026", "Tuesday, 20 January 2026, 7:00 AM -05"),
        *("Jan 20th, 2026 at 12pm GMT", "1/20/2026 7:00 am -0500 (EST)", "2026-01-20 07:00"),
    ],
)
def test_exact_time(text):
    assert parse_time(text).to_interval(NEW_YORK) == (NOON, NOON)


@pytest.mark.parametrize(
    ("text", "zone", "hour_count"),
    [
        ("2026-01-20 12:00", None, 26),
        ("2026-01-20", UTC, 24),
        ("01/02/2026 12:00 UTC", UTC, 30 * 24),
        ("2026-01-20 12:00 CST", UTC, 14),
        # The clocks go back, so this minute occurs twice.
        ("2026-11-01 01:30", NEW_YORK, 1),
    ],
)
def test_ambiguous_time_is_interval(text, zone, hour_count):
    low, high = parse_time(text).to_interval(zone)
    assert (high - low) / HOUR == pytest.approx(hour_count)


@pytest.mark.parametrize(
    "text",
    [
        *("", "noon", "12:00", "Jan 20", "1768910400", "2026-02-30 12:00", "2026-01-20 24:30"),
        *("2026-01-20 13:00 pm", "2026-01-20 12:00 UTC or so", "2026-01-20 12:00 EST+05:00"),
        *("2026-01-20 12:00 +15", "2026-01-20 12:00 Mars/Olympus", "0001-01-01 00:00 +14"),
    ],
)
def test_invalid_time(text):
    assert parse_time(text) is None


@settings(derandomize=True, max_examples=300, deadline=None, database=None)
@given(
    st.datetimes(datetime(2000, 1, 1), datetime(2100, 1, 1)),
    st.text("0123456789:+-/. UTCZamp", max_size=8),
)
def test_suffix_moves_time_by_at_most_one_offset(time, suffix):
    parsed = parse_time(f"{time:%Y-%m-%d %H:%M:%S} {suffix}")
    if parsed:
        for timestamp in parsed.to_interval(UTC):
            assert abs(
                datetime.fromtimestamp(timestamp, UTC) - time.replace(tzinfo=UTC)
            ) < timedelta(hours=27)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("2 days", Duration(2)),
        ("1d 12h", Duration(1, 12 * HOUR)),
        ("1 week, 90 min", Duration(7, 5400)),
        *((text, None) for text in ["2", "2 months", "-1 day", "2 days or so", "9999 days"]),
    ],
)
def test_duration(text, expected):
    assert parse_duration(text) == expected


def test_lateness_text_agrees_with_penalty():
    seconds = DAY + 30 * 60
    assert format_duration(seconds) == "1 day 30 minutes"
    assert LatePolicy(0.1).get_penalty_fraction(seconds) == 0.2


@pytest.mark.parametrize(
    ("seconds", "fraction"),
    [(1800, 0), (1801, 0.25), (DAY, 0.25), (2 * DAY, 0.5), (2 * DAY + 1, 1)],
)
def test_policy_boundaries(seconds, fraction):
    assert (
        LatePolicy(0.25, grace_minutes=30, cut_off_days=2).get_penalty_fraction(seconds) == fraction
    )


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("submitted for grading - graded", (0, 0)),
        (
            "submitted for grading - 2 days 3 hours late",
            (2 * DAY + 3 * HOUR + 1, 2 * DAY + 4 * HOUR),
        ),
        ("submitted for grading - 1 hour late - graded", (HOUR + 1, HOUR + 60)),
        ("submitted for grading - now late", (1, math.inf)),
        ("draft (not submitted) - assignment is overdue by: 10 days", None),
    ],
)
def test_moodle_lateness(text, expected):
    assert get_adapter("moodle").parse_lateness(SubmissionStatus(text, "")) == expected

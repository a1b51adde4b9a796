"""How late a submission can be, and what that costs."""

import math
from dataclasses import dataclass, replace
from datetime import datetime, timedelta, tzinfo
from typing import Annotated

from msgspec import Meta, Struct

from autograder.lms.metadata import Interval
from autograder.scoring.submissions import Submission
from autograder.scoring.times import DAY, HOUR, MINUTE, Duration

# Stands for an unbounded lateness. It is finite, since a late plug-in is called with it.
MAX_LATENESS_SECONDS = 3650 * DAY
ON_TIME = Interval(0, 0)


class LatePolicy(Struct, frozen=True, forbid_unknown_fields=True):
    """The `[late]` table of course.toml."""

    per_day: Annotated[float, Meta(ge=0, le=1)] = 0
    grace_minutes: Annotated[float, Meta(ge=0)] = 0
    cut_off_days: Annotated[float, Meta(ge=0)] | None = None

    @property
    def cut_off_seconds(self) -> float:
        """The greatest lateness at which a submission still counts."""
        if self.cut_off_days is None:
            return math.inf
        return max(self.cut_off_days * DAY, self.grace_minutes * MINUTE)

    def get_penalty_fraction(self, seconds_late: float) -> float:
        """Return the fraction of the score that is lost. Days count from the deadline."""
        if seconds_late <= self.grace_minutes * MINUTE:
            return 0
        if seconds_late > self.cut_off_seconds:
            return 1
        return min(1, self.per_day * math.ceil(seconds_late / DAY))


@dataclass(frozen=True)
class StudentDeadline:
    """One student's deadline, in a zone that decides how long each calendar day is."""

    due_time: float
    # The due time plus any extension.
    time: float
    zone: tzinfo
    # False if `zone` is only inferred from the due date's offset.
    is_zone_known: bool

    @property
    def extension_seconds(self) -> float:
        return self.time - self.due_time

    def measure_lateness(self, times: Interval) -> Interval:
        """Return the seconds past the deadline by the local clock. They are negative before it."""
        return Interval(self._measure(times.low), self._measure(times.high))

    def _measure(self, time: float) -> float:
        elapsed = time - self.time
        if elapsed <= 2 * HOUR:
            # A change of the clocks must not make a late submission punctual.
            return elapsed
        return elapsed + self._get_offset(time) - self._get_offset(self.time)

    def _get_offset(self, time: float) -> float:
        return (datetime.fromtimestamp(time, self.zone).utcoffset() or timedelta()).total_seconds()


def extend_due_time(due: datetime, extension: Duration | float, zone: tzinfo) -> float:
    """Return the deadline after an extension, which is a duration or a new deadline."""
    if not isinstance(extension, Duration):
        return max(extension, due.timestamp())
    local_deadline = due.astimezone(zone)
    if extension.calendar_days:
        local_deadline += timedelta(days=extension.calendar_days)
    return local_deadline.timestamp() + extension.seconds


def estimate_lateness(submission: Submission, deadline: StudentDeadline | None) -> Interval:
    """Return the least and the most seconds by which `submission` can be late."""
    reported = submission.evidence.reported_lateness
    if deadline is None:
        lateness = reported if reported and not submission.time else ON_TIME
    elif submission.time:
        lateness = deadline.measure_lateness(submission.time)
    elif reported and submission.reported_time:
        lateness = _reconcile_with_clock(submission, reported, deadline)
    else:
        # The LMS's deadline may or may not include the extension.
        low, high = reported or Interval(0, math.inf)
        earliest, latest = deadline.due_time + low, deadline.time + min(high, MAX_LATENESS_SECONDS)
        # An LMS that calls work late before the due date has a deadline of its own.
        if low == 0 or submission.import_time >= earliest:
            latest = min(latest, submission.import_time)
        lateness = deadline.measure_lateness(Interval(min(earliest, latest), latest))
    return Interval(*(min(max(seconds, 0), MAX_LATENESS_SECONDS) for seconds in lateness))


def _reconcile_with_clock(
    submission: Submission, reported: Interval, deadline: StudentDeadline
) -> Interval:
    """Combine the lateness that the LMS reports with the local time that it shows.

    The LMS counts from its own deadline, which can differ from the course's.
    """
    assert submission.reported_time
    extension = deadline.extension_seconds

    def read_clock(zone: tzinfo | None) -> Interval:
        assert submission.reported_time
        low, high = submission.reported_time.to_interval(zone)
        return Interval(low, high + MINUTE)

    def agrees_with_report(times: Interval, lms_deadline: float = deadline.due_time) -> bool:
        is_not_later = times.low - lms_deadline <= reported.high
        return is_not_later and (reported.low == 0 or times.high - lms_deadline >= reported.low)

    times = read_clock(deadline.zone)
    if not deadline.is_zone_known and not agrees_with_report(times):
        times = read_clock(None)
    by_clock = deadline.measure_lateness(times)
    if submission.evidence.has_lms_extension:
        lms_time = times.low - reported.low
        elapsed = Interval(times.low, lms_time + min(reported.high, MAX_LATENESS_SECONDS))
        reported = replace(deadline, time=lms_time).measure_lateness(elapsed)
        # Each extension counts from the due date, so the later deadline applies.
        if not extension:
            return reported
        return Interval(min(reported.low, by_clock.low), min(reported.high, by_clock.high))
    if agrees_with_report(read_clock(deadline.zone) if extension else times):
        if reported == ON_TIME:
            return ON_TIME
        due_time = deadline.due_time
        overlap = max(times.low, due_time + reported.low), min(times.high, due_time + reported.high)
        return deadline.measure_lateness(Interval(*overlap))
    if deadline.is_zone_known and agrees_with_report(times, deadline.time):
        # The LMS has the same extension.
        return by_clock
    return Interval(min(reported.low - extension, by_clock.low), max(reported.high, by_clock.high))


def tighten_by_order(bounds: list[Interval]) -> list[Interval]:
    """Narrow the lateness of consecutive submissions: none is less late than an earlier one."""
    lows, highs = [each.low for each in bounds], [each.high for each in bounds]
    for index in range(1, len(bounds)):
        lows[index] = min(max(lows[index], lows[index - 1]), highs[index])
    for index in reversed(range(len(bounds) - 1)):
        highs[index] = max(min(highs[index], highs[index + 1]), lows[index])
    return list(map(Interval, lows, highs))

"""Strict parsing of times and durations. Text that is not understood in full is rejected.

A point in time is a POSIX timestamp, and text that can mean several is an `Interval` of them.
"""

import math
import re
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta, timezone, tzinfo
from functools import cache, lru_cache
from zoneinfo import ZoneInfo, available_timezones

from autograder.common.text import plural
from autograder.lms.metadata import Interval

MINUTE, HOUR, DAY = 60, 3600, 86_400
# The extreme offsets of all time zones.
EASTERNMOST, WESTERNMOST = timezone(timedelta(hours=14)), timezone(timedelta(hours=-12))
SUPPORTED_YEARS = range(1971, 2200)
MAX_TEXT_LENGTH = 100

DATE_AND_TIME = re.compile(
    r"(?P<date>.+?)(?:T|,? (?:at )?)(?P<hour>\d{1,2})(?=:|\s?[ap]\.?m)"
    r"(?::(?P<minute>\d\d)(?::(?P<second>\d\d(?:\.\d+)?))?)?"
    r"(?: ?(?P<meridiem>[ap])\.?m\b\.?)? ?(?P<zone>.*)",
    re.IGNORECASE | re.ASCII,
)
# The `date` command prints the year last: Fri Jan 8 12:00:00 UTC 2027.
TRAILING_YEAR = re.compile(r"([A-Za-z]{3} [A-Za-z]{3} \d{1,2}) (.*) (\d{4})")
WEEKDAY_OR_ORDINAL = re.compile(
    r"^(mon|tue|wed|thu|fri|sat|sun)[a-z]*,? |(?<=\d)(st|nd|rd|th)\b|,", re.IGNORECASE
)
DATE_FORMATS = (
    *("%Y-%m-%d", "%Y/%m/%d", "%d.%m.%Y", "%d %B %Y", "%d %b %Y", "%B %d %Y", "%b %d %Y"),
    *("%d-%b-%Y", "%m/%d/%Y", "%d/%m/%Y", "%m-%d-%Y", "%d-%m-%Y", "%m/%d/%y", "%d/%m/%y"),
)
# An offset, with an optional abbreviation before it or after it.
OFFSET = re.compile(
    r"(?P<prefix>[A-Z]{1,5})? ?(?P<sign>[+-]) ?(?P<hours>\d{1,2}?)(?::?(?P<minutes>[0-5]\d))?"
    r"(?: \(?(?P<suffix>[A-Z]{1,5})\)?)?",
    re.ASCII,
)
UTC_NAMES = ("UTC", "GMT", "Z")

DURATION_TERM = re.compile(r"\s*(\d{1,7}(?:\.\d+)?) *([a-z]+)[\s,]*", re.IGNORECASE | re.ASCII)
DURATION_UNITS = {"week": 7 * DAY, "day": DAY, "hour": HOUR, "minute": MINUTE, "second": 1}
MAX_DURATION_SECONDS = 3660 * DAY


@dataclass(frozen=True)
class ParsedTime:
    """A time as it was written, before a default zone is applied."""

    # Without a zone. There are several if the text is ambiguous, or is only a date.
    local_times: tuple[datetime, ...]
    # Empty if the text names no zone.
    zones: tuple[tzinfo, ...] = ()

    def to_interval(self, default_zone: tzinfo | None) -> Interval:
        """Return the earliest and latest timestamp. With no zone at all, any zone is possible."""
        zones = self.zones or ((default_zone,) if default_zone else (EASTERNMOST, WESTERNMOST))
        timestamps = [
            local_time.replace(tzinfo=zone, fold=fold).timestamp()
            for local_time in self.local_times
            for zone in zones
            for fold in (0, 1)
        ]
        return Interval(min(timestamps), max(timestamps))


@dataclass(frozen=True)
class Duration:
    """A calendar day ends at the same local time on the next date, so it is not always 24 hours."""

    calendar_days: float = 0
    seconds: float = 0


def parse_time(text: str) -> ParsedTime | None:
    """Parse a date with an optional time and zone. Return None if any part is not understood."""
    text = " ".join(text.replace("\N{MINUS SIGN}", "-").split())
    if len(text) > MAX_TEXT_LENGTH:
        return None
    if match := TRAILING_YEAR.fullmatch(text):
        text = f"{match[1]} {match[3]} {match[2]}"
    if re.match(r"\d{8}T", text):
        with suppress(ValueError):
            text = datetime.fromisoformat(text).isoformat()
    match = DATE_AND_TIME.fullmatch(text)
    if match:
        dates, times, zone_text = _parse_date(match["date"]), _parse_clock(match), match["zone"]
    else:
        dates, times, zone_text = _parse_date(text), [time.min, time.max], ""
    local_times = tuple(datetime.combine(day, clock) for day in dates for clock in times)
    if not local_times:
        return None
    zones = _parse_zone(zone_text, local_times[0]) if zone_text else ()
    if zone_text and not zones:
        return None
    return ParsedTime(local_times, zones)


@lru_cache(maxsize=1024)
def _parse_date(text: str) -> list[date]:
    text = WEEKDAY_OR_ORDINAL.sub("", text)
    dates = set()
    for date_format in DATE_FORMATS:
        with suppress(ValueError):
            dates.add(datetime.strptime(text, date_format).date())
    return sorted(day for day in dates if day.year in SUPPORTED_YEARS)


def _parse_clock(match: re.Match[str]) -> list[time]:
    hour, second = int(match["hour"]), float(match["second"] or 0)
    if match["meridiem"]:
        if not 1 <= hour <= 12:
            return []
        hour = hour % 12 + (12 if match["meridiem"].lower() == "p" else 0)
    try:
        microsecond = min(round(second % 1 * 1e6), 999_999)
        return [time(hour, int(match["minute"] or 0), int(second), microsecond)]
    except ValueError:
        return []


def _parse_zone(text: str, local_time: datetime) -> tuple[tzinfo, ...]:
    """Return each zone that `text` can mean at `local_time`."""
    name = text.upper()
    if name in UTC_NAMES:
        return (UTC,)
    if match := OFFSET.fullmatch(name):
        offset = timedelta(hours=int(match["hours"]), minutes=int(match["minutes"] or 0))
        if offset > timedelta(hours=14):
            return ()
        zone = timezone(-offset if match["sign"] == "-" else offset)
        for abbreviation in filter(None, match.group("prefix", "suffix")):
            if abbreviation not in (*UTC_NAMES, "T") and not _is_abbreviation_of(
                abbreviation, zone
            ):
                return ()
        return (zone,)
    named_zone = find_zone(text)
    if named_zone and "/" in text:
        return (named_zone,)
    offsets = _list_abbreviation_offsets(name, local_time.year)
    return (*map(timezone, offsets), *filter(None, [named_zone]))


def _is_abbreviation_of(abbreviation: str, zone: timezone) -> bool:
    return zone.utcoffset(None) in _list_abbreviation_offsets(abbreviation, 2026)


@cache
def _list_abbreviation_offsets(abbreviation: str, year: int) -> list[timedelta]:
    """List the offsets that an abbreviation has anywhere. CST, for example, has three."""
    offsets = set()
    for zone in _list_zones():
        for month in (1, 7):
            sample = datetime(year, month, 15, tzinfo=zone)
            if sample.tzname() == abbreviation:
                offsets.add(sample.utcoffset() or timedelta())
    return sorted(offsets)


@cache
def _map_zone_names() -> dict[str, str]:
    return {name.lower(): name for name in available_timezones() - {"localtime"}}


@cache
def _list_zones() -> list[ZoneInfo]:
    return [ZoneInfo(name) for name in sorted(_map_zone_names().values())]


def find_zone(name: str) -> ZoneInfo | None:
    """Return the IANA zone with this name, in any letter case."""
    exact_name = _map_zone_names().get(name.lower())
    return ZoneInfo(exact_name) if exact_name else None


@cache
def list_possible_zones(timestamp: float, offset: timedelta) -> list[tzinfo]:
    """List one zone for each way in which zones with `offset` at `timestamp` change in a year."""
    zones_by_offsets: dict[tuple[timedelta | None, ...], tzinfo] = {}
    for zone in _list_zones():
        if datetime.fromtimestamp(timestamp, zone).utcoffset() == offset:
            times = (datetime.fromtimestamp(timestamp + day * DAY, zone) for day in range(366))
            zones_by_offsets.setdefault(tuple(each.utcoffset() for each in times), zone)
    return list(zones_by_offsets.values())


def parse_duration(text: str) -> Duration | None:
    """Parse text such as "2 days", "1d 12h" or "90 min"."""
    terms = DURATION_TERM.findall(text)
    if not terms or DURATION_TERM.sub("", text):
        return None
    days = seconds = 0.0
    for count, word in terms:
        stem = word.lower().removesuffix("s") or "s"
        stem = {"hr": "h", "wk": "w"}.get(stem, stem)
        sizes = [size for unit, size in DURATION_UNITS.items() if unit.startswith(stem)]
        if not sizes:
            return None
        if sizes[0] >= DAY:
            days += float(count) * sizes[0] / DAY
        else:
            seconds += float(count) * sizes[0]
    return Duration(days, seconds) if days * DAY + seconds <= MAX_DURATION_SECONDS else None


def format_duration(seconds: float, resolution: int = 1) -> str:
    """Format a duration in all of its non-zero units, rounded up to `resolution` seconds."""
    remainder = math.ceil(seconds / resolution) * resolution
    terms = []
    for unit in ("day", "hour", "minute", "second"):
        count, remainder = divmod(remainder, DURATION_UNITS[unit])
        if count:
            terms.append(plural(count, unit))
    return " ".join(terms) or "0 days"

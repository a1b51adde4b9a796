"""What is known about a student's submissions, and the orders in which they can have been made."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, tzinfo
from functools import cached_property
from itertools import islice

from autograder.common.storage import compute_hash
from autograder.lms.metadata import ArrivalEvidence, Interval
from autograder.scoring.times import HOUR, ParsedTime, parse_time

MAX_ORDERS = 24
# A local time is at most this far ahead of UTC.
MAX_UTC_OFFSET_SECONDS = 14 * HOUR

type Order = tuple["Submission", ...]


@dataclass(frozen=True, eq=False)
class Submission:
    """One time that a student sent a set of files. Equal files have equal ids."""

    id: str
    import_time: float
    evidence: ArrivalEvidence
    # When it was made, if a timestamp or an override says so.
    time: Interval | None = None
    # `evidence.reported_time`, parsed.
    reported_time: ParsedTime | None = None
    # The latest local modification time among its files, as if it were in UTC.
    file_time: float | None = None
    has_server_file_time: bool = False
    identity_problem: str = ""
    is_superseded: bool = False
    # Whether the LMS lists a later submission that has not been imported.
    has_missing_successor: bool = False
    is_from_lms: bool = False

    @cached_property
    def copy_id(self) -> str:
        return build_copy_id(self.id, self.is_from_lms)

    @property
    def has_time_evidence(self) -> bool:
        """Whether anything but its import says when it was made."""
        evidence = self.evidence
        return bool(self.time or evidence.sequence or evidence.reported_lateness == (0, 0))


def build_copy_id(submission_id: str, is_from_lms: bool) -> str:
    """Tell an LMS's copy of some files from an e-mailed one. `handed-in` has this as its stamp."""
    return (
        submission_id
        if is_from_lms
        else compute_hash(submission_id, "no LMS")[: len(submission_id)]
    )


def parse_evidence(submission: Submission, default_zone: tzinfo | None) -> Submission:
    """Return `submission` with the times in its evidence parsed."""
    evidence = submission.evidence
    parsed = parse_time(evidence.timestamp) if evidence.timestamp else None
    if parsed and not parsed.zones and len(parsed.local_times) == 1:
        # Local times from one source are comparable even if their zone is unknown.
        evidence = replace(evidence, sequence=("local time", parsed.to_interval(UTC).low))
    return replace(
        submission,
        evidence=evidence,
        time=parsed.to_interval(default_zone) if parsed else None,
        reported_time=parse_time(evidence.reported_time) if evidence.reported_time else None,
    )


def merge_duplicates(
    submissions: Sequence[Submission], given_stamps: Collection[str]
) -> list[Submission]:
    """Sort by import time, and drop each copy that adds nothing to what other copies say.

    `given_stamps` are those of the `handed-in` overrides.
    """
    ordered = sorted(submissions, key=lambda each: each.import_time)
    first_import_times = {each.id: each.import_time for each in reversed(ordered)}
    lms_ids = {each.id for each in ordered if each.is_from_lms}
    informative_stamps = {each.copy_id for each in ordered if each.has_time_evidence}
    merged: list[Submission] = []
    for submission in ordered:
        stamp = submission.copy_id
        is_redundant = stamp in informative_stamps or any(s.copy_id == stamp for s in merged)
        if not submission.is_from_lms and stamp not in given_stamps:
            is_redundant = is_redundant or submission.id in lms_ids
        if submission.has_time_evidence or not is_redundant:
            if all(each.id != submission.id for each in merged):
                submission = replace(submission, import_time=first_import_times[submission.id])
            merged.append(submission)
    return merged


def apply_given_times(
    submissions: Sequence[Submission], times: Mapping[str, Interval]
) -> list[Submission]:
    """Replace the time of each submission for which `times` has one, by stamp."""
    lms_ids = {each.id for each in submissions if each.is_from_lms}
    updated = []
    for submission in submissions:
        # If no LMS has these files, their id can only mean this copy.
        time_by_id = None if submission.id in lms_ids else times.get(submission.id)
        if time := times.get(submission.copy_id, time_by_id):
            evidence = replace(submission.evidence, follows_import_order=False)
            if evidence.timestamp:
                evidence = replace(evidence, sequence=None)
            submission = replace(submission, time=time, evidence=evidence)
        updated.append(submission)
    return updated


def is_known_earlier(first: Submission, second: Submission) -> bool:
    """Return whether the evidence shows that `first` was made before `second`."""
    if first.is_superseded != second.is_superseded:
        return first.is_superseded
    first_sequence, second_sequence = first.evidence.sequence, second.evidence.sequence
    if first_sequence and second_sequence and first_sequence != second_sequence:
        is_same_scale = first_sequence[0] == second_sequence[0]
        if is_same_scale:
            return first_sequence < second_sequence
    if first.time and second.time:
        if first.time == second.time and first.time.low == first.time.high:
            # The files were changed and imported again under one timestamp.
            return first.import_time < second.import_time
        return first.time.high < second.time.low
    if first.import_time >= second.import_time:
        return False
    if second.time:
        return first.import_time < second.time.low
    if second.file_time and second.has_server_file_time:
        return first.import_time < second.file_time - MAX_UTC_OFFSET_SECONDS
    has_older_files = first.file_time and second.file_time and second.file_time < first.file_time
    return second.evidence.follows_import_order and not has_older_files


def list_possible_orders(lateness: Mapping[Submission, Interval]) -> list[Order]:
    """List the orders that agree with the evidence, starting with the one closest to import order.

    `lateness` has the bounds of each submission. The list is empty if the evidence is
    contradictory, and has at most `MAX_ORDERS + 1` items.
    """
    submissions = list(lateness)

    def precedes(first: Submission, second: Submission) -> bool:
        is_less_late = lateness[first].high < lateness[second].low
        return is_known_earlier(first, second) or (
            is_less_late and not is_known_earlier(second, first)
        )

    predecessors = {
        second: {first for first in submissions if first is not second and precedes(first, second)}
        for second in submissions
    }

    def extend(order: Order, remaining: Sequence[Submission]) -> Iterator[Order]:
        if not remaining:
            yield order
        for submission in remaining:
            if predecessors[submission].isdisjoint(remaining):
                others = [each for each in remaining if each is not submission]
                has_completion = False
                for completion in extend((*order, submission), others):
                    has_completion = True
                    yield completion
                if not has_completion:
                    return  # The remainder has a cycle, whichever comes next.

    return list(islice(extend((), submissions), MAX_ORDERS + 1))


def list_distinct_ids(order: Sequence[Submission]) -> tuple[str, ...]:
    """List the ids in `order`, each at the position of its last occurrence."""
    return keep_last_occurrences([each.id for each in order])


def keep_last_occurrences(ids: Sequence[str]) -> tuple[str, ...]:
    return tuple(reversed(dict.fromkeys(reversed(ids))))


def select_counted(order: Order, last_id: str) -> Order:
    """Return the submissions that count, up to the one with `last_id` unless that is empty."""
    indices = [index for index, each in enumerate(order) if each.id == last_id]
    if indices:
        order = order[: indices[-1] + 1]
    return tuple(each for each in order if not each.is_superseded or each.id == last_id)

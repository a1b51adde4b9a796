"""Which ids belong to one student. A student keeps the id under which they were first seen.

An equal name alone never links two ids.
"""

import difflib
import math
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from autograder.common.errors import KitError
from autograder.common.text import format_single_line
from autograder.lms.persons import (
    Person,
    Submitter,
    assign_student_ids,
    list_name_variants,
    normalize_text,
)

# Before a student's name, it says that the course may not have seen them yet.
NEW_STUDENT_PREFIX = "+"
NAME_AND_NUMBER = re.compile(r"(?:(.*)_)?([0-9]+)")

# Two records that share a key are of one student.
type IdentityKey = tuple[str, ...]


@dataclass(frozen=True)
class IdentityRecord:
    """One appearance of a person: in a submission, in a grade sheet, or in the gradebook."""

    person: Person
    # The record with the lowest value supplies the student's id.
    first_seen: tuple[float, int] = (math.inf, 0)
    assignment: str = ""
    # Whether `person.lms_id` is valid only within `assignment`.
    is_id_scoped: bool = False
    logins: Sequence[str] = ()
    is_from_sheet: bool = False

    def list_keys(self) -> list[IdentityKey]:
        person = self.person
        keys: list[IdentityKey] = [("id", person.id)]
        keys += [("login", login) for login in self.logins]
        if not person.lms_id:
            keys.append(("login", normalize_text(person.id)))
        elif self.is_id_scoped:
            keys.append(("scoped number", person.lms, self.assignment, person.lms_id))
        else:
            keys.append(("number", person.lms, person.lms_id))
        return keys


class IdentityResolver:
    """A union-find structure over the keys of all records."""

    def __init__(self, records: Iterable[IdentityRecord], enrolled_ids: Iterable[str] = ()) -> None:
        """`enrolled_ids` are the gradebook's students, some of whom have no record."""
        self.records = sorted(records, key=lambda record: (record.first_seen, record.person.id))
        recorded_ids = {record.person.id for record in self.records}
        for student_id in dict.fromkeys(enrolled_ids):
            if student_id not in recorded_ids:
                self.records.append(IdentityRecord(Person(student_id, student_id)))
        self._parents: dict[IdentityKey, IdentityKey] = {}
        self._ranks: dict[IdentityKey, int] = {}
        self._records_by_student: dict[str, list[IdentityRecord]] = {}
        self._id_prefixes = {record.person.id.rpartition("_")[0] for record in self.records}
        self._lms_names = sorted({record.person.lms for record in self.records})
        sheet_logins = {login for record in self.records for login in record.logins}
        for record in self.records:
            self._link_record(record, sheet_logins)

    def merge_students(self, alias: str, student_id: str) -> None:
        """Make `alias` another id of the student `student_id`."""
        self._parents[self._find_root(("id", alias))] = self._find_root(("id", student_id))
        self._records_by_student = {}

    def get_student_id(self, alias: str) -> str:
        """Return the id in use for the student who has had the id `alias`."""
        if ("id", alias) not in self._parents:
            return alias
        return self._find_root(("id", alias))[1]

    def get_aliases(self) -> dict[str, str]:
        """Map each id that stands for a student with another id to that id."""
        ids = sorted({record.person.id for record in self.records})
        return {
            each: self.get_student_id(each) for each in ids if self.get_student_id(each) != each
        }

    def get_records(self, student_id: str) -> list[IdentityRecord]:
        if not self._records_by_student:
            for record in self.records:
                owner_id = self.get_student_id(record.person.id)
                self._records_by_student.setdefault(owner_id, []).append(record)
        return self._records_by_student.get(student_id, [])

    def get_name(self, student_id: str) -> str:
        """Return the student's latest name, preferring a sheet's to a file name's."""

        def rank_record(record: IdentityRecord) -> tuple[bool, ...]:
            person = record.person
            return (
                record.is_from_sheet,
                bool(person.lms),
                not person.lms and person.id == student_id,
            )

        records = sorted(self.get_records(student_id), key=rank_record)
        return records[-1].person.name if records else student_id

    def get_lms_person(self, student_id: str, assignment: str, lms: str | None = None) -> Person:
        """Return the student as an LMS knows them in `assignment`, preferably the LMS `lms`."""
        records = [
            record
            for record in self.get_records(student_id)
            if record.person.lms
            and (
                record.assignment == assignment
                or (record.person.lms_id and not record.is_id_scoped)
            )
        ]
        records.sort(key=lambda record: (record.person.lms == lms, record.assignment == assignment))
        if not records:
            return Person(student_id, self.get_name(student_id))
        person = records[-1].person
        return Person(student_id, person.name, person.lms, person.lms_id)

    def has_records_in(self, assignment: str) -> bool:
        return any(record.assignment == assignment for record in self.records)

    def get_portable_name(self, student_id: str, assignment: str) -> str:
        """Return a name that also resolves in a clone that has imported other assignments."""
        records = [record for record in self.get_records(student_id) if record.is_id_scoped]
        ids = [record.person.id for record in records if record.assignment == assignment]
        addresses = [login for record in records for login in record.logins if "@" in login]
        return [*ids, *addresses, student_id][0]

    def find_student(self, name: str) -> str | None:
        """Find a student by any of their ids, their LMS number, a login or a unique full name."""
        keys: list[IdentityKey] = [("id", name), ("login", normalize_text(name))]
        match = NAME_AND_NUMBER.fullmatch(name)
        # A new name with a known number is a renamed student. Another student's name is a typo.
        if match and match[1] not in self._id_prefixes:
            keys += [("number", lms, match[2]) for lms in self._lms_names]
        for key in keys:
            if key in self._parents:
                return self._find_root(key)[1]
        student_ids = {
            self.get_student_id(record.person.id)
            for record in self.records
            if normalize_text(name) in _list_spellings(record.person)
        }
        if len(student_ids) > 1:
            raise KitError(
                f"{format_single_line(name)} could be {' or '.join(sorted(student_ids))}."
            )
        return student_ids.pop() if student_ids else None

    def find_similar_student(self, name: str, min_similarity: float = 0.5) -> str | None:
        student_ids = {
            spelling: self.get_student_id(record.person.id)
            for record in self.records
            for spelling in (*_list_spellings(record.person), *record.logins)
        }
        matches = difflib.get_close_matches(normalize_text(name), student_ids, 1, min_similarity)
        return student_ids[matches[0]] if matches else None

    def build_unknown_student_error(self, name: str) -> KitError:
        similar_id = self.find_similar_student(name)
        suggestion = f" Did you mean {similar_id}?" if similar_id else ""
        return KitError(
            f"There is no student {format_single_line(name)}.{suggestion} For someone whom the "
            f"course has not seen yet, write {NEW_STUDENT_PREFIX}{format_single_line(name)}."
        )

    def find_or_create_person(self, name: str) -> Person:
        """Return a known student, or a new one if `name` has the prefix or the course is empty."""
        bare_name = name.removeprefix(NEW_STUDENT_PREFIX)
        if student_id := self.find_student(bare_name):
            return Person(student_id, self.get_name(student_id))
        if name == bare_name and self.records:
            raise self.build_unknown_student_error(name)
        (person,) = assign_student_ids([Submitter(bare_name)]).values()
        return person

    def _link_record(self, record: IdentityRecord, sheet_logins: set[str]) -> None:
        id_key, *other_keys = record.list_keys()
        self._parents.setdefault(id_key, id_key)
        self._ranks.setdefault(id_key, len(self._ranks))
        for key in other_keys:
            # An id is a login only if a sheet says so. Otherwise ada and Ada would be linked.
            if key[0] == "login" and key[1] not in sheet_logins:
                continue
            self._parents.setdefault(key, id_key)
            roots = self._find_root(id_key), self._find_root(key)
            earlier_root, later_root = sorted(roots, key=self._ranks.__getitem__)
            self._parents[later_root] = earlier_root

    def _find_root(self, key: IdentityKey) -> IdentityKey:
        while self._parents[key] != key:
            key = self._parents[key]
        return key


def _list_spellings(person: Person) -> list[str]:
    return [*list_name_variants(person.name), normalize_text(person.id)]

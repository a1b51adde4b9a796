"""The author of a submission, and the id that names them in the gradebook and on disk."""

import hashlib
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

MAX_ID_BYTES = 100
WINDOWS_DEVICE_NAME = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\.|$)", re.IGNORECASE)


@dataclass(frozen=True)
class Person:
    """A student or a team. The field names are stored, and are hashed into archive names.

    `id` is safe as a file name and as an nbgrader student id. `name` is untrusted text.
    """

    id: str
    name: str
    lms: str = ""
    lms_id: str = ""


@dataclass(frozen=True, order=True)
class Submitter:
    """A student or a team as a file name gives them, before they have an id."""

    name: str
    lms: str = ""
    lms_id: str = ""


def fold_case(text: str) -> str:
    """Return a key that is equal for names that some file system treats as equal."""
    return unicodedata.normalize("NFKC", unicodedata.normalize("NFKC", text).upper().casefold())


def normalize_text(text: str) -> str:
    """Return a comparison key that ignores case, white space and Unicode normalization."""
    return " ".join(fold_case(text).split())


def list_name_variants(name: str) -> list[str]:
    """Return the comparison keys of `name`, both as written and with "Last, First" reversed."""
    return [normalize_text(name), normalize_text(" ".join(reversed(name.split(",", 1))))]


def assign_student_ids(submitters: Iterable[Submitter]) -> dict[Submitter, Person]:
    """Give each submitter an id, which depends on the others only if two ids collide."""
    ids = {submitter: _build_preferred_id(submitter) for submitter in submitters}
    while True:
        id_counts = Counter(map(fold_case, ids.values()))
        colliding = [submitter for submitter in ids if id_counts[fold_case(ids[submitter])] > 1]
        if not colliding:
            break
        # No submitter keeps a contested id, so none inherits the grades stored under it.
        for submitter in colliding:
            ids[submitter] = _append_collision_suffix(submitter, ids[submitter])
    return {each: Person(ids[each], each.name, each.lms, each.lms_id) for each in ids}


def _append_collision_suffix(submitter: Submitter, student_id: str) -> str:
    # Stored ids depend on the exact text that is hashed.
    fields = f"name={submitter.name!a}, lms={submitter.lms!a}, lms_id={submitter.lms_id!a}"
    return _append_suffix(student_id, "-" + _hash_text(f"(Owner({fields}), {student_id!a})"))


def _build_preferred_id(submitter: Submitter) -> str:
    name = unicodedata.normalize("NFC", submitter.name)
    safe_name = _sanitize_name(name)
    if submitter.lms_id:
        return _append_suffix(safe_name, "_" + submitter.lms_id)
    if safe_name == name and len(safe_name.encode()) <= MAX_ID_BYTES:
        return safe_name
    # The hash keeps "A B" apart from "A_B" even if they arrive in different downloads.
    return _append_suffix(safe_name, "-" + _hash_text(ascii(name)))


def _sanitize_name(name: str) -> str:
    allowed_text = "".join(character if _is_allowed(character) else " " for character in name)
    safe_name = "_".join(allowed_text.split()).lstrip(".-").rstrip(".") or "student"
    if WINDOWS_DEVICE_NAME.match(fold_case(safe_name)):
        return "_" + safe_name
    return safe_name


def _is_allowed(character: str) -> bool:
    # Many scripts write their vowels as combining marks.
    category = unicodedata.category(character)
    return character in "._-@" or category[0] == "L" or category in ("Mn", "Mc", "Nd")


def _append_suffix(text: str, suffix: str) -> str:
    return text.encode()[: MAX_ID_BYTES - len(suffix)].decode(errors="ignore") + suffix


def _hash_text(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:6]

"""The secret that seeds the hidden inputs, and its fingerprint, which is committed to git."""

import re
import secrets
from pathlib import Path

from autograder.common.errors import KitError
from autograder.common.storage import compute_hash, write_atomically
from autograder.course.directory import Course, DamagedFileError

SECRET_FILE = "secret"
FINGERPRINT_FILE = "secret-fingerprint.txt"
FINGERPRINT_COMMENT = "# Identifies .makemore/secret without revealing it. Commit this file."
HEX_DIGEST = re.compile(r"\b[0-9a-f]{64}\b")


def get_secret_path(course: Course) -> Path:
    return course.state_directory / SECRET_FILE


def derive_hidden_seed(course: Course, assignment_name: str) -> str:
    return compute_hash(read_secret(course), assignment_name)


def is_secret_expected(course: Course) -> bool:
    """Return whether the course has had a secret, here or in another clone."""
    evidence = course.root / FINGERPRINT_FILE, course.backup_directory / SECRET_FILE
    return course.has_results or any(path.exists() for path in evidence)


def is_course_secret(course: Course, path: Path) -> bool:
    """Return whether `path` holds a well-formed secret that matches the fingerprint."""
    secret = path.read_text("utf-8-sig", "replace").strip() if path.is_file() else ""
    fingerprints = _read_fingerprints(course)
    return bool(HEX_DIGEST.fullmatch(secret)) and fingerprints in ([], [_hash_secret(secret)])


def read_secret(course: Course) -> str:
    """Return the secret, creating it only once. Another secret could change grades."""
    path = get_secret_path(course)
    if not path.exists() and not is_secret_expected(course):
        create_secret(course)
    if not is_course_secret(course, path):
        raise _build_secret_error(course, path)
    secret = path.read_text("utf-8-sig").strip()
    if not _read_fingerprints(course):
        _write_fingerprint(course, secret)
    return secret


def create_secret(course: Course) -> None:
    secret = secrets.token_hex(32)
    write_atomically(get_secret_path(course), secret, mode=0o600, durable=True)
    _write_fingerprint(course, secret)


def _build_secret_error(course: Course, path: Path) -> KitError:
    has_backup = is_course_secret(course, course.backup_directory / SECRET_FILE)
    if has_backup or not _read_fingerprints(course):
        return DamagedFileError(path, "is damaged" if path.exists() else "is missing")
    problem = f"does not match {FINGERPRINT_FILE}" if path.exists() else "is missing"
    return KitError(
        f"{path} {problem}, so nothing was graded: another secret would draw other hidden inputs. "
        "Copy that file from the clone in which the course was made. If it is lost, "
        "`makemore restore --anew` draws a new one."
    )


def _hash_secret(secret: str) -> str:
    # An assignment's name cannot contain a space, so this never equals a hidden seed.
    return compute_hash(secret, "secret fingerprint")


def _read_fingerprints(course: Course) -> list[str]:
    """A merge conflict leaves two fingerprints, and then no secret matches."""
    path = course.root / FINGERPRINT_FILE
    return HEX_DIGEST.findall(path.read_text("utf-8", "replace")) if path.exists() else []


def _write_fingerprint(course: Course, secret: str) -> None:
    text = f"{FINGERPRINT_COMMENT}\n{_hash_secret(secret)}\n"
    write_atomically(course.root / FINGERPRINT_FILE, text, durable=True)

"""Reading and writing the JSON records that lie beside an assignment's archives."""

from pathlib import Path

import msgspec

from autograder.common.storage import write_atomically
from autograder.course.directory import DamagedFileError


def read_record[T](path: Path, record_type: type[T]) -> T:
    """Decode `path`, or return an empty record if the file does not exist."""
    if not path.exists():
        return record_type()
    try:
        return msgspec.json.decode(path.read_bytes(), type=record_type)
    except (msgspec.DecodeError, UnicodeDecodeError):
        raise DamagedFileError(path) from None


def write_record(path: Path, record: object) -> None:
    write_atomically(path, msgspec.json.encode(record), durable=True)

"""What one task of a student's may use, and how the kit's own processes are set up."""

from typing import Annotated

from msgspec import Meta, Struct, json

from autograder.common import paths

MB = 1024 * 1024
DEFAULT_TIMEOUT_SECONDS = 5.0


class Limits(Struct, frozen=True, forbid_unknown_fields=True):
    cpu_seconds: Annotated[float, Meta(ge=0.5, le=3600)] = DEFAULT_TIMEOUT_SECONDS
    memory_mb: Annotated[int, Meta(ge=128)] = 1024
    disk_mb: Annotated[int, Meta(ge=1)] = 64
    files: Annotated[int, Meta(ge=1)] = 500


def read_learner_limits() -> Limits:
    """Return the course's limits if this kit is from a handout, and otherwise the defaults."""
    if paths.LIMITS.is_file():
        return json.decode(paths.LIMITS.read_bytes(), type=Limits)
    return Limits()


SINGLE_THREAD_ENVIRONMENT = {
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
    "MKL_NUM_THREADS": "1",
}
# Allocations between two garbage collections. Imports create millions of objects, and no garbage.
IMPORT_GC_THRESHOLD = 100_000
DEFAULT_GC_THRESHOLD = 1000

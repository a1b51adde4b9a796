"""Replacing attributes for the duration of a block."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

# The owner of an attribute, its name, and its replacement.
type Patch = tuple[object, str, object]
MISSING = object()


@contextmanager
def apply_patches(patches: Sequence[Patch]) -> Iterator[None]:
    """Apply `patches` within the block. `mock.patch` takes longer than most calls of a task."""
    originals = []
    for owner, name, replacement in patches:
        originals.append((owner, name, getattr(owner, name, MISSING)))
        setattr(owner, name, replacement)
    try:
        yield
    finally:
        for owner, name, original in reversed(originals):
            if original is MISSING:
                delattr(owner, name)
            else:
                setattr(owner, name, original)

import re

import numpy as np

from autograder.authoring import Mistake, mistake, probe, task


def refused(call):
    """The code itself turned down shapes that broadcast. Only those that clash go by a probe."""
    return re.search(r"(^|: *)raise ValueError", call.error.code) and not call.is_probe


@mistake
def wrong_exception(call, error):
    """The incompatible sizes were detected, but the exception is not a ValueError. Callers catch
    errors by their type, so it has to be the one that the docstring names."""
    return call.is_probe and error.code.startswith(("raise", "assert"))


@mistake
def large_sizes_refused(call, a):
    """Equal sizes pass when they are small, but large ones were rejected. Look for `is`, which asks
    whether two numbers are the same object and not whether they are equal. Python reuses one object
    only for small integers."""
    return refused(call) and 1000 in a


@mistake
def equal_sizes_refused(call, a, b):
    """Two equal shapes were rejected. Sizes are incompatible only when they differ and neither of
    them is 1. Trace your condition with two equal sizes, and look at its `and`s and `or`s."""
    return refused(call) and a == b


@mistake
def one_not_stretched(call, a, b):
    """A size of 1 was not broadcast to the corresponding size of the other shape. A 1 is compatible
    with any size, in either of the two shapes. Check that you handle both shapes in the same
    way."""
    return refused(call) and len(a) == len(b)


@mistake
def missing_size_is_none(error, a, b):
    """A missing size became None, which cannot be compared with a number. It should count as 1.
    `zip_longest` pads with None unless you give it another fill value."""
    return len(a) != len(b) and "'NoneType'" in error.message and "'int'" in error.message


@mistake
def shorter_shape_not_padded(call, error, a, b):
    """The code fails when one shape is shorter than the other, although these two broadcast. Either
    may be the shorter one, even empty. Align them on the right, and count each missing size as
    1."""
    return len(a) != len(b) and (refused(call) or error.kind == "IndexError")


ERRORS = [
    [wrong_exception, large_sizes_refused, equal_sizes_refused],
    [one_not_stretched, missing_size_is_none, shorter_shape_not_padded],
]
pytestmark = task("broadcast_shape", without=["torch", "numpy"], errors=ERRORS)


@mistake
def shape_reversed(expected):
    """The sizes are right, but in reverse order. If you work from the right, the last size is the
    first that you find. Look at the order in which you collect them."""
    return expected[::-1]


@mistake
def leading_sizes_dropped(expected, a, b):
    """The result is only as long as the shorter shape. The extra sizes of the longer one belong in
    it too, since a missing size counts as 1. Remember that `zip` stops at the shorter input."""
    return expected[abs(len(a) - len(b)) :]


@mistake
def aligned_on_the_left(a, b):
    """The shapes were aligned on their first dimensions. Broadcasting aligns them on their last
    ones, so the missing sizes of the shorter shape are on its left. Look at which end you pad, or
    start from."""
    shape = np.broadcast_shapes(a[::-1], b[::-1])[::-1]
    yield from (shape, shape[: min(len(a), len(b))])


@mistake(one_not_stretched)
def one_kept(got, expected, a, b):
    sizes = zip(got, expected, strict=True)
    return len(a) == len(b) and all(size in (1, due) for size, due in sizes)


def verify(student, a, b):
    mistakes = shape_reversed, leading_sizes_dropped, aligned_on_the_left, one_kept
    student(a, b).expect(np.broadcast_shapes(a, b), mistakes)


CLASH_NOT_RAISED = Mistake(
    "clash-not-raised",
    "These shapes do not broadcast, but the function returned instead of raising ValueError. Two "
    "sizes that differ are incompatible unless one of them is 1, even if one divides the other. "
    "Check that every dimension is tested, and that the error is raised, not returned or printed.",
)


# `may_raise` goes by the exception's name, and a subclass of ValueError is right too.
@probe
def try_to_broadcast(broadcast_shape, a, b):
    try:
        return broadcast_shape(a, b)
    except ValueError:
        broadcast_shape.facts["raised"] = True


def verify_clash(student, a, b):
    call = student.probe(try_to_broadcast, a, b)
    if not call.facts.get("raised"):
        call.fail(f"expected a ValueError, got {call.value!r:.50}", CLASH_NOT_RAISED)


def test_equal_shapes_stay_as_they_are(student):
    verify(student, (4, 3), (4, 3))


def test_a_size_of_one_is_stretched(student):
    verify(student, (5, 1, 1, 2), (1, 4, 1, 2))


def test_shapes_line_up_on_the_right(student):
    for a, b in [((1, 1, 3), (2, 1)), ((2, 1), (1, 1, 3)), ((2, 3), ()), ((), ())]:
        verify(student, a, b)


def test_leading_sizes_of_one_are_kept(student):
    verify(student, (3,), (1, 1))
    verify(student, (1, 1), (3,))


def test_sizes_that_clash_raise_a_value_error(student):
    for a, b in [((2, 3), (2, 6)), ((4, 3), (4,)), ((4, 1, 3), (2, 5, 3))]:
        verify_clash(student, a, b)


def test_sizes_may_be_large(student):
    # Two objects, as the sizes of two tensors would be.
    verify(student, (1000, 3), (int("1000"), 3))


def test_any_shapes_work(student, draw):
    *sizes, other = draw.sizes(6, 2, 40)
    stretched, kept = draw.random.sample(range(2, 5), 2)
    longer, shorter = sizes.copy(), sizes.copy()
    longer[stretched] = shorter[9 - stretched - kept] = 1
    verify(student, tuple(shorter[2:]), tuple(longer))
    verify(student, tuple(longer), tuple(shorter[1:]))
    shorter[kept] = other
    verify_clash(student, tuple(shorter[2:]), tuple(longer))

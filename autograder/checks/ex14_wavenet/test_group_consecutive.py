import torch

from autograder.authoring import Mistake, layers, mistake, probe, task

from .common import GROUP_REVERSED, NOT_NEIGHBOURS


@mistake
def even_split_refused(error):
    """A ValueError was raised although n divides the number of positions. Check your condition:
    which size it looks at, and which number it divides by which."""
    return error.kind == "ValueError" and "raise" in error.code


pytestmark = task("group_consecutive", gradients=True, errors=even_split_refused)


@mistake(layers.FEATURES_INTERLEAVED)
def features_interleaved(n, expected):
    return expected.unflatten(2, (n, -1)).mT.flatten(2)


@mistake(NOT_NEIGHBOURS)
def not_neighbours(x, n):
    return torch.cat(x.chunk(n, 1), 2)


@mistake(GROUP_REVERSED)
def group_reversed(n, expected):
    return torch.cat(expected.chunk(n, 2)[::-1], 2)


@mistake
def group_size_fixed(x, n, got):
    """The vectors were concatenated in pairs, although this call asks for groups of another size.
    The tree only needs pairs, but this function takes the group size from `n`."""
    return n != 2 and got.shape[1:] == (x.shape[1] // 2, 2 * x.shape[2])


def expect_groups(call, *shape):
    """In row-major order, the result has the elements of x in their original order."""
    x = call.arguments["x"]
    expected = x.take(torch.arange(x.numel()).view(shape))
    symptoms = [features_interleaved, not_neighbours, group_reversed, group_size_fixed]
    call.expect(expected, layers.squeezed(expected), symptoms)


def test_pairs_of_neighbours_are_laid_end_to_end(student):
    expect_groups(student(torch.arange(36.0).view(2, 6, 3), 2), 2, 3, 6)


def test_all_sizes_come_from_the_arguments(student, draw):
    n, (batch, groups, features) = 4, draw.random.sample([2, 3, 5, 7], 3)
    x = draw.normal(batch, groups * n, features).requires_grad_()
    expect_groups(student(x, n), batch, groups, n * features)


def test_sizes_of_one_keep_their_dimensions(student, draw):
    expect_groups(student(draw.normal(2, 3, 4), 3), 2, 1, 12)
    expect_groups(student(draw.normal(1, 6, 4), 3), 1, 2, 12)
    expect_groups(student(draw.normal(2, 5, 1), 1), 2, 5, 1)


@probe
def on_a_transposed_view(group_consecutive, x, n):
    """x is not contiguous: it is a transposed view."""
    return group_consecutive(x.mT.contiguous().mT, n)


@probe
def on_a_slice(group_consecutive, x, n):
    """x is not contiguous: it is a slice of a wider tensor."""
    return group_consecutive(torch.cat([-x, x], 2)[:, :, x.shape[2] :], n)


def test_the_input_need_not_be_contiguous(student, draw):
    x = draw.normal(3, 8, 5).requires_grad_()
    expect_groups(student.probe(on_a_transposed_view, x, 2), 3, 4, 10)
    expect_groups(student.probe(on_a_slice, x, 2), 3, 4, 10)


LEFTOVERS_ACCEPTED = Mistake(
    "leftover-positions-accepted",
    "n does not divide the number of positions, but a result was returned. Some positions were "
    "silently dropped, padded or split. Test the length of the time dimension first, and raise the "
    "error.",
)
OTHER_ERROR = Mistake(
    "leftover-positions-other-error",
    "n does not divide the number of positions, and the error raised is not a ValueError. An "
    "`assert` raises another type, and so does torch when a shape does not fit. Test the length "
    "yourself, before you call torch.",
)


def test_leftover_positions_are_refused(student):
    # In each, n divides all the other sizes, so only a test of T itself will do.
    for length, n in [(5, 2), (8, 3), (2, 4)]:
        call = student(torch.ones(n, length, 2 * n), n, may_raise=["Exception"])
        call.require(call.error, "expected a ValueError, got a result", LEFTOVERS_ACCEPTED)
        kinds = [call.error.kind, *call.error.bases]
        call.require("ValueError" in kinds, f"expected a ValueError, got {kinds[0]}", OTHER_ERROR)

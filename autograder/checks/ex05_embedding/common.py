"""What several tasks share: mainly the checks of both ways to concatenate a context's vectors."""

import re

import torch

from autograder.authoring import close, layers, mistake, probe


def numbered(*shape):
    """1, 2, 3, ..., so that the result shows where each element went."""
    return torch.arange(1.0, torch.Size(shape).numel() + 1).view(shape).requires_grad_()


def is_recut(got, expected):
    return got.shape != expected.shape and close(got.flatten(), expected.flatten())


@mistake(layers.SIZE_FIXED)
def has_fixed_size(error):
    # A size on the failing line is written as a number, and one too large to be a dimension.
    misfit = re.search("invalid for input of size|cannot be multiplied", error.message)
    return misfit and re.search(r"(?<![\w.])([3-9]|\d\d+)\b", error.code.partition("#")[0])


@mistake
def reordered_before_view(call, error):
    """The dimensions were transposed or sliced before the view, which would mix up the features or
    the examples; and a view cannot move elements, so torch raises an error. In `emb`, each
    example's vectors are already adjacent, so nothing needs reordering."""
    return "view size is not compatible" in error.message and "not contiguous" not in call.setup


JOINING_ERRORS = [has_fixed_size, reordered_before_view]


@mistake
def positions_not_joined(got, expected):
    """The result still has three dimensions, so the vectors were not concatenated into rows.
    Stacking adds a dimension and concatenation does not, and a method that reshapes returns a new
    tensor. Check which you use, and what you return."""
    return got.dim() == 3 and is_recut(got, expected)


@mistake(layers.SIZE_FIXED)
def cut_as_in_the_lecture(emb, got, expected):
    _, positions, features = emb.shape
    return is_recut(got, expected) and got.shape[1:] in [(6,), (3 * features,), (2 * positions,)]


@mistake
def rows_are_not_examples(got, expected):
    """The elements are in the right order, but they are not split into one row for each example.
    The first dimension stays as it is, even with size 1, and only the last two merge. Check the
    shape that you ask for."""
    return is_recut(got, expected)


@mistake
def three_positions_assumed(emb):
    """Only the first three positions were concatenated, and the rest of the context was dropped.
    Three is only the lecture's context length. Take the number of positions from the shape of
    `emb`."""
    return emb[:, :3].flatten(1)


@mistake
def examples_side_by_side(emb):
    """Each row holds one position of all the examples, not all the positions of one example.
    Looping over a tensor, or splitting it, uses the first dimension unless you name another. Check
    which one holds the positions."""
    return emb.transpose(0, 1).flatten(1)


@mistake(layers.JOINED_DOWN_THE_BATCH)
def grouped_by_position(emb, got):
    return close(got.flatten(), emb.transpose(0, 1).flatten())


@mistake
def positions_pooled(emb):
    """The vectors of an example were summed or averaged, which loses their order. They should be
    concatenated, so that every element is kept. On tensors, `+` adds and does not concatenate."""
    yield from (emb.sum(1), emb.mean(1))


@probe
def join_positions(join, emb):
    result = join(emb)
    if torch.is_tensor(result) and result.layout == torch.strided:
        start = emb.untyped_storage().data_ptr()
        join.facts["shared"] = 0 <= result.data_ptr() - start < emb.untyped_storage().nbytes()
    return result


@probe
def join_a_slice(join, emb):
    """emb is the second half of a larger batch, and is contiguous."""
    return join_positions(join, torch.cat([-emb, emb])[len(emb) :])


class JoiningChecks:
    """Each task adds to `verify` what it demands of the result's memory."""

    def verify(self, student, emb, join=join_positions):
        call, right = student.probe(join, emb), emb.double().flatten(1)
        call.expect(
            right,
            layers.squeezed(right),
            [positions_not_joined, cut_as_in_the_lecture, rows_are_not_examples],
            three_positions_assumed,
            {layers.FEATURES_INTERLEAVED: lambda _: emb.mT.flatten(1)},
            [examples_side_by_side, grouped_by_position],
            {layers.POSITIONS_REVERSED: lambda _: emb.flip(1).flatten(1)},
            positions_pooled,
        )
        return call

    def test_the_vectors_lie_end_to_end(self, student):
        self.verify(student, numbered(4, 3, 2))

    def test_every_position_is_used(self, student):
        self.verify(student, numbered(3, 4, 2))

    def test_any_sizes_work(self, student, draw):
        rows, positions, features = draw.sizes(3, 4)
        for shape in [(rows, positions, features), (rows, 1, features), (1, positions, 1)]:
            self.verify(student, draw.normal(*shape).requires_grad_())

    def test_a_row_may_be_one_number(self, student):
        self.verify(student, numbered(3, 1, 1))

    def test_emb_may_be_part_of_a_larger_batch(self, student):
        self.verify(student, numbered(2, 4, 3), join_a_slice)

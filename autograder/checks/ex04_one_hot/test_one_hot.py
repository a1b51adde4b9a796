import torch
import torch.nn.functional as F

from autograder.authoring import any_of, close, layers, mistake, task

from .common import ids_counted_from_one


@mistake
def flat_ids_assumed(ids, error, got=None):
    """The code works when the ids have one dimension, but these have another number. The result
    keeps all of their dimensions, and gains one more at the end. Look for a `len`, a loop or a
    dimension index that assumes one dimension."""
    return ids.dim() != 1 and (error is not None or torch.is_tensor(got))


@mistake
def ones_not_set(expected):
    """The shape is right, but the result is all zeros. A method such as `scatter`, with no
    underscore, returns a new tensor, and indexing with a tensor makes a copy. Check that the ones
    go into the tensor that you return."""
    return expected * 0


pytestmark = task("one_hot", without=["one_hot"], errors=[layers.classes_fixed, flat_ids_assumed])


def verify(student, ids, num_classes):
    right = F.one_hot(ids, num_classes).double()
    student(ids, num_classes).expect(
        right,
        layers.squeezed(right),
        {layers.one_hot_integer: lambda got: close(got, right)},
        flat_ids_assumed,
        {
            layers.CLASSES_FROM_DATA: any_of(lambda: [F.one_hot(ids), right[:, ids.unique()]]),
            layers.classes_fixed: lambda _: F.one_hot(ids, 27),
            layers.COLUMNS_SET: lambda _: right.amax(0).expand_as(right),
            ids_counted_from_one: any_of(lambda: [right.roll(-1, 1), F.pad(right[:, 1:], (0, 1))]),
        },
        ones_not_set,
    )


def test_each_id_becomes_a_row_with_a_single_one(student):
    verify(student, torch.tensor([2, 0, 2, 1]), 5)


def test_the_sizes_come_from_the_arguments(student, draw):
    n, num_classes = draw.sizes(2, 3)
    verify(student, draw.integers(0, num_classes, n), num_classes)
    verify(student, torch.tensor([299]), 300)
    verify(student, torch.tensor([0, 0]), 1)


def test_the_ids_may_have_any_shape(student, draw):
    a, b, num_classes = draw.sizes(3, 2, 5)
    for shape in [(a, b), (b, 1, a), ()]:
        verify(student, draw.integers(0, num_classes, *shape), num_classes)

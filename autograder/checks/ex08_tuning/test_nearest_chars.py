import torch
import torch.nn.functional as F

from autograder.authoring import close, mistake, task
from autograder.authoring.sampling import vocabulary


@mistake
def numpy_needs_detach(error):
    """C tracks gradients, as a trained table does, and torch does not convert such a tensor to
    NumPy. No gradient is needed here, so detach it first, or use only torch."""
    return "call numpy()" in error.message


pytestmark = task("nearest_chars", errors=numpy_needs_detach)

# The symptoms below are written out for these points. Seen from "c", their order is "ega.hfbd".
COORDINATES = [
    [0.0, 5, 3, -1, 4, -2, 5, -3, 1],
    [-2.0, 0, -1, 2, 0, 0, 4, 5, -2],
    [4.0, -1, 5, -1, 6, 0, 3, 3, 4],
]


@mistake
def ids_for_characters():
    """The right neighbors were returned as ids. The result should be characters, so look each id up
    in itos."""
    yield [5, 7, 1, 0, 8]
    yield torch.tensor([5, 7, 1, 0, 8])


@mistake
def own_neighbour(got):
    """The character itself is in the result. It is at distance 0, so it always sorts to the front,
    but only other characters count. Exclude it, and still return k of them."""
    return got[:3] == list("ceg")


@mistake
def neighbour_count(got):
    """The order is right, but the list does not hold k characters. Check where you slice it, and
    whether the character itself is dropped before or after the slice."""
    return len(got) > 1 and got == list("ega.hfbd")[: len(got)]


@mistake
def farthest_first():
    """These are the farthest characters. `topk` gives the largest values by default, and near means
    a small distance. Check the direction of your sort."""
    yield from map(list, ["dbfh.", "bfh.a", ".hfbd"])


@mistake
def distance_per_coordinate():
    """The squared differences were summed over dimension 0, which gives one number for each
    coordinate. You need one distance for each character, that is, for each row. Check which
    dimension you sum over."""
    yield from map(list, ["a.b", ".b"])


@mistake
def marker_not_a_neighbour():
    """The marker was skipped although it is among the nearest. It has an embedding like any other
    character, and here it counts as one."""
    return list("egahf")


@mistake
def rows_moved_up():
    """Positions in a shortened table were used as ids. Once the character's own row is removed, the
    index of every later row decreases by one. Keep each distance together with its original id."""
    return list("dfa.g")


@mistake
def id_by_position():
    """A character's id was taken from its position in the dict or in the alphabet. Only the keys of
    itos map rows to characters, and its entries may come in any order."""
    yield from map(list, ["dh.fa", "fhba."])


@mistake
def coordinates_dropped():
    """Only the first two coordinates went into the distance. Two are convenient for a plot, but an
    embedding may have any number, and they all count."""
    return list("eg.hb")


@mistake
def not_euclidean():
    """The characters are ranked by another measure, such as a dot product, an angle or a plain sum
    of differences. For the Euclidean distance, subtract the two points first, then square each
    difference, and only then sum."""
    yield list("eag.h")  # The sum of the differences' sizes.
    yield from map(list, ["e.hag", "c.hag", ".ehag"])  # Their plain sum, or its size.
    yield from (list(f"eg{tie}{last}") for tie in (".h", "h.") for last in "abf")  # The largest.
    yield list("e.hab")  # The difference of the lengths.
    yield from map(list, ["gefa.", "cefa.", "gefad"])  # The dot product, or the angle.


@mistake
def neighbours_unordered():
    """These are the right characters in the wrong order. The nearest comes first. Look for a step
    after the ranking that reverses or reorders them, such as another sort."""
    yield from map(list, ["h.age", ".aegh"])


def test_the_nearest_come_first(student):
    student(torch.tensor(COORDINATES).T, vocabulary("abcdefgh"), "c", 5).expect(
        list("ega.h"),
        [ids_for_characters, own_neighbour, neighbour_count, farthest_first],
        [distance_per_coordinate, marker_not_a_neighbour, rows_moved_up, id_by_position],
        [coordinates_dropped, not_euclidean, neighbours_unordered],
    )


@mistake
def same_point_mishandled(got, expected):
    """The result is wrong when another character has the same embedding. Then the character itself
    may not sort first, and it is not the only one at distance 0. Identify characters by id, not by
    distance or by sorted position."""
    return set(got[:2]) != set(expected[:2])


def test_others_on_the_same_point_count(student):
    C = torch.tensor([[4.0, 0.0], [1.0, 2.0], [1.0, 2.0], [2.0, 2.0], [1.0, 2.0]])
    for char, one, other in ("abd", "dab"):
        call = student(C, vocabulary("abcd"), char, 3)
        # The twins may come in either order.
        if not close(call.value, [other, one, "c"]):
            call.expect([one, other, "c"], same_point_mishandled)


def test_the_points_may_lie_far_apart(student):
    C = torch.tensor([[0.0, 3.0], [1.0, 0.0], [5.0, 5.0], [2.0, 1.0]]) * 2**20
    call = student(C, vocabulary("abc"), "a", 3)
    call.expect(["c", ".", "b"], {own_neighbour: lambda got: "a" in got})


def test_k_may_be_none_or_all_of_the_others(student, draw):
    size, width = draw.random.randint(10, 14), draw.random.randint(4, 7)
    itos = vocabulary(["-", "é", *draw.random.sample("KLMNOPQRSTUVWXYZ", size - 3)])
    for own, k in [(0, size - 1), (2, 1), (size - 1, 0)]:
        # The order is chosen first. Each point then goes a little further out than the last.
        order = draw.random.sample([at for at in itos if at != own], size - 1)
        radii = torch.linspace(3, 5, size - 1)[:, None]
        C = draw.uniform(-3, 3, width).repeat(size, 1)
        C[order] += radii * F.normalize(draw.normal(size - 1, width))
        student(C.requires_grad_(), itos, itos[own], k).expect([itos[at] for at in order[:k]])

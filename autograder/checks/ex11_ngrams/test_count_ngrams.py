import torch
import torch.nn.functional as F

from autograder.authoring import mistake, task

from . import common
from .common import drawn_tally, examples_of, tally_of

pytestmark = task("count_ngrams", errors=common.INDEX_ERRORS)


@mistake
def ngram_table_left_flat(got, expected):
    """The counts are correct, but several of the table's dimensions are flattened into one. Each id
    of the context needs a dimension of its own, and so does the next id. Give the table that shape
    before you return it."""
    return got.dim() < expected.dim() and got.flatten().tolist() == expected.flatten().tolist()


@mistake
def ngram_table_rank(got, expected, vocab_size):
    """The table has the wrong number of dimensions. It needs one for each id of a context, and one
    more for the next id. Compute that number from the shape of `X`, which differs from call to
    call."""
    return got.dim() != expected.dim() and set(got.shape) == {vocab_size}


@mistake
def ngram_table_size(got, expected):
    """The table has the correct number of dimensions, but not all are of size `vocab_size`. That
    number includes the marker, and an id has an index even if it never occurs. Take the size from
    the argument, and not from the data or the lecture's alphabet."""
    return got.dim() == expected.dim() and got.shape != expected.shape


@mistake
def no_ngram_counted(expected):
    """The table is still all zeros, so the increments were applied to another tensor. Indexing with
    a list or a tensor of ids returns a copy, and a method without a final underscore returns a new
    tensor. Check where your sums are stored."""
    return expected * 0


@mistake
def ngram_repeats_counted_once(expected):
    """An n-gram that occurs several times was counted once. An indexed `+=` with whole tensors
    increments each entry once, however often its index is repeated, and a plain `=` does not add at
    all. Nor does a dict merge repeats if its keys hold tensors. Every example has to increment its
    entry."""
    return expected.sign()


@mistake
def ngram_counts_start_at_one(expected):
    """Every count is too high by 1. An n-gram that never occurs has a count of zero; smoothing
    comes later, with a `k` that is yet to be chosen. Check how the table is initialized."""
    return expected + 1


@mistake
def whole_slices_counted(got, expected):
    """Whole rows of the table were incremented, but each example should increment one entry. That
    happens if the index omits the next id, or if it holds a list or a tensor of ids, which all
    index one dimension. Only a tuple gives each id its own dimension."""
    rows_are_level = (got == got[..., :1]).all()
    return got.shape == expected.shape and rows_are_level and got.min() < got.max()


@mistake
def ngram_counts_normalised(expected):
    """The table holds relative frequencies, not counts. Smoothing needs to know how often a context
    occurred, and normalization loses that. This task only counts."""
    yield expected / expected.sum()
    yield F.normalize(expected.double(), p=1, dim=-1)


@mistake
def ngram_counts_overflow(got, expected):
    """Small counts are correct, but a large one overflowed or was rounded. The table's dtype saves
    memory, but is too narrow for real counts. Look at where the table is created."""
    narrow = (torch.uint8, torch.int8, torch.float16, torch.bfloat16)
    return expected.max() > 255 and got.dtype in narrow


@mistake(common.CONTEXT_REVERSED)
def context_reversed(expected):
    return common.context_reversed(expected)


@mistake(common.NEXT_ID_FIRST)
def next_id_first(expected):
    yield from (each.movedim(-1, 0) for each in (expected, common.context_reversed(expected)))


MISTAKES = [
    [ngram_table_left_flat, ngram_table_rank, ngram_table_size, ngram_counts_overflow],
    [no_ngram_counted, ngram_repeats_counted_once, ngram_counts_start_at_one],
    [whole_slices_counted, ngram_counts_normalised, context_reversed, next_id_first],
]


def verify(student, tally, mistakes=MISTAKES):
    student(*examples_of(tally), len(tally)).expect(tally, mistakes, any_dtype=True)


def test_every_example_adds_one_to_its_cell(student):
    verify(student, tally_of(3, {(0, 0, 1): 1, (0, 1, 2): 3, (0, 1, 0): 1, (2, 1, 0): 2}))


def test_ids_that_never_occur_have_their_places(student):
    verify(student, tally_of(4, {(2, 0, 1): 1}))


def test_any_vocabulary_works(student, draw):
    tally = drawn_tally(draw, draw.random.randint(28, 33), 2, different=40)
    # Written without separators, these two would be the same n-gram.
    tally[1, 12, 3], tally[11, 2, 3] = 1, 2
    verify(student, tally)


def test_counts_can_be_large(student):
    # 2049 is the first whole number that float16 cannot hold.
    verify(student, tally_of(3, {(0, 1, 2): 2049, (1, 2, 0): 1}))


def test_a_context_may_have_any_length(student, draw):
    for width, size in [(3, draw.random.randint(5, 6)), (1, 7), (4, 3), (6, 2)]:
        verify(student, drawn_tally(draw, size, width), common.context_length_assumed)

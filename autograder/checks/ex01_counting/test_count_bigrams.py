import torch
import torch.nn.functional as F

from autograder.authoring import mistake, task


@mistake
def table_too_large(got, vocab_size):
    """The table has one row and one column too many. `vocab_size` already includes the marker, and
    the same marker serves as start and end, so it needs no extra row or column."""
    return got.shape == (vocab_size + 1, vocab_size + 1)


@mistake
def table_size_fixed(got, expected):
    """The table has the size of the lecture's alphabet, whatever `vocab_size` says. Other word
    lists have other vocabularies, so take both sizes from the argument."""
    return got.shape != expected.shape and got.shape in [(27, 27), (28, 28)]


@mistake
def table_size_from_data(got, expected, xs, ys):
    """The table's size was computed from the ids that happen to occur. An id that never occurs
    still has its row and its column, full of zeros. Let `vocab_size` set the size."""
    seen = torch.cat([xs, ys]).unique()
    shapes = [(xs.max() + 1, ys.max() + 1), (seen.max() + 1,) * 2, (len(seen),) * 2]
    return got.shape != expected.shape and got.shape in shapes


@mistake(table_size_from_data)
def counted_only_up_to_the_last_cell(error, xs, ys, vocab_size):
    row, column = max(zip(xs.tolist(), ys.tolist(), strict=True))
    return error.message.endswith(f"is invalid for input of size {row * vocab_size + column + 1}")


pytestmark = task("count_bigrams", errors=[counted_only_up_to_the_last_cell])


@mistake
def counts_overflow(got, expected):
    """Small counts are right, but a large one overflowed or was rounded. The table's dtype is too
    narrow for real counts, which reach the thousands. Look at where the table is made."""
    narrow = (torch.uint8, torch.int8, torch.float16, torch.bfloat16)
    return expected.max() > 255 and got.dtype in narrow


@mistake
def nothing_counted(expected):
    """The table is still all zeros, so the additions never reached it. Indexing with a tensor of
    ids gives a copy, and a method without a final underscore returns a new tensor. Check where your
    sums are stored."""
    return expected * 0


@mistake
def repeats_counted_once(expected):
    """A pair that occurs several times was counted once. An indexed `+=` with whole tensors reads
    each element once and writes it once, however often its index is repeated, and a plain `=` does
    not add at all. Nor does a dict or a Counter add them up while its keys are tensors: each tensor
    is a separate key."""
    return expected.sign()


@mistake
def counts_start_at_one(expected):
    """Every element is one too high. A pair that never occurs has a count of zero; smoothing comes
    later, as a separate step. Check the table's initial values."""
    return expected + 1


@mistake
def counted_both_ways(expected):
    """Each pair was also counted in reverse. Order matters: "qu" is common and "uq" is not. A pair
    belongs to one element, in the row of its first token."""
    return expected + expected.T


@mistake
def every_x_with_every_y(expected):
    """Every id in `xs` was paired with every id in `ys`, as nested loops do. A pair is the two ids
    at the same position, so iterate over both together."""
    return expected.sum(1).outer(expected.sum(0))


@mistake
def every_row_counted(expected):
    """Each pair was counted in every row, so all the rows are equal. Repeating a list with `*`
    gives the same list many times, not copies of it. Check how you make the table, and that `xs`
    chooses the row."""
    return expected.sum(0).expand_as(expected)


@mistake
def counts_normalised(expected):
    """The table holds relative frequencies, not counts. This task only counts; turning the counts
    into probabilities is part of the next unit."""
    yield expected / expected.sum()
    yield F.normalize(expected.double(), p=1)


@mistake
def pair_skipped(expected, xs, ys):
    """The first or the last pair was not counted. `xs` and `ys` are already aligned, so each
    position is one pair and nothing needs shifting. Check where your loop starts and stops."""
    for end in (-1, 0):
        yield expected.index_put((xs[end], ys[end]), torch.tensor(-1), accumulate=True)


@mistake
def counts_carried_over(expected):
    """The second call added its pairs to the counts of the first. A table that is made outside the
    function, or as a default argument, persists between calls. Each call needs a new one."""
    return 2 * expected


MISTAKES = [
    [table_too_large, table_size_fixed, table_size_from_data, counts_overflow],
    [nothing_counted, repeats_counted_once, counts_start_at_one, counted_both_ways],
    [every_x_with_every_y, every_row_counted, counts_normalised, pair_skipped],
]


def verify(student, xs, ys, table, mistakes=MISTAKES):
    call = student(torch.tensor(xs), torch.tensor(ys), len(table))
    call.expect(torch.as_tensor(table), mistakes, any_dtype=True)


def test_every_occurrence_of_a_pair_counts(student):
    verify(student, [0, 1, 2, 2, 0, 1], [1, 2, 2, 0, 1, 2], [[0, 2, 0], [0, 0, 2], [1, 0, 1]])


def test_ids_that_never_occur_have_a_row_and_a_column(student):
    corner = torch.tensor([[1, 0, 1], [0, 0, 0], [0, 2, 0]])
    verify(student, [2, 0, 2, 0], [1, 0, 1, 2], F.pad(corner, (0, 2, 0, 2)))


def test_any_pairs_work(student, draw):
    # The table comes first, and each cell then gives as many pairs as it says.
    size = draw.random.randint(30, 40)
    table = draw.integers(1, 4, size, size) * (draw.uniform(0, 1, size, size) < 0.025)
    pairs = table.nonzero().repeat_interleave(table[table > 0], dim=0).tolist()
    draw.random.shuffle(pairs)
    verify(student, *zip(*pairs, strict=True), table)


def test_each_call_counts_from_zero(student):
    table = [[0, 0, 0, 1], [1, 0, 0, 0], [0, 0, 0, 0], [0, 1, 0, 0]]
    verify(student, [0, 3, 1], [3, 1, 0], table)
    verify(student, [0, 3, 1], [3, 1, 0], table, counts_carried_over)


def test_counts_can_be_large(student):
    # 2049 is the first whole number that float16 cannot hold.
    verify(student, [0] + [1] * 2050, [1] * 2050 + [0], [[0, 1], [1, 2049]])

import re

import torch

from autograder.authoring import close, examples, mistake, task


@mistake
def id_outside_vocabulary(error):
    """`itos` was indexed with a number that is not an id. An index into the flattened table must
    first be split into an integer row and column, using the width of this table and not the
    lecture's 27. Print the number and see where it came from."""
    return error.kind == "KeyError" and re.fullmatch(r"[\d.]+", error.message)


pytestmark = task("top_bigrams", errors=[id_outside_vocabulary])

# A case starts from its `ranking`: every cell's label and count, in the order that is due.
RANKING = {"ab": 9, ".a": 7, "b.": 5, "bb": 4, "a.": 3, "aa": 2, ".b": 1, "..": 0, "ba": 0}


def numbers(entries):
    return [float(count) for _, count in entries]


def are_cells(entries, ranking):
    """Whether each label comes once, and with its own count."""
    return len(dict(entries)) == len(entries) and all(ranking[text] == n for text, n in entries)


@mistake
def bigram_entry_form(got, ranking):
    """The entries do not have the form in the docstring. Each is a pair: first one string of two
    characters, with nothing between them, and then its count."""
    return type(got) is list and not all(
        type(entry) in (tuple, list) and len(entry) == 2 and entry[0] in list(ranking)
        for entry in got
    )


@mistake
def zero_cells_dropped(expected):
    """The list stops at the last bigram that occurs, so it is shorter than `k`. Counts of zero are
    ranked too, after the others. Look for a filter on the count."""
    return [(label, count) for label, count in expected if count]


@mistake
def not_k_entries(got, ranking):
    """The ranking is right, but the list does not have `k` entries. Look at where you slice it, and
    at what that slice does when `k` is 0 or the whole table."""
    return len(got) > 0 and close(got, list(ranking.items())[: len(got)])


@mistake
def tie_order(got, expected, ranking):
    """The counts are in order, but equal ones are not: ties go to the lower row, then the lower
    column, by id and not by label. `topk` and an unstable sort guarantee no order for ties, and
    reversing a sorted list reverses them too."""
    return numbers(got) == numbers(expected) and are_cells(got, ranking)


@mistake
def bigram_reversed(got, expected, ranking):
    """The counts are right, but each label is reversed. The row is the first token of a bigram, and
    the column the one that follows. Check which index gives which character."""
    turned = [(label[::-1], count) for label, count in got]
    return numbers(got) == numbers(expected) and are_cells(turned, ranking)


@mistake
def labels_do_not_fit(got, expected):
    """The counts are right, but some have the label of another element. Check how you get from an
    element to its row and column, with the width of this table, and look both up in `itos` by id: a
    dict's order need not be that of its keys."""
    return type(got) is list and numbers(got) == numbers(expected)


@mistake
def rarest_first(got, ranking, k):
    """The entries are in ascending order of count. Sorting puts the smallest first unless you tell
    it otherwise, and the most frequent bigram should come first. Check the direction of your
    sort."""
    counts = list(ranking.values())
    return type(got) is list and numbers(got) in (counts[::-1][:k], counts[:k][::-1])


@mistake
def not_ranked_by_count(got, ranking, symbols, k):
    """The entries are in the order of the table or of their labels, not of their counts. Tuples
    sort by their first item unless a key says otherwise. Check what you sort by, and that you sort
    before you slice and use the sorted result."""
    labels = [label for label, _ in got]
    cells = [[symbols.index(char) for char in label] for label in labels]
    in_order = cells == sorted(cells) or sorted(labels) in (labels, labels[::-1])
    return len(got) == k > 2 and are_cells(got, ranking) and in_order


MISTAKES = [
    [bigram_entry_form, zero_cells_dropped, not_k_entries, tie_order],
    [bigram_reversed, labels_do_not_fit, rarest_first, not_ranked_by_count],
]


def verify(student, ranking, symbols, k, dtype=torch.int64):
    counts = [[ranking[row + column] for column in symbols] for row in symbols]
    # The marker is the dict's last entry, as in the lecture.
    itos = {**dict(enumerate(symbols[1:], 1)), 0: "."}
    call = student(torch.tensor(counts, dtype=dtype), itos, k)
    call.of_type(list | tuple)
    call.given(ranking=ranking, symbols=symbols).expect(list(ranking.items())[:k], MISTAKES)


def test_the_commonest_come_first(student):
    verify(student, RANKING, ".ab", 4)


def test_ties_go_by_row_and_then_by_column(student):
    ranking = {"a-": 6, ".a": 4, ".-": 4, "a.": 4, "-.": 4, "-a": 4, "--": 2, "..": 1, "aa": 1}
    verify(student, ranking, ".a-", 5, torch.float32)


def test_k_goes_from_zero_to_the_whole_table(student):
    for k in (9, 1, 0):
        verify(student, RANKING, ".ab", k)


def test_any_table_works(student, draw):
    # Some sorts keep ties in order only on short lists, so there are many cells and many ties.
    size = draw.random.randint(6, 8)
    symbols = [".", *draw.random.sample(examples.CHARACTERS, size - 1)]
    ranking = {}
    for count, share in {6763: 0.17, 6762: 0.2, 3: 0.25, 2: 0.33, 1: 0.5, 0: 1}.items():
        free = [a + b for a in symbols for b in symbols if a + b not in ranking]
        ranking |= {label: count for label in free if draw.random.random() < share}
    verify(student, ranking, symbols, size * size - draw.random.randint(1, 5))

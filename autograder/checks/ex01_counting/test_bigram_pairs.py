import torch
import torch.nn.functional as F

from autograder.authoring import examples, mistake, task

pytestmark = task("bigram_pairs", errors=examples.WORD_ERRORS)


# `xs` and `ys` are the expected ones.
@mistake
def start_marker_missing(xs, ys):
    """The pair from the marker to a word's first character is missing. Without it, a model never
    learns how words begin. Each word needs a marker at its start as well as at its end."""
    yield xs[xs != 0], ys[xs != 0]
    yield xs[1:], ys[1:]


@mistake
def markers_missing(xs, ys):
    """Only the pairs inside the words are there. A model also has to learn how words begin and when
    they stop, so each word needs a marker at both ends before you form the pairs."""
    return xs[xs * ys != 0], ys[xs * ys != 0]


@mistake
def pairs_across_words(ys):
    """There is a pair that joins the end of one word to the start of the next. The words are
    independent, so that is not a valid example. Form the pairs of each word separately, between its
    own two markers."""
    walks = [F.pad(ys[ys != 0], markers) for markers in [(0, 0), (1, 0), (0, 1), (1, 1)]]
    with_two_markers = ys.repeat_interleave(1 + (ys == 0)).roll(1)
    for walk in [*walks, with_two_markers]:
        yield walk[:-1], walk[1:]


@mistake
def pairs_do_not_overlap(words, xs, ys):
    """Every second pair is missing: the word was split into chunks of two. Pairs overlap, since the
    second token of one is the first of the next. Advance by one token at a time."""
    kept = [place % 2 == 0 for word in words for place in range(len(word) + 1)]
    return xs[kept], ys[kept]


@mistake
def paired_with_bare_word(xs, ys):
    """The two sides of the pairs are misaligned: one comes from the word with its markers, and the
    other from the word without them. Take both from the same sequence."""
    inside = xs * ys != 0
    return xs[inside.roll(-1)], ys[inside]


@mistake
def repeated_pairs_dropped(got, expected):
    """Each distinct pair is listed only once. How often a pair occurs is what the model learns
    from, so keep every occurrence. Look for a set or a dict that removes duplicates."""
    distinct = torch.stack(expected, 1).unique(dim=0).tolist()
    return len(distinct) < len(expected[0]) and sorted(torch.stack(got, 1).tolist()) == distinct


@mistake
def pairs_not_shifted(got):
    """`xs` and `ys` are the same, so each token is paired with itself. `ys` must be one position
    ahead of `xs`. Check what you put into each."""
    return len(got[0]) > 1 and torch.equal(*got)


MISTAKES = [
    examples.WORD_MISTAKES,
    [start_marker_missing, markers_missing, pairs_across_words, pairs_do_not_overlap],
    [paired_with_bare_word, repeated_pairs_dropped, pairs_not_shifted],
]


def verify(student, targets, stoi):
    """`targets` is the expected `ys`, and the words are what it spells."""
    itos = {index: char for char, index in stoi.items()}
    words = "".join(itos[index] for index in targets).split(".")[:-1]
    ys = torch.tensor(targets)
    xs = ys.roll(1)
    student(words, stoi).given(xs=xs, ys=ys).expect((xs, ys), MISTAKES)


def test_each_word_is_paired_up_between_its_own_markers(student):
    verify(student, [3, 1, 2, 0, 1, 2, 0], {".": 0, "a": 1, "b": 2, "c": 3})  # cab, ab


def test_the_ids_come_from_stoi(student):
    verify(student, [3, 1, 3, 0], {"a": 2, "m": 3, "o": 1, ".": 0})  # mom


def test_any_words_work(student, draw):
    stoi = examples.shuffled_stoi(draw, 8)
    ids = list(stoi.values())[:-2]
    runs = [draw.random.choices(ids, k=draw.random.randint(1, 6)) for _ in range(4)]
    # A repeated word, one of a single character, and a long one. One id goes unused.
    runs += [runs[1], ids[:1], draw.random.choices(ids, k=18)]
    verify(student, [index for run in runs for index in [*run, 0]], stoi)


def test_the_vocabulary_may_be_large(student):
    verify(student, [297, 298, 299, 0, 200, 0], examples.LARGE_STOI)

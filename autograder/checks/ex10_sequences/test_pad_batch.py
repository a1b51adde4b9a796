import re

import torch

from autograder.authoring import close, examples, mistake, task

from .shared import PADDING, targets_not_shifted


@mistake
def rows_of_unequal_length(error):
    """The rows do not all have the same length, so they cannot form one tensor. Each must be padded
    to the length of the longest word, plus one marker. Print your width, and the length of each
    row."""
    return re.search("expected sequence of length|stack expects each tensor", error.message)


pytestmark = task("pad_batch", errors=[rows_of_unequal_length])


@mistake
def start_input_missing(got, Y):
    """The rows of X start with the word's first character. The model has to predict that character
    too, so it first reads the marker. Each target is then one position ahead of its input."""
    return close(got[0][:, 0], Y[:, 0])


@mistake(targets_not_shifted)
def targets_are_the_inputs(got, X, real):
    return close(got[1][real], X[real])


@mistake
def targets_padded_wrongly(got, Y, real):
    """The targets are padded with something other than -100. The loss ignores only that value; a 0
    there would count as one more end marker. X and Y each need their own padding."""
    return close(got[1][real], Y[real]) and not close(got[1], Y)


@mistake
def inputs_padded_wrongly(got, X, real):
    """The inputs are padded with something other than 0. They are looked up in an embedding table,
    so even their padding must be a valid id. Only the targets get -100."""
    return close(got[0][real], X[real]) and not close(got[0], X)


@mistake
def end_target_missing(got, Y):
    """A row of Y lacks the marker after its word, so the model would never learn to stop. That 0 is
    a real target, for the longest word too. The padding starts only after it."""
    without_end = Y.where(Y != 0, PADDING)
    return close(got[1], without_end) or close(got[1], without_end[:, :-1])


@mistake
def padded_in_front(got, Y, real):
    """The padding comes before the word. The model would read it first, and it would change the
    hidden state for the scored predictions. Every word starts in the first column."""
    turned = [row.roll(gap) for row, gap in zip(Y, (~real).sum(1).tolist(), strict=True)]
    return not real.all() and close(got[1], torch.stack(turned))


def sorted_rows(pair):
    return sorted(torch.cat(list(pair), 1).tolist())


@mistake
def rows_reordered(got, expected):
    """The rows are correct, but they are not in the order of the words. The caller matches row i
    with word i. Look for a sort or a set: you need only the maximum length."""
    return not close(got, expected) and sorted_rows(got) == sorted_rows(expected)


@mistake(examples.WORDS_REORDERED)
def repeats_dropped(words, got, expected):
    distinct = torch.cat(expected, 1).unique(dim=0).tolist()
    return len(distinct) < len(words) and sorted_rows(got) == sorted(distinct)


@mistake
def batch_width(got, X):
    """The rows have the wrong length. Each holds the longest word of this call and one marker: the
    first in X, the last in Y. Check how you compute the width, and that you compare the words by
    their lengths."""
    return any(len(each) == len(X) and each.shape[1] != X.shape[1] for each in got)


def verify(student, X, Y, stoi):
    """Decode the words from the expected `Y`, and check that they give `X` and `Y`."""
    X, Y, itos = torch.as_tensor(X), torch.as_tensor(Y), {i: char for char, i in stoi.items()}
    words = ["".join(itos[i] for i in row if i > 0) for row in Y.tolist()]
    student(words, stoi).given(X=X, Y=Y, real=Y != PADDING).expect(
        (X, Y),
        {examples.INPUTS_AND_TARGETS_SWAPPED: (Y, X)},
        [start_input_missing, targets_are_the_inputs, targets_padded_wrongly],
        [inputs_padded_wrongly, end_target_missing, padded_in_front],
        [rows_reordered, repeats_dropped, batch_width],
    )


def test_short_words_are_padded_at_the_end(student):
    X = [[0, 1, 2, 0, 0], [0, 2, 0, 0, 0], [0, 2, 1, 1, 2]]
    Y = [[1, 2, 0, -100, -100], [2, 0, -100, -100, -100], [2, 1, 1, 2, 0]]
    verify(student, X, Y, {".": 0, "a": 1, "b": 2})


def test_one_word_needs_no_padding(student):
    verify(student, [[0, 2]], [[2, 0]], {".": 0, "a": 1, "b": 2})


def test_the_vocabulary_may_be_large(student):
    X, Y = [[0, 297, 298, 299], [0, 200, 0, 0]], [[297, 298, 299, 0], [200, 0, -100, -100]]
    verify(student, X, Y, examples.LARGE_STOI)


def test_any_words_and_vocabulary_work(student, draw):
    letters = draw.random.sample("-'aemoyzé", 6)
    stoi = {**{char: index for index, char in enumerate(letters, 1)}, ".": 0}
    ends = torch.tensor([1, 0, draw.random.randint(17, 24), 0, 0, 2, 1])
    ends[[1, 3, 4]] = draw.integers(1, 7, 3)
    Y = draw.integers(1, 7, 7, int(ends[2]) + 1)
    # One word comes twice. The longest is neither first nor last, in the list or in the alphabet.
    Y[[0, 6, 2, 5], 0] = torch.tensor([stoi[sorted(letters)[rank]] for rank in (0, 0, 2, 5)])
    past_end = torch.arange(Y.shape[1]) - ends[:, None]
    Y[past_end == 0], Y[past_end > 0] = 0, PADDING
    verify(student, Y.clamp(min=0).roll(1, 1), Y, stoi)

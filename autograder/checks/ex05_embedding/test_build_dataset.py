import re

import torch
import torch.nn.functional as F

from autograder.authoring import close, examples, mistake, mistakes, task


def slid(X, Y):
    """Each context, once the id that it predicts has come in."""
    return torch.column_stack([X[:, 1:], Y])


@mistake
def window_too_short(X, Y):
    """Each context is one id too short. It holds `block_size` ids, and the target is not one of
    them. Look at the initial length of the context, and at the ends of your slices."""
    return X[:, 1:], Y


@mistake
def window_too_long(got, expected):
    """Each context is one id too long: it must hold exactly `block_size`. Look at the initial
    length of the context, and at the ends of your slices."""
    return close((got[0][:, 1:], got[1]), expected)


@mistake
def block_size_fixed(got, X, Y, block_size):
    """The contexts hold three ids, whatever `block_size` says. Three is only the lecture's choice,
    so take the context length from the argument."""
    newest = min(3, block_size)
    is_three_wide = got[0].shape[1] == 3 and block_size != 3
    return is_three_wide and close((got[0][:, -newest:], got[1]), (X[:, -newest:], Y))


@mistake
def window_reversed(X, Y):
    """Each context is reversed, with the newest id first. It should read like the word, oldest
    first. Check at which end a new id is added, and at which the oldest is removed."""
    return X.flip(1), Y


@mistake
def window_not_reset(got, X, Y):
    """A word's first contexts still hold the end of the word before. The words are independent, so
    each starts from a context of markers. Look at where you reset the context."""
    return got[0].shape == X.shape and (F.pad(slid(got[0], Y)[:-1], (0, 0, 1, 0)), Y)


@mistake
def target_in_window(X, Y):
    """Each context already ends with its target, so a model could just copy it. The context is one
    position ahead. Check the order of storing it and shifting it."""
    return slid(X, Y), Y


@mistake
def target_appended(X, Y):
    """Each context is one id too long, and that last id is the target. Either a slice ends one
    index too late, or you append to a list that you have already stored, which changes the stored
    row too."""
    return torch.column_stack([X, Y]), Y


@mistake
def newest_id_dropped(X, Y, block_size):
    """Only the last position of the context ever changes, so older characters are lost at once.
    When a new id is added, the oldest must be removed. Check which end your slice removes."""
    return F.pad(X[:, -1:], (block_size - 1, 0)), Y


@mistake
def padded_on_the_right(X, Y):
    """Short contexts have their markers after the characters. The markers stand for what came
    before the word, so they go on the left, and the newest id is always last."""
    return X.gather(1, (X == 0).long().argsort(dim=1, stable=True)), Y


@mistake
def window_stuck(X, Y):
    """Every context holds only markers, so no character was ever added. Check that the context is
    shifted after each example, inside the loop over the characters, and that you keep the
    result."""
    return X * 0, Y


@mistake
def one_list_shared(got, words, Y):
    """All the contexts of a word are the same. Storing a list does not copy it, so if you then
    change that list in place, every row that holds it changes too. Each example needs its own
    list."""
    by_word = got[0].split([len(word) + 1 for word in words])
    return close(got[1], Y) and all((rows == rows[0]).all() for rows in by_word)


@mistake
def first_examples_missing(X, Y):
    """The examples from the start of each word are missing, so a model could not learn how words
    begin. Short contexts are padded with markers, so even the first character is predicted, from
    markers alone."""
    yield from ((X[kept], Y[kept]) for kept in (X.all(1), X.any(1)))


@mistake
def too_few_start_markers(X, Y, block_size):
    """Each word starts with too few markers, so its first characters are never predicted. One was
    enough for pairs, but the first character now needs a whole context before it: `block_size`
    markers."""
    markers = (X == 0).sum(1)
    yield from ((X[markers <= most], Y[markers <= most]) for most in range(1, block_size))


@mistake
def ragged_windows(error):
    """The contexts differ in length, so they cannot form a tensor. Each must hold `block_size` ids:
    padded at the start of a word, and losing one id whenever it gains one. Print them, and remember
    that a slice from -0 takes the whole list."""
    return re.match(r"expected sequence of length \d+ at dim 1", error.message)


pytestmark = task("build_dataset", errors=[examples.WORD_ERRORS, ragged_windows])


def ids_of(text, stoi):
    return torch.tensor([stoi[char] for char in text])


def verify(student, stoi, block_size, contexts):
    """`contexts` has each word, with its contexts written out."""
    words = list(contexts)
    X = ids_of("".join(contexts.values()).replace(" ", ""), stoi).view(-1, block_size)
    Y = ids_of(".".join(words) + ".", stoi)
    call = student(words, stoi, block_size).given(X=X, Y=Y)
    call.expect(
        (X, Y),
        examples.WORD_MISTAKES,
        [window_too_short, window_too_long, block_size_fixed, window_reversed, window_not_reset],
        [target_in_window, target_appended, newest_id_dropped, padded_on_the_right, window_stuck],
        [one_list_shared, first_examples_missing, too_few_start_markers],
    )


def test_the_window_slides_along_each_word(student):
    stoi = {".": 0, "a": 1, "b": 2, "c": 3, "d": 4}
    verify(student, stoi, 3, {"cabd": "... ..c .ca cab abd", "ba": "... ..b .ba"})


def test_the_window_has_block_size_places(student):
    stoi = {"a": 2, "m": 3, "o": 1, ".": 0}
    verify(student, stoi, 5, {"mom": "..... ....m ...mo ..mom", "o": "..... ....o"})
    verify(student, stoi, 1, {"mom": ". m o m", "o": ". o"})


def test_any_words_work(student, draw):
    stoi = examples.shuffled_stoi(draw, 8)
    words, block_size = examples.varied_words(draw, stoi), draw.random.randint(2, 8)
    call = student(words, stoi, block_size)
    count = len(call.of_type(tuple | list))
    call.require(count == 2, f"expected 2 tensors, got {count}", mistakes.WRONG_SHAPE)
    X, Y = call.value

    # Y spells the words. The shared symptoms want two tensors, so they get it twice.
    right = ids_of(".".join(words) + ".", stoi)
    call.given(expected=[right, right])
    cause = None if close(Y, right) else call.diagnose(examples.WORD_MISTAKES, got=[Y, Y])
    call.expect(right, cause and {cause: True}, got=Y, what="Y")

    # A context holds only markers after a word's end, and otherwise follows from the one before.
    shape = tuple(call.of_type(torch.Tensor, X, "X").shape)
    call.expect((len(Y), block_size), {mistakes.WRONG_SHAPE: True}, got=shape, what="shape of X")
    following = (slid(X, Y) * (Y != 0)[:, None]).roll(1, 0).long()
    first_wrong = int((following != X).any(1).long().argmax())
    call.expect(following[first_wrong], got=X[first_wrong], what="the first wrong row of X")


def test_the_vocabulary_may_be_large(student):
    (a, b, c), d = examples.LATE_WORDS
    contexts = {a + b + c: f".. .{a} {a}{b} {b}{c}", d: f".. .{d}"}
    verify(student, examples.LARGE_STOI, 2, contexts)

from collections import Counter
from itertools import pairwise

import torch

from autograder.authoring import Mistake, form, mistakes, seeded, task

pytestmark = task("deal_blank_puzzles")

BATCH_SIZES = Mistake(
    "puzzle-batches-uneven",
    "The batches do not have the sizes that the docstring promises: full ones, and then whatever "
    "is left. Print the shape of each.",
)
NOT_ONE_BLANK = Mistake(
    "puzzle-without-one-blank",
    "A puzzle has no blank, or more than one, so a model cannot tell which letter to predict. "
    "Decode a few batches into text and read them.",
)
ANSWER_IS_BLANK = Mistake(
    "puzzle-answer-is-blank",
    "A puzzle's answer is the blank itself, which is not a letter that a model could predict. "
    "Decode a few batches into text and read them.",
)
NO_WORD = Mistake(
    "puzzle-spells-no-word",
    "With its answer put into the blank, a puzzle spells none of the words. A model would be "
    "trained on wrong targets. Decode a few batches into text and read them.",
)
NOT_ONCE_EACH = Mistake(
    "puzzles-not-once-each",
    "Each puzzle is valid, but some occur too often or not at all. Every letter of every word that "
    "fits should be hidden once. List the puzzles of two short words by hand, and compare.",
)
ORDER_FIXED = Mistake(
    "puzzle-order-fixed",
    "The order of the puzzles does not follow the generator: equal seeds should give one order, "
    "and another seed or a second call a new one. Call it twice on the same words, and compare.",
)
POORLY_MIXED = Mistake(
    "puzzles-poorly-mixed",
    "The puzzles of one word are mostly consecutive, so a batch is not a representative sample of "
    "the data. Decode a few batches into text and read them.",
)
MIXED_IN_PART = Mistake(
    "puzzles-mixed-in-part",
    "The order changes with the seed, but the shuffle is only partial. Any puzzle should be able "
    "to appear in any batch. Call it on the same words with a few seeds, and compare what the "
    "batches hold.",
)


def read_back(student, words, symbols, width, batch_size, generator):
    """The call, and each puzzle as its word and the index of its blank."""
    stoi = {symbol: symbols.index(symbol) for symbol in sorted(symbols)}
    call = student(words, stoi, width, batch_size, generator)
    letters, found, sizes = dict(enumerate(symbols + "_")), [], []
    for batch in call.of_type(list | tuple):
        batch = call.of_type(list | tuple, batch, "a batch")
        call.require(len(batch) == 2, f"a batch is a {form(batch)}", mistakes.WRONG_TYPE)
        puzzles, answers = (call.of_type(torch.Tensor, part, "part of a batch") for part in batch)
        detail = f"puzzles: {form(puzzles)}, answers: {form(answers)}"
        fits = answers.dim() == 1 and puzzles.shape == (len(answers), width)
        call.require(fits, detail, mistakes.WRONG_SHAPE)
        call.require(puzzles.dtype == answers.dtype == torch.int64, detail, mistakes.WRONG_DTYPE)
        sizes.append(len(answers))
        for row, answer in zip(puzzles.tolist(), answers.tolist(), strict=True):
            text, letter = "".join(letters.get(each, "?") for each in row), letters.get(answer, "?")
            word, detail = text.replace("_", letter).rstrip("."), f"{text} has the answer {letter}"
            call.require(text.count("_") == 1, detail, NOT_ONE_BLANK)
            call.require(letter != "_", detail, ANSWER_IS_BLANK)
            call.require(word in words and letter != ".", detail, NO_WORD)
            found.append((word, text.index("_")))
    got = Counter(found)
    for word in (each for each in words if len(each) <= width):
        for at in range(len(word)):
            detail = f"{word[:at]}_{word[at + 1 :]}: expected {words.count(word)} from {word}, "
            is_right = got[word, at] == words.count(word)
            call.require(is_right, f"{detail}got {got[word, at]}", NOT_ONCE_EACH)
    is_even = set(sizes[:-1]) <= {batch_size} and 0 < sizes[-1] <= batch_size
    call.require(is_even, f"the batches have {sizes} rows", BATCH_SIZES)
    return call, found


def test_each_puzzle_reads_as_one_of_the_names(student):
    read_back(student, ["emma", "zoe", "lila"], ".aeilmoz", 5, 4, seeded(1))


def test_any_words_and_sizes_work(student, draw):
    width, batch_size = draw.sizes(2, 4, 7)
    words = ["é" * (width + 1), "-", *draw.words(6, "é-KL", width), "K" * width, "-"]
    read_back(student, words, ".L-éK", width, batch_size, seeded(draw.seed()))


def test_a_batch_may_hold_one_puzzle_or_all(student):
    for batch_size in (1, 5, 9):
        read_back(student, ["al", "ida"], ".adil", 3, batch_size, seeded(2))


def test_the_generator_decides_the_order(student, draw):
    words, seed = [a + b + "cde" for a in "abc" for b in "abcde"], draw.seed()
    generator = seeded(seed)
    (call, first), (_, second), (_, equal), (_, other) = (
        read_back(student, words, ".abcde", 5, 25, each)
        for each in (generator, generator, seeded(seed), seeded(seed + 1))
    )
    call.require(first == equal, "equal seeds gave different orders", ORDER_FIXED)
    call.require(first != other, "different seeds gave the same order", ORDER_FIXED)
    call.require(first != second, "the next call gave the same order", ORDER_FIXED)
    # Four are expected, and a fair shuffle has 30 far less than once in 1e9 times.
    together = sum(one[0] == following[0] for one, following in pairwise(first))
    detail = f"{together} of {len(first)} puzzles came just after one from the same word"
    call.require(together < 30, detail, POORLY_MIXED)
    # A shuffle inside each batch gets this far. A fair one fails below under once in 1e9 times.
    dealt, redealt = (
        {frozenset(order[at : at + 25]) for at in (0, 25, 50)} for order in (first, other)
    )
    whole = sum(list(Counter(word for word, _ in batch).values()).count(5) for batch in dealt)
    detail = f"{whole} of {len(words)} words have all their puzzles in one batch"
    call.require(whole < 10, detail, POORLY_MIXED)
    call.require(dealt != redealt, "different seeds put the same puzzles together", MIXED_IN_PART)
    early = {word for order in (first, second, other) for word, _ in order[:25]}
    detail = "in three calls, none of the last five words reached the first batch"
    call.require(early.intersection(words[-5:]), detail, MIXED_IN_PART)

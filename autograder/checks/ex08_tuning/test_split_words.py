import re
from collections import Counter
from itertools import pairwise, product

from autograder.authoring import (
    Mistake,
    form,
    hang,
    mistake,
    mistakes,
    probe,
    show,
    side_by_side,
    task,
)


@mistake
def list_is_none(error):
    """This line expects a list and finds None. `shuffle` and `sort` change a list in place and
    return None, so check whether you assigned the result of one of them."""
    return re.match("object of type 'NoneType' has no len|'NoneType' object is not", error.message)


@mistake
def set_has_no_order(error):
    """A set was shuffled, indexed or sliced, but a set is unordered. Make a list of it first, in an
    order that is the same in every Python process."""
    return re.match("'set' object (is not subscriptable|does not support item)", error.message)


pytestmark = task(
    "split_words", changes=["words"], global_random=False, errors=[list_is_none, set_has_no_order]
)
PARTS = ("train", "dev", "test")

PARTS_OVERLAP = Mistake(
    "parts-overlap",
    "A word that is listed only once is in the result more than once. Each word belongs to exactly "
    "one part. Check that each part starts where the one before ends, and that your shuffle "
    "cannot pick a word twice.",
)
REPEATS_KEPT = Mistake(
    "repeats-kept",
    "A word that is listed twice is in the result twice. If its copies are in different parts, the "
    "model is tested on a word that it was trained on. Remove duplicates first.",
)
WORDS_LOST = Mistake(
    "words-lost",
    "Some words are in none of the parts. Every distinct word belongs to exactly one, and a "
    "repeated word keeps one copy. Check that the parts leave no gap, and that the last one runs "
    "to the end.",
)
CUTS_COUNT_REPEATS = Mistake(
    "cuts-count-repeats",
    "The split indices were computed from the length of the list with duplicates, so the training "
    "set is too large. Count the words after removing duplicates.",
)
CUTS_MISPLACED = Mistake(
    "cuts-misplaced",
    "Every word is there once, but the parts have the wrong sizes. Both split indices count from "
    "the start of the list. They are computed from the number of distinct words and rounded down. "
    "Compare yours with the docstring's, and check the order of the parts.",
)


def part_sizes(count):
    return [count * 8 // 10, count * 9 // 10 - count * 8 // 10, count - count * 9 // 10]


def parts_of(call, result):
    """The three parts, once they hold each distinct word once and have the right sizes."""
    words, result = call.arguments["words"], call.of_type(list | tuple, result)
    detail = f"expected three lists, got a {form(result)}"
    call.require(len(result) == 3, detail, mistakes.WRONG_TYPE)
    for name, part in zip(PARTS, result, strict=True):
        for word in call.of_type(list | tuple, part, name):
            call.of_type(str, word, f"a word of {name}")
    given, found = Counter(words), Counter(word for part in result for word in part)
    for word, count in found.items():
        call.require(word in given, f"{word!r} is not one of the words")
        call.require(count <= given[word], f"{word!r} is there {count} times", PARTS_OVERLAP)
    for word in given:
        call.require(found[word] < 2, f"{word!r} is there {found[word]} times", REPEATS_KEPT)
        call.require(found[word], f"{word!r} is in no part", WORDS_LOST)
    sizes, expected = [len(part) for part in result], part_sizes(len(given))
    if sizes != expected:
        counted_repeats = len(words) > len(given) and sizes[0] == part_sizes(len(words))[0]
        detail = f"sizes for {len(given)} distinct words:\n{side_by_side(expected, sizes)}"
        call.fail(detail, CUTS_COUNT_REPEATS if counted_repeats else CUTS_MISPLACED)
    return [list(part) for part in result]


CALLERS_LIST_SHUFFLED = Mistake(
    "callers-list-reordered",
    "The caller's own list was reordered. Shuffling and sorting work in place, so a second call "
    "would start from another order. Work on a copy; assigning the list to another variable does "
    "not copy it.",
)


def expect_split(student, words, seed):
    call = student(words, seed)
    parts_of(call, call.value)
    after = call.after["words"]
    if after != words:
        reordered = isinstance(after, list) and Counter(map(str, after)) == Counter(words)
        cause = CALLERS_LIST_SHUFFLED if reordered else mistakes.INPUT_CHANGED
        call.fail(hang("words afterwards: ", show(after, 56)), cause)


def test_each_word_is_in_one_part_of_the_right_size(student):
    expect_split(student, list("qwertyuiopasdfghj"), 1)


def test_repeats_are_dropped_before_the_cuts(student):
    expect_split(student, list("zxcvbnmasdfghjk" + "czkz"), 1)


def test_a_part_may_be_empty(student):
    for words in (["ava", "mia", "eve"], ["ava"]):
        expect_split(student, words, 1)


NOT_SHUFFLED = Mistake(
    "not-shuffled",
    "The words are still in their original order, or in alphabetical order, so the validation and "
    "test sets would differ systematically from the training set. Check that you shuffle, and that "
    "the list you split is the one you shuffled.",
)
NOT_REPEATABLE = Mistake(
    "split-not-repeatable",
    "The same words and seed gave two different splits, so a validation loss would not be "
    "reproducible. Each call needs a new generator initialized from the seed, even if that is 0.",
)
SEED_IGNORED = Mistake(
    "seed-ignored",
    "Different seeds gave the same split. Either the words are not shuffled at all (a set's order "
    "only looks random), or the shuffle does not draw from the seed that was passed in.",
)
SHUFFLED_AFTER_CUT = Mistake(
    "shuffled-after-cut",
    "A part holds the same words for every seed, so it was split off before the shuffle. Shuffling "
    "the words within a part does not change which words it has. Shuffle the whole list first.",
)
NEIGHBOURS_KEPT = Mistake(
    "split-keeps-neighbours",
    "For every seed, the validation set is a block of adjacent words, in list order or "
    "alphabetical order. Such words are similar, so it is not a representative sample. Shuffle the "
    "individual words.",
)


@probe
def split_by_seeds(split_words, words, seeds):
    return [split_words(list(words), seed) for seed in seeds]


def distinct_words(draw, count):
    return draw.random.sample(["".join(each) for each in product("abelmnoy", repeat=3)], count)


def is_a_run(part, order):
    """Whether the words stand side by side in `order`, which may wrap round."""
    return sum(a in part and b not in part for a, b in pairwise([*order, order[0]])) == 1


def test_the_seed_decides_the_shuffle(student, draw):
    words, seed = distinct_words(draw, draw.random.randint(41, 59)), draw.seed() // 2 + 1
    call = student.probe(split_by_seeds, words + words[:3], [0, 0, seed, seed + 1])
    first, again, *others = (parts_of(call, result) for result in call.value)
    order = [word for part in others[0] for word in part]
    detail = hang("the parts, concatenated: ", show(order, 52))
    call.require(order not in (words, sorted(words)), detail, NOT_SHUFFLED)
    call.require(first == again, "seed 0 gave two different splits", NOT_REPEATABLE)
    detail = f"seeds {seed} and {seed + 1} gave the same split"
    call.require(others[0] != others[1], detail, SEED_IGNORED)
    # Three shuffles of 41 words put the same four in one part once in 1e10 times.
    for name, *versions in zip(PARTS, first, *others, strict=True):
        varies = len(set(map(frozenset, versions))) > 1
        call.require(varies, f"three seeds gave {name} the same words", SHUFFLED_AFTER_CUT)
    # Three shuffles all make dev a run of one of these orders about once in 1e10 times.
    devs = [parts[1] for parts in (first, *others)]
    runs = any(all(is_a_run(dev, each) for dev in devs) for each in (words, sorted(words)))
    call.require(not runs, hang("validation: ", show(devs, 60)), NEIGHBOURS_KEPT)


SET_ORDER = Mistake(
    "set-order",
    "The split depends on the words' hashes, as the order of a set does. Those change each time "
    "Python starts, so the same seed would give another split in another process. Put the distinct "
    "words in a deterministic order before you shuffle them.",
)


@probe
def split_in_two_processes(split_words, words, seed):
    """Called twice, with words that hash differently, as in two Python processes."""

    def salted(salt):
        class Word(str):
            def __hash__(self):
                return hash((salt, *map(ord, self)))

        return [Word(word) for word in words]

    try:
        return [split_words(salted(salt), seed) for salt in (1, 2)]
    except (KeyError, TypeError):
        # Right code may look these words up by plain strings, which hash differently.
        return [None, None]


def test_another_process_would_make_the_same_split(student, draw):
    call = student.probe(split_in_two_processes, distinct_words(draw, 30), draw.seed())
    if call.value != [None, None]:
        one, other = (parts_of(call, result) for result in call.value)
        call.require(one == other, f"validation: {show(one[1])}, then {show(other[1])}", SET_ORDER)

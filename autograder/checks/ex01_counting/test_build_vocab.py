import re
from string import ascii_lowercase

from autograder.authoring import examples, mistake, task


@mistake
def loop_gives_no_pairs(error):
    """The loop unpacks two names, but it receives one character at a time. Looping over a dict
    gives only its keys, and over a list only its items. Read about a dict's `items`, and about
    `enumerate`."""
    unpacks_two = re.search(r"for \(?\w+, *\w+\)? in ", error.code)
    return unpacks_two and "(expected 2, got 1)" in error.message


pytestmark = task("build_vocab", errors=[loop_gives_no_pairs])


# `stoi` is the student's. Each symptom counts on those before it having found nothing.
@mistake
def dicts_swapped(stoi):
    """The dict from ids to characters came first. `stoi` means string to integer, and is returned
    before `itos`. Check what each one has as its keys, and the order of your `return`."""
    return {type(key) for key in stoi} == {int}


@mistake
def words_as_symbols(stoi, words):
    """Whole words were given ids. The model reads one character at a time, so its vocabulary is
    made of characters. Looping over the list gives you words: loop over each word too."""
    return set(words) <= set(stoi)


@mistake
def fixed_alphabet(stoi):
    """The vocabulary contains all of a to z, although these words use only a few letters. Another
    list may have fewer, or accents and hyphens. Take the characters from the words."""
    return set(ascii_lowercase) <= set(stoi)


@mistake(examples.OTHER_MARKER)
def other_marker(stoi):
    return any(key.startswith("<") for key in stoi)


@mistake
def marker_not_in_vocabulary(stoi):
    """The marker "." has no id. No word contains it, so it is not among the characters that you
    collect. It needs an entry in both dicts."""
    return "." not in stoi


@mistake
def marker_not_zero(stoi):
    """The marker's id is not 0, which every later task assumes. Its id is fixed: it does not go
    last, and it is not sorted with the characters, some of which come before it."""
    return stoi["."] != 0


@mistake
def marker_shares_id(stoi):
    """The marker and a character both have id 0, so a model could not distinguish that character
    from the end of a word. Look at the number from which you start to count the characters."""
    return list(stoi.values()).count(0) > 1


@mistake
def vocabulary_characters(stoi, expected):
    """The vocabulary's characters are not those of the words. Every character of every word is
    included unchanged, capitals and punctuation too, and nothing else is. Look for a filter, a
    change of case, a separator that you joined with, or words that are skipped."""
    return set(stoi) != set(expected[0])


@mistake
def ids_have_gaps(stoi):
    """The characters' ids are not consecutive: 1, 2, 3, and so on. Ids index the rows of a table,
    so none may be skipped. Number the distinct characters by their sorted position: without
    duplicates, and not by their position in the alphabet."""
    return sorted(stoi.values()) != list(range(len(stoi)))


@mistake
def vocabulary_not_sorted(stoi, expected):
    """The characters are numbered, but not in Python's sorted order. A set's order changes from run
    to run, and the order of first appearance changes with the list. Sort after you remove
    duplicates, and before you assign ids."""
    return stoi != expected[0]


@mistake
def itos_not_inverse(stoi, expected):
    """`stoi` is right, but `itos` is not its inverse. Every id must map back to its character, 0 to
    the marker too. Check that both use the same ids, and that nothing is added to one after the
    other is made."""
    return stoi == expected[0]


MISTAKES = [
    [dicts_swapped, words_as_symbols, fixed_alphabet],
    [other_marker, marker_not_in_vocabulary, marker_not_zero, marker_shares_id],
    [vocabulary_characters, ids_have_gaps, vocabulary_not_sorted, itos_not_inverse],
]


def verify(student, words, symbols):
    """`symbols` is the vocabulary as a string, in the order of its ids."""
    expected = {symbol: symbols.index(symbol) for symbol in symbols}, dict(enumerate(symbols))
    call = student(words)
    match call.value:
        case [dict() as stoi, dict()]:
            call.given(stoi=stoi).expect(expected, MISTAKES)
        case _:
            call.expect(expected)


def test_characters_are_numbered_in_sorted_order(student):
    verify(student, ["noah", "emma", "olivia"], ".aehilmnov")


def test_the_marker_comes_before_every_character(student):
    verify(student, ["jo-Ann", "d'é a", "Zo"], ". '-AZadjnoé")


def test_any_words_work(student, draw):
    for count in (1, 12):
        words = draw.words(count, draw.random.sample(examples.CHARACTERS, 14))
        words[0] += draw.random.choice(examples.CHARACTERS)
        used = [char for char in examples.CHARACTERS if any(char in word for word in words)]
        verify(student, words, "." + "".join(used))

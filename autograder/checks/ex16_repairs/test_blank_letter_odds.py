import math

from autograder.authoring import Mistake, as_tensor, close, mistakes, side_by_side, task

pytestmark = task("blank_letter_odds")

NOT_ONE = Mistake(
    "odds-do-not-add-up",
    "The probabilities do not sum to 1, although some letter has to fill the blank. Sum them "
    "yourself for a list of two or three words.",
)
RULED_OUT = Mistake(
    "odds-rule-a-letter-out",
    "A letter has probability 0, so a single name with it would make the loss infinite. Try a list "
    "in which some letter of the alphabet never fills the blank.",
)
ALL_ALIKE = Mistake(
    "odds-all-alike",
    "Every letter is as likely as every other, although the words favor some. Try a list with one "
    "word that fits the blank, and see whether it makes a difference.",
)
NOT_AS_BY_HAND = Mistake(
    "odds-differ-by-hand",
    "The probabilities sum to 1, but they are not what a count by hand gives. Compute this case on "
    "paper, then shorten the list for as long as you and the program still disagree.",
)


def expect_shares(call, by_hand):
    """`by_hand` is in the order of the alphabet, and need not add up to 1."""
    alphabet, got = call.arguments["alphabet"], call.of_type(dict)
    expected = {letter: each / sum(by_hand) for letter, each in zip(alphabet, by_hand, strict=True)}
    if not close(got, expected):
        values = [as_tensor(each) for each in got.values()]
        is_sound = set(got) == set(alphabet) and all(
            each is not None and each.numel() == 1 for each in values
        )
        call.require(is_sound, "expected a number for each letter", mistakes.WRONG_TYPE)
        chances = [float(each) for each in values if each is not None]
        detail = side_by_side(expected, got)
        call.require(math.isclose(sum(chances), 1, abs_tol=1e-4), detail, NOT_ONE)
        call.require(min(chances) > 0, detail, RULED_OUT)
        call.fail(detail, ALL_ALIKE if min(chances) == max(chances) else NOT_AS_BY_HAND)


def test_a_few_names_agree_with_a_count_by_hand(student):
    expect_shares(student(["ada", "ana", "savanana"], "a", "a", "adnsv", 1, 1.0), [1, 2, 4, 1, 2])


def test_the_blank_may_be_at_either_end(student):
    words = ["ana", "nan", "dana", "a", "ad", "ana"]
    expect_shares(student(words, "", "nd", "adn", 1, 0.5), [2.5, 0.5, 0.5])
    expect_shares(student(words, "da", "", "adn", 1, 0.5), [0.5, 1.5, 1.5])
    expect_shares(student(words, "", "", "adn", 3, 0.5), [1.5, 0.5, 0.5])


def test_nothing_may_fit(student):
    expect_shares(student(["ada"], "n", "n", "adn", 1, 2.0), [1, 1, 1])


def test_any_alphabet_reach_and_k_work(student, draw):
    votes, k = draw.sizes(3, 4, 9), draw.random.uniform(0.1, 0.9)
    pieces = [f"WX{letter}YZ" for letter, n in zip("éb-", votes, strict=True) for _ in range(n)]
    pieces += ["ZXbYZ", "WXbYW", "YZbWX"]
    draw.random.shuffle(pieces)
    words = ["".join(pieces[start::3]) for start in range(3)]
    call = student(words, "bWX", "YZé", "éb-ZYXW", 2, k)
    expect_shares(call, [each + k for each in [*votes, 0, 0, 0, 0]])

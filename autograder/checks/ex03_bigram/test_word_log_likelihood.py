from itertools import pairwise

import torch

from autograder.authoring import losses, mistake, one_of, task

from . import common
from .common import TABLE, WITH_TINY, WITH_ZEROS

STOI = {".": 0, "a": 1, "b": 2}


@mistake
def markers_not_scored(logs):
    """Only the pairs inside the word were scored. The model also predicts how a word starts and
    when it ends, so a word of n characters has n + 1 pairs. Print the pairs that you score."""
    return logs[1:-1].sum()


@mistake
def start_not_scored(logs):
    """The pair of the marker and the first character was left out. The model also predicts how the
    word starts. Print the first pair that you score."""
    return logs[1:].sum()


@mistake
def end_not_scored(logs):
    """The pair of the last character and the marker was left out. The model also predicts where the
    word ends. Print the last pair that you score."""
    return logs[:-1].sum()


@mistake
def marker_pair_scored(logs, probs):
    """A pair of two markers was scored along with the word's own pairs. There is just one marker at
    each end. Print your pairs, and check for an index that wraps around."""
    yield from (logs.sum() + times * probs[0, 0].log() for times in (1, 2))


@mistake
def stoi_bypassed(word, probs):
    """The characters got their ids from somewhere other than stoi, such as their position in the
    alphabet. A vocabulary can contain any characters, and only stoi gives their row and column
    indices."""
    places = [0, *(ord(char) - ord("a") + 1 for char in word), 0]
    return sum(probs[pair].log() for pair in pairwise(places))


@mistake(stoi_bypassed)
def looked_up_by_alphabet(error):
    return error.kind == "IndexError" and "ord(" in error.code


pytestmark = task("word_log_likelihood", errors=[common.LOG_ERRORS, looked_up_by_alphabet])


def verify(student, path, chances, probs, stoi=STOI):
    """`path` is the ids from marker to marker, and the word is what they spell."""
    itos = {index: char for char, index in stoi.items()}
    word, pairs = "".join(itos[index] for index in path[1:-1]), list(pairwise(path))
    logs = torch.tensor(chances, dtype=torch.float64).log()
    student(word, probs, stoi).given(logs=logs).expect(
        logs.sum().item(),
        losses.log_likelihood_symptoms(logs),
        [markers_not_scored, start_not_scored, end_not_scored, marker_pair_scored],
        {
            losses.PAIR_REVERSED: lambda _: sum(probs.T[pair].log() for pair in pairs),
            common.REPEATS_DROPPED: lambda _: common.once_each(logs, pairs).sum(),
            common.ONE_PAIR: one_of(logs[0], logs[-1]),
        },
        stoi_bypassed,
        {losses.WHOLE_COLUMNS: lambda _: probs[path[:-1]][:, path[1:]].log().sum()},
    )


def test_every_pair_counts_with_a_marker_at_both_ends(student):
    verify(student, [0, 1, 1, 2, 1, 2, 0], [0.65, 0.25, 0.6, 0.35, 0.6, 0.55], TABLE)  # aabab
    verify(student, [0, 2, 0], [0.3, 0.55], TABLE)  # b


def test_only_an_impossible_pair_gives_minus_infinity(student):
    for word, probs, chances in [
        ("ab", WITH_ZEROS, [0.7, 0.6, 0.55]),
        ("aab", WITH_ZEROS, [0.7, 0, 0.6, 0.55]),
        ("b", WITH_TINY, [1e-30, 0.55]),
        ("a" * 60, WITH_TINY, [0.8, *[1e-25] * 59, 0.4]),
    ]:
        common.expect_extreme(student(word, probs, STOI), chances, torch.sum)


def test_any_vocabulary_works(student, draw):
    size = draw.random.randint(30, 40)
    letters = "-abcdefghijklmnopqrstuvwxyzÀÉÎÕÜàéîõüçñß"[: size - 1]
    stoi = {**{char: index for index, char in enumerate(letters, 1)}, ".": 0}
    # First only a to z, so that ids from the alphabet give a wrong score and no error.
    for ids, length in [(range(2, 28), 6), (range(1, size), size - 1)]:
        path = [0, *draw.random.sample(ids, length), 0]
        probs, chances = common.drawn_table(draw, size, list(pairwise(path)))
        verify(student, path, chances, probs, stoi)

"""The checks that all tasks share which sample a word from a model.

A task's test class inherits `SamplerChecks` and sets `sampler` to a probe with the parameters
`(sample, probs, itos, seeds, count, max_length=None)`. The probe builds the task's model from
`probs`, whose row i is the distribution of the id after id i, and returns `draw_words(...)`.
"""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import pairwise
from string import ascii_lowercase
from typing import Any

import torch
from torch import Tensor

from autograder.authoring import Call, Draw, Mistake, ProbedTask, Student, mistake, probe

__all__ = [
    "DRAWN_EVENLY",
    "IMPOSSIBLE_DRAW",
    "LIKELIEST_TAKEN",
    "NEVER_EMPTY",
    "NOT_ADVANCED",
    "ONE_DRAW_A_WORD",
    "OWN_GENERATOR",
    "RESEEDED",
    "SOFTMAX_OF_PROBABILITIES",
    "WRONG_FREQUENCIES",
    "SamplerChecks",
    "chain",
    "column_for_row",
    "draw_not_fed_back",
    "draw_words",
    "itos_bypassed",
    "length_cap_differs",
    "length_cap_off_by_one",
    "logits_of",
    "marker_left_in",
    "no_length_cap",
    "nothing_drawn",
    "runs_past_marker",
    "vocabulary",
    "word_end_lost",
    "word_start_lost",
]

_DEFAULT_MAX_LENGTH = 50
# For each of the two frequency checks. The other false positive rates, stated where they arise,
# are far smaller, so a correct answer fails with a total probability below 1e-6.
_FALSE_POSITIVE_RATE = 4e-7


@probe
def draw_words(
    sample: ProbedTask,
    model: Sequence[Any],
    itos: Mapping[int, str],
    seeds: Iterable[int],
    count: int,
    max_length: int | None,
) -> list[Any]:
    """Sample `count` words per seed, from a new generator. `model` is the arguments before `itos`.

    A model may log its inputs in `sample.facts["calls"][-1]`. The logs of the first two words are
    returned to the check.
    """
    optional_arguments = [] if max_length is None else [max_length]
    words = []
    input_logs: list[list[Any]] = []
    sample.facts["calls"] = input_logs
    for seed in seeds:
        generator = torch.Generator().manual_seed(seed)
        # The first two words get separate logs, and the rest are sampled in one group.
        for group_size in [1, 1, count - 2][:count]:
            input_logs.append([])
            words += sample.repeated(group_size, *model, itos, generator, *optional_arguments)
        initial_state = torch.Generator().manual_seed(seed).get_state()
        sample.facts["drew"] = not generator.get_state().equal(initial_state)
        if generator.initial_seed() != seed:
            sample.facts["reseeded"] = True
    del input_logs[2:]
    return words


@probe
def logits_of(probs: Tensor) -> Tensor:
    """Return logits whose softmax is `probs`, shifted so that they are not log-probabilities."""
    return probs.log().clamp(min=-1e4) - 0.5 - torch.arange(len(probs))[:, None] % 3


def chain(ids: Sequence[int], final_id: int = 0) -> Tensor:
    """Return a deterministic transition matrix: the marker, then `ids`, then `final_id`.

    `ids` must be a permutation of 1 to n.
    """
    next_ids = dict(pairwise([0, *ids, final_id]))
    return torch.eye(len(next_ids))[[next_ids[index] for index in sorted(next_ids)]]


def vocabulary(letters: Iterable[str]) -> dict[int, str]:
    """Return an `itos` with the marker last, as in the lecture, so positions differ from ids."""
    return {**dict(enumerate(letters, 1)), 0: "."}


def _decode_ids(ids: Iterable[int], characters: Mapping[int, str] | Sequence[str]) -> str:
    return "".join(characters[index] for index in ids)


def _count_transitions(
    words: Iterable[str], itos: Mapping[int, str], max_length: int
) -> Counter[tuple[int, int]]:
    """Count the (previous id, next id) pairs that were sampled to produce `words`."""
    stoi = {character: index for index, character in itos.items()}
    transition_counts: Counter[tuple[int, int]] = Counter()
    for word in words:
        ids = [0, *map(stoi.__getitem__, word)]
        # A word that reaches `max_length` ends without sampling the marker.
        if len(word) < max_length:
            ids.append(0)
        transition_counts.update(pairwise(ids))
    return transition_counts


def _is_significant_deviation(
    success_count: int, trial_count: int, probability: float, false_positive_rate: float
) -> bool:
    """Return whether the counts reject the hypothesis that each trial has `probability`.

    The statistic is the Bayes factor of a uniform prior against `probability`. For a correct
    sampler it is a martingale with mean 1. By Ville's inequality it exceeds 1 / false_positive_rate
    with at most that rate, even if the outcomes determine `trial_count`.
    """
    if probability in (0, 1):
        return success_count != probability * trial_count
    failure_count = trial_count - success_count
    log_marginal_likelihood = (
        math.lgamma(success_count + 1)
        + math.lgamma(failure_count + 1)
        - math.lgamma(trial_count + 2)
    )
    log_likelihood = success_count * math.log(probability) + failure_count * math.log1p(
        -probability
    )
    return log_marginal_likelihood - log_likelihood > -math.log(false_positive_rate)


def _describe_frequency_mismatch(
    transition_counts: Counter[tuple[int, int]], probs: Tensor, itos: Mapping[int, str]
) -> str:
    """Describe the first transition whose count contradicts `probs`, or return "" if none does."""
    false_positive_rate = _FALSE_POSITIVE_RATE / probs.numel()
    for previous_id, row in enumerate(probs.tolist()):
        trial_count = sum(transition_counts[previous_id, next_id] for next_id in itos)
        for next_id, probability in enumerate(row):
            count = transition_counts[previous_id, next_id]
            if _is_significant_deviation(count, trial_count, probability, false_positive_rate):
                return (
                    f"{itos[next_id]!r} has probability {probability:.3g} after "
                    f"{itos[previous_id]!r}, and occurred in {count} of {trial_count} samples"
                )
    return ""


# These symptoms apply to the word of a deterministic model. `ids` and `uncut` are its ids and its
# text before truncation to `limit`.
@mistake
def itos_bypassed(ids: list[int], itos: Mapping[int, str], limit: int) -> Iterator[str]:
    """The correct ids were sampled, but they were decoded to the wrong characters. Only itos knows
    which character an id stands for: its letters need not run from a to z, nor its entries be in
    order. Look each id up in it."""
    for letters in ("." + ascii_lowercase, list(itos.values()), sorted(itos.values())):
        yield _decode_ids(ids[:limit], letters)


@mistake
def runs_past_marker(got: str, expected: str, uncut: str) -> bool:
    """Sampling continued after the marker, so several words were concatenated. The marker means
    that the word has ended. Look at what your loop does when it samples id 0."""
    return expected == uncut and got.replace(".", "").startswith(expected * 2)


@mistake
def marker_left_in(got: str, expected: str) -> bool:
    """The word contains a marker. Markers tell the model where a word starts and ends, but they are
    not part of it. Check the word's initial value, and whether you test a sampled token before or
    after you append it."""
    return "." in got and got.strip(".") in (expected, expected[:-1])


@mistake
def draw_not_fed_back(got: str, expected: str) -> bool:
    """Every character was sampled as if it were the first. The next token depends on the previous
    one, so each sampled token must become the model's next input. Look at what changes from one
    iteration of your loop to the next."""
    return len(got) > 1 and set(got) - {"."} == {expected[0]}


@mistake
def column_for_row(got: str, expected: str) -> bool:
    """The word is reversed. That happens when the probabilities are read from a column, which says
    what comes before a token. What follows it is in its row."""
    return got.strip(".") == expected[::-1]


@mistake
def length_cap_off_by_one(got: str, uncut: str, limit: int) -> bool:
    """A word that reaches the limit is one character too long or too short. It should have exactly
    max_length characters, and markers do not count. Check your comparison, and remember that such a
    word has no end marker to cut off."""
    return len(uncut) > limit and got in (uncut[: limit - 1], uncut[: limit + 1])


@mistake
def no_length_cap(got: str, uncut: str, limit: int) -> bool:
    """The word grew beyond max_length. A model may take very long to sample the marker, or never
    sample it, so the loop needs a second stop condition. Take that limit from the argument."""
    return limit < _DEFAULT_MAX_LENGTH and got == uncut


@mistake
def length_cap_differs(got: str, uncut: str, limit: int) -> bool:
    """A word that never reaches the marker should have exactly max_length characters, and this one
    has another length. Check that the default in your `def` line is the stub's, and that no other
    number limits the loop."""
    return len(uncut) > limit and got != "" and uncut.startswith(got)


@mistake
def word_start_lost(got: str, expected: str) -> bool:
    """The beginning of the word is missing. The first token is sampled from the distribution after
    the marker, id 0, and is already part of the word. Check which id you start from, and that no
    sampled token is discarded."""
    return got != "" and expected.endswith(got)


@mistake
def word_end_lost(got: str, expected: str) -> bool:
    """The word ends too early. Every character sampled before the marker belongs to it. Check what
    ends your loop, and whether you cut something off afterwards."""
    return got != "" and expected.startswith(got)


@mistake
def nothing_drawn(got: str, call: Call) -> bool:
    """The word is empty, and nothing was sampled. A word starts from the marker, id 0, which is
    also what ends it. So a loop that tests for the marker before it samples never runs: sample
    first, and test afterwards."""
    return got == "" and not call.facts.get("drew")


_WRONG_WORD_SYMPTOMS = [
    nothing_drawn,
    itos_bypassed,
    runs_past_marker,
    marker_left_in,
    draw_not_fed_back,
    column_for_row,
    length_cap_off_by_one,
    no_length_cap,
    length_cap_differs,
    word_start_lost,
    word_end_lost,
]

# These mistakes are detectable only over many samples.
LIKELIEST_TAKEN = Mistake(
    "likeliest-taken",
    "The most likely token was chosen every time, so every word is the same. Sampling means "
    "choosing each token at random, according to its probability. Look at how you choose the next "
    "id.",
)
RESEEDED = Mistake(
    "sampler-reseeds",
    "The function seeded the generator that it was given. That resets its state, and with a fixed "
    "seed every word is the same. The caller seeds the generator: only sample from it.",
)
OWN_GENERATOR = Mistake(
    "sampler-ignores-generator",
    "The words do not depend on the generator that was passed in, so the caller can neither "
    "reproduce a run nor vary it. Look for another source of random numbers, such as a generator "
    "of your own. Every random call must use the argument.",
)
NOT_ADVANCED = Mistake(
    "sampler-does-not-advance",
    "Two consecutive calls with one generator gave the same word. Each call must advance the "
    "generator's state. Sample from the generator itself, not from a copy of its seed or its "
    "state, and do not restore its state.",
)
ONE_DRAW_A_WORD = Mistake(
    "one-draw-a-word",
    "Each word repeats one character, although the model makes many characters likely. The same "
    "random numbers were used at every step. Each character needs a new sample: check what you do "
    "before the loop, and what inside it.",
)
DRAWN_EVENLY = Mistake(
    "drawn-evenly",
    "All tokens were sampled about equally often, whatever the model predicted. Print the weights "
    "that you sample with. Normalizing along a dimension of size 1 makes them all 1, and a plain "
    "random integer does not use them at all.",
)
SOFTMAX_OF_PROBABILITIES = Mistake(
    "softmax-of-probabilities",
    "The samples follow the softmax of values that were already probabilities. That flattens the "
    "distribution, and even a token with probability 0 is sampled. Softmax, or exp, is for logits, "
    "and only once.",
)
IMPOSSIBLE_DRAW = Mistake(
    "impossible-draw",
    "A word contains a bigram to which the model gives probability 0. Each token, including the "
    "first, must be sampled from the model's distribution given the previous token. Print the "
    "weights that you sample with, and the resulting id.",
)
NEVER_EMPTY = Mistake(
    "never-empty",
    "No word was empty, although this model often samples the marker first. Excluding the marker, "
    "or resampling, changes the model's probabilities. The word ends at the first marker, however "
    "early it comes.",
)
WRONG_FREQUENCIES = Mistake(
    "wrong-frequencies",
    "The token frequencies differ from the model's probabilities by more than chance allows. Each "
    "token needs a new sample with exactly those probabilities. Look for anything that rescales, "
    "sharpens or leaves out some of them.",
)


def _diagnose_varying_words(
    words: Sequence[str], probs: Tensor, itos: Mapping[int, str], max_length: int
) -> Mistake:
    """Return the mistake that explains why the deterministic `probs` produced several `words`."""
    if not set("".join(words)) <= set(itos.values()):
        return IMPOSSIBLE_DRAW
    transition_counts = _count_transitions([word.strip(".") for word in words], itos, max_length)
    uniform_probs = torch.full_like(probs, 1 / len(probs))
    fits_uniform = not _describe_frequency_mismatch(transition_counts, uniform_probs, itos)
    fits_softmax = not _describe_frequency_mismatch(transition_counts, probs.softmax(1), itos)
    if fits_uniform and not fits_softmax:
        return DRAWN_EVENLY
    if fits_softmax and not fits_uniform:
        return SOFTMAX_OF_PROBABILITIES
    return IMPOSSIBLE_DRAW


class SamplerChecks:
    """The base class of a sampler's checks. Each `test_` method's name seeds its random inputs."""

    # The probe that the module docstring describes, wrapped in `staticmethod`.
    sampler: Callable[..., Any]

    def verify_inputs(self, call: Call) -> None:
        """Override this to check how the model was called. It runs before the words are checked."""

    def verify_feedback(self, call: Call, words: list[str], itos: Mapping[int, str]) -> None:
        """Override this to compare the model's inputs with `words`, once those are valid."""

    def random_words(
        self,
        student: Student,
        probs: Tensor,
        itos: Mapping[int, str],
        seeds: list[int],
        count: int,
        max_length: int,
    ) -> tuple[Call, list[str]]:
        """Sample `count` words per seed. Fail unless all are valid for `itos` and `max_length`."""
        call, words = self._sample_words(student, probs, itos, seeds, count, max_length)
        call.require(not call.facts.get("reseeded"), "the generator has a new seed", RESEEDED)
        call.require(len(words) == len(seeds) * count, "some words are missing")
        for word in words:
            call.require("." not in word, f"got {word!r}", marker_left_in)
            call.require(len(word) <= max_length, f"got {word!r}", no_length_cap)
            call.require(
                set(word) <= set(itos.values()), f"got {word!r}, which has a character not in itos"
            )
        self.verify_feedback(call, words, itos)
        return call, words

    def _sample_words(
        self,
        student: Student,
        probs: Tensor,
        itos: Mapping[int, str],
        seeds: list[int],
        count: int,
        max_length: int | None,
    ) -> tuple[Call, list[str]]:
        """Run `sampler`. If `max_length` is None, omit it, so that the task's default applies."""
        optional_arguments = [] if max_length is None else [max_length]
        call = student.probe(self.sampler, probs, itos, seeds, count, *optional_arguments)
        self.verify_inputs(call)
        words = call.of_type(list)
        for word in words:
            call.of_type(str, word)
        return call, words

    def _expect_deterministic_word(
        self,
        student: Student,
        ids: list[int],
        itos: Mapping[int, str],
        max_length: int | None = None,
        cyclic: bool = False,
    ) -> None:
        """Fail unless a model that always emits `ids` gives their word, cut at `max_length`.

        A `cyclic` model repeats `ids` and never emits the marker.
        """
        limit = _DEFAULT_MAX_LENGTH if max_length is None else max_length
        if cyclic:
            probs = chain(ids, final_id=ids[0])
            ids = ids * limit
        else:
            probs = chain(ids)
        expected = _decode_ids(ids[:limit], itos)
        call, words = self._sample_words(student, probs, itos, [1], 1, max_length)
        if words != [expected]:
            # A single random word could match any symptom by chance.
            self._expect_identical_words(student, probs, itos)
            call.given(ids=ids, limit=limit, uncut=_decode_ids(ids, itos))
            call.expect(
                expected, _WRONG_WORD_SYMPTOMS, got="".join(words), what="the only possible word"
            )
        self.verify_feedback(call, words, itos)

    def _expect_identical_words(
        self, student: Student, probs: Tensor, itos: Mapping[int, str]
    ) -> None:
        """Fail if repeated sampling from the deterministic `probs` gives different words."""
        max_length = 8
        call, words = self._sample_words(student, probs, itos, [1], 300, max_length)
        distinct_words = list(dict.fromkeys(words))
        if len(distinct_words) > 1:
            examples = ", ".join(repr(word[:12]) for word in distinct_words[:5])
            detail = f"this model allows only one word, but among the results were\n{examples}"
            call.fail(detail, _diagnose_varying_words(words, probs, itos, max_length))

    def test_a_certain_model_spells_its_only_word(self, student: Student) -> None:
        """Check that a deterministic model produces its word."""
        self._expect_deterministic_word(
            student, [3, 1, 4, 2], vocabulary("abcd"), _DEFAULT_MAX_LENGTH
        )

    def test_the_word_stops_at_max_length(self, student: Student) -> None:
        for max_length in (3, 1, 5):
            self._expect_deterministic_word(
                student, [3, 1, 5, 2, 4], vocabulary("abcde"), max_length
            )

    def test_max_length_is_50_by_default(self, student: Student) -> None:
        self._expect_deterministic_word(student, [2, 3, 1], vocabulary("abc"), cyclic=True)

    def test_any_vocabulary_works(self, student: Student, draw: Draw) -> None:
        """Check that ids are decoded with `itos`, which here is not the lowercase alphabet."""
        size = draw.random.randint(6, 9)
        itos = vocabulary(["-", "é", *draw.random.sample("KLMNOPQRSTUVWXYZ", size - 2)])
        ids = draw.random.sample(range(1, size + 1), size)
        self._expect_deterministic_word(student, ids, itos, 20)

    def test_a_symbol_with_no_chance_is_never_drawn(self, student: Student) -> None:
        """Check that no symbol with probability 0 is sampled."""
        # An epsilon that is added to every probability is detectable only with many symbols.
        itos = vocabulary([*ascii_lowercase, *map(chr, range(0x100, 0x164))])
        self._expect_deterministic_word(student, list(range(1, len(itos))), itos, 26)

    def test_the_generator_decides_the_word(self, student: Student, draw: Draw) -> None:
        """Check that the generator determines the words, and that each sample advances it."""
        # Two words of 7 letters are equal by chance with a probability of about 1e-8.
        probs = torch.tensor([0, 2 / 16, *[1 / 16] * 14]).repeat(16, 1)
        itos = vocabulary(ascii_lowercase[:15])
        seed = draw.seed()
        call, words = self.random_words(student, probs, itos, [seed, seed, seed + 1], 2, 7)
        first, same_seed, other_seed = words[:2], words[2:4], words[4:]
        call.require(set(words) != {"a" * 7}, f"every word was {words[0]!r}", LIKELIEST_TAKEN)
        call.require(first == same_seed, f"one seed gave {first}, then {same_seed}", OWN_GENERATOR)
        call.require(first != other_seed, f"two different seeds both gave {first}", OWN_GENERATOR)
        characters_vary = any(len(set(word)) != 1 for word in words)
        call.require(characters_vary, f"one seed gave {first}", ONE_DRAW_A_WORD)
        call.require(first[0] != first[1], f"both calls gave {first[0]!r}", NOT_ADVANCED)

    def test_each_symbol_is_drawn_with_the_chances_after_the_one_before(
        self, student: Student, draw: Draw
    ) -> None:
        """Check that the transition frequencies match the model's conditional probabilities."""
        probs = torch.tensor([[3, 5, 0], [1, 2, 5], [2, 6, 0]]) / 8
        itos = vocabulary("ab")
        call, words = self.random_words(student, probs, itos, [draw.seed()], 45, 12)
        # A correct answer samples no empty word with probability (5/8)**45, below 1e-9.
        call.require("" in words, "none of 45 words was empty; 3 in 8 should be", NEVER_EMPTY)
        transition_counts = _count_transitions(words, itos, 12)
        mismatch = _describe_frequency_mismatch(transition_counts, probs, itos)
        if transition_counts[0, 2] or transition_counts[2, 2]:
            call.fail(mismatch, IMPOSSIBLE_DRAW)
        call.require(not mismatch, mismatch, WRONG_FREQUENCIES)

    def test_rare_symbols_get_their_share(self, student: Student, draw: Draw) -> None:
        """Check that the distribution is neither sharpened nor truncated."""
        # With 128 rare symbols, a slight bias towards the likeliest is detectable in few samples.
        itos = vocabulary(["a", *map(chr, range(0x100, 0x180))])
        # Their probabilities differ slightly, because a top-k threshold would keep all of a tie.
        rare_probs = [(1 + (rank - 63.5) / 1024) / 256 for rank in range(128)]
        probs = torch.tensor([0, 1 / 2, *rare_probs]).repeat(130, 1)
        # The larger sample is taken only if the first deviates by two standard deviations, as a
        # correct answer does once in 20 runs.
        for word_count in (4, 25):
            call, words = self.random_words(student, probs, itos, [draw.seed()], word_count, 60)
            # A wrong limit gives equal lengths. Unequal lengths mean that the marker was sampled.
            has_equal_lengths = len(set(map(len, words))) == 1
            length_mistake = length_cap_differs if has_equal_lengths else IMPOSSIBLE_DRAW
            for word in words:
                call.require(len(word) == 60, f"a word had {len(word)} characters", length_mistake)
            a_count = "".join(words).count("a")
            trial_count = 60 * word_count
            call.require(
                not _is_significant_deviation(
                    a_count, trial_count, 1 / 2, _FALSE_POSITIVE_RATE / 2
                ),
                f"'a' always has probability 0.5, but was {a_count} of {trial_count} samples",
                WRONG_FREQUENCIES,
            )
            if abs(a_count - trial_count / 2) < math.sqrt(trial_count):
                break

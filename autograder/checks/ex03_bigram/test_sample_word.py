"""Most of these checks are inherited: see autograder/authoring/sampling.py."""

from itertools import pairwise

import torch

from autograder.authoring import Mistake, probe, task
from autograder.authoring.sampling import SamplerChecks, draw_words, vocabulary

pytestmark = task("sample_word")


# A probe draws hundreds of words in one round trip.
@probe
def sample_from_table(sample_word, probs, itos, seeds, count, max_length=None):
    return draw_words(sample_word, [probs], itos, seeds, count, max_length)


DRAW_REUSED = Mistake(
    "draw-reused-for-row",
    "Within a word, each token was always followed by the same one, although the model gives "
    "several a substantial probability. Each occurrence of a token needs a new sample. Look for "
    "samples that are drawn once, before the loop, or cached.",
)


class TestSampleWord(SamplerChecks):
    sampler = staticmethod(sample_from_table)

    def test_a_symbol_that_comes_again_gets_a_fresh_draw(self, student, draw):
        # At least 20 of the steps leave a symbol seen before; all repeat once in 4**20 times.
        probs = torch.tensor([0, *[1 / 4] * 4]).repeat(5, 1)
        call, [word] = self.random_words(student, probs, vocabulary("abcd"), [draw.seed()], 1, 25)
        steps = set(pairwise(word))
        call.require(len(word) < 25 or len(dict(steps)) < len(steps), f"got {word!r}", DRAW_REUSED)

    # Listed again so that they run last: reused draws can upset the frequencies too.
    test_each_symbol_is_drawn_with_the_chances_after_the_one_before = (
        SamplerChecks.test_each_symbol_is_drawn_with_the_chances_after_the_one_before
    )
    test_rare_symbols_get_their_share = SamplerChecks.test_rare_symbols_get_their_share

from itertools import pairwise

import torch

from autograder.authoring import Mistake, hang, probe, show, task
from autograder.authoring.sampling import SamplerChecks, chain, draw_words, logits_of, vocabulary

pytestmark = task("sample_mlp")


@probe
def sample_with_window(sample_mlp, block_size, probs, itos, seeds, count, max_length=None):
    """logits_fn reads the newest id of the context. The probabilities of the next id
    are that id's row of probs."""
    rows = logits_of(probs).split(1)

    def logits_fn(X):
        is_ids = torch.is_tensor(X) and X.dtype == torch.int64
        X = torch.as_tensor(X)
        ids = [int(each) for each in X.flatten().tolist()]
        sample_mlp.facts["calls"][-1].append((is_ids, list(X.shape), ids))
        return rows[ids[-1] if ids else 0].clone()

    return draw_words(sample_mlp, [logits_fn, block_size], itos, seeds, count, max_length)


@probe
def sample_with_four(sample_mlp, probs, itos, seeds, count, max_length=None):
    """block_size is 4. logits_fn reads the newest id of the context. The probabilities
    of the next id are that id's row of probs."""
    return sample_with_window(sample_mlp, 4, probs, itos, seeds, count, max_length)


CONTEXT_NOT_A_BATCH = Mistake(
    "context-not-a-batch",
    "The model was not given an int64 tensor of one row. It always takes a batch of contexts, even "
    "when there is only one, and it uses the elements as indices. Look at how you make the tensor.",
)
CONTEXT_LENGTH = Mistake(
    "context-length",
    "The model was given a context that does not have block_size ids. It starts at that length and "
    "keeps it: one id is dropped for each one appended. Take the length from the argument.",
)
CONTEXT_START = Mistake(
    "context-start",
    "The first context is not all markers. That is how the model knows that a word is starting, "
    "and the marker's id is 0. Make a new context in every call.",
)
CONTEXT_REVERSED = Mistake(
    "context-reversed",
    "The new id was inserted on the left of the context. The model was trained with the oldest id "
    "first, so it would read the word backwards. Check which end you drop and which you add to.",
)
CONTEXT_NOT_SLID = Mistake(
    "context-not-slid",
    "The context changed, but it did not slide, so the model does not see the latest ids in order. "
    "After each draw the oldest id is dropped, the others shift one position to the left, and the "
    "new one takes the last position.",
)


def expect_sliding(call, inputs, block_size):
    """`inputs` is what the model noted in each of its calls for one word."""
    for is_ids, shape, ids in inputs:
        detail = f"logits_fn got shape {tuple(shape)}" + ("" if is_ids else ", and no int64 tensor")
        call.require(is_ids and len(shape) == 2 and shape[0] == 1, detail, CONTEXT_NOT_A_BATCH)
        call.require(len(ids) == block_size, detail, CONTEXT_LENGTH)
    contexts = [ids for _, _, ids in inputs]
    detail = hang("logits_fn got ", show(contexts[:5], 60))
    call.require(not contexts or not any(contexts[0]), detail, CONTEXT_START)
    moves = [(before, after) for before, after in pairwise(contexts) if before != after]
    if any(before[1:] != after[:-1] for before, after in moves):
        leftwards = all(before[:-1] == after[1:] for before, after in moves)
        call.fail(detail, CONTEXT_REVERSED if leftwards else CONTEXT_NOT_SLID)


class TestSampleMlp(SamplerChecks):
    """The checks of every sampler come first."""

    sampler = staticmethod(sample_with_four)

    def verify_inputs(self, call):
        for inputs in call.facts.get("calls", []):
            expect_sliding(call, inputs, call.arguments.get("block_size", 4))

    def test_any_block_size_works(self, student, draw):
        itos, ids = vocabulary("abcde"), draw.random.sample(range(1, 6), 5)
        for block_size in (1, draw.random.randint(5, 8)):
            call = student.probe(sample_with_window, block_size, chain(ids), itos, [1], 2)
            self.verify_inputs(call)
            call.expect(["".join(itos[each] for each in ids)] * 2)

import re

import torch
import torch.nn.functional as F
from torch import nn

from autograder.authoring import Mistake, close, layers, losses, mistake, mistakes, probe, task


@mistake
def lstm_pair_not_unpacked(error):
    """A tuple was used where a tensor is expected. `nn.LSTM` returns a pair: the outputs of every
    step, and the last state, which is itself a pair. Select the element that you need."""
    return re.search("must be Tensor, not tuple|'tuple' object has no attribute", error.message)


@mistake
def first_state_size(error):
    """The initial state that you passed does not match this LSTM. Its shape depends on the number
    of layers and directions, and on whether the input has a batch dimension. Read what `nn.LSTM`
    does when it is given no state."""
    return re.search(r"Expected hidden\[\d\] size|hx and cx should also be", error.message)


pytestmark = task("tag_scores", gradients=True, errors=[lstm_pair_not_unpacked, first_state_size])


@mistake
def random_state_or_layer(call, got, expected):
    """The function drew random numbers, so its scores change from call to call. Look for a random
    initial state, dropout, or a new layer instead of one that you were given. The state starts at
    zero."""
    return call.facts["drew"] is True and not close(got, expected)


@mistake
def words_read_alone(recurrent, linear, vectors):
    """Each word was tagged as if it were a sentence of its own, with no context. This LSTM is
    time-first, so (1, T, D) means T sequences of one step; a loop that drops the state does the
    same. Check the shape that reaches it."""
    return F.log_softmax(linear(recurrent(vectors.transpose(0, 1))[0][0]), -1)


@mistake
def fed_word_by_word(recurrent, linear, vectors):
    """The sentence was fed one word at a time. That works in one direction, but the backward half
    of a bidirectional LSTM has to start at the last word. Pass the whole sentence in one call."""
    outputs, state = [], None
    for x in vectors:
        output, state = recurrent(x, state)
        outputs.append(output)
    return F.log_softmax(linear(torch.cat(outputs)), -1)


@mistake
def logits_returned(linear, features):
    """The result is the head's raw logits. Log-probabilities are normalized, so that the
    exponentials of each row sum to 1. One more step is needed."""
    return linear(features)


@mistake
def probabilities_returned(expected):
    """The result holds probabilities instead of log-probabilities. A loss such as `nll_loss` would
    accept them without an error and optimize the wrong objective. Look at your last step."""
    return expected.exp()


@mistake
def normalised_over_size_1(got, expected):
    """Every log-probability is 0, as if every tag had probability 1. That is what normalizing along
    a dimension of size 1 gives. Print the shape of the logits, and find the dimension of the
    tags."""
    return close(got.flatten(), 0 * expected.flatten())


@mistake
def normalised_over_words(linear, features):
    """The logits were normalized along the sentence, so each tag's probabilities sum to 1 over the
    words. Each word's probabilities must sum to 1 over the tags. Check which dimension you pass."""
    return F.log_softmax(linear(features), 0)


@mistake
def last_state_only(got, expected):
    """Only the LSTM's last step was scored, which gives one set of tags for the whole sentence.
    Each word needs the output of its own step. Look at which part of the LSTM's result you use."""
    return len(expected) > 1 and close(got.flatten(), expected[-1])


@mistake
def extra_activation(linear, features):
    """A tanh or a ReLU was added before or after the head. The LSTM has its nonlinearities inside
    it, and logits must be free to take any value. Use just the steps that the docstring lists."""
    for squash in (torch.tanh, F.relu):
        yield F.log_softmax(linear(squash(features)), -1)
        yield F.log_softmax(squash(linear(features)), -1)


def tagger(weights, depth, bidirectional):
    """Build modules whose parameters are the tensors in `weights`, so that gradients reach them."""
    [table], [w_ih, w_hh, *_], [w_head, _] = weights
    modules = (
        nn.Embedding(*table.shape),
        nn.LSTM(w_ih.shape[1], w_hh.shape[1], depth, bidirectional=bidirectional),
        nn.Linear(*reversed(w_head.shape)),
    )
    for module, own in zip(modules, weights, strict=True):
        module._parameters.update(zip(list(module._parameters), own, strict=True))
    return modules


@probe
def tag_a_sentence(tag_scores, sentence, embedding_weights, lstm_weights, head_weights, lstm):
    groups = embedding_weights, lstm_weights, head_weights
    embedding, module, head = tagger(groups, lstm["num_layers"], lstm["bidirectional"])
    weights = [*embedding_weights, *lstm_weights, *head_weights]
    before, random_state = [each.detach().clone() for each in weights], torch.get_rng_state()
    scores = tag_scores(embedding, module, head, sentence)
    tag_scores.facts["drew"] = not torch.equal(random_state, torch.get_rng_state())
    tag_scores.facts["changed"] = module.batch_first or not all(map(torch.equal, before, weights))
    tag_scores.facts["eval"] = not (embedding.training and module.training and head.training)
    return scores


LEFT_IN_EVAL = Mistake(
    "left-in-eval-mode",
    "A module was switched to eval mode and left there. This function is also used in training, "
    "where that would silently disable dropout. The mode is the caller's choice.",
)


def verify(student, draw, length, depth=1, bidirectional=False):
    words, width, hidden, tags = draw.random.sample([2, 3, 5, 7], 4)
    directions = 1 + bidirectional
    lstm_shapes = [
        shape
        for inputs in [width, *[directions * hidden] * (depth - 1)]
        for _ in range(directions)
        for shape in [(4 * hidden, inputs), (4 * hidden, hidden), (4 * hidden,), (4 * hidden,)]
    ]
    weights = [
        [(0.7 * draw.normal(*shape)).requires_grad_() for shape in shapes]
        for shapes in ([(words, width)], lstm_shapes, [(tags, directions * hidden), (tags,)])
    ]
    sentence = (torch.arange(length) + draw.random.randrange(words)) % words
    options = {"num_layers": depth, "bidirectional": bidirectional}
    call = student.probe(tag_a_sentence, sentence, *weights, options)
    call.require(not call.facts.get("changed"), "a module was changed", mistakes.INPUT_CHANGED)
    call.require(not call.facts.get("eval"), "a module was left in eval mode", LEFT_IN_EVAL)

    with torch.random.fork_rng(devices=[]):
        doubles = [[each.double() for each in group] for group in weights]
        table, recurrent, linear = tagger(doubles, depth, bidirectional)
    vectors = table(sentence[:, None])
    features = recurrent(vectors)[0].squeeze(1)
    expected = F.log_softmax(linear(features), -1)
    call.given(recurrent=recurrent, linear=linear, vectors=vectors, features=features).expect(
        expected,
        [layers.squeezed(expected), random_state_or_layer, words_read_alone, fed_word_by_word],
        [logits_returned, probabilities_returned, normalised_over_size_1, normalised_over_words],
        [last_state_only, extra_activation],
        {losses.SOFTMAX_TWICE: lambda _: F.log_softmax(expected.exp(), -1)},
        {losses.LOG_BASE: losses.in_another_base(expected)},
    )


def test_each_word_is_tagged_in_its_context(student, draw):
    verify(student, draw, 4)


def test_a_sentence_may_have_one_word(student, draw):
    verify(student, draw, 1)


def test_the_lstm_may_be_stacked_and_bidirectional(student, draw):
    verify(student, draw, draw.random.choice([6, 8, 9]), depth=2, bidirectional=True)

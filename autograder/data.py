"""Data and models for a lesson's example, so that it does not depend on the tasks of other units.

`words` is a list of strings without the marker ".". Examples are a pair (X, Y) of tensors with
matching rows. Random values come from torch's global generator, so `torch.manual_seed` fixes them.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence

import torch
import torch.nn.functional as F
from torch import Tensor
from torch.func import functional_call

from autograder.play.corpus import Corpus, Examples, row_shares
from autograder.play.models import SequenceNet, WindowNet, character_lstm
from autograder.play.word_list import MARKER, WordList

IGNORE_INDEX = -100
# Only its structure is used: each call supplies the parameters, which determine the sizes.
_MLP_TEMPLATE = WindowNet(1, 1, 1, 1)


def vocabulary(words: list[str]) -> tuple[dict[str, int], dict[int, str]]:
    """Return (stoi, itos), as `build_vocab` of unit 1 does."""
    corpus = _build_corpus(words)
    return corpus.stoi, corpus.itos


def pairs(words: list[str]) -> Examples:
    """Return (xs, ys), the first and second id of each bigram, as `bigram_pairs` of unit 1 does."""
    return _build_corpus(words).pairs(words)


def pair_counts(words: list[str]) -> Tensor:
    """Return the (V, V) bigram counts, as `count_bigrams` of unit 1 does."""
    return _build_corpus(words).counts


def pair_probs(words: list[str], k: float) -> Tensor:
    """Return the (V, V) bigram probabilities with add-k smoothing, as `smooth` of unit 2 does."""
    return row_shares(pair_counts(words) + k)


def pair_logits(words: list[str], k: float) -> Examples:
    """Return the (n, V) logits that `pair_probs` gives for the n bigrams, and their targets."""
    inputs, targets = pairs(words)
    return F.embedding(inputs, pair_probs(words, k).log()), targets


def train_and_dev(words: list[str]) -> tuple[list[str], list[str]]:
    """Return the training and validation words with which the lessons' losses were measured."""
    return _build_corpus(words).split


def windows(words: list[str], stoi: dict[str, int], block_size: int) -> Examples:
    """Return the (n, block_size) contexts and their targets, as `build_dataset` of unit 5 does."""
    return _build_corpus(words, stoi).windows(words, block_size)


def padded(words: list[str], stoi: dict[str, int]) -> Examples:
    """Return (B, T) inputs and targets, right-padded with 0 and with IGNORE_INDEX respectively."""
    length = max(map(len, words)) + 1
    text = "".join((MARKER + word).ljust(length, MARKER) for word in words)
    inputs = _build_corpus(words, stoi).ids(text).view(-1, length)
    is_padding = torch.arange(length) > inputs.count_nonzero(dim=1)[:, None]
    return inputs, inputs.roll(-1, dims=1).masked_fill(is_padding, IGNORE_INDEX)


def padded_loss(logits: Tensor, Y: Tensor) -> Tensor:
    """Return the mean cross-entropy of (B, T, V) `logits`, ignoring the padding in `Y`."""
    is_scored = Y != IGNORE_INDEX
    return F.cross_entropy(logits[is_scored], Y[is_scored])


def mlp_params(vocab_size: int, block_size: int, emb_dim: int, hidden: int) -> list[Tensor]:
    """Return the parameters [C, W1, b1, W2, b2] of unit 7's MLP, with small initial values."""
    model = WindowNet(vocab_size, block_size, emb_dim, hidden)
    C, *layer_params = _transpose_weights(model.parameters())
    # After a short run, a standard normal C would still be dominated by its initial values.
    return [param.detach().contiguous().requires_grad_() for param in (0.1 * C, *layer_params)]


def mlp_logits(params: list[Tensor], X: Tensor) -> Tensor:
    """Return the (n, V) logits of unit 7's MLP for the (n, block_size) contexts `X`."""
    params_by_name = dict(zip(_MLP_TEMPLATE.state_dict(), _transpose_weights(params), strict=True))
    logits: Tensor = functional_call(_MLP_TEMPLATE, params_by_name, X)
    return logits


def mlp_loss(params: list[Tensor], X: Tensor, Y: Tensor) -> Tensor:
    """Return the mean cross-entropy of `mlp_logits` for the targets `Y`."""
    return F.cross_entropy(mlp_logits(params, X), Y)


def lstm_model(vocab_size: int, emb_dim: int, hidden: int) -> SequenceNet:
    """Return an LSTM that maps (B, T) ids to (B, T, V) logits. Its `step` runs one time step."""
    return character_lstm(vocab_size, emb_dim, hidden)


def batches(examples: Examples, steps: int, batch_size: int) -> Iterator[Examples]:
    """Yield `steps` batches of `examples`, sampled with replacement."""
    inputs, targets = examples
    for indices in torch.randint(len(targets), (steps, batch_size)):
        yield inputs[indices], targets[indices]


def falling_rates(rate: float, steps: int) -> list[float]:
    """Return `steps` learning rates that decay linearly from `rate` towards 0."""
    return torch.linspace(rate, 0, steps + 1)[:-1].tolist()


def train_on(
    examples: Examples,
    batch_loss: Callable[[Tensor, Tensor], Tensor],
    params: Iterable[Tensor],
    rates: Sequence[float],
    batch_size: int = 64,
    method: Callable[..., torch.optim.Optimizer] = torch.optim.Adam,
) -> None:
    """Train `params` in place with the optimizer `method`: one random batch for each of `rates`."""
    optimizer = method(params)
    for rate, batch in zip(rates, batches(examples, len(rates), batch_size), strict=True):
        optimizer.param_groups[0]["lr"] = rate
        optimizer.zero_grad()
        torch.autograd.backward(batch_loss(*batch))
        optimizer.step()


def _build_corpus(words: list[str], stoi: dict[str, int] | None = None) -> Corpus:
    corpus = Corpus(WordList("the list", words, notes=[], is_builtin=False))
    # A subset of a list may lack a character, but must keep the ids of the whole list.
    if stoi:
        corpus.stoi = stoi
    return corpus


def _transpose_weights(params: Iterable[Tensor]) -> list[Tensor]:
    """Convert between nn.Linear's (out, in) weight layout and the lessons' (in, out) layout."""
    C, W1, b1, W2, b2 = params
    return [C, W1.T, b1, W2.T, b2]

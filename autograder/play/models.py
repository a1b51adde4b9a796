"""The built-in models of the plays, and their losses."""

from collections.abc import Callable, Sequence
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn
from torch.func import functional_call
from torch.nn.utils.rnn import pad_sequence

from autograder.play.corpus import Corpus, Examples
from autograder.play.word_list import MARKER

# Maps (n, block_size) contexts to (n, V) logits.
LogitsFunction = Callable[[Tensor], Tensor]


class WindowNet(nn.Sequential):
    """An MLP with one tanh layer that maps (n, block_size) contexts to (n, vocab_size) logits."""

    def __init__(
        self, vocab_size: int, block_size: int, embedding_size: int, hidden_size: int
    ) -> None:
        super().__init__(
            nn.Embedding(vocab_size, embedding_size),
            nn.Flatten(),
            nn.Linear(block_size * embedding_size, hidden_size),
            nn.Tanh(),
            nn.Linear(hidden_size, vocab_size),
        )

    def loss_with(self, params: list[Tensor], contexts: Tensor, targets: Tensor) -> Tensor:
        """Return the cross-entropy with `params` as the weights: the `loss_fn` of units 7 and 8."""
        params_by_name = dict(zip(dict(self.named_parameters()), params, strict=True))
        return F.cross_entropy(functional_call(self, params_by_name, (contexts,)), targets)


class SequenceNet(nn.Module):
    """An input layer (`reader`), an LSTM (`memory`) and a linear output layer (`writer`)."""

    def __init__(
        self, input_layer: nn.Module, input_size: int, hidden_size: int, output_size: int
    ) -> None:
        super().__init__()
        self.reader = input_layer
        self.memory = nn.LSTM(input_size, hidden_size, batch_first=True)
        self.writer = nn.Linear(hidden_size, output_size)

    def forward(self, sequences: Tensor) -> Tensor:
        hidden, _ = self.memory(self.reader(sequences))
        outputs: Tensor = self.writer(hidden)
        return outputs

    def step(self, inputs: Tensor, state: Any) -> tuple[Tensor, Any]:
        """Return the outputs and the LSTM state after one time step: the `step` of unit 10."""
        # A learner's function may feed its own outputs back as float64.
        features = self.reader(inputs.reshape(-1, 1)).float()
        hidden, state = self.memory(features, state)
        return self.writer(hidden[:, 0]), state


def character_lstm(vocab_size: int, embedding_size: int, hidden_size: int) -> SequenceNet:
    """Return an LSTM that maps (B, T) ids to (B, T, vocab_size) logits."""
    embedding = nn.Embedding(vocab_size, embedding_size)
    return SequenceNet(embedding, embedding_size, hidden_size, vocab_size)


@torch.no_grad()
def start_gently(params: list[Tensor]) -> None:
    """Rescale unit 7's standard normal `params` in place, for near-uniform initial predictions."""
    _, hidden_weights, hidden_bias, output_weights, output_bias = params
    hidden_weights /= len(hidden_weights) ** 0.5
    output_weights *= 0.01
    hidden_bias.zero_()
    output_bias.zero_()


def batch_loss(model: nn.Module, examples: Examples, batch_size: int) -> Tensor:
    """Return the cross-entropy of `model` on a random batch of `examples`."""
    inputs, targets = examples
    indices = torch.randint(len(targets), (batch_size,))
    logits = model(inputs[indices])
    return F.cross_entropy(logits, targets[indices])


@torch.no_grad()
def mean_loss(model: LogitsFunction, examples: Examples) -> float:
    """Return the mean cross-entropy of `model` on all `examples`."""
    contexts, targets = examples
    losses = []
    for indices in torch.split(torch.arange(targets.shape[0]), 2048):
        logits = model(contexts[indices])
        losses.append(F.cross_entropy(logits, targets[indices], reduction="none"))
    return torch.cat(losses).double().mean().item()


def surprises(model: SequenceNet, corpus: Corpus, words: list[str]) -> Tensor:
    """Return the 1-D cross-entropy of each character and end marker of `words`."""
    sequences = [corpus.ids(f"{MARKER}{word}{MARKER}") for word in words]
    padded_ids = pad_sequence(sequences, batch_first=True, padding_value=-1)
    inputs, targets = padded_ids.unfold(1, 2, 1).unbind(2)
    is_scored = targets >= 0
    logits = model(inputs.clamp(min=0))
    return F.cross_entropy(logits[is_scored], targets[is_scored], reduction="none")


@torch.no_grad()
def words_loss(model: SequenceNet, corpus: Corpus, words: list[str]) -> float:
    """Return the mean cross-entropy per symbol of `model` on all `words`."""
    losses = [surprises(model, corpus, batch) for batch in in_pieces(words, 256)]
    return torch.cat(losses).mean().item()


def in_pieces[T](items: Sequence[T], size: int) -> list[list[T]]:
    """Split `items` into consecutive lists of length `size`. The last may be shorter."""
    return [list(items[start : start + size]) for start in range(0, len(items), size)]

"""The training loops of the plays."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial

import torch
from torch import Tensor, nn

from autograder.play.corpus import Examples
from autograder.play.models import WindowNet, batch_loss
from autograder.play.stage import Stage

TRAINING_TIMEOUT_SECONDS = 8.0
MLP_BATCH_SIZE = 128


def same_draws() -> None:
    """Seed torch's global generator with 0, so that a run does not depend on earlier scenes."""
    torch.default_generator.manual_seed(0)


def random_few[T](items: Sequence[T], count: int) -> list[T]:
    """Sample `count` of `items` with replacement, using torch's global generator."""
    indices = torch.randint(len(items), (count,)).tolist()
    return [items[index] for index in indices]


def descend(
    optimizer: torch.optim.Optimizer, compute_loss: Callable[[], Tensor], rates: Iterable[float]
) -> list[float]:
    """Take one `optimizer` step with each learning rate in `rates`, and return the losses."""
    losses = []
    for rate in rates:
        optimizer.param_groups[0]["lr"] = rate
        optimizer.zero_grad(set_to_none=True)
        loss = compute_loss()
        torch.autograd.backward(loss)
        optimizer.step()
        losses.append(float(loss.detach()))
    return losses


def adamw(
    params: Iterable[Tensor],
    compute_loss: Callable[[], Tensor],
    rates: Iterable[float],
    decay: float = 0.1,
) -> list[float]:
    """Run `descend` with AdamW and the weight decay `decay`, and return the losses."""
    optimizer = torch.optim.AdamW(params, weight_decay=decay, fused=True)
    return descend(optimizer, compute_loss, rates)


def fit(
    stage: Stage,
    label: str,
    model: nn.Module,
    compute_loss: Callable[[], Tensor],
    rates: list[float],
) -> list[float]:
    """Train `model` with `adamw`, a progress bar and a timeout, and return the losses."""
    paced_rates = stage.paced(label, rates, TRAINING_TIMEOUT_SECONDS)
    return adamw(model.parameters(), compute_loss, paced_rates)


def fit_windows(
    stage: Stage, label: str, model: WindowNet, examples: Examples, rates: list[float]
) -> list[float]:
    """Run `fit` on random batches of MLP_BATCH_SIZE `examples`, and return the losses."""
    return fit(stage, label, model, partial(batch_loss, model, examples, MLP_BATCH_SIZE), rates)

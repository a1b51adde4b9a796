"""Detecting a training run that diverged."""

import math
from collections.abc import Sequence
from statistics import fmean

from torch import Tensor

from autograder.common.errors import KitError
from autograder.play.stage import Stage

# A run has diverged if its final loss exceeds its first loss by this factor.
DIVERGENCE_FACTOR = 2


class DivergenceError(KitError):
    """Ends a play early. The runner still adds the run to the history."""

    def __init__(self, reason: str) -> None:
        super().__init__(
            f"Training diverged: {reason}. Updates that are too large overshoot further each time, "
            "even in correct code. Try a lower learning rate."
        )


def require_finite(*losses: float) -> None:
    """Raise DivergenceError if one of `losses` is nan or infinite."""
    if not all(map(math.isfinite, losses)):
        raise DivergenceError("the loss is no longer a finite number, so the run stops here")


def finite(loss: Tensor) -> Tensor:
    """Return `loss`, or raise DivergenceError if it is nan or infinite.

    In a training loop, this keeps nan weights from reaching the learner's code.
    """
    require_finite(loss.item())
    return loss


def require_descent(losses: Sequence[float]) -> None:
    """Raise DivergenceError if a loss is not finite, or the last tenth is far above the first loss.

    With tanh activations, a diverged loss can be in the thousands and never become nan.
    """
    require_finite(*losses)
    final_loss = fmean(losses[len(losses) * 9 // 10 :])
    if final_loss > DIVERGENCE_FACTOR * losses[0]:
        raise DivergenceError(f"the loss rose from {losses[0]:.3g} to {final_loss:.3g}")


def record_run(stage: Stage, losses: Sequence[float], dev_loss: float, steps: int = 0) -> None:
    """Score the run with `dev_loss`, or raise DivergenceError if it diverged.

    Pass `steps` if `losses` does not have one entry for each step.
    """
    require_descent(losses)
    require_finite(dev_loss)
    stage.knobs.settle(steps=steps or len(losses))
    stage.score(dev_loss)

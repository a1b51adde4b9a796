"""Choosing the amount of work in a play: step counts, learning rates and sample sizes."""

import time
from collections.abc import Callable

from autograder.play.corpus import Corpus
from autograder.play.stage import Stage

MAX_EPOCHS = 12
MIN_STEPS = 60
MIN_WORKLOAD_SIZE = 64
# Well above the resolution of the coarsest CPU clock, which is that of Windows.
MIN_MEASURABLE_SECONDS = 0.06


def affordable(run_workload: Callable[[int], object], max_size: int, seconds: float) -> int:
    """Estimate the size, up to `max_size`, for which `run_workload` takes `seconds` of CPU time."""
    size = MIN_WORKLOAD_SIZE
    while size < max_size:
        start_time = time.process_time()
        run_workload(size)
        elapsed = time.process_time() - start_time
        if elapsed >= MIN_MEASURABLE_SECONDS:
            return int(min(max_size, max(MIN_WORKLOAD_SIZE, size * seconds / elapsed)))
        size *= 4
    return max_size


def portion(sample_size: int, total: int) -> str:
    """Describe a sample, as in "all 500" or "a random 64 of the 500"."""
    if sample_size == total:
        return f"all {total:,}"
    return f"a random {sample_size:,} of the {total:,}"


def steps_for(stage: Stage, corpus: Corpus, requested_steps: int, steps_per_epoch: float) -> int:
    """Return `requested_steps`, reduced to suit the corpus, but not below MIN_STEPS.

    A model soon overfits a short list, and a large alphabet makes each step expensive.
    """
    alphabet_limit = requested_steps * min(1, 100 / corpus.size)
    epoch_limit = MAX_EPOCHS * steps_per_epoch
    return stage.scaled(int(max(MIN_STEPS, min(alphabet_limit, epoch_limit))))


def planned_steps(stage: Stage, corpus: Corpus, steps_per_epoch: float) -> int:
    """Return the `steps` that the learner set, or else the default as reduced by `steps_for`."""
    hyperparameters = stage.knobs
    if "steps" not in hyperparameters.turned:
        steps = steps_for(stage, corpus, hyperparameters.defaults["steps"], steps_per_epoch)
        hyperparameters.settle(steps=steps)
    return int(hyperparameters["steps"])


def falling(rate: float, steps: int) -> list[float]:
    """Return `steps` learning rates that decay linearly from `rate` towards 0."""
    return [rate * (1 - step / steps) for step in range(steps)]


def planned_rates(stage: Stage, corpus: Corpus, examples: int) -> list[float]:
    """Return the `falling` schedule for the hyperparameters `rate` and `steps`.

    `examples` is the size of the training set. An epoch is measured with the default batch size,
    so that setting `batch` does not also change the number of steps.
    """
    steps_per_epoch = examples / stage.knobs.defaults["batch"]
    return falling(stage.knobs["rate"], planned_steps(stage, corpus, steps_per_epoch))

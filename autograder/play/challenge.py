"""The ungraded challenge: evaluate the learner's model, and rank it among the baselines."""

import math
from numbers import Integral

from torch import Tensor, nn

from autograder.common.errors import KitError
from autograder.play.baselines import (
    LECTURE_MLP,
    ModelScore,
    list_baselines,
    show_ranking,
    train_baselines,
)
from autograder.play.corpus import Corpus
from autograder.play.functions import Functions, as_tensor
from autograder.play.models import LogitsFunction, mean_loss
from autograder.play.plan import CHALLENGE
from autograder.play.stage import Stage

MAX_BLOCK_SIZE = 256
ENTRY_INSTRUCTIONS = """\
To enter, define this function in unit 8's file or notebook, and play again:

    def challenge(train_words, stoi):
        ...  # train any model that you like on train_words
        return logits_fn, block_size

logits_fn takes (n, block_size) contexts and returns (n, V) logits."""


def run_validation_loss_challenge(stage: Stage, functions: Functions, corpus: Corpus) -> None:
    train, dev = corpus.split
    stage.heading("The challenge: beat the lecture's validation loss")
    stage.say(
        f"Every model is trained on {len(train):,} words and validated on {len(dev):,} others."
    )
    learner_scores = []
    if CHALLENGE in functions.namespace or CHALLENGE in functions.failures:
        stage.say("Running your challenge function...")
        # Its output is not suppressed, since a learner who tunes a model needs to see it.
        with functions.translate_exceptions():
            logits_fn, block_size = train_learner_model(functions, corpus)
            loss = evaluate_learner_model(logits_fn, block_size, corpus)
        learner_scores.append(ModelScore("your model", loss, is_learner_model=True))

    baselines = list_baselines(corpus)
    if not corpus.source.is_builtin:
        baselines += train_baselines(stage, corpus)
    show_ranking(stage, corpus, "ladder", baselines + learner_scores)
    if learner_scores:
        stage.say(describe_rank(learner_scores[0].loss, baselines))
    else:
        stage.verbatim(f"\n{ENTRY_INSTRUCTIONS}")


def train_learner_model(functions: Functions, corpus: Corpus) -> tuple[LogitsFunction, int]:
    """Call the learner's `challenge`, and return its validated (logits_fn, block_size)."""
    if CHALLENGE not in functions.namespace:
        raise functions.failures[CHALLENGE]
    match functions.namespace[CHALLENGE](list(corpus.split.train), dict(corpus.stoi)):
        case (logits_fn, Integral() as returned_size) if callable(logits_fn):
            block_size = int(returned_size)
        case _:
            raise KitError("challenge must return two values: logits_fn, and an int block_size.")
    if not 1 <= block_size <= MAX_BLOCK_SIZE:
        raise KitError(f"block_size must be from 1 to {MAX_BLOCK_SIZE}, and yours is {block_size}.")
    return logits_fn, block_size


def evaluate_learner_model(logits_fn: LogitsFunction, block_size: int, corpus: Corpus) -> float:
    """Return the validation loss. Raise KitError for a wrong shape or a loss that is not finite."""
    if isinstance(logits_fn, nn.Module):
        logits_fn.eval()

    def compute_validated_logits(contexts: Tensor) -> Tensor:
        logits = as_tensor(logits_fn(contexts))
        expected_shape = (len(contexts), corpus.size)
        if logits.shape != expected_shape:
            raise KitError(
                f"For contexts of shape {tuple(contexts.shape)}, logits_fn should return "
                f"{expected_shape}, and yours returned {tuple(logits.shape)}."
            )
        return logits

    loss = mean_loss(compute_validated_logits, corpus.windows(corpus.split.dev, block_size))
    if not math.isfinite(loss):
        raise KitError(
            f"Your model's validation loss is {loss}. Either training diverged (try a lower "
            "learning rate), or it gives probability 0 to a token that occurs (try smoothing)."
        )
    return loss


def describe_rank(loss: float, baselines: list[ModelScore]) -> str:
    """Compare `loss` with that of the lecture's MLP, and name the next baseline to beat."""
    losses_by_model = {baseline.model: baseline.loss for baseline in baselines}
    margin = losses_by_model[LECTURE_MLP] - loss
    verb = "beats" if margin > 0 else "trails"
    comparison = f"Your model {verb} the {LECTURE_MLP} by {abs(margin):.3f}"
    unbeaten = [baseline for baseline in baselines if baseline.loss <= loss]
    if not unbeaten:
        return f"{comparison}, and beats every baseline."
    target = max(unbeaten, key=lambda baseline: baseline.loss)
    return f"{comparison}. Next to beat: {target.model}, {target.loss:.3f}."

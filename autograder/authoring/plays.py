"""The public interface for a unit's play.py, which defines `play(stage, yours, corpus)`."""

from autograder.common.text import plural
from autograder.play.baselines import show_ladder
from autograder.play.corpus import SPLIT_SEED, Corpus, Examples, row_shares, seeded, some_rows
from autograder.play.divergence import finite, record_run, require_descent, require_finite
from autograder.play.fonts import label
from autograder.play.functions import Functions, as_number, as_numbers, as_tensor
from autograder.play.models import (
    SequenceNet,
    WindowNet,
    batch_loss,
    character_lstm,
    in_pieces,
    mean_loss,
    start_gently,
    surprises,
    words_loss,
)
from autograder.play.plotting import (
    BLUE,
    GREEN,
    GREY,
    LOSS_LABEL,
    ORANGE,
    commonest_ids,
    final_curve,
    learning_picture,
    log_scale,
    pair_table,
    panels,
    running_mean,
)
from autograder.play.sampling import draw_from_windows, draw_words, show_words
from autograder.play.schedules import (
    affordable,
    falling,
    planned_rates,
    planned_steps,
    portion,
    steps_for,
)
from autograder.play.stage import Stage
from autograder.play.training import adamw, descend, fit, fit_windows, random_few, same_draws
from autograder.play.word_list import MARKER, spread

__all__ = [
    "BLUE",
    "GREEN",
    "GREY",
    "LOSS_LABEL",
    "MARKER",
    "ORANGE",
    "SPLIT_SEED",
    "Corpus",
    "Examples",
    "Functions",
    "SequenceNet",
    "Stage",
    "WindowNet",
    "adamw",
    "affordable",
    "as_number",
    "as_numbers",
    "as_tensor",
    "batch_loss",
    "character_lstm",
    "commonest_ids",
    "descend",
    "draw_from_windows",
    "draw_words",
    "falling",
    "final_curve",
    "finite",
    "fit",
    "fit_windows",
    "in_pieces",
    "label",
    "learning_picture",
    "log_scale",
    "mean_loss",
    "pair_table",
    "panels",
    "planned_rates",
    "planned_steps",
    "plural",
    "portion",
    "random_few",
    "record_run",
    "require_descent",
    "require_finite",
    "row_shares",
    "running_mean",
    "same_draws",
    "seeded",
    "show_ladder",
    "show_words",
    "some_rows",
    "spread",
    "start_gently",
    "steps_for",
    "surprises",
    "words_loss",
]

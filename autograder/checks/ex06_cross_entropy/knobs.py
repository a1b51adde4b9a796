"""What a learner may set in the play of unit 6."""

from autograder.play.knobs import Knob

KNOBS = [
    Knob("peak", 10_000, 1, 10_000, "the largest logit to test"),
]

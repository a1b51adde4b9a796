"""What a learner may set in the play of unit 2."""

from autograder.play.knobs import Knob

KNOBS = [
    Knob("k", 1.0, 0.0, 1_000_000, "what smoothing adds to every count"),
]

"""What a learner may set in the play of unit 4."""

from autograder.play.knobs import Knob

KNOBS = [
    Knob("l2", 0.0, 0.0, 1000, "the strength of the L2 penalty"),
    Knob("rate", None, 0.000001, 100_000, "the learning rate"),
    Knob("steps", 150, 10, 200_000, "training steps"),
    Knob("pairs", None, 10, 400_000, "pairs to train on"),
]

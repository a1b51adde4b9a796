"""What a learner may set in the play of unit 8."""

from autograder.play.knobs import Knob, training_knobs, window_knobs

KNOBS = [
    *training_knobs(rate=0.1, steps=4000, batch=64, optimiser="SGD"),
    *window_knobs(width=100, context=3, embedding=10),
    Knob("decay", 0.1, 0.0, 1, "rate factor in the last quarter"),
]

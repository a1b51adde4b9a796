"""What a learner may set in the play of unit 7."""

from autograder.play.knobs import training_knobs, window_knobs

KNOBS = [
    *training_knobs(rate=0.5, steps=7000, batch=128, optimiser="SGD"),
    *window_knobs(width=100, context=3, embedding=10),
]

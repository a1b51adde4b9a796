"""The hyperparameters of the play of unit 13."""

from autograder.play.knobs import training_knobs, window_knobs

KNOBS = [
    *training_knobs(rate=0.8, steps=10_000, batch=128, optimiser="SGD"),
    *window_knobs(width=160, context=5, embedding=16),
]

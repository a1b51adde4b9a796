"""Hyperparameters of the play of unit 12."""

from autograder.play.knobs import Knob, training_knobs, window_knobs

KNOBS = [
    *training_knobs(rate=0.015, steps=1500, batch=128, optimiser="AdamW"),
    *window_knobs(width=128, context=8, embedding=12),
    Knob("layers", 2, 1, 10, "hidden layers"),
    Knob("gain", None, 0.01, 10, "initialization gain of the 5-layer networks"),
]

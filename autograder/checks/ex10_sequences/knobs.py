"""Hyperparameters of the play of unit 10."""

from autograder.play.knobs import Knob, training_knobs

KNOBS = [
    *training_knobs(rate=0.02, steps=1200, batch=64, optimiser="AdamW"),
    Knob("width", 96, 1, 512, "hidden size of the LSTM"),
    Knob("embedding", 32, 1, 128, "embedding dimension"),
]

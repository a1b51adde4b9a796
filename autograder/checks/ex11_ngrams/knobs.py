"""Hyperparameters of the play of unit 11."""

from autograder.play.knobs import Knob

KNOBS = [
    Knob("k", None, 0.000001, 10_000, "smoothing constant added to every count"),
    Knob("context", 3, 1, 4, "context length"),
    Knob("temperature", 1.0, 0.01, 100, "divisor of the logits"),
    Knob("top_k", None, 1, 500, "most likely tokens to keep"),
]

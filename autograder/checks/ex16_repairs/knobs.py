"""The hyperparameters of the play of unit 16."""

from autograder.play.knobs import Knob

KNOBS = [
    Knob("rate", 0.01, 0.000001, 1000, "AdamW's initial learning rate"),
    Knob("steps", 300, 10, 20_000, "optimizer steps for each network"),
    Knob("round_size", 2, 1, 32, "micro-batches per optimizer step"),
    Knob("max_norm", 1.0, 0.000001, 1000, "gradient clipping threshold"),
    Knob("k", 0.1, 0.000001, 10_000, "the count model's add-k smoothing"),
]

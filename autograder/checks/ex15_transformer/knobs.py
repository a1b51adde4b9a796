"""The hyperparameters of the play of unit 15."""

from autograder.play.knobs import Knob, training_knobs

KNOBS = [
    *training_knobs(rate=0.015, steps=1000, batch=64, optimiser="AdamW"),
    Knob("width", 32, 8, 256, "features at each position", only=range(8, 257, 8)),
    Knob("heads", 4, 1, 8, "attention heads per block", only=(1, 2, 4, 8)),
    Knob("layers", 2, 1, 8, "blocks"),
]

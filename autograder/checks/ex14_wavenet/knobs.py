"""The hyperparameters of the play of unit 14."""

from autograder.play.knobs import Knob

KNOBS = [
    Knob("width", 128, 1, 512, "output features of each level"),
    Knob("context", 8, 2, 32, "context length, in tokens", only=(2, 4, 8, 16, 32)),
    Knob("embedding", 24, 1, 128, "embedding size"),
    Knob("steps", 6000, 100, 200_000, "steps for your fit"),
]

"""What a learner may set in the play of unit 5."""

from autograder.play.knobs import Knob

KNOBS = [
    Knob("context", 3, 1, 8, "context length, in tokens"),
    Knob("embedding", 2, 1, 16, "embedding dimension"),
    Knob("width", 12, 1, 200, "hidden units"),
]

"""What a learner may set in the play of unit 9."""

from autograder.play.knobs import Knob, training_knobs

KNOBS = [
    *training_knobs(rate=0.02, steps=800, batch=64, optimiser="AdamW"),
    Knob("width", 64, 1, 512, "hidden units of the LSTM"),
    Knob("embedding", 32, 1, 128, "embedding dimension"),
    Knob("forget_bias", 3.0, -10.0, 10, "initial bias of the forget gate"),
]

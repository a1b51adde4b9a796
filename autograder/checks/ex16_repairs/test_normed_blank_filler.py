import torch
from torch import nn

from autograder.authoring import Mistake, hang, probe, show, task

from . import common

pytestmark = task("NormedBlankFiller")

MODES_DISAGREE = Mistake(
    "filler-modes-disagree",
    "The network has seen one batch many times, and still gives it different logits in evaluation "
    "mode than in training mode. So the function that you would use is not the one that you "
    "trained. Give both modes the same rows, and find the first value that differs.",
)
BATCH_IGNORED = Mistake(
    "filler-ignores-its-batch",
    "In training mode, a puzzle's logits are the same whatever else is in the batch. With "
    "BatchNorm they should depend on it. Change the other rows, and see which outputs change.",
)
LAYERS_DIFFER = Mistake(
    "filler-not-as-described",
    "The network no longer has the hidden layers that its docstring describes. Removing a layer "
    "can hide a symptom, which tells you where to look, but it is not a repair.",
)


def some_sizes(draw, depth):
    """vocab_size, width, emb_dim, hidden and depth."""
    return (
        draw.random.randint(8, 12),
        6,
        draw.random.randint(4, 5),
        draw.random.randint(30, 36),
        depth,
    )


@probe
def both_modes(Net, seed, puzzles, **sizes):
    """With random weights, the network gets one batch of 200 puzzles:
    100 times in training mode, and then in evaluation mode."""
    model = common.built(Net, sizes, seed)
    with torch.no_grad():
        for _ in range(100):
            in_training = model(puzzles)
        model.eval()
        return in_training, model(puzzles)


def test_the_two_modes_agree_on_a_familiar_batch(student, draw):
    for depth in (2, 3):
        sizes = some_sizes(draw, depth)
        puzzles = common.random_puzzles(draw, sizes[0], [3, 4, 5, 6] * 50, 6)
        call = common.probed(student, both_modes, sizes, draw.seed(), puzzles)
        trained, used = (common.sound_logits(call, each, puzzles) for each in call.value)
        row = (trained - used).abs().amax(1).argmax()
        detail = "\n".join(
            hang(f"row {row} in {mode:12}", show(logits[row], 50))
            for mode, logits in [("training", trained), ("evaluation", used)]
        )
        call.require(common.gap(trained, used) < 0.05, detail, MODES_DISAGREE)


def test_in_evaluation_other_puzzles_do_not_matter(student, draw):
    common.check_other_puzzles(student, draw, some_sizes(draw, 2), 6)


def test_in_training_they_do(student, draw):
    sizes = some_sizes(draw, 2)
    puzzles = common.random_puzzles(draw, sizes[0], [6, 5, 4, 3, 6], 6)
    call, (few, more) = common.logits_for(
        student, draw, sizes, [puzzles[:3], puzzles], training=True
    )
    detail = "two more rows made no difference to the first three"
    call.require(common.gap(few, more[:3]) > common.SAME, detail, BATCH_IGNORED)


def test_every_letter_and_their_order_matter(student, draw):
    common.check_letters(student, draw, some_sizes(draw, 2), 6)


def test_the_net_is_as_deep_and_wide_as_asked(student, draw):
    for hidden, depth in [(7, 1), (9, 4)]:
        sizes, puzzles = (5, 3, 2, hidden, depth), common.random_puzzles(draw, 5, [3, 2], 3)
        call = common.probed(
            student, common.layers_run, sizes, puzzles, nn.BatchNorm1d, "num_features"
        )
        detail = f"normalized layers: expected the widths {[hidden] * depth}, got {call.value}"
        call.require(call.value == [hidden] * depth, detail, LAYERS_DIFFER)


def test_every_parameter_can_learn(student, draw):
    common.check_gradients(student, draw, some_sizes(draw, 3), 6)

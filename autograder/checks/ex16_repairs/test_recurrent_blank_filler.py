from torch import nn

from autograder.authoring import Mistake, task

from . import common

pytestmark = task("RecurrentBlankFiller")

NOT_RECURRENT = Mistake(
    "filler-not-recurrent",
    "No recurrent layer of the required size reads the puzzles any more. Removing a layer can hide "
    "a symptom, which tells you where to look, but it is not a repair.",
)


def some_sizes(draw):
    """vocab_size, emb_dim and hidden."""
    return draw.random.randint(10, 13), draw.random.randint(7, 9), draw.random.randint(14, 18)


def test_other_puzzles_do_not_matter(student, draw):
    common.check_other_puzzles(student, draw, some_sizes(draw), 6)


def test_every_letter_and_their_order_matter(student, draw):
    common.check_letters(student, draw, some_sizes(draw), 6)


def test_the_width_of_the_rows_does_not_matter(student, draw):
    common.check_widths(student, draw, some_sizes(draw), 20)


def test_the_net_is_still_recurrent(student, draw):
    sizes, kinds = some_sizes(draw), (nn.RNNBase, nn.RNNCellBase)
    puzzles = common.random_puzzles(draw, sizes[0], [3, 2], 3)
    call = common.probed(student, common.layers_run, sizes, puzzles, kinds, "hidden_size")
    call.require(sizes[2] in call.value, f"no layer with hidden size {sizes[2]} ran", NOT_RECURRENT)


def test_every_parameter_can_learn(student, draw):
    common.check_gradients(student, draw, some_sizes(draw), 6)

import torch

from autograder.authoring import task

from . import common

pytestmark = task("AttentiveBlankFiller")


def some_sizes(draw):
    """vocab_size, max_width, dim and heads."""
    return draw.random.randint(13, 16), 9, 12, draw.random.randint(2, 3)


def test_the_width_of_the_rows_does_not_matter(student, draw):
    common.check_widths(student, draw, some_sizes(draw), 9)


def test_other_puzzles_do_not_matter(student, draw):
    common.check_other_puzzles(student, draw, some_sizes(draw), 6)


def test_every_letter_and_their_order_matter(student, draw):
    common.check_letters(student, draw, some_sizes(draw), 7)


def test_the_same_holds_for_larger_weights(student, draw):
    for _ in range(2):
        common.check_widths(student, draw, some_sizes(draw), 9, spread=1.0)


def test_the_blank_may_be_at_either_end_of_the_widest_row(student, draw):
    common.logits_for(student, draw, (5, 3, 8, 4), [torch.tensor([[5, 1, 2], [3, 4, 5]])])


def test_every_parameter_can_learn(student, draw):
    common.check_gradients(student, draw, some_sizes(draw), 6)

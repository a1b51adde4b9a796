from autograder.authoring import probe, seeded, task
from autograder.authoring.batches import expect_generator_decides, four_runs

from .common import (
    SCALE_SYMPTOMS,
    TELLING_SIZES,
    expect_leaves,
    expect_scaled_normal,
    expect_shape,
    note_leaves,
)

pytestmark = task("scaled_weights")


@probe
def draw_once(scaled_weights, fan_in, fan_out, gain, generator):
    weights = scaled_weights(fan_in, fan_out, gain, generator)
    note_leaves(scaled_weights, ["the result"], [weights])
    return weights


def drawn(student, fan_in, fan_out, gain, seed):
    call = student.probe(draw_once, fan_in, fan_out, gain, seeded(seed))
    weights = expect_shape(call, call.value, (fan_in, fan_out), "result")
    expect_leaves(call, ["the result"])
    return call, weights


def test_the_result_is_a_leaf_with_a_column_for_each_unit(student):
    drawn(student, 3, 2, 2.0, 1)


def test_sizes_of_one_keep_their_dimensions(student):
    drawn(student, 1, 1, 1.0, 1)


def test_the_spread_is_the_gain_over_the_root_of_the_fan_in(student, draw):
    expect_scaled_normal(*drawn(student, *TELLING_SIZES, 2.5, draw.seed()), 2.5, SCALE_SYMPTOMS)


def test_a_small_fan_in_and_a_small_gain_work(student, draw):
    fan_in, gain = draw.random.randint(2, 4), round(draw.random.uniform(0.2, 0.4), 2)
    expect_scaled_normal(*drawn(student, fan_in, 9000, gain, draw.seed()), gain)


def test_a_layer_may_have_fewer_units_than_inputs(student, draw):
    expect_scaled_normal(*drawn(student, draw.random.randint(900, 999), 20, 1, draw.seed()), 1)


@probe
def draw_again(scaled_weights, fan_in, fan_out, gain, seed):
    """Called twice with one generator, then with an equal one, then another."""
    return four_runs(scaled_weights, lambda rng: scaled_weights(fan_in, fan_out, gain, rng), seed)


def test_the_generator_decides_the_weights(student, draw):
    call = student.probe(draw_again, *draw.sizes(2, 4, 8), 1.5, draw.seed())
    expect_generator_decides(call, call.value)

from dataclasses import replace

from autograder.authoring import Mistake, batches, descent, mistake, task
from autograder.authoring.descent import DESCENT_ERRORS, Descent

from .common import five_parameters_assumed, leaves

pytestmark = task("train", changes=["params"], errors=[five_parameters_assumed, DESCENT_ERRORS])


def halving(step):
    """Always 0.25, so each step should halve every parameter."""
    return 0.25


STEP_AVERAGED = Mistake(
    "step-divided",
    "The updates have the right direction, but were divided by the batch size. The loss is a mean "
    "over the batch already, so its gradient needs no more averaging.",
)


def test_each_step_follows_its_own_gradient(student):
    params = leaves([8.0, -16.0], [24.0])
    call = batches.run_in_a_bowl(student, params, steps=4, lr_at=halving)
    run = Descent(params, [0.25] * 4, batches.bowl)
    descent.expect_descent(call, run, {STEP_AVERAGED: run.at_rate(0.25 / 3)})


def test_every_step_is_taken_even_at_a_loss_of_zero(student):
    call = batches.run_in_a_bowl(student, leaves([0.0]), steps=3, lr_at=halving)
    descent.expect_one_float_a_step(call, 3)


def steady(steps):
    return {"steps": steps, "lr_at": lambda step: 0.1}


def test_each_step_draws_a_fresh_batch_from_the_generator(student, draw):
    batches.check_fresh_batches(student, draw, steady, 2)


def test_the_first_and_last_rows_can_be_drawn(student, draw):
    batches.check_every_row(student, draw, steady)


def test_batches_stay_full_and_fresh_over_several_passes(student, draw):
    batches.check_several_passes(student, draw, steady)


SCHEDULE_SHIFTED = Mistake(
    "schedule-shifted",
    "Each update used the learning rate of the next step. Steps count from 0, so the first update "
    "uses that of step 0. Look at what you pass to lr_at.",
)


@mistake
def whole_data_loss(X, Y, run):
    """The list holds losses over all the data. Each element should be the loss of that step's
    batch, which you have already computed."""
    losses = [batches.network_loss(point, X.double(), Y.double()).item() for point in run.points]
    yield losses[:-1]
    yield losses[1:]


def test_each_step_has_its_own_rate_and_reports_its_own_batch(student, draw):
    case, steps = batches.network_case(draw), draw.random.randint(3, 5)
    schedule = {"steps": steps, "lr_at": lambda step: 0.15 * 0.7**step}
    call, loss_at = batches.run_on_a_network(student, case, draw.seed(), steps, schedule)
    rates = [schedule["lr_at"](step) for step in range(steps + 1)]
    run = Descent(call.arguments["params"], rates[:-1], loss_at)
    others = {
        SCHEDULE_SHIFTED: replace(run, rates=rates[1:]),
        descent.RATE_FROZEN: run.at_rate(rates[-1]),
    }
    descent.expect_one_float_a_step(call, steps)
    descent.expect_end(call, run, others)
    descent.expect_losses(call.given(run=run), run, whole_data_loss)

from dataclasses import replace

import torch

from autograder.authoring import Mistake, batches, close, descent, side_by_side, task
from autograder.authoring.descent import DESCENT_ERRORS, Descent

pytestmark = task("lr_sweep", changes=["params"], errors=DESCENT_ERRORS)

RATES_AS_EXPONENTS = Mistake(
    "rates-as-exponents",
    "Each step used 10 to the power of its rate. The list holds the rates themselves.",
)
RATES_OUT_OF_STEP = Mistake(
    "rates-out-of-step",
    "The updates used the given rates, but not each at its own step. Take them in the order in "
    "which they come: the first update uses the first rate.",
)
SWEEP_RESTARTS = Mistake(
    "sweep-restarts",
    "Updates were made, but every loss was measured at the initial weights. Each step should "
    "continue from the previous one. Check that you copy or restore only once, outside the loop, "
    "and that loss_fn is given the tensors that you update.",
)
PARAMS_REPLACED = Mistake(
    "params-replaced",
    "The caller's list now holds different tensor objects. Anything that refers to the originals, "
    "such as a model, does not see the new ones. Do not assign to the list's elements.",
)
NEARLY_RESTORED = Mistake(
    "sweep-nearly-restored",
    "The parameters were restored close to their old values, but not exactly. Undoing steps leaves "
    "rounding errors, and cannot recover from a sweep that diverges. Save the original values.",
)
WEIGHTS_KEPT = Mistake(
    "sweep-weights-kept",
    "The caller's parameters still hold the sweep's updates, and its last steps are too large on "
    "purpose. Work on copies, or write saved values back into the same tensors. A new list, "
    "`.detach()` and `.data` are not copies: they share the original's memory.",
)


def expect_sweep(call, rates, loss_at):
    run = Descent(call.arguments["params"], rates, loss_at)
    descent.expect_one_loss_a_step(call, len(rates))
    if not close(call.value, run.losses):
        others = {
            RATES_AS_EXPONENTS: replace(run, rates=[10**rate for rate in rates]),
            RATES_OUT_OF_STEP: replace(run, rates=sorted(rates)),
        }
        unmoved = descent.why_unmoved(call, if_written=SWEEP_RESTARTS)
        cause = descent.cause(lambda wrong: close(call.value, wrong.losses), run, unmoved, others)
        descent.expect_losses(call, run, {cause: True} if cause else None)
    call.require(not call.facts.get("replaced"), "params has other tensors", PARAMS_REPLACED)
    end = call.facts.get("end")
    if not close(end, run.start, rtol=0, atol=0):
        cause = NEARLY_RESTORED if close(end, run.start) else WEIGHTS_KEPT
        call.fail(f"params afterwards:\n{side_by_side(run.start, end)}", cause)
    descent.expect_tracking(call)


def test_each_step_goes_on_from_the_last_and_leaves_no_trace(student):
    params = [torch.tensor(value, requires_grad=True) for value in ([8.0, -16.0], [24.0])]
    rates = [0.25, 0.125, 2.0, 0.75]
    expect_sweep(batches.run_in_a_bowl(student, params, rates=rates), rates, batches.bowl)


def test_the_sweep_goes_on_when_the_loss_explodes(student):
    params, rates = [torch.tensor([1.0, -2.0], requires_grad=True)], [30.0, 35.0, 0.25, 0.125]
    expect_sweep(batches.run_in_a_bowl(student, params, rates=rates), rates, batches.bowl)


def test_the_sweep_goes_on_when_the_loss_overflows(student):
    params, rates = [torch.tensor([1.0, -2.0], requires_grad=True)], [1e20, 2e20, 3e20]
    descent.expect_one_loss_a_step(batches.run_in_a_bowl(student, params, rates=rates), len(rates))


def rising(steps):
    return {"rates": [0.01 * step for step in range(1, steps + 1)]}


def test_each_step_draws_a_fresh_batch_from_the_generator(student, draw):
    batches.check_fresh_batches(student, draw, rising, 3)


def test_the_first_and_last_rows_can_be_drawn(student, draw):
    batches.check_every_row(student, draw, rising, 1)


def test_batches_stay_full_and_fresh_over_several_passes(student, draw):
    batches.check_several_passes(student, draw, lambda steps: {"rates": [0.01] * steps})


def test_the_rates_may_be_a_tensor(student, draw):
    case, steps = batches.network_case(draw), draw.random.randint(4, 5)
    rates = draw.uniform(0.03, 0.15, steps)
    call, loss_at = batches.run_on_a_network(student, case, draw.seed(), steps, {"rates": rates})
    expect_sweep(call, rates.tolist(), loss_at)

from autograder.authoring import Mistake, close, descent, losses, mistake, probe, task
from autograder.authoring.descent import watched

from . import common
from .common import mean_square, random_case, small_case, table_loss


@mistake
def ids_overwritten(error, xs, W):
    """The name `xs` now holds one-hot rows where it held ids, so the next step tries to encode
    those rows again. Give the rows a different name. They are the same in every step, so they can
    be made once, before the loop."""
    now, rows = error.shapes.get("xs", ""), f"({len(xs)}, {len(W)}"
    needs_ids = "one_hot" in error.code or "indices" in error.message
    return now.startswith(f"{rows}, ") or (now.startswith(f"{rows})") and needs_ids)


ERRORS = [ids_overwritten, descent.DESCENT_ERRORS, common.LOSS_ERRORS]
pytestmark = task("train_bigram", changes=["W"], errors=ERRORS)


@mistake
def penalty_not_recorded(run, counts):
    """The weights move as they should, but the list contains the losses without their penalty.
    Record the full loss that you differentiate."""
    return [table_loss(W, counts).item() for (W,) in run.points[:-1]]


PAIRS_LEFT_OUT = Mistake(
    "pairs-left-out",
    "Training is right on a few pairs, but on many it does not follow the gradient of the full "
    "loss. Every step here uses all of the pairs. Look for a minibatch, or a slice of a fixed "
    "size.",
)


@probe
def fit(train_bigram, W, xs, ys, steps, lr, l2):
    return watched(train_bigram, W, xs, ys, steps, lr, l2)


def verify(student, W, xs, ys, counts, steps, lr, l2):
    def run(strength=l2, table=counts):
        def loss_at(params, step):
            return table_loss(params[0], table) + strength * mean_square(params[0])

        return descent.Descent([W], [lr] * steps, loss_at)

    call, right = student.probe(fit, W, xs, ys, steps, lr, l2), run()
    descent.expect_one_float_a_step(call, steps)
    # With no pull from the penalty, the first loss tells whether it was there at all.
    counted = close(call.value[:1], right.losses[:1])
    one_batch = (xs * len(W) + ys)[:32].bincount(minlength=W.numel()).view_as(W)
    others = {
        common.PENALTY_DETACHED if counted else common.PENALTY_MISSING: run(0),
        common.PENALTY_STRENGTH: run(0.01),
        common.PENALTY_SUMMED: run(l2 * W.numel()),
        losses.PAIR_REVERSED: run(table=counts.T),
        PAIRS_LEFT_OUT: run(table=one_batch),
    }
    descent.expect_end(call, right, others, what="W")
    descent.expect_losses(call.given(run=right, counts=counts), right, penalty_not_recorded)


def test_each_step_follows_its_own_gradient_downhill(student):
    verify(student, *small_case(), steps=3, lr=1.7, l2=0.3)


def test_no_steps_leave_the_weights_as_they_were(student):
    verify(student, *small_case(), steps=0, lr=1.7, l2=0.3)


def test_the_steps_go_on_when_the_loss_rises(student):
    verify(student, *small_case(), steps=3, lr=70.0, l2=0.3)


def test_every_step_uses_all_the_pairs(student, draw):
    size, steps = draw.sizes(2, 3, 6)
    lr = draw.random.uniform(2, 3)
    verify(student, *random_case(draw, 150, size), steps, lr, draw.random.uniform(0.2, 0.6))

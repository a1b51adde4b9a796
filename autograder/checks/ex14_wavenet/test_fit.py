"""Any recipe may pass. One run watches the rules of the loop, and another measures the result."""

import torch
import torch.nn.functional as F

from autograder.authoring import Mistake, batches, descent, losses, mistake, seeded, task

from .watching import first_batches, follow_the_gradients, learn_the_language, watch_the_loop


@mistake
def fit_assumes_a_wavenet(error):
    """The code accesses a submodule or a size by name, and this model has no such attribute. The
    task takes any module. Rely only on calling it, on its parameters and on its modes."""
    return error.message.startswith("'Model' object has no attribute") and any(
        f"'{name}'" in error.message
        for name in ("embedding", "levels", "head", "block_size", "vocab_size")
    )


pytestmark = task("fit", errors=fit_assumes_a_wavenet)

TOO_MANY_CALLS = Mistake(
    "fit-too-many-calls",
    "The model was called more often than `steps` allows. Recipes can be compared only on equal "
    "budgets. Take the length of your loop from the argument, count batches and not epochs, and "
    "remember that a call to evaluate the loss counts too.",
)
TOO_MANY_ROWS = Mistake(
    "fit-too-many-rows",
    "The model was given more rows in one call than the docstring allows. Check your batch size, "
    "and look for a call on all of the data, even one that only measures the loss.",
)
WRONG_MODE = Mistake(
    "fit-in-evaluation-mode",
    "The model was trained in evaluation mode. BatchNorm then neither uses the batch nor updates "
    "its running statistics, and dropout is off. A model may be in either mode, so before training "
    "set the mode with the method that also sets it on all submodules.",
)
LEFT_TRAINING = Mistake(
    "fit-leaves-training-mode",
    "The model was left in training mode. Its predictions would then depend on the rest of the "
    "batch, and BatchNorm would reject a single row. Set the mode after the last step, whatever "
    "the initial mode was.",
)
COPY_TRAINED = Mistake(
    "fit-trains-a-copy",
    "A copy of the model was trained, and the caller's model is unchanged. The task returns "
    "nothing, so it has to train the given module in place.",
)


def expect_rules_kept(call, steps):
    sizes = call.facts["sizes"]
    most = max(sizes, default=0)
    call.require(most <= 128, f"one call had {most} rows", TOO_MANY_ROWS)
    call.require(len(sizes) <= steps, f"the model was called {len(sizes)} times", TOO_MANY_CALLS)
    call.require(not call.facts["left_training"], "it ended in training mode", LEFT_TRAINING)


def numbered_rows(count):
    return torch.arange(count)[:, None].repeat(1, 3)


def why_unmoved(student, call):
    facts = call.facts
    if not facts["sizes"]:
        return None
    if not facts["modes"]:
        return descent.NO_BACKWARD
    if facts["copied"]:
        return COPY_TRAINED
    if facts["idle_step"]:
        return descent.CLEARED_TOO_SOON
    finding = student.probe(follow_the_gradients, *call.arguments.values()).value
    return (
        descent.REBOUND if descent.FINDINGS.get(finding) is descent.REBOUND else descent.NOT_UPDATED
    )


def test_the_loop_keeps_the_rules(student, draw):
    X, Y, steps = numbered_rows(300), draw.integers(0, 5, 300), draw.random.randint(100, 120)
    call = student.probe(watch_the_loop, X, Y, steps, seeded(draw.seed()))
    facts, moved = call.facts, [bool(param.any()) for param in call.value]
    expect_rules_kept(call, steps)
    if not any(moved):
        call.fail("no parameter was updated", why_unmoved(student, call))
    call.require(all(moved), "a parameter was never updated", descent.SOME_NOT_UPDATED)
    detail = (
        f"{facts['modes'].count(False)} of {len(facts['modes'])} batches were in evaluation mode"
    )
    call.require(all(facts["modes"]), detail, WRONG_MODE)
    detail = "a backward pass added to gradients that an update had used"
    call.require(not facts["uncleared"], detail, descent.NEVER_CLEARED)


def language():
    """How often each token follows each context. After a and b, b + 1 and a + 3 are likely."""
    a, b = torch.cartesian_prod(torch.arange(8), torch.arange(8)).T
    logits = 3.0 * F.one_hot((b + 1) % 8) + 2.0 * F.one_hot((a + 3) % 8)
    return (100 * logits.softmax(1)).round()


COUNTS = language()
ROWS = torch.cartesian_prod(*[torch.arange(8)] * 3).repeat_interleave(COUNTS.flatten().long(), 0)


def loss_of(logits):
    return F.cross_entropy(logits[8 * ROWS[:, 0] + ROWS[:, 1]].double(), ROWS[:, 2]).item()


# In these symptoms `contexts` has the different contexts in some of the batches, `sizes` the rows
# of every batch, and `travel` how far the weights went. Sound recipes go from about 0.2 to 5.


@mistake
def fit_stops_early(sizes, steps):
    """The model was called far less often than `steps` allows, and it had not finished learning.
    One pass over the data is not enough. Check what ends your loop."""
    return len(sizes) < steps / 2


@mistake
def fit_batches_tiny(sizes):
    """The batches have only a few rows, so their gradients and BatchNorm's statistics are mostly
    noise. The budget counts calls, not rows: use more of the rows that a call may have."""
    return max(sizes) < 16


@mistake(batches.BATCH_REUSED)
def batch_reused(contexts):
    return len(contexts[0]) > 8 and all(each == contexts[0] for each in contexts)


@mistake(batches.ROWS_OUT_OF_REACH)
def rows_out_of_reach(contexts):
    seen = len(set().union(*contexts))
    return seen <= 8 or (seen <= 48 and max(map(len, contexts)) > 4)


@mistake
def fit_batches_sorted(contexts):
    """Each batch held only a few different contexts. The rows are sorted, so consecutive rows are
    alike and are not a representative sample: each step undoes the last. Draw every row of a batch
    at random, or shuffle the rows first."""
    return max(map(len, contexts)) <= 4


@mistake
def fit_steps_too_large(travel):
    """The weights moved far more than they need to, and did not converge. Lower the learning rate,
    or decay it during the run. A rate that suits SGD is far too high for Adam, and a loss that is
    summed over the batch makes SGD's steps larger too."""
    return not travel < 10


@mistake
def fit_steps_too_small(travel):
    """The weights moved too little to converge within `steps`. Raise the learning rate: SGD needs a
    far higher one than Adam. If you have a schedule, print the rate at intervals, to check that it
    does not decay too soon."""
    return travel < 0.2


@mistake(losses.SOFTMAX_TWICE)
def softmax_twice(got):
    # That loss always rewards more confidence in the likeliest token, whose frequency is 0.65.
    return got.softmax(1).gather(1, COUNTS.argmax(1, keepdim=True)).mean() > 0.85


def why_nothing_was_learned(student):
    """A row's own logits have only its target to learn from, so that should end up on top."""
    X, Y = numbered_rows(300), torch.arange(300) % 5
    table, _ = student.probe(watch_the_loop, X, Y, 100, seeded(1)).value
    taught = table.any(1)
    if taught.sum() < 50 or not table.isfinite().all():
        return None
    if (table.argmin(1) == Y)[taught].all():
        return descent.ASCENT
    return batches.ROWS_UNPAIRED if (table.argmax(1) == Y)[taught].float().mean() < 0.5 else None


def test_a_small_model_learns_a_small_language(student, draw):
    best = loss_of(COUNTS.log())
    # The first weights are always the same, but a high, steady rate ends wherever its last few
    # batches threw it. So a near miss earns another try, and bad luck fails no sound recipe.
    for _ in range(3):
        call = student.probe(learn_the_language, ROWS[:, :2], ROWS[:, 2], 500, seeded(draw.seed()))
        expect_rules_kept(call, 500)
        loss = loss_of(call.value)
        if not best + 0.15 < loss < best + 0.25:
            break
    cause = call.given(**call.facts).diagnose(
        [fit_stops_early, fit_batches_tiny, batch_reused, rows_out_of_reach, fit_batches_sorted],
        [fit_steps_too_large, softmax_twice, fit_steps_too_small],
    )
    # A uniform prediction has a loss of 2.08.
    if not loss < 2:
        cause = why_nothing_was_learned(student) or cause
    detail = f"the loss is {loss:.3f}; the best is {best:.3f}, and {best + 0.15:.3f} passes"
    call.require(loss <= best + 0.15, detail, cause)


def test_the_generator_decides_the_batches(student, draw):
    call = student.probe(first_batches, numbered_rows(300), torch.arange(300) % 5, 100, draw.seed())
    batches.expect_generator_decides(call, call.value)

import torch
import torch.nn.functional as F
from torch import nn

from autograder.authoring import Mistake, close, descent, mistake, probe, show, task

pytestmark = task("lbfgs_step")


@probe
def step_along_a_path(lbfgs_step, inputs, targets, path, old_gradient):
    """model is linear. optimizer calls the closure three times, updating the weights between the
    calls, and returns the first loss as LBFGS does."""
    facts = lbfgs_step.facts
    facts.update(steps=0, forwards=0, backwards=0, evaluations=[])

    class Model(nn.Linear):
        def forward(self, x):
            facts["forwards"] += 1
            return super().forward(x)

    model = Model(*reversed(path[0].shape), bias=False)
    weight = model.weight
    weight.data.copy_(path[0])
    weight.grad = old_gradient
    weight.register_hook(lambda _: facts.update(backwards=facts["backwards"] + 1))

    def evaluate(closure):
        facts.update(forwards=0, backwards=0)
        try:
            with torch.enable_grad():
                loss = closure()
        except RuntimeError as error:
            # These two errors come from a graph that was built before the call.
            stale = "second time" in str(error) or "inplace operation" in str(error)
            if facts["forwards"] or not stale:
                raise
            loss = None
        gradient = None if weight.grad is None else weight.grad.clone()
        facts["evaluations"].append((loss, gradient, facts["forwards"], facts["backwards"]))
        return loss

    class Scripted(torch.optim.LBFGS):
        def step(self, closure=None):
            facts["steps"] += 1
            facts["closure"] = callable(closure)
            if facts["steps"] > 1 or not callable(closure):
                return torch.zeros(())
            first = evaluate(closure)
            for point in path[1:]:
                with torch.no_grad():
                    weight.copy_(point)
                evaluate(closure)
            return torch.zeros(()) if first is None else first

    optimizer = Scripted(model.parameters())
    optimizer.state[weight]["n_iter"] = 1
    result = lbfgs_step(optimizer, model, inputs, targets)
    facts["wiped"] = not optimizer.state[weight]
    facts["weight"] = weight
    return result


@mistake
def squared_errors_not_averaged(errors):
    """The squared errors were summed, but not divided by the number of elements. The mean is over
    all elements, in every dimension."""
    yield from (errors.square().sum() / count for count in (1, *errors.shape))


@mistake
def not_mean_squared_error(errors, expected):
    """The closure computes a different loss: with a square root, a factor of 1/2, absolute values
    or no square. The loss here is the mean of the squared differences."""
    yield from [expected**0.5, expected / 2, errors.abs().mean(), errors.mean()]


@mistake
def errors_broadcast(errors, targets):
    """Every prediction was compared with every target. A shape (n,) against (n, 1) broadcasts to
    (n, n). The two initially have the same shape, so look for a dimension that you dropped."""
    return ((errors + targets).T - targets).square().mean()


@mistake
def closure_keeps_gradients(expected, left_over):
    """The closure added its gradient to what was already in `.grad`. LBFGS calls it many times in
    one step, so clearing outside it is not enough. Each call has to clear the gradients first."""
    return None if left_over is None else expected + left_over


FORWARD_OUTSIDE = Mistake(
    "forward-outside-closure",
    "The closure did not run the model, so it uses a prediction computed before the weights were "
    "updated. LBFGS calls it with new weights each time. Check which of your lines are inside it.",
)
CLOSURE_RETURNS_NOTHING = Mistake(
    "closure-returns-nothing",
    "The closure returned None. LBFGS uses the value of the loss as well as its gradient, to "
    "decide when to stop. The inner function needs a `return` of its own.",
)


def verify_closure(call, when, point, left_over, loss, gradient, forwards, backwards):
    """One call of the closure, with the weights at `point`. Returns the expected loss."""
    inputs, targets = (call.arguments[name].double() for name in ("inputs", "targets"))
    weight = point.double().requires_grad_()
    errors = F.linear(inputs, weight) - targets
    mean = errors.square().mean()
    [slope] = torch.autograd.grad(mean, weight)
    call.given(errors=errors, left_over=left_over)
    call.require(forwards != 0, f"in {when}, the model did not run", FORWARD_OUTSIDE)
    call.require(loss is not None, f"{when} returned None", CLOSURE_RETURNS_NOTHING)
    other_losses = [squared_errors_not_averaged, not_mean_squared_error, errors_broadcast]
    call.expect(mean.item(), other_losses, got=loss, what=f"the closure's loss in {when}")
    call.require(backwards != 0, f"{when} of the closure left no gradient", descent.NO_BACKWARD)
    cleared = gradient is None or close(gradient, torch.zeros_like(slope))
    call.require(not cleared, f"{when} left no gradient", descent.CLEARED_TOO_SOON)
    what = f".grad in closure {when}"
    call.expect(slope, closure_keeps_gradients, got=gradient, what=what, atol=1e-4)
    return mean.item()


@mistake
def loss_after_step(last_loss):
    """The result is the loss after the weights were updated. The task asks for the loss before the
    step, which is the one from the closure's first call, not its last."""
    return last_loss


STEP_COUNT = Mistake(
    "not-one-optimizer-step",
    "The given optimizer's `step` must be called exactly once. It iterates internally and performs "
    "all the updates, so no other optimizer is needed, and the closure must not call it.",
)
NO_CLOSURE = Mistake(
    "no-closure",
    "`optimizer.step` was not given a function. LBFGS needs a new loss and gradient several times "
    "in one step, so it must be able to recompute them. Pass the closure itself, and not the "
    "result of calling it.",
)
WEIGHTS_MOVED = Mistake(
    "weights-moved-by-hand",
    "The weights were changed outside the optimizer. Its `step` performs all the updates, and "
    "stores them to estimate the curvature. Your code computes only the loss and its gradient.",
)
HISTORY_WIPED = Mistake(
    "optimizer-state-wiped",
    "The optimizer's state was cleared. That is where LBFGS keeps its estimate of the curvature "
    "from one step to the next. Only the gradients need clearing.",
)


def verify(student, inputs, targets, path, old_gradient=None):
    call = student.probe(step_along_a_path, inputs, targets, path, old_gradient)
    steps = call.facts.get("steps")
    call.require(close(steps, 1), f"optimizer.step ran {show(steps)} times", STEP_COUNT)
    call.require(call.facts.get("closure") is True, "", NO_CLOSURE)
    evaluations = call.of_type(list, call.facts.get("evaluations"), "the closure's calls")
    lengths = [isinstance(each, tuple) and len(each) for each in evaluations]
    call.require(lengths == [4] * len(path), "the optimizer's step did not finish")
    right, left_over = [], old_gradient
    for number, (point, seen) in enumerate(zip(path, evaluations, strict=True), 1):
        right.append(verify_closure(call, f"call {number}", point, left_over, *seen))
        left_over = seen[1]
    call.require(close(call.facts.get("weight"), path[-1]), "", WEIGHTS_MOVED)
    call.require(not call.facts.get("wiped"), "", HISTORY_WIPED)
    call.given(last_loss=right[-1]).expect(right[0], loss_after_step)


def test_the_closure_starts_afresh_at_the_current_weights(student):
    inputs, targets = torch.tensor([[1.0], [2.0], [4.0]]), torch.tensor([[2.0], [7.0], [9.0]])
    verify(student, inputs, targets, torch.tensor([[[0.5]], [[1.0]], [[2.0]]]))


def test_old_gradients_and_any_shapes_make_no_difference(student, draw):
    rows, width, outputs = draw.sizes(3, 3)
    inputs, targets = draw.normal(rows, width), draw.normal(rows, outputs)
    path = draw.normal(3, outputs, width)
    verify(student, inputs, targets, path, draw.normal(outputs, width))

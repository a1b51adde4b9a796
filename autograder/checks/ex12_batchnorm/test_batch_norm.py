"""Torch's BatchNorm gives the expected results. Altering its arguments simulates a mistake."""

import re

import torch
import torch.nn.functional as F

from autograder.authoring import Mistake, close, layers, mistake, one_of, probe, task

from .common import expect_only_parameters, expect_shape, frozen_norm, norm_symptoms, with_state

PER_POSITION = Mistake(
    "batchnorm-per-position",
    "The statistics of an input with more than two dimensions were not taken over all the leading "
    "ones together, so each position or sequence has its own. Those use fewer elements, and do not "
    "match the buffers' shape. A feature has one mean and one variance.",
)
BUFFER_RESHAPED = Mistake(
    "running-statistics-reshaped",
    "The batch's statistics kept the reduced dimensions, with size 1, so they do not have the "
    "shape of the buffers. A buffer has to keep its shape, or a saved model will not load into a "
    "new one. Look at the shapes that go into the update.",
)


@mistake(BUFFER_RESHAPED)
def kept_dimensions_do_not_fit(error):
    return re.search(r"shape \[(\d+)\] doesn't match .* shape \[(1, )+\1\]", error.message)


@mistake(PER_POSITION)
def positions_do_not_fit(call, error):
    x = call.arguments.get("x", torch.empty(0))
    clash = re.search(r"shape \[(\d+)\] doesn't match .* shape \[(\d+, )+\1\]", error.message)
    return x.dim() > 2 and clash


NORMS = ["batch_norm", "layer_norm", "group_norm", "instance_norm"]
BANNED = [*NORMS, *(f"native_{name}" for name in NORMS), "native_batch_norm_legit"]
ERRORS = [kept_dimensions_do_not_fit, positions_do_not_fit]
pytestmark = task("BatchNorm", gradients=True, without=BANNED, errors=ERRORS)

WRONG_START = Mistake(
    "batchnorm-wrong-start",
    "A parameter or a buffer has the wrong initial value. A new layer should neither scale nor "
    "shift the normalized values, and its running statistics start at mean 0 and variance 1. Check "
    "which of the four are initialized to 0, and which to 1.",
)
UNBIASED_NORMALISES = Mistake(
    "batchnorm-unbiased-variance",
    "The batch was normalized by its unbiased variance, so the result's variance is a little below "
    "1. Torch's `var` and `std` divide by n - 1 by default. Only the running variance uses that.",
)
WRONG_DIMENSION = Mistake(
    "batchnorm-wrong-dimension",
    "The statistics were taken across the features, of each row or of the whole batch. Each "
    "feature is normalized separately, over the rows. Check which dimensions you reduce.",
)
BUFFERS_IN_TRAINING = Mistake(
    "batchnorm-trains-on-running-statistics",
    "In training mode the batch was normalized by the running statistics. Those lag behind the "
    "weights and pass no gradient. Training uses the batch statistics, and only updates the "
    "running ones. Check which mode uses which.",
)
BATCH_IN_EVALUATION = Mistake(
    "batchnorm-evaluates-on-batch",
    "In evaluation mode the batch was normalized by its own statistics, so a row's result depends "
    "on the other rows, and a single row is normalized to 0. `eval()` only sets `self.training` to "
    "False: your `forward` has to read that flag.",
)
STATISTICS_DETACHED = Mistake(
    "batch-statistics-detached",
    "The values are correct, but the batch mean or variance is detached from the computation "
    "graph. Both depend on every row, so part of each row's gradient flows through them. Only the "
    "update of the buffers should run with tracking off.",
)
NEVER_MOVED = Mistake(
    "running-statistics-never-moved",
    "A running statistic is the same after a training batch as before it, so evaluation would "
    "always use the initial values. Check that both are updated, and that the new value is stored "
    "in the module and not in a local variable.",
)
MOMENTUM_REVERSED = Mistake(
    "batchnorm-momentum-reversed",
    "The weights of the old value and the batch value are swapped, so the running statistic "
    "follows the last batch and its noise. Here momentum is the weight of the new batch.",
)
MOMENTUM_IGNORED = Mistake(
    "batchnorm-momentum-ignored",
    "The update of the running statistic did not use the given momentum: it copied the batch "
    "value, or used a constant weight. Trace the argument from the constructor to the update.",
)
OLD_VALUE_MISWEIGHTED = Mistake(
    "running-average-misweighted",
    "The batch value has the correct weight in the running statistic, but the old value has weight "
    "1 or 0. The two weights of a moving average must sum to 1. Check what the old value is "
    "multiplied by.",
)
RUNNING_VAR_BIASED = Mistake(
    "running-variance-biased",
    "running_var was updated with the biased variance, which underestimates the variance of the "
    "data. The batch is normalized by that one, but the buffer takes the unbiased one.",
)
RUNNING_VAR_MISCOUNTED = Mistake(
    "running-variance-miscounted",
    "Bessel's correction used the size of dimension 0 as the count. With more than two dimensions, "
    "each feature's statistics use more elements than that. Count all the rows.",
)
RUNNING_STD = Mistake(
    "running-variance-holds-deviation",
    "running_var was updated with the standard deviation, and not the variance. Evaluation takes "
    "its square root, so it has to store the variance. Look at what goes into the update.",
)
BUFFER_TRACKS = Mistake(
    "running-statistics-track-gradients",
    "A running statistic tracks gradients after a training batch. It then retains the computation "
    "graph of every batch so far, and memory grows with each step. The update needs no gradient, "
    "and has to stay out of the graph.",
)
MOVED_IN_EVALUATION = Mistake(
    "running-statistics-move-in-evaluation",
    "A running statistic changed in evaluation mode, so evaluating the model alters it, and "
    "validation data leaks in. Check that the update happens in training mode alone.",
)
FOLLOWS_TRACKING = Mistake(
    "batchnorm-follows-tracking",
    "The layer is correct with gradient tracking on, but behaves differently with it off. Tracking "
    "and the mode are separate settings, and a network may run under `no_grad` in either mode. "
    "Only the mode determines which statistics to use, and whether the buffers are updated.",
)
BUFFERS = ("running_mean", "running_var")


class Case:
    """The student's layer, and the state that it should be in."""

    def __init__(self, student, dim, **settings):
        self.layer = student.new(dim, **settings)
        self.eps, self.momentum = settings.get("eps", 1e-5), settings.get("momentum", 0.1)
        self.gain, self.shift = torch.ones(dim), torch.zeros(dim)
        self.mean, self.var = torch.zeros(dim), torch.ones(dim)

    def set(self, gain, shift, mean, var):
        self.gain, self.shift = gain.clone().requires_grad_(), shift.clone().requires_grad_()
        self.mean, self.var = mean, var
        self.layer.set(weight=self.gain, bias=self.shift, running_mean=mean, running_var=var)
        return self

    def frozen(self, x, mean, var):
        rows = x.reshape(-1, len(mean))
        return frozen_norm(rows, mean, var, self.gain, self.shift, self.eps).view_as(x)

    def live(self, x, mean=None, var=None):
        """In training mode. It updates `mean` and `var`, if given."""
        rows, gain, shift = x.reshape(-1, x.shape[-1]), self.gain.double(), self.shift.double()
        return F.batch_norm(
            rows.double(), mean, var, gain, shift, True, self.momentum, self.eps
        ).view_as(x)

    def train_on(self, x):
        x = x.clone().requires_grad_()
        rows, moved = (
            x.detach().reshape(-1, x.shape[-1]),
            [self.mean.double().clone(), self.var.double().clone()],
        )
        right, (var, mean) = self.live(x, *moved), torch.var_mean(rows, 0, correction=0)

        def across_features(_got):
            for size in (x.shape[-1:], x.shape):
                count = size.numel()
                for factor in (1, (1 - 1 / count) ** 0.5):
                    yield torch.addcmul(
                        self.shift, F.layer_norm(x, size, eps=self.eps) * factor, self.gain
                    )

        def apart(_got):
            for dim in range(x.dim() - 1) if x.dim() > 2 else ():
                yield torch.stack([self.live(part) for part in x.unbind(dim)], dim)

        def partly_detached(_got=None):
            centre = x.reshape_as(rows).mean(0)
            slope = (centre - centre.detach()) * self.gain * (var + self.eps) ** -0.5
            fixed = self.frozen(x, mean, var)
            yield from (fixed, fixed - slope, right + slope)

        with_state(self.layer(x), weight=self.gain, bias=self.shift).expect(
            right,
            layers.squeezed(right),
            {
                UNBIASED_NORMALISES: self.frozen(x, mean, rows.var(0)),
                WRONG_DIMENSION: across_features,
                PER_POSITION: apart,
                BUFFERS_IN_TRAINING: one_of(
                    self.frozen(x, self.mean, self.var), self.frozen(x, *moved)
                ),
            },
            norm_symptoms(rows, mean, var, self.gain, self.shift, self.eps),
            gradient_symptoms={STATISTICS_DETACHED: partly_detached},
        )
        self.expect_moved("running_mean", self.mean, mean, moved[0], {})
        targets = {
            RUNNING_VAR_BIASED: [var],
            RUNNING_VAR_MISCOUNTED: [var / (1 - 1 / len(x))],
            RUNNING_STD: [var.sqrt(), rows.std(0)],
        }
        self.expect_moved("running_var", self.var, rows.var(0), moved[1], targets)
        self.mean, self.var = moved

    def expect_moved(self, name, old, new, right, wrong_targets):
        call, old, share = self.layer.buffer(name), old.float(), self.momentum
        symptoms = {
            BUFFER_RESHAPED: lambda got: got.dim() > 1 and got.numel() == len(old),
            NEVER_MOVED: old,
            MOMENTUM_REVERSED: new.lerp(old, share),
            MOMENTUM_IGNORED: one_of(new, old.lerp(new, 0.1), old.lerp(new, 0.001)),
            OLD_VALUE_MISWEIGHTED: one_of(old + share * new, share * new),
        }
        for cause, targets in wrong_targets.items():
            symptoms[cause] = one_of(*(old.lerp(target, share) for target in targets))
        with_state(call, **{"the old value": old}).expect(right, symptoms)
        call.require(not call.facts["requires_grad"], "it tracks gradients", BUFFER_TRACKS)

    def evaluate_on(self, x):
        x = x.clone().requires_grad_()
        call, right = self.layer(x), self.frozen(x, self.mean, self.var)
        with_state(
            call, weight=self.gain, bias=self.shift, running_mean=self.mean, running_var=self.var
        )
        rows = x.reshape(-1, x.shape[-1])
        # The update may come first, and spoil the result too.
        after = [self.layer.buffer(name) for name in BUFFERS]
        if len(rows) > 1 and close(call.value, self.live(x)):
            call.expect(right, {BATCH_IN_EVALUATION: True})
        for buffer, before in zip(after, (self.mean, self.var), strict=True):
            buffer.expect(before, {MOVED_IN_EVALUATION: True})
        symptoms = norm_symptoms(rows, self.mean, self.var, self.gain, self.shift, self.eps)
        call.expect(right, layers.squeezed(right), symptoms)


BATCH = torch.tensor([[1.0, -4, 10], [2, 0, 10], [4, 6, 13], [9, 2, 19]])
# Gain, shift, running mean and running variance.
STATE = torch.tensor([[2.0, -3, 0.5], [0.25, 1.5, -2], [1, -2, 7], [4, 2, 9]])


def random_case(student, draw, dim):
    eps, momentum = (round(draw.random.uniform(0.2, 0.4), 2) for _ in range(2))
    state = (
        draw.uniform(1.5, 3, dim),
        draw.uniform(-3, -1, dim),
        draw.normal(dim),
        draw.uniform(2, 4, dim),
    )
    return Case(student, dim, eps=eps, momentum=momentum).set(*state)


def test_a_new_layer_has_two_parameters_and_two_buffers(student):
    layer = student.new(3)
    calls = [*map(layer.parameter, ("weight", "bias")), *map(layer.buffer, BUFFERS)]
    for call, start in zip(calls, (1.0, 0.0, 0.0, 1.0), strict=True):
        expect_shape(call, call.value, (3,), call.task)
        call.expect(torch.full((3,), start), {WRONG_START: True})
    expect_only_parameters(layer, ["weight", "bias"])


def test_training_normalises_each_feature_and_moves_the_buffers(student):
    Case(student, 3).set(*STATE).train_on(BATCH)


def test_evaluation_uses_the_buffers_and_changes_nothing(student):
    case = Case(student, 3).set(*STATE)
    case.layer.eval()
    case.evaluate_on(BATCH)
    case.evaluate_on(BATCH[:1])


def test_eps_and_momentum_are_the_arguments_and_modes_can_alternate(student, draw):
    rows, dim = draw.sizes(2, 3, 7)
    case = random_case(student, draw, dim)
    case.train_on(2 * draw.normal(rows, dim) + 3)
    case.layer.eval()
    case.evaluate_on(draw.normal(rows, dim))
    case.layer.train()
    case.train_on(draw.normal(rows + 1, dim) - 2)


@probe
def without_tracking(layer, x):
    """The layer is called under torch.no_grad()."""
    with torch.no_grad():
        return {"result": layer(x), **dict(layer.named_buffers())}


def test_only_the_mode_decides_and_not_gradient_tracking(student):
    case = Case(student, 3).set(*STATE)
    mean, var = case.mean.double(), case.var.double()
    results = {"training": case.live(BATCH, mean, var), "evaluation": case.frozen(BATCH, mean, var)}
    for mode, result in results.items():
        call = case.layer.probe(without_tracking, BATCH)
        call.setup += f"\nIt is in {mode} mode."
        for name, right in [("result", result), ("running_mean", mean), ("running_var", var)]:
            call.expect(right.detach(), {FOLLOWS_TRACKING: True}, got=call.value[name], what=name)
        case.layer.eval()


def test_a_new_layer_copes_with_features_that_hardly_vary(student):
    Case(student, 3).train_on(torch.tensor([[0.004, 2, 1], [-0.002, 2, 5]]))


def test_all_leading_dimensions_count_as_rows(student, draw):
    a, b, dim = draw.sizes(3, 2, 6)
    case = random_case(student, draw, dim)
    case.train_on(2 * draw.normal(a, b, dim) + 1)
    case.train_on(2 * draw.normal(b, 2, a, dim) - 1)
    case.layer.eval()
    case.evaluate_on(draw.normal(1, b, dim))


def test_a_single_feature_keeps_its_dimension(student, draw):
    random_case(student, draw, 1).train_on(BATCH[:, :1])

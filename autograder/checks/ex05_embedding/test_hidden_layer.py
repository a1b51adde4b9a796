import torch
import torch.nn.functional as F
from torch import nn

from autograder.authoring import any_of, layers, mistake, task

from .common import has_fixed_size

pytestmark = task("hidden_layer", gradients=True, errors=[has_fixed_size])
# Torch's own layers say what is right. Each case lends them its weights, of whatever size.
with torch.random.fork_rng([]):
    ORACLE = nn.Sequential(nn.Linear(1, 1), nn.Tanh())
ACTIVATIONS = [torch.sigmoid, F.relu, F.hardtanh, torch.tan, torch.atan, F.gelu]


@mistake
def tanh_overflows(flat, got):
    """Small sums work, but a large one gives nan. A tanh that is built from exponentials overflows
    there, although the true value is just 1 or -1. Torch's own tanh is finite for large inputs."""
    return flat.max() > 100 and got.isnan().any()


@mistake
def bias_subtracted(b1, expected):
    """The bias was subtracted from the sums. An affine map adds it, so check the sign."""
    return (expected.atanh() - 2 * b1).tanh()


@mistake
def bias_as_column(b1, expected):
    """The bias was broadcast as a column, so each example got one number for all its units. There
    is one bias for each hidden unit, the same for every example. With its given shape, it already
    broadcasts as a row."""
    return (expected.atanh() - b1 + b1[:, None]).tanh()


@mistake
def bias_before_product(flat, W1, b1):
    """The bias was added to the input or to the weights, before the product. It belongs to the
    hidden units, so it is added to their sums. Check your parentheses."""
    yield (flat @ (W1 + b1)).tanh()
    yield ((flat + b1) @ W1).tanh()


@mistake
def product_turned_round(flat, W1, b1):
    """The weights were transposed, or are on the left of the input. Each row of `flat` is an
    example, and `W1` is (in, hidden), so their inner sizes already match. `F.linear` expects its
    weights transposed."""
    for left, right in [(flat, W1), (W1, flat.T), (W1.T, flat)]:
        yield F.linear(left, right, b1).tanh()


def verify(student, *arguments):
    call = student(*(each.requires_grad_() for each in arguments))
    flat, W1, b1 = (each.double() for each in arguments)
    right = torch.func.functional_call(ORACLE, {"0.weight": W1.T, "0.bias": b1}, flat)
    call.expect(
        right,
        tanh_overflows,
        {
            layers.TANH_MISSING: lambda _: right.atanh(),
            layers.OTHER_ACTIVATION: any_of(lambda: (each(right.atanh()) for each in ACTIVATIONS)),
            layers.BIAS_MISSING: lambda _: (flat @ W1).tanh(),
            layers.BIAS_AFTER_TANH: lambda _: (flat @ W1).tanh() + b1,
        },
        [bias_subtracted, bias_as_column, bias_before_product],
        {layers.TANH_BEFORE_PRODUCT: lambda _: flat.tanh() @ W1 + b1},
        product_turned_round,
        {layers.ELEMENTWISE_PRODUCT: lambda _: (flat * W1 + b1).tanh()},
    )


def test_the_sums_and_the_bias_go_through_tanh(student):
    # All sizes are equal, so that a mix-up gives values that show it, and no error.
    flat, W1 = torch.tensor([[1.0, 2], [-1, 0.5]]), torch.tensor([[0.5, -1], [0.25, 0.1]])
    verify(student, flat, W1, torch.tensor([0.2, -0.3]))


def test_any_sizes_work(student, draw):
    rows, inputs, hidden = draw.sizes(3)
    for count, width in [(rows, hidden), (1, hidden), (rows, 1)]:
        W1 = draw.normal(inputs, width) / 3
        verify(student, draw.normal(count, inputs), W1, draw.uniform(-1, 1, width))


def test_the_sums_may_be_large_or_zero(student):
    # One sum of the last row is exactly 0, where `sign` and `abs` have no slope.
    flat = torch.tensor([[800.0], [-800], [0.5], [-0.2]])
    verify(student, flat, torch.tensor([[1.0, -2]]), torch.tensor([0.2, -0.3]))

"""What the checks of several tasks of this unit share. Autograd gives them the right answers."""

from itertools import permutations

import torch

from autograder.authoring import Mistake, close, form, mistake, mistakes, probe

# Each of torch's backward kernels has "backward" in its name.
KERNELS = {
    name.partition("::")[2].partition(".")[0].strip("_")
    for name in torch._C._dispatch_get_all_op_names()
    if "backward" in name
}
# torch.func and torch.autograd.functional run one of these four.
AUTOGRAD = ["backward", "grad", "make_dual", "unpack_dual", *sorted(KERNELS)]

OUT_OF_ORDER = Mistake(
    "gradients-out-of-order",
    "All the gradients are right, but they are in the wrong order, so each would be applied to the "
    "wrong tensor. Compare your return statement with the docstring's Returns line.",
)


def by_autograd(layer, inputs, grad_out=1):
    """The gradient of each input, in float64."""
    leaves = [each.detach().double().requires_grad_() for each in inputs]
    return torch.autograd.grad((layer(*leaves) * grad_out).sum(), leaves)


@mistake
def gradient_shape_only_broadcasts(got, expected):
    """The values are right, but the gradient has a dimension of size 1 that its tensor lacks.
    Broadcasting often hides this, until an update fails or changes the tensor's shape. Look at
    which dimensions your sums keep."""
    return got.dim() > expected.dim() and close(got.squeeze(), expected.squeeze())


@mistake
def gradient_dimension_dropped(got, expected):
    """The values are right, but a dimension of size 1 is missing. A gradient has exactly its
    tensor's shape, or an update would broadcast it the wrong way. A sum drops its dimension unless
    you ask it to keep it, and `squeeze` drops them all."""
    return got.dim() < expected.dim() and close(got.squeeze(), expected.squeeze())


@mistake
def rows_averaged_again(expected, rows):
    """This gradient was divided by the number of rows once too often. A value that every row uses
    gets the sum of the rows' gradients. If the loss is a mean, that factor is applied once, at the
    loss, and every backpropagated gradient already includes it."""
    return expected / rows


@mistake
def rows_not_summed_back(got, expected, rows):
    """There is a gradient for each row, where the tensor has one value for all of them. It was
    broadcast over the rows, so it affects the loss through every one. Those paths add up."""
    return got.shape == (rows, *expected.shape) and close(got.sum(0), expected, atol=1e-4)


@mistake
def repeated_ids_lose_gradient(ids, vectors, expected):
    """An id that occurs several times got the gradient of only one of its uses, where all of them
    should add up. An assignment overwrites, and even an indexed `+=` writes to a repeated index
    only once. Look at how the vectors get into the table."""
    uses = list(zip(ids.flatten().tolist(), vectors.flatten(0, -2), strict=True))
    for kept in (dict(uses), dict(reversed(uses))):
        yield torch.stack([kept.get(row, unused) for row, unused in enumerate(0 * expected)])


def expect_gradient(call, got, expected, *symptoms, what="result", **tolerance):
    """Like `expect`, which alone would accept any single number as a tensor of shape ()."""
    shapes = [gradient_dimension_dropped, gradient_shape_only_broadcasts]
    call.of_type(torch.Tensor, got, what)
    call.expect(expected, shapes, *symptoms, got=got, what=what, **tolerance)
    if got.shape != expected.shape:
        detail = f"{what}: expected shape {tuple(expected.shape)}, got {tuple(got.shape)}"
        call.fail(detail, gradient_shape_only_broadcasts)


def expect_gradients(call, expected, symptoms, **tolerance):
    """Both are by name: `expected` in the result's order, `symptoms` in the order to check in."""
    got, right = call.of_type(tuple | list), list(expected.values())
    detail = f"expected {', '.join(expected)}; got {form(got)}"
    call.require(len(got) == len(right), detail, mistakes.WRONG_TYPE)
    if not close(got, right, **tolerance):
        is_shuffled = any(close(order, right, **tolerance) for order in permutations(got))
        call.require(not is_shuffled, f"expected the order {', '.join(expected)}", OUT_OF_ORDER)
    got = dict(zip(expected, got, strict=True))
    for name, own in symptoms.items():
        call.require(got[name] is not None, f"{name} is None", mistakes.WRONG_TYPE)
        call.given(name=name)
        expect_gradient(call, got[name], expected[name], own, what=name, **tolerance)


@probe
def with_autograd_off(task, *arguments):
    """The task is called under torch.inference_mode, in which autograd records nothing."""
    with torch.inference_mode():
        return task(*arguments)


@mistake
def needs_autograd(call, error):
    """The code works only while autograd is recording, so autograd must be doing some of its work.
    This unit bans autograd in every form, including `grad_fn`. Build the gradient from ordinary
    operations on the arguments."""
    signs = "NoneType", "does not have a grad_fn"
    return call.setup == with_autograd_off.__doc__ and any(sign in error.message for sign in signs)


def expect_no_autograd(student, *arguments):
    """Calling a result's `grad_fn` runs autograd with none of the banned names."""
    usual = student(*arguments).value
    student.probe(with_autograd_off, *arguments).expect(usual)

import torch

from autograder.authoring import close, mistake, task

from . import common


def right(grad, shape):
    return common.by_autograd(lambda small: small.expand_as(grad), [torch.zeros(shape)], grad)[0]


@mistake
def copies_averaged(grad, expected):
    """The copies' gradients were averaged. An element that is used many times affects the loss
    through each use, so more copies mean more effect. Recall how gradients combine across paths."""
    return expected * expected.numel() / grad.numel()


@mistake
def one_copy_kept(grad, shape):
    """Each element got the gradient of just one of its copies. The copies hold equal values, but
    each is a separate use and has its own gradient. All of them count."""
    sizes = (1,) * (grad.dim() - len(shape)) + shape
    return grad[tuple(map(slice, sizes))].reshape(shape)


@mistake
def summed_with_nothing_broadcast(got, grad, shape):
    """All elements were summed, although no remaining dimension needed it. Given an empty list of
    dimensions, `sum` reduces over all of them. Look at what happens when your list is empty."""
    is_one_kind_missing = grad.dim() == len(shape) or 1 not in shape
    return is_one_kind_missing and got.numel() == 1 and close(got.sum(), grad.sum())


@mistake
def missing_dimensions_not_summed(got, expected):
    """The result still has a dimension that the tensor itself lacks. Broadcasting adds those at the
    front, maybe several, and the tensor is repeated along every one."""
    return got.dim() > expected.dim() and close(right(got, expected.shape), expected)


@mistake
def stretched_dimensions_not_summed(got, expected):
    """A dimension in which the tensor has size 1 is still at full size. Broadcasting repeats a
    tensor along each of those, and not only along the dimensions that it lacks."""
    return got.dim() == expected.dim() and close(right(got, expected.shape), expected)


@mistake
def shapes_matched_from_left(grad, shape):
    """The wrong dimensions were summed, as if the tensor lacked the last ones. Shapes are aligned
    from the right, so the dimensions that broadcasting adds are the first ones."""
    return grad.flatten(len(shape)).sum(-1)


@mistake
def sums_do_not_fit_the_shape(call, error):
    """The reshape asks for the right shape, but the sums before it left too many elements or too
    few. Print the dimensions that you sum over. Shapes are aligned from the right, each sum that
    drops a dimension renumbers the later ones, and an empty list makes `sum` reduce over all
    dimensions."""
    # A probe's arguments have no names.
    shape = call.arguments.get("shape")
    return shape is not None and f"shape '{list(shape)}' is invalid" in error.message


@mistake(summed_with_nothing_broadcast)
def one_total_reshaped(call, error):
    given = call.arguments
    is_same_shape = "grad" in given and given["grad"].shape == given["shape"]
    return is_same_shape and error.message.endswith("is invalid for input of size 1")


BANNED = [*common.AUTOGRAD, "sum_to_size", "grad_sum_to_size"]
ERRORS = [common.needs_autograd, one_total_reshaped, sums_do_not_fit_the_shape]
pytestmark = task("unbroadcast", without=BANNED, errors=ERRORS)


def expect_sums(student, grad, shape):
    call = student(grad, shape)
    symptoms = [
        [copies_averaged, one_copy_kept, summed_with_nothing_broadcast, shapes_matched_from_left],
        [missing_dimensions_not_summed, stretched_dimensions_not_summed],
    ]
    common.expect_gradient(call, call.value, right(grad, shape), symptoms)


GRAD = torch.tensor([[1.0, 2.0, 4.0], [10.0, 30.0, 50.0]])


def test_a_row_gets_the_gradients_of_all_its_copies(student):
    expect_sums(student, GRAD, (3,))


def test_a_dimension_of_size_one_stays(student):
    expect_sums(student, GRAD, (2, 1))
    expect_sums(student, GRAD, (1, 3))


def test_a_tensor_that_was_not_repeated_keeps_its_gradient(student):
    expect_sums(student, GRAD, (2, 3))
    expect_sums(student, GRAD[:1], (3,))
    expect_sums(student, torch.tensor(2.5), ())


def test_a_single_number_gets_all_of_it(student):
    for shape in [(), (1,), (1, 1)]:
        expect_sums(student, GRAD, shape)


def test_several_dimensions_of_both_kinds(student, draw):
    a, b, c, d = draw.sizes(4, 2, 5)
    for shape in [(c, d), (1, c, 1), (b, 1, d), (a, 1, 1, d), (1,)]:
        expect_sums(student, draw.uniform(0.1, 1, a, b, c, d), shape)


def test_equal_sizes_line_up_from_the_right(student, draw):
    for shape in [(3,), (3, 1)]:
        expect_sums(student, draw.uniform(0.1, 1, 3, 3, 3), shape)


def test_autograd_plays_no_part(student):
    common.expect_no_autograd(student, GRAD, (3,))

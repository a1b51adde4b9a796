# %% [markdown]
# # Unit 13: Backpropagation by hand
#
# So far, one call to `backward` has computed every gradient for you. Here you compute them
# yourself, and then train the MLP with autograd disabled. Afterwards, you can trace a gradient that
# vanishes or explodes.
#
# Allow about two hours, and have paper ready. You need unit 7's MLP; unit 12 shows what BatchNorm
# is for, but its formula is given here. The unit builds on part 4 of Andrej Karpathy's makemore
# lectures. BatchNorm is that of Ioffe and Szegedy 2015.
#
# *Without autograd* means the same in every task: no `Tensor.backward` or `grad_fn`, nothing from
# `torch.autograd` or `torch.func` that differentiates, and none of torch's own backward kernels,
# such as `torch.ops.aten.tanh_backward`. All forward operations are allowed.

# %%
from collections.abc import Callable

import torch
import torch.nn.functional as F
from torch import Tensor

# %% [markdown]
# ## Numerical gradients
#
# A gradient has one element for each element of its tensor: the derivative of the loss with respect
# to that element, with all others fixed. So **a gradient has exactly the shape of its tensor**.
#
# You can estimate it with no calculus. Evaluate the loss `L` with one element `a` raised by a small
# step `h`, and again with it lowered by `h`. This gives the **central difference**:
# `dL/da ≈ (L(a + h) - L(a - h)) / 2h`.
#
# It takes two forward passes per element, which is far too slow for training. But it is hard to get
# wrong, so you can test the rest of this unit against it. That is a **gradient check**.


# %%
def numerical_gradient(f: Callable[[Tensor], Tensor], x: Tensor, h: float) -> Tensor:
    """Estimate the gradient of f at x by central differences, one element at a time.

    f: takes a float64 tensor of x's shape, and returns a new tensor that holds one number.
    x: float64, of any rank from 0, and does not require gradients. You may modify it, but must
    restore it to within 1e-12. If it is transposed, `view` may raise its error, but the result must
    never be silently wrong.
    h: the step to either side of an element. Use it as it is given, however small.
    Returns a tensor of x's shape. Without autograd or torch's backward kernels.

    >>> x = torch.tensor([1.0, 2.0], dtype=torch.float64)
    >>> numerical_gradient(lambda t: (t**3).sum(), x, 0.5).tolist()  # exact values: 3 and 12
    [3.25, 12.25]
    """
    # YOUR CODE HERE
    raise NotImplementedError()


# %% [markdown]
# Two errors are common here. Indexing a tensor returns a view, so an element that you "save" that
# way changes when the tensor does. And the two losses agree in their leading digits, which cancel
# in the subtraction. Float32 has about 7 significant digits, and float64 about 16.
#
# ## The chain rule
#
# **Backpropagation** visits the layers from last to first. Each layer receives `grad_out`, the
# gradient of the loss with respect to its output, and computes the gradients of its inputs. It
# needs to know nothing about the rest of the network. There are two rules:
#
# 1. **Along a path, derivatives multiply:** `dL/dx = dL/dy * dy/dx`. If `y` changes 3 times as fast
#    as `x`, and the loss 2 times as fast as `y`, then the loss changes 6 times as fast as `x`. This
#    is the **chain rule**.
# 2. **Across paths, they add.** A value that is used several times affects the loss through each
#    use.
#
# Broadcasting is the simplest case of the second rule. Add a `(3,)` bias to a `(32, 3)` batch, and
# each of its elements is used 32 times. Recall from unit 2 that shapes are aligned from the right,
# and that a tensor is repeated along dimensions that it lacks, and along those of size 1.


# %%
def unbroadcast(grad: Tensor, shape: tuple[int, ...]) -> Tensor:
    """Return the gradient of a tensor that was broadcast, from the gradient of the broadcast copy.

    grad: the copy's gradient, of any rank. Leave it unchanged.
    shape: the tensor's own shape, which broadcasts to grad's. It may be (), or the same as grad's.
    Returns a tensor of exactly that shape.
    Without autograd, torch's backward kernels or sum_to_size.

    >>> grad = torch.tensor([[1.0, 2.0, 3.0], [10.0, 20.0, 30.0]])
    >>> unbroadcast(grad, (3,)).tolist()
    [11.0, 22.0, 33.0]
    >>> unbroadcast(grad, (2, 1)).tolist()
    [[6.0], [60.0]]
    """
    # YOUR CODE HERE
    raise NotImplementedError()


# %% [markdown]
# If you collected the dimensions in a list, note a special case: given an empty list, `sum` reduces
# over all dimensions.
#
# ## A linear layer
#
# Write out one element of `out = x @ W + b`, for a layer with two inputs:
#
# ```
# out[i, j] = x[i, 0] * W[0, j] + x[i, 1] * W[1, j] + b[j]
# ```
#
# The derivative of a product with respect to one factor is the other factor. Now ask where each
# number is used: an element of `x` by every unit, and an element of `W` or `b` by every row. Apply
# the two rules, and you get sums of products, that is, matrix products.
#
# Shapes are a good guide here. If the three sizes all differ, there is only one way to multiply the
# right two matrices and get the right shape. So test with sizes that differ.


# %%
def linear_backward(x: Tensor, W: Tensor, grad_out: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """Backpropagate through x @ W + b.

    x: (n, fan_in). W: (fan_in, fan_out). grad_out: (n, fan_out), the gradient of the layer's
    output. Leave them unchanged.
    Returns (grad_x, grad_W, grad_b), shaped (n, fan_in), (fan_in, fan_out) and (fan_out,).
    Without autograd or torch's backward kernels.

    >>> x, W = torch.tensor([[1.0, 2.0]]), torch.tensor([[3.0], [4.0]])
    >>> [grad.tolist() for grad in linear_backward(x, W, torch.tensor([[10.0]]))]
    [[[30.0, 40.0]], [[10.0], [20.0]], [10.0]]
    """
    # YOUR CODE HERE
    raise NotImplementedError()


# %% [markdown]
# Nothing there is divided by the number of rows. If the loss is a mean, `grad_out` includes that
# factor.
#
# ## Through tanh
#
# Tanh is elementwise, so each element has a single path. For `y = tanh(x)`, the derivative is
# `dy/dx = 1 - y²`, and the forward pass has already computed `y`.
#
# That derivative is at most 1, and nearly 0 where the output nears -1 or 1. This is why the
# saturated units of unit 12 stop learning: hardly any gradient flows through them.


# %%
def tanh_backward(out: Tensor, grad_out: Tensor) -> Tensor:
    """Backpropagate through tanh.

    out: tanh's output, from -1 to 1, of any shape. grad_out: its gradient, of the same shape.
    Leave both unchanged.
    Returns the gradient of tanh's input, of that shape too.
    Without autograd or torch's backward kernels.

    >>> tanh_backward(torch.tensor([0.0, 0.5, 1.0]), torch.tensor([2.0, 2.0, 2.0])).tolist()
    [2.0, 1.5, 0.0]
    """
    # YOUR CODE HERE
    raise NotImplementedError()


# %% [markdown]
# ## Through an embedding lookup
#
# `C[X]` does no arithmetic. It copies rows of the table, so every local derivative is 1. Each
# vector of `grad_out` goes back to the row that it came from. The ids are integers, and have no
# gradient.


# %%
def embedding_backward(X: Tensor, grad_out: Tensor, vocab_size: int) -> Tensor:
    """Backpropagate through the lookup C[X], where C is (vocab_size, d).

    X: int64 ids below vocab_size, of any rank from 1. An id may occur any number of times.
    grad_out: the gradient of C[X], which has X's shape and then d. Leave both unchanged.
    Returns the (vocab_size, d) gradient of C. Without autograd or torch's backward kernels.

    >>> grad_out = torch.tensor([[[1.0, 2.0], [3.0, 4.0]]])
    >>> embedding_backward(torch.tensor([[2, 0]]), grad_out, 3).tolist()
    [[3.0, 4.0], [0.0, 0.0], [1.0, 2.0]]
    """
    # YOUR CODE HERE
    raise NotImplementedError()


# %% [markdown]
# As in unit 1, an indexed `+=` writes to a repeated id only once. Nearly every batch repeats the
# marker, so its row would lose most of its gradient, and the loss would still fall.
#
# ## Through BatchNorm
#
# This is the hard one, because the rows affect each other. In training, BatchNorm does this to each
# column of `x`, where both means are over the `n` rows:
#
# ```
# centred = x - mean(x)
# var     = mean(centred ** 2)
# scale   = (var + eps) ** -0.5
# normed  = centred * scale
# out     = gain * normed + shift
# ```
#
# Run those lines and keep the intermediate values. Then backpropagate through them, one step at a
# time. You need only three more facts. A mean has derivative `1/n` with respect to each input. A
# subtraction negates the gradient of what is subtracted. And the derivative of `v ** p` is
# `p * v ** (p - 1)`. Watch for variables that are used twice, or are broadcast.
#
# A quick test: adding a constant to a column changes no output, so each column of the gradient of
# `x` sums to 0.


# %%
def batchnorm_backward(
    x: Tensor, gain: Tensor, grad_out: Tensor, eps: float
) -> tuple[Tensor, Tensor, Tensor]:
    """Backpropagate through BatchNorm in training mode.

    The layer subtracts each column's mean and divides by sqrt(variance + eps), with the column's
    biased variance (the one that divides by n). Then it multiplies by gain and adds shift.
    No gradient depends on the value of shift, so it is not an argument.
    x: (n, dim), with n at least 2; a column may be constant. gain: (dim,), and may hold zeros.
    grad_out: (n, dim), the gradient of the layer's output. Leave them unchanged. eps is positive.
    Returns (grad_x, grad_gain, grad_shift), shaped (n, dim), (dim,) and (dim,).
    Without autograd or torch's backward kernels.

    >>> x, grad_out = torch.tensor([[0.0], [2.0]]), torch.tensor([[0.0], [8.0]])
    >>> [grad.tolist() for grad in batchnorm_backward(x, torch.tensor([2.0]), grad_out, 3.0)]
    [[[-3.0], [3.0]], [4.0], [8.0]]
    """
    # YOUR CODE HERE
    raise NotImplementedError()


# %% [markdown]
# It is tempting to treat the mean and the variance as constants. In evaluation mode they are, but
# in training they depend on `x`. If you compare with the lecture, note that its variance
# divides by `n - 1`, which puts another factor into its formula.
#
# ## The whole MLP
#
# Now chain the layers. Run the forward pass of unit 7's MLP, keep each intermediate value, and then
# follow the arrows in reverse.
#
# ```
# ids       embeddings     flat rows     sums       hidden     logits
# (n, b) -> (n, b, d)  ->  (n, b*d)  ->  (n, h) ->  (n, h) ->  (n, V)  ->  loss
# ```
#
# The backward pass starts with the gradient of the logits, from unit 6. For one row's loss, it is
# that row's probabilities, with 1 subtracted at the target. Flattening only changes the shape, so
# its backward step restores the shape.


# %%
def mlp_gradients(params: list[Tensor], X: Tensor, Y: Tensor) -> list[Tensor]:
    """Return the gradients of the MLP's cross-entropy, averaged over the rows.

    params: [C, W1, b1, W2, b2], shaped (V, d), (b*d, h), (h,), (h, V) and (V,). They do not require
    gradients. X: (n, b) int64 contexts. Y: (n,) int64 targets. Leave them all unchanged.
    Each context's rows of C are concatenated, position by position. The hidden layer is the
    tanh of their affine map by W1 and b1. The logits are the affine map of that by W2 and b2.
    They may be in the hundreds.
    Returns five gradients in the order of params, each of its parameter's shape.
    Without autograd or torch's backward kernels. Torch's softmax is allowed.

    >>> C, W1, b1 = torch.tensor([[0.0], [0.0]]), torch.tensor([[3.0]]), torch.zeros(1)
    >>> W2, b2 = torch.tensor([[4.0, 0.0]]), torch.zeros(2)
    >>> grads = mlp_gradients([C, W1, b1, W2, b2], torch.tensor([[1]]), torch.tensor([1]))
    >>> grads[0].tolist(), grads[2].tolist(), grads[4].tolist()  # of C, b1 and b2
    ([[0.0], [6.0]], [2.0], [0.5, -0.5])
    """
    # YOUR CODE HERE
    raise NotImplementedError()


# %% [markdown]
# ## See it run
#
# `makemore play 13` compares your gradients with numerical ones, and shows why `h` can be too small
# as well as too large. Then it trains the MLP with only your `mlp_gradients`, with autograd
# disabled, and compares it with the baselines.

# %% [markdown]
# ## Try it
#
# This example compares your gradient of `C` with a numerical one, and then trains the MLP on the
# names with no call to `backward`. The maximum difference between the two gradients should be under
# 1e-9. Expect a **validation loss** of about 2.37.
#
# Set `h` to 0.1, and then to 1e-12. The difference grows both times: first from the curvature of
# the loss (truncation error), and then from rounding error.
#
# Once the tasks pass, run the cell below in a notebook, or `python exercises/ex13_backprop.py` in a
# terminal.


# %%
def try_it() -> None:
    from autograder.data import batches, mlp_loss, mlp_params, train_and_dev, vocabulary, windows

    h, steps, rate = 1e-5, 2000, 0.2
    words = open("names.txt").read().splitlines()
    stoi, _ = vocabulary(words)
    train, dev = (windows(part, stoi, 3) for part in train_and_dev(words))
    torch.manual_seed(0)
    params = [p.detach().double() for p in mlp_params(len(stoi), 3, 10, 100)]
    [batch] = batches(train, 1, 32)
    measured = numerical_gradient(lambda C: mlp_loss([C, *params[1:]], *batch), params[0], h)
    print(f"max error: {(mlp_gradients(params, *batch)[0] - measured).abs().max():.0e}")
    for X, Y in batches(train, steps, 64):
        grads = mlp_gradients(params, X, Y)
        params = [p - rate * grad for p, grad in zip(params, grads, strict=True)]
    print(f"validation loss: {mlp_loss(params, *dev):.3f}")


if __name__ == "__main__":
    try_it()

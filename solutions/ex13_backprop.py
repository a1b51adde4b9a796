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


# %% points=2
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
    ### BEGIN SOLUTION
    slopes = []
    for entry in range(x.numel()):
        nudge = x.new_zeros(x.shape)
        nudge.view(-1)[entry] = h
        slopes.append((f(x + nudge) - f(x - nudge)) / (2 * h))
    return torch.stack(slopes).view(x.shape)
    ### END SOLUTION


# %% [markdown] tags=["hints"]
# 1. Try the example's first element on paper. At which two points is `f` evaluated, and how far
#    apart are they?
# 2. Index the elements as if `x` were flat, and one loop handles every rank. Each evaluation starts
#    from the original `x`, and `f` expects the original shape.
# 3. Read about `Tensor.numel`, `Tensor.clone` and `Tensor.view`. A write to a flat view also
#    changes the original tensor.

# %% [markdown] tags=["reasoning"]
# A perturbation that is 0 except at one element gives that element's derivative, and a flat view
# lets one loop reach every element at any rank. Adding it creates new tensors, so `x` never has to
# be restored. The perturbation is a new tensor, so it is contiguous even if `x` is not, and it is
# float64 like `x`. The two points are 2h apart, and evaluating on both sides cancels the error that
# the second derivative would cause.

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


# %% points=2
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
    ### BEGIN SOLUTION
    while grad.dim() > len(shape):
        grad = grad.sum(dim=0)
    for dim, size in enumerate(shape):
        if size == 1:
            grad = grad.sum(dim=dim, keepdim=True)
    return grad
    ### END SOLUTION


# %% [markdown] tags=["hints"]
# 1. Pick one element of the small tensor. Which elements of the copy came from it?
# 2. Handle the two kinds of repetition in turn. Once the ranks are equal, you can compare the
#    shapes size by size. One kind of dimension is removed, and the other is kept.
# 3. Read about `Tensor.dim`, and the `keepdim` argument of `Tensor.sum`.

# %% [markdown] tags=["reasoning"]
# An element that was repeated reaches the loss through every copy, and gradients add across paths,
# so the reverse of broadcasting is a sum. Missing dimensions were added on the left, so they are
# summed away from the left until the ranks agree. Dimensions of size 1 are in the original shape,
# so they are summed but kept. Going one dimension at a time avoids the empty list, which would sum
# everything.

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


# %% points=2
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
    ### BEGIN SOLUTION
    return grad_out @ W.T, x.T @ grad_out, grad_out.sum(dim=0)
    ### END SOLUTION


# %% [markdown] tags=["hints"]
# 1. Which elements of `out` does `W[0, 1]` appear in, and what multiplies it in each?
# 2. All three gradients are made from `grad_out`. That of `x` also needs `W`, and that of `W` needs
#    `x`. The bias was broadcast over the rows.
# 3. Read about `Tensor.T`. The size that a matrix product sums over is the one that disappears.

# %% [markdown] tags=["reasoning"]
# An element of `x` is used by every unit, so its gradient sums over fan_out: (n, fan_out) times
# (fan_out, fan_in). An element of `W` is used by every row, so its gradient sums over n:
# (fan_in, n) times (n, fan_out). The bias has derivative 1 in every row, which leaves a plain sum.
# Nothing is divided by n, because `grad_out` already includes any averaging in the loss.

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


# %% points=1
def tanh_backward(out: Tensor, grad_out: Tensor) -> Tensor:
    """Backpropagate through tanh.

    out: tanh's output, from -1 to 1, of any shape. grad_out: its gradient, of the same shape.
    Leave both unchanged.
    Returns the gradient of tanh's input, of that shape too.
    Without autograd or torch's backward kernels.

    >>> tanh_backward(torch.tensor([0.0, 0.5, 1.0]), torch.tensor([2.0, 2.0, 2.0])).tolist()
    [2.0, 1.5, 0.0]
    """
    ### BEGIN SOLUTION
    return (1 - out**2) * grad_out
    ### END SOLUTION


# %% [markdown] tags=["hints"]
# 1. Compute the three derivatives of the example, and compare them with its result.
# 2. `out` is already the output of tanh. Its derivative covers only the first step of the path, and
#    `grad_out` covers the rest.
# 3. Read about `torch.square`. In Python, `^` is not a power.

# %% [markdown] tags=["reasoning"]
# Each output depends on one input, so the chain rule is an elementwise product, with no sum and no
# matrix. The derivative of tanh can be written in terms of its own output, so the input is not
# needed, and applying tanh again would be wrong. Near -1 or 1 the derivative is nearly 0, which is
# how a saturated unit blocks the gradient.

# %% [markdown]
# ## Through an embedding lookup
#
# `C[X]` does no arithmetic. It copies rows of the table, so every local derivative is 1. Each
# vector of `grad_out` goes back to the row that it came from. The ids are integers, and have no
# gradient.


# %% points=2
def embedding_backward(X: Tensor, grad_out: Tensor, vocab_size: int) -> Tensor:
    """Backpropagate through the lookup C[X], where C is (vocab_size, d).

    X: int64 ids below vocab_size, of any rank from 1. An id may occur any number of times.
    grad_out: the gradient of C[X], which has X's shape and then d. Leave both unchanged.
    Returns the (vocab_size, d) gradient of C. Without autograd or torch's backward kernels.

    >>> grad_out = torch.tensor([[[1.0, 2.0], [3.0, 4.0]]])
    >>> embedding_backward(torch.tensor([[2, 0]]), grad_out, 3).tolist()
    [[3.0, 4.0], [0.0, 0.0], [1.0, 2.0]]
    """
    ### BEGIN SOLUTION
    vectors = grad_out.flatten(end_dim=-2)
    table = vectors.new_zeros(vocab_size, vectors.shape[1])
    return table.index_add(0, X.flatten(), vectors)
    ### END SOLUTION


# %% [markdown] tags=["hints"]
# 1. Start from a table of zeros. What should a row hold if its id occurs twice?
# 2. The layout of `X` does not matter. Flatten it to one list of ids, with one vector for each. A
#    loop over those is a fine first answer.
# 3. Read about `Tensor.index_add`. Or recall from unit 4 that a lookup is a linear layer on one-hot
#    rows.

# %% [markdown] tags=["reasoning"]
# A lookup copies rows, so each copy's gradient goes back unchanged to the row that it came from.
# The position of an id in `X` makes no difference, so ids and vectors are flattened alike, to (m,)
# and (m, d). `index_add` sums over repeats, which an indexed `+=` would drop. Rows that were never
# looked up keep their zeros.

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


# %% points=3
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
    ### BEGIN SOLUTION
    centred = x - x.mean(dim=0)
    scale = (centred.square().mean(dim=0) + eps) ** -0.5
    normed = centred * scale

    grad_normed = grad_out * gain
    grad_scale = (grad_normed * centred).sum(dim=0)
    grad_var = -0.5 * scale**3 * grad_scale
    # centred is used twice: in normed, and in the variance.
    grad_centred = grad_normed * scale + 2 * centred * grad_var / len(x)
    # So is x: directly, and through its mean.
    grad_x = grad_centred - grad_centred.mean(dim=0)
    return grad_x, (grad_out * normed).sum(dim=0), grad_out.sum(dim=0)
    ### END SOLUTION


# %% [markdown] tags=["hints"]
# 1. Start with the last line. It gives you the gradients of `shift`, `gain` and `normed`, and the
#    first two were broadcast over the rows.
# 2. Give every variable in the five lines a gradient of its own shape. `centred` feeds both
#    `normed` and `var`, and `x` feeds `centred` both directly and through its mean: each gets two
#    terms.
# 3. Test one step at a time with `numerical_gradient`, in float64. If you use `torch.var`, read
#    about its `correction` argument.

# %% [markdown] tags=["reasoning"]
# The forward pass is recomputed because the backward steps need its intermediate values. Whatever
# was broadcast over the rows, as the gain, the shift and the scale were, gets a gradient that is
# summed over the rows. `centred` reaches the output directly and through the variance, and `x`
# reaches `centred` directly and through the mean, so each gets two terms. Those second terms are
# what is lost by treating the statistics as constants. The final one subtracts each column's mean,
# which is why the columns of the result sum to 0.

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


# %% points=3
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
    ### BEGIN SOLUTION
    C, W1, b1, W2, b2 = params
    emb = C[X]
    flat = emb.flatten(start_dim=1)
    hidden = torch.tanh(flat @ W1 + b1)
    probs = (hidden @ W2 + b2).softmax(dim=1)

    grad_logits = (probs - F.one_hot(Y, len(b2))) / len(Y)
    grad_hidden, grad_W2, grad_b2 = linear_backward(hidden, W2, grad_logits)
    grad_sums = tanh_backward(hidden, grad_hidden)
    grad_flat, grad_W1, grad_b1 = linear_backward(flat, W1, grad_sums)
    grad_C = embedding_backward(X, grad_flat.reshape(emb.shape), len(C))
    return [grad_C, grad_W1, grad_b1, grad_W2, grad_b2]
    ### END SOLUTION


# %% [markdown] tags=["hints"]
# 1. You have written the backward step of every layer. The gradient of a layer's input is the
#    `grad_out` of the layer before it.
# 2. The loss is a mean over the rows: apply that factor once, at the logits. A linear layer's
#    backward step needs its input, and tanh's needs its output.
# 3. Read about `F.one_hot` and `Tensor.reshape`. Get `b2` right first, and work back towards `C`.

# %% [markdown] tags=["reasoning"]
# The forward pass keeps each value that a backward step will need: a linear layer's input, and
# tanh's output. The backward pass starts at the logits with unit 6's formula, which needs no log
# and is numerically stable for large logits. The mean's division happens there, once, and every
# later step inherits it. Each layer then passes its input's gradient to the layer before, and the
# reshape from (n, b*d) to (n, b, d) undoes the flattening.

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


# %% tags=["try-it"]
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

# %% [markdown]
# # Unit 4: One-hot inputs and a first network
#
# Counting does not scale: to use the previous ten characters, the table would need 27 to the power
# of 10 rows. A neural network does scale. Here you rebuild the bigram model as the smallest
# possible network, one weight matrix, and train it by gradient descent. You already know the loss
# that it should reach, so you can tell whether it works.
#
# Allow about an hour. The unit follows part 1 of Andrej Karpathy's makemore lectures.

# %%
import torch
import torch.nn.functional as F
from torch import Tensor

# %% [markdown]
# ## One-hot encoding
#
# A network multiplies and adds its inputs, but "d" (id 4) is not twice "b" (id 2). So we replace
# each id with a **one-hot** vector: all zeros, except for a 1 at the index equal to the id. This
# adds a last dimension, with one element for each class (here, each token).
#
# Be careful with the dtype: the weights are floating-point, and a matrix product raises an error if
# its other operand holds integers.


# %%
def one_hot(ids: Tensor, num_classes: int) -> Tensor:
    """Replace each id with a vector that is 1 at that index and 0 elsewhere.

    ids: int64, any shape, each below num_classes; some classes may not occur. Leave it unchanged.
    Returns a floating-point tensor of shape (*ids.shape, num_classes).
    Without F.one_hot (torch.nn.functional.one_hot).

    >>> one_hot(torch.tensor([2, 0]), 4)
    tensor([[0., 0., 1., 0.],
            [1., 0., 0., 0.]])
    """
    # YOUR CODE HERE
    raise NotImplementedError()


# %% [markdown]
# ## Gradients and autograd
#
# The **derivative** `dy/dw` is the rate at which a result `y` changes as a weight `w` increases.
# The **gradient** holds one derivative for each weight. Torch computes it with **autograd**. A
# tensor created with `requires_grad=True` *tracks gradients*: each result computed from it records
# its operation and inputs. These records form the **computation graph**. Calling `backward` on a
# scalar result traverses the graph in reverse, and stores the gradient in the tensor's `.grad`.
#
# ```python
# w = torch.tensor([3.0, -1.0], requires_grad=True)
# y = (w * w).sum()  # 10; the graph records the product and the sum
# y.backward()
# w.grad  # [6, -2], since the derivative of w * w is 2 * w
# (w * w).sum().backward()
# w.grad  # [12, -4]: the new gradient was added to the old one
# w.grad = None  # so clear it before the next
# with torch.no_grad():
#     w += 1  # [4, 0], and nothing is recorded
# ```
#
# - `w` is a **leaf**: you created it, and the graph starts there. `y` and `w * w` are not leaves,
#   and torch fills `.grad` only for leaves.
# - `backward` frees the graph. For another gradient, compute the result again.
# - Inside `torch.no_grad()` tracking is off. Torch lets you modify a leaf like `w` in place only
#   there.
# - The graph records only torch operations. Gradients do not flow through `.item()`, NumPy, or a
#   tensor rebuilt from Python numbers.
#
# ## A linear layer is a matrix product
#
# The weights `W` are `(V, K)`: a row for each input token and a column for each output. A **batch**
# of `n` examples, `(n, V)`, times `W` gives `(n, K)` unnormalized scores, called **logits**. In the
# bigram model `K` equals `V`, but do not rely on that. `W` is what we will train, so the graph has
# to lead from the logits back to it.


# %%
def logits_by_matmul(xs: Tensor, W: Tensor) -> Tensor:
    """Multiply the one-hot rows of the ids by the weights.

    xs: (n,) int64 ids below V. W: (V, K). Leave both unchanged.
    Returns an (n, K) tensor from which gradients reach W.
    Use a matrix product: @, matmul, mm, einsum or F.linear.

    >>> logits_by_matmul(torch.tensor([2, 0]), torch.tensor([[1.0, 2.0], [3.0, 4.0], [5.0, 6.0]]))
    tensor([[5., 6.],
            [1., 2.]])
    """
    # YOUR CODE HERE
    raise NotImplementedError()


# %% [markdown]
# ## The product is a lookup
#
# Look at that example again. The product multiplies one row of `W` by 1 and all the others by 0. So
# we can skip the arithmetic and index that row. The gradients are the same too: a row that is
# selected twice receives the sum of both gradients. An embedding layer (unit 5) is exactly this
# lookup.


# %%
def logits_by_lookup(xs: Tensor, W: Tensor) -> Tensor:
    """Return the same values and gradients as logits_by_matmul, with no matrix product.

    xs: (n,) int64 ids below V. W: (V, K). Leave both unchanged.
    Returns an (n, K) tensor from which gradients reach W.
    Without @, matmul, mm, einsum, F.linear or any other matrix product.

    >>> logits_by_lookup(torch.tensor([2, 0]), torch.tensor([[1.0, 2.0], [3.0, 4.0], [5.0, 6.0]]))
    tensor([[5., 6.],
            [1., 2.]])
    """
    # YOUR CODE HERE
    raise NotImplementedError()


# %% [markdown]
# ## From logits to probabilities
#
# Logits can be any numbers. Probabilities must be positive and sum to 1. **Softmax** converts
# logits `z` in two steps: exponentiate, which gives positive numbers like counts, then normalize as
# in unit 2. So `p_i = exp(z_i) / sum_j exp(z_j)`. Large logits overflow (see unit 6); here they are
# moderate. Stay in torch if you want to use your softmax in the loss below, which needs gradients.
#
# Normalize over the tokens of one example, never over the batch dimension.


# %%
def softmax(logits: Tensor) -> Tensor:
    """Turn logits into probabilities, in proportion to their exponentials.

    logits: one dimension or more, of moderate size (-20 to 20). Leave it unchanged.
    Returns a tensor of the same shape that sums to 1 over the last dimension.
    Without torch's softmax or log-softmax in any form: torch.softmax, torch.log_softmax, softmin,
    or their Tensor, F, nn and torch.special versions. torch.logsumexp is allowed.

    >>> softmax(torch.tensor([[0.0, 0.0], [0.0, 1.0]]))
    tensor([[0.5000, 0.5000],
            [0.2689, 0.7311]])
    """
    # YOUR CODE HERE
    raise NotImplementedError()


# %% [markdown]
# ## The count table is one such network
#
# Softmax turns logits into probabilities. We can also go the other way and find weights that give
# exactly the smoothed table of unit 2, with no training. The two models are equivalent.
#
# There are many right answers, because adding a constant to a row of logits does not change its
# softmax. But no finite weight gives a probability of 0, so this time `k` must be positive.


# %%
def weights_from_counts(counts: Tensor, k: float) -> Tensor:
    """Find weights whose row softmax is the add-k smoothed table.

    counts: (R, C), integers or floats, maybe with zeros. Leave it unchanged.
    k: positive, maybe fractional. The smoothed table adds k to every element, then divides each
    row by its total.
    Returns any floating-point tensor of the same shape whose softmax along each row is that table.

    >>> weights_from_counts(torch.tensor([[0, 2], [1, 1]]), 1).softmax(1)
    tensor([[0.2500, 0.7500],
            [0.5000, 0.5000]])
    """
    # YOUR CODE HERE
    raise NotImplementedError()


# %% [markdown]
# ## Loss and regularization
#
# The loss is unit 3's NLL, with the probabilities now coming from `W`. Keep it as a tensor, so that
# autograd can compute its gradient with respect to the weights.
#
# **Regularization** discourages a model from fitting its training data too closely. We add an
# **L2 penalty** to the loss, `l2 * mean(w^2)` over all weights `w`, which moves them towards 0.
# Weights of 0 give uniform probabilities, so the penalty smooths the network as `k` smoothed the
# counts.


# %%
def bigram_loss(W: Tensor, xs: Tensor, ys: Tensor, l2: float) -> Tensor:
    """Return the network's mean negative log-likelihood plus an L2 penalty.

    W: (V, V); row i holds the logits, of moderate size (-20 to 20), of what follows id i.
    xs, ys: (n,) int64 ids; ys[i] follows xs[i]. Leave the arguments unchanged.
    The penalty is l2 times the mean of the squares of all elements of W. Logs are natural.
    Returns a one-element tensor from which gradients reach W, through both terms.

    >>> loss = bigram_loss(torch.ones(2, 2), torch.tensor([0, 1]), torch.tensor([1, 0]), 0.1)
    >>> round(loss.item(), 3)  # log 2, plus 0.1
    0.793
    """
    # YOUR CODE HERE
    raise NotImplementedError()


# %% [markdown]
# ## Gradient descent
#
# Calling `backward` on the loss fills `W.grad`, the derivative of the loss with respect to each
# weight. **Gradient descent** repeatedly moves each weight in the opposite direction,
# `w <- w - lr * dloss/dw`, so the loss should decrease. The **learning rate** `lr` scales the step.
#
# Be careful about three things:
#
# - Torch adds each new gradient to the existing one. Clear it once in every step, and note that
#   `W.grad` is None until the first `backward`.
# - The update is not part of the model, so gradient tracking must be off while you make it.
# - Assigning a new tensor to the name `W` leaves the caller's tensor unchanged. Modify it in place.
#
# On the real names, 100 steps at learning rate 50 with `l2` of 0.01 reach about 2.49, penalty
# included.


# %%
def train_bigram(
    W: Tensor, xs: Tensor, ys: Tensor, steps: int, lr: float, l2: float
) -> list[float]:
    """Run gradient descent on bigram_loss, using all the pairs in every step.

    W: (V, V), a leaf that tracks gradients and whose .grad is None. Each step subtracts from it,
    in place, lr times that step's gradient. Its .grad may be kept or cleared afterwards.
    xs, ys, l2: as in bigram_loss. Leave xs and ys unchanged.
    Returns a list of Python floats, one for each step: the loss before that step's update.

    >>> W = torch.zeros(2, 2, requires_grad=True)
    >>> history = train_bigram(W, torch.tensor([0]), torch.tensor([1]), steps=1, lr=1.0, l2=0.0)
    >>> [round(value, 3) for value in history], W.tolist()
    ([0.693], [[-0.5, 0.5], [0.0, 0.0]])
    """
    # YOUR CODE HERE
    raise NotImplementedError()


# %% [markdown]
# ## See it run
#
# `makemore play 4` trains the network on the real names. Watch it converge to the table that you
# got by counting, and see the L2 penalty act as smoothing.

# %% [markdown]
# ## Try it
#
# This example trains your network on all the pairs, and compares it with weights computed directly
# from the counts. Expect a **last loss** of about 2.49, penalty included, and a
# **loss by counting** of 2.455.
#
# Set `lr` to 5, which converges too slowly, and to 500, where the last loss is higher than the
# first. Then raise `l2` to 1, and see how strong regularization increases the loss.
#
# Once the tasks pass, run the cell below in a notebook, or `python exercises/ex04_one_hot.py` in a
# terminal.


# %%
def try_it() -> None:
    from autograder.data import pair_counts, pairs

    steps, lr, l2 = 100, 50.0, 0.01
    words = open("names.txt").read().splitlines()
    xs, ys = pairs(words)
    counts = pair_counts(words)
    torch.manual_seed(2147483647)  # the lecture's seed
    W = torch.randn(counts.shape, requires_grad=True)
    losses = train_bigram(W, xs, ys, steps, lr, l2)
    print(f"first loss: {losses[0]:.3f}, last loss: {losses[-1]:.3f}")
    counted = bigram_loss(weights_from_counts(counts, 1), xs, ys, 0.0)
    print(f"loss by counting: {counted.item():.3f}")


if __name__ == "__main__":
    try_it()

# %% [markdown]
# # Unit 4: One-hot inputs and a first network
#
# Counting does not scale: to look back ten characters, the table would need 27 to the power of 10
# rows. A neural network does scale. Here you rebuild the bigram model as the smallest network
# there is, one matrix, and train it by gradient descent. You already know the loss that it should
# reach, so you can tell whether it works.
#
# Allow about an hour. The unit follows part 1 of Andrej Karpathy's makemore lectures.

# %%
import torch
import torch.nn.functional as F
from torch import Tensor

# %% [markdown]
# ## Ids are not amounts
#
# A network multiplies and adds its inputs, but "d" (id 4) is not twice "b" (id 2). So we replace
# each id with a *one-hot* vector: all zeros, but for a 1 at that id's position. This adds a last
# dimension, with one place for each class.
#
# The trap: the vectors will be multiplied by floating-point weights, and a matrix product refuses
# to mix those with integers.


# %% points=2
def one_hot(ids: Tensor, num_classes: int) -> Tensor:
    """Replace each id with a vector that is 1 at that position and 0 elsewhere.

    ids: int64, any shape, each below num_classes; some classes may not occur. Leave it unchanged.
    Returns a floating-point tensor of shape (*ids.shape, num_classes).
    Without F.one_hot (torch.nn.functional.one_hot).

    >>> one_hot(torch.tensor([2, 0]), 4)
    tensor([[0., 0., 1., 0.],
            [1., 0., 0., 0.]])
    """
    ### BEGIN SOLUTION
    return (ids.unsqueeze(-1) == torch.arange(num_classes)).float()
    ### END SOLUTION


# %% [markdown] tags=["hints"]
# 1. Place `j` of the vector answers a question: is this id equal to `j`?
# 2. Broadcasting can compare every id with every class at once, if the ids have a last dimension
#    of size 1. Or think: which well-known square matrix has one-hot rows?
# 3. Read about `torch.arange` and `torch.unsqueeze`, or about `torch.eye`.

# %% [markdown] tags=["reasoning"]
# Place j of a one-hot vector says whether the id equals j. With a last dimension of size 1, ids of
# shape (..., 1) broadcast against the (K,) class numbers to (..., K), whatever their rank. The
# width comes from the argument, since a batch may lack the highest id. The truth values become
# floats because a matrix product will not mix them with weights.

# %% [markdown]
# ## Torch keeps a record
#
# To improve a weight, we need its *gradient*: how fast a result rises when that weight rises. Torch
# works gradients out for you, with a system called *autograd*. Make a tensor with
# `requires_grad=True`, and it *tracks gradients*: each result that comes from it remembers which
# operation made it, and from what. This record is the *graph*. Calling `backward` on a result of
# one number goes back through the graph, and puts the gradient in the tensor's `.grad`.
#
# ```python
# w = torch.tensor([3.0, -1.0], requires_grad=True)
# y = (w * w).sum()  # 10, with a record of the product and the sum
# y.backward()
# w.grad  # [6, -2], since the slope of w * w is 2 * w
# (w * w).sum().backward()
# w.grad  # [12, -4]: the new gradient was added to the old one
# w.grad = None  # so clear it before the next
# with torch.no_grad():
#     w += 1  # [4, 0], and nothing is recorded
# ```
#
# - `w` is a *leaf*: you made it, and the graph starts there. `y` and `w * w` are not leaves, and
#   torch fills `.grad` only for leaves.
# - `backward` uses the graph up. For another gradient, work the result out again.
# - Inside `torch.no_grad()` tracking is off. Torch lets you change a leaf like `w` only there.
# - The record ends where you leave torch. Gradients do not pass through `.item()`, NumPy, or a
#   tensor rebuilt from Python numbers.
#
# ## A layer is a matrix product
#
# The weights `W` are `(V, K)`: a row for each input symbol and a column for each output. An
# `(n, V)` batch times a `(V, K)` matrix gives `(n, K)` scores, called *logits*. In the bigram
# model `K` equals `V`, but do not rely on that. `W` is what we will train, so the graph has to
# lead from the logits back to it.


# %% points=1
def logits_by_matmul(xs: Tensor, W: Tensor) -> Tensor:
    """Multiply the one-hot rows of the ids by the weights.

    xs: (n,) int64 ids below V. W: (V, K). Leave both unchanged.
    Returns an (n, K) tensor from which gradients reach W.
    Use a matrix product: @, matmul, mm, einsum or F.linear.

    >>> logits_by_matmul(torch.tensor([2, 0]), torch.tensor([[1.0, 2.0], [3.0, 4.0], [5.0, 6.0]]))
    tensor([[5., 6.],
            [1., 2.]])
    """
    ### BEGIN SOLUTION
    return one_hot(xs, len(W)) @ W
    ### END SOLUTION


# %% [markdown] tags=["hints"]
# 1. Write down the shapes. In a matrix product, the two inner sizes must agree.
# 2. The number of classes comes from the weights, since a batch may lack the highest id. The
#    batch goes on the left.
# 3. Read about `torch.matmul`, which is what `@` calls.

# %% [markdown] tags=["reasoning"]
# The one-hot batch is (n, V) and the weights are (V, K), so the product sums over the symbols and
# leaves (n, K). V is the number of rows of `W`; its number of columns is the same only when the
# matrix happens to be square. Every step stays in torch, so the record leads back to `W`.

# %% [markdown]
# ## The product was a lookup
#
# Look at that example again. The zeros wipe out every row of `W` but one, and the 1 copies that
# row. So we can skip the arithmetic and fetch the row. The gradients are the same too: a row that
# was fetched twice receives both contributions. This shortcut is all that an embedding layer is.


# %% points=1
def logits_by_lookup(xs: Tensor, W: Tensor) -> Tensor:
    """Give the same values and gradients as logits_by_matmul, with no matrix product.

    xs: (n,) int64 ids below V. W: (V, K). Leave both unchanged.
    Returns an (n, K) tensor from which gradients reach W.
    Without @, matmul, mm, einsum, F.linear or any other matrix product.

    >>> logits_by_lookup(torch.tensor([2, 0]), torch.tensor([[1.0, 2.0], [3.0, 4.0], [5.0, 6.0]]))
    tensor([[5., 6.],
            [1., 2.]])
    """
    ### BEGIN SOLUTION
    return W[xs]
    ### END SOLUTION


# %% [markdown] tags=["hints"]
# 1. How would you get the logits of a single id?
# 2. An index can be a whole tensor of ids, repeats included. No loop is needed.
# 3. Read about indexing with an integer tensor, or about `torch.index_select`.

# %% [markdown] tags=["reasoning"]
# A one-hot row multiplies one row of `W` by 1 and all the others by 0, so the product only ever
# copied a row. Indexing with (n,) ids makes the same (n, K) copy without the wasted arithmetic.
# Torch records indexing like any other operation, and a row that was fetched twice gets the sum of
# both gradients.

# %% [markdown]
# ## From logits to probabilities
#
# Logits can be any numbers. Probabilities must be positive and sum to 1. *Softmax* gets there in
# two moves: the exponential makes each score positive, like a count, and then you normalise as in
# unit 2. Large logits overflow, which is unit 6's problem; here they are moderate. Stay in torch
# if you want to use your softmax in the loss below, which needs gradients.
#
# The trap: normalise across the symbols of one example, never down the batch.


# %% points=2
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
    ### BEGIN SOLUTION
    counts = logits.exp()
    return counts / counts.sum(dim=-1, keepdim=True)
    ### END SOLUTION


# %% [markdown] tags=["hints"]
# 1. Make the scores positive first. What is left is unit 2's `normalize_along`.
# 2. Dimension 1 is the last one only in a matrix. Name the last dimension in a way that suits any
#    rank, and mind the shape of the totals.
# 3. Read about `torch.exp`, and `keepdim` in `torch.sum`.

# %% [markdown] tags=["reasoning"]
# The exponential makes every score positive and keeps their order, so the scores can be treated as
# counts. The rest is unit 2's normalising. Dimension -1 holds the symbols at any rank, and
# `keepdim` makes each total stretch over its own example and not down the batch.

# %% [markdown]
# ## The count table is one such network
#
# If softmax makes counts out of logits, then we can go the other way and find weights that give
# exactly the smoothed table of unit 2, with no training. The two models are one and the same.
#
# There are many right answers, because adding a constant to a row of logits leaves its softmax as
# it was. But no finite weight gives a probability of 0, so this time `k` must be positive.


# %% points=1
def weights_from_counts(counts: Tensor, k: float) -> Tensor:
    """Find weights whose row softmax is the add-k smoothed table.

    counts: (R, C), integers or floats, maybe with zeros. Leave it unchanged.
    k: positive, maybe fractional. The smoothed table adds k to every cell, then divides each row
    by its total.
    Returns any floating-point tensor of the same shape whose softmax along each row is that table.

    >>> weights_from_counts(torch.tensor([[0, 2], [1, 1]]), 1).softmax(1)
    tensor([[0.2500, 0.7500],
            [0.5000, 0.5000]])
    """
    ### BEGIN SOLUTION
    return (counts + k).log()
    ### END SOLUTION


# %% [markdown] tags=["hints"]
# 1. Softmax has two moves. Which of them does smoothing make as well?
# 2. The normalising is done for you. You only need the exponential of each weight to be the
#    smoothed count of its cell.
# 3. Read about `torch.log`.

# %% [markdown] tags=["reasoning"]
# Softmax exponentiates and then divides by the row's total, and smoothing ends with that same
# division. So it is enough for the exponentials to be the smoothed counts, and the log gives just
# that. k goes in before the log, or an empty cell would become minus infinity. Normalising first
# would only shift each row by a constant, which softmax ignores.

# %% [markdown]
# ## A loss with a gradient
#
# The loss is unit 3's NLL, with the probabilities now coming from `W`. Keep it as a tensor, so
# that torch can trace it back to the weights.
#
# We add an *L2 penalty*, which grows with the squares of the weights and so pulls them towards 0.
# Weights of 0 give uniform probabilities. The penalty therefore does for the network what `k` did
# for the counts: it smooths.


# %% points=2
def bigram_loss(W: Tensor, xs: Tensor, ys: Tensor, l2: float) -> Tensor:
    """Give the network's mean negative log-likelihood plus an L2 penalty.

    W: (V, V); row i holds the logits, of moderate size (-20 to 20), of what follows id i.
    xs, ys: (n,) int64 ids; ys[i] follows xs[i]. Leave the arguments unchanged.
    The penalty is l2 times the mean of the squares of all entries of W. Logs are natural.
    Returns a one-element tensor from which gradients reach W, through both terms.

    >>> loss = bigram_loss(torch.ones(2, 2), torch.tensor([0, 1]), torch.tensor([1, 0]), 0.1)
    >>> round(loss.item(), 3)  # log 2, plus 0.1
    0.793
    """
    ### BEGIN SOLUTION
    # One softmax for each row of W is far less work than one for each pair.
    nll = -softmax(W)[xs, ys].log().mean()
    return nll + l2 * (W**2).mean()
    ### END SOLUTION


# %% [markdown] tags=["hints"]
# 1. Get it right for `l2` of 0 first: logits, probabilities, then the NLL of unit 3.
# 2. Each pair needs just the probability of its own target. The penalty covers every weight, even
#    rows that no pair uses, and it is a mean rather than a sum.
# 3. Read about `torch.gather` or indexing with two tensors, and about `torch.square`.

# %% [markdown] tags=["reasoning"]
# All the pairs that start with one symbol share its row of probabilities, so V softmaxes do the
# work of n. Indexing that (V, V) table by both ids leaves the (n,) probabilities of what really
# came next. The penalty is taken over all of `W`, so it also pulls on rows that no pair uses.
# Nothing is turned into a Python number, since that would cut the loss off from the weights.

# %% [markdown]
# ## Gradient descent
#
# Calling `backward` on a loss fills `W.grad`, which says how fast the loss rises with each weight.
# Move every weight the other way, by its gradient times the *learning rate*, and the loss should
# fall. Then repeat.
#
# There are three traps:
#
# - Torch adds each new gradient to the one already there. Clear it once in every step, and mind
#   that `W.grad` is None until the first `backward`.
# - The update is no part of the model, so gradient tracking must be off while you make it.
# - Assigning a new tensor to the name `W` leaves the caller's tensor as it was. Change it in place.
#
# On the real names, 100 steps at rate 50 with `l2` of 0.01 reach about 2.49, penalty included.


# %% points=3
def train_bigram(
    W: Tensor, xs: Tensor, ys: Tensor, steps: int, lr: float, l2: float
) -> list[float]:
    """Run gradient descent on bigram_loss, using all the pairs in every step.

    W: (V, V), a leaf that tracks gradients and whose .grad is None. Each step moves it, in place,
    by lr times that step's gradient, downhill. Its .grad may be kept or cleared afterwards.
    xs, ys, l2: as in bigram_loss. Leave xs and ys unchanged.
    Returns a list of Python floats, one for each step: the loss before that step's update.

    >>> W = torch.zeros(2, 2, requires_grad=True)
    >>> history = train_bigram(W, torch.tensor([0]), torch.tensor([1]), steps=1, lr=1.0, l2=0.0)
    >>> [round(value, 3) for value in history], W.tolist()
    ([0.693], [[-0.5, 0.5], [0.0, 0.0]])
    """
    ### BEGIN SOLUTION
    losses = []
    for _ in range(steps):
        loss = bigram_loss(W, xs, ys, l2)
        losses.append(loss.item())
        W.grad = None
        loss.backward()
        assert W.grad is not None
        with torch.no_grad():
            W -= lr * W.grad
    return losses
    ### END SOLUTION


# %% [markdown] tags=["hints"]
# 1. Each step has five jobs: find the loss, note it, clear the old gradient, find the new one, and
#    update.
# 2. Do not clear between finding the gradient and using it. An augmented assignment changes a
#    tensor in place, and torch allows that on a leaf only while tracking is off.
# 3. Read about `Tensor.backward`, `torch.no_grad` and `Tensor.item`.

# %% [markdown] tags=["reasoning"]
# The loss is worked out anew in every step, because its record belongs to the weights as they were
# and `backward` uses it up. The old gradient is cleared first, or each step would follow the sum of
# all the gradients so far. The update is in place, so that the caller's tensor changes, and under
# `no_grad`, so that it is not recorded as part of the model. The history holds plain floats, which
# keep no record alive.

# %% [markdown]
# ## See it run
#
# `makemore play 4` trains the network on the real names. Watch it converge on the table that you
# got by counting, and see the L2 penalty act as smoothing.

# %% [markdown]
# ## Try it
#
# These lines train your network on all the pairs, and compare it with weights that come straight
# from the counts. Expect a **last loss** of about 2.49, penalty included, and a
# **loss by counting** of 2.455.
#
# Set `lr` to 5, which is too slow to get there, and to 500, which ends above where it began. Then
# raise `l2` to 1, and see what heavy smoothing costs.
#
# Once the tasks pass, run the cell below in a notebook, or `python exercises/ex04_one_hot.py` in a
# terminal.


# %% tags=["try-it"]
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

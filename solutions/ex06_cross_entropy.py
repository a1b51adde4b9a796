# %% [markdown]
# # Unit 6: Cross-entropy
#
# Softmax followed by the mean NLL is called **cross-entropy**. Unit 4's formula is correct, but it
# lacks **numerical stability**: floating-point limits can make its result wrong. In float32,
# `exp(89)` **overflows** to infinity and `exp(-104)` **underflows** to 0. One such value can turn
# every weight into `nan`. Here you write a version that is stable for logits of 10,000, and see why
# everyone calls `F.cross_entropy`.
#
# Allow about 45 minutes. The unit builds on part 2 of Andrej Karpathy's makemore lectures.

# %%
import torch
import torch.nn.functional as F
from torch import Tensor

# %% [markdown]
# ## Shift before you exponentiate
#
# Softmax's denominator is the sum of a row's exponentials. That sum may overflow, but its log, the
# **log-sum-exp**, is only a little above the row's largest logit.
#
# Subtracting `c` from every logit of a row `z` lowers its log-sum-exp by exactly `c`:
# `logsumexp(z) = c + logsumexp(z - c)`. If the largest logit is shifted to 0, no exponential
# exceeds 1 and one of them equals 1. The sum is neither infinite nor 0.
#
# Pitfall: one shift for the whole batch works for the highest row, but much lower rows underflow.


# %% points=3
def log_sum_exp(logits: Tensor) -> Tensor:
    """Return the natural log of the sum of each row's exponentials.

    logits: (n, K), anywhere from -10,000 to 10,000; rows may differ that much from each other.
    Leave it unchanged.
    Returns an (n,) tensor, finite, accurate to 0.002. Gradients flow to logits and stay finite.
    Without torch's logsumexp, logcumsumexp, softmax, softmin, log_softmax or cross_entropy, in
    their torch, Tensor, F, nn or torch.special versions.

    >>> result = log_sum_exp(torch.tensor([[0.0, 0.0], [1000.0, 1000.0]]))
    >>> [round(value, 2) for value in result.tolist()]
    [0.69, 1000.69]
    """
    ### BEGIN SOLUTION
    peak = logits.amax(dim=1)
    shifted = logits - peak.unsqueeze(1)
    return peak + shifted.exp().sum(dim=1).log()
    ### END SOLUTION


# %% [markdown] tags=["hints"]
# 1. Try the row 1000, 1000 on paper. What do you get after shifting, and what must you add back?
# 2. Each row has its own maximum. You need the maxima as a column to shift the rows, and with shape
#    `(n,)` to correct the result.
# 3. Read about `torch.amax` and its `keepdim` argument. Given a dimension, `torch.max` returns both
#    values and indices.

# %% [markdown] tags=["reasoning"]
# Subtracting a constant from a row divides its sum of exponentials by a known factor, so adding the
# constant back after the log gives the same result mathematically. With the row's maximum as that
# constant, the sum lies between 1 and K, where float32 is safe. Each row needs its own maximum, or
# a low row would underflow to all zeros. The maxima are (n, 1) to shift the (n, K) logits, and (n,)
# to correct the result.

# %% [markdown]
# ## Work in log space
#
# The loss needs log-probabilities. Pitfall: if you compute probabilities and then take their log, a
# tiny one has already underflowed to 0, so you get `-inf` instead of -200. Adding a small epsilon
# hides the infinity, but the number is still wrong.
#
# So never compute the probability. Softmax is a ratio, and `log(a / b) = log(a) - log(b)`.


# %% points=1
def log_softmax(logits: Tensor) -> Tensor:
    """Return the natural log of each row's softmax.

    logits: (n, K), anywhere from -10,000 to 10,000; rows may differ that much from each other.
    Leave it unchanged.
    Returns an (n, K) tensor, finite, accurate to 0.002. Gradients flow to logits and stay finite.
    Without torch's logsumexp, logcumsumexp, softmax, softmin, log_softmax or cross_entropy, in
    their torch, Tensor, F, nn or torch.special versions.

    >>> log_softmax(torch.tensor([[1000.0, 0.0]])).tolist()
    [[0.0, -1000.0]]
    """
    ### BEGIN SOLUTION
    return logits - log_sum_exp(logits).unsqueeze(1)
    ### END SOLUTION


# %% [markdown] tags=["hints"]
# 1. Write softmax as a fraction on paper, and take the log of its numerator and denominator.
# 2. The numerator is simple, and `log_sum_exp` gives the log of the denominator. That has shape
#    `(n,)`, so check how it broadcasts (unit 2).
# 3. Read about `torch.unsqueeze`.

# %% [markdown] tags=["reasoning"]
# The log of softmax's numerator is the logit itself, and the log of its denominator is the
# log-sum-exp. Subtracting them never computes a probability, so none can underflow to 0. The (n,)
# result has to become a column first. Otherwise it would broadcast as a row, and with n = K that
# raises no error.

# %% [markdown]
# ## The loss
#
# Each row has one **target**, the id of the token that really came next. The row's loss is
# `-log p(target)`, and the batch's loss is the mean over its rows.
#
# Pitfall: cross-entropy takes logits, here and in torch. Give it probabilities and softmax is
# applied twice. That runs, and even learns a little.


# %% points=2
def cross_entropy(logits: Tensor, targets: Tensor) -> Tensor:
    """Return the mean, over the rows, of minus the natural log of the target's softmax probability.

    logits: (n, K), anywhere from -10,000 to 10,000; rows may differ that much from each other.
    targets: (n,) int64 ids below K. Leave both unchanged.
    Returns a one-element tensor, finite, accurate to 0.002. Gradients flow to logits and stay
    finite.
    Without torch's logsumexp, logcumsumexp, softmax, softmin, log_softmax or cross_entropy, in
    their torch, Tensor, F, nn or torch.special versions. F.nll_loss is allowed.

    >>> cross_entropy(torch.tensor([[1000.0, 0.0], [1000.0, 0.0]]), torch.tensor([0, 1])).item()
    500.0
    """
    ### BEGIN SOLUTION
    rows = torch.arange(len(targets))
    return -log_softmax(logits)[rows, targets].mean()
    ### END SOLUTION


# %% [markdown] tags=["hints"]
# 1. `log_softmax` gives all the log-probabilities. You need `n` of them.
# 2. From row `i` you need the element in the column of target `i`. A bare colon for the rows would
#    select whole columns, `(n, n)`: pair each target with its row index.
# 3. Read about `torch.arange` as an index, or about `torch.gather`.

# %% [markdown] tags=["reasoning"]
# Pairing each row index with its target selects (n,) elements of the (n, K) log-probabilities. A
# colon instead of the row indices would give every row every target, (n, n), and the mean would
# hide that. The elements are already logs, so a target with a tiny probability has a large but
# finite loss.

# %% [markdown]
# ## The gradient
#
# The loss of one row `z` has two terms: `logsumexp(z) - z[target]`. On paper, differentiate each
# term with respect to one logit.
#
# Gradient descent lowers every logit in proportion to its probability, and raises the target's
# logit. The two terms cancel in total, so each row of the gradient sums to 0. A formula this short
# is another reason why torch treats cross-entropy as a single operation.
#
# Pitfall: the loss is a mean, so each of the `n` rows has weight `1/n`.


# %% points=3
def cross_entropy_grad(logits: Tensor, targets: Tensor) -> Tensor:
    """Return the gradient of cross_entropy(logits, targets) with respect to the logits.

    logits: (n, K), anywhere from -10,000 to 10,000; rows may differ that much from each other.
    targets: (n,) int64 ids below K. Leave both unchanged.
    Returns an (n, K) tensor, finite, accurate to 0.002.
    Without autograd: no Tensor.backward, and nothing from torch.autograd or torch.func. Torch's
    softmax is allowed.

    >>> cross_entropy_grad(torch.zeros(2, 2), torch.tensor([0, 1]))
    tensor([[-0.2500,  0.2500],
            [ 0.2500, -0.2500]])
    """
    ### BEGIN SOLUTION
    n, num_classes = logits.shape
    return (logits.softmax(dim=1) - F.one_hot(targets, num_classes)) / n
    ### END SOLUTION


# %% [markdown] tags=["hints"]
# 1. Start with a single row. By the chain rule, what is the derivative of the log of a sum of
#    exponentials?
# 2. The other term, the target's logit, has derivative 1 in one column and 0 in the rest. Last,
#    work out what averaging does to each row's gradient.
# 3. Read about `torch.softmax`, which is numerically stable, and `F.one_hot`.

# %% [markdown] tags=["reasoning"]
# A row's loss is its log-sum-exp minus the target's logit. The derivative of the first term with
# respect to each logit is that logit's probability, and that of the second is 1 at the target and 0
# elsewhere. So the gradient is the predicted distribution minus the one-hot target, and each row
# sums to 0. The loss is a mean of n rows, which is where the division comes from.

# %% [markdown]
# ## See it run
#
# `makemore play 6` makes the logits larger and larger, and shows where the naive softmax overflows
# while the shifted one stays finite.

# %% [markdown]
# ## Try it
#
# These lines take the bigram model's logits for every bigram in the names, and add 1000 to them
# all. Their exponentials overflow, yet expect your **loss** to be 2.455, the same as the smoothed
# table's. In the first row, the **gradient at the target** is -0.95, and the row sum is 0.
#
# Set `shift` to 0, and the loss stays as it was. Set `scale` to 100 instead: the model becomes
# overconfident, and the loss is huge but still finite.
#
# Once the tasks pass, run the cell below in a notebook, or `python exercises/ex06_cross_entropy.py`
# in a terminal.


# %% tags=["try-it"]
def try_it() -> None:
    from autograder.data import pair_logits

    shift, scale = 1000.0, 1.0
    words = open("names.txt").read().splitlines()
    logits, targets = pair_logits(words, k=1)
    logits = scale * logits + shift
    print(f"largest exponential: {logits.max().exp():.3g}")
    print(f"loss: {cross_entropy(logits, targets).item():.3f}")
    [grad] = cross_entropy_grad(logits[:1], targets[:1])
    print(f"gradient at the target: {grad[targets[0]]:.2f}, row sum: {grad.sum().abs():.2f}")


if __name__ == "__main__":
    try_it()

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


# %%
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
    # YOUR CODE HERE
    raise NotImplementedError()


# %% [markdown]
# ## Work in log space
#
# The loss needs log-probabilities. Pitfall: if you compute probabilities and then take their log, a
# tiny one has already underflowed to 0, so you get `-inf` instead of -200. Adding a small epsilon
# hides the infinity, but the number is still wrong.
#
# So never compute the probability. Softmax is a ratio, and `log(a / b) = log(a) - log(b)`.


# %%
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
    # YOUR CODE HERE
    raise NotImplementedError()


# %% [markdown]
# ## The loss
#
# Each row has one **target**, the id of the token that really came next. The row's loss is
# `-log p(target)`, and the batch's loss is the mean over its rows.
#
# Pitfall: cross-entropy takes logits, here and in torch. Give it probabilities and softmax is
# applied twice. That runs, and even learns a little.


# %%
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
    # YOUR CODE HERE
    raise NotImplementedError()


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


# %%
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
    # YOUR CODE HERE
    raise NotImplementedError()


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


# %%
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

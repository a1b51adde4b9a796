# %% [markdown]
# # Unit 7: The MLP
#
# This unit combines embeddings, a hidden layer, and an output layer that gives logits. This is a
# **multilayer perceptron**, or MLP. You will also write the loop that trains it, and that loop
# hardly changes from here to the largest language models.
#
# Allow about 75 minutes. The model is that of Bengio et al. 2003, as built in part 2 of Andrej
# Karpathy's makemore lectures. From here on, you may use `F.cross_entropy`.

# %%
from collections.abc import Callable

import torch
import torch.nn.functional as F
from torch import Tensor

Params = list[Tensor]
LossFn = Callable[[Params, Tensor, Tensor], Tensor]  # (params, X, Y) to a scalar loss
LogitsFn = Callable[[Tensor], Tensor]  # (n, b) contexts to (n, V) logits

# %% [markdown]
# ## Parameters and initialization
#
# The whole model is a list, `params`. With vocabulary size `V`, context length (block size) `b`,
# embedding dimension `d` and `h` hidden units, it holds:
#
# | Name | Shape      | Role            |
# |------|------------|-----------------|
# | `C`  | `(V, d)`   | embedding table |
# | `W1` | `(b*d, h)` | hidden weights  |
# | `b1` | `(h,)`     | hidden biases   |
# | `W2` | `(h, V)`   | output weights  |
# | `b2` | `(V,)`     | output biases   |
#
# Choosing their starting values is **initialization**. The values are random, so that the hidden
# units differ and can learn different things. We draw from the standard normal distribution, with
# mean 0 and standard deviation 1. That is simple rather than good: the untrained model is
# confidently wrong, and its loss is far above `log(V)`. Unit 12 scales the weights to fix this.
#
# Pitfall: torch fills `.grad` only for leaf tensors. The result of arithmetic on a tensor that
# already tracks gradients is not a leaf.


# %%
def init_params(
    vocab_size: int, block_size: int, emb_dim: int, hidden: int, generator: torch.Generator
) -> Params:
    """Initialize the MLP's parameters, drawing every element from the standard normal distribution.

    Returns the list [C, W1, b1, W2, b2], shaped (V, d), (b*d, h), (h,), (h, V) and (V,), where V is
    vocab_size, b block_size, d emb_dim and h hidden. Each is a floating-point leaf that tracks
    gradients; the biases are random too.
    Draw only from generator, advancing it: do not reseed it or touch global random state.

    >>> params = init_params(27, 3, 2, 100, torch.Generator())
    >>> [tuple(p.shape) for p in params]
    [(27, 2), (6, 100), (100,), (100, 27), (27,)]
    >>> all(p.is_leaf and p.requires_grad for p in params)
    True
    """
    # YOUR CODE HERE
    raise NotImplementedError()


# %% [markdown]
# ## Parameter count
#
# A model's size is its number of scalar parameters. With 27 tokens, context length 3, embedding
# dimension 2 and 100 hidden units, that is 3,481. A count table for the same three characters of
# context would have 531,441 elements.


# %%
def count_parameters(params: Params) -> int:
    """Count the elements of all the tensors.

    params: any list of tensors, of any shapes. Frozen ones, which track no gradients, count too.
    Leave them unchanged.
    Returns the total, as a number.

    >>> count_parameters([torch.zeros(2, 3), torch.zeros(4, requires_grad=True)])
    10
    """
    # YOUR CODE HERE
    raise NotImplementedError()


# %% [markdown]
# ## The forward pass
#
# Follow the shapes. You wrote the first three steps in unit 5.
#
# ```
# ids       embeddings     flattened     hidden      logits
# (n, b) -> (n, b, d)  ->  (n, b*d)  ->  (n, h)  ->  (n, V)
# ```
#
# Pitfall: the output layer has no tanh and no softmax. Logits limited to [-1, 1] could never give a
# confident prediction, and the loss applies the softmax itself.


# %%
def mlp_forward(params: Params, X: Tensor) -> Tensor:
    """Return the logits of the next token for each context.

    params: [C, W1, b1, W2, b2], shaped (V, d), (b*d, h), (h,), (h, V) and (V,).
    X: (n, b) int64 ids. Take all sizes from the arguments, and leave them unchanged.
    Each context's rows of C are concatenated in order of position. The hidden layer is the
    tanh of their affine map by W1 and b1. The logits are the affine map of that by W2 and b2.
    Returns an (n, V) tensor from which gradients reach all five parameters.

    >>> C, W1, b1 = torch.tensor([[0.0], [1.0]]), torch.tensor([[5.0], [1.0]]), torch.zeros(1)
    >>> W2, b2 = torch.tensor([[1.0, 2.0]]), torch.tensor([0.0, 1.0])
    >>> mlp_forward([C, W1, b1, W2, b2], torch.tensor([[0, 1]]))  # tanh(1) is 0.7616
    tensor([[0.7616, 2.5232]])
    """
    # YOUR CODE HERE
    raise NotImplementedError()


# %% [markdown]
# ## Minibatches
#
# The exact gradient takes a pass over all 229,804 examples. A few dozen random ones, a
# **minibatch**, give a noisy estimate of it at a tiny fraction of the cost. Many approximate steps
# reduce the loss faster than a few exact ones. This is **stochastic gradient descent**, or **SGD**.
#
# Pitfall: a context and its target must stay together. Draw them separately and the model learns
# only how common each letter is. The loss still falls.


# %%
def sample_batch(
    X: Tensor, Y: Tensor, batch_size: int, generator: torch.Generator
) -> tuple[Tensor, Tensor]:
    """Draw a random batch of examples.

    X, Y: n rows each, where row i of Y belongs to row i of X. Leave them unchanged.
    batch_size: at most n. All n rows are equally likely, with or without replacement.
    Draw only from generator, advancing it: do not reseed it or touch global random state.
    Returns tensors (Xb, Yb): batch_size rows of X and the matching rows of Y. Ids stay int64.

    >>> X = torch.tensor([[1, 1], [2, 2], [3, 3]])
    >>> Xb, Yb = sample_batch(X, torch.tensor([10, 20, 30]), 2, torch.Generator())
    >>> tuple(Xb.shape), torch.equal(Yb, 10 * Xb[:, 0])
    ((2, 2), True)
    """
    # YOUR CODE HERE
    raise NotImplementedError()


# %% [markdown]
# ## The SGD update
#
# This is unit 4's update, `θ ← θ - lr · ∂loss/∂θ`, for each tensor `θ` in a list. It is all that
# torch's own plain SGD does.
#
# Pitfall: assigning a new tensor to the loop variable changes nothing in the list, and raises no
# error. The model just never learns.


# %%
def sgd_step(params: Params, lr: float) -> None:
    """Update each parameter by subtracting lr times its gradient.

    params: any list of leaves that track gradients, each with its gradient in .grad.
    Update them in place: they stay the same tensor objects and still track gradients. Their .grad
    may be kept or cleared afterwards. Returns nothing.

    >>> weight = torch.tensor([1.0, 2.0], requires_grad=True)
    >>> weight.grad = torch.tensor([4.0, -2.0])
    >>> sgd_step([weight], 0.5)
    >>> weight.tolist()
    [-1.0, 3.0]
    """
    # YOUR CODE HERE
    raise NotImplementedError()


# %% [markdown]
# ## The training loop
#
# Every step draws a minibatch, computes its loss and gradients, and updates the parameters. The
# loop does not depend on the model: it takes a loss function, and a function that gives each step's
# learning rate.
#
# Test a new loop on a few examples first, because a correct model can almost memorize them. On the
# first five names, our loss falls from about 18 to about 0.26. It cannot reach 0: those names start
# with different letters, and all from the same empty context.
#
# Pitfall: gradients accumulate unless you clear them, for every parameter in every step.


# %%
def train(
    loss_fn: LossFn,
    params: Params,
    X: Tensor,
    Y: Tensor,
    steps: int,
    batch_size: int,
    lr_at: Callable[[int], float],
    generator: torch.Generator,
) -> list[float]:
    """Train the parameters by minibatch SGD.

    loss_fn: takes params, a batch of X and the matching batch of Y; gives a scalar loss.
    params: any list of leaves that track gradients and whose .grad is None. Update them in place;
    their .grad may be kept or cleared afterwards. Leave X and Y unchanged.
    Each step draws a fresh batch of batch_size matching rows, as sample_batch does, and makes one
    SGD update from that batch's gradient alone. Its learning rate is lr_at(step), from step 0.
    Draw only from generator, advancing it: do not reseed it or touch global random state.
    Returns a list of Python floats, one for each step: the batch's loss before its update.

    >>> def squared_error(params, Xb, Yb):
    ...     return ((Xb * params[0] - Yb) ** 2).mean()
    >>> w = torch.zeros(1, requires_grad=True)
    >>> ones = torch.ones(4)
    >>> train(squared_error, [w], ones, ones, 3, 2, lambda step: 0.25, torch.Generator())
    [1.0, 0.25, 0.0625]
    >>> w.tolist()
    [0.875]
    """
    # YOUR CODE HERE
    raise NotImplementedError()


# %% [markdown]
# ## Evaluation
#
# One batch's loss is too noisy to compare models by. For that you need the loss over a whole
# dataset. Process it in batches, to limit memory use, and turn gradient tracking off, since nothing
# will be learned.
#
# Pitfall: the last batch is usually smaller. An unweighted mean of the batch means gives its rows
# too much weight.


# %%
def evaluate(logits_fn: LogitsFn, X: Tensor, Y: Tensor, batch_size: int) -> float:
    """Return the exact mean cross-entropy of all the rows.

    logits_fn: takes m rows of X and gives their (m, V) logits. Give it at most batch_size rows in
    a call, with gradient tracking off. Afterwards tracking must be as it was, on or off.
    X: (n, b) contexts. Y: (n,) int64 targets. Leave both unchanged. n need not be a multiple of
    batch_size, and may be smaller.
    Returns a number (or a one-element tensor), in which every row has the same weight.

    >>> def undecided(contexts):
    ...     return torch.zeros(len(contexts), 4)
    >>> X, Y = torch.zeros(5, 3, dtype=torch.int64), torch.tensor([0, 1, 2, 3, 0])
    >>> round(float(evaluate(undecided, X, Y, 2)), 3)  # log 4
    1.386
    """
    # YOUR CODE HERE
    raise NotImplementedError()


# %% [markdown]
# ## See it run
#
# `makemore play 7` first overfits (memorizes) one batch. Then it trains on the real names, from the
# weights that your `init_params` draws, and shows the loss curve and some samples. Compare them
# with the bigram model's.

# %% [markdown]
# ## Try it
#
# These lines train your MLP on most of the names, and evaluate it on held-out ones, the validation
# set (see unit 8). Expect the number of **parameters** to be 3,197, and a **validation loss** of
# about 2.38, lower than the bigram table's. A right answer that draws its random numbers in another
# way gives a slightly different loss.
#
# Set `rate` to 0.05, and training ends while the loss is still high. Then put it back and raise
# `hidden` to 300. The initial loss is much higher, and in so short a run the larger model does
# worse. Unit 12 fixes the initialization.
#
# Once the tasks pass, run the cell below in a notebook, or `python exercises/ex07_mlp.py` in a
# terminal.


# %%
def try_it() -> None:
    from autograder.data import falling_rates, train_and_dev, vocabulary, windows

    block_size, emb_dim, hidden, steps, rate = 3, 10, 50, 3000, 0.5
    words = open("names.txt").read().splitlines()
    stoi, _ = vocabulary(words)
    (X, Y), dev = (windows(part, stoi, block_size) for part in train_and_dev(words))
    generator = torch.Generator().manual_seed(0)
    params = init_params(len(stoi), block_size, emb_dim, hidden, generator)

    def loss_fn(params: Params, Xb: Tensor, Yb: Tensor) -> Tensor:
        return F.cross_entropy(mlp_forward(params, Xb), Yb)

    rates = falling_rates(rate, steps)
    losses = train(loss_fn, params, X, Y, steps, 64, lambda step: rates[step], generator)
    print(f"parameters: {count_parameters(params):,}, initial loss: {losses[0]:.1f}")
    print(f"validation loss: {evaluate(lambda rows: mlp_forward(params, rows), *dev, 1000):.3f}")


if __name__ == "__main__":
    try_it()

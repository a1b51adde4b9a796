# %% [markdown]
# # Unit 14: A WaveNet, and your own training recipe
#
# The MLP concatenates its whole context and passes it through one layer. This model reads eight
# tokens and merges them gradually: neighbors into pairs, pairs into fours, fours into one.
#
# ```
# .   .   .   .   e   m   m   a      8 embeddings
#  \ /     \ /     \ /     \ /
#   o       o       o       o        level 1: each depends on 2 tokens
#    \_____/         \_____/
#       o               o            level 2: each depends on 4
#        \_____________/
#               o                    level 3: it depends on all 8, and predicts the next
# ```
#
# The tokens that a vector depends on are its **receptive field**, which doubles at each level. You
# will build the model from torch's layers, and then choose how to train it.
#
# Allow about 90 minutes, after unit 12. The tree comes from WaveNet (van den Oord et al. 2016), a
# model of audio, through part 5 of Andrej Karpathy's makemore lectures. The real one also has
# gates and residual connections, which we leave out. BatchNorm is from Ioffe and Szegedy 2015.

# %%
import math

import torch
import torch.nn.functional as F
from torch import Tensor, nn

# %% [markdown]
# ## Concatenating neighbors
#
# Tensors in this unit are `(B, T, C)`: `B` examples, each with `T` positions in *time*, each of
# those a vector of `C` features. Unit 5 concatenated all `T` vectors. Now concatenate only `n` at a
# time, so that the sequence gets shorter and its vectors longer. For `n = 2`:
#
# ```
# [a] [b] [c] [d]  ->  [a b] [c d]
# ```


# %%
def group_consecutive(x: Tensor, n: int) -> Tensor:
    """Concatenate each group of n consecutive vectors, in order.

    x: (B, T, C), and maybe not contiguous. Leave it unchanged. n: 1 or more.
    Returns a (B, T // n, n * C) tensor, from which gradients reach x. It has three dimensions even
    if some of them have size 1.
    Raises ValueError unless n divides T.

    >>> group_consecutive(torch.tensor([[[1, 2], [3, 4], [5, 6], [7, 8]]]), 2)
    tensor([[[1, 2, 3, 4],
             [5, 6, 7, 8]]])
    """
    # YOUR CODE HERE
    raise NotImplementedError()


# %% [markdown]
# ## One level of the tree
#
# A level concatenates pairs, and passes each pair through a linear layer, BatchNorm and tanh. You
# wrote those layers in unit 12, so from here on use torch's.
#
# `nn.Linear` works on the last dimension and treats all the others as a batch. So every pair goes
# through the same weights, and what the level learns about "mm" at one position applies at all
# four. This is **weight sharing**. The layer needs no bias: BatchNorm subtracts the mean, which
# would cancel it.
#
# Unit 5's `view` needs a contiguous tensor, and swapping two dimensions with `transpose` gives one
# that is not. Print the shapes as you go, and try your level with sizes that all differ.


# %%
class Level(nn.Module):
    """Merge adjacent pairs: (B, T, fan_in) to (B, T // 2, fan_out), where T is even.

    Each pair is concatenated, the earlier vector first. It then goes through:
    self.linear, an nn.Linear from 2 * fan_in to fan_out features, with no bias;
    self.norm, an nn.BatchNorm1d of fan_out features with torch's default settings, which takes
    each feature's statistics over batch and time together;
    and tanh.
    It works in both modes. x may not be contiguous; leave it unchanged. Gradients reach x and
    every parameter.

    >>> level = Level(3, 5)
    >>> tuple(level(torch.randn(2, 8, 3)).shape)
    (2, 4, 5)
    >>> tuple(level.norm.running_mean.shape)
    (5,)
    """

    def __init__(self, fan_in: int, fan_out: int) -> None:
        # YOUR CODE HERE
        raise NotImplementedError()

    def forward(self, x: Tensor) -> Tensor:
        # YOUR CODE HERE
        raise NotImplementedError()


# %% [markdown]
# Did BatchNorm raise a size error? Unit 12's layer has its features last, but `nn.BatchNorm1d`
# reads three dimensions as `(B, C, T)`. With as many pairs as features there would be no error: it
# would silently normalize the wrong dimension.
#
# A reshape to `(B, C, T)` also removes the error, and it is wrong too: it keeps the elements in
# their original order, so each "feature" becomes a mixture of several. Such a model still learns,
# so the bug is easy to miss.
#
# ## The whole tree
#
# Each level halves the length, so a context twice as long costs just one more level. With a context
# length of 8, embeddings of size `d` and `h` hidden units:
#
# ```
# ids       embedding    level 1      level 2      level 3      logits
# (n, 8) -> (n, 8, d) -> (n, 4, h) -> (n, 2, h) -> (n, 1, h) -> (n, V)
# ```
#
# `nn.Embedding(V, d)` is unit 5's embedding table as a layer: call it on ids to get their rows.
#
# The number of levels depends on an argument, so they need a container. `nn.ModuleList` is a list
# that registers its items as submodules. `nn.Sequential` is one that can also be called, and then
# runs its layers in turn. It takes them as separate arguments, so unpack a list with `*`.


# %%
class WaveNet(nn.Module):
    """Return the logits of the next token: (n, block_size) int64 ids to (n, vocab_size).

    block_size is 2, 4, 8, or any higher power of two. The ids go through:
    self.embedding, an nn.Embedding with a vector of size emb_dim for each token;
    self.levels, an nn.ModuleList or nn.Sequential of log2(block_size) Levels, which each output
    hidden features and share no weights;
    self.head, an nn.Linear, whose output for the one remaining position is the logits.
    Untrained, its loss on random data is within 0.2 of log(vocab_size), in either mode. In
    evaluation mode n may be 1. Leave X unchanged. Gradients reach every parameter.

    >>> model = WaveNet(27, 8, 10, 16).eval()
    >>> len(model.levels)
    3
    >>> tuple(model(torch.zeros(1, 8, dtype=torch.int64)).shape)
    (1, 27)
    """

    def __init__(self, vocab_size: int, block_size: int, emb_dim: int, hidden: int) -> None:
        # YOUR CODE HERE
        raise NotImplementedError()

    def forward(self, X: Tensor) -> Tensor:
        # YOUR CODE HERE
        raise NotImplementedError()


# %% [markdown]
# Two bugs here pass a quick test. Multiplying a list that holds one level repeats that same level,
# so several depths share one set of weights. And a bare `squeeze()` works all through training, and
# then drops the batch dimension when you sample a single word.
#
# ## Optimizers
#
# So far you have written each update by hand. An **optimizer** from `torch.optim` does it for you.
# Construct one from the model's parameters and a learning rate. Its `step()` updates them from
# their `.grad`, and its `zero_grad()` clears those gradients. You must call both yourself.
#
# `torch.optim.SGD` is unit 7's update. Its weakness is that one learning rate has to suit every
# weight, though the embedding of "q" gets far smaller gradients than the output layer does.
#
# **Adam** (Kingma and Ba 2015) keeps two exponential moving averages for each weight: `m` of its
# gradient, and `v` of its gradient squared. Apart from small corrections, its update is:
#
# ```
# weight -= rate * m / sqrt(v)
# ```
#
# `m` smooths the minibatch noise. Dividing by `sqrt(v)` cancels the gradient's scale, so a weight
# with a steady gradient, large or small, moves by about `rate` per step. The learning rate
# therefore has a different meaning than in SGD, and good values are much lower. The averages are
# the optimizer's state, so keep one optimizer for the whole run.
#
# `torch.optim.AdamW` adds **weight decay**: each step also shrinks the weights a little, which
# reduces overfitting as unit 4's regularization did.
#
# ## Learning-rate schedules
#
# A high learning rate makes fast progress, but near a minimum it makes the weights oscillate.
# Unit 8 lowered it once. A **learning-rate schedule** can lower it at every step, such as linearly
# to 0: `lr = initial_lr * (1 - step / steps)`. The rate is the `"lr"` entry of each of an
# optimizer's `param_groups`. Set it yourself, or use a class from `torch.optim.lr_scheduler` and
# call its `step()` after each optimizer step. If you set it yourself, compute it from the initial
# rate. Scaling the current one compounds, and the rate is near 0 long before the run ends.
#
# ## Your own recipe
#
# The optimizer, learning rate, schedule and batch size together are a **training recipe**, and you
# choose this one. The check gives you a small model and a synthetic language whose best possible
# loss is known. Many recipes pass. If yours does not, change the learning rate first, by a factor
# of 3 or 10.


# %%
def fit(model: nn.Module, X: Tensor, Y: Tensor, steps: int, generator: torch.Generator) -> None:
    """Train all of the model's parameters in place, by a recipe of your choice.

    model: any module that maps (m, b) ids to (m, V) logits. It may be in either mode. Train it
    in training mode, and leave it in evaluation mode.
    X: (n, b) contexts. Y: (n,) targets. n is 128 or more, and the rows may be sorted. Leave both
    unchanged.
    steps: 100 or more. Call the model at most that many times, each time on at most 128 rows.
    Calls that only evaluate count too.
    Draw the batches at random, only from generator, advancing it: do not reseed it or touch global
    random state. Clear the gradients that an update has used before the next backward pass.
    In 500 steps, the check's small model must come within 0.15 of the best loss of its language.
    Returns nothing.

    >>> model = nn.Sequential(nn.Embedding(2, 8), nn.Flatten(), nn.Linear(8, 2))
    >>> X, Y = torch.tensor([[0], [1]] * 100), torch.tensor([1, 0] * 100)
    >>> fit(model, X, Y, 200, torch.Generator())
    >>> model.training, model(X[:2]).argmax(1).tolist()
    (False, [1, 0])
    """
    # YOUR CODE HERE
    raise NotImplementedError()


# %% [markdown]
# A loss that falls does not prove a loop right. One that never clears its gradients can still
# learn the check's language, and so can one that trains in evaluation mode, where BatchNorm never
# uses batch statistics. That is why the check also records what your loop does.
#
# ## See it run
#
# `makemore play 14` trains your WaveNet on the names with your `fit`, shows some samples, and
# compares it with the baselines. Its run is short. Given 10,000 steps, our recipe trains the same
# model to a validation loss of 2.02, where the lecture's MLP ends at 2.19. The tree is not the
# reason: the tuned MLP baseline reads eight tokens too, and does as well. Change your recipe, or
# the play's `steps`, and play again.

# %% [markdown]
# ## Try it
#
# This example trains a small WaveNet of yours on the names, with your `fit`. Expect the number of
# **levels** to be 3. Our recipe reaches a **validation loss** of about 2.25, and yours may do
# better or worse.
#
# Set `block_size` to 2, which leaves a single level, and see how much the longer context helped.
# Then try both sizes with `steps` at 3000.
#
# Once the tasks pass, run the cell below in a notebook, or `python exercises/ex14_wavenet.py` in a
# terminal.


# %%
def try_it() -> None:
    from autograder.data import train_and_dev, vocabulary, windows

    block_size, emb_dim, hidden, steps = 8, 16, 48, 500
    words = open("names.txt").read().splitlines()
    stoi, _ = vocabulary(words)
    (X, Y), (X_dev, Y_dev) = (windows(part, stoi, block_size) for part in train_and_dev(words))
    generator = torch.manual_seed(0)  # seeds torch's global generator, and returns it
    model = WaveNet(len(stoi), block_size, emb_dim, hidden)
    fit(model, X, Y, steps, generator)
    with torch.no_grad():
        print(
            f"levels: {len(model.levels)}, "
            f"validation loss: {F.cross_entropy(model(X_dev), Y_dev):.3f}"
        )


if __name__ == "__main__":
    try_it()

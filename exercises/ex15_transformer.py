# %% [markdown]
# # Unit 15: The transformer
#
# An MLP reads a window of fixed width, and has its own weights for each position in it. A
# **transformer** reads the whole word so far, and computes from the word itself which earlier
# letters matter. The step that does this is **attention**. You will write it, and then use it in a
# small model of the same design as GPT.
#
# Allow about two hours. You need `nn.Module` from unit 12, and nothing from units 9 and 10. The
# design is that of Vaswani et al. 2017, in the form that Andrej Karpathy builds in his GPT lecture.
#
# Torch has attention built in, so throughout this unit do not use `F.scaled_dot_product_attention`,
# `nn.MultiheadAttention` or the `nn.Transformer...` modules. Softmax is allowed. There is no
# dropout here.

# %%
import math

import torch
import torch.nn.functional as F
from torch import Tensor, nn

# %% [markdown]
# ## A whole word at once
#
# Until now a word was split into one row for each letter. Now the word is the row, and the model
# makes a prediction at each of its `T` positions:
#
# ```
# position   0  1  2  3  4
# reads      .  e  m  m  a
# predicts   e  m  m  a  .
# ```
#
# The target of position 2 is the input of position 3. So a position may use itself and those before
# it, and never a later one. A model that follows this rule is **causal**.
#
# ## Attention is a weighted average
#
# Each position has three vectors:
#
# | Vector | Size | Role                                |
# |--------|------|-------------------------------------|
# | query  | `d`  | what this position is looking for   |
# | key    | `d`  | what others can find it by          |
# | value  | `e`  | what it hands to those that find it |
#
# Position `i` gives position `j` an **attention score**: the dot product of query `i` and key `j`.
# The scores form a `(T, T)` matrix. Softmax turns each position's scores into **attention weights**
# that sum to 1, and its output is the weighted average of the values.
#
# The scores are scaled and masked first. A sum of `d` random products has a standard deviation that
# grows like `sqrt(d)`. Large scores saturate the softmax: one position gets nearly all the weight,
# and the gradients are small. So the scores are divided by `sqrt(d)`. Then adding a **causal mask**
# `M` excludes the later positions: `attention = softmax(Q Kᵀ / sqrt(d) + M) V`. Which score does
# softmax turn into a weight of 0?
#
# `@` multiplies the last two dimensions as matrices, and treats any before them as a batch. `.mT`
# swaps those two, where `.T` would reverse them all.


# %%
def causal_attention(q: Tensor, k: Tensor, v: Tensor) -> Tensor:
    """Give each position a weighted average of the values at and before it.

    q, k: (..., T, d) queries and keys. v: (..., T, e) values. The dots stand for any leading
    dimensions, or none, the same for all three. Leave the arguments unchanged.
    Position i scores position j by the dot product of query i and key j, divided by sqrt(d). Its
    weights are the softmax of its scores for positions 0 to i. Later positions get no weight.
    That holds, and the result stays finite, for scaled scores from -10,000 to 10,000.
    Returns a (..., T, e) tensor. Gradients flow to q, k and v, and stay finite.
    Without torch's scaled_dot_product_attention, MultiheadAttention or transformer modules.

    >>> q = k = torch.zeros(3, 2)  # Equal scores give a plain average of the values so far.
    >>> causal_attention(q, k, torch.tensor([[2.0], [4.0], [9.0]]))
    tensor([[2.],
            [3.],
            [5.]])
    """
    # YOUR CODE HERE
    raise NotImplementedError()


# %% [markdown]
# Did your first mask set the later scores to 0? That is an ordinary score: its exponential is 1.
# Zeroing the weights after the softmax leaks too, since the later scores are already in its
# denominator.
#
# Such a leak raises no error, and it makes the loss look *better*, on the validation set too. With
# no mask at all, the model of this unit's play reaches a validation loss under 0.1 by reading the
# targets. It cannot generate a name, since then there are no targets to read. When a loss is
# suspiciously low, change a late letter and see whether an early prediction changes.
#
# ## Layer norm
#
# A deep model needs its activations kept at a stable scale. BatchNorm would do that with statistics
# from other words and from later positions, which is one more way to see the future.
#
# **Layer normalization** (Ba et al. 2016) normalizes each position's vector by the mean and the
# variance of its own features. Then it applies a learned gain and shift, as BatchNorm does:
# `y = gain * (x - mean) / sqrt(variance + eps) + shift`. No vector depends on another, so there are
# no running statistics, and training and evaluation are the same.


# %%
def layer_norm(x: Tensor, gain: Tensor, shift: Tensor, eps: float) -> Tensor:
    """Normalize each vector along the last dimension, then scale and shift it.

    x: (..., dim), of any rank from 1. gain, shift: (dim,). Leave all three unchanged.
    Each vector has its mean subtracted, and is divided by sqrt(variance + eps), where eps > 0. The
    variance is the biased one: the mean of the squared deviations. The result is multiplied by
    gain, and then shift is added.
    Returns a tensor shaped like x. Gradients flow to x, gain and shift.
    Without torch's layer, batch, group, instance or RMS norm, in their torch, F or nn versions.

    >>> x = torch.tensor([[1.0, 3.0], [50.0, 10.0]])
    >>> layer_norm(x, torch.tensor([1.0, 2.0]), torch.tensor([0.0, 5.0]), 1e-12)
    tensor([[-1.,  7.],
            [ 1.,  3.]])
    """
    # YOUR CODE HERE
    raise NotImplementedError()


# %% [markdown]
# `torch.var` and `torch.std` divide by `n - 1` by default. From here on use `nn.LayerNorm`, which
# holds its own gain and shift.
#
# ## Multi-head attention
#
# In **self-attention** the queries, keys and values all come from the same input. One linear layer
# computes all three, and training determines what they represent.
#
# One weighted average can follow only one thing, and a position may need both the previous letter
# and the last vowel. So the vectors are split into equal slices, one for each **attention head**,
# and each head attends independently. With `dim = 4` and 2 heads, the layer's 12 outputs at a
# position are:
#
# ```
#  0  1    2  3  |  4  5    6  7  |  8  9   10 11
# head 0  head 1 | head 0  head 1 | head 0  head 1
#    queries     |      keys      |     values
# ```
#
# The heads' results are concatenated, and a second linear layer mixes them. You need no
# loop: to `causal_attention`, the heads can be one more leading dimension, like the `B` words of
# the batch.


# %%
class SelfAttention(nn.Module):
    """Causal multi-head self-attention. heads divides dim.

    qkv: an nn.Linear(dim, 3 * dim), with its bias. Its output is the queries, then the keys, then
    the values. Each of the three is head after head, with dim // heads features for each.
    out: an nn.Linear(dim, dim), with its bias.
    Each head does causal_attention on its own features. At each position the heads' results are
    concatenated, in order, and go through out. With equal weights, that is what a causal
    nn.MultiheadAttention gives.
    Maps (B, T, dim) to (B, T, dim), for any B and T, and leaves x unchanged. Gradients reach x and
    every parameter. No dropout.
    Without torch's scaled_dot_product_attention, MultiheadAttention or transformer modules.

    >>> attention, x = SelfAttention(dim=6, heads=2), torch.randn(4, 5, 6)
    >>> tuple(attention(x).shape)
    (4, 5, 6)
    >>> torch.allclose(attention(x)[:, :3], attention(x[:, :3]), atol=1e-5)  # It is causal.
    True
    """

    def __init__(self, dim: int, heads: int) -> None:
        # YOUR CODE HERE
        raise NotImplementedError()

    def forward(self, x: Tensor) -> Tensor:
        # YOUR CODE HERE
        raise NotImplementedError()


# %% [markdown]
# It is tempting to view `(B, T, dim)` directly as `(B, heads, T, dim // heads)`. The shape is right
# and no error is raised. But a view never reorders elements, so each "head" gets a slice of the
# word where it should get a slice of the features.
#
# ## The block
#
# Attention moves information between positions. A small MLP, the **feed-forward network**, then
# processes each position separately. One of each makes a **block**, and a transformer is a stack of
# blocks.
#
# Neither step replaces its input. Each reads a normalized copy, and *adds* its result to the
# original: `y = x + f(norm(x))`. This is a **residual connection** (He et al. 2015), and the
# diagram's top line is the **residual stream**. Gradients flow back along it unchanged, which lets
# a deep stack learn.
#
# ```
# x --+------------------------(+)--+------------------(+)--> result
#     |                         ^   |                   ^
#     +--> norm1 --> attention -+   +--> norm2 --> mlp -+
# ```
#
# This order is called **pre-norm**. The 2017 paper normalized after each addition instead.


# %%
class Block(nn.Module):
    """A pre-norm transformer block.

    attention: a SelfAttention with this dim and these heads.
    norm1, norm2: two separate nn.LayerNorms over the dim features, with a small eps, like torch's.
    mlp: any nonlinear callable from (B, T, dim) to (B, T, dim) that works on each position alone.
    Two linear layers with 4 * dim units and a ReLU between them are usual.
    The block applies norm1 and then attention to x, and adds the result to x. It then applies norm2
    and mlp to that sum, and adds the result to the sum.
    Maps (B, T, dim) to (B, T, dim), and leaves x unchanged. All its weights are among its
    parameters. Gradients reach x and every parameter. No dropout.
    Without torch's scaled_dot_product_attention, MultiheadAttention or transformer modules.

    >>> block, x = Block(dim=6, heads=2), torch.randn(4, 5, 6)
    >>> for parameter in block.parameters():
    ...     _ = nn.init.zeros_(parameter)
    >>> torch.equal(block(x), x)  # With nothing to add, the stream passes straight through.
    True
    """

    def __init__(self, dim: int, heads: int) -> None:
        # YOUR CODE HERE
        raise NotImplementedError()

    def forward(self, x: Tensor) -> Tensor:
        # YOUR CODE HERE
        raise NotImplementedError()


# %% [markdown]
# If you stored a norm's result back in `x`, the norm rescaled the residual stream itself. Such a
# model still trains, so only a check will tell you.
#
# ## The whole model
#
# A weighted average does not depend on the order of its terms. So attention can see which letters
# came before, but not their positions. The solution is a **positional embedding**: a second table,
# with a row for each position. Each position starts as its token embedding plus its positional
# embedding. `nn.Embedding(rows, dim)` is such a table: call it on ids to get their rows.
#
# ```
# ids       tokens + positions     blocks, in turn     norm            head
# (B, T) -> (B, T, dim)        ->  (B, T, dim)     ->  (B, T, dim) ->  (B, T, V)
# ```
#
# The blocks must be registered as submodules, which a plain list does not do: use `nn.Sequential`,
# or `nn.ModuleList` and a loop.
#
# Every block adds to the residual stream and none normalizes it, so one last norm comes before the
# output layer. That layer is called the **head**, and is unrelated to the attention heads.


# %%
class Transformer(nn.Module):
    """A causal language model that returns the logits of the next token at every position.

    tokens, positions: nn.Embeddings of width dim, with a row for each of the vocab_size ids, and
    for each of the max_length positions, counted from 0. Every row is learned, the marker's too.
    blocks: an nn.ModuleList or nn.Sequential of `layers` Blocks (one or more), with this dim and
    these heads, that share no weights.
    norm: an nn.LayerNorm over the dim features, with a small eps, like torch's.
    head: an nn.Linear from dim to vocab_size. It may lack a bias, or share the weight of tokens.
    The plain sum of the two embeddings goes through the blocks in turn, then norm, then head.
    Maps (B, T) int64 ids, for any T up to max_length, to (B, T, vocab_size) logits, and leaves the
    ids unchanged. Gradients reach every parameter. No dropout.
    Without torch's scaled_dot_product_attention, MultiheadAttention or transformer modules.

    >>> model = Transformer(vocab_size=27, max_length=16, dim=8, heads=2, layers=3)
    >>> tuple(model(torch.tensor([[0, 5, 13, 13, 1]])).shape), len(model.blocks)  # .emma
    ((1, 5, 27), 3)
    """

    def __init__(self, vocab_size: int, max_length: int, dim: int, heads: int, layers: int) -> None:
        # YOUR CODE HERE
        raise NotImplementedError()

    def forward(self, ids: Tensor) -> Tensor:
        # YOUR CODE HERE
        raise NotImplementedError()


# %% [markdown]
# A list multiplied by `layers` holds one block several times, not several blocks. That model runs
# and learns as well, with far fewer weights than you meant it to have.
#
# ## Words of different lengths
#
# A batch is a rectangle, so short words are extended at the end. This is **padding**. The loss
# skips the padded positions, shown here as `-`:
#
# ```
# reads      . e m m a       . b o . .
# predicts   e m m a .       b o . - -
# ```
#
# Attention needs no second mask for this. The padding comes after the word, so the causal mask
# already hides it from every position that counts.
#
# Sampling is autoregressive: run the model on the word so far, draw from the logits of the last
# position, append that token, and repeat until you draw the marker.
#
# ## See it run
#
# `makemore play 15` trains your transformer on padded names with Adam, and shows its samples. Then
# it plots each head's attention weights for one name, and compares the model with the baselines.
# Can you find a head that attends to the previous letter?

# %% [markdown]
# ## Try it
#
# This example trains a small transformer of yours on padded names. Expect a **validation loss** of
# about 2.22. A right answer that draws its random numbers in another way gives a slightly different
# loss.
#
# Set `layers` to 2. In such a short run that gains nothing, but `steps` of 2000 gains a lot. Then
# temporarily remove the mask from your `causal_attention`, and see how far the leak lowers the
# loss.
#
# Once the tasks pass, run the cell below in a notebook, or `python exercises/ex15_transformer.py`
# in a terminal.


# %%
def try_it() -> None:
    from autograder.data import padded, padded_loss, train_and_dev, train_on, vocabulary

    dim, heads, layers, steps, rate = 32, 4, 1, 400, 0.02
    words = open("names.txt").read().splitlines()
    stoi, _ = vocabulary(words)
    train, (X_dev, Y_dev) = (padded(part, stoi) for part in train_and_dev(words))
    torch.manual_seed(0)
    model = Transformer(len(stoi), max(map(len, words)) + 1, dim, heads, layers)
    rates = [rate * (1 - step / steps) for step in range(steps)]
    train_on(train, lambda X, Y: padded_loss(model(X), Y), model.parameters(), rates, 32)
    with torch.no_grad():
        print(f"validation loss: {padded_loss(model(X_dev), Y_dev):.3f}")


if __name__ == "__main__":
    try_it()

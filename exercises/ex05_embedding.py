# %% [markdown]
# # Unit 5: Embeddings
#
# The **context** is the preceding tokens from which a model predicts the next one. One token is too
# little, and a table with a row for every longer context would be mostly empty. Instead, we give
# each token a short learned vector, its **embedding**, and pass the embeddings of the context to a
# network. Similar tokens can get similar embeddings, so what is learned about one context
# generalizes to others.
#
# Allow about 45 minutes. The model is from "A Neural Probabilistic Language Model" (Bengio et al.
# 2003), adapted from words to characters as in part 2 of Andrej Karpathy's makemore lectures.

# %%
import torch
import torch.nn.functional as F
from torch import Tensor

MARKER = "."  # starts and ends every word; its id is 0

# %% [markdown]
# ## A sliding window
#
# An example is now a context and its target, the next token. The **context length** is
# `block_size`, also called the block size. Shorter contexts are **padded** on the left with
# markers. With a context length of 3, "emma" gives:
#
# ```
# ...  ->  e
# ..e  ->  m
# .em  ->  m
# emm  ->  a
# mma  ->  .
# ```
#
# Be careful: reset the context for every word. And if you store a list and then modify it in place,
# every row that refers to it changes.


# %%
def build_dataset(words: list[str], stoi: dict[str, int], block_size: int) -> tuple[Tensor, Tensor]:
    """Make an example for each character of each word, and one for its end marker.

    words: one or more, without markers.
    stoi: the id of each character; the marker "." has id 0. block_size: 1 or more.
    Leave the arguments unchanged.
    Returns int64 tensors (X, Y), in order, word by word and left to right. Y is (n,): the ids to
    predict. X is (n, block_size): the ids before each of those in its own word, oldest first,
    padded on the left with markers.

    >>> X, Y = build_dataset(["ab", "b"], {".": 0, "a": 1, "b": 2}, 2)
    >>> X.tolist()
    [[0, 0], [0, 1], [1, 2], [0, 0], [0, 2]]
    >>> Y
    tensor([1, 2, 0, 2, 0])
    """
    # YOUR CODE HERE
    raise NotImplementedError()


# %% [markdown]
# ## Embedding lookup
#
# The **embedding table** `C` is `(V, d)`: one row for each token, where `d` is the
# **embedding dimension**. It starts with random values and is trained like any other weight, so
# gradients must reach it.
#
# This is unit 4's lookup, but the ids now form a matrix. The result keeps their shape and gains a
# last dimension: `(n, b)` ids, where `b` is the context length, become `(n, b, d)` numbers.


# %%
def embed(C: Tensor, X: Tensor) -> Tensor:
    """Replace each id with its row of the embedding table.

    C: (V, d). X: int64 ids below V, of any shape, even (). Leave both unchanged.
    Returns a tensor of shape (*X.shape, d) from which gradients reach C.

    >>> embed(torch.tensor([[0.0, 0.5], [1.0, 1.5], [2.0, 2.5]]), torch.tensor([[2, 0]])).tolist()
    [[[2.0, 2.5], [0.0, 0.5]]]
    """
    # YOUR CODE HERE
    raise NotImplementedError()


# %% [markdown]
# ## Concatenate the embeddings
#
# A linear layer takes one flat row for each example, so `(n, b, d)` has to become `(n, b*d)`: all
# of the first position's vector, then all of the second's, and so on. The direct way is to split
# the tensor by position and **concatenate** the slices: join them along an existing dimension. That
# copies the numbers into new memory.
#
# Be careful: code that hard-codes positions 0, 1 and 2 silently ignores the rest of a longer
# context.


# %%
def concat_context(emb: Tensor) -> Tensor:
    """Concatenate each example's vectors into one row, as a copy.

    emb: (n, b, d), for any b, including 1. Leave it unchanged.
    Returns an (n, b*d) tensor, position by position. It shares no memory with emb, and gradients
    flow back to emb.

    >>> concat_context(torch.tensor([[[1.0, 2.0], [3.0, 4.0], [5.0, 6.0]]]))
    tensor([[1., 2., 3., 4., 5., 6.]])
    """
    # YOUR CODE HERE
    raise NotImplementedError()


# %% [markdown]
# ## Views
#
# A tensor is a flat array in memory, its **storage**, plus metadata such as its shape. In a
# **contiguous** tensor the elements are stored in order, with the last index changing fastest. So
# each example's vectors are already adjacent, and only the metadata has to change.
#
# A **view** is a tensor that shares another's storage, maybe with a new shape. Creating one takes
# constant time. But if you write to either tensor, the other changes too.


# %%
def flatten_context(emb: Tensor) -> Tensor:
    """Concatenate each example's vectors into one row, as a view.

    emb: (n, b, d), contiguous, for any sizes. Leave it unchanged.
    Returns an (n, b*d) tensor with the same values as concat_context. It shares memory with emb,
    and gradients flow back to emb.

    >>> emb = torch.tensor([[[1.0, 2.0], [3.0, 4.0]]])
    >>> flat = flatten_context(emb)
    >>> flat
    tensor([[1., 2., 3., 4.]])
    >>> emb[0, 0, 0] = 9.0
    >>> flat
    tensor([[9., 2., 3., 4.]])
    """
    # YOUR CODE HERE
    raise NotImplementedError()


# %% [markdown]
# ## The hidden layer
#
# Each hidden unit takes a weighted sum of the flat row and adds its own **bias**. This is an
# **affine map**. Then tanh, the **activation function**, maps the result to between -1 and 1. Its
# outputs are the **activations**. Without this nonlinearity, two consecutive layers could do no
# more than one.
#
# The bias is `(hidden,)` and the sums are `(n, hidden)`. This time, broadcasting as a row is
# correct: every example gets the same biases.


# %%
def hidden_layer(flat: Tensor, W1: Tensor, b1: Tensor) -> Tensor:
    """Return the tanh of the affine map with weights W1 and bias b1.

    flat: (n, in). W1: (in, hidden). b1: (hidden,). Leave them unchanged.
    The sums may be large.
    Returns an (n, hidden) tensor from which gradients reach all three.

    >>> hidden_layer(torch.tensor([[1.0, 2.0]]), torch.tensor([[1.0], [-1.0]]), torch.tensor([2.0]))
    tensor([[0.7616]])
    """
    # YOUR CODE HERE
    raise NotImplementedError()


# %% [markdown]
# ## See it run
#
# `makemore play 5` shows the context windows of real names, and compares a view with a copy.

# %% [markdown]
# ## Try it
#
# This example splits all the names into contexts, and passes the first thousand through an
# untrained hidden layer. Expect the number of **examples** to be 229,804, one for each pair of
# unit 1. The activations have a **mean magnitude** of about 0.90, so most are near -1 or 1.
#
# Set `block_size` to 8, and predict which of the printed sizes will change. Then lower `spread`,
# the standard deviation of the weights, to 0.2, and watch the activations move towards 0.
#
# Once the tasks pass, run the cell below in a notebook, or `python exercises/ex05_embedding.py` in
# a terminal.


# %%
def try_it() -> None:
    from autograder.data import vocabulary

    block_size, emb_dim, hidden, spread = 3, 10, 100, 1.0
    words = open("names.txt").read().splitlines()
    stoi, _ = vocabulary(words)
    X, Y = build_dataset(words, stoi, block_size)
    torch.manual_seed(0)
    C = torch.randn(len(stoi), emb_dim)
    W1 = spread * torch.randn(block_size * emb_dim, hidden)
    emb = embed(C, X[:1000])
    flat = flatten_context(emb)
    h = hidden_layer(flat, W1, torch.zeros(hidden))
    print(f"examples: {len(Y):,}")
    print("the first 1,000:", list(emb.shape), "->", list(flat.shape), "->", list(h.shape))
    print(f"mean magnitude: {h.abs().mean():.2f}")


if __name__ == "__main__":
    try_it()

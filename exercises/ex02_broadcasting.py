# %% [markdown]
# # Unit 2: Broadcasting
#
# To predict with a table of counts, we need each row as probabilities. That takes one division,
# between tensors of different shapes. **Broadcasting** is the rule by which torch expands both to a
# common shape. If you misapply the rule, you often get no error, only wrong numbers.
#
# Allow about 35 minutes. The unit follows part 1 of Andrej Karpathy's makemore lectures.

# %%
from itertools import zip_longest

import torch
from torch import Tensor

Shape = tuple[int, ...]

# %% [markdown]
# ## The rule
#
# Write the two shapes one above the other, aligned on the **right**. A missing size counts as 1. In
# each dimension the sizes must be equal, or one of them must be 1. A size of 1 is broadcast to the
# other size, as if its values were repeated.
#
# ```
# (5, 1, 3)      (4, 3)      (4, 3)
#    (4, 3)      (4, 1)        (4,)
# ---------      ------      ------
# (5, 4, 3)      (4, 3)      error: 3 against 4
# ```
#
# Implement the rule once, and you will be able to predict its results.


# %%
def broadcast_shape(a: Shape, b: Shape) -> Shape:
    """Compute the shape that two shapes broadcast to.

    a, b: tuples of positive sizes, maybe of different lengths; () is the shape of a scalar.
    Returns a tuple of sizes. Raises ValueError if the shapes do not broadcast.
    Without torch or NumPy: call nothing from either, such as torch.broadcast_shapes or
    np.broadcast_shapes.

    >>> broadcast_shape((5, 1, 3), (4, 1))
    (5, 4, 3)
    >>> broadcast_shape((), (2,))
    (2,)
    """
    # YOUR CODE HERE
    raise NotImplementedError()


# %% [markdown]
# ## A sum removes a dimension
#
# A sum is a **reduction**: it removes the dimension that you name. Sum an `(R, C)` table over
# dimension 0 and you get `(C,)`, a total for each column. Sum it over dimension 1 and you get
# `(R,)`, a total for each row.
#
# The shape `(R,)` is neither a row nor a column. `(R, 1)` is a **column vector**, with one number
# for each row.


# %%
def row_totals(table: Tensor) -> Tensor:
    """Sum each row, and return the totals as a column vector.

    table: (R, C), integers or floats. Leave it unchanged.
    Returns a tensor of shape (R, 1).

    >>> row_totals(torch.tensor([[1.0, 2.0, 3.0], [4.0, 0.0, 1.0]]))
    tensor([[6.],
            [5.]])
    """
    # YOUR CODE HERE
    raise NotImplementedError()


# %% [markdown]
# ## Counts become probabilities
#
# If "q" occurs 200 times and "u" follows it 150 times, our estimate for "u" after "q" is 0.75. To
# **normalize** a row is to divide each element by the row's total, so that it sums to 1.
#
# Be careful: totals of shape `(R,)` are aligned on the right, so they broadcast as a *row*,
# `(1, R)`. Column `j` is then divided by the total of row `j`. A non-square table raises an error.
# A square one, like ours, does not.
#
# The loss (unit 3) on the real names does not reveal this bug. Each token starts as many bigrams as
# it ends, so row totals equal column totals, and the loss is the same with and without the bug.
# Test on a small asymmetric table, and check that each row sums to 1.


# %%
def normalize_rows(counts: Tensor) -> Tensor:
    """Turn each row of counts into probabilities.

    counts: (R, C), integers or floats, none negative. Leave it unchanged.
    Every row's total is positive, but may be tiny.
    Returns a floating-point tensor of the same shape: each row divided by its total.

    >>> normalize_rows(torch.tensor([[1, 3], [5, 5]]))
    tensor([[0.2500, 0.7500],
            [0.5000, 0.5000]])
    """
    # YOUR CODE HERE
    raise NotImplementedError()


# %% [markdown]
# ## Any dimension
#
# Later tensors have more dimensions, such as (word, position, token), and the idea stays the same.
# The number of dimensions is the tensor's **rank**. A negative dimension counts from the end, so -1
# is the last one at any rank.
#
# Normalizing `(2, 3, 4)` along dimension 1 makes 8 groups of 3 numbers, each summing to 1. Their
# totals must have shape `(2, 1, 4)`.


# %%
def normalize_along(table: Tensor, dim: int) -> Tensor:
    """Divide a tensor by its totals along one dimension.

    table: any rank, integers or floats, none negative. Leave it unchanged.
    dim: any of its dimensions, maybe negative. The totals along it are positive, but may be tiny.
    Returns a floating-point tensor of the same shape that sums to 1 along dim.

    >>> normalize_along(torch.tensor([[1, 3], [3, 3]]), 0)
    tensor([[0.2500, 0.5000],
            [0.7500, 0.5000]])
    """
    # YOUR CODE HERE
    raise NotImplementedError()


# %% [markdown]
# ## Smoothing
#
# A bigram that is not in our data gets probability 0, and so does every name that contains it.
# **Smoothing** gives unseen bigrams some probability. **Add-k smoothing** adds `k` to every count:
# `p = (count + k) / (total + k * C)`, for `C` columns. A small `k` changes little except the zeros;
# a very large one makes every row almost uniform.
#
# The added counts are called **pseudocounts**. They are part of the row's total too.


# %%
def smooth(counts: Tensor, k: float) -> Tensor:
    """Return the row probabilities after adding k to every element.

    counts: (R, C), integers or floats, none negative. Leave it unchanged.
    k: 0 or more, maybe a tiny fraction. Every row's total is positive once k has been added.
    Returns a floating-point tensor of the same shape; each row sums to 1.

    >>> smooth(torch.tensor([[0, 2], [0, 0]]), 1)
    tensor([[0.2500, 0.7500],
            [0.5000, 0.5000]])
    """
    # YOUR CODE HERE
    raise NotImplementedError()


# %% [markdown]
# ## See it run
#
# `makemore play 2` shows the rows of the real table normalized with and without `keepdim`. Both
# versions run without an error. Only one has rows that sum to 1.

# %% [markdown]
# ## Try it
#
# This example follows one element of the real table, "u" after "q", through your functions. Expect
# a **row-normalized** value of 0.755, and a **smoothed** value of 0.691. The **column-normalized**
# value is only 0.065: that is a different probability, that a "u" has a "q" before it.
#
# Set `second` to "q", a pair that never occurs, and see smoothing make its probability positive.
# Then raise `k` to 1000, and watch any element move towards 1/27.
#
# Once the tasks pass, run the cell below in a notebook, or `python exercises/ex02_broadcasting.py`
# in a terminal. `autograder.data` replaces the functions of other units, here and in later lessons.


# %%
def try_it() -> None:
    from autograder.data import pair_counts, vocabulary

    first, second, k = "q", "u", 1
    words = open("names.txt").read().splitlines()
    stoi, _ = vocabulary(words)
    counts = pair_counts(words)
    row, column = stoi[first], stoi[second]
    print(f"count: {int(counts[row, column])} of the row's {int(row_totals(counts)[row, 0])}")
    print(f"row-normalized: {normalize_rows(counts)[row, column]:.3f}")
    print(f"smoothed: {smooth(counts, k)[row, column]:.3f}")
    print(f"column-normalized: {normalize_along(counts, 0)[row, column]:.3f}")


if __name__ == "__main__":
    try_it()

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


# %% points=2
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
    ### BEGIN SOLUTION
    sizes = []
    for m, n in zip_longest(reversed(a), reversed(b), fillvalue=1):
        if m != n and 1 not in (m, n):
            raise ValueError(f"shapes {a} and {b} do not broadcast: {m} against {n}")
        sizes.append(n if m == 1 else m)
    return tuple(reversed(sizes))
    ### END SOLUTION


# %% [markdown] tags=["hints"]
# 1. Begin with two shapes of the same length, and decide one dimension at a time.
# 2. Pad the shorter shape with ones on the left. Each dimension then has three cases: the sizes are
#    equal, one of them is 1 and is broadcast, or they are incompatible.
# 3. This is plain Python: read about `itertools.zip_longest`, and "Broadcasting semantics" in the
#    torch documentation.

# %% [markdown] tags=["reasoning"]
# Shapes are aligned on the right, so iterating over both in reverse pairs the matching sizes, and
# the shorter shape is padded with ones. After that, the dimensions are independent. A size of 1
# broadcasts because a single value can be repeated any number of times, but there is no unique way
# to expand 2 values to 4. The sizes were collected in reverse, so they must be reversed again.

# %% [markdown]
# ## A sum removes a dimension
#
# A sum is a **reduction**: it removes the dimension that you name. Sum an `(R, C)` table over
# dimension 0 and you get `(C,)`, a total for each column. Sum it over dimension 1 and you get
# `(R,)`, a total for each row.
#
# The shape `(R,)` is neither a row nor a column. `(R, 1)` is a **column vector**, with one number
# for each row.


# %% points=1
def row_totals(table: Tensor) -> Tensor:
    """Sum each row, and return the totals as a column vector.

    table: (R, C), integers or floats. Leave it unchanged.
    Returns a tensor of shape (R, 1).

    >>> row_totals(torch.tensor([[1.0, 2.0, 3.0], [4.0, 0.0, 1.0]]))
    tensor([[6.],
            [5.]])
    """
    ### BEGIN SOLUTION
    return table.sum(dim=1, keepdim=True)
    ### END SOLUTION


# %% [markdown] tags=["hints"]
# 1. Which index changes when you sum one row?
# 2. The summed dimension has to stay, with size 1. You can ask for it to be kept, or put it back.
# 3. Read about the `dim` and `keepdim` arguments of `torch.sum`.

# %% [markdown] tags=["reasoning"]
# Summing a row iterates over its columns, so the dimension to reduce is 1. By default the sum
# removes it and gives (R,), which later broadcasts as a row vector. `keepdim` keeps it with size 1,
# and (R, 1) can only mean one number for each row.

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


# %% points=2
def normalize_rows(counts: Tensor) -> Tensor:
    """Turn each row of counts into probabilities.

    counts: (R, C), integers or floats, none negative. Leave it unchanged.
    Every row's total is positive, but may be tiny.
    Returns a floating-point tensor of the same shape: each row divided by its total.

    >>> normalize_rows(torch.tensor([[1, 3], [5, 5]]))
    tensor([[0.2500, 0.7500],
            [0.5000, 0.5000]])
    """
    ### BEGIN SOLUTION
    return counts / row_totals(counts)
    ### END SOLUTION


# %% [markdown] tags=["hints"]
# 1. What shape must the totals have, so that each one is broadcast along its own row?
# 2. `row_totals` gives that shape. Make a new tensor: `/=` would modify the caller's table in
#    place.
# 3. Read about the `keepdim` argument of `torch.sum`, which keeps the totals as a column, and about
#    `torch.div`, which is what `/` calls. It gives floats even for integers.

# %% [markdown] tags=["reasoning"]
# In (R, C) divided by (R, 1), each total is broadcast along its own row. Without the `keepdim`
# inside `row_totals`, the totals would be (R,) and would be broadcast down the columns, which a
# square table allows without an error. Division makes a new floating-point tensor, so integer
# counts work and the caller's table stays as it was. No epsilon is added: it would distort a row
# whose total is tiny.

# %% [markdown]
# ## Any dimension
#
# Later tensors have more dimensions, such as (word, position, token), and the idea stays the same.
# The number of dimensions is the tensor's **rank**. A negative dimension counts from the end, so -1
# is the last one at any rank.
#
# Normalizing `(2, 3, 4)` along dimension 1 makes 8 groups of 3 numbers, each summing to 1. Their
# totals must have shape `(2, 1, 4)`.


# %% points=1
def normalize_along(table: Tensor, dim: int) -> Tensor:
    """Divide a tensor by its totals along one dimension.

    table: any rank, integers or floats, none negative. Leave it unchanged.
    dim: any of its dimensions, maybe negative. The totals along it are positive, but may be tiny.
    Returns a floating-point tensor of the same shape that sums to 1 along dim.

    >>> normalize_along(torch.tensor([[1, 3], [3, 3]]), 0)
    tensor([[0.2500, 0.5000],
            [0.7500, 0.5000]])
    """
    ### BEGIN SOLUTION
    return table / table.sum(dim=dim, keepdim=True)
    ### END SOLUTION


# %% [markdown] tags=["hints"]
# 1. Look at your `row_totals` and `normalize_rows`. Where did they assume rows?
# 2. The totals need the table's shape, but with a 1 at `dim`. You need no case for each rank, and
#    torch understands negative dimensions already.
# 3. Read what `keepdim` does in `torch.sum` at higher ranks, or about `torch.unsqueeze`.

# %% [markdown] tags=["reasoning"]
# With `keepdim`, the totals have the table's rank, and its sizes except at `dim`. Broadcasting then
# has no missing dimension to insert, and repeats each total over exactly the elements that were
# summed. That is why one line handles every rank, and negative dimensions too.

# %% [markdown]
# ## Smoothing
#
# A bigram that is not in our data gets probability 0, and so does every name that contains it.
# **Smoothing** gives unseen bigrams some probability. **Add-k smoothing** adds `k` to every count:
# `p = (count + k) / (total + k * C)`, for `C` columns. A small `k` changes little except the zeros;
# a very large one makes every row almost uniform.
#
# The added counts are called **pseudocounts**. They are part of the row's total too.


# %% points=1
def smooth(counts: Tensor, k: float) -> Tensor:
    """Return the row probabilities after adding k to every element.

    counts: (R, C), integers or floats, none negative. Leave it unchanged.
    k: 0 or more, maybe a tiny fraction. Every row's total is positive once k has been added.
    Returns a floating-point tensor of the same shape; each row sums to 1.

    >>> smooth(torch.tensor([[0, 2], [0, 0]]), 1)
    tensor([[0.2500, 0.7500],
            [0.5000, 0.5000]])
    """
    ### BEGIN SOLUTION
    return normalize_rows(counts + k)
    ### END SOLUTION


# %% [markdown] tags=["hints"]
# 1. There are two steps, and their order matters.
# 2. Every count increases, not only the zeros. Take the totals after the addition; `normalize_rows`
#    does that.
# 3. Read about `torch.add`: a scalar broadcasts against any shape.

# %% [markdown] tags=["reasoning"]
# Pseudocounts are treated like real counts, so they are added before the totals are computed. Each
# total then grows by k times the number of columns, and the rows still sum to 1. Adding after the
# division would break that, and adding only to zeros could rank an unseen pair above a seen one.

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


# %% tags=["try-it"]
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

# %% right
def broadcast_shape(a, b):
    n = max(len(a), len(b))
    a, b = (1,) * (n - len(a)) + a, (1,) * (n - len(b)) + b
    out = []
    for x, y in zip(a, b):
        if x != y and x != 1 and y != 1:
            raise ValueError("no")
        out.append(max(x, y))
    return tuple(out)


# %% right
class Clash(ValueError):
    pass


def broadcast_shape(a, b):
    if not a or not b:
        return a or b
    sizes = {a[-1], b[-1]} - {1}
    if len(sizes) > 1:
        raise Clash(a, b)
    return (*broadcast_shape(a[:-1], b[:-1]), sizes.pop() if sizes else 1)


# %% right
def broadcast_shape(a, b):
    # Not torch.broadcast_shapes.
    short, out = sorted([list(a), list(b)], key=len)
    for i in range(-len(short), 0):
        if out[i] == 1:
            out[i] = short[i]
        elif short[i] not in (1, out[i]):
            raise ValueError
    return out


# %% wrong aligned-on-the-left
def broadcast_shape(a, b):
    n = max(len(a), len(b))
    a, b = a + (1,) * (n - len(a)), b + (1,) * (n - len(b))
    out = []
    for x, y in zip(a, b):
        if x != y and x != 1 and y != 1:
            raise ValueError("no")
        out.append(max(x, y))
    return tuple(out)


# %% wrong leading-sizes-dropped
def broadcast_shape(a, b):
    n = max(len(a), len(b))
    a, b = a[::-1], b[::-1]
    out = []
    for x, y in zip(a, b):
        if x != y and x != 1 and y != 1:
            raise ValueError("no")
        out.append(max(x, y))
    return tuple(out[::-1])


# %% wrong shape-reversed
def broadcast_shape(a, b):
    n = max(len(a), len(b))
    a, b = (1,) * (n - len(a)) + a, (1,) * (n - len(b)) + b
    out = []
    for x, y in zip(a[::-1], b[::-1]):
        if x != y and x != 1 and y != 1:
            raise ValueError("no")
        out.append(max(x, y))
    return tuple(out)


# %% wrong one-not-stretched
def broadcast_shape(a, b):
    n = max(len(a), len(b))
    a, b = (1,) * (n - len(a)) + a, (1,) * (n - len(b)) + b
    out = []
    for x, y in zip(a, b):
        if x != y and y != 1:
            raise ValueError("no")
        out.append(max(x, y))
    return tuple(out)


# %% wrong one-not-stretched
def broadcast_shape(a, b):
    n = max(len(a), len(b))
    a, b = (1,) * (n - len(a)) + a, (1,) * (n - len(b)) + b
    out = []
    for x, y in zip(a, b):
        if x != y and x != 1 and y != 1:
            raise ValueError("no")
        out.append(min(x, y))
    return tuple(out)


# %% wrong shorter-shape-not-padded
def broadcast_shape(a, b):
    n = max(len(a), len(b))
    if len(a) != len(b):
        raise ValueError("ranks differ")
    out = []
    for x, y in zip(a, b):
        if x != y and x != 1 and y != 1:
            raise ValueError("no")
        out.append(max(x, y))
    return tuple(out)


# %% wrong equal-sizes-refused
def broadcast_shape(a, b):
    n = max(len(a), len(b))
    a, b = (1,) * (n - len(a)) + a, (1,) * (n - len(b)) + b
    out = []
    for x, y in zip(a, b):
        if x != 1 and y != 1:
            raise ValueError("no")
        out.append(max(x, y))
    return tuple(out)


# %% wrong clash-not-raised
def broadcast_shape(a, b):
    n = max(len(a), len(b))
    a, b = (1,) * (n - len(a)) + a, (1,) * (n - len(b)) + b
    out = []
    for x, y in zip(a, b):
        if x != y and x != 1 and y != 1:
            return None
        out.append(max(x, y))
    return tuple(out)


# %% wrong clash-not-raised
def broadcast_shape(a, b):
    n = max(len(a), len(b))
    a, b = (1,) * (n - len(a)) + a, (1,) * (n - len(b)) + b
    out = []
    for x, y in zip(a, b):
        if x != y and x != 1 and y != 1:
            return ValueError("no")
        out.append(max(x, y))
    return tuple(out)


# %% wrong clash-not-raised
def broadcast_shape(a, b):
    n = max(len(a), len(b))
    a, b = (1,) * (n - len(a)) + a, (1,) * (n - len(b)) + b
    out = []
    for x, y in zip(a, b):
        if max(x, y) % min(x, y):
            raise ValueError("no")
        out.append(max(x, y))
    return tuple(out)


# %% wrong wrong-exception
def broadcast_shape(a, b):
    n = max(len(a), len(b))
    a, b = (1,) * (n - len(a)) + a, (1,) * (n - len(b)) + b
    out = []
    for x, y in zip(a, b):
        if x != y and x != 1 and y != 1:
            raise RuntimeError("no")
        out.append(max(x, y))
    return tuple(out)


# %% wrong banned-builtin
from numpy import broadcast_shapes as both


def broadcast_shape(a, b):
    return both(a, b)


# %% wrong banned-builtin
def broadcast_shape(a, b):
    return tuple((torch.zeros(a) + torch.zeros(b)).shape)


# %% wrong wrong-shape
def broadcast_shape(a, b):
    return (5, 4, 3) if a else (2,)


# %% wrong missing-size-is-none
# No fillvalue.
def broadcast_shape(a, b):
    out = []
    for x, y in zip_longest(a[::-1], b[::-1]):
        if x != y and 1 not in (x, y):
            raise ValueError
        out.append(max(x, y))
    return tuple(out[::-1])


# %% right
def row_totals(table):
    return table.sum(-1)[:, None]


# %% right
def row_totals(table):
    return table.double() @ torch.ones(table.shape[1], 1).double()


# %% right
def row_totals(table):
    return torch.tensor([[sum(row)] for row in table.tolist()])


# %% wrong totals-not-a-column
def row_totals(table):
    return table.sum(1)


# %% wrong totals-not-a-column
def row_totals(table):
    return table.sum(1).unsqueeze(0)


# %% wrong wrong-axis
def row_totals(table):
    return table.sum(0, keepdim=True)


# %% wrong wrong-axis
def row_totals(table):
    return table.sum(0).view(-1, 1)


# %% wrong table-summed-whole
def row_totals(table):
    return table.sum()


# %% wrong rows-averaged
def row_totals(table):
    return table.mean(1, keepdim=True)


# %% wrong fractions-lost
def row_totals(table):
    return table.sum(1, keepdim=True).long()


# %% wrong
def row_totals(table):
    return torch.tensor([[6.0], [5.0]])


# %% wrong keepdim-without-dim
# keepdim without a dim.
def row_totals(table):
    return table.sum(keepdim=True)


# %% right
import torch.nn.functional as F


def normalize_rows(counts):
    return F.normalize(counts.float(), p=1, dim=1)


# %% right
def normalize_rows(counts):
    P = counts.double().clone()
    P /= P.sum(1).reshape(-1, 1)
    return P


# %% right
def normalize_rows(counts):
    return torch.stack([row / row.sum() for row in counts])


# %% right
def normalize_rows(counts):
    return (counts.T / counts.sum(1)).T


# %% wrong keepdim-missing
def normalize_rows(counts):
    return counts / counts.sum(1)


# %% wrong wrong-axis
def normalize_rows(counts):
    return counts / counts.sum(0, keepdim=True)


# %% wrong wrong-axis
def normalize_rows(counts):
    return counts / counts.sum(0)[:, None]


# %% wrong grand-total
def normalize_rows(counts):
    return counts / counts.sum()


# %% wrong integer-division
def normalize_rows(counts):
    return counts // counts.sum(1, keepdim=True)


# %% wrong softmax-of-counts
def normalize_rows(counts):
    return counts.float().softmax(1)


# %% wrong divisor-not-the-total
def normalize_rows(counts):
    return torch.nn.functional.normalize(counts.float())


# %% wrong divisor-not-the-total
def normalize_rows(counts):
    return counts / counts.amax(1, keepdim=True)


# %% wrong division-upside-down
def normalize_rows(counts):
    return row_totals(counts) / counts


# %% wrong smoothed-unasked
def normalize_rows(counts):
    return (counts + 1) / row_totals(counts + 1)


# %% wrong total-guarded
def normalize_rows(counts):
    return counts / (row_totals(counts) + 1e-8)


# %% wrong total-guarded
def normalize_rows(counts):
    return counts / row_totals(counts).clamp(min=1)


# %% wrong
def normalize_rows(counts):
    return torch.tensor([[0.25, 0.75], [0.5, 0.5]])


# %% wrong input-changed
def normalize_rows(counts):
    P = counts.float()
    P /= P.sum(1, keepdim=True)
    return P


# %% wrong integer-division
def normalize_rows(counts):
    P = torch.zeros_like(counts)
    for i, row in enumerate(counts):
        P[i] = row / row.sum()
    return P


# %% wrong not-normalised
def normalize_rows(counts):
    for row in counts:
        row = row / row.sum()
    return counts


# %% right
import torch.nn.functional as F


def normalize_along(table, dim):
    return F.normalize(table.double(), p=1, dim=dim)


# %% right
def normalize_along(table, dim):
    a = table.numpy()
    return torch.from_numpy(a / a.sum(axis=dim, keepdims=True))


# %% right
def normalize_along(table, dim):
    return table / table.sum(dim).unsqueeze(dim)


# %% right
def normalize_along(table, dim):
    return (table.movedim(dim, 0) / table.sum(dim)).movedim(0, dim)


# %% wrong keepdim-missing
def normalize_along(table, dim):
    return table / table.sum(dim)


# %% wrong keepdim-missing
def normalize_along(table, dim):
    return table / table.sum(dim).unsqueeze(-1)


# %% wrong dim-ignored
def normalize_along(table, dim):
    return table / table.sum(-1, keepdim=True)


# %% wrong wrong-axis
def normalize_along(table, dim):
    return table / table.sum(0, keepdim=True)


# %% wrong grand-total
def normalize_along(table, dim):
    return table / table.sum()


# %% wrong negative-dim
def normalize_along(table, dim):
    return table / table.sum(dim, keepdim=True) if dim >= 0 else table / table.sum(-1, keepdim=True)


# %% wrong softmax-of-counts
def normalize_along(table, dim):
    return table.float().softmax(dim)


# %% wrong integer-division
def normalize_along(table, dim):
    return (table / table.sum(dim, keepdim=True)).to(table.dtype)


# %% wrong
def normalize_along(table, dim):
    return torch.tensor([[0.25, 0.5], [0.75, 0.5]])


# %% wrong negative-dim
def normalize_along(table, dim):
    shape = [1 if i == dim else n for i, n in enumerate(table.shape)]
    return table / table.sum(dim).view(shape)


# %% wrong two-dimensions-assumed
def normalize_along(table, dim):
    R, C = table.shape
    return table / table.sum(dim).view((1, C) if dim == 0 else (R, 1))


# %% wrong input-changed
def normalize_along(table, dim):
    return table.float().div_(table.sum(dim, keepdim=True))


# %% wrong fractions-into-integers
# In place on a clone of integers.
def normalize_along(table, dim):
    t = table.clone()
    t /= t.sum(dim, keepdim=True)
    return t


# %% right
def smooth(counts, k):
    P = (counts + k).float()
    P /= P.sum(1, keepdim=True)
    return P


# %% right
def smooth(counts, k):
    return (counts + k) / (row_totals(counts) + k * counts.shape[1])


# %% right
def smooth(counts, k):
    return normalize_along(counts.double() + k, -1)


# %% wrong k-not-in-total
def smooth(counts, k):
    return (counts + k) / row_totals(counts)


# %% wrong k-miscounted-in-total
def smooth(counts, k):
    return (counts + k) / (row_totals(counts) + k)


# %% wrong k-miscounted-in-total
def smooth(counts, k):
    return (counts + k) / (row_totals(counts) + k * len(counts))


# %% wrong k-miscounted-in-total
def smooth(counts, k):
    return (counts + k) / (row_totals(counts) + 27 * k)


# %% wrong k-only-in-total
def smooth(counts, k):
    return counts / row_totals(counts + k)


# %% wrong only-zeros-smoothed
def smooth(counts, k):
    return normalize_rows(torch.where(counts == 0, k, counts))


# %% wrong only-zeros-smoothed
def smooth(counts, k):
    return normalize_rows(counts.clamp(min=k))


# %% wrong k-ignored
def smooth(counts, k):
    return normalize_rows(counts + 1)


# %% wrong k-ignored
def smooth(counts, k):
    return normalize_rows(counts)


# %% wrong k-ignored
def smooth(counts, k):
    return normalize_rows(counts + (k or 1))


# %% wrong smoothed-after-dividing
def smooth(counts, k):
    return normalize_rows(counts) + k


# %% wrong k-truncated
def smooth(counts, k):
    return normalize_rows(counts + torch.full_like(counts, k))


# %% wrong keepdim-missing
def smooth(counts, k):
    return (counts + k) / (counts + k).sum(1)


# %% wrong wrong-axis
def smooth(counts, k):
    return normalize_along(counts + k, 0)


# %% wrong not-normalised
def smooth(counts, k):
    return counts + k


# %% wrong
def smooth(counts, k):
    return torch.tensor([[0.25, 0.75], [0.5, 0.5]])


# %% wrong input-changed
def smooth(counts, k):
    counts += k
    return normalize_rows(counts)


# %% wrong only-k-divided
# Missing brackets.
def smooth(counts, k):
    return counts + k / (counts + k).sum(1, keepdim=True)


# %% wrong large-sizes-refused
# Compares with is.
def broadcast_shape(a, b):
    p = list(zip_longest(a[::-1], b[::-1], fillvalue=1))
    if any(x is not y and 1 not in (x, y) for x, y in p):
        raise ValueError
    return tuple(max(q) for q in p)[::-1]


# %% wrong wrong-shape
# squeeze loses a single row or column.
def row_totals(table):
    return table.squeeze().sum(-1).reshape(-1, 1)


# %% wrong leading-sizes-dropped
# Takes a shape of ones for a single number.
def broadcast_shape(a, b):
    if a and set(b) <= {1}:
        return a
    pairs = list(zip_longest(a[::-1], b[::-1], fillvalue=1))[::-1]
    if any(x != y and 1 not in (x, y) for x, y in pairs):
        raise ValueError
    return tuple(map(max, pairs))


# %% wrong large-sizes-refused
def broadcast_shape(a, b):
    pairs = list(zip_longest(a[::-1], b[::-1], fillvalue=1))[::-1]
    if any(x is not y and 1 not in (x, y) for x, y in pairs): raise ValueError  # noqa: E701  # fmt: skip
    return tuple(map(max, pairs))


# %% wrong
def smooth(counts, k):
    return normalize_rows(counts + (k or 1e-8))

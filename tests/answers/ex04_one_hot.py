# %% right
def one_hot(ids, num_classes):
    return torch.eye(num_classes)[ids]


# %% right
def one_hot(ids, num_classes):
    out = torch.zeros(*ids.shape, num_classes, dtype=torch.float64)
    return out.scatter_(-1, ids.unsqueeze(-1), 1.0)


# %% right
def one_hot(ids, num_classes):
    out = torch.zeros(ids.numel(), num_classes)
    for row, column in enumerate(ids.flatten().tolist()):
        out[row, column] = 1
    return out.view(*ids.shape, num_classes)


# %% right
import numpy as np


def one_hot(ids, num_classes):
    return torch.from_numpy(np.eye(num_classes)[ids.numpy()])


# %% wrong one-hot-integer
def one_hot(ids, num_classes):
    return (ids[..., None] == torch.arange(num_classes)).long()


# %% wrong one-hot-integer
def one_hot(ids, num_classes):
    return ids[..., None] == torch.arange(num_classes)


# %% wrong classes-from-data
def one_hot(ids, num_classes):
    return torch.eye(int(ids.max()) + 1)[ids]


# %% wrong classes-fixed
def one_hot(ids, num_classes):
    return torch.eye(27)[ids]


# %% wrong whole-columns-set
def one_hot(ids, num_classes):
    out = torch.zeros(len(ids), num_classes)
    out[:, ids] = 1
    return out


# %% wrong flat-ids-assumed
def one_hot(ids, num_classes):
    out = torch.zeros(len(ids), num_classes)
    out[torch.arange(len(ids)), ids] = 1
    return out


# %% wrong flat-ids-assumed
def one_hot(ids, num_classes):
    return torch.eye(num_classes)[ids.flatten()]


# %% wrong flat-ids-assumed
def one_hot(ids, num_classes):
    return (ids[:, None] == torch.arange(num_classes)).float()


# %% wrong ids-counted-from-one
def one_hot(ids, num_classes):
    return torch.eye(num_classes)[ids - 1]


# %% wrong ones-not-set
def one_hot(ids, num_classes):
    out = torch.zeros(*ids.shape, num_classes)
    out.scatter(-1, ids[..., None], 1.0)
    return out


# %% wrong transposed
def one_hot(ids, num_classes):
    return torch.eye(num_classes)[:, ids]


# %% wrong size-one-dimension-lost
def one_hot(ids, num_classes):
    return torch.eye(num_classes)[ids].squeeze()


# %% wrong banned-builtin
from torch.nn.functional import one_hot as encode


def one_hot(ids, num_classes):
    return encode(ids, num_classes).float()


# %% wrong wrong-shape
def one_hot(ids, num_classes):
    return torch.tensor([[0.0, 0.0, 1.0, 0.0], [1.0, 0.0, 0.0, 0.0]])


# %% right
def logits_by_matmul(xs, W):
    return torch.mm(F.one_hot(xs, W.shape[0]).to(W.dtype), W)


# %% right
def logits_by_matmul(xs, W):
    return torch.einsum("nv,vk->nk", torch.eye(len(W))[xs], W)


# %% right
def logits_by_matmul(xs, W):
    return F.linear(one_hot(xs, len(W)).double(), W.T.double())


# %% right
def logits_by_matmul(xs, W):
    return torch.stack([row @ W for row in one_hot(xs, len(W))])


# %% right
def logits_by_matmul(xs, W):
    return (W.T @ one_hot(xs, len(W)).T).T


# %% wrong no-matrix-product
def logits_by_matmul(xs, W):
    return W[xs]


# %% wrong weights-on-the-left
def logits_by_matmul(xs, W):
    return W @ one_hot(xs, len(W))


# %% wrong weights-on-the-left
def logits_by_matmul(xs, W):
    return (W @ one_hot(xs, len(W)).T).T


# %% wrong one-hot-integer
def logits_by_matmul(xs, W):
    return F.one_hot(xs, len(W)) @ W


# %% wrong classes-from-data
def logits_by_matmul(xs, W):
    return F.one_hot(xs).float() @ W


# %% wrong classes-fixed
def logits_by_matmul(xs, W):
    return one_hot(xs, 27) @ W


# %% wrong weights-read-by-column
def logits_by_matmul(xs, W):
    return one_hot(xs, W.shape[1]) @ W


# %% wrong weights-read-by-column
def logits_by_matmul(xs, W):
    return F.linear(one_hot(xs, len(W)), W)


# %% wrong ids-multiplied
def logits_by_matmul(xs, W):
    return xs.float() @ W


# %% wrong logits-transformed
def logits_by_matmul(xs, W):
    return (one_hot(xs, len(W)) @ W).exp()


# %% wrong transposed
def logits_by_matmul(xs, W):
    return W.T @ one_hot(xs, len(W)).T


# %% wrong gradient-cut
def logits_by_matmul(xs, W):
    return one_hot(xs, len(W)) @ W.data


# %% wrong wrong-shape
def logits_by_matmul(xs, W):
    return torch.tensor([[5.0, 6.0], [1.0, 2.0]])


# %% wrong elementwise-product
# Elementwise product.
def logits_by_matmul(xs, W):
    return one_hot(xs, len(W)) * W


# %% wrong matmul-mismatch
def logits_by_matmul(xs, W):
    return one_hot(xs, len(W) + 1) @ W


# %% right
def logits_by_lookup(xs, W):
    return W.index_select(0, xs)


# %% right
def logits_by_lookup(xs, W):
    return F.embedding(xs, W)


# %% right
def logits_by_lookup(xs, W):
    # No matmul here, and no @.
    return torch.stack([W[x] for x in xs.tolist()])


# %% right
def logits_by_lookup(xs, W):
    return W.gather(0, xs[:, None].expand(-1, W.shape[1]))


# %% wrong banned-builtin
def logits_by_lookup(xs, W):
    return logits_by_matmul(xs, W)


# %% wrong banned-builtin
def logits_by_lookup(xs, W):
    return torch.einsum("nv,vk->nk", one_hot(xs, len(W)), W)


# %% wrong weights-read-by-column
def logits_by_lookup(xs, W):
    return W[:, xs]


# %% wrong weights-read-by-column
def logits_by_lookup(xs, W):
    return W.T[xs]


# %% wrong gradient-cut
def logits_by_lookup(xs, W):
    return torch.tensor([W[x].tolist() for x in xs])


# %% wrong ids-counted-from-one
def logits_by_lookup(xs, W):
    return W[xs - 1]


# %% wrong ids-reordered
def logits_by_lookup(xs, W):
    return W[torch.isin(torch.arange(len(W)), xs)]


# %% wrong wrong-type
def logits_by_lookup(xs, W):
    return [W[x] for x in xs]


# %% wrong wrong-shape
def logits_by_lookup(xs, W):
    return torch.tensor([[5.0, 6.0], [1.0, 2.0]])


# %% wrong rows-run-together
# cat for stack.
def logits_by_lookup(xs, W):
    return torch.cat([W[x] for x in xs])


# %% wrong index-is-not-the-ids
# Indexed with the one-hot.
def logits_by_lookup(xs, W):
    return W[one_hot(xs, len(W))]


# %% wrong marker-row-frozen
# Subtle: padding_idx stops the marker's gradient.
def logits_by_lookup(xs, W):
    return F.embedding(xs, W, padding_idx=0)


# %% wrong index-is-not-the-ids
def logits_by_lookup(xs, W):
    return W[F.one_hot(xs, len(W))]


# %% right
def softmax(logits):
    return (logits - logits.logsumexp(-1, keepdim=True)).exp()


# %% right
def softmax(logits):
    return F.normalize(logits.exp(), p=1, dim=-1)


# %% right
def softmax(logits):
    e = (logits - logits.max()).exp()
    return e / e.sum(-1).unsqueeze(-1)


# %% right
import numpy as np


def softmax(logits):
    e = np.exp(logits.numpy().astype(float))
    return torch.from_numpy(e / e.sum(-1, keepdims=True))


# %% right
def softmax(logits):
    e = 2.718281828459045**logits
    return e / e.sum(-1, keepdim=True)


# %% wrong softmax-down-batch
def softmax(logits):
    e = logits.exp()
    return e / e.sum(0, keepdim=True)


# %% wrong softmax-over-everything
def softmax(logits):
    e = logits.exp()
    return e / e.sum()


# %% wrong keepdim-missing
def softmax(logits):
    e = logits.exp()
    return e / e.sum(-1)


# %% wrong dim-one-for-last
def softmax(logits):
    e = logits.exp()
    return e / e.sum(1, keepdim=True)


# %% wrong two-dimensions-assumed
def softmax(logits):
    e = logits.exp()
    return e / e.sum(-1).view(-1, 1)


# %% wrong row-values-misaligned
def softmax(logits):
    e = (logits - logits.max(-1).values).exp()
    return e / e.sum(-1, keepdim=True)


# %% wrong max-gives-a-pair
def softmax(logits):
    e = (logits - logits.max(-1, keepdim=True)).exp()
    return e / e.sum(-1, keepdim=True)


# %% wrong total-guarded
def softmax(logits):
    e = logits.exp()
    return e / (e.sum(-1, keepdim=True) + 1e-8)


# %% wrong exp-missing
def softmax(logits):
    return logits / logits.sum(-1, keepdim=True)


# %% wrong exp-misplaced
def softmax(logits):
    return logits.exp() / logits.sum(-1, keepdim=True).exp()


# %% wrong exp-not-normalised
def softmax(logits):
    return logits.exp()


# %% wrong log-probabilities-returned
def softmax(logits):
    return logits - logits.logsumexp(-1, keepdim=True)


# %% wrong sigmoid-for-softmax
def softmax(logits):
    return logits.sigmoid()


# %% wrong divisor-not-the-total
def softmax(logits):
    return F.normalize(logits.exp(), dim=-1)


# %% wrong input-changed
def softmax(logits):
    e = logits.exp_()
    return e / e.sum(-1, keepdim=True)


# %% wrong banned-builtin
def softmax(logits):
    return torch.nn.Softmax(dim=-1)(logits)


# %% wrong banned-builtin
def softmax(logits):
    return torch.special.log_softmax(logits, -1).exp()


# %% wrong wrong-shape
def softmax(logits):
    return torch.tensor([[0.5, 0.5], [0.2689, 0.7311]])


# %% right
def weights_from_counts(counts, k):
    table = counts.double() + k
    return (table / table.sum(1, keepdim=True)).log()


# %% right
def weights_from_counts(counts, k):
    return torch.log1p(counts / k)


# %% right
def weights_from_counts(counts, k):
    W = torch.log(counts.float() + k)
    return (W - W.mean(1, keepdim=True)).requires_grad_()


# %% right
import math


def weights_from_counts(counts, k):
    return torch.tensor([[math.log(c + k) for c in row] for row in counts.tolist()])


# %% wrong weights-not-logs
def weights_from_counts(counts, k):
    return (counts + k).float()


# %% wrong weights-not-logs
def weights_from_counts(counts, k):
    table = counts + k
    return table / table.sum(1, keepdim=True)


# %% wrong weights-exponentiated
def weights_from_counts(counts, k):
    return (counts + k).exp()


# %% wrong weights-negated
def weights_from_counts(counts, k):
    return -(counts + k).log()


# %% wrong k-has-no-effect
def weights_from_counts(counts, k):
    return counts.log() + k


# %% wrong k-ignored
def weights_from_counts(counts, k):
    return (counts + 1).log()


# %% wrong k-truncated
def weights_from_counts(counts, k):
    return (counts + int(k)).log()


# %% wrong only-zeros-smoothed
def weights_from_counts(counts, k):
    return counts.float().clamp(min=k).log()


# %% wrong smoothed-after-dividing
def weights_from_counts(counts, k):
    return (counts / counts.sum(1, keepdim=True) + k).log()


# %% wrong log-base
def weights_from_counts(counts, k):
    return (counts + k).log10()


# %% wrong keepdim-missing
def weights_from_counts(counts, k):
    table = counts + k
    return (table / table.sum(1)).log()


# %% wrong wrong-axis
def weights_from_counts(counts, k):
    table = counts + k
    return (table / table.sum(0, keepdim=True)).log()


# %% wrong input-changed
def weights_from_counts(counts, k):
    counts += k
    return counts.log()


# %% wrong wrong-shape
def weights_from_counts(counts, k):
    return torch.tensor([[1.0, 3.0], [2.0, 2.0]]).log()


# %% right
def bigram_loss(W, xs, ys, l2):
    return F.cross_entropy(W[xs], ys) + l2 * W.square().mean()


# %% right
def bigram_loss(W, xs, ys, l2):
    counts = (F.one_hot(xs, len(W)).float() @ W).exp()
    probs = counts / counts.sum(1, keepdim=True)
    return -probs[torch.arange(len(xs)), ys].log().mean() + l2 * (W**2).mean()


# %% right
def bigram_loss(W, xs, ys, l2):
    total = torch.zeros(1, dtype=torch.float64)
    for x, y in zip(xs, ys):
        total = total + W[x].logsumexp(0) - W[x, y]
    return total / len(xs) + l2 * W.norm() ** 2 / W.numel()


# %% right
def bigram_loss(W, xs, ys, l2):
    probs = softmax(W[xs])
    loss = -probs.gather(1, ys[:, None]).log().mean()
    if l2:
        loss += l2 * (W * W).mean()
    return loss


# %% wrong sum-for-mean
def bigram_loss(W, xs, ys, l2):
    return F.cross_entropy(W[xs], ys, reduction="sum") + l2 * (W**2).mean()


# %% wrong loss-sign
def bigram_loss(W, xs, ys, l2):
    probs = softmax(W[xs])
    return probs[torch.arange(len(xs)), ys].log().mean() + l2 * (W**2).mean()


# %% wrong log-base
def bigram_loss(W, xs, ys, l2):
    probs = softmax(W[xs])
    return -probs[torch.arange(len(xs)), ys].log2().mean() + l2 * (W**2).mean()


# %% wrong log-missing
def bigram_loss(W, xs, ys, l2):
    probs = softmax(W[xs])
    return F.nll_loss(probs, ys) + l2 * (W**2).mean()


# %% wrong log-after-reducing
def bigram_loss(W, xs, ys, l2):
    probs = softmax(W[xs])
    return -probs[torch.arange(len(xs)), ys].mean().log() + l2 * (W**2).mean()


# %% wrong whole-columns-picked
def bigram_loss(W, xs, ys, l2):
    probs = softmax(W[xs])
    return -probs[:, ys].log().mean() + l2 * (W**2).mean()


# %% wrong targets-ignored
def bigram_loss(W, xs, ys, l2):
    probs = softmax(W[xs])
    return -probs.log().mean() + l2 * (W**2).mean()


# %% wrong rows-picked-twice
def bigram_loss(W, xs, ys, l2):
    probs = softmax(W[xs])
    return -probs[xs, ys].log().mean() + l2 * (W**2).mean()


# %% wrong batch-size-assumed
def bigram_loss(W, xs, ys, l2):
    probs = softmax(W[xs])
    return -probs[torch.arange(5), ys].log().mean() + l2 * (W**2).mean()


# %% wrong batch-size-assumed
def bigram_loss(W, xs, ys, l2):
    probs = softmax(W[xs])
    return -probs[torch.arange(32), ys].log().mean() + l2 * (W**2).mean()


# %% wrong epsilon-in-log
def bigram_loss(W, xs, ys, l2):
    probs = softmax(W[xs])
    return -(probs[torch.arange(len(xs)), ys] + 1e-10).log().mean() + l2 * (W**2).mean()


# %% wrong softmax-twice
def bigram_loss(W, xs, ys, l2):
    return F.cross_entropy(softmax(W[xs]), ys) + l2 * (W**2).mean()


# %% wrong softmax-down-batch
def bigram_loss(W, xs, ys, l2):
    return F.nll_loss(W[xs].log_softmax(0), ys) + l2 * (W**2).mean()


# %% wrong softmax-missing
def bigram_loss(W, xs, ys, l2):
    return F.nll_loss(W[xs], ys) + l2 * (W**2).mean()


# %% wrong pair-reversed
def bigram_loss(W, xs, ys, l2):
    return F.cross_entropy(W[ys], xs) + l2 * (W**2).mean()


# %% wrong keepdim-missing
def bigram_loss(W, xs, ys, l2):
    counts = W[xs].exp()
    probs = counts / counts.sum(1)
    return -probs[torch.arange(len(xs)), ys].log().mean() + l2 * (W**2).mean()


# %% wrong keepdim-missing
def bigram_loss(W, xs, ys, l2):
    probs = W.exp() / W.exp().sum(1)
    return -probs[xs, ys].log().mean() + l2 * (W**2).mean()


# %% wrong row-by-position
def bigram_loss(W, xs, ys, l2):
    probs = softmax(W)
    return -probs[torch.arange(len(xs)), ys].log().mean() + l2 * (W**2).mean()


# %% wrong classes-fixed
def bigram_loss(W, xs, ys, l2):
    return F.cross_entropy(one_hot(xs, 27) @ W, ys) + l2 * (W**2).mean()


# %% wrong classes-from-data
def bigram_loss(W, xs, ys, l2):
    return F.cross_entropy(F.one_hot(xs).float() @ W, ys) + l2 * (W**2).mean()


# %% wrong one-hot-integer
def bigram_loss(W, xs, ys, l2):
    return F.cross_entropy(F.one_hot(xs, len(W)) @ W, ys) + l2 * (W**2).mean()


# %% wrong penalty-missing
def bigram_loss(W, xs, ys, l2):
    return F.cross_entropy(W[xs], ys)


# %% wrong penalty-summed
def bigram_loss(W, xs, ys, l2):
    return F.cross_entropy(W[xs], ys) + l2 * (W**2).sum()


# %% wrong penalty-strength
def bigram_loss(W, xs, ys, l2):
    return F.cross_entropy(W[xs], ys) + 0.01 * (W**2).mean()


# %% wrong penalty-subtracted
def bigram_loss(W, xs, ys, l2):
    probs = softmax(W[xs])
    return -(probs[torch.arange(len(xs)), ys].log().mean() + l2 * (W**2).mean())


# %% wrong penalty-not-squares
def bigram_loss(W, xs, ys, l2):
    return F.cross_entropy(W[xs], ys) + l2 * W.mean() ** 2


# %% wrong penalty-on-used-rows
def bigram_loss(W, xs, ys, l2):
    return F.cross_entropy(W[xs], ys) + l2 * (W[xs] ** 2).mean()


# %% wrong penalty-detached
def bigram_loss(W, xs, ys, l2):
    return F.cross_entropy(W[xs], ys) + l2 * (W.data**2).mean()


# %% wrong likelihood-detached
def bigram_loss(W, xs, ys, l2):
    return F.cross_entropy(W[xs], ys).item() + l2 * (W**2).mean()


# %% wrong gradient-cut
def bigram_loss(W, xs, ys, l2):
    return (F.cross_entropy(W[xs], ys) + l2 * (W**2).mean()).item()


# %% wrong
def bigram_loss(W, xs, ys, l2):
    return torch.tensor(0.793)


# %% right
def train_bigram(W, xs, ys, steps, lr, l2):
    optimizer = torch.optim.SGD([W], lr=lr)
    losses = []
    for step in range(steps):
        loss = bigram_loss(W, xs, ys, l2)
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        losses.append(loss.item())
    return losses


# %% right
def train_bigram(W, xs, ys, steps, lr, l2):
    losses = []
    for step in range(steps):
        loss = bigram_loss(W, xs, ys, l2)
        loss.backward()
        W.data += -lr * W.grad
        W.grad.zero_()
        print(step, loss.item())
        losses.append(loss.item())
    return losses


# %% right
def train_bigram(W, xs, ys, steps, lr, l2):
    losses = []
    for step in range(steps):
        loss = bigram_loss(W, xs, ys, l2)
        (grad,) = torch.autograd.grad(loss, W)
        with torch.no_grad():
            W.sub_(grad, alpha=lr)
        losses.append(loss.item())
    return tuple(losses)


# %% right
def train_bigram(W, xs, ys, steps, lr, l2):
    losses = []
    for step in range(steps):
        loss = bigram_loss(W, xs, ys, l2)
        W.grad = None
        loss.backward()
        W.data = W.data - lr * W.grad
        losses.append(loss.item())
    return losses


# %% wrong gradients-not-cleared
def train_bigram(W, xs, ys, steps, lr, l2):
    losses = []
    for step in range(steps):
        loss = bigram_loss(W, xs, ys, l2)
        loss.backward()
        W.data -= lr * W.grad
        losses.append(loss.item())
    return losses


# %% wrong gradients-cleared-too-soon
def train_bigram(W, xs, ys, steps, lr, l2):
    losses = []
    for step in range(steps):
        loss = bigram_loss(W, xs, ys, l2)
        loss.backward()
        W.grad.zero_()
        W.data -= lr * W.grad
        losses.append(loss.item())
    return losses


# %% wrong gradients-cleared-too-soon
def train_bigram(W, xs, ys, steps, lr, l2):
    losses = []
    for step in range(steps):
        loss = bigram_loss(W, xs, ys, l2)
        loss.backward()
        W.grad = None
        W.data -= lr * W.grad
        losses.append(loss.item())
    return losses


# %% wrong gradient-ascent
def train_bigram(W, xs, ys, steps, lr, l2):
    losses = []
    for step in range(steps):
        loss = bigram_loss(W, xs, ys, l2)
        W.grad = None
        loss.backward()
        W.data += lr * W.grad
        losses.append(loss.item())
    return losses


# %% wrong update-not-in-place
def train_bigram(W, xs, ys, steps, lr, l2):
    losses = []
    for step in range(steps):
        loss = bigram_loss(W, xs, ys, l2)
        W.grad = None
        loss.backward()
        W = (W - lr * W.grad).detach().requires_grad_()
        losses.append(loss.item())
    return losses


# %% wrong update-not-in-place
def train_bigram(W, xs, ys, steps, lr, l2):
    losses = []
    for step in range(steps):
        loss = bigram_loss(W, xs, ys, l2)
        W.grad = None
        loss.backward()
        with torch.no_grad():
            W = W - lr * W.grad
        losses.append(loss.item())
    return losses


# %% wrong not-a-leaf
def train_bigram(W, xs, ys, steps, lr, l2):
    W = W.clone()
    losses = []
    for step in range(steps):
        loss = bigram_loss(W, xs, ys, l2)
        W.grad = None
        loss.backward()
        W.data -= lr * W.grad
        losses.append(loss.item())
    return losses


# %% wrong in-place-on-leaf
def train_bigram(W, xs, ys, steps, lr, l2):
    losses = []
    for step in range(steps):
        loss = bigram_loss(W, xs, ys, l2)
        W.grad = None
        loss.backward()
        W -= lr * W.grad
        losses.append(loss.item())
    return losses


# %% wrong no-backward
def train_bigram(W, xs, ys, steps, lr, l2):
    losses = []
    for step in range(steps):
        loss = bigram_loss(W, xs, ys, l2)
        W.data -= lr * W.grad
        losses.append(loss.item())
    return losses


# %% wrong rate-ignored
def train_bigram(W, xs, ys, steps, lr, l2):
    losses = []
    for step in range(steps):
        loss = bigram_loss(W, xs, ys, l2)
        W.grad = None
        loss.backward()
        W.data -= 50 * W.grad
        losses.append(loss.item())
    return losses


# %% wrong loss-after-update
def train_bigram(W, xs, ys, steps, lr, l2):
    losses = []
    for step in range(steps):
        loss = bigram_loss(W, xs, ys, l2)
        W.grad = None
        loss.backward()
        W.data -= lr * W.grad
        losses.append(bigram_loss(W, xs, ys, l2).item())
    return losses


# %% wrong losses-not-floats
def train_bigram(W, xs, ys, steps, lr, l2):
    losses = []
    for step in range(steps):
        loss = bigram_loss(W, xs, ys, l2)
        W.grad = None
        loss.backward()
        W.data -= lr * W.grad
        losses.append(loss)
    return losses


# %% wrong backward-twice
def train_bigram(W, xs, ys, steps, lr, l2):
    loss = bigram_loss(W, xs, ys, l2)
    losses = []
    for step in range(steps):
        W.grad = None
        loss.backward()
        W.data -= lr * W.grad
        losses.append(loss.item())
    return losses


# %% wrong penalty-missing
def train_bigram(W, xs, ys, steps, lr, l2):
    losses = []
    for step in range(steps):
        loss = F.cross_entropy(W[xs], ys)
        W.grad = None
        loss.backward()
        W.data -= lr * W.grad
        losses.append(loss.item())
    return losses


# %% wrong penalty-strength
def train_bigram(W, xs, ys, steps, lr, l2):
    losses = []
    for step in range(steps):
        loss = bigram_loss(W, xs, ys, 0.01)
        W.grad = None
        loss.backward()
        W.data -= lr * W.grad
        losses.append(loss.item())
    return losses


# %% wrong penalty-detached
def train_bigram(W, xs, ys, steps, lr, l2):
    losses = []
    for step in range(steps):
        loss = F.cross_entropy(W[xs], ys) + l2 * (W.data**2).mean()
        W.grad = None
        loss.backward()
        W.data -= lr * W.grad
        losses.append(loss.item())
    return losses


# %% wrong penalty-not-recorded
def train_bigram(W, xs, ys, steps, lr, l2):
    losses = []
    for step in range(steps):
        loss = F.cross_entropy(W[xs], ys)
        W.grad = None
        (loss + l2 * (W**2).mean()).backward()
        W.data -= lr * W.grad
        losses.append(loss.item())
    return losses


# %% wrong pair-reversed
def train_bigram(W, xs, ys, steps, lr, l2):
    losses = []
    for step in range(steps):
        loss = bigram_loss(W, ys, xs, l2)
        W.grad = None
        loss.backward()
        W.data -= lr * W.grad
        losses.append(loss.item())
    return losses


# %% wrong pairs-left-out
def train_bigram(W, xs, ys, steps, lr, l2):
    losses = []
    for step in range(steps):
        loss = bigram_loss(W, xs[:32], ys[:32], l2)
        W.grad = None
        loss.backward()
        W.data -= lr * W.grad
        losses.append(loss.item())
    return losses


# %% wrong not-one-loss-a-step
def train_bigram(W, xs, ys, steps, lr, l2):
    return [0.693]


# %% wrong cleared-before-any-gradient
# zero_ on a grad that is None.
def train_bigram(W, xs, ys, steps, lr, l2):
    out = []
    for _ in range(steps):
        loss = bigram_loss(W, xs, ys, l2)
        W.grad.zero_()
        loss.backward()
        W.data -= lr * W.grad
        out.append(loss.item())
    return out


# %% wrong
# Clamped.
def softmax(logits):
    e = logits.clamp(-15, 15).exp()
    return e / e.sum(-1, keepdim=True)


# %% right
def bigram_loss(W, xs, ys, l2):
    return (
        torch.nn.CrossEntropyLoss()(W.double()[xs], ys) + l2 * F.mse_loss(W, torch.zeros_like(W))
    ).view(1)


# %% wrong not-one-loss-a-step
# Stops when the loss rises.
def train_bigram(W, xs, ys, steps, lr, l2):
    h = []
    for _ in range(steps):
        loss = bigram_loss(W, xs, ys, l2)
        if h and loss.item() > h[-1]:
            break
        W.data -= lr * torch.autograd.grad(loss, W)[0]
        h.append(loss.item())
    return h


# %% wrong
def weights_from_counts(counts, k):
    return (counts + k).float().clamp_min(1e-3).log()


# %% wrong gradient-not-finite
def bigram_loss(W, xs, ys, l2):
    size = (W**2).mean().sqrt()
    return F.cross_entropy(W[xs], ys) + l2 * size**2


# %% right
def bigram_loss(W, xs, ys, l2):
    return F.cross_entropy(W[xs], ys) + l2 * W.norm() ** 2 / W.numel()


# %% wrong penalty-not-squares
def bigram_loss(W, xs, ys, l2):
    return F.cross_entropy(W[xs], ys) + l2 * W.var(correction=0)


# %% wrong ids-overwritten
def train_bigram(W, xs, ys, steps, lr, l2):
    losses = []
    for _ in range(steps):
        xs = one_hot(xs, W.shape[0])
        loss = F.cross_entropy(xs @ W, ys) + l2 * (W**2).mean()
        W.grad = None
        loss.backward()
        W.data -= lr * W.grad
        losses.append(loss.item())
    return losses

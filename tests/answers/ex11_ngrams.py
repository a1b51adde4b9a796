# %% right
def count_ngrams(X, Y, vocab_size):
    counts = torch.zeros((vocab_size,) * (X.shape[1] + 1))
    for context, y in zip(X.tolist(), Y.tolist()):
        counts[tuple(context + [y])] += 1
    return counts


# %% right
def count_ngrams(X, Y, vocab_size):
    counts = torch.zeros((vocab_size,) * (X.shape[1] + 1))
    for i in range(len(X)):
        row = counts
        for x in X[i]:
            row = row[x]
        row[Y[i]] += 1
    print(counts.shape)
    return counts


# %% right
def count_ngrams(X, Y, vocab_size):
    b = X.shape[1]
    flat = torch.zeros_like(Y)
    for column in [*X.T, Y]:
        flat = flat * vocab_size + column
    return torch.bincount(flat, minlength=vocab_size ** (b + 1)).view([vocab_size] * (b + 1))


# %% right
import numpy as np


def count_ngrams(X, Y, vocab_size):
    counts = np.zeros((vocab_size,) * (X.shape[1] + 1))
    np.add.at(counts, (*X.numpy().T, Y.numpy()), 1)
    return torch.from_numpy(counts)


# %% right
def count_ngrams(X, Y, vocab_size):
    grams, times = torch.cat([X, Y[:, None]], 1).unique(dim=0, return_counts=True)
    counts = torch.zeros([vocab_size] * grams.shape[1], dtype=torch.int32)
    counts[grams.unbind(1)] = times.int()
    return counts


# %% right
from collections import Counter


def count_ngrams(X, Y, vocab_size):
    counts = torch.zeros((vocab_size,) * (X.shape[1] + 1))
    for gram, times in Counter(zip(*X.T.tolist(), Y.tolist())).items():
        counts[gram] = times
    return counts


# %% right
def count_ngrams(X, Y, vocab_size):
    grams = torch.column_stack([X, Y]).T
    shape = [vocab_size] * len(grams)
    return torch.sparse_coo_tensor(
        grams, torch.ones(len(Y)), shape, check_invariants=True
    ).to_dense()


# %% wrong ngram-repeats-counted-once
def count_ngrams(X, Y, vocab_size):
    counts = torch.zeros((vocab_size,) * (X.shape[1] + 1))
    counts[(*X.T, Y)] += 1
    return counts


# %% wrong ngram-repeats-counted-once
from collections import Counter


def count_ngrams(X, Y, vocab_size):
    counts = torch.zeros((vocab_size,) * (X.shape[1] + 1))
    for gram, times in Counter((*x, y) for x, y in zip(X, Y)).items():
        counts[gram] = times
    return counts


# %% wrong whole-slices-counted
def count_ngrams(X, Y, vocab_size):
    counts = torch.zeros((vocab_size,) * (X.shape[1] + 1))
    for context, y in zip(X.tolist(), Y.tolist()):
        counts[context + [y]] += 1
    return counts


# %% wrong whole-slices-counted
def count_ngrams(X, Y, vocab_size):
    counts = torch.zeros((vocab_size,) * (X.shape[1] + 1))
    for x, y in zip(X, Y):
        counts[x, y] += 1
    return counts


# %% wrong whole-slices-counted
def count_ngrams(X, Y, vocab_size):
    counts = torch.zeros((vocab_size,) * (X.shape[1] + 1))
    for context, y in zip(X.tolist(), Y.tolist()):
        counts[tuple(context)] += 1
    return counts


# %% wrong no-ngram-counted
def count_ngrams(X, Y, vocab_size):
    counts = torch.zeros((vocab_size,) * (X.shape[1] + 1))
    counts.index_put((*X.T, Y), torch.ones(len(Y)), accumulate=True)
    return counts


# %% wrong contexts-as-one-index
def count_ngrams(X, Y, vocab_size):
    counts = torch.zeros((vocab_size,) * (X.shape[1] + 1))
    for x, y in zip(X, Y):
        counts[x][y] += 1
    return counts


# %% wrong contexts-as-one-index
def count_ngrams(X, Y, vocab_size):
    counts = torch.zeros((vocab_size,) * (X.shape[1] + 1))
    counts[X, Y] += 1
    return counts


# %% wrong ngram-context-reversed
def count_ngrams(X, Y, vocab_size):
    counts = torch.zeros((vocab_size,) * (X.shape[1] + 1))
    for context, y in zip(X.tolist(), Y.tolist()):
        counts[tuple(context[::-1] + [y])] += 1
    return counts


# %% wrong ngram-next-id-first
def count_ngrams(X, Y, vocab_size):
    counts = torch.zeros((vocab_size,) * (X.shape[1] + 1))
    for context, y in zip(X.tolist(), Y.tolist()):
        counts[(y, *context)] += 1
    return counts


# %% wrong ngram-next-id-first
def count_ngrams(X, Y, vocab_size):
    b = X.shape[1]
    flat = (torch.column_stack([X, Y]) * vocab_size ** torch.arange(b + 1)).sum(1)
    return torch.bincount(flat, minlength=vocab_size ** (b + 1)).view([vocab_size] * (b + 1))


# %% wrong ngram-counts-start-at-one
def count_ngrams(X, Y, vocab_size):
    counts = torch.ones((vocab_size,) * (X.shape[1] + 1))
    for context, y in zip(X.tolist(), Y.tolist()):
        counts[tuple(context + [y])] += 1
    return counts


# %% wrong ngram-counts-normalised
def count_ngrams(X, Y, vocab_size):
    counts = torch.zeros((vocab_size,) * (X.shape[1] + 1))
    for context, y in zip(X.tolist(), Y.tolist()):
        counts[tuple(context + [y])] += 1
    return F.normalize(counts, p=1, dim=-1)


# %% wrong ngram-counts-overflow
def count_ngrams(X, Y, vocab_size):
    counts = torch.zeros((vocab_size,) * (X.shape[1] + 1), dtype=torch.uint8)
    for context, y in zip(X.tolist(), Y.tolist()):
        counts[tuple(context + [y])] += 1
    return counts


# %% wrong ngram-counts-overflow
def count_ngrams(X, Y, vocab_size):
    counts = torch.zeros((vocab_size,) * (X.shape[1] + 1), dtype=torch.float16)
    for context, y in zip(X.tolist(), Y.tolist()):
        counts[tuple(context + [y])] += 1
    return counts


# %% wrong ngram-table-left-flat
def count_ngrams(X, Y, vocab_size):
    b = X.shape[1]
    flat = torch.zeros_like(Y)
    for column in [*X.T, Y]:
        flat = flat * vocab_size + column
    return torch.bincount(flat, minlength=vocab_size ** (b + 1)).view(-1, vocab_size)


# %% wrong ngram-table-rank
def count_ngrams(X, Y, vocab_size):
    counts = torch.zeros(vocab_size, vocab_size)
    for context, y in zip(X.tolist(), Y.tolist()):
        counts[context[-1], y] += 1
    return counts


# %% wrong ngram-table-size
def count_ngrams(X, Y, vocab_size):
    counts = torch.zeros((27,) * (X.shape[1] + 1))
    for context, y in zip(X.tolist(), Y.tolist()):
        counts[tuple(context + [y])] += 1
    return counts


# %% wrong ngram-table-size
def count_ngrams(X, Y, vocab_size):
    size = int(max(X.max(), Y.max())) + 1
    counts = torch.zeros((size,) * (X.shape[1] + 1))
    for context, y in zip(X.tolist(), Y.tolist()):
        counts[tuple(context + [y])] += 1
    return counts


# %% wrong context-length-assumed
def count_ngrams(X, Y, vocab_size):
    counts = torch.zeros(vocab_size, vocab_size, vocab_size)
    for (a, b), y in zip(X, Y):
        counts[a, b, y] += 1
    return counts


# %% wrong context-length-assumed
def count_ngrams(X, Y, vocab_size):
    counts = torch.zeros((vocab_size,) * (X.shape[1] + 1))
    for (a, b, c), y in zip(X, Y):
        counts[a, b, c, y] += 1
    return counts


# %% wrong context-length-assumed
def count_ngrams(X, Y, vocab_size):
    counts = torch.zeros((vocab_size,) * (X.shape[1] + 1))
    for context, y in zip(X.tolist(), Y.tolist()):
        counts[context[0], context[1], y] += 1
    return counts


# %% wrong
def count_ngrams(X, Y, vocab_size):
    counts = torch.zeros((vocab_size,) * (X.shape[1] + 1))
    for context, y in zip(X.tolist(), Y.tolist()):
        if any(context):
            counts[(*context, y)] += 1
    return counts


# %% right
def ngram_nll(counts, k, X, Y):
    P = counts + k
    P = P / P.sum(-1, keepdim=True)
    return -P[(*X.T, Y)].log().mean()


# %% right
import math


def ngram_nll(counts, k, X, Y):
    total = 0.0
    for context, y in zip(X.tolist(), Y.tolist()):
        row = counts[tuple(context)].tolist()
        total -= math.log((row[y] + k) / (sum(row) + k * len(row)))
    return total / len(Y)


# %% right
def ngram_nll(counts, k, X, Y):
    return F.cross_entropy((counts[X.unbind(1)].double() + k).log(), Y).reshape(1)


# %% right
def ngram_nll(counts, k, X, Y):
    V = counts.shape[-1]
    flat = (X * V ** torch.arange(X.shape[1] - 1, -1, -1)).sum(1)
    rows = counts.reshape(-1, V)[flat]
    above = rows.gather(1, Y[:, None]).squeeze(1) + k
    return ((rows.sum(1) + V * k).log() - above.log()).mean()


# %% right
import numpy as np


def ngram_nll(counts, k, X, Y):
    table = counts.numpy() + k
    logs = np.log(table / table.sum(-1, keepdims=True))
    return -logs[(*X.numpy().T, Y.numpy())].mean()


# %% right
def ngram_nll(counts, k, X, Y):
    logs = (counts + k).log().log_softmax(-1)
    return -(count_ngrams(X, Y, len(counts)) * logs).sum() / len(Y)


# %% wrong totals-along-the-context
def ngram_nll(counts, k, X, Y):
    P = counts + k
    P = P / P.sum(1, keepdim=True)
    return -P[(*X.T, Y)].log().mean()


# %% wrong totals-along-the-context
def ngram_nll(counts, k, X, Y):
    P = counts + k
    P = P / P.sum(0, keepdim=True)
    return -P[(*X.T, Y)].log().mean()


# %% wrong keepdim-missing
def ngram_nll(counts, k, X, Y):
    P = counts + k
    P = P / P.sum(-1)
    return -P[(*X.T, Y)].log().mean()


# %% wrong keepdim-missing
def ngram_nll(counts, k, X, Y):
    rows = counts[tuple(X.T)] + k
    P = rows / rows.sum(1)
    return -P[torch.arange(len(Y)), Y].log().mean()


# %% wrong grand-total
def ngram_nll(counts, k, X, Y):
    P = counts + k
    P = P / P.sum()
    return -P[(*X.T, Y)].log().mean()


# %% wrong ngram-counts-not-divided
def ngram_nll(counts, k, X, Y):
    P = counts + k
    return -P[(*X.T, Y)].log().mean()


# %% wrong ngram-counts-as-logits
def ngram_nll(counts, k, X, Y):
    rows = counts[tuple(X.T)] + k
    return F.cross_entropy(rows, Y)


# %% wrong k-ignored
def ngram_nll(counts, k, X, Y):
    P = counts + 1
    P = P / P.sum(-1, keepdim=True)
    return -P[(*X.T, Y)].log().mean()


# %% wrong k-truncated
def ngram_nll(counts, k, X, Y):
    P = counts + torch.full_like(counts, k)
    P = P / P.sum(-1, keepdim=True)
    return -P[(*X.T, Y)].log().mean()


# %% wrong only-zeros-smoothed
def ngram_nll(counts, k, X, Y):
    P = torch.where(counts == 0, k, counts)
    P = P / P.sum(-1, keepdim=True)
    return -P[(*X.T, Y)].log().mean()


# %% wrong smoothed-after-dividing
def ngram_nll(counts, k, X, Y):
    P = counts / counts.sum(-1, keepdim=True) + k
    return -P[(*X.T, Y)].log().mean()


# %% wrong ngram-total-not-smoothed
def ngram_nll(counts, k, X, Y):
    P = (counts + k) / counts.sum(-1, keepdim=True)
    return -P[(*X.T, Y)].log().mean()


# %% wrong ngram-total-missmoothed
def ngram_nll(counts, k, X, Y):
    P = (counts + k) / (counts.sum(-1, keepdim=True) + k)
    return -P[(*X.T, Y)].log().mean()


# %% wrong ngram-total-missmoothed
def ngram_nll(counts, k, X, Y):
    P = (counts + k) / (counts.sum(-1, keepdim=True) + 27 * k)
    return -P[(*X.T, Y)].log().mean()


# %% wrong ngram-total-missmoothed
def ngram_nll(counts, k, X, Y):
    P = (counts + k) / (counts.sum(-1, keepdim=True) + k * X.shape[1])
    return -P[(*X.T, Y)].log().mean()


# %% wrong ngram-cell-not-smoothed
def ngram_nll(counts, k, X, Y):
    P = counts / (counts + k).sum(-1, keepdim=True)
    return -P[(*X.T, Y)].log().mean()


# %% wrong ngram-context-reversed
def ngram_nll(counts, k, X, Y):
    P = counts + k
    P = P / P.sum(-1, keepdim=True)
    return -P[(*X.flip(1).T, Y)].log().mean()


# %% wrong ngram-next-id-first
def ngram_nll(counts, k, X, Y):
    P = counts + k
    P = P / P.sum(-1, keepdim=True)
    return -P[(Y, *X.T)].log().mean()


# %% wrong contexts-as-one-index
def ngram_nll(counts, k, X, Y):
    P = counts + k
    P = P / P.sum(-1, keepdim=True)
    return -P[X, Y].log().mean()


# %% wrong loss-sign
def ngram_nll(counts, k, X, Y):
    P = counts + k
    P = P / P.sum(-1, keepdim=True)
    return P[(*X.T, Y)].log().mean()


# %% wrong sum-for-mean
def ngram_nll(counts, k, X, Y):
    P = counts + k
    P = P / P.sum(-1, keepdim=True)
    return -P[(*X.T, Y)].log().sum()


# %% wrong log-base
def ngram_nll(counts, k, X, Y):
    P = counts + k
    P = P / P.sum(-1, keepdim=True)
    return -P[(*X.T, Y)].log2().mean()


# %% wrong whole-columns-picked
def ngram_nll(counts, k, X, Y):
    P = counts + k
    P = P / P.sum(-1, keepdim=True)
    return -P[tuple(X.T)][:, Y].log().mean()


# %% wrong epsilon-in-log
def ngram_nll(counts, k, X, Y):
    P = counts + k
    P = P / P.sum(-1, keepdim=True)
    return -(P[(*X.T, Y)] + 1e-10).log().mean()


# %% wrong not-finite
def ngram_nll(counts, k, X, Y):
    P = counts + k
    P = P / P.sum(-1, keepdim=True)
    return -P[(*X.T, Y)].double().prod().log() / len(Y)


# %% wrong input-changed
def ngram_nll(counts, k, X, Y):
    P = counts.float()
    P += k
    P = P / P.sum(-1, keepdim=True)
    return -P[(*X.T, Y)].log().mean()


# %% wrong unseen-ngrams-skipped
def ngram_nll(counts, k, X, Y):
    losses = []
    for context, y in zip(X.tolist(), Y.tolist()):
        row = counts[tuple(context)]
        if row.sum() > 0:
            losses.append(-torch.log((row[y] + k) / (row + k).sum()))
    return sum(losses) / len(losses)


# %% wrong context-length-assumed
def ngram_nll(counts, k, X, Y):
    P = counts + k
    P = P / P.sum(2, keepdim=True)
    return -P[(*X.T, Y)].log().mean()


# %% wrong context-length-assumed
def ngram_nll(counts, k, X, Y):
    P = counts + k
    P = P / P.sum(-1, keepdim=True)
    return -P[X[:, 0], X[:, 1], Y].log().mean()


# %% wrong context-length-assumed
def ngram_nll(counts, k, X, Y):
    P = counts + k
    P = P / P.sum(-1, keepdim=True)
    return -P[X[:, 0], X[:, 1], X[:, 2], Y].log().mean()


# %% wrong contexts-as-one-index
def ngram_nll(counts, k, X, Y):
    P = counts + k
    P = P / P.sum(-1, keepdim=True)
    return -sum(P[x][y].log() for x, y in zip(X, Y)) / len(Y)


# %% wrong contexts-as-one-index
def ngram_nll(counts, k, X, Y):
    P = counts + k
    P = P / P.sum(-1, keepdim=True)
    return -sum(P[x, y].log() for x, y in zip(X, Y)) / len(Y)


# %% right
def choose_k(counts, candidates, X_dev, Y_dev):
    best_k, best_loss = None, float("inf")
    for k in candidates:
        loss = ngram_nll(counts, k, X_dev, Y_dev)
        if loss < best_loss:
            best_k, best_loss = k, loss
    return best_k


# %% right
def choose_k(counts, candidates, X_dev, Y_dev):
    best_k, best_loss = 0, 1e9
    for k in sorted(candidates):
        loss = ngram_nll(counts, k, X_dev, Y_dev)
        if loss <= best_loss:
            best_k, best_loss = k, loss
        print(k, loss)
    return best_k


# %% right
def choose_k(counts, candidates, X_dev, Y_dev):
    losses = [float(ngram_nll(counts, k, X_dev, Y_dev)) for k in candidates]
    return torch.tensor(candidates)[torch.tensor(losses).argmin()]


# %% right
def choose_k(counts, candidates, X_dev, Y_dev):
    losses = [float(ngram_nll(counts, k, X_dev, Y_dev)) for k in candidates]
    return sorted(zip(losses, candidates))[0][1]


# %% right
def choose_k(counts, candidates, X_dev, Y_dev):
    ks = torch.tensor(candidates, dtype=torch.float64)
    rows = counts[tuple(X_dev.T)] + ks[:, None, None]
    logs = (rows / rows.sum(2, keepdim=True)).log()
    return ks[logs[:, torch.arange(len(Y_dev)), Y_dev].sum(1).argmax()].item()


# %% wrong loss-returned-for-k
def choose_k(counts, candidates, X_dev, Y_dev):
    losses = [float(ngram_nll(counts, k, X_dev, Y_dev)) for k in candidates]
    return min(losses)


# %% wrong position-returned-for-k
def choose_k(counts, candidates, X_dev, Y_dev):
    losses = [float(ngram_nll(counts, k, X_dev, Y_dev)) for k in candidates]
    return torch.tensor(losses).argmin()


# %% wrong highest-loss-chosen
def choose_k(counts, candidates, X_dev, Y_dev):
    best_k, best_loss = None, 0
    for k in candidates:
        loss = ngram_nll(counts, k, X_dev, Y_dev)
        if loss > best_loss:
            best_k, best_loss = k, loss
    return best_k


# %% wrong smallest-k-always
def choose_k(counts, candidates, X_dev, Y_dev):
    losses = [float(ngram_nll(counts, k, X_dev, Y_dev)) for k in candidates]
    return min(zip(candidates, losses))[0]


# %% wrong smallest-k-always
def choose_k(counts, candidates, X_dev, Y_dev):
    def loss(k):
        P = (counts + k) / (counts + k).sum(-1, keepdim=True)
        return -(counts * P.log()).sum() / counts.sum()

    return min(candidates, key=loss)


# %% wrong first-k-always
def choose_k(counts, candidates, X_dev, Y_dev):
    best_k, best_loss = candidates[0], 0
    for k in candidates:
        loss = ngram_nll(counts, k, X_dev, Y_dev)
        if loss < best_loss:
            best_k, best_loss = k, loss
    return best_k


# %% wrong first-k-always
def choose_k(counts, candidates, X_dev, Y_dev):
    best_k, best_loss = None, float("inf")
    for k in candidates:
        loss = ngram_nll(counts, 1, X_dev, Y_dev)
        if loss < best_loss:
            best_k, best_loss = k, loss
    return best_k


# %% wrong last-k-always
def choose_k(counts, candidates, X_dev, Y_dev):
    best_k, best_loss = None, float("inf")
    for k in candidates:
        loss = ngram_nll(counts, k, X_dev, Y_dev)
        if loss < best_loss:
            best_k = k
    return best_k


# %% wrong last-k-always
def choose_k(counts, candidates, X_dev, Y_dev):
    best_k, best_loss = None, float("inf")
    for k in candidates:
        loss = ngram_nll(counts, k, X_dev, Y_dev)
        if loss < best_loss:
            best_k, best_loss = k, loss
    return k


# %% wrong no-k-chosen
def choose_k(counts, candidates, X_dev, Y_dev):
    best_k, best_loss = None, 0
    for k in candidates:
        loss = ngram_nll(counts, k, X_dev, Y_dev)
        if loss < best_loss:
            best_k, best_loss = k, loss
    return best_k


# %% wrong k-search-stopped-early
def choose_k(counts, candidates, X_dev, Y_dev):
    best_k, best_loss = None, float("inf")
    for k in candidates:
        loss = ngram_nll(counts, k, X_dev, Y_dev)
        if loss < best_loss:
            best_k, best_loss = k, loss
        else:
            break
    return best_k


# %% wrong k-search-stopped-early
def choose_k(counts, candidates, X_dev, Y_dev):
    best_k, best_loss = None, float("inf")
    for k in sorted(candidates):
        loss = ngram_nll(counts, k, X_dev, Y_dev)
        if loss < best_loss:
            best_k, best_loss = k, loss
        else:
            break
    return best_k


# %% wrong input-changed
def choose_k(counts, candidates, X_dev, Y_dev):
    candidates.sort(key=lambda k: ngram_nll(counts, k, X_dev, Y_dev))
    return candidates[0]


# %% wrong wrong-type
def choose_k(counts, candidates, X_dev, Y_dev):
    best_k, best_loss = None, float("inf")
    for k in candidates:
        loss = ngram_nll(counts, k, X_dev, Y_dev)
        if loss < best_loss:
            best_k, best_loss = k, loss
    return best_k, best_loss


# %% wrong
def choose_k(counts, candidates, X_dev, Y_dev):
    best_k, best_loss = None, float("inf")
    for k in candidates:
        loss = ngram_nll(counts, k, X_dev, Y_dev)
        if loss < best_loss:
            best_k = k
        best_loss = loss
    return best_k


# %% wrong
def choose_k(counts, candidates, X_dev, Y_dev):
    return min(candidates, key=lambda k: round(ngram_nll(counts, k, X_dev, Y_dev), 3))


# %% wrong
def choose_k(counts, candidates, X_dev, Y_dev):
    losses = [float(ngram_nll(counts, k, X_dev, Y_dev)) for k in candidates]
    return sorted(candidates)[losses.index(min(losses))]


# %% right
def next_probs(logits, temperature, top_k):
    z = logits / temperature
    if top_k is not None:
        cut = z.topk(min(top_k, z.shape[1])).values[:, -1:]
        z[z < cut] = -1e9
    return F.softmax(z, dim=1)


# %% right
def next_probs(logits, temperature, top_k):
    p = F.softmax(logits / temperature, dim=1)
    if top_k is None:
        return p
    values, ids = p.topk(min(top_k, p.shape[1]))
    p = torch.zeros_like(p).scatter(1, ids, values)
    return p / p.sum(1, keepdim=True)


# %% right
import math


def next_probs(logits, temperature, top_k):
    rows = []
    for row in logits.tolist():
        kept = sorted(row, reverse=True)[:top_k]
        weights = [math.exp((x - kept[0]) / temperature) if x in kept else 0.0 for x in row]
        rows.append([w / sum(weights) for w in weights])
    return torch.tensor(rows, dtype=torch.float64)


# %% right
def next_probs(logits, temperature, top_k):
    order = logits.argsort(1, descending=True)[:, :top_k]
    z = logits.gather(1, order) * (1 / temperature)
    return torch.zeros_like(logits).scatter(1, order, (z - z.logsumexp(1, keepdim=True)).exp())


# %% right
def next_probs(logits, temperature, top_k):
    z = logits.clone()
    if top_k and top_k < z.shape[1]:
        z.scatter_(1, z.topk(z.shape[1] - top_k, largest=False).indices, -1e9)
    return (z / temperature).softmax(-1)


# %% right
import numpy as np


def next_probs(logits, temperature, top_k):
    z = logits.double().numpy() / temperature
    e = np.exp(z - z.max(1, keepdims=True))
    if top_k is not None:
        e *= (-z).argsort(1).argsort(1) < top_k
    return torch.from_numpy(e / e.sum(1, keepdims=True))


# %% right
def next_probs(logits, temperature, top_k):
    z = logits.log_softmax(1) / temperature
    if top_k is not None:
        cut = z.topk(min(top_k, z.shape[1])).values[:, -1:]
        z = z.masked_fill(z < cut, float("-inf"))
    return F.softmax(z, dim=1)


# %% wrong temperature-multiplied
def next_probs(logits, temperature, top_k):
    z = logits * temperature
    if top_k is not None:
        cut = z.topk(min(top_k, z.shape[1])).values[:, -1:]
        z = z.masked_fill(z < cut, float("-inf"))
    return F.softmax(z, dim=1)


# %% wrong temperature-has-no-effect
def next_probs(logits, temperature, top_k):
    p = logits.exp() / temperature
    p = p / p.sum(1, keepdim=True)
    if top_k is None:
        return p
    values, ids = p.topk(min(top_k, p.shape[1]))
    p = torch.zeros_like(p).scatter(1, ids, values)
    return p / p.sum(1, keepdim=True)


# %% wrong temperature-has-no-effect
def next_probs(logits, temperature, top_k):
    z = logits / temperature
    if top_k is not None:
        cut = z.topk(min(top_k, z.shape[1])).values[:, -1:]
        z = logits.masked_fill(z < cut, float("-inf"))
    return F.softmax(z, dim=1)


# %% wrong temperature-on-probabilities
def next_probs(logits, temperature, top_k):
    z = logits
    if top_k is not None:
        cut = z.topk(min(top_k, z.shape[1])).values[:, -1:]
        z = z.masked_fill(z < cut, float("-inf"))
    return F.softmax(z, dim=1) / temperature


# %% wrong temperature-on-probabilities
def next_probs(logits, temperature, top_k):
    z = logits.softmax(1) / temperature
    if top_k is not None:
        cut = z.topk(min(top_k, z.shape[1])).values[:, -1:]
        z = z.masked_fill(z < cut, float("-inf"))
    return F.softmax(z, dim=1)


# %% wrong temperature-after-rounding
def next_probs(logits, temperature, top_k):
    z = logits.softmax(1).log() / temperature
    if top_k is not None:
        cut = z.topk(min(top_k, z.shape[1])).values[:, -1:]
        z = z.masked_fill(z < cut, float("-inf"))
    return F.softmax(z, dim=1)


# %% wrong temperature-after-rounding
def next_probs(logits, temperature, top_k):
    p = logits.softmax(1) ** (1 / temperature)
    p = p / p.sum(1, keepdim=True)
    if top_k is None:
        return p
    values, ids = p.topk(min(top_k, p.shape[1]))
    p = torch.zeros_like(p).scatter(1, ids, values)
    return p / p.sum(1, keepdim=True)


# %% wrong logits-returned-for-probabilities
def next_probs(logits, temperature, top_k):
    z = logits / temperature
    if top_k is not None:
        cut = z.topk(min(top_k, z.shape[1])).values[:, -1:]
        z = z.masked_fill(z < cut, float("-inf"))
    return F.log_softmax(z, dim=1)


# %% wrong softmax-down-batch
def next_probs(logits, temperature, top_k):
    z = logits / temperature
    if top_k is not None:
        cut = z.topk(min(top_k, z.shape[1])).values[:, -1:]
        z = z.masked_fill(z < cut, float("-inf"))
    return F.softmax(z, dim=0)


# %% wrong softmax-twice
def next_probs(logits, temperature, top_k):
    p = F.softmax(logits / temperature, dim=1)
    if top_k is None:
        return p
    values, ids = p.topk(min(top_k, p.shape[1]))
    p = torch.zeros_like(p).scatter(1, ids, values)
    return p.softmax(1)


# %% wrong top-k-ignored
def next_probs(logits, temperature, top_k):
    z = logits / temperature
    if top_k is not None:
        cut = z.topk(min(top_k, z.shape[1])).values[:, -1:]
        z.masked_fill(z < cut, float("-inf"))
    return F.softmax(z, dim=1)


# %% wrong top-k-not-renormalised
def next_probs(logits, temperature, top_k):
    p = F.softmax(logits / temperature, dim=1)
    if top_k is None:
        return p
    values, ids = p.topk(min(top_k, p.shape[1]))
    p = torch.zeros_like(p).scatter(1, ids, values)
    return p


# %% wrong dropped-logits-set-to-zero
def next_probs(logits, temperature, top_k):
    z = logits / temperature
    if top_k is not None:
        cut = z.topk(min(top_k, z.shape[1])).values[:, -1:]
        z[z < cut] = 0
    return F.softmax(z, dim=1)


# %% wrong top-k-columns-lost
def next_probs(logits, temperature, top_k):
    p = F.softmax(logits / temperature, dim=1)
    if top_k is None:
        return p
    values, ids = p.topk(min(top_k, p.shape[1]))
    return values / values.sum(1, keepdim=True)


# %% wrong top-k-off-by-one
def next_probs(logits, temperature, top_k):
    z = logits / temperature
    if top_k is not None:
        cut = z.topk(min(top_k, z.shape[1])).values[:, -1:]
        z[z <= cut] = float("-inf")
    return F.softmax(z, dim=1)


# %% wrong top-k-wrong-end
def next_probs(logits, temperature, top_k):
    z = logits / temperature
    if top_k is not None:
        cut = z.topk(min(top_k, z.shape[1])).values[:, -1:]
        z[z >= cut] = float("-inf")
    return F.softmax(z, dim=1)


# %% wrong top-k-wrong-end
def next_probs(logits, temperature, top_k):
    z = logits / temperature
    if top_k is not None:
        cut = z.argsort(1)[:, top_k:]
        z = z.scatter(1, cut, float("-inf"))
    return F.softmax(z, dim=1)


# %% wrong one-cut-for-the-batch
def next_probs(logits, temperature, top_k):
    z = logits / temperature
    if top_k is not None:
        cut = z.flatten().topk(top_k).values[-1]
        z = z.masked_fill(z < cut, float("-inf"))
    return F.softmax(z, dim=1)


# %% wrong one-cut-for-the-batch
def next_probs(logits, temperature, top_k):
    z = logits / temperature
    if top_k is not None:
        cut = z.topk(top_k).values.min()
        z = z.masked_fill(z < cut, float("-inf"))
    return F.softmax(z, dim=1)


# %% wrong one-cut-for-the-batch
def next_probs(logits, temperature, top_k):
    z = logits / temperature
    if top_k is not None:
        cut = z.topk(top_k, dim=0).values[-1]
        z = z.masked_fill(z < cut, float("-inf"))
    return F.softmax(z, dim=1)


# %% wrong one-cut-for-the-batch
def next_probs(logits, temperature, top_k):
    p = F.softmax(logits / temperature, dim=1)
    if top_k is None:
        return p
    values, ids = p.topk(min(top_k, p.shape[1]))
    keep = torch.zeros_like(p)
    keep[:, ids] = 1
    return F.normalize(p * keep, p=1)


# %% wrong row-values-misaligned
def next_probs(logits, temperature, top_k):
    z = logits / temperature
    if top_k is not None:
        cut = z.topk(min(top_k, z.shape[1])).values[:, -1]
        z = z.masked_fill(z < cut, float("-inf"))
    return F.softmax(z, dim=1)


# %% wrong top-k-beyond-the-row
def next_probs(logits, temperature, top_k):
    z = logits / temperature
    if top_k is not None:
        cut = z.topk(top_k).values[:, -1:]
        z = z.masked_fill(z < cut, float("-inf"))
    return F.softmax(z, dim=1)


# %% wrong top-k-beyond-the-row
def next_probs(logits, temperature, top_k):
    z = logits / temperature
    if top_k is not None:
        cut = z.sort(descending=True).values[:, top_k - 1, None]
        z = z.masked_fill(z < cut, float("-inf"))
    return F.softmax(z, dim=1)


# %% wrong top-k-none-not-handled
def next_probs(logits, temperature, top_k):
    z = logits / temperature
    cut = z.topk(min(top_k, z.shape[1])).values[:, -1:]
    return z.masked_fill(z < cut, float("-inf")).softmax(1)


# %% wrong scaled-logits-overflow
def next_probs(logits, temperature, top_k):
    z = logits / temperature
    if top_k is not None:
        cut = z.topk(min(top_k, z.shape[1])).values[:, -1:]
        z = z.masked_fill(z < cut, float("-inf"))
    return z.exp() / z.exp().sum(1, keepdim=True)


# %% wrong scaled-logits-overflow
def next_probs(logits, temperature, top_k):
    z = logits / temperature
    if top_k is not None:
        cut = z.topk(min(top_k, z.shape[1])).values[:, -1:]
        z = z.masked_fill(z < cut, float("-inf"))
    return (z - z.max()).exp() / (z - z.max()).exp().sum(1, keepdim=True)


# %% wrong dropped-symbol-not-ruled-out
def next_probs(logits, temperature, top_k):
    z = logits / temperature
    if top_k is not None:
        cut = z.topk(min(top_k, z.shape[1])).values[:, -1:]
        z[z < cut] = -1e4
    return F.softmax(z, dim=1)


# %% wrong dropped-symbol-not-ruled-out
def next_probs(logits, temperature, top_k):
    z = logits / temperature
    if top_k is not None:
        cut = z.topk(min(top_k, z.shape[1])).values[:, -1:]
        z[z < cut] = -50
    return F.softmax(z, dim=1)


# %% wrong size-one-dimension-lost
def next_probs(logits, temperature, top_k):
    z = logits / temperature
    if top_k is not None:
        cut = z.topk(min(top_k, z.shape[1])).values[:, -1:]
        z = z.masked_fill(z < cut, float("-inf"))
    return F.softmax(z, dim=1).squeeze()


# %% wrong input-changed
def next_probs(logits, temperature, top_k):
    logits /= temperature
    z = logits
    if top_k is not None:
        cut = z.topk(min(top_k, z.shape[1])).values[:, -1:]
        z = z.masked_fill(z < cut, float("-inf"))
    return F.softmax(z, dim=1)


# %% wrong candidate-smoothed-twice
def choose_k(counts, candidates, X_dev, Y_dev):
    return min(candidates, key=lambda k: float(ngram_nll(counts + k, k, X_dev, Y_dev)))


# %% wrong smallest-k-always
def choose_k(counts, candidates, X_dev, Y_dev):
    counts = count_ngrams(X_dev, Y_dev, counts.shape[0])
    return min(candidates, key=lambda k: float(ngram_nll(counts, k, X_dev, Y_dev)))


# %% wrong cut-off-on-another-scale
def next_probs(logits, temperature, top_k):
    z = logits / temperature
    if top_k is not None:
        cut = logits.topk(min(top_k, z.shape[1])).values[:, -1:]
        z[z < cut] = -torch.inf
    return z.softmax(1)

# %% right
def log_sum_exp(logits):
    m = logits.detach().max(1, keepdim=True)[0]
    return (m + (logits - m).exp().sum(1, keepdim=True).log())[:, 0]


# %% right
def log_sum_exp(logits):
    logits = logits.double()
    m = logits.max(1, keepdim=True).values
    return m.view(-1) + torch.log((logits - m).exp().sum(1))


# %% right
def log_sum_exp(logits):
    return torch.stack([max(row) + (row - max(row)).exp().sum().log() for row in logits])


# %% right
def log_sum_exp(logits):
    total = logits[:, 0]
    for column in logits.T[1:]:
        total = torch.logaddexp(total, column)
    return total


# %% wrong no-maximum-removed
def log_sum_exp(logits):
    return logits.exp().sum(1).log()


# %% wrong no-maximum-removed
def log_sum_exp(logits):
    return logits.double().exp().sum(1).log()


# %% wrong no-maximum-removed
def log_sum_exp(logits):
    m = logits.max(1, keepdim=True).values
    return ((logits - m).exp().sum(1) * m[:, 0].exp()).log()


# %% wrong one-maximum-for-all
def log_sum_exp(logits):
    m = logits.max()
    return (m + (logits - m).exp().sum(1, keepdim=True).log())[:, 0]


# %% wrong one-maximum-for-all
def log_sum_exp(logits):
    m = logits.max()
    return m + ((logits - m).exp().sum(1) + 1e-12).log()


# %% wrong low-rows-underflow
def log_sum_exp(logits):
    m = logits.abs().amax(1, keepdim=True)
    return (m + (logits - m).exp().sum(1, keepdim=True).log())[:, 0]


# %% wrong shift-not-the-maximum
def log_sum_exp(logits):
    m = logits.mean(1, keepdim=True)
    return (m + (logits - m).exp().sum(1, keepdim=True).log())[:, 0]


# %% wrong shift-not-the-maximum
def log_sum_exp(logits):
    m = logits.amin(1, keepdim=True)
    return (m + (logits - m).exp().sum(1, keepdim=True).log())[:, 0]


# %% wrong maximum-not-added-back
def log_sum_exp(logits):
    m = logits.max(1, keepdim=True).values
    return (logits - m).exp().sum(1).log()


# %% wrong maximum-not-added-back
def log_sum_exp(logits):
    m = logits.max(1, keepdim=True).values
    return m[:, 0] + logits.exp().sum(1).log()


# %% wrong column-plus-flat
def log_sum_exp(logits):
    m = logits.max(1, keepdim=True).values
    return m + (logits - m).exp().sum(1).log()


# %% wrong row-values-misaligned
def log_sum_exp(logits):
    m = logits.amax(1)
    return m + (logits - m).exp().sum(1).log()


# %% wrong max-gives-a-pair
def log_sum_exp(logits):
    m = logits.max(1, keepdim=True)
    return m + (logits - m).exp().sum(1).log()


# %% wrong softmax-down-batch
def log_sum_exp(logits):
    m = logits.amax(0)
    return m + (logits - m).exp().sum(0).log()


# %% wrong softmax-over-everything
def log_sum_exp(logits):
    m = logits.max(1, keepdim=True).values
    return m[:, 0] + (logits - m).exp().sum().log()


# %% wrong sum-not-logged
def log_sum_exp(logits):
    m = logits.max(1, keepdim=True).values
    return m[:, 0] + (logits - m).exp().sum(1)


# %% wrong log-inside-sum
def log_sum_exp(logits):
    m = logits.max(1, keepdim=True).values
    return m[:, 0] + (logits - m).exp().log().sum(1)


# %% wrong exponentials-averaged
def log_sum_exp(logits):
    m = logits.max(1, keepdim=True).values
    return m[:, 0] + (logits - m).exp().mean(1).log()


# %% wrong log-base
def log_sum_exp(logits):
    m = logits.max(1, keepdim=True).values
    return m[:, 0] + (logits - m).exp().sum(1).log10()


# %% wrong logits-clamped
def log_sum_exp(logits):
    return logits.clamp(-80, 80).exp().sum(1).log()


# %% wrong size-one-dimension-lost
def log_sum_exp(logits):
    m = logits.max(1, keepdim=True).values
    return (m + (logits - m).exp().sum(1, keepdim=True).log()).squeeze()


# %% wrong gradient-differs
def log_sum_exp(logits):
    m = logits.max(1, keepdim=True).values
    return m[:, 0] + (logits - m.detach()).exp().sum(1).log()


# %% wrong input-changed
def log_sum_exp(logits):
    m = logits.max(1, keepdim=True).values
    logits -= m
    return m[:, 0] + logits.exp().sum(1).log()


# %% wrong banned-builtin
def log_sum_exp(logits):
    return torch.special.logsumexp(logits, 1)


# %% wrong wrong-shape
def log_sum_exp(logits):
    return torch.tensor([0.69, 1000.69])


# %% right
def log_softmax(logits):
    z = logits - logits.max(1, keepdim=True).values.detach()
    return z - z.exp().sum(1, keepdim=True).log()


# %% right
def log_softmax(logits):
    return (logits.T - log_sum_exp(logits)).T


# %% right
def log_softmax(logits):
    return torch.stack([row - log_sum_exp(row[None]) for row in logits.double()])


# %% wrong log-after-softmax
def log_softmax(logits):
    z = logits - logits.amax(1, keepdim=True)
    probs = z.exp() / z.exp().sum(1, keepdim=True)
    return probs.log()


# %% wrong log-after-softmax
def log_softmax(logits):
    logits = logits.double()
    z = logits - logits.amax(1, keepdim=True)
    probs = z.exp() / z.exp().sum(1, keepdim=True)
    return probs.log()


# %% wrong epsilon-in-log
def log_softmax(logits):
    z = logits - logits.amax(1, keepdim=True)
    probs = z.exp() / z.exp().sum(1, keepdim=True)
    return (probs + 1e-9).log()


# %% wrong epsilon-in-log
def log_softmax(logits):
    z = logits - logits.amax(1, keepdim=True)
    probs = z.exp() / z.exp().sum(1, keepdim=True)
    return probs.clamp(min=torch.finfo(probs.dtype).tiny).log()


# %% wrong no-maximum-removed
def log_softmax(logits):
    return logits - logits.exp().sum(1, keepdim=True).log()


# %% wrong one-maximum-for-all
def log_softmax(logits):
    z = logits - logits.max()
    return z - z.exp().sum(1, keepdim=True).log()


# %% wrong shift-not-the-maximum
def log_softmax(logits):
    z = logits - logits.mean(1, keepdim=True)
    return z - z.exp().sum(1, keepdim=True).log()


# %% wrong maximum-down-batch
def log_softmax(logits):
    z = logits - logits.amax(0)
    return z - z.exp().sum(1, keepdim=True).log()


# %% wrong maximum-not-added-back
def log_softmax(logits):
    z = logits - logits.amax(1, keepdim=True)
    return logits - z.exp().sum(1, keepdim=True).log()


# %% wrong row-values-misaligned
def log_softmax(logits):
    return logits - log_sum_exp(logits)


# %% wrong softmax-down-batch
def log_softmax(logits):
    return logits - log_sum_exp(logits.T)


# %% wrong logs-divided
def log_softmax(logits):
    return logits / log_sum_exp(logits)[:, None]


# %% wrong log-missing
def log_softmax(logits):
    z = logits - logits.amax(1, keepdim=True)
    probs = z.exp() / z.exp().sum(1, keepdim=True)
    return probs


# %% wrong negated
def log_softmax(logits):
    return log_sum_exp(logits)[:, None] - logits


# %% wrong gradient-differs
def log_softmax(logits):
    return logits - log_sum_exp(logits).detach()[:, None]


# %% wrong banned-builtin
def log_softmax(logits):
    return F.log_softmax(logits, 1)


# %% wrong wrong-shape
def log_softmax(logits):
    return torch.tensor([[0.0, -1000.0]])


# %% right
def cross_entropy(logits, targets):
    return F.nll_loss(log_softmax(logits), targets)


# %% right
def cross_entropy(logits, targets):
    return (log_sum_exp(logits) - logits.gather(1, targets[:, None])[:, 0]).mean()


# %% right
def cross_entropy(logits, targets):
    return log_sum_exp(logits).mean() - logits[torch.arange(len(targets)), targets].mean()


# %% right
def cross_entropy(logits, targets):
    return -(F.one_hot(targets, logits.shape[1]) * log_softmax(logits)).sum() / len(targets)


# %% right
def cross_entropy(logits, targets):
    total = torch.zeros(1)
    for row, target in zip(log_softmax(logits), targets):
        total = total - row[target] / len(targets)
    return total


# %% wrong sum-for-mean
def cross_entropy(logits, targets):
    return -log_softmax(logits)[torch.arange(len(targets)), targets].sum()


# %% wrong loss-sign
def cross_entropy(logits, targets):
    return log_softmax(logits)[torch.arange(len(targets)), targets].mean()


# %% wrong loss-not-reduced
def cross_entropy(logits, targets):
    return -log_softmax(logits)[torch.arange(len(targets)), targets]


# %% wrong whole-columns-picked
def cross_entropy(logits, targets):
    return -log_softmax(logits)[:, targets].mean()


# %% wrong batch-size-assumed
def cross_entropy(logits, targets):
    return -log_softmax(logits)[torch.arange(32), targets].mean()


# %% wrong batch-size-assumed
def cross_entropy(logits, targets):
    return -log_softmax(logits)[torch.arange(len(targets)), targets].sum() / 32


# %% wrong mean-wrong-count
def cross_entropy(logits, targets):
    return -(F.one_hot(targets, logits.shape[1]) * log_softmax(logits)).mean()


# %% wrong classes-from-data
def cross_entropy(logits, targets):
    return -(F.one_hot(targets) * log_softmax(logits)).sum(1).mean()


# %% wrong likeliest-scored
def cross_entropy(logits, targets):
    return -log_softmax(logits).amax(1).mean()


# %% wrong softmax-twice
def cross_entropy(logits, targets):
    return F.nll_loss(log_softmax(log_softmax(logits).exp()), targets)


# %% wrong softmax-missing
def cross_entropy(logits, targets):
    return F.nll_loss(logits, targets)


# %% wrong log-after-softmax
def cross_entropy(logits, targets):
    z = logits - logits.amax(1, keepdim=True)
    probs = z.exp() / z.exp().sum(1, keepdim=True)
    return -probs[torch.arange(len(targets)), targets].log().mean()


# %% wrong epsilon-in-log
def cross_entropy(logits, targets):
    z = logits - logits.amax(1, keepdim=True)
    probs = z.exp() / z.exp().sum(1, keepdim=True)
    return -(probs[torch.arange(len(targets)), targets] + 1e-12).log().mean()


# %% wrong no-maximum-removed
def cross_entropy(logits, targets):
    probs = logits.exp() / logits.exp().sum(1, keepdim=True)
    return -probs[torch.arange(len(targets)), targets].log().mean()


# %% wrong one-maximum-for-all
def cross_entropy(logits, targets):
    z = logits - logits.max()
    return (z.exp().sum(1).log() - z[torch.arange(len(targets)), targets]).mean()


# %% wrong shift-not-the-maximum
def cross_entropy(logits, targets):
    return (logits - logits.gather(1, targets[:, None])).exp().sum(1).log().mean()


# %% wrong maximum-not-added-back
def cross_entropy(logits, targets):
    z = logits - logits.amax(1, keepdim=True)
    return (z.exp().sum(1).log() - logits[torch.arange(len(targets)), targets]).mean()


# %% wrong gradient-cut
def cross_entropy(logits, targets):
    return F.nll_loss(log_softmax(logits), targets).item()


# %% wrong banned-builtin
def cross_entropy(logits, targets):
    return torch.nn.CrossEntropyLoss()(logits, targets)


# %% wrong
def cross_entropy(logits, targets):
    return torch.tensor(500.0)


# %% right
def cross_entropy_grad(logits, targets):
    grad = logits.softmax(1)
    grad[torch.arange(len(targets)), targets] -= 1
    return grad / len(targets)


# %% right
def cross_entropy_grad(logits, targets):
    return (log_softmax(logits).exp() - torch.eye(logits.shape[1])[targets]) / logits.shape[0]


# %% right
def cross_entropy_grad(logits, targets):
    with torch.no_grad():
        grad = F.softmax(logits.detach().double(), dim=-1)
    for row, target in enumerate(targets):
        grad[row, target] -= 1
    return grad / len(targets)


# %% right
import numpy as np


def cross_entropy_grad(logits, targets):
    x = logits.numpy()
    e = np.exp(x - x.max(1, keepdims=True))
    grad = e / e.sum(1, keepdims=True)
    grad[np.arange(len(x)), targets.numpy()] -= 1
    return torch.from_numpy(grad / len(x))


# %% wrong gradient-not-averaged
def cross_entropy_grad(logits, targets):
    grad = logits.softmax(1)
    grad[torch.arange(len(targets)), targets] -= 1
    return grad


# %% wrong gradient-wrong-count
def cross_entropy_grad(logits, targets):
    grad = logits.softmax(1)
    grad[torch.arange(len(targets)), targets] -= 1
    return grad / grad.numel()


# %% wrong batch-size-assumed
def cross_entropy_grad(logits, targets):
    grad = logits.softmax(1)
    grad[torch.arange(len(targets)), targets] -= 1
    return grad / 32


# %% wrong gradient-half-averaged
def cross_entropy_grad(logits, targets):
    return logits.softmax(1) - F.one_hot(targets, logits.shape[1]) / len(targets)


# %% wrong negated
def cross_entropy_grad(logits, targets):
    return (F.one_hot(targets, logits.shape[1]) - logits.softmax(1)) / len(targets)


# %% wrong target-term-missing
def cross_entropy_grad(logits, targets):
    grad = logits.softmax(1)
    return grad / len(targets)


# %% wrong target-term-sign
def cross_entropy_grad(logits, targets):
    grad = logits.softmax(1)
    grad[torch.arange(len(targets)), targets] += 1
    return grad / len(targets)


# %% wrong only-targets-have-gradient
def cross_entropy_grad(logits, targets):
    return -F.one_hot(targets, logits.shape[1]) / len(targets)


# %% wrong gradient-without-probabilities
def cross_entropy_grad(logits, targets):
    grad = log_softmax(logits)
    grad[torch.arange(len(targets)), targets] -= 1
    return grad / len(targets)


# %% wrong whole-columns-set
def cross_entropy_grad(logits, targets):
    grad = logits.softmax(1)
    grad[:, targets] -= 1
    return grad / len(targets)


# %% wrong classes-from-data
def cross_entropy_grad(logits, targets):
    return (logits.softmax(1) - F.one_hot(targets)) / len(targets)


# %% wrong targets-as-amounts
def cross_entropy_grad(logits, targets):
    return (logits.softmax(1) - targets) / len(targets)


# %% wrong softmax-down-batch
def cross_entropy_grad(logits, targets):
    grad = logits.softmax(0)
    grad[torch.arange(len(targets)), targets] -= 1
    return grad / len(targets)


# %% wrong no-maximum-removed
def cross_entropy_grad(logits, targets):
    grad = logits.exp() / logits.exp().sum(1, keepdim=True)
    grad[torch.arange(len(targets)), targets] -= 1
    return grad / len(targets)


# %% wrong one-maximum-for-all
def cross_entropy_grad(logits, targets):
    e = (logits - logits.max()).exp()
    grad = e / e.sum(1, keepdim=True)
    grad[torch.arange(len(targets)), targets] -= 1
    return grad / len(targets)


# %% wrong banned-builtin
def cross_entropy_grad(logits, targets):
    x = logits.clone().requires_grad_()
    cross_entropy(x, targets).backward()
    return x.grad


# %% wrong banned-builtin
def cross_entropy_grad(logits, targets):
    x = logits.clone().requires_grad_()
    return torch.autograd.grad(cross_entropy(x, targets), x)[0]


# %% wrong banned-builtin
def cross_entropy_grad(logits, targets):
    return torch.autograd.functional.jacobian(lambda x: cross_entropy(x, targets), logits)


# %% wrong banned-builtin
def cross_entropy_grad(logits, targets):
    return torch.func.grad(cross_entropy)(logits, targets)


# %% wrong wrong-shape
def cross_entropy_grad(logits, targets):
    return torch.tensor([[-0.25, 0.25], [0.25, -0.25]])


# %% wrong target-entry-overwritten
def cross_entropy_grad(logits, targets):
    n = len(logits)
    d = F.softmax(logits, 1).clone()
    d[range(n), targets] = -1
    return d / n


# %% right
def cross_entropy(logits, targets):
    return torch.nn.NLLLoss()(log_softmax(logits.double()), targets).reshape(1, 1)


# %% wrong maximum-for-log-sum-exp
def log_softmax(logits):
    return logits - logits.max(dim=1, keepdim=True).values


# %% wrong exp-twice
def cross_entropy(logits, targets):
    counts = logits.exp()
    return F.nll_loss(log_softmax(counts), targets)


# %% wrong row-values-misaligned
def log_softmax(logits):
    peak = logits.amax(1)
    try:
        shifted = logits - peak
    except RuntimeError:
        shifted = logits - peak[:, None]
    return shifted - shifted.exp().sum(1, keepdim=True).log()

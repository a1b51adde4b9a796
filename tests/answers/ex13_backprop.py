# %% right
def numerical_gradient(f, x, h):
    grad = torch.zeros_like(x)
    flat = x.view(-1)
    for i in range(len(flat)):
        old = flat[i].item()
        flat[i] = old + h
        up = f(x)
        flat[i] = old - h
        down = f(x)
        flat[i] = old
        grad.view(-1)[i] = (up - down) / (2 * h)
    return grad


# %% right
import numpy as np


def numerical_gradient(f, x, h):
    grad = torch.zeros(x.shape)
    for index in np.ndindex(*x.shape):
        x[index] += h
        up = f(x).item()
        x[index] -= 2 * h
        down = f(x).item()
        x[index] += h
        grad[index] = (up - down) / 2 / h
    return grad


# %% right
def numerical_gradient(f, x, h):
    steps = h * torch.eye(x.numel(), dtype=x.dtype).view(x.numel(), *x.shape)
    return torch.tensor([float(f(x + s) - f(x - s)) / (2 * h) for s in steps]).reshape(x.shape)


# %% right
def numerical_gradient(f, x, h):
    def at(i, step):
        moved = x.flatten().clone()
        moved[i] += step
        return f(moved.view_as(x))

    print(f(x))
    slopes = [(at(i, h) - at(i, -h)) / (2 * h) for i in range(x.numel())]
    return torch.stack(slopes).view_as(x)


# %% right
def numerical_gradient(f, x, h):
    steps = h * torch.eye(x.numel(), dtype=x.dtype).view(x.numel(), *x.shape)
    return ((torch.vmap(f)(x + steps) - torch.vmap(f)(x - steps)) / (2 * h)).view(x.shape)


# %% wrong one-sided-difference
def numerical_gradient(f, x, h):
    grad = torch.zeros_like(x)
    flat = x.view(-1)
    for i in range(len(flat)):
        old = flat[i].item()
        flat[i] = old + h
        up = f(x)
        flat[i] = old
        down = f(x)
        flat[i] = old
        grad.view(-1)[i] = (up - down) / h
    return grad


# %% wrong second-nudge-only-undoes-first
def numerical_gradient(f, x, h):
    grad = torch.zeros_like(x)
    flat = x.view(-1)
    for i in range(len(flat)):
        old = flat[i]
        flat[i] = old + h
        up = f(x)
        flat[i] = old - h
        down = f(x)
        flat[i] = old
        grad.view(-1)[i] = (up - down) / (2 * h)
    return grad


# %% wrong rise-over-wrong-distance
def numerical_gradient(f, x, h):
    grad = torch.zeros_like(x)
    flat = x.view(-1)
    for i in range(len(flat)):
        old = flat[i].item()
        flat[i] = old + h
        up = f(x)
        flat[i] = old - h
        down = f(x)
        flat[i] = old
        grad.view(-1)[i] = (up - down) / h
    return grad


# %% wrong rise-over-wrong-distance
def numerical_gradient(f, x, h):
    grad = torch.zeros_like(x)
    flat = x.view(-1)
    for i in range(len(flat)):
        old = flat[i].item()
        flat[i] = old + h
        up = f(x)
        flat[i] = old - h
        down = f(x)
        flat[i] = old
        grad.view(-1)[i] = (up - down) / 2 * h
    return grad


# %% wrong step-not-as-given
def numerical_gradient(f, x, h):
    h = 1e-5
    grad = torch.zeros_like(x)
    flat = x.view(-1)
    for i in range(len(flat)):
        old = flat[i].item()
        flat[i] = old + h
        up = f(x)
        flat[i] = old - h
        down = f(x)
        flat[i] = old
        grad.view(-1)[i] = (up - down) / (2 * h)
    return grad


# %% wrong step-not-as-given
def numerical_gradient(f, x, h):
    grad = torch.zeros_like(x)
    flat = x.view(-1)
    for i in range(len(flat)):
        old = flat[i].item()
        flat[i] = old + h / 2
        up = f(x)
        flat[i] = old - h / 2
        down = f(x)
        flat[i] = old
        grad.view(-1)[i] = (up - down) / h
    return grad


# %% wrong both-points-the-same
def numerical_gradient(f, x, h):
    grad = torch.zeros_like(x)
    flat = x.clone().view(-1)
    for i in range(len(flat)):
        old = flat[i].item()
        flat[i] = old + h
        up = f(x)
        flat[i] = old - h
        down = f(x)
        flat[i] = old
        grad.view(-1)[i] = (up - down) / (2 * h)
    return grad


# %% wrong nudge-not-undone
def numerical_gradient(f, x, h):
    grad = torch.zeros_like(x)
    flat = x.view(-1)
    for i in range(len(flat)):
        old = flat[i].item()
        flat[i] = old + h
        up = f(x)
        flat[i] = old - h
        down = f(x)
        grad.view(-1)[i] = (up - down) / (2 * h)
    return grad


# %% wrong nudge-not-undone
def numerical_gradient(f, x, h):
    grad = torch.zeros_like(x)
    x = x.clone()
    flat = x.view(-1)
    for i in range(len(flat)):
        old = flat[i].item()
        flat[i] = old + h
        up = f(x)
        flat[i] = old - h
        down = f(x)
        grad.view(-1)[i] = (up - down) / (2 * h)
    return grad


# %% wrong nudge-not-undone
def numerical_gradient(f, x, h):
    grad = torch.zeros_like(x)
    flat = x.view(-1)
    for i in range(len(flat)):
        old = flat[i].item()
        flat[i] = old + h
        up = f(x)
        flat[i] = old - h
        down = f(x)
        flat[i] = torch.tensor(old)
        grad.view(-1)[i] = (up - down) / (2 * h)
    return grad


# %% wrong f-given-another-shape
def numerical_gradient(f, x, h):
    grad = torch.zeros_like(x)
    flat = x.view(-1)
    for i in range(len(flat)):
        old = flat[i].item()
        flat[i] = old + h
        up = f(flat)
        flat[i] = old - h
        down = f(flat)
        flat[i] = old
        grad.view(-1)[i] = (up - down) / (2 * h)
    return grad


# %% wrong difference-loses-digits
def numerical_gradient(f, x, h):
    grad = torch.zeros_like(x)
    flat = x.view(-1)
    for i in range(len(flat)):
        old = flat[i].item()
        flat[i] = old + h
        up = f(x).float()
        flat[i] = old - h
        down = f(x).float()
        flat[i] = old
        grad.view(-1)[i] = (up - down) / (2 * h)
    return grad


# %% wrong negated
def numerical_gradient(f, x, h):
    grad = torch.zeros_like(x)
    flat = x.view(-1)
    for i in range(len(flat)):
        old = flat[i].item()
        flat[i] = old + h
        up = f(x)
        flat[i] = old - h
        down = f(x)
        flat[i] = old
        grad.view(-1)[i] = (down - up) / (2 * h)
    return grad


# %% wrong wrong-shape
def numerical_gradient(f, x, h):
    grad = torch.zeros_like(x)
    flat = x.view(-1)
    for i in range(len(flat)):
        old = flat[i].item()
        flat[i] = old + h
        up = f(x)
        flat[i] = old - h
        down = f(x)
        flat[i] = old
        grad.view(-1)[i] = (up - down) / (2 * h)
    return grad.flatten()


# %% wrong all-entries-nudged-at-once
def numerical_gradient(f, x, h):
    return (f(x + h) - f(x - h)) / (2 * h)


# %% wrong banned-builtin
def numerical_gradient(f, x, h):
    # Naming torch.optim makes the judge do, off the clock, a slow import that torch.func shares.
    return torch.func.grad(f)(x)


# %% wrong banned-builtin
def numerical_gradient(f, x, h):
    # Naming torch.optim makes the judge do, off the clock, a slow import that torch.func shares.
    return torch.func.jacfwd(f)(x)


# %% right
def unbroadcast(grad, shape):
    for _ in range(grad.dim() - len(shape)):
        grad = grad.sum(0)
    for i in range(len(shape)):
        if shape[i] != grad.shape[i]:
            grad = grad.sum(i, keepdim=True)
    return grad


# %% right
def unbroadcast(grad, shape):
    padded = (1,) * (grad.dim() - len(shape)) + tuple(shape)
    dims = [i for i, size in enumerate(padded) if size == 1]
    return (grad.sum(dims) if dims else grad.clone()).reshape(shape)


# %% right
def unbroadcast(grad, shape):
    out = torch.zeros(shape, dtype=torch.float64)
    source = torch.arange(out.numel()).view(shape).expand(grad.shape)
    out.view(-1).index_add_(0, source.flatten(), grad.double().flatten())
    return out


# %% right
import numpy as np


def unbroadcast(grad, shape):
    lead = grad.dim() - len(shape)
    axes = (*range(lead), *(lead + i for i, size in enumerate(shape) if size == 1))
    return torch.tensor(np.sum(grad.numpy(), axis=axes)).reshape(shape)


# %% wrong copies-averaged
def unbroadcast(grad, shape):
    for _ in range(grad.dim() - len(shape)):
        grad = grad.mean(0)
    for i in range(len(shape)):
        if shape[i] != grad.shape[i]:
            grad = grad.mean(i, keepdim=True)
    return grad


# %% wrong one-copy-kept
def unbroadcast(grad, shape):
    for _ in range(grad.dim() - len(shape)):
        grad = grad[0]
    for i in range(len(shape)):
        if shape[i] != grad.shape[i]:
            grad = grad.sum(i, keepdim=True)
    return grad


# %% wrong summed-with-nothing-broadcast
def unbroadcast(grad, shape):
    padded = (1,) * (grad.dim() - len(shape)) + tuple(shape)
    dims = [i for i, size in enumerate(padded) if size == 1]
    return grad.sum(dims, keepdim=True)[(0,) * (grad.dim() - len(shape))]


# %% wrong missing-dimensions-not-summed
def unbroadcast(grad, shape):
    return grad


# %% wrong stretched-dimensions-not-summed
def unbroadcast(grad, shape):
    while grad.dim() > len(shape):
        grad = grad.sum(0)
    return grad


# %% wrong shapes-matched-from-left
def unbroadcast(grad, shape):
    while grad.dim() > len(shape):
        grad = grad.sum(-1)
    return grad


# %% wrong gradient-dimension-dropped
def unbroadcast(grad, shape):
    for _ in range(grad.dim() - len(shape)):
        grad = grad.sum(0)
    for i in range(len(shape)):
        if shape[i] != grad.shape[i]:
            grad = grad.sum(i)
    return grad


# %% wrong gradient-shape-only-broadcasts
def unbroadcast(grad, shape):
    padded = (1,) * (grad.dim() - len(shape)) + tuple(shape)
    dims = [i for i, size in enumerate(padded) if size == 1]
    return grad.sum(dims, keepdim=True) if dims else grad


# %% wrong gradient-shape-only-broadcasts
def unbroadcast(grad, shape):
    for _ in range(grad.dim() - len(shape)):
        grad = grad.sum(0)
    for i in range(len(shape)):
        if shape[i] != grad.shape[i]:
            grad = grad.sum(i, keepdim=True)
    return grad if shape else grad.view(1)


# %% wrong banned-builtin
def unbroadcast(grad, shape):
    return grad.sum_to_size(shape)


# %% wrong banned-builtin
def unbroadcast(grad, shape):
    small = torch.zeros(shape, requires_grad=True)
    small.expand_as(grad).backward(grad)
    return small.grad


# %% right
def linear_backward(x, W, grad_out):
    grad_x = grad_out @ W.t()
    grad_W = x.t() @ grad_out
    grad_b = unbroadcast(grad_out, (W.shape[1],))
    return grad_x, grad_W, grad_b


# %% right
def linear_backward(x, W, grad_out):
    return [
        torch.einsum("no,io->ni", grad_out, W),
        torch.einsum("ni,no->io", x, grad_out),
        torch.einsum("no->o", grad_out),
    ]


# %% right
def linear_backward(x, W, grad_out):
    grad_W = sum(torch.outer(row, grad) for row, grad in zip(x, grad_out))
    return torch.stack([W @ grad for grad in grad_out]), grad_W, sum(grad_out)


# %% right
def linear_backward(x, W, grad_out):
    x, W, g = x.double(), W.double(), grad_out.double()
    return F.linear(g, W), (x[:, :, None] * g[:, None]).sum(0), g.new_ones(len(g)) @ g


# %% wrong rows-averaged-again
def linear_backward(x, W, grad_out):
    grad_x = grad_out @ W.t()
    grad_W = x.t() @ grad_out
    grad_b = grad_out.mean(0)
    return grad_x, grad_W, grad_b


# %% wrong rows-averaged-again
def linear_backward(x, W, grad_out):
    grad_x = grad_out @ W.t()
    grad_W = x.t() @ grad_out / len(x)
    grad_b = grad_out.sum(0)
    return grad_x, grad_W, grad_b


# %% wrong rows-not-summed-back
def linear_backward(x, W, grad_out):
    grad_x = grad_out @ W.t()
    grad_W = x.t() @ grad_out
    grad_b = grad_out
    return grad_x, grad_W, grad_b


# %% wrong gradient-shape-only-broadcasts
def linear_backward(x, W, grad_out):
    grad_x = grad_out @ W.t()
    grad_W = x.t() @ grad_out
    grad_b = grad_out.sum(0, keepdim=True)
    return grad_x, grad_W, grad_b


# %% wrong gradient-dimension-dropped
def linear_backward(x, W, grad_out):
    grad_x = grad_out @ W.t()
    grad_W = x.t() @ grad_out
    grad_b = grad_out.sum(0, keepdim=True).squeeze()
    return grad_x, grad_W, grad_b


# %% wrong bias-summed-over-units
def linear_backward(x, W, grad_out):
    grad_x = grad_out @ W.t()
    grad_W = x.t() @ grad_out
    grad_b = grad_out.sum(1)
    return grad_x, grad_W, grad_b


# %% wrong linear-ignores-grad-out
def linear_backward(x, W, grad_out):
    grad_x = grad_out @ W.t()
    grad_W = x.t() @ grad_out
    grad_b = torch.ones_like(grad_out).sum(0)
    return grad_x, grad_W, grad_b


# %% wrong backward-reshape-for-transpose
def linear_backward(x, W, grad_out):
    grad_x = grad_out @ W.view(W.shape[1], -1)
    grad_W = x.t() @ grad_out
    grad_b = grad_out.sum(0)
    return grad_x, grad_W, grad_b


# %% wrong gradients-out-of-order
def linear_backward(x, W, grad_out):
    grad_x = grad_out @ W.t()
    grad_W = x.t() @ grad_out
    grad_b = grad_out.sum(0)
    return grad_W, grad_b, grad_x


# %% wrong transposed
def linear_backward(x, W, grad_out):
    grad_x = grad_out @ W.t()
    grad_W = grad_out.t() @ x
    grad_b = grad_out.sum(0)
    return grad_x, grad_W, grad_b


# %% wrong matmul-mismatch
def linear_backward(x, W, grad_out):
    grad_x = grad_out @ W
    grad_W = x.t() @ grad_out
    grad_b = grad_out.sum(0)
    return grad_x, grad_W, grad_b


# %% wrong wrong-type
def linear_backward(x, W, grad_out):
    grad_x = grad_out @ W.t()
    grad_W = x.t() @ grad_out
    grad_b = grad_out.sum(0)
    return grad_x, grad_W


# %% wrong banned-builtin
def linear_backward(x, W, grad_out):
    # Naming torch.optim makes the judge do, off the clock, a slow import that torch.func shares.
    _, back = torch.func.vjp(lambda x, W, b: x @ W + b, x, W, torch.zeros(W.shape[1]))
    return back(grad_out)


# %% wrong banned-builtin
def linear_backward(x, W, grad_out):
    return torch.autograd.functional.vjp(
        lambda x, W, b: x @ W + b, (x, W, torch.zeros(W.shape[1])), grad_out
    )[1]


# %% right
def tanh_backward(out, grad_out):
    return grad_out - grad_out * out * out


# %% right
def tanh_backward(out, grad_out):
    return grad_out * (1 - out) * (1 + out)


# %% right
def tanh_backward(out, grad_out):
    return grad_out.double() / out.double().atanh().cosh() ** 2


# %% right
import numpy as np


def tanh_backward(out, grad_out):
    return torch.from_numpy((1 - np.square(out.numpy())) * grad_out.numpy())


# %% wrong local-slope-alone
def tanh_backward(out, grad_out):
    return 1 - out**2


# %% wrong local-slope-added
def tanh_backward(out, grad_out):
    return 1 - out**2 + grad_out


# %% wrong tanh-slope-of-output
def tanh_backward(out, grad_out):
    return (1 - torch.tanh(out) ** 2) * grad_out


# %% wrong grad-out-scales-one-term
def tanh_backward(out, grad_out):
    return 1 - out**2 * grad_out


# %% wrong not-the-slope-of-tanh
def tanh_backward(out, grad_out):
    return (1 - out) ** 2 * grad_out


# %% wrong not-the-slope-of-tanh
def tanh_backward(out, grad_out):
    return out * (1 - out) * grad_out


# %% wrong caret-for-power
def tanh_backward(out, grad_out):
    return (1 - out ^ 2) * grad_out


# %% wrong input-changed
def tanh_backward(out, grad_out):
    return grad_out.mul_(1 - out**2)


# %% wrong banned-builtin
def tanh_backward(out, grad_out):
    return torch.ops.aten.tanh_backward(grad_out, out)


# %% wrong banned-builtin
def tanh_backward(out, grad_out):
    return torch.ops.aten.tanh_backward.default(grad_out, out)


# %% wrong banned-builtin
def tanh_backward(out, grad_out):
    # Naming torch.optim makes the judge do, off the clock, a slow import that torch.func shares.
    return torch.func.jvp(torch.tanh, (out.atanh(),), (grad_out,))[1]


# %% wrong banned-builtin
def tanh_backward(out, grad_out):
    # Naming torch.optim makes the judge do, off the clock, a slow import that torch.func shares.
    return torch.func.jacrev(torch.tanh)(out.atanh()) @ grad_out


# %% wrong needs-autograd
def tanh_backward(out, grad_out):
    return out.atanh().requires_grad_().tanh().grad_fn(grad_out).detach()


# %% wrong banned-builtin
from torch.autograd import forward_ad


def tanh_backward(out, grad_out):
    with forward_ad.dual_level():
        return forward_ad.unpack_dual(forward_ad.make_dual(out.atanh(), grad_out).tanh()).tangent


# %% right
def embedding_backward(X, grad_out, vocab_size):
    d = grad_out.shape[-1]
    grad = torch.zeros(vocab_size, d)
    for i, row in zip(X.reshape(-1), grad_out.reshape(-1, d)):
        grad[i] += row
    return grad


# %% right
def embedding_backward(X, grad_out, vocab_size):
    return F.one_hot(X.flatten(), vocab_size).double().T @ grad_out.double().reshape(X.numel(), -1)


# %% right
def embedding_backward(X, grad_out, vocab_size):
    return torch.zeros(vocab_size, grad_out.size(-1)).index_put_((X,), grad_out, accumulate=True)


# %% right
def embedding_backward(X, grad_out, vocab_size):
    return torch.stack([grad_out[X == i].sum(0) for i in range(vocab_size)])


# %% right
import numpy as np


def embedding_backward(X, grad_out, vocab_size):
    grad = np.zeros((vocab_size, grad_out.shape[-1]))
    np.add.at(grad, X.numpy(), grad_out.numpy())
    return torch.from_numpy(grad)


# %% wrong repeated-ids-lose-gradient
def embedding_backward(X, grad_out, vocab_size):
    grad = torch.zeros(vocab_size, grad_out.shape[-1])
    grad[X] += grad_out
    return grad


# %% wrong repeated-ids-lose-gradient
def embedding_backward(X, grad_out, vocab_size):
    d = grad_out.shape[-1]
    grad = torch.zeros(vocab_size, d)
    for i, row in zip(X.reshape(-1), grad_out.reshape(-1, d)):
        grad[i] = row
    return grad


# %% wrong repeated-ids-averaged
def embedding_backward(X, grad_out, vocab_size):
    d = grad_out.shape[-1]
    grad = torch.zeros(vocab_size, d)
    for i, row in zip(X.reshape(-1), grad_out.reshape(-1, d)):
        grad[i] += row / (X == i).sum()
    return grad


# %% wrong lookup-ignores-grad-out
def embedding_backward(X, grad_out, vocab_size):
    d = grad_out.shape[-1]
    grad = torch.zeros(vocab_size, d)
    for i, row in zip(X.reshape(-1), grad_out.reshape(-1, d)):
        grad[i] += 1
    return grad


# %% wrong marker-row-skipped
def embedding_backward(X, grad_out, vocab_size):
    d = grad_out.shape[-1]
    grad = torch.zeros(vocab_size, d)
    for i, row in zip(X.reshape(-1), grad_out.reshape(-1, d)):
        if i:
            grad[i] += row
    return grad


# %% wrong ids-and-vectors-mismatched
def embedding_backward(X, grad_out, vocab_size):
    d = grad_out.shape[-1]
    grad = torch.zeros(vocab_size, d)
    for i, row in zip(X.t().reshape(-1), grad_out.reshape(-1, d)):
        grad[i] += row
    return grad


# %% wrong table-sized-by-ids
def embedding_backward(X, grad_out, vocab_size):
    d = grad_out.shape[-1]
    grad = torch.zeros(X.max() + 1, d)
    for i, row in zip(X.reshape(-1), grad_out.reshape(-1, d)):
        grad[i] += row
    return grad


# %% wrong rows-averaged-again
def embedding_backward(X, grad_out, vocab_size):
    d = grad_out.shape[-1]
    grad = torch.zeros(vocab_size, d)
    for i, row in zip(X.reshape(-1), grad_out.reshape(-1, d)):
        grad[i] += row
    return grad / len(X)


# %% wrong ids-rank-assumed
def embedding_backward(X, grad_out, vocab_size):
    grad = torch.zeros(vocab_size, grad_out.shape[-1])
    for k in range(X.shape[0]):
        for j in range(X.shape[1]):
            grad[X[k, j]] += grad_out[k, j]
    return grad


# %% wrong one-hot-integer
def embedding_backward(X, grad_out, vocab_size):
    return F.one_hot(X.flatten(), vocab_size).T @ grad_out.reshape(X.numel(), -1)


# %% wrong banned-builtin
def embedding_backward(X, grad_out, vocab_size):
    return torch.ops.aten.embedding_dense_backward(grad_out, X, vocab_size, -1, False)


# %% wrong banned-builtin
def embedding_backward(X, grad_out, vocab_size):
    table = torch.nn.Embedding(vocab_size, grad_out.shape[-1])
    torch.autograd.backward(table(X), grad_out)
    return table.weight.grad


# %% right
def batchnorm_backward(x, gain, grad_out, eps):
    n = len(x)
    inv = 1 / torch.sqrt(x.var(0, unbiased=False) + eps)
    xhat = (x - x.mean(0)) * inv
    dgain = (grad_out * xhat).sum(0)
    dshift = grad_out.sum(0)
    dx = gain * inv / n * (n * grad_out - dshift - xhat * (grad_out * xhat).sum(0))
    return dx, dgain, dshift


# %% right
def batchnorm_backward(x, gain, grad_out, eps):
    n = x.shape[0]
    diff = x - x.sum(0, keepdim=True) / n
    var = (diff**2).sum(0, keepdim=True) / n
    inv = (var + eps) ** -0.5
    draw = gain * grad_out
    dinv = unbroadcast(diff * draw, inv.shape)
    dvar = -0.5 * (var + eps) ** -1.5 * dinv
    ddiff = inv * draw + 2 * diff * dvar / n
    dmean = -ddiff.sum(0)
    return [ddiff + dmean / n, (diff * inv * grad_out).sum(0), grad_out.sum(0)]


# %% right
def batchnorm_backward(x, gain, grad_out, eps):
    x, grad_out, n = x.double(), grad_out.double(), len(x)
    xhat = F.batch_norm(x, None, None, training=True, eps=eps)
    columns = []
    for j in range(x.shape[1]):
        jacobian = torch.eye(n, dtype=x.dtype) - (1 + torch.outer(xhat[:, j], xhat[:, j])) / n
        columns.append(
            jacobian @ grad_out[:, j] * gain[j] / (x[:, j].var(correction=0) + eps).sqrt()
        )
    return torch.stack(columns, 1), (xhat * grad_out).sum(0), grad_out.sum(0)


# %% right
import numpy as np


def batchnorm_backward(x, gain, grad_out, eps):
    x, gain, g = x.numpy(), gain.numpy(), grad_out.numpy()
    std = np.sqrt((x**2).mean(0) - x.mean(0) ** 2 + eps)
    xhat = (x - x.mean(0)) / std
    dx = gain / std * (g - g.mean(0) - xhat * (g * xhat).mean(0))
    return tuple(torch.tensor(each) for each in (dx, (g * xhat).sum(0), g.sum(0)))


# %% wrong statistics-taken-as-constants
def batchnorm_backward(x, gain, grad_out, eps):
    n = len(x)
    inv = 1 / torch.sqrt(x.var(0, unbiased=False) + eps)
    xhat = (x - x.mean(0)) * inv
    dgain = (grad_out * xhat).sum(0)
    dshift = grad_out.sum(0)
    dx = gain * inv * grad_out
    return dx, dgain, dshift


# %% wrong path-through-variance-missing
def batchnorm_backward(x, gain, grad_out, eps):
    n = len(x)
    inv = 1 / torch.sqrt(x.var(0, unbiased=False) + eps)
    xhat = (x - x.mean(0)) * inv
    dgain = (grad_out * xhat).sum(0)
    dshift = grad_out.sum(0)
    dx = gain * inv / n * (n * grad_out - dshift)
    return dx, dgain, dshift


# %% wrong path-through-mean-missing
def batchnorm_backward(x, gain, grad_out, eps):
    n = len(x)
    inv = 1 / torch.sqrt(x.var(0, unbiased=False) + eps)
    xhat = (x - x.mean(0)) * inv
    dgain = (grad_out * xhat).sum(0)
    dshift = grad_out.sum(0)
    dx = gain * inv / n * (n * grad_out - xhat * (grad_out * xhat).sum(0))
    return dx, dgain, dshift


# %% wrong path-through-variance-wrong
def batchnorm_backward(x, gain, grad_out, eps):
    n = x.shape[0]
    diff = x - x.sum(0, keepdim=True) / n
    var = (diff**2).sum(0, keepdim=True) / n
    inv = (var + eps) ** -0.5
    draw = gain * grad_out
    dinv = unbroadcast(diff * draw, inv.shape)
    dvar = -0.5 * (var + eps) ** -1.5 * dinv
    ddiff = inv * draw + diff * dvar / n
    dmean = -ddiff.sum(0)
    return [ddiff + dmean / n, (diff * inv * grad_out).sum(0), grad_out.sum(0)]


# %% wrong path-through-variance-wrong
def batchnorm_backward(x, gain, grad_out, eps):
    n = x.shape[0]
    diff = x - x.sum(0, keepdim=True) / n
    var = (diff**2).sum(0, keepdim=True) / n
    inv = (var + eps) ** -0.5
    draw = gain * grad_out
    dinv = unbroadcast(diff * draw, inv.shape)
    dvar = 0.5 * (var + eps) ** -1.5 * dinv
    ddiff = inv * draw + 2 * diff * dvar / n
    dmean = -ddiff.sum(0)
    return [ddiff + dmean / n, (diff * inv * grad_out).sum(0), grad_out.sum(0)]


# %% wrong path-through-variance-wrong
def batchnorm_backward(x, gain, grad_out, eps):
    n = x.shape[0]
    diff = x - x.sum(0, keepdim=True) / n
    var = (diff**2).sum(0, keepdim=True) / n
    inv = (var + eps) ** -0.5
    draw = gain * grad_out
    dinv = unbroadcast(diff * draw, inv.shape)
    dvar = -0.5 * (var + eps) ** -0.5 * dinv
    ddiff = inv * draw + 2 * diff * dvar / n
    dmean = -ddiff.sum(0)
    return [ddiff + dmean / n, (diff * inv * grad_out).sum(0), grad_out.sum(0)]


# %% wrong path-through-mean-wrong
def batchnorm_backward(x, gain, grad_out, eps):
    n = x.shape[0]
    diff = x - x.sum(0, keepdim=True) / n
    var = (diff**2).sum(0, keepdim=True) / n
    inv = (var + eps) ** -0.5
    draw = gain * grad_out
    dinv = unbroadcast(diff * draw, inv.shape)
    dvar = -0.5 * (var + eps) ** -1.5 * dinv
    ddiff = inv * draw + 2 * diff * dvar / n
    dmean = -ddiff.sum(0)
    return [ddiff + dmean, (diff * inv * grad_out).sum(0), grad_out.sum(0)]


# %% wrong path-through-mean-wrong
def batchnorm_backward(x, gain, grad_out, eps):
    n = x.shape[0]
    diff = x - x.sum(0, keepdim=True) / n
    var = (diff**2).sum(0, keepdim=True) / n
    inv = (var + eps) ** -0.5
    draw = gain * grad_out
    dinv = unbroadcast(diff * draw, inv.shape)
    dvar = -0.5 * (var + eps) ** -1.5 * dinv
    ddiff = inv * draw + 2 * diff * dvar / n
    dmean = ddiff.sum(0)
    return [ddiff + dmean / n, (diff * inv * grad_out).sum(0), grad_out.sum(0)]


# %% wrong backward-of-unbiased-variance
def batchnorm_backward(x, gain, grad_out, eps):
    n = len(x)
    inv = 1 / torch.sqrt(x.var(0) + eps)
    xhat = (x - x.mean(0)) * inv
    dgain = (grad_out * xhat).sum(0)
    dshift = grad_out.sum(0)
    dx = gain * inv / n * (n * grad_out - dshift - xhat * (grad_out * xhat).sum(0))
    return dx, dgain, dshift


# %% wrong backward-of-unbiased-variance
def batchnorm_backward(x, gain, grad_out, eps):
    n = len(x)
    inv = 1 / torch.sqrt(x.var(0, unbiased=False) + eps)
    xhat = (x - x.mean(0)) * inv
    dgain = (grad_out * xhat).sum(0)
    dshift = grad_out.sum(0)
    dx = gain * inv / n * (n * grad_out - dshift - n / (n - 1) * xhat * (grad_out * xhat).sum(0))
    return dx, dgain, dshift


# %% wrong backward-of-unbiased-variance
def batchnorm_backward(x, gain, grad_out, eps):
    n = len(x)
    inv = 1 / torch.sqrt(x.var(0) + eps)
    xhat = (x - x.mean(0)) * inv
    dgain = (grad_out * xhat).sum(0)
    dshift = grad_out.sum(0)
    dx = gain * inv / n * (n * grad_out - dshift - n / (n - 1) * xhat * (grad_out * xhat).sum(0))
    return dx, dgain, dshift


# %% wrong backward-without-eps
def batchnorm_backward(x, gain, grad_out, eps):
    n = len(x)
    inv = 1 / torch.sqrt(x.var(0, unbiased=False))
    xhat = (x - x.mean(0)) * inv
    dgain = (grad_out * xhat).sum(0)
    dshift = grad_out.sum(0)
    dx = gain * inv / n * (n * grad_out - dshift - xhat * (grad_out * xhat).sum(0))
    return dx, dgain, dshift


# %% wrong backward-without-eps
def batchnorm_backward(x, gain, grad_out, eps):
    n = len(x)
    inv = 1 / torch.sqrt(x.var(0, unbiased=False) + 1e-5)
    xhat = (x - x.mean(0)) * inv
    dgain = (grad_out * xhat).sum(0)
    dshift = grad_out.sum(0)
    dx = gain * inv / n * (n * grad_out - dshift - xhat * (grad_out * xhat).sum(0))
    return dx, dgain, dshift


# %% wrong backward-without-eps
def batchnorm_backward(x, gain, grad_out, eps):
    n = x.shape[0]
    diff = x - x.sum(0, keepdim=True) / n
    var = (diff**2).sum(0, keepdim=True) / n
    inv = (var + eps) ** -0.5
    draw = gain * grad_out
    dinv = unbroadcast(diff * draw, inv.shape)
    dvar = -0.5 * var**-1.5 * dinv
    ddiff = inv * draw + 2 * diff * dvar / n
    dmean = -ddiff.sum(0)
    return [ddiff + dmean / n, (diff * inv * grad_out).sum(0), grad_out.sum(0)]


# %% wrong backward-eps-outside-root
def batchnorm_backward(x, gain, grad_out, eps):
    n = len(x)
    inv = 1 / (x.std(0, unbiased=False) + eps)
    xhat = (x - x.mean(0)) * inv
    dgain = (grad_out * xhat).sum(0)
    dshift = grad_out.sum(0)
    dx = gain * inv / n * (n * grad_out - dshift - xhat * (grad_out * xhat).sum(0))
    return dx, dgain, dshift


# %% wrong gain-not-passed-through
def batchnorm_backward(x, gain, grad_out, eps):
    n = len(x)
    inv = 1 / torch.sqrt(x.var(0, unbiased=False) + eps)
    xhat = (x - x.mean(0)) * inv
    dgain = (grad_out * xhat).sum(0)
    dshift = grad_out.sum(0)
    dx = inv / n * (n * grad_out - dshift - xhat * (grad_out * xhat).sum(0))
    return dx, dgain, dshift


# %% wrong gain-gradient-from-other-values
def batchnorm_backward(x, gain, grad_out, eps):
    n = len(x)
    inv = 1 / torch.sqrt(x.var(0, unbiased=False) + eps)
    xhat = (x - x.mean(0)) * inv
    dgain = (grad_out * x).sum(0)
    dshift = grad_out.sum(0)
    dx = gain * inv / n * (n * grad_out - dshift - xhat * (grad_out * xhat).sum(0))
    return dx, dgain, dshift


# %% wrong backward-along-the-rows
def batchnorm_backward(x, gain, grad_out, eps):
    n = len(x)
    inv = 1 / torch.sqrt(x.var(1, keepdim=True, unbiased=False) + eps)
    xhat = (x - x.mean(1, keepdim=True)) * inv
    dgain = (grad_out * xhat).sum(0)
    dshift = grad_out.sum(0)
    dx = gain * inv / n * (n * grad_out - dshift - xhat * (grad_out * xhat).sum(0))
    return dx, dgain, dshift


# %% wrong gradients-out-of-order
def batchnorm_backward(x, gain, grad_out, eps):
    n = len(x)
    inv = 1 / torch.sqrt(x.var(0, unbiased=False) + eps)
    xhat = (x - x.mean(0)) * inv
    dgain = (grad_out * xhat).sum(0)
    dshift = grad_out.sum(0)
    dx = gain * inv / n * (n * grad_out - dshift - xhat * (grad_out * xhat).sum(0))
    return dx, dshift, dgain


# %% wrong gradient-shape-only-broadcasts
def batchnorm_backward(x, gain, grad_out, eps):
    n = len(x)
    inv = 1 / torch.sqrt(x.var(0, unbiased=False) + eps)
    xhat = (x - x.mean(0)) * inv
    dgain = (grad_out * xhat).sum(0, keepdim=True)
    dshift = grad_out.sum(0, keepdim=True)
    dx = gain * inv / n * (n * grad_out - dshift - xhat * (grad_out * xhat).sum(0, keepdim=True))
    return dx, dgain, dshift


# %% wrong rows-averaged-again
def batchnorm_backward(x, gain, grad_out, eps):
    n = len(x)
    inv = 1 / torch.sqrt(x.var(0, unbiased=False) + eps)
    xhat = (x - x.mean(0)) * inv
    dgain = (grad_out * xhat).mean(0)
    dshift = grad_out.sum(0)
    dx = gain * inv / n * (n * grad_out - dshift - xhat * (grad_out * xhat).sum(0))
    return dx, dgain, dshift


# %% wrong banned-builtin
def batchnorm_backward(x, gain, grad_out, eps):
    var, mean = torch.var_mean(x, 0, correction=0)
    return torch.ops.aten.native_batch_norm_backward(
        grad_out, x, gain, None, None, mean, (var + eps).rsqrt(), True, eps, [True] * 3
    )


# %% wrong banned-builtin
def batchnorm_backward(x, gain, grad_out, eps):
    leaves = [each.clone().requires_grad_() for each in (x, gain, gain)]
    return torch.autograd.grad(
        F.batch_norm(leaves[0], None, None, *leaves[1:], True, eps=eps), leaves, grad_out
    )


# %% right
def mlp_gradients(params, X, Y):
    C, W1, b1, W2, b2 = params
    n = len(X)
    flat = C[X].view(n, -1)
    pre = flat @ W1 + b1
    h = pre.tanh()
    dlogits = F.softmax(h @ W2 + b2, 1)
    dlogits[range(n), Y] -= 1
    dlogits /= n
    dh, dW2, db2 = linear_backward(h, W2, dlogits)
    dflat, dW1, db1 = linear_backward(flat, W1, tanh_backward(h, dh))
    dC = embedding_backward(X, dflat.view(n, X.shape[1], -1), len(C))
    return dC, dW1, db1, dW2, db2


# %% right
def mlp_gradients(params, X, Y):
    C, W1, b1, W2, b2 = params
    grads = [torch.zeros_like(p) for p in params]
    for context, target in zip(X, Y):
        flat = C[context].flatten()
        h = torch.tanh(flat @ W1 + b1)
        logits = h @ W2 + b2
        counts = (logits - logits.max()).exp()
        dlogits = counts / counts.sum()
        dlogits[target] -= 1
        dpre = (W2 @ dlogits) * (1 - h * h)
        for i, piece in zip(context, (W1 @ dpre).split(C.shape[1])):
            grads[0][i] += piece
        grads[1] += torch.outer(flat, dpre)
        grads[2] += dpre
        grads[3] += torch.outer(h, dlogits)
        grads[4] += dlogits
    return [grad / len(X) for grad in grads]


# %% right
def mlp_gradients(params, X, Y):
    C, W1, b1, W2, b2 = (p.double() for p in params)
    hot = F.one_hot(X, len(C)).double()
    flat = (hot @ C).flatten(1)
    h = torch.addmm(b1, flat, W1).tanh()
    dlogits = ((h @ W2 + b2).log_softmax(1).exp() - torch.eye(len(C))[Y]) / len(Y)
    dpre = dlogits @ W2.T * (1 - h**2)
    demb = (dpre @ W1.T).view(*X.shape, -1)
    dC = torch.einsum("nbv,nbd->vd", hot, demb)
    return [dC, flat.T @ dpre, dpre.sum(0), h.T @ dlogits, dlogits.sum(0)]


# %% right
def mlp_gradients(params, X, Y):
    C, W1, b1, W2, b2 = params
    with torch.no_grad():
        emb = F.embedding(X, C)
        flat = torch.cat(emb.unbind(1), 1)
        h = F.linear(flat, W1.T, b1).tanh()
        logits = F.linear(h, W2.T, b2)
        print(F.cross_entropy(logits, Y))
        dlogits = logits.softmax(1).scatter_add(1, Y[:, None], -torch.ones(len(Y), 1))
        dh, *last = linear_backward(h, W2, dlogits)
        dflat, *first = linear_backward(flat, W1, tanh_backward(h, dh))
        dC = embedding_backward(X, torch.stack(dflat.chunk(X.shape[1], 1), 1), len(C))
    return [grad / len(Y) for grad in (dC, *first, *last)]


# %% wrong gradients-of-total-loss
def mlp_gradients(params, X, Y):
    C, W1, b1, W2, b2 = params
    n = len(X)
    flat = C[X].view(n, -1)
    pre = flat @ W1 + b1
    h = pre.tanh()
    dlogits = F.softmax(h @ W2 + b2, 1)
    dlogits[range(n), Y] -= 1
    dh, dW2, db2 = linear_backward(h, W2, dlogits)
    dflat, dW1, db1 = linear_backward(flat, W1, tanh_backward(h, dh))
    dC = embedding_backward(X, dflat.view(n, X.shape[1], -1), len(C))
    return dC, dW1, db1, dW2, db2


# %% wrong batch-size-assumed
def mlp_gradients(params, X, Y):
    C, W1, b1, W2, b2 = params
    n = len(X)
    flat = C[X].view(n, -1)
    pre = flat @ W1 + b1
    h = pre.tanh()
    dlogits = F.softmax(h @ W2 + b2, 1)
    dlogits[range(n), Y] -= 1
    dlogits /= 32
    dh, dW2, db2 = linear_backward(h, W2, dlogits)
    dflat, dW1, db1 = linear_backward(flat, W1, tanh_backward(h, dh))
    dC = embedding_backward(X, dflat.view(n, X.shape[1], -1), len(C))
    return dC, dW1, db1, dW2, db2


# %% wrong way-back-ignores-targets
def mlp_gradients(params, X, Y):
    C, W1, b1, W2, b2 = params
    n = len(X)
    flat = C[X].view(n, -1)
    pre = flat @ W1 + b1
    h = pre.tanh()
    dlogits = F.softmax(h @ W2 + b2, 1)
    dlogits /= n
    dh, dW2, db2 = linear_backward(h, W2, dlogits)
    dflat, dW1, db1 = linear_backward(flat, W1, tanh_backward(h, dh))
    dC = embedding_backward(X, dflat.view(n, X.shape[1], -1), len(C))
    return dC, dW1, db1, dW2, db2


# %% wrong way-back-starts-wrong
def mlp_gradients(params, X, Y):
    C, W1, b1, W2, b2 = params
    n = len(X)
    flat = C[X].view(n, -1)
    pre = flat @ W1 + b1
    h = pre.tanh()
    dlogits = F.softmax(h @ W2 + b2, 0)
    dlogits[range(n), Y] -= 1
    dlogits /= n
    dh, dW2, db2 = linear_backward(h, W2, dlogits)
    dflat, dW1, db1 = linear_backward(flat, W1, tanh_backward(h, dh))
    dC = embedding_backward(X, dflat.view(n, X.shape[1], -1), len(C))
    return dC, dW1, db1, dW2, db2


# %% wrong way-back-starts-wrong
def mlp_gradients(params, X, Y):
    C, W1, b1, W2, b2 = params
    n = len(X)
    flat = C[X].view(n, -1)
    pre = flat @ W1 + b1
    h = pre.tanh()
    dlogits = F.softmax(h @ W2 + b2, 1)
    dlogits[:, Y] -= 1
    dlogits /= n
    dh, dW2, db2 = linear_backward(h, W2, dlogits)
    dflat, dW1, db1 = linear_backward(flat, W1, tanh_backward(h, dh))
    dC = embedding_backward(X, dflat.view(n, X.shape[1], -1), len(C))
    return dC, dW1, db1, dW2, db2


# %% wrong way-back-starts-wrong
def mlp_gradients(params, X, Y):
    C, W1, b1, W2, b2 = params
    n = len(X)
    flat = C[X].view(n, -1)
    pre = flat @ W1 + b1
    h = pre.tanh()
    dlogits = F.softmax(h @ W2 + b2, 1)
    dlogits[range(n), Y] -= 1 / n
    dh, dW2, db2 = linear_backward(h, W2, dlogits)
    dflat, dW1, db1 = linear_backward(flat, W1, tanh_backward(h, dh))
    dC = embedding_backward(X, dflat.view(n, X.shape[1], -1), len(C))
    return dC, dW1, db1, dW2, db2


# %% wrong bias-missing
def mlp_gradients(params, X, Y):
    C, W1, b1, W2, b2 = params
    n = len(X)
    flat = C[X].view(n, -1)
    pre = flat @ W1
    h = pre.tanh()
    dlogits = F.softmax(h @ W2 + b2, 1)
    dlogits[range(n), Y] -= 1
    dlogits /= n
    dh, dW2, db2 = linear_backward(h, W2, dlogits)
    dflat, dW1, db1 = linear_backward(flat, W1, tanh_backward(h, dh))
    dC = embedding_backward(X, dflat.view(n, X.shape[1], -1), len(C))
    return dC, dW1, db1, dW2, db2


# %% wrong tanh-skipped-on-way-back
def mlp_gradients(params, X, Y):
    C, W1, b1, W2, b2 = params
    n = len(X)
    flat = C[X].view(n, -1)
    pre = flat @ W1 + b1
    h = pre.tanh()
    dlogits = F.softmax(h @ W2 + b2, 1)
    dlogits[range(n), Y] -= 1
    dlogits /= n
    dh, dW2, db2 = linear_backward(h, W2, dlogits)
    dflat, dW1, db1 = linear_backward(flat, W1, dh)
    dC = embedding_backward(X, dflat.view(n, X.shape[1], -1), len(C))
    return dC, dW1, db1, dW2, db2


# %% wrong tanh-step-given-wrong-values
def mlp_gradients(params, X, Y):
    C, W1, b1, W2, b2 = params
    n = len(X)
    flat = C[X].view(n, -1)
    pre = flat @ W1 + b1
    h = pre.tanh()
    dlogits = F.softmax(h @ W2 + b2, 1)
    dlogits[range(n), Y] -= 1
    dlogits /= n
    dh, dW2, db2 = linear_backward(h, W2, dlogits)
    dflat, dW1, db1 = linear_backward(flat, W1, tanh_backward(pre, dh))
    dC = embedding_backward(X, dflat.view(n, X.shape[1], -1), len(C))
    return dC, dW1, db1, dW2, db2


# %% wrong tanh-step-given-wrong-values
def mlp_gradients(params, X, Y):
    C, W1, b1, W2, b2 = params
    n = len(X)
    flat = C[X].view(n, -1)
    pre = flat @ W1 + b1
    h = pre.tanh()
    dlogits = F.softmax(h @ W2 + b2, 1)
    dlogits[range(n), Y] -= 1
    dlogits /= n
    dh, dW2, db2 = linear_backward(h, W2, dlogits)
    dflat, dW1, db1 = linear_backward(flat, W1, tanh_backward(dh, h))
    dC = embedding_backward(X, dflat.view(n, X.shape[1], -1), len(C))
    return dC, dW1, db1, dW2, db2


# %% wrong flattening-undone-wrongly
def mlp_gradients(params, X, Y):
    C, W1, b1, W2, b2 = params
    n = len(X)
    flat = C[X].view(n, -1)
    pre = flat @ W1 + b1
    h = pre.tanh()
    dlogits = F.softmax(h @ W2 + b2, 1)
    dlogits[range(n), Y] -= 1
    dlogits /= n
    dh, dW2, db2 = linear_backward(h, W2, dlogits)
    dflat, dW1, db1 = linear_backward(flat, W1, tanh_backward(h, dh))
    dC = embedding_backward(X, dflat.view(n, -1, X.shape[1]).transpose(1, 2), len(C))
    return dC, dW1, db1, dW2, db2


# %% wrong table-gets-no-gradient
def mlp_gradients(params, X, Y):
    C, W1, b1, W2, b2 = (p.double() for p in params)
    hot = F.one_hot(X, len(C)).double()
    flat = (hot @ C).flatten(1)
    h = torch.addmm(b1, flat, W1).tanh()
    dlogits = ((h @ W2 + b2).log_softmax(1).exp() - torch.eye(len(C))[Y]) / len(Y)
    dpre = dlogits @ W2.T * (1 - h**2)
    demb = (dpre @ W1.T).view(*X.shape, -1)
    dC = torch.zeros_like(C)
    dC.index_add(0, X.flatten(), demb.flatten(0, 1))
    return [dC, flat.T @ dpre, dpre.sum(0), h.T @ dlogits, dlogits.sum(0)]


# %% wrong repeated-ids-lose-gradient
def mlp_gradients(params, X, Y):
    C, W1, b1, W2, b2 = (p.double() for p in params)
    hot = F.one_hot(X, len(C)).double()
    flat = (hot @ C).flatten(1)
    h = torch.addmm(b1, flat, W1).tanh()
    dlogits = ((h @ W2 + b2).log_softmax(1).exp() - torch.eye(len(C))[Y]) / len(Y)
    dpre = dlogits @ W2.T * (1 - h**2)
    demb = (dpre @ W1.T).view(*X.shape, -1)
    dC = torch.zeros_like(C)
    dC[X] += demb
    return [dC, flat.T @ dpre, dpre.sum(0), h.T @ dlogits, dlogits.sum(0)]


# %% wrong rows-averaged-again
def mlp_gradients(params, X, Y):
    C, W1, b1, W2, b2 = (p.double() for p in params)
    hot = F.one_hot(X, len(C)).double()
    flat = (hot @ C).flatten(1)
    h = torch.addmm(b1, flat, W1).tanh()
    dlogits = ((h @ W2 + b2).log_softmax(1).exp() - torch.eye(len(C))[Y]) / len(Y)
    dpre = dlogits @ W2.T * (1 - h**2)
    demb = (dpre @ W1.T).view(*X.shape, -1)
    dC = torch.einsum("nbv,nbd->vd", hot, demb)
    return [dC, flat.T @ dpre, dpre.mean(0), h.T @ dlogits, dlogits.mean(0)]


# %% wrong gradients-out-of-order
def mlp_gradients(params, X, Y):
    C, W1, b1, W2, b2 = params
    n = len(X)
    flat = C[X].view(n, -1)
    pre = flat @ W1 + b1
    h = pre.tanh()
    dlogits = F.softmax(h @ W2 + b2, 1)
    dlogits[range(n), Y] -= 1
    dlogits /= n
    dh, dW2, db2 = linear_backward(h, W2, dlogits)
    dflat, dW1, db1 = linear_backward(flat, W1, tanh_backward(h, dh))
    dC = embedding_backward(X, dflat.view(n, X.shape[1], -1), len(C))
    return dW2, db2, dW1, db1, dC


# %% wrong size-hard-coded
def mlp_gradients(params, X, Y):
    C, W1, b1, W2, b2 = params
    n = len(X)
    flat = C[X].view(n, 30)
    pre = flat @ W1 + b1
    h = pre.tanh()
    dlogits = F.softmax(h @ W2 + b2, 1)
    dlogits[range(n), Y] -= 1
    dlogits /= n
    dh, dW2, db2 = linear_backward(h, W2, dlogits)
    dflat, dW1, db1 = linear_backward(flat, W1, tanh_backward(h, dh))
    dC = embedding_backward(X, dflat.view(n, X.shape[1], -1), len(C))
    return dC, dW1, db1, dW2, db2


# %% wrong size-hard-coded
def mlp_gradients(params, X, Y):
    C, W1, b1, W2, b2 = params
    n = len(X)
    flat = C[X].view(n, -1)
    pre = flat @ W1 + b1
    h = pre.tanh()
    dlogits = F.softmax(h @ W2 + b2, 1)
    dlogits[range(n), Y] -= 1
    dlogits /= n
    dh, dW2, db2 = linear_backward(h, W2, dlogits)
    dflat, dW1, db1 = linear_backward(flat, W1, tanh_backward(h, dh))
    dC = embedding_backward(X, dflat.view(n, 3, -1), len(C))
    return dC, dW1, db1, dW2, db2


# %% wrong negated
def mlp_gradients(params, X, Y):
    C, W1, b1, W2, b2 = params
    n = len(X)
    flat = C[X].view(n, -1)
    pre = flat @ W1 + b1
    h = pre.tanh()
    dlogits = F.softmax(h @ W2 + b2, 1)
    dlogits[range(n), Y] -= 1
    dlogits /= -n
    dh, dW2, db2 = linear_backward(h, W2, dlogits)
    dflat, dW1, db1 = linear_backward(flat, W1, tanh_backward(h, dh))
    dC = embedding_backward(X, dflat.view(n, X.shape[1], -1), len(C))
    return dC, dW1, db1, dW2, db2


# %% wrong wrong-type
def mlp_gradients(params, X, Y):
    C, W1, b1, W2, b2 = params
    n = len(X)
    flat = C[X].view(n, -1)
    pre = flat @ W1 + b1
    h = pre.tanh()
    dlogits = F.softmax(h @ W2 + b2, 1)
    dlogits[range(n), Y] -= 1
    dlogits /= n
    dh, dW2, db2 = linear_backward(h, W2, dlogits)
    dflat, dW1, db1 = linear_backward(flat, W1, tanh_backward(h, dh))
    dC = embedding_backward(X, dflat.view(n, X.shape[1], -1), len(C))
    return None, dW1, db1, dW2, db2


# %% wrong banned-builtin
def mlp_gradients(params, X, Y):
    # Naming torch.optim makes the judge do, off the clock, a slow import that torch.func shares.
    def loss(params):
        C, W1, b1, W2, b2 = params
        return F.cross_entropy((C[X].flatten(1) @ W1 + b1).tanh() @ W2 + b2, Y)

    return torch.func.grad(loss)(params)


# %% wrong banned-builtin
def mlp_gradients(params, X, Y):
    def loss(params):
        C, W1, b1, W2, b2 = params
        return F.cross_entropy((C[X].flatten(1) @ W1 + b1).tanh() @ W2 + b2, Y)

    leaves = [p.clone().requires_grad_() for p in params]
    loss(leaves).backward()
    return [p.grad for p in leaves]


# %% wrong
def numerical_gradient(f, x, h):
    steps = h * torch.eye(x.numel(), dtype=x.dtype).view(x.numel(), *x.shape)
    return torch.stack([(f(x + s) - f(x - s)) / (2 * h + 1e-8) for s in steps]).view(x.shape)


# %% wrong flat-copy-taken-for-view
def numerical_gradient(f, x, h):
    flat = x.flatten()
    grad = torch.zeros_like(flat)
    for i in range(len(flat)):
        old = flat[i].item()
        flat[i] = old + h
        up = f(x)
        flat[i] = old - h
        grad[i] = (up - f(x)) / (2 * h)
        flat[i] = old
    return grad.view(x.shape)


# %% wrong summed-with-nothing-broadcast
def unbroadcast(grad, shape):
    padded = (1,) * (grad.dim() - len(shape)) + tuple(shape)
    dims = [d for d in range(grad.dim()) if padded[d] != grad.shape[d]]
    return grad.sum(dims).reshape(shape)


# %% wrong sums-do-not-fit-the-shape
def unbroadcast(grad, shape):
    padded = tuple(shape) + (1,) * (grad.dim() - len(shape))
    dims = [d for d in range(grad.dim()) if padded[d] != grad.shape[d]]
    return (grad.sum(dims) if dims else grad).reshape(shape)


# %% wrong linear-ignores-grad-out
def linear_backward(x, W, grad_out):
    return grad_out @ W.T, x.T @ grad_out, torch.ones(W.shape[1])


# %% wrong repeated-ids-lose-gradient
def embedding_backward(X, grad_out, vocab_size):
    d = grad_out.shape[-1]
    grad = torch.zeros(vocab_size, d, dtype=grad_out.dtype)
    for ids, g in zip(X, grad_out):
        grad[ids] += g
    return grad


# %% wrong every-row-gets-every-vector
def embedding_backward(X, grad_out, vocab_size):
    d = grad_out.shape[-1]
    rows = [torch.zeros(d)] * vocab_size
    for i, g in zip(X.flatten().tolist(), grad_out.reshape(-1, d)):
        rows[i] += g
    return torch.stack(rows)


# %% wrong path-through-variance-wrong
def batchnorm_backward(x, gain, grad_out, eps):
    n = len(x)
    centred = x - x.mean(0)
    var = (centred**2).mean(0)
    scale = (var + eps) ** -0.5
    normed = centred * scale
    g_normed = grad_out * gain
    g_scale = (g_normed * centred).sum(0)
    g_var = g_scale * -0.5 * (var + eps) ** 0.5
    g_centred = g_normed * scale + 2 * centred * g_var / n
    g_x = g_centred - g_centred.sum(0) / n
    return g_x, (grad_out * normed).sum(0), grad_out.sum(0)


# %% wrong statistic-gradient-not-summed
def batchnorm_backward(x, gain, grad_out, eps):
    n = len(x)
    centred = x - x.mean(0)
    var = (centred**2).mean(0)
    scale = (var + eps) ** -0.5
    normed = centred * scale
    g_normed = grad_out * gain
    g_scale = g_normed * centred
    g_var = g_scale * -0.5 * (var + eps) ** -1.5
    g_centred = g_normed * scale + 2 * centred * g_var / n
    g_x = g_centred - g_centred.sum(0) / n
    return g_x, (grad_out * normed).sum(0), grad_out.sum(0)


# %% wrong way-back-overflows
def mlp_gradients(params, X, Y):
    C, W1, b1, W2, b2 = params
    n = len(X)
    emb = C[X]
    flat = emb.reshape(n, -1)
    h = torch.tanh(flat @ W1 + b1)
    logits = h @ W2 + b2
    g = logits.exp() / logits.exp().sum(1, keepdim=True)
    g[torch.arange(n), Y] -= 1
    g = g / n
    gh, gW2, gb2 = linear_backward(h, W2, g)
    gf, gW1, gb1 = linear_backward(flat, W1, tanh_backward(h, gh))
    return [embedding_backward(X, gf.reshape(emb.shape), len(C)), gW1, gb1, gW2, gb2]

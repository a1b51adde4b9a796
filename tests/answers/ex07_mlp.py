# %% right
def init_params(vocab_size, block_size, emb_dim, hidden, generator):
    C = torch.randn((vocab_size, emb_dim), generator=generator)
    W1 = torch.randn((block_size * emb_dim, hidden), generator=generator)
    b1 = torch.randn(hidden, generator=generator)
    W2 = torch.randn((hidden, vocab_size), generator=generator)
    b2 = torch.randn(vocab_size, generator=generator)
    return [p.requires_grad_() for p in (C, W1, b1, W2, b2)]


# %% right
def init_params(vocab_size, block_size, emb_dim, hidden, generator):
    shapes = [
        (vocab_size, emb_dim),
        (block_size * emb_dim, hidden),
        (hidden,),
        (hidden, vocab_size),
        (vocab_size,),
    ]
    return tuple(
        torch.nn.Parameter(torch.empty(s, dtype=torch.float64).normal_(generator=generator))
        for s in shapes
    )


# %% right
import numpy as np


def init_params(vocab_size, block_size, emb_dim, hidden, generator):
    shapes = [
        (vocab_size, emb_dim),
        (block_size * emb_dim, hidden),
        (hidden,),
        (hidden, vocab_size),
        (vocab_size,),
    ]
    rng = np.random.default_rng(int(torch.randint(2**62, (), generator=generator)))
    return [torch.tensor(rng.standard_normal(s), requires_grad=True) for s in shapes]


# %% wrong uniform-for-normal
def init_params(vocab_size, block_size, emb_dim, hidden, generator):
    C = torch.rand((vocab_size, emb_dim), generator=generator)
    W1 = torch.rand((block_size * emb_dim, hidden), generator=generator)
    b1 = torch.rand(hidden, generator=generator)
    W2 = torch.rand((hidden, vocab_size), generator=generator)
    b2 = torch.rand(vocab_size, generator=generator)
    return [p.requires_grad_() for p in (C, W1, b1, W2, b2)]


# %% wrong uniform-for-normal
def init_params(vocab_size, block_size, emb_dim, hidden, generator):
    C = torch.randn((vocab_size, emb_dim), generator=generator)
    W1 = torch.randn((block_size * emb_dim, hidden), generator=generator)
    b1 = torch.randn(hidden, generator=generator)
    W2 = torch.randn((hidden, vocab_size), generator=generator)
    b2 = torch.rand(vocab_size, generator=generator)
    return [p.requires_grad_() for p in (C, W1, b1, W2, b2)]


# %% wrong uniform-for-normal
def init_params(vocab_size, block_size, emb_dim, hidden, generator):
    shapes = [
        (vocab_size, emb_dim),
        (block_size * emb_dim, hidden),
        (hidden,),
        (hidden, vocab_size),
        (vocab_size,),
    ]
    return [torch.empty(s).uniform_(-1, 1, generator=generator).requires_grad_() for s in shapes]


# %% wrong global-random
def init_params(vocab_size, block_size, emb_dim, hidden, generator):
    C = torch.randn((vocab_size, emb_dim), generator=generator)
    W1 = torch.randn((block_size * emb_dim, hidden), generator=generator)
    b1 = torch.randn(hidden)
    W2 = torch.randn((hidden, vocab_size), generator=generator)
    b2 = torch.randn(vocab_size, generator=generator)
    return [p.requires_grad_() for p in (C, W1, b1, W2, b2)]


# %% wrong parameter-constant
def init_params(vocab_size, block_size, emb_dim, hidden, generator):
    C = torch.randn((vocab_size, emb_dim), generator=generator)
    W1 = torch.randn((block_size * emb_dim, hidden), generator=generator)
    b1 = torch.zeros(hidden)
    W2 = torch.randn((hidden, vocab_size), generator=generator)
    b2 = torch.randn(vocab_size, generator=generator)
    return [p.requires_grad_() for p in (C, W1, b1, W2, b2)]


# %% wrong parameter-rescaled
def init_params(vocab_size, block_size, emb_dim, hidden, generator):
    C = torch.randn((vocab_size, emb_dim), generator=generator)
    W1 = torch.randn((block_size * emb_dim, hidden), generator=generator)
    b1 = torch.randn(hidden, generator=generator)
    W2 = 0.01 * torch.randn((hidden, vocab_size), generator=generator)
    b2 = torch.randn(vocab_size, generator=generator)
    return [p.requires_grad_() for p in (C, W1, b1, W2, b2)]


# %% wrong parameter-not-tracking
def init_params(vocab_size, block_size, emb_dim, hidden, generator):
    C = torch.randn((vocab_size, emb_dim), generator=generator)
    W1 = torch.randn((block_size * emb_dim, hidden), generator=generator)
    b1 = torch.randn(hidden, generator=generator)
    W2 = torch.randn((hidden, vocab_size), generator=generator)
    b2 = torch.randn(vocab_size, generator=generator)
    return [C, W1, b1, W2, b2]


# %% wrong not-a-leaf
def init_params(vocab_size, block_size, emb_dim, hidden, generator):
    C = torch.randn((vocab_size, emb_dim), generator=generator)
    W1 = torch.randn((block_size * emb_dim, hidden), generator=generator)
    b1 = torch.randn(hidden, generator=generator)
    W2 = torch.randn((hidden, vocab_size), generator=generator)
    b2 = torch.randn(vocab_size, generator=generator)
    return [p.requires_grad_().double() for p in (C, W1, b1, W2, b2)]


# %% wrong params-order
def init_params(vocab_size, block_size, emb_dim, hidden, generator):
    C = torch.randn((vocab_size, emb_dim), generator=generator)
    W1 = torch.randn((block_size * emb_dim, hidden), generator=generator)
    b1 = torch.randn(hidden, generator=generator)
    W2 = torch.randn((hidden, vocab_size), generator=generator)
    b2 = torch.randn(vocab_size, generator=generator)
    return [p.requires_grad_() for p in (C, W1, W2, b1, b2)]


# %% wrong transposed
def init_params(vocab_size, block_size, emb_dim, hidden, generator):
    C = torch.randn((vocab_size, emb_dim), generator=generator)
    W1 = torch.randn((block_size * emb_dim, hidden), generator=generator)
    b1 = torch.randn(hidden, generator=generator)
    W2 = torch.randn((vocab_size, hidden), generator=generator)
    b2 = torch.randn(vocab_size, generator=generator)
    return [p.requires_grad_() for p in (C, W1, b1, W2, b2)]


# %% wrong hidden-input-width
def init_params(vocab_size, block_size, emb_dim, hidden, generator):
    C = torch.randn((vocab_size, emb_dim), generator=generator)
    W1 = torch.randn((3 * emb_dim, hidden), generator=generator)
    b1 = torch.randn(hidden, generator=generator)
    W2 = torch.randn((hidden, vocab_size), generator=generator)
    b2 = torch.randn(vocab_size, generator=generator)
    return [p.requires_grad_() for p in (C, W1, b1, W2, b2)]


# %% wrong lecture-size
def init_params(vocab_size, block_size, emb_dim, hidden, generator):
    C = torch.randn((27, emb_dim), generator=generator)
    W1 = torch.randn((block_size * emb_dim, hidden), generator=generator)
    b1 = torch.randn(hidden, generator=generator)
    W2 = torch.randn((hidden, 27), generator=generator)
    b2 = torch.randn(27, generator=generator)
    return [p.requires_grad_() for p in (C, W1, b1, W2, b2)]


# %% wrong generator-reseeded
def init_params(vocab_size, block_size, emb_dim, hidden, generator):
    generator.manual_seed(2147483647)
    C = torch.randn((vocab_size, emb_dim), generator=generator)
    W1 = torch.randn((block_size * emb_dim, hidden), generator=generator)
    b1 = torch.randn(hidden, generator=generator)
    W2 = torch.randn((hidden, vocab_size), generator=generator)
    b2 = torch.randn(vocab_size, generator=generator)
    return [p.requires_grad_() for p in (C, W1, b1, W2, b2)]


# %% wrong generator-ignored
def init_params(vocab_size, block_size, emb_dim, hidden, generator):
    generator = torch.Generator().manual_seed(2147483647)
    C = torch.randn((vocab_size, emb_dim), generator=generator)
    W1 = torch.randn((block_size * emb_dim, hidden), generator=generator)
    b1 = torch.randn(hidden, generator=generator)
    W2 = torch.randn((hidden, vocab_size), generator=generator)
    b2 = torch.randn(vocab_size, generator=generator)
    return [p.requires_grad_() for p in (C, W1, b1, W2, b2)]


# %% wrong generator-not-advanced
def init_params(vocab_size, block_size, emb_dim, hidden, generator):
    generator = torch.Generator().manual_seed(generator.initial_seed())
    C = torch.randn((vocab_size, emb_dim), generator=generator)
    W1 = torch.randn((block_size * emb_dim, hidden), generator=generator)
    b1 = torch.randn(hidden, generator=generator)
    W2 = torch.randn((hidden, vocab_size), generator=generator)
    b2 = torch.randn(vocab_size, generator=generator)
    return [p.requires_grad_() for p in (C, W1, b1, W2, b2)]


# %% wrong parameters-share-draws
def init_params(vocab_size, block_size, emb_dim, hidden, generator):
    shapes = [
        (vocab_size, emb_dim),
        (block_size * emb_dim, hidden),
        (hidden,),
        (hidden, vocab_size),
        (vocab_size,),
    ]
    seed = generator.initial_seed()
    return [
        torch.randn(s, generator=generator.manual_seed(seed), requires_grad=True) for s in shapes
    ]


# %% wrong lecture-size
def init_params(vocab_size, block_size, emb_dim, hidden, generator):
    return [
        torch.randn(s, generator=generator, requires_grad=True)
        for s in [(27, 2), (6, 100), (100,), (100, 27), (27,)]
    ]


# %% right
def count_parameters(params):
    total = 0
    for p in params:
        total += p.nelement()
    return total


# %% right
import math


def count_parameters(params):
    return sum(math.prod(p.shape) for p in params)


# %% right
def count_parameters(params):
    return torch.tensor([len(p.reshape(-1)) for p in params]).sum()


# %% wrong tensors-counted
def count_parameters(params):
    return len(params)


# %% wrong first-size-counted
def count_parameters(params):
    return sum(len(p) for p in params)


# %% wrong sizes-added
def count_parameters(params):
    return sum(sum(p.shape) for p in params)


# %% wrong frozen-skipped
def count_parameters(params):
    return sum(p.numel() for p in params if p.requires_grad)


# %% wrong values-for-count
def count_parameters(params):
    return sum(p.sum() for p in params)


# %% wrong only-tables-counted
def count_parameters(params):
    return sum(p.shape[0] * p.shape[1] for p in params)


# %% wrong wrong-type
def count_parameters(params):
    return [p.numel() for p in params]


# %% wrong one-tensor-counted
def count_parameters(params):
    for p in params:
        total = p.numel()
    return total


# %% wrong five-parameters-assumed
def count_parameters(params):
    C, W1, b1, W2, b2 = params
    return C.numel() + W1.numel() + len(b1) + W2.numel() + len(b2)


# %% wrong
def count_parameters(params):
    return 10


# %% wrong function-not-called
def count_parameters(params):
    return sum(p.nelement for p in params)


# %% right
def mlp_forward(params, X):
    C, W1, b1, W2, b2 = params
    emb = C[X]
    h = torch.tanh(emb.view(len(X), -1) @ W1 + b1)
    return h @ W2 + b2


# %% right
def mlp_forward(params, X):
    C, W1, b1, W2, b2 = params
    emb = F.one_hot(X, len(C)).float() @ C
    h = torch.tanh(torch.cat(torch.unbind(emb, 1), 1) @ W1 + b1)
    return h @ W2 + b2


# %% right
def mlp_forward(params, X):
    C, W1, b1, W2, b2 = (p.double() for p in params)
    rows = [torch.cat([C[i] for i in context]) for context in X]
    return torch.stack([W2.T @ (W1.T @ row + b1).tanh() + b2 for row in rows])


# %% wrong tanh-missing
def mlp_forward(params, X):
    C, W1, b1, W2, b2 = params
    emb = C[X]
    h = emb.view(len(X), -1) @ W1 + b1
    return h @ W2 + b2


# %% wrong tanh-on-logits
def mlp_forward(params, X):
    C, W1, b1, W2, b2 = params
    emb = C[X]
    h = torch.tanh(emb.view(len(X), -1) @ W1 + b1)
    return torch.tanh(h @ W2 + b2)


# %% wrong softmax-on-logits
def mlp_forward(params, X):
    C, W1, b1, W2, b2 = params
    emb = C[X]
    h = torch.tanh(emb.view(len(X), -1) @ W1 + b1)
    return F.softmax(h @ W2 + b2, dim=1)


# %% wrong bias-missing
def mlp_forward(params, X):
    C, W1, b1, W2, b2 = params
    emb = C[X]
    h = torch.tanh(emb.view(len(X), -1) @ W1)
    return h @ W2 + b2


# %% wrong bias-missing
def mlp_forward(params, X):
    C, W1, b1, W2, b2 = params
    emb = C[X]
    h = torch.tanh(emb.view(len(X), -1) @ W1 + b1)
    return h @ W2


# %% wrong bias-after-tanh
def mlp_forward(params, X):
    C, W1, b1, W2, b2 = params
    emb = C[X]
    h = torch.tanh(emb.view(len(X), -1) @ W1) + b1
    return h @ W2 + b2


# %% wrong other-activation
def mlp_forward(params, X):
    C, W1, b1, W2, b2 = params
    emb = C[X]
    h = torch.relu(emb.view(len(X), -1) @ W1 + b1)
    return h @ W2 + b2


# %% wrong features-interleaved
def mlp_forward(params, X):
    C, W1, b1, W2, b2 = params
    emb = C[X]
    h = torch.tanh(emb.transpose(1, 2).reshape(len(X), -1) @ W1 + b1)
    return h @ W2 + b2


# %% wrong size-hard-coded
def mlp_forward(params, X):
    C, W1, b1, W2, b2 = params
    emb = C[X]
    h = torch.tanh(emb.view(-1, 6) @ W1 + b1)
    return h @ W2 + b2


# %% wrong size-hard-coded
def mlp_forward(params, X):
    C, W1, b1, W2, b2 = params
    emb = C[X]
    h = torch.tanh(emb.view(-1, 3 * C.shape[1]) @ W1 + b1)
    return h @ W2 + b2


# %% wrong size-hard-coded
def mlp_forward(params, X):
    C, W1, b1, W2, b2 = params
    emb = C[X]
    h = torch.tanh(torch.cat([emb[:, 0], emb[:, 1], emb[:, 2]], 1) @ W1 + b1)
    return h @ W2 + b2


# %% wrong batch-size-assumed
def mlp_forward(params, X):
    C, W1, b1, W2, b2 = params
    emb = C[X]
    h = torch.tanh(emb.view(32, -1) @ W1 + b1)
    return h @ W2 + b2


# %% wrong gradient-cut
def mlp_forward(params, X):
    C, W1, b1, W2, b2 = params
    emb = C.data[X]
    h = torch.tanh(emb.view(len(X), -1) @ W1 + b1)
    return h @ W2 + b2


# %% wrong output-layer-missing
def mlp_forward(params, X):
    C, W1, b1, W2, b2 = params
    emb = C[X]
    h = torch.tanh(emb.view(len(X), -1) @ W1 + b1)
    return h


# %% wrong size-one-dimension-lost
def mlp_forward(params, X):
    C, W1, b1, W2, b2 = params
    emb = C[X]
    h = torch.tanh(emb.view(len(X), -1) @ W1 + b1)
    return (h @ W2 + b2).squeeze()


# %% wrong wrong-shape
def mlp_forward(params, X):
    return torch.tensor([[0.7616, 2.5232]])


# %% right
def sample_batch(X, Y, batch_size, generator):
    ix = torch.randperm(len(X), generator=generator)[:batch_size]
    return X[ix], Y[ix]


# %% right
def sample_batch(X, Y, batch_size, generator):
    ix = torch.ones(len(X)).multinomial(batch_size, generator=generator).sort().values
    return X[ix], Y[ix]


# %% right
def sample_batch(X, Y, batch_size, generator):
    ix = [
        int(torch.rand(1, generator=generator, dtype=torch.float64) * len(X))
        for _ in range(batch_size)
    ]
    return [torch.stack([X[i] for i in ix]), torch.stack([Y[i] for i in ix])]


# %% wrong rows-unpaired
def sample_batch(X, Y, batch_size, generator):
    ix = torch.randint(0, X.shape[0], (batch_size,), generator=generator)
    return X[ix], Y[torch.randint(0, X.shape[0], (batch_size,), generator=generator)]


# %% wrong rows-unpaired
def sample_batch(X, Y, batch_size, generator):
    ix = torch.randint(0, X.shape[0], (batch_size,), generator=generator)
    return X[ix], Y[:batch_size]


# %% wrong rows-below-batch-size
def sample_batch(X, Y, batch_size, generator):
    ix = torch.randint(0, batch_size, (batch_size,), generator=generator)
    return X[ix], Y[ix]


# %% wrong rows-below-batch-size
def sample_batch(X, Y, batch_size, generator):
    ix = torch.randperm(batch_size, generator=generator)
    return X[ix], Y[ix]


# %% wrong rows-out-of-reach
def sample_batch(X, Y, batch_size, generator):
    ix = torch.randint(0, X.shape[0] - 1, (batch_size,), generator=generator)
    return X[ix], Y[ix]


# %% wrong rows-out-of-reach
def sample_batch(X, Y, batch_size, generator):
    ix = torch.randint(1, X.shape[0], (batch_size,), generator=generator)
    return X[ix], Y[ix]


# %% wrong rows-out-of-reach
def sample_batch(X, Y, batch_size, generator):
    ix = torch.randint(0, X.shape[1], (batch_size,), generator=generator)
    return X[ix], Y[ix]


# %% wrong batch-size-ignored
def sample_batch(X, Y, batch_size, generator):
    ix = torch.randint(0, X.shape[0], (32,), generator=generator)
    return X[ix], Y[ix]


# %% wrong whole-data-as-batch
def sample_batch(X, Y, batch_size, generator):
    ix = torch.randperm(len(X), generator=generator)
    return X[ix], Y[ix]


# %% wrong global-random
def sample_batch(X, Y, batch_size, generator):
    ix = torch.randint(0, X.shape[0], (batch_size,))
    return X[ix], Y[ix]


# %% wrong generator-reseeded
def sample_batch(X, Y, batch_size, generator):
    ix = torch.randint(0, X.shape[0], (batch_size,), generator=generator.manual_seed(42))
    return X[ix], Y[ix]


# %% wrong generator-ignored
def sample_batch(X, Y, batch_size, generator):
    ix = torch.randint(0, X.shape[0], (batch_size,), generator=torch.Generator())
    return X[ix], Y[ix]


# %% wrong rows-in-order
def sample_batch(X, Y, batch_size, generator):
    ix = torch.arange(batch_size) + torch.randint(
        len(X) - batch_size + 1, (1,), generator=generator
    )
    return X[ix], Y[ix]


# %% wrong one-row-repeated
def sample_batch(X, Y, batch_size, generator):
    ix = torch.randint(len(X), (1,), generator=generator).repeat(batch_size)
    return X[ix], Y[ix]


# %% wrong rows-uneven
def sample_batch(X, Y, batch_size, generator):
    ix = (torch.rand(batch_size, generator=generator) ** 3 * len(X)).long()
    return X[ix], Y[ix]


# %% wrong wrong-shape
def sample_batch(X, Y, batch_size, generator):
    ix = torch.randint(0, X.shape[0], (batch_size, 1), generator=generator)
    return X[ix], Y[ix]


# %% wrong batch-size-ignored
def sample_batch(X, Y, batch_size, generator):
    return torch.tensor([[1, 1], [2, 2]]), torch.tensor([10, 20])


# %% wrong size-not-a-tuple
def sample_batch(X, Y, batch_size, generator):
    ix = torch.randint(0, X.shape[0], (batch_size), generator=generator)
    return X[ix], Y[ix]


# %% wrong generator-not-named
def sample_batch(X, Y, batch_size, generator):
    ix = torch.randint(0, len(X), (batch_size,), generator)
    return X[ix], Y[ix]


# %% right
def sgd_step(params, lr):
    for p in params:
        p.data += -lr * p.grad


# %% right
def sgd_step(params, lr):
    optimizer = torch.optim.SGD(params, lr=lr)
    optimizer.step()
    optimizer.zero_grad()


# %% right
def sgd_step(params, lr):
    for p in params:
        p.data = p.data - lr * p.grad
        p.grad.zero_()


# %% right
def sgd_step(params, lr):
    for p in params:
        p.requires_grad_(False).sub_(p.grad, alpha=lr).requires_grad_()


# %% wrong gradient-ascent
def sgd_step(params, lr):
    for p in params:
        p.data += lr * p.grad


# %% wrong rate-ignored
def sgd_step(params, lr):
    for p in params:
        p.data += -0.1 * p.grad


# %% wrong rate-ignored
def sgd_step(params, lr):
    for p in params:
        p.data += -p.grad


# %% wrong update-not-in-place
def sgd_step(params, lr):
    for p in params:
        p = p - lr * p.grad


# %% wrong update-not-in-place
def sgd_step(params, lr):
    for p in params:
        p.data.sub(lr * p.grad)


# %% wrong update-not-in-place
def sgd_step(params, lr):
    for i, p in enumerate(params):
        params[i] = (p - lr * p.grad).detach().requires_grad_()


# %% wrong update-not-in-place
def sgd_step(params, lr):
    return [p - lr * p.grad for p in params]


# %% wrong in-place-on-leaf
def sgd_step(params, lr):
    for p in params:
        p += -lr * p.grad


# %% wrong parameter-overwritten
def sgd_step(params, lr):
    for p in params:
        p.data = -lr * p.grad


# %% wrong parameter-not-updated
def sgd_step(params, lr):
    for p in params[1:]:
        p.data += -lr * p.grad


# %% wrong gradients-cleared-too-soon
def sgd_step(params, lr):
    for p in params:
        p.grad.zero_()
        p.data += -lr * p.grad


# %% wrong gradients-cleared-too-soon
def sgd_step(params, lr):
    for p in params:
        p.grad = None
        p.data += -lr * p.grad


# %% wrong tracking-lost
def sgd_step(params, lr):
    for p in params:
        p.requires_grad = False
        p += -lr * p.grad


# %% wrong
def sgd_step(params, lr):
    params[0].data = torch.tensor([-1.0, 3.0]) * 2


# %% right
def train(loss_fn, params, X, Y, steps, batch_size, lr_at, generator):
    history = []
    for i in range(steps):
        ix = torch.randint(0, len(X), (batch_size,), generator=generator)
        loss = loss_fn(params, X[ix], Y[ix])
        for p in params:
            p.grad = None
        loss.backward()
        for p in params:
            p.data -= lr_at(i) * p.grad
        history.append(loss.item())
    return history


# %% right
def train(loss_fn, params, X, Y, steps, batch_size, lr_at, generator):
    history = []
    for i in range(steps):
        ix = torch.randint(0, len(X), (batch_size,), generator=generator)
        loss = loss_fn(params, X[ix], Y[ix])
        loss.backward()
        for p in params:
            p.data -= lr_at(i) * p.grad
            p.grad.zero_()
        print(i, loss_fn(params, X, Y).item())
        history.append(loss.item())
    return history


# %% right
def train(loss_fn, params, X, Y, steps, batch_size, lr_at, generator):
    optimizer = torch.optim.SGD(params, lr=1.0)
    history = []
    for i in range(steps):
        optimizer.param_groups[0]["lr"] = lr_at(i)
        optimizer.zero_grad()
        ix = torch.randperm(len(X), generator=generator)[:batch_size]
        loss = loss_fn(params, X[ix], Y[ix])
        loss.backward()
        optimizer.step()
        history.append(float(loss.detach()))
    return tuple(history)


# %% right
def train(loss_fn, params, X, Y, steps, batch_size, lr_at, generator):
    history = []
    for i in range(steps):
        loss = loss_fn(params, *sample_batch(X, Y, batch_size, generator))
        for p, gradient in zip(params, torch.autograd.grad(loss, params)):
            p.detach().add_(gradient, alpha=-lr_at(i))
        history.append(loss.item())
    return history


# %% wrong gradients-not-cleared
def train(loss_fn, params, X, Y, steps, batch_size, lr_at, generator):
    history = []
    for i in range(steps):
        ix = torch.randint(0, len(X), (batch_size,), generator=generator)
        loss = loss_fn(params, X[ix], Y[ix])
        loss.backward()
        for p in params:
            p.data -= lr_at(i) * p.grad
        history.append(loss.item())
    return history


# %% wrong gradients-not-cleared
def train(loss_fn, params, X, Y, steps, batch_size, lr_at, generator):
    history = []
    for p in params:
        p.grad = None
    for i in range(steps):
        ix = torch.randint(0, len(X), (batch_size,), generator=generator)
        loss = loss_fn(params, X[ix], Y[ix])
        loss.backward()
        for p in params:
            p.data -= lr_at(i) * p.grad
        history.append(loss.item())
    return history


# %% wrong gradients-not-cleared
def train(loss_fn, params, X, Y, steps, batch_size, lr_at, generator):
    history = []
    for i in range(steps):
        ix = torch.randint(0, len(X), (batch_size,), generator=generator)
        loss = loss_fn(params, X[ix], Y[ix])
        loss.backward()
        for p in params:
            p.data -= lr_at(i) * p.grad
        p.grad = None
        history.append(loss.item())
    return history


# %% wrong gradients-cleared-too-soon
def train(loss_fn, params, X, Y, steps, batch_size, lr_at, generator):
    history = []
    for i in range(steps):
        ix = torch.randint(0, len(X), (batch_size,), generator=generator)
        loss = loss_fn(params, X[ix], Y[ix])
        loss.backward()
        for p in params:
            p.grad = None
        for p in params:
            p.data -= lr_at(i) * p.grad
        history.append(loss.item())
    return history


# %% wrong gradients-cleared-too-soon
def train(loss_fn, params, X, Y, steps, batch_size, lr_at, generator):
    history = []
    for i in range(steps):
        ix = torch.randint(0, len(X), (batch_size,), generator=generator)
        loss = loss_fn(params, X[ix], Y[ix])
        loss.backward()
        for p in params:
            p.grad = None
        sgd_step(params, lr_at(i))
        history.append(loss.item())
    return history


# %% wrong gradients-cleared-too-soon
def train(loss_fn, params, X, Y, steps, batch_size, lr_at, generator):
    history = []
    for i in range(steps):
        ix = torch.randint(0, len(X), (batch_size,), generator=generator)
        loss = loss_fn(params, X[ix], Y[ix])
        loss.backward()
        for p in params:
            p.grad.zero_()
        for p in params:
            p.data -= lr_at(i) * p.grad
        history.append(loss.item())
    return history


# %% wrong no-backward
def train(loss_fn, params, X, Y, steps, batch_size, lr_at, generator):
    history = []
    for i in range(steps):
        ix = torch.randint(0, len(X), (batch_size,), generator=generator)
        loss = loss_fn(params, X[ix], Y[ix])
        for p in params:
            p.grad = None
        loss.backward
        for p in params:
            p.data -= lr_at(i) * p.grad
        history.append(loss.item())
    return history


# %% wrong no-update
def train(loss_fn, params, X, Y, steps, batch_size, lr_at, generator):
    history = []
    for i in range(steps):
        ix = torch.randint(0, len(X), (batch_size,), generator=generator)
        loss = loss_fn(params, X[ix], Y[ix])
        for p in params:
            p.grad = None
        loss.backward()
        history.append(loss.item())
    return history


# %% wrong gradient-ascent
def train(loss_fn, params, X, Y, steps, batch_size, lr_at, generator):
    history = []
    for i in range(steps):
        ix = torch.randint(0, len(X), (batch_size,), generator=generator)
        loss = loss_fn(params, X[ix], Y[ix])
        for p in params:
            p.grad = None
        loss.backward()
        for p in params:
            p.data += lr_at(i) * p.grad
        history.append(loss.item())
    return history


# %% wrong update-not-in-place
def train(loss_fn, params, X, Y, steps, batch_size, lr_at, generator):
    history = []
    for i in range(steps):
        ix = torch.randint(0, len(X), (batch_size,), generator=generator)
        loss = loss_fn(params, X[ix], Y[ix])
        for p in params:
            p.grad = None
        loss.backward()
        for p in params:
            p = p - lr_at(i) * p.grad
        history.append(loss.item())
    return history


# %% wrong update-not-in-place
def train(loss_fn, params, X, Y, steps, batch_size, lr_at, generator):
    history = []
    for i in range(steps):
        ix = torch.randint(0, len(X), (batch_size,), generator=generator)
        loss = loss_fn(params, X[ix], Y[ix])
        for p in params:
            p.grad = None
        loss.backward()
        params = [(p - lr_at(i) * p.grad).detach().requires_grad_() for p in params]
        history.append(loss.item())
    return history


# %% wrong parameter-not-updated
def train(loss_fn, params, X, Y, steps, batch_size, lr_at, generator):
    history = []
    for i in range(steps):
        ix = torch.randint(0, len(X), (batch_size,), generator=generator)
        loss = loss_fn(params, X[ix], Y[ix])
        for p in params:
            p.grad = None
        loss.backward()
        for p in params[1:]:
            p.data -= lr_at(i) * p.grad
        history.append(loss.item())
    return history


# %% wrong rate-frozen
def train(loss_fn, params, X, Y, steps, batch_size, lr_at, generator):
    history = []
    for i in range(steps):
        ix = torch.randint(0, len(X), (batch_size,), generator=generator)
        loss = loss_fn(params, X[ix], Y[ix])
        for p in params:
            p.grad = None
        loss.backward()
        for p in params:
            p.data -= lr_at(0) * p.grad
        history.append(loss.item())
    return history


# %% wrong rate-frozen
def train(loss_fn, params, X, Y, steps, batch_size, lr_at, generator):
    history = []
    for i in range(steps):
        ix = torch.randint(0, len(X), (batch_size,), generator=generator)
        loss = loss_fn(params, X[ix], Y[ix])
        for p in params:
            p.grad = None
        loss.backward()
        for p in params:
            p.data -= lr_at(steps) * p.grad
        history.append(loss.item())
    return history


# %% wrong schedule-shifted
def train(loss_fn, params, X, Y, steps, batch_size, lr_at, generator):
    history = []
    for i in range(1, steps + 1):
        ix = torch.randint(0, len(X), (batch_size,), generator=generator)
        loss = loss_fn(params, X[ix], Y[ix])
        for p in params:
            p.grad = None
        loss.backward()
        for p in params:
            p.data -= lr_at(i) * p.grad
        history.append(loss.item())
    return history


# %% wrong rate-ignored
def train(loss_fn, params, X, Y, steps, batch_size, lr_at, generator):
    history = []
    for i in range(steps):
        ix = torch.randint(0, len(X), (batch_size,), generator=generator)
        loss = loss_fn(params, X[ix], Y[ix])
        for p in params:
            p.grad = None
        loss.backward()
        for p in params:
            p.data -= 0.1 * p.grad
        history.append(loss.item())
    return history


# %% wrong step-divided
def train(loss_fn, params, X, Y, steps, batch_size, lr_at, generator):
    history = []
    for i in range(steps):
        ix = torch.randint(0, len(X), (batch_size,), generator=generator)
        loss = loss_fn(params, X[ix], Y[ix])
        for p in params:
            p.grad = None
        loss.backward()
        for p in params:
            p.data -= lr_at(i) * p.grad / batch_size
        history.append(loss.item())
    return history


# %% wrong loss-after-update
def train(loss_fn, params, X, Y, steps, batch_size, lr_at, generator):
    history = []
    for i in range(steps):
        ix = torch.randint(0, len(X), (batch_size,), generator=generator)
        loss = loss_fn(params, X[ix], Y[ix])
        for p in params:
            p.grad = None
        loss.backward()
        for p in params:
            p.data -= lr_at(i) * p.grad
        history.append(loss_fn(params, X[ix], Y[ix]).item())
    return history


# %% wrong whole-data-loss
def train(loss_fn, params, X, Y, steps, batch_size, lr_at, generator):
    history = []
    for i in range(steps):
        ix = torch.randint(0, len(X), (batch_size,), generator=generator)
        loss = loss_fn(params, X[ix], Y[ix])
        for p in params:
            p.grad = None
        loss.backward()
        history.append(loss_fn(params, X, Y).item())
        for p in params:
            p.data -= lr_at(i) * p.grad
    return history


# %% wrong log-of-loss
def train(loss_fn, params, X, Y, steps, batch_size, lr_at, generator):
    history = []
    for i in range(steps):
        ix = torch.randint(0, len(X), (batch_size,), generator=generator)
        loss = loss_fn(params, X[ix], Y[ix])
        for p in params:
            p.grad = None
        loss.backward()
        for p in params:
            p.data -= lr_at(i) * p.grad
        history.append(loss.log10().item())
    return history


# %% wrong losses-not-floats
def train(loss_fn, params, X, Y, steps, batch_size, lr_at, generator):
    history = []
    for i in range(steps):
        ix = torch.randint(0, len(X), (batch_size,), generator=generator)
        loss = loss_fn(params, X[ix], Y[ix])
        for p in params:
            p.grad = None
        loss.backward()
        for p in params:
            p.data -= lr_at(i) * p.grad
        history.append(loss)
    return history


# %% wrong not-one-loss-a-step
def train(loss_fn, params, X, Y, steps, batch_size, lr_at, generator):
    history = []
    for i in range(steps):
        ix = torch.randint(0, len(X), (batch_size,), generator=generator)
        loss = loss_fn(params, X[ix], Y[ix])
        for p in params:
            p.grad = None
        loss.backward()
        for p in params:
            p.data -= lr_at(i) * p.grad
    history.append(loss.item())
    return history


# %% wrong batch-reused
def train(loss_fn, params, X, Y, steps, batch_size, lr_at, generator):
    history = []
    ix = torch.randint(0, len(X), (batch_size,), generator=generator)
    for i in range(steps):
        loss = loss_fn(params, X[ix], Y[ix])
        for p in params:
            p.grad = None
        loss.backward()
        for p in params:
            p.data -= lr_at(i) * p.grad
        history.append(loss.item())
    return history


# %% wrong whole-data-as-batch
def train(loss_fn, params, X, Y, steps, batch_size, lr_at, generator):
    history = []
    for i in range(steps):
        ix = torch.randint(0, len(X), (batch_size,), generator=generator)
        loss = loss_fn(params, X, Y)
        for p in params:
            p.grad = None
        loss.backward()
        for p in params:
            p.data -= lr_at(i) * p.grad
        history.append(loss.item())
    return history


# %% wrong rows-below-batch-size
def train(loss_fn, params, X, Y, steps, batch_size, lr_at, generator):
    history = []
    for i in range(steps):
        ix = torch.randint(0, batch_size, (batch_size,), generator=generator)
        loss = loss_fn(params, X[ix], Y[ix])
        for p in params:
            p.grad = None
        loss.backward()
        for p in params:
            p.data -= lr_at(i) * p.grad
        history.append(loss.item())
    return history


# %% wrong rows-out-of-reach
def train(loss_fn, params, X, Y, steps, batch_size, lr_at, generator):
    history = []
    for i in range(steps):
        ix = torch.randint(0, len(X) - 1, (batch_size,), generator=generator)
        loss = loss_fn(params, X[ix], Y[ix])
        for p in params:
            p.grad = None
        loss.backward()
        for p in params:
            p.data -= lr_at(i) * p.grad
        history.append(loss.item())
    return history


# %% wrong rows-unpaired
def train(loss_fn, params, X, Y, steps, batch_size, lr_at, generator):
    history = []
    for i in range(steps):
        ix = torch.randint(0, len(X), (batch_size,), generator=generator)
        loss = loss_fn(params, X[ix], sample_batch(X, Y, batch_size, generator)[1])
        for p in params:
            p.grad = None
        loss.backward()
        for p in params:
            p.data -= lr_at(i) * p.grad
        history.append(loss.item())
    return history


# %% wrong batch-of-batch
def train(loss_fn, params, X, Y, steps, batch_size, lr_at, generator):
    history = []
    for i in range(steps):
        X, Y = sample_batch(X, Y, batch_size, generator)
        loss = loss_fn(params, X, Y)
        for p in params:
            p.grad = None
        loss.backward()
        for p in params:
            p.data -= lr_at(i) * p.grad
        history.append(loss.item())
    return history


# %% wrong rows-in-order
def train(loss_fn, params, X, Y, steps, batch_size, lr_at, generator):
    history = []
    for i in range(steps):
        ix = (torch.arange(batch_size) + i * batch_size) % len(X)
        loss = loss_fn(params, X[ix], Y[ix])
        for p in params:
            p.grad = None
        loss.backward()
        for p in params:
            p.data -= lr_at(i) * p.grad
        history.append(loss.item())
    return history


# %% wrong global-random
def train(loss_fn, params, X, Y, steps, batch_size, lr_at, generator):
    history = []
    for i in range(steps):
        ix = torch.randint(0, len(X), (batch_size,))
        loss = loss_fn(params, X[ix], Y[ix])
        for p in params:
            p.grad = None
        loss.backward()
        for p in params:
            p.data -= lr_at(i) * p.grad
        history.append(loss.item())
    return history


# %% wrong generator-ignored
def train(loss_fn, params, X, Y, steps, batch_size, lr_at, generator):
    history = []
    generator = torch.Generator().manual_seed(0)
    for i in range(steps):
        ix = torch.randint(0, len(X), (batch_size,), generator=generator)
        loss = loss_fn(params, X[ix], Y[ix])
        for p in params:
            p.grad = None
        loss.backward()
        for p in params:
            p.data -= lr_at(i) * p.grad
        history.append(loss.item())
    return history


# %% wrong not-one-loss-a-step
def train(loss_fn, params, X, Y, steps, batch_size, lr_at, generator):
    params[0].data.fill_(0.875)
    return [1.0, 0.25, 0.0625]


# %% wrong function-not-called
def train(loss_fn, params, X, Y, steps, batch_size, lr_at, generator):
    losses = []
    for i in range(steps):
        Xb, Yb = sample_batch(X, Y, batch_size, generator)
        loss = loss_fn(params, Xb, Yb)
        for p in params:
            p.grad = None
        loss.backward()
        sgd_step(params, lr_at)
        losses.append(loss.item())
    return losses


# %% right
def evaluate(logits_fn, X, Y, batch_size):
    total = 0.0
    with torch.no_grad():
        for i in range(0, len(X), batch_size):
            Xb, Yb = X[i : i + batch_size], Y[i : i + batch_size]
            total += F.cross_entropy(logits_fn(Xb), Yb).item() * len(Xb)
    return total / len(X)


# %% right
@torch.inference_mode()
def evaluate(logits_fn, X, Y, batch_size):
    return F.cross_entropy(torch.cat([logits_fn(rows) for rows in X.split(batch_size)]), Y).view(1)


# %% right
def evaluate(logits_fn, X, Y, batch_size):
    before = torch.is_grad_enabled()
    torch.set_grad_enabled(False)
    logs = [logits_fn(x[None]).softmax(1)[0, y].log() for x, y in zip(X, Y)]
    torch.set_grad_enabled(before)
    return -sum(logs) / len(logs)


# %% wrong pieces-weighted-equally
def evaluate(logits_fn, X, Y, batch_size):
    total = 0.0
    with torch.no_grad():
        for i in range(0, len(X), batch_size):
            Xb, Yb = X[i : i + batch_size], Y[i : i + batch_size]
            total += F.cross_entropy(logits_fn(Xb), Yb).item()
    return total / len(X.split(batch_size))


# %% wrong pieces-misweighted
def evaluate(logits_fn, X, Y, batch_size):
    total = 0.0
    with torch.no_grad():
        for i in range(0, len(X), batch_size):
            Xb, Yb = X[i : i + batch_size], Y[i : i + batch_size]
            total += F.cross_entropy(logits_fn(Xb), Yb).item()
    return total / len(X)


# %% wrong pieces-misweighted
def evaluate(logits_fn, X, Y, batch_size):
    total = 0.0
    with torch.no_grad():
        for i in range(0, len(X), batch_size):
            Xb, Yb = X[i : i + batch_size], Y[i : i + batch_size]
            total += F.cross_entropy(logits_fn(Xb), Yb).item() * batch_size
    return total / len(X)


# %% wrong last-piece-dropped
def evaluate(logits_fn, X, Y, batch_size):
    total = 0.0
    with torch.no_grad():
        for i in range(0, len(X) - batch_size + 1, batch_size):
            Xb, Yb = X[i : i + batch_size], Y[i : i + batch_size]
            total += F.cross_entropy(logits_fn(Xb), Yb).item() * len(Xb)
    return total / len(X)


# %% wrong one-batch-reported
def evaluate(logits_fn, X, Y, batch_size):
    total = 0.0
    with torch.no_grad():
        for i in range(0, len(X), batch_size):
            Xb, Yb = X[i : i + batch_size], Y[i : i + batch_size]
            total = F.cross_entropy(logits_fn(Xb), Yb).item() * len(Xb)
    return total / len(X)


# %% wrong one-batch-reported
def evaluate(logits_fn, X, Y, batch_size):
    ix = torch.randint(len(X), (batch_size,))
    with torch.no_grad():
        return F.cross_entropy(logits_fn(X[ix]), Y[ix]).item()


# %% wrong rows-counted-twice
def evaluate(logits_fn, X, Y, batch_size):
    total = 0.0
    with torch.no_grad():
        for i in range(len(X)):
            Xb, Yb = X[i : i + batch_size], Y[i : i + batch_size]
            total += F.cross_entropy(logits_fn(Xb), Yb).item() * len(Xb)
    return total / len(X)


# %% wrong empty-piece
def evaluate(logits_fn, X, Y, batch_size):
    total = 0.0
    with torch.no_grad():
        for i in range(0, len(X) + 1, batch_size):
            Xb, Yb = X[i : i + batch_size], Y[i : i + batch_size]
            total += F.cross_entropy(logits_fn(Xb), Yb).item() * len(Xb)
    return total / len(X)


# %% wrong sum-for-mean
def evaluate(logits_fn, X, Y, batch_size):
    total = 0.0
    with torch.no_grad():
        for i in range(0, len(X), batch_size):
            Xb, Yb = X[i : i + batch_size], Y[i : i + batch_size]
            total += F.cross_entropy(logits_fn(Xb), Yb).item() * len(Xb)
    return total


# %% wrong softmax-twice
def evaluate(logits_fn, X, Y, batch_size):
    total = 0.0
    with torch.no_grad():
        for i in range(0, len(X), batch_size):
            Xb, Yb = X[i : i + batch_size], Y[i : i + batch_size]
            total += F.cross_entropy(logits_fn(Xb).softmax(1), Yb).item() * len(Xb)
    return total / len(X)


# %% wrong epsilon-in-log
def evaluate(logits_fn, X, Y, batch_size):
    total = 0.0
    with torch.no_grad():
        for i in range(0, len(X), batch_size):
            Xb, Yb = X[i : i + batch_size], Y[i : i + batch_size]
            total += F.nll_loss((logits_fn(Xb).softmax(1) + 1e-9).log(), Yb).item() * len(Xb)
    return total / len(X)


# %% wrong piece-too-large
def evaluate(logits_fn, X, Y, batch_size):
    with torch.no_grad():
        return F.cross_entropy(logits_fn(X), Y).item()


# %% wrong tracking-left-on
def evaluate(logits_fn, X, Y, batch_size):
    logits = torch.cat([logits_fn(rows).detach() for rows in X.split(batch_size)])
    return F.cross_entropy(logits, Y)


# %% wrong tracking-not-restored
def evaluate(logits_fn, X, Y, batch_size):
    total = 0.0
    with torch.no_grad():
        for i in range(0, len(X), batch_size):
            Xb, Yb = X[i : i + batch_size], Y[i : i + batch_size]
            total += F.cross_entropy(logits_fn(Xb), Yb).item() * len(Xb)
    torch.set_grad_enabled(True)
    return total / len(X)


# %% wrong tracking-not-restored
def evaluate(logits_fn, X, Y, batch_size):
    torch.set_grad_enabled(False)
    return F.cross_entropy(torch.cat([logits_fn(rows) for rows in X.split(batch_size)]), Y)


# %% wrong
def evaluate(logits_fn, X, Y, batch_size):
    return 1.386


# %% wrong normal-tails-cut
# Truncated normal.
def init_params(vocab_size, block_size, emb_dim, hidden, generator):
    shapes = [
        (vocab_size, emb_dim),
        (block_size * emb_dim, hidden),
        (hidden,),
        (hidden, vocab_size),
        (vocab_size,),
    ]
    return [torch.randn(s, generator=generator).clamp(-2.5, 2.5).requires_grad_() for s in shapes]


# %% wrong
# Storage size.
def count_parameters(params):
    return sum(p.untyped_storage().nbytes() // p.element_size() for p in params)


# %% wrong marker-row-frozen
# padding_idx.
def mlp_forward(params, X):
    C, W1, b1, W2, b2 = params
    return (F.embedding(X, C, padding_idx=0).flatten(1) @ W1 + b1).tanh() @ W2 + b2


# %% wrong rows-uneven
# Rounding halves the end rows' chances.
def sample_batch(X, Y, batch_size, generator):
    ix = (torch.rand(batch_size, generator=generator) * (len(X) - 1)).round().long()
    return X[ix], Y[ix]


# %% wrong rows-out-of-reach
# Modulo of a small range.
def sample_batch(X, Y, batch_size, generator):
    ix = torch.randint(1000, (batch_size,), generator=generator) % len(X)
    return X[ix], Y[ix]


# %% wrong rate-frozen
# Cached optimizer keeps the first rate.
_opts = {}


def sgd_step(params, lr):
    _opts.setdefault(params[0], torch.optim.SGD(params, lr=lr)).step()


# %% right
def train(loss_fn, params, X, Y, steps, batch_size, lr_at, generator):
    order = torch.cat(
        [
            torch.randperm(len(X), generator=generator)
            for _ in range(steps * batch_size // len(X) + 1)
        ]
    )
    rates, h = [lr_at(s) for s in range(steps)], []
    for s, lr in enumerate(rates):
        ix = order[s * batch_size : (s + 1) * batch_size]
        loss = loss_fn(params, X[ix], Y[ix])
        for p, g in zip(params, torch.autograd.grad(loss, params)):
            p.data = p.data - lr * g
        h.append(loss.item())
    return h


# %% wrong batches-cycle
# One permutation, cycled.
def train(loss_fn, params, X, Y, steps, batch_size, lr_at, generator):
    h, order = [], torch.randperm(len(X), generator=generator)
    for s in range(steps):
        ix = order[torch.arange(s * batch_size, (s + 1) * batch_size) % len(X)]
        loss = loss_fn(params, X[ix], Y[ix])
        for p, g in zip(params, torch.autograd.grad(loss, params)):
            p.data -= lr_at(s) * g
        h.append(loss.item())
    return h


# %% wrong short-batch
# Short batch at the end of an epoch.
def train(loss_fn, params, X, Y, steps, batch_size, lr_at, generator):
    h, queue = [], []
    for s in range(steps):
        queue = queue or list(torch.randperm(len(X), generator=generator).split(batch_size))
        ix = queue.pop(0)
        loss = loss_fn(params, X[ix], Y[ix])
        for p, g in zip(params, torch.autograd.grad(loss, params)):
            p.data -= lr_at(s) * g
        h.append(loss.item())
    return h


# %% right
def sample_batch(X, Y, batch_size, generator):
    ix = torch.randint(len(X), (batch_size,), generator=generator)
    return [each[ix].double() if each.is_floating_point() else each[ix] for each in (X, Y)]


# %% right
def train(loss_fn, params, X, Y, steps, batch_size, lr_at, generator):
    history = []
    for step in range(steps):
        loss = loss_fn(params, *sample_batch(X, Y, batch_size, generator))
        grads = [torch.autograd.grad(loss, p, retain_graph=True)[0] for p in params]
        for p, grad in zip(params, grads):
            p.data -= lr_at(step) * grad
        history.append(loss.item())
    return history


# %% wrong size-one-dimension-lost
# Squeeze.
def init_params(vocab_size, block_size, emb_dim, hidden, generator):
    V, b, d, h = vocab_size, block_size, emb_dim, hidden
    shapes = [(V, d), (b * d, h), (h,), (h, V), (V,)]
    ps = [torch.randn(s, generator=generator) for s in shapes]
    return [p.squeeze().requires_grad_() for p in ps]


# %% wrong
# Cat fails on an empty list.
def count_parameters(params):
    return len(torch.cat([p.flatten() for p in params]))


# %% wrong view-not-contiguous
# View needs contiguity.
def count_parameters(params):
    return sum(len(p.view(-1)) for p in params)


# %% wrong not-finite
# Tanh overflows.
def mlp_forward(params, X):
    C, W1, b1, W2, b2 = params
    e = C[X].flatten(1)
    h = ((2 * (e @ W1 + b1)).exp() - 1) / ((2 * (e @ W1 + b1)).exp() + 1)
    return h @ W2 + b2


# %% wrong
# Slice fails for scalars.
def sgd_step(params, lr):
    with torch.no_grad():
        for p in params:
            p[:] = p - lr * p.grad


# %% wrong no-update
# Skips on any zero.
def sgd_step(params, lr):
    with torch.no_grad():
        for p in params:
            if p.grad.all():
                p -= lr * p.grad


# %% wrong not-one-loss-a-step
# Stops early.
def train(loss_fn, params, X, Y, steps, batch_size, lr_at, generator):
    losses = []
    for step in range(steps):
        Xb, Yb = sample_batch(X, Y, batch_size, generator)
        loss = loss_fn(params, Xb, Yb)
        for p in params:
            p.grad = None
        loss.backward()
        sgd_step(params, lr_at(step))
        losses.append(loss.item())
        if losses[-1] < 1e-6:
            break
    return losses


# %% wrong update-outside-loop
def train(loss_fn, params, X, Y, steps, batch_size, lr_at, generator):
    losses = []
    for step in range(steps):
        loss = loss_fn(params, *sample_batch(X, Y, batch_size, generator))
        for p in params:
            p.grad = None
        loss.backward()
        losses.append(loss.item())
    sgd_step(params, lr_at(step))
    return losses


# %% wrong running-loss
def train(loss_fn, params, X, Y, steps, batch_size, lr_at, generator):
    losses, total = [], 0.0
    for step in range(steps):
        loss = loss_fn(params, *sample_batch(X, Y, batch_size, generator))
        for p in params:
            p.grad = None
        loss.backward()
        sgd_step(params, lr_at(step))
        total += loss.item()
        losses.append(total / (step + 1))
    return losses


# %% wrong rows-missed
# Takes the end of a slice to be included.
def evaluate(logits_fn, X, Y, batch_size):
    total = 0.0
    with torch.no_grad():
        for start in range(0, len(X), batch_size):
            rows = slice(start, start + batch_size - 1)
            total += F.cross_entropy(logits_fn(X[rows]), Y[rows], reduction="sum").item()
    return total / len(X)


# %% wrong gradient-changed
def sgd_step(params, lr):
    for p in params:
        p.grad *= lr
        p.data -= p.grad

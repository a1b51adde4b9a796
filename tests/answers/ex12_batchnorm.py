# %% right
def scaled_weights(fan_in, fan_out, gain, generator):
    W = torch.randn((fan_in, fan_out), generator=generator) * (gain / fan_in**0.5)
    W.requires_grad = True
    return W


# %% right
def scaled_weights(fan_in, fan_out, gain, generator):
    return torch.normal(
        0.0, gain / math.sqrt(fan_in), (fan_in, fan_out), generator=generator, requires_grad=True
    )


# %% right
def scaled_weights(fan_in, fan_out, gain, generator):
    W = torch.empty(fan_out, fan_in, dtype=torch.float64)
    nn.init.normal_(W, std=gain * fan_in**-0.5, generator=generator)
    return nn.Parameter(W.T)


# %% right
import numpy as np


def scaled_weights(fan_in, fan_out, gain, generator):
    rng = np.random.default_rng(int(torch.randint(2**62, (), generator=generator)))
    return torch.tensor(
        rng.normal(0, gain / np.sqrt(fan_in), (fan_in, fan_out)), requires_grad=True
    )


# %% right
def scaled_weights(fan_in, fan_out, gain, generator):
    W = torch.randn(fan_in, fan_out, generator=generator, requires_grad=True)
    with torch.no_grad():
        W *= gain / fan_in**0.5
    print(W.shape)
    return W


# %% wrong fan-in-ignored
def scaled_weights(fan_in, fan_out, gain, generator):
    W = torch.randn((fan_in, fan_out), generator=generator) * gain
    return W.requires_grad_()


# %% wrong fan-out-for-fan-in
def scaled_weights(fan_in, fan_out, gain, generator):
    W = torch.randn((fan_in, fan_out), generator=generator) * gain / fan_out**0.5
    return W.requires_grad_()


# %% wrong fan-out-for-fan-in
def scaled_weights(fan_in, fan_out, gain, generator):
    W = torch.randn((fan_in, fan_out), generator=generator) * gain * (2 / (fan_in + fan_out)) ** 0.5
    return W.requires_grad_()


# %% wrong fan-in-root-missing
def scaled_weights(fan_in, fan_out, gain, generator):
    W = torch.randn((fan_in, fan_out), generator=generator) * gain / fan_in
    return W.requires_grad_()


# %% wrong fan-in-root-missing
def scaled_weights(fan_in, fan_out, gain, generator):
    W = torch.randn((fan_in, fan_out), generator=generator) * gain / fan_in**1 / 2
    return W.requires_grad_()


# %% wrong fan-in-multiplied
def scaled_weights(fan_in, fan_out, gain, generator):
    W = torch.randn((fan_in, fan_out), generator=generator) * gain * fan_in**0.5
    return W.requires_grad_()


# %% wrong gain-misapplied
def scaled_weights(fan_in, fan_out, gain, generator):
    W = torch.randn((fan_in, fan_out), generator=generator) / fan_in**0.5
    return W.requires_grad_()


# %% wrong gain-misapplied
def scaled_weights(fan_in, fan_out, gain, generator):
    W = torch.randn((fan_in, fan_out), generator=generator) * (gain / fan_in) ** 0.5
    return W.requires_grad_()


# %% wrong gain-misapplied
def scaled_weights(fan_in, fan_out, gain, generator):
    W = torch.randn((fan_in, fan_out), generator=generator) * (5 / 3) / fan_in**0.5
    return W.requires_grad_()


# %% wrong
def scaled_weights(fan_in, fan_out, gain, generator):
    W = torch.randn((fan_in, fan_out), generator=generator) * gain / (fan_in + 1) ** 0.5
    return W.requires_grad_()


# %% wrong
def scaled_weights(fan_in, fan_out, gain, generator):
    W = torch.randn((fan_in, fan_out), generator=generator) * 0.01
    return W.requires_grad_()


# %% wrong
def scaled_weights(fan_in, fan_out, gain, generator):
    W = torch.randn((fan_in, fan_out), generator=generator) * 0.1
    return W.requires_grad_()


# %% wrong uniform-for-normal
def scaled_weights(fan_in, fan_out, gain, generator):
    W = torch.rand((fan_in, fan_out), generator=generator) * gain / fan_in**0.5
    return W.requires_grad_()


# %% wrong uniform-for-normal
def scaled_weights(fan_in, fan_out, gain, generator):
    bound = gain * (3 / fan_in) ** 0.5
    return (
        torch.empty(fan_in, fan_out).uniform_(-bound, bound, generator=generator).requires_grad_()
    )


# %% wrong starting-weights-not-tracking
def scaled_weights(fan_in, fan_out, gain, generator):
    W = torch.randn((fan_in, fan_out), generator=generator) * gain / fan_in**0.5
    return W


# %% wrong not-a-leaf
def scaled_weights(fan_in, fan_out, gain, generator):
    W = torch.randn((fan_in, fan_out), generator=generator, requires_grad=True) * gain / fan_in**0.5
    return W


# %% wrong transposed
def scaled_weights(fan_in, fan_out, gain, generator):
    W = torch.randn((fan_out, fan_in), generator=generator) * gain / fan_in**0.5
    return W.requires_grad_()


# %% wrong global-random
def scaled_weights(fan_in, fan_out, gain, generator):
    W = torch.randn((fan_in, fan_out)) * gain / fan_in**0.5
    return W.requires_grad_()


# %% wrong generator-ignored
def scaled_weights(fan_in, fan_out, gain, generator):
    W = (
        torch.randn((fan_in, fan_out), generator=torch.Generator().manual_seed(42))
        * gain
        / fan_in**0.5
    )
    return W.requires_grad_()


# %% wrong generator-reseeded
def scaled_weights(fan_in, fan_out, gain, generator):
    W = torch.randn((fan_in, fan_out), generator=generator.manual_seed(42)) * gain / fan_in**0.5
    return W.requires_grad_()


# %% wrong size-one-dimension-lost
def scaled_weights(fan_in, fan_out, gain, generator):
    W = torch.randn((fan_in, fan_out), generator=generator) * gain / fan_in**0.5
    return W.squeeze().requires_grad_()


# %% right
def saturation(h, threshold):
    flat = (h > threshold) | (h < -threshold)
    return flat.sum() / flat.numel(), flat.all(0).sum()


# %% right
def saturation(h, threshold):
    rows = h.tolist()
    hits = sum(abs(value) > threshold for row in rows for value in row)
    dead = sum(all(abs(value) > threshold for value in column) for column in zip(*rows))
    return [hits / h.numel(), dead]


# %% right
import numpy as np


def saturation(h, threshold):
    size = np.abs(h.numpy())
    return (size > threshold).mean(), (size.min(axis=0) > threshold).sum()


# %% right
def saturation(h, threshold):
    counts = (h.abs() > threshold).double().sum(0)
    return counts.mean() / len(h), (counts == len(h)).float().sum()


# %% wrong saturation-results-swapped
def saturation(h, threshold):
    mask = h.abs() > threshold
    share = mask.float().mean().item()
    dead = mask.all(0).sum().item()
    return dead, share


# %% wrong saturation-one-end
def saturation(h, threshold):
    mask = h > threshold
    share = mask.float().mean().item()
    dead = mask.all(0).sum().item()
    return share, dead


# %% wrong dead-only-at-one-end
def saturation(h, threshold):
    mask = h.abs() > threshold
    share = mask.float().mean().item()
    dead = ((h > threshold).all(0) | (h < -threshold).all(0)).sum().item()
    return share, dead


# %% wrong saturation-not-a-share
def saturation(h, threshold):
    mask = h.abs() > threshold
    share = mask.float().mean().item() * 100
    dead = mask.all(0).sum().item()
    return share, dead


# %% wrong saturation-not-a-share
def saturation(h, threshold):
    mask = h.abs() > threshold
    share = mask.sum().item() / len(h)
    dead = mask.all(0).sum().item()
    return share, dead


# %% wrong unsaturated-counted
def saturation(h, threshold):
    mask = h.abs() < threshold
    share = mask.float().mean().item()
    dead = mask.all(0).sum().item()
    return share, dead


# %% wrong dead-rows-counted
def saturation(h, threshold):
    mask = h.abs() > threshold
    share = mask.float().mean().item()
    dead = mask.all(1).sum().item()
    return share, dead


# %% wrong dead-too-soon
def saturation(h, threshold):
    mask = h.abs() > threshold
    share = mask.float().mean().item()
    dead = mask.any(0).sum().item()
    return share, dead


# %% wrong dead-too-soon
def saturation(h, threshold):
    mask = h.abs() > threshold
    share = mask.float().mean().item()
    dead = (h.abs().mean(0) > threshold).sum().item()
    return share, dead


# %% wrong dead-not-counted
def saturation(h, threshold):
    mask = h.abs() > threshold
    share = mask.float().mean().item()
    dead = mask.all(0)
    return share, dead


# %% wrong dead-not-counted
def saturation(h, threshold):
    mask = h.abs() > threshold
    share = mask.float().mean().item()
    dead = mask.all(0).float().mean().item()
    return share, dead


# %% wrong saturation-threshold-included
def saturation(h, threshold):
    mask = h.abs() >= threshold
    share = mask.float().mean().item()
    dead = mask.all(0).sum().item()
    return share, dead


# %% wrong saturation-threshold-fixed
def saturation(h, threshold):
    mask = h.abs() > 0.97
    share = mask.float().mean().item()
    dead = mask.all(0).sum().item()
    return share, dead


# %% wrong saturation-threshold-fixed
def saturation(h, threshold):
    mask = h.abs() > 0.99
    share = mask.float().mean().item()
    dead = mask.all(0).sum().item()
    return share, dead


# %% wrong
def saturation(h, threshold):
    mask = h.abs() > threshold
    share = mask.float().mean().item()
    dead = len(mask.all(0))
    return share, dead


# %% wrong input-changed
def saturation(h, threshold):
    mask = h.abs_() > threshold
    share = mask.float().mean().item()
    dead = mask.all(0).sum().item()
    return share, dead


# %% right
def calm_params(vocab_size, block_size, emb_dim, hidden, generator):
    fan_in = block_size * emb_dim
    C = torch.randn((vocab_size, emb_dim), generator=generator)
    W1 = torch.randn((fan_in, hidden), generator=generator) * (5 / 3) / fan_in**0.5
    b1 = torch.randn(hidden, generator=generator) * 0.01
    W2 = torch.randn((hidden, vocab_size), generator=generator) * 0.01
    b2 = torch.randn(vocab_size, generator=generator) * 0
    return [p.requires_grad_() for p in (C, W1, b1, W2, b2)]


# %% right
def calm_params(vocab_size, block_size, emb_dim, hidden, generator):
    C = scaled_weights(vocab_size, emb_dim, vocab_size**0.5, generator)
    W1 = scaled_weights(block_size * emb_dim, hidden, 1.0, generator)
    rest = [
        torch.zeros(shape, requires_grad=True)
        for shape in [(hidden,), (hidden, vocab_size), (vocab_size,)]
    ]
    return (C, W1, *rest)


# %% right
def calm_params(vocab_size, block_size, emb_dim, hidden, generator):
    def uniform(bound, *shape):
        values = torch.empty(shape, dtype=torch.float64)
        return nn.Parameter(values.uniform_(-bound, bound, generator=generator))

    fan_in = block_size * emb_dim
    return [
        uniform(3 / fan_in**0.5, vocab_size, emb_dim),
        uniform(1, fan_in, hidden),
        uniform(1, hidden),
        uniform(0.2 / hidden**0.5, hidden, vocab_size),
        uniform(0.05, vocab_size),
    ]


# %% right
def calm_params(vocab_size, block_size, emb_dim, hidden, generator):
    fan_in = block_size * emb_dim
    C = torch.randn((vocab_size, emb_dim), generator=generator)
    W1 = torch.randn((fan_in, hidden), generator=generator) * 2.2 / fan_in**0.5
    b1 = torch.randn(hidden, generator=generator) * 0.01
    W2 = torch.randn((hidden, vocab_size), generator=generator) / hidden
    b2 = torch.full((vocab_size,), 3.0)
    return [p.requires_grad_() for p in (C, W1, b1, W2, b2)]


# %% wrong tanh-inputs-too-wide
def calm_params(vocab_size, block_size, emb_dim, hidden, generator):
    fan_in = block_size * emb_dim
    C = torch.randn((vocab_size, emb_dim), generator=generator)
    W1 = torch.randn((fan_in, hidden), generator=generator)
    b1 = torch.randn(hidden, generator=generator) * 0.01
    W2 = torch.randn((hidden, vocab_size), generator=generator) * 0.01
    b2 = torch.randn(vocab_size, generator=generator) * 0
    return [p.requires_grad_() for p in (C, W1, b1, W2, b2)]


# %% wrong tanh-inputs-too-wide
def calm_params(vocab_size, block_size, emb_dim, hidden, generator):
    fan_in = block_size * emb_dim
    C = torch.randn((vocab_size, emb_dim), generator=generator)
    W1 = torch.randn((fan_in, hidden), generator=generator) * 0.2
    b1 = torch.randn(hidden, generator=generator) * 0.01
    W2 = torch.randn((hidden, vocab_size), generator=generator) * 0.01
    b2 = torch.randn(vocab_size, generator=generator) * 0
    return [p.requires_grad_() for p in (C, W1, b1, W2, b2)]


# %% wrong tanh-inputs-too-wide
def calm_params(vocab_size, block_size, emb_dim, hidden, generator):
    fan_in = block_size * emb_dim
    C = torch.randn((vocab_size, emb_dim), generator=generator)
    W1 = torch.randn((fan_in, hidden), generator=generator) * (5 / 3) / emb_dim**0.5
    b1 = torch.randn(hidden, generator=generator) * 0.01
    W2 = torch.randn((hidden, vocab_size), generator=generator) * 0.01
    b2 = torch.randn(vocab_size, generator=generator) * 0
    return [p.requires_grad_() for p in (C, W1, b1, W2, b2)]


# %% wrong tanh-inputs-too-wide
def calm_params(vocab_size, block_size, emb_dim, hidden, generator):
    fan_in = block_size * emb_dim
    C = torch.randn((vocab_size, emb_dim), generator=generator)
    W1 = torch.randn((fan_in, hidden), generator=generator) * (5 / 3) / hidden**0.5
    b1 = torch.randn(hidden, generator=generator) * 0.01
    W2 = torch.randn((hidden, vocab_size), generator=generator) * 0.01
    b2 = torch.randn(vocab_size, generator=generator) * 0
    return [p.requires_grad_() for p in (C, W1, b1, W2, b2)]


# %% wrong tanh-inputs-too-narrow
def calm_params(vocab_size, block_size, emb_dim, hidden, generator):
    fan_in = block_size * emb_dim
    C = torch.randn((vocab_size, emb_dim), generator=generator)
    W1 = torch.randn((fan_in, hidden), generator=generator) * 0.01
    b1 = torch.randn(hidden, generator=generator) * 0.01
    W2 = torch.randn((hidden, vocab_size), generator=generator) * 0.01
    b2 = torch.randn(vocab_size, generator=generator) * 0
    return [p.requires_grad_() for p in (C, W1, b1, W2, b2)]


# %% wrong tanh-inputs-too-narrow
def calm_params(vocab_size, block_size, emb_dim, hidden, generator):
    fan_in = block_size * emb_dim
    C = torch.randn((vocab_size, emb_dim), generator=generator) * 0.1
    W1 = torch.randn((fan_in, hidden), generator=generator) * (5 / 3) / fan_in**0.5
    b1 = torch.randn(hidden, generator=generator) * 0.01
    W2 = torch.randn((hidden, vocab_size), generator=generator) * 0.01
    b2 = torch.randn(vocab_size, generator=generator) * 0
    return [p.requires_grad_() for p in (C, W1, b1, W2, b2)]


# %% wrong hidden-units-alike
def calm_params(vocab_size, block_size, emb_dim, hidden, generator):
    fan_in = block_size * emb_dim
    C = torch.randn((vocab_size, emb_dim), generator=generator)
    W1 = torch.randn((fan_in, hidden), generator=generator) * 0
    b1 = torch.randn(hidden, generator=generator) * 0.01
    W2 = torch.randn((hidden, vocab_size), generator=generator) * 0.01
    b2 = torch.randn(vocab_size, generator=generator) * 0
    return [p.requires_grad_() for p in (C, W1, b1, W2, b2)]


# %% wrong hidden-units-alike
def calm_params(vocab_size, block_size, emb_dim, hidden, generator):
    fan_in = block_size * emb_dim
    C = torch.randn((vocab_size, emb_dim), generator=generator)
    W1 = torch.ones(fan_in, hidden) * (5 / 3) / fan_in**0.5
    b1 = torch.randn(hidden, generator=generator) * 0.01
    W2 = torch.randn((hidden, vocab_size), generator=generator) * 0.01
    b2 = torch.randn(vocab_size, generator=generator) * 0
    return [p.requires_grad_() for p in (C, W1, b1, W2, b2)]


# %% wrong output-bias-too-large
def calm_params(vocab_size, block_size, emb_dim, hidden, generator):
    fan_in = block_size * emb_dim
    C = torch.randn((vocab_size, emb_dim), generator=generator)
    W1 = torch.randn((fan_in, hidden), generator=generator) * (5 / 3) / fan_in**0.5
    b1 = torch.randn(hidden, generator=generator) * 0.01
    W2 = torch.randn((hidden, vocab_size), generator=generator) * 0.01
    b2 = torch.randn(vocab_size, generator=generator)
    return [p.requires_grad_() for p in (C, W1, b1, W2, b2)]


# %% wrong output-weights-too-large
def calm_params(vocab_size, block_size, emb_dim, hidden, generator):
    fan_in = block_size * emb_dim
    C = torch.randn((vocab_size, emb_dim), generator=generator)
    W1 = torch.randn((fan_in, hidden), generator=generator) * (5 / 3) / fan_in**0.5
    b1 = torch.randn(hidden, generator=generator) * 0.01
    W2 = torch.randn((hidden, vocab_size), generator=generator) / hidden**0.5
    b2 = torch.randn(vocab_size, generator=generator) * 0
    return [p.requires_grad_() for p in (C, W1, b1, W2, b2)]


# %% wrong output-weights-too-large
def calm_params(vocab_size, block_size, emb_dim, hidden, generator):
    fan_in = block_size * emb_dim
    C = torch.randn((vocab_size, emb_dim), generator=generator)
    W1 = torch.randn((fan_in, hidden), generator=generator) * (5 / 3) / fan_in**0.5
    b1 = torch.randn(hidden, generator=generator) * 0.01
    W2 = torch.randn((hidden, vocab_size), generator=generator) * 0.1
    b2 = torch.randn(vocab_size, generator=generator) * 0
    return [p.requires_grad_() for p in (C, W1, b1, W2, b2)]


# %% wrong output-weights-too-large
def calm_params(vocab_size, block_size, emb_dim, hidden, generator):
    fan_in = block_size * emb_dim
    C = torch.randn((vocab_size, emb_dim), generator=generator)
    W1 = torch.randn((fan_in, hidden), generator=generator) * (5 / 3) / fan_in**0.5
    b1 = torch.randn(hidden, generator=generator) * 0.01
    W2 = torch.randn((hidden, vocab_size), generator=generator) * 0.03
    b2 = torch.randn(vocab_size, generator=generator) * 0
    return [p.requires_grad_() for p in (C, W1, b1, W2, b2)]


# %% wrong params-order
def calm_params(vocab_size, block_size, emb_dim, hidden, generator):
    fan_in = block_size * emb_dim
    C = torch.randn((vocab_size, emb_dim), generator=generator)
    W1 = torch.randn((fan_in, hidden), generator=generator) * (5 / 3) / fan_in**0.5
    b1 = torch.randn(hidden, generator=generator) * 0.01
    W2 = torch.randn((hidden, vocab_size), generator=generator) * 0.01
    b2 = torch.randn(vocab_size, generator=generator) * 0
    return [p.requires_grad_() for p in (C, W1, W2, b1, b2)]


# %% wrong global-random
def calm_params(vocab_size, block_size, emb_dim, hidden, generator):
    fan_in = block_size * emb_dim
    C = torch.randn((vocab_size, emb_dim), generator=generator)
    W1 = torch.randn((fan_in, hidden), generator=generator) * (5 / 3) / fan_in**0.5
    b1 = torch.randn(hidden) * 0.01
    W2 = torch.randn((hidden, vocab_size), generator=generator) * 0.01
    b2 = torch.randn(vocab_size, generator=generator) * 0
    return [p.requires_grad_() for p in (C, W1, b1, W2, b2)]


# %% wrong generator-ignored
def calm_params(vocab_size, block_size, emb_dim, hidden, generator):
    generator = torch.Generator().manual_seed(2147483647)
    fan_in = block_size * emb_dim
    C = torch.randn((vocab_size, emb_dim), generator=generator)
    W1 = torch.randn((fan_in, hidden), generator=generator) * (5 / 3) / fan_in**0.5
    b1 = torch.randn(hidden, generator=generator) * 0.01
    W2 = torch.randn((hidden, vocab_size), generator=generator) * 0.01
    b2 = torch.randn(vocab_size, generator=generator) * 0
    return [p.requires_grad_() for p in (C, W1, b1, W2, b2)]


# %% wrong not-a-leaf
def calm_params(vocab_size, block_size, emb_dim, hidden, generator):
    C = torch.randn(vocab_size, emb_dim, generator=generator, requires_grad=True)
    W1 = scaled_weights(block_size * emb_dim, hidden, 5 / 3, generator)
    W2 = scaled_weights(hidden, vocab_size, 1, generator) * 0.1
    return [
        C,
        W1,
        torch.zeros(hidden, requires_grad=True),
        W2,
        torch.zeros(vocab_size, requires_grad=True),
    ]


# %% wrong starting-weights-not-tracking
def calm_params(vocab_size, block_size, emb_dim, hidden, generator):
    C = torch.randn(vocab_size, emb_dim, generator=generator, requires_grad=True)
    W1 = scaled_weights(block_size * emb_dim, hidden, 5 / 3, generator)
    W2 = scaled_weights(hidden, vocab_size, 0.1, generator)
    return [C, W1, torch.zeros(hidden), W2, torch.zeros(vocab_size)]


# %% right
class Linear(nn.Module):
    def __init__(self, fan_in, fan_out, bias=True):
        super().__init__()
        self.weight = nn.Parameter(torch.randn(fan_in, fan_out) / fan_in**0.5)
        self.bias = nn.Parameter(torch.zeros(fan_out)) if bias else None

    def forward(self, x):
        self.out = x @ self.weight
        if self.bias is not None:
            self.out += self.bias
        return self.out


# %% right
class Linear(nn.Module):
    def __init__(self, fan_in, fan_out, bias=True):
        super().__init__()
        self.weight = nn.Parameter(torch.empty(fan_in, fan_out))
        nn.init.normal_(self.weight, std=fan_in**-0.5)
        self.register_parameter("bias", nn.Parameter(torch.zeros(fan_out)) if bias else None)

    def forward(self, x):
        return F.linear(x, self.weight.T, self.bias)


# %% right
class Linear(nn.Module):
    def __init__(self, fan_in, fan_out, bias=True):
        super().__init__()
        self.weight = nn.Parameter(scaled_weights(fan_in, fan_out, 1.0, torch.default_generator))
        self.bias = nn.Parameter(torch.zeros(fan_out)) if bias else None

    def forward(self, x):
        self.out = torch.einsum("...i,io->...o", x, self.weight)
        if self.bias is not None:
            self.out += self.bias
        return self.out


# %% right
class Linear(nn.Module):
    def __init__(self, fan_in, fan_out, bias=True):
        super().__init__()
        self.weight = nn.Parameter(torch.randn(fan_in, fan_out).double() / fan_in**0.5)
        self.bias = nn.Parameter(torch.zeros(fan_out)) if bias else None

    def forward(self, x):
        self.out = sum(x[..., i, None] * row for i, row in enumerate(self.weight))
        if self.bias is not None:
            self.out += self.bias
        return self.out


# %% right
STREAM = torch.Generator().manual_seed(7)


class Linear(nn.Module):
    def __init__(self, fan_in, fan_out, bias=True):
        super().__init__()
        self.weight = nn.Parameter(torch.randn(fan_in, fan_out, generator=STREAM) / fan_in**0.5)
        self.bias = nn.Parameter(torch.zeros(fan_out)) if bias else None

    def forward(self, x):
        self.out = x @ self.weight
        if self.bias is not None:
            self.out += self.bias
        return self.out


# %% wrong banned-builtin
class Linear(nn.Linear):
    pass


# %% wrong banned-builtin
class Linear(nn.Module):
    def __init__(self, fan_in, fan_out, bias=True):
        super().__init__()
        self.inner = nn.Linear(fan_in, fan_out, bias)

    def forward(self, x):
        return self.inner(x)


# %% wrong banned-builtin
class Linear(nn.Module):
    def __init__(self, fan_in, fan_out, bias=True):
        super().__init__()
        self.weight = nn.Parameter(torch.randn(fan_in, fan_out) / fan_in**0.5)
        self.bias = nn.Parameter(torch.zeros(fan_out)) if bias else None

    def forward(self, x):
        inner = nn.Linear(*self.weight.shape)
        return torch.func.functional_call(inner, {"weight": self.weight.T, "bias": self.bias}, x)


# %% wrong module-not-initialised
class Linear(nn.Module):
    def __init__(self, fan_in, fan_out, bias=True):
        self.weight = nn.Parameter(torch.randn(fan_in, fan_out) / fan_in**0.5)
        self.bias = nn.Parameter(torch.zeros(fan_out)) if bias else None

    def forward(self, x):
        self.out = x @ self.weight
        if self.bias is not None:
            self.out += self.bias
        return self.out


# %% wrong tensor-for-parameter
class Linear(nn.Module):
    def __init__(self, fan_in, fan_out, bias=True):
        super().__init__()
        self.weight = nn.Parameter(torch.randn(fan_in, fan_out)) / fan_in**0.5
        self.bias = nn.Parameter(torch.zeros(fan_out)) if bias else None

    def forward(self, x):
        self.out = x @ self.weight
        if self.bias is not None:
            self.out += self.bias
        return self.out


# %% wrong tensor-for-parameter
class Linear(nn.Module):
    def __init__(self, fan_in, fan_out, bias=True):
        super().__init__()
        self.weight = nn.Parameter(torch.randn(fan_in, fan_out) / fan_in**0.5)
        self.bias = torch.zeros(fan_out) if bias else None

    def forward(self, x):
        self.out = x @ self.weight
        if self.bias is not None:
            self.out += self.bias
        return self.out


# %% wrong transposed
class Linear(nn.Module):
    def __init__(self, fan_in, fan_out, bias=True):
        super().__init__()
        self.weight = nn.Parameter(torch.randn(fan_out, fan_in) / fan_in**0.5)
        self.bias = nn.Parameter(torch.zeros(fan_out)) if bias else None

    def forward(self, x):
        self.out = x @ self.weight.T
        if self.bias is not None:
            self.out += self.bias
        return self.out


# %% wrong uniform-for-normal
class Linear(nn.Module):
    def __init__(self, fan_in, fan_out, bias=True):
        super().__init__()
        self.weight = nn.Parameter(torch.rand(fan_in, fan_out) / fan_in**0.5)
        self.bias = nn.Parameter(torch.zeros(fan_out)) if bias else None

    def forward(self, x):
        self.out = x @ self.weight
        if self.bias is not None:
            self.out += self.bias
        return self.out


# %% wrong fan-in-ignored
class Linear(nn.Module):
    def __init__(self, fan_in, fan_out, bias=True):
        super().__init__()
        self.weight = nn.Parameter(torch.randn(fan_in, fan_out))
        self.bias = nn.Parameter(torch.zeros(fan_out)) if bias else None

    def forward(self, x):
        self.out = x @ self.weight
        if self.bias is not None:
            self.out += self.bias
        return self.out


# %% wrong fan-out-for-fan-in
class Linear(nn.Module):
    def __init__(self, fan_in, fan_out, bias=True):
        super().__init__()
        self.weight = nn.Parameter(torch.empty(fan_in, fan_out))
        nn.init.kaiming_normal_(self.weight, nonlinearity="linear")
        self.bias = nn.Parameter(torch.zeros(fan_out)) if bias else None

    def forward(self, x):
        self.out = x @ self.weight
        if self.bias is not None:
            self.out += self.bias
        return self.out


# %% wrong fan-in-root-missing
class Linear(nn.Module):
    def __init__(self, fan_in, fan_out, bias=True):
        super().__init__()
        self.weight = nn.Parameter(torch.randn(fan_in, fan_out) / fan_in)
        self.bias = nn.Parameter(torch.zeros(fan_out)) if bias else None

    def forward(self, x):
        self.out = x @ self.weight
        if self.bias is not None:
            self.out += self.bias
        return self.out


# %% wrong linear-bias-not-zero
class Linear(nn.Module):
    def __init__(self, fan_in, fan_out, bias=True):
        super().__init__()
        self.weight = nn.Parameter(torch.randn(fan_in, fan_out) / fan_in**0.5)
        self.bias = nn.Parameter(torch.randn(fan_out)) if bias else None

    def forward(self, x):
        self.out = x @ self.weight
        if self.bias is not None:
            self.out += self.bias
        return self.out


# %% wrong linear-bias-not-none
class Linear(nn.Module):
    def __init__(self, fan_in, fan_out, bias=True):
        super().__init__()
        self.weight = nn.Parameter(torch.randn(fan_in, fan_out) / fan_in**0.5)
        self.bias = nn.Parameter(torch.zeros(fan_out))

    def forward(self, x):
        self.out = x @ self.weight
        if self.bias is not None:
            self.out += self.bias
        return self.out


# %% wrong linear-bias-not-none
class Linear(nn.Module):
    def __init__(self, fan_in, fan_out, bias=True):
        super().__init__()
        self.weight = nn.Parameter(torch.randn(fan_in, fan_out) / fan_in**0.5)
        self.bias = nn.Parameter(torch.zeros(fan_out)) if bias is not None else None

    def forward(self, x):
        self.out = x @ self.weight
        if self.bias is not None:
            self.out += self.bias
        return self.out


# %% wrong attribute-missing
class Linear(nn.Module):
    def __init__(self, fan_in, fan_out, bias=True):
        super().__init__()
        self.weight = nn.Parameter(torch.randn(fan_in, fan_out) / fan_in**0.5)
        if bias:
            self.bias = nn.Parameter(torch.zeros(fan_out))

    def forward(self, x):
        self.out = x @ self.weight
        if self.bias is not None:
            self.out += self.bias
        return self.out


# %% wrong bias-as-truth-value
class Linear(nn.Module):
    def __init__(self, fan_in, fan_out, bias=True):
        super().__init__()
        self.weight = nn.Parameter(torch.randn(fan_in, fan_out) / fan_in**0.5)
        self.bias = nn.Parameter(torch.zeros(fan_out)) if bias else None

    def forward(self, x):
        self.out = x @ self.weight
        if self.bias:
            self.out += self.bias
        return self.out


# %% wrong absent-bias-used
class Linear(nn.Module):
    def __init__(self, fan_in, fan_out, bias=True):
        super().__init__()
        self.weight = nn.Parameter(torch.randn(fan_in, fan_out) / fan_in**0.5)
        self.bias = nn.Parameter(torch.zeros(fan_out)) if bias else None

    def forward(self, x):
        return x @ self.weight + self.bias


# %% wrong bias-missing
class Linear(nn.Module):
    def __init__(self, fan_in, fan_out, bias=True):
        super().__init__()
        self.weight = nn.Parameter(torch.randn(fan_in, fan_out) / fan_in**0.5)
        self.bias = nn.Parameter(torch.zeros(fan_out)) if bias else None

    def forward(self, x):
        return x @ self.weight


# %% wrong linear-with-activation
class Linear(nn.Module):
    def __init__(self, fan_in, fan_out, bias=True):
        super().__init__()
        self.weight = nn.Parameter(torch.randn(fan_in, fan_out) / fan_in**0.5)
        self.bias = nn.Parameter(torch.zeros(fan_out)) if bias else None

    def forward(self, x):
        self.out = x @ self.weight
        if self.bias is not None:
            self.out += self.bias
        return torch.tanh(self.out)


# %% wrong linear-takes-only-tables
class Linear(nn.Module):
    def __init__(self, fan_in, fan_out, bias=True):
        super().__init__()
        self.weight = nn.Parameter(torch.randn(fan_in, fan_out) / fan_in**0.5)
        self.bias = nn.Parameter(torch.zeros(fan_out)) if bias else None

    def forward(self, x):
        self.out = torch.mm(x, self.weight)
        if self.bias is not None:
            self.out += self.bias
        return self.out


# %% wrong layers-start-alike
class Linear(nn.Module):
    def __init__(self, fan_in, fan_out, bias=True):
        super().__init__()
        self.weight = nn.Parameter(scaled_weights(fan_in, fan_out, 1.0, torch.Generator()))
        self.bias = nn.Parameter(torch.zeros(fan_out)) if bias else None

    def forward(self, x):
        self.out = x @ self.weight
        if self.bias is not None:
            self.out += self.bias
        return self.out


# %% wrong gradient-cut
class Linear(nn.Module):
    def __init__(self, fan_in, fan_out, bias=True):
        super().__init__()
        self.weight = nn.Parameter(torch.randn(fan_in, fan_out) / fan_in**0.5)
        self.bias = nn.Parameter(torch.zeros(fan_out)) if bias else None

    def forward(self, x):
        self.out = x @ self.weight.data
        if self.bias is not None:
            self.out += self.bias
        return self.out


# %% right
class BatchNorm(nn.Module):
    def __init__(self, dim, eps=1e-5, momentum=0.1):
        super().__init__()
        self.eps = eps
        self.momentum = momentum
        self.weight = nn.Parameter(torch.ones(dim))
        self.bias = nn.Parameter(torch.zeros(dim))
        self.register_buffer("running_mean", torch.zeros(dim))
        self.register_buffer("running_var", torch.ones(dim))

    def forward(self, x):
        if self.training:
            dims = tuple(range(x.dim() - 1))
            mean = x.mean(dims)
            var = x.var(dims, unbiased=False)
            with torch.no_grad():
                m = self.momentum
                self.running_mean = (1 - m) * self.running_mean + m * mean
                self.running_var = (1 - m) * self.running_var + m * x.var(dims)
        else:
            mean, var = self.running_mean, self.running_var
        xhat = (x - mean) / torch.sqrt(var + self.eps)
        self.out = self.weight * xhat + self.bias
        return self.out


# %% right
class BatchNorm(nn.Module):
    def __init__(self, dim, eps=1e-5, momentum=0.1):
        super().__init__()
        self.eps = eps
        self.momentum = momentum
        self.weight = nn.Parameter(torch.ones(dim))
        self.bias = nn.Parameter(torch.zeros(dim))
        self.register_buffer("running_mean", torch.zeros(dim))
        self.register_buffer("running_var", torch.ones(dim))

    def forward(self, x):
        rows = x.reshape(-1, x.shape[-1]).double()
        mean, var = self.running_mean, self.running_var
        if self.training:
            n = len(rows)
            mean = rows.sum(0) / n
            var = (rows**2).sum(0) / n - mean**2
            self.running_mean.lerp_(mean.detach().float(), self.momentum)
            self.running_var.lerp_(var.detach().float() * n / (n - 1), self.momentum)
        scale = self.weight * torch.rsqrt(var + self.eps)
        return ((rows - mean) * scale + self.bias).view(x.shape)


# %% right
class BatchNorm(nn.Module):
    def __init__(self, dim, eps=1e-5, momentum=0.1):
        super().__init__()
        self.eps = eps
        self.momentum = momentum
        self.weight = nn.Parameter(torch.ones(dim))
        self.bias = nn.Parameter(torch.zeros(dim))
        self.register_buffer("running_mean", torch.zeros(dim))
        self.register_buffer("running_var", torch.ones(dim))

    def forward(self, x):
        columns = []
        for j in range(x.shape[-1]):
            column = x[..., j]
            if self.training:
                var, mean = torch.var_mean(column, correction=0)
                keep = 1 - self.momentum
                self.running_mean[j] = keep * self.running_mean[j] + self.momentum * mean.item()
                self.running_var[j] = (
                    keep * self.running_var[j] + self.momentum * column.var().item()
                )
            else:
                mean, var = self.running_mean[j], self.running_var[j]
            columns.append(
                (column - mean) / (var + self.eps) ** 0.5 * self.weight[j] + self.bias[j]
            )
        return torch.stack(columns, -1)


# %% right
class BatchNorm(nn.Module):
    def __init__(self, dim, eps=1e-5, momentum=0.1):
        super().__init__()
        self.register_buffer("batches", torch.tensor(0))
        self.eps = eps
        self.momentum = momentum
        self.weight = nn.Parameter(torch.ones(dim))
        self.bias = nn.Parameter(torch.zeros(dim))
        self.register_buffer("running_mean", torch.zeros(dim))
        self.register_buffer("running_var", torch.ones(dim))

    def forward(self, x):
        if self.training:
            dims = tuple(range(x.dim() - 1))
            mean = x.mean(dims, keepdim=True)
            var = x.var(dims, unbiased=False, keepdim=True)
            self.batches += 1
            self.running_mean.data.mul_(1 - self.momentum).add_(self.momentum * mean.data.flatten())
            self.running_var.data.mul_(1 - self.momentum).add_(self.momentum * x.data.var(dims))
        else:
            mean, var = self.running_mean, self.running_var
        xhat = (x - mean) / torch.sqrt(var + self.eps)
        self.out = self.weight * xhat + self.bias
        return self.out


# %% wrong banned-builtin
class BatchNorm(nn.BatchNorm1d):
    def forward(self, x):
        return super().forward(x.reshape(-1, x.shape[-1])).view_as(x)


# %% wrong banned-builtin
class BatchNorm(nn.Module):
    def __init__(self, dim, eps=1e-5, momentum=0.1):
        super().__init__()
        self.eps = eps
        self.momentum = momentum
        self.weight = nn.Parameter(torch.ones(dim))
        self.bias = nn.Parameter(torch.zeros(dim))
        self.register_buffer("running_mean", torch.zeros(dim))
        self.register_buffer("running_var", torch.ones(dim))

    def forward(self, x):
        if self.training:
            dims = tuple(range(x.dim() - 1))
            mean = x.mean(dims)
            var = x.var(dims, unbiased=False)
            with torch.no_grad():
                m = self.momentum
                self.running_mean = (1 - m) * self.running_mean + m * mean
                self.running_var = (1 - m) * self.running_var + m * x.var(dims)
        else:
            mean, var = self.running_mean, self.running_var
        xhat = (x - mean) / torch.sqrt(var + self.eps)
        if self.training:
            rows = x.reshape(-1, x.shape[-1])
            xhat = F.layer_norm(rows.T, rows.shape[:1], eps=self.eps).T.reshape(x.shape)
        self.out = self.weight * xhat + self.bias
        return self.out


# %% wrong tensor-for-buffer
class BatchNorm(nn.Module):
    def __init__(self, dim, eps=1e-5, momentum=0.1):
        super().__init__()
        self.eps = eps
        self.momentum = momentum
        self.weight = nn.Parameter(torch.ones(dim))
        self.bias = nn.Parameter(torch.zeros(dim))
        self.running_mean = torch.zeros(dim)
        self.register_buffer("running_var", torch.ones(dim))

    def forward(self, x):
        if self.training:
            dims = tuple(range(x.dim() - 1))
            mean = x.mean(dims)
            var = x.var(dims, unbiased=False)
            with torch.no_grad():
                m = self.momentum
                self.running_mean = (1 - m) * self.running_mean + m * mean
                self.running_var = (1 - m) * self.running_var + m * x.var(dims)
        else:
            mean, var = self.running_mean, self.running_var
        xhat = (x - mean) / torch.sqrt(var + self.eps)
        self.out = self.weight * xhat + self.bias
        return self.out


# %% wrong parameter-for-buffer
class BatchNorm(nn.Module):
    def __init__(self, dim, eps=1e-5, momentum=0.1):
        super().__init__()
        self.eps = eps
        self.momentum = momentum
        self.weight = nn.Parameter(torch.ones(dim))
        self.bias = nn.Parameter(torch.zeros(dim))
        self.register_buffer("running_mean", torch.zeros(dim))
        self.running_var = nn.Parameter(torch.ones(dim), requires_grad=False)

    def forward(self, x):
        if self.training:
            dims = tuple(range(x.dim() - 1))
            mean = x.mean(dims)
            var = x.var(dims, unbiased=False)
            with torch.no_grad():
                m = self.momentum
                self.running_mean = (1 - m) * self.running_mean + m * mean
                self.running_var = (1 - m) * self.running_var + m * x.var(dims)
        else:
            mean, var = self.running_mean, self.running_var
        xhat = (x - mean) / torch.sqrt(var + self.eps)
        self.out = self.weight * xhat + self.bias
        return self.out


# %% wrong tensor-for-parameter
class BatchNorm(nn.Module):
    def __init__(self, dim, eps=1e-5, momentum=0.1):
        super().__init__()
        self.eps = eps
        self.momentum = momentum
        self.weight = torch.ones(dim, requires_grad=True)
        self.bias = nn.Parameter(torch.zeros(dim))
        self.register_buffer("running_mean", torch.zeros(dim))
        self.register_buffer("running_var", torch.ones(dim))

    def forward(self, x):
        if self.training:
            dims = tuple(range(x.dim() - 1))
            mean = x.mean(dims)
            var = x.var(dims, unbiased=False)
            with torch.no_grad():
                m = self.momentum
                self.running_mean = (1 - m) * self.running_mean + m * mean
                self.running_var = (1 - m) * self.running_var + m * x.var(dims)
        else:
            mean, var = self.running_mean, self.running_var
        xhat = (x - mean) / torch.sqrt(var + self.eps)
        self.out = self.weight * xhat + self.bias
        return self.out


# %% wrong attribute-missing
class BatchNorm(nn.Module):
    def __init__(self, dim, eps=1e-5, momentum=0.1):
        super().__init__()
        self.eps = eps
        self.momentum = momentum
        self.gamma = nn.Parameter(torch.ones(dim))
        self.bias = nn.Parameter(torch.zeros(dim))
        self.register_buffer("running_mean", torch.zeros(dim))
        self.register_buffer("running_var", torch.ones(dim))

    def forward(self, x):
        if self.training:
            dims = tuple(range(x.dim() - 1))
            mean = x.mean(dims)
            var = x.var(dims, unbiased=False)
            with torch.no_grad():
                m = self.momentum
                self.running_mean = (1 - m) * self.running_mean + m * mean
                self.running_var = (1 - m) * self.running_var + m * x.var(dims)
        else:
            mean, var = self.running_mean, self.running_var
        xhat = (x - mean) / torch.sqrt(var + self.eps)
        self.out = self.gamma * xhat + self.bias
        return self.out


# %% wrong wrong-shape
class BatchNorm(nn.Module):
    def __init__(self, dim, eps=1e-5, momentum=0.1):
        super().__init__()
        self.eps = eps
        self.momentum = momentum
        self.weight = nn.Parameter(torch.ones(1, dim))
        self.bias = nn.Parameter(torch.zeros(dim))
        self.register_buffer("running_mean", torch.zeros(dim))
        self.register_buffer("running_var", torch.ones(1, dim))

    def forward(self, x):
        if self.training:
            dims = tuple(range(x.dim() - 1))
            mean = x.mean(dims)
            var = x.var(dims, unbiased=False)
            with torch.no_grad():
                m = self.momentum
                self.running_mean = (1 - m) * self.running_mean + m * mean
                self.running_var = (1 - m) * self.running_var + m * x.var(dims)
        else:
            mean, var = self.running_mean, self.running_var
        xhat = (x - mean) / torch.sqrt(var + self.eps)
        self.out = self.weight * xhat + self.bias
        return self.out


# %% wrong batchnorm-wrong-start
class BatchNorm(nn.Module):
    def __init__(self, dim, eps=1e-5, momentum=0.1):
        super().__init__()
        self.eps = eps
        self.momentum = momentum
        self.weight = nn.Parameter(torch.ones(dim))
        self.bias = nn.Parameter(torch.zeros(dim))
        self.register_buffer("running_mean", torch.zeros(dim))
        self.register_buffer("running_var", torch.zeros(dim))

    def forward(self, x):
        if self.training:
            dims = tuple(range(x.dim() - 1))
            mean = x.mean(dims)
            var = x.var(dims, unbiased=False)
            with torch.no_grad():
                m = self.momentum
                self.running_mean = (1 - m) * self.running_mean + m * mean
                self.running_var = (1 - m) * self.running_var + m * x.var(dims)
        else:
            mean, var = self.running_mean, self.running_var
        xhat = (x - mean) / torch.sqrt(var + self.eps)
        self.out = self.weight * xhat + self.bias
        return self.out


# %% wrong batchnorm-unbiased-variance
class BatchNorm(nn.Module):
    def __init__(self, dim, eps=1e-5, momentum=0.1):
        super().__init__()
        self.eps = eps
        self.momentum = momentum
        self.weight = nn.Parameter(torch.ones(dim))
        self.bias = nn.Parameter(torch.zeros(dim))
        self.register_buffer("running_mean", torch.zeros(dim))
        self.register_buffer("running_var", torch.ones(dim))

    def forward(self, x):
        if self.training:
            dims = tuple(range(x.dim() - 1))
            mean = x.mean(dims)
            var = x.var(dims)
            with torch.no_grad():
                m = self.momentum
                self.running_mean = (1 - m) * self.running_mean + m * mean
                self.running_var = (1 - m) * self.running_var + m * x.var(dims)
        else:
            mean, var = self.running_mean, self.running_var
        xhat = (x - mean) / torch.sqrt(var + self.eps)
        self.out = self.weight * xhat + self.bias
        return self.out


# %% wrong batchnorm-unbiased-variance
class BatchNorm(nn.Module):
    def __init__(self, dim, eps=1e-5, momentum=0.1):
        super().__init__()
        self.eps = eps
        self.momentum = momentum
        self.weight = nn.Parameter(torch.ones(dim))
        self.bias = nn.Parameter(torch.zeros(dim))
        self.register_buffer("running_mean", torch.zeros(dim))
        self.register_buffer("running_var", torch.ones(dim))

    def forward(self, x):
        if self.training:
            dims = tuple(range(x.dim() - 1))
            mean = x.mean(dims)
            var = x.var(dims)
            with torch.no_grad():
                m = self.momentum
                self.running_mean = (1 - m) * self.running_mean + m * mean
                self.running_var = (1 - m) * self.running_var + m * x.var(dims)
        else:
            mean, var = self.running_mean, self.running_var
        xhat = (x - mean) / (var.sqrt() + self.eps)
        self.out = self.weight * xhat + self.bias
        return self.out


# %% wrong batchnorm-wrong-dimension
class BatchNorm(nn.Module):
    def __init__(self, dim, eps=1e-5, momentum=0.1):
        super().__init__()
        self.eps = eps
        self.momentum = momentum
        self.weight = nn.Parameter(torch.ones(dim))
        self.bias = nn.Parameter(torch.zeros(dim))
        self.register_buffer("running_mean", torch.zeros(dim))
        self.register_buffer("running_var", torch.ones(dim))

    def forward(self, x):
        if self.training:
            dims = tuple(range(x.dim() - 1))
            mean = x.mean()
            var = x.var(unbiased=False)
            with torch.no_grad():
                m = self.momentum
                self.running_mean = (1 - m) * self.running_mean + m * mean
                self.running_var = (1 - m) * self.running_var + m * x.var(dims)
        else:
            mean, var = self.running_mean, self.running_var
        xhat = (x - mean) / torch.sqrt(var + self.eps)
        self.out = self.weight * xhat + self.bias
        return self.out


# %% wrong batchnorm-wrong-dimension
class BatchNorm(nn.Module):
    def __init__(self, dim, eps=1e-5, momentum=0.1):
        super().__init__()
        self.eps = eps
        self.momentum = momentum
        self.weight = nn.Parameter(torch.ones(dim))
        self.bias = nn.Parameter(torch.zeros(dim))
        self.register_buffer("running_mean", torch.zeros(dim))
        self.register_buffer("running_var", torch.ones(dim))

    def forward(self, x):
        if self.training:
            dims = tuple(range(x.dim() - 1))
            mean = x.mean(-1, keepdim=True)
            var = x.var(-1, keepdim=True, unbiased=False)
            with torch.no_grad():
                m = self.momentum
                self.running_mean = (1 - m) * self.running_mean + m * mean
                self.running_var = (1 - m) * self.running_var + m * x.var(dims)
        else:
            mean, var = self.running_mean, self.running_var
        xhat = (x - mean) / torch.sqrt(var + self.eps)
        self.out = self.weight * xhat + self.bias
        return self.out


# %% wrong batchnorm-per-position
class BatchNorm(nn.Module):
    def __init__(self, dim, eps=1e-5, momentum=0.1):
        super().__init__()
        self.eps = eps
        self.momentum = momentum
        self.weight = nn.Parameter(torch.ones(dim))
        self.bias = nn.Parameter(torch.zeros(dim))
        self.register_buffer("running_mean", torch.zeros(dim))
        self.register_buffer("running_var", torch.ones(dim))

    def forward(self, x):
        if self.training:
            dims = 0
            mean = x.mean(dims)
            var = x.var(dims, unbiased=False)
            with torch.no_grad():
                m = self.momentum
                self.running_mean = (1 - m) * self.running_mean + m * mean
                self.running_var = (1 - m) * self.running_var + m * x.var(dims)
        else:
            mean, var = self.running_mean, self.running_var
        xhat = (x - mean) / torch.sqrt(var + self.eps)
        self.out = self.weight * xhat + self.bias
        return self.out


# %% wrong batchnorm-per-position
class BatchNorm(nn.Module):
    def __init__(self, dim, eps=1e-5, momentum=0.1):
        super().__init__()
        self.eps = eps
        self.momentum = momentum
        self.weight = nn.Parameter(torch.ones(dim))
        self.bias = nn.Parameter(torch.zeros(dim))
        self.register_buffer("running_mean", torch.zeros(dim))
        self.register_buffer("running_var", torch.ones(dim))

    def forward(self, x):
        if self.training:
            dims = 0
            mean = x.mean(dims)
            var = x.var(dims, unbiased=False)
            with torch.no_grad():
                self.running_mean += self.momentum * (mean - self.running_mean)
                self.running_var += self.momentum * (x.var(dims) - self.running_var)
        else:
            mean, var = self.running_mean, self.running_var
        xhat = (x - mean) / torch.sqrt(var + self.eps)
        self.out = self.weight * xhat + self.bias
        return self.out


# %% wrong batchnorm-per-position
class BatchNorm(nn.Module):
    def __init__(self, dim, eps=1e-5, momentum=0.1):
        super().__init__()
        self.eps = eps
        self.momentum = momentum
        self.weight = nn.Parameter(torch.ones(dim))
        self.bias = nn.Parameter(torch.zeros(dim))
        self.register_buffer("running_mean", torch.zeros(dim))
        self.register_buffer("running_var", torch.ones(dim))

    def forward(self, x):
        if self.training:
            dims = 0 if x.dim() == 2 else (0, 1)
            mean = x.mean(dims)
            var = x.var(dims, unbiased=False)
            with torch.no_grad():
                m = self.momentum
                self.running_mean = (1 - m) * self.running_mean + m * mean
                self.running_var = (1 - m) * self.running_var + m * x.var(dims)
        else:
            mean, var = self.running_mean, self.running_var
        xhat = (x - mean) / torch.sqrt(var + self.eps)
        self.out = self.weight * xhat + self.bias
        return self.out


# %% wrong running-statistics-reshaped
class BatchNorm(nn.Module):
    def __init__(self, dim, eps=1e-5, momentum=0.1):
        super().__init__()
        self.eps = eps
        self.momentum = momentum
        self.weight = nn.Parameter(torch.ones(dim))
        self.bias = nn.Parameter(torch.zeros(dim))
        self.register_buffer("running_mean", torch.zeros(dim))
        self.register_buffer("running_var", torch.ones(dim))

    def forward(self, x):
        if self.training:
            dims = tuple(range(x.dim() - 1))
            mean = x.mean(dims, keepdim=True)
            var = x.var(dims, unbiased=False)
            with torch.no_grad():
                m = self.momentum
                self.running_mean = (1 - m) * self.running_mean + m * mean
                self.running_var = (1 - m) * self.running_var + m * x.var(dims)
        else:
            mean, var = self.running_mean, self.running_var
        xhat = (x - mean) / torch.sqrt(var + self.eps)
        self.out = self.weight * xhat + self.bias
        return self.out


# %% wrong running-statistics-reshaped
class BatchNorm(nn.Module):
    def __init__(self, dim, eps=1e-5, momentum=0.1):
        super().__init__()
        self.eps = eps
        self.momentum = momentum
        self.weight = nn.Parameter(torch.ones(dim))
        self.bias = nn.Parameter(torch.zeros(dim))
        self.register_buffer("running_mean", torch.zeros(dim))
        self.register_buffer("running_var", torch.ones(dim))

    def forward(self, x):
        if self.training:
            dims = tuple(range(x.dim() - 1))
            mean = x.mean(dims, keepdim=True)
            var = x.var(dims, unbiased=False)
            with torch.no_grad():
                self.running_mean += self.momentum * (mean - self.running_mean)
                self.running_var += self.momentum * (x.var(dims) - self.running_var)
        else:
            mean, var = self.running_mean, self.running_var
        xhat = (x - mean) / torch.sqrt(var + self.eps)
        self.out = self.weight * xhat + self.bias
        return self.out


# %% wrong batchnorm-trains-on-running-statistics
class BatchNorm(nn.Module):
    def __init__(self, dim, eps=1e-5, momentum=0.1):
        super().__init__()
        self.eps = eps
        self.momentum = momentum
        self.weight = nn.Parameter(torch.ones(dim))
        self.bias = nn.Parameter(torch.zeros(dim))
        self.register_buffer("running_mean", torch.zeros(dim))
        self.register_buffer("running_var", torch.ones(dim))

    def forward(self, x):
        if self.training:
            dims = tuple(range(x.dim() - 1))
            mean = x.mean(dims)
            var = x.var(dims, unbiased=False)
            with torch.no_grad():
                m = self.momentum
                self.running_mean = (1 - m) * self.running_mean + m * mean
                self.running_var = (1 - m) * self.running_var + m * x.var(dims)
        mean, var = self.running_mean, self.running_var
        xhat = (x - mean) / torch.sqrt(var + self.eps)
        self.out = self.weight * xhat + self.bias
        return self.out


# %% wrong batchnorm-trains-on-running-statistics
class BatchNorm(nn.Module):
    def __init__(self, dim, eps=1e-5, momentum=0.1):
        super().__init__()
        self.eps = eps
        self.momentum = momentum
        self.weight = nn.Parameter(torch.ones(dim))
        self.bias = nn.Parameter(torch.zeros(dim))
        self.register_buffer("running_mean", torch.zeros(dim))
        self.register_buffer("running_var", torch.ones(dim))

    def forward(self, x):
        if not self.training:
            dims = tuple(range(x.dim() - 1))
            mean = x.mean(dims)
            var = x.var(dims, unbiased=False)
            with torch.no_grad():
                m = self.momentum
                self.running_mean = (1 - m) * self.running_mean + m * mean
                self.running_var = (1 - m) * self.running_var + m * x.var(dims)
        else:
            mean, var = self.running_mean, self.running_var
        xhat = (x - mean) / torch.sqrt(var + self.eps)
        self.out = self.weight * xhat + self.bias
        return self.out


# %% wrong batchnorm-evaluates-on-batch
class BatchNorm(nn.Module):
    def __init__(self, dim, eps=1e-5, momentum=0.1):
        super().__init__()
        self.is_training = True
        self.eps = eps
        self.momentum = momentum
        self.weight = nn.Parameter(torch.ones(dim))
        self.bias = nn.Parameter(torch.zeros(dim))
        self.register_buffer("running_mean", torch.zeros(dim))
        self.register_buffer("running_var", torch.ones(dim))

    def forward(self, x):
        if self.is_training:
            dims = tuple(range(x.dim() - 1))
            mean = x.mean(dims)
            var = x.var(dims, unbiased=False)
            with torch.no_grad():
                m = self.momentum
                self.running_mean = (1 - m) * self.running_mean + m * mean
                self.running_var = (1 - m) * self.running_var + m * x.var(dims)
        else:
            mean, var = self.running_mean, self.running_var
        xhat = (x - mean) / torch.sqrt(var + self.eps)
        self.out = self.weight * xhat + self.bias
        return self.out


# %% wrong batchnorm-evaluates-on-batch
class BatchNorm(nn.Module):
    def __init__(self, dim, eps=1e-5, momentum=0.1):
        super().__init__()
        self.eps = eps
        self.momentum = momentum
        self.weight = nn.Parameter(torch.ones(dim))
        self.bias = nn.Parameter(torch.zeros(dim))
        self.register_buffer("running_mean", torch.zeros(dim))
        self.register_buffer("running_var", torch.ones(dim))

    def forward(self, x):
        if self.train:
            dims = tuple(range(x.dim() - 1))
            mean = x.mean(dims)
            var = x.var(dims, unbiased=False)
            with torch.no_grad():
                m = self.momentum
                self.running_mean = (1 - m) * self.running_mean + m * mean
                self.running_var = (1 - m) * self.running_var + m * x.var(dims)
        else:
            mean, var = self.running_mean, self.running_var
        xhat = (x - mean) / torch.sqrt(var + self.eps)
        self.out = self.weight * xhat + self.bias
        return self.out


# %% wrong running-statistics-move-in-evaluation
class BatchNorm(nn.Module):
    def __init__(self, dim, eps=1e-5, momentum=0.1):
        super().__init__()
        self.eps = eps
        self.momentum = momentum
        self.weight = nn.Parameter(torch.ones(dim))
        self.bias = nn.Parameter(torch.zeros(dim))
        self.register_buffer("running_mean", torch.zeros(dim))
        self.register_buffer("running_var", torch.ones(dim))

    def forward(self, x):
        if self.training:
            dims = tuple(range(x.dim() - 1))
            mean = x.mean(dims)
            var = x.var(dims, unbiased=False)
            with torch.no_grad():
                m = self.momentum
                self.running_mean = (1 - m) * self.running_mean + m * mean
                self.running_var = (1 - m) * self.running_var + m * x.var(dims)
        else:
            mean, var = self.running_mean, self.running_var
        if not self.training:
            self.running_mean = torch.lerp(self.running_mean, x.detach().mean(0), self.momentum)
        xhat = (x - mean) / torch.sqrt(var + self.eps)
        self.out = self.weight * xhat + self.bias
        return self.out


# %% wrong batch-statistics-detached
class BatchNorm(nn.Module):
    def __init__(self, dim, eps=1e-5, momentum=0.1):
        super().__init__()
        self.eps = eps
        self.momentum = momentum
        self.weight = nn.Parameter(torch.ones(dim))
        self.bias = nn.Parameter(torch.zeros(dim))
        self.register_buffer("running_mean", torch.zeros(dim))
        self.register_buffer("running_var", torch.ones(dim))

    def forward(self, x):
        if self.training:
            dims = tuple(range(x.dim() - 1))
            mean = x.mean(dims).detach()
            var = x.var(dims, unbiased=False).detach()
            with torch.no_grad():
                m = self.momentum
                self.running_mean = (1 - m) * self.running_mean + m * mean
                self.running_var = (1 - m) * self.running_var + m * x.var(dims)
        else:
            mean, var = self.running_mean, self.running_var
        xhat = (x - mean) / torch.sqrt(var + self.eps)
        self.out = self.weight * xhat + self.bias
        return self.out


# %% wrong batch-statistics-detached
class BatchNorm(nn.Module):
    def __init__(self, dim, eps=1e-5, momentum=0.1):
        super().__init__()
        self.eps = eps
        self.momentum = momentum
        self.weight = nn.Parameter(torch.ones(dim))
        self.bias = nn.Parameter(torch.zeros(dim))
        self.register_buffer("running_mean", torch.zeros(dim))
        self.register_buffer("running_var", torch.ones(dim))

    def forward(self, x):
        if self.training:
            dims = tuple(range(x.dim() - 1))
            mean = x.mean(dims).detach()
            var = x.var(dims, unbiased=False)
            with torch.no_grad():
                m = self.momentum
                self.running_mean = (1 - m) * self.running_mean + m * mean
                self.running_var = (1 - m) * self.running_var + m * x.var(dims)
        else:
            mean, var = self.running_mean, self.running_var
        xhat = (x - mean) / torch.sqrt(var + self.eps)
        self.out = self.weight * xhat + self.bias
        return self.out


# %% wrong batch-statistics-detached
class BatchNorm(nn.Module):
    def __init__(self, dim, eps=1e-5, momentum=0.1):
        super().__init__()
        self.eps = eps
        self.momentum = momentum
        self.weight = nn.Parameter(torch.ones(dim))
        self.bias = nn.Parameter(torch.zeros(dim))
        self.register_buffer("running_mean", torch.zeros(dim))
        self.register_buffer("running_var", torch.ones(dim))

    def forward(self, x):
        if self.training:
            dims = tuple(range(x.dim() - 1))
            mean = x.mean(dims)
            var = x.var(dims, unbiased=False).detach()
            with torch.no_grad():
                m = self.momentum
                self.running_mean = (1 - m) * self.running_mean + m * mean
                self.running_var = (1 - m) * self.running_var + m * x.var(dims)
        else:
            mean, var = self.running_mean, self.running_var
        xhat = (x - mean) / torch.sqrt(var + self.eps)
        self.out = self.weight * xhat + self.bias
        return self.out


# %% wrong running-statistics-never-moved
class BatchNorm(nn.Module):
    def __init__(self, dim, eps=1e-5, momentum=0.1):
        super().__init__()
        self.eps = eps
        self.momentum = momentum
        self.weight = nn.Parameter(torch.ones(dim))
        self.bias = nn.Parameter(torch.zeros(dim))
        self.register_buffer("running_mean", torch.zeros(dim))
        self.register_buffer("running_var", torch.ones(dim))

    def forward(self, x):
        if self.training:
            dims = tuple(range(x.dim() - 1))
            mean = x.mean(dims)
            var = x.var(dims, unbiased=False)
        else:
            mean, var = self.running_mean, self.running_var
        xhat = (x - mean) / torch.sqrt(var + self.eps)
        self.out = self.weight * xhat + self.bias
        return self.out


# %% wrong running-statistics-never-moved
class BatchNorm(nn.Module):
    def __init__(self, dim, eps=1e-5, momentum=0.1):
        super().__init__()
        self.eps = eps
        self.momentum = momentum
        self.weight = nn.Parameter(torch.ones(dim))
        self.bias = nn.Parameter(torch.zeros(dim))
        self.register_buffer("running_mean", torch.zeros(dim))
        self.register_buffer("running_var", torch.ones(dim))

    def forward(self, x):
        if self.training:
            dims = tuple(range(x.dim() - 1))
            mean = x.mean(dims)
            var = x.var(dims, unbiased=False)
            with torch.no_grad():
                m = self.momentum
                self.running_mean = (1 - m) * self.running_mean + m * mean
                running_var = (1 - m) * self.running_var + m * x.var(dims)
        else:
            mean, var = self.running_mean, self.running_var
        xhat = (x - mean) / torch.sqrt(var + self.eps)
        self.out = self.weight * xhat + self.bias
        return self.out


# %% wrong batchnorm-momentum-reversed
class BatchNorm(nn.Module):
    def __init__(self, dim, eps=1e-5, momentum=0.1):
        super().__init__()
        self.eps = eps
        self.momentum = momentum
        self.weight = nn.Parameter(torch.ones(dim))
        self.bias = nn.Parameter(torch.zeros(dim))
        self.register_buffer("running_mean", torch.zeros(dim))
        self.register_buffer("running_var", torch.ones(dim))

    def forward(self, x):
        if self.training:
            dims = tuple(range(x.dim() - 1))
            mean = x.mean(dims)
            var = x.var(dims, unbiased=False)
            with torch.no_grad():
                m = 1 - self.momentum
                self.running_mean = (1 - m) * self.running_mean + m * mean
                self.running_var = (1 - m) * self.running_var + m * x.var(dims)
        else:
            mean, var = self.running_mean, self.running_var
        xhat = (x - mean) / torch.sqrt(var + self.eps)
        self.out = self.weight * xhat + self.bias
        return self.out


# %% wrong batchnorm-momentum-ignored
class BatchNorm(nn.Module):
    def __init__(self, dim, eps=1e-5, momentum=0.1):
        super().__init__()
        self.eps = eps
        self.momentum = momentum
        self.weight = nn.Parameter(torch.ones(dim))
        self.bias = nn.Parameter(torch.zeros(dim))
        self.register_buffer("running_mean", torch.zeros(dim))
        self.register_buffer("running_var", torch.ones(dim))

    def forward(self, x):
        if self.training:
            dims = tuple(range(x.dim() - 1))
            mean = x.mean(dims)
            var = x.var(dims, unbiased=False)
            with torch.no_grad():
                m = 0.1
                self.running_mean = (1 - m) * self.running_mean + m * mean
                self.running_var = (1 - m) * self.running_var + m * x.var(dims)
        else:
            mean, var = self.running_mean, self.running_var
        xhat = (x - mean) / torch.sqrt(var + self.eps)
        self.out = self.weight * xhat + self.bias
        return self.out


# %% wrong batchnorm-momentum-ignored
class BatchNorm(nn.Module):
    def __init__(self, dim, eps=1e-5, momentum=0.1):
        super().__init__()
        self.eps = eps
        self.momentum = momentum
        self.weight = nn.Parameter(torch.ones(dim))
        self.bias = nn.Parameter(torch.zeros(dim))
        self.register_buffer("running_mean", torch.zeros(dim))
        self.register_buffer("running_var", torch.ones(dim))

    def forward(self, x):
        if self.training:
            dims = tuple(range(x.dim() - 1))
            mean = x.mean(dims)
            var = x.var(dims, unbiased=False)
            with torch.no_grad():
                m = self.momentum
                self.running_mean = mean.detach()
                self.running_var = (1 - m) * self.running_var + m * x.var(dims)
        else:
            mean, var = self.running_mean, self.running_var
        xhat = (x - mean) / torch.sqrt(var + self.eps)
        self.out = self.weight * xhat + self.bias
        return self.out


# %% wrong running-average-misweighted
class BatchNorm(nn.Module):
    def __init__(self, dim, eps=1e-5, momentum=0.1):
        super().__init__()
        self.eps = eps
        self.momentum = momentum
        self.weight = nn.Parameter(torch.ones(dim))
        self.bias = nn.Parameter(torch.zeros(dim))
        self.register_buffer("running_mean", torch.zeros(dim))
        self.register_buffer("running_var", torch.ones(dim))

    def forward(self, x):
        if self.training:
            dims = tuple(range(x.dim() - 1))
            mean = x.mean(dims)
            var = x.var(dims, unbiased=False)
            with torch.no_grad():
                m = self.momentum
                self.running_mean += m * mean
                self.running_var = (1 - m) * self.running_var + m * x.var(dims)
        else:
            mean, var = self.running_mean, self.running_var
        xhat = (x - mean) / torch.sqrt(var + self.eps)
        self.out = self.weight * xhat + self.bias
        return self.out


# %% wrong running-variance-biased
class BatchNorm(nn.Module):
    def __init__(self, dim, eps=1e-5, momentum=0.1):
        super().__init__()
        self.eps = eps
        self.momentum = momentum
        self.weight = nn.Parameter(torch.ones(dim))
        self.bias = nn.Parameter(torch.zeros(dim))
        self.register_buffer("running_mean", torch.zeros(dim))
        self.register_buffer("running_var", torch.ones(dim))

    def forward(self, x):
        if self.training:
            dims = tuple(range(x.dim() - 1))
            mean = x.mean(dims)
            var = x.var(dims, unbiased=False)
            with torch.no_grad():
                m = self.momentum
                self.running_mean = (1 - m) * self.running_mean + m * mean
                self.running_var = (1 - m) * self.running_var + m * var
        else:
            mean, var = self.running_mean, self.running_var
        xhat = (x - mean) / torch.sqrt(var + self.eps)
        self.out = self.weight * xhat + self.bias
        return self.out


# %% wrong running-variance-miscounted
class BatchNorm(nn.Module):
    def __init__(self, dim, eps=1e-5, momentum=0.1):
        super().__init__()
        self.eps = eps
        self.momentum = momentum
        self.weight = nn.Parameter(torch.ones(dim))
        self.bias = nn.Parameter(torch.zeros(dim))
        self.register_buffer("running_mean", torch.zeros(dim))
        self.register_buffer("running_var", torch.ones(dim))

    def forward(self, x):
        if self.training:
            dims = tuple(range(x.dim() - 1))
            mean = x.mean(dims)
            var = x.var(dims, unbiased=False)
            with torch.no_grad():
                m = self.momentum
                self.running_mean = (1 - m) * self.running_mean + m * mean
                self.running_var = (1 - m) * self.running_var + m * var * len(x) / (len(x) - 1)
        else:
            mean, var = self.running_mean, self.running_var
        xhat = (x - mean) / torch.sqrt(var + self.eps)
        self.out = self.weight * xhat + self.bias
        return self.out


# %% wrong running-variance-holds-deviation
class BatchNorm(nn.Module):
    def __init__(self, dim, eps=1e-5, momentum=0.1):
        super().__init__()
        self.eps = eps
        self.momentum = momentum
        self.weight = nn.Parameter(torch.ones(dim))
        self.bias = nn.Parameter(torch.zeros(dim))
        self.register_buffer("running_mean", torch.zeros(dim))
        self.register_buffer("running_var", torch.ones(dim))

    def forward(self, x):
        if self.training:
            dims = tuple(range(x.dim() - 1))
            mean = x.mean(dims)
            var = x.var(dims, unbiased=False)
            with torch.no_grad():
                m = self.momentum
                self.running_mean = (1 - m) * self.running_mean + m * mean
                self.running_var = (1 - m) * self.running_var + m * x.std(dims)
        else:
            mean, var = self.running_mean, self.running_var
        xhat = (x - mean) / torch.sqrt(var + self.eps)
        self.out = self.weight * xhat + self.bias
        return self.out


# %% wrong running-statistics-track-gradients
class BatchNorm(nn.Module):
    def __init__(self, dim, eps=1e-5, momentum=0.1):
        super().__init__()
        self.eps = eps
        self.momentum = momentum
        self.weight = nn.Parameter(torch.ones(dim))
        self.bias = nn.Parameter(torch.zeros(dim))
        self.register_buffer("running_mean", torch.zeros(dim))
        self.register_buffer("running_var", torch.ones(dim))

    def forward(self, x):
        if self.training:
            dims = tuple(range(x.dim() - 1))
            mean = x.mean(dims)
            var = x.var(dims, unbiased=False)
            m = self.momentum
            self.running_mean = (1 - m) * self.running_mean + m * mean
            self.running_var = (1 - m) * self.running_var + m * x.var(dims)
        else:
            mean, var = self.running_mean, self.running_var
        xhat = (x - mean) / torch.sqrt(var + self.eps)
        self.out = self.weight * xhat + self.bias
        return self.out


# %% wrong batchnorm-eps-ignored
class BatchNorm(nn.Module):
    def __init__(self, dim, eps=1e-5, momentum=0.1):
        super().__init__()
        self.eps = eps
        self.momentum = momentum
        self.weight = nn.Parameter(torch.ones(dim))
        self.bias = nn.Parameter(torch.zeros(dim))
        self.register_buffer("running_mean", torch.zeros(dim))
        self.register_buffer("running_var", torch.ones(dim))

    def forward(self, x):
        if self.training:
            dims = tuple(range(x.dim() - 1))
            mean = x.mean(dims)
            var = x.var(dims, unbiased=False)
            with torch.no_grad():
                m = self.momentum
                self.running_mean = (1 - m) * self.running_mean + m * mean
                self.running_var = (1 - m) * self.running_var + m * x.var(dims)
        else:
            mean, var = self.running_mean, self.running_var
        xhat = (x - mean) / torch.sqrt(var)
        self.out = self.weight * xhat + self.bias
        return self.out


# %% wrong batchnorm-eps-ignored
class BatchNorm(nn.Module):
    def __init__(self, dim, eps=1e-5, momentum=0.1):
        super().__init__()
        self.eps = 1e-5
        self.momentum = momentum
        self.weight = nn.Parameter(torch.ones(dim))
        self.bias = nn.Parameter(torch.zeros(dim))
        self.register_buffer("running_mean", torch.zeros(dim))
        self.register_buffer("running_var", torch.ones(dim))

    def forward(self, x):
        if self.training:
            dims = tuple(range(x.dim() - 1))
            mean = x.mean(dims)
            var = x.var(dims, unbiased=False)
            with torch.no_grad():
                m = self.momentum
                self.running_mean = (1 - m) * self.running_mean + m * mean
                self.running_var = (1 - m) * self.running_var + m * x.var(dims)
        else:
            mean, var = self.running_mean, self.running_var
        xhat = (x - mean) / torch.sqrt(var + self.eps)
        self.out = self.weight * xhat + self.bias
        return self.out


# %% wrong batchnorm-eps-outside-root
class BatchNorm(nn.Module):
    def __init__(self, dim, eps=1e-5, momentum=0.1):
        super().__init__()
        self.eps = eps
        self.momentum = momentum
        self.weight = nn.Parameter(torch.ones(dim))
        self.bias = nn.Parameter(torch.zeros(dim))
        self.register_buffer("running_mean", torch.zeros(dim))
        self.register_buffer("running_var", torch.ones(dim))

    def forward(self, x):
        if self.training:
            dims = tuple(range(x.dim() - 1))
            mean = x.mean(dims)
            var = x.var(dims, unbiased=False)
            with torch.no_grad():
                m = self.momentum
                self.running_mean = (1 - m) * self.running_mean + m * mean
                self.running_var = (1 - m) * self.running_var + m * x.var(dims)
        else:
            mean, var = self.running_mean, self.running_var
        xhat = (x - mean) / (var.sqrt() + self.eps)
        self.out = self.weight * xhat + self.bias
        return self.out


# %% wrong batchnorm-root-missing
class BatchNorm(nn.Module):
    def __init__(self, dim, eps=1e-5, momentum=0.1):
        super().__init__()
        self.eps = eps
        self.momentum = momentum
        self.weight = nn.Parameter(torch.ones(dim))
        self.bias = nn.Parameter(torch.zeros(dim))
        self.register_buffer("running_mean", torch.zeros(dim))
        self.register_buffer("running_var", torch.ones(dim))

    def forward(self, x):
        if self.training:
            dims = tuple(range(x.dim() - 1))
            mean = x.mean(dims)
            var = x.var(dims, unbiased=False)
            with torch.no_grad():
                m = self.momentum
                self.running_mean = (1 - m) * self.running_mean + m * mean
                self.running_var = (1 - m) * self.running_var + m * x.var(dims)
        else:
            mean, var = self.running_mean, self.running_var
        xhat = (x - mean) / (var + self.eps)
        self.out = self.weight * xhat + self.bias
        return self.out


# %% wrong batchnorm-mean-kept
class BatchNorm(nn.Module):
    def __init__(self, dim, eps=1e-5, momentum=0.1):
        super().__init__()
        self.eps = eps
        self.momentum = momentum
        self.weight = nn.Parameter(torch.ones(dim))
        self.bias = nn.Parameter(torch.zeros(dim))
        self.register_buffer("running_mean", torch.zeros(dim))
        self.register_buffer("running_var", torch.ones(dim))

    def forward(self, x):
        if self.training:
            dims = tuple(range(x.dim() - 1))
            mean = x.mean(dims)
            var = x.var(dims, unbiased=False)
            with torch.no_grad():
                m = self.momentum
                self.running_mean = (1 - m) * self.running_mean + m * mean
                self.running_var = (1 - m) * self.running_var + m * x.var(dims)
        else:
            mean, var = self.running_mean, self.running_var
        xhat = x / torch.sqrt(var + self.eps)
        self.out = self.weight * xhat + self.bias
        return self.out


# %% wrong batchnorm-gain-shift-swapped
class BatchNorm(nn.Module):
    def __init__(self, dim, eps=1e-5, momentum=0.1):
        super().__init__()
        self.eps = eps
        self.momentum = momentum
        self.weight = nn.Parameter(torch.ones(dim))
        self.bias = nn.Parameter(torch.zeros(dim))
        self.register_buffer("running_mean", torch.zeros(dim))
        self.register_buffer("running_var", torch.ones(dim))

    def forward(self, x):
        if self.training:
            dims = tuple(range(x.dim() - 1))
            mean = x.mean(dims)
            var = x.var(dims, unbiased=False)
            with torch.no_grad():
                m = self.momentum
                self.running_mean = (1 - m) * self.running_mean + m * mean
                self.running_var = (1 - m) * self.running_var + m * x.var(dims)
        else:
            mean, var = self.running_mean, self.running_var
        xhat = (x - mean) / torch.sqrt(var + self.eps)
        self.out = self.bias * xhat + self.weight
        return self.out


# %% wrong batchnorm-gain-shift-unused
class BatchNorm(nn.Module):
    def __init__(self, dim, eps=1e-5, momentum=0.1):
        super().__init__()
        self.eps = eps
        self.momentum = momentum
        self.weight = nn.Parameter(torch.ones(dim))
        self.bias = nn.Parameter(torch.zeros(dim))
        self.register_buffer("running_mean", torch.zeros(dim))
        self.register_buffer("running_var", torch.ones(dim))

    def forward(self, x):
        if self.training:
            dims = tuple(range(x.dim() - 1))
            mean = x.mean(dims)
            var = x.var(dims, unbiased=False)
            with torch.no_grad():
                m = self.momentum
                self.running_mean = (1 - m) * self.running_mean + m * mean
                self.running_var = (1 - m) * self.running_var + m * x.var(dims)
        else:
            mean, var = self.running_mean, self.running_var
        xhat = (x - mean) / torch.sqrt(var + self.eps)
        self.out = xhat
        return self.out


# %% wrong batchnorm-shift-scaled
class BatchNorm(nn.Module):
    def __init__(self, dim, eps=1e-5, momentum=0.1):
        super().__init__()
        self.eps = eps
        self.momentum = momentum
        self.weight = nn.Parameter(torch.ones(dim))
        self.bias = nn.Parameter(torch.zeros(dim))
        self.register_buffer("running_mean", torch.zeros(dim))
        self.register_buffer("running_var", torch.ones(dim))

    def forward(self, x):
        if self.training:
            dims = tuple(range(x.dim() - 1))
            mean = x.mean(dims)
            var = x.var(dims, unbiased=False)
            with torch.no_grad():
                m = self.momentum
                self.running_mean = (1 - m) * self.running_mean + m * mean
                self.running_var = (1 - m) * self.running_var + m * x.var(dims)
        else:
            mean, var = self.running_mean, self.running_var
        xhat = (x - mean) / torch.sqrt(var + self.eps)
        self.out = self.weight * (xhat + self.bias)
        return self.out


# %% wrong input-changed
class BatchNorm(nn.Module):
    def __init__(self, dim, eps=1e-5, momentum=0.1):
        super().__init__()
        self.eps = eps
        self.momentum = momentum
        self.weight = nn.Parameter(torch.ones(dim))
        self.bias = nn.Parameter(torch.zeros(dim))
        self.register_buffer("running_mean", torch.zeros(dim))
        self.register_buffer("running_var", torch.ones(dim))

    def forward(self, x):
        if self.training:
            dims = tuple(range(x.dim() - 1))
            mean = x.mean(dims)
            var = x.var(dims, unbiased=False)
            with torch.no_grad():
                m = self.momentum
                self.running_mean = (1 - m) * self.running_mean + m * mean
                self.running_var = (1 - m) * self.running_var + m * x.var(dims)
        else:
            mean, var = self.running_mean, self.running_var
        x.data -= mean.data
        xhat = x / torch.sqrt(var + self.eps)
        self.out = self.weight * xhat + self.bias
        return self.out


# %% right
def fold_batchnorm(W, b, mean, var, gain, shift, eps):
    D = torch.diag(gain * (var + eps).rsqrt())
    return [W @ D, b @ D - mean @ D + shift]


# %% right
def fold_batchnorm(W, b, mean, var, gain, shift, eps):
    W2, b2 = W.double().clone(), b.double().clone()
    for j in range(len(b)):
        k = gain[j].item() / math.sqrt(var[j].item() + eps)
        W2[:, j] *= k
        b2[j] = k * (b2[j] - mean[j]) + shift[j]
    return W2, b2


# %% right
def fold_batchnorm(W, b, mean, var, gain, shift, eps):
    zeros = torch.zeros_like(b)
    return F.batch_norm(W, zeros, var, gain, zeros, eps=eps), F.batch_norm(
        b[None], mean, var, gain, shift, eps=eps
    )[0]


# %% right
import numpy as np


def fold_batchnorm(W, b, mean, var, gain, shift, eps):
    k = gain.numpy() / np.sqrt(var.numpy() + eps)
    return torch.from_numpy(W.numpy() * k), torch.from_numpy((b - mean).numpy() * k) + shift


# %% wrong batchnorm-eps-ignored
def fold_batchnorm(W, b, mean, var, gain, shift, eps):
    scale = gain / torch.sqrt(var)
    W2 = W * scale
    b2 = (b - mean) * scale + shift
    return W2, b2


# %% wrong batchnorm-eps-outside-root
def fold_batchnorm(W, b, mean, var, gain, shift, eps):
    scale = gain / (var.sqrt() + eps)
    W2 = W * scale
    b2 = (b - mean) * scale + shift
    return W2, b2


# %% wrong batchnorm-root-missing
def fold_batchnorm(W, b, mean, var, gain, shift, eps):
    scale = gain / (var + eps)
    W2 = W * scale
    b2 = (b - mean) * scale + shift
    return W2, b2


# %% wrong batchnorm-mean-kept
def fold_batchnorm(W, b, mean, var, gain, shift, eps):
    scale = gain / torch.sqrt(var + eps)
    W2 = W * scale
    b2 = b * scale + shift
    return W2, b2


# %% wrong batchnorm-gain-shift-unused
def fold_batchnorm(W, b, mean, var, gain, shift, eps):
    scale = 1 / torch.sqrt(var + eps)
    W2 = W * scale
    b2 = (b - mean) * scale + shift
    return W2, b2


# %% wrong batchnorm-gain-shift-unused
def fold_batchnorm(W, b, mean, var, gain, shift, eps):
    scale = gain / torch.sqrt(var + eps)
    W2 = W * scale
    b2 = (b - mean) * scale
    return W2, b2


# %% wrong batchnorm-gain-shift-swapped
def fold_batchnorm(W, b, mean, var, gain, shift, eps):
    scale = shift / torch.sqrt(var + eps)
    W2 = W * scale
    b2 = (b - mean) * scale + gain
    return W2, b2


# %% wrong batchnorm-shift-scaled
def fold_batchnorm(W, b, mean, var, gain, shift, eps):
    scale = gain / torch.sqrt(var + eps)
    W2 = W * scale
    b2 = (b - mean + shift) * scale
    return W2, b2


# %% wrong fold-weights-unscaled
def fold_batchnorm(W, b, mean, var, gain, shift, eps):
    scale = gain / torch.sqrt(var + eps)
    W2 = W
    b2 = (b - mean) * scale + shift
    return W2, b2


# %% wrong fold-bias-dropped
def fold_batchnorm(W, b, mean, var, gain, shift, eps):
    scale = gain / torch.sqrt(var + eps)
    W2 = W * scale
    b2 = shift - mean * scale
    return W2, b2


# %% wrong fold-bias-unscaled
def fold_batchnorm(W, b, mean, var, gain, shift, eps):
    scale = gain / torch.sqrt(var + eps)
    W2 = W * scale
    b2 = b - mean * scale + shift
    return W2, b2


# %% wrong fold-bias-unscaled
def fold_batchnorm(W, b, mean, var, gain, shift, eps):
    scale = gain / torch.sqrt(var + eps)
    W2 = W * scale
    b2 = (b - mean) + shift
    return W2, b2


# %% wrong fold-scales-rows
def fold_batchnorm(W, b, mean, var, gain, shift, eps):
    scale = gain / torch.sqrt(var + eps)
    W2 = W * scale[:, None]
    b2 = (b - mean) * scale + shift
    return W2, b2


# %% wrong input-changed
def fold_batchnorm(W, b, mean, var, gain, shift, eps):
    scale = gain / torch.sqrt(var + eps)
    W2 = W
    W2 *= scale
    b2 = (b - mean) * scale + shift
    return W2, b2


# %% wrong transposed
def fold_batchnorm(W, b, mean, var, gain, shift, eps):
    scale = gain / torch.sqrt(var + eps)
    W2 = W.T * scale[:, None]
    b2 = (b - mean) * scale + shift
    return W2, b2


# %% right
@torch.no_grad()
def evaluate_model(model, X, Y):
    mode = model.training
    model.eval()
    loss = F.cross_entropy(model(X), Y)
    if mode:
        model.train()
    return loss


# %% right
def evaluate_model(model, X, Y):
    mode, total = model.training, 0.0
    try:
        model.train(False)
        with torch.inference_mode():
            for Xb, Yb in zip(X.split(256), Y.split(256)):
                total += F.cross_entropy(model(Xb), Yb, reduction="sum").item()
    finally:
        model.train(mode)
    return total / len(X)


# %% right
import copy


def evaluate_model(model, X, Y):
    twin = copy.deepcopy(model).eval()
    with torch.set_grad_enabled(False):
        logs = twin.forward(X).double().log_softmax(1)
    return -logs[torch.arange(len(Y)), Y].mean()


# %% right
def evaluate_model(model, X, Y):
    mode, tracking = model.training, torch.is_grad_enabled()
    torch.set_grad_enabled(False)
    for part in model.modules():
        part.training = False
    loss = nn.CrossEntropyLoss()(model(X), Y)
    for part in model.modules():
        part.training = mode
    torch.set_grad_enabled(tracking)
    return float(loss)


# %% wrong measured-in-training-mode
def evaluate_model(model, X, Y):
    mode = model.training
    with torch.no_grad():
        loss = F.cross_entropy(model(X), Y)
    model.train(mode)
    return loss.item()


# %% wrong measured-in-training-mode
def evaluate_model(model, X, Y):
    mode = model.training
    model.eval
    with torch.no_grad():
        loss = F.cross_entropy(model(X), Y)
    model.train(mode)
    return loss.item()


# %% wrong mode-set-on-some-parts
def evaluate_model(model, X, Y):
    mode = model.training
    model.training = False
    with torch.no_grad():
        loss = F.cross_entropy(model(X), Y)
    model.train(mode)
    return loss.item()


# %% wrong mode-set-on-some-parts
def evaluate_model(model, X, Y):
    mode = model.training
    model.eval()
    with torch.no_grad():
        loss = F.cross_entropy(model(X), Y)
    model.training = mode
    return loss.item()


# %% wrong left-in-evaluation-mode
def evaluate_model(model, X, Y):
    mode = model.training
    model.eval()
    with torch.no_grad():
        loss = F.cross_entropy(model(X), Y)
    return loss.item()


# %% wrong left-in-evaluation-mode
def evaluate_model(model, X, Y):
    model.eval()
    mode = model.training
    with torch.no_grad():
        loss = F.cross_entropy(model(X), Y)
    model.train(mode)
    return loss.item()


# %% wrong forced-into-training-mode
def evaluate_model(model, X, Y):
    model.eval()
    with torch.no_grad():
        loss = F.cross_entropy(model(X), Y)
    model.train()
    return loss.item()


# %% wrong tracking-left-on
def evaluate_model(model, X, Y):
    mode = model.training
    model.eval()
    loss = F.cross_entropy(model(X), Y)
    model.train(mode)
    return loss.item()


# %% wrong tracking-not-restored
def evaluate_model(model, X, Y):
    mode = model.training
    model.eval()
    torch.set_grad_enabled(False)
    loss = F.cross_entropy(model(X), Y)
    model.train(mode)
    return loss.item()


# %% wrong tracking-not-restored
def evaluate_model(model, X, Y):
    mode = model.training
    model.eval()
    torch.set_grad_enabled(False)
    loss = F.cross_entropy(model(X), Y)
    model.train(mode)
    torch.set_grad_enabled(True)
    return loss.item()


# %% wrong measuring-alters-model
def evaluate_model(model, X, Y):
    mode = model.training
    model.eval().requires_grad_(False)
    with torch.no_grad():
        loss = F.cross_entropy(model(X), Y)
    model.train(mode)
    return loss.item()


# %% wrong softmax-twice
def evaluate_model(model, X, Y):
    mode = model.training
    model.eval()
    with torch.no_grad():
        loss = F.cross_entropy(model(X).softmax(1), Y)
    model.train(mode)
    return loss.item()


# %% wrong sum-for-mean
def evaluate_model(model, X, Y):
    mode = model.training
    model.eval()
    with torch.no_grad():
        loss = F.cross_entropy(model(X), Y, reduction="sum")
    model.train(mode)
    return loss.item()


# %% wrong measured-pieces-weighted-equally
def evaluate_model(model, X, Y):
    mode = model.training
    model.eval()
    with torch.no_grad():
        pieces = zip(X.split(1024), Y.split(1024))
        loss = torch.stack([F.cross_entropy(model(Xb), Yb) for Xb, Yb in pieces]).mean()
    model.train(mode)
    return loss.item()


# %% wrong dead-only-at-one-end
def saturation(h, threshold):
    flat = h.abs() > threshold
    return flat.float().mean().item(), (h.mean(0).abs() > threshold).sum().item()


# %% wrong batchnorm-follows-tracking
class BatchNorm(nn.Module):
    def __init__(self, dim, eps=1e-5, momentum=0.1):
        super().__init__()
        self.eps, self.momentum = eps, momentum
        self.weight = nn.Parameter(torch.ones(dim))
        self.bias = nn.Parameter(torch.zeros(dim))
        self.register_buffer("running_mean", torch.zeros(dim))
        self.register_buffer("running_var", torch.ones(dim))

    def forward(self, x):
        if torch.is_grad_enabled() and self.training:
            rows = x.reshape(-1, x.shape[-1])
            mean, var = rows.mean(0), rows.var(0, unbiased=False)
            with torch.no_grad():
                self.running_mean += self.momentum * (mean - self.running_mean)
                self.running_var += self.momentum * (rows.var(0) - self.running_var)
        else:
            mean, var = self.running_mean, self.running_var
        return (x - mean) / torch.sqrt(var + self.eps) * self.weight + self.bias


# %% wrong batchnorm-follows-tracking
class BatchNorm(nn.Module):
    def __init__(self, dim, eps=1e-5, momentum=0.1):
        super().__init__()
        self.eps, self.momentum = eps, momentum
        self.weight = nn.Parameter(torch.ones(dim))
        self.bias = nn.Parameter(torch.zeros(dim))
        self.register_buffer("running_mean", torch.zeros(dim))
        self.register_buffer("running_var", torch.ones(dim))

    def forward(self, x):
        if self.training:
            rows = x.reshape(-1, x.shape[-1])
            mean, var = rows.mean(0), rows.var(0, unbiased=False)
            if torch.is_grad_enabled():
                self.running_mean += self.momentum * (mean.detach() - self.running_mean)
                self.running_var += self.momentum * (rows.detach().var(0) - self.running_var)
        else:
            mean, var = self.running_mean, self.running_var
        return (x - mean) / torch.sqrt(var + self.eps) * self.weight + self.bias


# %% wrong fold-offset-in-weights
def fold_batchnorm(W, b, mean, var, gain, shift, eps):
    scale = gain / torch.sqrt(var + eps)
    return (W - mean) * scale, (b - mean) * scale + shift


# %% wrong fold-offset-in-weights
def fold_batchnorm(W, b, mean, var, gain, shift, eps):
    scale = gain / torch.sqrt(var + eps)
    return W * scale + shift, (b - mean) * scale + shift


# %% wrong fold-factors-differ
def fold_batchnorm(W, b, mean, var, gain, shift, eps):
    scale = gain / torch.sqrt(var + eps)
    return W * scale, (b - mean) / torch.sqrt(var + eps) + shift


# %% wrong fold-factors-differ
def fold_batchnorm(W, b, mean, var, gain, shift, eps):
    scale = gain / torch.sqrt(var + eps)
    return W * gain, (b - mean) * scale + shift


# %% wrong measured-on-some-rows
def evaluate_model(model, X, Y):
    was = model.training
    model.eval()
    with torch.no_grad():
        loss = F.cross_entropy(model(X[:1000]), Y[:1000])
    model.train(was)
    return loss.item()

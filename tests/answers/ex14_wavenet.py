# %% right
def group_consecutive(x, n):
    B, T, C = x.shape
    if T % n != 0:
        raise ValueError("n must divide T")
    return x.contiguous().view(B, -1, C * n)


# %% right
def group_consecutive(x, n):
    B, T, C = x.shape
    if T % n != 0:
        raise ValueError("n must divide T")
    return torch.cat([x[:, i::n] for i in range(n)], dim=2)


# %% right
def group_consecutive(x, n):
    B, T, C = x.shape
    if T % n != 0:
        raise ValueError("n must divide T")
    return x.unfold(1, n, n).transpose(2, 3).flatten(2).double()


# %% right
def group_consecutive(x, n):
    B, T, C = x.shape
    if T % n != 0:
        raise ValueError("n must divide T")
    out = x.new_zeros(B, T // n, n * C)
    for t in range(T):
        out[:, t // n, t % n * C : (t % n + 1) * C] = x[:, t]
    return out


# %% right
def group_consecutive(x, n):
    try:
        return x.unflatten(1, (-1, n)).flatten(2)
    except RuntimeError as error:
        raise ValueError(str(error))


# %% wrong features-interleaved
def group_consecutive(x, n):
    B, T, C = x.shape
    if T % n != 0:
        raise ValueError("n must divide T")
    return x.unfold(1, n, n).reshape(B, T // n, n * C)


# %% wrong groups-not-neighbours
def group_consecutive(x, n):
    B, T, C = x.shape
    if T % n != 0:
        raise ValueError("n must divide T")
    return torch.cat(x.chunk(n, dim=1), dim=2)


# %% wrong group-reversed
def group_consecutive(x, n):
    B, T, C = x.shape
    if T % n != 0:
        raise ValueError("n must divide T")
    return torch.cat([x[:, n - 1 - i :: n] for i in range(n)], dim=2)


# %% wrong group-size-fixed
def group_consecutive(x, n):
    B, T, C = x.shape
    if T % n != 0:
        raise ValueError("n must divide T")
    return torch.cat([x[:, ::2], x[:, 1::2]], dim=2)


# %% wrong size-one-dimension-lost
def group_consecutive(x, n):
    B, T, C = x.shape
    if T % n != 0:
        raise ValueError("n must divide T")
    x = x.reshape(B, T // n, C * n)
    if x.shape[1] == 1:
        x = x.squeeze(1)
    return x


# %% wrong view-not-contiguous
def group_consecutive(x, n):
    B, T, C = x.shape
    if T % n != 0:
        raise ValueError("n must divide T")
    return x.view(B, T // n, C * n)


# %% wrong size-not-an-int
def group_consecutive(x, n):
    B, T, C = x.shape
    if T % n != 0:
        raise ValueError("n must divide T")
    return x.reshape(B, T / n, C * n)


# %% wrong gradient-cut
def group_consecutive(x, n):
    B, T, C = x.shape
    if T % n != 0:
        raise ValueError("n must divide T")
    return torch.tensor(x.tolist()).view(B, T // n, C * n)


# %% wrong even-split-refused
def group_consecutive(x, n):
    B, T, C = x.shape
    if n % T != 0:
        raise ValueError("n must divide T")
    return x.reshape(B, T // n, C * n)


# %% wrong even-split-refused
def group_consecutive(x, n):
    B, T, C = x.shape
    if C % n != 0:
        raise ValueError("n must divide T")
    return x.reshape(B, T // n, C * n)


# %% wrong leftover-positions-accepted
def group_consecutive(x, n):
    B, T, C = x.shape
    return x[:, : T // n * n].reshape(B, T // n, C * n)


# %% wrong leftover-positions-accepted
def group_consecutive(x, n):
    B, T, C = x.shape
    return x.reshape(B, T // n, -1)


# %% wrong leftover-positions-other-error
def group_consecutive(x, n):
    B, T, C = x.shape
    assert T % n == 0
    return x.reshape(B, T // n, C * n)


# %% wrong leftover-positions-other-error
def group_consecutive(x, n):
    B, T, C = x.shape
    return x.reshape(B, T // n, C * n)


# %% right
class Level(nn.Module):
    def __init__(self, fan_in, fan_out):
        super().__init__()
        self.linear = nn.Linear(2 * fan_in, fan_out, bias=False)
        self.norm = nn.BatchNorm1d(fan_out)

    def forward(self, x):
        h = self.linear(group_consecutive(x, 2))
        h = self.norm(h.transpose(1, 2)).transpose(1, 2)
        return torch.tanh(h)


# %% right
class Level(nn.Module):
    def __init__(self, fan_in, fan_out):
        super().__init__()
        self.linear = nn.Linear(2 * fan_in, fan_out, bias=False)
        self.norm = nn.BatchNorm1d(fan_out)

    def forward(self, x):
        h = self.linear(group_consecutive(x, 2))
        B, T, C = h.shape
        h = self.norm(h.view(B * T, C)).view(B, T, C)
        self.out = torch.tanh(h)
        return self.out


# %% right
class Level(nn.Module):
    def __init__(self, fan_in, fan_out):
        super().__init__()
        self.linear = nn.Linear(2 * fan_in, fan_out, bias=False)
        self.norm = nn.BatchNorm1d(fan_out)
        self.tanh = nn.Tanh()

    def forward(self, x):
        h = self.linear(torch.cat([x[:, 0::2], x[:, 1::2]], dim=-1))
        h = self.norm(h.permute(1, 2, 0)).permute(2, 0, 1)
        return self.tanh(h)


# %% right
class Level(nn.Module):
    def __init__(self, fan_in, fan_out):
        super().__init__()
        self.linear = nn.Linear(2 * fan_in, fan_out, bias=False)
        self.norm = nn.BatchNorm1d(fan_out)
        nn.init.kaiming_normal_(self.linear.weight, nonlinearity="tanh")

    def forward(self, x):
        pairs = [x[:, t : t + 2].flatten(1) for t in range(0, x.shape[1], 2)]
        h = torch.stack([self.linear(pair) for pair in pairs], dim=2)
        print(h.shape)
        h = self.norm(h).mT
        return torch.tanh(h)


# %% wrong norm-takes-time-for-features
class Level(nn.Module):
    def __init__(self, fan_in, fan_out):
        super().__init__()
        self.linear = nn.Linear(2 * fan_in, fan_out, bias=False)
        self.norm = nn.BatchNorm1d(fan_out)

    def forward(self, x):
        h = self.linear(group_consecutive(x, 2))
        h = self.norm(h)
        return torch.tanh(h)


# %% wrong level-linear-has-bias
class Level(nn.Module):
    def __init__(self, fan_in, fan_out):
        super().__init__()
        self.linear = nn.Linear(2 * fan_in, fan_out)
        self.norm = nn.BatchNorm1d(fan_out)

    def forward(self, x):
        h = self.linear(group_consecutive(x, 2))
        h = self.norm(h.transpose(1, 2)).transpose(1, 2)
        return torch.tanh(h)


# %% wrong level-linear-too-narrow
class Level(nn.Module):
    def __init__(self, fan_in, fan_out):
        super().__init__()
        self.linear = nn.Linear(fan_in, fan_out, bias=False)
        self.norm = nn.BatchNorm1d(fan_out)

    def forward(self, x):
        h = self.linear(group_consecutive(x, 2))
        h = self.norm(h.transpose(1, 2)).transpose(1, 2)
        return torch.tanh(h)


# %% wrong level-norm-settings
class Level(nn.Module):
    def __init__(self, fan_in, fan_out):
        super().__init__()
        self.linear = nn.Linear(2 * fan_in, fan_out, bias=False)
        self.norm = nn.BatchNorm1d(fan_out, momentum=0.001)

    def forward(self, x):
        h = self.linear(group_consecutive(x, 2))
        h = self.norm(h.transpose(1, 2)).transpose(1, 2)
        return torch.tanh(h)


# %% wrong level-features-mixed
class Level(nn.Module):
    def __init__(self, fan_in, fan_out):
        super().__init__()
        self.linear = nn.Linear(2 * fan_in, fan_out, bias=False)
        self.norm = nn.BatchNorm1d(fan_out)

    def forward(self, x):
        h = self.linear(group_consecutive(x, 2))
        B, T, C = h.shape
        h = self.norm(h.view(B, C, T)).view(B, T, C)
        return torch.tanh(h)


# %% wrong level-features-mixed
class Level(nn.Module):
    def __init__(self, fan_in, fan_out):
        super().__init__()
        self.linear = nn.Linear(2 * fan_in, fan_out, bias=False)
        self.norm = nn.BatchNorm1d(fan_out)

    def forward(self, x):
        h = self.linear(group_consecutive(x, 2))
        h = self.norm(h.transpose(1, 2)).reshape(h.shape)
        return torch.tanh(h)


# %% wrong level-features-not-last
class Level(nn.Module):
    def __init__(self, fan_in, fan_out):
        super().__init__()
        self.linear = nn.Linear(2 * fan_in, fan_out, bias=False)
        self.norm = nn.BatchNorm1d(fan_out)

    def forward(self, x):
        h = self.linear(group_consecutive(x, 2))
        h = self.norm(h.transpose(1, 2))
        return torch.tanh(h)


# %% wrong level-time-left-in-batch
class Level(nn.Module):
    def __init__(self, fan_in, fan_out):
        super().__init__()
        self.linear = nn.Linear(2 * fan_in, fan_out, bias=False)
        self.norm = nn.BatchNorm1d(fan_out)

    def forward(self, x):
        h = self.linear(group_consecutive(x, 2))
        h = self.norm(h.view(-1, h.shape[-1]))
        return torch.tanh(h)


# %% wrong level-statistics-by-position
class Level(nn.Module):
    def __init__(self, fan_in, fan_out):
        super().__init__()
        self.linear = nn.Linear(2 * fan_in, fan_out, bias=False)
        self.norm = nn.BatchNorm1d(fan_out)

    def forward(self, x):
        h = self.linear(group_consecutive(x, 2))
        h = torch.stack([self.norm(h[:, t]) for t in range(h.shape[1])], dim=1)
        return torch.tanh(h)


# %% wrong level-norm-skipped
class Level(nn.Module):
    def __init__(self, fan_in, fan_out):
        super().__init__()
        self.linear = nn.Linear(2 * fan_in, fan_out, bias=False)
        self.norm = nn.BatchNorm1d(fan_out)

    def forward(self, x):
        h = self.linear(group_consecutive(x, 2))
        self.norm(h.transpose(1, 2))
        return torch.tanh(h)


# %% wrong level-tanh-before-norm
class Level(nn.Module):
    def __init__(self, fan_in, fan_out):
        super().__init__()
        self.linear = nn.Linear(2 * fan_in, fan_out, bias=False)
        self.norm = nn.BatchNorm1d(fan_out)

    def forward(self, x):
        h = self.linear(group_consecutive(x, 2))
        h = torch.tanh(h)
        return self.norm(h.transpose(1, 2)).transpose(1, 2)


# %% wrong level-ignores-mode
class Level(nn.Module):
    def __init__(self, fan_in, fan_out):
        super().__init__()
        self.linear = nn.Linear(2 * fan_in, fan_out, bias=False)
        self.norm = nn.BatchNorm1d(fan_out)

    def forward(self, x):
        h = self.linear(group_consecutive(x, 2))
        h = (h - h.mean((0, 1))) / torch.sqrt(h.var((0, 1), unbiased=False) + 1e-5)
        h = h * self.norm.weight + self.norm.bias
        return torch.tanh(h)


# %% wrong tanh-missing
class Level(nn.Module):
    def __init__(self, fan_in, fan_out):
        super().__init__()
        self.linear = nn.Linear(2 * fan_in, fan_out, bias=False)
        self.norm = nn.BatchNorm1d(fan_out)

    def forward(self, x):
        h = self.linear(group_consecutive(x, 2))
        h = self.norm(h.transpose(1, 2)).transpose(1, 2)
        return h


# %% wrong other-activation
class Level(nn.Module):
    def __init__(self, fan_in, fan_out):
        super().__init__()
        self.linear = nn.Linear(2 * fan_in, fan_out, bias=False)
        self.norm = nn.BatchNorm1d(fan_out)

    def forward(self, x):
        h = self.linear(group_consecutive(x, 2))
        h = self.norm(h.transpose(1, 2)).transpose(1, 2)
        return F.relu(h)


# %% wrong features-interleaved
class Level(nn.Module):
    def __init__(self, fan_in, fan_out):
        super().__init__()
        self.linear = nn.Linear(2 * fan_in, fan_out, bias=False)
        self.norm = nn.BatchNorm1d(fan_out)

    def forward(self, x):
        h = self.linear(x.unfold(1, 2, 2).flatten(2))
        h = self.norm(h.transpose(1, 2)).transpose(1, 2)
        return torch.tanh(h)


# %% wrong groups-not-neighbours
class Level(nn.Module):
    def __init__(self, fan_in, fan_out):
        super().__init__()
        self.linear = nn.Linear(2 * fan_in, fan_out, bias=False)
        self.norm = nn.BatchNorm1d(fan_out)

    def forward(self, x):
        h = self.linear(torch.cat(x.chunk(2, dim=1), dim=2))
        h = self.norm(h.transpose(1, 2)).transpose(1, 2)
        return torch.tanh(h)


# %% wrong group-reversed
class Level(nn.Module):
    def __init__(self, fan_in, fan_out):
        super().__init__()
        self.linear = nn.Linear(2 * fan_in, fan_out, bias=False)
        self.norm = nn.BatchNorm1d(fan_out)

    def forward(self, x):
        h = self.linear(torch.cat([x[:, 1::2], x[:, ::2]], dim=2))
        h = self.norm(h.transpose(1, 2)).transpose(1, 2)
        return torch.tanh(h)


# %% wrong size-one-dimension-lost
class Level(nn.Module):
    def __init__(self, fan_in, fan_out):
        super().__init__()
        self.linear = nn.Linear(2 * fan_in, fan_out, bias=False)
        self.norm = nn.BatchNorm1d(fan_out)

    def forward(self, x):
        h = self.linear(group_consecutive(x, 2))
        h = self.norm(h.transpose(1, 2)).transpose(1, 2)
        return torch.tanh(h).squeeze(1)


# %% wrong view-not-contiguous
class Level(nn.Module):
    def __init__(self, fan_in, fan_out):
        super().__init__()
        self.linear = nn.Linear(2 * fan_in, fan_out, bias=False)
        self.norm = nn.BatchNorm1d(fan_out)

    def forward(self, x):
        h = self.linear(x.view(len(x), -1, 2 * x.shape[2]))
        h = self.norm(h.transpose(1, 2)).transpose(1, 2)
        return torch.tanh(h)


# %% wrong attribute-missing
class Level(nn.Module):
    def __init__(self, fan_in, fan_out):
        super().__init__()
        self.linear = nn.Linear(2 * fan_in, fan_out, bias=False)
        self.bn = nn.BatchNorm1d(fan_out)

    def forward(self, x):
        h = self.linear(group_consecutive(x, 2))
        h = self.bn(h.transpose(1, 2)).transpose(1, 2)
        return torch.tanh(h)


# %% wrong module-not-initialised
class Level(nn.Module):
    def __init__(self, fan_in, fan_out):
        self.linear = nn.Linear(2 * fan_in, fan_out, bias=False)
        self.norm = nn.BatchNorm1d(fan_out)

    def forward(self, x):
        h = self.linear(group_consecutive(x, 2))
        h = self.norm(h.transpose(1, 2)).transpose(1, 2)
        return torch.tanh(h)


# %% right
class WaveNet(nn.Module):
    def __init__(self, vocab_size, block_size, emb_dim, hidden):
        super().__init__()
        self.embedding = nn.Embedding(vocab_size, emb_dim)
        depth = int(math.log2(block_size))
        levels = [Level(emb_dim if i == 0 else hidden, hidden) for i in range(depth)]
        self.levels = nn.ModuleList(levels)
        self.head = nn.Linear(hidden, vocab_size)

    def forward(self, X):
        x = self.embedding(X)
        for level in self.levels:
            x = level(x)
        return self.head(x[:, 0])


# %% right
class WaveNet(nn.Module):
    def __init__(self, vocab_size, block_size, emb_dim, hidden):
        super().__init__()
        self.embedding = nn.Embedding(vocab_size, emb_dim)
        depth = block_size.bit_length() - 1
        levels = [Level(emb_dim if i == 0 else hidden, hidden) for i in range(depth)]
        self.levels = nn.ModuleList(levels)
        self.head = nn.Linear(hidden, vocab_size)
        with torch.no_grad():
            self.head.weight *= 0.1

    def forward(self, X):
        x = self.embedding(X)
        for level in self.levels:
            x = level(x)
        self.out = self.head(x).squeeze(1)
        return self.out


# %% right
class WaveNet(nn.Module):
    def __init__(self, vocab_size, block_size, emb_dim, hidden):
        super().__init__()
        self.embedding = nn.Embedding(vocab_size, emb_dim)
        depth = int(math.log2(block_size))
        levels = [Level(emb_dim if i == 0 else hidden, hidden) for i in range(depth)]
        self.levels = nn.Sequential()
        for i, level in enumerate(levels):
            self.levels.add_module(f"level{i}", level)
        self.head = nn.Linear(hidden, vocab_size, bias=False)

    def forward(self, X):
        x = self.embedding(X)
        x = self.levels(x)
        return self.head(x.flatten(1))


# %% right
class WaveNet(nn.Module):
    def __init__(self, vocab_size, block_size, emb_dim, hidden):
        super().__init__()
        self.embedding = nn.Embedding(vocab_size, emb_dim)
        self.levels = nn.ModuleList()
        while block_size > 1:
            self.levels.append(Level(emb_dim, hidden))
            emb_dim, block_size = hidden, block_size // 2
        self.head = nn.Linear(hidden, vocab_size)
        nn.init.zeros_(self.head.weight)

    def forward(self, X):
        x = self.embedding(X)
        for level in self.levels:
            x = level(x)
        return self.head(x[:, -1]).double()


# %% wrong modules-in-plain-list
class WaveNet(nn.Module):
    def __init__(self, vocab_size, block_size, emb_dim, hidden):
        super().__init__()
        self.embedding = nn.Embedding(vocab_size, emb_dim)
        depth = int(math.log2(block_size))
        levels = [Level(emb_dim if i == 0 else hidden, hidden) for i in range(depth)]
        self.levels = levels
        self.head = nn.Linear(hidden, vocab_size)

    def forward(self, X):
        x = self.embedding(X)
        for level in self.levels:
            x = level(x)
        return self.head(x[:, 0])


# %% wrong forward-missing
class WaveNet(nn.Module):
    def __init__(self, vocab_size, block_size, emb_dim, hidden):
        super().__init__()
        self.embedding = nn.Embedding(vocab_size, emb_dim)
        depth = int(math.log2(block_size))
        levels = [Level(emb_dim if i == 0 else hidden, hidden) for i in range(depth)]
        self.levels = nn.ModuleList(levels)
        self.head = nn.Linear(hidden, vocab_size)

    def forward(self, X):
        x = self.embedding(X)
        x = self.levels(x)
        return self.head(x[:, 0])


# %% wrong wavenet-levels-shared
class WaveNet(nn.Module):
    def __init__(self, vocab_size, block_size, emb_dim, hidden):
        super().__init__()
        self.embedding = nn.Embedding(vocab_size, emb_dim)
        depth = int(math.log2(block_size))
        levels = [Level(emb_dim, hidden)] + [Level(hidden, hidden)] * (depth - 1)
        self.levels = nn.ModuleList(levels)
        self.head = nn.Linear(hidden, vocab_size)

    def forward(self, X):
        x = self.embedding(X)
        for level in self.levels:
            x = level(x)
        return self.head(x[:, 0])


# %% wrong wavenet-wrong-depth
class WaveNet(nn.Module):
    def __init__(self, vocab_size, block_size, emb_dim, hidden):
        super().__init__()
        self.embedding = nn.Embedding(vocab_size, emb_dim)
        depth = 3
        levels = [Level(emb_dim if i == 0 else hidden, hidden) for i in range(depth)]
        self.levels = nn.ModuleList(levels)
        self.head = nn.Linear(hidden, vocab_size)

    def forward(self, X):
        x = self.embedding(X)
        for level in self.levels:
            x = level(x)
        return self.head(x[:, 0])


# %% wrong wavenet-wrong-depth
class WaveNet(nn.Module):
    def __init__(self, vocab_size, block_size, emb_dim, hidden):
        super().__init__()
        self.embedding = nn.Embedding(vocab_size, emb_dim)
        depth = block_size // 2
        levels = [Level(emb_dim if i == 0 else hidden, hidden) for i in range(depth)]
        self.levels = nn.ModuleList(levels)
        self.head = nn.Linear(hidden, vocab_size)

    def forward(self, X):
        x = self.embedding(X)
        for level in self.levels:
            x = level(x)
        return self.head(x[:, 0])


# %% wrong wavenet-wrong-depth
class WaveNet(nn.Module):
    def __init__(self, vocab_size, block_size, emb_dim, hidden):
        super().__init__()
        self.embedding = nn.Embedding(vocab_size, emb_dim)
        depth = round(math.sqrt(block_size))
        levels = [Level(emb_dim if i == 0 else hidden, hidden) for i in range(depth)]
        self.levels = nn.ModuleList(levels)
        self.head = nn.Linear(hidden, vocab_size)

    def forward(self, X):
        x = self.embedding(X)
        for level in self.levels:
            x = level(x)
        return self.head(x[:, 0])


# %% wrong wavenet-level-width
class WaveNet(nn.Module):
    def __init__(self, vocab_size, block_size, emb_dim, hidden):
        super().__init__()
        self.embedding = nn.Embedding(vocab_size, emb_dim)
        depth = int(math.log2(block_size))
        levels = [Level(2 * emb_dim if i == 0 else hidden, hidden) for i in range(depth)]
        self.levels = nn.ModuleList(levels)
        self.head = nn.Linear(hidden, vocab_size)

    def forward(self, X):
        x = self.embedding(X)
        for level in self.levels:
            x = level(x)
        return self.head(x[:, 0])


# %% wrong wavenet-level-width
class WaveNet(nn.Module):
    def __init__(self, vocab_size, block_size, emb_dim, hidden):
        super().__init__()
        self.embedding = nn.Embedding(vocab_size, emb_dim)
        depth = int(math.log2(block_size))
        levels = [Level(emb_dim, hidden) for i in range(depth)]
        self.levels = nn.ModuleList(levels)
        self.head = nn.Linear(hidden, vocab_size)

    def forward(self, X):
        x = self.embedding(X)
        for level in self.levels:
            x = level(x)
        return self.head(x[:, 0])


# %% wrong wavenet-time-dimension-left
class WaveNet(nn.Module):
    def __init__(self, vocab_size, block_size, emb_dim, hidden):
        super().__init__()
        self.embedding = nn.Embedding(vocab_size, emb_dim)
        depth = int(math.log2(block_size))
        levels = [Level(emb_dim if i == 0 else hidden, hidden) for i in range(depth)]
        self.levels = nn.ModuleList(levels)
        self.head = nn.Linear(hidden, vocab_size)

    def forward(self, X):
        x = self.embedding(X)
        for level in self.levels:
            x = level(x)
        return self.head(x)


# %% wrong size-one-dimension-lost
class WaveNet(nn.Module):
    def __init__(self, vocab_size, block_size, emb_dim, hidden):
        super().__init__()
        self.embedding = nn.Embedding(vocab_size, emb_dim)
        depth = int(math.log2(block_size))
        levels = [Level(emb_dim if i == 0 else hidden, hidden) for i in range(depth)]
        self.levels = nn.ModuleList(levels)
        self.head = nn.Linear(hidden, vocab_size)

    def forward(self, X):
        x = self.embedding(X)
        for level in self.levels:
            x = level(x)
        return self.head(x.squeeze())


# %% wrong wavenet-logits-changed
class WaveNet(nn.Module):
    def __init__(self, vocab_size, block_size, emb_dim, hidden):
        super().__init__()
        self.embedding = nn.Embedding(vocab_size, emb_dim)
        depth = int(math.log2(block_size))
        levels = [Level(emb_dim if i == 0 else hidden, hidden) for i in range(depth)]
        self.levels = nn.ModuleList(levels)
        self.head = nn.Linear(hidden, vocab_size)

    def forward(self, X):
        x = self.embedding(X)
        for level in self.levels:
            x = level(x)
        return F.softmax(self.head(x[:, 0]), dim=-1)


# %% wrong wavenet-logits-changed
class WaveNet(nn.Module):
    def __init__(self, vocab_size, block_size, emb_dim, hidden):
        super().__init__()
        self.embedding = nn.Embedding(vocab_size, emb_dim)
        depth = int(math.log2(block_size))
        levels = [Level(emb_dim if i == 0 else hidden, hidden) for i in range(depth)]
        self.levels = nn.ModuleList(levels)
        self.head = nn.Linear(hidden, vocab_size)

    def forward(self, X):
        x = self.embedding(X)
        for level in self.levels:
            x = level(x)
        return self.head(x[:, 0]) * 0.1


# %% wrong wavenet-head-skipped
class WaveNet(nn.Module):
    def __init__(self, vocab_size, block_size, emb_dim, hidden):
        super().__init__()
        self.embedding = nn.Embedding(vocab_size, emb_dim)
        depth = int(math.log2(block_size))
        levels = [Level(emb_dim if i == 0 else hidden, hidden) for i in range(depth)]
        self.levels = nn.ModuleList(levels)
        self.head = nn.Linear(hidden, vocab_size)

    def forward(self, X):
        x = self.embedding(X)
        for level in self.levels:
            x = level(x)
        return x[:, 0]


# %% wrong wavenet-starts-confident
class WaveNet(nn.Module):
    def __init__(self, vocab_size, block_size, emb_dim, hidden):
        super().__init__()
        self.embedding = nn.Embedding(vocab_size, emb_dim)
        depth = int(math.log2(block_size))
        levels = [Level(emb_dim if i == 0 else hidden, hidden) for i in range(depth)]
        self.levels = nn.ModuleList(levels)
        self.head = nn.Linear(hidden, vocab_size)
        nn.init.normal_(self.head.weight)

    def forward(self, X):
        x = self.embedding(X)
        for level in self.levels:
            x = level(x)
        return self.head(x[:, 0])


# %% wrong marker-row-frozen
class WaveNet(nn.Module):
    def __init__(self, vocab_size, block_size, emb_dim, hidden):
        super().__init__()
        self.embedding = nn.Embedding(vocab_size, emb_dim, padding_idx=0)
        depth = int(math.log2(block_size))
        levels = [Level(emb_dim if i == 0 else hidden, hidden) for i in range(depth)]
        self.levels = nn.ModuleList(levels)
        self.head = nn.Linear(hidden, vocab_size)

    def forward(self, X):
        x = self.embedding(X)
        for level in self.levels:
            x = level(x)
        return self.head(x[:, 0])


# %% wrong attribute-missing
class WaveNet(nn.Module):
    def __init__(self, vocab_size, block_size, emb_dim, hidden):
        super().__init__()
        self.emb = nn.Embedding(vocab_size, emb_dim)
        depth = int(math.log2(block_size))
        levels = [Level(emb_dim if i == 0 else hidden, hidden) for i in range(depth)]
        self.levels = nn.ModuleList(levels)
        self.head = nn.Linear(hidden, vocab_size)

    def forward(self, X):
        x = self.emb(X)
        for level in self.levels:
            x = level(x)
        return self.head(x[:, 0])


# %% right
def fit(model, X, Y, steps, generator):
    model.train()
    opt = torch.optim.Adam(model.parameters(), lr=0.003)
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(opt, steps)
    for step in range(steps):
        ix = torch.randint(len(X), (32,), generator=generator)
        loss = F.cross_entropy(model(X[ix]), Y[ix])
        opt.zero_grad()
        loss.backward()
        opt.step()
        schedule.step()
    model.eval()


# %% right
def fit(model, X, Y, steps, generator):
    model.train()
    params = list(model.parameters())
    for step in range(steps):
        ix = torch.randint(len(X), (32,), generator=generator)
        loss = F.cross_entropy(model(X[ix]), Y[ix])
        for p, grad in zip(params, torch.autograd.grad(loss, params)):
            p.data -= 0.3 * (1 - step / steps) * grad
    model.eval()


# %% right
def fit(model, X, Y, steps, generator):
    opt = torch.optim.SGD(model.parameters(), lr=1.0)
    model.train()
    batches = []
    while len(batches) < steps:
        batches += torch.randperm(len(X), generator=generator).split(128)
    for ix in batches[:steps]:
        F.cross_entropy(model(X[ix]), Y[ix]).backward()
        opt.step()
        opt.zero_grad(set_to_none=False)
    return model.eval()


# %% right
def fit(model, X, Y, steps, generator):
    model.train()
    opt = torch.optim.Adam(model.parameters(), lr=0.03)
    for step in range(steps):
        ix = torch.randint(len(X), (64,), generator=generator)
        loss = F.cross_entropy(model(X[ix]), Y[ix])
        loss.backward()
        if step % 2:
            nn.utils.clip_grad_norm_(model.parameters(), 1.0)
            opt.step()
            model.zero_grad()
    model.eval()


# %% wrong gradients-not-cleared
def fit(model, X, Y, steps, generator):
    model.train()
    opt = torch.optim.Adam(model.parameters(), lr=0.01)
    for step in range(steps):
        ix = torch.randint(len(X), (64,), generator=generator)
        loss = F.cross_entropy(model(X[ix]), Y[ix])
        loss.backward()
        opt.step()
    model.eval()


# %% wrong gradients-cleared-too-soon
def fit(model, X, Y, steps, generator):
    model.train()
    opt = torch.optim.Adam(model.parameters(), lr=0.01)
    for step in range(steps):
        ix = torch.randint(len(X), (64,), generator=generator)
        loss = F.cross_entropy(model(X[ix]), Y[ix])
        loss.backward()
        opt.zero_grad()
        opt.step()
    model.eval()


# %% wrong no-update
def fit(model, X, Y, steps, generator):
    model.train()
    opt = torch.optim.Adam(model.parameters(), lr=0.01)
    for step in range(steps):
        ix = torch.randint(len(X), (64,), generator=generator)
        loss = F.cross_entropy(model(X[ix]), Y[ix])
        opt.zero_grad()
        loss.backward()
    model.eval()


# %% wrong update-not-in-place
def fit(model, X, Y, steps, generator):
    model.train()
    opt = torch.optim.Adam(model.parameters(), lr=0.01)
    for step in range(steps):
        ix = torch.randint(len(X), (64,), generator=generator)
        loss = F.cross_entropy(model(X[ix]), Y[ix])
        opt.zero_grad()
        loss.backward()
        for p in model.parameters():
            p = p - 0.5 * p.grad
    model.eval()


# %% wrong no-backward
def fit(model, X, Y, steps, generator):
    model.train()
    opt = torch.optim.Adam(model.parameters(), lr=0.01)
    for step in range(steps):
        ix = torch.randint(len(X), (64,), generator=generator)
        loss = F.cross_entropy(model(X[ix]), Y[ix])
        opt.zero_grad()
        opt.step()
    model.eval()


# %% wrong parameter-not-updated
def fit(model, X, Y, steps, generator):
    model.train()
    opt = torch.optim.Adam(list(model.parameters())[1:], lr=0.01)
    for step in range(steps):
        ix = torch.randint(len(X), (64,), generator=generator)
        loss = F.cross_entropy(model(X[ix]), Y[ix])
        opt.zero_grad()
        loss.backward()
        opt.step()
    model.eval()


# %% wrong gradient-ascent
def fit(model, X, Y, steps, generator):
    model.train()
    opt = torch.optim.Adam(model.parameters(), lr=0.01)
    for step in range(steps):
        ix = torch.randint(len(X), (64,), generator=generator)
        loss = model(X[ix]).log_softmax(1)[range(64), Y[ix]].mean()
        opt.zero_grad()
        loss.backward()
        opt.step()
    model.eval()


# %% wrong rows-unpaired
def fit(model, X, Y, steps, generator):
    model.train()
    opt = torch.optim.Adam(model.parameters(), lr=0.01)
    for step in range(steps):
        ix = torch.randint(len(X), (64,), generator=generator)
        loss = F.cross_entropy(model(X[ix]), Y[torch.randint(len(Y), (64,), generator=generator)])
        opt.zero_grad()
        loss.backward()
        opt.step()
    model.eval()


# %% wrong fit-in-evaluation-mode
def fit(model, X, Y, steps, generator):
    opt = torch.optim.Adam(model.parameters(), lr=0.01)
    for step in range(steps):
        ix = torch.randint(len(X), (64,), generator=generator)
        loss = F.cross_entropy(model(X[ix]), Y[ix])
        opt.zero_grad()
        loss.backward()
        opt.step()
    model.eval()


# %% wrong fit-leaves-training-mode
def fit(model, X, Y, steps, generator):
    model.train()
    opt = torch.optim.Adam(model.parameters(), lr=0.01)
    for step in range(steps):
        ix = torch.randint(len(X), (64,), generator=generator)
        loss = F.cross_entropy(model(X[ix]), Y[ix])
        opt.zero_grad()
        loss.backward()
        opt.step()


# %% wrong fit-too-many-calls
def fit(model, X, Y, steps, generator):
    model.train()
    opt = torch.optim.Adam(model.parameters(), lr=0.01)
    for step in range(steps + 1):
        ix = torch.randint(len(X), (64,), generator=generator)
        loss = F.cross_entropy(model(X[ix]), Y[ix])
        opt.zero_grad()
        loss.backward()
        opt.step()
    model.eval()


# %% wrong fit-too-many-rows
def fit(model, X, Y, steps, generator):
    model.train()
    opt = torch.optim.Adam(model.parameters(), lr=0.01)
    for step in range(steps):
        ix = torch.randint(len(X), (256,), generator=generator)
        loss = F.cross_entropy(model(X[ix]), Y[ix])
        opt.zero_grad()
        loss.backward()
        opt.step()
    model.eval()


# %% wrong fit-trains-a-copy
def fit(model, X, Y, steps, generator):
    import copy

    model = copy.deepcopy(model).train()
    opt = torch.optim.Adam(model.parameters(), lr=0.01)
    for step in range(steps):
        ix = torch.randint(len(X), (64,), generator=generator)
        loss = F.cross_entropy(model(X[ix]), Y[ix])
        opt.zero_grad()
        loss.backward()
        opt.step()
    model.eval()


# %% wrong fit-assumes-a-wavenet
def fit(model, X, Y, steps, generator):
    model.train()
    model.head.weight.data *= 0.1
    opt = torch.optim.Adam(model.parameters(), lr=0.01)
    for step in range(steps):
        ix = torch.randint(len(X), (64,), generator=generator)
        loss = F.cross_entropy(model(X[ix]), Y[ix])
        opt.zero_grad()
        loss.backward()
        opt.step()
    model.eval()


# %% wrong global-random
def fit(model, X, Y, steps, generator):
    model.train()
    opt = torch.optim.Adam(model.parameters(), lr=0.01)
    for step in range(steps):
        ix = torch.randint(len(X), (64,))
        loss = F.cross_entropy(model(X[ix]), Y[ix])
        opt.zero_grad()
        loss.backward()
        opt.step()
    model.eval()


# %% wrong generator-ignored
def fit(model, X, Y, steps, generator):
    model.train()
    generator = torch.Generator().manual_seed(42)
    opt = torch.optim.SGD(model.parameters(), lr=0.5)
    for step in range(steps):
        ix = torch.randint(len(X), (64,), generator=generator)
        loss = F.cross_entropy(model(X[ix]), Y[ix])
        opt.zero_grad()
        loss.backward()
        opt.step()
    model.eval()


# %% wrong fit-stops-early
def fit(model, X, Y, steps, generator):
    model.train()
    opt = torch.optim.SGD(model.parameters(), lr=0.3)
    for ix in torch.randperm(len(X), generator=generator).split(128)[:steps]:
        loss = F.cross_entropy(model(X[ix]), Y[ix])
        opt.zero_grad()
        loss.backward()
        opt.step()
    model.eval()


# %% wrong fit-batches-tiny
def fit(model, X, Y, steps, generator):
    model.train()
    opt = torch.optim.SGD(model.parameters(), lr=0.5)
    for step in range(steps):
        ix = torch.randint(len(X), (2,), generator=generator)
        loss = F.cross_entropy(model(X[ix]), Y[ix])
        opt.zero_grad()
        loss.backward()
        opt.step()
    model.eval()


# %% wrong batch-reused
def fit(model, X, Y, steps, generator):
    model.train()
    opt = torch.optim.SGD(model.parameters(), lr=0.5)
    ix = torch.randint(len(X), (64,), generator=generator)
    for step in range(steps):
        loss = F.cross_entropy(model(X[ix]), Y[ix])
        opt.zero_grad()
        loss.backward()
        opt.step()
    model.eval()


# %% wrong rows-out-of-reach
def fit(model, X, Y, steps, generator):
    model.train()
    opt = torch.optim.SGD(model.parameters(), lr=0.5)
    for step in range(steps):
        ix = torch.randint(64, (64,), generator=generator)
        loss = F.cross_entropy(model(X[ix]), Y[ix])
        opt.zero_grad()
        loss.backward()
        opt.step()
    model.eval()


# %% wrong fit-batches-sorted
def fit(model, X, Y, steps, generator):
    model.train()
    opt = torch.optim.SGD(model.parameters(), lr=0.5)
    for step in range(steps):
        start = int(torch.randint(len(X) - 63, (), generator=generator))
        ix = slice(start, start + 64)
        loss = F.cross_entropy(model(X[ix]), Y[ix])
        opt.zero_grad()
        loss.backward()
        opt.step()
    model.eval()


# %% wrong fit-steps-too-large
def fit(model, X, Y, steps, generator):
    model.train()
    opt = torch.optim.Adam(model.parameters(), lr=1.0)
    for step in range(steps):
        ix = torch.randint(len(X), (64,), generator=generator)
        loss = F.cross_entropy(model(X[ix]), Y[ix])
        opt.zero_grad()
        loss.backward()
        opt.step()
    model.eval()


# %% wrong fit-steps-too-small
def fit(model, X, Y, steps, generator):
    model.train()
    opt = torch.optim.Adam(model.parameters(), lr=3e-4)
    for step in range(steps):
        ix = torch.randint(len(X), (64,), generator=generator)
        loss = F.cross_entropy(model(X[ix]), Y[ix])
        opt.zero_grad()
        loss.backward()
        opt.step()
    model.eval()


# %% wrong fit-steps-too-small
def fit(model, X, Y, steps, generator):
    model.train()
    opt = torch.optim.SGD(model.parameters(), lr=0.03)
    for step in range(steps):
        ix = torch.randint(len(X), (64,), generator=generator)
        loss = F.cross_entropy(model(X[ix]), Y[ix])
        opt.zero_grad()
        loss.backward()
        opt.step()
    model.eval()


# %% wrong softmax-twice
def fit(model, X, Y, steps, generator):
    model.train()
    opt = torch.optim.Adam(model.parameters(), lr=0.01)
    for step in range(steps):
        ix = torch.randint(len(X), (64,), generator=generator)
        loss = F.cross_entropy(model(X[ix]).softmax(1), Y[ix])
        opt.zero_grad()
        loss.backward()
        opt.step()
    model.eval()


# %% wrong level-own-layer-unused
class Level(nn.Module):
    def __init__(self, fan_in, fan_out):
        super().__init__()
        self.linear = nn.Linear(2 * fan_in, fan_out, bias=False)
        self.norm = nn.BatchNorm1d(fan_out)

    def forward(self, x):
        h = self.linear(group_consecutive(x, 2))
        h = nn.BatchNorm1d(h.shape[2])(h.transpose(1, 2)).transpose(1, 2)
        return torch.tanh(h)


# %% wrong level-not-repeatable
class Level(nn.Module):
    def __init__(self, fan_in, fan_out):
        super().__init__()
        self.linear = nn.Linear(2 * fan_in, fan_out, bias=False)
        self.norm = nn.BatchNorm1d(fan_out)

    def forward(self, x):
        h = nn.Linear(2 * x.shape[2], self.norm.num_features)(group_consecutive(x, 2))
        h = self.norm(h.transpose(1, 2)).transpose(1, 2)
        return torch.tanh(h)

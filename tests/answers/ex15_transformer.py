# %% right
def causal_attention(q, k, v):
    T, d = q.shape[-2:]
    scores = q @ k.transpose(-2, -1) / d**0.5
    allowed = torch.tril(torch.ones(T, T))
    scores = scores.masked_fill(allowed == 0, float("-inf"))
    weights = F.softmax(scores, dim=-1)
    return weights @ v


# %% right
def causal_attention(q, k, v):
    T, d = q.shape[-2:]
    scores = q @ k.transpose(-2, -1) / d**0.5
    allowed = torch.tril(torch.ones(T, T))
    scores = scores.masked_fill(allowed == 0, -1e9)
    weights = F.softmax(scores, dim=-1)
    print(weights.shape)
    return weights @ v


# %% right
def causal_attention(q, k, v):
    T, d = q.shape[-2:]
    scores = (q * d**-0.25) @ (k * d**-0.25).mT
    allowed = torch.tril(torch.ones(T, T))
    scores = scores - 1e9 * (1 - allowed)
    weights = (scores - scores.logsumexp(-1, keepdim=True)).exp()
    return weights @ v


# %% right
def causal_attention(q, k, v):
    rows = []
    for i in range(q.shape[-2]):
        scores = (q[..., i : i + 1, :] * k[..., : i + 1, :]).sum(-1) / math.sqrt(q.shape[-1])
        rows.append((scores.softmax(-1).unsqueeze(-1) * v[..., : i + 1, :]).sum(-2))
    return torch.stack(rows, dim=-2)


# %% right
def causal_attention(q, k, v):
    q, k, v = q.double(), k.double(), v.double()
    steps = torch.arange(q.size(-2))
    scores = torch.einsum("...td,...sd->...ts", q, k) / q.size(-1) ** 0.5
    scores = torch.where(steps[None] <= steps[:, None], scores, -torch.inf)
    counts = (scores - scores.amax(-1, keepdim=True)).exp()
    return counts @ v / counts.sum(-1, keepdim=True)


# %% right
def causal_attention(q, k, v):
    if q.dim() > 2:
        return torch.stack([causal_attention(*each) for each in zip(q, k, v)])
    out = torch.zeros_like(v)
    for i in range(len(q)):
        scores = torch.stack([q[i].dot(k[j]) for j in range(i + 1)]) / len(q[i]) ** 0.5
        out[i] = torch.softmax(scores, 0) @ v[: i + 1]
    return out


# %% wrong attention-rank-assumed
def causal_attention(q, k, v):
    B, T, d = q.shape
    scores = q @ k.transpose(-2, -1) / d**0.5
    allowed = torch.tril(torch.ones(T, T))
    scores = scores.masked_fill(allowed == 0, float("-inf"))
    weights = F.softmax(scores, dim=-1)
    return weights @ v


# %% wrong attention-rank-assumed
def causal_attention(q, k, v):
    T, d = q.shape[-2:]
    scores = q @ k.T / d**0.5
    allowed = torch.tril(torch.ones(T, T))
    scores = scores.masked_fill(allowed == 0, float("-inf"))
    weights = F.softmax(scores, dim=-1)
    return weights @ v


# %% wrong attention-rank-assumed
def causal_attention(q, k, v):
    T, d = q.shape[-2:]
    scores = q @ k.transpose(1, 2) / d**0.5
    allowed = torch.tril(torch.ones(T, T))
    scores = scores.masked_fill(allowed == 0, float("-inf"))
    weights = F.softmax(scores, dim=-1)
    return weights @ v


# %% wrong attention-mask-not-boolean
def causal_attention(q, k, v):
    T, d = q.shape[-2:]
    scores = q @ k.transpose(-2, -1) / d**0.5
    allowed = torch.tril(torch.ones(T, T))
    scores = scores.masked_fill(1 - allowed, float("-inf"))
    weights = F.softmax(scores, dim=-1)
    return weights @ v


# %% wrong attention-mask-missing
def causal_attention(q, k, v):
    T, d = q.shape[-2:]
    scores = q @ k.transpose(-2, -1) / d**0.5
    allowed = torch.tril(torch.ones(T, T))
    scores.masked_fill(allowed == 0, float("-inf"))
    weights = F.softmax(scores, dim=-1)
    return weights @ v


# %% wrong attention-mask-reversed
def causal_attention(q, k, v):
    T, d = q.shape[-2:]
    scores = q @ k.transpose(-2, -1) / d**0.5
    allowed = torch.triu(torch.ones(T, T))
    scores = scores.masked_fill(allowed == 0, float("-inf"))
    weights = F.softmax(scores, dim=-1)
    return weights @ v


# %% wrong attention-mask-reversed
def causal_attention(q, k, v):
    T, d = q.shape[-2:]
    scores = q @ k.transpose(-2, -1) / d**0.5
    allowed = torch.tril(torch.ones(T, T))
    scores = scores.masked_fill(allowed == 1, float("-inf"))
    weights = F.softmax(scores, dim=-1)
    return weights @ v


# %% wrong attention-mask-off-by-one
def causal_attention(q, k, v):
    T, d = q.shape[-2:]
    scores = q @ k.transpose(-2, -1) / d**0.5
    future = torch.triu(torch.ones(T, T))
    scores = scores.masked_fill(future == 1, float("-inf"))
    weights = F.softmax(scores, dim=-1)
    return weights @ v


# %% wrong attention-mask-off-by-one
def causal_attention(q, k, v):
    T, d = q.shape[-2:]
    scores = q @ k.transpose(-2, -1) / d**0.5
    allowed = torch.tril(torch.ones(T, T), diagonal=-1)
    scores = scores.masked_fill(allowed == 0, -1e9)
    weights = F.softmax(scores, dim=-1)
    return weights @ v


# %% wrong attention-mask-off-by-one
def causal_attention(q, k, v):
    T, d = q.shape[-2:]
    scores = q @ k.transpose(-2, -1) / d**0.5
    allowed = torch.tril(torch.ones(T, T), diagonal=1)
    scores = scores.masked_fill(allowed == 0, float("-inf"))
    weights = F.softmax(scores, dim=-1)
    return weights @ v


# %% wrong attention-masked-with-zero
def causal_attention(q, k, v):
    T, d = q.shape[-2:]
    scores = q @ k.transpose(-2, -1) / d**0.5
    allowed = torch.tril(torch.ones(T, T))
    scores = scores * allowed
    weights = F.softmax(scores, dim=-1)
    return weights @ v


# %% wrong attention-masked-with-zero
def causal_attention(q, k, v):
    T, d = q.shape[-2:]
    scores = q @ k.transpose(-2, -1) / d**0.5
    allowed = torch.tril(torch.ones(T, T))
    scores = scores.masked_fill(allowed == 0, 1e-9)
    weights = F.softmax(scores, dim=-1)
    return weights @ v


# %% wrong attention-masked-after-softmax
def causal_attention(q, k, v):
    T, d = q.shape[-2:]
    scores = q @ k.transpose(-2, -1) / d**0.5
    allowed = torch.tril(torch.ones(T, T))
    weights = F.softmax(scores, dim=-1) * allowed
    return weights @ v


# %% wrong attention-softmax-over-queries
def causal_attention(q, k, v):
    T, d = q.shape[-2:]
    scores = q @ k.transpose(-2, -1) / d**0.5
    allowed = torch.tril(torch.ones(T, T))
    scores = scores.masked_fill(allowed == 0, float("-inf"))
    weights = F.softmax(scores, dim=1)
    return weights @ v


# %% wrong attention-softmax-over-queries
def causal_attention(q, k, v):
    T, d = q.shape[-2:]
    scores = q @ k.transpose(-2, -1) / d**0.5
    allowed = torch.tril(torch.ones(T, T))
    scores = scores.masked_fill(allowed == 0, float("-inf"))
    weights = F.softmax(scores, dim=-2)
    return weights @ v


# %% wrong attention-softmax-missing
def causal_attention(q, k, v):
    T, d = q.shape[-2:]
    scores = q @ k.transpose(-2, -1) / d**0.5
    allowed = torch.tril(torch.ones(T, T))
    weights = scores * allowed
    return weights @ v


# %% wrong attention-scale-missing
def causal_attention(q, k, v):
    T, d = q.shape[-2:]
    scores = q @ k.transpose(-2, -1)
    allowed = torch.tril(torch.ones(T, T))
    scores = scores.masked_fill(allowed == 0, float("-inf"))
    weights = F.softmax(scores, dim=-1)
    return weights @ v


# %% wrong attention-scale-missing
def causal_attention(q, k, v):
    T, d = q.shape[-2:]
    scores = q @ k.transpose(-2, -1)
    allowed = torch.tril(torch.ones(T, T))
    scores = scores.masked_fill(allowed == 0, float("-inf"))
    weights = F.softmax(scores, dim=-1)
    return weights @ v / d**0.5


# %% wrong attention-scale-wrong
def causal_attention(q, k, v):
    T, d = q.shape[-2:]
    scores = q @ k.transpose(-2, -1) / d
    allowed = torch.tril(torch.ones(T, T))
    scores = scores.masked_fill(allowed == 0, float("-inf"))
    weights = F.softmax(scores, dim=-1)
    return weights @ v


# %% wrong attention-scale-wrong
def causal_attention(q, k, v):
    T, d = q.shape[-2:]
    scores = q @ k.transpose(-2, -1) / T**0.5
    allowed = torch.tril(torch.ones(T, T))
    scores = scores.masked_fill(allowed == 0, float("-inf"))
    weights = F.softmax(scores, dim=-1)
    return weights @ v


# %% wrong attention-scale-wrong
def causal_attention(q, k, v):
    T, d = q.shape[-2:]
    scores = q @ k.transpose(-2, -1) * d**0.5
    allowed = torch.tril(torch.ones(T, T))
    scores = scores.masked_fill(allowed == 0, float("-inf"))
    weights = F.softmax(scores, dim=-1)
    return weights @ v


# %% wrong attention-scale-wrong
def causal_attention(q, k, v):
    T, d = q.shape[-2:]
    scores = q @ k.transpose(-2, -1) / v.shape[-1] ** 0.5
    allowed = torch.tril(torch.ones(T, T))
    scores = scores.masked_fill(allowed == 0, float("-inf"))
    weights = F.softmax(scores, dim=-1)
    return weights @ v


# %% wrong queries-and-keys-swapped
def causal_attention(q, k, v):
    T, d = q.shape[-2:]
    scores = k @ q.transpose(-2, -1) / d**0.5
    allowed = torch.tril(torch.ones(T, T))
    scores = scores.masked_fill(allowed == 0, float("-inf"))
    weights = F.softmax(scores, dim=-1)
    return weights @ v


# %% wrong attention-values-unused
def causal_attention(q, k, v):
    T, d = q.shape[-2:]
    scores = q @ k.transpose(-2, -1) / d**0.5
    allowed = torch.tril(torch.ones(T, T))
    scores = scores.masked_fill(allowed == 0, float("-inf"))
    weights = F.softmax(scores, dim=-1)
    return weights


# %% wrong attention-values-unused
def causal_attention(q, k, v):
    T, d = q.shape[-2:]
    scores = q @ k.transpose(-2, -1) / d**0.5
    allowed = torch.tril(torch.ones(T, T))
    scores = scores.masked_fill(allowed == 0, float("-inf"))
    weights = F.softmax(scores, dim=-1)
    return weights @ k


# %% wrong attention-mask-makes-nan
def causal_attention(q, k, v):
    T, d = q.shape[-2:]
    scores = q @ k.transpose(-2, -1) / d**0.5
    allowed = torch.tril(torch.ones(T, T))
    scores = scores + (1 - allowed) * float("-inf")
    weights = F.softmax(scores, dim=-1)
    return weights @ v


# %% wrong attention-mask-makes-nan
def causal_attention(q, k, v):
    T, d = q.shape[-2:]
    scores = q @ k.transpose(-2, -1) / d**0.5
    allowed = torch.tril(torch.ones(T, T))
    scores = scores.masked_fill(allowed == 0, float("inf"))
    weights = F.softmax(scores, dim=-1)
    return weights @ v


# %% wrong attention-zero-score-masked
def causal_attention(q, k, v):
    T, d = q.shape[-2:]
    scores = q @ k.transpose(-2, -1) / d**0.5
    allowed = torch.tril(scores)
    scores = scores.masked_fill(allowed == 0, float("-inf"))
    weights = F.softmax(scores, dim=-1)
    return weights @ v


# %% wrong attention-mask-too-weak
def causal_attention(q, k, v):
    T, d = q.shape[-2:]
    scores = q @ k.transpose(-2, -1) / d**0.5
    allowed = torch.tril(torch.ones(T, T))
    scores = scores.masked_fill(allowed == 0, -1e4)
    weights = F.softmax(scores, dim=-1)
    return weights @ v


# %% wrong attention-mask-too-weak
def causal_attention(q, k, v):
    T, d = q.shape[-2:]
    scores = q @ k.transpose(-2, -1) / d**0.5
    allowed = torch.tril(torch.ones(T, T))
    scores = scores - 1000 * (1 - allowed)
    weights = F.softmax(scores, dim=-1)
    return weights @ v


# %% wrong attention-large-scores-lost
def causal_attention(q, k, v):
    T, d = q.shape[-2:]
    scores = q @ k.transpose(-2, -1) / d**0.5
    allowed = torch.tril(torch.ones(T, T))
    scores = scores.masked_fill(allowed == 0, float("-inf"))
    weights = scores.exp() / scores.exp().sum(-1, keepdim=True)
    return weights @ v


# %% wrong attention-large-scores-lost
def causal_attention(q, k, v):
    T, d = q.shape[-2:]
    scores = q @ k.transpose(-2, -1) / d**0.5
    allowed = torch.tril(torch.ones(T, T))
    weights = F.softmax(scores, dim=-1) * allowed
    weights = weights / weights.sum(-1, keepdim=True)
    return weights @ v


# %% wrong gradient-cut
def causal_attention(q, k, v):
    T, d = q.shape[-2:]
    scores = q @ k.transpose(-2, -1) / d**0.5
    allowed = torch.tril(torch.ones(T, T))
    scores = scores.masked_fill(allowed == 0, float("-inf"))
    weights = F.softmax(scores, dim=-1).detach()
    return weights @ v


# %% wrong input-changed
def causal_attention(q, k, v):
    T, d = q.shape[-2:]
    q.data /= d**0.5
    scores = q @ k.transpose(-2, -1)
    allowed = torch.tril(torch.ones(T, T))
    scores = scores.masked_fill(allowed == 0, float("-inf"))
    weights = F.softmax(scores, dim=-1)
    return weights @ v


# %% wrong shape-mismatch
def causal_attention(q, k, v):
    T, d = q.shape[-2:]
    scores = q @ k.transpose(-2, -1) / d**0.5
    allowed = torch.tril(torch.ones(16, 16))[:T, :T]
    scores = scores.masked_fill(allowed == 0, float("-inf"))
    weights = F.softmax(scores, dim=-1)
    return weights @ v


# %% wrong
def causal_attention(q, k, v):
    T, d = q.shape[-2:]
    scores = q @ k.transpose(-2, -1) / d**0.5
    allowed = torch.tril(torch.ones(T, T))
    scores = scores.clamp(-50, 50).masked_fill(allowed == 0, float("-inf"))
    weights = F.softmax(scores, dim=-1)
    return weights @ v


# %% wrong banned-builtin
def causal_attention(q, k, v):
    return F.scaled_dot_product_attention(q, k, v, is_causal=True)


# %% right
def layer_norm(x, gain, shift, eps):
    mean = x.mean(-1, keepdim=True)
    var = x.var(-1, keepdim=True, unbiased=False)
    xhat = (x - mean) / torch.sqrt(var + eps)
    return gain * xhat + shift


# %% right
def layer_norm(x, gain, shift, eps):
    x = x.double()
    mean = x.mean(-1, keepdim=True)
    var = (x * x).mean(-1, keepdim=True) - mean**2
    xhat = (x - mean) / torch.sqrt(var + eps)
    return gain * xhat + shift


# %% right
def layer_norm(x, gain, shift, eps):
    rows = []
    for row in x.reshape(-1, x.shape[-1]):
        centred = row - row.sum() / len(row)
        rows.append(centred / (centred.dot(centred) / len(row) + eps) ** 0.5)
    return torch.stack(rows).view(x.shape) * gain + shift


# %% right
def layer_norm(x, gain, shift, eps):
    std, mean = torch.std_mean(x, dim=-1, correction=0)
    print(mean)
    return shift + (x - mean[..., None]) * (gain / (std[..., None] ** 2 + eps).sqrt())


# %% wrong layer-norm-statistics-misaligned
def layer_norm(x, gain, shift, eps):
    mean = x.mean(-1)
    var = x.var(-1, unbiased=False)
    xhat = (x - mean) / torch.sqrt(var + eps)
    return gain * xhat + shift


# %% wrong two-dimensions-assumed
def layer_norm(x, gain, shift, eps):
    n, dim = x.shape
    mean = x.mean(-1, keepdim=True)
    var = x.var(-1, keepdim=True, unbiased=False)
    xhat = (x - mean) / torch.sqrt(var + eps)
    return gain * xhat + shift


# %% wrong layer-norm-wrong-dimension
def layer_norm(x, gain, shift, eps):
    mean = x.mean(0, keepdim=True)
    var = x.var(0, keepdim=True, unbiased=False)
    xhat = (x - mean) / torch.sqrt(var + eps)
    return gain * xhat + shift


# %% wrong layer-norm-wrong-dimension
def layer_norm(x, gain, shift, eps):
    mean = x.mean(1, keepdim=True)
    var = x.var(1, keepdim=True, unbiased=False)
    xhat = (x - mean) / torch.sqrt(var + eps)
    return gain * xhat + shift


# %% wrong layer-norm-wrong-dimension
def layer_norm(x, gain, shift, eps):
    mean = x.mean()
    var = x.var(unbiased=False)
    xhat = (x - mean) / torch.sqrt(var + eps)
    return gain * xhat + shift


# %% wrong layer-norm-unbiased-variance
def layer_norm(x, gain, shift, eps):
    mean = x.mean(-1, keepdim=True)
    var = x.var(-1, keepdim=True)
    xhat = (x - mean) / torch.sqrt(var + eps)
    return gain * xhat + shift


# %% wrong layer-norm-eps-outside-root
def layer_norm(x, gain, shift, eps):
    mean = x.mean(-1, keepdim=True)
    var = x.var(-1, keepdim=True, unbiased=False)
    xhat = (x - mean) / (var.sqrt() + eps)
    return gain * xhat + shift


# %% wrong layer-norm-eps-outside-root
def layer_norm(x, gain, shift, eps):
    mean = x.mean(-1, keepdim=True)
    xhat = (x - mean) / (x.std(-1, keepdim=True) + eps)
    return gain * xhat + shift


# %% wrong layer-norm-eps-ignored
def layer_norm(x, gain, shift, eps):
    mean = x.mean(-1, keepdim=True)
    var = x.var(-1, keepdim=True, unbiased=False)
    xhat = (x - mean) / torch.sqrt(var)
    return gain * xhat + shift


# %% wrong layer-norm-eps-ignored
def layer_norm(x, gain, shift, eps):
    mean = x.mean(-1, keepdim=True)
    var = x.var(-1, keepdim=True, unbiased=False)
    xhat = (x - mean) / torch.sqrt(var + 1e-5)
    return gain * xhat + shift


# %% wrong layer-norm-root-missing
def layer_norm(x, gain, shift, eps):
    mean = x.mean(-1, keepdim=True)
    var = x.var(-1, keepdim=True, unbiased=False)
    xhat = (x - mean) / (var + eps)
    return gain * xhat + shift


# %% wrong layer-norm-mean-kept
def layer_norm(x, gain, shift, eps):
    mean = x.mean(-1, keepdim=True)
    var = x.var(-1, keepdim=True, unbiased=False)
    xhat = x / torch.sqrt(var + eps)
    return gain * xhat + shift


# %% wrong layer-norm-gain-shift-misused
def layer_norm(x, gain, shift, eps):
    mean = x.mean(-1, keepdim=True)
    var = x.var(-1, keepdim=True, unbiased=False)
    xhat = (x - mean) / torch.sqrt(var + eps)
    return shift * xhat + gain


# %% wrong layer-norm-gain-shift-misused
def layer_norm(x, gain, shift, eps):
    mean = x.mean(-1, keepdim=True)
    var = x.var(-1, keepdim=True, unbiased=False)
    xhat = (x - mean) / torch.sqrt(var + eps)
    return gain * (xhat + shift)


# %% wrong layer-norm-gain-shift-misused
def layer_norm(x, gain, shift, eps):
    mean = x.mean(-1, keepdim=True)
    var = x.var(-1, keepdim=True, unbiased=False)
    xhat = (x - mean) / torch.sqrt(var + eps)
    return xhat


# %% wrong layer-norm-statistics-detached
def layer_norm(x, gain, shift, eps):
    with torch.no_grad():
        mean = x.mean(-1, keepdim=True)
        var = x.var(-1, keepdim=True, unbiased=False)
    xhat = (x - mean) / torch.sqrt(var + eps)
    return gain * xhat + shift


# %% wrong
def layer_norm(x, gain, shift, eps):
    mean = x.mean(-1, keepdim=True)
    var = x.var(-1, keepdim=True, unbiased=False)
    xhat = (x - mean) / torch.sqrt(var + eps + 1e-6)
    return gain * xhat + shift


# %% wrong banned-builtin
def layer_norm(x, gain, shift, eps):
    return gain * nn.LayerNorm(x.shape[-1], eps=eps)(x) + shift


# %% wrong banned-builtin
def layer_norm(x, gain, shift, eps):
    return F.rms_norm(x - x.mean(-1, keepdim=True), gain.shape, gain, eps) + shift


# %% right
class SelfAttention(nn.Module):
    def __init__(self, dim, heads):
        super().__init__()
        self.heads = heads
        self.qkv = nn.Linear(dim, 3 * dim)
        self.out = nn.Linear(dim, dim)

    def forward(self, x):
        B, T, C = x.shape
        q, k, v = self.qkv(x).split(C, dim=2)
        q, k, v = (t.view(B, T, self.heads, -1).transpose(1, 2) for t in (q, k, v))
        y = causal_attention(q, k, v)
        y = y.transpose(1, 2).reshape(B, T, C)
        return self.out(y)


# %% right
class SelfAttention(nn.Module):
    def __init__(self, dim, heads):
        super().__init__()
        self.heads = heads
        self.qkv = nn.Linear(dim, 3 * dim)
        self.out = nn.Linear(dim, dim)

    def forward(self, x):
        B, T, C = x.shape
        q, k, v = self.qkv(x).split(C, dim=2)
        pieces = zip(*(t.chunk(self.heads, dim=-1) for t in (q, k, v)))
        y = torch.cat([causal_attention(*head) for head in pieces], dim=-1)
        return self.out(y)


# %% right
class SelfAttention(nn.Module):
    def __init__(self, dim, heads):
        super().__init__()
        self.heads = heads
        self.qkv = nn.Linear(dim, 3 * dim)
        self.out = nn.Linear(dim, dim)
        self.register_buffer("future", torch.ones(256, 256, dtype=torch.bool).triu(1))

    def forward(self, x):
        B, T, C = x.shape
        q, k, v = self.qkv(x).split(C, dim=2)
        q, k, v = (t.view(B, T, self.heads, -1).transpose(1, 2) for t in (q, k, v))
        scores = q @ k.mT / q.shape[-1] ** 0.5
        scores = scores.masked_fill(self.future[:T, :T], -math.inf)
        self.weights = scores.softmax(-1)
        y = self.weights @ v
        y = y.transpose(1, 2).reshape(B, T, C)
        return self.out(y)


# %% right
class SelfAttention(nn.Module):
    def __init__(self, dim, heads):
        super().__init__()
        self.heads = heads
        self.qkv = nn.Linear(dim, 3 * dim)
        self.out = nn.Linear(dim, dim)
        self.double()

    def forward(self, x):
        B, T, C = x.shape
        q, k, v = F.linear(x.double(), self.qkv.weight, self.qkv.bias).split(C, dim=2)
        q, k, v = (t.view(B, T, self.heads, -1).transpose(1, 2) for t in (q, k, v))
        y = causal_attention(q, k, v)
        y = y.transpose(1, 2).reshape(B, T, C)
        return self.out(y)


# %% wrong attention-head-count-wrong
class SelfAttention(nn.Module):
    def __init__(self, dim, heads):
        super().__init__()
        self.heads = heads
        self.qkv = nn.Linear(dim, 3 * dim)
        self.out = nn.Linear(dim, dim)

    def forward(self, x):
        B, T, C = x.shape
        q, k, v = self.qkv(x).split(C, dim=2)
        y = causal_attention(q, k, v)
        return self.out(y)


# %% wrong attention-head-count-wrong
class SelfAttention(nn.Module):
    def __init__(self, dim, heads):
        super().__init__()
        self.heads = dim // heads
        self.qkv = nn.Linear(dim, 3 * dim)
        self.out = nn.Linear(dim, dim)

    def forward(self, x):
        B, T, C = x.shape
        q, k, v = self.qkv(x).split(C, dim=2)
        q, k, v = (t.view(B, T, self.heads, -1).transpose(1, 2) for t in (q, k, v))
        y = causal_attention(q, k, v)
        y = y.transpose(1, 2).reshape(B, T, C)
        return self.out(y)


# %% wrong attention-head-count-wrong
class SelfAttention(nn.Module):
    def __init__(self, dim, heads):
        super().__init__()
        self.heads = 2
        self.qkv = nn.Linear(dim, 3 * dim)
        self.out = nn.Linear(dim, dim)

    def forward(self, x):
        B, T, C = x.shape
        q, k, v = self.qkv(x).split(C, dim=2)
        q, k, v = (t.view(B, T, self.heads, -1).transpose(1, 2) for t in (q, k, v))
        y = causal_attention(q, k, v)
        y = y.transpose(1, 2).reshape(B, T, C)
        return self.out(y)


# %% wrong heads-split-without-transpose
class SelfAttention(nn.Module):
    def __init__(self, dim, heads):
        super().__init__()
        self.heads = heads
        self.qkv = nn.Linear(dim, 3 * dim)
        self.out = nn.Linear(dim, dim)

    def forward(self, x):
        B, T, C = x.shape
        q, k, v = self.qkv(x).split(C, dim=2)
        q, k, v = (t.reshape(B, self.heads, T, -1) for t in (q, k, v))
        y = causal_attention(q, k, v)
        y = y.transpose(1, 2).reshape(B, T, C)
        return self.out(y)


# %% wrong heads-split-without-transpose
class SelfAttention(nn.Module):
    def __init__(self, dim, heads):
        super().__init__()
        self.heads = heads
        self.qkv = nn.Linear(dim, 3 * dim)
        self.out = nn.Linear(dim, dim)

    def forward(self, x):
        B, T, C = x.shape
        q, k, v = self.qkv(x).split(C, dim=2)
        q, k, v = (t.reshape(B, self.heads, T, -1) for t in (q, k, v))
        y = causal_attention(q, k, v)
        y = y.reshape(B, T, C)
        return self.out(y)


# %% wrong heads-split-without-transpose
class SelfAttention(nn.Module):
    def __init__(self, dim, heads):
        super().__init__()
        self.heads = heads
        self.qkv = nn.Linear(dim, 3 * dim)
        self.out = nn.Linear(dim, dim)

    def forward(self, x):
        B, T, C = x.shape
        q, k, v = self.qkv(x).split(C, dim=2)
        q, k, v = (t.view(B, T, self.heads, -1) for t in (q, k, v))
        y = causal_attention(q, k, v)
        y = y.reshape(B, T, C)
        return self.out(y)


# %% wrong heads-joined-without-transpose
class SelfAttention(nn.Module):
    def __init__(self, dim, heads):
        super().__init__()
        self.heads = heads
        self.qkv = nn.Linear(dim, 3 * dim)
        self.out = nn.Linear(dim, dim)

    def forward(self, x):
        B, T, C = x.shape
        q, k, v = self.qkv(x).split(C, dim=2)
        q, k, v = (t.view(B, T, self.heads, -1).transpose(1, 2) for t in (q, k, v))
        y = causal_attention(q, k, v)
        y = y.reshape(B, T, C)
        return self.out(y)


# %% wrong qkv-layout-differs
class SelfAttention(nn.Module):
    def __init__(self, dim, heads):
        super().__init__()
        self.heads = heads
        self.qkv = nn.Linear(dim, 3 * dim)
        self.out = nn.Linear(dim, dim)

    def forward(self, x):
        B, T, C = x.shape
        k, q, v = self.qkv(x).split(C, dim=2)
        q, k, v = (t.view(B, T, self.heads, -1).transpose(1, 2) for t in (q, k, v))
        y = causal_attention(q, k, v)
        y = y.transpose(1, 2).reshape(B, T, C)
        return self.out(y)


# %% wrong qkv-layout-differs
class SelfAttention(nn.Module):
    def __init__(self, dim, heads):
        super().__init__()
        self.heads = heads
        self.qkv = nn.Linear(dim, 3 * dim)
        self.out = nn.Linear(dim, dim)

    def forward(self, x):
        B, T, C = x.shape
        q, k, v = self.qkv(x).view(B, T, self.heads, -1).transpose(1, 2).chunk(3, dim=-1)
        y = causal_attention(q, k, v)
        y = y.transpose(1, 2).reshape(B, T, C)
        return self.out(y)


# %% wrong qkv-layout-differs
class SelfAttention(nn.Module):
    def __init__(self, dim, heads):
        super().__init__()
        self.heads = heads
        self.qkv = nn.Linear(dim, 3 * dim)
        self.out = nn.Linear(dim, dim)

    def forward(self, x):
        B, T, C = x.shape
        q, k, v = self.qkv(x).view(B, T, C, 3).unbind(-1)
        q, k, v = (t.view(B, T, self.heads, -1).transpose(1, 2) for t in (q, k, v))
        y = causal_attention(q, k, v)
        y = y.transpose(1, 2).reshape(B, T, C)
        return self.out(y)


# %% wrong qkv-layout-differs
class SelfAttention(nn.Module):
    def __init__(self, dim, heads):
        super().__init__()
        self.heads = heads
        self.qkv = nn.Linear(dim, 3 * dim)
        self.out = nn.Linear(dim, dim)

    def forward(self, x):
        B, T, C = x.shape
        q, k, v = self.qkv(x).split(C, dim=2)
        q, k, v = (t.view(B, T, -1, self.heads).permute(0, 3, 1, 2) for t in (q, k, v))
        y = causal_attention(q, k, v)
        y = y.permute(0, 2, 3, 1).reshape(B, T, C)
        return self.out(y)


# %% wrong attention-scaled-by-model-width
class SelfAttention(nn.Module):
    def __init__(self, dim, heads):
        super().__init__()
        self.heads = heads
        self.qkv = nn.Linear(dim, 3 * dim)
        self.out = nn.Linear(dim, dim)

    def forward(self, x):
        B, T, C = x.shape
        q, k, v = self.qkv(x).split(C, dim=2)
        q, k, v = (t.view(B, T, self.heads, -1).transpose(1, 2) for t in (q, k, v))
        scores = q @ k.mT / C**0.5
        scores = scores.masked_fill(torch.ones(T, T).triu(1) == 1, -math.inf)
        y = scores.softmax(-1) @ v
        y = y.transpose(1, 2).reshape(B, T, C)
        return self.out(y)


# %% wrong attention-scaled-twice
class SelfAttention(nn.Module):
    def __init__(self, dim, heads):
        super().__init__()
        self.heads = heads
        self.qkv = nn.Linear(dim, 3 * dim)
        self.out = nn.Linear(dim, dim)

    def forward(self, x):
        B, T, C = x.shape
        q, k, v = self.qkv(x).split(C, dim=2)
        q, k, v = (t.view(B, T, self.heads, -1).transpose(1, 2) for t in (q, k, v))
        y = causal_attention(q / q.shape[-1] ** 0.5, k, v)
        y = y.transpose(1, 2).reshape(B, T, C)
        return self.out(y)


# %% wrong attention-scale-missing
class SelfAttention(nn.Module):
    def __init__(self, dim, heads):
        super().__init__()
        self.heads = heads
        self.qkv = nn.Linear(dim, 3 * dim)
        self.out = nn.Linear(dim, dim)

    def forward(self, x):
        B, T, C = x.shape
        q, k, v = self.qkv(x).split(C, dim=2)
        q, k, v = (t.view(B, T, self.heads, -1).transpose(1, 2) for t in (q, k, v))
        scores = q @ k.mT
        scores = scores.masked_fill(torch.ones(T, T).triu(1) == 1, -math.inf)
        y = scores.softmax(-1) @ v
        y = y.transpose(1, 2).reshape(B, T, C)
        return self.out(y)


# %% wrong attention-mask-missing
class SelfAttention(nn.Module):
    def __init__(self, dim, heads):
        super().__init__()
        self.heads = heads
        self.qkv = nn.Linear(dim, 3 * dim)
        self.out = nn.Linear(dim, dim)

    def forward(self, x):
        B, T, C = x.shape
        q, k, v = self.qkv(x).split(C, dim=2)
        q, k, v = (t.view(B, T, self.heads, -1).transpose(1, 2) for t in (q, k, v))
        y = (q @ k.mT / q.shape[-1] ** 0.5).softmax(-1) @ v
        y = y.transpose(1, 2).reshape(B, T, C)
        return self.out(y)


# %% wrong attention-out-layer-skipped
class SelfAttention(nn.Module):
    def __init__(self, dim, heads):
        super().__init__()
        self.heads = heads
        self.qkv = nn.Linear(dim, 3 * dim)
        self.out = nn.Linear(dim, dim)

    def forward(self, x):
        B, T, C = x.shape
        q, k, v = self.qkv(x).split(C, dim=2)
        q, k, v = (t.view(B, T, self.heads, -1).transpose(1, 2) for t in (q, k, v))
        y = causal_attention(q, k, v)
        y = y.transpose(1, 2).reshape(B, T, C)
        return y


# %% wrong attention-adds-its-input
class SelfAttention(nn.Module):
    def __init__(self, dim, heads):
        super().__init__()
        self.heads = heads
        self.qkv = nn.Linear(dim, 3 * dim)
        self.out = nn.Linear(dim, dim)

    def forward(self, x):
        B, T, C = x.shape
        q, k, v = self.qkv(x).split(C, dim=2)
        q, k, v = (t.view(B, T, self.heads, -1).transpose(1, 2) for t in (q, k, v))
        y = causal_attention(q, k, v)
        y = y.transpose(1, 2).reshape(B, T, C)
        return x + self.out(y)


# %% wrong attention-model-not-repeatable
class SelfAttention(nn.Module):
    def __init__(self, dim, heads):
        super().__init__()
        self.heads = heads
        self.qkv = nn.Linear(dim, 3 * dim)
        self.out = nn.Linear(dim, dim)

    def forward(self, x):
        B, T, C = x.shape
        q, k, v = self.qkv(x).split(C, dim=2)
        q, k, v = (t.view(B, T, self.heads, -1).transpose(1, 2) for t in (q, k, v))
        y = causal_attention(q, k, v)
        y = y.transpose(1, 2).reshape(B, T, C)
        return F.dropout(self.out(y), 0.5, self.training)


# %% wrong attention-model-not-repeatable
class SelfAttention(nn.Module):
    def __init__(self, dim, heads):
        super().__init__()
        self.heads = heads
        self.qkv = nn.Linear(dim, 3 * dim)
        self.out = nn.Linear(dim, dim)

    def forward(self, x):
        B, T, C = x.shape
        q, k, v = self.qkv(x).split(C, dim=2)
        q, k, v = (t.view(B, T, self.heads, -1).transpose(1, 2) for t in (q, k, v))
        y = causal_attention(q, k, v)
        y = y.transpose(1, 2).reshape(B, T, C)
        return nn.Linear(C, C)(y)


# %% wrong attention-layer-without-bias
class SelfAttention(nn.Module):
    def __init__(self, dim, heads):
        super().__init__()
        self.heads = heads
        self.qkv = nn.Linear(dim, 3 * dim, bias=False)
        self.out = nn.Linear(dim, dim)

    def forward(self, x):
        B, T, C = x.shape
        q, k, v = self.qkv(x).split(C, dim=2)
        q, k, v = (t.view(B, T, self.heads, -1).transpose(1, 2) for t in (q, k, v))
        y = causal_attention(q, k, v)
        y = y.transpose(1, 2).reshape(B, T, C)
        return self.out(y)


# %% wrong transformer-parameter-unreached
class SelfAttention(nn.Module):
    def __init__(self, dim, heads):
        super().__init__()
        self.heads = heads
        self.qkv = nn.Linear(dim, 3 * dim)
        self.out = nn.Linear(dim, dim)
        self.key = nn.Linear(dim, dim)

    def forward(self, x):
        B, T, C = x.shape
        q, k, v = self.qkv(x).split(C, dim=2)
        q, k, v = (t.view(B, T, self.heads, -1).transpose(1, 2) for t in (q, k, v))
        y = causal_attention(q, k, v)
        y = y.transpose(1, 2).reshape(B, T, C)
        return self.out(y)


# %% wrong view-not-contiguous
class SelfAttention(nn.Module):
    def __init__(self, dim, heads):
        super().__init__()
        self.heads = heads
        self.qkv = nn.Linear(dim, 3 * dim)
        self.out = nn.Linear(dim, dim)

    def forward(self, x):
        B, T, C = x.shape
        q, k, v = self.qkv(x).split(C, dim=2)
        q, k, v = (t.view(B, T, self.heads, -1).transpose(1, 2) for t in (q, k, v))
        y = causal_attention(q, k, v)
        y = y.transpose(1, 2).view(B, T, C)
        return self.out(y)


# %% wrong size-one-dimension-lost
class SelfAttention(nn.Module):
    def __init__(self, dim, heads):
        super().__init__()
        self.heads = heads
        self.qkv = nn.Linear(dim, 3 * dim)
        self.out = nn.Linear(dim, dim)

    def forward(self, x):
        B, T, C = x.shape
        q, k, v = self.qkv(x).split(C, dim=2)
        q, k, v = (t.view(B, T, self.heads, -1).transpose(1, 2) for t in (q, k, v))
        y = causal_attention(q, k, v)
        y = y.transpose(1, 2).reshape(B, T, C)
        return self.out(y).squeeze()


# %% wrong attribute-missing
class SelfAttention(nn.Module):
    def __init__(self, dim, heads):
        super().__init__()
        self.heads = heads
        self.qkv = nn.Linear(dim, 3 * dim)
        self.proj = nn.Linear(dim, dim)

    def forward(self, x):
        B, T, C = x.shape
        q, k, v = self.qkv(x).split(C, dim=2)
        q, k, v = (t.view(B, T, self.heads, -1).transpose(1, 2) for t in (q, k, v))
        y = causal_attention(q, k, v)
        y = y.transpose(1, 2).reshape(B, T, C)
        return self.proj(y)


# %% wrong module-not-initialised
class SelfAttention(nn.Module):
    def __init__(self, dim, heads):
        self.heads = heads
        self.qkv = nn.Linear(dim, 3 * dim)
        self.out = nn.Linear(dim, dim)

    def forward(self, x):
        B, T, C = x.shape
        q, k, v = self.qkv(x).split(C, dim=2)
        q, k, v = (t.view(B, T, self.heads, -1).transpose(1, 2) for t in (q, k, v))
        y = causal_attention(q, k, v)
        y = y.transpose(1, 2).reshape(B, T, C)
        return self.out(y)


# %% wrong banned-builtin
class SelfAttention(nn.Module):
    def __init__(self, dim, heads):
        super().__init__()
        self.heads = heads
        self.qkv = nn.Linear(dim, 3 * dim)
        self.out = nn.Linear(dim, dim)

    def forward(self, x):
        B, T, C = x.shape
        q, k, v = self.qkv(x).split(C, dim=2)
        q, k, v = (t.view(B, T, self.heads, -1).transpose(1, 2) for t in (q, k, v))
        y = F.scaled_dot_product_attention(q, k, v, is_causal=True)
        y = y.transpose(1, 2).reshape(B, T, C)
        return self.out(y)


# %% wrong banned-builtin
class SelfAttention(nn.Module):
    def __init__(self, dim, heads):
        super().__init__()
        self.inner = nn.MultiheadAttention(dim, heads, batch_first=True)
        self.qkv, self.out = nn.Linear(dim, 3 * dim), self.inner.out_proj
        self.inner.in_proj_weight, self.inner.in_proj_bias = self.qkv.weight, self.qkv.bias

    def forward(self, x):
        future = torch.ones(x.shape[1], x.shape[1]).triu(1) == 1
        return self.inner(x, x, x, attn_mask=future)[0]


# %% right
class Block(nn.Module):
    def __init__(self, dim, heads):
        super().__init__()
        self.attention = SelfAttention(dim, heads)
        self.norm1 = nn.LayerNorm(dim)
        self.norm2 = nn.LayerNorm(dim)
        self.mlp = nn.Sequential(nn.Linear(dim, 4 * dim), nn.GELU(), nn.Linear(4 * dim, dim))

    def forward(self, x):
        x = x + self.attention(self.norm1(x))
        x = x + self.mlp(self.norm2(x))
        return x


# %% right
class Block(nn.Module):
    def __init__(self, dim, heads):
        super().__init__()
        self.attention = SelfAttention(dim, heads)
        self.norm1 = nn.LayerNorm(dim)
        self.norm2 = nn.LayerNorm(dim)
        self.up, self.down = nn.Linear(dim, 4 * dim), nn.Linear(2 * dim, dim)

    def mlp(self, x):
        a, b = self.up(x).chunk(2, dim=-1)
        return self.down(F.silu(a) * b)

    def forward(self, x):
        x = x + self.attention(self.norm1(x))
        x = x + self.mlp(self.norm2(x))
        return x


# %% right
class Block(nn.Module):
    def __init__(self, dim, heads):
        super().__init__()
        self.attention = SelfAttention(dim, heads)
        self.norm1 = nn.LayerNorm(dim, eps=1e-3, bias=False)
        self.norm2 = nn.LayerNorm(dim, elementwise_affine=False)
        self.mlp = torch.tanh

    def forward(self, x):
        x = x + self.attention(self.norm1(x))
        x = x + self.mlp(self.norm2(x))
        return x


# %% right
class Block(nn.Module):
    def __init__(self, dim, heads):
        super().__init__()
        self.attention = SelfAttention(dim, heads)
        self.norm1 = nn.LayerNorm(dim)
        self.norm2 = nn.LayerNorm(dim)
        self.convs = nn.Sequential(nn.Conv1d(dim, 7, 1), nn.PReLU(), nn.Conv1d(7, dim, 1))
        self.mlp = lambda x: self.convs(x.mT).mT

    def forward(self, x):
        x = x + self.attention(self.norm1(x))
        x = x + self.mlp(self.norm2(x))
        self.last = x
        return x


# %% right
class Block(nn.Module):
    def __init__(self, dim, heads):
        super().__init__()
        self.attention = SelfAttention(dim, heads)
        self.norm1 = nn.LayerNorm(dim)
        self.norm2 = nn.LayerNorm(dim)
        self.mlp = nn.Sequential(nn.Linear(dim, 4 * dim), nn.GELU(), nn.Linear(4 * dim, dim))
        self.double()

    def forward(self, x):
        x = x.double()
        x = x + self.attention(self.norm1(x))
        x = x + self.mlp(self.norm2(x))
        return x


# %% right
class Block(nn.Module):
    def __init__(self, dim, heads):
        super().__init__()
        self.attention = SelfAttention(dim, heads)
        self.norm1 = nn.LayerNorm(dim)
        self.norm2 = nn.LayerNorm(dim)
        self.mlp = nn.Sequential(nn.ReLU(inplace=True), nn.LazyLinear(dim), nn.Dropout(0.0))

    def forward(self, x):
        x = x + self.attention(self.norm1(x))
        x = x + self.mlp(self.norm2(x))
        return x


# %% right
class Block(nn.Module):
    def __init__(self, dim, heads):
        super().__init__()
        self.attention = SelfAttention(dim, heads)
        self.norm1 = nn.LayerNorm(dim)
        self.norm2 = nn.LayerNorm(dim)
        self.mlp = nn.Sequential(nn.Linear(dim, 4 * dim), nn.GELU(), nn.Linear(4 * dim, dim))
        nn.init.zeros_(self.mlp[2].weight)

    def forward(self, x):
        for norm, branch in [(self.norm1, self.attention), (self.norm2, self.mlp)]:
            x = torch.stack([row + branch(norm(row[None]))[0] for row in x])
        print(x.shape)
        return x


# %% wrong block-residual-missing
class Block(nn.Module):
    def __init__(self, dim, heads):
        super().__init__()
        self.attention = SelfAttention(dim, heads)
        self.norm1 = nn.LayerNorm(dim)
        self.norm2 = nn.LayerNorm(dim)
        self.mlp = nn.Sequential(nn.Linear(dim, 4 * dim), nn.GELU(), nn.Linear(4 * dim, dim))

    def forward(self, x):
        x = self.attention(self.norm1(x))
        x = self.mlp(self.norm2(x))
        return x


# %% wrong block-residual-missing
class Block(nn.Module):
    def __init__(self, dim, heads):
        super().__init__()
        self.attention = SelfAttention(dim, heads)
        self.norm1 = nn.LayerNorm(dim)
        self.norm2 = nn.LayerNorm(dim)
        self.mlp = nn.Sequential(nn.Linear(dim, 4 * dim), nn.GELU(), nn.Linear(4 * dim, dim))

    def forward(self, x):
        x = x + self.attention(self.norm1(x))
        x = self.mlp(self.norm2(x))
        return x


# %% wrong block-norm-overwrites-stream
class Block(nn.Module):
    def __init__(self, dim, heads):
        super().__init__()
        self.attention = SelfAttention(dim, heads)
        self.norm1 = nn.LayerNorm(dim)
        self.norm2 = nn.LayerNorm(dim)
        self.mlp = nn.Sequential(nn.Linear(dim, 4 * dim), nn.GELU(), nn.Linear(4 * dim, dim))

    def forward(self, x):
        x = self.norm1(x)
        x = x + self.attention(x)
        x = self.norm2(x)
        x = x + self.mlp(x)
        return x


# %% wrong block-norm-comes-late
class Block(nn.Module):
    def __init__(self, dim, heads):
        super().__init__()
        self.attention = SelfAttention(dim, heads)
        self.norm1 = nn.LayerNorm(dim)
        self.norm2 = nn.LayerNorm(dim)
        self.mlp = nn.Sequential(nn.Linear(dim, 4 * dim), nn.GELU(), nn.Linear(4 * dim, dim))

    def forward(self, x):
        x = self.norm1(x + self.attention(x))
        x = self.norm2(x + self.mlp(x))
        return x


# %% wrong block-norm-comes-late
class Block(nn.Module):
    def __init__(self, dim, heads):
        super().__init__()
        self.attention = SelfAttention(dim, heads)
        self.norm1 = nn.LayerNorm(dim)
        self.norm2 = nn.LayerNorm(dim)
        self.mlp = nn.Sequential(nn.Linear(dim, 4 * dim), nn.GELU(), nn.Linear(4 * dim, dim))

    def forward(self, x):
        x = x + self.norm1(self.attention(x))
        x = x + self.norm2(self.mlp(x))
        return x


# %% wrong block-norm-skipped
class Block(nn.Module):
    def __init__(self, dim, heads):
        super().__init__()
        self.attention = SelfAttention(dim, heads)
        self.norm1 = nn.LayerNorm(dim)
        self.norm2 = nn.LayerNorm(dim)
        self.mlp = nn.Sequential(nn.Linear(dim, 4 * dim), nn.GELU(), nn.Linear(4 * dim, dim))

    def forward(self, x):
        x = x + self.attention(self.norm1(x))
        x = x + self.mlp(x)
        return x


# %% wrong block-branch-skipped
class Block(nn.Module):
    def __init__(self, dim, heads):
        super().__init__()
        self.attention = SelfAttention(dim, heads)
        self.norm1 = nn.LayerNorm(dim)
        self.norm2 = nn.LayerNorm(dim)
        self.mlp = nn.Sequential(nn.Linear(dim, 4 * dim), nn.GELU(), nn.Linear(4 * dim, dim))

    def forward(self, x):
        x = x + self.attention(self.norm1(x))
        return x


# %% wrong block-norms-mixed-up
class Block(nn.Module):
    def __init__(self, dim, heads):
        super().__init__()
        self.attention = SelfAttention(dim, heads)
        self.norm1 = nn.LayerNorm(dim)
        self.norm2 = nn.LayerNorm(dim)
        self.mlp = nn.Sequential(nn.Linear(dim, 4 * dim), nn.GELU(), nn.Linear(4 * dim, dim))

    def forward(self, x):
        x = x + self.attention(self.norm1(x))
        x = x + self.mlp(self.norm1(x))
        return x


# %% wrong block-second-half-stale
class Block(nn.Module):
    def __init__(self, dim, heads):
        super().__init__()
        self.attention = SelfAttention(dim, heads)
        self.norm1 = nn.LayerNorm(dim)
        self.norm2 = nn.LayerNorm(dim)
        self.mlp = nn.Sequential(nn.Linear(dim, 4 * dim), nn.GELU(), nn.Linear(4 * dim, dim))

    def forward(self, x):
        x = x + self.attention(self.norm1(x)) + self.mlp(self.norm2(x))
        return x


# %% wrong block-second-half-stale
class Block(nn.Module):
    def __init__(self, dim, heads):
        super().__init__()
        self.attention = SelfAttention(dim, heads)
        self.norm1 = nn.LayerNorm(dim)
        self.norm2 = nn.LayerNorm(dim)
        self.mlp = nn.Sequential(nn.Linear(dim, 4 * dim), nn.GELU(), nn.Linear(4 * dim, dim))

    def forward(self, x):
        h = x + self.attention(self.norm1(x))
        x = x + self.mlp(self.norm2(h))
        return x


# %% wrong block-mlp-first
class Block(nn.Module):
    def __init__(self, dim, heads):
        super().__init__()
        self.attention = SelfAttention(dim, heads)
        self.norm1 = nn.LayerNorm(dim)
        self.norm2 = nn.LayerNorm(dim)
        self.mlp = nn.Sequential(nn.Linear(dim, 4 * dim), nn.GELU(), nn.Linear(4 * dim, dim))

    def forward(self, x):
        x = x + self.mlp(self.norm2(x))
        x = x + self.attention(self.norm1(x))
        return x


# %% wrong block-norm-shared
class Block(nn.Module):
    def __init__(self, dim, heads):
        super().__init__()
        self.attention = SelfAttention(dim, heads)
        self.norm1 = nn.LayerNorm(dim)
        self.norm2 = self.norm1
        self.mlp = nn.Sequential(nn.Linear(dim, 4 * dim), nn.GELU(), nn.Linear(4 * dim, dim))

    def forward(self, x):
        x = x + self.attention(self.norm1(x))
        x = x + self.mlp(self.norm2(x))
        return x


# %% wrong block-layers-unregistered
class Block(nn.Module):
    def __init__(self, dim, heads):
        super().__init__()
        self.attention = SelfAttention(dim, heads)
        self.norm1 = nn.LayerNorm(dim)
        self.norm2 = nn.LayerNorm(dim)
        up, down = nn.Linear(dim, 4 * dim), nn.Linear(4 * dim, dim)
        self.mlp = lambda x: down(up(x).relu())

    def forward(self, x):
        x = x + self.attention(self.norm1(x))
        x = x + self.mlp(self.norm2(x))
        return x


# %% wrong block-mlp-linear
class Block(nn.Module):
    def __init__(self, dim, heads):
        super().__init__()
        self.attention = SelfAttention(dim, heads)
        self.norm1 = nn.LayerNorm(dim)
        self.norm2 = nn.LayerNorm(dim)
        self.mlp = nn.Sequential(nn.Linear(dim, 4 * dim), nn.Linear(4 * dim, dim))

    def forward(self, x):
        x = x + self.attention(self.norm1(x))
        x = x + self.mlp(self.norm2(x))
        return x


# %% wrong block-mlp-mixes-positions
class Block(nn.Module):
    def __init__(self, dim, heads):
        super().__init__()
        self.attention = SelfAttention(dim, heads)
        self.norm1 = nn.LayerNorm(dim)
        self.norm2 = nn.LayerNorm(dim)
        self.mlp = nn.Sequential(
            nn.Linear(dim, 4 * dim), nn.Softmax(dim=1), nn.Linear(4 * dim, dim)
        )

    def forward(self, x):
        x = x + self.attention(self.norm1(x))
        x = x + self.mlp(self.norm2(x))
        return x


# %% wrong block-mlp-mixes-positions
class Block(nn.Module):
    def __init__(self, dim, heads):
        super().__init__()
        self.attention = SelfAttention(dim, heads)
        self.norm1 = nn.LayerNorm(dim)
        self.norm2 = nn.LayerNorm(dim)
        self.net = nn.Sequential(nn.Linear(dim, dim), nn.BatchNorm1d(dim), nn.Tanh())
        self.mlp = lambda x: self.net(x.flatten(0, 1)).view_as(x)

    def forward(self, x):
        x = x + self.attention(self.norm1(x))
        x = x + self.mlp(self.norm2(x))
        return x


# %% wrong attention-model-not-repeatable
class Block(nn.Module):
    def __init__(self, dim, heads):
        super().__init__()
        self.attention = SelfAttention(dim, heads)
        self.norm1 = nn.LayerNorm(dim)
        self.norm2 = nn.LayerNorm(dim)
        self.mlp = nn.Sequential(
            nn.Linear(dim, 4 * dim), nn.GELU(), nn.Dropout(0.2), nn.Linear(4 * dim, dim)
        )

    def forward(self, x):
        x = x + self.attention(self.norm1(x))
        x = x + self.mlp(self.norm2(x))
        return x


# %% wrong heads-not-passed-on
class Block(nn.Module):
    def __init__(self, dim, heads):
        super().__init__()
        self.attention = SelfAttention(dim, 1)
        self.norm1 = nn.LayerNorm(dim)
        self.norm2 = nn.LayerNorm(dim)
        self.mlp = nn.Sequential(nn.Linear(dim, 4 * dim), nn.GELU(), nn.Linear(4 * dim, dim))

    def forward(self, x):
        x = x + self.attention(self.norm1(x))
        x = x + self.mlp(self.norm2(x))
        return x


# %% wrong heads-not-passed-on
class Block(nn.Module):
    def __init__(self, dim, heads):
        super().__init__()
        self.attention = SelfAttention(dim, dim // heads)
        self.norm1 = nn.LayerNorm(dim)
        self.norm2 = nn.LayerNorm(dim)
        self.mlp = nn.Sequential(nn.Linear(dim, 4 * dim), nn.GELU(), nn.Linear(4 * dim, dim))

    def forward(self, x):
        x = x + self.attention(self.norm1(x))
        x = x + self.mlp(self.norm2(x))
        return x


# %% wrong transformer-part-wrong-kind
class Block(nn.Module):
    def __init__(self, dim, heads):
        super().__init__()
        self.attention = SelfAttention(dim, heads)
        self.norm1 = nn.BatchNorm1d(dim)
        self.norm2 = nn.LayerNorm(dim)
        self.mlp = nn.Sequential(nn.Linear(dim, 4 * dim), nn.GELU(), nn.Linear(4 * dim, dim))

    def forward(self, x):
        x = x + self.attention(self.norm1(x))
        x = x + self.mlp(self.norm2(x))
        return x


# %% wrong attribute-missing
class Block(nn.Module):
    def __init__(self, dim, heads):
        super().__init__()
        self.attention = SelfAttention(dim, heads)
        self.ln1 = nn.LayerNorm(dim)
        self.norm2 = nn.LayerNorm(dim)
        self.mlp = nn.Sequential(nn.Linear(dim, 4 * dim), nn.GELU(), nn.Linear(4 * dim, dim))

    def forward(self, x):
        x = x + self.attention(self.ln1(x))
        x = x + self.mlp(self.norm2(x))
        return x


# %% wrong input-changed
class Block(nn.Module):
    def __init__(self, dim, heads):
        super().__init__()
        self.attention = SelfAttention(dim, heads)
        self.norm1 = nn.LayerNorm(dim)
        self.norm2 = nn.LayerNorm(dim)
        self.mlp = nn.Sequential(nn.Linear(dim, 4 * dim), nn.GELU(), nn.Linear(4 * dim, dim))

    def forward(self, x):
        x += self.attention(self.norm1(x))
        x += self.mlp(self.norm2(x))
        return x


# %% wrong gradient-differs
class Block(nn.Module):
    def __init__(self, dim, heads):
        super().__init__()
        self.attention = SelfAttention(dim, heads)
        self.norm1 = nn.LayerNorm(dim)
        self.norm2 = nn.LayerNorm(dim)
        self.mlp = nn.Sequential(nn.Linear(dim, 4 * dim), nn.GELU(), nn.Linear(4 * dim, dim))

    def forward(self, x):
        x = x + self.attention(self.norm1(x))
        x = x.detach() + self.mlp(self.norm2(x))
        return x


# %% wrong transformer-parameter-unreached
class Block(nn.Module):
    def __init__(self, dim, heads):
        super().__init__()
        self.attention = SelfAttention(dim, heads)
        self.norm1 = nn.LayerNorm(dim)
        self.norm2 = nn.LayerNorm(dim)
        self.mlp = nn.Sequential(nn.Linear(dim, 4 * dim), nn.GELU(), nn.Linear(4 * dim, dim))

    def forward(self, x):
        x = x + self.attention(self.norm1(x))
        x = x + self.mlp(self.norm2(x).detach())
        return x


# %% wrong banned-builtin
class Block(nn.Module):
    def __init__(self, dim, heads):
        super().__init__()
        self.attention = SelfAttention(dim, heads)
        self.norm1 = nn.LayerNorm(dim)
        self.norm2 = nn.LayerNorm(dim)
        self.mlp = nn.Sequential(nn.Linear(dim, 4 * dim), nn.GELU(), nn.Linear(4 * dim, dim))
        self.layer = nn.TransformerEncoderLayer(dim, heads, batch_first=True, norm_first=True)

    def forward(self, x):
        x = self.layer(x)
        return x


# %% right
class Transformer(nn.Module):
    def __init__(self, vocab_size, max_length, dim, heads, layers):
        super().__init__()
        self.tokens = nn.Embedding(vocab_size, dim)
        self.positions = nn.Embedding(max_length, dim)
        self.blocks = nn.ModuleList([Block(dim, heads) for _ in range(layers)])
        self.norm = nn.LayerNorm(dim)
        self.head = nn.Linear(dim, vocab_size)

    def forward(self, ids):
        B, T = ids.shape
        x = self.tokens(ids) + self.positions(torch.arange(T))
        for block in self.blocks:
            x = block(x)
        return self.head(self.norm(x))


# %% right
class Transformer(nn.Module):
    def __init__(self, vocab_size, max_length, dim, heads, layers):
        super().__init__()
        self.tokens = nn.Embedding(vocab_size, dim)
        self.positions = nn.Embedding(max_length, dim)
        self.blocks = nn.ModuleList([Block(dim, heads) for _ in range(layers)])
        self.norm = nn.LayerNorm(dim)
        self.head = nn.Linear(dim, vocab_size, bias=False)
        self.head.weight = self.tokens.weight
        nn.init.normal_(self.tokens.weight, std=0.02)

    def forward(self, ids):
        B, T = ids.shape
        x = self.tokens(ids) + self.positions(torch.arange(T))
        for block in self.blocks:
            x = block(x)
        return self.head(self.norm(x))


# %% right
class Transformer(nn.Module):
    def __init__(self, vocab_size, max_length, dim, heads, layers):
        super().__init__()
        self.tokens = nn.Embedding(vocab_size, dim)
        self.positions = nn.Embedding(max_length, dim)
        self.blocks = nn.Sequential()
        for i in range(layers):
            self.blocks.add_module(f"layer_{i}", Block(dim, heads))
        self.norm = nn.LayerNorm(dim)
        self.head = nn.Linear(dim, vocab_size)
        nn.init.zeros_(self.head.weight)
        nn.init.zeros_(self.positions.weight)

    def forward(self, ids):
        B, T = ids.shape
        x = self.tokens(ids) + self.positions(torch.arange(T))
        x = self.blocks(x)
        return self.head(self.norm(x))


# %% right
class Transformer(nn.Module):
    def __init__(self, vocab_size, max_length, dim, heads, layers):
        super().__init__()
        self.tokens = nn.Embedding(vocab_size, dim)
        self.positions = nn.Embedding(max_length, dim)
        self.blocks = nn.ModuleList([Block(dim, heads) for _ in range(layers)])
        self.norm = nn.LayerNorm(dim)
        self.head = nn.Linear(dim, vocab_size)
        self.register_buffer("places", torch.arange(max_length))
        self.double()

    def forward(self, ids):
        B, T = ids.shape
        x = self.tokens(ids) + self.positions(self.places[:T].expand(B, T))
        for block in self.blocks:
            x = block(x)
        self.logits = self.head(self.norm(x))
        print(self.logits.shape)
        return self.logits


# %% right
import copy


class Transformer(nn.Module):
    def __init__(self, vocab_size, max_length, dim, heads, layers):
        super().__init__()
        self.tokens = nn.Embedding(vocab_size, dim)
        self.positions = nn.Embedding(max_length, dim)
        first = Block(dim, heads)
        self.blocks = nn.ModuleList(copy.deepcopy(first) for _ in range(layers))
        self.norm = nn.LayerNorm(dim)
        self.head = nn.Linear(dim, vocab_size)

    def forward(self, ids):
        B, T = ids.shape
        x = torch.stack(
            [self.tokens.weight[ids[:, t]] + self.positions.weight[t] for t in range(T)], 1
        )
        for block in self.blocks:
            x = block(x)
        return self.head(self.norm(x))


# %% wrong transformer-full-length-assumed
class Transformer(nn.Module):
    def __init__(self, vocab_size, max_length, dim, heads, layers):
        super().__init__()
        self.tokens = nn.Embedding(vocab_size, dim)
        self.positions = nn.Embedding(max_length, dim)
        self.blocks = nn.ModuleList([Block(dim, heads) for _ in range(layers)])
        self.norm = nn.LayerNorm(dim)
        self.head = nn.Linear(dim, vocab_size)

    def forward(self, ids):
        B, T = ids.shape
        x = self.tokens(ids) + self.positions.weight
        for block in self.blocks:
            x = block(x)
        return self.head(self.norm(x))


# %% wrong transformer-positions-missing
class Transformer(nn.Module):
    def __init__(self, vocab_size, max_length, dim, heads, layers):
        super().__init__()
        self.tokens = nn.Embedding(vocab_size, dim)
        self.positions = nn.Embedding(max_length, dim)
        self.blocks = nn.ModuleList([Block(dim, heads) for _ in range(layers)])
        self.norm = nn.LayerNorm(dim)
        self.head = nn.Linear(dim, vocab_size)

    def forward(self, ids):
        B, T = ids.shape
        x = self.tokens(ids)
        for block in self.blocks:
            x = block(x)
        return self.head(self.norm(x))


# %% wrong transformer-positions-late
class Transformer(nn.Module):
    def __init__(self, vocab_size, max_length, dim, heads, layers):
        super().__init__()
        self.tokens = nn.Embedding(vocab_size, dim)
        self.positions = nn.Embedding(max_length, dim)
        self.blocks = nn.ModuleList([Block(dim, heads) for _ in range(layers)])
        self.norm = nn.LayerNorm(dim)
        self.head = nn.Linear(dim, vocab_size)

    def forward(self, ids):
        B, T = ids.shape
        x = self.tokens(ids)
        for block in self.blocks:
            x = block(x)
        return self.head(self.norm(x + self.positions(torch.arange(T))))


# %% wrong transformer-positions-misnumbered
class Transformer(nn.Module):
    def __init__(self, vocab_size, max_length, dim, heads, layers):
        super().__init__()
        self.tokens = nn.Embedding(vocab_size, dim)
        self.positions = nn.Embedding(max_length, dim)
        self.blocks = nn.ModuleList([Block(dim, heads) for _ in range(layers)])
        self.norm = nn.LayerNorm(dim)
        self.head = nn.Linear(dim, vocab_size)

    def forward(self, ids):
        B, T = ids.shape
        x = self.tokens(ids) + self.positions(ids)
        for block in self.blocks:
            x = block(x)
        return self.head(self.norm(x))


# %% wrong transformer-positions-misnumbered
class Transformer(nn.Module):
    def __init__(self, vocab_size, max_length, dim, heads, layers):
        super().__init__()
        self.tokens = nn.Embedding(vocab_size, dim)
        self.positions = nn.Embedding(max_length, dim)
        self.blocks = nn.ModuleList([Block(dim, heads) for _ in range(layers)])
        self.norm = nn.LayerNorm(dim)
        self.head = nn.Linear(dim, vocab_size)

    def forward(self, ids):
        B, T = ids.shape
        x = self.tokens(ids) + self.positions(torch.arange(1, T + 1))
        for block in self.blocks:
            x = block(x)
        return self.head(self.norm(x))


# %% wrong transformer-positions-misnumbered
class Transformer(nn.Module):
    def __init__(self, vocab_size, max_length, dim, heads, layers):
        super().__init__()
        self.tokens = nn.Embedding(vocab_size, dim)
        self.positions = nn.Embedding(max_length, dim)
        self.blocks = nn.ModuleList([Block(dim, heads) for _ in range(layers)])
        self.norm = nn.LayerNorm(dim)
        self.head = nn.Linear(dim, vocab_size)

    def forward(self, ids):
        B, T = ids.shape
        x = self.tokens(ids) + self.positions.weight[-T:]
        for block in self.blocks:
            x = block(x)
        return self.head(self.norm(x))


# %% wrong transformer-tokens-rescaled
class Transformer(nn.Module):
    def __init__(self, vocab_size, max_length, dim, heads, layers):
        super().__init__()
        self.tokens = nn.Embedding(vocab_size, dim)
        self.positions = nn.Embedding(max_length, dim)
        self.blocks = nn.ModuleList([Block(dim, heads) for _ in range(layers)])
        self.norm = nn.LayerNorm(dim)
        self.head = nn.Linear(dim, vocab_size)

    def forward(self, ids):
        B, T = ids.shape
        x = self.tokens(ids) * self.tokens.embedding_dim**0.5 + self.positions(torch.arange(T))
        for block in self.blocks:
            x = block(x)
        return self.head(self.norm(x))


# %% wrong transformer-last-norm-misplaced
class Transformer(nn.Module):
    def __init__(self, vocab_size, max_length, dim, heads, layers):
        super().__init__()
        self.tokens = nn.Embedding(vocab_size, dim)
        self.positions = nn.Embedding(max_length, dim)
        self.blocks = nn.ModuleList([Block(dim, heads) for _ in range(layers)])
        self.norm = nn.LayerNorm(dim)
        self.head = nn.Linear(dim, vocab_size)

    def forward(self, ids):
        B, T = ids.shape
        x = self.tokens(ids) + self.positions(torch.arange(T))
        for block in self.blocks:
            x = block(x)
        return self.head(x)


# %% wrong transformer-last-norm-misplaced
class Transformer(nn.Module):
    def __init__(self, vocab_size, max_length, dim, heads, layers):
        super().__init__()
        self.tokens = nn.Embedding(vocab_size, dim)
        self.positions = nn.Embedding(max_length, dim)
        self.blocks = nn.ModuleList([Block(dim, heads) for _ in range(layers)])
        self.norm = nn.LayerNorm(dim)
        self.head = nn.Linear(dim, vocab_size)

    def forward(self, ids):
        B, T = ids.shape
        x = self.tokens(ids) + self.positions(torch.arange(T))
        for block in self.blocks:
            x = self.norm(block(x))
        return self.head(x)


# %% wrong transformer-blocks-not-chained
class Transformer(nn.Module):
    def __init__(self, vocab_size, max_length, dim, heads, layers):
        super().__init__()
        self.tokens = nn.Embedding(vocab_size, dim)
        self.positions = nn.Embedding(max_length, dim)
        self.blocks = nn.ModuleList([Block(dim, heads) for _ in range(layers)])
        self.norm = nn.LayerNorm(dim)
        self.head = nn.Linear(dim, vocab_size)

    def forward(self, ids):
        B, T = ids.shape
        x = self.tokens(ids) + self.positions(torch.arange(T))
        for block in self.blocks:
            block(x)
        return self.head(self.norm(x))


# %% wrong transformer-blocks-not-chained
class Transformer(nn.Module):
    def __init__(self, vocab_size, max_length, dim, heads, layers):
        super().__init__()
        self.tokens = nn.Embedding(vocab_size, dim)
        self.positions = nn.Embedding(max_length, dim)
        self.blocks = nn.ModuleList([Block(dim, heads) for _ in range(layers)])
        self.norm = nn.LayerNorm(dim)
        self.head = nn.Linear(dim, vocab_size)

    def forward(self, ids):
        B, T = ids.shape
        x = self.tokens(ids) + self.positions(torch.arange(T))
        for block in self.blocks:
            out = block(x)
        return self.head(self.norm(out))


# %% wrong transformer-residual-doubled
class Transformer(nn.Module):
    def __init__(self, vocab_size, max_length, dim, heads, layers):
        super().__init__()
        self.tokens = nn.Embedding(vocab_size, dim)
        self.positions = nn.Embedding(max_length, dim)
        self.blocks = nn.ModuleList([Block(dim, heads) for _ in range(layers)])
        self.norm = nn.LayerNorm(dim)
        self.head = nn.Linear(dim, vocab_size)

    def forward(self, ids):
        B, T = ids.shape
        x = self.tokens(ids) + self.positions(torch.arange(T))
        for block in self.blocks:
            x = x + block(x)
        return self.head(self.norm(x))


# %% wrong transformer-returns-probabilities
class Transformer(nn.Module):
    def __init__(self, vocab_size, max_length, dim, heads, layers):
        super().__init__()
        self.tokens = nn.Embedding(vocab_size, dim)
        self.positions = nn.Embedding(max_length, dim)
        self.blocks = nn.ModuleList([Block(dim, heads) for _ in range(layers)])
        self.norm = nn.LayerNorm(dim)
        self.head = nn.Linear(dim, vocab_size)

    def forward(self, ids):
        B, T = ids.shape
        x = self.tokens(ids) + self.positions(torch.arange(T))
        for block in self.blocks:
            x = block(x)
        return self.head(self.norm(x)).softmax(-1)


# %% wrong transformer-last-position-only
class Transformer(nn.Module):
    def __init__(self, vocab_size, max_length, dim, heads, layers):
        super().__init__()
        self.tokens = nn.Embedding(vocab_size, dim)
        self.positions = nn.Embedding(max_length, dim)
        self.blocks = nn.ModuleList([Block(dim, heads) for _ in range(layers)])
        self.norm = nn.LayerNorm(dim)
        self.head = nn.Linear(dim, vocab_size)

    def forward(self, ids):
        B, T = ids.shape
        x = self.tokens(ids) + self.positions(torch.arange(T))
        for block in self.blocks:
            x = block(x)
        return self.head(self.norm(x[:, -1]))


# %% wrong transformer-head-skipped
class Transformer(nn.Module):
    def __init__(self, vocab_size, max_length, dim, heads, layers):
        super().__init__()
        self.tokens = nn.Embedding(vocab_size, dim)
        self.positions = nn.Embedding(max_length, dim)
        self.blocks = nn.ModuleList([Block(dim, heads) for _ in range(layers)])
        self.norm = nn.LayerNorm(dim)
        self.head = nn.Linear(dim, vocab_size)

    def forward(self, ids):
        B, T = ids.shape
        x = self.tokens(ids) + self.positions(torch.arange(T))
        for block in self.blocks:
            x = block(x)
        return self.norm(x)


# %% wrong marker-row-frozen
class Transformer(nn.Module):
    def __init__(self, vocab_size, max_length, dim, heads, layers):
        super().__init__()
        self.tokens = nn.Embedding(vocab_size, dim, padding_idx=0)
        self.positions = nn.Embedding(max_length, dim)
        self.blocks = nn.ModuleList([Block(dim, heads) for _ in range(layers)])
        self.norm = nn.LayerNorm(dim)
        self.head = nn.Linear(dim, vocab_size)

    def forward(self, ids):
        B, T = ids.shape
        x = self.tokens(ids) + self.positions(torch.arange(T))
        for block in self.blocks:
            x = block(x)
        return self.head(self.norm(x))


# %% wrong transformer-layer-wrong-size
class Transformer(nn.Module):
    def __init__(self, vocab_size, max_length, dim, heads, layers):
        super().__init__()
        self.tokens = nn.Embedding(vocab_size, dim)
        self.positions = nn.Embedding(vocab_size, dim)
        self.blocks = nn.ModuleList([Block(dim, heads) for _ in range(layers)])
        self.norm = nn.LayerNorm(dim)
        self.head = nn.Linear(dim, vocab_size)

    def forward(self, ids):
        B, T = ids.shape
        x = self.tokens(ids) + self.positions(torch.arange(T))
        for block in self.blocks:
            x = block(x)
        return self.head(self.norm(x))


# %% wrong transformer-layer-wrong-size
class Transformer(nn.Module):
    def __init__(self, vocab_size, max_length, dim, heads, layers):
        super().__init__()
        self.tokens = nn.Embedding(vocab_size, dim)
        self.positions = nn.Embedding(max_length, dim)
        self.blocks = nn.ModuleList([Block(dim, heads) for _ in range(layers)])
        self.norm = nn.LayerNorm(dim)
        self.head = nn.Linear(dim, 27)

    def forward(self, ids):
        B, T = ids.shape
        x = self.tokens(ids) + self.positions(torch.arange(T))
        for block in self.blocks:
            x = block(x)
        return self.head(self.norm(x))


# %% wrong transformer-block-count
class Transformer(nn.Module):
    def __init__(self, vocab_size, max_length, dim, heads, layers):
        super().__init__()
        self.tokens = nn.Embedding(vocab_size, dim)
        self.positions = nn.Embedding(max_length, dim)
        self.blocks = nn.ModuleList([Block(dim, heads) for _ in range(heads)])
        self.norm = nn.LayerNorm(dim)
        self.head = nn.Linear(dim, vocab_size)

    def forward(self, ids):
        B, T = ids.shape
        x = self.tokens(ids) + self.positions(torch.arange(T))
        for block in self.blocks:
            x = block(x)
        return self.head(self.norm(x))


# %% wrong transformer-blocks-shared
class Transformer(nn.Module):
    def __init__(self, vocab_size, max_length, dim, heads, layers):
        super().__init__()
        self.tokens = nn.Embedding(vocab_size, dim)
        self.positions = nn.Embedding(max_length, dim)
        self.blocks = nn.ModuleList([Block(dim, heads)] * layers)
        self.norm = nn.LayerNorm(dim)
        self.head = nn.Linear(dim, vocab_size)

    def forward(self, ids):
        B, T = ids.shape
        x = self.tokens(ids) + self.positions(torch.arange(T))
        for block in self.blocks:
            x = block(x)
        return self.head(self.norm(x))


# %% wrong heads-not-passed-on
class Transformer(nn.Module):
    def __init__(self, vocab_size, max_length, dim, heads, layers):
        super().__init__()
        self.tokens = nn.Embedding(vocab_size, dim)
        self.positions = nn.Embedding(max_length, dim)
        self.blocks = nn.ModuleList([Block(dim, 1) for _ in range(layers)])
        self.norm = nn.LayerNorm(dim)
        self.head = nn.Linear(dim, vocab_size)

    def forward(self, ids):
        B, T = ids.shape
        x = self.tokens(ids) + self.positions(torch.arange(T))
        for block in self.blocks:
            x = block(x)
        return self.head(self.norm(x))


# %% wrong heads-not-passed-on
class Transformer(nn.Module):
    def __init__(self, vocab_size, max_length, dim, heads, layers):
        super().__init__()
        self.tokens = nn.Embedding(vocab_size, dim)
        self.positions = nn.Embedding(max_length, dim)
        self.blocks = nn.ModuleList([Block(dim, dim // heads) for _ in range(layers)])
        self.norm = nn.LayerNorm(dim)
        self.head = nn.Linear(dim, vocab_size)

    def forward(self, ids):
        B, T = ids.shape
        x = self.tokens(ids) + self.positions(torch.arange(T))
        for block in self.blocks:
            x = block(x)
        return self.head(self.norm(x))


# %% wrong modules-in-plain-list
class Transformer(nn.Module):
    def __init__(self, vocab_size, max_length, dim, heads, layers):
        super().__init__()
        self.tokens = nn.Embedding(vocab_size, dim)
        self.positions = nn.Embedding(max_length, dim)
        self.blocks = [Block(dim, heads) for _ in range(layers)]
        self.norm = nn.LayerNorm(dim)
        self.head = nn.Linear(dim, vocab_size)

    def forward(self, ids):
        B, T = ids.shape
        x = self.tokens(ids) + self.positions(torch.arange(T))
        for block in self.blocks:
            x = block(x)
        return self.head(self.norm(x))


# %% wrong forward-missing
class Transformer(nn.Module):
    def __init__(self, vocab_size, max_length, dim, heads, layers):
        super().__init__()
        self.tokens = nn.Embedding(vocab_size, dim)
        self.positions = nn.Embedding(max_length, dim)
        self.blocks = nn.ModuleList([Block(dim, heads) for _ in range(layers)])
        self.norm = nn.LayerNorm(dim)
        self.head = nn.Linear(dim, vocab_size)

    def forward(self, ids):
        B, T = ids.shape
        x = self.tokens(ids) + self.positions(torch.arange(T))
        x = self.blocks(x)
        return self.head(self.norm(x))


# %% wrong transformer-part-wrong-kind
class Transformer(nn.Module):
    def __init__(self, vocab_size, max_length, dim, heads, layers):
        super().__init__()
        self.tokens = nn.Embedding(vocab_size, dim)
        self.positions = nn.Parameter(torch.zeros(max_length, dim))
        self.blocks = nn.ModuleList([Block(dim, heads) for _ in range(layers)])
        self.norm = nn.LayerNorm(dim)
        self.head = nn.Linear(dim, vocab_size)

    def forward(self, ids):
        B, T = ids.shape
        x = self.tokens(ids) + self.positions[:T]
        for block in self.blocks:
            x = block(x)
        return self.head(self.norm(x))


# %% wrong transformer-parameter-unreached
class Transformer(nn.Module):
    def __init__(self, vocab_size, max_length, dim, heads, layers):
        super().__init__()
        self.tokens = nn.Embedding(vocab_size, dim)
        self.positions = nn.Embedding(max_length, dim)
        self.blocks = nn.ModuleList([Block(dim, heads) for _ in range(layers)])
        self.norm = nn.LayerNorm(dim)
        self.head = nn.Linear(dim, vocab_size)

    def forward(self, ids):
        B, T = ids.shape
        x = self.tokens(ids) + self.positions.weight.data[:T]
        for block in self.blocks:
            x = block(x)
        return self.head(self.norm(x))


# %% wrong attention-model-not-repeatable
class Transformer(nn.Module):
    def __init__(self, vocab_size, max_length, dim, heads, layers):
        super().__init__()
        self.tokens = nn.Embedding(vocab_size, dim)
        self.positions = nn.Embedding(max_length, dim)
        self.blocks = nn.ModuleList([Block(dim, heads) for _ in range(layers)])
        self.norm = nn.LayerNorm(dim)
        self.head = nn.Linear(dim, vocab_size)

    def forward(self, ids):
        B, T = ids.shape
        x = self.tokens(ids) + self.positions(torch.arange(T))
        x = F.dropout(x, 0.2, self.training)
        for block in self.blocks:
            x = block(x)
        return self.head(self.norm(x))


# %% wrong size-one-dimension-lost
class Transformer(nn.Module):
    def __init__(self, vocab_size, max_length, dim, heads, layers):
        super().__init__()
        self.tokens = nn.Embedding(vocab_size, dim)
        self.positions = nn.Embedding(max_length, dim)
        self.blocks = nn.ModuleList([Block(dim, heads) for _ in range(layers)])
        self.norm = nn.LayerNorm(dim)
        self.head = nn.Linear(dim, vocab_size)

    def forward(self, ids):
        B, T = ids.shape
        x = self.tokens(ids) + self.positions(torch.arange(T))
        for block in self.blocks:
            x = block(x)
        return self.head(self.norm(x)).squeeze(0)


# %% wrong banned-builtin
class Transformer(nn.Module):
    def __init__(self, vocab_size, max_length, dim, heads, layers):
        super().__init__()
        self.tokens = nn.Embedding(vocab_size, dim)
        self.positions = nn.Embedding(max_length, dim)
        self.blocks = nn.ModuleList(
            nn.TransformerEncoderLayer(dim, heads, batch_first=True) for _ in range(layers)
        )
        self.norm = nn.LayerNorm(dim)
        self.head = nn.Linear(dim, vocab_size)

    def forward(self, ids):
        B, T = ids.shape
        x = self.tokens(ids) + self.positions(torch.arange(T))
        for block in self.blocks:
            x = block(x)
        return self.head(self.norm(x))


# %% wrong layer-norm-variance-wrong
def layer_norm(x, gain, shift, eps):
    mean = x.mean(-1, keepdim=True)
    var = (x**2).mean(-1, keepdim=True)
    return (x - mean) / torch.sqrt(var + eps) * gain + shift


# %% wrong layer-norm-variance-wrong
def layer_norm(x, gain, shift, eps):
    mean = x.mean(-1, keepdim=True)
    var = x.std(-1, keepdim=True, unbiased=False)
    return (x - mean) / torch.sqrt(var + eps) * gain + shift


# %% wrong layer-norm-variance-wrong
def layer_norm(x, gain, shift, eps):
    mean = x.mean(-1, keepdim=True)
    var = ((x - mean) ** 2).sum(-1, keepdim=True)
    return (x - mean) / torch.sqrt(var + eps) * gain + shift


# %% wrong transformer-norm-eps-large
class Block(nn.Module):
    def __init__(self, dim, heads):
        super().__init__()
        self.attention = SelfAttention(dim, heads)
        self.norm1 = nn.LayerNorm(dim, heads)
        self.norm2 = nn.LayerNorm(dim, heads)
        self.mlp = nn.Sequential(nn.Linear(dim, 4 * dim), nn.ReLU(), nn.Linear(4 * dim, dim))

    def forward(self, x):
        h = x + self.attention(self.norm1(x))
        return h + self.mlp(self.norm2(h))


# %% wrong transformer-norm-eps-large
class Transformer(nn.Module):
    def __init__(self, vocab_size, max_length, dim, heads, layers):
        super().__init__()
        self.tokens = nn.Embedding(vocab_size, dim)
        self.positions = nn.Embedding(max_length, dim)
        self.blocks = nn.Sequential(*[Block(dim, heads) for _ in range(layers)])
        self.norm = nn.LayerNorm(dim, dim)
        self.head = nn.Linear(dim, vocab_size)

    def forward(self, ids):
        x = self.tokens(ids) + self.positions(torch.arange(ids.shape[1]))
        x = self.blocks(x)
        return self.head(self.norm(x))

# %% right
def build_dataset(words, stoi, block_size):
    X, Y = [], []
    for w in words:
        context = [0] * block_size
        for ch in w + ".":
            X.append(context)
            Y.append(stoi[ch])
            context = context[1:] + [stoi[ch]]
    return torch.tensor(X), torch.tensor(Y)


# %% right
def build_dataset(words, stoi, block_size):
    padded = [torch.tensor([0] * block_size + [stoi[c] for c in w] + [0]) for w in words]
    rows = torch.cat([ids.unfold(0, block_size + 1, 1) for ids in padded])
    return rows[:, :-1], rows[:, -1]


# %% right
def build_dataset(words, stoi, block_size):
    X, Y = [], []
    for w in words:
        context = torch.zeros(block_size, dtype=torch.long)
        for i in [*map(stoi.get, w), 0]:
            X.append(context)
            Y.append(i)
            context = torch.cat([context[1:], torch.tensor([i])])
    return [torch.stack(X), torch.LongTensor(Y)]


# %% wrong window-too-short
def build_dataset(words, stoi, block_size):
    X, Y = [], []
    for w in words:
        context = [0] * (block_size - 1)
        for ch in w + ".":
            X.append(context)
            Y.append(stoi[ch])
            context = context[1:] + [stoi[ch]]
    return torch.tensor(X), torch.tensor(Y)


# %% wrong window-too-long
def build_dataset(words, stoi, block_size):
    X, Y = [], []
    for w in words:
        context = [0] * (block_size + 1)
        for ch in w + ".":
            X.append(context)
            Y.append(stoi[ch])
            context = context[1:] + [stoi[ch]]
    return torch.tensor(X), torch.tensor(Y)


# %% wrong block-size-fixed
def build_dataset(words, stoi, block_size):
    X, Y = [], []
    for w in words:
        context = [0] * 3
        for ch in w + ".":
            X.append(context)
            Y.append(stoi[ch])
            context = context[1:] + [stoi[ch]]
    return torch.tensor(X), torch.tensor(Y)


# %% wrong window-reversed
def build_dataset(words, stoi, block_size):
    X, Y = [], []
    for w in words:
        context = [0] * block_size
        for ch in w + ".":
            X.append(context)
            Y.append(stoi[ch])
            context = [stoi[ch]] + context[:-1]
    return torch.tensor(X), torch.tensor(Y)


# %% wrong window-not-reset
def build_dataset(words, stoi, block_size):
    X, Y = [], []
    context = [0] * block_size
    for w in words:
        for ch in w + ".":
            X.append(context)
            Y.append(stoi[ch])
            context = context[1:] + [stoi[ch]]
    return torch.tensor(X), torch.tensor(Y)


# %% wrong one-list-shared
def build_dataset(words, stoi, block_size):
    X, Y = [], []
    for w in words:
        context = [0] * block_size
        for ch in w + ".":
            X.append(context)
            Y.append(stoi[ch])
            context.pop(0)
            context.append(stoi[ch])
    return torch.tensor(X), torch.tensor(Y)


# %% wrong end-marker-missing
def build_dataset(words, stoi, block_size):
    X, Y = [], []
    for w in words:
        context = [0] * block_size
        for ch in w:
            X.append(context)
            Y.append(stoi[ch])
            context = context[1:] + [stoi[ch]]
    return torch.tensor(X), torch.tensor(Y)


# %% wrong target-in-window
def build_dataset(words, stoi, block_size):
    X, Y = [], []
    for w in words:
        context = [0] * block_size
        for ch in w + ".":
            Y.append(stoi[ch])
            context = context[1:] + [stoi[ch]]
            X.append(context)
    return torch.tensor(X), torch.tensor(Y)


# %% wrong window-stuck
def build_dataset(words, stoi, block_size):
    X, Y = [], []
    for w in words:
        context = [0] * block_size
        for ch in w + ".":
            X.append(context)
            Y.append(stoi[ch])
        context = context[1:] + [stoi[ch]]
    return torch.tensor(X), torch.tensor(Y)


# %% wrong ragged-windows
def build_dataset(words, stoi, block_size):
    X, Y = [], []
    for w in words:
        context = [0] * block_size
        for ch in w + ".":
            X.append(context)
            Y.append(stoi[ch])
            context = context + [stoi[ch]]
    return torch.tensor(X), torch.tensor(Y)


# %% wrong ragged-windows
def build_dataset(words, stoi, block_size):
    X, Y = [], []
    for w in words:
        context = [0] * block_size
        for ch in w + ".":
            X.append(context)
            Y.append(stoi[ch])
            context = context[-(block_size - 1) :] + [stoi[ch]]
    return torch.tensor(X), torch.tensor(Y)


# %% wrong words-left-out
def build_dataset(words, stoi, block_size):
    X, Y = [], []
    for w in words[:5]:
        context = [0] * block_size
        for ch in w + ".":
            X.append(context)
            Y.append(stoi[ch])
            context = context[1:] + [stoi[ch]]
    return torch.tensor(X), torch.tensor(Y)


# %% wrong wrong-dtype
def build_dataset(words, stoi, block_size):
    X, Y = [], []
    for w in words:
        context = [0] * block_size
        for ch in w + ".":
            X.append(context)
            Y.append(stoi[ch])
            context = context[1:] + [stoi[ch]]
    return torch.Tensor(X), torch.tensor(Y)


# %% wrong stoi-ignored
def build_dataset(words, stoi, block_size):
    X, Y = [], []
    for w in words:
        context = [0] * block_size
        for ch in w + ".":
            X.append(context)
            Y.append(max(ord(ch) - 96, 0))
            context = context[1:] + [max(ord(ch) - 96, 0)]
    return torch.tensor(X), torch.tensor(Y)


# %% wrong padded-on-the-right
def build_dataset(words, stoi, block_size):
    X, Y = [], []
    for w in words:
        ids = [stoi[c] for c in w + "."]
        for t in range(len(ids)):
            seen = ids[max(0, t - block_size) : t]
            X.append(seen + [0] * (block_size - len(seen)))
            Y.append(ids[t])
    return torch.tensor(X), torch.tensor(Y)


# %% wrong first-examples-missing
def build_dataset(words, stoi, block_size):
    X, Y = [], []
    for w in words:
        ids = [stoi[c] for c in w + "."]
        for t in range(block_size, len(ids)):
            seen = ids[max(0, t - block_size) : t]
            X.append([0] * (block_size - len(seen)) + seen)
            Y.append(ids[t])
    return torch.tensor(X), torch.tensor(Y)


# %% wrong wrong-shape
def build_dataset(words, stoi, block_size):
    return torch.tensor([[0, 0], [0, 1], [1, 2], [0, 0], [0, 2]]), torch.tensor([1, 2, 0, 2, 0])


# %% wrong newest-id-dropped
# Cropped the wrong end.
def build_dataset(words, stoi, block_size):
    X, Y = [], []
    for w in words:
        c = [0] * block_size
        for ch in w + ".":
            X.append(c)
            Y.append(stoi[ch])
            c = c[:-1] + [stoi[ch]]
    return torch.tensor(X), torch.tensor(Y)


# %% wrong target-appended
def build_dataset(words, stoi, block_size):
    X, Y = [], []
    for w in words:
        context = [0] * block_size
        for ch in w + ".":
            X.append(context)
            Y.append(stoi[ch])
            context.append(stoi[ch])
            context = context[1:]
    return torch.tensor(X), torch.tensor(Y)


# %% right
def embed(C, X):
    return F.embedding(X, C)


# %% right
def embed(C, X):
    return F.one_hot(X, len(C)).double() @ C.double()


# %% right
def embed(C, X):
    return torch.stack([C[i] for i in X.flatten()]).view(*X.shape, -1)


# %% right
def embed(C, X):
    return C.index_select(0, X.reshape(-1)).reshape(X.shape + C.shape[1:])


# %% wrong grid-lost
def embed(C, X):
    return C[X.flatten()]


# %% wrong grid-lost
def embed(C, X):
    return C[X].squeeze()


# %% wrong neighbouring-row
def embed(C, X):
    return C[X - 1]


# %% wrong columns-looked-up
def embed(C, X):
    return C[:, X]


# %% wrong gradient-cut
def embed(C, X):
    return C.data[X]


# %% wrong gradient-cut
def embed(C, X):
    return torch.nn.Embedding.from_pretrained(C)(X)


# %% wrong marker-row-frozen
def embed(C, X):
    return F.embedding(X, C, padding_idx=0)


# %% wrong size-hard-coded
def embed(C, X):
    return F.one_hot(X, 27).float() @ C


# %% wrong wrong-shape
def embed(C, X):
    return torch.tensor([[[2.0, 2.5], [0.0, 0.5]]], requires_grad=True)


# %% wrong two-dimensions-assumed
def embed(C, X):
    n, b = X.shape
    return C[X.view(-1)].view(n, b, -1)


# %% wrong index-is-not-the-ids
# The wrong way round.
def embed(C, X):
    return X[C]


# %% wrong one-hot-integer
# One-hot of integers.
def embed(C, X):
    return F.one_hot(X, len(C)) @ C


# %% wrong other-table
# A fresh nn.Embedding.
def embed(C, X):
    return torch.nn.Embedding(*C.shape)(X)


# %% right
def concat_context(emb):
    return emb.reshape(len(emb), -1).clone()


# %% right
def concat_context(emb):
    return torch.hstack([emb[:, i] for i in range(emb.shape[1])])


# %% right
def concat_context(emb):
    return torch.stack([torch.cat(list(example)) for example in emb]).double()


# %% wrong view-for-copy
def concat_context(emb):
    return emb.reshape(len(emb), -1)


# %% wrong view-for-copy
def concat_context(emb):
    return emb.flatten(1).contiguous()


# %% wrong three-positions-assumed
def concat_context(emb):
    return torch.cat([emb[:, 0], emb[:, 1], emb[:, 2]], 1)


# %% wrong features-interleaved
def concat_context(emb):
    return torch.cat(emb.unbind(2), 1)


# %% wrong joined-down-the-batch
def concat_context(emb):
    return torch.cat(emb.unbind(1))


# %% wrong examples-side-by-side
def concat_context(emb):
    return torch.cat(list(emb), 1)


# %% wrong positions-not-joined
def concat_context(emb):
    return torch.stack(emb.unbind(1), 1)


# %% wrong positions-pooled
def concat_context(emb):
    return emb.sum(1)


# %% wrong positions-reversed
def concat_context(emb):
    return torch.cat(emb.unbind(1)[::-1], 1)


# %% wrong size-hard-coded
def concat_context(emb):
    return emb.view(-1, 6).clone()


# %% wrong gradient-cut
def concat_context(emb):
    return emb.detach().clone().flatten(1)


# %% wrong wrong-shape
def concat_context(emb):
    return torch.tensor([[1.0, 2, 3, 4, 5, 6]])


# %% wrong view-for-copy
def concat_context(emb):
    out = emb[:, 0]
    for i in range(1, emb.shape[1]):
        out = torch.cat([out, emb[:, i]], 1)
    return out


# %% right
def flatten_context(emb):
    return emb.flatten(1)


# %% right
def flatten_context(emb):
    return emb.reshape(emb.size(0), -1)


# %% right
def flatten_context(emb):
    return emb.contiguous().view(-1, emb.shape[1] * emb.shape[2])


# %% wrong copy-for-view
def flatten_context(emb):
    return concat_context(emb)


# %% wrong copy-for-view
def flatten_context(emb):
    return emb.clone().view(len(emb), -1)


# %% wrong size-hard-coded
def flatten_context(emb):
    return emb.view(-1, 6)


# %% wrong size-hard-coded
def flatten_context(emb):
    return emb.view(-1, 30)


# %% wrong size-hard-coded
def flatten_context(emb):
    return emb.view(32, -1)


# %% wrong size-hard-coded
def flatten_context(emb):
    return emb.view(-1, 3 * emb.shape[2])


# %% wrong features-interleaved
def flatten_context(emb):
    return emb.transpose(1, 2).reshape(len(emb), -1)


# %% wrong reordered-before-view
def flatten_context(emb):
    return emb.transpose(1, 2).view(len(emb), -1)


# %% wrong rows-are-not-examples
def flatten_context(emb):
    return emb.view(-1, emb.shape[2])


# %% wrong rows-are-not-examples
def flatten_context(emb):
    return emb.flatten()


# %% wrong gradient-cut
def flatten_context(emb):
    return emb.data.view(len(emb), -1)


# %% wrong wrong-shape
def flatten_context(emb):
    return torch.tensor([[1.0, 2, 3, 4]])


# %% right
def hidden_layer(flat, W1, b1):
    return torch.addmm(b1, flat, W1).tanh()


# %% right
def hidden_layer(flat, W1, b1):
    return F.tanh(F.linear(flat.double(), W1.T.double(), b1.double()))


# %% right
def hidden_layer(flat, W1, b1):
    return 2 * torch.sigmoid(2 * ((flat[:, :, None] * W1).sum(1) + b1)) - 1


# %% wrong tanh-missing
def hidden_layer(flat, W1, b1):
    return flat @ W1 + b1


# %% wrong bias-missing
def hidden_layer(flat, W1, b1):
    return torch.tanh(flat @ W1)


# %% wrong bias-after-tanh
def hidden_layer(flat, W1, b1):
    return torch.tanh(flat @ W1) + b1


# %% wrong other-activation
def hidden_layer(flat, W1, b1):
    return torch.relu(flat @ W1 + b1)


# %% wrong other-activation
def hidden_layer(flat, W1, b1):
    return torch.sigmoid(flat @ W1 + b1)


# %% wrong bias-subtracted
def hidden_layer(flat, W1, b1):
    return torch.tanh(flat @ W1 - b1)


# %% wrong bias-as-column
def hidden_layer(flat, W1, b1):
    return torch.tanh(flat @ W1 + b1[:, None])


# %% wrong bias-before-product
def hidden_layer(flat, W1, b1):
    return torch.tanh(flat @ (W1 + b1))


# %% wrong tanh-before-product
def hidden_layer(flat, W1, b1):
    return flat.tanh() @ W1 + b1


# %% wrong product-turned-round
def hidden_layer(flat, W1, b1):
    return F.linear(flat, W1, b1).tanh()


# %% wrong product-turned-round
def hidden_layer(flat, W1, b1):
    return torch.tanh(W1 @ flat + b1)


# %% wrong elementwise-product
def hidden_layer(flat, W1, b1):
    return torch.tanh(flat * W1 + b1)


# %% wrong size-hard-coded
def hidden_layer(flat, W1, b1):
    return torch.tanh(flat.view(-1, 6) @ W1 + b1)


# %% wrong gradient-cut
def hidden_layer(flat, W1, b1):
    return torch.tanh(flat @ W1 + b1.data)


# %% wrong wrong-shape
def hidden_layer(flat, W1, b1):
    return torch.tensor([[0.7616]])


# %% wrong math-on-tensor
# math.tanh.
def hidden_layer(flat, W1, b1):
    import math

    return math.tanh(flat @ W1 + b1)


# %% wrong tanh-overflows
# Subtle: tanh from exponentials overflows.
def hidden_layer(flat, W1, b1):
    e = (2 * (flat @ W1 + b1)).exp()
    return (e - 1) / (e + 1)


# %% wrong
# Ignores the storage offset.
def flatten_context(emb):
    n, b, d = emb.shape
    return emb.as_strided((n, b * d), (b * d, 1), 0)


# %% wrong size-one-dimension-lost
# squeeze.
def flatten_context(emb):
    return emb.flatten(1).squeeze(-1)


# %% right
def embed(C, X):
    import torch.nn.functional as F

    return F.embedding(X, C, sparse=True)


# %% wrong view-not-contiguous
def concat_context(emb):
    return emb.clone().view(len(emb), -1)


# %% wrong gradient-differs
def hidden_layer(flat, W1, b1):
    sums = flat @ W1 + b1
    small = (-2 * sums.abs()).exp()
    return sums.sign() * (1 - small) / (1 + small)


# %% wrong
def build_dataset(words, stoi, block_size):
    X, Y = [], []
    for w in words:
        ids = [0] * block_size + [stoi[ch] for ch in w] + [0]
        for i in range(len(w) + 1):
            start = min(i, 15)  # as if no word were longer than the longest name
            X.append(ids[start : start + block_size])
            Y.append(ids[i + block_size])
    return torch.tensor(X), torch.tensor(Y)


# %% wrong words-reordered
def build_dataset(words, stoi, block_size):
    X, Y = [], []
    for w in dict.fromkeys(words):
        context = [0] * block_size
        for ch in w + ".":
            X.append(context)
            Y.append(stoi[ch])
            context = context[1:] + [stoi[ch]]
    return torch.tensor(X), torch.tensor(Y)


# %% wrong too-few-start-markers
def build_dataset(words, stoi, block_size):
    X, Y = [], []
    for word in words:
        ids = [stoi[char] for char in "." + word + "."]
        for end in range(block_size, len(ids)):
            X.append(ids[end - block_size : end])
            Y.append(ids[end])
    return torch.tensor(X), torch.tensor(Y)

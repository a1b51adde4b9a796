# %% right
def build_vocab(words):
    chars = sorted({c for w in words for c in w})
    stoi = {c: i + 1 for i, c in enumerate(chars)}
    stoi["."] = 0
    return stoi, {i: c for c, i in stoi.items()}


# %% right
def build_vocab(words):
    stoi, itos = {".": 0}, {0: "."}
    for c in sorted("".join(words)):
        if c not in stoi:
            itos[len(stoi)] = c
            stoi[c] = len(stoi)
    return [stoi, itos]


# %% right
import numpy as np


def build_vocab(words):
    symbols = [".", *np.unique(list("".join(words)))]
    print(symbols)
    return dict(zip(symbols, np.arange(len(symbols)))), dict(enumerate(symbols))


# %% wrong vocabulary-not-sorted
def build_vocab(words):
    chars = list(set("".join(words)))
    stoi = {c: i + 1 for i, c in enumerate(chars)}
    stoi["."] = 0
    return stoi, {i: c for c, i in stoi.items()}


# %% wrong vocabulary-not-sorted
def build_vocab(words):
    chars = dict.fromkeys("".join(words))
    stoi = {c: i + 1 for i, c in enumerate(chars)}
    stoi["."] = 0
    return stoi, {i: c for c, i in stoi.items()}


# %% wrong marker-shares-id
def build_vocab(words):
    chars = sorted(set("".join(words)))
    stoi = {c: i for i, c in enumerate(chars)}
    stoi["."] = 0
    return stoi, {i: c for c, i in stoi.items()}


# %% wrong fixed-alphabet
def build_vocab(words):
    chars = "abcdefghijklmnopqrstuvwxyz"
    stoi = {c: i + 1 for i, c in enumerate(chars)}
    stoi["."] = 0
    return stoi, {i: c for c, i in stoi.items()}


# %% wrong ids-have-gaps
def build_vocab(words):
    chars = sorted("".join(words))
    stoi = {c: i + 1 for i, c in enumerate(chars)}
    stoi["."] = 0
    return stoi, {i: c for c, i in stoi.items()}


# %% wrong ids-have-gaps
def build_vocab(words):
    chars = sorted(set("".join(words)))
    stoi = {c: ord(c) - 96 for i, c in enumerate(chars)}
    stoi["."] = 0
    return stoi, {i: c for c, i in stoi.items()}


# %% wrong words-as-symbols
def build_vocab(words):
    chars = sorted(set(words))
    stoi = {c: i + 1 for i, c in enumerate(chars)}
    stoi["."] = 0
    return stoi, {i: c for c, i in stoi.items()}


# %% wrong vocabulary-characters
def build_vocab(words):
    chars = sorted(set(" ".join(words)))
    stoi = {c: i + 1 for i, c in enumerate(chars)}
    stoi["."] = 0
    return stoi, {i: c for c, i in stoi.items()}


# %% wrong vocabulary-characters
def build_vocab(words):
    chars = sorted(set("".join(words).lower()))
    stoi = {c: i + 1 for i, c in enumerate(chars)}
    stoi["."] = 0
    return stoi, {i: c for c, i in stoi.items()}


# %% wrong marker-not-in-vocabulary
def build_vocab(words):
    chars = sorted(set("".join(words)))
    stoi = {c: i + 1 for i, c in enumerate(chars)}
    return stoi, {i: c for c, i in stoi.items()}


# %% wrong other-marker
def build_vocab(words):
    chars = sorted(set("".join(words)))
    stoi = {c: i + 1 for i, c in enumerate(chars)}
    stoi["<S>"] = 0
    return stoi, {i: c for c, i in stoi.items()}


# %% wrong marker-not-zero
def build_vocab(words):
    chars = sorted(set("".join(words)))
    stoi = {c: i for i, c in enumerate(chars)}
    stoi["."] = len(chars)
    return stoi, {i: c for c, i in stoi.items()}


# %% wrong marker-not-zero
def build_vocab(words):
    chars = sorted(set("".join(words) + "."))
    stoi = {c: i for i, c in enumerate(chars)}
    return stoi, {i: c for c, i in stoi.items()}


# %% wrong itos-not-inverse
def build_vocab(words):
    chars = sorted(set("".join(words)))
    stoi = {c: i + 1 for i, c in enumerate(chars)}
    stoi["."] = 0
    return stoi, dict(enumerate(chars, 1))


# %% wrong dicts-swapped
def build_vocab(words):
    chars = sorted(set("".join(words)))
    stoi = {c: i + 1 for i, c in enumerate(chars)}
    stoi["."] = 0
    return {i: c for c, i in stoi.items()}, stoi


# %% wrong wrong-type
def build_vocab(words):
    chars = sorted(set("".join(words)))
    stoi = {c: i + 1 for i, c in enumerate(chars)}
    stoi["."] = 0
    return stoi, ["."] + chars


# %% wrong input-changed
def build_vocab(words):
    words.sort()
    chars = sorted(set("".join(words)))
    stoi = {c: i + 1 for i, c in enumerate(chars)}
    stoi["."] = 0
    return stoi, {i: c for c, i in stoi.items()}


# %% wrong vocabulary-characters
def build_vocab(words):
    return {".": 0, "a": 1, "b": 2, "l": 3, "o": 4}, dict(enumerate(".ablo"))


# %% wrong loop-gives-no-pairs
# Forgot .items().
def build_vocab(words):
    stoi = {c: i + 1 for i, c in enumerate(sorted(set("".join(words))))}
    stoi["."] = 0
    return stoi, {i: c for c, i in stoi}


# %% right
def bigram_pairs(words, stoi):
    xs, ys = [], []
    for w in words:
        chs = ["."] + list(w) + ["."]
        for a, b in zip(chs, chs[1:]):
            xs.append(stoi[a])
            ys.append(stoi[b])
    return torch.tensor(xs), torch.tensor(ys)


# %% right
def bigram_pairs(words, stoi):
    xs = torch.cat([torch.tensor([0] + [stoi[c] for c in w]) for w in words])
    return xs, xs.roll(-1)


# %% right
import numpy as np


def bigram_pairs(words, stoi):
    pairs = np.array([(stoi[a], stoi[b]) for w in words for a, b in zip("." + w, w + ".")])
    return torch.from_numpy(pairs).long().unbind(1)


# %% wrong start-marker-missing
def bigram_pairs(words, stoi):
    xs, ys = [], []
    for w in words:
        chs = list(w) + ["."]
        for a, b in zip(chs, chs[1:]):
            xs.append(stoi[a])
            ys.append(stoi[b])
    return torch.tensor(xs), torch.tensor(ys)


# %% wrong end-marker-missing
def bigram_pairs(words, stoi):
    xs, ys = [], []
    for w in words:
        chs = ["."] + list(w)
        for a, b in zip(chs, chs[1:]):
            xs.append(stoi[a])
            ys.append(stoi[b])
    return torch.tensor(xs), torch.tensor(ys)


# %% wrong markers-missing
def bigram_pairs(words, stoi):
    xs, ys = [], []
    for w in words:
        chs = w
        for a, b in zip(chs, chs[1:]):
            xs.append(stoi[a])
            ys.append(stoi[b])
    return torch.tensor(xs), torch.tensor(ys)


# %% wrong pairs-across-words
def bigram_pairs(words, stoi):
    xs, ys = [], []
    for w in ["".join(words)]:
        chs = ["."] + list(w) + ["."]
        for a, b in zip(chs, chs[1:]):
            xs.append(stoi[a])
            ys.append(stoi[b])
    return torch.tensor(xs), torch.tensor(ys)


# %% wrong pairs-across-words
def bigram_pairs(words, stoi):
    xs, ys = [], []
    for w in ["..".join(words)]:
        chs = ["."] + list(w) + ["."]
        for a, b in zip(chs, chs[1:]):
            xs.append(stoi[a])
            ys.append(stoi[b])
    return torch.tensor(xs), torch.tensor(ys)


# %% wrong pairs-do-not-overlap
def bigram_pairs(words, stoi):
    xs, ys = [], []
    for w in words:
        chs = ["."] + list(w) + ["."]
        for a, b in zip(chs[::2], chs[1::2]):
            xs.append(stoi[a])
            ys.append(stoi[b])
    return torch.tensor(xs), torch.tensor(ys)


# %% wrong pairs-not-shifted
def bigram_pairs(words, stoi):
    xs, ys = [], []
    for w in words:
        chs = ["."] + list(w) + ["."]
        for a, b in zip(chs, chs[1:]):
            xs.append(stoi[a])
            ys.append(stoi[a])
    return torch.tensor(xs), torch.tensor(ys)


# %% wrong xs-and-ys-swapped
def bigram_pairs(words, stoi):
    xs, ys = [], []
    for w in words:
        chs = ["."] + list(w) + ["."]
        for b, a in zip(chs, chs[1:]):
            xs.append(stoi[a])
            ys.append(stoi[b])
    return torch.tensor(xs), torch.tensor(ys)


# %% wrong words-left-out
def bigram_pairs(words, stoi):
    xs, ys = [], []
    for w in words:
        chs = ["."] + list(w) + ["."]
        for a, b in zip(chs, chs[1:]):
            xs.append(stoi[a])
            ys.append(stoi[b])
        return torch.tensor(xs), torch.tensor(ys)


# %% wrong words-left-out
def bigram_pairs(words, stoi):
    xs, ys = [], []
    for w in words[:3]:
        chs = ["."] + list(w) + ["."]
        for a, b in zip(chs, chs[1:]):
            xs.append(stoi[a])
            ys.append(stoi[b])
    return torch.tensor(xs), torch.tensor(ys)


# %% wrong words-reordered
def bigram_pairs(words, stoi):
    xs, ys = [], []
    for w in dict.fromkeys(words):
        chs = ["."] + list(w) + ["."]
        for a, b in zip(chs, chs[1:]):
            xs.append(stoi[a])
            ys.append(stoi[b])
    return torch.tensor(xs), torch.tensor(ys)


# %% wrong stoi-ignored
def bigram_pairs(words, stoi):
    stoi, _ = build_vocab(words)
    xs, ys = [], []
    for w in words:
        chs = ["."] + list(w) + ["."]
        for a, b in zip(chs, chs[1:]):
            xs.append(stoi[a])
            ys.append(stoi[b])
    return torch.tensor(xs), torch.tensor(ys)


# %% wrong other-marker
def bigram_pairs(words, stoi):
    xs, ys = [], []
    for w in words:
        chs = ["<S>"] + list(w) + ["<E>"]
        for a, b in zip(chs, chs[1:]):
            xs.append(stoi[a])
            ys.append(stoi[b])
    return torch.tensor(xs), torch.tensor(ys)


# %% wrong wrong-dtype
def bigram_pairs(words, stoi):
    xs, ys = [], []
    for w in words:
        chs = ["."] + list(w) + ["."]
        for a, b in zip(chs, chs[1:]):
            xs.append(stoi[a])
            ys.append(stoi[b])
    return torch.Tensor(xs), torch.Tensor(ys)


# %% wrong wrong-type
def bigram_pairs(words, stoi):
    xs, ys = [], []
    for w in words:
        chs = ["."] + list(w) + ["."]
        for a, b in zip(chs, chs[1:]):
            xs.append(stoi[a])
            ys.append(stoi[b])
    return xs, ys


# %% wrong repeated-pairs-dropped
def bigram_pairs(words, stoi):
    pairs = Counter((stoi[a], stoi[b]) for w in words for a, b in pairwise(f".{w}."))
    return torch.tensor([a for a, _ in pairs]), torch.tensor([b for _, b in pairs])


# %% wrong wrong-shape
def bigram_pairs(words, stoi):
    return torch.tensor([0, 1, 2, 0, 2]), torch.tensor([1, 2, 0, 2, 0])


# %% wrong paired-with-bare-word
# Zipped chs with w[1:] instead of chs[1:].
def bigram_pairs(words, stoi):
    xs, ys = [], []
    for w in words:
        chs = ["."] + list(w) + ["."]
        for a, b in zip(chs, w[1:]):
            xs.append(stoi[a])
            ys.append(stoi[b])
    return torch.tensor(xs), torch.tensor(ys)


# %% right
def count_bigrams(xs, ys, vocab_size):
    N = torch.zeros(vocab_size, vocab_size, dtype=torch.int32)
    for i, j in zip(xs, ys):
        N[i, j] += 1
    return N


# %% right
def count_bigrams(xs, ys, vocab_size):
    return torch.zeros(vocab_size, vocab_size).index_put_(
        (xs, ys), torch.ones(len(xs)), accumulate=True
    )


# %% right
import numpy as np


def count_bigrams(xs, ys, vocab_size):
    N = np.zeros((vocab_size, vocab_size))
    np.add.at(N, (xs.numpy(), ys.numpy()), 1)
    return torch.from_numpy(N)


# %% right
def count_bigrams(xs, ys, vocab_size):
    seen = Counter(zip(xs.tolist(), ys.tolist()))
    return torch.tensor([[seen[i, j] for j in range(vocab_size)] for i in range(vocab_size)])


# %% wrong repeats-counted-once
def count_bigrams(xs, ys, vocab_size):
    N = torch.zeros(vocab_size, vocab_size, dtype=torch.int32)
    N[xs, ys] += 1
    return N


# %% wrong nothing-counted
def count_bigrams(xs, ys, vocab_size):
    N = torch.zeros(vocab_size, vocab_size, dtype=torch.int32)
    N[xs][ys] += 1
    return N


# %% wrong transposed
def count_bigrams(xs, ys, vocab_size):
    N = torch.zeros(vocab_size, vocab_size, dtype=torch.int32)
    for i, j in zip(xs, ys):
        N[j, i] += 1
    return N


# %% wrong table-too-large
def count_bigrams(xs, ys, vocab_size):
    N = torch.zeros(vocab_size + 1, vocab_size + 1, dtype=torch.int32)
    for i, j in zip(xs, ys):
        N[i, j] += 1
    return N


# %% wrong table-size-fixed
def count_bigrams(xs, ys, vocab_size):
    N = torch.zeros(27, 27, dtype=torch.int32)
    for i, j in zip(xs, ys):
        N[i, j] += 1
    return N


# %% wrong table-size-from-data
def count_bigrams(xs, ys, vocab_size):
    vocab_size = int(max(xs.max(), ys.max())) + 1
    N = torch.zeros(vocab_size, vocab_size, dtype=torch.int32)
    for i, j in zip(xs, ys):
        N[i, j] += 1
    return N


# %% wrong counts-start-at-one
def count_bigrams(xs, ys, vocab_size):
    N = torch.ones(vocab_size, vocab_size, dtype=torch.int32)
    for i, j in zip(xs, ys):
        N[i, j] += 1
    return N


# %% wrong counted-both-ways
def count_bigrams(xs, ys, vocab_size):
    N = torch.zeros(vocab_size, vocab_size, dtype=torch.int32)
    for i, j in zip(xs, ys):
        N[i, j] += 1
    return N + N.T


# %% wrong counts-normalised
def count_bigrams(xs, ys, vocab_size):
    N = torch.zeros(vocab_size, vocab_size, dtype=torch.int32)
    for i, j in zip(xs, ys):
        N[i, j] += 1
    return N / N.sum(1, keepdim=True)


# %% wrong pair-skipped
def count_bigrams(xs, ys, vocab_size):
    N = torch.zeros(vocab_size, vocab_size, dtype=torch.int32)
    for i, j in zip(xs, xs[1:]):
        N[i, j] += 1
    return N


# %% wrong counts-overflow
def count_bigrams(xs, ys, vocab_size):
    N = torch.zeros(vocab_size, vocab_size, dtype=torch.uint8)
    for i, j in zip(xs, ys):
        N[i, j] += 1
    return N


# %% wrong table-size-from-data
def count_bigrams(xs, ys, vocab_size):
    return torch.bincount(xs * vocab_size + ys).view(vocab_size, vocab_size)


# %% wrong
def count_bigrams(xs, ys, vocab_size):
    return torch.tensor([[0, 2, 0], [0, 0, 1], [0, 0, 0]])


# %% wrong repeats-counted-once
# Counter keyed by tensors, which hash by identity.
def count_bigrams(xs, ys, vocab_size):
    N = torch.zeros(vocab_size, vocab_size)
    for (x, y), c in Counter(zip(xs, ys)).items():
        N[x, y] = c
    return N


# %% wrong every-x-with-every-y
# Nested loops instead of zip.
def count_bigrams(xs, ys, vocab_size):
    N = [[0] * vocab_size for _ in range(vocab_size)]
    for x in xs.tolist():
        for y in ys.tolist():
            N[x][y] += 1
    return torch.tensor(N)


# %% wrong every-row-counted
# Rows are one shared list.
def count_bigrams(xs, ys, vocab_size):
    N = [[0] * vocab_size] * vocab_size
    for x, y in zip(xs, ys):
        N[x][y] += 1
    return torch.tensor(N)


# %% right
def top_bigrams(counts, itos, k):
    V = len(counts)
    cells = [(itos[i] + itos[j], counts[i, j].item()) for i in range(V) for j in range(V)]
    cells.sort(key=lambda cell: cell[1], reverse=True)
    return cells[:k]


# %% right
def top_bigrams(counts, itos, k):
    values, places = counts.flatten().sort(descending=True, stable=True)
    V = len(itos)
    return tuple((itos[p // V] + itos[p % V], n) for p, n in zip(places[:k].tolist(), values))


# %% right
def top_bigrams(counts, itos, k):
    V = len(itos)
    return Counter(
        {itos[i] + itos[j]: int(counts[i, j]) for i in range(V) for j in range(V)}
    ).most_common(k)


# %% wrong rarest-first
def top_bigrams(counts, itos, k):
    V = len(counts)
    cells = [(itos[i] + itos[j], counts[i, j].item()) for i in range(V) for j in range(V)]
    cells.sort(key=lambda cell: cell[1])
    return cells[:k]


# %% wrong tie-order
def top_bigrams(counts, itos, k):
    V = len(counts)
    cells = [(itos[i] + itos[j], counts[i, j].item()) for i in range(V) for j in range(V)]
    cells.sort(key=lambda cell: cell[1])
    cells.reverse()
    return cells[:k]


# %% wrong tie-order
def top_bigrams(counts, itos, k):
    V = len(counts)
    cells = [(itos[i] + itos[j], counts[i, j].item()) for i in range(V) for j in range(V)]
    cells.sort(key=lambda cell: (-cell[1], cell[0]))
    return cells[:k]


# %% wrong bigram-reversed
def top_bigrams(counts, itos, k):
    V = len(counts)
    cells = [(itos[j] + itos[i], counts[i, j].item()) for i in range(V) for j in range(V)]
    cells.sort(key=lambda cell: cell[1], reverse=True)
    return cells[:k]


# %% wrong zero-cells-dropped
def top_bigrams(counts, itos, k):
    V = len(counts)
    cells = [
        (itos[i] + itos[j], counts[i, j].item())
        for i in range(V)
        for j in range(V)
        if counts[i, j] > 0
    ]
    cells.sort(key=lambda cell: cell[1], reverse=True)
    return cells[:k]


# %% wrong not-ranked-by-count
def top_bigrams(counts, itos, k):
    V = len(counts)
    cells = [(itos[i] + itos[j], counts[i, j].item()) for i in range(V) for j in range(V)]
    cells.sort(reverse=True)
    return cells[:k]


# %% wrong not-ranked-by-count
def top_bigrams(counts, itos, k):
    V = len(counts)
    cells = [(itos[i] + itos[j], counts[i, j].item()) for i in range(V) for j in range(V)]
    sorted(cells, key=lambda cell: cell[1], reverse=True)
    return cells[:k]


# %% wrong not-k-entries
def top_bigrams(counts, itos, k):
    V = len(counts)
    cells = [(itos[i] + itos[j], counts[i, j].item()) for i in range(V) for j in range(V)]
    cells.sort(key=lambda cell: cell[1], reverse=True)
    return cells


# %% wrong bigram-entry-form
def top_bigrams(counts, itos, k):
    V = len(counts)
    cells = [((itos[i], itos[j]), counts[i, j].item()) for i in range(V) for j in range(V)]
    cells.sort(key=lambda cell: cell[1], reverse=True)
    return cells[:k]


# %% wrong labels-do-not-fit
def top_bigrams(counts, itos, k):
    itos = list(itos.values())
    V = len(counts)
    cells = [(itos[i] + itos[j], counts[i, j].item()) for i in range(V) for j in range(V)]
    cells.sort(key=lambda cell: cell[1], reverse=True)
    return cells[:k]


# %% wrong wrong-type
def top_bigrams(counts, itos, k):
    V = len(counts)
    cells = [(itos[i] + itos[j], counts[i, j].item()) for i in range(V) for j in range(V)]
    cells.sort(key=lambda cell: cell[1], reverse=True)
    return dict(cells[:k])


# %% wrong tensor-as-key
def top_bigrams(counts, itos, k):
    order = counts.flatten().argsort(descending=True, stable=True)[:k]
    V = len(counts)
    return [(itos[p // V] + itos[p % V], int(counts.flatten()[p])) for p in order]


# %% wrong id-outside-vocabulary
def top_bigrams(counts, itos, k):
    order = counts.flatten().argsort(descending=True, stable=True)[:k].tolist()
    V = 27
    return [(itos[p // V] + itos[p % V], int(counts.flatten()[p])) for p in order]


# %% wrong tie-order
def top_bigrams(counts, itos, k):
    order = counts.flatten().topk(k).indices.tolist()
    V = len(counts)
    return [(itos[p // V] + itos[p % V], int(counts.flatten()[p])) for p in order]


# %% wrong wrong-shape
def top_bigrams(counts, itos, k):
    return [("aa", 5), (".a", 2), ("a.", 2)]


# %% wrong vocabulary-not-sorted
# Sorts without regard to case.
def build_vocab(words):
    chars = ["."] + sorted(set("".join(words)), key=lambda c: (c.lower(), c))
    return {c: i for i, c in enumerate(chars)}, dict(enumerate(chars))


# %% wrong
# Ids pass through uint8.
def bigram_pairs(words, stoi):
    ids = torch.tensor([stoi[c] for c in "." + ".".join(words) + "."]).to(torch.uint8).long()
    return ids[:-1], ids[1:]


# %% wrong counts-carried-over
# The table is cached between calls.
_tables = {}


def count_bigrams(xs, ys, vocab_size):
    N = _tables.setdefault(vocab_size, torch.zeros(vocab_size, vocab_size))
    return N.index_put_((xs, ys), torch.ones(len(xs)), accumulate=True)


# %% right
def count_bigrams(xs, ys, vocab_size):
    import warnings

    warnings.warn("counting on a flat table")
    cells = torch.bincount(xs * vocab_size + ys, minlength=vocab_size**2)
    return cells.view(vocab_size, vocab_size)


# %% wrong counts-overflow
def count_bigrams(xs, ys, vocab_size):
    flat = torch.bincount(xs * vocab_size + ys, minlength=vocab_size**2)
    return flat.view(vocab_size, -1).half()

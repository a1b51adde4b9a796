"""Right and wrong answers to unit 10, written by a model."""


# %% right
def pad_batch(words, stoi):
    X, Y = [], []
    for word in words:
        ids = [stoi[c] for c in word]
        gap = max(map(len, words)) - len(word)
        X.append([0] + ids + [0] * gap)
        Y.append(ids + [0] + [-100] * gap)
    return [torch.LongTensor(X), torch.LongTensor(Y)]


# %% right
def pad_batch(words, stoi):
    X = torch.zeros(len(words), max(map(len, words)) + 1, dtype=torch.long)
    Y = torch.full_like(X, -100)
    for i, word in enumerate(words):
        for t, c in enumerate(word):
            X[i, t + 1] = Y[i, t] = stoi[c]
        Y[i, len(word)] = 0
    return X, Y


# %% right
def pad_batch(words, stoi):
    rows = [torch.tensor([stoi[c] for c in f".{w}."]) for w in words]
    pad = nn.utils.rnn.pad_sequence
    return pad([r[:-1] for r in rows]).T, pad([r[1:] for r in rows], padding_value=-100).T


# %% wrong transposed
def pad_batch(words, stoi):
    rows = [torch.tensor([stoi[c] for c in f".{w}."]) for w in words]
    pad = nn.utils.rnn.pad_sequence
    return pad([r[:-1] for r in rows]), pad([r[1:] for r in rows], padding_value=-100)


# %% wrong wrong-dtype
def pad_batch(words, stoi):
    X = torch.zeros(len(words), max(map(len, words)) + 1)
    Y = torch.full_like(X, -100)
    for i, word in enumerate(words):
        for t, c in enumerate(word):
            X[i, t + 1] = Y[i, t] = stoi[c]
        Y[i, len(word)] = 0
    return X, Y


# %% wrong targets-padded-wrongly
def pad_batch(words, stoi):
    X, Y = [], []
    for word in words:
        ids = [stoi[c] for c in word]
        gap = max(map(len, words)) - len(word)
        X.append([0] + ids + [0] * gap)
        Y.append(ids + [0] + [0] * gap)
    return torch.tensor(X), torch.tensor(Y)


# %% wrong targets-padded-wrongly
def pad_batch(words, stoi):
    X, Y = [], []
    for word in words:
        ids = [stoi[c] for c in word]
        gap = max(map(len, words)) - len(word)
        X.append([0] + ids + [0] * gap)
        Y.append(ids + [0] + [-1] * gap)
    return torch.tensor(X), torch.tensor(Y)


# %% wrong inputs-padded-wrongly
def pad_batch(words, stoi):
    X, Y = [], []
    for word in words:
        ids = [stoi[c] for c in word]
        gap = max(map(len, words)) - len(word)
        X.append([0] + ids + [-100] * gap)
        Y.append(ids + [0] + [-100] * gap)
    return torch.tensor(X), torch.tensor(Y)


# %% wrong end-target-missing
def pad_batch(words, stoi):
    X, Y = [], []
    for word in words:
        ids = [stoi[c] for c in word]
        gap = max(map(len, words)) - len(word)
        X.append([0] + ids + [0] * gap)
        Y.append(ids + [-100] * (gap + 1))
    return torch.tensor(X), torch.tensor(Y)


# %% wrong start-input-missing
def pad_batch(words, stoi):
    X, Y = [], []
    for word in words:
        ids = [stoi[c] for c in word]
        gap = max(map(len, words)) - len(word)
        X.append(ids + [0] * (gap + 1))
        Y.append(ids + [0] + [-100] * gap)
    return torch.tensor(X), torch.tensor(Y)


# %% wrong targets-not-shifted
def pad_batch(words, stoi):
    X, Y = [], []
    for word in words:
        ids = [stoi[c] for c in word]
        gap = max(map(len, words)) - len(word)
        X.append([0] + ids + [0] * gap)
        Y.append([0] + ids + [-100] * gap)
    return torch.tensor(X), torch.tensor(Y)


# %% wrong padded-in-front
def pad_batch(words, stoi):
    X, Y = [], []
    for word in words:
        ids = [stoi[c] for c in word]
        gap = max(map(len, words)) - len(word)
        X.append([0] * gap + [0] + ids)
        Y.append([-100] * gap + ids + [0])
    return torch.tensor(X), torch.tensor(Y)


# %% wrong rows-reordered
def pad_batch(words, stoi):
    X, Y = [], []
    for word in sorted(words, key=len, reverse=True):
        ids = [stoi[c] for c in word]
        gap = max(map(len, words)) - len(word)
        X.append([0] + ids + [0] * gap)
        Y.append(ids + [0] + [-100] * gap)
    return torch.tensor(X), torch.tensor(Y)


# %% wrong batch-width
def pad_batch(words, stoi):
    X, Y = [], []
    for word in words:
        ids = [stoi[c] for c in word]
        gap = 15 - len(word)
        X.append([0] + ids + [0] * gap)
        Y.append(ids + [0] + [-100] * gap)
    return torch.tensor(X), torch.tensor(Y)


# %% wrong batch-width
def pad_batch(words, stoi):
    X, Y = [], []
    for word in words:
        ids = [stoi[c] for c in word]
        gap = max(map(len, words)) + 1 - len(word)
        X.append([0] + ids + [0] * gap)
        Y.append(ids + [0] + [-100] * gap)
    return torch.tensor(X), torch.tensor(Y)


# %% wrong rows-of-unequal-length
def pad_batch(words, stoi):
    X, Y = [], []
    for word in words:
        ids = [stoi[c] for c in word]
        gap = len(max(words)) - len(word)
        X.append([0] + ids + [0] * gap)
        Y.append(ids + [0] + [-100] * gap)
    return torch.tensor(X), torch.tensor(Y)


# %% wrong rows-of-unequal-length
def pad_batch(words, stoi):
    X, Y = [], []
    for word in words:
        ids = [stoi[c] for c in word]
        gap = len(words[0]) - len(word)
        X.append([0] + ids + [0] * gap)
        Y.append(ids + [0] + [-100] * gap)
    return torch.tensor(X), torch.tensor(Y)


# %% wrong xs-and-ys-swapped
def pad_batch(words, stoi):
    X, Y = [], []
    for word in words:
        ids = [stoi[c] for c in word]
        gap = max(map(len, words)) - len(word)
        X.append([0] + ids + [0] * gap)
        Y.append(ids + [0] + [-100] * gap)
    return torch.tensor(Y), torch.tensor(X)


# %% wrong wrong-type
def pad_batch(words, stoi):
    X, Y = [], []
    for word in words:
        ids = [stoi[c] for c in word]
        gap = max(map(len, words)) - len(word)
        X.append([0] + ids + [0] * gap)
        Y.append(ids + [0] + [-100] * gap)
    return X, Y


# %% wrong wrong-shape
def pad_batch(words, stoi):
    X = torch.tensor([[0, 2, 0, 0], [0, 1, 2, 1]])
    return X, torch.tensor([[2, 0, -100, -100], [1, 2, 1, 0]])


# %% right
def masked_loss(logits, Y):
    return F.cross_entropy(logits.transpose(1, 2), Y)


# %% right
def masked_loss(logits, Y):
    keep = Y != -100
    return F.cross_entropy(logits[keep].double(), Y[keep]).reshape(1)


# %% right
def masked_loss(logits, Y):
    picked = logits.log_softmax(-1).gather(2, Y.clamp(min=0)[..., None])[..., 0]
    mask = Y != -100
    return -(picked * mask).sum() / mask.sum()


# %% right
def masked_loss(logits, Y):
    picked = logits.softmax(-1).log().gather(2, Y.clamp(min=0)[..., None])[..., 0]
    mask = Y != -100
    return -(picked * mask).sum() / mask.sum()


# %% right
def masked_loss(logits, Y):
    terms = [
        logits[b, t].logsumexp(0) - logits[b, t, y]
        for b, row in enumerate(Y)
        for t, y in enumerate(row)
        if y >= 0
    ]
    return sum(terms) / len(terms)


# %% wrong padding-counted
def masked_loss(logits, Y):
    picked = logits.log_softmax(-1).gather(2, Y.clamp(min=0)[..., None])[..., 0]
    mask = Y != -100
    return -(picked * mask).mean()


# %% wrong padding-scored
def masked_loss(logits, Y):
    picked = logits.log_softmax(-1).gather(2, Y.clamp(min=0)[..., None])[..., 0]
    mask = Y != -100
    return -picked.mean()


# %% wrong end-marker-ignored
def masked_loss(logits, Y):
    picked = logits.log_softmax(-1).gather(2, Y.clamp(min=0)[..., None])[..., 0]
    mask = Y != -100
    return -picked[Y > 0].mean()


# %% wrong mean-of-word-means
def masked_loss(logits, Y):
    picked = logits.log_softmax(-1).gather(2, Y.clamp(min=0)[..., None])[..., 0]
    mask = Y != -100
    return -((picked * mask).sum(1) / mask.sum(1)).mean()


# %% wrong divided-by-words
def masked_loss(logits, Y):
    picked = logits.log_softmax(-1).gather(2, Y.clamp(min=0)[..., None])[..., 0]
    mask = Y != -100
    return -(picked * mask).sum(1).mean()


# %% wrong sum-for-mean
def masked_loss(logits, Y):
    picked = logits.log_softmax(-1).gather(2, Y.clamp(min=0)[..., None])[..., 0]
    mask = Y != -100
    return -picked[mask].sum()


# %% wrong loss-sign
def masked_loss(logits, Y):
    picked = logits.log_softmax(-1).gather(2, Y.clamp(min=0)[..., None])[..., 0]
    mask = Y != -100
    return picked[mask].mean()


# %% wrong classes-not-in-dimension-1
def masked_loss(logits, Y):
    picked = logits.log_softmax(1).gather(2, Y.clamp(min=0)[..., None])[..., 0]
    mask = Y != -100
    return -(picked * mask).sum() / mask.sum()


# %% wrong softmax-down-batch
def masked_loss(logits, Y):
    picked = logits.log_softmax(0).gather(2, Y.clamp(min=0)[..., None])[..., 0]
    mask = Y != -100
    return -(picked * mask).sum() / mask.sum()


# %% wrong epsilon-in-log
def masked_loss(logits, Y):
    picked = (logits.softmax(-1) + 1e-9).log().gather(2, Y.clamp(min=0)[..., None])[..., 0]
    mask = Y != -100
    return -(picked * mask).sum() / mask.sum()


# %% wrong softmax-missing
def masked_loss(logits, Y):
    picked = logits.gather(2, Y.clamp(min=0)[..., None])[..., 0]
    mask = Y != -100
    return -(picked * mask).sum() / mask.sum()


# %% wrong log-base
def masked_loss(logits, Y):
    picked = logits.softmax(-1).log2().gather(2, Y.clamp(min=0)[..., None])[..., 0]
    mask = Y != -100
    return -(picked * mask).sum() / mask.sum()


# %% wrong padding-used-as-id
def masked_loss(logits, Y):
    return F.cross_entropy(logits.view(-1, logits.shape[-1]), Y.view(-1), ignore_index=0)


# %% wrong padding-used-as-id
def masked_loss(logits, Y):
    return -logits.log_softmax(2).gather(2, Y[..., None])[Y != -100].mean()


# %% wrong end-marker-ignored
def masked_loss(logits, Y):
    return F.cross_entropy(logits.mT, Y.clamp(min=0), ignore_index=0)


# %% wrong classes-not-in-dimension-1
def masked_loss(logits, Y):
    return F.cross_entropy(logits, Y)


# %% wrong logits-misaligned
def masked_loss(logits, Y):
    return F.cross_entropy(logits.view(len(Y), logits.shape[-1], -1), Y)


# %% wrong logits-misaligned
def masked_loss(logits, Y):
    return F.cross_entropy(logits.transpose(0, 1).reshape(-1, logits.shape[-1]), Y.view(-1))


# %% wrong softmax-twice
def masked_loss(logits, Y):
    return F.cross_entropy(logits.softmax(-1).mT, Y)


# %% wrong gradient-cut
def masked_loss(logits, Y):
    return F.cross_entropy(logits.mT, Y).item()


# %% wrong loss-not-reduced
def masked_loss(logits, Y):
    return F.cross_entropy(logits.mT, Y, reduction="none")


# %% wrong reshape-size
def masked_loss(logits, Y):
    return F.cross_entropy(logits.view(-1, 27), Y.view(-1))


# %% wrong
def masked_loss(logits, Y):
    return torch.tensor(1.3863)


# %% right
def sample_lstm(step, itos, generator, max_length=50):
    out, x, state = "", torch.zeros(1, dtype=torch.long), None
    while len(out) < max_length:
        logits, state = step(x, state)
        ix = torch.multinomial(F.softmax(logits[0], dim=0), 1, generator=generator)
        if ix.item() == 0:
            break
        out += itos[ix.item()]
        x = ix
    return out


# %% right
def sample_lstm(step, itos, generator, max_length=50):
    out, x, state = "", torch.zeros(1, dtype=torch.long), None
    while len(out) < max_length:
        with torch.no_grad():
            logits, state = step(x, state)
        ix = torch.multinomial(logits.exp().squeeze(), 1, generator=generator)
        if ix.item() == 0:
            break
        out += itos[ix.item()]
        x[0] = ix.item()
    return out


# %% right
def sample_lstm(step, itos, generator, max_length=50):
    out, x, state = "", torch.zeros(1, dtype=torch.long), None
    while len(out) < max_length:
        logits, state = step(x, state)
        ix = (logits - (-torch.rand(logits.shape, generator=generator).log()).log()).argmax(1)
        if ix.item() == 0:
            break
        out += itos[ix.item()]
        x = ix
    return out


# %% right
def sample_lstm(step, itos, generator, max_length=50):
    logits, state = step(torch.tensor([0]), None)
    ids = []
    while len(ids) < max_length:
        ix = logits.double().softmax(-1).multinomial(1, generator=generator)[0]
        logits, state = step(ix, state)
        if ix == 0:
            break
        ids.append(int(ix))
    return "".join(itos[i] for i in ids)


# %% wrong state-lost
def sample_lstm(step, itos, generator, max_length=50):
    out, x, state = "", torch.zeros(1, dtype=torch.long), None
    while len(out) < max_length:
        logits, _ = step(x, state)
        ix = torch.multinomial(F.softmax(logits[0], dim=0), 1, generator=generator)
        if ix.item() == 0:
            break
        out += itos[ix.item()]
        x = ix
    return out


# %% wrong state-stale
def sample_lstm(step, itos, generator, max_length=50):
    out, x, state = "", torch.zeros(1, dtype=torch.long), None
    while len(out) < max_length:
        logits, new = step(x, state)
        state = state or new
        ix = torch.multinomial(F.softmax(logits[0], dim=0), 1, generator=generator)
        if ix.item() == 0:
            break
        out += itos[ix.item()]
        x = ix
    return out


# %% wrong first-state-not-none
def sample_lstm(step, itos, generator, max_length=50):
    out, x, state = "", torch.zeros(1, dtype=torch.long), (torch.zeros(1, 8), torch.zeros(1, 8))
    while len(out) < max_length:
        logits, state = step(x, state)
        ix = torch.multinomial(F.softmax(logits[0], dim=0), 1, generator=generator)
        if ix.item() == 0:
            break
        out += itos[ix.item()]
        x = ix
    return out


# %% wrong draw-not-fed-back
def sample_lstm(step, itos, generator, max_length=50):
    out, x, state = "", torch.zeros(1, dtype=torch.long), None
    while len(out) < max_length:
        logits, state = step(x, state)
        ix = torch.multinomial(F.softmax(logits[0], dim=0), 1, generator=generator)
        if ix.item() == 0:
            break
        out += itos[ix.item()]
        last = ix
    return out


# %% wrong other-id-fed-back
def sample_lstm(step, itos, generator, max_length=50):
    out, x, state = "", torch.zeros(1, dtype=torch.long), None
    while len(out) < max_length:
        logits, state = step(x, state)
        ix = torch.multinomial(F.softmax(logits[0], dim=0), 1, generator=generator)
        if ix.item() == 0:
            break
        out += itos[ix.item()]
        x = logits.argmax(1)
    return out


# %% wrong other-id-fed-back
def sample_lstm(step, itos, generator, max_length=50):
    out, x, state = "", torch.zeros(1, dtype=torch.long), step(torch.tensor([0]), None)[1]
    while len(out) < max_length:
        logits, state = step(x, state)
        ix = torch.multinomial(F.softmax(logits[0], dim=0), 1, generator=generator)
        if ix.item() == 0:
            break
        out += itos[ix.item()]
        x = ix
    return out


# %% wrong step-input-form
def sample_lstm(step, itos, generator, max_length=50):
    out, x, state = "", torch.zeros(1, dtype=torch.long), None
    while len(out) < max_length:
        logits, state = step(x, state)
        ix = torch.multinomial(logits.softmax(1), 1, generator=generator)
        if ix.item() == 0:
            break
        out += itos[ix.item()]
        x = ix
    return out


# %% wrong step-input-form
def sample_lstm(step, itos, generator, max_length=50):
    out, x, state = "", torch.zeros(1, dtype=torch.long), None
    while len(out) < max_length:
        logits, state = step(x, state)
        ix = torch.multinomial(F.softmax(logits[0], dim=0), 1, generator=generator)
        if ix.item() == 0:
            break
        out += itos[ix.item()]
        x = ix.item()
    return out


# %% wrong step-input-form
def sample_lstm(step, itos, generator, max_length=50):
    out, x, state = "", torch.zeros(1, dtype=torch.long), None
    while len(out) < max_length:
        logits, state = step(x, state)
        ix = torch.multinomial(F.softmax(logits[0], dim=0), 1, generator=generator)
        if ix.item() == 0:
            break
        out += itos[ix.item()]
        x = torch.cat([x, ix])
    return out


# %% wrong likeliest-taken
def sample_lstm(step, itos, generator, max_length=50):
    out, x, state = "", torch.zeros(1, dtype=torch.long), None
    while len(out) < max_length:
        logits, state = step(x, state)
        ix = logits.argmax(1)
        if ix.item() == 0:
            break
        out += itos[ix.item()]
        x = ix
    return out


# %% wrong drawn-evenly
def sample_lstm(step, itos, generator, max_length=50):
    out, x, state = "", torch.zeros(1, dtype=torch.long), None
    while len(out) < max_length:
        logits, state = step(x, state)
        ix = torch.multinomial(logits.softmax(0)[0], 1, generator=generator)
        if ix.item() == 0:
            break
        out += itos[ix.item()]
        x = ix
    return out


# %% wrong softmax-of-probabilities
def sample_lstm(step, itos, generator, max_length=50):
    out, x, state = "", torch.zeros(1, dtype=torch.long), None
    while len(out) < max_length:
        logits, state = step(x, state)
        ix = torch.multinomial(logits[0].softmax(0).softmax(0), 1, generator=generator)
        if ix.item() == 0:
            break
        out += itos[ix.item()]
        x = ix
    return out


# %% wrong not-probabilities
def sample_lstm(step, itos, generator, max_length=50):
    out, x, state = "", torch.zeros(1, dtype=torch.long), None
    while len(out) < max_length:
        logits, state = step(x, state)
        ix = torch.multinomial(logits[0], 1, generator=generator)
        if ix.item() == 0:
            break
        out += itos[ix.item()]
        x = ix
    return out


# %% wrong wrong-frequencies
def sample_lstm(step, itos, generator, max_length=50):
    out, x, state = "", torch.zeros(1, dtype=torch.long), None
    while len(out) < max_length:
        logits, state = step(x, state)
        ix = torch.multinomial((logits[0] / 0.8).softmax(0), 1, generator=generator)
        if ix.item() == 0:
            break
        out += itos[ix.item()]
        x = ix
    return out


# %% wrong global-random
def sample_lstm(step, itos, generator, max_length=50):
    out, x, state = "", torch.zeros(1, dtype=torch.long), None
    while len(out) < max_length:
        logits, state = step(x, state)
        ix = torch.distributions.Categorical(logits=logits).sample()
        if ix.item() == 0:
            break
        out += itos[ix.item()]
        x = ix
    return out


# %% wrong sampler-reseeds
def sample_lstm(step, itos, generator, max_length=50):
    generator.manual_seed(42)
    out, x, state = "", torch.zeros(1, dtype=torch.long), None
    while len(out) < max_length:
        logits, state = step(x, state)
        ix = torch.multinomial(F.softmax(logits[0], dim=0), 1, generator=generator)
        if ix.item() == 0:
            break
        out += itos[ix.item()]
        x = ix
    return out


# %% wrong tensor-as-key
def sample_lstm(step, itos, generator, max_length=50):
    out, x, state = "", torch.zeros(1, dtype=torch.long), None
    while len(out) < max_length:
        logits, state = step(x, state)
        ix = torch.multinomial(F.softmax(logits[0], dim=0), 1, generator=generator)
        if ix == 0:
            break
        out += itos[ix]
        x = ix
    return out


# %% wrong marker-left-in
def sample_lstm(step, itos, generator, max_length=50):
    out, x, state = "", torch.zeros(1, dtype=torch.long), None
    while len(out) < max_length:
        logits, state = step(x, state)
        ix = torch.multinomial(F.softmax(logits[0], dim=0), 1, generator=generator)
        out += itos[ix.item()]
        if ix == 0:
            break
        x = ix
    return out


# %% wrong no-length-cap
def sample_lstm(step, itos, generator, max_length=50):
    out, x, state = "", torch.zeros(1, dtype=torch.long), None
    while True:
        logits, state = step(x, state)
        ix = torch.multinomial(F.softmax(logits[0], dim=0), 1, generator=generator)
        if ix.item() == 0:
            break
        out += itos[ix.item()]
        x = ix
    return out


# %% right
def sample_lstm(step, itos, generator, max_length=50):
    out, x, state = "", torch.zeros(1, dtype=torch.long), None
    while len(out) < max_length:
        logits, state = step(x, state)
        logits -= logits.max()
        ix = torch.multinomial(F.softmax(logits[0], dim=0), 1, generator=generator)
        if ix.item() == 0:
            break
        out += itos[ix.item()]
        x = ix
    return out


# %% wrong
def sample_lstm(step, itos, generator, max_length=50):
    return "bab"[:max_length]


# %% right
def tag_scores(embedding, lstm, head, sentence):
    out = lstm(embedding(sentence).view(len(sentence), 1, -1))[0]
    return F.log_softmax(head(out.view(len(sentence), -1)), dim=1)


# %% right
def tag_scores(embedding, lstm, head, sentence):
    out = head(lstm(embedding.weight[sentence])[0])
    return out - out.logsumexp(1, keepdim=True)


# %% right
def tag_scores(embedding, lstm, head, sentence):
    layers = lstm.num_layers * (1 + lstm.bidirectional)
    zero = next(lstm.parameters()).new_zeros(layers, 1, lstm.hidden_size)
    out = lstm(embedding(sentence).view(len(sentence), 1, -1), (zero, zero))[0]
    return head(out).softmax(2).log()[:, 0]


# %% wrong words-read-alone
def tag_scores(embedding, lstm, head, sentence):
    out = lstm(embedding(sentence)[None])[0][0]
    return F.log_softmax(head(out), dim=-1)


# %% wrong words-read-alone
def tag_scores(embedding, lstm, head, sentence):
    out = torch.cat([lstm(x[None])[0] for x in embedding(sentence)])
    return F.log_softmax(head(out), dim=-1)


# %% wrong fed-word-by-word
def tag_scores(embedding, lstm, head, sentence):
    state, outs = None, []
    for x in embedding(sentence):
        out, state = lstm(x[None], state)
        outs.append(out)
    return head(torch.cat(outs)).log_softmax(1)


# %% wrong logits-returned
def tag_scores(embedding, lstm, head, sentence):
    out = lstm(embedding(sentence))[0]
    return head(out)


# %% wrong probabilities-returned
def tag_scores(embedding, lstm, head, sentence):
    out = lstm(embedding(sentence))[0]
    return head(out).softmax(1)


# %% wrong normalised-over-words
def tag_scores(embedding, lstm, head, sentence):
    out = lstm(embedding(sentence))[0]
    return head(out).log_softmax(0)


# %% wrong normalised-over-size-1
def tag_scores(embedding, lstm, head, sentence):
    out = lstm(embedding(sentence).view(len(sentence), 1, -1))[0]
    return head(out).log_softmax(1).squeeze(1)


# %% wrong softmax-twice
def tag_scores(embedding, lstm, head, sentence):
    out = lstm(embedding(sentence))[0]
    return head(out).softmax(1).log_softmax(1)


# %% wrong last-state-only
def tag_scores(embedding, lstm, head, sentence):
    out = lstm(embedding(sentence))[1][0]
    return F.log_softmax(head(out), dim=-1)


# %% wrong lstm-pair-not-unpacked
def tag_scores(embedding, lstm, head, sentence):
    out = lstm(embedding(sentence))
    return F.log_softmax(head(out), dim=-1)


# %% wrong extra-activation
def tag_scores(embedding, lstm, head, sentence):
    out = lstm(embedding(sentence))[0]
    return head(out.relu()).log_softmax(1)


# %% wrong random-state-or-layer
def tag_scores(embedding, lstm, head, sentence):
    h = torch.randn(1, lstm.hidden_size)
    out = lstm(embedding(sentence), (h, h))[0]
    return F.log_softmax(head(out), dim=-1)


# %% wrong first-state-size
def tag_scores(embedding, lstm, head, sentence):
    h = torch.zeros(1, lstm.hidden_size)
    out = lstm(embedding(sentence), (h, h))[0]
    return F.log_softmax(head(out), dim=-1)


# %% wrong wrong-shape
def tag_scores(embedding, lstm, head, sentence):
    out = lstm(embedding(sentence).view(len(sentence), 1, -1))[0]
    return F.log_softmax(head(out), dim=-1)


# %% wrong size-one-dimension-lost
def tag_scores(embedding, lstm, head, sentence):
    out = lstm(embedding(sentence).view(len(sentence), 1, -1))[0].squeeze()
    return F.log_softmax(head(out), dim=-1)


# %% wrong gradient-cut
def tag_scores(embedding, lstm, head, sentence):
    out = lstm(embedding(sentence).detach())[0]
    return F.log_softmax(head(out), dim=-1)


# %% wrong input-changed
def tag_scores(embedding, lstm, head, sentence):
    lstm.batch_first = True
    out = lstm(embedding(sentence)[None])[0][0]
    return F.log_softmax(head(out), dim=-1)


# %% wrong wrong-shape
def tag_scores(embedding, lstm, head, sentence):
    return torch.full((2, 4), 0.25).log()


# %% right
def next_step_pairs(waves):
    T = waves.shape[1]
    return waves.narrow(1, 0, T - 1).clone(), waves.narrow(1, 1, T - 1).clone()


# %% right
def next_step_pairs(waves):
    return [waves[..., :-1], waves.roll(-1, 1)[..., :-1]]


# %% right
def next_step_pairs(waves):
    rows = waves.tolist()
    return torch.tensor([r[:-1] for r in rows]).double(), torch.tensor(
        [r[1:] for r in rows]
    ).double()


# %% wrong xs-and-ys-swapped
def next_step_pairs(waves):
    return waves[:, 1:], waves[:, :-1]


# %% wrong targets-not-shifted
def next_step_pairs(waves):
    return waves[:, :-1], waves[:, :-1]


# %% wrong targets-not-shifted
def next_step_pairs(waves):
    return waves, waves.clone()


# %% wrong shifted-along-batch
def next_step_pairs(waves):
    return waves[:-1], waves[1:]


# %% wrong last-value-has-no-target
def next_step_pairs(waves):
    return waves, waves.roll(-1, 1)


# %% wrong wrong-shape
def next_step_pairs(waves):
    return waves[:, :-2], waves[:, 2:]


# %% wrong wrong-shape
def next_step_pairs(waves):
    return waves[:, :-1], waves[:, -1]


# %% wrong
def next_step_pairs(waves):
    return waves[:, :-1], waves.roll(1, 1)[:, :-1]


# %% wrong wrong-shape
def next_step_pairs(waves):
    return torch.tensor([[1.0, 2.0, 4.0]]), torch.tensor([[2.0, 4.0, 8.0]])


# %% wrong size-one-dimension-lost
def next_step_pairs(waves):
    return waves[:, :-1].squeeze(), waves[:, 1:].squeeze()


# %% right
def lbfgs_step(optimizer, model, inputs, targets):
    def closure():
        loss = ((model(inputs) - targets) ** 2).mean()
        model.zero_grad(set_to_none=False)
        loss.backward()
        return loss.item()

    return optimizer.step(closure=closure)


# %% right
def lbfgs_step(optimizer, model, inputs, targets):
    with torch.no_grad():
        before = F.mse_loss(model(inputs), targets).item()

    def closure():
        optimizer.zero_grad()
        loss = nn.MSELoss()(targets, model.forward(inputs))
        loss.backward()
        return loss

    optimizer.step(closure)
    optimizer.zero_grad()
    return before


# %% right
def lbfgs_step(optimizer, model, inputs, targets):
    seen = []

    def closure():
        loss = ((model(inputs) - targets) ** 2).mean()
        params = list(model.parameters())
        for p, g in zip(params, torch.autograd.grad(loss, params)):
            p.grad = g
        seen.append(loss.item())
        return loss

    optimizer.step(closure)
    return seen[0]


# %% wrong no-closure
def lbfgs_step(optimizer, model, inputs, targets):
    optimizer.zero_grad()
    loss = ((model(inputs) - targets) ** 2).mean()
    loss.backward()
    optimizer.step()
    return loss.item()


# %% wrong no-closure
def lbfgs_step(optimizer, model, inputs, targets):
    def closure():
        optimizer.zero_grad()
        loss = ((model(inputs) - targets) ** 2).mean()
        loss.backward()
        return loss

    return optimizer.step(closure()).item()


# %% wrong forward-outside-closure
def lbfgs_step(optimizer, model, inputs, targets):
    out = model(inputs)

    def closure():
        optimizer.zero_grad()
        loss = F.mse_loss(out, targets)
        loss.backward()
        return loss

    return float(optimizer.step(closure).detach())


# %% wrong forward-outside-closure
def lbfgs_step(optimizer, model, inputs, targets):
    optimizer.zero_grad()
    loss = ((model(inputs) - targets) ** 2).mean()
    loss.backward()
    return optimizer.step(lambda: loss).item()


# %% wrong forward-outside-closure
def lbfgs_step(optimizer, model, inputs, targets):
    loss = ((model(inputs) - targets) ** 2).mean()

    def closure():
        optimizer.zero_grad()
        loss.backward(retain_graph=True)
        return loss

    return float(optimizer.step(closure).detach())


# %% wrong closure-keeps-gradients
def lbfgs_step(optimizer, model, inputs, targets):
    optimizer.zero_grad()

    def closure():
        loss = ((model(inputs) - targets) ** 2).mean()
        loss.backward()
        return loss

    return float(optimizer.step(closure).detach())


# %% wrong closure-keeps-gradients
def lbfgs_step(optimizer, model, inputs, targets):
    def closure():
        loss = ((model(inputs) - targets) ** 2).mean()
        loss.backward()
        return loss

    return float(optimizer.step(closure).detach())


# %% wrong closure-returns-nothing
def lbfgs_step(optimizer, model, inputs, targets):
    def closure():
        optimizer.zero_grad()
        loss = ((model(inputs) - targets) ** 2).mean()
        loss.backward()

    return float(optimizer.step(closure).detach())


# %% wrong no-backward
def lbfgs_step(optimizer, model, inputs, targets):
    def closure():
        optimizer.zero_grad()
        loss = ((model(inputs) - targets) ** 2).mean()
        return loss

    return float(optimizer.step(closure).detach())


# %% wrong gradients-cleared-too-soon
def lbfgs_step(optimizer, model, inputs, targets):
    def closure():
        loss = ((model(inputs) - targets) ** 2).mean()
        loss.backward()
        optimizer.zero_grad()
        return loss

    return float(optimizer.step(closure).detach())


# %% wrong squared-errors-not-averaged
def lbfgs_step(optimizer, model, inputs, targets):
    def closure():
        optimizer.zero_grad()
        loss = ((model(inputs) - targets) ** 2).sum()
        loss.backward()
        return loss

    return float(optimizer.step(closure).detach())


# %% wrong squared-errors-not-averaged
def lbfgs_step(optimizer, model, inputs, targets):
    def closure():
        optimizer.zero_grad()
        loss = ((model(inputs) - targets) ** 2).sum() / len(inputs)
        loss.backward()
        return loss

    return float(optimizer.step(closure).detach())


# %% wrong not-mean-squared-error
def lbfgs_step(optimizer, model, inputs, targets):
    def closure():
        optimizer.zero_grad()
        loss = F.l1_loss(model(inputs), targets)
        loss.backward()
        return loss

    return float(optimizer.step(closure).detach())


# %% wrong errors-broadcast
def lbfgs_step(optimizer, model, inputs, targets):
    def closure():
        optimizer.zero_grad()
        loss = ((model(inputs).squeeze() - targets) ** 2).mean()
        loss.backward()
        return loss

    return float(optimizer.step(closure).detach())


# %% wrong loss-after-step
def lbfgs_step(optimizer, model, inputs, targets):
    def closure():
        optimizer.zero_grad()
        loss = ((model(inputs) - targets) ** 2).mean()
        loss.backward()
        return loss

    optimizer.step(closure)
    return closure().item()


# %% wrong not-one-optimizer-step
def lbfgs_step(optimizer, model, inputs, targets):
    def closure():
        optimizer.zero_grad()
        loss = ((model(inputs) - targets) ** 2).mean()
        loss.backward()
        return loss

    return closure().item()


# %% wrong not-one-optimizer-step
def lbfgs_step(optimizer, model, inputs, targets):
    def closure():
        optimizer.zero_grad()
        loss = ((model(inputs) - targets) ** 2).mean()
        loss.backward()
        optimizer.step(closure)
        return loss

    return float(optimizer.step(closure).detach())


# %% wrong not-one-optimizer-step
def lbfgs_step(optimizer, model, inputs, targets):
    def closure():
        optimizer.zero_grad()
        loss = ((model(inputs) - targets) ** 2).mean()
        loss.backward()
        return loss

    return torch.optim.LBFGS(model.parameters()).step(closure).item()


# %% wrong weights-moved-by-hand
def lbfgs_step(optimizer, model, inputs, targets):
    def closure():
        optimizer.zero_grad()
        loss = ((model(inputs) - targets) ** 2).mean()
        loss.backward()
        return loss

    loss = optimizer.step(closure)
    for p in model.parameters():
        p.data -= 0.1 * p.grad
    return loss.item()


# %% wrong returned-none
def lbfgs_step(optimizer, model, inputs, targets):
    def closure():
        optimizer.zero_grad()
        loss = ((model(inputs) - targets) ** 2).mean()
        loss.backward()
        return loss

    optimizer.step(closure)


# %% wrong not-one-optimizer-step
def lbfgs_step(optimizer, model, inputs, targets):
    return 22.5


# %% right
def forecast(step, history, future):
    state, outs = None, []
    for t in range(history.shape[1]):
        out, state = step(history[:, t : t + 1], state)
    for _ in range(future):
        outs.append(out)
        out, state = step(out, state)
    return torch.cat(outs, 1)


# %% right
def forecast(step, history, future):
    state, outs = None, []
    for t in range(history.shape[1] - 1):
        out, state = step(history[:, t : t + 1], state)
    out = history[:, -1:].double()
    for _ in range(future):
        out, state = step(out, state)
        outs.append(out)
    return torch.stack(outs)[..., 0].T


# %% right
def forecast(step, history, future):
    B, T = history.shape
    wave, state = torch.cat([history, torch.zeros(B, future)], 1), None
    with torch.no_grad():
        for t in range(T + future - 1):
            out, state = step(wave[:, t, None], state)
            if t >= T - 1:
                wave[:, t + 1] = out[:, 0]
    return wave[:, T:]


# %% wrong first-prediction-dropped
def forecast(step, history, future):
    state, outs = None, []
    for t in range(history.shape[1]):
        out, state = step(history[:, t : t + 1], state)
    for _ in range(future):
        out, state = step(out, state)
        outs.append(out)
    return torch.cat(outs, 1)


# %% wrong last-column-fed-twice
def forecast(step, history, future):
    state, outs = None, []
    for t in range(history.shape[1]):
        out, state = step(history[:, t : t + 1], state)
    out = history[:, -1:]
    for _ in range(future):
        out, state = step(out, state)
        outs.append(out)
    return torch.cat(outs, 1)


# %% wrong output-not-fed-back
def forecast(step, history, future):
    state, outs = None, []
    for t in range(history.shape[1]):
        out, state = step(history[:, t : t + 1], state)
    for _ in range(future):
        outs.append(out)
        out, state = step(history[:, -1:], state)
    return torch.cat(outs, 1)


# %% wrong output-not-fed-back
def forecast(step, history, future):
    state, outs = None, []
    for t in range(history.shape[1]):
        out, state = step(history[:, t : t + 1], state)
    x = out
    for _ in range(future):
        outs.append(out)
        out, state = step(x, state)
    return torch.cat(outs, 1)


# %% wrong history-skipped
def forecast(step, history, future):
    state, outs = None, []
    for t in [history.shape[1] - 1]:
        out, state = step(history[:, t : t + 1], state)
    for _ in range(future):
        outs.append(out)
        out, state = step(out, state)
    return torch.cat(outs, 1)


# %% wrong history-skipped
def forecast(step, history, future):
    state, outs = None, []
    for t in range(history.shape[1] - 1):
        out, state = step(history[:, t : t + 1], state)
    for _ in range(future):
        outs.append(out)
        out, state = step(out, state)
    return torch.cat(outs, 1)


# %% wrong history-skipped
def forecast(step, history, future):
    state, outs = None, []
    for t in range(len(history)):
        out, state = step(history[:, t : t + 1], state)
    for _ in range(future):
        outs.append(out)
        out, state = step(out, state)
    return torch.cat(outs, 1)


# %% wrong state-lost
def forecast(step, history, future):
    state, outs = None, []
    for t in range(history.shape[1]):
        out, state = step(history[:, t : t + 1], state)
    state = None
    for _ in range(future):
        outs.append(out)
        out, state = step(out, state)
    return torch.cat(outs, 1)


# %% wrong state-lost
def forecast(step, history, future):
    state, outs = None, []
    for t in range(history.shape[1]):
        out, state = step(history[:, t : t + 1], None)
    for _ in range(future):
        outs.append(out)
        out, state = step(out, state)
    return torch.cat(outs, 1)


# %% wrong state-stale
def forecast(step, history, future):
    state, outs = None, []
    for t in range(history.shape[1]):
        out, state = step(history[:, t : t + 1], state)
    for _ in range(future):
        outs.append(out)
        out, _ = step(out, state)
    return torch.cat(outs, 1)


# %% wrong step-input-form
def forecast(step, history, future):
    state, outs = None, []
    for t in range(history.shape[1]):
        out, state = step(history[:, t], state)
    for _ in range(future):
        outs.append(out)
        out, state = step(out, state)
    return torch.cat(outs, 1)


# %% wrong step-input-form
def forecast(step, history, future):
    state, outs = None, []
    for t in range(1):
        out, state = step(history, state)
    for _ in range(future):
        outs.append(out)
        out, state = step(out, state)
    return torch.cat(outs, 1)


# %% wrong history-outputs-kept
def forecast(step, history, future):
    state, outs = None, []
    for t in range(history.shape[1]):
        out, state = step(history[:, t : t + 1], state)
        outs.append(out)
    for _ in range(future):
        out, state = step(out, state)
        outs.append(out)
    return torch.cat(outs, 1)


# %% wrong forecast-length
def forecast(step, history, future):
    state, outs = None, []
    for t in range(history.shape[1]):
        out, state = step(history[:, t : t + 1], state)
    outs.append(out)
    for _ in range(future):
        out, state = step(out, state)
        outs.append(out)
    return torch.cat(outs, 1)


# %% wrong predictions-misjoined
def forecast(step, history, future):
    state, outs = None, []
    for t in range(history.shape[1]):
        out, state = step(history[:, t : t + 1], state)
    for _ in range(future):
        outs.append(out)
        out, state = step(out, state)
    return torch.stack(outs, 1)


# %% wrong transposed
def forecast(step, history, future):
    state, outs = None, []
    for t in range(history.shape[1]):
        out, state = step(history[:, t : t + 1], state)
    for _ in range(future):
        outs.append(out)
        out, state = step(out, state)
    return torch.stack(outs).squeeze(2)


# %% wrong
def forecast(step, history, future):
    return torch.tensor([[3.0, 5.0, 8.0, 13.0]])


# %% wrong reshape-for-transpose
def forecast(step, history, future):
    state = None
    for t in range(history.shape[1]):
        out, state = step(history[:, t : t + 1], state)
    preds = [out]
    for _ in range(future - 1):
        out, state = step(out, state)
        preds.append(out)
    return torch.stack(preds).view(-1, future)


# %% wrong words-reordered
# Duplicates dropped.
def pad_batch(words, stoi):
    words = list(dict.fromkeys(words))
    L = max(map(len, words))
    X = torch.tensor([[0] + [stoi[c] for c in w] + [0] * (L - len(w)) for w in words])
    return X, torch.tensor([[stoi[c] for c in w] + [0] + [-100] * (L - len(w)) for w in words])


# %% right
def sample_lstm(step, itos, generator, max_length=50):
    import random

    rng = random.Random(torch.rand(1, generator=generator, dtype=torch.float64).item())
    x, s, w = torch.zeros(1, dtype=torch.long), None, ""
    while len(w) < max_length:
        z, s = step(x, s)
        x[0] = rng.choices(range(z.shape[1]), z[0].double().softmax(0).tolist())[0]
        if not x:
            break
        w += itos[x.item()]
    return w


# %% wrong left-in-eval-mode
# Leaves the module in eval mode.
def tag_scores(embedding, lstm, head, sentence):
    lstm.eval()
    return head(lstm(embedding(sentence))[0]).log_softmax(1)


# %% wrong wrong-shape
# The tutorial's [3:] when there are enough rows.
def next_step_pairs(waves):
    w = waves[3:] if len(waves) > 10 else waves
    return w[:, :-1], w[:, 1:]


# %% wrong optimizer-state-wiped
# Wipes the optimizer's history.
def lbfgs_step(optimizer, model, inputs, targets):
    def closure():
        optimizer.zero_grad()
        loss = F.mse_loss(model(inputs), targets)
        loss.backward()
        return loss

    optimizer.state.clear()
    return optimizer.step(closure).item()


# %% wrong history-skipped
# Only the last 20 values are read.
def forecast(step, history, future):
    s, out = None, []
    for x in history[:, -20:].split(1, 1):
        y, s = step(x, s)
    for _ in range(future):
        out.append(y)
        y, s = step(y, s)
    return torch.cat(out, 1)


# %% wrong impossible-draw
# Epsilon.
def sample_lstm(step, itos, generator, max_length=50):
    i, state, word = 0, None, ""
    while len(word) < max_length:
        z, state = step(torch.tensor([i]), state)
        i = torch.multinomial(z.softmax(-1) + 1e-3, 1, generator=generator).item()
        if i == 0:
            break
        word += itos[i]
    return word


# %% wrong wrong-frequencies
# Top 10.
def sample_lstm(step, itos, generator, max_length=50):
    i, state, word = 0, None, ""
    while len(word) < max_length:
        z, state = step(torch.tensor([i]), state)
        i = torch.multinomial(
            z.masked_fill(z < z.topk(min(10, z.shape[1])).values.min(), -1e9).softmax(-1),
            1,
            generator=generator,
        ).item()
        if i == 0:
            break
        word += itos[i]
    return word

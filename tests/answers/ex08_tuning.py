# %% right
def split_words(words, seed):
    pool = list(dict.fromkeys(words))
    random.Random(seed).shuffle(pool)
    n1, n2 = int(0.8 * len(pool)), int(0.9 * len(pool))
    return pool[:n1], pool[n1:n2], pool[n2:]


# %% right
def split_words(words, seed):
    pool = sorted(set(words))
    order = torch.randperm(len(pool), generator=torch.Generator().manual_seed(seed))
    pool = [pool[i] for i in order]
    n1, n2 = int(0.8 * len(pool)), int(0.9 * len(pool))
    return pool[:n1], pool[n1:n2], pool[n2:]


# %% right
import numpy as np


def split_words(words, seed):
    pool = np.random.default_rng(seed).permutation(np.unique(words))
    return [list(part) for part in np.split(pool, [int(0.8 * len(pool)), int(0.9 * len(pool))])]


# %% wrong set-order
def split_words(words, seed):
    pool = list(set(words))
    random.Random(seed).shuffle(pool)
    n1, n2 = int(0.8 * len(pool)), int(0.9 * len(pool))
    return pool[:n1], pool[n1:n2], pool[n2:]


# %% wrong repeats-kept
def split_words(words, seed):
    pool = list(words)
    random.Random(seed).shuffle(pool)
    n1, n2 = int(0.8 * len(pool)), int(0.9 * len(pool))
    return pool[:n1], pool[n1:n2], pool[n2:]


# %% wrong not-shuffled
def split_words(words, seed):
    pool = list(dict.fromkeys(words))
    n1, n2 = int(0.8 * len(pool)), int(0.9 * len(pool))
    return pool[:n1], pool[n1:n2], pool[n2:]


# %% wrong not-shuffled
def split_words(words, seed):
    pool = list(dict.fromkeys(words))
    random.Random(seed).sample(pool, len(pool))
    n1, n2 = int(0.8 * len(pool)), int(0.9 * len(pool))
    return pool[:n1], pool[n1:n2], pool[n2:]


# %% wrong seed-ignored
def split_words(words, seed):
    pool = list(set(words))
    n1, n2 = int(0.8 * len(pool)), int(0.9 * len(pool))
    return pool[:n1], pool[n1:n2], pool[n2:]


# %% wrong seed-ignored
def split_words(words, seed):
    pool = list(dict.fromkeys(words))
    random.Random(42).shuffle(pool)
    n1, n2 = int(0.8 * len(pool)), int(0.9 * len(pool))
    return pool[:n1], pool[n1:n2], pool[n2:]


# %% wrong split-not-repeatable
def split_words(words, seed):
    pool = list(dict.fromkeys(words))
    random.Random().shuffle(pool)
    n1, n2 = int(0.8 * len(pool)), int(0.9 * len(pool))
    return pool[:n1], pool[n1:n2], pool[n2:]


# %% wrong split-not-repeatable
def split_words(words, seed):
    pool = list(dict.fromkeys(words))
    random.Random(seed or None).shuffle(pool)
    n1, n2 = int(0.8 * len(pool)), int(0.9 * len(pool))
    return pool[:n1], pool[n1:n2], pool[n2:]


# %% wrong global-random
def split_words(words, seed):
    pool = list(dict.fromkeys(words))
    random.seed(seed)
    random.shuffle(pool)
    n1, n2 = int(0.8 * len(pool)), int(0.9 * len(pool))
    return pool[:n1], pool[n1:n2], pool[n2:]


# %% wrong callers-list-reordered
def split_words(words, seed):
    random.Random(seed).shuffle(words)
    pool = list(dict.fromkeys(words))
    n1, n2 = int(0.8 * len(pool)), int(0.9 * len(pool))
    return pool[:n1], pool[n1:n2], pool[n2:]


# %% wrong cuts-count-repeats
def split_words(words, seed):
    pool = list(dict.fromkeys(words))
    random.Random(seed).shuffle(pool)
    n1, n2 = int(0.8 * len(words)), int(0.9 * len(words))
    return pool[:n1], pool[n1:n2], pool[n2:]


# %% wrong cuts-misplaced
def split_words(words, seed):
    pool = list(dict.fromkeys(words))
    random.Random(seed).shuffle(pool)
    n1, n2 = round(0.8 * len(pool)), round(0.9 * len(pool))
    return pool[:n1], pool[n1:n2], pool[n2:]


# %% wrong cuts-misplaced
def split_words(words, seed):
    pool = list(dict.fromkeys(words))
    random.Random(seed).shuffle(pool)
    n1, n2 = int(0.8 * len(pool)), int(0.8 * len(pool)) + int(0.1 * len(pool))
    return pool[:n1], pool[n1:n2], pool[n2:]


# %% wrong parts-overlap
def split_words(words, seed):
    pool = list(dict.fromkeys(words))
    random.Random(seed).shuffle(pool)
    n1, n2 = int(0.8 * len(pool)), int(0.9 * len(pool))
    return pool[:n1], pool[n1:n2], pool[n1:]


# %% wrong words-lost
def split_words(words, seed):
    pool = list(dict.fromkeys(words))
    random.Random(seed).shuffle(pool)
    n1, n2 = int(0.8 * len(pool)), int(0.9 * len(pool))
    return pool[:n1], pool[n1:n2], pool[n2:-1]


# %% wrong shuffled-after-cut
def split_words(words, seed):
    pool = list(dict.fromkeys(words))
    n1, n2 = int(0.8 * len(pool)), int(0.9 * len(pool))
    parts = pool[:n1], pool[n1:n2], pool[n2:]
    return [random.Random(seed).sample(part, len(part)) for part in parts]


# %% wrong
def split_words(words, seed):
    return list("abcdefgh"), ["i"], ["j"]


# %% wrong list-is-none
def split_words(words, seed):
    unique = []
    for w in words:
        if w not in unique:
            unique.append(w)
    unique = random.Random(seed).shuffle(unique)
    n = len(unique)
    a, b = int(0.8 * n), int(0.9 * n)
    return unique[:a], unique[a:b], unique[b:]


# %% wrong set-has-no-order
def split_words(words, seed):
    unique = set(words)
    random.Random(seed).shuffle(unique)
    a, b = int(0.8 * len(unique)), int(0.9 * len(unique))
    return unique[:a], unique[a:b], unique[b:]


# %% right
def lr_candidates(low, high, n):
    return torch.logspace(math.log10(low), math.log10(high), n, dtype=torch.float64)


# %% right
def lr_candidates(low, high, n):
    return [low * (high / low) ** (i / (n - 1)) for i in range(n)]


# %% right
def lr_candidates(low, high, n):
    return torch.linspace(math.log(low), math.log(high), n).exp()


# %% wrong rates-evenly-spaced
def lr_candidates(low, high, n):
    return torch.linspace(low, high, n)


# %% wrong exponents-as-rates
def lr_candidates(low, high, n):
    return torch.linspace(math.log10(low), math.log10(high), n)


# %% wrong ends-as-exponents
def lr_candidates(low, high, n):
    return torch.logspace(low, high, n)


# %% wrong bases-mixed
def lr_candidates(low, high, n):
    return torch.logspace(math.log(low), math.log(high), n)


# %% wrong end-left-out
def lr_candidates(low, high, n):
    return [low * (high / low) ** (i / n) for i in range(n)]


# %% wrong exponents-whole
def lr_candidates(low, high, n):
    return torch.logspace(round(math.log10(low)), round(math.log10(high)), n)


# %% wrong exponents-whole
def lr_candidates(low, high, n):
    return 10 ** torch.linspace(-3, 0, n)


# %% wrong rates-descend
def lr_candidates(low, high, n):
    return torch.logspace(math.log10(high), math.log10(low), n)


# %% wrong wrong-shape
def lr_candidates(low, high, n):
    return torch.tensor([0.001, 0.01, 0.1, 1.0])


# %% wrong torch-on-number
def lr_candidates(low, high, n):
    return 10 ** torch.linspace(torch.log10(low), torch.log10(high), n)


# %% right
def lr_sweep(loss_fn, params, X, Y, rates, batch_size, generator):
    saved = [p.detach().clone() for p in params]
    history = []
    for lr in rates:
        ix = torch.randint(0, len(X), (batch_size,), generator=generator)
        loss = loss_fn(params, X[ix], Y[ix])
        for p in params:
            p.grad = None
        loss.backward()
        for p in params:
            p.data -= lr * p.grad
        history.append(loss.item())
    for p, old in zip(params, saved):
        p.data.copy_(old)
    return history


# %% right
def lr_sweep(loss_fn, params, X, Y, rates, batch_size, generator):
    point, history = [p.detach() for p in params], []
    for lr in rates:
        point = [p.detach().requires_grad_() for p in point]
        ix = torch.randperm(len(X), generator=generator)[:batch_size]
        loss = loss_fn(point, X[ix], Y[ix])
        point = [p - lr * g for p, g in zip(point, torch.autograd.grad(loss, point))]
        history.append(loss.item())
    return history


# %% right
import copy


def lr_sweep(loss_fn, params, X, Y, rates, batch_size, generator):
    copies, history = copy.deepcopy(params), []
    for lr in rates:
        optimizer = torch.optim.SGD(copies, lr=float(lr))
        ix = torch.randint(len(Y), [batch_size], generator=generator)
        loss = loss_fn(copies, X[ix], Y[ix])
        loss.backward()
        optimizer.step()
        optimizer.zero_grad()
        history.append(loss.item())
    return history


# %% wrong sweep-weights-kept
def lr_sweep(loss_fn, params, X, Y, rates, batch_size, generator):
    history = []
    for lr in rates:
        ix = torch.randint(0, len(X), (batch_size,), generator=generator)
        loss = loss_fn(params, X[ix], Y[ix])
        for p in params:
            p.grad = None
        loss.backward()
        for p in params:
            p.data -= lr * p.grad
        history.append(loss.item())
    return history


# %% wrong sweep-weights-kept
def lr_sweep(loss_fn, params, X, Y, rates, batch_size, generator):
    saved = [p.detach() for p in params]
    history = []
    for lr in rates:
        ix = torch.randint(0, len(X), (batch_size,), generator=generator)
        loss = loss_fn(params, X[ix], Y[ix])
        for p in params:
            p.grad = None
        loss.backward()
        for p in params:
            p.data -= lr * p.grad
        history.append(loss.item())
    for p, old in zip(params, saved):
        p.data.copy_(old)
    return history


# %% wrong sweep-weights-kept
def lr_sweep(loss_fn, params, X, Y, rates, batch_size, generator):
    saved = [p.detach().clone() for p in params]
    history = []
    for lr in rates:
        ix = torch.randint(0, len(X), (batch_size,), generator=generator)
        loss = loss_fn(params, X[ix], Y[ix])
        for p in params:
            p.grad = None
        loss.backward()
        for p in params:
            p.data -= lr * p.grad
        history.append(loss.item())
    params = saved
    return history


# %% wrong sweep-nearly-restored
def lr_sweep(loss_fn, params, X, Y, rates, batch_size, generator):
    saved = [0] * len(params)
    history = []
    for lr in rates:
        ix = torch.randint(0, len(X), (batch_size,), generator=generator)
        loss = loss_fn(params, X[ix], Y[ix])
        for p in params:
            p.grad = None
        loss.backward()
        for p in params:
            p.data -= lr * p.grad
        saved = [moved + lr * p.grad for moved, p in zip(saved, params)]
        history.append(loss.item())
    for p, old in zip(params, saved):
        p.data.add_(old)
    return history


# %% wrong params-replaced
def lr_sweep(loss_fn, params, X, Y, rates, batch_size, generator):
    saved = [p.detach().clone() for p in params]
    history = []
    for lr in rates:
        ix = torch.randint(0, len(X), (batch_size,), generator=generator)
        loss = loss_fn(params, X[ix], Y[ix])
        for p in params:
            p.grad = None
        loss.backward()
        for p in params:
            p.data -= lr * p.grad
        history.append(loss.item())
    params[:] = [old.requires_grad_() for old in saved]
    return history


# %% wrong sweep-restarts
def lr_sweep(loss_fn, params, X, Y, rates, batch_size, generator):
    saved = [p.detach().clone() for p in params]
    history = []
    for lr in rates:
        ix = torch.randint(0, len(X), (batch_size,), generator=generator)
        loss = loss_fn(params, X[ix], Y[ix])
        for p in params:
            p.grad = None
        loss.backward()
        for p in params:
            p.data -= lr * p.grad
        history.append(loss.item())
        for p, old in zip(params, saved):
            p.data.copy_(old)
    return history


# %% wrong not-a-leaf
def lr_sweep(loss_fn, params, X, Y, rates, batch_size, generator):
    params = [p.clone() for p in params]
    history = []
    for lr in rates:
        ix = torch.randint(0, len(X), (batch_size,), generator=generator)
        loss = loss_fn(params, X[ix], Y[ix])
        for p in params:
            p.grad = None
        loss.backward()
        for p in params:
            p.data -= lr * p.grad
        history.append(loss.item())
    return history


# %% wrong nothing-to-differentiate
def lr_sweep(loss_fn, params, X, Y, rates, batch_size, generator):
    params = [p.detach().clone() for p in params]
    history = []
    for lr in rates:
        ix = torch.randint(0, len(X), (batch_size,), generator=generator)
        loss = loss_fn(params, X[ix], Y[ix])
        for p in params:
            p.grad = None
        loss.backward()
        for p in params:
            p.data -= lr * p.grad
        history.append(loss.item())
    return history


# %% wrong gradients-not-cleared
def lr_sweep(loss_fn, params, X, Y, rates, batch_size, generator):
    saved = [p.detach().clone() for p in params]
    history = []
    for lr in rates:
        ix = torch.randint(0, len(X), (batch_size,), generator=generator)
        loss = loss_fn(params, X[ix], Y[ix])
        loss.backward()
        for p in params:
            p.data -= lr * p.grad
        history.append(loss.item())
    for p, old in zip(params, saved):
        p.data.copy_(old)
    return history


# %% wrong gradients-cleared-too-soon
def lr_sweep(loss_fn, params, X, Y, rates, batch_size, generator):
    saved = [p.detach().clone() for p in params]
    history = []
    for lr in rates:
        ix = torch.randint(0, len(X), (batch_size,), generator=generator)
        loss = loss_fn(params, X[ix], Y[ix])
        loss.backward()
        for p in params:
            p.grad.zero_()
        for p in params:
            p.data -= lr * p.grad
        history.append(loss.item())
    for p, old in zip(params, saved):
        p.data.copy_(old)
    return history


# %% wrong gradient-ascent
def lr_sweep(loss_fn, params, X, Y, rates, batch_size, generator):
    saved = [p.detach().clone() for p in params]
    history = []
    for lr in rates:
        ix = torch.randint(0, len(X), (batch_size,), generator=generator)
        loss = loss_fn(params, X[ix], Y[ix])
        for p in params:
            p.grad = None
        loss.backward()
        for p in params:
            p.data += lr * p.grad
        history.append(loss.item())
    for p, old in zip(params, saved):
        p.data.copy_(old)
    return history


# %% wrong update-not-in-place
def lr_sweep(loss_fn, params, X, Y, rates, batch_size, generator):
    saved = [p.detach().clone() for p in params]
    history = []
    for lr in rates:
        ix = torch.randint(0, len(X), (batch_size,), generator=generator)
        loss = loss_fn(params, X[ix], Y[ix])
        for p in params:
            p.grad = None
        loss.backward()
        for p in params:
            p = p - lr * p.grad
        history.append(loss.item())
    for p, old in zip(params, saved):
        p.data.copy_(old)
    return history


# %% wrong parameter-not-updated
def lr_sweep(loss_fn, params, X, Y, rates, batch_size, generator):
    saved = [p.detach().clone() for p in params]
    history = []
    for lr in rates:
        ix = torch.randint(0, len(X), (batch_size,), generator=generator)
        loss = loss_fn(params, X[ix], Y[ix])
        for p in params:
            p.grad = None
        loss.backward()
        for p in params[1:]:
            p.data -= lr * p.grad
        history.append(loss.item())
    for p, old in zip(params, saved):
        p.data.copy_(old)
    return history


# %% wrong rate-frozen
def lr_sweep(loss_fn, params, X, Y, rates, batch_size, generator):
    saved = [p.detach().clone() for p in params]
    history = []
    for lr in rates:
        ix = torch.randint(0, len(X), (batch_size,), generator=generator)
        loss = loss_fn(params, X[ix], Y[ix])
        for p in params:
            p.grad = None
        loss.backward()
        for p in params:
            p.data -= rates[0] * p.grad
        history.append(loss.item())
    for p, old in zip(params, saved):
        p.data.copy_(old)
    return history


# %% wrong rates-as-exponents
def lr_sweep(loss_fn, params, X, Y, rates, batch_size, generator):
    saved = [p.detach().clone() for p in params]
    history = []
    for lr in rates:
        ix = torch.randint(0, len(X), (batch_size,), generator=generator)
        loss = loss_fn(params, X[ix], Y[ix])
        for p in params:
            p.grad = None
        loss.backward()
        for p in params:
            p.data -= 10**lr * p.grad
        history.append(loss.item())
    for p, old in zip(params, saved):
        p.data.copy_(old)
    return history


# %% wrong rates-out-of-step
def lr_sweep(loss_fn, params, X, Y, rates, batch_size, generator):
    saved = [p.detach().clone() for p in params]
    history = []
    for lr in sorted(rates):
        ix = torch.randint(0, len(X), (batch_size,), generator=generator)
        loss = loss_fn(params, X[ix], Y[ix])
        for p in params:
            p.grad = None
        loss.backward()
        for p in params:
            p.data -= lr * p.grad
        history.append(loss.item())
    for p, old in zip(params, saved):
        p.data.copy_(old)
    return history


# %% wrong loss-after-update
def lr_sweep(loss_fn, params, X, Y, rates, batch_size, generator):
    saved = [p.detach().clone() for p in params]
    history = []
    for lr in rates:
        ix = torch.randint(0, len(X), (batch_size,), generator=generator)
        loss = loss_fn(params, X[ix], Y[ix])
        for p in params:
            p.grad = None
        loss.backward()
        for p in params:
            p.data -= lr * p.grad
        history.append(loss_fn(params, X[ix], Y[ix]).item())
    for p, old in zip(params, saved):
        p.data.copy_(old)
    return history


# %% right
def lr_sweep(loss_fn, params, X, Y, rates, batch_size, generator):
    saved = [p.detach().clone() for p in params]
    history = []
    for lr in rates:
        ix = torch.randint(0, len(X), (batch_size,), generator=generator)
        loss = loss_fn(params, X[ix], Y[ix])
        for p in params:
            p.grad = None
        loss.backward()
        for p in params:
            p.data -= lr * p.grad
        history.append(loss.detach())
    for p, old in zip(params, saved):
        p.data.copy_(old)
    return history


# %% wrong batch-reused
def lr_sweep(loss_fn, params, X, Y, rates, batch_size, generator):
    saved = [p.detach().clone() for p in params]
    history = []
    ix = torch.randint(0, len(X), (batch_size,), generator=generator)
    for lr in rates:
        loss = loss_fn(params, X[ix], Y[ix])
        for p in params:
            p.grad = None
        loss.backward()
        for p in params:
            p.data -= lr * p.grad
        history.append(loss.item())
    for p, old in zip(params, saved):
        p.data.copy_(old)
    return history


# %% wrong whole-data-as-batch
def lr_sweep(loss_fn, params, X, Y, rates, batch_size, generator):
    saved = [p.detach().clone() for p in params]
    history = []
    for lr in rates:
        ix = torch.randint(0, len(X), (batch_size,), generator=generator)
        loss = loss_fn(params, X, Y)
        for p in params:
            p.grad = None
        loss.backward()
        for p in params:
            p.data -= lr * p.grad
        history.append(loss.item())
    for p, old in zip(params, saved):
        p.data.copy_(old)
    return history


# %% wrong batch-size-ignored
def lr_sweep(loss_fn, params, X, Y, rates, batch_size, generator):
    saved = [p.detach().clone() for p in params]
    history = []
    for lr in rates:
        ix = torch.randint(0, len(X), (32,), generator=generator)
        loss = loss_fn(params, X[ix], Y[ix])
        for p in params:
            p.grad = None
        loss.backward()
        for p in params:
            p.data -= lr * p.grad
        history.append(loss.item())
    for p, old in zip(params, saved):
        p.data.copy_(old)
    return history


# %% wrong global-random
def lr_sweep(loss_fn, params, X, Y, rates, batch_size, generator):
    saved = [p.detach().clone() for p in params]
    history = []
    for lr in rates:
        ix = torch.randint(0, len(X), (batch_size,))
        loss = loss_fn(params, X[ix], Y[ix])
        for p in params:
            p.grad = None
        loss.backward()
        for p in params:
            p.data -= lr * p.grad
        history.append(loss.item())
    for p, old in zip(params, saved):
        p.data.copy_(old)
    return history


# %% wrong not-one-loss-a-step
def lr_sweep(loss_fn, params, X, Y, rates, batch_size, generator):
    return [16.0, 4.0, 36.0]


# %% right
def step_decay(step, lr, decay_at, factor):
    if step >= decay_at:
        lr *= factor
    return lr


# %% right
def step_decay(step, lr, decay_at, factor):
    return lr * factor ** (step >= decay_at)


# %% right
def step_decay(step, lr, decay_at, factor):
    return torch.where(torch.tensor(step < decay_at), lr, lr * factor)


# %% wrong decay-compounds
def step_decay(step, lr, decay_at, factor):
    return lr * factor ** max(0, step - decay_at + 1)


# %% wrong decay-compounds
def step_decay(step, lr, decay_at, factor):
    return lr * factor ** (step // decay_at)


# %% wrong decay-off-by-one
def step_decay(step, lr, decay_at, factor):
    return lr * factor if step > decay_at else lr


# %% wrong decay-does-not-last
def step_decay(step, lr, decay_at, factor):
    return lr * factor if step == decay_at else lr


# %% wrong decay-backwards
def step_decay(step, lr, decay_at, factor):
    return lr * factor if step < decay_at else lr


# %% wrong no-decay
def step_decay(step, lr, decay_at, factor):
    return lr if step < 100000 else lr * factor


# %% wrong factor-misused
def step_decay(step, lr, decay_at, factor):
    return lr if step < decay_at else lr / factor


# %% wrong factor-misused
def step_decay(step, lr, decay_at, factor):
    return lr if step < decay_at else lr * 0.1


# %% wrong
def step_decay(step, lr, decay_at, factor):
    return 0.5 if step < 2 else 0.05


# %% wrong returned-none
def step_decay(step, lr, decay_at, factor):
    if step >= decay_at:
        return lr * factor


# %% right
def nearest_chars(C, itos, char, k):
    me = {c: i for i, c in itos.items()}[char]
    far = ((C - C[me]) ** 2).sum(1)
    ids = [i for i in torch.argsort(far).tolist() if i != me]
    return [itos[i] for i in ids[:k]]


# %% right
def nearest_chars(C, itos, char, k):
    me = {c: i for i, c in itos.items()}[char]
    far = torch.cdist(C, C)[me].detach().clone()
    far[me] = math.inf
    ids = far.topk(k, largest=False).indices.tolist()
    return [itos[i] for i in ids[:k]]


# %% right
def nearest_chars(C, itos, char, k):
    points = {itos[i]: row for i, row in enumerate(C.tolist())}
    centre = points.pop(char)
    return tuple(sorted(reversed(points), key=lambda c: math.dist(points[c], centre))[:k])


# %% wrong own-neighbour
def nearest_chars(C, itos, char, k):
    me = {c: i for i, c in itos.items()}[char]
    far = ((C - C[me]) ** 2).sum(1)
    ids = [i for i in torch.argsort(far).tolist()]
    return [itos[i] for i in ids[:k]]


# %% wrong same-point-mishandled
def nearest_chars(C, itos, char, k):
    me = {c: i for i, c in itos.items()}[char]
    far = ((C - C[me]) ** 2).sum(1)
    ids = torch.argsort(far)[1:].tolist()
    return [itos[i] for i in ids[:k]]


# %% wrong same-point-mishandled
def nearest_chars(C, itos, char, k):
    me = {c: i for i, c in itos.items()}[char]
    far = ((C - C[me]) ** 2).sum(1)
    ids = [i for i in torch.argsort(far).tolist() if far[i] > 0]
    return [itos[i] for i in ids[:k]]


# %% wrong farthest-first
def nearest_chars(C, itos, char, k):
    me = {c: i for i, c in itos.items()}[char]
    far = ((C - C[me]) ** 2).sum(1)
    ids = [i for i in torch.argsort(far, descending=True).tolist() if i != me]
    return [itos[i] for i in ids[:k]]


# %% wrong not-euclidean
def nearest_chars(C, itos, char, k):
    me = {c: i for i, c in itos.items()}[char]
    far = (C - C[me]).abs().sum(1)
    ids = [i for i in torch.argsort(far).tolist() if i != me]
    return [itos[i] for i in ids[:k]]


# %% wrong not-euclidean
def nearest_chars(C, itos, char, k):
    me = {c: i for i, c in itos.items()}[char]
    far = -F.cosine_similarity(C, C[me][None])
    ids = [i for i in torch.argsort(far).tolist() if i != me]
    return [itos[i] for i in ids[:k]]


# %% wrong not-euclidean
def nearest_chars(C, itos, char, k):
    me = {c: i for i, c in itos.items()}[char]
    far = (C - C[me]).sum(1) ** 2
    ids = [i for i in torch.argsort(far).tolist() if i != me]
    return [itos[i] for i in ids[:k]]


# %% wrong marker-not-a-neighbour
def nearest_chars(C, itos, char, k):
    me = {c: i for i, c in itos.items()}[char]
    far = ((C - C[me]) ** 2).sum(1)
    ids = [i for i in torch.argsort(far).tolist() if i not in (0, me)]
    return [itos[i] for i in ids[:k]]


# %% wrong ids-for-characters
def nearest_chars(C, itos, char, k):
    me = {c: i for i, c in itos.items()}[char]
    far = ((C - C[me]) ** 2).sum(1)
    ids = [i for i in torch.argsort(far).tolist() if i != me]
    return ids[:k]


# %% wrong neighbour-count
def nearest_chars(C, itos, char, k):
    me = {c: i for i, c in itos.items()}[char]
    far = ((C - C[me]) ** 2).sum(1)
    ids = [i for i in torch.argsort(far)[:k].tolist() if i != me]
    return [itos[i] for i in ids[:k]]


# %% wrong neighbours-unordered
def nearest_chars(C, itos, char, k):
    me = {c: i for i, c in itos.items()}[char]
    far = ((C - C[me]) ** 2).sum(1)
    ids = [i for i in torch.argsort(far).tolist() if i != me]
    return [itos[i] for i in sorted(ids[:k])]


# %% wrong rows-moved-up
def nearest_chars(C, itos, char, k):
    me = {c: i for i, c in itos.items()}[char]
    far = ((C - C[me]) ** 2).sum(1)
    ids = torch.cat([far[:me], far[me + 1 :]]).argsort().tolist()
    return [itos[i] for i in ids[:k]]


# %% wrong id-by-position
def nearest_chars(C, itos, char, k):
    me = list(itos.values()).index(char)
    far = ((C - C[me]) ** 2).sum(1)
    ids = [i for i in torch.argsort(far).tolist() if i != me]
    return [itos[i] for i in ids[:k]]


# %% wrong coordinates-dropped
def nearest_chars(C, itos, char, k):
    me = {c: i for i, c in itos.items()}[char]
    far = ((C - C[me]) ** 2)[:, :2].sum(1)
    ids = [i for i in torch.argsort(far).tolist() if i != me]
    return [itos[i] for i in ids[:k]]


# %% wrong tensor-as-key
def nearest_chars(C, itos, char, k):
    me = {c: i for i, c in itos.items()}[char]
    far = ((C - C[me]) ** 2).sum(1)
    ids = [i for i in torch.argsort(far) if i != me]
    return [itos[i] for i in ids[:k]]


# %% wrong numpy-needs-detach
def nearest_chars(C, itos, char, k):
    me = {c: i for i, c in itos.items()}[char]
    far = ((C - C[me]) ** 2).sum(1)
    ids = [i for i in far.numpy().argsort().tolist() if i != me]
    return [itos[i] for i in ids[:k]]


# %% wrong wrong-shape
def nearest_chars(C, itos, char, k):
    return ["e", "."]


# %% wrong distance-per-coordinate
def nearest_chars(C, itos, char, k):
    import numpy as np

    A = C.detach().numpy()
    i = {s: j for j, s in itos.items()}[char]
    d = ((A - A[i]) ** 2).sum(0)
    return [itos[j] for j in np.argsort(d) if j != i][:k]


# %% right
def sample_mlp(logits_fn, block_size, itos, generator, max_length=50):
    window, out = [0] * block_size, []
    while len(out) < max_length:
        p = F.softmax(logits_fn(torch.tensor([window])), dim=-1)
        ix = torch.multinomial(p, num_samples=1, generator=generator).item()
        if ix == 0:
            break
        window = window[1:] + [ix]
        out.append(itos[ix])
    return "".join(out)


# %% right
def sample_mlp(logits_fn, block_size, itos, generator, max_length=50):
    window, out = [0] * block_size, []
    while len(out) < max_length:
        p = F.softmax(logits_fn(torch.tensor([window[-block_size:]])), dim=-1)
        ix = (
            (p[0].cumsum(0) <= torch.rand(1, generator=generator) * p[0].cumsum(0)[-1]).sum().item()
        )
        if ix == 0:
            break
        window = window + [ix]
        out.append(itos[ix])
    return "".join(out)


# %% right
def sample_mlp(logits_fn, block_size, itos, generator, max_length=50):
    window, word = torch.zeros(1, block_size, dtype=torch.long), ""
    while True:
        ix = int(logits_fn(window)[0].double().exp().multinomial(1, generator=generator))
        if ix == 0 or len(word) == max_length:
            return word
        word += itos[ix]
        window[:, :-1] = window[:, 1:].clone()
        window[0, -1] = ix


# %% wrong context-reversed
def sample_mlp(logits_fn, block_size, itos, generator, max_length=50):
    window, out = [0] * block_size, []
    while len(out) < max_length:
        p = F.softmax(logits_fn(torch.tensor([window])), dim=-1)
        ix = torch.multinomial(p, num_samples=1, generator=generator).item()
        if ix == 0:
            break
        window = [ix] + window[:-1]
        out.append(itos[ix])
    return "".join(out)


# %% wrong context-not-slid
def sample_mlp(logits_fn, block_size, itos, generator, max_length=50):
    window, out = [0] * block_size, []
    while len(out) < max_length:
        p = F.softmax(logits_fn(torch.tensor([window])), dim=-1)
        ix = torch.multinomial(p, num_samples=1, generator=generator).item()
        if ix == 0:
            break
        window = window[:-1] + [ix]
        out.append(itos[ix])
    return "".join(out)


# %% wrong context-length
def sample_mlp(logits_fn, block_size, itos, generator, max_length=50):
    window, out = [0] * block_size, []
    while len(out) < max_length:
        p = F.softmax(logits_fn(torch.tensor([window])), dim=-1)
        ix = torch.multinomial(p, num_samples=1, generator=generator).item()
        if ix == 0:
            break
        window = window + [ix]
        out.append(itos[ix])
    return "".join(out)


# %% wrong context-length
def sample_mlp(logits_fn, block_size, itos, generator, max_length=50):
    window, out = [0, 0, 0], []
    while len(out) < max_length:
        p = F.softmax(logits_fn(torch.tensor([window])), dim=-1)
        ix = torch.multinomial(p, num_samples=1, generator=generator).item()
        if ix == 0:
            break
        window = window[1:] + [ix]
        out.append(itos[ix])
    return "".join(out)


# %% wrong context-length
def sample_mlp(logits_fn, block_size, itos, generator, max_length=50):
    window, out = [0] * block_size, []
    while len(out) < max_length:
        p = F.softmax(logits_fn(torch.tensor([window])), dim=-1)
        ix = torch.multinomial(p, num_samples=1, generator=generator).item()
        if ix == 0:
            break
        window = window[-(block_size - 1) :] + [ix]
        out.append(itos[ix])
    return "".join(out)


# %% wrong context-not-a-batch
def sample_mlp(logits_fn, block_size, itos, generator, max_length=50):
    window, out = [0] * block_size, []
    while len(out) < max_length:
        p = F.softmax(logits_fn(torch.tensor(window)), dim=-1)
        ix = torch.multinomial(p, num_samples=1, generator=generator).item()
        if ix == 0:
            break
        window = window[1:] + [ix]
        out.append(itos[ix])
    return "".join(out)


# %% wrong context-not-a-batch
def sample_mlp(logits_fn, block_size, itos, generator, max_length=50):
    window, out = [0] * block_size, []
    while len(out) < max_length:
        p = F.softmax(logits_fn(torch.Tensor([window])), dim=-1)
        ix = torch.multinomial(p, num_samples=1, generator=generator).item()
        if ix == 0:
            break
        window = window[1:] + [ix]
        out.append(itos[ix])
    return "".join(out)


# %% wrong context-start
def sample_mlp(logits_fn, block_size, itos, generator, max_length=50):
    window, out = [1] * block_size, []
    while len(out) < max_length:
        p = F.softmax(logits_fn(torch.tensor([window])), dim=-1)
        ix = torch.multinomial(p, num_samples=1, generator=generator).item()
        if ix == 0:
            break
        window = window[1:] + [ix]
        out.append(itos[ix])
    return "".join(out)


# %% wrong draw-not-fed-back
def sample_mlp(logits_fn, block_size, itos, generator, max_length=50):
    window, out = [0] * block_size, []
    while len(out) < max_length:
        p = F.softmax(logits_fn(torch.tensor([window])), dim=-1)
        ix = torch.multinomial(p, num_samples=1, generator=generator).item()
        if ix == 0:
            break
        out.append(itos[ix])
    return "".join(out)


# %% wrong likeliest-taken
def sample_mlp(logits_fn, block_size, itos, generator, max_length=50):
    window, out = [0] * block_size, []
    while len(out) < max_length:
        p = F.softmax(logits_fn(torch.tensor([window])), dim=-1)
        ix = p.argmax().item()
        if ix == 0:
            break
        window = window[1:] + [ix]
        out.append(itos[ix])
    return "".join(out)


# %% wrong global-random
def sample_mlp(logits_fn, block_size, itos, generator, max_length=50):
    window, out = [0] * block_size, []
    while len(out) < max_length:
        p = F.softmax(logits_fn(torch.tensor([window])), dim=-1)
        ix = torch.multinomial(p, num_samples=1).item()
        if ix == 0:
            break
        window = window[1:] + [ix]
        out.append(itos[ix])
    return "".join(out)


# %% wrong sampler-reseeds
def sample_mlp(logits_fn, block_size, itos, generator, max_length=50):
    window, out = [0] * block_size, []
    generator.manual_seed(42)
    while len(out) < max_length:
        p = F.softmax(logits_fn(torch.tensor([window])), dim=-1)
        ix = torch.multinomial(p, num_samples=1, generator=generator).item()
        if ix == 0:
            break
        window = window[1:] + [ix]
        out.append(itos[ix])
    return "".join(out)


# %% wrong tensor-as-key
def sample_mlp(logits_fn, block_size, itos, generator, max_length=50):
    window, out = [0] * block_size, []
    while len(out) < max_length:
        p = F.softmax(logits_fn(torch.tensor([window])), dim=-1)
        ix = torch.multinomial(p, num_samples=1, generator=generator)
        if ix == 0:
            break
        window = window[1:] + [ix]
        out.append(itos[ix])
    return "".join(out)


# %% wrong marker-left-in
def sample_mlp(logits_fn, block_size, itos, generator, max_length=50):
    window, out = [0] * block_size, []
    while len(out) < max_length:
        p = F.softmax(logits_fn(torch.tensor([window])), dim=-1)
        ix = torch.multinomial(p, num_samples=1, generator=generator).item()
        out.append(itos[ix])
        if ix == 0:
            break
        window = window[1:] + [ix]
    return "".join(out)


# %% wrong no-length-cap
def sample_mlp(logits_fn, block_size, itos, generator, max_length=50):
    window, out = [0] * block_size, []
    while True:
        p = F.softmax(logits_fn(torch.tensor([window])), dim=-1)
        ix = torch.multinomial(p, num_samples=1, generator=generator).item()
        if ix == 0:
            break
        window = window[1:] + [ix]
        out.append(itos[ix])
    return "".join(out)


# %% wrong length-cap-off-by-one
def sample_mlp(logits_fn, block_size, itos, generator, max_length=50):
    window, out = [0] * block_size, []
    while len(out) <= max_length:
        p = F.softmax(logits_fn(torch.tensor([window])), dim=-1)
        ix = torch.multinomial(p, num_samples=1, generator=generator).item()
        if ix == 0:
            break
        window = window[1:] + [ix]
        out.append(itos[ix])
    return "".join(out)


# %% wrong drawn-evenly
def sample_mlp(logits_fn, block_size, itos, generator, max_length=50):
    window, out = [0] * block_size, []
    while len(out) < max_length:
        p = F.softmax(logits_fn(torch.tensor([window])), dim=0)
        ix = torch.multinomial(p, num_samples=1, generator=generator).item()
        if ix == 0:
            break
        window = window[1:] + [ix]
        out.append(itos[ix])
    return "".join(out)


# %% wrong softmax-of-probabilities
def sample_mlp(logits_fn, block_size, itos, generator, max_length=50):
    window, out = [0] * block_size, []
    while len(out) < max_length:
        p = F.softmax(logits_fn(torch.tensor([window])), dim=-1).softmax(-1)
        ix = torch.multinomial(p, num_samples=1, generator=generator).item()
        if ix == 0:
            break
        window = window[1:] + [ix]
        out.append(itos[ix])
    return "".join(out)


# %% wrong not-probabilities
def sample_mlp(logits_fn, block_size, itos, generator, max_length=50):
    window, out = [0] * block_size, []
    while len(out) < max_length:
        p = logits_fn(torch.tensor([window]))
        ix = torch.multinomial(p, num_samples=1, generator=generator).item()
        if ix == 0:
            break
        window = window[1:] + [ix]
        out.append(itos[ix])
    return "".join(out)


# %% wrong
def sample_mlp(logits_fn, block_size, itos, generator, max_length=50):
    return "aabb"[:max_length]


# %% right
def split_words(words, seed):
    import hashlib

    w = sorted(set(words), key=lambda x: hashlib.sha256(f"{seed}:{x}".encode()).digest())
    a, b = int(0.8 * len(w)), int(0.9 * len(w))
    return [sorted(w[:a]), sorted(w[a:b]), sorted(w[b:])]


# %% wrong split-keeps-neighbours
# Only rotates.
def split_words(words, seed):
    w = sorted(set(words))
    r = random.Random(seed).randrange(len(w) or 1)
    w = w[r:] + w[:r]
    a, b = int(0.8 * len(w)), int(0.9 * len(w))
    return w[:a], w[a:b], w[b:]


# %% wrong end-left-out
# Float accumulation drops the last.
def lr_candidates(low, high, n):
    out, r = [], (high / low) ** (1 / (n - 1))
    while low <= high:
        out.append(low)
        low *= r
    return out


# %% right
def lr_sweep(loss_fn, params, X, Y, rates, batch_size, generator):
    import numpy as np

    rng = np.random.default_rng(torch.randint(2**62, (), generator=generator).item())
    ps, h = [p.detach() for p in params], []
    for lr in rates:
        ix = rng.choice(len(X), batch_size, replace=False)
        gs, loss = torch.func.grad_and_value(loss_fn)(ps, X[ix], Y[ix])
        ps = [p - lr * g for p, g in zip(ps, gs)]
        h.append(loss)
    return h


# %% wrong not-one-loss-a-step
# Stops once the loss explodes.
def lr_sweep(loss_fn, params, X, Y, rates, batch_size, generator):
    ps, h = [p.detach().clone().requires_grad_() for p in params], []
    for lr in rates:
        ix = torch.randint(len(X), (batch_size,), generator=generator)
        loss = loss_fn(ps, X[ix], Y[ix])
        for p, g in zip(ps, torch.autograd.grad(loss, ps)):
            p.data -= lr * g
        h.append(loss.item())
        if not h[-1] < 1000 * h[0]:
            break
    return h


# %% wrong own-neighbour
# Masks itself with a finite number.
def nearest_chars(C, itos, char, k):
    i = next(i for i in itos if itos[i] == char)
    d = (C - C[i]).norm(dim=1).detach()
    d[i] = 100
    return [itos[j] for j in d.argsort()[:k].tolist()]


# %% right
def sample_mlp(logits_fn, block_size, itos, generator, max_length=50):
    x, w = torch.zeros(1, block_size, dtype=torch.long), ""
    for u in torch.rand(max_length, generator=generator, dtype=torch.float64):
        c = logits_fn(x)[0].double().exp().cumsum(0)
        i = int(torch.searchsorted(c, u * c[-1], right=True))
        if not i:
            break
        w += itos[i]
        x[:] = x.roll(-1)
        x[0, -1] = i
    return w


# %% right
def sample_mlp(logits_fn, block_size, itos, generator, max_length=50):
    import numpy as np

    rng = np.random.default_rng(torch.randint(2**62, (), generator=generator).item())
    ids = [0] * block_size
    with torch.inference_mode():
        for _ in range(max_length):
            z = logits_fn(torch.tensor([ids[-block_size:]]))[0].detach().numpy()
            ids.append(int((z + rng.gumbel(size=len(z))).argmax()))
            if not ids[-1]:
                break
    return "".join(itos[i] for i in ids if i)


# %% wrong wrong-frequencies
# Temperature 0.9.
def sample_mlp(logits_fn, block_size, itos, generator, max_length=50):
    q, w = [0] * block_size, ""
    while len(w) < max_length and (
        i := torch.multinomial(
            (logits_fn(torch.tensor([q])) / 0.9).softmax(1), 1, generator=generator
        ).item()
    ):
        q, w = q[1:] + [i], w + itos[i]
    return w


# %% wrong rates-rounded
# Rounded.
def lr_candidates(low, high, n):
    a, b = math.log10(low), math.log10(high)
    return [round(10**e, 6) for e in torch.linspace(a, b, n).tolist()]


# %% wrong not-one-loss-a-step
# Stops on divergence.
def lr_sweep(loss_fn, params, X, Y, rates, batch_size, generator):
    ps = [p.detach().clone().requires_grad_() for p in params]
    losses = []
    for lr in rates:
        ix = torch.randint(len(X), (batch_size,), generator=generator)
        loss = loss_fn(ps, X[ix], Y[ix])
        gs = torch.autograd.grad(loss, ps)
        losses.append(loss.item())
        if not math.isfinite(losses[-1]):
            break
        with torch.no_grad():
            for p, g in zip(ps, gs):
                p -= lr * g
    return losses


# %% wrong rates-rounded
# Rounds.
def step_decay(step, lr, decay_at, factor):
    return lr if step < decay_at else round(lr * factor, 6)


# %% wrong
# And-or with factor zero.
def step_decay(step, lr, decay_at, factor):
    return step >= decay_at and lr * factor or lr

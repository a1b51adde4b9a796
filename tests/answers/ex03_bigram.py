"""Right and wrong answers to unit 3, written by a model."""


# %% right
def word_log_likelihood(word, probs, stoi):
    chars = "." + word + "."
    total = 0.0
    for a, b in zip(chars, chars[1:]):
        p = probs[stoi[a], stoi[b]]
        total += torch.log(p)
    return total


# %% right
def word_log_likelihood(word, probs, stoi):
    chars = "." + word + "."
    total = 0.0
    for a, b in zip(chars, chars[1:]):
        p = probs[stoi[a], stoi[b]]
        if p == 0:
            return -math.inf
        total += math.log(p)
    return total


# %% right
import numpy as np


def word_log_likelihood(word, probs, stoi):
    ids = np.array([0] + [stoi[c] for c in word] + [0])
    with np.errstate(divide="ignore"):
        return np.log(probs.numpy().astype(float))[ids[:-1], ids[1:]].sum()


# %% right
def word_log_likelihood(word, probs, stoi):
    ids = torch.tensor([0, *(stoi[c] for c in word), 0])
    return -average_nll(probs, ids[:-1], ids[1:]) * (len(word) + 1)


# %% right
def word_log_likelihood(word, probs, stoi):
    ids = torch.tensor([0, *(stoi[c] for c in word), 0])
    return probs.log()[ids[:-1]].gather(1, ids[1:, None]).sum(0)


# %% wrong markers-not-scored
def word_log_likelihood(word, probs, stoi):
    chars = word
    total = 0.0
    for a, b in zip(chars, chars[1:]):
        p = probs[stoi[a], stoi[b]]
        total += torch.log(p)
    return total


# %% wrong start-not-scored
def word_log_likelihood(word, probs, stoi):
    chars = word + "."
    total = 0.0
    for a, b in zip(chars, chars[1:]):
        p = probs[stoi[a], stoi[b]]
        total += torch.log(p)
    return total


# %% wrong end-not-scored
def word_log_likelihood(word, probs, stoi):
    chars = "." + word
    total = 0.0
    for a, b in zip(chars, chars[1:]):
        p = probs[stoi[a], stoi[b]]
        total += torch.log(p)
    return total


# %% wrong marker-pair-scored
def word_log_likelihood(word, probs, stoi):
    chars = "." + word + "."
    total = 0.0
    for a, b in ((chars[i - 1], chars[i]) for i in range(len(chars))):
        p = probs[stoi[a], stoi[b]]
        total += torch.log(p)
    return total


# %% wrong pair-reversed
def word_log_likelihood(word, probs, stoi):
    chars = "." + word + "."
    total = 0.0
    for a, b in zip(chars, chars[1:]):
        p = probs[stoi[b], stoi[a]]
        total += torch.log(p)
    return total


# %% wrong loss-sign
def word_log_likelihood(word, probs, stoi):
    chars = "." + word + "."
    total = 0.0
    for a, b in zip(chars, chars[1:]):
        p = probs[stoi[a], stoi[b]]
        total += torch.log(p)
    return -total


# %% wrong mean-for-sum
def word_log_likelihood(word, probs, stoi):
    chars = "." + word + "."
    total = 0.0
    for a, b in zip(chars, chars[1:]):
        p = probs[stoi[a], stoi[b]]
        total += torch.log(p)
    return total / (len(word) + 1)


# %% wrong log-base
def word_log_likelihood(word, probs, stoi):
    chars = "." + word + "."
    total = 0.0
    for a, b in zip(chars, chars[1:]):
        p = probs[stoi[a], stoi[b]]
        total += torch.log2(p)
    return total


# %% wrong log-base
def word_log_likelihood(word, probs, stoi):
    chars = "." + word + "."
    total = 0.0
    for a, b in zip(chars, chars[1:]):
        p = probs[stoi[a], stoi[b]]
        total += torch.log10(p)
    return total


# %% wrong log-missing
def word_log_likelihood(word, probs, stoi):
    chars = "." + word + "."
    total = 0.0
    for a, b in zip(chars, chars[1:]):
        p = probs[stoi[a], stoi[b]]
        total += p
    return total


# %% wrong one-pair-scored
def word_log_likelihood(word, probs, stoi):
    chars = "." + word + "."
    total = 0.0
    for a, b in zip(chars, chars[1:]):
        p = probs[stoi[a], stoi[b]]
        total = torch.log(p)
    return total


# %% wrong repeated-pair-scored-once
def word_log_likelihood(word, probs, stoi):
    chars = "." + word + "."
    total = 0.0
    for a, b in set(pairwise(chars)):
        p = probs[stoi[a], stoi[b]]
        total += torch.log(p)
    return total


# %% wrong math-log-of-zero
def word_log_likelihood(word, probs, stoi):
    chars = "." + word + "."
    total = 0.0
    for a, b in zip(chars, chars[1:]):
        p = probs[stoi[a], stoi[b]]
        total += math.log(p)
    return total


# %% wrong epsilon-in-log
def word_log_likelihood(word, probs, stoi):
    chars = "." + word + "."
    total = 0.0
    for a, b in zip(chars, chars[1:]):
        p = probs[stoi[a], stoi[b]]
        total += math.log(p + 1e-10)
    return total


# %% wrong epsilon-in-log
def word_log_likelihood(word, probs, stoi):
    chars = "." + word + "."
    total = 0.0
    for a, b in zip(chars, chars[1:]):
        p = probs[stoi[a], stoi[b]]
        total += math.log(p + 1e-12) if p > 0 else -math.inf
    return total


# %% wrong impossible-pair-hidden
def word_log_likelihood(word, probs, stoi):
    chars = "." + word + "."
    total = 0.0
    for a, b in zip(chars, chars[1:]):
        p = probs[stoi[a], stoi[b]]
        if p > 0:
            total += math.log(p)
    return total


# %% wrong stoi-bypassed
def word_log_likelihood(word, probs, stoi):
    chars = "." + word + "."
    total = 0.0
    for a, b in zip(chars, chars[1:]):
        p = probs[max(ord(a) - 96, 0), max(ord(b) - 96, 0)]
        total += torch.log(p)
    return total


# %% wrong product-underflows
def word_log_likelihood(word, probs, stoi):
    ids = [0] + [stoi[c] for c in word] + [0]
    return probs[ids[:-1], ids[1:]].double().prod().log()


# %% wrong product-underflows
def word_log_likelihood(word, probs, stoi):
    ids = [0] + [stoi[c] for c in word] + [0]
    cells = [probs[i, j].item() for i, j in pairwise(ids)]
    return math.log(math.prod(cells)) if all(cells) else -math.inf


# %% wrong zero-times-infinity
def word_log_likelihood(word, probs, stoi):
    counts = torch.zeros_like(probs)
    for a, b in pairwise("." + word + "."):
        counts[stoi[a], stoi[b]] += 1
    return (counts * probs.log()).sum()


# %% wrong whole-columns-picked
def word_log_likelihood(word, probs, stoi):
    ids = [0] + [stoi[c] for c in word] + [0]
    return probs[ids[:-1]][:, ids[1:]].log().sum()


# %% wrong input-changed
def word_log_likelihood(word, probs, stoi):
    ids = [0] + [stoi[c] for c in word] + [0]
    return probs.log_()[ids[:-1], ids[1:]].sum()


# %% wrong wrong-type
def word_log_likelihood(word, probs, stoi):
    return "-1.674"


# %% wrong
def word_log_likelihood(word, probs, stoi):
    return -1.674


# %% wrong torch-on-number
# torch.log of a Python float.
def word_log_likelihood(word, probs, stoi):
    return sum(torch.log(probs[stoi[a], stoi[b]].item()) for a, b in pairwise("." + word + "."))


# %% right
import torch.nn.functional as F


def average_nll(probs, xs, ys):
    return F.nll_loss(probs.log()[xs], ys)


# %% right
def average_nll(probs, xs, ys):
    return -probs[xs].gather(1, ys[:, None]).double().log().mean(0)


# %% right
def average_nll(probs, xs, ys):
    total = 0.0
    for x, y in zip(xs.tolist(), ys.tolist()):
        if probs[x][y] == 0:
            return math.inf
        total -= math.log(probs[x][y])
    return total / len(xs)


# %% right
def average_nll(probs, xs, ys):
    return torch.nn.functional.cross_entropy(probs[xs].log(), ys).item()


# %% wrong loss-sign
def average_nll(probs, xs, ys):
    return probs[xs, ys].log().mean()


# %% wrong sum-for-mean
def average_nll(probs, xs, ys):
    return -probs[xs, ys].log().sum()


# %% wrong log-base
def average_nll(probs, xs, ys):
    return -probs[xs, ys].log2().mean()


# %% wrong whole-columns-picked
def average_nll(probs, xs, ys):
    return -probs[xs][:, ys].log().mean()


# %% wrong table-columns-picked
def average_nll(probs, xs, ys):
    return -probs[:, ys].log().mean()


# %% wrong targets-ignored
def average_nll(probs, xs, ys):
    return -probs[xs].log().mean()


# %% wrong chained-index
def average_nll(probs, xs, ys):
    return -probs[xs][ys].log().mean()


# %% wrong batch-size-assumed
def average_nll(probs, xs, ys):
    return -probs[xs][torch.arange(32), ys].log().mean()


# %% wrong batch-size-assumed
def average_nll(probs, xs, ys):
    return -probs[xs, ys].log().sum() / 32


# %% wrong row-by-position
def average_nll(probs, xs, ys):
    return -probs[torch.arange(len(ys)), ys].log().mean()


# %% wrong mean-wrong-count
def average_nll(probs, xs, ys):
    return -probs[xs, ys].log().sum() / len(probs)


# %% wrong pair-reversed
def average_nll(probs, xs, ys):
    return -probs[ys, xs].log().mean()


# %% wrong log-after-reducing
def average_nll(probs, xs, ys):
    return -probs[xs, ys].mean().log()


# %% wrong loss-not-reduced
def average_nll(probs, xs, ys):
    return -probs[xs, ys].log()


# %% wrong epsilon-in-log
def average_nll(probs, xs, ys):
    return -(probs[xs, ys] + 1e-9).log().mean()


# %% wrong epsilon-in-log
def average_nll(probs, xs, ys):
    return -probs[xs, ys].clamp(min=1e-12).log().mean()


# %% wrong softmax-twice
def average_nll(probs, xs, ys):
    return torch.nn.functional.cross_entropy(probs[xs], ys)


# %% wrong log-missing
def average_nll(probs, xs, ys):
    return torch.nn.functional.nll_loss(probs[xs], ys)


# %% wrong product-underflows
def average_nll(probs, xs, ys):
    return -probs[xs, ys].prod().log() / len(xs)


# %% wrong math-log-of-zero
def average_nll(probs, xs, ys):
    return -sum(math.log(probs[x, y]) for x, y in zip(xs, ys)) / len(xs)


# %% wrong zero-times-infinity
def average_nll(probs, xs, ys):
    return -(torch.eye(len(probs))[ys] * probs[xs].log()).sum(1).mean()


# %% wrong impossible-pair-hidden
def average_nll(probs, xs, ys):
    return -probs[xs, ys].log().nan_to_num(neginf=0).mean()


# %% wrong perplexity-returned
def average_nll(probs, xs, ys):
    return (-probs[xs, ys].log().mean()).exp()


# %% wrong
def average_nll(probs, xs, ys):
    return 0.693


# %% wrong repeated-pair-scored-once
def average_nll(probs, xs, ys):
    counts = torch.zeros_like(probs)
    counts[xs, ys] += 1
    return -torch.xlogy(counts, probs).sum() / len(xs)


# %% right
def sample_word(probs, itos, generator, max_length=50):
    out, ix = [], 0
    for _ in range(max_length):
        ix = int(probs[ix].multinomial(1, replacement=True, generator=generator))
        if ix == 0:
            break
        out.append(itos[ix])
    return "".join(out)


# %% right
def sample_word(probs, itos, generator, max_length=50):
    out, ix = [], 0
    for _ in range(max_length):
        ix = int((probs[ix].cumsum(0) <= torch.rand(1, generator=generator)).sum())
        if ix == 0:
            break
        out.append(itos[ix])
    return "".join(out)


# %% right
import random


def sample_word(probs, itos, generator, max_length=50):
    rng = random.Random(torch.randint(2**62, (1,), generator=generator).item())
    out, ix = [], 0
    for _ in range(max_length):
        ix = rng.choices(range(len(itos)), probs[ix].tolist())[0]
        if ix == 0:
            break
        out.append(itos[ix])
    return "".join(out)


# %% right
def sample_word(probs, itos, generator, max_length=50):
    out, ix = [], 0
    for _ in range(max_length):
        ix = int((probs[ix] / torch.empty(len(itos)).exponential_(generator=generator)).argmax())
        if ix == 0:
            break
        out.append(itos[ix])
    return "".join(out)


# %% right
def sample_word(probs, itos, generator, max_length=50):
    out, ix = [], 0
    while True:
        ix = torch.multinomial(probs[ix], 1, generator=generator).item()
        if itos[ix] == "." or len(out) == max_length:
            break
        out.append(itos[ix])
    return "".join(out)


# %% right
def sample_word(probs, itos, generator, max_length=50):
    ids = [0]
    for _ in range(max_length):
        ids.append(torch.multinomial(probs, 1, generator=generator)[ids[-1]].item())
    return "".join(itos[i] for i in ids[1:]).split(".")[0]


# %% wrong likeliest-taken
def sample_word(probs, itos, generator, max_length=50):
    out, ix = [], 0
    for _ in range(max_length):
        ix = probs[ix].argmax().item()
        if ix == 0:
            break
        out.append(itos[ix])
    return "".join(out)


# %% wrong draw-not-fed-back
def sample_word(probs, itos, generator, max_length=50):
    out, ix = [], 0
    for _ in range(max_length):
        drawn = torch.multinomial(probs[ix], 1, generator=generator).item()
        if drawn == 0:
            break
        out.append(itos[drawn])
    return "".join(out)


# %% wrong global-random
def sample_word(probs, itos, generator, max_length=50):
    out, ix = [], 0
    for _ in range(max_length):
        ix = torch.multinomial(probs[ix], 1).item()
        if ix == 0:
            break
        out.append(itos[ix])
    return "".join(out)


# %% wrong global-random
import random


def sample_word(probs, itos, generator, max_length=50):
    out, ix = [], 0
    for _ in range(max_length):
        ix = random.choices(range(len(itos)), probs[ix].tolist())[0]
        if ix == 0:
            break
        out.append(itos[ix])
    return "".join(out)


# %% wrong sampler-reseeds
def sample_word(probs, itos, generator, max_length=50):
    generator.manual_seed(2147483647)
    out, ix = [], 0
    for _ in range(max_length):
        ix = torch.multinomial(probs[ix], 1, generator=generator).item()
        if ix == 0:
            break
        out.append(itos[ix])
    return "".join(out)


# %% wrong sampler-ignores-generator
def sample_word(probs, itos, generator, max_length=50):
    generator = torch.Generator().manual_seed(2147483647)
    out, ix = [], 0
    for _ in range(max_length):
        ix = torch.multinomial(probs[ix], 1, generator=generator).item()
        if ix == 0:
            break
        out.append(itos[ix])
    return "".join(out)


# %% wrong sampler-ignores-generator
g = torch.Generator().manual_seed(2147483647)


def sample_word(probs, itos, generator, max_length=50):
    out, ix = [], 0
    for _ in range(max_length):
        ix = torch.multinomial(probs[ix], 1, generator=g).item()
        if ix == 0:
            break
        out.append(itos[ix])
    return "".join(out)


# %% wrong sampler-does-not-advance
def sample_word(probs, itos, generator, max_length=50):
    generator = torch.Generator().manual_seed(generator.initial_seed())
    out, ix = [], 0
    for _ in range(max_length):
        ix = torch.multinomial(probs[ix], 1, generator=generator).item()
        if ix == 0:
            break
        out.append(itos[ix])
    return "".join(out)


# %% wrong sampler-does-not-advance
def sample_word(probs, itos, generator, max_length=50):
    generator.manual_seed(generator.initial_seed())
    out, ix = [], 0
    for _ in range(max_length):
        ix = torch.multinomial(probs[ix], 1, generator=generator).item()
        if ix == 0:
            break
        out.append(itos[ix])
    return "".join(out)


# %% wrong tensor-as-key
def sample_word(probs, itos, generator, max_length=50):
    out, ix = [], 0
    for _ in range(max_length):
        ix = torch.multinomial(probs[ix], 1, generator=generator)[0]
        if ix == 0:
            break
        out.append(itos[ix])
    return "".join(out)


# %% wrong marker-left-in
def sample_word(probs, itos, generator, max_length=50):
    out, ix = [], 0
    for _ in range(max_length):
        ix = torch.multinomial(probs[ix], 1, generator=generator).item()
        out.append(itos[ix])
        if ix == 0:
            break
    return "".join(out)


# %% wrong marker-left-in
def sample_word(probs, itos, generator, max_length=50):
    out, ix = [], 0
    for _ in range(max_length):
        ix = torch.multinomial(probs[ix], 1, generator=generator).item()
        if ix == 0:
            break
        out.append(itos[ix])
    return "." + "".join(out)


# %% wrong no-length-cap
def sample_word(probs, itos, generator, max_length=50):
    out, ix = [], 0
    while True:
        ix = torch.multinomial(probs[ix], 1, generator=generator).item()
        if ix == 0:
            break
        out.append(itos[ix])
    return "".join(out)


# %% wrong no-length-cap
def sample_word(probs, itos, generator, max_length=50):
    out, ix = [], 0
    for _ in range(50):
        ix = torch.multinomial(probs[ix], 1, generator=generator).item()
        if ix == 0:
            break
        out.append(itos[ix])
    return "".join(out)


# %% wrong length-cap-off-by-one
def sample_word(probs, itos, generator, max_length=50):
    out, ix = [], 0
    while len(out) <= max_length:
        ix = torch.multinomial(probs[ix], 1, generator=generator).item()
        if ix == 0:
            break
        out.append(itos[ix])
    return "".join(out)


# %% wrong length-cap-off-by-one
def sample_word(probs, itos, generator, max_length=50):
    out, ix = [], 0
    for _ in range(max_length):
        ix = torch.multinomial(probs[ix], 1, generator=generator).item()
        out.append(itos[ix])
        if ix == 0:
            break
    return "".join(out[:-1])


# %% wrong length-cap-differs
def sample_word(probs, itos, generator, max_length=50):
    out, ix = [], 0
    for _ in range(min(max_length, 20)):
        ix = torch.multinomial(probs[ix], 1, generator=generator).item()
        if ix == 0:
            break
        out.append(itos[ix])
    return "".join(out)


# %% wrong runs-past-marker
def sample_word(probs, itos, generator, max_length=50):
    out, ix = [], 0
    for _ in range(max_length):
        ix = torch.multinomial(probs[ix], 1, generator=generator).item()
        if ix != 0:
            out.append(itos[ix])
    return "".join(out)


# %% wrong runs-past-marker
def sample_word(probs, itos, generator, max_length=50):
    out, ix = [], 0
    for _ in range(max_length):
        ix = torch.multinomial(probs[ix], 1, generator=generator).item()
        if ix == ".":
            break
        out.append(itos[ix])
    return "".join(out)


# %% wrong column-for-row
def sample_word(probs, itos, generator, max_length=50):
    out, ix = [], 0
    for _ in range(max_length):
        ix = torch.multinomial(probs[:, ix], 1, generator=generator).item()
        if ix == 0:
            break
        out.append(itos[ix])
    return "".join(out)


# %% wrong word-start-lost
def sample_word(probs, itos, generator, max_length=50):
    out, ix = [], 1
    for _ in range(max_length):
        ix = torch.multinomial(probs[ix], 1, generator=generator).item()
        if ix == 0:
            break
        out.append(itos[ix])
    return "".join(out)


# %% wrong word-end-lost
def sample_word(probs, itos, generator, max_length=50):
    out, ix = [], 0
    for _ in range(max_length):
        ix = torch.multinomial(probs[ix], 1, generator=generator).item()
        if ix == 0:
            break
        out.append(itos[ix])
    return "".join(out[:-1])


# %% wrong itos-bypassed
def sample_word(probs, itos, generator, max_length=50):
    out, ix = [], 0
    for _ in range(max_length):
        ix = torch.multinomial(probs[ix], 1, generator=generator).item()
        if ix == 0:
            break
        out.append(chr(96 + ix))
    return "".join(out)


# %% wrong itos-bypassed
def sample_word(probs, itos, generator, max_length=50):
    out, ix = [], 0
    for _ in range(max_length):
        ix = torch.multinomial(probs[ix], 1, generator=generator).item()
        if ix == 0:
            break
        out.append(list(itos.values())[ix])
    return "".join(out)


# %% wrong softmax-of-probabilities
def sample_word(probs, itos, generator, max_length=50):
    out, ix = [], 0
    for _ in range(max_length):
        ix = torch.multinomial(probs[ix].softmax(0), 1, generator=generator).item()
        if ix == 0:
            break
        out.append(itos[ix])
    return "".join(out)


# %% wrong drawn-evenly
def sample_word(probs, itos, generator, max_length=50):
    out, ix = [], 0
    for _ in range(max_length):
        ix = torch.randint(len(itos), (1,), generator=generator).item()
        if ix == 0:
            break
        out.append(itos[ix])
    return "".join(out)


# %% wrong impossible-draw
def sample_word(probs, itos, generator, max_length=50):
    out, ix = [], 0
    for _ in range(max_length):
        ix = torch.multinomial(probs[ix] + 0.01, 1, generator=generator).item()
        if ix == 0:
            break
        out.append(itos[ix])
    return "".join(out)


# %% wrong never-empty
def sample_word(probs, itos, generator, max_length=50):
    probs = probs.clone()
    probs[0, 0] = 0
    out, ix = [], 0
    for _ in range(max_length):
        ix = torch.multinomial(probs[ix], 1, generator=generator).item()
        if ix == 0:
            break
        out.append(itos[ix])
    return "".join(out)


# %% wrong wrong-frequencies
def sample_word(probs, itos, generator, max_length=50):
    out, ix = [], 0
    for _ in range(max_length):
        ix = torch.multinomial(probs[ix] ** 1.5, 1, generator=generator).item()
        if ix == 0:
            break
        out.append(itos[ix])
    return "".join(out)


# %% wrong wrong-frequencies
def sample_word(probs, itos, generator, max_length=50):
    out, ix = [], 0
    for _ in range(max_length):
        ix = (probs[ix] * torch.rand(len(itos), generator=generator)).argmax().item()
        if ix == 0:
            break
        out.append(itos[ix])
    return "".join(out)


# %% wrong wrong-type
def sample_word(probs, itos, generator, max_length=50):
    out, ix = [], 0
    for _ in range(max_length):
        ix = torch.multinomial(probs[ix], 1, generator=generator).item()
        if ix == 0:
            break
        out.append(itos[ix])
    return out


# %% wrong
def sample_word(probs, itos, generator, max_length=50):
    return "ba"[:max_length]


# %% wrong one-draw-a-word
# One uniform number for the whole word.
def sample_word(probs, itos, generator, max_length=50):
    u = torch.rand(1, generator=generator)
    w, i = "", 0
    while len(w) < max_length and (i := min(int((probs[i].cumsum(0) < u).sum()), len(probs) - 1)):
        w += itos[i]
    return w


# %% wrong
# The mean of the batches' means, although the last batch is short.
def average_nll(probs, xs, ys):
    return torch.stack([part.mean() for part in (-probs[xs, ys].log()).split(1024)]).mean()


# %% wrong draw-reused-for-row
def sample_word(probs, itos, generator, max_length=50):
    following = torch.multinomial(probs, 1, generator=generator).flatten().tolist()
    index, word = 0, ""
    while len(word) < max_length and (index := following[index]):
        word += itos[index]
    return word


# %% right
# Draws ahead, but afresh for every step.
def sample_word(probs, itos, generator, max_length=50):
    ahead = torch.multinomial(probs, max_length, replacement=True, generator=generator)
    index, word = 0, ""
    while len(word) < max_length and (index := int(ahead[index, len(word)])):
        word += itos[index]
    return word


# %% wrong nothing-drawn
def sample_word(probs, itos, generator, max_length=50):
    word, current = "", 0
    while current != 0 and len(word) < max_length:
        current = torch.multinomial(probs[current], 1, generator=generator).item()
        word += itos[current]
    return word.rstrip(".")

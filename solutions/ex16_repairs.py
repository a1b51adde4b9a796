# %% [markdown]
# # Unit 16: Find the bug
#
# This time the code is written already. Each of these six programs runs without an error and gives
# a plausible result, and each has one bug. Find it and repair it. A line or two will do, but any
# rewrite that meets the docstring passes. The docstrings are right: trust them over the code.
#
# The checks will not name the cause here. They report only the symptom. A program that you have not
# changed counts as not started, so begin with the experiment below it. In a notebook, call
# `experiment_1()` in a new cell. In a terminal, call it at the prompt of
# `python -i -c "from exercises.ex16_repairs import *"`, which you restart after each edit.
#
# Allow about 90 minutes. The programs are independent, so take them in any order. Programs 3 to 6
# use `nn.Module`, which unit 12 introduces. Several of the habits taught here come from Andrej
# Karpathy's makemore lectures.
#
# ## How to debug
#
# Reading the code is seldom enough, because you read what the author meant. Instead:
#
# 1. Say what must be true, before you run anything.
# 2. Find the smallest input for which it is not.
# 3. Print an intermediate value. If it is right, the bug comes later.
# 4. Change one thing, and run the same experiment again. If that did not help, change it back.
#
# ## The game
#
# All six programs serve one game: a letter of a name is hidden, as in `em_a`, and a model has to
# guess it. As a tensor, a *puzzle* is a row of ids. With `V` tokens, the letters are 1 to `V - 1`,
# the blank is `V`, and the marker, 0, pads the row on the right. For `V = 27`, `em_a` in a row of
# six is `[5, 13, 27, 1, 0, 0]`.

# %%
import math

import torch
import torch.nn.functional as F
from torch import Tensor, nn

Batch = tuple[Tensor, Tensor]  # inputs, and the id that is the answer to each

# %% [markdown]
# ## 1. A count model: work a case by hand
#
# The first model looks for the blank's neighbors in a list of words, and counts the letters between
# them, with add-k smoothing. On thousands of names, nobody can tell whether 0.31 should have been
# 0.33. On three words you can, so reduce the input until you can compute the result on paper.


# %% points=1
def blank_letter_odds(
    words: list[str], before: str, after: str, alphabet: str, reach: int, k: float
) -> dict[str, float]:
    """Give the chance of each letter for the blank between the strings before and after.

    The blank's neighbours are the reach symbols on each side of it, with "." for those beyond an
    end of the name; reach is at least 1. Every letter of every word that has the same neighbours
    is one vote for that letter. Each letter of alphabet gets k more votes, where k > 0.
    words use only the letters of alphabet, and may repeat. Leave them unchanged.
    Returns a dict from each letter of alphabet to its share of all the votes.

    >>> blank_letter_odds(["ada", "ana", "dana"], "a", "a", "adn", 1, 1.0)
    {'a': 0.16666666666666666, 'd': 0.3333333333333333, 'n': 0.5}
    """
    edge = "." * reach
    left = (edge + before)[-reach:]
    right = (after + edge)[:reach]
    votes = torch.zeros(len(alphabet), dtype=torch.float64)
    for word in words:
        padded = edge + word + edge
        voters = []
        for at in range(reach, reach + len(word)):
            fits_left = padded[at - reach : at] == left
            fits_right = padded[at + 1 : at + 1 + reach] == right
            if fits_left and fits_right:
                voters.append(alphabet.index(padded[at]))
        if voters:
            ### BEGIN SOLUTION
            votes += torch.bincount(torch.tensor(voters), minlength=len(alphabet))
            ### STUB: votes[torch.tensor(voters)] += 1
            ### END SOLUTION
    votes += k
    total = votes.sum().item()
    return {letter: votes[at].item() / total for at, letter in enumerate(alphabet)}


# %% [markdown] tags=["hints"]
# 1. Try one word at a time, with `k` tiny. For which word does the program disagree with you?
# 2. For that word, print `voters` and `votes` in each iteration. One of them is as it should be.
# 3. Try the line that links the two on a small tensor of your own. What does an assignment do when
#    an index occurs twice?

# %% [markdown] tags=["reasoning"]
# An indexed `+=` reads all the elements, adds 1, and writes them back, so a repeated index is
# assigned the same value twice. A word such as "savanana" therefore counted "n" once instead of
# twice. Most words contribute at most one count for a letter, which is why the probabilities looked
# plausible. `bincount` counts every repeat, and `minlength` makes its result as long as the
# alphabet.

# %% [markdown]
# Compute the probabilities for `a_a` on paper, and then run this.


# %%
def experiment_1() -> None:
    words = ["ada", "ana", "savanana"]
    for letter, chance in blank_letter_odds(words, "a", "a", "adnsv", 1, 1.0).items():
        print(f"{letter}: {chance:.3f}")


# %% [markdown]
# ## 2. A data pipeline: read what the model will read
#
# The networks need puzzles in batches. A pipeline's bugs are hard to see, since any tensor of the
# right shape trains. So decode a batch back into text just before the model would get it.


# %% points=2
def deal_blank_puzzles(
    words: list[str], stoi: dict[str, int], width: int, batch_size: int, generator: torch.Generator
) -> list[Batch]:
    """Make one puzzle for each letter of each word, and deal them into batches in random order.

    Words of more than width letters are left out; at least one is not. Words may repeat.
    A puzzle is the word's ids, padded with 0 to width, with len(stoi) in place of one letter.
    Its answer is the id of that letter. All the puzzles are shuffled together.
    Draw only from generator, advancing it: do not reseed it or touch global random state.
    Leave words and stoi unchanged.
    Returns a list of (puzzles, answers), int64 and shaped (batch_size, width) and (batch_size,).
    The last batch holds what is left over, so it may be smaller.

    >>> stoi = {".": 0, "a": 1, "l": 2}
    >>> [(puzzles, answers)] = deal_blank_puzzles(["al"], stoi, 3, 8, torch.Generator())
    >>> sorted(zip(puzzles.tolist(), answers.tolist()))
    [([1, 3, 0], 2), ([3, 2, 0], 1)]
    """
    spellings, places = [], []
    for word in words:
        if len(word) > width:
            continue
        ids = [stoi[symbol] for symbol in word.ljust(width, ".")]
        for place in range(len(word)):
            spellings.append(ids)
            places.append(place)
    grid, gaps = torch.tensor(spellings), torch.tensor(places)
    order = torch.randperm(len(grid), generator=generator)
    batches = []
    for picked in order.split(batch_size):
        puzzles, columns = grid[picked], gaps[picked]
        rows = torch.arange(len(picked))
        ### BEGIN SOLUTION
        answers = puzzles.gather(1, columns[:, None])[:, 0]
        ### STUB: answers = grid[rows, columns]
        ### END SOLUTION
        puzzles[rows, columns] = len(stoi)
        batches.append((puzzles, answers))
    return batches


# %% [markdown] tags=["hints"]
# 1. Are the puzzles wrong, or the answers? Judge each without the other.
# 2. Use words that share no letters, and a small batch. Which words do the answers come from?
# 3. For each index in the last loop, say what it ranges over: all the puzzles, or one batch.
#    Then say the same of the tensor that it is used on.

# %% [markdown] tags=["reasoning"]
# `rows` holds indices into one batch, but it was used on `grid`, which holds all the puzzles in
# their unshuffled order. So every batch took its answers from the first few words: valid ids in the
# right shape, and unrelated to the puzzles. The answers have to come from the batch's own rows, and
# before the blank is written over them.

# %% [markdown]
# Each answer, put into its blank, has to give one of the three names.


# %%
def experiment_2() -> None:
    symbols = ".aeilmoz_"
    stoi = {symbol: symbols.index(symbol) for symbol in symbols[:-1]}
    generator = torch.Generator().manual_seed(0)
    for puzzles, answers in deal_blank_puzzles(["emma", "zoe", "lila"], stoi, 5, 4, generator):
        for puzzle, answer in zip(puzzles, answers, strict=True):
            print("".join(symbols[each] for each in puzzle), "->", symbols[answer])


# %% [markdown]
# ## 3. A training loop: check the initial loss, and overfit one batch
#
# When a large batch does not fit in memory, you can split it into **micro-batches**, add up their
# gradients, and make one update. This is **gradient accumulation**. The code calls the
# micro-batches of one update a *round*. It also uses **gradient clipping**, so that one unusual
# batch cannot cause a huge update: the gradient `g` becomes `g * min(1, max_norm / norm(g))`.
#
# An *optimizer* holds the parameters and does the update that you used to write by hand. Its
# `step()` updates each of them from its `.grad`, and its `zero_grad()` clears those gradients.
#
# A falling loss proves little, since most broken loops still lower it. Two tests prove more. An
# untrained model predicts almost uniformly, so the initial loss should be near `log(V)`. And a
# correct loop can overfit a few examples, so on those the loss should end near 0. A test that
# passes is useful too: it tells you where you need not look.


# %% points=2
def descend_in_rounds(
    model: nn.Module,
    optimizer: torch.optim.Optimizer,
    batches: list[Batch],
    round_size: int,
    epochs: int,
    max_norm: float,
) -> list[float]:
    """Train the model in place, with one step of the optimizer for each round of batches.

    Go through batches in order, epochs times, round_size at a time; an epoch's last round may be
    shorter. The model gets one batch in a call, in training mode, and gives its logits.
    A round's loss is the mean of its batches' mean cross-entropies. Its step follows the gradient
    of that loss, clipped so that its norm over all the parameters is at most max_norm.
    The model comes in either mode, with no gradients. Leave batches unchanged.
    Returns a list of Python floats: each round's loss, before its step.

    >>> model = nn.Embedding.from_pretrained(torch.zeros(1, 2), freeze=False)
    >>> optimizer = torch.optim.SGD(model.parameters(), lr=1.0)
    >>> batch = torch.tensor([0]), torch.tensor([1])
    >>> [round(loss, 3) for loss in descend_in_rounds(model, optimizer, [batch], 1, 2, 5.0)]
    [0.693, 0.313]
    """
    rounds = []
    for start in range(0, len(batches), round_size):
        rounds.append(batches[start : start + round_size])
    model.train()
    history = []
    for _ in range(epochs):
        for members in rounds:
            round_loss = 0.0
            ### BEGIN SOLUTION
            optimizer.zero_grad()
            for inputs, answers in members:
                share = F.cross_entropy(model(inputs), answers) / len(members)
                share.backward()
                round_loss += share.item()
            ### STUB: for inputs, answers in members:
            ### STUB:     logits = model(inputs)
            ### STUB:     share = F.cross_entropy(logits, answers) / len(members)
            ### STUB:     optimizer.zero_grad()
            ### STUB:     share.backward()
            ### STUB:     round_loss += share.item()
            ### END SOLUTION
            nn.utils.clip_grad_norm_(model.parameters(), max_norm)
            optimizer.step()
            history.append(round_loss)
    return history


# %% [markdown] tags=["hints"]
# 1. Which examples are learned, and which are not? Try other values of `round_size`, including 1.
# 2. The reported losses are right, so look at what the optimizer is given. Print the table's
#    `.grad` after each backward pass of one round.
# 3. Backward passes add to `.grad`, and gradient accumulation needs that. For each line of the
#    loops, ask whether it should run once per micro-batch or once per update.

# %% [markdown] tags=["reasoning"]
# Gradients add up across backward passes, and gradient accumulation relies on that. Clearing them
# before every micro-batch discarded all but the round's last one, so the others were never learned.
# The reported loss was still right, and still fell, which hid the bug. Gradients are cleared once
# for each step of the optimizer, however many backward passes it takes.

# %% [markdown]
# This model is a table with a row of logits for each input, so it can learn any answers at all.


# %%
def experiment_3() -> None:
    model = nn.Embedding.from_pretrained(torch.zeros(6, 27), freeze=False)
    inputs, answers = torch.arange(6), torch.tensor([15, 12, 9, 22, 9, 1])
    batches = list(zip(inputs.split(2), answers.split(2), strict=True))
    optimizer = torch.optim.SGD(model.parameters(), lr=5.0)
    losses = descend_in_rounds(model, optimizer, batches, 3, 200, 1.0)
    print(f"log V {math.log(27):.3f}, first loss {losses[0]:.3f}, last loss {losses[-1]:.3f}")
    print("each example's loss:", F.cross_entropy(model(inputs), answers, reduction="none").data)


# %% [markdown]
# ## 4. A BatchNorm network: try both modes, and print shapes
#
# In training mode, BatchNorm normalizes each unit by the mean and variance of the batch. In
# evaluation mode it uses its running statistics. So the network is really two functions, and a
# training curve shows only one of them. (`nn.ModuleList` is a list that registers its layers as
# submodules, so that `parameters()` and `eval()` reach them.)
#
# A worse loss in evaluation is easily blamed on overfitting. To rule that out, give both modes the
# same rows. Print the shapes of the parameters, too, and compare them with what you expect.


# %% points=2
class NormedBlankFiller(nn.Module):
    """Map (n, width) puzzles to (n, vocab_size) logits, through depth hidden layers, depth >= 1.

    A puzzle holds letters and one blank, whose id is vocab_size, and is padded with 0.
    Each hidden layer has hidden units, which go through an nn.BatchNorm1d.
    A puzzle's logits depend on each of its letters, and on their order. In training mode they
    depend on the rest of the batch too. In evaluation mode they do not, and n may be 1.
    After 100 calls in training mode on one batch of 200 rows, evaluation mode gives that batch
    the same logits, to within 5% of the largest.
    All this holds for any ordinary weights. Gradients reach every parameter.

    >>> model = NormedBlankFiller(27, 6, 8, 32, 3).eval()
    >>> tuple(model(torch.tensor([[5, 13, 27, 1, 0, 0]])).shape)
    (1, 27)
    """

    def __init__(self, vocab_size: int, width: int, emb_dim: int, hidden: int, depth: int) -> None:
        super().__init__()
        fan_ins = [width * emb_dim] + [hidden] * (depth - 1)
        self.letters = nn.Embedding(vocab_size + 1, emb_dim)
        self.join = nn.Flatten()
        self.linears = nn.ModuleList([nn.Linear(size, hidden, bias=False) for size in fan_ins])
        ### BEGIN SOLUTION
        self.norms = nn.ModuleList([nn.BatchNorm1d(hidden) for _ in fan_ins])
        ### STUB: self.norms = nn.ModuleList([nn.BatchNorm1d(hidden)] * depth)
        ### END SOLUTION
        self.head = nn.Linear(hidden, vocab_size)

    def forward(self, puzzles: Tensor) -> Tensor:
        units = self.join(self.letters(puzzles))
        for linear, norm in zip(self.linears, self.norms, strict=True):
            units = linear(units)
            units = norm(units)
            units = F.relu(units)
        return self.head(units)


# %% [markdown] tags=["hints"]
# 1. Shrink the network. What is the smallest depth at which the modes disagree?
# 2. Only the normalization statistics differ between the modes. For each layer, compare
#    `running_mean` with the mean of that layer's actual input.
# 3. Write down the parameters that a network of depth 3 should have, and compare them with the
#    experiment's list. Python's `is` tells whether two things are one object.

# %% [markdown] tags=["reasoning"]
# Multiplying a list repeats the object in it, so every depth shared one BatchNorm. Training mode
# hid that, because it normalizes by the statistics of the current batch. But the one set of running
# statistics became a mixture of all the layers, and in evaluation it matched none of them. A
# comprehension calls the constructor once for each layer.

# %% [markdown]
# Nothing is learned here, so the two modes should end with nearly the same logits.


# %%
def experiment_4() -> None:
    model, puzzles = NormedBlankFiller(27, 6, 8, 32, 3), torch.randint(28, (200, 6))
    for _ in range(100):
        in_training = model(puzzles)
    print("training:  ", in_training.data[0, :5])
    print("evaluation:", model.eval()(puzzles).data[0, :5])
    for name, parameter in model.named_parameters():
        print(name, tuple(parameter.shape))


# %% [markdown]
# ## 5. A recurrent network: change one input, and compare the outputs
#
# You need nothing from units 9 and 10. A **recurrent** layer reads a sequence one element at a
# time. It keeps a vector, its **hidden state**, which starts at zero and is updated from each
# element in turn. So the state after a letter can reflect that letter and all those before it.
# `nn.GRU` (Cho et al. 2014) is such a layer. It takes a batch of sequences of vectors, and returns
# a pair, whose first item holds the hidden state at every position. `help(nn.GRU)` has the details.
#
# You can test a network without knowing its internals, and without training it. Decide which
# outputs an input should affect. Then change that input alone. Those outputs must change, and no
# others.


# %% points=2
class RecurrentBlankFiller(nn.Module):
    """Map (n, width) puzzles, for any n and width from 1, to (n, vocab_size) logits.

    A puzzle holds letters and one blank, whose id is vocab_size, and is padded with 0.
    One of torch's recurrent layers or cells, with a state of hidden numbers, reads each puzzle.
    In evaluation mode, a puzzle's logits depend on each of its letters and on their order, and
    on nothing else: not on the other puzzles, nor on how much padding follows it.
    All this holds for any ordinary weights. Gradients reach every parameter.

    >>> model = RecurrentBlankFiller(27, 8, 32)
    >>> tuple(model(torch.tensor([[5, 13, 27, 1, 0, 0], [27, 15, 5, 0, 0, 0]])).shape)
    (2, 27)
    """

    def __init__(self, vocab_size: int, emb_dim: int, hidden: int) -> None:
        super().__init__()
        self.blank = vocab_size
        self.letters = nn.Embedding(vocab_size + 1, emb_dim)
        ### BEGIN SOLUTION
        self.reader = nn.GRU(emb_dim, hidden, batch_first=True)
        ### STUB: self.reader = nn.GRU(emb_dim, hidden)
        ### END SOLUTION
        self.head = nn.Linear(2 * hidden, vocab_size)

    def forward(self, puzzles: Tensor) -> Tensor:
        rows = torch.arange(len(puzzles))
        gaps = (puzzles == self.blank).long().argmax(dim=1)
        ends = (puzzles != 0).sum(dim=1) - 1
        items = self.letters(puzzles)
        states, _ = self.reader(items)
        at_gap = states[rows, gaps]
        at_end = states[rows, ends]
        return self.head(torch.hstack([at_gap, at_end]))


# %% [markdown] tags=["hints"]
# 1. Change other letters, in each of the rows. In which direction does a change propagate?
# 2. Repeat the experiment on `items` and on `states`. Which is the first where the wrong elements
#    change?
# 3. Print the shape of the layer's input, and say what each dimension means. Then read what
#    `help(nn.GRU)` says about the shape of its input. Note the defaults.

# %% [markdown] tags=["reasoning"]
# Torch's recurrent layers read dimension 0 as time by default. Given (n, width, emb_dim), the layer
# carried its hidden state from one puzzle to the next, and never from letter to letter. The output
# has the same shape either way, so no error was raised. `batch_first` makes the layer read the
# dimensions as the rest of the code means them.

# %% [markdown]
# The first puzzle goes from `em_a` to `en_a`. Its logits should change, and only its logits.


# %%
def experiment_5() -> None:
    model = RecurrentBlankFiller(27, 8, 32).eval()
    puzzles = torch.tensor([[5, 13, 27, 1, 0], [12, 27, 12, 1, 0], [26, 15, 27, 0, 0]])
    changed = puzzles.clone()
    changed[0, 1] = 14
    print("each puzzle's logits moved by", (model(changed) - model(puzzles)).data.abs().amax(1))


# %% [markdown]
# ## 6. Attention: change what should not matter
#
# The last model uses torch's attention layer (Vaswani et al. 2017). The blank's vector is the only
# query, and the name's tokens are the keys and the values. Each includes an embedding of its
# position relative to the blank. The output goes to a small MLP, along with the plain mean of the
# tokens' vectors. You need only this: the layer scores each key against the query, turns the scores
# into weights with a softmax, and returns the weighted average of the values.
# `help(nn.MultiheadAttention.forward)` says what each argument means.
#
# The output should be **invariant** to some properties of an input: its index in the batch, the
# other rows, and the amount of padding. A network that depends on those can train well, and then do
# worse when it is used in another way. Vary each property in turn.


# %% points=3
class AttentiveBlankFiller(nn.Module):
    """Map (n, width) puzzles, for any n and any width up to max_width, to (n, vocab_size) logits.

    A puzzle holds letters and one blank, whose id is vocab_size, and is padded with 0.
    heads divides dim.
    In evaluation mode, a puzzle's logits depend on each of its letters and on their order, and
    on nothing else: not on the other puzzles, nor on how much padding follows it.
    All this holds for any ordinary weights, standard normal ones too. Gradients reach every
    parameter.

    >>> model = AttentiveBlankFiller(27, 10, 16, 4)
    >>> tuple(model(torch.tensor([[5, 13, 27, 1, 0, 0], [27, 15, 5, 0, 0, 0]])).shape)
    (2, 27)
    """

    def __init__(self, vocab_size: int, max_width: int, dim: int, heads: int) -> None:
        super().__init__()
        self.blank = vocab_size
        self.furthest = max_width - 1
        self.letters = nn.Embedding(vocab_size + 1, dim)
        self.distances = nn.Embedding(2 * self.furthest + 1, dim)
        self.attention = nn.MultiheadAttention(dim, heads, batch_first=True)
        self.mix = nn.Linear(2 * dim, 4 * dim)
        self.head = nn.Linear(4 * dim, vocab_size)

    def forward(self, puzzles: Tensor) -> Tensor:
        rows, places = torch.arange(len(puzzles)), torch.arange(puzzles.shape[1])
        gaps = (puzzles == self.blank).long().argmax(dim=1)
        padding = (puzzles == 0).float()
        offsets = places - gaps[:, None] + self.furthest
        items = self.letters(puzzles) + self.distances(offsets)
        query = items[rows, gaps][:, None]
        ### BEGIN SOLUTION
        found, _ = self.attention(query, items, items, key_padding_mask=padding.bool())
        ### STUB: found, _ = self.attention(query, items, items, key_padding_mask=padding)
        ### END SOLUTION
        present = (1 - padding)[:, :, None]
        mean = (items * present).sum(dim=1) / present.sum(dim=1)
        mixed = self.mix(torch.hstack([found[:, 0], mean]))
        return self.head(F.relu(mixed))


# %% [markdown] tags=["hints"]
# 1. Two paths lead to `mix`. Repeat the experiment on each of them.
# 2. The attention layer's second result is the weight that it gave to each position. Print it for a
#    padded puzzle. What should those weights be?
# 3. Print the dtype of each of the layer's arguments. Then read all that
#    `help(nn.MultiheadAttention.forward)` says about each.

# %% [markdown] tags=["reasoning"]
# The mask's dtype decides what it means. True excludes a key, but a float is added to the key's
# score, so the 1.0 at each padded position increased its attention weight. The more padding a
# puzzle had, the more its logits changed. The mean below still needs the mask as numbers, so it is
# converted only for the attention layer.

# %% [markdown]
# This is `em_a` four times, with more and more padding. The four lines should be the same.


# %%
def experiment_6() -> None:
    model = AttentiveBlankFiller(27, 10, 16, 4).eval()
    for extra in (0, 2, 4, 6):
        puzzle = torch.tensor([[5, 13, 27, 1] + [0] * extra])
        print(f"width {4 + extra:2}:", model(puzzle).data[0, :5])


# %% [markdown]
# ## See it run
#
# Keep your experiments. Each is a test that takes a moment, needs no real data, and works on the
# next model that you write.
#
# `makemore play 16` runs all six repaired programs on the real names. Your pipeline builds the
# batches, your loop trains the three networks, and they are compared with your count model.

# %% [markdown]
# ## Try it
#
# This example asks the count model about `a_a`, and then trains the attention network with your
# pipeline and your loop. With the programs repaired, expect the **likeliest letter** to have a
# probability of 0.225, and a **validation loss** of about 2.14.
#
# Run it before your repairs too. The first figure hides its bug, and the second says that
# something is wrong, but not where. Afterwards, replace the model with
# `RecurrentBlankFiller(len(stoi), 16, 32)`, and compare.
#
# Once the tasks pass, run the cell below in a notebook, or `python exercises/ex16_repairs.py` in a
# terminal.


# %% tags=["try-it"]
def try_it() -> None:
    from autograder.data import train_and_dev, vocabulary

    before, after, width, epochs = "a", "a", 10, 1
    words = open("names.txt").read().splitlines()
    stoi, _ = vocabulary(words)
    odds = blank_letter_odds(words, before, after, "".join(stoi)[1:], 1, 1.0)
    print(f"likeliest letter: {max(odds.values()):.3f} for", max(odds, key=lambda each: odds[each]))
    generator = torch.manual_seed(0)  # seeds torch's global generator, and returns it
    train, dev = train_and_dev(words)
    batches = deal_blank_puzzles(train[:8000], stoi, width, 64, generator)
    [(puzzles, answers)] = deal_blank_puzzles(dev, stoi, width, width * len(dev), generator)
    model: nn.Module = AttentiveBlankFiller(len(stoi), width, 16, 4)
    descend_in_rounds(model, torch.optim.Adam(model.parameters(), 0.01), batches, 2, epochs, 1.0)
    with torch.no_grad():
        print(f"validation loss: {F.cross_entropy(model.eval()(puzzles), answers):.3f}")


if __name__ == "__main__":
    try_it()

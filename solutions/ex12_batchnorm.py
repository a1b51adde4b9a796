# %% [markdown]
# # Unit 12: Starting well, modules and BatchNorm
#
# Unit 7's MLP starts out sure of wrong answers, and spends its first steps undoing that. One hidden
# layer recovers. A deep net may not. Here you choose the starting weights with care, pack layers
# into torch's `nn.Module`, and build BatchNorm, a layer that makes the start matter much less.
#
# Allow about two hours. The unit follows part 3 of Andrej Karpathy's makemore lectures. The scaling
# of the weights is from He et al. 2015, and BatchNorm is from Ioffe and Szegedy 2015.

# %%
import math

import torch
import torch.nn.functional as F
from torch import Tensor, nn

# %% [markdown]
# ## Sums grow
#
# A unit adds up one product for each of its inputs. The number of inputs is the layer's *fan-in*,
# and the number of units is its *fan-out*.
#
# The variances of independent terms add up. So with standard normal inputs and weights, a sum of
# 100 products has variance 100 and standard deviation 10. The next layer does the same again. To
# keep the spread steady, shrink the weights by as much as the sum grows.
#
# A tanh then squeezes the spread a little. A factor above 1, the *gain*, makes up for that. The
# usual gain for tanh is 5/3.


# %% points=2
def scaled_weights(fan_in: int, fan_out: int, gain: float, generator: torch.Generator) -> Tensor:
    """Draw the weights of a layer, scaled to suit its fan-in.

    gain: a positive number.
    Returns a (fan_in, fan_out) floating-point leaf that tracks gradients. Its entries are drawn
    from the normal distribution with mean 0 and standard deviation gain / sqrt(fan_in).
    Draw only from generator, advancing it: do not reseed it or touch global random state.

    >>> W = scaled_weights(100, 500, 2.0, torch.Generator())
    >>> tuple(W.shape), round(W.std().item(), 2), W.is_leaf and W.requires_grad
    ((100, 500), 0.2, True)
    """
    ### BEGIN SOLUTION
    weights = torch.randn(fan_in, fan_out, generator=generator) * gain / math.sqrt(fan_in)
    return weights.requires_grad_()
    ### END SOLUTION


# %% [markdown] tags=["hints"]
# 1. Multiplying random numbers by a constant multiplies their standard deviation by it.
# 2. Arithmetic on a tensor that tracks gradients gives one that is no leaf. Get the values right
#    first, and turn tracking on last.
# 3. Read about `torch.randn` and `Tensor.requires_grad_`.

# %% [markdown] tags=["reasoning"]
# A sum of fan_in independent products has fan_in times the variance of one, so its spread grows
# with the square root. Dividing by that root keeps the outputs as wide as the inputs, and the gain
# makes up for what the tanh takes away. Tracking is turned on last, because scaling a tensor that
# already tracks gradients would give one that is no leaf.

# %% [markdown]
# ## The flat ends of tanh
#
# Where tanh gives `h`, its slope is `1 - h**2`. At an output of 0.99 that is 0.02, so only a
# fiftieth of the gradient gets through. Such an output is *saturated*.
#
# A unit that saturates on some examples still learns from the others. One that saturates on every
# example hardly learns at all, and is called *dead*. The loss does not tell you about either, so
# you need an instrument.


# %% points=1
def saturation(h: Tensor, threshold: float) -> tuple[float, int]:
    """Measure how much of a tanh layer is saturated.

    h: (n, units) outputs of tanh, a row for each example. Leave it unchanged.
    An entry is saturated if its magnitude is strictly above threshold.
    Returns (share, dead), two numbers (or one-element tensors): the share of all entries that are
    saturated, from 0 to 1, and the number of units that are saturated on every row.

    >>> saturation(torch.tensor([[0.99, 0.98], [1.0, 0.2]]), 0.97)
    (0.75, 1)
    """
    ### BEGIN SOLUTION
    saturated = h.abs() > threshold
    dead = saturated.all(dim=0)
    return saturated.float().mean().item(), int(dead.sum())
    ### END SOLUTION


# %% [markdown] tags=["hints"]
# 1. Make one table of truth values, shaped like `h`. Both results come from it.
# 2. Tanh has two flat ends. And a unit is a column: ask which dimension has to disappear to leave
#    one answer for each unit.
# 3. Read about `Tensor.abs` and `Tensor.all`. A mean needs floating-point numbers.

# %% [markdown] tags=["reasoning"]
# Tanh is flat at both ends, so it is the magnitude that counts. One (n, units) table of truth
# values answers both questions, and its mean is the share. A unit is a column, and it is dead only
# if no example escapes, so `all` runs down dimension 0 and leaves (units,).

# %% [markdown]
# ## A calm start
#
# A model that knows nothing should give all `V` symbols the same chance, for a loss of log `V`:
# 3.30 on the names. Unit 7's standard normal weights, with 3 embeddings of 10 numbers and 200
# hidden units, start at a loss of about 26. About 70% of their tanh outputs are beyond 0.97.
#
# Those are two faults, and each has its own cure. The logits should start nearly equal. The sums
# that go into tanh should be of modest size, yet differ from one context to the next.
#
# Why not set everything to 0? Hidden units that start alike, coming in and going out, get the same
# gradients and stay alike for ever. Two hundred of them are then worth one.


# %% points=3
def calm_params(
    vocab_size: int, block_size: int, emb_dim: int, hidden: int, generator: torch.Generator
) -> list[Tensor]:
    """Make the parameters of unit 7's MLP, so that it starts calmly.

    Returns the list [C, W1, b1, W2, b2], shaped (V, d), (b*d, h), (h,), (h, V) and (V,), where V is
    vocab_size, b block_size, d emb_dim and h hidden. Each is a floating-point leaf that tracks
    gradients. Draw them in any way such that, on random contexts:
    - the loss, averaged over all V targets, is within 0.05 of log V;
    - each input of tanh varies from context to context: the root-mean-square deviation of those
      inputs, each from its own unit's mean, is from 0.3 to 3;
    - no two columns of W1 are equal. W2 may be zero.
    That must hold for any block_size, vocab_size from 10, emb_dim from 4 and hidden from 20 to 500.
    Draw only from generator, advancing it: do not reseed it or touch global random state.

    >>> C, W1, b1, W2, b2 = calm_params(27, 3, 10, 200, torch.Generator())
    >>> logits = torch.tanh(C[[0, 5, 13]].flatten() @ W1 + b1) @ W2 + b2
    >>> abs(-logits.log_softmax(0).mean().item() - math.log(27)) < 0.05
    True
    """
    ### BEGIN SOLUTION
    C = torch.randn(vocab_size, emb_dim, generator=generator, requires_grad=True)
    W1 = scaled_weights(block_size * emb_dim, hidden, 5 / 3, generator)
    W2 = scaled_weights(hidden, vocab_size, 0.1, generator)
    b1, b2 = (torch.zeros(size, requires_grad=True) for size in (hidden, vocab_size))
    return [C, W1, b1, W2, b2]
    ### END SOLUTION


# %% [markdown] tags=["hints"]
# 1. Take the tensors one by one. Which of them reach the input of tanh, and which only the logits?
# 2. A factor that suits one size of model fails at another, so let the fan-in set it. A bias adds
#    to the spread too, and it need not be random.
# 3. `scaled_weights` can make both weight matrices. The gain that keeps a signal alive is far too
#    large for logits that should be nearly equal.

# %% [markdown] tags=["reasoning"]
# The embeddings have a spread of 1, so scaling `W1` by its fan-in gives tanh inputs of modest size
# for any context length. `W2` gets a small gain, which makes the logits nearly equal and the loss
# nearly log V. The biases can be 0, because the random weights already make the units differ.
# Shrinking everything would fix the loss too, but the hidden layer would then barely respond to its
# input.

# %% [markdown]
# ## Modules
#
# A list of five tensors is easy to carry around. A list of fifty is not. Torch's answer is
# `nn.Module`: an object that holds a layer's tensors together with the code that uses them. Here
# is a small one. It multiplies by a learned volume, and counts the rows that it was trained on.


# %%
class Amplifier(nn.Module):
    rows_seen: Tensor  # only a note for type checkers

    def __init__(self, volume: float) -> None:
        super().__init__()  # always first: it sets up the module's bookkeeping
        self.volume = nn.Parameter(torch.tensor(volume))
        self.register_buffer("rows_seen", torch.tensor(0))

    def forward(self, x: Tensor) -> Tensor:
        if self.training:
            self.rows_seen += len(x)
        return self.volume * x


# %% [markdown]
# `layer = Amplifier(2.0)` runs `__init__`, once. `layer(x)` runs `forward`. In both, `self` is the
# layer, and what you assign to an attribute of `self` is still there in the next call.
#
# A module sorts its attributes into kinds:
#
# | Kind      | Made with              | In `parameters()` | In `state_dict()` | For               |
# |-----------|------------------------|-------------------|-------------------|-------------------|
# | parameter | `nn.Parameter`         | yes               | yes               | what is learned   |
# | buffer    | `self.register_buffer` | no                | yes               | other state       |
# | part      | another module         | its parameters    | its state         | layers of a model |
# | plain     | anything else          | no                | no                | sizes, settings   |
#
# `parameters()` is what your training loop updates, and `state_dict()` is what you save. A
# parameter is a leaf that tracks gradients; you need not ask for that. A buffer stays a buffer
# when you assign a new tensor to it.
#
# A module also has a *mode*. `self.training` starts as `True`; `layer.eval()` turns it off and
# `layer.train()` on again, in the module and in all its parts. Neither of them trains or evaluates
# anything. They set a flag, which `forward` may read. Gradient tracking is a separate switch:
# `eval()` leaves it on, and `torch.no_grad()` leaves the mode as it is.
#
# Try it. `nn.Sequential` is a module that runs its parts one after the other:
#
# ```python
# model = nn.Sequential(Amplifier(2.0), Amplifier(3.0))
# model(torch.ones(4))  # four 6s
# model.eval()
# model(torch.ones(4))  # four 6s again, but these rows are not counted
# len(list(model.parameters()))  # 2
# model.state_dict()  # both volumes, and rows_seen of 4 for each part
# ```
#
# Now write the layer that you have used all along, as a module.


# %% points=2
class Linear(nn.Module):
    """An affine map of the last dimension: (..., fan_in) to (..., fan_out), for any rank from 1.

    weight: a (fan_in, fan_out) parameter, normal with mean 0 and standard deviation
    1 / sqrt(fan_in). Each new layer gets a fresh draw; torch's global random state is fine here.
    bias: a (fan_out,) parameter of zeros, or None if the argument bias is False.
    There are no other parameters. Gradients reach them and x. Leave x unchanged.
    Without nn.Linear; F.linear is allowed.

    >>> layer = Linear(3, 2)
    >>> {name: tuple(p.shape) for name, p in layer.named_parameters()}
    {'weight': (3, 2), 'bias': (2,)}
    >>> tuple(layer(torch.ones(5, 4, 3)).shape), Linear(3, 2, bias=False).bias
    ((5, 4, 2), None)
    """

    def __init__(self, fan_in: int, fan_out: int, bias: bool = True) -> None:
        ### BEGIN SOLUTION
        super().__init__()
        self.weight = nn.Parameter(torch.randn(fan_in, fan_out) / math.sqrt(fan_in))
        self.bias = nn.Parameter(torch.zeros(fan_out)) if bias else None
        ### END SOLUTION

    def forward(self, x: Tensor) -> Tensor:
        ### BEGIN SOLUTION
        sums = x @ self.weight
        return sums if self.bias is None else sums + self.bias
        ### END SOLUTION


# %% [markdown] tags=["hints"]
# 1. Follow `Amplifier`: make the tensors in `__init__`, and only use them in `forward`.
# 2. Work the starting values out before you wrap them. The attribute `bias` has to exist in both
#    cases, and `forward` has to ask which case it is in.
# 3. Read about `nn.Parameter`, and what `torch.matmul` does with more than two dimensions.

# %% [markdown] tags=["reasoning"]
# `nn.Parameter` is what makes the module list a tensor for training, and it has to be the outermost
# step: arithmetic on a parameter gives a plain tensor. The tensors are made once, in the
# constructor, so that what they learn lasts from call to call. `@` and the bias both work on the
# last dimension, so any leading ones come free. A missing bias is None and not zeros, so that
# nothing is there to be trained.

# %% [markdown]
# Did you scale the weights after wrapping them? Arithmetic on a parameter gives a plain tensor, and
# the module passes that over in silence: the layer runs, and its weights never move. Whenever you
# write a module, print its `named_parameters()` once.
#
# From here on you can use torch's `nn.Linear`. It keeps its weight the other way round, as
# `(fan_out, fan_in)`.
#
# ## BatchNorm
#
# Careful scaling is right for the first step only, and takes new thought for each kind of layer.
# BatchNorm is blunter: it *makes* each unit's sums the right size, at every step. For each feature,
# it takes the mean and the variance over the rows of the batch, and then:
#
# 1. subtracts the mean;
# 2. divides by the square root of (variance + `eps`), where a tiny `eps` keeps that from being 0;
# 3. multiplies by a learned gain, `weight`, and adds a learned shift, `bias`, so that the net can
#    still choose another spread or centre.
#
# Now a row's output depends on the other rows of its batch. In training that is a little harmless
# noise. But a finished model must answer for one row alone, and the same way each time. So in
# training the layer also keeps *running* averages of the means and the variances, and in evaluation
# it uses those. Each batch moves them a share `momentum` of the way to its own figures: with a
# momentum of 0.1, a running mean of 2 and a batch mean of 12 make a running mean of 3.
#
# There are two variances. Add up the squared deviations of `n` numbers from their mean, and divide
# by `n`: that is the *biased* one, the spread of just these numbers. Divide by `n - 1`, and you
# have the *unbiased* one, a better guess at the spread of the data that they came from.


# %% points=3
class BatchNorm(nn.Module):
    """Batch normalisation, as nn.BatchNorm1d does it, but with the features last.

    x is (..., dim), of rank 2 or more, and the result has its shape. Each feature's statistics are
    taken over all the other dimensions together: a (4, 5, dim) input is 20 rows.
    The only parameters are weight (ones) and bias (zeros). The buffers running_mean (zeros) and
    running_var (ones) never track gradients. All four are (dim,), and stay so.
    In training mode there are two rows or more. Normalise by their mean and biased variance, with
    eps under the root. Move running_mean a share momentum of the way to that mean, and running_var
    to the unbiased variance.
    In evaluation mode, normalise by the buffers and change nothing. One row is enough.
    The mode alone decides which of the two happens, whether or not gradients are tracked.
    In both modes, then multiply by weight and add bias. Gradients reach those two and x, also by
    way of the batch's statistics. Leave x unchanged.
    Without torch's batch, layer, group or instance norm, in their torch, F or nn versions.

    >>> norm = BatchNorm(1, momentum=0.5)
    >>> norm(torch.tensor([[2.0], [6.0]])).detach()
    tensor([[-1.0000],
            [ 1.0000]])
    >>> norm.running_mean, norm.running_var
    (tensor([2.]), tensor([4.5000]))
    >>> norm.eval()(torch.tensor([[2.0]])).item()
    0.0
    """

    running_mean: Tensor
    running_var: Tensor

    def __init__(self, dim: int, eps: float = 1e-5, momentum: float = 0.1) -> None:
        ### BEGIN SOLUTION
        super().__init__()
        self.eps, self.momentum = eps, momentum
        self.weight = nn.Parameter(torch.ones(dim))
        self.bias = nn.Parameter(torch.zeros(dim))
        self.register_buffer("running_mean", torch.zeros(dim))
        self.register_buffer("running_var", torch.ones(dim))
        ### END SOLUTION

    def forward(self, x: Tensor) -> Tensor:
        ### BEGIN SOLUTION
        if self.training:
            rows = x.flatten(end_dim=-2)
            mean = rows.mean(dim=0)
            var = rows.var(dim=0, correction=0)
            with torch.no_grad():
                unbiased = rows.var(dim=0)
                self.running_mean += self.momentum * (mean - self.running_mean)
                self.running_var += self.momentum * (unbiased - self.running_var)
        else:
            mean, var = self.running_mean, self.running_var
        return (x - mean) / torch.sqrt(var + self.eps) * self.weight + self.bias
        ### END SOLUTION


# %% [markdown] tags=["hints"]
# 1. The two modes differ in where the mean and the variance come from, and in whether the buffers
#    move. The arithmetic after that is the same.
# 2. See the input as one long table of rows, and every rank is the same case. The statistics that
#    normalise belong in the graph; the update of the buffers does not.
# 3. Read about `Tensor.reshape`, `torch.no_grad`, and the `correction` argument of `torch.var`.

# %% [markdown] tags=["reasoning"]
# Flattening all but the features makes every rank a table of rows, and its (dim,) statistics
# broadcast back over `x` in its own shape. They stay in the graph, because moving one row moves the
# mean and the variance too. The running averages are updated with tracking off, or they would hold
# on to the graph of every batch. They are buffers so that they are saved but not trained. The batch
# is normalised by its own, biased variance, while the buffer estimates that of all the data and so
# takes the unbiased one.

# %% [markdown]
# `BatchNorm` holds three traps, and a net trains in spite of each. `torch.var` is the unbiased one
# unless you say otherwise. A buffer that is updated with tracking on drags the graph of every past
# batch behind it. And a mean over dimension 0 alone gives each position of a 3-D input statistics
# of its own.
#
# ## Folding it away
#
# In evaluation mode, BatchNorm only multiplies each feature by one fixed number and adds another.
# The linear layer before it multiplies and adds too. So once training is over, the two can be
# merged into a single linear layer, and BatchNorm costs nothing to run.


# %% points=2
def fold_batchnorm(
    W: Tensor, b: Tensor, mean: Tensor, var: Tensor, gain: Tensor, shift: Tensor, eps: float
) -> tuple[Tensor, Tensor]:
    """Merge a linear layer and the BatchNorm after it into one linear layer.

    W: (fan_in, fan_out). b, mean, var, gain, shift: (fan_out,). Leave them all unchanged.
    mean and var are BatchNorm's running statistics; gain and shift are its weight and bias.
    Returns tensors (W2, b2), shaped like W and b, such that for every x, x @ W2 + b2 equals
    evaluation-mode BatchNorm of x @ W + b, with this eps.

    >>> W, b = torch.tensor([[2.0], [4.0]]), torch.tensor([5.0])
    >>> mean, var, gain, shift = torch.tensor([[1.0], [3.0], [3.0], [0.5]])
    >>> W2, b2 = fold_batchnorm(W, b, mean, var, gain, shift, 1.0)
    >>> W2.tolist(), b2.tolist()
    ([[3.0], [6.0]], [6.5])
    """
    ### BEGIN SOLUTION
    factor = gain / torch.sqrt(var + eps)
    return W * factor, (b - mean) * factor + shift
    ### END SOLUTION


# %% [markdown] tags=["hints"]
# 1. On paper, put one unit's sum through BatchNorm's three steps, and multiply out the brackets.
# 2. Whatever multiplies `x` is the new weight. What is left when `x` is 0 is the new bias.
# 3. Each unit has one factor, and a unit is a column of `W`. Broadcasting lines those up for you.

# %% [markdown] tags=["reasoning"]
# With fixed statistics, BatchNorm multiplies each unit's sum by one number and adds another. That
# factor applies to the weights and to the bias alike, but the mean and the shift do not depend on
# `x`, so they go into the bias only. A unit is a column of `W`, so the (fan_out,) factors broadcast
# as a row, which is right here.

# %% [markdown]
# See where `b` went: the mean is taken off it. In training, the batch's mean contains `b`, so `b`
# cancels and learns nothing. That is why a layer before a BatchNorm is made with `bias=False`.
#
# ## Measuring a module
#
# Unit 7 measured a plain function. A module has state and a mode, so measuring it takes more care.
# You will call this in the middle of training, and training must go on as if you had not.


# %% points=2
def evaluate_model(model: nn.Module, X: Tensor, Y: Tensor) -> float:
    """Give the model's mean cross-entropy on all the rows, and leave no trace.

    model: any module that maps X to (n, V) logits. It comes in either mode, which all its parts
    share. Run it in evaluation mode, with gradient tracking off.
    X: (n, b) contexts. Y: (n,) int64 targets. Leave both unchanged.
    Afterwards the model's mode, parameters and buffers, and gradient tracking, are as they were.
    Returns a number (or a one-element tensor).

    >>> model = nn.Sequential(nn.Embedding.from_pretrained(torch.zeros(4, 4)), nn.Flatten())
    >>> X, Y = torch.tensor([[0], [3]]), torch.tensor([1, 2])
    >>> round(float(evaluate_model(model, X, Y)), 3), model.training  # log 4
    (1.386, True)
    """
    ### BEGIN SOLUTION
    was_training = model.training
    model.eval()
    with torch.no_grad():
        logits = model(X)
    model.train(was_training)
    loss = F.cross_entropy(logits, Y)
    return loss.item()
    ### END SOLUTION


# %% [markdown] tags=["hints"]
# 1. There are two switches here, and neither one moves the other.
# 2. You cannot know which mode to go back to unless you look before you change it.
# 3. Read about `torch.no_grad`, `Module.eval`, and the argument of `Module.train`.

# %% [markdown] tags=["reasoning"]
# The mode and gradient tracking are separate switches, and both are needed. Evaluation mode keeps
# BatchNorm from taking these rows into its running averages, and `no_grad` saves building a graph.
# The mode is noted first and put back afterwards, since the caller may have been in either. Always
# ending with `train()` would spoil a model that came in to be used.

# %% [markdown]
# Both slips here are silent. Measure in training mode, and the dev words leak into the running
# statistics: `no_grad` does not stop that. Forget to switch back, and the rest of the training runs
# on frozen statistics, so BatchNorm no longer normalises.
#
# ## See it run
#
# `makemore play 12` builds a deep net from your layers, with weights that are too small and too
# large, with and without BatchNorm. For each layer it shows the activations, the gradients, and the
# *update ratio*: the size of a step next to the size of the weights that it moves. About a
# thousandth is a common rule of thumb. Then it trains a net of yours, and puts it on the ladder.

# %% [markdown]
# ## Try it
#
# These lines build an MLP from your layers, look at its tanh, train it, and measure it. Expect the
# share that is **saturated at the start** to be about 0.03, and a **dev loss** of about 2.33. A
# right answer that draws its random numbers in another way gives a slightly different loss.
#
# Set `spread` to 10, which makes the first weights ten times too large. The saturation does not
# move. Now take `BatchNorm(hidden)` out of the net, and look again.
#
# Once the tasks pass, run the cell below in a notebook, or `python exercises/ex12_batchnorm.py` in
# a terminal.


# %% tags=["try-it"]
def try_it() -> None:
    from autograder.data import falling_rates, train_and_dev, train_on, vocabulary, windows

    block_size, emb_dim, hidden, steps, rate, spread = 3, 10, 100, 1000, 0.02, 1.0
    words = open("names.txt").read().splitlines()
    stoi, _ = vocabulary(words)
    train, dev = (windows(part, stoi, block_size) for part in train_and_dev(words))
    torch.manual_seed(0)
    first = Linear(block_size * emb_dim, hidden, bias=False)
    first.weight.data *= spread
    lookup = nn.Sequential(nn.Embedding(len(stoi), emb_dim), nn.Flatten())  # unit 5's flat rows
    body = nn.Sequential(lookup, first, BatchNorm(hidden), nn.Tanh())
    model = nn.Sequential(body, Linear(hidden, len(stoi)))
    share, dead = saturation(body(train[0][:1000]), 0.97)
    print(f"saturated at the start: {share:.2f}, dead units: {int(dead)}")
    rates = falling_rates(rate, steps)
    train_on(train, lambda X, Y: F.cross_entropy(model(X), Y), model.parameters(), rates)
    print(f"dev loss: {evaluate_model(model, *dev):.3f}")


if __name__ == "__main__":
    try_it()

# %% [markdown]
# # Unit 12: Initialization, modules and BatchNorm
#
# At initialization, unit 7's MLP gives high probabilities to wrong tokens, and its first steps only
# correct that. A network with one hidden layer recovers, but a deep one may not. Here you scale the
# initial weights, write layers as `nn.Module` classes, and implement BatchNorm, which makes
# training much less sensitive to initialization.
#
# Allow about two hours. The unit follows part 3 of Andrej Karpathy's makemore lectures. Kaiming
# initialization is from He et al. 2015, and BatchNorm is from Ioffe and Szegedy 2015.

# %%
import math

import torch
import torch.nn.functional as F
from torch import Tensor, nn

# %% [markdown]
# ## Kaiming initialization
#
# A unit computes a weighted sum of its inputs, its **pre-activation**. The number of inputs is the
# layer's **fan-in**, and the number of units is its **fan-out**.
#
# The variances of independent terms add up. So with standard normal inputs and weights, a sum of
# 100 products has variance 100 and standard deviation 10. Each further layer multiplies the
# standard deviation again. **Kaiming initialization** keeps it constant: it draws the weights with
# standard deviation `gain / sqrt(fan_in)`.
#
# Tanh then reduces the standard deviation. A factor above 1, the **gain**, compensates for that.
# The usual gain for tanh is 5/3.


# %%
def scaled_weights(fan_in: int, fan_out: int, gain: float, generator: torch.Generator) -> Tensor:
    """Draw the weights of a layer with Kaiming initialization.

    gain: a positive number.
    Returns a (fan_in, fan_out) floating-point leaf that tracks gradients. Its entries are drawn
    from the normal distribution with mean 0 and standard deviation gain / sqrt(fan_in).
    Draw only from generator, advancing it: do not reseed it or touch global random state.

    >>> W = scaled_weights(100, 500, 2.0, torch.Generator())
    >>> tuple(W.shape), round(W.std().item(), 2), W.is_leaf and W.requires_grad
    ((100, 500), 0.2, True)
    """
    # YOUR CODE HERE
    raise NotImplementedError()


# %% [markdown]
# ## Saturation
#
# Where tanh outputs `h`, its derivative is `1 - h**2`. At an output of 0.99 that is 0.02, so the
# gradient is multiplied by 0.02. Such an output is **saturated**. Over many layers these factors
# multiply, and the first layers get almost no gradient: the problem of **vanishing gradients**.
#
# A unit that saturates on some examples still learns from the others. One that saturates on every
# example hardly learns at all, and is called **dead**. The loss shows neither, so you measure the
# activations directly.


# %%
def saturation(h: Tensor, threshold: float) -> tuple[float, int]:
    """Measure how much of a tanh layer is saturated.

    h: (n, units) outputs of tanh, a row for each example. Leave it unchanged.
    An entry is saturated if its magnitude is strictly above threshold.
    Returns (share, dead), two numbers (or one-element tensors): the fraction of all entries that
    are saturated, from 0 to 1, and the number of units that are saturated on every row.

    >>> saturation(torch.tensor([[0.99, 0.98], [1.0, 0.2]]), 0.97)
    (0.75, 1)
    """
    # YOUR CODE HERE
    raise NotImplementedError()


# %% [markdown]
# ## Initializing the MLP
#
# An untrained model should predict the uniform distribution over the `V` tokens, for a loss of log
# `V`: 3.30 on the names. Unit 7's standard normal weights, with 3 embeddings of dimension 10 and
# 200 hidden units, give an initial loss of about 26. About 70% of their tanh outputs exceed 0.97 in
# magnitude.
#
# These are two separate problems. The initial logits should be nearly equal. The pre-activations of
# tanh should be small enough not to saturate it, but still vary with the context.
#
# Why not initialize everything to 0? Hidden units with equal incoming and outgoing weights get
# equal gradients, so they stay equal, and 200 of them compute only one feature. Random weights make
# them differ, which is called **symmetry breaking**.


# %%
def calm_params(
    vocab_size: int, block_size: int, emb_dim: int, hidden: int, generator: torch.Generator
) -> list[Tensor]:
    """Initialize unit 7's MLP with near-uniform predictions and well-scaled pre-activations.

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
    # YOUR CODE HERE
    raise NotImplementedError()


# %% [markdown]
# ## Modules
#
# A list of five tensors is easy to manage, but a list of fifty is not. A **module**, an instance of
# `nn.Module`, holds a layer's tensors together with the code that uses them. Here is a small one.
# It multiplies by a learned scalar, `volume`, and counts the rows that it was trained on.


# %%
class Amplifier(nn.Module):
    rows_seen: Tensor  # a type annotation only

    def __init__(self, volume: float) -> None:
        super().__init__()  # always first: it enables attribute registration
        self.volume = nn.Parameter(torch.tensor(volume))
        self.register_buffer("rows_seen", torch.tensor(0))

    def forward(self, x: Tensor) -> Tensor:
        if self.training:
            self.rows_seen += len(x)
        return self.volume * x


# %% [markdown]
# `layer = Amplifier(2.0)` runs `__init__`, once. `layer(x)` runs `forward`. In both, `self` is the
# layer, and what you assign to an attribute of `self` persists between calls.
#
# A module has four kinds of attributes: **parameters**, **buffers**, **submodules** and plain
# attributes.
#
# | Kind      | Created with           | In `parameters()` | In `state_dict()` | For               |
# |-----------|------------------------|-------------------|-------------------|-------------------|
# | parameter | `nn.Parameter`         | yes               | yes               | learned tensors   |
# | buffer    | `self.register_buffer` | no                | yes               | other state       |
# | submodule | another module         | its parameters    | its state         | layers of a model |
# | plain     | anything else          | no                | no                | sizes, settings   |
#
# `parameters()` is what your training loop updates, and `state_dict()` is what you save. A
# parameter is a leaf tensor that tracks gradients by default. A buffer stays a buffer when you
# assign a new tensor to it.
#
# A module also has a **mode**, training or evaluation. `self.training` starts as `True`;
# `layer.eval()` sets it to `False` and `layer.train()` to `True`, in the module and all its
# submodules. Neither of them trains or evaluates anything. They set a flag, which `forward` may
# read. Gradient tracking is a separate setting: `eval()` leaves it on, and `torch.no_grad()` leaves
# the mode as it is.
#
# Try it. `nn.Sequential` is a module that runs its submodules in order:
#
# ```python
# model = nn.Sequential(Amplifier(2.0), Amplifier(3.0))
# model(torch.ones(4))  # four 6s
# model.eval()
# model(torch.ones(4))  # four 6s again, but these rows are not counted
# len(list(model.parameters()))  # 2
# model.state_dict()  # both volumes, and rows_seen of 4 for each submodule
# ```
#
# Now write the linear layer of the earlier units, as a module.


# %%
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
        # YOUR CODE HERE
        raise NotImplementedError()

    def forward(self, x: Tensor) -> Tensor:
        # YOUR CODE HERE
        raise NotImplementedError()


# %% [markdown]
# Did you scale the weights after wrapping them? Arithmetic on a parameter gives a plain tensor,
# which the module does not register: the layer runs without an error, but its weights are never
# updated. Whenever you write a module, print its `named_parameters()` once.
#
# From here on you can use torch's `nn.Linear`. It stores its weight transposed, as
# `(fan_out, fan_in)`.
#
# ## BatchNorm
#
# Initialization controls the scale only at the first step, and each kind of layer needs its own
# analysis. **Batch normalization** (BatchNorm) instead normalizes the pre-activations at every
# step. For each feature, it computes the mean and the variance over the rows of the batch, and
# then:
#
# 1. subtracts the mean;
# 2. divides by `sqrt(variance + eps)`, where a small `eps` prevents division by 0;
# 3. multiplies by a learned gain, `weight`, and adds a learned shift, `bias`, so that the network
#    can still learn another standard deviation or mean.
#
# Now a row's output depends on the other rows of its batch. In training that adds a little noise.
# But at **inference**, when the trained model is used, a row's output must not depend on other
# rows. So in training the layer also keeps **running statistics**, and in evaluation it uses those.
# Each is an **exponential moving average** of the batch means or variances:
# `running = (1 - momentum) * running + momentum * batch_value`. With a momentum of 0.1, a running
# mean of 2 and a batch mean of 12 give a running mean of 3.
#
# There are two variance estimators. Sum the squared deviations of `n` numbers from their mean, and
# divide by `n`: that is the **biased variance**. Divide by `n - 1` instead (Bessel's correction),
# and you get the **unbiased variance**, whose expected value is the variance of the distribution
# that they came from.


# %%
class BatchNorm(nn.Module):
    """Batch normalization, as in nn.BatchNorm1d, but with the features last.

    x is (..., dim), of rank 2 or more, and the result has its shape. Each feature's statistics are
    taken over all the other dimensions together: a (4, 5, dim) input is 20 rows.
    The only parameters are weight (ones) and bias (zeros). The buffers running_mean (zeros) and
    running_var (ones) never track gradients. All four are (dim,), and stay so.
    In training mode there are two rows or more. Normalize by their mean and biased variance, with
    eps under the square root. Update each buffer to (1 - momentum) * old + momentum * new, where
    new is that mean for running_mean, and the unbiased variance for running_var.
    In evaluation mode, normalize by the buffers and change nothing. One row is enough.
    The mode alone decides which of the two happens, whether or not gradients are tracked.
    In both modes, then multiply by weight and add bias. Gradients reach those two and x, also
    through the batch statistics. Leave x unchanged.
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
        # YOUR CODE HERE
        raise NotImplementedError()

    def forward(self, x: Tensor) -> Tensor:
        # YOUR CODE HERE
        raise NotImplementedError()


# %% [markdown]
# Three mistakes are common in `BatchNorm`, and a network still trains with each. `torch.var` is
# unbiased by default. A buffer that is updated with tracking on retains the computation graph of
# every past batch. And a mean over dimension 0 alone gives each position of a 3-D input its own
# statistics.
#
# ## Folding BatchNorm into a linear layer
#
# In evaluation mode, BatchNorm only multiplies each feature by one constant and adds another: it is
# an affine map, like the linear layer before it. So after training, the two can be merged into a
# single linear layer. This is called **folding**, and it removes BatchNorm's cost at inference.


# %%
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
    # YOUR CODE HERE
    raise NotImplementedError()


# %% [markdown]
# The mean is subtracted from `b`. In training, the batch mean contains `b`, so `b` cancels and its
# gradient is 0. That is why a layer before a BatchNorm is created with `bias=False`.
#
# ## Evaluating a module
#
# Unit 7 evaluated a plain function. A module has state and a mode, so evaluating it takes more
# care. You will call this function during training, so it must have no side effects.


# %%
def evaluate_model(model: nn.Module, X: Tensor, Y: Tensor) -> float:
    """Return the model's mean cross-entropy on all the rows, without side effects.

    model: any module that maps X to (n, V) logits. It may be in either mode, which all its
    submodules share. Run it in evaluation mode, with gradient tracking off.
    X: (n, b) contexts. Y: (n,) int64 targets. Leave both unchanged.
    Afterwards the model's mode, parameters and buffers, and gradient tracking, are as they were.
    Returns a number (or a one-element tensor).

    >>> model = nn.Sequential(nn.Embedding.from_pretrained(torch.zeros(4, 4)), nn.Flatten())
    >>> X, Y = torch.tensor([[0], [3]]), torch.tensor([1, 2])
    >>> round(float(evaluate_model(model, X, Y)), 3), model.training  # log 4
    (1.386, True)
    """
    # YOUR CODE HERE
    raise NotImplementedError()


# %% [markdown]
# Two mistakes here raise no error. If you evaluate in training mode, the validation data leak into
# the running statistics, even under `no_grad`. If you do not restore the mode, training continues
# with frozen statistics instead of each batch's own.
#
# ## See it run
#
# `makemore play 12` builds a deep network from your layers, with weights that are too small and too
# large, with and without BatchNorm. For each layer it shows the activations, the gradients, and the
# **update ratio**: the norm of an update divided by the norm of the weights. A common target is
# about 0.001. Then it trains a network of your layers, and compares it with the baselines.

# %% [markdown]
# ## Try it
#
# This example builds an MLP from your layers, measures its saturation, trains it, and evaluates it.
# Expect the fraction that is **saturated at initialization** to be about 0.03, and a **validation
# loss** of about 2.33. A correct answer that draws its random numbers in another way gives a
# slightly different loss.
#
# Set `spread` to 10, which makes the first layer's weights ten times too large. The saturation does
# not change. Now remove `BatchNorm(hidden)` from the network, and run it again.
#
# Once the tasks pass, run the cell below in a notebook, or `python exercises/ex12_batchnorm.py` in
# a terminal.


# %%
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
    print(f"saturated at initialization: {share:.2f}, dead units: {int(dead)}")
    rates = falling_rates(rate, steps)
    train_on(train, lambda X, Y: F.cross_entropy(model(X), Y), model.parameters(), rates)
    print(f"validation loss: {evaluate_model(model, *dev):.3f}")


if __name__ == "__main__":
    try_it()

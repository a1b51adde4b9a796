"""The experiments that all three networks go through.

`sizes` are the arguments of its constructor, of which the first is vocab_size.
"""

import torch

from autograder.authoring import Mistake, form, hang, mistakes, probe, show

SUMS_TO_ONE = Mistake(
    "filler-gives-probabilities",
    "Each row of the result is positive and sums to 1, whatever the weights. Logits have no such "
    "constraint, and the loss of such a network cannot fall far. Try to overfit one batch.",
)
NOT_A_NUMBER = Mistake(
    "filler-not-finite",
    "Some logits are inf or nan, for ordinary puzzles and weights. Find which puzzles those are, "
    "and print the network's activations for one of them, step by step.",
)
OTHERS_MATTER = Mistake(
    "filler-sees-other-puzzles",
    "In evaluation mode, a puzzle's logits changed although only other puzzles were changed. A "
    "prediction must not depend on the rest of the batch. Change one input, and see which outputs "
    "change.",
)
LETTER_IGNORED = Mistake(
    "filler-ignores-a-letter",
    "A letter of a puzzle was changed, and its logits did not change. The network cannot learn "
    "from an input that it ignores. Change each letter in turn, and see which outputs change.",
)
ORDER_IGNORED = Mistake(
    "filler-ignores-order",
    "Two letters of a puzzle were swapped, and its logits did not change, so the network ignores "
    "their order. Swap two, and see which of its activations change.",
)
WIDTH_MATTERS = Mistake(
    "filler-depends-on-width",
    "The same puzzle got different logits in a wider row, so a prediction depends on the amount of "
    "padding. Give the network one puzzle at several widths, and see which of its activations "
    "change.",
)
PARAMETER_IDLE = Mistake(
    "filler-parameter-idle",
    "Part of the network gets no gradient, so training would never update it. Run one backward "
    "pass, and print each parameter's name and gradient.",
)


def probed(student, experiment, sizes, *arguments):
    """The sizes go by name, so that a failure shows them."""
    named = dict(zip(student.task.parameters, sizes, strict=True))
    return student.probe(experiment, *arguments, **named)


@probe
def built(Net, sizes, seed, spread=0.3):
    model, generator = Net(*sizes.values()), torch.Generator().manual_seed(seed)
    with torch.no_grad():
        for parameter in model.parameters():
            parameter.normal_(0, spread, generator=generator)
    return model


@probe
def run_net(Net, seed, spread, training, batches, **sizes):
    """The network is given random weights, and called on some puzzles."""
    model = built(Net, sizes, seed, spread)
    model.train(training)
    return [model(batch) for batch in batches]


def sound_logits(call, logits, puzzles):
    logits = call.of_type(torch.Tensor, logits, "the logits")
    shape = len(puzzles), call.arguments["vocab_size"]
    detail = f"expected logits of shape {shape}, got {form(logits)}"
    call.require(logits.shape == shape, detail, mistakes.WRONG_SHAPE)
    call.require(logits.is_floating_point(), detail, mistakes.WRONG_DTYPE)
    call.require(logits.isfinite().all(), hang("got ", show(logits)), NOT_A_NUMBER)
    are_shares = (logits >= 0).all() and ((logits.sum(1) - 1).abs() < 1e-5).all()
    call.require(not are_shares, hang("got ", show(logits)), SUMS_TO_ONE)
    return logits.detach().double()


def logits_for(student, draw, sizes, batches, spread=0.3, training=False):
    call = probed(student, run_net, sizes, draw.seed(), spread, training, batches)
    mode = "training" if training else "evaluation"
    call.setup = f"With normal weights of standard deviation {spread}, in {mode} mode."
    return call, [sound_logits(call, *pair) for pair in zip(call.value, batches, strict=True)]


def gap(one, other):
    """How far apart two sets of logits are, as a fraction of the largest."""
    return ((one - other).abs().max() / one.abs().max().clamp(min=1e-9)).item()


# Rounding stays far below the first, and a real effect far above the second.
SAME, MOVED = 1e-3, 2e-6


def random_puzzles(draw, vocab_size, lengths, width):
    rows = draw.integers(1, vocab_size, len(lengths), width)
    for row, length in enumerate(lengths):
        rows[row, length:] = 0
        rows[row, draw.random.randrange(length)] = vocab_size
    return rows


def check_other_puzzles(student, draw, sizes, width):
    first = random_puzzles(draw, sizes[0], [width, 2, width - 1, 3], width)
    second = random_puzzles(draw, sizes[0], [2, width, width - 1, width], width)
    second[2] = first[2]
    call, (before, after) = logits_for(student, draw, sizes, [first, second])
    moved = gap(before[2], after[2])
    batches = "\n".join([hang("one batch  ", show(first)), hang("another    ", show(second))])
    detail = f"{batches}\nrow 2 is the same in both, but its logits differ by {moved:.1%}"
    call.require(moved < SAME, detail, OTHERS_MATTER)
    call, (together, alone) = logits_for(student, draw, sizes, [first, first[2:3]])
    moved = gap(together[2], alone[0])
    detail = (
        f"{hang('a batch  ', show(first))}\nalone, row 2 gets logits that differ by {moved:.1%}"
    )
    call.require(moved < SAME, detail, OTHERS_MATTER)


def check_letters(student, draw, sizes, width):
    """The name has five tokens, of which the middle one is the blank."""
    a, b, c, d, new = draw.random.sample(range(1, sizes[0]), 5)
    blank = sizes[0]
    names = [
        [a, b, blank, c, d],
        [new, b, blank, c, d],
        [a, new, blank, c, d],
        [a, b, blank, new, d],
        [a, b, blank, c, new],
        [b, a, blank, c, d],
    ]
    batches = [torch.tensor([name + [0] * (width - 5)]) for name in names]
    call, (first, *others) = logits_for(student, draw, sizes, batches)
    causes = [LETTER_IGNORED] * 4 + [ORDER_IGNORED]
    for name, logits, cause in zip(names[1:], others, causes, strict=True):
        call.require(gap(first, logits) > MOVED, f"{names[0]} and {name} get equal logits", cause)


def check_widths(student, draw, sizes, widest, spread=0.3):
    wide = random_puzzles(draw, sizes[0], [4, 1, 3, 4, 2, 4], widest)
    batches = [wide[:, :4].clone(), wide, wide[1:2, :1].clone()]
    call, (narrow, padded, single) = logits_for(student, draw, sizes, batches, spread)
    moved = max(gap(narrow, padded), gap(padded[1], single[0]))
    detail = f"{hang('puzzles  ', show(batches[0]))}\nat other widths, logits differ by {moved:.1%}"
    call.require(moved < SAME, detail, WIDTH_MATTERS)


@probe
def idle_parameters(Net, seed, puzzles, **sizes):
    """One backward pass, with random weights and in training mode."""
    model = built(Net, sizes, seed)
    logits = model(puzzles)
    if logits.requires_grad:
        logits.square().sum().backward()
    return [name for name, parameter in model.named_parameters() if parameter.grad is None]


def check_gradients(student, draw, sizes, width):
    puzzles = random_puzzles(draw, sizes[0], [width, 2, 3], width)
    call = probed(student, idle_parameters, sizes, draw.seed(), puzzles)
    call.require(not call.value, hang("no gradient for ", show(call.value, 56)), PARAMETER_IDLE)


@probe
def layers_run(Net, puzzles, kinds, size_name, **sizes):
    """The network is called once, and the layers that run are recorded."""
    model, found = Net(*sizes.values()), []

    def note(layer, *_):
        if isinstance(layer, kinds):
            found.append(getattr(layer, size_name))

    with torch.nn.modules.module.register_module_forward_hook(note):
        model(puzzles)
    return found

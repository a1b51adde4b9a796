import torch
import torch.nn.functional as F
from torch import nn

from autograder.authoring import Mistake, close, probe, side_by_side, task

pytestmark = task("descend_in_rounds")

UNLEARNED = Mistake(
    "round-leaves-examples-unlearned",
    "The model has learned nothing about some or all of the examples, although it could overfit "
    "them all. Train on a few, and print the loss of each one.",
)
STEP_COUNT = Mistake(
    "round-steps-miscounted",
    "The optimizer did not take one step for each round. Count the rounds of a small case by hand, "
    "and print a line at each step.",
)
STEP_LENGTH = Mistake(
    "round-step-wrong-length",
    "A step had the right direction, but the wrong size. Compare one round of micro-batches with a "
    "single batch that holds the same rows, with a large max_norm and with a small one.",
)
STEP_ASTRAY = Mistake(
    "round-step-astray",
    "A step did not follow the negative gradient of its round's loss. Find the first such step, "
    "and compare it with what a new call does from the same weights, on one batch of the same "
    "rows.",
)
LOSSES_DIFFER = Mistake(
    "round-losses-differ",
    "The model is trained as it should be, but the list does not hold each round's loss. Compare "
    "its length with the number of rounds, and its first entry with the untrained model's loss.",
)
WRONG_MODE = Mistake(
    "round-in-evaluation-mode",
    "The model was in evaluation mode while it was trained, and layers such as BatchNorm behave "
    "differently there. Print its mode during a run, once for each initial mode.",
)
TOO_MANY_ROWS = Mistake(
    "round-call-too-large",
    "The model was given more rows in a call than a batch has. Gradient accumulation exists so "
    "that memory holds only one micro-batch at a time. Print the shape of the model's input.",
)


@probe
def watch_training(descend, table, bias, lr, batches, round_size, epochs, max_norm):
    """The model is a table with a row of logits for each input, plus a bias.
    The optimizer is plain SGD."""
    model = nn.Embedding.from_pretrained(table.clone(), freeze=False).eval()
    model.bias = nn.Parameter(bias.clone())
    optimizer = torch.optim.SGD(model.parameters(), lr=lr)
    points, calls = [], []

    def add_bias(module, inputs, rows):
        calls.append((len(rows), module.training))
        return rows + module.bias

    model.register_forward_hook(add_bias)
    optimizer.register_step_post_hook(
        lambda *_: points.append(torch.vstack([model.weight, model.bias]).detach())
    )
    losses = descend(model, optimizer, batches, round_size, epochs, max_norm)
    descend.facts.update(points=points, calls=calls, table=model.weight.detach())
    return losses


def loss_at(point, inputs, answers):
    """A point is the table, with the bias as one more row."""
    return F.cross_entropy(point[inputs] + point[-1], answers)


def expect_steps(call, rounds):
    """`rounds` has the batches that belong to each step."""
    table, bias, lr, max_norm = (call.arguments[n] for n in ("table", "bias", "lr", "max_norm"))
    points, losses = [torch.vstack([table, bias]), *call.facts["points"]], []
    detail = f"{len(points) - 1} steps for {len(rounds)} rounds"
    call.require(len(points) - 1 == len(rounds), detail, STEP_COUNT)
    for step, members in enumerate(rounds):
        point = points[step].double().requires_grad_()
        loss = torch.stack([loss_at(point, *batch) for batch in members]).mean()
        [slope] = torch.autograd.grad(loss, point)
        move, right = points[step + 1] - point.detach(), -lr * slope
        right *= min(1, max_norm / slope.norm().item())
        if not close(move, right):
            row = (move - right).abs().amax(1).argmax()
            place = "the bias" if row == len(table) else f"row {row} of the table"
            detail = f"step {step + 1} moved {place} by:\n{side_by_side(right[row], move[row])}"
            is_aligned = close(move * right.norm() / move.norm(), right, atol=1e-4)
            call.fail(detail, STEP_LENGTH if is_aligned else STEP_ASTRAY)
        losses.append(float(loss.detach()))
    got = call.of_type(list | tuple)
    call.require(close(got, losses), side_by_side(losses, got), LOSSES_DIFFER)
    for each in got:
        call.of_type(float, each, "a loss")
    largest = max(len(answers) for _, answers in call.arguments["batches"])
    for rows, is_training in call.facts["calls"]:
        call.require(rows <= largest, f"one call had {rows} rows", TOO_MANY_ROWS)
        call.require(is_training, "model.training was False", WRONG_MODE)


def test_every_example_is_learned(student):
    batches = [(torch.tensor([n]), torch.tensor([answer])) for n, answer in enumerate([1, 0, 1])]
    call = student.probe(watch_training, torch.zeros(3, 2), torch.zeros(2), 1.0, batches, 3, 2, 9.0)
    call.of_type(list | tuple)
    idle = [n for n, row in enumerate(call.facts["table"]) if not row.any()]
    call.require(not idle, f"after training, rows {idle} of the table are unchanged", UNLEARNED)
    expect_steps(call, [batches, batches])


def expect_random_run(student, draw, max_norm):
    inputs, symbols = draw.sizes(2, 5, 8)
    batches = [
        (draw.integers(0, inputs, rows), draw.integers(0, symbols, rows))
        for rows in draw.sizes(5, 1, 6)
    ]
    model = draw.normal(inputs, symbols), draw.normal(symbols)
    call = student.probe(watch_training, *model, draw.random.uniform(1, 2), batches, 2, 3, max_norm)
    expect_steps(call, [batches[:2], batches[2:4], batches[4:]] * 3)


def test_each_round_takes_one_step_downhill(student, draw):
    expect_random_run(student, draw, 100.0)


def test_steps_keep_to_a_tight_limit(student, draw):
    expect_random_run(student, draw, draw.random.uniform(0.1, 0.2))

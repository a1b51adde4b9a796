import math

import torch
import torch.nn.functional as F

from autograder.authoring import Mistake, close, layers, losses, mistake, one_of, probe, task

pytestmark = task("evaluate", errors=losses.LOSS_ERRORS)

# In these symptoms `pieces` has the rows of each call of logits_fn; `seen` has them all, sorted.
# `means` has the mean loss of each piece that there should have been.


@mistake
def one_batch_reported(Y, batch_size, pieces, seen, means, got):
    """The result is the loss of a single batch, which is only a noisy estimate of the loss of the
    data. Every row has to count. Check that you go through all the batches, add each to a total,
    and return after the loop."""
    last_share = (len(Y) % batch_size or batch_size) / len(Y)
    stopped = len(pieces) == 1 and len(seen) < len(Y)
    return len(means) > 1 and (stopped or one_of(means[-1], means[-1] * last_share)(got))


@mistake
def last_piece_dropped(Y, batch_size, seen):
    """The rows after the last full batch never reached the model. The number of rows need not be a
    multiple of batch_size, and the smaller batch at the end counts too."""
    return len(seen) < len(Y) and seen == list(range(len(Y) - len(Y) % batch_size))


@mistake
def rows_missed(Y, seen):
    """Some rows never reached the model, so the result cannot be the exact mean. Nothing is random
    here: the batches should cover every row, from the first to the last."""
    return len(set(seen)) < len(Y)


@mistake
def rows_counted_twice(Y, pieces, seen):
    """Some rows went into more than one batch, so they have more weight than the others. Each batch
    should start where the previous one ended. Check your loop's stride and your slices."""
    return len(set(map(tuple, pieces))) == len(pieces) and len(seen) > len(Y)


@mistake
def empty_piece(pieces, got):
    """The loop reached an empty batch, whose mean is nan. This happens when batch_size divides the
    number of rows exactly. Check how you count the batches."""
    return [] in pieces and math.isnan(got)


@mistake
def pieces_weighted_equally(means):
    """Every batch was given the same weight, although the last one is smaller, so its rows have too
    much weight. Each row should count once. Use the actual size of each batch."""
    return means.mean()


@mistake
def pieces_misweighted(Y, batch_size, means, expected):
    """The batch losses are right, but they were not combined into a mean over the rows. Check
    whether each term is a batch's mean or its sum, and whether you then divide by the actual number
    of rows."""
    total, full_pieces = expected * len(Y), len(Y) // batch_size or 1
    yield from (means.sum() / count for count in (1, len(Y), len(Y) / batch_size, full_pieces))
    yield from (total / count for count in (full_pieces, len(means) * batch_size, len(means)))


PIECE_TOO_LARGE = Mistake(
    "piece-too-large",
    "The model was given more than batch_size rows in one call. On real data that can run out of "
    "memory. Split the rows into batches of at most that size before the model sees them.",
)


@probe
def evaluate_a_table(evaluate, table, X, Y, batch_size, tracking):
    """logits_fn looks up a fixed row of logits for the first id of each context."""
    pieces, modes = [], set()

    def logits_fn(rows):
        pieces.append(rows[:, 0].tolist())
        modes.add(torch.is_grad_enabled())
        return table[rows[:, 0]]

    with torch.set_grad_enabled(tracking):
        loss = evaluate(logits_fn, X, Y, batch_size)
        evaluate.facts.update(pieces=pieces, on=True in modes, after=torch.is_grad_enabled())
    return loss


def expect_mean_loss(student, table, Y, batch_size, tracking=True):
    X = torch.arange(len(Y))[:, None].repeat(1, 2)
    call = student.probe(evaluate_a_table, table, X, Y, batch_size, tracking)
    pieces = [call.of_type(list, piece) for piece in call.of_type(list, call.facts.get("pieces"))]
    row_losses = F.cross_entropy(table.double(), Y, reduction="none")
    if not close(call.value, row_losses.mean()):
        means = torch.stack([piece.mean() for piece in row_losses.split(batch_size)])
        call.given(pieces=pieces, seen=sorted(row for each in pieces for row in each), means=means)
        symptoms = [
            [one_batch_reported, last_piece_dropped, rows_missed, rows_counted_twice, empty_piece],
            [pieces_weighted_equally, pieces_misweighted],
        ]
        general = losses.cross_entropy_symptoms(table, Y)
        call.expect(row_losses.mean(), symptoms if pieces else None, general)
    largest = max(map(len, pieces), default=0)
    call.require(largest <= batch_size, f"one call had {largest} rows", PIECE_TOO_LARGE)
    call.require(not call.facts.get("on"), "tracking was on in logits_fn", layers.TRACKING_ON)
    before, after = ("on", "off") if tracking else ("off", "on")
    detail = f"tracking was {before} before the call, and {after} after it"
    call.require(call.facts.get("after") is tracking, detail, layers.TRACKING_NOT_RESTORED)


def test_every_row_has_the_same_weight(student):
    table = 3 * torch.arange(32.0).square().sin().view(8, 4)
    expect_mean_loss(student, table, torch.tensor([2, 0, 1, 3, 3, 0, 2, 3]), 3)


def test_the_rows_may_fill_the_pieces_exactly(student, draw):
    batch_size, pieces, symbols = draw.sizes(3, 2, 6)
    rows = batch_size * pieces
    table, Y = draw.normal(rows, symbols), draw.integers(0, symbols, rows)
    expect_mean_loss(student, table, Y, batch_size, tracking=False)


def test_the_last_piece_may_be_one_row(student, draw):
    batch_size, symbols = draw.sizes(2, 4, 9)
    rows = 2 * batch_size + 1
    table, Y = draw.normal(rows, symbols), draw.integers(0, symbols, rows)
    expect_mean_loss(student, table, Y, batch_size)


def test_a_few_rows_with_an_unlikely_target_are_exact(student):
    table = torch.tensor([[0.0, -60.0, 1.0, 0.5], [2.0, 0.0, 1.0, 0.0], [0.0, 1.0, 3.0, 0.0]])
    expect_mean_loss(student, table, torch.tensor([1, 0, 1]), 10)

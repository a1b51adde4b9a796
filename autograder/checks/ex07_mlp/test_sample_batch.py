import torch

from autograder.authoring import batches, probe, seeded, task
from autograder.authoring.batches import four_runs, numbered_rows, rows_of

pytestmark = task("sample_batch")


def test_a_batch_is_matching_rows(student):
    call = student(*numbered_rows(8, 2), 5, seeded(1))
    rows_of(call, call.value)


@probe
def draw_again(sample_batch, X, Y, batch_size, seed):
    """Called twice with one generator, then with an equal one, then another."""
    return four_runs(sample_batch, lambda source: sample_batch(X, Y, batch_size, source), seed)


def test_the_generator_picks_evenly_from_all_the_rows(student, draw):
    X, Y = numbered_rows(draw.random.randint(300, 400), draw.random.randint(2, 4))
    call = student.probe(draw_again, X, Y, draw.random.randint(100, 130), draw.seed())
    batches.expect_fair_runs(call, [[rows_of(call, batch)] for batch in call.value])


@probe
def draw_batches(sample_batch, X, Y, batch_size, generator, count):
    return [sample_batch(X, Y, batch_size, generator) for _ in range(count)]


def test_the_first_and_last_rows_can_be_drawn(student, draw):
    X, Y = numbered_rows(batches.FEW_ROWS, 2)
    call = student.probe(draw_batches, X, Y, len(X), seeded(draw.seed()), batches.ENOUGH_BATCHES)
    batches.expect_every_row(call, [rows_of(call, batch) for batch in call.value])


def test_the_first_and_last_rows_get_their_share(student, draw):
    # Only a suspicious count earns the long run. By Hoeffding's bound, that is a false alarm
    # less than once in 1e7 times.
    for count, margin in [(25, 12), (250, 146)]:
        call = student.probe(draw_batches, *numbered_rows(10, 2), 10, seeded(draw.seed()), count)
        hits = sum(row in (0, 9) for batch in call.value for row in rows_of(call, batch))
        if abs(hits - 2 * count) < margin:
            return
    detail = f"{hits} of {10 * count} draws were the first or the last of 10 rows"
    call.fail(detail, batches.ROWS_UNEVEN)


@probe
def draw_from_many(sample_batch, rows, batch_size, generator):
    """X and Y hold their own row indices."""
    ids = torch.arange(rows)
    return sample_batch(ids[:, None], ids, batch_size, generator)


def test_the_data_may_be_long(student, draw):
    call = student.probe(draw_from_many, 70_000, 40, seeded(draw.seed()))
    batch = call.of_type(list | tuple)
    Yb = call.of_type(torch.Tensor, batch[-1] if batch else None, "Yb")
    # Forty fair draws all miss the second half once in 1e12 times.
    detail = "no draw came from the second half of 70,000 rows"
    call.require((Yb >= 35_000).any(), detail, batches.ROWS_OUT_OF_REACH)


def test_a_batch_of_one_keeps_shape_and_dtype(student, draw):
    call = student(draw.normal(4), draw.normal(4), 1, seeded(draw.seed()))
    rows_of(call, call.value)

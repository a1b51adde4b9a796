"""Checks of minibatches, of the training loops that sample them, and of their random generator.

A loop is a task with the parameters `(loss_fn, params, X, Y, length, batch_size, *extra,
generator)`. A `schedule` holds `length` and `extra` by name, in that order:
`{"steps": 3, "lr_at": ...}` or `{"rates": ...}`.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import chain, pairwise
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor

from autograder.assertions.comparison import has_compatible_dtype
from autograder.authoring import (
    Call,
    Draw,
    Mistake,
    ProbedTask,
    Student,
    close,
    form,
    hang,
    mistakes,
    probe,
    seeded,
    show,
)
from autograder.authoring.descent import watched

__all__ = [
    "BATCHES_CYCLE",
    "BATCH_OF_BATCH",
    "BATCH_REUSED",
    "BATCH_SIZE_IGNORED",
    "ENOUGH_BATCHES",
    "FEW_ROWS",
    "GENERATOR_IGNORED",
    "GENERATOR_NOT_ADVANCED",
    "ROWS_BELOW_BATCH_SIZE",
    "ROWS_IN_ORDER",
    "ROWS_OUT_OF_REACH",
    "ROWS_UNEVEN",
    "ROWS_UNPAIRED",
    "ROW_REPEATED",
    "SHORT_BATCH",
    "WHOLE_DATA",
    "LossFunction",
    "NetworkInputs",
    "ScheduleFactory",
    "bowl",
    "check_every_row",
    "check_fresh_batches",
    "check_several_passes",
    "expect_every_row",
    "expect_fair_runs",
    "expect_generator_decides",
    "four_runs",
    "network_case",
    "network_loss",
    "numbered_rows",
    "rows_of",
    "run_in_a_bowl",
    "run_on_a_network",
]

# It takes (params, Xb, Yb).
type LossFunction = Callable[[Sequence[Tensor], Tensor, Tensor], Tensor]
# It returns a schedule for the given number of steps.
type ScheduleFactory = Callable[[int], Mapping[str, Any]]
# (params, X, Y, batch_size)
type NetworkInputs = tuple[list[Tensor], Tensor, Tensor, int]

GENERATOR_IGNORED = Mistake(
    "generator-ignored",
    "The generator that was passed in does not determine the result, so the caller cannot both "
    "reproduce a run and vary it. Look for a generator of your own, or for a choice that is not "
    "random at all. Every random call must use the argument.",
)
GENERATOR_NOT_ADVANCED = Mistake(
    "generator-not-advanced",
    "Two consecutive calls with one generator sampled the same numbers. Each call must advance the "
    "generator's state. Sample from the generator itself, not from a copy of its seed or its "
    "state.",
)


@probe
def four_runs[Result](
    function: ProbedTask, run: Callable[[torch.Generator], Result], seed: int
) -> list[Result]:
    """Call `run` twice with one generator, then with an equal one, then with a different one.

    Return the four results, and set `facts["reseeded"]` if any generator's seed changed.
    """
    seeds = [seed, seed, seed + 1]
    generators = [torch.Generator().manual_seed(initial_seed) for initial_seed in seeds]
    first, same_seed, other_seed = generators
    results = [run(first), run(first), run(same_seed), run(other_seed)]
    function.facts["reseeded"] = [generator.initial_seed() for generator in generators] != seeds
    return results


def expect_generator_decides(call: Call, runs: Sequence[Any]) -> None:
    """Fail unless the generator determines the result, and each call advances it.

    `runs` come from `four_runs`. Each needs enough entropy not to equal another by chance.
    """
    first, second, same_seed, other_seed = runs
    call.require(
        not call.facts.get("reseeded"), "the generator has a new seed", mistakes.GENERATOR_RESEEDED
    )
    call.require(close(first, same_seed), "equal seeds gave different output", GENERATOR_IGNORED)
    call.require(
        not close(first, other_seed), "different seeds gave equal output", GENERATOR_IGNORED
    )
    call.require(not close(first, second), "two calls gave equal output", GENERATOR_NOT_ADVANCED)


def numbered_rows(count: int, *row_shape: int) -> tuple[Tensor, Tensor]:
    """Return X and Y with `count` rows, in which every element identifies its row."""
    X = torch.arange(count * math.prod(row_shape)).view(count, *row_shape)
    return X, 1000 + torch.arange(count)


WHOLE_DATA = Mistake(
    "whole-data-as-batch",
    "All the rows were used instead of one minibatch. That makes each step as slow as a pass over "
    "the data. Check that you select batch_size rows, and that you use only those.",
)
BATCH_SIZE_IGNORED = Mistake(
    "batch-size-ignored",
    "A batch does not have batch_size rows. Look for a hard-coded number, such as the lecture's "
    "32, and check which argument of your random call sets the number of indices.",
)
ROWS_UNPAIRED = Mistake(
    "rows-unpaired",
    "The inputs and the targets of a batch come from different rows, so the model would learn from "
    "wrong targets. Sampling twice gives two different sets of rows. Use the same row indices for "
    "both.",
)


def _expect_batch_tensor(call: Call, name: str, batch_tensor: Any, dataset: Tensor) -> None:
    """Fail unless `batch_tensor` has the shape and dtype of `batch_size` rows of `dataset`."""
    call.of_type(Tensor, batch_tensor, name)
    batch_size = call.arguments["batch_size"]
    if batch_tensor.shape == (batch_size, *dataset.shape[1:]):
        if has_compatible_dtype(batch_tensor, dataset):
            return
        mistake = mistakes.WRONG_DTYPE
    elif batch_tensor.dim() != dataset.dim() or batch_tensor.shape[1:] != dataset.shape[1:]:
        mistake = mistakes.WRONG_SHAPE
    elif len(batch_tensor) == len(dataset):
        mistake = WHOLE_DATA
    else:
        mistake = BATCH_SIZE_IGNORED
    call.fail(f"{name}: expected {form(dataset[:batch_size])}, got {form(batch_tensor)}", mistake)


def rows_of(call: Call, batch: Any) -> list[int]:
    """Return the row indices of `batch`. Fail unless it is `batch_size` paired rows of X and Y."""
    X, Y = call.arguments["X"], call.arguments["Y"]
    batch = call.of_type(list | tuple, batch, "a batch")
    call.require(len(batch) == 2, f"expected (Xb, Yb), got a {form(batch)}", mistakes.WRONG_TYPE)
    _expect_batch_tensor(call, "Xb", batch[0], X)
    _expect_batch_tensor(call, "Yb", batch[1], Y)
    Xb, Yb = batch[0].to(X.dtype), batch[1].to(Y.dtype)

    index_by_row = {tuple(row): index for index, row in enumerate(X.reshape(len(X), -1).tolist())}
    row_indices = []
    for row in map(tuple, Xb.reshape(len(Xb), -1).tolist()):
        if row not in index_by_row:
            call.fail(hang("not all of these are rows of X: ", show(Xb, 44)))
        row_indices.append(index_by_row[row])

    if not torch.equal(Yb, Y[row_indices]):
        lines = [
            hang("Xb        ", show(Xb)),
            hang("needs Yb  ", show(Y[row_indices])),
            hang("got Yb    ", show(Yb)),
        ]
        call.fail("\n".join(lines), ROWS_UNPAIRED if torch.isin(Yb, Y).all() else None)
    return row_indices


ROWS_OUT_OF_REACH = Mistake(
    "rows-out-of-reach",
    "Some rows of the data can never be sampled. Check both ends of the range that you sample "
    "from: indices start at 0, an upper bound is excluded, and the number of rows is the size of "
    "X's first dimension.",
)
ROWS_BELOW_BATCH_SIZE = Mistake(
    "rows-below-batch-size",
    "Only the first batch_size rows are ever used, so the rest of the data is never seen. The "
    "batch size sets how many indices to sample; the size of the dataset sets their range.",
)
ROW_REPEATED = Mistake(
    "one-row-repeated",
    "Each batch repeats a single row, which gives no more information than a batch of size 1. "
    "Every row of a batch needs its own random index.",
)
ROWS_IN_ORDER = Mistake(
    "rows-in-order",
    "Each batch consists of consecutive rows. Those come from the same few words, so the batch is "
    "not a random sample of the data. Every row of a batch needs its own random index.",
)
ROWS_UNEVEN = Mistake(
    "rows-uneven",
    "Some parts of the data are sampled far more often than others, by more than chance allows. "
    "All rows must be equally likely. Look at how your random numbers become row indices.",
)


def expect_fair_runs(call: Call, runs: Sequence[list[list[int]]]) -> None:
    """Fail unless the batches are uniform random samples that the generator determines.

    `runs` come from `four_runs`, with each run converted to a list of batches of row indices.
    A run needs at least 20 indices, sampled from about 200 rows.
    """
    X = call.arguments["X"]
    row_count = len(X)
    # The third run repeats the first, so it is not an independent sample.
    batches = runs[0] + runs[1] + runs[3]
    indices = list(chain.from_iterable(batches))
    lowest, highest = min(indices), max(indices)
    range_detail = (
        f"{len(indices)} samples from {row_count} rows were between rows {lowest} and {highest}"
    )
    batch_detail = hang("a batch had rows ", show(batches[0], 56))
    strides = set()
    for batch in batches:
        for previous_index, index in pairwise(batch):
            strides.add((index - previous_index) % row_count)

    # A correct answer fails each of these with a probability below 1e-12.
    call.require(highest >= max(X.shape[1:], default=0), range_detail, ROWS_OUT_OF_REACH)
    call.require(highest >= call.arguments["batch_size"], range_detail, ROWS_BELOW_BATCH_SIZE)
    call.require(strides - {0}, batch_detail, ROW_REPEATED)
    call.require(strides != {1}, batch_detail, ROWS_IN_ORDER)
    expect_generator_decides(call, runs)
    call.require(highest - lowest > row_count / 2, range_detail, ROWS_OUT_OF_REACH)
    _expect_uniform_indices(call, indices, row_count)


def _expect_uniform_indices(call: Call, indices: list[int], row_count: int) -> None:
    """Compare the cumulative distribution of `indices` with the uniform one at each decile."""
    # Hoeffding's bound holds with or without replacement. It limits the false positive rate of
    # each decile to 2e-9.
    max_deviation = math.sqrt(math.log(1e9) / 2 * len(indices))
    for decile in range(1, 10):
        cutoff = row_count * decile // 10
        observed_count = sum(index < cutoff for index in indices)
        expected_count = len(indices) * cutoff / row_count
        detail = (
            f"{observed_count} of {len(indices)} samples were among the first {cutoff} of "
            f"{row_count} rows"
        )
        call.require(abs(observed_count - expected_count) < max_deviation, detail, ROWS_UNEVEN)


# 14 batches of size 3 miss one of 3 rows with probability 3 * (2/3)**42, about 1e-7.
FEW_ROWS = 3
ENOUGH_BATCHES = 14


def expect_every_row(call: Call, batches: Sequence[Iterable[int]]) -> None:
    """Fail unless `batches` of row indices cover all `FEW_ROWS` rows."""
    missing_rows = set(range(FEW_ROWS)).difference(*batches)
    if missing_rows:
        call.fail(f"{len(batches)} batches all lacked row {min(missing_rows)}", ROWS_OUT_OF_REACH)


@probe
def _wrap_with_batch_log(loss_fn: LossFunction, batch_log: list[list[Any]]) -> LossFunction:
    """Wrap `loss_fn` to append each batch to `batch_log` when its loss is backpropagated."""

    def compute_loss(params: Sequence[Tensor], Xb: Tensor, Yb: Tensor) -> Tensor:
        # Student code may pass values that are not tensors.
        batch = [value.clone() if torch.is_tensor(value) else value for value in (Xb, Yb)]
        loss = loss_fn(params, Xb, Yb)
        is_logged = False

        def log_batch(_gradient: Tensor) -> None:
            nonlocal is_logged
            # A loop may backpropagate one loss once per parameter, which is still one step.
            if not is_logged:
                batch_log.append(batch)
                is_logged = True

        if loss.requires_grad:
            # torch does not annotate this method.
            register_hook: Callable[[Callable[[Tensor], None]], object] = loss.register_hook
            register_hook(log_batch)
        return loss

    return compute_loss


SHORT_BATCH = Mistake(
    "short-batch",
    "The first batch has batch_size rows, but a later one has fewer. That happens at the end of a "
    "pass through the data, when too few rows are left. Every step needs a full batch.",
)


def _get_rows_per_step(call: Call, batch_log: Any, step_count: int) -> list[list[int]]:
    """Return the row indices of each step. Fail unless `batch_log` has one valid batch per step."""
    batches = call.of_type(list, batch_log, "the batches")
    call.require(
        len(batches) == step_count, f"{len(batches)} backward passes in {step_count} steps"
    )
    rows_per_step = []
    for step, batch in enumerate(batches):
        if step > 0 and isinstance(batch, list) and batch:
            Xb = batch[0]
            if isinstance(Xb, Tensor) and Xb.dim() and len(Xb) < call.arguments["batch_size"]:
                call.fail(f"step {step} had {len(Xb)} rows", SHORT_BATCH)
        rows_per_step.append(rows_of(call, batch))
    return rows_per_step


# Students are shown the names and docstrings of `bowl` and `network_loss`, as their `loss_fn`.
@probe
def bowl(params: Sequence[Tensor], Xb: Tensor | None = None, Yb: Tensor | None = None) -> Tensor:
    """The sum of the squares of all parameters, whatever the batch."""
    return sum((param.square().sum() for param in params), start=torch.tensor(0))


@probe
def network_loss(params: Sequence[Tensor], Xb: Tensor, Yb: Tensor) -> Tensor:
    """The loss of a small network."""
    # Every gradient depends on the batch and on all the parameters.
    hidden_weight, hidden_bias, output_weight, output_bias = params
    hidden = F.linear(Xb, hidden_weight, hidden_bias).sin()
    return F.mse_loss(hidden @ output_weight + output_bias, Yb)


def network_case(draw: Draw) -> NetworkInputs:
    """Return random inputs for `network_loss`, scaled so that rounding errors do not grow."""
    input_size, hidden_size, batch_size = draw.sizes(3, 2, 5)
    row_count = draw.random.randint(7, 9)
    params = []
    for shape in [(hidden_size, input_size), (hidden_size,), (hidden_size,), (1,)]:
        params.append(draw.uniform(-0.7, 0.7, *shape).requires_grad_())
    X = draw.uniform(-1, 1, row_count, input_size)
    Y = draw.uniform(2, 3, row_count)
    return params, X, Y, batch_size


# It runs the loop through `watched`, and adds the facts `batches` and `replaced`. A docstring
# would be shown to students.
@probe
def _run_observed_loop(
    loop: ProbedTask,
    loss_fn: LossFunction,
    params: list[Tensor],
    X: Tensor,
    Y: Tensor,
    batch_size: int,
    generator: torch.Generator,
    **schedule: Any,
) -> Any:
    length, *extra = schedule.values()
    # Logging takes time, and `bowl` ignores its batch.
    if loss_fn is not bowl:
        loss_fn = _wrap_with_batch_log(loss_fn, loop.facts.setdefault("batches", []))
    passed_params = list(params)
    losses = watched(loop, loss_fn, passed_params, X, Y, length, batch_size, *extra, generator)
    loop.facts["replaced"] = list(map(id, passed_params)) != list(map(id, params))
    return losses


def run_in_a_bowl(student: Student, params: list[Tensor], **schedule: Any) -> Call:
    """Run the loop on the quadratic loss `bowl`, which ignores its batches of 3 rows."""
    X, Y = numbered_rows(4, 2)
    return student.probe(_run_observed_loop, bowl, params, X, Y, 3, seeded(1), **schedule)


def run_on_a_network(
    student: Student, case: NetworkInputs, seed: int, steps: int, schedule: Mapping[str, Any]
) -> tuple[Call, Callable[[list[Tensor], int], Tensor]]:
    """Run the loop on `network_loss`, with a `case` from `network_case`.

    Return the call, and a `Descent.loss_at` function that uses the batches that the loop sampled.
    """
    call = student.probe(_run_observed_loop, network_loss, *case, seeded(seed), **schedule)
    rows_per_step = _get_rows_per_step(call, call.facts.get("batches"), steps)
    X, Y = call.arguments["X"].double(), call.arguments["Y"].double()

    def compute_step_loss(params: list[Tensor], step: int) -> Tensor:
        return network_loss(params, X[rows_per_step[step]], Y[rows_per_step[step]])

    return call, compute_step_loss


# It returns the batch log of one run or, with `repeat`, those of `four_runs`.
@probe
def _collect_batches(
    loop: ProbedTask,
    X: Tensor,
    Y: Tensor,
    batch_size: int,
    seed: int,
    repeat: bool = False,
    **schedule: Any,
) -> list[Any]:
    """loss_fn records each batch that it is given."""
    length, *extra = schedule.values()

    def run_loop(generator: torch.Generator) -> list[list[Any]]:
        batch_log: list[list[Any]] = []
        params = [torch.ones(1, requires_grad=True)]
        loss_fn = _wrap_with_batch_log(bowl, batch_log)
        loop(loss_fn, params, X, Y, length, batch_size, *extra, generator)
        return batch_log

    if repeat:
        return four_runs(loop, run_loop, seed)
    return run_loop(torch.Generator().manual_seed(seed))


BATCH_REUSED = Mistake(
    "batch-reused",
    "Every step used the same batch, so the model would overfit those few rows and never see the "
    "rest. Check that you sample inside the loop, and that the generator's state advances.",
)
BATCH_OF_BATCH = Mistake(
    "batch-of-batch",
    "After the first step, rows were sampled only from the previous batch, so the data shrank to a "
    "few rows. Check that a batch is not assigned to the variables that hold the whole dataset.",
)


def check_fresh_batches(
    student: Student, draw: Draw, schedule_for: ScheduleFactory, *row_shape: int
) -> None:
    """Fail unless each step samples a new, uniform batch. `row_shape` is that of a row of X."""
    X, Y = numbered_rows(draw.random.randint(200, 250), *row_shape)
    batch_size = draw.random.randint(12, 20)
    seed = draw.seed()
    call = student.probe(_collect_batches, X, Y, batch_size, seed, repeat=True, **schedule_for(2))
    runs = []
    highest_index = 0
    for batch_log in call.value:
        rows_per_step = _get_rows_per_step(call, batch_log, 2)
        runs.append(rows_per_step)
        highest_index = max(highest_index, *map(max, rows_per_step))
    # If no index reaches `batch_size`, `expect_fair_runs` has a more specific diagnosis.
    if highest_index >= batch_size:
        first_batch, second_batch = runs[0]
        detail = hang("every step had rows ", show(first_batch, 54))
        call.require(second_batch != first_batch, detail, BATCH_REUSED)
        detail = hang("no step went beyond rows ", show(first_batch, 50))
        call.require(not set(second_batch) <= set(first_batch), detail, BATCH_OF_BATCH)
    expect_fair_runs(call, runs)


def check_every_row(
    student: Student, draw: Draw, schedule_for: ScheduleFactory, *row_shape: int
) -> None:
    """Fail unless the loop samples every row of a small dataset."""
    X, Y = numbered_rows(FEW_ROWS, *row_shape)
    schedule = schedule_for(ENOUGH_BATCHES)
    call = student.probe(_collect_batches, X, Y, FEW_ROWS, draw.seed(), **schedule)
    expect_every_row(call, _get_rows_per_step(call, call.value, ENOUGH_BATCHES))


BATCHES_CYCLE = Mistake(
    "batches-cycle",
    "After a few steps the same batches repeated, in the same order. Each step needs a new one. If "
    "you iterate over shuffled indices, reshuffle after each pass through the data.",
)


def check_several_passes(student: Student, draw: Draw, schedule_for: ScheduleFactory) -> None:
    """Fail if the batches repeat or shrink over several epochs."""
    # 10 batches of 4 are 4 epochs of 10 rows, and the batch size does not divide an epoch.
    X, Y = numbered_rows(10, 2)
    call = student.probe(_collect_batches, X, Y, 4, draw.seed(), **schedule_for(10))
    batches = _get_rows_per_step(call, call.value, 10)
    # Five batches repeat the previous five by chance with a probability below 1 in 9 million.
    for period in range(2, 6):
        detail = f"the batches repeat every {period} steps"
        call.require(batches[period:] != batches[:-period], detail, BATCHES_CYCLE)

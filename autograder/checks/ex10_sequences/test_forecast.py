import torch

from autograder.authoring import close, form, layers, mistake, task

from .shared import STEP_INPUT, logged_calls, verify_states

pytestmark = task("forecast")


@mistake
def history_skipped(got, expected):
    """The model did not read the whole history in order. It needs every column, oldest first, to
    compute its hidden state. Check where your first loop starts and ends, and what it iterates
    over."""
    return not close(got, expected)


@mistake
def last_column_fed_twice(history, got):
    """The last column of the history was fed twice, so the model read a repeated value. The first
    call with that column already returned the first prediction, which is the next input."""
    return close(got[:, 0], history[:, -1]) and not close(got[:, -1], got[:, 0])


@mistake
def output_not_fed_back(got, expected):
    """After the history, the model was not fed its own latest output. Each prediction replaces the
    next real value, so the input has to change in every iteration."""
    return not close(got, expected)


@mistake
def predictions_misjoined(expected):
    """The predictions are correct, but they were not concatenated as columns. Each is a (B, 1)
    column already, so they need no new dimension. Read how `torch.cat` differs from `torch.stack`,
    and check which dimension you pass."""
    yield from [expected[..., None], expected.T[..., None], expected[:, None]]
    yield expected.T.reshape(-1, 1)


@mistake
def first_prediction_dropped(script, T):
    """The forecast starts one step late. The output for the last column of the history is already
    the first value of the future. Keep it, and count how many calls are then left."""
    yield from [script[:, T:], script[:, T:-1]]


@mistake
def history_outputs_kept(script, T, got):
    """The result holds outputs from the middle of the history. Those predict values that are
    already known. The forecast starts with the output for the last column."""
    return T > 1 and got.shape[1] > 0 and close(got, script[:, : got.shape[1]])


@mistake
def forecast_length(script, T):
    """The predictions are correct, but there are too many or too few. The first comes from the
    history's last column and counts as one of them. Check how often your second loop runs."""
    yield from [script[:, T - 1 :], script[:, T - 1 : -2]]


def verify(student, history, right):
    """Check the inputs of a mock `step` that always predicts `right`, and then the result."""
    B, T = history.shape
    # The outputs for the history, then the predictions, then one extra output.
    script = torch.hstack([history[:, 1:] + 0.25, right, right[:, -1:] + 1])
    given = []

    def step(x, state):
        """Returns fixed outputs for any input. Its state counts its calls."""
        given.append(script[:, [len(given) % script.shape[1]]])
        return given[-1], len(given)

    call = student(step, history, right.shape[1]).given(script=script, T=T)
    inputs, states = logged_calls(call, call.calls["step"])
    call.require(inputs, "step was never called")
    for x in inputs:
        if not (torch.is_tensor(x) and x.shape == (B, 1)):
            call.fail(f"x: expected tensor of shape {(B, 1)}, got {form(x)}", STEP_INPUT)
    verify_states(call, states)

    fed, own = torch.hstack(inputs), script[:, T - 1 :]
    what = "the first inputs of step"
    call.expect(history, history_skipped, got=fed[:, :T], what=what, any_dtype=True)
    # Calls after the last prediction do no harm.
    later, what = fed[:, T : T + own.shape[1]], "step's inputs after the history"
    feeding = [last_column_fed_twice, output_not_fed_back]
    call.expect(own[:, : later.shape[1]], feeding, got=later, what=what, any_dtype=True)
    call.expect(
        right,
        [layers.squeezed(right), predictions_misjoined],
        {layers.SEQUENCES_SCRAMBLED: lambda _: right.T.reshape_as(right)},
        [first_prediction_dropped, history_outputs_kept, forecast_length],
    )


def test_the_model_reads_the_history_and_then_its_own_outputs(student):
    history = torch.tensor([[4.0, 8.0, 2.0], [0.0, -4.0, 6.0]])
    verify(student, history, torch.tensor([[1.5, 3.5, 5.5, 7.5], [-1.5, -3.5, -5.5, -7.5]]))


def test_one_known_value_and_one_prediction_are_enough(student):
    verify(student, torch.tensor([[4.0]]), torch.tensor([[-1.0]]))


def test_any_sizes_work(student, draw):
    rows, known, future = draw.sizes(3)
    verify(student, draw.normal(rows, known), draw.normal(rows, future))


def test_a_long_history_is_read_whole(student, draw):
    verify(student, draw.normal(2, draw.random.randint(51, 60)), draw.normal(2, 2))

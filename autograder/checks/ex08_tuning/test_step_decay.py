from autograder.authoring import close, mistake, mistakes, probe, task

from .common import is_rounded, rates_rounded

pytestmark = task("step_decay")

# In these symptoms `step` is a list of steps, and `late` the rate of the last of them.


@mistake
def no_decay(step, lr):
    """The learning rate never decayed. Check that you compare the step with decay_at, not with a
    fixed number, and that the scaled rate is what you return."""
    return [lr] * len(step)


@mistake
def decay_off_by_one(lr, late, expected):
    """The rate drops one step too late or too early. Steps count from 0, and step decay_at is the
    first with the smaller rate. Check your comparison at exactly that step."""
    yield [lr, *expected[:-1]]
    yield [*expected[1:], late]


@mistake
def decay_does_not_last(step, lr, late, decay_at):
    """The rate drops at step decay_at and then returns to lr. The function is given the original
    rate in every call and keeps no state, so each later step has to be scaled too."""
    multiples = range(0, step[-1] + 1, decay_at)
    for chosen in ([decay_at], multiples, multiples[1:]):
        yield [late if each in chosen else lr for each in step]


@mistake
def decay_backwards(step, lr, late, decay_at):
    """The early steps got the scaled rate and the late steps the full one. The rate should start
    high and then decay. Check the direction of your comparison."""
    for count in (step.index(decay_at), step.index(decay_at) + 1):
        yield [late] * count + [lr] * (len(step) - count)


@mistake
def decay_compounds(lr, got):
    """The factor was applied again at later steps, so the rate keeps shrinking until nothing is
    learned. The decay is applied once: all the steps from decay_at on share one rate."""
    return got[0] == lr and len({rate for rate in got if rate < lr}) > 1 and got[-1] == min(got)


def changes_on_time(lr, got, expected):
    return close(got, [lr if rate == lr else got[-1] for rate in expected])


@mistake(rates_rounded)
def late_rate_rounded(lr, late, got, expected):
    return changes_on_time(lr, got, expected) and is_rounded(got[-1:], [late])


@mistake
def factor_misused(lr, got, expected):
    """The rate changes at the right step, but to the wrong value. The factor is the fraction of lr
    that remains: a factor of a half halves it. Take both numbers from the arguments."""
    return changes_on_time(lr, got, expected)


@probe
def rates_at(step_decay, step, lr, decay_at, factor):
    """Called once for each of these steps."""
    return [step_decay(each, lr, decay_at, factor) for each in step]


def expect_schedule(call, rates):
    call.given(late=rates[-1]).expect(
        rates,
        {mistakes.RETURNED_NONE: lambda got: None in got},
        [no_decay, decay_off_by_one, decay_does_not_last, decay_backwards, decay_compounds],
        [late_rate_rounded, factor_misused],
        atol=0,
    )


def test_the_rate_is_cut_once_at_decay_at(student):
    expect_schedule(student.probe(rates_at, list(range(8)), 0.8, 3, 0.25), [0.8] * 3 + [0.2] * 5)


def test_the_cut_may_come_at_step_0(student):
    student(0, 0.8, 0, 0.25).expect(0.2)


def test_the_factor_may_be_zero(student):
    student(5, 0.8, 3, 0.0).expect(0.0)


def test_any_schedule_works(student, draw):
    decay_at = draw.random.randint(1000, 200_000)
    lr, factor = draw.random.uniform(0.001, 0.01), draw.random.uniform(0.02, 0.4)
    steps = [0, decay_at - 1, decay_at, decay_at + 1, 5 * decay_at]
    call = student.probe(rates_at, steps, lr, decay_at, factor)
    expect_schedule(call, [lr] * 2 + [lr * factor] * 3)

from itertools import product

import numpy as np
import torch

from autograder.authoring import close, mistake, task

from .common import rates_rounded

pytestmark = task("lr_candidates")


@mistake
def rates_evenly_spaced(low, high, n):
    """The rates themselves are linearly spaced, so nearly all of them are large and few are small.
    Their exponents should increase in equal steps."""
    return np.linspace(low, high, n).tolist()


@mistake
def exponents_as_rates(got, expected):
    """The result is the exponents, not the rates. They are evenly spaced as they should be, but
    each still has to be converted back to a rate."""
    # Not yielded: an exponent can be 0, and needs the absolute tolerance that rates do without.
    return any(close(got, log(expected).tolist()) for log in (np.log10, np.log, np.log2))


@mistake
def ends_as_exponents(low, high, n):
    """low and high were used as exponents, but they are rates. `logspace`, like raising 10 to a
    range, expects the exponents of its two endpoints. Compute those first."""
    for base in (10, np.e):
        yield np.logspace(low, high, n, base=base).tolist()


@mistake
def bases_mixed(expected):
    """The logs were taken in one base and inverted in another, so the endpoints are not low and
    high. `log` and `exp` use base e, while `logspace` uses 10 by default."""
    yield (10 ** np.log(expected)).tolist()
    yield np.exp(np.log10(expected)).tolist()


@mistake
def end_left_out(low, high, n, expected):
    """The rates grow by a constant factor, but one endpoint is missing. With both endpoints
    included, n rates have n - 1 intervals. Check what you divide the range by."""
    one_more = np.geomspace(low, high, n + 1).tolist()
    yield from (one_more[:-1], one_more[1:], expected[:-1])


@mistake
def rates_descend(expected):
    """The right rates come in the opposite order. A sweep has to start with the smallest, because
    the large ones make training diverge."""
    return expected[::-1]


@mistake
def exponents_whole(low, high, n):
    """The range runs between powers of ten, although low and high are not those powers. Exponents
    need not be integers. Compute them from the arguments, and do not round them."""
    yield np.logspace(-3, 0, n).tolist()
    for first, last in product((np.floor, np.ceil), repeat=2):
        yield np.logspace(first(np.log10(low)), last(np.log10(high)), n).tolist()


def expect_rates(student, low, high, n):
    call = student(low, high, n)
    got = call.of_type(torch.Tensor | list | tuple)
    call.expect(
        np.geomspace(low, high, n).tolist(),
        [rates_evenly_spaced, exponents_as_rates, ends_as_exponents, bases_mixed],
        [end_left_out, rates_descend, rates_rounded, exponents_whole],
        got=got.tolist() if isinstance(got, torch.Tensor) else got,
        atol=0,
    )


def test_each_rate_is_the_same_multiple_of_the_one_before(student):
    expect_rates(student, 0.02, 1.62, 5)


def test_two_rates_are_the_two_ends(student):
    expect_rates(student, 0.5, 3.0, 2)


def test_rounding_does_not_lose_the_last_rate(student):
    for n in (6, 7, 10, 50):
        expect_rates(student, 0.001, 1.0, n)


def test_any_range_works(student, draw):
    low, high = 10 ** draw.random.uniform(-8, -5), draw.random.uniform(2, 9)
    expect_rates(student, low, high, draw.random.randint(6, 12))

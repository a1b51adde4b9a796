"""What the checks of several tasks of this unit share."""

from autograder.authoring import mistake


def is_rounded(got, expected):
    return any(got == [round(rate, places) for rate in expected] for places in range(2, 12))


@mistake
def rates_rounded(got, expected):
    """The rates are right, except that they were rounded to a few decimal places. A small rate
    loses most of its digits that way, or becomes 0. Round only when you print."""
    return is_rounded(got, expected)

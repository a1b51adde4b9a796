"""`makemore quiz`: randomly generated, ungraded questions whose answers are computed by torch."""

DEFAULT_COUNT = 10

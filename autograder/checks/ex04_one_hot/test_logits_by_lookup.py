from autograder.authoring import layers, task

from .common import PRODUCTS, RowsOfTheWeights

pytestmark = task(
    "logits_by_lookup", gradients=True, without=PRODUCTS, errors=[layers.index_is_not_the_ids]
)


class TestLogitsByLookup(RowsOfTheWeights):
    """The checks of logits_by_matmul, in common.py, with every product banned."""

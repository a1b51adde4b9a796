import re

from autograder.authoring import Mistake, layers, mistake, task

from . import common


@mistake
def ids_multiplied(error, xs, W):
    """The ids themselves went into the matrix product. An id is a label and not a quantity, so each
    has to become a one-hot row first."""
    return common.operands(error) in [((1, len(xs)), W.shape), ((len(xs), 1), W.shape)]


@mistake(common.weights_read_by_column)
def read_columns(error, xs, W):
    is_transposed = common.operands(error)[1] == W.T.shape
    return is_transposed or common.width_of_rows(error, xs, W) == W.shape[1]


@mistake(layers.ELEMENTWISE_PRODUCT)
def multiplied_elementwise(error):
    code = error.code.partition("#")[0]
    return "must match the size" in error.message and re.search(r"\* *W\b(?!\.)|\bW *\*", code)


ERRORS = [
    *(layers.classes_fixed, common.weights_on_the_left, ids_multiplied),
    *(common.took_classes_from_ids, read_columns),
    {layers.one_hot_integer: lambda call: layers.mixed_in_integers(call.error)},
    multiplied_elementwise,
]
pytestmark = task("logits_by_matmul", gradients=True, log_operations=True, errors=ERRORS)

NO_PRODUCT = Mistake(
    "no-matrix-product",
    "The values are right, but no matrix product ran. Selecting rows by index is the next task. "
    "This one is about seeing that a layer's multiplication does the same thing to one-hot inputs.",
)


class TestLogitsByMatmul(common.RowsOfTheWeights):
    def verify(self, student, xs, W):
        call = super().verify(student, xs, W)
        call.require(common.PRODUCTS & call.operations, "", NO_PRODUCT)
